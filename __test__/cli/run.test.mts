import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { openProject } from 'readyproof';
import { startShop } from '../../fixtures/shop/server.mts';
import {
  aProject,
  aScenario,
  fixtureProject,
  junitCases,
  projectIn,
  scenarioFile,
  scratchpadFile,
} from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { reasonCodes, SECRET, statuses } from '../support/scripted.mts';
import { only, shopProject } from '../support/shop.mts';
import { browser, openPage, site } from '../support/site.mts';

const verdicts = (...passes) => passes.map((passed, index) => ({ expectation: index + 1, passed }));
const reporting = (report) => ({
  command: ['sh', '-c', 'printf %s "$0" > "$READYPROOF_RESULT_FILE"', JSON.stringify(report)],
  verdicts: 'trusted',
});
const PASSING = reporting({ verdicts: verdicts(true, true) });

test('the example goes from ready to a recording that catches a bug', async (t) => {
  const copy = projectIn(folder(t)).root;
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'fixtures/shop/demo.mts', copy]);
  assert.match(stdout, /4 of 5 ready[^]*passed +recorded in[^]*click: button "Refund"[^]*passed +replayed[^]*failed/);
  assert.match(stdout, /seen: .*paid[^]*Report: .*report\.html\n$/);
});

test('a bug in the shop is the application’s failure, which outranks what is not ready', async (t) => {
  const project = await shopProject(t);
  project.edit('scenarios/_index.md', /^/, '---\ndestinations: [out]\n---\n');
  await project.approveAndVerify();
  project.shop.store.bug = 'ignores-refunds';
  const result = await project.json('run', ...only('view-orders', 'refund-order', 'confirm-by-sms'), '--workers', '2');
  assert.deepEqual([result.code, statuses(result)], [1, ['passed', 'failed', 'not-ready']]);
  assert.deepEqual(junitCases(result.junit), [
    ['view-orders'],
    ['refund-order', 'failure'],
    ['confirm-by-sms', 'error'],
  ]);
  const delivered = JSON.parse(project.read(`out/${result.runId}/report.json`));
  const [{ passed, checks }] = delivered.tests[1].attempts[0].worker.verdicts;
  assert.deepEqual([delivered.outcomes, passed, checks[0].held], ['checked', false, false]);
  assert.equal(project.shop.store.customers.size, 0);
});

test('selection and shards choose among scenarios, and never disturb readiness', async (t) => {
  const files = {
    'scenarios/pay/_index.md': '---\ntags: [money]\n---',
    'scenarios/pay/b.md': scenarioFile(),
    'scenarios/pay/deep/c.md': scenarioFile('executor: api\ntags: [slow]'),
  };
  const project = aProject(
    t,
    { worker: PASSING, scenarios: ['a', 'pay/b', 'pay/deep/c'].map((id) => aScenario(id)) },
    files,
  );
  await project.approveAndVerify();
  const before = openProject(project.root).scratchpad();
  const opened = openProject(project.root);
  const ran = async (select) =>
    (await opened.run({ select })).scenarios.map(({ testId, status }) => status === 'passed' && testId.at(-1)).join('');
  assert.equal(await ran({}), 'abc');
  assert.equal(await ran({ ids: ['pay/b', 'a'] }), 'ab');
  assert.equal(await ran({ tags: ['money'] }), 'bc');
  assert.equal(await ran({ sections: ['pay'], tags: ['slow'] }), 'c');
  assert.deepEqual([await ran({ shard: '1/2' }), await ran({ shard: '2/2' })], ['ac', 'b']);
  for (const select of [
    { ids: [] },
    { ids: ['a', 'z'] },
    { tags: ['money', 'monee'] },
    { ids: ['a'], tags: ['slow'] },
  ]) {
    await assert.rejects(opened.run({ select }), { code: 'NOTHING_SELECTED' });
  }
  const [empty, nothing, malformed] = await Promise.all(
    [
      ['--shard', '4/4'],
      ['--tag', 'none'],
      ['--shard', '0/4'],
    ].map((flags) => project.cli('run', ...flags)),
  );
  assert.deepEqual([empty.code, /is empty/.test(empty.stdout), nothing.code, malformed.code], [0, true, 2, 2]);
  assert.deepEqual(opened.scratchpad(), before);
});

test('no worker is 2, and a pass with failed cleanup or delivery is 3', async (t) => {
  const idle = aProject(t);
  await idle.approveAndVerify();
  assert.deepEqual(await idle.json('run').then(({ code, error }) => [code, error.code]), [2, 'NO_WORKER']);

  const host = `export const probe = () => true; export function down() { if (process.env.FAIL) throw new Error(); }`;
  for (const setting of ['destinations: [host.mjs]', 'hooks: { afterRun: [{ id: down, function: down }] }']) {
    const project = aProject(
      t,
      { worker: PASSING },
      { 'host.mjs': host, 'scenarios/_index.md': `---\n${setting}\n---` },
    );
    await project.approveAndVerify();
    project.env.FAIL = '1';
    const result = await project.json('run');
    assert.deepEqual(
      [result.code, statuses(result), junitCases(result.junit).map(([, tag]) => tag)],
      [3, ['passed'], [undefined, 'error']],
    );
  }
});

test('a scenario’s result has its own failed cleanup, and not those of all the others', async (t) => {
  const content = scenarioFile('executor: api\nhooks: { afterEach: [{ id: tidy, function: tidy }] }');
  const project = aProject(
    t,
    { worker: PASSING, scenarios: [aScenario('a'), aScenario('b')] },
    {
      'scenarios/a.md': content,
      'scenarios/b.md': content,
      'host.mjs':
        'export const probe = () => true; export function tidy({ packet }) { if (packet.steps.length) throw 1; }',
    },
  );
  await project.approveAndVerify();
  const { code, problems, scenarios } = await project.json('run');
  assert.deepEqual([code, problems.length], [3, 2]);
  assert.deepEqual(
    scenarios.map((each) => each.problems),
    problems.map((problem) => [problem]),
  );
});

/** Verified, with each of `ids` in a batch of its own and with one screenshot. */
async function withScreenshots(t, ...ids) {
  const runtime = {
    id: 'own',
    capabilities: { executors: ['api'], isolatedContexts: false, instructionHooks: false, evidence: ['shot'] },
  };
  const project = aProject(
    t,
    { runtime, scenarios: ids.map((id) => aScenario(id, { batch: id })) },
    {
      ...Object.fromEntries(ids.map((id) => [`scenarios/${id}.md`, scenarioFile('executor: api\nevidence: [shot]')])),
      'host.mjs': `export const probe = () => true;
      export const runtime = { ...${JSON.stringify(runtime)}, captureEvidence: () => ({ mediaType: 'image/png', bytes: Buffer.from('png') }) };`,
    },
  );
  for (const id of ids) await project.approve('--batch', id);
  await project.cli('verify');
  const results = join(project.root, '.readyproof/results/verify');
  const images = readdirSync(results, { recursive: true }).filter((name) => /[0-9a-f]{64}$/.test(name));
  return Object.assign(project, {
    page: async () => readFileSync((await project.json('report')).report, 'utf8'),
    growImages: (bytes) => images.forEach((image) => truncateSync(join(results, image), bytes)),
  });
}

test('a report leaves out the screenshots that do not fit, and says so', async (t) => {
  const { page, growImages } = await withScreenshots(t, 'a');
  assert.match(await page(), /<img /);
  growImages(65 << 20);
  assert.match(await page(), /Screenshots that are not on this page: 1/);
});

test('the screenshots of a verification that is not shown take no room from the others', async (t) => {
  const project = await withScreenshots(t, 'a', 'b');
  project.edit(scratchpadFile('observations', 'a'), /"observedAt":"\d+/, '"observedAt":"2000');
  project.growImages(33 << 20);
  const page = await project.page();
  assert.deepEqual([page.includes('<img '), page.includes('not on this page')], [true, false]);
});

test('text from a catalog or a worker stays text in the page, the XML and the terminal', async (t) => {
  const hostile = `</title></p><script>document.title = 'ran'</script><img src=x onerror="document.title = 'ran'">]]>&amp;\u001B[2J\u009B\u202E\uFFFF`;
  const app = await site(t);
  const files = {
    'scenarios/a.md': scenarioFile(
      `executor: api\nid: ${JSON.stringify(hostile).replace(/[\u009B\uFFFF]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`)}`,
    ),
    'scenarios/seen.md': scenarioFile('evidence: [screenshot]'),
    'host.mjs': `import { sessionPage } from 'readyproof'; export const probe = async ({ session }) => !session || !(await sessionPage(session).goto('${app.url}'));`,
  };
  const project = aProject(
    t,
    {
      target: hostile,
      worker: reporting({ verdicts: verdicts(true, false), summary: hostile }),
      scenarios: [aScenario(hostile), aScenario('seen')],
    },
    files,
  );
  project.edit('readyproof.yaml', /[\u009B\uFFFF]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
  assert.equal((await project.approveAndVerify()).code, 0);
  const { stdout, stderr, code } = await project.cli('run', '--id', hostile);
  assert.deepEqual([code, /[^\P{Cc}\n]|\u202E/u.test(stdout + stderr), stdout.includes('<script>')], [1, false, true]);
  assert.match(junitCases(join(project.root, '.readyproof/run.xml'))[0][0], /^<\/title>.*]]>&amp;/);

  const { report } = await project.json('report');
  const server = await site(t, { '/': readFileSync(report, 'utf8') });
  const page = await openPage(t, browser(t));
  await page.goto(server.url);
  assert.match(await page.text('blockquote'), /^<\/title><\/p><script>/);
  assert.match(await page.text('body'), /2 of 2\s+scenarios are ready[^]*QA-7[^]*Last run failed/);
  assert.deepEqual(
    await page.evaluate('[document.scripts.length, [...document.images].map((image) => image.naturalWidth > 0)]'),
    [0, [true]],
  );
  assert.deepEqual(
    server.hits.filter((hit) => hit !== '/favicon.ico'),
    ['/'],
  );
});

test('the Playwright recipe verifies, and its declaration is checked after import', async (t) => {
  const shop = await startShop();
  t.after(() => shop.close());
  const project = fixtureProject(t, 'playwright');
  shop.store.customers.set('ada', { name: 'ada', password: SECRET });
  Object.assign(project.env, { SHOP_URL: shop.url, SHOP_TOKEN: shop.token, SHOP_USER: 'ada', SHOP_PASSWORD: SECRET });
  assert.deepEqual((await project.approveAndVerify()).ready, ['account']);
  project.env.SHOP_PASSWORD = 'wrong';
  assert.deepEqual(reasonCodes(await project.json('verify')), ['PROBE_FAILED']);
  project.edit('readyproof.yaml', '[browser, api]', '[browser, api, cli]');
  assert.match((await project.approveAndVerify()).error.message, /not the one in the project file/);
});
