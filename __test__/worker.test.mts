import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { commandWorker, sessionPage } from 'readyproof';
import { connectTools, openBridge } from '../tooling/dev/agent.mts';
import { folder } from './support/files.mts';
import { eventually, livingProcesses, startProgram } from './support/processes.mts';
import { SECRET } from './support/scripted.mts';
import { browser, site } from './support/site.mts';

const PACKET = {
  runId: 'r',
  attemptId: 'n',
  testId: 't',
  revision: '1',
  attempt: 1,
  executor: 'api',
  session: null,
  prerequisites: [],
  steps: ['Go $(home).'],
  expectations: ['One.', 'Two.'],
  instructions: '',
  evidence: [],
};
const verdicts = (...passes) => passes.map((passed, index) => ({ expectation: index + 1, passed }));
const ALL_PASSED = { verdicts: verdicts(true, true) };

const work = (settings, packet = PACKET, signal = new AbortController().signal) =>
  commandWorker({ verdicts: 'trusted', ...settings })(packet, { signal });
const writing = (report, then = '') => ({
  command: [
    'sh',
    '-c',
    `printf %s "$0" > "$READYPROOF_RESULT_FILE"; ${then}`,
    typeof report === 'string' ? report : JSON.stringify(report),
  ],
});

describe('outcomes', () => {
  const CASES = [
    ['every verdict passed', 'passed', writing(ALL_PASSED)],
    ['a pass with no checks', 'blocked', { ...writing(ALL_PASSED), verdicts: 'checked' }],
    ['one verdict failed', 'failed', writing({ verdicts: verdicts(true, false) })],
    ['a missing verdict', 'blocked', writing({ verdicts: verdicts(true) })],
    ['a repeated verdict', 'blocked', writing({ verdicts: [...verdicts(true, true), ...verdicts(false)] })],
    ['a verdict that is only truthy', 'blocked', writing({ verdicts: verdicts(true, 'true') })],
    ['a non-zero exit', 'blocked', writing(ALL_PASSED, 'exit 4')],
    ['death by a signal', 'blocked', writing(ALL_PASSED, 'kill -9 $$')],
    ['its own word that it was blocked', 'blocked', writing({ ...ALL_PASSED, blocked: true })],
    ['a result that is not JSON', 'blocked', writing(`"${SECRET}"`)],
    ['no report', 'blocked', { command: ['true'] }],
    ['no such program', 'blocked', { command: ['no-such-worker'] }],
    ['no expectations', 'blocked', writing({ verdicts: [] }), { ...PACKET, expectations: [] }],
    [
      'a browser attempt that never read the page',
      'blocked',
      writing(ALL_PASSED),
      { ...PACKET, session: { contextId: 'c' } },
    ],
  ];
  for (const [name, status, settings, packet] of CASES) {
    test(`${name}: ${status}`, async () => {
      const outcome = await work(settings, packet);
      assert.deepEqual([outcome.status, JSON.stringify(outcome).includes(SECRET)], [status, false]);
    });
  }
});

test('a summary that was cut in the middle of a character loses only that character', async (t) => {
  const report = JSON.stringify({ verdicts: verdicts(true, false), summary: 'Saw CUT' });
  const saved = (...parts) => ({ command: ['sh', '-c', 'cp "$0" "$READYPROOF_RESULT_FILE"', fileOf(...parts)] });
  const fileOf = (...parts) =>
    join(folder(t, { report: Buffer.concat(parts.map((part) => Buffer.from(part))) }), 'report');
  const [before, after] = report.split('CUT');
  for (const half of ['\\ud83d', '\\ude00', Buffer.from('😀').subarray(0, 2)]) {
    const { status, summary } = await work(saved('\uFEFF', before, '😀', half, after));
    assert.deepEqual([status, summary], ['failed', 'Saw 😀']);
  }

  const { tool, finish } = await attemptAt(t, browser(t), (await site(t)).url);
  await tool('snapshot');
  await tool('report', { ...ALL_PASSED, summary: 'Saw 😀😀'.slice(0, -1) });
  const { status, summary } = await finish();
  assert.deepEqual([status, summary], ['passed', 'Saw 😀']);
});

test('a worker gets the packet and the named variables, and only the log gets its output', async (t) => {
  const log = join(folder(t), 'private.log');
  Object.assign(process.env, { GIVEN: `${SECRET} "x"`, WITHHELD: 'withheld' });
  const script = `const { GIVEN, READYPROOF_BRIDGE_TOKEN: token, READYPROOF_RESULT_FILE: file } = process.env;
    console.log(fs.readFileSync(0, 'utf8'), Object.keys(process.env).join()); console.error(GIVEN);
    const summary = [GIVEN, encodeURIComponent(GIVEN), JSON.stringify(GIVEN), token, 'x'.repeat(1950) + GIVEN].join(' ');
    fs.writeFileSync(file, JSON.stringify({ ...${JSON.stringify(ALL_PASSED)}, summary }));`;
  const { status, summary } = await work({ command: [process.execPath, '-e', script], env: ['GIVEN'], log });
  assert.deepEqual([status, summary.length, statSync(log).mode & 0o777], ['passed', 2000, 0o600]);
  assert.match(summary, /^\[redacted] \[redacted] "\[redacted]" \[redacted] x+\[red$/);
  const logged = readFileSync(log, 'utf8');
  assert.deepEqual(
    [JSON.parse(/\{.*}/.exec(logged)[0]), logged.includes(SECRET), /GIVEN/.test(logged), /WITHHELD/.test(logged)],
    [PACKET, true, true, false],
  );

  await work({ command: ['cat'], input: 'prompt', log });
  assert.match(readFileSync(log, 'utf8'), /## Steps\n.*1\. Go \$\(home\)\.[^]*2\. Two\.[^]*result\.json/);
});

describe('its whole process group ends', { timeout: 60_000 }, () => {
  async function endsWhen(t, run) {
    const pidFile = join(folder(t), 'pid');
    const leaving = (rest) => ['sh', '-c', `sleep 600 & echo $! > "$0.new"; mv "$0.new" "$0"; ${rest}`, pidFile];
    await run(leaving, () => eventually(t, () => existsSync(pidFile)));
    const pid = Number(readFileSync(pidFile, 'utf8'));
    await eventually(t, () => !livingProcesses().some((each) => each.pid === pid));
  }

  test('when it exits', (t) => endsWhen(t, (leaving) => work({ command: leaving('') })));

  test('at its deadline', (t) =>
    endsWhen(t, async (leaving) =>
      assert.match((await work({ command: leaving('wait'), timeoutMs: 1000 })).problem, /deadline/),
    ));

  test('when aborted', (t) =>
    endsWhen(t, async (leaving, started) => {
      const cancellation = new AbortController();
      const [outcome] = await Promise.all([
        work({ command: leaving('wait') }, PACKET, cancellation.signal),
        started().then(() => cancellation.abort()),
      ]);
      assert.equal(outcome.status, 'blocked');
    }));

  test('when Node is killed', (t) =>
    endsWhen(t, async (leaving, started) => {
      const node = startProgram(`import { commandWorker } from 'readyproof';
        await commandWorker(${JSON.stringify({ command: leaving('wait') })})(${JSON.stringify(PACKET)}, { signal: new AbortController().signal });`);
      await started();
      node.kill('SIGKILL');
    }));
});

async function attemptAt(t, runtime, url) {
  const { session } = await runtime.openContext();
  if (url) await sessionPage(session).goto(url);
  const { env, finish } = await openBridge(session, PACKET.expectations);
  return { env, finish, ...(await toolsOf(t, env)) };
}

async function toolsOf(t, env) {
  const tools = await connectTools(env);
  t.after(() => tools.client.close());
  return tools;
}

test('the bridge has a fixed set of verbs, and its snapshots mask passwords', async (t) => {
  const provider = await site(
    t,
    { '/': `<button onclick="this.textContent = 'Accepted'">Accept</button>` },
    'localhost',
  );
  const app = await site(t, {
    '/': `<title>Café</title><h1>Sign in</h1><form action="/done"><label>Name <input name="name"></label>
      <label>Password <input type="password" value="${SECRET}"></label> <label>Shown <input autocomplete="current-password" value="${SECRET}"></label>
      <select name="plan" aria-label="Plan"><option>Free<option>Paid</select><button>Go</button></form>
      <iframe title="Terms" src="${provider.url}"></iframe> <a href="/help" target="_blank">Help</a>`,
    '/help': '<p>Help page</p><button onclick="window.close()">Close</button>',
  });
  const { client, tool, finish } = await attemptAt(t, browser(t));
  assert.deepEqual(
    (await client.listTools()).tools.map(({ name }) => name).join(' '),
    'navigate back reload tab snapshot click hover drag scroll fill select check press upload read_text screenshot expect report',
  );
  await tool('snapshot');
  await assert.rejects(tool('report', ALL_PASSED), /read the page/);
  await assert.rejects(tool('navigate', { url: 'javascript:1' }), /refused/);

  await tool('navigate', { url: app.url });
  const snapshot = await tool('snapshot');
  assert.match(snapshot, /^url: .* "Café"[^]*heading "Sign in"[^]*"Password ?" \[ref=\d+] = \(hidden\)/);
  assert.doesNotMatch(snapshot, new RegExp(`${SECRET}|•`));
  const target = (name) => new RegExp(`"${name} ?".*\\[(ref=[\\d/]+)]`).exec(snapshot)[1];
  await tool('click', { target: target('Accept') });
  assert.equal(await tool('read_text', { target: target('Accept') }), 'Accepted');
  await tool('fill', { target: target('Name'), text: 'Zoë' });
  await tool('fill', { target: target('Plan'), text: 'Paid' });
  await tool('press', { target: '[name=name]', key: 'Enter' });
  assert.ok(app.hits.includes('/done?name=Zo%C3%AB&plan=Paid'));
  await assert.rejects(tool('click', { target: target('Go') }), /new snapshot/);

  await tool('navigate', { url: '/' });
  await tool('click', { target: 'a' });
  assert.equal(await tool('read_text', { target: 'p' }), 'Help page');
  await tool('click', { target: 'button' });
  assert.equal(await tool('read_text', { target: 'h1' }), 'Sign in');
  assert.equal(await tool('screenshot'), 'image/png');

  await assert.rejects(tool('report', { verdicts: verdicts(true) }), /expectation 2/);
  await tool('report', { verdicts: verdicts(true, false) });
  await assert.rejects(tool('report', ALL_PASSED), /already/);
  assert.equal((await finish()).status, 'failed');
});

test('a tool drops arguments that it does not have, and a summary loses only its half character', async (t) => {
  const app = await site(t, { '/': '<p>Hello</p>' });
  const { tool, finish } = await attemptAt(t, browser(t), app.url);
  await assert.rejects(tool('click', {}), /Invalid arguments for tool click.*target/);
  await assert.rejects(tool('read_text', { target: null }), /Invalid arguments/);
  assert.equal(await tool('read_text', { target: 'p', why: 'to see' }), 'Hello');
  const explained = verdicts(true, true).map((verdict) => ({ ...verdict, why: 'seen' }));
  await tool('report', { verdicts: explained, summary: 'Fine \ud83d' });
  const { status, summary } = await finish();
  assert.deepEqual([status, summary], ['passed', 'Fine ']);
});

test('a credential opens its own attempt only, and dies with it', async (t) => {
  const app = await site(t, { '/': (request) => `<p>${request.url}</p>` });
  const runtime = browser(t);
  const [first, second] = await Promise.all(
    ['?first', '?second'].map((query) => attemptAt(t, runtime, `${app.url}/${query}`)),
  );
  assert.deepEqual([await first.tool('read_text'), await second.tool('read_text')], ['/?first', '/?second']);
  const crossed = await toolsOf(t, { ...second.env, READYPROOF_BRIDGE_TOKEN: first.env.READYPROOF_BRIDGE_TOKEN });
  await assert.rejects(crossed.tool('read_text'), /does not open/);
  await Promise.all([first.finish(), second.finish()]);
  await assert.rejects(first.tool('read_text'), /has ended/);
});
