// The report's page, and the merging of shards.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { aProject, aScenario, junitCases, projectIn, scenarioFile } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { openFile, shownRows } from '../support/pages.mts';

const DOT = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==',
  'base64',
);
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** A verified project whose own runtime fails the scenario that FAILING names. */
async function judgedProject(t, ids) {
  const runtime = {
    id: 'own',
    capabilities: { executors: ['api'], isolatedContexts: false, instructionHooks: false, evidence: ['shot'] },
  };
  const project = aProject(
    t,
    { runtime, scenarios: ids.map((id) => aScenario(id)) },
    {
      ...Object.fromEntries(ids.map((id) => [`scenarios/${id}.md`, scenarioFile('executor: api\nevidence: [shot]')])),
      'host.mjs': `export const probe = () => true;
      export const runtime = {
        ...${JSON.stringify(runtime)},
        captureEvidence: () => ({ mediaType: 'image/png', bytes: Buffer.from('${DOT.toString('base64')}', 'base64') }),
        execute: ({ testId }) => ({ status: testId === process.env.FAILING ? 'failed' : 'passed' }),
      };`,
    },
  );
  assert.equal((await project.approveAndVerify()).code, 0);
  return project;
}

/** Gives the stored run of a scenario these attempts, each of which is like its real one. */
function setAttempts(project, testId, attempts) {
  const file = `.readyproof/results/run/${sha256(testId).slice(0, 32)}/result.json`;
  const result = JSON.parse(project.read(file));
  result.attempts = attempts.map((attempt) => ({ ...result.attempts[0], evidence: [], ...attempt }));
  project.write(file, JSON.stringify(result));
}

test('a report opens with what failed, shows each check, and can be filtered', async (t) => {
  const project = await judgedProject(t, ['a', 'broken', 'checked', 'trusted', 'unchecked']);
  project.env.FAILING = 'broken';
  await project.cli('run');
  const screenshot = { kind: 'check', mediaType: 'image/png', sha256: sha256(DOT) };
  const verdict = (passed, seen) => ({
    expectation: 'The total is <b>9</b>.',
    passed,
    checks: [{ check: 'expect: <i>9</i>', held: passed, seen, isAuthors: true, screenshot }],
  });
  setAttempts(project, 'broken', [{ worker: { purpose: 'replay', verdicts: [verdict(false, 'Total: <u>8</u>')] } }]);
  setAttempts(project, 'checked', [
    { status: 'blocked', message: 'a target is gone', worker: { purpose: 'replay', isTrusted: true } },
    { worker: { verdicts: [verdict(true, 'Total: 9')] } },
    { worker: { purpose: 'confirmation' } },
    { worker: { purpose: 'control', recording: 'it was mended', change: ['- click: <Pay>', '+ click: Buy'] } },
  ]);
  setAttempts(project, 'trusted', [{ worker: { isTrusted: true, verdicts: [verdict(true, '')] } }]);
  setAttempts(project, 'unchecked', [{ worker: { verdicts: [{ expectation: 'One.', passed: true }] } }]);

  const { report } = await project.json('report', '--output', 'out/my #1.html');
  const page = await openFile(t, join(project.root, report));
  assert.deepEqual(await shownRows(page, 'section:first-of-type .why'), [
    'broken failed checked Not met: The total is <b>9</b>. did not hold expect: <i>9</i> from the scenario Seen: Total: <u>8</u> Details Trace',
  ]);
  assert.deepEqual(await shownRows(page, 'tr[data-group] td:last-child'), [
    "passed the worker's word",
    'failed checked',
    'passed checked',
    "passed the worker's word",
    "passed the worker's word",
  ]);
  assert.match(
    (await shownRows(page, '#s1-3')).join(),
    /replayed.*target is gone.*worker performs.*held expect.*Total: 9.*confirmation.*control.*it was mended - click: <Pay> \+ click: Buy/,
  );
  assert.equal(await page.evaluate("document.querySelector('#s1-3 .check img').naturalWidth"), 1);

  const href = await page.evaluate("document.querySelector('.why a:last-child').getAttribute('href')");
  const linked = new URL(href, `file://${project.root}/out/`);
  assert.match(readFileSync(linked, 'utf8'), /The trace of <code>broken/);

  await page.click('label:has(#show-failed)');
  assert.deepEqual(await shownRows(page, 'article h3 code, td a'), ['broken', 'broken']);
  await page.click('label:has(#show-passed)');
  assert.deepEqual([(await shownRows(page, 'article')).length, await shownRows(page, '#wrong')], [4, []]);

  project.write('out/my #1-traces/notes.html', '');
  project.env.FAILING = '';
  await project.cli('run');
  await project.cli('report', '--output', 'out/my #1.html');
  assert.deepEqual(readdirSync(join(project.root, 'out/my #1-traces')), ['notes.html']);
});

test('shards from different folders merge, and only the whole of one run gives 0', async (t) => {
  const project = await judgedProject(t, ['a', 'b', 'c']);
  const merging = projectIn(folder(t));
  /** Runs a shard in a copy of the project, and leaves only its file. */
  async function shard(name, part, env = {}, ...flags) {
    const root = folder(t);
    cpSync(project.root, root, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
    const result = await Object.assign(projectIn(root), { env }).json('run', '--shard', part, ...flags);
    cpSync(join(root, '.readyproof', `run-${part.replace('/', '-of-')}.json`), join(merging.root, name));
    assert.ok(existsSync(result.shard));
    rmSync(join(root, '.readyproof'), { recursive: true });
  }
  await Promise.all([
    shard('first', '1/2'),
    shard('second', '2/2'),
    shard('failing', '2/2', { FAILING: 'b' }),
    shard('third', '2/3'),
    shard('only-a', '1/2', {}, '--id', 'a'),
    shard('empty', '2/2', {}, '--id', 'a'),
  ]);
  project.edit('scenarios/b.md', 'Go.', 'Go on.');
  await project.approve();
  await shard('unready', '2/2');
  await shard('beside-unready', '1/2');
  await project.cli('verify');
  await shard('edited', '2/2');

  const whole = await merging.json('merge', 'second', 'first');
  assert.deepEqual([whole.code, junitCases(whole.junit)], [0, [['a'], ['b'], ['c']]]);
  assert.equal((await merging.cli('merge', 'only-a', 'empty')).code, 0);
  assert.equal((await merging.cli('merge', 'beside-unready', 'unready')).code, 3);

  for (const [files, problem] of [
    [['first'], /^shard 2\/2 is missing,there is no result for `b`$/],
    [['only-a'], /^shard 2\/2 is missing$/],
    [['first', 'second', 'second'], /^shard 2\/2 was given 2 times$/],
    [['first', 'edited'], /^`edited` is of another review than `first`/],
    [['first', 'third'], /^`third` is of another number of shards/],
    [['first', 'empty'], /^`empty` is of another selection/],
  ]) {
    const { code, problems, junit, report } = await merging.json('merge', ...files);
    assert.match(problems.join(), problem);
    assert.deepEqual([code, junitCases(junit).at(-1)[1]], [3, 'error']);
    assert.match(readFileSync(report, 'utf8'), /The run as a whole/);
  }

  const failed = await merging.json('merge', 'first', 'failing');
  assert.deepEqual([failed.code, junitCases(failed.junit)], [1, [['a'], ['b', 'failure'], ['c']]]);
  const page = await openFile(t, failed.report);
  assert.match((await shownRows(page, '.why')).join(), /^b failed .* Trace$/);
  assert.deepEqual(await page.evaluate('[...document.images].map((image) => image.naturalWidth)'), [1, 1, 1]);
  assert.equal(readdirSync(join(merging.root, '.readyproof/merged-traces')).length, 1);

  merging.write('cut', merging.read('second').slice(0, -9));
  const { code, error } = await merging.json('merge', 'first', 'cut');
  assert.deepEqual([code, error.message.startsWith('cut: this is not a whole file')], [2, true]);
  assert.deepEqual([failed.junit, failed.report].map(existsSync), [false, false]);
});

test('a shard that cannot run leaves no file of an earlier run to be merged', async (t) => {
  const project = await judgedProject(t, ['a']);
  const { shard } = await project.json('run', '--shard', '1/1');
  assert.ok(existsSync(shard));
  project.edit('scenarios/a.md', 'Go.', 'Go on.');
  assert.deepEqual([(await project.cli('run', '--shard', '1/1')).code, existsSync(shard)], [2, false]);
});
