import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { inspectTestSupport } from 'readyproof';
import { aBinding, aRequest, aTest, hooks, reasonCodes, scriptedHost, statuses } from './support/scripted.mts';

function inspectAfter(change, observe) {
  const [request, host] = [aRequest({ tests: [aTest('a')] }, [aBinding('one'), aBinding('two')]), scriptedHost()];
  change({
    request,
    host,
    test: request.catalog.tests[0],
    binding: request.scenarios[0].bindings[0],
    can: host.runtime.capabilities,
  });
  const { reviewId } = inspectTestSupport(request, host);
  const seen = (bindingId, more) => ({
    reviewId,
    testId: 'a',
    bindingId,
    runId: 'r',
    attemptId: '1',
    contextId: 'c',
    passed: true,
    evidence: 'e',
    ...more,
  });
  const review = inspectTestSupport(request, host, observe?.(seen));
  assert.deepEqual(host.log, []);
  return review;
}
const allPassed = (seen) => [seen('one'), seen('two')];

describe('declarations', () => {
  const OBSTACLES = [
    ['blocked', 'TEST_REMOVED', ({ test }) => (test.id = 'renamed')],
    ['blocked', 'REVISION_CHANGED', ({ test }) => (test.revision = '2')],
    ['blocked', 'EXECUTOR_UNSUPPORTED', ({ can }) => (can.executors = ['api'])],
    ['blocked', 'ISOLATION_UNSUPPORTED', ({ can }) => (can.isolatedContexts = false)],
    ['blocked', 'EVIDENCE_UNSUPPORTED', ({ request }) => (request.catalog.evidence = ['video'])],
    ['blocked', 'PRODUCTION_ENVIRONMENT', ({ request }) => (request.environment = ' PROD\t')],
    [
      'blocked',
      'INSTRUCTIONS_UNSUPPORTED',
      ({ can, test }) => (
        (can.instructionHooks = false),
        (test.hooks = { afterEach: [{ id: 'i', instruction: 'Go.' }] })
      ),
    ],
    ['missing', 'MECHANISM_MISSING', ({ binding }) => (binding.mechanism = 'fax')],
    ['missing', 'HOOK_MISSING', ({ binding }) => (binding.hook = { phase: 'beforeEach', id: 'absent' })],
    ['missing', 'FUNCTION_MISSING', ({ request }) => (request.catalog.hooks = { afterRun: hooks('absent') })],
  ];
  for (const [status, code, change] of OBSTACLES) {
    test(`${code} is ${status}, whatever was observed`, () => {
      for (const review of [inspectAfter(change), inspectAfter(change, allPassed)]) {
        assert.deepEqual([statuses(review), reasonCodes(review), review.ready], [[status], [code], []]);
      }
    });
  }

  test('a hook that names an inherited or uncallable property is missing', () => {
    for (const name of ['toString', 'constructor', '__proto__', 'constant']) {
      const review = inspectAfter(
        ({ test, host }) => ((host.functions.constant = 1), (test.hooks = { beforeEach: hooks(name) })),
      );
      assert.deepEqual(statuses(review), ['missing'], name);
    }
  });

  test('a hook of another section is not this test’s', () => {
    const review = inspectAfter(({ request, binding }) => {
      request.catalog.sections = [{ id: 'other', hooks: { beforeEach: [{ id: 'login', instruction: 'Log in.' }] } }];
      binding.hook = { phase: 'beforeEach', id: 'login' };
    });
    assert.deepEqual([reasonCodes(review), review.scenarios[0].reasons[0].bindingId], [['HOOK_MISSING'], 'one']);
  });

  test('blocked outranks missing, and both reasons are given', () => {
    const review = inspectAfter(({ binding, test }) => ((binding.mechanism = 'fax'), (test.revision = '2')));
    assert.deepEqual([statuses(review), reasonCodes(review)], [['blocked'], ['REVISION_CHANGED', 'MECHANISM_MISSING']]);
  });
});

describe('observations', () => {
  const second = { attemptId: '2' };
  const HISTORIES = [
    ['none', 'pending', () => []],
    ['every binding in one attempt', 'observed-ready', allPassed],
    ['one binding of two', 'pending', (seen) => [seen('one')]],
    ['one binding in each of two attempts', 'pending', (seen) => [seen('one'), seen('two', second)]],
    ['one binding in each of two runs', 'pending', (seen) => [seen('one'), seen('two', { runId: 'other' })]],
    ['a failure', 'blocked', (seen) => [seen('one', { passed: false }), seen('two')]],
    [
      'a failure, then a full pass',
      'observed-ready',
      (seen) => [seen('one', { ...second, passed: false }), ...allPassed(seen)],
    ],
    [
      'a full pass, then a failure',
      'blocked',
      (seen) => [...allPassed(seen), seen('one', { ...second, passed: false })],
    ],
    ['a full pass, then half of one', 'pending', (seen) => [...allPassed(seen), seen('one', second)]],
    [
      'an interleaved attempt',
      'observed-ready',
      (seen) => [seen('one'), seen('one', { ...second, passed: false }), seen('two')],
    ],
    ['a repeated binding', 'blocked', (seen) => [seen('one'), ...allPassed(seen)]],
    ['an unknown binding', 'blocked', (seen) => [...allPassed(seen), seen('three')]],
    ['two contexts', 'blocked', (seen) => [seen('one'), seen('two', { contextId: 'other' })]],
    [
      'no context for a browser test',
      'blocked',
      (seen) => [seen('one', { contextId: null }), seen('two', { contextId: null })],
    ],
    ['a pass under another review', 'pending', (seen) => allPassed(seen).map((each) => ({ ...each, reviewId: 'old' }))],
    [
      'a failure under another review',
      'observed-ready',
      (seen) => [...allPassed(seen), seen('one', { reviewId: 'old', passed: false })],
    ],
  ];
  for (const [name, status, observe] of HISTORIES) {
    test(`${name}: ${status}`, () => {
      const review = inspectAfter(() => {}, observe);
      assert.deepEqual([statuses(review), review.ready], [[status], status === 'observed-ready' ? ['a'] : []]);
    });
  }

  test('a malformed one is refused', () => {
    const truthy = (seen) => [seen('one'), seen('two', { passed: 'true' })];
    assert.throws(() => inspectAfter(() => {}, truthy), {
      code: 'INVALID_REQUEST',
      message: /^observations\[1\]\.passed: /,
    });
  });
});

describe('misuse', () => {
  const BINDING = 'request.scenarios[0].bindings[0]';
  const INVALID = [
    ['request.target', ({ request }) => (request.target = ' ')],
    ['request.catalog.tests[0].evidense', ({ test }) => (test.evidense = ['trace'])],
    ['request.catalog.tests[0].retries', ({ test }) => (test.retries = NaN)],
    ['request.catalog.tests[0].timeoutMs', ({ test }) => (test.timeoutMs = 0)],
    ['request.catalog.tests[0].steps', ({ test }) => (test.steps = [])],
    ['request.catalog.tests[1].id', ({ request }) => request.catalog.tests.push(aTest('a'))],
    ['request.catalog.sections[0].parent', ({ request }) => (request.catalog.sections = [{ id: 's', parent: 's' }])],
    [
      'request.catalog.hooks.beforeSection[0]',
      ({ request }) => (request.catalog.hooks = { beforeSection: hooks('x') }),
    ],
    [
      'request.catalog.tests[0].hooks.afterEach[0].id',
      ({ request, test }) => (request.catalog.hooks = test.hooks = { afterEach: hooks('x') }),
    ],
    ['request.scenarios[1].testId', ({ request }) => request.scenarios.push(request.scenarios[0])],
    ['request.scenarios[0].bindings', ({ request }) => (request.scenarios[0].bindings = [])],
    ['request.scenarios[0].bindings[1].id', ({ binding }) => (binding.id = 'two')],
    [`${BINDING}.kind`, ({ binding }) => (binding.kind = 'login')],
    [`${BINDING}.hook`, ({ binding }) => (binding.kind = 'lifecycle')],
    [
      `${BINDING}.hook.phase`,
      ({ binding }) => Object.assign(binding, { kind: 'authentication', hook: { phase: 'beforeSection', id: 'x' } }),
    ],
    ['host.runtime.capabilities.isolatedContexts', ({ can }) => (can.isolatedContexts = 'yes')],
    ['host.functions', ({ host }) => delete host.functions],
  ];
  for (const [path, change] of INVALID) {
    test(`names ${path}`, () => {
      assert.throws(
        () => inspectAfter(change),
        (error) => (assert.deepEqual([error.code, error.message.split(': ')[0]], ['INVALID_REQUEST', path]), true),
      );
    });
  }

  const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(`n${index}`));
  const LIMITS = {
    scenarios: (over) => aRequest({ tests: numbered(100 + over, aTest) }),
    bindings: (over) => aRequest({ tests: [aTest('a')] }, numbered(50 + over, aBinding)),
    'UTF-8 bytes': (over) => {
      const request = aRequest({ title: 'é'.repeat(200_000), tests: [aTest('a')] });
      request.catalog.title += 'x'.repeat(512 * 1024 + over - Buffer.byteLength(JSON.stringify(request)));
      return request;
    },
  };
  for (const [name, requestOverBy] of Object.entries(LIMITS)) {
    test(`the limit on ${name} is exact`, () => {
      assert.equal(statuses(inspectTestSupport(requestOverBy(0), scriptedHost()))[0], 'pending');
      assert.throws(() => inspectTestSupport(requestOverBy(1), scriptedHost()), { code: 'LIMIT_EXCEEDED' });
    });
  }
});
