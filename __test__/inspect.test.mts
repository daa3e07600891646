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
  test('an obstacle blocks, whatever was observed', () => {
    const review = inspectAfter(({ can }) => (can.isolatedContexts = false), allPassed);
    assert.deepEqual(
      [statuses(review), reasonCodes(review), review.ready],
      [['blocked'], ['ISOLATION_UNSUPPORTED'], []],
    );
  });

  test('a hook that names an inherited or uncallable property is missing', () => {
    for (const name of ['toString', 'constructor', '__proto__', 'constant']) {
      const review = inspectAfter(
        ({ test, host }) => ((host.functions.constant = 1), (test.hooks = { beforeEach: hooks(name) })),
      );
      assert.deepEqual(statuses(review), ['missing'], name);
    }
  });
});

describe('observations', () => {
  test('make a scenario ready once every binding has passed', () => {
    assert.deepEqual(inspectAfter(() => {}, allPassed).ready, ['a']);
    assert.deepEqual(
      statuses(
        inspectAfter(
          () => {},
          (seen) => [seen('one')],
        ),
      ),
      ['pending'],
    );
  });

  test('a malformed one is refused', () => {
    const truthy = (seen) => [seen('one'), seen('two', { passed: 'true' })];
    assert.throws(() => inspectAfter(() => {}, truthy), {
      code: 'INVALID_REQUEST',
      message: /^observations\[1\]\.passed: /,
    });
  });
});

describe('misuse', () => {
  const INVALID = [
    ['request.catalog.tests[0].evidense', ({ test }) => (test.evidense = ['trace'])],
    ['request.catalog.tests[0].retries', ({ test }) => (test.retries = NaN)],
    ['request.scenarios[0].bindings[1].id', ({ binding }) => (binding.id = 'two')],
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

  test('the limit on a request’s UTF-8 bytes is exact', () => {
    const request = aRequest({ title: 'é'.repeat(200_000), tests: [aTest('a')] });
    request.catalog.title += 'x'.repeat(512 * 1024 - Buffer.byteLength(JSON.stringify(request)));
    assert.deepEqual(statuses(inspectTestSupport(request, scriptedHost())), ['pending']);
    request.catalog.title += 'x';
    assert.throws(() => inspectTestSupport(request, scriptedHost()), { code: 'LIMIT_EXCEEDED' });
  });
});
