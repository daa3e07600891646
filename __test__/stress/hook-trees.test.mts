import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { executeCatalog } from 'readyproof';
import { aTest, fail, hooks, scriptedHost } from '../support/scripted.mts';

const plan = fc.record({
  parents: fc.array(fc.nat(), { maxLength: 5 }),
  places: fc.array(fc.nat(), { minLength: 1, maxLength: 6 }),
  failurePolicy: fc.constantFrom('continue', 'stop-section', 'stop-run'),
  retries: fc.nat(1),
  workers: fc.integer({ min: 1, max: 3 }),
  // By the number of the call that it strikes.
  faults: fc.dictionary(fc.nat(60).map(String), fc.constantFrom('throw', 'throw', 'throw', 'cancel'), { maxKeys: 4 }),
});

test('in any tree of hooks, with any faults, every scope that is entered is left, once', async () => {
  async function holds({ parents, places, failurePolicy, retries, workers, faults }) {
    const [calls, struck, cancel] = [[], [], new AbortController()];
    function call(sign, scope) {
      const fault = faults[calls.push([sign, scope]) - 1];
      if (fault) struck.push(fault);
      if (fault === 'cancel') cancel.abort();
      if (fault === 'throw') fail();
    }
    const functions = {};
    function around(phase, name) {
      for (const sign of '+-') functions[sign + name] = ({ packet }) => call(sign, `${name} ${packet?.attemptId}`);
      return { [`before${phase}`]: hooks(`+${name}`), [`after${phase}`]: hooks(`-${name}`) };
    }
    const oneOf = (choice, count) => (choice % (count + 1) === count ? undefined : `s${choice % (count + 1)}`);
    const catalog = {
      failurePolicy,
      retries,
      hooks: { ...around('Run', 'run'), ...around('Each', 'each') },
      sections: parents.map((choice, index) => ({
        id: `s${index}`,
        parent: oneOf(choice, index),
        hooks: { ...around('Section', `s${index}`), ...around('Each', `each-s${index}`) },
      })),
      tests: places.map((choice, index) =>
        aTest(`t${index}`, { section: oneOf(choice, parents.length), hooks: around('Each', `t${index}`) }),
      ),
    };
    const { runtime, log } = scriptedHost({ runtime: { execute: async () => (call('steps'), { status: 'passed' }) } });
    const report = await executeCatalog(catalog, runtime, { functions, workers, signal: cancel.signal });

    // An after-hook also runs when its scope's set-up never got as far as the before-hook.
    for (const [, entered] of calls.filter(([sign]) => sign === '+'))
      assert.deepEqual(
        calls.filter(([, scope]) => scope === entered).map(([sign]) => sign),
        ['+', '-'],
        entered,
      );
    const left = calls.filter(([sign]) => sign === '-').map(([, scope]) => scope);
    assert.equal(new Set(left).size, left.length);
    assert.equal(log.filter((line) => line === 'open').length, log.filter((line) => line === 'close').length);
    if (struck.length === 0) assert.ok(report.ok);
    if (struck.includes('throw') && retries === 0) assert.ok(!report.ok);
  }
  await fc.assert(fc.asyncProperty(plan, holds), { seed: 6, numRuns: 200 });
});
