// The real agents are in `npm run check:agents`.
import assert from 'node:assert/strict';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openProject } from 'readyproof';
import { aProject } from '../support/cli.mts';
import { folder } from '../support/files.mts';

const reviewIdWith = (t, worker) => openProject(aProject(t, { worker }).root).inspect().batches[0].review.reviewId;

test('an approval covers the preset and each of its settings, and not where the project is', (t) => {
  const more = [{ model: 'm' }, { env: ['A'] }, { timeoutMs: 5 }, { apiUrl: 'http://127.0.0.1:1/v1' }];
  const workers = ['claude-code', 'codex', ...more.map((each) => ({ preset: 'codex', ...each }))];
  assert.equal(new Set(workers.map((worker) => reviewIdWith(t, worker))).size, workers.length);
  assert.equal(reviewIdWith(t, 'codex'), reviewIdWith(t, { preset: 'codex' }));
});

test('a worker with a `command` keeps the review ID that it had before there were presets', (t) => {
  assert.equal(
    reviewIdWith(t, { command: ['node', 'w.mjs'], input: 'prompt', env: ['A'], cwd: 'scenarios', timeoutMs: 5 }),
    'v1:e198559c7776383fe613d723062b6e47a682f31ec32bba39332805c3ee3c7da7',
  );
});

test('the key goes to the agent, and the person who approves is told', async (t) => {
  const { stdout } = await aProject(t, { worker: 'claude-code' }).cli('approve', '--preview');
  assert.match(stdout, /the worker claude.*ANTHROPIC_API_KEY|ANTHROPIC_API_KEY.*the worker claude/);
});

test('a worker that makes no sense is refused, with its cause', (t) => {
  for (const [worker, cause] of [
    ['claude', /claude-code.*codex/],
    [['node'], /a worker's settings/],
    [{ env: [] }, /a `command` or a `preset`/],
    [{ preset: 'codex', command: ['x'] }, /takes the place of `command`/],
    [{ command: ['x'], model: 'm' }, /go with a `preset`/],
    [{ preset: 'codex', modle: 'm' }, /modle/],
    [{ preset: 'codex', apiUrl: 'http://me:key@127.0.0.1' }, /no credentials/],
  ])
    assert.throws(() => reviewIdWith(t, worker), cause);
});

test('`doctor` starts the agent, and names what it lacks', async (t) => {
  const programs = folder(t, { claude: '#!/bin/sh\ntest -e "$0.whole" && echo 9.9\n' });
  const project = aProject(t, { worker: 'claude-code' });
  project.env = { PATH: programs, ANTHROPIC_API_KEY: '', READYPROOF_CHROMIUM: 'absent' };
  const worker = async () => (await project.json('doctor')).checks.find(({ name }) => name === 'worker');
  assert.match((await worker()).detail, /not on PATH; run `npm install --global @anthropic-ai\/claude-code`/);
  chmodSync(join(programs, 'claude'), 0o755);
  assert.match((await worker()).detail, /`claude --version` fails/);
  writeFileSync(join(programs, 'claude.whole'), '');
  assert.match((await worker()).detail, /ANTHROPIC_API_KEY is not set/);
  project.env.ANTHROPIC_API_KEY = 'a-key-of-some-length';
  assert.deepEqual(await worker(), { name: 'worker', ok: true, detail: '`claude` starts: 9.9' });
});
