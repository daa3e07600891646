// The command and its fixtures. Each rule of the check has its case in the model crate.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { bundleSchema, checkBundle } from 'readyproof/evidence';
import { CHECKOUT, fixtureProject } from '../support/cli.mts';
import { folder } from '../support/files.mts';

const fixture = (name) => join(CHECKOUT, 'fixtures/payment', name);
const FILES = { policy: fixture('policy.json'), artifact: fixture('candidate.mjs'), contract: fixture('contract.md') };
const BUNDLE = readFileSync(fixture('bundle.json'), 'utf8');

const codesOf = (bundle) => checkBundle({ ...FILES, bundle }).failures.map(({ code }) => code);
const codesOfText = (t, text) => codesOf(join(folder(t, { 'b.json': text }), 'b.json'));

test('the command says "consistent, unsigned", and exits 0, 1 or 2', async (t) => {
  const project = fixtureProject(t, 'payment');
  const flags = ['--policy', 'policy.json', '--artifact', 'candidate.mjs', '--contract', 'contract.md'];
  const check = (bundle) => project.cli('evidence', 'check', bundle, ...flags);
  assert.deepEqual(await check('bundle.json'), { code: 0, stdout: 'consistent, unsigned\n', stderr: '' });
  assert.deepEqual(await project.json('evidence', 'check', 'bundle.json', ...flags), {
    ok: true,
    failures: [],
    code: 0,
  });
  assert.equal((await check('negative/self-review.json')).code, 1);
  assert.equal((await check('task.json')).code, 1);
  assert.equal((await check('missing.json')).code, 2);
});

test('each negative fixture fails with the code that it is named for, and no other', () => {
  const names = readdirSync(fixture('negative'));
  assert.ok(names.length >= 10);
  for (const name of names) {
    const code = name.replace('.json', '').replaceAll('-', '_').toUpperCase();
    assert.deepEqual([...new Set(codesOf(fixture(`negative/${name}`)))], [code]);
  }
});

test('a bundle that is too deep or too large is not read', (t) => {
  assert.throws(() => codesOfText(t, '['.repeat(100_000) + ']'.repeat(100_000)), /recursion limit/);
  assert.throws(() => codesOfText(t, BUNDLE + ' '.repeat(1 << 20)), /1 MiB/);
});

test('the published schema is that of the types', () => {
  assert.deepEqual(JSON.parse(readFileSync(join(CHECKOUT, 'docs/bundle.schema.json'), 'utf8')), bundleSchema());
});
