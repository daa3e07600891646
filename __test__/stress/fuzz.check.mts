// Outside CI: `npm run check:stress`. Mutates good input, and expects a result or one of our own errors.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { chromiumRuntime, loadCatalog, openProject, ReadyproofError } from 'readyproof';
import { checkBundle, verifyExport } from 'readyproof/evidence';
import { request } from '../../fixtures/ahp/messages.mts';
import { CHECKOUT, fixtureProject } from '../support/cli.mts';
import { aChain, anAction } from '../support/evidence.mts';
import { folder } from '../support/files.mts';
import { hookServer, observation } from '../support/hooks.mts';

const PIECES = [
  ...'\n\r\t\0 "\'`\\/:,.-*#&!|>@%[]{}()$é😀İ\u00a0\u2028\ufeff',
  '---\n',
  '\n## ',
  '\n1. ',
  '\n- ',
  '```',
  '<!--',
  '${',
  ':-',
  '://',
  '[::1]',
  '\\ud800',
  'null',
  '-1',
  '1e999',
  '9'.repeat(20),
];
const edit = fc.record({
  at: fc.noBias(fc.nat()),
  cut: fc.nat(12),
  add: fc.oneof(fc.constantFrom('', ...PIECES), fc.nat(40)),
});

/** A number in `add` repeats that much of what follows. */
function mutate(text, { at, cut, add }) {
  const start = at % (text.length + 1);
  const added = typeof add === 'number' ? text.slice(start, start + add + cut) : add;
  return (text.slice(0, start) + added + text.slice(start + cut)).toWellFormed();
}

async function fuzz(t, sample, read) {
  const counts = { read: 0, refused: 0 };
  async function survives(edits) {
    const text = edits.reduce(mutate, sample);
    try {
      await read(text);
      counts.read++;
    } catch (error) {
      if (!(error instanceof ReadyproofError)) throw new Error(JSON.stringify(text), { cause: error });
      counts.refused++;
    }
  }
  const settings = { numRuns: Number(process.env.FUZZ_RUNS ?? 2000) };
  await fc.assert(fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), survives), settings);
  t.diagnostic(JSON.stringify(counts));
  assert.ok(counts.read > 0, 'nothing got past the first check');
}

const fuzzFile = (t, path, read) => fuzz(t, readFileSync(path, 'utf8'), (text) => (writeFileSync(path, text), read()));

test('a scenario', (t) => {
  const root = folder(t, {
    'a.md': readFileSync(join(CHECKOUT, 'fixtures/shop/scenarios/payments/1-reject-negative-amount.md')),
  });
  return fuzzFile(t, join(root, 'a.md'), () => loadCatalog(root));
});

for (const name of ['readyproof.yaml', 'host.mjs']) {
  test(name, (t) => {
    const { root } = fixtureProject(t, 'shop');
    return fuzzFile(t, join(root, name), () => openProject(root).inspect());
  });
}

test('an origin pattern', (t) => fuzz(t, 'https://*.app.example:8443', (text) => chromiumRuntime({ origins: [text] })));

test('a bundle', (t) => {
  const { root } = fixtureProject(t, 'payment');
  const [bundle, policy, artifact, contract] = ['bundle.json', 'policy.json', 'candidate.mjs', 'contract.md'].map(
    (name) => join(root, name),
  );
  return fuzzFile(t, bundle, () => checkBundle({ bundle, policy, artifact, contract }));
});

test('an export, which verifies only as the record that it was', async (t) => {
  const chain = await aChain(t);
  const { record_id, record_sha256 } = await chain.open().perform(anAction(), () => 1);
  const path = join(chain.root, 'export.jsonl');
  writeFileSync(path, await chain.open().export({ record_id, ...chain.trust }));
  await fuzzFile(t, path, () =>
    assert.equal(verifyExport({ export: path, ...chain.trust }).record_sha256, record_sha256),
  );
});

for (const [path, message] of Object.entries({ '/intercept': request('other'), '/observe': observation('e') })) {
  test(`a message to ${path}`, async (t) => {
    const server = await hookServer(t);
    await fuzz(t, JSON.stringify(message), async (text) => {
      const reply = await server.send(path, text);
      assert.ok(reply.status < 500, await reply.text());
    });
  });
}
