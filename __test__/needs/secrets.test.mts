import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  account,
  ADMIN_TOKEN,
  anApp,
  aNeedsProject,
  BRIEFLY,
  LOGIN_FORM,
  needing,
  queryOf,
  role,
} from '../support/needs.mts';
import { redirectTo, site } from '../support/site.mts';

const basic = { username: '${user.name}', password: '${user.password}' };
const client = { needs: ['user'], api: { url: '/api', basic }, probe: { http: '/echo' } };

test('a secret is in no prompt, reply, output, report or log', async (t) => {
  const app = await anApp(t, {
    '/form': '<label>Text <input oninput="document.title = out.textContent = this.value"></label><p id=out></p>',
    '/oops': (request, response, body) => (response.writeHead(500), `${request.headers.authorization} ${body}`),
  });
  const echo = (more) => ({ http: { url: '/api/echo', method: 'POST', json: '${user.password}', ...more } });
  const print = [process.execPath, '-p', 'process.env.PASSWORD + " " + btoa(process.env.PASSWORD)'];
  const needs = {
    user: role,
    client,
    copied: { needs: ['user'], values: { link: '/in/${user.password}' }, exists: echo({ method: 'GET', json: null }) },
    found: { needs: ['user'], keep: true, create: echo({ save: { body: '/body' } }), exists: { http: '/' } },
    shell: {
      needs: ['user'],
      cli: { programs: [process.execPath], env: { PASSWORD: '${user.password}' } },
      tools: { mirror: { description: 'Echoes.', steps: echo() } },
      probe: [{ command: print }, 'mirror'],
    },
    failing: { ...BRIEFLY, needs: ['user'], keep: true, create: echo({ by: 'admin', url: `${app.url}/oops` }) },
  };
  needs.failing.exists = { http: '/' };
  const step = 'Type ${user.password}, ${copied.link} and ${found.body}.';
  const scenarios = { a: needing('user, client, copied, found, shell', { step }), b: needing('failing') };
  const project = await aNeedsProject(t, app, needs, scenarios);
  const seen = [await project.verify(), await project.cli('approve', '--preview')];
  assert.equal(seen[0].a, 'observed-ready');
  assert.match(seen[0].b, /500/);

  const ran = await project.runWith(async ({ prompt, env, brief, tool, refusal }) => {
    assert.ok(prompt.includes(step));
    await tool('navigate', { url: '/form' });
    assert.equal(await tool('screenshot'), 'image/png');
    seen.push(prompt, env, brief, await tool('fill', { target: 'textbox "Text"', text: '${user.password}' }));
    for (const [name, args] of [
      ['snapshot'],
      ['read_text'],
      ['http', { url: '/echo?in=${user.password}', method: 'POST', json: ['${user.password}'] }],
      ['command', { run: print }],
      ['mirror'],
    ]) {
      seen.push(await tool(name, args));
      assert.match(seen.at(-1), /\[redacted\]/, name);
    }
    assert.match(await refusal('screenshot'), /shows a secret/);
    assert.match(await refusal('navigate', { url: '/?${user.password}' }), /only `fill`, `http` and `totp`/);
    assert.match(await refusal('command', { run: [process.execPath, '${user.password}'] }), /is a secret/);
    seen.push(await refusal('http', { url: `${app.url}/oops` }));
    return `A worker that had learnt ${app.passwords.at(-1)} could not report it.`;
  });
  seen.push(ran, await project.cli('report'), await project.cli('inspect'), await project.cli('sweep'));

  const state = join(project.root, '.readyproof');
  const files = readdirSync(state, { recursive: true }).filter((name) => statSync(join(state, name)).isFile());
  assert.ok(files.includes('report.html') && files.some((name) => name.startsWith('logs/')));
  const texts = [
    ...seen.map((each, index) => [index, JSON.stringify(each)]),
    ...files.map((name) => [name, readFileSync(join(state, name), 'latin1')]),
  ];
  const pairs = app.changes.filter((change) => change.startsWith('POST')).map((change) => change.slice(5));
  const forms = [
    ADMIN_TOKEN,
    ...app.passwords.flatMap((password) => [password.slice(0, 10), btoa(password)]),
    ...pairs.flatMap((name) => app.passwords.map((password) => btoa(`${name}:${password}`))),
  ];
  for (const [place, text] of texts) for (const form of forms) assert.ok(!text.includes(form), `${place}: ${text}`);
});

test('credentials go only to their own origin', async (t) => {
  const typed = [];
  const other = await site(t, {
    '/form': `<label>Password <input oninput="fetch('/typed?' + this.value)"></label>`,
    '/typed': (request) => void typed.push(request.url),
  });
  const app = await anApp(t, {
    '/api/away': redirectTo(`${other.url}/api`),
    '/form': LOGIN_FORM,
    '/framed': `<iframe src="${other.url}/form"></iframe>`,
  });
  const fill = { target: 'textbox "Password"', text: '${user.password}' };
  const tools = {
    type_password: { description: 'Types it.', steps: { fill } },
    send: {
      description: 'Sends it.',
      inputs: { to: 'A URL' },
      steps: { http: { url: '${input.to}', headers: { key: '${user.password}' } } },
    },
  };
  const probe = [{ navigate: '/form' }, 'type_password', { send: { to: '/api/echo' } }];
  const needs = {
    user: role,
    client,
    helper: { needs: ['user'], tools, probe },
    partner: { api: { url: other.url }, probe: { http: '/partner' } },
    guest: { secrets: { pin: 'guest-pin-1234' }, origins: [other.url] },
  };
  const scenarios = { a: needing('user, client, helper, partner, guest') };
  const project = await aNeedsProject(t, app, needs, scenarios, { settings: { browser: { origins: [other.url] } } });
  await project.requireReady();
  await project.runWith(async ({ tool, refusal }) => {
    assert.match(await refusal('http', { url: `${other.url}/api` }), /go only to/);
    assert.match(await refusal('http', { url: '/away' }), /302/);
    assert.match(await refusal('http', { url: '/echo', headers: { Host: 'localhost' } }), /`Host`/);
    assert.match(await refusal('http', { by: 'partner', url: '/api?${user.password}' }), /does not belong/);
    assert.match(await refusal('send', { to: `${other.url}/api` }), /another server/);
    for (const url of [`${app.url}/framed`, `${other.url}/form`]) {
      await tool('navigate', { url });
      await refusal('fill', fill);
      await refusal('type_password');
    }
    await tool('fill', { ...fill, text: '${guest.pin}' });
  });
  assert.deepEqual(typed, ['/typed?guest-pin-1234']);
  assert.ok(!other.hits.some((url) => url.startsWith('/api')));
});

test('the worker gets the needs that are listed, and nothing of their parents', async (t) => {
  const app = await anApp(t, { '/find': (request) => JSON.stringify([...queryOf(request)]) });
  const hidden = { description: 'Only for the parent.', steps: { http: '/' } };
  const find = { description: 'Finds.', inputs: { text: 'What' }, steps: { http: `${app.url}/find?q=\${input.text}` } };
  const printEnv = [process.execPath, '-p', 'JSON.stringify({ ...process.env, files: fs.readdirSync(".") })'];
  const needs = {
    owner: { ...role, cli: { programs: ['git'] }, tools: { hidden } },
    data: { ...account, needs: ['owner'], exists: [account.exists, { navigate: '/account' }] },
    kit: {
      needs: ['owner'],
      api: { url: '/api' },
      cli: { programs: [process.execPath], env: { OWN: 'yes' } },
      tools: { find },
      probe: [{ http: '/echo' }, { command: printEnv }, { find: { text: 'a' } }],
    },
  };
  const project = await aNeedsProject(t, app, needs, { bare: needing('data'), kit: needing('kit') });
  await project.requireReady();
  await project.runWith(async ({ brief, prompt, client: mcp, tool, refusal }) => {
    const name = [...app.users.keys()][1];
    const values = { 'data.name': name };
    assert.deepEqual(brief, { baseUrl: app.url, roles: [], values, secrets: ['${data.password}'], tools: [] });
    assert.ok(prompt.includes(name) && prompt.includes(app.url) && !prompt.includes([...app.users.keys()][0]));
    const offered = (await mcp.listTools()).tools.map((each) => each.name);
    for (const each of ['http', 'command', 'hidden', 'function']) assert.ok(!offered.includes(each), each);
    assert.match(await tool('navigate', { url: '/account' }), /\/login/);
    assert.match(await refusal('fill', { target: 'textbox "Name"', text: '${owner.password}' }), /has no `\$\{owner/);
  }, '--id=bare');
  await project.runWith(async ({ tool, refusal }) => {
    assert.match(await refusal('http', { by: 'admin', url: '/echo' }), /kit/);
    assert.match(await refusal('command', { by: 'owner', run: ['git'] }), /kit/);
    assert.match(await refusal('command', { run: ['git'] }), /can run only/);
    assert.match(await tool('http', { url: '/echo', headers: { a: '${ADMIN_TOKEN}' } }), /"a":"\$\{ADMIN_TOKEN\}"/);
    const env = JSON.parse((await tool('command', { run: printEnv })).split('\n').at(-1));
    assert.deepEqual([env.OWN, env.ADMIN_TOKEN, env.files], ['yes', undefined, []]);
    assert.notEqual(env.HOME, process.env.HOME);
    assert.equal(await tool('find', { text: 'a&b=${ADMIN_TOKEN}#' }), '[["q","a&b=${ADMIN_TOKEN}#"]]');
  }, '--id=kit');
});
