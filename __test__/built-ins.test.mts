// `chromiumRuntime` and `commandWorker` are answered in the core, unless the user has put code around them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { chromiumRuntime, commandWorker, executeCatalog, sessionPage } from 'readyproof';
import { folder } from './support/files.mts';
import { aTest, hooks, statuses } from './support/scripted.mts';

const REPORT = JSON.stringify({ verdicts: [{ expectation: 1, passed: true }] });
const passing = { command: ['sh', '-c', `echo '${REPORT}' > "$READYPROOF_RESULT_FILE"`], verdicts: 'trusted' };

function aRuntime(t, options) {
  const runtime = chromiumRuntime(options);
  t.after(() => runtime.close());
  return runtime;
}

test('an attempt that calls none of the user’s code goes on while JavaScript is held', async (t) => {
  const destination = folder(t);
  const runtime = aRuntime(t, { execute: commandWorker({ command: ['true'] }) });
  const tests = [aTest('browser', { evidence: ['screenshot'] })];
  const running = executeCatalog({ destinations: [destination], tests }, runtime);
  // The run's report is its last act. No callback of this thread can run until the wait is over.
  execFileSync('sh', ['-c', 'until [ -e */report.json ]; do sleep 0.05; done'], { cwd: destination, timeout: 60_000 });
  const [attempt] = (await running).tests[0].attempts;
  assert.deepEqual([attempt.code, attempt.evidence.length], ['REPORTED_BLOCKED', 1]);
});

test('hooks get the page of a context that the core opened', async (t) => {
  const seen = [];
  const functions = { look: async ({ session }) => seen.push(await sessionPage(session).url()) };
  const catalog = { hooks: { beforeEach: hooks('look'), afterEach: hooks('look') }, tests: [aTest('a')] };
  const report = await executeCatalog(catalog, aRuntime(t, { execute: async () => ({ status: 'passed' }) }), {
    functions,
  });
  assert.deepEqual([report.ok, seen], [true, ['about:blank', 'about:blank']]);
});

for (const method of ['openContext', 'closeContext', 'captureEvidence']) {
  test(`a runtime’s own \`${method}\` around ours is called`, async (t) => {
    const ours = aRuntime(t, { execute: async () => ({ status: 'passed' }) });
    const wrapped = t.mock.fn(ours[method]);
    const report = await executeCatalog(
      { evidence: ['screenshot'], tests: [aTest('a')] },
      { ...ours, [method]: wrapped },
    );
    assert.deepEqual([report.ok, wrapped.mock.callCount()], [true, 1]);
  });
}

test('a command worker’s words stay out of the report, whether or not it is wrapped', async (t) => {
  const worker = commandWorker(passing);
  for (const execute of [worker, (...args) => worker(...args)]) {
    const report = await executeCatalog({ executor: 'api', tests: [aTest('a')] }, aRuntime(t, { execute }));
    assert.deepEqual([statuses(report), report.tests[0].attempts[0].worker], [['passed'], undefined]);
  }
});

test('`onError` gets the errors of calls that the core answered', async (t) => {
  const errors = [];
  const execute = commandWorker({ ...passing, log: '/dev/null/log' });
  const runtime = aRuntime(t, { executablePath: '/bin/false', execute });
  const tests = [aTest('browser'), aTest('api', { executor: 'api' })];
  const report = await executeCatalog({ tests }, runtime, {
    onError: (error, source) => errors.push([error.code, source]),
  });
  assert.deepEqual(
    report.tests.map(({ attempts }) => attempts[0].code),
    ['BROWSER_LAUNCH_FAILED', 'EXECUTE_FAILED'],
  );
  assert.deepEqual(errors, [
    ['BROWSER_LAUNCH_FAILED', { call: 'openContext', testId: 'browser' }],
    [undefined, { call: 'execute', testId: 'api' }],
  ]);
});
