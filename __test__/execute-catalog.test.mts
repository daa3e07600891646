import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { executeCatalog } from 'readyproof';
import { folder } from './support/files.mts';
import { aborted, aTest, barrier, fail, hooks, never, scriptedHost, SECRET, statuses } from './support/scripted.mts';

const execute = (catalog, host, options) =>
  executeCatalog(catalog, host.runtime, { functions: host.functions, ...options });
const firstAttempt = (report) => report.tests[0].attempts[0];
const idle = (...names) => Object.fromEntries(names.map((name) => [name, null]));
const around = (phase, name) => ({ [`before${phase}`]: hooks(`+${name}`), [`after${phase}`]: hooks(`-${name}`) });
const pairs = (...names) => idle(...names.flatMap((name) => [`+${name}`, `-${name}`]));
const failing = (...ids) => ({
  execute: async ({ testId }) => ({ status: ids.includes(testId) ? 'failed' : 'passed' }),
});
const hanging = (name) => [{ id: name, function: name, timeoutMs: 30 }];

describe('order', () => {
  test('scopes nest, and a child section’s afterEach runs before its parent’s', async () => {
    const host = scriptedHost({
      functions: pairs('run', 'all', 'outer', 'each-outer', 'inner', 'each-inner', 'own', 'unused'),
    });
    const report = await execute(
      {
        hooks: { ...around('Run', 'run'), ...around('Each', 'all') },
        sections: [
          { id: 'inner', parent: 'outer', hooks: { ...around('Section', 'inner'), ...around('Each', 'each-inner') } },
          { id: 'outer', hooks: { ...around('Section', 'outer'), ...around('Each', 'each-outer') } },
          { id: 'empty', hooks: around('Section', 'unused') },
        ],
        tests: [
          aTest('deep', {
            section: 'inner',
            evidence: ['trace'],
            hooks: { beforeEach: [...hooks('+own'), { id: 'i', instruction: 'Wave.' }], afterEach: hooks('-own') },
          }),
          aTest('top', { executor: 'api' }),
        ],
      },
      host,
    );
    assert.equal(
      host.log.join(', '),
      '+run, +all, execute top, -all, +outer, +inner, open, +all, +each-outer, +each-inner, +own, follow Wave., ' +
        'execute deep, capture trace, -own, -each-inner, -each-outer, -all, close, -inner, -outer, -run',
    );
    assert.deepEqual([report.ok, report.tests.map(({ testId }) => testId)], [true, ['top', 'deep']]);
  });

  test('a packet carries inherited settings, and hooks share one object', async () => {
    const seen = [];
    const host = scriptedHost({ functions: { note: (context) => void seen.push(context) } });
    const report = await execute(
      {
        executor: 'cli',
        instructions: 'Be kind.',
        evidence: ['trace'],
        hooks: { beforeRun: hooks('note'), beforeEach: hooks('note') },
        sections: [{ id: 's', executor: 'browser', evidence: [] }],
        tests: [aTest('a', { section: 's', instructions: 'Be quick.', prerequisites: ['Awake.'] })],
      },
      host,
    );
    const [run, each] = seen;
    assert.deepEqual([run.phase, run.sectionId, run.packet, run.session], ['beforeRun', null, null, null]);
    assert.deepEqual([each.phase, each.sectionId, each.session], ['beforeEach', 's', { contextId: 'context-1' }]);
    assert.equal(run.shared, each.shared);
    assert.deepEqual(each.packet, {
      runId: report.runId,
      attemptId: firstAttempt(report).attemptId,
      testId: 'a',
      revision: '1',
      attempt: 1,
      executor: 'browser',
      session: { contextId: 'context-1' },
      prerequisites: ['Awake.'],
      steps: ['Do it.'],
      expectations: ['It is done.'],
      instructions: 'Be kind.\n\nBe quick.',
      evidence: [],
    });
  });

  test('workers overlap a section’s tests, inside its hooks', async () => {
    const lastStarted = barrier();
    let [active, most] = [0, 0];
    const overlap = async ({ testId }) => {
      most = Math.max(most, ++active);
      if (testId === 'c') lastStarted.open();
      if (testId === 'a') await lastStarted.opened;
      active--;
      return { status: 'passed' };
    };
    const host = scriptedHost({ functions: pairs('s'), runtime: { execute: overlap } });
    const tests = [...['a', 'b', 'c'].map((id) => aTest(id, { section: 's' })), aTest('d', { section: 'next' })];
    const sections = [{ id: 's', hooks: around('Section', 's') }, { id: 'next' }];
    const report = await execute({ executor: 'api', sections, tests }, host, { workers: 2 });
    assert.deepEqual(host.log, ['+s', 'execute a', 'execute b', 'execute c', '-s', 'execute d']);
    assert.deepEqual([report.ok, most, report.tests.map(({ testId }) => testId)], [true, 2, ['a', 'b', 'c', 'd']]);
  });

  test('sections without hooks share the workers, and results keep their order', async () => {
    const lastEnded = barrier();
    const outlastTheOthers = async ({ testId }) => {
      if (testId === 'a') await lastEnded.opened;
      return { status: 'passed' };
    };
    const host = scriptedHost({ functions: { done: lastEnded.open }, runtime: { execute: outlastTheOthers } });
    const sections = [{ id: 'a' }, { id: 'b' }, { id: 'c', hooks: { afterEach: hooks('done') } }];
    const tests = sections.map(({ id }) => aTest(id, { section: id }));
    const report = await execute({ executor: 'api', sections, tests }, host, { workers: 2 });
    assert.deepEqual([report.ok, report.tests.map(({ testId }) => testId)], [true, ['a', 'b', 'c']]);
  });

  test('`testIds` selects, an empty list calls nothing, and misuse is an error', async () => {
    const host = scriptedHost({ functions: pairs('run') });
    const catalog = { executor: 'api', hooks: around('Run', 'run'), tests: [aTest('a'), aTest('b'), aTest('c')] };
    assert.deepEqual((await execute(catalog, host, { testIds: [] })).tests, []);
    for (const options of [{ testIds: ['z'] }, { testIDs: ['a'] }, { workers: 0 }, { workers: 1.5 }, { signal: {} }]) {
      await assert.rejects(execute(catalog, host, options), { code: 'INVALID_REQUEST', message: /^options\./ });
    }
    await execute(catalog, host, { testIds: ['c', 'a'] });
    assert.deepEqual(host.log, ['+run', 'execute a', 'execute c', '-run']);
  });
});

describe('cleanup', () => {
  for (const [name, does, code] of [
    ['throws', fail, 'HOOK_FAILED'],
    ['times out', never, 'HOOK_TIMEOUT'],
  ]) {
    test(`a beforeSection that ${name} gets one afterSection, and its tests never start`, async () => {
      const host = scriptedHost({ functions: { up: does, ...idle('later', 'down'), ...pairs('child') } });
      const up = does === never ? hanging('up') : hooks('up');
      const sections = [
        { id: 's', hooks: { beforeSection: [...up, ...hooks('later')], afterSection: hooks('down') } },
        { id: 'child', parent: 's', hooks: around('Section', 'child') },
        { id: 'next' },
      ];
      const tests = sections.map(({ id }) => aTest(id, { section: id, executor: 'api' }));
      const report = await execute({ sections, tests }, host);
      assert.deepEqual(host.log, ['up', 'down', 'execute next']);
      assert.deepEqual(statuses(report), ['blocked', 'blocked', 'passed']);
      assert.deepEqual(
        report.failures.map((each) => [each.phase, each.hookId, each.sectionId, each.code]),
        [['beforeSection', 'up', 's', code]],
      );
    });
  }

  test('one teardown hook hangs, and the other still runs', async () => {
    let signal;
    const host = scriptedHost({ functions: { stuck: (context) => ((signal = context.signal), never()), other: null } });
    const report = await execute(
      { tests: [aTest('a', { hooks: { afterEach: [...hanging('stuck'), ...hooks('other')] } })] },
      host,
    );
    assert.deepEqual(host.log, ['open', 'execute a', 'stuck', 'other', 'close']);
    assert.deepEqual(
      [report.ok, statuses(report), firstAttempt(report).code, signal.aborted],
      [false, ['blocked'], 'HOOK_TIMEOUT', true],
    );
  });

  test('a failed beforeEach skips the steps, and stays the cause when cleanup fails too', async () => {
    const host = scriptedHost({ functions: { '+a': fail, '-a': fail, ...pairs('b') } });
    const report = await execute(
      { hooks: around('Each', 'a'), tests: [aTest('a', { hooks: around('Each', 'b') })] },
      host,
    );
    assert.deepEqual(host.log, ['open', '+a', '-b', '-a', 'close']);
    assert.match(firstAttempt(report).message, /^beforeEach hook `\+a` threw/);
    assert.ok(!JSON.stringify(report).includes(SECRET));
  });

  test('a failed afterRun fails a run whose tests passed', async () => {
    const report = await execute(
      { hooks: { afterRun: hooks('down') }, tests: [aTest('a')] },
      scriptedHost({ functions: { down: fail } }),
    );
    assert.deepEqual([report.ok, statuses(report), report.failures.length], [false, ['passed'], 1]);
  });

  test('a set-up does not start when its cleanup could not be called', async () => {
    const host = scriptedHost({ functions: idle('+x') });
    for (const phase of ['Run', 'Each']) {
      const report = await execute({ hooks: around(phase, 'x'), tests: [aTest('a')] }, host);
      assert.deepEqual(
        [report.ok, report.tests[0].status, report.tests[0].code],
        [false, 'blocked', 'FUNCTION_MISSING'],
      );
    }
    assert.deepEqual(host.log, []);
  });

  test('cancelling aborts the call, waits for it to wind down, cleans up and skips the rest', async () => {
    const cancellation = new AbortController();
    const host = scriptedHost({
      functions: { ...pairs('run', 'each'), '-each': ({ signal }) => assert.equal(signal.aborted, false) },
      runtime: {
        async execute(_, { signal }) {
          cancellation.abort();
          await aborted(signal);
          host.log.push('wound down');
          return { status: 'passed' };
        },
      },
    });
    const catalog = {
      retries: 3,
      hooks: { ...around('Run', 'run'), ...around('Each', 'each') },
      tests: [aTest('a'), aTest('b')],
    };
    const report = await execute(catalog, host, { signal: cancellation.signal });
    assert.deepEqual(host.log, ['+run', 'open', '+each', 'execute a', 'wound down', '-each', 'close', '-run']);
    assert.deepEqual([report.ok, report.cancelled, statuses(report)], [false, true, ['blocked', 'skipped']]);
    assert.equal(firstAttempt(report).cleanupFailed, undefined);

    host.log.length = 0;
    const again = await execute(catalog, host, { signal: cancellation.signal });
    assert.deepEqual([host.log, again.cancelled, statuses(again)], [[], true, ['skipped', 'skipped']]);
  });
});

describe('contexts', () => {
  const UNUSABLE = [
    ['throws', fail, 'CONTEXT_OPEN_FAILED', []],
    ['gives a number', async () => 1, 'CONTEXT_OPEN_FAILED', []],
    ['gives no id', async () => ({ session: { contextId: '' }, fresh: true }), 'CONTEXT_OPEN_FAILED', ['close']],
    ['is not fresh', async () => ({ session: { contextId: 'c' }, fresh: false }), 'CONTEXT_NOT_FRESH', ['close']],
    ['is only truthy', async () => ({ session: { contextId: 'c' }, fresh: 1 }), 'CONTEXT_NOT_FRESH', ['close']],
  ];
  for (const [name, openContext, code, closing] of UNUSABLE) {
    test(`when opening ${name}, afterEach still runs, with no session`, async () => {
      const sessions = [];
      const functions = { '+x': null, '-x': ({ session, packet }) => sessions.push(session, packet.session) };
      const host = scriptedHost({ functions, runtime: { openContext } });
      const report = await execute({ hooks: around('Each', 'x'), tests: [aTest('a')] }, host);
      assert.deepEqual(
        [host.log, sessions, firstAttempt(report).code],
        [['open', ...closing, '-x'], [null, null], code],
      );
    });
  }

  test('a context is used once', async () => {
    const host = scriptedHost({
      runtime: { openContext: async () => ({ session: { contextId: 'same' }, fresh: true }) },
    });
    const report = await execute({ tests: [aTest('a'), aTest('b')] }, host);
    assert.deepEqual([statuses(report), report.tests[1].attempts[0].code], [['passed', 'blocked'], 'CONTEXT_REUSED']);
  });

  test('a context that opens after the run has given up on it is closed', async () => {
    const [late, closed] = [barrier(), barrier()];
    const host = scriptedHost({ runtime: { openContext: () => late.opened, closeContext: closed.open } });
    const report = await execute({ timeoutMs: 30, tests: [aTest('a')] }, host);
    assert.equal(firstAttempt(report).code, 'CONTEXT_OPEN_FAILED');
    late.open({ session: { contextId: 'late' }, fresh: true });
    assert.deepEqual(await closed.opened, { contextId: 'late' });
  });

  test('a declared capability without its method blocks before anything is called', async () => {
    const needs = {
      closeContext: 'ISOLATION',
      captureEvidence: 'EVIDENCE',
      runInstruction: 'INSTRUCTIONS',
      execute: 'EXECUTE',
    };
    for (const [method, code] of Object.entries(needs)) {
      const host = scriptedHost();
      delete host.runtime[method];
      const report = await execute(
        { evidence: ['trace'], hooks: { afterEach: [{ id: 'i', instruction: 'Go.' }] }, tests: [aTest('a')] },
        host,
      );
      assert.deepEqual([host.log, statuses(report), report.tests[0].code.split('_')[0]], [[], ['blocked'], code]);
    }
  });
});

describe('outcomes', () => {
  test('each retry gets a fresh context, and a late pass is flaky', async () => {
    const contexts = [];
    const third = async ({ attempt, session }) => (
      contexts.push(session.contextId),
      { status: ['failed', 'blocked', 'passed'][attempt - 1] }
    );
    const report = await execute(
      { retries: 5, failurePolicy: 'stop-run', tests: [aTest('a'), aTest('b', { retries: 0 })] },
      scriptedHost({ runtime: { execute: third } }),
    );
    assert.deepEqual(contexts, ['context-1', 'context-2', 'context-3', 'context-4']);
    assert.deepEqual(
      report.tests.map(({ status, flaky }) => [status, flaky]),
      [
        ['passed', true],
        ['failed', false],
      ],
    );
  });

  test('a retry does not make up for failed cleanup', async () => {
    const host = scriptedHost({ functions: { down: ({ packet }) => packet.attempt === 1 && fail() } });
    const report = await execute({ retries: 1, hooks: { afterEach: hooks('down') }, tests: [aTest('a')] }, host);
    assert.deepEqual([statuses(report), firstAttempt(report).cleanupFailed, report.ok], [['passed'], true, false]);
  });

  const POLICIES = {
    continue: ['failed', 'passed', 'passed', 'passed'],
    'stop-section': ['failed', 'skipped', 'skipped', 'passed'],
    'stop-run': ['failed', 'skipped', 'skipped', 'skipped'],
  };
  for (const [failurePolicy, expected] of Object.entries(POLICIES)) {
    test(`the ${failurePolicy} policy`, async () => {
      const host = scriptedHost({ functions: pairs('s'), runtime: failing('a') });
      const sections = [{ id: 's', hooks: around('Section', 's') }, { id: 'child', parent: 's' }, { id: 'next' }];
      const tests = Object.entries({ a: 's', b: 's', c: 'child', d: 'next' }).map(([id, section]) =>
        aTest(id, { section }),
      );
      assert.deepEqual(statuses(await execute({ failurePolicy, sections, tests }, host)), expected);
      assert.ok(host.log.includes('-s'));
    });
  }

  test('only a well-formed outcome counts', async () => {
    for (const outcome of [true, 'passed', undefined, { status: 'ok' }, { status: 'skipped' }, { status: SECRET }]) {
      const report = await execute(
        { tests: [aTest('a')] },
        scriptedHost({ runtime: { execute: async () => outcome } }),
      );
      assert.deepEqual([statuses(report), firstAttempt(report).code], [['blocked'], 'EXECUTE_FAILED']);
      assert.ok(!JSON.stringify(report).includes(SECRET));
    }
  });

  test('steps have a deadline of their own', async () => {
    const report = await execute(
      { executionTimeoutMs: 30, tests: [aTest('a')] },
      scriptedHost({ runtime: { execute: never } }),
    );
    assert.equal(firstAttempt(report).code, 'EXECUTE_TIMEOUT');
  });

  test('a pass without its required evidence is blocked', async () => {
    const bytes = Buffer.from('x');
    for (const captureEvidence of [
      fail,
      () => 1,
      () => ({ mediaType: 'text/plain', bytes: bytes.subarray(1) }),
      () => ({ mediaType: SECRET, bytes }),
    ]) {
      const report = await execute(
        { evidence: ['trace'], tests: [aTest('a')] },
        scriptedHost({ runtime: { captureEvidence } }),
      );
      assert.deepEqual([statuses(report), firstAttempt(report).code], [['blocked'], 'EVIDENCE_FAILED']);
    }
  });
});

describe('destinations', () => {
  const delivered = (destination, report, name) => readFileSync(join(destination, report.runId, name), 'utf8');

  test('receive the evidence and the report of their own tests, failed ones too', async (t) => {
    const destination = join(folder(t), 'new/folder');
    const tests = [aTest('../a', { destinations: [destination] }), aTest('b')];
    const report = await execute({ evidence: ['trace'], tests }, scriptedHost({ runtime: failing('../a') }));
    const sha256 = createHash('sha256').update('proof').digest('hex');
    assert.deepEqual(firstAttempt(report).evidence, [{ kind: 'trace', mediaType: 'text/plain', sha256 }]);
    assert.equal(delivered(destination, report, `${sha256}.txt`), 'proof');
    assert.deepEqual(JSON.parse(delivered(destination, report, 'report.json')), {
      ...report,
      tests: [report.tests[0]],
    });
  });

  test('one that cannot be written fails the run, in the other’s report too', async (t) => {
    const root = folder(t, { 'z-file': '' });
    const destinations = [join(root, 'good'), join(root, 'z-file')];
    const report = await execute({ destinations, tests: [aTest('a')] }, scriptedHost());
    assert.deepEqual([report.ok, report.undelivered], [false, [destinations[1]]]);
    assert.deepEqual(JSON.parse(delivered(destinations[0], report, 'report.json')), report);
  });
});
