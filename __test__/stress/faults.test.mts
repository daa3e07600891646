// Kills at seeded moments, a full disk and a read-only folder.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import fc from 'fast-check';
import { aProject, aScenario, CLI, finished, scenarioFile } from '../support/cli.mts';
import { aChain, anAction } from '../support/evidence.mts';
import { browserOf, startProgram } from '../support/processes.mts';
import { statuses } from '../support/scripted.mts';
import { site } from '../support/site.mts';

const moments = (max, count) =>
  fc.sample(fc.uniqueArray(fc.integer({ min: 1, max }), { minLength: count, maxLength: count }), {
    seed: 9,
    numRuns: 1,
  })[0];

/** Prints each receipt, or the first outcome that has none. */
const paying = (chain, runId, count) => `
  import { openEvidence } from 'readyproof/evidence';
  const [chain, action] = [openEvidence(${JSON.stringify(chain.config)}), ${JSON.stringify(anAction())}];
  action.task.run_id = '${runId}';
  for (let sequence = 1; sequence <= ${count}; sequence++) {
    const { receipt } = await chain.perform({ ...action, sequence }, () => String(sequence).repeat(9000));
    if (!receipt) process.exit(3);
    console.log(receipt);
  }`;

async function assertStored(chain, receipts) {
  const stored = (await chain.open().records(chain.trust)).map(({ receipt }) => receipt);
  assert.deepEqual(
    receipts.filter((receipt) => !stored.includes(receipt)),
    [],
  );
}

test('every receipt that was given outlasts a kill', async (t) => {
  const [chain, receipts] = [await aChain(t), []];
  for (const moment of moments(6, 4)) {
    const child = startProgram(paying(chain, `R-${moment}`, Infinity));
    const target = receipts.length + moment;
    // The program runs on while the line travels, so the kill lands inside a later action.
    for await (const line of createInterface(child.stdout)) if (receipts.push(line) === target) child.kill('SIGKILL');
    assert.ok(receipts.length >= target);
  }
  await assertStored(chain, receipts);
});

const HOST = `
import { sessionPage } from 'readyproof';
export const visit = ({ session, packet }) => sessionPage(session).goto(process.env.APP + '/step?' + packet.testId);
export const probe = (packet) => visit({ session: packet.session, packet }).then(() => true);`;

for (const victim of ['Node', 'Chromium']) {
  test(`when ${victim} is killed during \`verify\`, what it was verifying is not ready`, async (t) => {
    let onStep;
    const app = await site(t, { '/step': (request) => onStep(request.url.split('?')[1]) });
    const file = scenarioFile(
      'hooks: { beforeEach: [{ id: h, function: visit }], afterEach: [{ id: h, function: visit }] }',
    );
    const files = { 'host.mjs': HOST, 'scenarios/a.md': file, 'scenarios/b.md': file };
    const project = aProject(t, { scenarios: [aScenario('a'), aScenario('b')] }, files);
    project.env.APP = app.url;
    await project.approve();
    for (const moment of moments(6, 3)) {
      const verifying = project.start('verify');
      let [steps, struck] = [0];
      onStep = (testId) => {
        if (++steps !== moment) return 'page';
        struck = testId;
        process.kill(victim === 'Node' ? verifying.pid : -browserOf(verifying.pid).group, 'SIGKILL');
        return new Promise(() => {});
      };
      assert.notEqual((await finished(verifying)).code, 0);
      assert.notEqual(
        statuses(await project.json('inspect'))[['a', 'b'].indexOf(struck)] ?? 'observed-ready',
        'observed-ready',
      );
    }
    onStep = () => 'page';
    assert.equal((await project.cli('verify')).code, 0);
  });
}

test('a worker that is killed after it has written a pass has not passed', async (t) => {
  const passed = JSON.stringify({ verdicts: [1, 2].map((expectation) => ({ expectation, passed: true })) });
  const project = aProject(t, {
    worker: {
      command: ['sh', '-c', 'printf %s "$0" > "$READYPROOF_RESULT_FILE"; kill -9 $$', passed],
      verdicts: 'trusted',
    },
  });
  await project.approveAndVerify();
  assert.deepEqual(statuses(await project.json('run')), ['blocked']);
});

// A mount of the test's own, in a namespace that ends with the script.
const UNSHARE = ['--map-root-user', '--mount', 'sh', '-c'];
const canMount = { skip: spawnSync('unshare', [...UNSHARE, 'true']).status !== 0 && 'there are no user namespaces' };
const mounted = (project, script, ...args) =>
  finished(spawn('unshare', [...UNSHARE, script, process.execPath, ...args], { cwd: project.root }));
const onSmallDisk = (
  script,
) => `mkdir -p .readyproof; cp -a .readyproof kept; mount -t tmpfs -o size=1m small .readyproof || exit 99
  cp -a kept/. .readyproof; ${script}; code=$?
  rm -rf kept .readyproof/filler; cp -a .readyproof kept; umount .readyproof; rm -r .readyproof; mv kept .readyproof; exit $code`;

for (const [fault, script] of Object.entries({
  'a full disk': onSmallDisk('cat /dev/zero > .readyproof/filler; "$0" "$@"'),
  'a read-only folder': 'mount --bind -o ro .readyproof .readyproof || exit 99; "$0" "$@"',
})) {
  test(`${fault} stops \`verify\`, and the approval is kept`, canMount, async (t) => {
    const project = aProject(t);
    await project.approve();
    const { code, stderr } = await mounted(project, script, CLI, 'verify');
    assert.equal(code, 2, stderr);
    assert.match(stderr, /\.readyproof.*(No space left|Read-only)/);
    assert.deepEqual(statuses(await project.json('inspect')), ['pending']);
    assert.equal((await project.cli('verify')).code, 0);
  });
}

test('a disk that fills up loses no record that has a receipt', canMount, async (t) => {
  const chain = await aChain(t);
  const { code, stdout, stderr } = await mounted(
    chain,
    onSmallDisk('"$0" "$@"'),
    '--input-type=module',
    '--eval',
    paying(chain, 'R-1', 1000),
  );
  assert.ok(code === 3 || stderr.includes('LEDGER_UNAVAILABLE'), stderr);
  const receipts = stdout.trim().split('\n');
  assert.match(receipts[0], /^sha256:/);
  await assertStored(chain, receipts);
});
