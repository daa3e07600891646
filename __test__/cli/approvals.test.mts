import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openProject } from 'readyproof';
import { openEvidence } from 'readyproof/evidence';
import {
  aProject,
  aScenario,
  finished,
  junitCases,
  projectFile,
  projectIn,
  scenarioFile,
  scratchpadFile,
} from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { statuses } from '../support/scripted.mts';
import { site } from '../support/site.mts';
import { storedProject, trustWorker } from '../support/stored.mts';

const [READY, PENDING] = ['observed-ready', 'pending'];
const FILES = { 'scenarios/b.md': scenarioFile(), 'scenarios/c.md': scenarioFile() };
const BASE_URL_PROJECT = 'target: app\nenvironment: test\nbaseUrl: ${APP_URL}\n';
/** A function hook and a probe that fail while a file of their name is there. */
const BREAKABLE_HOST = `import { existsSync } from 'node:fs';
  export const probe = ({ testId }) => !existsSync(testId);
  export function stop() { if (existsSync('stop')) throw new Error(); }`;
const verifiedBy = async (project, ...flags) => {
  const { code, junit } = await project.json('verify', ...flags);
  return [code, junitCases(junit).map(([name]) => name)];
};

test('a scenario stays ready whatever is edited, added, removed, reordered or regrouped beside it', async (t) => {
  const [a, b, c] = [aScenario('a'), aScenario('b'), aScenario('c', {}, { mechanism: 'new' })];
  const project = aProject(t, { scenarios: [a, b] }, FILES);
  await project.approveAndVerify();
  function standing(scenarios) {
    project.write('readyproof.yaml', projectFile({ scenarios, mechanisms: ['new', 'm'] }));
    const { batches } = openProject(project.root).inspect();
    return [batches.flatMap(({ review }) => review.ready), batches.flatMap(({ changes }) => changes)];
  }
  assert.deepEqual(standing([b, a]), [['b', 'a'], []]);
  assert.deepEqual(standing([a]), [['a'], []]);
  assert.deepEqual(standing([{ ...a, batch: 'other' }, b]), [['a', 'b'], []]);
  assert.deepEqual(standing([a, c, b]), [['a', 'b'], ['c: added']]);
  project.edit('scenarios/b.md', 'Go.', 'Stay.');
  assert.deepEqual(standing([a, b]), [['a'], ['b: steps']]);
});

test('a section’s hook ends the approvals of the scenarios in it, and a lost mechanism those that use it', async (t) => {
  const scenarios = [aScenario('a', {}, { mechanism: 'own' }), aScenario('b'), aScenario('inner/c')];
  const files = { ...FILES, 'scenarios/inner/c.md': scenarioFile(), 'host.mjs': BREAKABLE_HOST };
  const project = aProject(t, { scenarios, mechanisms: ['m', 'own'] }, files);
  await project.approveAndVerify();
  project.write('scenarios/inner/_index.md', '---\nhooks: { afterSection: [{ id: h, function: stop }] }\n---');
  project.write('readyproof.yaml', projectFile({ scenarios }));
  const { ready, changes } = await project.json('inspect');
  assert.deepEqual([ready, changes], [['b'], ['a: mechanisms', 'inner/c: hooks']]);
});

test('commands need an approval of what they select, and a person is asked only about what has changed', async (t) => {
  const scenarios = [aScenario('a', {}, { customIntegration: { id: 'sms', consent: 'QA-1' } }), aScenario('b')];
  const project = aProject(t, { scenarios, worker: { command: ['true'] } }, FILES);
  const opened = openProject(project.root);
  const { reviewId } = opened.inspect().batches[0].review;
  const customIntegrations = [{ id: 'sms', consent: 'QA-1', finalApproval: 'QA-2' }];
  opened.approve({ reviewId, disposable: true, evidence: 'QA-7', customIntegrations });
  await project.cli('verify');
  project.edit('scenarios/b.md', 'Go.', 'Stay.');

  for (const command of [['verify'], ['verify', '--changed'], ['run']]) {
    const { code, error } = await project.json(...command);
    assert.deepEqual([code, error.code], [2, 'STALE_REVIEW']);
    assert.match(error.message, /b: steps.*leave out `b`/);
  }
  assert.deepEqual(statuses(await project.json('inspect')), [READY, PENDING]);
  assert.deepEqual(await verifiedBy(project, '--id', 'a'), [0, ['a']]);
  assert.equal((await project.json('run', '--id', 'a')).scenarios[0].attempts.length, 1);

  const asking = project.startInTerminal('approve');
  asking.stdin.write('yes\nQA-8\n');
  const { stdout, code } = await finished(asking);
  assert.deepEqual([code, stdout.match(/Scenario \w+/g)], [0, ['Scenario b']]);
  assert.deepEqual(await verifiedBy(project, '--changed'), [0, ['b']]);
  assert.match((await project.cli('inspect')).stdout, /Approved \(1 of 2\): QA-7\nApproved \(1 of 2\): QA-8/);
  assert.match(readFileSync((await project.json('report')).report, 'utf8'), /QA-7[^]*QA-8[^]*Last run/);

  assert.deepEqual(await verifiedBy(project), [0, ['a', 'b']]);
  const { observations } = openProject(project.root).scratchpad().batches.default;
  assert.deepEqual(
    observations.map(({ evidence }) => evidence),
    ['QA-7', 'QA-8'],
  );
});

test('`verify` touches only what it selects, and a failed run hook blocks all of that', async (t) => {
  const files = {
    ...FILES,
    'host.mjs': BREAKABLE_HOST,
    'scenarios/_index.md': '---\nhooks: { afterRun: [{ id: h, function: stop }] }\n---',
  };
  const project = aProject(t, { scenarios: ['a', 'b', 'c'].map((id) => aScenario(id)) }, files);
  project.write('b', '');
  assert.deepEqual(statuses(await project.approveAndVerify()), [READY, 'blocked', READY]);
  rmSync(join(project.root, 'b'));
  project.write('stop', '');
  assert.deepEqual(statuses(await project.json('verify', '--id', 'a', '--id', 'b')), ['blocked', 'blocked', READY]);
  rmSync(join(project.root, 'stop'));
  assert.deepEqual(await verifiedBy(project, '--changed', '--shard', '1/2'), [0, ['a']]);
  assert.deepEqual(await verifiedBy(project, '--changed'), [0, ['b']]);
  assert.deepEqual(await verifiedBy(project, '--changed'), [0, []]);
});

test('a gated run names the review that a person approved, not one that nobody saw', async (t) => {
  const project = storedProject(t, 'gated');
  await trustWorker(project);
  const approved = (await project.json('inspect')).reviewId;
  project.write('scenarios/b.md', scenarioFile());
  project.edit('readyproof.yaml', /^scenarios:\n/m, `scenarios:\n  - ${JSON.stringify(aScenario('b'))}\n`);
  const { code, record } = await project.json('run', '--id', 'status');
  const records = await openEvidence(join(project.root, 'readyproof.yaml')).records(project.trust);
  const { outcomes } = records.find(({ record_id }) => record_id === record.record_id);
  assert.deepEqual([code, outcomes.review_ids], [0, [approved]]);
});

/** Commits the project, has two branches each add a scenario, and merges them. */
async function addOnTwoBranches(project, add, ...verifyFlags) {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const who = ['-c', 'user.name=A', '-c', 'user.email=a@example.test'];
  const git = (...args) => execFileSync('git', [...who, ...args], { cwd: project.root, env, encoding: 'utf8' });
  const commit = () => (git('add', '--all'), git('commit', '--quiet', '--message', 'Work'));
  project.write('.gitignore', 'node_modules\n');
  git('init', '--quiet', '--initial-branch', 'main');
  commit();
  for (const name of ['left', 'right']) {
    git('checkout', '--quiet', '-b', name, 'main');
    add(name);
    await project.approve('--batch', 'default');
    await project.cli('verify', ...verifyFlags);
    commit();
  }
  const changedOnBoth = git('diff', '--name-only', '--diff-filter=M', 'left', 'right');
  git('merge', '--quiet', '--no-edit', 'left');
  git('clean', '-fdxq', '.readyproof');
  return changedOnBoth;
}

for (const flags of [['--changed'], []]) {
  test(`two branches that each add a scenario and \`${['verify', ...flags].join(' ')}\` merge`, async (t) => {
    const server = await site(t);
    const project = projectIn(folder(t, { 'readyproof.yaml': BASE_URL_PROJECT, 'scenarios/a.md': scenarioFile() }));
    project.env.APP_URL = server.url;
    await project.approveAndVerify();
    const add = (name) => project.write(`scenarios/${name}.md`, scenarioFile());
    const changedOnBoth = await addOnTwoBranches(project, add, ...flags);
    // With `--changed`, a service that ignores .gitattributes can merge them too.
    assert.equal(changedOnBoth === '', flags.length > 0);
    assert.deepEqual((await project.json('inspect')).ready, ['a', 'left', 'right']);
  });
}

test('two branches that each migrate the scratchpad merge, under the ignore rules that it had', async (t) => {
  const project = storedProject(t, 'plain');
  project.write('.readyproof/.gitignore', '*\n!.gitignore\n!scratchpad.json\n');
  await addOnTwoBranches(
    project,
    (name) => {
      const entry = `  - ${JSON.stringify(aScenario(name, {}, { mechanism: 'api' }))}\n`;
      project.edit('readyproof.yaml', name === 'left' ? /(?<=^scenarios:\n)/m : /$/, entry);
      project.write(`scenarios/${name}.md`, scenarioFile());
    },
    '--changed',
  );
  const { ready } = await project.json('inspect', '--batch', 'default');
  assert.deepEqual(
    ready.filter((id) => id !== 'mail'),
    ['left', 'status', 'right'],
  );
});

test('of the verifications that a merge has left, the latest counts, on whichever line', async (t) => {
  const project = aProject(t, {}, { 'host.mjs': BREAKABLE_HOST });
  const file = scratchpadFile('observations', 'a');
  await project.approveAndVerify();
  const passed = project.read(file);
  project.write('a', '');
  await project.cli('verify');
  project.write(file, project.read(file) + passed);
  assert.deepEqual(statuses(await project.json('inspect')), ['blocked']);
});

test('an approved pattern stands for a matching server, and observations only for their own', async (t) => {
  const { port } = new URL((await site(t)).url);
  const settings = `${BASE_URL_PROJECT}identityEnv: [APP_URL]\nbrowser: { origins: ["\${APP_URL}"] }`;
  const project = projectIn(folder(t, { 'readyproof.yaml': settings, 'scenarios/a.md': scenarioFile() }));
  const at = (host) => (project.env.APP_URL = `http://${host}.localhost:${port}`);
  const pattern = `http://pr-*.localhost:${port}`;
  at('pr-1');
  const asking = project.startInTerminal('approve', '--base-url-pattern', pattern);
  asking.stdin.write('yes\nQA-7\n');
  assert.match((await finished(asking)).stdout, /Also approves +every base URL that matches http:\/\/pr-\*/);
  assert.equal((await project.cli('verify')).code, 0);

  at('pr-22');
  const other = await project.json('inspect');
  assert.deepEqual([statuses(other), other.changes, other.baseUrlPatterns], [[PENDING], undefined, [pattern]]);
  assert.equal((await project.cli('verify')).code, 0);
  for (const host of ['pr-1.other', 'main', 'pr-']) {
    at(host);
    assert.match((await project.json('verify')).error.message, /\(identityEnv: APP_URL\)/);
  }
  at('pr-3');
  project.edit('readyproof.yaml', 'target: app', 'target: other');
  assert.deepEqual((await project.json('inspect')).changes, ['project file: target']);
});

test('a pattern frees only what its `*` stands for', async (t) => {
  const settings = 'target: app\nenvironment: test\nbaseUrl: https://${FIRST}${REST}\nidentityEnv: [API]';
  const project = projectIn(folder(t, { 'readyproof.yaml': settings, 'scenarios/a.md': scenarioFile() }));
  const approved = { FIRST: 'pr-1', REST: '.example.test', API: 'one' };
  project.env = approved;
  const flags = ['--disposable', '--evidence', 'QA-7', '--base-url-pattern', 'https://pr-*.example.test'];
  await project.cli('approve', '--review-id', (await project.json('inspect')).reviewId, ...flags);
  for (const [change, unapproved] of [
    [{ FIRST: 'pr-2' }, undefined],
    [{ API: 'two' }, ['a']],
    [{ FIRST: 'pr-1.example.te', REST: 'st' }, ['a']],
  ]) {
    project.env = { ...approved, ...change };
    const inspected = await project.json('inspect');
    assert.deepEqual(
      [inspected.unapproved, inspected.baseUrlPatterns?.length],
      [unapproved, unapproved ? undefined : 1],
    );
  }
});

test('a pattern must match, and must keep to one owner’s servers', (t) => {
  const [FINE, NO_MATCH, FOREIGN] = [/^approved$/, /does not match/, /other people's servers/];
  for (const [baseUrl, baseUrlPattern, answer] of [
    ['https://pr-1.example.co.uk/shop/', 'https://pr-*.example.co.uk/shop', FINE],
    ['https://app.pr-1.example.test', 'https://app.*.example.test', FINE],
    ['http://127.0.0.1:3000/pr/1', 'http://127.0.0.1:*/pr/*', FINE],
    ['https://a.b.example.test', 'https://*.example.test', NO_MATCH],
    ['https://a.example.test:8443', 'https://*.example.test', NO_MATCH],
    ['https://a.example.test:8443', 'https://a.example.*', NO_MATCH],
    ['http://a.example.test', 'https://*.example.test', NO_MATCH],
    ['https://a.example.test/x', 'https://*.example.test', NO_MATCH],
    ['https://a.example.test', 'https://*@a.example.test', NO_MATCH],
    ['https://a.example.test', '*://a.example.test', /start it with/],
    ['https://intranet', 'https://*', FOREIGN],
    ['https://example.com', 'https://*.com', FOREIGN],
    ['https://example.com', 'https://example*.com', NO_MATCH],
    ['https://example1.com', 'https://example*.com', FOREIGN],
    ['https://example.com', 'https://example.*', FOREIGN],
    ['https://example.com.', 'https://*.com.', FOREIGN],
    ['https:///example.com', 'https:///*.com', FOREIGN],
    ['https://example.com\\.example.test', 'https://*.com\\.example.test', FOREIGN],
    ['https://example.co.uk', 'https://*.co.uk', FOREIGN],
    ['https://shop-1.vercel.app', 'https://shop-*.vercel.app', FOREIGN],
    ['http://192.0.2.1', 'http://192.0.*.1', FOREIGN],
    ['http://[2001:db8::1]', 'http://[2001:db8::*]', FOREIGN],
    [undefined, 'https://*.example.test', /has no `baseUrl`/],
  ]) {
    const project = openProject(aProject(t, { baseUrl }).root);
    const approval = { reviewId: project.inspect().batches[0].review.reviewId, disposable: true, evidence: 'e' };
    let given = 'approved';
    try {
      project.approve(approval, { baseUrlPattern });
    } catch (error) {
      given = error.message;
    }
    assert.match(given, answer, `${baseUrlPattern} at ${baseUrl}`);
  }
});
