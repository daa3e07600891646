import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { account, admin, anApp, aNeedsProject, needing, PASSED } from '../support/needs.mts';

const READ_ONLY = { frontmatter: 'readOnly: true' };

test('a GraphQL query is made in the control, so one that held already gets no pass', async (t) => {
  const needs = { admin: { ...admin, probe: { http: '/echo' } } };
  const project = await aNeedsProject(t, await anApp(t), needs, {
    a: needing('admin', { frontmatter: 'executor: api' }),
  });
  await project.requireReady();
  const { scenarios } = await project.runWith(async ({ tool }) => {
    await tool('http', {
      url: '/echo',
      method: 'POST',
      json: { query: '{ orders }' },
      contains: 'orders',
      expectation: 1,
    });
    return PASSED;
  });
  assert.match(scenarios[0].message, /passes with its state-changing requests dropped/);
});

test('a `check` block finds nothing absent before the page has its data', async (t) => {
  const app = await anApp(t, {
    '/orders': "<h1>Orders</h1><script>fetch('/rows').then(() => document.body.append('Mug'))</script>",
    '/rows': () => new Promise((resolve) => setTimeout(resolve, 300, '')),
  });
  const block = '  ```check\n  - navigate: /orders\n  - expect: { absent: Mug }\n  ```\n';
  const settings = { browser: { pageTimeoutMs: 2000 } };
  const project = await aNeedsProject(t, app, {}, { a: needing('', READ_ONLY) + block }, { settings });
  await project.requireReady();
  const { scenarios } = await project.runWith(({ tool }) => tool('reload').then(() => PASSED));
  assert.equal(scenarios[0].status, 'failed');
});

test('a need’s secret that a target picks up is in no recording or result', async (t) => {
  const app = await anApp(t, {
    '/keys': () => `<table><tr><td>${app.passwords[0]}<td><button>Copy</button><tr><td>Other<td><button>Copy</button>`,
  });
  const key = { ...account, scope: 'run' };
  const project = await aNeedsProject(t, app, { key }, { a: needing('key', READ_ONLY) });
  await project.requireReady();
  app.passwords.length = 0;
  const result = await project.runWith(async ({ tool }) => {
    await tool('navigate', { url: '/keys' });
    await tool('click', { target: /ref=\d+/.exec(await tool('snapshot'))[0] });
    await tool('expect', { text: 'Other', expectation: 1 });
    return PASSED;
  });
  assert.match(JSON.stringify(result), /not recorded, since it would hold a secret/);
  assert.ok(!JSON.stringify(result).includes(app.passwords[0]));
  assert.ok(!existsSync(join(project.root, 'scenarios/a.recording.yaml')));
});
