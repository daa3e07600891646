import assert from 'node:assert/strict';
import { test } from 'node:test';
import { verifyHookReport } from 'readyproof/hooks';
import { clientOf, hookServer, ours } from '../support/hooks.mts';

test('a real report passes, and fails once two of its receipts are swapped', async (t) => {
  const file = ours('lifecycle');
  const scenarios = { ...file, scenarios: file.scenarios.filter(({ id }) => id === 'no-effects') };
  const server = await hookServer(t, {}, scenarios);
  const report = await clientOf(t, server, scenarios);
  assert.deepEqual(verifyHookReport({ scenarios, report, receipts: server.receipts(), language: 'readyproof' }), {
    ok: true,
    violations: [],
  });

  const [received, replied, acquired, accepted, ...rest] = report.receipts.entries;
  report.receipts.entries = [received, replied, accepted, acquired, ...rest];
  const message = '`accepted no-effects/a` must come after `acquired no-effects/a`';
  assert.deepEqual(verifyHookReport({ scenarios, report }), {
    ok: false,
    violations: [{ scenario: 'no-effects', rule: 'order', message, receipts: [2, 3] }],
  });
});

test('a report of any shape is judged, and not refused', () => {
  for (const report of [null, 'text', [], { results: 7, receipts: { entries: [null] } }]) {
    assert.equal(verifyHookReport({ scenarios: ours('lifecycle'), report }).ok, false);
  }
});
