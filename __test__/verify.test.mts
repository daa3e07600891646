import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { inspectTestSupport, verifyTestSupport } from 'readyproof';
import { folder } from './support/files.mts';
import { runProgram } from './support/processes.mts';
import {
  aBinding,
  aborted,
  approvalOf,
  approveAndVerify,
  aRequest,
  aTest,
  fail,
  hooks,
  reasonCodes,
  scriptedHost,
  SECRET,
  statuses,
} from './support/scripted.mts';

const BINDINGS = [
  aBinding('gone', 'cleanup'),
  aBinding('first'),
  aBinding('stopped', 'lifecycle', { hook: { phase: 'afterRun', id: 'down' } }),
  aBinding('second'),
];
const twoTests = (more) =>
  aRequest(
    { hooks: { beforeRun: hooks('up'), afterRun: hooks('down') }, tests: [aTest('a'), aTest('b')], ...more },
    BINDINGS,
  );
const hostWith = ({ functions, ...rest } = {}) =>
  scriptedHost({ functions: { up: null, down: null, ...functions }, ...rest });

/** Also checks what holds for every verification. */
async function verified(request, host, options) {
  const result = await approveAndVerify(request, host, options);
  assert.deepEqual(statuses(inspectTestSupport(request, host, result.observations)), statuses(result.review));
  assert.equal(result.observations.length, request.scenarios.length * BINDINGS.length);
  assert.ok(!JSON.stringify(result).includes(SECRET));
  return result;
}

test('live probes replace the steps, and cleanup probes wait for the whole run', async (t) => {
  const packets = [];
  const destination = join(folder(t), 'results');
  const host = hostWith({ probe: (packet) => packets.push(packet) > 0 });
  const { review, observations } = await verified(twoTests({ evidence: ['trace'], destinations: [destination] }), host);

  const attempt = ['open', 'probe first', 'probe second', 'capture trace', 'close'];
  const late = ['probe gone', 'probe stopped'];
  assert.deepEqual(host.log, ['up', ...attempt, ...attempt, 'down', ...late, ...late]);
  assert.deepEqual([review.ready, existsSync(destination)], [['a', 'b'], false]);
  assert.deepEqual([packets[0].steps, packets[0].expectations, packets[4]], [[], [], packets[0]]);
  const { runId, attemptId } = packets[0];
  assert.deepEqual(observations[0], {
    reviewId: review.reviewId,
    testId: 'a',
    bindingId: 'gone',
    runId,
    attemptId,
    contextId: 'context-1',
    passed: true,
    evidence: 'QA-7',
  });
});

test('a failed probe stops the live ones, and fails every binding of its scenario alone', async () => {
  const host = hostWith({ probe: ({ testId }, { id }) => testId === 'b' || ['stopped', 'gone'].includes(id) });
  const { review, observations } = await verified(twoTests(), host);
  assert.deepEqual(host.log.slice(0, 4), ['up', 'open', 'probe first', 'close']);
  assert.equal(host.log.filter((entry) => entry === 'probe stopped').length, 2);
  assert.deepEqual(
    review.scenarios[0].reasons.map(({ code, bindingId }) => [code, bindingId]),
    [['PROBE_FAILED', 'first']],
  );
  assert.deepEqual(
    observations.map(({ passed }) => passed),
    [false, false, false, false, true, true, true, true],
  );
});

test('a scenario that the failure policy kept from starting fails, with no context', async () => {
  const host = hostWith({ probe: () => false });
  const { review, observations } = await verified(twoTests({ failurePolicy: 'stop-run' }), host);
  assert.deepEqual([reasonCodes(review, 1), observations[4].contextId], [['STOPPED'], null]);
  assert.notEqual(observations[4].attemptId, observations[0].attemptId);
  assert.equal(host.log.filter((entry) => entry === 'probe gone').length, 1);
});

for (const phase of ['beforeSection', 'afterSection']) {
  test(`a failed ${phase} hook blocks the whole batch`, async () => {
    const request = twoTests({
      sections: [{ id: 's', hooks: { [phase]: hooks('bad') } }],
      tests: [aTest('a'), aTest('b', { section: 's' })],
    });
    const { review } = await verified(request, hostWith({ functions: { bad: fail } }));
    assert.deepEqual([reasonCodes(review, 0), reasonCodes(review, 1)], [['HOOK_FAILED'], ['HOOK_FAILED']]);
  });
}

for (const when of ['second', 'stopped']) {
  test(`cancelling in the last scenario’s ${when} probe cleans up and blocks the whole batch`, async () => {
    const cancellation = new AbortController();
    const host = hostWith({
      async probe({ testId }, { id }, { signal }) {
        if (testId === 'b' && id === when) cancellation.abort();
        if (testId === 'b' && id === 'second' && when === id) await aborted(signal);
        return true;
      },
    });
    const { review } = await verified(twoTests(), host, { signal: cancellation.signal });
    assert.deepEqual([reasonCodes(review, 0), reasonCodes(review, 1)], [['CANCELLED'], ['CANCELLED']]);
    assert.deepEqual(host.log.slice(-6, -4), ['close', 'down']);
  });
}

test('every failed cleanup is reported, after the first cause', async () => {
  const request = twoTests({
    hooks: { afterEach: hooks('users', 'orders'), afterRun: hooks('down') },
    sections: [{ id: 's', hooks: { afterSection: hooks('leave') } }],
    tests: [aTest('a', { section: 's' }), aTest('b')],
  });
  const host = hostWith({
    functions: { users: fail, orders: fail, leave: fail, down: fail },
    runtime: { closeContext: fail },
    probe: (_, { id }) => id === 'stopped',
  });
  const { review } = await verified(request, host);
  assert.deepEqual(
    review.scenarios[0].reasons.map(({ code, message }) => /`(\w+)`/.exec(message.split(';')[0])?.[1] ?? code),
    ['first', 'users', 'orders', 'CONTEXT_CLOSE_FAILED', 'gone', 'leave', 'down'],
  );
});

test('with no eligible scenario, nothing is called', async () => {
  const host = { ...hostWith(), mechanisms: [] };
  const { review, observations } = await approveAndVerify(twoTests(), host);
  assert.deepEqual([statuses(review), observations, host.log], [['missing', 'missing'], [], []]);
});

test('what was approved is what runs, whatever is changed after the call', async () => {
  const [request, host] = [twoTests(), hostWith()];
  const approval = approvalOf(request, host);
  const verifying = verifyTestSupport(request, host, approval);
  request.scenarios.length = 0;
  approval.evidence = SECRET;
  host.probe = host.functions.up = host.runtime.openContext = fail;
  const { review, observations } = await verifying;
  assert.deepEqual([review.ready, observations[0].evidence], [['a', 'b'], 'QA-7']);
});

test('callbacks that change their arguments change nothing for the next one', async () => {
  const spoil = (packet) => {
    assert.match(packet.session.contextId, /^context-/);
    packet.session.contextId = packet.testId = packet.attemptId = SECRET;
  };
  const host = hostWith({
    functions: { each: ({ packet, shared }) => ((shared.password = SECRET), spoil(packet)) },
    probe: (packet, binding) => (spoil(packet), (binding.id = SECRET), true),
  });
  const request = twoTests();
  request.catalog.hooks.beforeEach = hooks('each');
  assert.deepEqual((await verified(request, host)).review.ready, ['a', 'b']);
});

test('`onError` alone gets the real error, and cannot break the run', async () => {
  const errors = [];
  const onError = (error, source) => (errors.push([error.message, source]), fail());
  const host = hostWith({ probe: ({ testId }, { id }) => testId !== 'a' || id !== 'second' || fail() });
  assert.deepEqual((await verified(twoTests(), host, { onError })).review.ready, ['b']);
  assert.deepEqual(errors, [[SECRET, { call: 'probe', testId: 'a', bindingId: 'second' }]]);
});

describe('in a process of its own', () => {
  const program = (body) => `
    import { inspectTestSupport, verifyTestSupport } from 'readyproof';
    const secret = ${JSON.stringify(SECRET)};
    const request = ${JSON.stringify(aRequest({ evidence: ['trace'], hooks: { beforeEach: hooks('up'), afterEach: hooks('down') }, tests: [aTest('a')] }))};
    async function verify(faults, timeoutMs) {
      const { up, down, probe, ...methods } = {
        up() {}, down() {}, probe: () => true, closeContext() {},
        openContext: () => ({ session: { contextId: 'c', cookie: secret }, fresh: true }),
        captureEvidence: () => ({ mediaType: 'text/plain', bytes: Buffer.from(secret) }),
        ...faults,
      };
      const runtime = { id: 'r', capabilities: ${JSON.stringify(scriptedHost().runtime.capabilities)}, ...methods };
      const host = { runtime, functions: { up, down }, mechanisms: ['api'], probe };
      const timed = { ...request, catalog: { ...request.catalog, timeoutMs } };
      return verifyTestSupport(timed, host, { reviewId: inspectTestSupport(timed, host).reviewId, disposable: true, evidence: 'e' });
    }
    ${body}`;

  const MISBEHAVIOURS = {
    throws: ['() => { throw new Error(secret); }'],
    rejects: ['() => Promise.reject(secret)'],
    'throws something unreadable': [
      '() => { const { proxy, revoke } = Proxy.revocable({}, {}); revoke(); throw proxy; }',
    ],
    'returns a hostile thenable': ['() => ({ get then() { throw new Error(secret); } })'],
    'never settles': ['() => new Promise(() => {})', 100],
    'forgets an await': ['() => { Promise.reject(new Error(secret)); return true; }'],
    'throws in a timer': ['() => new Promise(() => setTimeout(() => { throw new Error(secret); }))', 100],
    'throws when aborted': [
      '(...args) => new Promise(() => args.at(-1).signal?.addEventListener("abort", () => { throw new Error(secret); }))',
      100,
    ],
  };
  for (const [name, [callback, timeoutMs]] of Object.entries(MISBEHAVIOURS)) {
    test(`any callback that ${name} blocks, leaks nothing, and lets the process exit`, async () => {
      const { stdout, stderr, code } = await runProgram(
        program(`
          const names = ['up', 'down', 'probe', 'openContext', 'closeContext', 'captureEvidence'];
          const faulty = await Promise.all(names.map((name) => verify({ [name]: ${callback} }, ${timeoutMs})));
          console.log(JSON.stringify([...faulty, await verify({})]));`),
      );
      assert.deepEqual([stderr, code, stdout.includes(SECRET)], ['', 0, false]);
      assert.deepEqual(
        JSON.parse(stdout).flatMap(({ review }) => statuses(review)),
        [...Array(6).fill('blocked'), 'observed-ready'],
      );
    });
  }

  const UNSEEN = {
    'an error that no callback owns': `let go; new Promise((resolve) => (go = resolve)).then(() => { throw new Error(secret); });
      const up = ({ signal }) => new Promise((resolve) => (go(), signal.addEventListener('abort', resolve)));`,
    'a missing await in a program that listens for rejections': `process.on('unhandledRejection', () => {});
      const up = () => void Promise.reject(new Error(secret));`,
    'a hook that is a generator': 'async function* up() {}',
  };
  for (const [name, source] of Object.entries(UNSEEN)) {
    test(`${name} blocks, after cleanup`, async () => {
      const ending = `console.log((await verify({ up, down: () => console.log('cleaned') })).review.scenarios[0].status);`;
      assert.deepEqual(await runProgram(program(source + ending)), {
        stdout: 'cleaned\nblocked\n',
        stderr: '',
        code: 0,
      });
    });
  }
});
