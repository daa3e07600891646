import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openProject } from 'readyproof';
import { projectIn, scenarioFile } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { SECRET, statuses } from '../support/scripted.mts';
import { site } from '../support/site.mts';

const withBaseUrl = (t, baseUrl, more = '', files = { 'scenarios/a.md': scenarioFile() }) =>
  projectIn(folder(t, { 'readyproof.yaml': `target: app\nenvironment: test\nbaseUrl: ${baseUrl}\n${more}`, ...files }));

test('a project with only a `baseUrl` finds its scenarios, and its approval is bound to the server', async (t) => {
  const server = await site(t, { '/': () => 'up' });
  const project = withBaseUrl(t, '${APP_URL}');
  project.env.APP_URL = server.url;
  assert.deepEqual([(await project.approveAndVerify()).ready, server.hits], [['a'], ['/']]);
  project.env.APP_URL = `${server.url}/other`;
  const inspected = await project.json('inspect');
  assert.deepEqual([statuses(inspected), inspected.changes], [['pending'], ['identityEnv: APP_URL']]);
});

test('the browser reaches its origin, and only the listed ones beside it', (t) => {
  const originsWith = (more) =>
    openProject(withBaseUrl(t, 'https://app.test/shop', more).root).preview('default').origins;
  assert.deepEqual(originsWith(''), ['https://app.test']);
  assert.deepEqual(originsWith('browser: { origins: [loopback] }'), ['loopback', 'https://app.test']);
});

test('scenarios are split by number and by size, and an entry adds to one', (t) => {
  const files = (count, text) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`scenarios/t${n}.md`, text]));
  const opened = (...args) => openProject(withBaseUrl(t, 'https://app.test', ...args).root);
  const sizes = (project) => project.inspect().batches.map(({ name, review }) => `${name} ${review.scenarios.length}`);

  const entry = 'scenarios: [{ testId: t0, batch: default-2, bindings: [{ id: b, kind: action, mechanism: m }] }]';
  const many = opened(entry, files(102, scenarioFile()));
  assert.deepEqual(sizes(many), ['default-2 1', 'default 100', 'default-3 1']);
  assert.match(many.preview('default-2').scenarios[0].probes.join(), /^b: /);
  const large = opened('', files(6, scenarioFile(`instructions: ${'x'.repeat(95_000)}`)));
  assert.deepEqual(sizes(large), ['default 5', 'default-2 1']);
});

test('a faulty `baseUrl` gets its line, and is not quoted', (t) => {
  for (const [baseUrl, problem] of [
    ['${RP_UNSET}', '`RP_UNSET` is not set'],
    ['localhost:3000', 'http or https'],
    [`https://ann:${SECRET}@app.test`, 'no credentials'],
    [`https://app.test/?key=${SECRET}`, 'no credentials'],
    ['https://*.app.test', 'one server'],
  ]) {
    assert.throws(
      () => openProject(withBaseUrl(t, baseUrl).root),
      ({ message }) =>
        message.includes('readyproof.yaml:3: ') && message.includes(problem) && !message.includes(SECRET),
    );
  }
});
