import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openProject } from 'readyproof';
import { aProject, aScenario, finished, junitCases, scenarioFile, scratchpadFile } from '../support/cli.mts';
import { barrier, reasonCodes, SECRET, statuses } from '../support/scripted.mts';
import { site } from '../support/site.mts';

const SCRATCHPAD = '.readyproof/scratchpad.json';
const [APPROVAL, OBSERVATIONS] = [scratchpadFile('approvals', 'a'), scratchpadFile('observations', 'a')];
const withIntegration = { scenarios: [aScenario('a', {}, { customIntegration: { id: 'sms', consent: 'QA-1' } })] };

test('an approval by flags needs every one of them, and the current review', async (t) => {
  const project = aProject(t, withIntegration);
  const { reviewId } = await project.json('inspect');
  const flags = [
    ['--review-id', reviewId],
    ['--disposable'],
    ['--evidence', 'QA-7'],
    ['--consent', 'sms=QA-1'],
    ['--final-approval', 'sms=QA-2'],
  ];
  const refusals = await Promise.all(
    [...flags.map((_, index) => flags.toSpliced(index, 1)), flags.with(0, ['--review-id', 'v1:0']), []].map((some) =>
      project.json('approve', ...some.flat()),
    ),
  );
  assert.deepEqual(
    refusals.map(({ code, error }) => `${code} ${error.code.split('_')[0]}`),
    ['2 APPROVAL', '2 APPROVAL', '2 APPROVAL', '2 CONSENT', '2 CONSENT', '2 STALE', '2 APPROVAL'],
  );
  assert.equal(existsSync(join(project.root, SCRATCHPAD)), false);
  assert.deepEqual([(await project.cli('approve', ...flags.flat())).code, (await project.cli('verify')).code], [0, 0]);
});

test('production cannot be approved', async (t) => {
  await assert.rejects(aProject(t, { environment: 'Prod' }).approve(), /never runs in production/);
});

test('on a terminal, `approve` shows what will run and asks', async (t) => {
  const project = aProject(t, { ...withIntegration, worker: { command: ['my-agent'] } });
  function answering(answers) {
    const child = project.startInTerminal('approve');
    child.stdin.write(answers);
    return finished(child);
  }
  const declined = await answering('no\n');
  assert.deepEqual([declined.code, existsSync(join(project.root, SCRATCHPAD))], [2, false]);
  assert.match(declined.stdout, /Loads +host\.mjs[^]*my-agent[^]*the host's probe\(\)[^]*disposable/);
  assert.equal((await answering('yes\nQA-2\nQA-7\n')).code, 0);
  const { evidence, customIntegrations } = openProject(project.root).scratchpad().batches.default.approval;
  assert.deepEqual([evidence, customIntegrations], ['QA-7', [{ id: 'sms', consent: 'QA-1', finalApproval: 'QA-2' }]]);
});

test('a real error reaches only the private log, and `inspect` remembers the reason', async (t) => {
  const project = aProject(
    t,
    {},
    { 'host.mjs': `export function probe() { console.log('chatter'); throw new Error('${SECRET}'); }` },
  );
  await project.approve();
  const { stdout, stderr, code } = await project.cli('verify', '--json');
  const { log, junit } = JSON.parse(stdout);
  assert.deepEqual(
    [code, statSync(log).mode & 0o777, stderr.includes(log), junitCases(junit)],
    [3, 0o600, true, [['a', 'error']]],
  );
  assert.match(readFileSync(log, 'utf8'), new RegExp(`\\[probe a b] Error: ${SECRET}`));
  await project.cli('report');
  for (const record of [
    stdout,
    stderr,
    project.read(OBSERVATIONS),
    project.read('.readyproof/verify.xml'),
    project.read('.readyproof/report.html'),
  ]) {
    assert.ok(!record.includes(SECRET));
  }
  assert.deepEqual(reasonCodes(await project.json('inspect')), ['PROBE_FAILED']);

  execFileSync('git', ['init', '--quiet'], { cwd: project.root });
  const visible = execFileSync('git', ['ls-files', '--others', '--exclude-standard', '.readyproof'], {
    cwd: project.root,
    encoding: 'utf8',
  });
  assert.deepEqual(visible.trim().split('\n'), [
    '.readyproof/.gitignore',
    SCRATCHPAD,
    '.readyproof/scratchpad/.gitattributes',
    APPROVAL,
    '.readyproof/scratchpad/fingerprints.jsonl',
    OBSERVATIONS,
  ]);
});

/** A project that was ready, and whose next probe waits at a server of ours. */
async function readyThenHeld(t) {
  const [arrived, released] = [barrier(), barrier()];
  let isHolding = false;
  const server = await site(t, { '/probe': () => isHolding && (arrived.open(), released.opened) });
  const project = aProject(
    t,
    {},
    {
      'host.mjs': `export const probe = async (_, __, { signal }) => (await fetch('${server.url}/probe', { signal })).ok;
      export const down = () => fetch('${server.url}/cleanup');`,
      'scenarios/a.md': scenarioFile('executor: api\nhooks: { afterEach: [{ id: down, function: down }] }'),
    },
  );
  assert.equal((await project.approveAndVerify()).code, 0);
  isHolding = true;
  server.hits.length = 0;
  const verifying = project.start('verify', '--json');
  await arrived.opened;
  return { project, server, verifying, release: released.open };
}

test('a killed `verify` leaves no old pass standing, and no lock', async (t) => {
  const { project, verifying, release } = await readyThenHeld(t);
  verifying.kill('SIGKILL');
  await once(verifying, 'exit');
  assert.deepEqual(
    [statuses(await project.json('inspect')), existsSync(join(project.root, '.readyproof/verify.xml'))],
    [['pending'], false],
  );
  release();
  assert.equal((await project.cli('verify')).code, 0);
});

test('Ctrl-C still cleans up', async (t) => {
  const { server, verifying } = await readyThenHeld(t);
  verifying.kill('SIGINT');
  const { stdout, code } = await finished(verifying);
  assert.deepEqual([code, reasonCodes(JSON.parse(stdout)), server.hits], [3, ['CANCELLED'], ['/probe', '/cleanup']]);
});

test('Ctrl-C ends the wait for another `verify`, or for a host that never loads, with 3', async (t) => {
  const { project, verifying, release } = await readyThenHeld(t);
  const hanging = aProject(
    t,
    {},
    { 'host.mjs': 'await new Promise(() => setInterval(() => {}, 1000)); export const probe = () => true;' },
  );
  await hanging.approve();
  for (const each of [project, hanging]) {
    const waiting = each.start('verify', '--json');
    await once(waiting.stderr, 'data');
    waiting.kill('SIGINT');
    const { stdout, code } = await finished(waiting);
    assert.deepEqual([code, JSON.parse(stdout).error.code], [3, 'INTERRUPTED']);
  }
  release();
  await finished(verifying);
});

test('an error that the host’s top level set going is a stray error, and no cancellation', async (t) => {
  const host = `let begin; new Promise((resolve) => (begin = resolve)).then(() => { throw new Error('late'); });
    export const probe = () => (begin(), true);`;
  assert.deepEqual(reasonCodes(await aProject(t, {}, { 'host.mjs': host }).approveAndVerify()), ['STRAY_ERROR']);
});

test('a second `verify` waits for the first', async (t) => {
  const { project, server, verifying, release } = await readyThenHeld(t);
  const second = project.start('verify');
  assert.match(String(await once(second.stderr, 'data')), /^Waiting/);
  release();
  assert.deepEqual(await Promise.all([verifying, second].map(async (child) => (await once(child, 'exit'))[0])), [0, 0]);
  assert.deepEqual(server.hits, ['/probe', '/cleanup', '/probe', '/cleanup']);
});

test('commands at once lose nothing of each other’s', async (t) => {
  const names = ['p', 'q', 'r', 's', 't', 'u'];
  const files = Object.fromEntries(names.map((name) => [`scenarios/${name}.md`, scenarioFile()]));
  const project = aProject(t, { scenarios: names.map((name) => aScenario(name, { batch: name })) }, files);
  await Promise.all(
    names.map((name) => project.approve('--batch', name).then(() => project.cli('verify', '--batch', name))),
  );
  assert.equal((await project.cli('inspect')).code, 0);
});

test('a host that cannot load, or that ends the process, never looks fine', async (t) => {
  const hosts = [
    [2, `throw new Error('${SECRET}'); export const probe = () => true;`],
    [3, 'export const probe = () => process.exit(0);'],
    [2, 'await new Promise(() => {}); export const probe = () => true;'],
    [3, `setTimeout(() => { throw new Error('${SECRET}'); }); export const probe = () => new Promise(() => {});`],
  ];
  for (const [expected, host] of hosts) {
    const project = aProject(t, {}, { 'host.mjs': host });
    await project.approve();
    const { code, stdout, stderr } = await project.cli('verify');
    assert.deepEqual([code, (stdout + stderr).includes(SECRET)], [expected, false], host);
  }
});

test('observations count only within `maxAge`', async (t) => {
  const project = aProject(t);
  await project.approveAndVerify();
  const statusAt = (days) => {
    project.edit(
      OBSERVATIONS,
      /"observedAt":"[^"]*"/,
      `"observedAt":"${new Date(Date.now() - days * 86_400_000).toISOString()}"`,
    );
    return statuses(openProject(project.root).inspect().batches[0].review)[0];
  };
  assert.deepEqual([6.9, 7.1, -1].map(statusAt), ['observed-ready', 'pending', 'pending']);
  project.edit('readyproof.yaml', '{', '{"maxAge": "2w",');
  assert.equal(statusAt(7.1), 'observed-ready');
});

test('a damaged or newer scratchpad is an error, and is never overwritten', async (t) => {
  const project = aProject(t);
  const { reviewId } = await project.approveAndVerify();
  const opened = openProject(project.root);
  const FAULTS = [
    ['SCRATCHPAD_NEWER', SCRATCHPAD, (good) => good.replace('2', '3')],
    ['SCRATCHPAD_DAMAGED', APPROVAL, (good) => good.replace('"testId":"a"', '"testId":"b"')],
    ...[SCRATCHPAD, APPROVAL, OBSERVATIONS].flatMap((name) => [
      ['SCRATCHPAD_DAMAGED', name, () => ''],
      ['SCRATCHPAD_DAMAGED', name, (good) => good.slice(0, -10)],
      ['SCRATCHPAD_DAMAGED', name, (good) => good.replace('{', '{"notes": "mine",')],
    ]),
  ];
  for (const [code, name, spoil] of FAULTS) {
    const good = project.read(name);
    project.write(name, spoil(good));
    assert.throws(() => opened.inspect(), { code });
    assert.throws(() => opened.approve({ reviewId, disposable: true, evidence: 'e' }), { code });
    await assert.rejects(opened.verify(), { code });
    assert.equal(project.read(name), spoil(good));
    project.write(name, `\uFEFF${good.replaceAll('\n', '\r\n')}`);
    assert.equal(opened.inspect().exitCode, 0);
    project.write(name, good);
  }
  project.edit(APPROVAL, '"disposable":true', '"disposable":false');
  assert.equal(opened.inspect().exitCode, 3);
  rmSync(join(project.root, SCRATCHPAD));
  assert.throws(() => opened.inspect(), { code: 'SCRATCHPAD_DAMAGED', message: /scratchpad\.json is gone/ });
});

test('a script cannot verify new code with the module that it already imported', async (t) => {
  const project = aProject(t);
  await project.approve();
  assert.equal((await openProject(project.root).verify()).exitCode, 0);
  project.write('host.mjs', 'export const probe = () => false;');
  await project.approve();
  await assert.rejects(openProject(project.root).verify(), { code: 'STALE_REVIEW', message: /new process/ });
});

test('several batches are approved in one command, or none is', async (t) => {
  const scenarios = [aScenario('a', { batch: 'one' }), aScenario('b', { batch: 'two' })];
  const project = aProject(t, { scenarios }, { 'scenarios/b.md': scenarioFile() });
  const { one, two } = (await project.json('inspect')).batches;
  const approve = (...ids) =>
    project.json('approve', ...ids.flatMap((id) => ['--review-id', id]), '--disposable', '--evidence', 'QA-7');
  const approved = () => Object.keys(openProject(project.root).scratchpad().batches);

  assert.deepEqual([(await approve(one.reviewId, 'v1:0')).error.code, approved()], ['STALE_REVIEW', []]);
  const { approved: batches } = await approve(two.reviewId, one.reviewId);
  assert.deepEqual(
    [batches.map(({ batch }) => batch), approved()],
    [
      ['two', 'one'],
      ['one', 'two'],
    ],
  );
});

test('a script that approves batch by batch loses nothing that others wrote in between', async (t) => {
  const names = ['a', 'b', 'c'];
  const files = Object.fromEntries(names.map((name) => [`scenarios/${name}.md`, scenarioFile()]));
  const project = aProject(t, { scenarios: names.map((name) => aScenario(name, { batch: name })) }, files);
  const script = openProject(project.root);
  const approve = (batch) => {
    const { reviewId } = script.inspect({ batch }).batches[0].review;
    return () => script.approve({ reviewId, disposable: true, evidence: 'QA-7' }, { batch });
  };
  const [approveA, approveC] = [approve('a'), approve('c')];

  approveA();
  await project.approve('--batch', 'b');
  approveC();
  assert.deepEqual(Object.keys(script.scratchpad().batches), names);

  project.write('.readyproof/scratchpad.json', '{');
  assert.throws(approveA, { code: 'SCRATCHPAD_DAMAGED' });
});
