import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { integer, sample } from 'fast-check';
import {
  account,
  admin,
  ADMIN_TOKEN,
  anApp,
  aNeedsProject,
  BRIEFLY,
  needing,
  PASSED,
  role,
  status,
} from '../support/needs.mts';
import { redirectTo } from '../support/site.mts';

/** Starts the command, and ends it by that signal when the application gets a request of that method. */
async function endAt(app, project, method, signal = 'SIGKILL') {
  const child = project.start('verify');
  const exited = once(child, 'exit');
  app.intercept[method] = async (_, response) => {
    delete app.intercept[method];
    child.kill(signal);
    await exited;
    if (method === 'DELETE') response.writeHead(500);
  };
  await exited;
}

test('only a good answer that lacks the data shows that it is gone', async (t) => {
  const hangUp = (request, response) => void (response.writeHead(200), request.socket.destroy());
  const saying = (text) => (_, response) => (response.writeHead(200), text);
  const absent = { 404: status(404), 410: status(410), lacking: saying('{}') };
  const unclear = { 401: status(401), 403: status(403), 500: status(500), 302: redirectTo('/login'), hangUp };
  const answers = { ...absent, ...unclear, html: saying('<h1>Sign in</h1>') };
  const app = await anApp(t);
  app.intercept.GET = (request, response, name) => (app.users.has(name) ? undefined : answers[name](request, response));
  const exists = { http: { ...account.exists.http, has: { '/id': 7 } } };
  const each = (make) => Object.fromEntries(Object.keys(answers).map((name) => [`n${name}`, make(name)]));
  const needs = each((name) => ({ ...account, ...BRIEFLY, values: { name }, exists }));
  const project = await aNeedsProject(
    t,
    app,
    needs,
    each((name) => needing(`n${name}`)),
  );
  const said = await project.verify();
  for (const name of Object.keys(answers))
    assert.match(said[`n${name}`], name in absent ? /^observed-ready$/ : /^blocked.*cannot be seen to be gone/, name);
});

test('a command shows absence by its own no, and not by a crash', async (t) => {
  const node = (script) => ({ command: [process.execPath, '-e', script] });
  const file = (name, ifGone) => ({
    ...BRIEFLY,
    create: node(`fs.writeFileSync('${name}', '')`),
    exists: node(`if (!fs.existsSync('${name}')) ${ifGone}`),
    remove: node(`fs.rmSync('${name}')`),
  });
  const needs = { no: file('no', 'process.exit(1)'), crash: file('crash', 'process.kill(process.pid, 9)') };
  const said = await (
    await aNeedsProject(t, await anApp(t), needs, { a: needing('no'), b: needing('crash') })
  ).verify();
  assert.equal(said.a, 'observed-ready');
  assert.match(said.b, /^blocked.*cannot be seen to be gone/);
});

test('what stays blocks a run too, for each kind of need, and is owed until it is swept', async (t) => {
  const app = await anApp(t);
  const { remove: _, ...unremoved } = { ...account, ...BRIEFLY };
  const needs = {
    own: { ...account, ...BRIEFLY },
    shared: { ...account, ...BRIEFLY, scope: 'run' },
    orphan: { ...unremoved, needs: ['own'] },
    kept: { ...unremoved, keep: true, values: { name: 'kept' } },
  };
  const scenarios = Object.fromEntries(Object.keys(needs).map((name) => [name, needing(name)]));
  const project = await aNeedsProject(t, app, needs, scenarios);
  const { orphan, ...others } = await project.verify();
  assert.match(orphan, /^blocked.*`orphan`: `exists` still holds/);
  assert.deepEqual(new Set(Object.values(others)), new Set(['observed-ready']));
  const forgotten = await project.json('sweep', '--forget');
  assert.deepEqual([...app.users.keys()].sort(), ['kept', forgotten.left[0].values.name]);
  assert.match((await project.cli('sweep')).stdout, /Nothing is owed/);

  app.users.clear();
  app.intercept.DELETE = status(204);
  const ran = await project.runWith(() => {}, '--id=own', '--id=shared');
  assert.match(JSON.stringify(ran.scenarios[0]), /`own`: `exists` still holds/);
  assert.match(ran.problems.join(), /`shared`: `exists` still holds/);
  assert.equal(ran.owed, 2);
  assert.match((await project.verify('--id=shared')).shared, /^blocked.*`exists` still holds/);
  assert.deepEqual([(await project.json('sweep')).code, app.users.size], [3, 3]);
  delete app.intercept.DELETE;
  assert.deepEqual([(await project.json('sweep')).code, app.users.size], [0, 0]);
});

test('what a killed command made is swept, but only under an approval and on its own server', async (t) => {
  const [app, other] = [await anApp(t), await anApp(t)];
  const project = await aNeedsProject(t, app, { account }, { a: needing('account') });
  await endAt(app, project, 'POST');
  const owed = join(project.root, '.readyproof/owed');
  appendFileSync(join(owed, readdirSync(owed)[0]), '{"settled":{"sco');
  assert.match((await project.cli('doctor')).stdout, /readyproof sweep/);
  assert.match((await project.cli('verify')).stdout, /readyproof sweep/);
  async function refusal() {
    const { code, left } = await project.json('sweep');
    assert.deepEqual([code, app.users.size, other.hits], [3, 1, []]);
    return left[0].problem;
  }

  project.env.BASE_URL = other.url;
  await project.approve();
  assert.match(await refusal(), /sweep with that as the base URL/);
  project.env.BASE_URL = app.url;
  await project.approve();
  project.edit('readyproof.yaml', 'qa-', 'renamed-');
  assert.match(await refusal(), /no approved scenario has this need/);
  await project.approve();
  project.env.ADMIN_TOKEN = 'revoked';
  assert.match(await refusal(), /401/);
  project.env.ADMIN_TOKEN = ADMIN_TOKEN;
  assert.deepEqual([(await project.json('sweep')).code, app.users.size, readdirSync(owed)], [0, 0, []]);
});

test('a sweep leaves a live run’s data alone, and removes by what a dead one saved', async (t) => {
  const app = await anApp(t);
  const create = { http: { ...account.create.http, save: { found: '/name' } } };
  const remove = { http: { ...account.remove.http, url: '/user?name=${self.found}' } };
  const project = await aNeedsProject(t, app, { account: { ...account, create, remove } }, { a: needing('account') });
  await endAt(app, project, 'DELETE');
  await project.requireReady();
  await project.runWith(async ({ brief }) => {
    const { removed, liveRuns, code } = await project.json('sweep');
    assert.deepEqual([removed.length, liveRuns, code], [1, 1, 0]);
    assert.deepEqual([...app.users.keys()], [brief.values['account.name']]);
  });
  assert.equal(app.users.size, 0);
});

test('data that was there before is not removed', async (t) => {
  const app = await anApp(t);
  app.users.set('ann', 'her own');
  const ann = { ...account, values: { name: 'ann' } };
  const project = await aNeedsProject(t, app, { ann }, { a: needing('ann') });
  assert.match((await project.verify()).a, /^blocked.*`ann`: `exists` holds before `create`/);
  assert.deepEqual([(await project.cli('sweep')).code, app.changes], [0, []]);
});

test('Ctrl-C removes what has been made', async (t) => {
  const app = await anApp(t);
  const project = await aNeedsProject(t, app, { account }, { a: needing('account') });
  await endAt(app, project, 'GET', 'SIGINT');
  assert.deepEqual([app.changes.length, app.users.size], [2, 0]);
});

test('a page that leads elsewhere shows no absence, in a sweep either', async (t) => {
  let isLocked = false;
  const app = await anApp(t, {
    '/list': (request, response) =>
      isLocked ? redirectTo('/login')(request, response) : `<h1>Users</h1>${[...app.users.keys()].join(' ')}`,
  });
  const listed = { ...account, ...BRIEFLY, exists: [{ navigate: '/list' }, { expect: '${self.name}' }] };
  const project = await aNeedsProject(t, app, { listed }, { a: needing('listed') });
  await endAt(app, project, 'POST');
  app.intercept.DELETE = (_, response) => void ((isLocked = true), response.writeHead(204));
  assert.match((await project.verify()).a, /^blocked.*another page/);
  assert.deepEqual([(await project.json('sweep')).left.length, app.users.size], [2, 2]);

  isLocked = false;
  delete app.intercept.DELETE;
  assert.deepEqual([(await project.json('sweep')).code, app.users.size], [0, 0]);
});

test('a 404 shows nothing to a role that has been signed out', async (t) => {
  let hasNote = false;
  const app = await anApp(t, {
    '/note'(request, response) {
      if (request.method === 'POST') hasNote = true;
      if (!app.userOf(request) || !hasNote) response.writeHead(404);
      else if (request.method === 'DELETE') hasNote = false;
    },
  });
  const call = (method) => ({ http: { by: 'owner', method, url: '/note' } });
  const note = { needs: ['owner'], create: call('POST'), exists: call('GET'), remove: call('DELETE') };
  const project = await aNeedsProject(t, app, { owner: role, note }, { a: needing('owner, note') });
  await project.requireReady();
  const { scenarios, owed } = await project.runWith(() => app.sessions.clear());
  assert.match(JSON.stringify(scenarios), /`note`: it cannot be seen to be gone, since `owner` is signed out/);
  assert.deepEqual([hasNote, owed], [true, 1]);
});

test('a kill at any request leaves nothing that a sweep does not remove', async (t) => {
  const app = await anApp(t);
  const needs = { shared: { ...account, scope: 'run' }, own: { ...account, needs: ['shared'] } };
  const project = await aNeedsProject(t, app, needs, { a: needing('own'), b: needing('own') });
  let killsThatLeftData = 0;
  for (const moment of sample(integer({ min: 1, max: 16 }), { seed: 12, numRuns: 5 })) {
    const child = project.start('verify');
    const exited = once(child, 'exit');
    let requests = 0;
    const count = () => (++requests === moment ? (child.kill('SIGKILL'), exited) : undefined);
    app.intercept = { GET: count, POST: count, DELETE: count };
    assert.deepEqual(await exited, [null, 'SIGKILL']);
    app.intercept = {};
    if (app.users.size > 0) killsThatLeftData++;
    assert.deepEqual([(await project.cli('sweep')).code, app.users.size], [0, 0], `at request ${moment}`);
  }
  assert.ok(killsThatLeftData > 0);
});

test('what `exists` never found stays owed, until the need is mended', async (t) => {
  const app = await anApp(t);
  const find = { http: { ...account.exists.http, save: { id: '/wrong' } } };
  const needs = { user: { ...account, ...BRIEFLY, exists: find, remove: [find, account.remove] } };
  const project = await aNeedsProject(t, app, needs, { a: needing('user') });
  assert.match((await project.verify()).a, /private log has what it read[^]*may be left/);
  assert.deepEqual([(await project.cli('sweep')).code, app.users.size], [3, 1]);

  project.edit('readyproof.yaml', /\/wrong/g, '/id');
  await project.approve();
  assert.deepEqual([(await project.cli('sweep')).code, app.users.size], [0, 0]);
});

test('what the scenario makes is made by `create` only in `verify`, and removed in `run` too', async (t) => {
  const app = await anApp(t);
  const needs = { admin: { ...admin, probe: { http: '/echo' } }, user: { ...account, madeByScenario: true } };
  const project = await aNeedsProject(t, app, needs, { a: needing('admin, user', { frontmatter: 'executor: api' }) });
  await project.requireReady();
  const url = '/user?name=${user.name}';
  const { scenarios } = await project.runWith(async ({ tool }) => {
    assert.equal(app.users.size, 0);
    await tool('http', { url, method: 'POST', json: {} });
    await tool('http', { url, has: { '/id': 7 }, expectation: 1 });
    return PASSED;
  });
  // One user each in the verification, the performance and the confirmation. The control drops its request.
  assert.deepEqual([scenarios[0].status, app.users.size, app.changes.length], ['passed', 0, 6]);
});
