// `readyproof mcp` outside a run, with the official client as the user's own agent.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { aProject, CLI, finished, projectFile, scenarioFile } from '../support/cli.mts';
import { aChain, policyFile } from '../support/evidence.mts';
import { ADMIN_TOKEN, account, aNeedsProject, anApp, needing, queryOf, role } from '../support/needs.mts';
import { eventually } from '../support/processes.mts';
import { site } from '../support/site.mts';

const PASS = { verdicts: [{ expectation: 1, passed: true }] };
const BLOCKED = { blocked: true };
const NO_WORKER = { settings: { worker: undefined } };

/** `said` has every reply. */
async function agentOf(t, project, ...flags) {
  const [client, said, errors] = [new Client({ name: 'own', version: '1' }), [], []];
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- The client is no event target.
  client.onerror = (error) => errors.push(error);
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'mcp', ...flags],
    cwd: project.root,
    env: { ...process.env, ...project.env },
    stderr: 'ignore',
  });
  await client.connect(transport);
  t.after(() => client.close());
  async function call(wantsError, name, args = {}) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const { text } = content[0];
    said.push(text);
    if (text?.includes('Call `wait`')) return call(wantsError, 'wait');
    assert.deepEqual([isError, errors], [wantsError, []], `${name}: ${text}`);
    return text;
  }
  return { client, transport, said, tool: call.bind(null, false), refusal: call.bind(null, true) };
}

test('the agent verifies and records a scenario that then replays, with no worker and no secret shown', async (t) => {
  const notes = new Map();
  const app = await anApp(t, {
    '/notes'(request, _, body) {
      const user = app.userOf(request);
      if (request.method === 'POST') notes.set(user, new URLSearchParams(body).get('note'));
      return `<form method=post><label>Note <input name=note></label><button>Save</button></form>
        <p>${notes.get(user) ?? 'Empty'}</p><p>${app.users.get(user)} ${ADMIN_TOKEN}</p>`;
    },
    '/api/note': (request) => notes.get(queryOf(request).get('of')) ?? 'Empty',
  });
  // The server has a tool of this name too.
  const verify = {
    description: 'Reads a note.',
    inputs: { of: 'Whose.' },
    steps: { http: { url: '/api/note?of=${input.of}' } },
  };
  const notebook = { tools: { verify }, probe: { verify: { of: 'nobody', contains: 'Empty' } } };
  const note = `---\nneeds: [user, notebook]\n---\n## Steps\n1. Save a note.\n## Expectations\n- It is stored as "Milk".\n`;
  const project = await aNeedsProject(t, app, { user: role, notebook }, { note }, NO_WORKER);
  const { client, tool, refusal, said } = await agentOf(t, project);
  const listed = await client.listTools();

  assert.match(await refusal('snapshot'), /no attempt is open; call `begin`/);
  assert.match(await refusal('begin', { id: 'note' }), /not-ready\nWhy: pending: run `readyproof verify`/);
  assert.match(await refusal('begin', { id: 'other' }), /no scenario has the id `other`/);
  assert.match(await tool('verify'), /^Ready: 1 of 1/);
  const prompt = await tool('begin', { id: 'note' });
  assert.match(prompt, /1\. Save a note\.[^]*`verify`: Reads a note\.\n {2}- input `of`: Whose\./);
  assert.deepEqual(await client.listTools(), listed);
  assert.match(await refusal('begin', { id: 'note' }), /an attempt of `note` is open/);
  assert.match(await refusal('verify'), /an attempt of `note` is open/);
  assert.match(await refusal('http', { url: '/user' }), /this scenario has no tool `http`/);
  assert.match(await refusal('fill', { target: 'input', text: 'x'.repeat(1 << 20) }), /at most 1 MiB/);

  await tool('navigate', { url: '/notes', step: 1 });
  await tool('snapshot');
  await tool('fill', { target: 'textbox "Note"', text: 'Milk' });
  await tool('click', { target: 'button "Save"' });
  assert.match(await refusal('report', PASS), /no check of expectation 1 has held/);
  await tool('need_tool', { name: 'verify', inputs: { of: '${user.name}' }, contains: 'Milk', expectation: 1 });
  const outcome = await tool('report', PASS);
  assert.equal(outcome, 'Outcome of `note`: passed\nRecording: recorded in scenarios/note.recording.yaml');
  assert.equal(await tool('wait'), outcome);
  assert.match(await refusal('report', PASS), /no attempt is open/);
  assert.match(await tool('inspect'), /note: observed-ready, has a recording/);

  // One user each for the verification, the performance, the confirmation and the control.
  assert.deepEqual([app.passwords.length, app.users.size], [4, 0]);
  for (const secret of [ADMIN_TOKEN, ...app.passwords]) assert.ok(!said.join().includes(secret));
  assert.equal((await project.json('run', '--replay-only')).code, 0);
});

test('its pass is checked and put to the control, even where the worker is trusted', async (t) => {
  const worker = { command: ['false'], verdicts: 'trusted' };
  const project = await aNeedsProject(t, await anApp(t), {}, { a: needing('') }, { settings: { worker } });
  const { tool, refusal } = await agentOf(t, project);
  await tool('verify');
  await tool('begin', { id: 'a' });
  await tool('navigate', { url: '/login' });
  assert.match(await refusal('report', PASS), /no check of expectation 1/);
  await tool('expect', { text: 'Sign in', expectation: 1 });
  assert.match(await tool('report', PASS), /: blocked\nWhy: it passes with its state-changing requests dropped/);
  assert.ok(!existsSync(join(project.root, 'scenarios/a.recording.yaml')));
});

test("an attempt outlasts its test's timeout, a retry is briefed anew, and a fault ends it", async (t) => {
  const elsewhere = await site(t, { '/': 'Away' });
  const app = await anApp(t, { '/away': `<a href="${elsewhere.url}">Leave</a>` });
  const a = needing('account', { step: 'Be ${account.name}.', frontmatter: 'retries: 1\nexecutionTimeoutMs: 1' });
  const { tool, client } = await agentOf(t, await aNeedsProject(t, app, { account }, { a }, NO_WORKER));
  await tool('verify');
  const nameIn = (prompt) => /Be (qa-\w+)/.exec(prompt)[1];
  const first = nameIn(await tool('begin', { id: 'a' }));
  await tool('snapshot');
  const retry = await tool('report', { verdicts: [{ expectation: 1, passed: false }] });
  assert.match(retry, /^The last attempt did not pass/);
  assert.deepEqual([[...app.users.keys()], nameIn(retry) === first], [[nameIn(retry)], false]);

  await tool('navigate', { url: '/away' });
  await client.callTool({ name: 'click', arguments: { target: 'link "Leave"' } });
  const { content } = await client.callTool({ name: 'expect', arguments: { text: 'Away' } });
  assert.match(`${content[0].text}${await tool('wait')}`, /: blocked\nWhy: navigation to \S+ was refused/);
  assert.deepEqual([app.users.size, elsewhere.hits.length], [0, 0]);
});

test('what an attempt made is removed, however it is left', async (t) => {
  const app = await anApp(t);
  const a = needing('account', { frontmatter: 'executor: api\nretries: 1' });
  const project = await aNeedsProject(t, app, { account }, { a }, NO_WORKER);
  await project.requireReady();
  const ways = {
    abandon: async ({ tool }) => assert.match(await tool('abandon'), /: blocked\n[^]*Recording: none was made/),
    close: ({ client }) => client.close(),
    SIGTERM: ({ transport }) => process.kill(transport.pid, 'SIGTERM'),
    SIGKILL: ({ transport }) => process.kill(transport.pid, 'SIGKILL'),
  };
  for (const [name, leave] of Object.entries(ways)) {
    await t.test(name, async () => {
      const agent = await agentOf(t, project);
      await agent.tool('begin', { id: 'a' });
      assert.equal(app.users.size, 1);
      await leave(agent);
      // It is the last thing that a run writes.
      await eventually(t, () => existsSync(join(project.root, '.readyproof/run.xml')));
      assert.equal(app.users.size, 0);
    });
  }
});

test('each call sees the files as they are, and a host can print what it likes', async (t) => {
  const { url, hits } = await site(t, { '/one': '', '/two': '' });
  const host = (path) => `import { writeSync } from 'node:fs';
    console.log('{'); writeSync(1, '{"jsonrpc":');
    export const probe = async () => (await fetch('${url}/${path}')).ok;`;
  const project = aProject(t, {}, { 'host.mjs': host('one') });
  const { client, tool, refusal } = await agentOf(t, project);
  assert.ok((await client.listTools()).tools.every(({ name }) => !name.includes('approve')));
  assert.match(await tool('inspect'), /Not approved: 1\. Ask a person to run `readyproof approve`/);
  assert.match(await refusal('verify'), /has not been approved; have a person run `readyproof approve`/);
  assert.equal(hits.length, 0);
  await project.approve();
  assert.match(await tool('verify'), /^Ready: 1 of 1/);

  await tool('begin', { id: 'a' });
  project.write('host.mjs', host('two'));
  assert.match(await tool('report', BLOCKED), /The project was edited during the attempt/);
  assert.match(await refusal('begin', { id: 'a' }), /changed since it was approved .*`readyproof approve`/);
  await project.approve();
  await tool('verify');
  assert.deepEqual(hits, ['/one', '/two']);

  project.write('host.mjs', 'process.exit(0); export const probe = () => true;');
  await project.approve();
  assert.match(await refusal('verify'), /ended .* with no result/);
  project.write('readyproof.yaml', 'target: [');
  assert.match(await refusal('inspect'), /readyproof\.yaml:1/);
});

test('a project with no needs keeps its secrets from the agent too', async (t) => {
  const secret = 'canary-5be1c0de77aa';
  const { url } = await site(t, { '/': `<p>The key is ${secret}</p>` });
  const files = { 'scenarios/a.md': scenarioFile('executor: browser'), 'qa.env': `KEY=${secret}` };
  const project = aProject(t, { browser: { origins: [url] } }, files);
  await project.approveAndVerify();
  const { tool, refusal, said } = await agentOf(t, project, '--env-file', 'qa.env');
  await tool('begin', { id: 'a' });
  await tool('navigate', { url });
  assert.match(await tool('snapshot'), /The key is/);
  assert.match(await refusal('screenshot'), /shows a secret/);
  await tool('abandon');
  assert.ok(!said.join().includes(secret));
});

test('`inspect` gives a large project in parts', async (t) => {
  const scenarios = Array.from({ length: 500 }, (_, index) => [`scenarios/s${index}.md`, scenarioFile()]);
  const settings = { baseUrl: 'http://127.0.0.1:9', scenarios: [] };
  const { tool, refusal } = await agentOf(t, aProject(t, settings, Object.fromEntries(scenarios)));
  const first = await tool('inspect');
  assert.ok(first.length < 6000, first);
  assert.match(first, /^Ready: 0 of 501[^]*Part 1 of 13/);
  assert.equal((await tool('inspect', { part: 13 })).match(/: pending/g).length, 21);
  assert.deepEqual((await tool('inspect', { search: 'S499' })).match(/^s\d+/gm), ['s499']);
  assert.match(await refusal('inspect', { part: 14 }), /the last is 13/);
});

test("in a gated project an attempt passes the gate, and its record says that it was the user's agent", async (t) => {
  const project = await aChain(t, {}, JSON.parse(projectFile()));
  mkdirSync(join(project.root, 'scenarios'));
  project.write('scenarios/a.md', scenarioFile());
  project.write('host.mjs', 'export const probe = () => true;\n');
  await project.approveAndVerify();
  const { tool, refusal } = await agentOf(t, project);
  assert.match(await refusal('begin', { id: 'a' }), /the gate denied `run-scenario`/);

  project.write('policy.json', policyFile(2, 'run-scenario'));
  await tool('begin', { id: 'a' });
  const [, id] = /(\S+) is held for human review/.exec(await tool('report', BLOCKED));
  const shown = await project.cli('evidence', 'review', 'show', id, '--files', 'shown');
  assert.equal(JSON.parse(project.read('shown/1-report')).tests[0].attempts[0].worker.isOwnAgent, true, shown.stderr);
});

test("a worker never gets the project's tools, even if its client withholds its variables", async (t) => {
  const start = 'env -i "$0" "$1" mcp </dev/null 2>said; echo $? >>said';
  const project = aProject(t, { worker: { command: ['sh', '-c', start, process.execPath, CLI] } });
  await project.approveAndVerify();
  await project.cli('run');
  assert.match(project.read('said'), /inside a run this serves only the worker's own attempt.*\n2\n$/);

  const serve = (env) => {
    project.env = env;
    const server = project.start('mcp');
    server.stdin.end();
    return finished(server);
  };
  assert.equal((await serve({ READYPROOF_BRIDGE: '' })).code, 2);
  assert.equal((await serve({})).code, 0);
});
