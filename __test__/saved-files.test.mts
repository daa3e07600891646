// A project's files as people and Windows save them.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadCatalog } from 'readyproof';
import { projectIn } from './support/cli.mts';
import { notesProject, RECORDING } from './support/notes.mts';

const withCrlf = (text) => text.replaceAll('\n', '\r\n');
const FORMS = {
  'CRLF and a byte-order mark': (text) => `\uFEFF${withCrlf(text)}`,
  'UTF-16, as PowerShell writes it': (text) => Buffer.from(`\uFEFF${withCrlf(text)}`, 'utf16le'),
  'CR alone': (text) => text.replaceAll('\n', '\r'),
  'spaces at the ends of lines': (text) => text.replaceAll('\n', ' \n'),
  'no last line break': (text) => text.trimEnd(),
  'empty lines at the end': (text) => `${text}\n \n\n`,
};

async function readyProject(t) {
  const { root, files } = await notesProject(t);
  const project = projectIn(root);
  project.env = { BASE_URL: undefined };
  await project.approveAndVerify();
  async function replay() {
    const { scenarios, error } = await project.json('run', '--replay-only');
    return error?.message ?? scenarios[0].message ?? scenarios[0].status;
  }
  return { project, files, replay };
}

test('the approval, the observations and the recording’s revision hold in every form', async (t) => {
  const { project, files, replay } = await readyProject(t);
  const [{ revision }] = (await loadCatalog(join(project.root, 'scenarios'))).tests;
  files[RECORDING] = `revision: "${revision}"\n${files[RECORDING]}`;
  for (const [form, save] of Object.entries(FORMS)) {
    for (const [name, text] of Object.entries(files)) project.write(name, save(text));
    assert.equal(await replay(), 'passed', form);
  }
});

test('a `check` block is made however it is indented', async (t) => {
  const { project, files, replay } = await readyProject(t);
  for (const indentation of ['', '\t', '    ']) {
    const indent = (block) => block.replace(/^ {2}/gm, indentation).replace('open', 'shut');
    project.write('scenarios/note.md', files['scenarios/note.md'].replace(/ {2}```check[^]*/, indent));
    await project.approveAndVerify();
    assert.match(await replay(), /expectation 2/, JSON.stringify(indentation));
  }
});

test('a file that cannot be read as it is meant is named, with its line and the cause', async (t) => {
  const { project, files, replay } = await readyProject(t);
  const inWindows1252 = (text) => Buffer.from(`${text}# é\n`, 'latin1');
  const aliases = `    - http: { url: /, json: [&a ${'x'.repeat(1000)}${', *a'.repeat(50)}] }\n`;
  for (const [name, save, cause] of [
    ...Object.keys(files).map((each) => [each, inWindows1252, /:\d+: this is not UTF-8 text/]),
    ['readyproof.yaml', (text) => text.replace('  admin:', '\tadmin:'), /:5: tabs/],
    ['readyproof.yaml', (text) => `\`\`\`yaml\n${text}\`\`\`\n`, /:1: .*remove the lines of backticks/],
    ['scenarios/note.md', (text) => text.replace('  ```check', '\u00A0 ```check'), /:12: this `check` block/],
    ['scenarios/note.md', (text) => text.replace(/- http:[^`]*/, '- expect: { absent: “A” }\n  '), /:13: .*curly/],
    [RECORDING, (text) => text.replace('http: ', 'http:\u00A0'), /:3: .*no-break space/],
    [RECORDING, (text) => text + '    - http: /echo\n'.repeat(1999), /:1: .*at most 2000 steps/],
    [RECORDING, (text) => text + aliases, /:5: .*aliases expand to too much/],
  ]) {
    project.write(name, save(files[name]));
    assert.match(await replay(), new RegExp(name + cause.source));
    project.write(name, files[name]);
  }
});
