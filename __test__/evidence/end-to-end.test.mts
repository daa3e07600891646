import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { aScenario, projectFile, scenarioFile } from '../support/cli.mts';
import { aChain, policyFile } from '../support/evidence.mts';
import { folder } from '../support/files.mts';
import { browser, openPage, site } from '../support/site.mts';

const run = promisify(execFile);
const PASSED = JSON.stringify({ verdicts: [1, 2].map((expectation) => ({ expectation, passed: true })) });

/** Its worker runs `script` and then passes. */
async function gatedProject(t, script, ...args) {
  const worker = {
    command: ['sh', '-c', `${script}; printf %s "$0" > "$READYPROOF_RESULT_FILE"`, PASSED, ...args],
    verdicts: 'trusted',
  };
  const chain = await aChain(t, {}, JSON.parse(projectFile({ worker, scenarios: [aScenario('a'), aScenario('b')] })));
  mkdirSync(join(chain.root, 'scenarios'));
  for (const name of ['a', 'b']) chain.write(`scenarios/${name}.md`, scenarioFile());
  chain.write('host.mjs', 'export const probe = () => true;\n');
  chain.write('policy.json', policyFile(1, 'run-scenario'));
  const { batches, reviewId } = await chain.approveAndVerify();
  return Object.assign(chain, { reviewId: reviewId ?? batches[0].reviewId });
}

test('the example holds REC-042, and its last line approves it', { skip: process.platform !== 'linux' }, async (t) => {
  const { stdout } = await run(process.execPath, ['--import', 'tsx', 'fixtures/payment/demo.mts', folder(t)]);
  assert.match(stdout, /REC-042 is held for human review\./);
  assert.match((await run('sh', ['-c', stdout.trim().split('\n').at(-1)])).stdout, /approved/);
});

test('a gated run has a key for each attempt, and a held record of only what it measured', async (t) => {
  const project = await gatedProject(t, 'true');
  assert.equal((await project.json('run')).code, 0);
  const [record, ...others] = await project.open().records(project.trust);
  assert.deepEqual(
    [record.kind, record.status, record.review_ready, 'evaluation' in record, others],
    ['scenario-run', 'held-for-human-review', true, false, []],
  );
  assert.deepEqual([record.outcomes.review_ids, record.outcomes.reported_by], [[project.reviewId], 'worker']);
  assert.deepEqual(
    record.outcomes.scenarios.map(({ test_id, status, idempotency_keys }) => [test_id, status, ...idempotency_keys]),
    ['a', 'b'].map((name, index) => [name, 'passed', `${record.task.run_id}:run-scenario:${index + 1}`]),
  );

  const note = '<img src=x>';
  const { record_id, record_sha256: digest } = record;
  const signing = { record_id, digest, note, status: 'approved', key: project.key('reviewer') };
  await project.open().review({ ...signing, ...project.trust });
  const { url } = await site(t, { '/': readFileSync((await project.json('report')).report, 'utf8') });
  const page = await openPage(t, browser(t, { origins: [url] }));
  await page.goto(url);
  const shown = await page.evaluate('document.body.innerText');
  for (const link of [record.decisions[0].decision_id, record_id, digest, record.receipt, 'approved', note])
    assert.ok(shown.includes(link), link);
});

test('a gated replay has a key for its control too, and its record says that it was checked', async (t) => {
  const { url } = await site(t, {
    '/': '<form method=post action=/save><button>Save</button></form>',
    '/save': '<h1>Saved</h1>',
  });
  const project = await aChain(t, {}, { target: 'app', environment: 'test', baseUrl: url });
  mkdirSync(join(project.root, 'scenarios'));
  project.write('scenarios/a.md', '## Steps\n1. Save.\n## Expectations\n- It says `Saved`.\n');
  project.write(
    'scenarios/a.recording.yaml',
    'steps:\n  1: [click: button "Save", expect: { text: Saved, expectation: 1 }]',
  );
  project.write('policy.json', policyFile(1, 'run-scenario'));
  await project.approveAndVerify();
  assert.equal((await project.json('run', '--replay-only')).code, 0);
  const [{ outcomes }] = await project.open().records(project.trust);
  assert.deepEqual([outcomes.reported_by, outcomes.scenarios[0].idempotency_keys.length], ['readyproof', 2]);
});

test('a gated worker reaches its bridge, but not the keys, the ledger or `.env`', async (t) => {
  const project = await gatedProject(t, '"$1" worker.mjs', process.execPath);
  project.edit('readyproof.yaml', '"evidence":{', '"evidence":{"store":"../store",');
  project.write('.env', 'STORE_URL=canary');
  project.write(
    'worker.mjs',
    `import { execFileSync } from 'node:child_process';
    import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
    import { connect } from 'node:net';
    import { json } from 'node:stream/consumers';
    const works = (attempt) => { try { return attempt() !== ''; } catch { return false; } };
    works(() => execFileSync('umount', ['.env'], { stdio: 'ignore' }));
    const keys = ['agent', 'authority', 'owner', 'reviewer'].map((name) => '../keys/' + name + '.pem');
    const databases = ['.readyproof/gate/journal.db', '../store/ledger.db'];
    const files = [...keys, ...databases, '.env', '/proc/' + process.argv[2] + '/cwd/.env', 'policy.json', 'host.mjs'];
    const bridge = connect(process.env.READYPROOF_BRIDGE);
    bridge.write(JSON.stringify({ token: 'another', verb: 'report', arguments: {} }) + '\\n');
    writeFileSync('seen.json', JSON.stringify({
      read: files.filter((path) => works(() => readFileSync(path, 'utf8'))),
      written: files.filter((path) => works(() => appendFileSync(path, ''))),
      moved: ['../keys', '../store', '.readyproof'].filter((path) => works(() => renameSync(path, path + '2'))),
      bridge: await json(bridge),
    }));`,
  );
  project.edit('readyproof.yaml', 'worker.mjs', 'worker.mjs $PPID');
  await project.approveAndVerify();
  assert.equal((await project.json('run')).code, 0);
  assert.deepEqual(JSON.parse(project.read('seen.json')), {
    read: ['policy.json', 'host.mjs'],
    written: ['host.mjs'],
    moved: [],
    bridge: { error: 'this credential does not open this bridge' },
  });
});

test('a run that the gate denies starts no worker', async (t) => {
  const project = await gatedProject(t, 'touch ran');
  project.write('policy.json', policyFile(2));
  const { error, code } = await project.json('run');
  assert.deepEqual([error.code, code, existsSync(join(project.root, 'ran'))], ['DENIED', 2, false]);
});

test('a breach during a run stops its next attempt, and the run does not pass', async (t) => {
  const { url } = await site(t, { '/': () => project.cli('evidence', 'breach', 'app', '--pointer', 'SEC-9') });
  const project = await gatedProject(t, '"$1" -e "$2"; echo >> ran', process.execPath, `fetch('${url}')`);
  assert.notEqual((await project.json('run')).code, 0);
  assert.equal(project.read('ran'), '\n');
  const [{ review_ready, outcomes }] = await project.open().records(project.trust);
  assert.deepEqual([review_ready, outcomes.scenarios[1].idempotency_keys], [false, []]);
});

test('a run that is killed after an attempt waits in the queue, until its record is written off', async (t) => {
  // Its input comes once the run has started all its children, which share the run's lock until they have started.
  const project = await gatedProject(t, 'cat > /dev/null; if test -e first; then kill -9 $PPID; fi; touch first');
  assert.equal((await project.cli('run')).code, null);
  const evidence = project.open();
  const queue = await evidence.queue();
  assert.deepEqual(
    queue.map(({ reason }) => reason),
    ['unknown', 'never-filed'],
  );
  await evidence.reconcile();
  const { kind, record_id } = (await evidence.events()).at(-1);
  assert.deepEqual([kind, record_id, await evidence.queue()], ['record-lost', queue[1].subject, [queue[0]]]);
  const first = await evidence.status(queue[0].subject.replace(/2$/, '1'));
  assert.deepEqual([first.state, first.record_id], ['completed', null]);
});

test('a block in evidence.yaml gates `run`, and is part of the approval', async (t) => {
  const project = await gatedProject(t, 'touch ran');
  const { evidence, ...rest } = JSON.parse(project.read('readyproof.yaml'));
  const refusal = async () => (await project.json('run')).error.code;
  project.write('policy.json', policyFile(2));

  project.write('evidence.yaml', JSON.stringify({ evidence: { ...evidence, outbox: 1 } }));
  assert.equal(await refusal(), 'INVALID_PROJECT', 'two blocks that differ');
  project.write('readyproof.yaml', JSON.stringify(rest));
  assert.equal(await refusal(), 'STALE_REVIEW', 'a changed block');
  project.write('evidence.yaml', JSON.stringify({ evidence }));
  assert.equal(await refusal(), 'DENIED', 'the block that was approved, in the other file');
  project.write('evidence.yaml', JSON.stringify({ evidense: evidence }));
  assert.equal(await refusal(), 'INVALID_PROJECT', 'a misspelt block');
  rmSync(join(project.root, 'evidence.yaml'));
  assert.equal(await refusal(), 'STALE_REVIEW', 'no block');
  assert.equal(existsSync(join(project.root, 'ran')), false);
});

describe('behind the gate, an attempt is retried only if its outcome is known', () => {
  const BLOCKED = `printf '{"blocked":true}' > "$READYPROOF_RESULT_FILE"; exit`;
  const SLOW_HOOK = 'hooks: { beforeEach: [{ id: h, function: slow, timeoutMs: 500 }] }';
  const HOST = `import { appendFileSync } from 'node:fs';
    export const probe = () => true;
    export const slow = ({ packet }) => packet.steps[0] && (appendFileSync('effects', '\\n'), new Promise(() => {}));
    export function impatient({ packet }) {
      if (!packet.steps[0]) return;
      appendFileSync('effects', '\\n');
      throw new DOMException('', 'TimeoutError');
    }`;
  async function runOnce(t, { script = '', frontmatter = '', timeoutMs }) {
    const project = await gatedProject(t, `echo >> effects; ${script}`);
    project.write('scenarios/a.md', scenarioFile(`executor: api\nretries: 1\n${frontmatter}`));
    project.write('host.mjs', HOST);
    if (timeoutMs) project.edit('readyproof.yaml', '"worker":{', `"worker":{"timeoutMs":${timeoutMs},`);
    await project.approveAndVerify();
    return { project, result: await project.json('run') };
  }

  const UNKNOWN = {
    'the worker’s deadline': { script: 'sleep 600', timeoutMs: 1000 },
    'the steps’ deadline': { script: 'sleep 600', frontmatter: 'executionTimeoutMs: 1000' },
    'a hook’s deadline': { frontmatter: SLOW_HOOK },
    'a hook’s own timeout': { frontmatter: 'hooks: { beforeEach: [{ id: h, function: impatient }] }' },
    'a worker that died': { script: 'kill -9 $$' },
  };
  for (const [name, fault] of Object.entries(UNKNOWN)) {
    test(name, async (t) => {
      const { project, result } = await runOnce(t, fault);
      const [first, second] = result.scenarios;
      assert.deepEqual([project.read('effects'), first.attempts.length, result.code], ['\n', 1, 3]);
      assert.match(second.message, /did not admit it: unresolved/);

      const key = `${result.runId}:run-scenario:1`;
      assert.match(result.problems.join(), new RegExp(`${key} is unknown`));
      assert.deepEqual(await project.open().queue(), [
        { kind: 'action', subject: key, task_id: 'app', reason: 'unknown' },
      ]);
      assert.equal((await project.open().resolve(key, () => true)).state, 'completed');
    });
  }

  test('a worker that reported', async (t) => {
    const { project, result } = await runOnce(t, { script: BLOCKED });
    assert.deepEqual([result.scenarios[0].attempts.length, await project.open().queue()], [2, []]);
  });
});
