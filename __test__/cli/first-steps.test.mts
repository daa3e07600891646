// What a newcomer, and a newcomer's agent, is given and told.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { aProject, aScenario, CHECKOUT, projectFile, projectIn, scenarioFile } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { anApp, aNeedsProject, LOGIN_FORM, needing } from '../support/needs.mts';

const outcome = async (project) => (await project.json('run')).scenarios[0];

test('the package has no script that npm warns of when it is installed', () => {
  const { scripts } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  for (const name of ['preinstall', 'install', 'postinstall', 'prepare']) assert.equal(scripts[name], undefined, name);
});

test('the scenario of `init --url` passes where a style capitalises the name, and can fail', async (t) => {
  const greeting = (request) => `<p style="text-transform: uppercase">Welcome, ${app.userOf(request)}`;
  const app = await anApp(t, { '/': (request) => (app.userOf(request) ? greeting(request) : LOGIN_FORM) });
  app.users.set('ann', 'her-password');
  const project = projectIn(folder(t));
  project.env = { APP_USER: 'ann', APP_PASSWORD: 'her-password' };
  await project.cli('init', '--url', app.url);
  project.edit('readyproof.yaml', 'needs:', 'browser: { pageTimeoutMs: 3000 }\nneeds:');
  await project.approveAndVerify();
  for (const [url, status] of Object.entries({ '/': 'passed', '/login': 'failed' })) {
    project.write('scenarios/signed-in.recording.yaml', `steps: { 1: [navigate: ${url}] }`);
    const result = await outcome(project);
    assert.equal(result.status, status, result.message);
  }
});

test('the scenario of a plain `init` passes with a recording', async (t) => {
  const project = projectIn(folder(t));
  project.env = { BASE_URL: '' };
  await project.cli('init');
  await project.approveAndVerify();
  const steps = '[reload, expect: { target: heading, expectation: 1 }]';
  project.write('scenarios/home-page.recording.yaml', `steps: { 1: ${steps} }`);
  const { status, message } = await outcome(project);
  assert.equal(status, 'passed', message);
});

test('a worker whose program is missing gets the advice that fits', async (t) => {
  for (const [worker, advice] of [
    ['claude-code', /`claude` is not on PATH; run `npm install --global @anthropic-ai\/claude-code`/],
    ['codex', /`codex` is not on PATH; run `npm install --global @openai\/codex`/],
    [{ command: ['agent'] }, /install it/],
    [{ command: ['node worker.mjs'] }, /each argument as its own list item/],
  ]) {
    const project = aProject(t, { worker });
    project.env = { PATH: folder(t) };
    await project.approveAndVerify();
    assert.match((await outcome(project)).message, advice);
  }
});

test('a project with no worker is told of each way to a recording', async (t) => {
  const { error } = await aProject(t).json('run');
  assert.match(error.message, /`worker`.*your own agent.*docs\/your-agent\.md.*by hand.*docs\/recordings\.md/);
});

test('`doctor` lists as unset only the variables that lack a default somewhere', async (t) => {
  const project = aProject(t, {
    baseUrl: '${RP_URL:-http://127.0.0.1:1}',
    identityEnv: ['RP_ORIGIN', 'RP_NAMED'],
    browser: { origins: ['${RP_ORIGIN:-loopback}'] },
    needs: { user: { values: { a: '${RP_NAME:-ann} ${RP_ONCE:-a}', b: '${RP_ONCE} ${RP_EMPTY} ${RP_SET}' } } },
  });
  project.env = { RP_EMPTY: '', RP_SET: 'yes', READYPROOF_CHROMIUM: 'absent' };
  const { detail } = (await project.json('doctor')).checks.find(({ name }) => name === 'project');
  assert.equal(detail, 'it loads; not set here: RP_EMPTY, RP_NAMED, RP_ONCE');
});

test('a worker is told of pages only if it has one, and of its working folder', async (t) => {
  const kit = { secrets: { seed: 'GEZDGNBV' }, cli: { programs: ['true'] }, probe: { command: ['true'] } };
  const scenarios = { api: needing('kit', { frontmatter: 'executor: api' }), browser: needing('kit') };
  const project = await aNeedsProject(t, await anApp(t), { kit }, scenarios);
  await project.requireReady();
  await project.runWith(async ({ prompt, brief, client }) => {
    assert.doesNotMatch(prompt, /browser|page|`expect`|click/);
    const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
    for (const text of [brief.tools[0], tools.command.description]) assert.match(text, /working folder/);
    assert.ok(tools.totp.inputSchema.properties.step);
  }, '--id=api');
  await project.runWith(({ prompt }) => assert.match(prompt, /browser[^]*`expect`[^]*clicking/), '--id=browser');
});

test('decisions that read the same are one line of `inspect`', async (t) => {
  const files = { 'scenarios/b.md': scenarioFile(), 'scenarios/c.md': scenarioFile() };
  const project = aProject(t, {}, files);
  const list = (...ids) => project.write('readyproof.yaml', projectFile({ scenarios: ids.map((id) => aScenario(id)) }));
  await project.approve();
  list('a', 'b');
  await project.approve();
  list('a', 'b', 'c');
  assert.deepEqual((await project.cli('inspect')).stdout.match(/^Approved.*/gm), ['Approved (2 of 3): QA-7']);
});
