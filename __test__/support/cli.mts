// Project folders, and the built command line run in them.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { folder } from './files.mts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(CHECKOUT, 'dist/cli/main.mjs');
const IN_TERMINAL = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

export const scenarioFile = (frontmatter = 'executor: api') =>
  `---\n${frontmatter}\n---\n## Steps\n1. Go.\n## Expectations\n- One.\n- Two.\n`;
export const aScenario = (testId, more = {}, binding = {}) => ({
  testId,
  bindings: [{ id: 'b', kind: 'action', mechanism: 'm', ...binding }],
  ...more,
});

/** `kind` is `approvals` or `observations`. */
export const scratchpadFile = (kind, testId) =>
  `.readyproof/scratchpad/${kind}/${createHash('sha256').update(testId).digest('hex').slice(0, 32)}.jsonl`;

/** JSON is YAML too. */
export function projectFile(settings = {}) {
  return JSON.stringify(
    {
      target: 'app',
      environment: 'test',
      revision: '1',
      catalog: 'scenarios',
      host: 'host.mjs',
      mechanisms: ['m'],
      scenarios: [aScenario('a')],
      ...settings,
    },
    null,
    1,
  );
}

export function aProject(t, settings, files) {
  return projectIn(
    folder(t, {
      'readyproof.yaml': projectFile(settings),
      'host.mjs': 'export const probe = () => true;\n',
      'scenarios/a.md': scenarioFile(),
      ...files,
    }),
  );
}

export function fixtureProject(t, name) {
  const root = folder(t);
  cpSync(join(CHECKOUT, 'fixtures', name), root, { recursive: true, filter: (path) => !path.endsWith('.readyproof') });
  return projectIn(root);
}

export function projectIn(root) {
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(CHECKOUT, join(root, 'node_modules/readyproof'));
  for (const name of ['@modelcontextprotocol', 'playwright-core'])
    symlinkSync(join(CHECKOUT, 'node_modules', name), join(root, 'node_modules', name));
  const project = {
    root,
    env: {},
    read: (name) => readFileSync(join(root, name), 'utf8'),
    write: (name, content) => writeFileSync(join(root, name), content),
    edit: (name, from, to) => project.write(name, project.read(name).replace(from, to)),
    start: (...args) => spawn(process.execPath, [CLI, ...args], { cwd: root, env: { ...process.env, ...project.env } }),
    /** Both of its streams come out as `stdout`. */
    startInTerminal: (...args) =>
      spawn('python3', ['-c', IN_TERMINAL, process.execPath, CLI, ...args], {
        cwd: root,
        env: { ...process.env, ...project.env },
      }),
    cli: (...args) => finished(project.start(...args)),
    async json(...args) {
      const { stdout, code } = await project.cli(...args, '--json');
      return { ...JSON.parse(stdout), code };
    },
    async approve(...batch) {
      const { reviewId, error } = await project.json('inspect', ...batch);
      const { code, stderr } = await project.cli(
        'approve',
        '--review-id',
        String(reviewId),
        '--disposable',
        '--evidence',
        'QA-7',
      );
      assert.equal(code, 0, error?.message ?? stderr);
    },
    async approveAndVerify() {
      await project.approve();
      return project.json('verify');
    },
  };
  return project;
}

export async function finished(child) {
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { stdout, stderr, code };
}

/** As another XML parser reads it: each case's name, and the tag of its failure or error. */
export function junitCases(path) {
  const script = `import json, sys, xml.etree.ElementTree as tree
print(json.dumps([[case.get("name"), *(each.tag for each in case if each.tag != "system-out")] for case in tree.parse(sys.argv[1]).iter("testcase")]))`;
  return JSON.parse(execFileSync('python3', ['-c', script, path], { encoding: 'utf8' }));
}
