import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';

test('the example goes from pending to observed-ready, with one missing and one blocked', async () => {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'fixtures/shop/demo.mts']);
  const statuses = [...stdout.matchAll(/^ +[a-z-]+ +(pending|missing|blocked|observed-ready)/gm)].map(
    ([, status]) => status,
  );
  assert.deepEqual(statuses.slice(0, 5), ['pending', 'pending', 'missing', 'pending', 'pending']);
  assert.deepEqual(statuses.slice(5), ['observed-ready', 'observed-ready', 'missing', 'observed-ready', 'blocked']);
  assert.equal(stderr, '');
});
