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

const codesOf = (bundle, files) => checkBundle({ ...FILES, ...files, bundle }).failures.map(({ code }) => code);
const codesOfText = (t, text) => codesOf(join(folder(t, { 'b.json': text }), 'b.json'));
function codesAfter(t, change) {
  const bundle = JSON.parse(BUNDLE);
  change(bundle);
  return codesOfText(t, JSON.stringify(bundle));
}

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

test('each other link has its own failure', (t) => {
  const cases = {
    TASK_MISMATCH: ({ policy }) => (policy.task_id = 'other'),
    DECISION_MISMATCH: ({ evidence }) => (evidence.decision_id = 'other'),
    EVALUATION_MISMATCH: ({ evidence }) => (evidence.evaluation_id = 'other'),
    CONFIGURATION_MISMATCH: ({ evaluation }) => (evaluation.configuration = 'other'),
    DECISION_NOT_YET_ISSUED: (bundle) => (bundle.request_time = '2026-12-01T10:30:00+01:00'),
    DEADLINE_PASSED: ({ task }) => (task.deadline = '2026-12-01T10:00:59Z'),
    ORIGINAL_FAILED: ({ evaluation }) => (evaluation.original_pass = false),
    NO_TESTS_EXECUTED: ({ evaluation }) => (evaluation.tests_executed = 0),
    REVIEWER_MISSING: ({ evidence }) => (evidence.status = 'rejected'),
    SCHEMA: ({ task }) => (task.extra = 1),
  };
  for (const [code, change] of Object.entries(cases)) assert.deepEqual(codesAfter(t, change), [code]);
  assert.ok(codesAfter(t, ({ evaluation }) => (evaluation.repeat_runs = 2)).includes('REPEATS_TOO_FEW'));
  assert.ok(codesOf(fixture('bundle.json'), { artifact: fixture('scan.mjs') }).includes('ARTIFACT_MISMATCH'));
  assert.ok(codesOf(fixture('bundle.json'), { contract: fixture('scan.mjs') }).includes('CONTRACT_MISMATCH'));
});

test('every failure is reported, not only the first', (t) => {
  const codes = codesAfter(t, ({ policy, evaluation }) => {
    policy.decision = 'deny';
    evaluation.mutant_killed = false;
  });
  assert.deepEqual(codes.toSorted(), ['DECISION_DENIED', 'MUTANT_SURVIVED']);
});

test('the acting identity is no reviewer in any spelling', (t) => {
  const reviewedBy = (reviewer) =>
    codesAfter(t, ({ evidence }) => Object.assign(evidence, { status: 'approved', reviewer }));
  for (const name of ['qe-agent', ' QE-AGENT ', 'ｑｅ-agent', 'qe-\u200bagent', 'qe-\u0430gent', 'qe\u2011agent'])
    assert.deepEqual(reviewedBy(name), ['SELF_REVIEW'], name);
  assert.deepEqual(reviewedBy('release-owner'), []);
});

test('a duplicate key is refused, and a file as Windows saves it is not', (t) => {
  assert.deepEqual(codesOfText(t, BUNDLE.replace('"decision":', '"decision": "deny", "decision":')), [
    'AMBIGUOUS_JSON',
  ]);
  assert.deepEqual(codesOfText(t, `\uFEFF${BUNDLE.replaceAll('\n', '\r\n')}`), []);
});

test('a bundle that is too deep or too large is not read', (t) => {
  assert.throws(() => codesOfText(t, '['.repeat(100_000) + ']'.repeat(100_000)), /recursion limit/);
  assert.throws(() => codesOfText(t, BUNDLE + ' '.repeat(1 << 20)), /1 MiB/);
});

test('the published schema is that of the types', () => {
  assert.deepEqual(JSON.parse(readFileSync(join(CHECKOUT, 'docs/bundle.schema.json'), 'utf8')), bundleSchema());
});
