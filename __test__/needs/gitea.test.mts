// The Gitea project with each power taken away in turn. `npm run example:gitea` has it with all of them.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startGitea } from '../../fixtures/gitea/servers.mts';
import { fixtureProject, projectIn } from '../support/cli.mts';
import { folder } from '../support/files.mts';

const [gitea, mailless] = await Promise.all([startGitea(), startGitea({ sendsMail: false })]);
after(() => Promise.all([gitea.close(), mailless.close()]));

const WITH_NO_ROLE = ['open-issue-by-api', 'push-commit', 'reset-password'];

function projectOn(t, server) {
  return Object.assign(fixtureProject(t, 'gitea'), { env: { ...server.variables } });
}

/** Each scenario that `isBlocked` must be, for a reason that names the need. The others must be ready. */
async function requireBlocked(project, need, isBlocked) {
  const { scenarios } = await project.approveAndVerify();
  assert.equal(scenarios.length, 10);
  for (const { testId, status, reasons } of scenarios) {
    const said = `${testId} is ${status}: ${reasons[0]?.message}`;
    assert.match(said, isBlocked(testId) ? RegExp(`is blocked: .*\`${need}\``) : /is observed-ready/);
  }
}

test('a wrong password blocks those that sign in', async (t) => {
  const project = projectOn(t, gitea);
  project.edit('readyproof.yaml', "text: '${self.password}'", 'text: wrong');
  await requireBlocked(project, 'author', (id) => !WITH_NO_ROLE.includes(id));
  assert.deepEqual(await gitea.leftovers(), []);
});

test('a withheld token blocks all, since all have an account', async (t) => {
  const project = projectOn(t, gitea);
  project.env.ADMIN_TOKEN = '';
  await requireBlocked(project, 'admin', () => true);
});

test('mail that is switched off blocks the password reset', async (t) => {
  await requireBlocked(projectOn(t, mailless), 'mail', (id) => id === 'reset-password');
  assert.deepEqual(await mailless.leftovers(), []);
});

test('a `remove` that removes nothing blocks its scenario, and a sweep with the right one mends that', async (t) => {
  const project = projectOn(t, gitea);
  const original = project.read('readyproof.yaml');
  project.edit('readyproof.yaml', 'maintainer: *role', 'maintainer: { <<: *role, remove: { http: / } }');
  await requireBlocked(project, 'maintainer', (id) => id === 'close-issue');
  assert.equal((await gitea.leftovers()).length, 1);
  project.write('readyproof.yaml', original);
  await project.approve();
  assert.deepEqual([(await project.cli('sweep')).code, await gitea.leftovers()], [0, []]);
});

test('`init --url` follows the link to Gitea’s sign-in page', async (t) => {
  const account = { username: 'ann', email: 'ann@example.test', password: 'a long password 1' };
  await mailless.api('POST', '/admin/users', { ...account, must_change_password: false });
  const project = Object.assign(projectIn(folder(t)), { env: { APP_USER: 'ann', APP_PASSWORD: account.password } });
  assert.equal((await project.cli('init', '--url', mailless.url)).stderr, '');
  assert.deepEqual((await project.approveAndVerify()).scenarios, [
    { testId: 'signed-in', status: 'observed-ready', reasons: [] },
  ]);
});
