// Projects with an evidence chain: a small one whose action is a counted request, and the payment case.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { generateKey, openEvidence } from 'readyproof/evidence';
import { stage } from '../../fixtures/payment/stage.mts';
import { startPostgres } from '../../fixtures/postgres/server.mts';
import { projectIn } from './cli.mts';
import { folder } from './files.mts';

export const aTask = (more = {}) => ({
  task_id: 'T-1',
  run_id: 'R-1',
  kind: 'payment',
  resource: 'app/test',
  contract_sha256: '0'.repeat(64),
  context_refs: [],
  deadline: '2099-01-01T00:00:00Z',
  budget_usd: 1,
  configuration: 'c',
  ...more,
});
export const anAction = (more = {}) => ({ task: aTask(), action: 'pay', arguments: { amount: 1, to: 'a' }, ...more });

export const policyFile = (version, ...actions) =>
  JSON.stringify({ version, grants: actions.map((action) => ({ identity: 'agent', action, resource: 'app/test' })) });

function withChain(project, keys, configFile) {
  const trust = { trust_root: join(keys, 'owner.pub.pem') };
  const config = join(project.root, configFile);
  project.env.READYPROOF_TRUST_ROOT = trust.trust_root;
  return Object.assign(project, {
    trust,
    config,
    keys,
    key: (name) => join(keys, `${name}.pem`),
    /** Each call is as good as a restart: nothing is shared with an earlier one but the files. */
    open: () => openEvidence(config),
    async approveRecord(record_id, name = 'reviewer') {
      const { record_sha256: digest } = await project.open().record({ record_id, ...trust });
      return project.open().review({ record_id, status: 'approved', digest, key: project.key(name), ...trust });
    },
  });
}

let server;
/** One server serves all the tests of a file, and ends with its process. */
export const aDatabase = async () => (await (server ??= startPostgres())).newDatabase();

const onPostgres = new WeakSet();
/** Runs a test twice: with `aChain` making local ledgers, and with it making shared ones. */
export function testOnBoth(name, body) {
  test(`${name} (SQLite)`, body);
  test(`${name} (PostgreSQL)`, (t) => {
    onPostgres.add(t);
    return body(t);
  });
}

/** What a fresh clone has. With a shared ledger, it has only the URL in common with `chain`. */
export function anotherCheckout(t, chain) {
  const root = folder(t);
  for (const name of ['evidence.yaml', 'policy.json', 'principals.json'])
    cpSync(join(chain.root, name), join(root, name));
  return Object.assign(withChain(projectIn(root), chain.keys, 'evidence.yaml'), { url: chain.url });
}

/** `settings` go into the `evidence` block, and `rest` beside it. */
export async function aChain(t, settings = {}, rest = undefined) {
  const home = folder(t);
  const [root, keys] = [join(home, 'project'), join(home, 'keys')];
  mkdirSync(root);
  const chain = withChain(projectIn(root), keys, rest ? 'readyproof.yaml' : 'evidence.yaml');
  const { private_key: owner_key } = generateKey({ name: 'owner', folder: keys });
  const evidence = {
    policy: 'policy.json',
    principals: 'principals.json',
    trustRoot: chain.trust.trust_root,
    key: chain.key('agent'),
    authority: { key: chain.key('authority') },
    ...(onPostgres.has(t) && { store: await aDatabase() }),
    ...settings,
  };
  if (evidence.store?.startsWith('postgres:')) chain.url = evidence.store;
  writeFileSync(chain.config, JSON.stringify({ ...rest, evidence }));
  chain.write('policy.json', policyFile(1, 'pay'));
  for (const [name, role] of Object.entries({ authority: 'authority', agent: 'actor', reviewer: 'reviewer' })) {
    await chain.open().enrol({ name, role, owner_key, public_key: generateKey({ name, folder: keys }).public_key });
  }
  return chain;
}

export async function paymentCase(t) {
  const { project, keys, shop, mutant, env, close } = await stage(folder(t));
  t.after(close);
  const chain = withChain(projectIn(project), keys, 'evidence.yaml');
  Object.assign(chain.env, env);
  return Object.assign(chain, {
    shop,
    mutant,
    run: (...flags) => chain.json('evidence', 'run', 'task.json', ...flags),
    change(name, change) {
      const value = JSON.parse(readFileSync(join(project, name), 'utf8'));
      change(value);
      chain.write(name, JSON.stringify(value));
    },
  });
}

export const never = () => {
  throw new Error('the effect was invoked');
};
export const denied = (reason) => ({ status: 'denied', reason });
