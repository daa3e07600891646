// Commands that could wait for ever, or go on with nobody to stop them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { openProject } from 'readyproof';
import { openEvidence } from 'readyproof/evidence';
import { aProject, CLI, finished, projectFile, scenarioFile } from '../support/cli.mts';
import { aChain, anAction, never, policyFile } from '../support/evidence.mts';
import { barrier } from '../support/scripted.mts';
import { site } from '../support/site.mts';

describe('a host whose import never ends has a deadline', () => {
  const HOSTS = {
    waiting: 'await new Promise(() => setInterval(() => {}, 1000));',
    'waiting for nothing': 'await new Promise(() => {});',
    spinning: 'for (;;);',
  };
  for (const [name, start] of Object.entries(HOSTS)) {
    test(name, async (t) => {
      const project = aProject(t, { hostTimeoutMs: 300 }, { 'host.mjs': `${start} export const probe = () => true;` });
      const { code, error } = await project.approveAndVerify();
      assert.deepEqual([code, error.code], [2, 'HOST_FAILED']);
      assert.match(error.message, /within 300 ms.*`hostTimeoutMs`/);
    });
  }

  test('which is no part of the review', (t) => {
    const reviewOf = (settings) => openProject(aProject(t, settings).root).inspect().batches[0].review;
    assert.deepEqual(reviewOf({ hostTimeoutMs: 300 }), reviewOf({}));
  });
});

describe('a database that another process has locked', () => {
  const HOLD = `import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript(sys.argv[2] + "; BEGIN EXCLUSIVE")
print(flush=True)
sys.stdin.read()`;
  /** Gives the function that lets go of it. */
  async function lock(t, { root }, file, pragma = '') {
    const holder = spawn('python3', ['-c', HOLD, join(root, '.readyproof', file), pragma]);
    t.after(() => holder.kill());
    await once(holder.stdout, 'data');
    return () => holder.stdin.end();
  }
  /** A gated project that is ready, and whose databases have been used by a process that has ended. */
  async function usedProject(t) {
    const project = await aChain(t, {}, JSON.parse(projectFile({ worker: { command: ['touch', 'ran'] } })));
    mkdirSync(join(project.root, 'scenarios'));
    project.write('scenarios/a.md', scenarioFile());
    project.write('host.mjs', 'export const probe = () => true;');
    project.write('policy.json', policyFile(1, 'pay', 'run-scenario'));
    await project.approveAndVerify();
    await project.cli('report');
    return project;
  }

  for (const file of ['gate/journal.db', 'ledger/ledger.db']) {
    test(`${file} is named while calls wait, other work goes on, and they end when it is free`, async (t) => {
      const project = await usedProject(t);
      const release = await lock(t, project, file);
      const told = barrier();
      const evidence = openEvidence(project.config, { onWait: told.open });
      // More of them than the addon has threads.
      const calls = [1, 2, 3, 4, 5, 6].map((sequence) => evidence.perform(anAction({ sequence }), () => {}));
      assert.equal(await told.opened, `Waiting: another process has locked ${join(project.root, '.readyproof', file)}`);
      assert.equal((await openProject(project.root).verify()).exitCode, 0);
      assert.ok(existsSync(openProject(project.root).report()));
      release();
      assert.deepEqual([...new Set((await Promise.all(calls)).map(({ status }) => status))], ['held-for-human-review']);
    });

    test(`Ctrl-C ends the wait of \`run\` for ${file}, and nothing runs`, async (t) => {
      const project = await usedProject(t);
      await lock(t, project, file);
      const running = project.start('run', '--json');
      for await (const line of createInterface(running.stderr)) if (line.includes(file)) break;
      running.kill('SIGINT');
      const [stdout, [code]] = await Promise.all([text(running.stdout), once(running, 'exit')]);
      assert.deepEqual([code, JSON.parse(stdout).error.code], [3, 'INTERRUPTED']);
      assert.equal(existsSync(join(project.root, 'ran')), false);
    });
  }

  test('if not even readers are let in, opening does not wait, and a signal ends a call', async (t) => {
    const project = await usedProject(t);
    await lock(t, project, 'gate/journal.db', 'PRAGMA locking_mode = EXCLUSIVE');
    const stopping = new AbortController();
    const evidence = openEvidence(project.config, { signal: stopping.signal, onWait: () => stopping.abort() });
    await assert.rejects(evidence.perform(anAction(), never), { code: 'INTERRUPTED' });
    assert.throws(() => openProject(project.root).report(), {
      code: 'LEDGER_UNAVAILABLE',
      message: /journal\.db locked/,
    });
  });
});

describe('when the program that started it ends', () => {
  /** Its probe waits at a server of ours until it is released or aborted. */
  async function heldProject(t) {
    const [arrived, released] = [barrier(), barrier()];
    const server = await site(t, { '/probe': () => (arrived.open(), released.opened) });
    const project = aProject(
      t,
      {},
      {
        'package.json': JSON.stringify({ scripts: { nested: 'npx --no -- readyproof verify' } }),
        'host.mjs': `export const probe = async (_, __, { signal }) => (await fetch('${server.url}/probe', { signal })).ok;
          export const down = () => fetch('${server.url}/cleanup');`,
        'scenarios/a.md': scenarioFile(
          'executor: api\ntimeoutMs: 500000\nhooks: { afterEach: [{ id: d, function: down }] }',
        ),
      },
    );
    mkdirSync(join(project.root, 'node_modules/.bin'));
    symlinkSync(CLI, join(project.root, 'node_modules/.bin/readyproof'));
    await project.approve();
    return { cwd: project.root, hits: server.hits, arrived: arrived.opened, release: released.open };
  }

  const NODE_PARENT = `child_process.spawn('${CLI}', ['verify'], { stdio: 'inherit' })`;
  for (const [signal, program, ...args] of [
    ['SIGKILL', 'npx', '--no', '--', 'readyproof', 'verify'],
    ['SIGTERM', 'npx', '--no', '--', 'readyproof', 'verify'],
    ['SIGKILL', 'npm', 'run', 'nested'],
    ['SIGKILL', 'node', '-e', NODE_PARENT],
  ]) {
    test(`${program}, by ${signal}: it cleans up and ends`, async (t) => {
      const { cwd, hits, arrived } = await heldProject(t);
      const launcher = spawn(program, args, { cwd });
      // The streams end only when readyproof, which shares them, does.
      const ended = finished(launcher);
      await arrived;
      launcher.kill(signal);
      assert.match((await ended).stdout, /blocked +the run was cancelled/);
      assert.deepEqual(hits, ['/probe', '/cleanup']);
    });
  }

  test('a shell that put it in the background: it goes on', async (t) => {
    const { cwd, arrived, release } = await heldProject(t);
    const shell = spawn('sh', ['-c', '"$0" verify & read -r _', CLI], { cwd });
    const ended = finished(shell);
    await arrived;
    await once(shell.stdin.end() && shell, 'exit');
    // By the time that another command has noticed the end of its own parent, this one would have too.
    const other = await heldProject(t);
    const launcher = spawn('node', ['-e', NODE_PARENT], { cwd: other.cwd });
    await Promise.all([finished(launcher), other.arrived.then(() => launcher.kill('SIGKILL'))]);
    release();
    assert.match((await ended).stdout, /1 of 1 ready/);
  });
});
