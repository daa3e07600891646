import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { sessionPage } from 'readyproof';
import { projectIn } from './support/cli.mts';
import { startDjango } from './support/django.mts';
import { folder } from './support/files.mts';
import { readPage } from './support/manual.mts';
import { aBinding, approveAndVerify, aRequest, aTest, hooks, SECRET, statuses } from './support/scripted.mts';
import { browser } from './support/site.mts';

const request = aRequest(
  {
    evidence: ['screenshot'],
    hooks: { beforeEach: hooks('logIn'), afterEach: hooks('deleteGroup') },
    tests: [aTest('groups')],
  },
  [
    aBinding('account', 'authentication', { hook: { phase: 'beforeEach', id: 'logIn' } }),
    aBinding('create', 'action'),
    aBinding('find', 'lookup'),
    aBinding('gone', 'cleanup', { hook: { phase: 'afterEach', id: 'deleteGroup' } }),
  ],
);

function adminHost(runtime, django, password) {
  async function search({ session, attemptId }) {
    const page = sessionPage(session);
    await page.goto(`${django.url}/admin/auth/group/?q=${attemptId}`);
    return (await page.evaluate('document.querySelector("#result_list tbody a")?.textContent')) === attemptId;
  }
  const functions = {
    async logIn({ session }) {
      const page = sessionPage(session);
      await page.goto(`${django.url}/admin/`);
      await page.fill('#id_username', 'qa');
      await page.fill('#id_password', password);
      await page.click('[type=submit]');
    },
    async deleteGroup({ packet, session }) {
      if (!(await search(packet))) return;
      const page = sessionPage(session);
      await page.check('.action-select');
      await page.select('[name=action]', 'delete_selected');
      await page.click('button[name=index]');
      await page.click('#content [type=submit]');
      await page.waitForText('Successfully deleted 1 group.');
    },
  };
  const probes = {
    account: async ({ session }) =>
      (await sessionPage(session).request('/admin/')).body.includes('<strong>qa</strong>'),
    async create({ session, attemptId }) {
      const page = sessionPage(session);
      await page.goto('/admin/auth/group/add/');
      await page.fill('#id_name', attemptId);
      await page.click('[name=_save]');
      return (await page.text('.messagelist')).includes('added successfully');
    },
    find: search,
    gone: async ({ attemptId }) => (await django.evaluate(`Group.objects.filter(name="${attemptId}").count()`)) === '0',
  };
  return { runtime, functions, mechanisms: ['api'], probe: (packet, { id }) => probes[id](packet) };
}

test('Django’s admin site', async (t) => {
  const django = await startDjango(t, { username: 'qa', password: SECRET });
  const runtime = browser(t, { origins: [django.url] });

  await t.test('logging in, creating, finding and deleting a record is observed ready', async () => {
    const { review } = await approveAndVerify(request, adminHost(runtime, django, SECRET), { onError: console.error });
    assert.deepEqual(review.scenarios, [{ testId: 'groups', status: 'observed-ready', reasons: [] }]);
    const additionThenDeletion = '[1, 3]';
    assert.equal(
      await django.evaluate('[entry.action_flag for entry in LogEntry.objects.order_by("id")]'),
      additionThenDeletion,
    );
  });

  await t.test('a wrong password is blocked', async () => {
    const { review } = await approveAndVerify(request, adminHost(runtime, django, 'wrong'));
    assert.deepEqual([statuses(review), review.scenarios[0].reasons[0].bindingId], [['blocked'], 'account']);
  });

  const guide = readPage('docs/onboarding.md').blocks;
  const env = { APP_USER: 'qa', APP_PASSWORD: SECRET };
  const project = Object.assign(projectIn(django.cwd), { env });
  const ready = (testId) => [{ testId, status: 'observed-ready', reasons: [] }];
  const onThisServer = (text) => text.replace('http://127.0.0.1:8000', django.url);

  await t.test('the guide leads from `init --url` to observed-ready', async () => {
    assert.equal((await project.cli('init', '--url', `${django.url}/admin/`)).stderr, '');
    assert.deepEqual((await project.approveAndVerify()).scenarios, ready('signed-in'));

    const written = project.read('readyproof.yaml');
    rmSync(join(project.root, 'scenarios/signed-in.md'));
    for (const { file, text } of guide.filter((block) => block.file)) {
      mkdirSync(dirname(join(project.root, file)), { recursive: true });
      project.write(file, onThisServer(text));
    }
    assert.equal(project.read('readyproof.yaml').slice(0, written.length), written);
    assert.deepEqual((await project.approveAndVerify()).scenarios, ready('rename-group'));
  });

  await t.test('the guide’s recording replays and passes the control, which leaves no group behind', async () => {
    const { code, stdout } = await project.cli('run');
    assert.equal(code, 0, stdout);
    assert.ok(stdout.includes(guide.find(({ text }) => text.includes('replayed')).text), stdout);
    assert.match(project.read('scenarios/rename-group.recording.yaml'), /^control: /);
    assert.equal(await django.evaluate('Group.objects.count()'), '0');
  });

  await t.test('the guide’s CI job passes with only what was committed', async (t) => {
    const git = (...args) => execFileSync('git', args, { cwd: project.root, stdio: 'pipe' });
    const checkout = Object.assign(projectIn(folder(t)), { env });
    git('init');
    git('add', '.');
    git('checkout-index', '--all', `--prefix=${checkout.root}/`);
    const { text } = guide.find(({ file }) => file?.startsWith('.github/'));
    const outputs = [];
    for (const [, command] of text.matchAll(/npx readyproof (.*)/g)) {
      const { code, stdout, stderr } = await checkout.cli(...command.split(' '));
      assert.equal(code, 0, stdout + stderr);
      outputs.push(stdout);
    }
    assert.match(outputs.at(-1), /passed +replayed/);
  });

  await t.test('the README’s project is ready too', async (t) => {
    const { blocks } = readPage('README.md');
    const written = (language) => blocks.find((block) => block.language === language).text;
    const files = {
      'readyproof.yaml': onThisServer(written('yaml')).replaceAll('tester', 'qa'),
      'scenarios/rename-group.md': written('markdown'),
    };
    const { scenarios } = await Object.assign(projectIn(folder(t, files)), { env }).approveAndVerify();
    assert.deepEqual(scenarios, ready('rename-group'));
  });

  await t.test('the guide’s bug fails the replay', async () => {
    project.write(
      'office/urls.py',
      project.read('office/urls.py') + guide.find((block) => block.language === 'python').text,
    );
    await django.restart();
    const { code, stdout } = await project.cli('run');
    assert.equal(code, 1, stdout);
    assert.match(stdout, /not met: The list of groups shows/);
  });
});
