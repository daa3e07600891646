// Data that is still there must not be struck from the record.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { account, anApp, aNeedsProject, BRIEFLY, needing, role } from '../support/needs.mts';

test('when `exists` and `remove` both ask for the wrong thing', async (t) => {
  const app = await anApp(t);
  const astray = (step) => ({ http: { ...step.http, url: '/user?name=not-${self.name}' } });
  const user = { ...account, ...BRIEFLY, exists: astray(account.exists), remove: astray(account.remove) };
  const project = await aNeedsProject(t, app, { user }, { a: needing('user') });
  assert.match((await project.verify()).a, /may be left/);
  assert.deepEqual([(await project.cli('sweep')).code, app.users.size], [3, 1]);
});

test('when the scripts of `remove` and `exists` both throw', async (t) => {
  const node = (script) => ({ command: [process.execPath, '-e', script] });
  const file = {
    ...BRIEFLY,
    create: node("fs.writeFileSync('made', '')"),
    exists: node("if (fs.existsSync('down')) throw new Error('down'); process.exit(fs.existsSync('made') ? 0 : 1)"),
    remove: node("fs.writeFileSync('down', ''); throw new Error('down')"),
  };
  const project = await aNeedsProject(t, await anApp(t), { file }, { a: needing('file') });
  assert.match((await project.verify()).a, /^blocked.*`remove`, step 1/);
  assert.equal((await project.cli('sweep')).code, 3);
});

test('when only a role that has been removed could see it', async (t) => {
  const app = await anApp(t, {
    '/note': (request, response) => void (app.users.has(app.userOf(request)) || response.writeHead(404)),
  });
  const call = (method) => ({ http: { by: 'owner', method, url: '/note' } });
  const note = { needs: ['owner'], create: call('POST'), exists: call('GET') };
  const project = await aNeedsProject(t, app, { owner: role, note }, { a: needing('note') });
  assert.match((await project.verify()).a, /^blocked.*`owner` has been removed by then/);
});

test('when Ctrl-C comes while `create` is waiting for its answer', async (t) => {
  const app = await anApp(t);
  const project = await aNeedsProject(t, app, { account }, { a: needing('account') });
  const child = project.start('verify');
  const exited = once(child, 'exit');
  const made = new Promise((resolve) => {
    app.intercept.POST = async (request) => {
      child.kill('SIGINT');
      // A command that gives the request up hangs up, and has cleaned up and ended before the user is made.
      const hasHungUp = once(request.socket, 'close', { signal: AbortSignal.timeout(1000) });
      await hasHungUp.then(() => exited).catch(() => {});
      resolve();
    };
  });
  await Promise.all([exited, made]);
  await new Promise(setImmediate);
  assert.deepEqual([app.changes.length, app.users.size], [2, 0]);
});
