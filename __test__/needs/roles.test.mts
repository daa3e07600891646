import assert from 'node:assert/strict';
import { test } from 'node:test';
import { account, anApp, aNeedsProject, needing, PASSED, role } from '../support/needs.mts';

const READ_ONLY = { frontmatter: 'readOnly: true' };

test('an anonymous role has a browser of its own, which is not signed in', async (t) => {
  const app = await anApp(t);
  const needs = { user: role, visitor: { anonymous: true } };
  const project = await aNeedsProject(t, app, needs, { a: needing('user, visitor', READ_ONLY) });
  await project.requireReady();
  const { scenarios } = await project.runWith(async ({ tool }) => {
    assert.match(await tool('navigate', { url: '/account', by: 'visitor' }), /Now at .*\/login/);
    await tool('navigate', { url: '/account', by: 'user' });
    await tool('expect', { text: 'Hello ${user.name}', by: 'user', expectation: 1 });
    return PASSED;
  });
  assert.match(scenarios[0].attempts.at(-1).worker.recording, /^recorded/);
});

test('a short id is recorded by its name, in a URL and where the worker wrote that name', async (t) => {
  const app = await anApp(t, { '/page': '<a href=/>Page 7</a>' });
  const user = { ...account, exists: { http: { ...account.exists.http, save: { id: '/id' } } } };
  const project = await aNeedsProject(t, app, { user }, { a: needing('user', READ_ONLY) });
  await project.requireReady();
  await project.runWith(async ({ tool }) => {
    await tool('navigate', { url: '/page?of=7' });
    await tool('click', { target: 'link "Page ${user.id}"' });
    await tool('expect', { text: 'Anything', expectation: 1 });
    return PASSED;
  });
  assert.match(project.read('scenarios/a.recording.yaml'), /\/page\?of=\$\{user.id}[^]*"Page \$\{user.id}"/);
});

test('a role can send its own cookies while it signs in', async (t) => {
  const user = {
    ...role,
    signIn: [...role.signIn, { http: { by: 'self', url: '/account', contains: '${self.name}' } }],
  };
  await (await aNeedsProject(t, await anApp(t), { user }, { a: needing('user') })).requireReady();
});
