// Acceptance: what a review ID does and does not depend on, and what a probe cannot get past.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import {
  aBinding,
  approvalOf,
  aRequest,
  aTest,
  hooks,
  scriptedHost,
  SECRET,
  statuses,
} from '../../__test__/support/scripted.mts';
import { executeCatalog } from '../index.mts';
import { inspectTestSupport, verifyTestSupport } from './test-support.mts';

const SEEDED = { seed: 20_270_101, numRuns: 25 };
const verify = (request, host) => verifyTestSupport(request, host, approvalOf(request, host));

function world(steps = ['Look.', 'Leap.']) {
  const catalog = {
    hooks: { beforeRun: hooks('up'), afterEach: hooks('up', 'down') },
    sections: [
      { id: 'outer', hooks: { afterSection: hooks('down') } },
      { id: 'inner', parent: 'outer' },
      { id: 'other' },
    ],
    tests: [
      aTest('a', { section: 'inner', steps }),
      aTest('b', { section: 'inner' }),
      aTest('c', { section: 'other' }),
    ],
  };
  const request = aRequest(catalog, [aBinding('one'), aBinding('two')]);
  const host = scriptedHost({ functions: { up: null, down: null } });
  const [scenario] = request.scenarios;
  return {
    request,
    host,
    catalog,
    section: catalog.sections[0],
    test: catalog.tests[0],
    scenario,
    binding: scenario.bindings[0],
  };
}

const idOf = ({ request, host }) => inspectTestSupport(request, host).reviewId;
const text = fc.string({ unit: 'binary', maxLength: 12 }).map((value) => `new ${value}`);
const count = fc.integer({ min: 1, max: 100 });
const texts = fc.array(text, { minLength: 1, maxLength: 3 });

function reordered(value, random) {
  if (Array.isArray(value)) return value.map((item) => reordered(item, random));
  if (typeof value !== 'object') return value;
  const keyed = Object.entries(value).map(([key, item]) => [random.next().value, key, reordered(item, random)]);
  return Object.fromEntries(keyed.sort(([left], [right]) => left - right).map(([, ...entry]) => entry));
}

test('the ID is versioned, and the same in every release', () => {
  assert.equal(idOf(world()), 'v1:9cef850a689aa90693f8917e1481a930c409e4144624e8e3f070d550738a5a40');
});

test('key order, undefined fields and `toJSON` never change the ID', () => {
  const property = fc.property(texts, fc.infiniteStream(fc.nat()), (steps, random) => {
    const { request, host } = world(steps);
    const saved = { ...reordered(request, random), absent: undefined };
    saved.catalog.retries = undefined;
    assert.equal(idOf({ request: { toJSON: () => saved }, host: reordered(host, random) }), idOf({ request, host }));
  });
  fc.assert(property, SEEDED);
});

test('descriptive fields and unrelated entries keep the observations', async () => {
  const { observations } = await verify(world().request, world().host);
  const description = fc.record({ title: text, file: text, tags: texts, components: texts, levels: texts });
  const property = fc.property(description, text, fc.nat(3), (fields, id, position) => {
    const { request, host, catalog, section, test: selected } = world();
    for (const entry of [catalog, section, selected]) Object.assign(entry, fields);
    catalog.sections.splice(position, 0, { id, parent: 'outer', hooks: { beforeSection: hooks('absent') } });
    catalog.tests.splice(position, 0, aTest(id, { section: position % 2 ? id : 'inner', retries: position }));
    host.functions.constant = id;
    assert.deepEqual(inspectTestSupport(request, host, observations).ready, ['a', 'b', 'c']);
  });
  fc.assert(property, SEEDED);
});

test('array order that leaves the execution order alone keeps the ID', () => {
  const moved = world();
  moved.catalog.tests.unshift(moved.catalog.tests.pop());
  assert.equal(idOf(moved), idOf(world()));
});

const SETTINGS = {
  executor: fc.constantFrom('api', 'cli'),
  instructions: text,
  evidence: texts,
  retries: count,
  timeoutMs: count,
  executionTimeoutMs: count,
  destinations: texts,
  hooks: text.map((id) => ({ beforeEach: hooks(id) })),
};
const INPUTS = [
  ['request', { target: text, revision: text, environment: text }],
  ['catalog', { ...SETTINGS, failurePolicy: fc.constantFrom('stop-section', 'stop-run') }],
  ['section', SETTINGS],
  [
    'test',
    {
      ...SETTINGS,
      revision: text,
      prerequisites: texts,
      steps: texts,
      expectations: texts,
      section: fc.constant('outer'),
    },
  ],
  ['catalog.hooks.beforeRun.0', { id: text, function: text, timeoutMs: count }],
  ['section.hooks.afterSection.0', { id: text, function: text, timeoutMs: count }],
  ['scenario', { testId: text, revision: text }],
  [
    'binding',
    {
      id: text,
      kind: fc.constant('lookup'),
      mechanism: text,
      hook: fc.record({ phase: fc.constant('afterEach'), id: text }),
      customIntegration: fc.record({ id: text, consent: text }),
    },
  ],
  ['host', { mechanisms: texts, functions: text.map((name) => ({ up() {}, down() {}, [name]() {} })) }],
  ['host.runtime', { id: text }],
  [
    'host.runtime.capabilities',
    {
      executors: fc.constant(['api']),
      isolatedContexts: fc.constant(false),
      instructionHooks: fc.constant(false),
      evidence: texts,
      origins: texts,
    },
  ],
];
const at = (root, path) => path.split('.').reduce((value, key) => value[key], root);

for (const [path, inputs] of INPUTS) {
  test(`every execution input of ${path} changes the ID`, () => {
    const original = idOf(world());
    for (const [key, values] of Object.entries(inputs)) {
      const changesId = (value) => {
        const changed = world();
        at(changed, path)[key] = value;
        assert.notEqual(idOf(changed), original, key);
      };
      fc.assert(fc.property(values, changesId), { ...SEEDED, numRuns: 5 });
    }
  });
}

test('the order of anything that runs changes the ID', () => {
  for (const path of [
    'request.scenarios',
    'scenario.bindings',
    'catalog.tests',
    'catalog.sections',
    'catalog.hooks.afterEach',
    'test.steps',
  ]) {
    const changed = world();
    at(changed, path).reverse();
    assert.notEqual(idOf(changed), idOf(world()), path);
  }
});

test('a non-finite number has no identity', () => {
  const changed = world();
  changed.host.runtime.capabilities.limit = Infinity;
  assert.throws(() => idOf(changed), { code: 'INVALID_REQUEST', message: /^host\.runtime\.capabilities\.limit: / });
});

test('a probe passes only by giving `true`, and what else it gives is not recorded', async () => {
  for (const value of [
    false,
    1,
    'true',
    SECRET,
    { passed: true, body: SECRET },
    [true],
    Object(true),
    null,
    undefined,
    1n,
    Symbol(SECRET),
  ]) {
    for (const kind of ['action', 'cleanup']) {
      const result = await verify(
        aRequest({ tests: [aTest('a')] }, [aBinding('one', kind)]),
        scriptedHost({ probe: async () => value }),
      );
      assert.deepEqual([statuses(result.review), result.observations[0].passed], [['blocked'], false]);
      assert.ok(!JSON.stringify(result).includes(SECRET));
    }
  }
});

test('verification gets one attempt, and a normal run keeps its retries', async () => {
  const request = aRequest({ retries: 2, sections: [{ id: 's', retries: 3 }], tests: [aTest('a', { section: 's' })] });
  const execute = async () => ({ status: 'failed' });
  const host = scriptedHost({ probe: ({ attempt }) => attempt > 1, runtime: { execute } });
  assert.deepEqual(statuses((await verify(request, host)).review), ['blocked']);
  assert.deepEqual(host.log, ['open', 'probe act', 'close']);
  assert.equal((await executeCatalog(request.catalog, host.runtime)).tests[0].attempts.length, 4);
});
