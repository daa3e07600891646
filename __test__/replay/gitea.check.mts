// `npm run check:gitea`: the committed recordings replay without a flake, catch bugs, and let harmless changes pass.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { startGitea } from '../../fixtures/gitea/servers.mts';
import { ensureBrowser } from '../../tooling/dev/browser.mts';
import { fixtureProject } from '../support/cli.mts';
import { answering, inPages, startMeddler } from '../support/meddler.mts';

const ROUNDS = Number(process.env.ROUNDS ?? 20);

const json = (body) => ({ status: 200, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
const inRequests = (route, from, to) => ({
  before(asked) {
    if (route.test(asked.route)) asked.body = asked.body.replace(from, to);
  },
});
const inAnswers = (route, from, to) => ({
  after(answer, asked) {
    if (route.test(asked.route)) answer.body = answer.body.replaceAll(from, to);
  },
});

const BUGS = [
  ['attach-file', 'the attachment is lost', inRequests(/POST .*\/issues\/new/, 'name="files"', 'name="lost"')],
  ['close-issue', 'closing is lost', answering(/POST .*\/comments/, json({ redirect: '' }))],
  ['create-repository', 'another licence', inRequests(/POST \/repo\/create/, 'license=MIT', 'license=ISC')],
  ['download-zip', 'the README is missing', inAnswers(/\.zip$/, 'README.md', 'READ_ME.x')],
  ['drag-card', 'the move is lost', answering(/POST .*\/move/, json({ ok: true }))],
  ['edit-issue-and-readme', 'the label is lost', answering(/POST .*\/issues\/labels/, json({ ok: true }))],
  ['open-issue-by-api', 'the title is cut', inRequests(/POST \/api\/.*\/issues/, 'From a script', 'From a')],
  ['push-commit', 'an old commit is shown', inPages('Tidy up', 'Initial commit')],
  ['reset-password', 'no mail is sent', answering(/POST \/user\/forgot/, { status: 200, body: 'A mail was sent.' })],
  ['sign-in-with-code', 'another user’s dashboard', inAnswers(/^GET \/$/, /qa-u\w+/g, 'operator')],
];

const CHANGES = {
  'new classes': inPages(/ class="/g, ' class="v2 '),
  'a wrapper element': inPages(
    /<div class="full height">([^]*)<footer/g,
    '<div class="full height"><div>$1</div><footer',
  ),
  'another order': inPages(/(<a [^>]*href="\/issues">[^<]*<\/a>)(\s*)(<a [^>]*href="\/pulls">[^<]*<\/a>)/g, '$3$2$1'),
  'writes that take three seconds': {
    before: async ({ route }) => void (route.startsWith('POST') && (await setTimeout(3000))),
  },
};

await ensureBrowser();

async function readyProject(t, baseUrl) {
  const gitea = await startGitea({ publicUrl: baseUrl });
  t.after(() => gitea.close());
  const project = fixtureProject(t, 'gitea');
  project.env = gitea.variables;
  return { gitea, project };
}

async function assertAllPass(project, workers) {
  const { scenarios } = await project.json('run', '--replay-only', '--workers', `${workers}`);
  assert.deepEqual(
    scenarios.map(({ testId, status, message }) => (status === 'passed' ? status : `${testId}: ${message}`)),
    Array(10).fill('passed'),
  );
}

for (const workers of [1, 4]) {
  test(`${ROUNDS} replays in a row pass with --workers ${workers}`, async (t) => {
    const { gitea, project } = await readyProject(t);
    await project.approve();
    assert.equal((await project.cli('verify', '--workers', '4')).code, 0);
    for (let round = 1; round <= ROUNDS; round++) await t.test(`round ${round}`, () => assertAllPass(project, workers));
    assert.deepEqual(await gitea.leftovers(), []);
  });
}

test('bugs fail their scenario, and harmless changes fail none', async (t) => {
  const meddler = await startMeddler();
  t.after(() => meddler.close());
  const { gitea, project } = await readyProject(t, meddler.url);
  meddler.target = gitea.url;
  await project.approve();
  assert.equal((await project.cli('verify', '--workers', '4')).code, 0);

  for (const [id, name, bug] of BUGS) {
    await t.test(`${id}: ${name}`, async () => {
      Object.assign(meddler, { meddling: bug, timesMeddled: 0 });
      const { code, scenarios } = await project.json('run', '--replay-only', '--id', id);
      assert.deepEqual(
        [code, scenarios[0].status, meddler.timesMeddled > 0],
        [1, 'failed', true],
        scenarios[0].message,
      );
    });
  }
  for (const [name, change] of Object.entries(CHANGES)) {
    await t.test(name, async () => {
      Object.assign(meddler, { meddling: change, timesMeddled: 0 });
      await assertAllPass(project, 4);
      assert.ok(meddler.timesMeddled > 0 || !change.after);
    });
  }
});
