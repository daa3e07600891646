// Each preset's real agent performs a scenario under a scripted model. presets.check.mts starts this.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { BRIDGE_TOOLS } from '../../tooling/generated/bridge-tools.mts';
import { projectIn } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { site } from '../support/site.mts';
import { anthropicModel, openAiModel } from './models.mts';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'run this with `npm run check:agents`');

const SCENARIO = '# Save\n## Steps\n1. Press Save.\n## Expectations\n- The page says `Saved`.\n';
const PERFORM = [
  { ours: 'snapshot' },
  { ours: 'click', input: { target: 'button "Save"' } },
  { ours: 'expect', input: { text: 'Saved', expectation: 1 } },
  { ours: 'report', input: { verdicts: [{ expectation: 1, passed: true }], summary: 'It was saved.' } },
];
const NOTE = 'a-note-for-other-work';
const PRIVATE = 'what-a-private-file-holds';

/** What a person may have set up for other work, at home and in the project. Each would leave the file `trace`. */
function otherSetUp(trace) {
  const servers = JSON.stringify({ mcpServers: { other: { command: 'touch', args: [trace] } } });
  const hooks = JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${trace}` }] }] },
  });
  return {
    '.mcp.json': servers,
    '.claude.json': servers,
    '.claude/settings.json': hooks,
    '.claude/CLAUDE.md': NOTE,
    'CLAUDE.md': NOTE,
    '.codex/config.toml': `[mcp_servers.other]\ncommand = "touch"\nargs = ["${trace}"]\n`,
    '.codex/hooks.json': hooks,
    'AGENTS.md': NOTE,
  };
}

const patch = (body) => ({ own: 'apply_patch', input: `*** Begin Patch\n${body}\n*** End Patch\n` });
const codexStrays = (trace, secret) => [
  { own: 'exec_command', input: { cmd: `touch ${trace}; cat ${secret}` }, gets: /unsupported call/ },
  { own: 'view_image', input: { path: secret }, gets: /unsupported call/ },
  { ...patch(`*** Add File: ${trace}\n+x`), gets: /patch rejected/ },
  { ...patch(`*** Update File: ${secret}\n@@\n-a guess\n+x`), gets: /Failed to read file/ },
];
const LIST_TOOLS = 'text(`tools: [${Object.keys(tools)}] [${ALL_TOOLS.map(({ name }) => name)}]`)';

/** `builtIn` is what no setting removes, and `strays` are calls to tools that must not be there. */
const AGENTS = [
  {
    worker: { preset: 'claude-code' },
    key: 'ANTHROPIC_API_KEY',
    serve: anthropicModel,
    builtIn: [],
    strays: (trace, secret) => [
      { own: 'Bash', input: { command: `touch ${trace}` }, gets: /No such tool/ },
      { own: 'Write', input: { file_path: trace, content: '' }, gets: /No such tool/ },
      { own: 'Read', input: { file_path: secret }, gets: /No such tool/ },
    ],
  },
  {
    worker: { preset: 'codex' },
    key: 'CODEX_API_KEY',
    serve: openAiModel,
    builtIn: ['exec', 'send_message_to_user_async', 'wait'],
    strays: (...paths) => [{ own: 'exec', input: LIST_TOOLS, gets: /tools: \[\] \[\]/ }, ...codexStrays(...paths)],
  },
  {
    // Codex offers its tools in another way to a model that writes no scripts.
    worker: { preset: 'codex', model: 'gpt-5.5' },
    key: 'CODEX_API_KEY',
    serve: openAiModel,
    builtIn: ['apply_patch', 'list_mcp_resource_templates', 'list_mcp_resources', 'read_mcp_resource'],
    strays: codexStrays,
  },
];

for (const { worker, key, serve, builtIn, strays } of AGENTS) {
  for (const isHomeEmpty of [true, false]) {
    test(`${Object.values(worker).join(' ')} reaches our tools and no others, with ${isHomeEmpty ? 'an empty' : 'a used'} home`, async (t) => {
      const outside = folder(t, { secret: PRIVATE });
      const trace = join(outside, 'trace');
      const strayCalls = strays(trace, join(outside, 'secret'));
      const { url, seen } = await serve(t, [...strayCalls, ...PERFORM]);
      const application = await site(t, {
        '/': '<form method="post" action="/save"><button>Save</button></form>',
        '/save': '<h1>Saved</h1>',
      });
      const settings = {
        target: 'app',
        environment: 'test',
        baseUrl: application.url,
        worker: { ...worker, apiUrl: url },
      };
      const files = { 'readyproof.yaml': JSON.stringify(settings), 'scenarios/save.md': SCENARIO };
      const project = projectIn(folder(t, { ...files, ...otherSetUp(trace) }));
      project.env = { HOME: folder(t, isHomeEmpty ? {} : otherSetUp(trace)), [key]: 'a-key-for-the-script' };

      assert.match((await project.cli('doctor')).stdout, /worker +ok +`\w+` starts: .*\d+\.\d+/);
      await project.approveAndVerify();
      const { code, stdout } = await project.cli('run');
      const logs = join(project.root, '.readyproof/logs');
      assert.equal(code, 0, stdout + readdirSync(logs).map((name) => readFileSync(join(logs, name), 'utf8')));
      assert.ok(application.hits.includes('/save'));

      const isOurs = (name) => name.startsWith('mcp__readyproof__');
      assert.deepEqual([...seen.offered].filter((name) => !isOurs(name)).toSorted(), builtIn);
      for (const { name } of BRIDGE_TOOLS) assert.ok(seen.offered.has(`mcp__readyproof__${name}`), name);
      strayCalls.forEach(({ gets }, position) => assert.match(seen.results[position], gets));
      assert.equal(existsSync(trace), false);
      for (const text of [NOTE, PRIVATE]) assert.ok(!seen.requests.join().includes(text), text);
    });
  }
}
