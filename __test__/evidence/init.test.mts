import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { aProject } from '../support/cli.mts';
import { paymentCase } from '../support/evidence.mts';
import { folder } from '../support/files.mts';

const onLinux = { skip: process.platform !== 'linux' };
const WRITTEN = ['evidence.yaml', 'policy.json', 'principals.json'];

/** Gives the folder that the keys go to. */
function withHome(t, project) {
  project.env.HOME = folder(t);
  return join(project.env.HOME, '.readyproof/keys', basename(project.root));
}

test('one command sets up a chain in which a candidate is evaluated and approved', onLinux, async (t) => {
  const payment = await paymentCase(t);
  for (const name of [...WRITTEN, '.readyproof']) rmSync(join(payment.root, name), { recursive: true });
  const keys = withHome(t, payment);
  const grant = ['--resource', 'sandbox/payments', '--origin', payment.shop.url, payment.mutant.url];
  const env = ['--env', 'SHOP_URL', 'SHOP_TOKEN', 'MUTANT_URL', 'MUTANT_TOKEN'];
  const { trust_root } = await payment.json('evidence', 'init', '--reviewer', 'dana', ...grant, ...env);
  assert.equal(statSync(join(keys, 'owner.pem')).mode & 0o777, 0o600);
  assert.match(payment.read('evidence.yaml'), /key: "~\/\.readyproof\/keys\/project\/qe-agent\.pem"/);

  const { record_sha256: digest } = await payment.run();
  const signing = ['--digest', digest, '--key', join(keys, 'dana.pem'), '--trust-root', trust_root];
  assert.equal((await payment.json('evidence', 'review', 'approve', 'REC-042', ...signing)).status, 'approved');
});

test('by default it grants no variable and no origin, and lets the project run', async (t) => {
  const project = aProject(t);
  withHome(t, project);
  assert.equal((await project.json('evidence', 'init')).code, 0);
  const sandbox = { identity: 'qe-agent', resource: 'sandbox', env: [], origins: [] };
  assert.deepEqual(JSON.parse(project.read('policy.json')).grants, [
    { ...sandbox, action: 'evaluate' },
    { ...sandbox, action: 'replay' },
    { identity: 'qe-agent', action: 'run-scenario', resource: 'app/test' },
  ]);
});

test('it overwrites nothing, and a refusal leaves nothing', async (t) => {
  const project = aProject(t);
  const keys = withHome(t, project);
  const refusal = async (...flags) => (await project.json('evidence', 'init', ...flags)).error.message;
  const present = () => WRITTEN.filter((name) => existsSync(join(project.root, name)));

  assert.match(await refusal('--folder', 'keys'), /outside the project/);
  assert.match(await refusal('--origin', 'shop'), /origins/);
  assert.match(await refusal('--reviewer', 'QE_agent'), /has another role/);
  assert.deepEqual([present(), readdirSync(keys)], [[], []]);

  project.write('policy.json', 'mine');
  assert.match(await refusal(), /policy\.json: it exists/);
  assert.deepEqual([present(), project.read('policy.json')], [['policy.json'], 'mine']);
  rmSync(join(project.root, 'policy.json'));

  await project.cli('evidence', 'keygen', 'reviewer', '--folder', keys);
  assert.match(await refusal(), /reviewer\.pem: it exists/);
  assert.deepEqual([present(), readdirSync(keys).sort()], [[], ['reviewer.pem', 'reviewer.pub.pem']]);
});
