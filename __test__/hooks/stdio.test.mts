import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { request } from '../../fixtures/ahp/messages.mts';
import { CLI, finished } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { HELD, jsonFile, observation } from '../support/hooks.mts';
import { eventually, livingProcesses } from '../support/processes.mts';

const line = (message) => `${JSON.stringify(message)}\n`;
const hooks = (t, command, config) => {
  const child = spawn(process.execPath, [CLI, 'hooks', command, '--config', config]);
  t.after(() => child.kill('SIGKILL'));
  child.stdin.on('error', () => {});
  return child;
};

function serverConfig(t, more, scenarios = HELD) {
  const readinessFile = join(folder(t), 'ready.json');
  return {
    readinessFile,
    path: jsonFile(t, {
      transport: 'stdio',
      readinessFile,
      scenarioFile: jsonFile(t, scenarios),
      unknownKey: 1,
      ...more,
    }),
  };
}

async function stdioServer(t, more) {
  const { readinessFile, path } = serverConfig(t, more);
  const child = hooks(t, 'server', path);
  await eventually(t, () => existsSync(readinessFile));
  const { controlEndpoint, endpoint, pid } = JSON.parse(readFileSync(readinessFile, 'utf8'));
  assert.deepEqual([endpoint, pid], [null, child.pid]);
  const control = (route, body) =>
    fetch(controlEndpoint + route, body && { method: 'POST', body: JSON.stringify(body) }).then((response) =>
      response.json(),
    );
  return { child, control };
}

test('pipelined notifications keep their order behind a held request, and blank lines are skipped', async (t) => {
  const { child, control } = await stdioServer(t);
  const ids = Array.from({ length: 200 }, (_, index) => `e${index}`);
  child.stdin.write(line(request('held')) + ids.map((id) => line(observation(id))).join('\r\n'));
  await control('/wait-observed', { eventId: ids.at(-1) });
  assert.deepEqual(
    (await control('/receipts')).entries.map(({ id, eventId }) => id ?? eventId),
    ['held', ...ids],
  );
  const frame = once(createInterface(child.stdout), 'line');
  await control('/release', { id: 'held' });
  assert.equal(JSON.parse(await frame).id, 'held');
  child.stdin.end();
  assert.deepEqual(await once(child, 'exit'), [0, null]);
});

test('in the lifecycle suite a bad message ends the server with 1, and says which', async (t) => {
  const CASES = [
    ['{', /not JSON/],
    [line(observation('e', { time: 1 })), /not a valid/],
    [line(request('unknown')), /no scenario/],
    ['['.repeat(500), /recursion/],
    ['x'.repeat(5000), /at most 1000 bytes/],
  ];
  for (const [input, reason] of CASES) {
    const child = hooks(t, 'server', serverConfig(t, { limits: { maxMessageBytes: 1000 } }).path);
    child.stdin.write(`\n${input}\n`);
    const { code, stdout, stderr } = await finished(child);
    assert.deepEqual([code, stdout, /line 2 of stdin/.test(stderr), reason.test(stderr)], [1, '', true, true], stderr);
  }
});

test('a client that stops reading gets a bounded end', async (t) => {
  const { child } = await stdioServer(t, { limits: { readTimeoutMs: 200 } });
  child.stdout.pause();
  child.stdin.write(line(observation('held')).repeat(3000));
  assert.deepEqual(await once(child, 'exit'), [1, null]);
});

test('a configuration can come through a pipe', async (t) => {
  const { readinessFile, path } = serverConfig(t);
  const script = '"$0" "$1" hooks server --config <(cat "$2") </dev/null';
  const { code, stderr } = await finished(spawn('bash', ['-c', script, process.execPath, CLI, path]));
  assert.deepEqual([code, existsSync(readinessFile)], [0, true], stderr);
});

const ENDINGS = {
  finishes: { steps: [], code: 0 },
  'fails a step': { steps: [{ op: 'receive', slot: 'none' }], code: 1 },
  'waits in vain': { steps: [{ op: 'wait', key: 'a' }], watchdogMs: 1000, code: 1 },
  'is killed': { steps: [{ op: 'wait', key: 'a' }], code: null },
};
for (const [name, { steps, watchdogMs, code }] of Object.entries(ENDINGS)) {
  test(`a server that ignores its input's end is reaped when the client ${name}`, { timeout: 60_000 }, async (t) => {
    const scenarios = { version: 1, scenarios: [{ ...HELD.scenarios[0], steps }] };
    const [server, childPidFile] = [serverConfig(t), join(folder(t), 'pid.json')];
    const serverCommand = ['sh', '-c', '"$@"; exec sleep 600', 'stubborn', process.execPath, CLI, 'hooks', 'server'];
    const client = hooks(
      t,
      'client',
      jsonFile(t, {
        transport: 'stdio',
        scenarioFile: jsonFile(t, scenarios),
        serverCommand,
        serverConfig: server.path,
        childPidFile,
        watchdogMs,
      }),
    );
    const exited = once(client, 'exit');
    await eventually(t, () => existsSync(server.readinessFile));
    if (code === null) client.kill('SIGKILL');
    assert.equal((await exited)[0], code);
    const { pid } = JSON.parse(readFileSync(childPidFile, 'utf8'));
    await eventually(t, () => !livingProcesses().some(({ group }) => group === pid));
  });
}
