import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { aProject, aScenario, projectIn, scenarioFile } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { openFile, shownRows } from '../support/pages.mts';
import { SECRET } from '../support/scripted.mts';
import { redirectTo, site } from '../support/site.mts';

const withStatus = (status) => (_, response) => void response.writeHead(status);
const storedNames = ({ root }) => readdirSync(join(root, '.readyproof/results'), { recursive: true });
const imagesOf = (project) => storedNames(project).filter((name) => /[0-9a-f]{64}$/.test(name));
const traceOf = async (t, project, id) => openFile(t, (await project.json('trace', id)).trace);

function assertInOrder(rows, patterns) {
  let rest = rows;
  for (const pattern of patterns) {
    const index = rest.findIndex((row) => pattern.test(row));
    assert.ok(index >= 0, `${pattern} in\n${rows.join('\n')}`);
    rest = rest.slice(index + 1);
  }
}

/** Its one scenario has these functions as its hooks, and `page` is their page. */
async function hookedProject(t, routes, { before, after = '', probe = 'true' }, settings) {
  const app = await site(t, routes);
  const hooks = 'beforeEach: [{ id: open, function: open }], afterEach: [{ id: tidy, function: tidy }]';
  const project = aProject(t, settings, {
    'scenarios/a.md': scenarioFile(`hooks: { ${hooks} }`),
    'host.mjs': `import { sessionPage } from 'readyproof';
      const url = '${app.url}';
      export async function open({ session }) { const page = sessionPage(session); ${before} }
      export async function tidy({ session }) { const page = sessionPage(session); ${after} }
      export const probe = () => ${probe};`,
  });
  project.env = { ADMIN_PASSWORD: SECRET };
  return project;
}

test('a failed hook leaves its steps, requests, errors and a picture from before the cleanup', async (t) => {
  const routes = {
    '/start': redirectTo('/cart?session=made-by-the-app'),
    '/cart': `<link rel="stylesheet" href="/fine.css"><img src="/gone.png"><body style="background: #f00"><script>
      console.log('only a note');
      console.error('<b>no</b> price for', 3, '${btoa(SECRET)}');
      fetch('/total/${SECRET}', { method: 'POST', headers: { 'x-key': 'a-header' }, body: 'a-body' }).then(() => {
        setTimeout(() => (document.body.innerHTML = '<input id="code"><p id="done">Done</p>'));
        throw new Error('no total');
      });</script>`,
    '/gone.png': withStatus(404),
    [`/total/${SECRET}`]: withStatus(500),
  };
  const project = await hookedProject(t, routes, {
    before: `await page.goto(url + '/start'); await page.fill('#code', 'typed-text'); throw new Error('a-host-error');`,
    after: `await page.goto(url + '/bye');`,
  });
  assert.equal((await project.approveAndVerify()).code, 3);

  const page = await traceOf(t, project, 'a');
  const rows = await shownRows(page, '.timeline li');
  assertInOrder(rows, [
    /hook beforeEach open beforeEach hook `open` threw/,
    /step navigate http.*\/start/,
    /request GET http.*\/start 302/,
    /request GET http.*\/cart\?session=… 200/,
    /request POST http.*\/total\/\[redacted] 500/,
    /console Uncaught \(in promise\) Error: no total/,
    /screenshot After the failure/,
    /hook afterEach tidy/,
    /request GET http.*\/bye 200/,
  ]);
  for (const row of [/gone\.png 404/, /console <b>no<\/b> price for 3 \[redacted]/, /step fill #code/]) {
    assertInOrder(rows, [row]);
  }
  const firstPixel = `(() => {
    const context = new OffscreenCanvas(1, 1).getContext('2d');
    context.drawImage(document.images[0], 0, 0);
    return [...context.getImageData(0, 0, 1, 1).data];
  })()`;
  assert.deepEqual(await page.evaluate(firstPixel), [255, 0, 0, 255]);

  const stored = storedNames(project).filter((name) => name.endsWith('.jsonl'));
  const texts = stored.map((name) => project.read(`.readyproof/results/${name}`)).join();
  const unwanted = [SECRET, 'made-by-the-app', 'a-header', 'a-body', 'typed-text', 'a-host-error', 'note', 'fine.css'];
  assert.deepEqual([stored.length, unwanted.filter((text) => texts.includes(text))], [1, []]);

  await page.click('label:has(#show-errors)');
  assert.deepEqual(
    (await shownRows(page, '.timeline li')).filter((row) => / (200|302) |afterEach/.test(row)),
    [],
  );
});

test('a pass has a trace and no picture, and a flood of errors keeps its latest', async (t) => {
  const flood = `<script>for (let n = 1; n <= 1000; n++) console.error('error', n); console.error('!'.repeat(9000))</script>`;
  const project = await hookedProject(t, { '/': flood }, { before: 'await page.goto(url);' });
  assert.match((await project.json('trace', 'a')).error.message, /`a` has no trace/);
  assert.equal((await project.approveAndVerify()).code, 0);
  assert.deepEqual(imagesOf(project), []);

  const page = await traceOf(t, project, 'a');
  assertInOrder(await shownRows(page, '.timeline li'), [/error 702$/, /error 1000$/, /9000 bytes/, /probe b/]);
  assert.match(await page.text('body'), /Verification probed[^]*no room for: 701/);

  const attemptId = await page.text('h2 + p code');
  assert.match(readFileSync((await project.json('trace', attemptId)).trace, 'utf8'), /error 1000/);
  await project.cli('verify');
  const { error, code } = await project.json('trace', attemptId);
  assert.deepEqual([code, /neither a scenario nor/.test(error.message)], [2, true]);
});

test('a failed probe and a failed cleanup each get a picture', async (t) => {
  const project = await hookedProject(
    t,
    { '/': '<h1>First</h1>', '/second': '<h1>Second</h1>' },
    { before: 'await page.goto(url);', after: `await page.goto(url + '/second'); throw new Error();`, probe: 'false' },
  );
  await project.approveAndVerify();
  const rows = await shownRows(await traceOf(t, project, 'a'), '.timeline li');
  assertInOrder(rows, [/probe b the probe/, /screenshot/, /afterEach hook `tidy` threw/, /screenshot/]);
  assert.equal(imagesOf(project).length, 2);
});

test('a cleanup probe that fails after the attempt has ended is in its trace', async (t) => {
  const project = aProject(
    t,
    { scenarios: [aScenario('a', {}, { kind: 'cleanup' })] },
    { 'host.mjs': 'export const probe = () => false;' },
  );
  await project.approveAndVerify();
  assert.match(await (await traceOf(t, project, 'a')).text('body'), /Verification blocked[^]*probe of binding `b`/);
});

test('each role’s context is traced, and the secrets that needs made stay hidden', async (t) => {
  const passwords = [];
  const app = await site(t, {
    '/login': '<form method="post" action="/enter"><input name="name"><input name="word"><button>Go</button></form>',
    '/enter': (_, response, body) => {
      const { name, word } = Object.fromEntries(new URLSearchParams(body));
      passwords.push(word);
      response.setHeader('set-cookie', `who=${name} ${word}`);
      return `<p>In</p><script>console.error('${name} typed ${word}')</script><img src="/seen/${word}">`;
    },
    '/account': ({ headers }) => {
      const [name, word] = (headers.cookie ?? 'who=nobody').slice(4).split(' ');
      return `<p>Signed in as ${name} ${name === 'editor-one' ? word : ''}</p>`;
    },
    '/stock': withStatus(403),
  });
  const role = (name) => ({
    secrets: { word: 'w${unique}' },
    signIn: [
      { navigate: '/login' },
      { fill: { target: '[name=name]', text: name } },
      { fill: { target: '[name=word]', text: '${self.word}' } },
      { click: 'button "Go"' },
    ],
    signedIn: { url: '/account', as: name },
  });
  const needs = { author: role('author-one'), editor: role('editor-one'), stock: { exists: { http: '/stock' } } };
  const project = projectIn(
    folder(t, {
      'readyproof.yaml': JSON.stringify({ target: 'app', environment: 'test', baseUrl: app.url, needs }),
      'scenarios/a.md': scenarioFile('needs: [author, editor, stock]'),
    }),
  );
  assert.equal((await project.approveAndVerify()).code, 3);

  const rows = await shownRows(await traceOf(t, project, 'a'), '.timeline li');
  assertInOrder(rows, [
    /step author signIn: click button "Go"/,
    /request author POST .*\/enter 200/,
    /console author author-one typed \[redacted]/,
    /request editor POST .*\/enter 200/,
    /console editor editor-one typed \[redacted]/,
    /request stock GET .*\/stock 403/,
    /screenshot author After the failure/,
    /screenshot editor None was kept: the page shows a secret/,
  ]);
  assert.equal(passwords.length, 2);
  assert.ok(!passwords.some((password) => project.read('.readyproof/trace.html').includes(password)));
  assert.equal(imagesOf(project).length, 1);
});
