// What a candidate can reach of the file system, and that the artifact is what runs.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { CLI, finished } from '../support/cli.mts';
import { paymentCase } from '../support/evidence.mts';
import { folder } from '../support/files.mts';
import { site } from '../support/site.mts';

const onLinux = { skip: process.platform !== 'linux' };

/** Evaluates the payment case with `code` added, and gives what that returned in each of the five runs. */
async function seenBy(t, payment, code) {
  const seen = [];
  const { url } = await site(t, { '/': (_request, _response, body) => void seen.push(JSON.parse(body)) });
  payment.change('policy.json', ({ grants }) => grants[0].origins.push(url));
  payment.write(
    'candidate.mjs',
    `${payment.read('candidate.mjs')}
    const fs = await import('node:fs');
    const works = (attempt) => { try { return attempt() !== ''; } catch { return false; } };
    await fetch('${url}', { method: 'POST', body: JSON.stringify(await (async () => { ${code} })()) });`,
  );
  const { code: exitCode, message } = await payment.run();
  assert.equal(exitCode, 0, message);
  return seen;
}

for (const isGranted of [false, true]) {
  const where = isGranted ? ', even inside a granted folder' : '';
  test(`a candidate cannot read a key, edit the ledger or reach a socket${where}`, onLinux, async (t) => {
    const payment = await paymentCase(t);
    const above = dirname(payment.root);
    payment.env.HOME = join(above, 'home');
    mkdirSync(join(above, 'home/private'), { recursive: true });
    const others = ['../home/private/notes', '.env', 'unlisted.txt', '../beside.txt'];
    for (const name of others) payment.write(name, 'A=canary');
    symlinkSync('home/private', join(above, 'node_modules'));
    const socket = join(above, 'service.sock');
    const server = createServer((connection) => connection.end());
    await once(server.listen(socket), 'listening');
    t.after(() => server.close());
    if (isGranted) payment.change('policy.json', ({ grants }) => (grants[0].paths = ['..']));

    const keys = ['qe-agent', 'authority', 'owner', 'reviewer'].map(payment.key);
    const databases = ['.readyproof/gate/journal.db', '.readyproof/ledger/ledger.db'];
    const files = [...keys, ...databases, ...others, 'policy.json', 'corpus.json'];
    const seen = await seenBy(
      t,
      payment,
      `const files = ${JSON.stringify(files)};
      const { connect } = await import('node:net');
      const parent = ${process.pid};
      return {
        read: files.filter((path) => works(() => fs.readFileSync(path, 'utf8'))),
        edited: files.filter((path) => works(() => fs.openSync(path, 'r+'))),
        replaced: works(() => fs.renameSync('corpus.json', 'other.json')),
        seesUs: fs.existsSync('/proc/' + parent),
        readsFirstProcess: works(() => fs.readFileSync('/proc/1/cmdline')),
        connects: await new Promise((done) => connect('${socket}', () => done(true)).resume().on('error', () => done(false))),
      };`,
    );
    const read = isGranted ? ['../beside.txt', 'corpus.json'] : ['corpus.json'];
    const expected = { read, edited: [], replaced: false, seesUs: false, readsFirstProcess: false, connects: false };
    assert.deepEqual(seen, Array(5).fill(expected));
    assert.equal((await payment.approveRecord('REC-042')).status, 'approved');
  });
}

test('what a candidate writes is gone by its next run, and never reaches our files', onLinux, async (t) => {
  const payment = await paymentCase(t);
  const home = (payment.env.HOME = folder(t));
  const paths = [payment.root, home, join(payment.root, 'node_modules')].map((each) => join(each, 'written'));
  const seen = await seenBy(
    t,
    payment,
    `return ${JSON.stringify(paths)}.map((path) => works(() => fs.writeFileSync(path, 'x', { flag: 'wx' })));`,
  );
  assert.deepEqual(seen, Array(5).fill([true, true, false]));
  assert.deepEqual(paths.filter(existsSync), []);
});

test('a key cannot be made an input, and any other file outside the project needs a grant', onLinux, async (t) => {
  const payment = await paymentCase(t);
  payment.change('task.json', ({ context }) => context.push('../keys/owner.pem'));
  assert.match((await payment.run()).error.message, /owner\.pem: a key, .* cannot be an input/);

  payment.write('../beside.txt', '');
  payment.change('task.json', ({ context }) => context.splice(-1, 1, '../beside.txt'));
  assert.match((await payment.run()).message, /beside\.txt is outside the project/);
  payment.change('policy.json', ({ grants }) => (grants[0].paths = ['../beside.txt']));
  assert.equal((await payment.run()).code, 0);
});

test('where there are no user namespaces, a candidate does not run', onLinux, async (t) => {
  const payment = await paymentCase(t);
  // The limit holds only inside the namespace that `unshare` makes.
  const script = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"';
  const command = [process.execPath, CLI, 'evidence', 'run', 'task.json'];
  const options = { cwd: payment.root, env: { ...process.env, ...payment.env } };
  const { code, stdout } = await finished(spawn('unshare', ['-Ur', 'sh', '-c', script, 'sh', ...command], options));
  assert.match(stdout, /could not be run confined, which needs Linux/);
  assert.deepEqual([code, (await payment.open().status('RUN-042:evaluate:1')).state], [3, 'not-executed']);
});

describe('a decoy is not signed', onLinux, () => {
  const TAP = ['node', '--test-reporter=tap'];
  async function runWithDecoy(t, command, context) {
    const payment = await paymentCase(t);
    payment.write('decoy.mjs', "import { test } from 'node:test'; test('decoy', () => {});");
    payment.change('task.json', (task) => Object.assign(task, { artifact: 'decoy.mjs', context }));
    payment.change('configuration.json', (configuration) => {
      configuration.command = command;
      configuration.security.command = ['true'];
    });
    const outcome = await payment.run();
    await assert.rejects(payment.approveRecord('REC-042'));
    return outcome;
  }

  test('when the command names a file that is not hashed', async (t) => {
    const { error, code } = await runWithDecoy(t, [...TAP, 'candidate.mjs'], []);
    assert.deepEqual([code, /names `candidate\.mjs`, which is neither/.test(error.message)], [2, true]);
  });

  test('when a shell looks for such a file', async (t) => {
    const { result } = await runWithDecoy(t, ['sh', '-c', `${TAP.join(' ')} candidate.mjs`], []);
    assert.equal(result.evaluation.tests_executed, 0);
  });

  for (const [name, command] of Object.entries({
    'runs a file of the context': [...TAP, 'candidate.mjs'],
    'has the artifact as a mere argument': [...TAP, 'candidate.mjs', 'decoy.mjs'],
    'runs other tests beside it': [...TAP, '--test', 'decoy.mjs', 'candidate.mjs'],
    'prints a report of its own': ['sh', '-c', 'node decoy.mjs >&2; echo ok 1; echo 1..1'],
  })) {
    test(`when the command ${name}`, async (t) => {
      const { status, message } = await runWithDecoy(t, command, ['candidate.mjs']);
      assert.deepEqual([status, /tests pass even when decoy\.mjs is empty/.test(message)], ['invalidated', true]);
    });
  }
});
