import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { projectIn } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { anApp, LOGIN_FORM } from '../support/needs.mts';
import { redirectTo, site } from '../support/site.mts';

const PASSWORD = 'canary-password-31';

async function initAt(t, url, files) {
  const project = projectIn(folder(t, files));
  project.env = { APP_USER: 'ann', APP_PASSWORD: PASSWORD };
  return { project, ...(await project.cli('init', '--url', url)) };
}

test('`init --url` finds the way to a sign-in form, and its project is ready as written', async (t) => {
  const odd = LOGIN_FORM.replace('Name', '${APP_PASSWORD}').replace('Password <', `It's "secret": <`);
  const app = await anApp(t, {
    '/': (request) =>
      app.userOf(request) ?? '<header><a href="/late?state=one-time">Log in</a></header><a href=/late>Log in</a>',
    '/late': `<body><script>fetch('/').then(() => (document.body.innerHTML = ${JSON.stringify(odd)}))</script>`,
  });
  app.users.set('ann', PASSWORD);
  const { project, code, stderr } = await initAt(t, app.url);
  assert.deepEqual([code, app.sessions.size], [0, 0], stderr);
  const file = project.read('readyproof.yaml');
  assert.ok(existsSync(join(project.root, /^# yaml-language-server: \$schema=(.*)/.exec(file)[1])));
  assert.doesNotMatch(file, /canary|one-time|target: .*APP_PASSWORD/);
  assert.deepEqual((await project.approveAndVerify()).scenarios, [
    { testId: 'signed-in', status: 'observed-ready', reasons: [] },
  ]);
});

test('`init --url` writes nothing if it finds no form, would overwrite, or is given a secret', async (t) => {
  const other = await site(t, { '/': LOGIN_FORM });
  const signUp = '<form><input name=a><input type=password><input type=password></form>';
  const app = await anApp(t, { '/': signUp, '/away': redirectTo(other.url) });
  for (const [url, expected, files = {}] of [
    [app.url, /no form with a name and a password/],
    [`${app.url}/away`, RegExp(other.url)],
    [app.url.replace('//', `//ann:${PASSWORD}@`), /no credentials/],
    [`${app.url}/?token=${PASSWORD}`, /no credentials/],
    ['localhost', /http or https/],
    [`${app.url}/login`, /already has readyproof.yaml/, { 'readyproof.yaml': 'mine' }],
  ]) {
    const { project, code, stderr } = await initAt(t, url, files);
    assert.match(stderr, expected);
    assert.deepEqual([code, stderr.includes(PASSWORD)], [2, false]);
    assert.deepEqual(readdirSync(project.root), ['node_modules', ...Object.keys(files)]);
  }
  assert.deepEqual(other.hits, []);
});
