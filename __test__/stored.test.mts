import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromiumRuntime, inspectTestSupport, loadCatalog, openProject } from 'readyproof';
import { openEvidence, verifyExport } from 'readyproof/evidence';
import { scratchpadFile } from './support/cli.mts';
import { anAction, aTask, never } from './support/evidence.mts';
import { statuses } from './support/scripted.mts';
import { STORED, storedJson, storedProject, trustWorker } from './support/stored.mts';

const HEAD = '.readyproof/scratchpad.json';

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

/** Of a scratchpad's entry, all but the wording of the next step. */
const substance = ({ approval, approvedAt, observedAt, observations, review }) => ({
  approval,
  approvedAt,
  observedAt,
  observations,
  statuses: statuses(review),
});

test('a scratchpad opens whole without a write, and its migration leaves it so', async (t) => {
  const project = storedProject(t, 'plain');
  const stored = storedJson('state/plain/scratchpad.json');
  const opened = openProject(project.root);
  assert.deepEqual(
    Object.values(opened.scratchpad().batches).map(substance),
    Object.values(stored.batches).map(substance),
  );
  const [verified, approved] = opened.inspect().batches;
  assert.deepEqual(verified.review, stored.batches.default.review);
  assert.deepEqual(statuses(verified.review), ['observed-ready', 'blocked', 'missing']);
  assert.deepEqual(approved.approval, stored.batches.later.approval);
  opened.preview('default');
  assert.deepEqual(
    [readdirSync(join(project.root, '.readyproof')), JSON.parse(project.read(HEAD))],
    [['scratchpad.json'], stored],
  );

  assert.equal((await project.cli('verify', '--batch', 'later')).code, 0);
  assert.deepEqual(JSON.parse(project.read(HEAD)), { formatVersion: 2 });
  assert.deepEqual(substance(opened.scratchpad().batches.default), substance(stored.batches.default));
  assert.deepEqual(opened.inspect().batches[0], verified);
});

test('an entry whose review is not current outlasts the migration, and counts once it is', async (t) => {
  const project = storedProject(t, 'plain');
  const stored = storedJson('state/plain/scratchpad.json').batches.default;
  const scenario = project.read('scenarios/mail.md');
  project.edit('scenarios/mail.md', '1. ', '1. Now: ');
  assert.equal((await project.cli('verify', '--batch', 'later')).code, 0);
  assert.deepEqual(JSON.parse(project.read(HEAD)), { formatVersion: 2, batches: { default: stored } });
  const edited = await project.json('inspect', '--batch', 'default');
  assert.deepEqual([edited.ready, edited.changes], [[], ['mail: steps']]);

  project.write('scenarios/mail.md', scenario);
  assert.deepEqual(openProject(project.root).inspect().batches[0].review, stored.review);
});

test('scenarios that were regrouped before the migration keep what they had', (t) => {
  const project = storedProject(t, 'plain');
  project.edit('readyproof.yaml', 'batch: later', 'batch: default');
  const [{ unapproved, review }] = openProject(project.root).inspect().batches;
  assert.deepEqual([unapproved, review.ready], [[], ['status']]);
});

test('a migration that was cut short is finished, and no withdrawn observation comes back', async (t) => {
  const project = storedProject(t, 'plain');
  const { batches } = storedJson('state/plain/scratchpad.json');
  await project.cli('verify', '--batch', 'later');
  project.write(HEAD, JSON.stringify({ formatVersion: 2, batches }));
  rmSync(join(project.root, scratchpadFile('approvals', 'mail')));
  rmSync(join(project.root, scratchpadFile('observations', 'status')));
  const shown = async () => statuses(await project.json('inspect', '--batch', 'default'));
  assert.deepEqual(await shown(), ['pending', 'blocked', 'missing']);
  await project.cli('verify', '--batch', 'later');
  assert.deepEqual(
    [await shown(), JSON.parse(project.read(HEAD))],
    [['pending', 'blocked', 'missing'], { formatVersion: 2 }],
  );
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
  await trustWorker(project);
  assert.equal((await project.cli('run')).code, 0);
  assert.equal((await evidence.records(project.trust)).length, 3);
});
