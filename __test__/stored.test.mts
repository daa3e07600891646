import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromiumRuntime, inspectTestSupport, loadCatalog, openProject } from 'readyproof';
import { openEvidence, verifyExport } from 'readyproof/evidence';
import { anAction, aTask, never } from './support/evidence.mts';
import { statuses } from './support/scripted.mts';
import { STORED, storedJson, storedProject } from './support/stored.mts';

for (const [name, batches] of Object.entries(storedJson('review-ids.json'))) {
  test(`the project “${name}” keeps its review IDs`, async (t) => {
    const project = storedProject(t, name);
    for (const [batch, reviewId] of Object.entries(batches)) {
      assert.equal((await project.json('inspect', '--batch', batch)).reviewId, reviewId);
    }
  });
}

test('a catalog keeps its parts and revisions, and a request its review ID', async () => {
  const { request, reviewId } = storedJson('request.json');
  assert.deepEqual(await loadCatalog(join(STORED, 'projects/full/scenarios')), request.catalog);
  const functions = { start: never, logIn: never, remove: never };
  const host = { runtime: chromiumRuntime(), functions, mechanisms: ['pages'], probe: never };
  assert.equal(inspectTestSupport(request, host).reviewId, reviewId);
});

test('a scratchpad opens whole, and another batch’s verification leaves it so', async (t) => {
  const project = storedProject(t, 'plain');
  const stored = storedJson('state/plain/scratchpad.json');
  const opened = openProject(project.root);
  assert.deepEqual(opened.scratchpad(), stored);
  const [verified, approved] = opened.inspect().batches;
  assert.deepEqual(verified.review, stored.batches.default.review);
  assert.deepEqual(statuses(verified.review), ['observed-ready', 'blocked', 'missing']);
  assert.deepEqual(approved.approval, stored.batches.later.approval);

  assert.equal((await project.cli('verify', '--batch', 'later')).code, 0);
  assert.deepEqual(opened.scratchpad().batches.default, stored.batches.default);
});

test('a ledger opens whole, and its export is the same and verifies', async (t) => {
  const { root, trust } = storedProject(t, 'gated');
  const evidence = openEvidence(join(root, 'readyproof.yaml'));
  const file = join(STORED, 'export.jsonl');
  const shown = {
    records: await evidence.records(trust),
    events: await evidence.events(),
    queue: await evidence.queue(),
    export: verifyExport({ export: file, ...trust }),
  };
  assert.deepEqual(shown, storedJson('ledger.json'));
  assert.equal(await evidence.export({ record_id: 'REC-R-1-pay-1', ...trust }), readFileSync(file, 'utf8'));
});

test('a ledger’s claims, spending and revocations still hold, and it takes new records', async (t) => {
  const project = storedProject(t, 'gated');
  const evidence = openEvidence(join(project.root, 'readyproof.yaml'));
  async function answerTo(action) {
    const { status, reason } = await evidence.perform(anAction(action), never);
    return reason ?? status;
  }
  assert.equal(await answerTo({}), 'already-completed');
  assert.equal(await answerTo({ sequence: 2, cost_usd: 0.5 }), 'budget-exhausted');
  assert.equal(await answerTo({ sequence: 2, task: aTask({ run_id: 'R-2' }) }), 'unresolved');
  assert.equal(await answerTo({ task: aTask({ task_id: 'T-2', run_id: 'R-3' }) }), 'revoked');

  assert.match(readFileSync((await project.json('report')).report, 'utf8'), /<b>1<\/b>passed/);
  assert.equal((await project.cli('run')).code, 0);
  assert.equal((await evidence.records(project.trust)).length, 3);
});
