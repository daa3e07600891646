// Input far past each limit, with too little memory to hold it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { render } from '../../tooling/cli/output.mts';
import { aProject, CLI, finished, scenarioFile } from '../support/cli.mts';
import { HELD, hookServer } from '../support/hooks.mts';

const MEMORY_KIB = 1 << 20;
const HUGE_BYTES = 2 ** 32;
const DEEP = '['.repeat(100_000) + ']'.repeat(100_000);
// The first three exhaust the parser's stack, and the last that of whatever walks its tree.
const CHAINS = { negations: '!', arrows: 'a=>', 'brackets that seem closed': '(")"+', sums: 'a+' };
const ALIASES = Array.from({ length: 30 }, (_, n) => `&a${n} [${n ? Array(9).fill(`*a${n - 1}`) : 'x'}]`).join(', ');

const capped = (project, args, input = 'true') =>
  finished(
    spawn('sh', ['-c', `ulimit -d ${MEMORY_KIB}; ${input} | "$0" "$@"`, process.execPath, CLI, ...args], {
      cwd: project.root,
    }),
  );

const check = (bundle, policy) => [
  'evidence',
  'check',
  bundle,
  '--policy',
  policy,
  '--artifact',
  'host.mjs',
  '--contract',
  'host.mjs',
];

describe('a clear refusal', () => {
  for (const [name, file, args, content, message] of [
    ['a huge scenario', 'scenarios/a.md', ['inspect'], HUGE_BYTES, /1 MiB/],
    ['deep frontmatter', 'scenarios/a.md', ['inspect'], scenarioFile(`tags: ${DEEP}`), /a\.md:2/],
    [
      'aliases that multiply in frontmatter',
      'scenarios/a.md',
      ['inspect'],
      scenarioFile(`tags: [${ALIASES}]`),
      /a\.md:2/,
    ],
    ['a huge project file', 'readyproof.yaml', ['inspect'], HUGE_BYTES, /16 MiB/],
    [
      'a deep project file',
      'readyproof.yaml',
      ['inspect'],
      `scenarios: [{ bindings: [{ probe: { http: { json: ${DEEP} } } }] }]`,
      /readyproof\.yaml:1/,
    ],
    [
      'aliases that multiply in a project file',
      'readyproof.yaml',
      ['inspect'],
      `scenarios: [{ bindings: [{ probe: { http: { json: [${ALIASES}] } } }] }]`,
      /readyproof\.yaml:1/,
    ],
    ['a huge host', 'host.mjs', ['inspect'], HUGE_BYTES, /host\.mjs.*MiB/],
    ['a deep host', 'host.mjs', ['inspect'], `export const probe = ${DEEP};`, /host\.mjs:1.*brackets/],
    ...Object.entries(CHAINS).map(([name, chain]) => [
      `a host with a long chain of ${name}`,
      'host.mjs',
      ['inspect'],
      `export const probe = () => { ${chain.repeat(3_000_000)}a };`,
      /host\.mjs:1.*too deeply/,
    ]),
    [
      'a broken host of the greatest depth',
      'host.mjs',
      ['inspect'],
      `export const probe = ${'({a:'.repeat(1000)}`,
      /host\.mjs:1.*Unexpected/,
    ],
    ['a huge scratchpad', '.readyproof/scratchpad.json', ['inspect'], HUGE_BYTES, /scratchpad\.json.*MiB/],
    ['a deep scratchpad', '.readyproof/scratchpad.json', ['inspect'], DEEP, /scratchpad\.json/],
    ['a huge bundle', 'b.json', check('b.json', 'readyproof.yaml'), HUGE_BYTES, /1 MiB/],
    ['a huge policy', 'p.json', check('readyproof.yaml', 'p.json'), HUGE_BYTES, /1 MiB/],
  ]) {
    test(name, async (t) => {
      const project = aProject(t, {}, { [file]: content === HUGE_BYTES ? '' : content });
      if (content === HUGE_BYTES) truncateSync(join(project.root, file), HUGE_BYTES);
      const { code, stderr } = await capped(project, args);
      assert.equal(code, 2, stderr.slice(0, 500));
      assert.match(stderr, message);
    });
  }

  test('a deep package.json', async (t) => {
    const files = { 'host.mjs': "import 'shop';", 'package.json': `{"a":${'['.repeat(3e6)}${']'.repeat(3e6)}}` };
    const { code, stderr } = await capped(aProject(t, {}, files), ['inspect']);
    assert.deepEqual([code, /host\.mjs:1.*package\.json.*too deeply/.test(stderr)], [2, true]);
  });

  test('a JSON-RPC line that never ends', async (t) => {
    const config = { transport: 'stdio', scenarioFile: 'held.json', readinessFile: 'ready.json' };
    const project = aProject(t, {}, { 'held.json': JSON.stringify(HELD), 'config.json': JSON.stringify(config) });
    const { code, stderr } = await capped(project, ['hooks', 'server', '--config', 'config.json'], 'cat /dev/zero');
    assert.equal(code, 1, stderr);
    assert.match(stderr, /at most 4194304 bytes/);
  });

  test('a deep JSON-RPC message', async (t) => {
    const server = await hookServer(t);
    assert.equal((await server.send('/intercept', DEEP)).status, 400);
  });
});

test('a table of 200,000 rows is printed', () => {
  const rows = Array.from({ length: 200_000 }, () => ['a', 'b']);
  assert.equal(render([rows], process.stdout), '  a  b\n'.repeat(rows.length));
});

for (const [name, script] of Object.entries({
  'floods its output': 'head -c 1200000000 /dev/zero',
  'writes a huge report': `"$0" --eval 'fs.writeFileSync(f = process.env.READYPROOF_RESULT_FILE, ""); fs.truncateSync(f, ${HUGE_BYTES})'`,
  'writes a deep report': 'cp deep.json "$READYPROOF_RESULT_FILE"',
})) {
  test(`a worker that ${name} is blocked`, async (t) => {
    const project = aProject(
      t,
      { worker: { command: ['sh', '-c', script, process.execPath], verdicts: 'trusted' } },
      { 'deep.json': DEEP },
    );
    await project.approveAndVerify();
    const { code, stdout } = await capped(project, ['run']);
    assert.deepEqual([code, /a +blocked/.test(stdout)], [3, true]);
  });
}
