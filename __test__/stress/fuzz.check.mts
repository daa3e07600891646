// Outside CI: `npm run check:stress`. Mutates good input, and expects a result or one of our own errors.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { chromiumRuntime, loadCatalog, openProject, ReadyproofError } from 'readyproof';
import { checkBundle, verifyExport } from 'readyproof/evidence';
import { request } from '../../fixtures/ahp/messages.mts';
import { CHECKOUT, fixtureProject, junitCases, scenarioFile } from '../support/cli.mts';
import { aChain, anAction } from '../support/evidence.mts';
import { folder } from '../support/files.mts';
import { hookServer, observation } from '../support/hooks.mts';
import { notesProject, RECORDING } from '../support/notes.mts';
import { browser, openPage, site } from '../support/site.mts';

const PIECES = [
  ...'\n\r\t\0 "\'`\\/:,.-*#&!|>@%[]{}()$é😀İ\u00a0\u2028\ufeff',
  '---\n',
  '\n## ',
  '\n1. ',
  '\n- ',
  '```',
  '```check\n',
  '>>',
  '“',
  '\uffff',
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

/** `share` is of the usual number of runs, for input that is slow to try. */
async function fuzz(t, sample, read, share = 1) {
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
  const settings = { numRuns: Number(process.env.FUZZ_RUNS ?? 2000) * share, seed: Number(process.env.FUZZ_SEED ?? 1) };
  await fc.assert(fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), survives), settings);
  t.diagnostic(JSON.stringify(counts));
  assert.ok(counts.read > 0, 'nothing got past the first check');
}

const fuzzFile = (t, path, read, share) =>
  fuzz(t, readFileSync(path, 'utf8'), (text) => (writeFileSync(path, text), read()), share);

test('a scenario', (t) => {
  const root = folder(t, {
    'a.md': readFileSync(join(CHECKOUT, 'fixtures/shop/scenarios/payments/1-reject-negative-amount.md')),
  });
  return fuzzFile(t, join(root, 'a.md'), () => loadCatalog(root));
});

for (const name of ['readyproof.yaml', 'host.mjs']) {
  test(name, (t) => {
    const { root } = fixtureProject(t, 'playwright');
    return fuzzFile(t, join(root, name), () => openProject(root).inspect());
  });
}

for (const [subject, name] of Object.entries({ needs: 'readyproof.yaml', 'a check block': 'scenarios/note.md' })) {
  test(`${subject}, with templates`, async (t) => {
    const { root } = await notesProject(t);
    await fuzzFile(t, join(root, name), () => openProject(root).preview('default'));
  });
}

test('a recording, whose outcome gives JUnit XML that another parser reads', async (t) => {
  const { root } = await notesProject(t);
  const project = openProject(root);
  project.approve({ reviewId: project.inspect().batches[0].review.reviewId, disposable: true, evidence: 'QA-7' });
  await project.verify();
  async function replay() {
    const { exitCode } = await project.run({ replayOnly: true });
    const [[name, ...faults], ...others] = junitCases(join(root, '.readyproof/run.xml'));
    assert.deepEqual([name, faults.length === 0, others], ['note', exitCode === 0, []]);
  }
  await fuzzFile(t, join(root, RECORDING), replay, 0.2);
});

test('a target, and a pattern of URLs', async (t) => {
  const { url } = await site(t, { '/a/7': '<table><tr><td>Ann<td><b><button>Pay</button></b></table>' });
  const page = await openPage(t, browser(t));
  await page.goto(`${url}/a/7?q=1#top`);
  const briefly = { timeoutMs: 30 };
  await fuzz(t, 'row "Ann" >> td > b >> button "Pay"', (target) => page.expect({ target }, briefly), 0.5);
  await fuzz(t, `${url}/a/*?q=*#top`, (pattern) => page.waitForUrl(pattern, briefly), 0.5);
});

test('a pattern of base URLs', (t) => {
  const root = folder(t, {
    'readyproof.yaml': 'target: a\nenvironment: test\nbaseUrl: http://pr-7.preview.localhost:3000/shop',
    'scenarios/a.md': scenarioFile(),
  });
  const project = openProject(root);
  const approval = { reviewId: project.inspect().batches[0].review.reviewId, disposable: true, evidence: 'QA-7' };
  return fuzz(t, 'http://pr-*.preview.localhost:*/sh*', (baseUrlPattern) =>
    project.approve(approval, { baseUrlPattern }),
  );
});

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
