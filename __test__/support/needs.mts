// A small application with accounts, needs for it, and a project whose worker is the test itself.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { connectTools } from '../../tooling/dev/agent.mts';
import { projectIn } from './cli.mts';
import { folder } from './files.mts';
import { redirectTo, site } from './site.mts';

export const ADMIN_TOKEN = 'canary-7f3a91c2e5d84b60';
export const LOGIN_FORM = `<form method=post action=/login><label>Name <input name=name></label>
  <label>Password <input name=password type=password></label><button>Sign in</button></form>`;

export const status = (code) => (_, response) => void response.writeHead(code);

/** `intercept[METHOD]` is called before the users' API, and answers in its place if it sets a status. */
export async function anApp(t, routes = {}) {
  const app = { users: new Map(), sessions: new Map(), passwords: [], changes: [], intercept: {} };
  app.userOf = (request) => app.sessions.get(/sid=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1]);
  const server = await site(t, {
    async '/api/user'(request, response, body) {
      const name = queryOf(request).get('name');
      const answer = await app.intercept[request.method]?.(request, response, name);
      if (response.headersSent) return answer;
      if (request.headers.authorization !== `Bearer ${ADMIN_TOKEN}`) return void response.writeHead(401);
      if (request.method === 'POST') {
        app.users.set(name, JSON.parse(body).password);
        app.passwords.push(app.users.get(name));
      }
      if (!app.users.has(name)) return void response.writeHead(404);
      if (request.method === 'DELETE') app.users.delete(name);
      if (request.method !== 'GET') app.changes.push(`${request.method} ${name}`);
      return JSON.stringify({ name, id: 7 });
    },
    '/login'(request, response, body) {
      const { name, password } = Object.fromEntries(new URLSearchParams(body));
      if (!password || app.users.get(name) !== password) return LOGIN_FORM;
      const id = randomUUID();
      app.sessions.set(id, name);
      response.writeHead(302, { location: '/account', 'set-cookie': `sid=${id}; HttpOnly` });
    },
    '/account': (request, response) =>
      app.userOf(request) ? `<h1>Hello ${app.userOf(request)}</h1>` : redirectTo('/login')(request, response),
    '/api/echo': (request, _, body) => JSON.stringify({ headers: request.headers, url: request.url, body }),
    ...routes,
  });
  return Object.assign(app, server);
}

export const queryOf = (request) => new URL(request.url, 'http://localhost').searchParams;

const byAdmin = (method, more) => ({ http: { by: 'admin', method, url: '/user?name=${self.name}', ...more } });

export const admin = { api: { url: '/api', headers: { authorization: 'Bearer ${ADMIN_TOKEN}' } } };
/** What is expected not to hold is not waited for. */
export const BRIEFLY = { timeoutMs: 300 };
export const account = {
  needs: ['admin'],
  values: { name: 'qa-${unique}' },
  secrets: { password: '${random}' },
  create: byAdmin('POST', { json: { password: '${self.password}' } }),
  exists: byAdmin('GET'),
  remove: byAdmin('DELETE'),
};
export const role = {
  ...account,
  signIn: [
    { navigate: '/login' },
    { fill: { target: 'textbox "Name"', text: '${self.name}' } },
    { fill: { target: 'textbox "Password"', text: '${self.password}' } },
    { click: 'button "Sign in"' },
  ],
  signedIn: { url: '/account', as: '${self.name}' },
};

export const needing = (needs, { step = 'Go.', frontmatter = '' } = {}) =>
  `---\nneeds: [${needs}]\n${frontmatter}\n---\n## Steps\n1. ${step}\n## Expectations\n- It works.\n`;

/** A worker that returns this reports a pass. Any other is blocked. */
export const PASSED = Symbol('passed');

const WORKER = `let prompt = '';
for await (const chunk of process.stdin) prompt += chunk;
await fetch(process.env.STAND_IN, { method: 'POST', body: JSON.stringify({ prompt, env: process.env }) });`;

/** `scenarios` has the Markdown of each, by its id. The project is approved. */
export async function aNeedsProject(t, app, needs, scenarios, { settings = {}, files = {}, env = {} } = {}) {
  let work;
  const errors = [];
  const standIn = await site(t, { '/': (_, __, body) => perform(JSON.parse(body), work).catch((e) => errors.push(e)) });
  const worker = { command: [process.execPath, 'worker.mjs'], input: 'prompt', env: ['STAND_IN'] };
  const file = { target: 'app', environment: 'test', baseUrl: '${BASE_URL}', worker, needs: { admin, ...needs } };
  const project = projectIn(
    folder(t, {
      'readyproof.yaml': JSON.stringify({ ...file, ...settings }, null, 1),
      'worker.mjs': WORKER,
      ...Object.fromEntries(Object.entries(scenarios).map(([id, text]) => [`scenarios/${id}.md`, text])),
      ...files,
    }),
  );
  project.env = { BASE_URL: app.url, ADMIN_TOKEN, STAND_IN: standIn.url, ...env };
  await project.approve();

  return Object.assign(project, {
    /** Each scenario's status, and after it any reasons. */
    async verify(...flags) {
      const { scenarios: verified, error } = await project.json('verify', ...flags);
      assert.ok(verified, error?.message);
      const said = (each) => [each.status, ...each.reasons.map(({ message }) => message)].join(': ');
      return Object.fromEntries(verified.map((each) => [each.testId, said(each)]));
    },
    async requireReady() {
      for (const said of Object.values(await this.verify())) assert.equal(said, 'observed-ready');
    },
    /** `given` is the worker of each attempt. It must be reached, and what it throws fails the test. */
    async runWith(given, ...flags) {
      work = given;
      const before = standIn.hits.length;
      const result = await project.json('run', ...flags);
      assert.ifError(errors[0]);
      assert.ok(standIn.hits.length > before, JSON.stringify(result));
      return result;
    },
  });
}

async function perform({ prompt, env }, work) {
  const { client, tool } = await connectTools(env);
  const refusal = (name, args) =>
    tool(name, args).then(
      (reply) => assert.fail(`${name} was not refused: ${reply}`),
      (error) => error.message,
    );
  try {
    const brief = JSON.parse(await tool('brief'));
    const summary = await work({ prompt, env, brief, client, tool, refusal });
    const blocked = { blocked: true, summary: typeof summary === 'string' ? summary : 'Looked.' };
    await tool('report', summary === PASSED ? { verdicts: [{ expectation: 1, passed: true }] } : blocked);
  } finally {
    await client.close();
  }
}
