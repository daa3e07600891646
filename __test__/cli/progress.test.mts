import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { aProject, aScenario, scenarioFile } from '../support/cli.mts';

const WORKER = `[ "$READYPROOF_TEST_ID" = good ] && passed=true || passed=false
echo '{"verdicts":[{"expectation":1,"passed":true},{"expectation":2,"passed":'$passed'}]}' > "$READYPROOF_RESULT_FILE"`;

function threeScenarios(t, host) {
  const scenarios = [aScenario('bad'), aScenario('good'), aScenario('lacking', {}, { mechanism: 'fax' })];
  return aProject(
    t,
    { scenarios, worker: { command: ['sh', '-c', WORKER], verdicts: 'trusted' } },
    {
      'scenarios/bad.md': scenarioFile('executor: api\nretries: 1'),
      'scenarios/good.md': scenarioFile(),
      'scenarios/lacking.md': scenarioFile(),
      ...(host && { 'host.mjs': host }),
    },
  );
}

const scenarioLines = (stderr) =>
  stderr
    .split('\n')
    .slice(1, -1)
    .map((line) => line.replace(/[\d.]+ s\)/, 'T)'));

test('a log gets one line for each scenario, and none says ready before cleanup is checked', async (t) => {
  const project = threeScenarios(t);
  await project.approve();
  const lack = 'binding `b` needs mechanism `fax`; add it to the host';
  assert.deepEqual(scenarioLines((await project.cli('verify')).stderr), [
    '[1/3] bad probed (T)',
    '[2/3] good probed (T)',
    `[3/3] lacking missing: ${lack}`,
  ]);
  assert.deepEqual(scenarioLines((await project.cli('run')).stderr), [
    `[1/3] lacking not-ready: missing: ${lack}`,
    '[2/3] bad failed (2 attempts, T): the worker reported that the application failed the scenario',
    '[3/3] good passed (T)',
  ]);
});

test('a terminal gets one line that says what is running, and that is gone at the end', async (t) => {
  const project = threeScenarios(
    t,
    `import { once } from 'node:events';
    export async function probe({ testId }) {
      if (testId === 'bad') return false;
      await once(process.stdin, 'data');
      console.log('from the host');
      return true;
    }`,
  );
  await project.approve();
  project.env = { CI: '', TERM: 'xterm' };
  const child = project.startInTerminal('verify');
  t.after(() => child.kill());
  const closed = once(child, 'close');
  let output = '';
  for await (const chunk of child.stdout) {
    output += chunk;
    if (String(chunk).includes('[1/3] 1 blocked | good (probe b)')) child.stdin.write('\n');
  }
  assert.deepEqual(await closed, [3, null]);

  const CLEAR_LINE = '\r\x1B[2K';
  const screen = output.split('\r\n').map((line) => line.split(CLEAR_LINE).at(-1));
  const afterTheKey = screen.slice(screen.indexOf('from the host'));
  assert.match(afterTheKey[1], /^Batch default/);
  assert.doesNotMatch(afterTheKey.join('\n'), /\[\d\/3\]/);
});
