// The examples, command lines and links of the manual. django.test.mts follows the guide on a real application.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { openProject } from 'readyproof';
import { CHECKOUT, CLI, projectIn, scenarioFile } from './support/cli.mts';
import { folder } from './support/files.mts';
import { readPage } from './support/manual.mts';
import { site } from './support/site.mts';

const docs = readdirSync(join(CHECKOUT, 'docs')).filter((name) => name.endsWith('.md'));
const pages = ['README.md', 'CHANGELOG.md', ...docs.map((name) => `docs/${name}`)].map(readPage);
const blocks = pages.flatMap((page) => page.blocks);

function kindOf({ language, text }) {
  if (language === 'markdown') return 'scenario';
  if (language !== 'yaml') return 'other';
  if (/^(jobs|stages):/m.test(text)) return 'CI job';
  return /^(steps:|- )/m.test(text) ? 'recording' : 'project';
}

function blocksOf(kind) {
  const found = blocks.filter((block) => kindOf(block) === kind);
  assert.notEqual(found.length, 0);
  return found;
}

/** Each key at that indentation, with its lines. */
function entriesOf(yaml, indent = '') {
  const entries = yaml.split(new RegExp(`^(?=${indent}\\w+:)`, 'm'));
  return new Map(entries.map((entry) => [/^ *(\w*)/.exec(entry)[1], entry]));
}

/** An example shows only the keys that its page is about, so `base` supplies the rest. */
function completed(yaml, base) {
  const entries = entriesOf(base);
  for (const [key, entry] of entriesOf(yaml)) {
    const isAddedTo = ['needs', 'evidence'].includes(key) && entries.has(key);
    const children = isAddedTo && new Map([...entriesOf(entries.get(key), '  '), ...entriesOf(entry, '  ')]);
    entries.set(key, children ? [...children.values()].join('') : entry);
  }
  return [...entries.values()].join('');
}

const ENV = 'BASE_URL=http://127.0.0.1:1\n';
const EVIDENCE = `evidence:\n${['policy: p', 'principals: p', 'trustRoot: t', 'key: k', 'authority: { key: a }'].map((line) => `  ${line}\n`).join('')}`;
const BINDING =
  'mechanisms: [m]\nscenarios:\n- testId: refund-order\n  bindings:\n  - id: b\n    kind: action\n    mechanism: m\n';

/** Every page may use the README's needs, and those of its own first example. */
function projectOf({ page }) {
  const [first] = blocksOf('project');
  const own = blocksOf('project').find((block) => block.page === page && /^needs:/m.test(block.text));
  return completed(own?.text ?? '', `${first.text}identityEnv: [BASE_URL]\n`);
}

function inspect(t, { place }, files) {
  const root = folder(t, { '.env': ENV, 'host.mjs': 'export const probe = () => true;\n', ...files });
  assert.doesNotThrow(() => openProject(root).inspect(), place);
}

test('every project file, and every part of one, loads', (t) => {
  for (const block of blocksOf('project')) {
    const text = block.text.startsWith('probe:') ? BINDING + block.text.replace(/^(?=.)/gm, '    ') : block.text;
    inspect(t, block, {
      'readyproof.yaml': completed(text, projectOf(block) + (text.startsWith('evidence:') ? EVIDENCE : '')),
      'scenarios/refund-order.md': scenarioFile(),
      'certs/staging-ca.pem': rootCertificates[0],
    });
  }
});

test('every scenario loads, with its needs and check blocks', (t) => {
  for (const block of blocksOf('scenario'))
    inspect(t, block, { 'readyproof.yaml': projectOf(block), 'scenarios/example.md': block.text });
});

test('every recording, and every list of steps, is read by a replay', async (t) => {
  const recordings = blocksOf('recording');
  const files = { 'readyproof.yaml': `target: a\nenvironment: test\nbaseUrl: ${(await site(t, { '/': '' })).url}\n` };
  for (const [index, { text }] of recordings.entries()) {
    files[`scenarios/${index}.md`] = scenarioFile();
    files[`scenarios/${index}.recording.yaml`] = text.startsWith('- ')
      ? `steps:\n  1:\n${text.replace(/^(?=.)/gm, '    ')}`
      : text.replace(/^revision:.*\n/m, '');
  }
  const project = projectIn(folder(t, files));
  await project.approveAndVerify();
  // These scenarios have no browser, so a recording that has been read ends at its first call.
  const { scenarios } = await project.json('run', '--replay-only');
  assert.equal(scenarios.length, recordings.length);
  for (const { testId, message } of scenarios)
    assert.match(message, /step 1 \(/, `${recordings[testId].place}: ${message}`);
});

test('every command line names real commands and options', () => {
  const helps = new Map();
  function helpOf(path) {
    const key = path.join(' ');
    if (!helps.has(key)) helps.set(key, execFileSync(process.execPath, [CLI, ...path, '--help'], { encoding: 'utf8' }));
    return helps.get(key);
  }
  const commandsOf = (path) =>
    helpOf(path)
      .split('\nCommands:\n')[1]
      ?.match(/(?<=^ {2})[a-z-]+/gm) ?? [];

  for (const { name, prose, blocks: own } of pages) {
    const spans = [...prose.matchAll(/`([^`]+)`/g)].map(([, span]) => span);
    // Prose also leaves the program's name out, as in `verify --changed`.
    const isShortened = (span) => span.includes(' --') && commandsOf([]).includes(span.split(' ')[0]);
    const code = [
      ...spans.map((span) => (isShortened(span) ? `readyproof ${span}` : span)),
      ...own.map(({ text }) => text),
    ];
    const lines = code.join('\n').replaceAll('\\\n', ' ');
    for (const [, line] of lines.matchAll(/(?:^ *|npx (?:--no )?|[$&…] )readyproof (\w[^\n#|&;`]*)/gm)) {
      const words = line.split(' -- ')[0].trim().split(/ +/);
      const path = [];
      while (words.length > 0 && commandsOf(path).length > 0) {
        assert.ok(commandsOf(path).includes(words[0]), `${name}: no such command in \`${line}\``);
        path.push(words.shift());
      }
      const options = helpOf(path).match(/(?<=^ {2}(-\w, )?)--[a-z-]+/gm);
      for (const option of words.filter((word) => word.startsWith('--')))
        assert.ok(options.includes(option), `${name}: no ${option} in \`${line}\``);
    }
  }
  assert.ok(helps.has('evidence review approve'));
});

test('every relative link leads to a file, and to a heading in it', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = [];
  for (const { name, prose } of pages) {
    for (const [link, path, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(name), path) : name;
      const headings = pages.find((page) => page.name === target)?.prose.match(/(?<=^#+ ).*/gm) ?? [];
      if (!existsSync(join(CHECKOUT, target)) || (anchor && !headings.map(anchorOf).includes(anchor)))
        broken.push(`${name}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});

test('the README leads to every page', () => {
  assert.deepEqual(
    docs.filter((name) => !pages[0].prose.includes(`(docs/${name})`)),
    [],
  );
});
