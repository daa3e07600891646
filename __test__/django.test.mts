import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { sessionPage } from 'readyproof';
import { projectIn } from './support/cli.mts';
import { startDjango } from './support/django.mts';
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

  await t.test('the onboarding guide takes it from `init --url` to observed-ready', async () => {
    const guide = readFileSync(new URL('../docs/onboarding.md', import.meta.url), 'utf8');
    const project = Object.assign(projectIn(django.cwd), { env: { APP_USER: 'qa', APP_PASSWORD: SECRET } });
    const ready = (testId) => ({ testId, status: 'observed-ready', reasons: [] });
    assert.equal((await project.cli('init', '--url', `${django.url}/admin/`)).stderr, '');
    assert.deepEqual((await project.approveAndVerify()).scenarios, [ready('signed-in')]);

    const written = project.read('readyproof.yaml');
    for (const [, name, content] of guide.matchAll(/^`([\w./-]+)`\n\n```\w+\n([^]*?)^```/gm))
      project.write(name, content.replace('http://127.0.0.1:8000', django.url));
    assert.equal(project.read('readyproof.yaml').slice(0, written.length), written);
    assert.deepEqual((await project.approveAndVerify()).scenarios, [ready('rename-group'), ready('signed-in')]);
    assert.equal(await django.evaluate('Group.objects.count()'), '0');
  });
});
