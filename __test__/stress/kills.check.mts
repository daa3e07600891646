// Outside CI, for its length: `npm run check:stress`.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { test } from 'node:test';
import { startGitea } from '../../fixtures/gitea/servers.mts';
import { finished, fixtureProject } from '../support/cli.mts';

const KILLS = 100;

test('after 100 kills at random moments of `verify` and `run`, a sweep leaves no data on Gitea', async (t) => {
  const gitea = await startGitea();
  t.after(() => gitea.close());
  // A killed `verify` leaves nothing ready to run, so each command has its own copy.
  const projects = { verify: fixtureProject(t, 'gitea'), run: fixtureProject(t, 'gitea') };
  for (const project of Object.values(projects)) {
    project.env = gitea.variables;
    project.edit('readyproof.yaml', /^worker:.*/m, 'worker: { command: [node, --version] }');
    await project.approve();
  }
  const { scenarios, code } = await projects.run.json('verify');
  assert.equal(code, 0);

  /** How long each command took when it was last left to end. */
  const durations = { verify: 4000, run: 4000 };
  let [kills, killsThatLeftData] = [0, 0];
  while (kills < KILLS) {
    const command = kills % 2 ? 'run' : 'verify';
    const { testId } = scenarios[randomInt(scenarios.length)];
    const [started, delay] = [Date.now(), randomInt(durations[command])];
    const child = projects[command].start(command, '--id', testId);
    const timer = setTimeout(() => child.kill('SIGKILL'), delay);
    await finished(child);
    clearTimeout(timer);
    if (child.signalCode) kills++;
    // The margin lets a kill reach the end of a longer scenario.
    else durations[command] = Math.round((Date.now() - started) * 1.5);

    if ((await gitea.leftovers()).length > 0) killsThatLeftData++;
    const swept = await projects[command].cli('sweep');
    const story = `${command} of ${testId}, killed after ${delay} ms: ${swept.stdout}${swept.stderr}`;
    assert.deepEqual([await gitea.leftovers(), swept.code], [[], 0], story);
  }
  t.diagnostic(`${killsThatLeftData} of ${KILLS} kills left data, and each sweep removed it`);
  assert.ok(killsThatLeftData > KILLS / 10);
});
