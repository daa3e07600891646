// Copies of what a release wrote, which is kept in `__test__/stored`.
import { createHash, createPrivateKey, createPublicKey } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, projectIn } from './cli.mts';
import { folder } from './files.mts';

export const STORED = join(CHECKOUT, '__test__/stored');
export const storedJson = (name) => JSON.parse(readFileSync(join(STORED, name), 'utf8'));

/** With the `.readyproof` folder that it had, and its keys beside it. */
export function storedProject(t, name) {
  const home = folder(t);
  const [root, keys, state] = [join(home, 'project'), join(home, 'keys'), join(STORED, 'state', name)];
  cpSync(join(STORED, 'projects', name), root, { recursive: true });
  if (existsSync(state)) cpSync(state, join(root, '.readyproof'), { recursive: true });
  mkdirSync(keys);
  for (const principal of ['owner', 'authority', 'agent', 'reviewer']) writeKeyPair(keys, principal);
  return Object.assign(projectIn(root), {
    keys,
    trust: { trust_root: join(keys, 'owner.pub.pem') },
    env: { STORED_URL: 'http://127.0.0.1:8000/shop' },
  });
}

/** Each key follows from its name, so that the repository holds no private key. */
function writeKeyPair(keys, name) {
  const ed25519Header = Buffer.from('302e020100300506032b657004220420', 'hex');
  const der = Buffer.concat([ed25519Header, createHash('sha256').update(name).digest()]);
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  writeFileSync(join(keys, `${name}.pem`), key.export({ format: 'pem', type: 'pkcs8' }));
  writeFileSync(join(keys, `${name}.pub.pem`), createPublicKey(key).export({ format: 'pem', type: 'spki' }));
}

/** The changelog's step for a worker that makes its own assertions. */
export async function trustWorker(project) {
  project.edit('readyproof.yaml', /^worker:\n/m, 'worker:\n  verdicts: trusted\n');
  await project.approveAndVerify();
}
