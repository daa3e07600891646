import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadCatalog } from 'readyproof';
import { folder } from './support/files.mts';

const CLEAN = `---
id: café
instructions: |
  Be brief.
hooks:
  beforeEach:
    - { id: login, function: logIn }
---
# Order a café
## Prerequisites
- The menu is loaded.
## Steps
1. Open the menu and choose 咖啡.
2. Pay.
## Expectations
- It says “Merci”.
`;
const STEPS = '## Steps\n1. Go.\n';

const loadOne = async (t, content) => (await loadCatalog(folder(t, { 'a.md': content }))).tests[0];

test('loads a test', async (t) => {
  const { revision, ...loaded } = await loadOne(t, CLEAN);
  assert.match(revision, /^sha256:[0-9a-f]{64}$/);
  assert.deepEqual(loaded, {
    id: 'café',
    title: 'Order a café',
    file: 'a.md',
    instructions: 'Be brief.',
    hooks: { beforeEach: [{ id: 'login', function: 'logIn' }] },
    prerequisites: ['The menu is loaded.'],
    steps: ['Open the menu and choose 咖啡.', 'Pay.'],
    expectations: ['It says “Merci”.'],
  });
});

const SAVED_AS = {
  'a byte-order mark': `\uFEFF${CLEAN}`,
  'UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
  CRLF: CLEAN.replaceAll('\n', '\r\n'),
  CR: CLEAN.replaceAll('\n', '\r'),
  'no final newline': CLEAN.trimEnd(),
  'blank lines first': `\n\n${CLEAN}`,
  'trailing spaces': CLEAN.replaceAll('\n', '  \n'),
  'stars for bullets': CLEAN.replace(/^(-|\d\.) /gm, '* '),
  'mixed markers': CLEAN.replace('1. ', '7) ').replace('2. ', '+ '),
  'pasted bullets': CLEAN.replace(/^(-|\d\.) /gm, '•\t'),
  'no-break spaces after markers': CLEAN.replace(/^(-|\d\.|#+) /gm, '$1\u00A0'),
  'tick boxes': CLEAN.replace('1. ', '- [x] ').replace('2. ', '- [ ] '),
  'an indented list': CLEAN.replace(/^(\d\.)/gm, '\t$1'),
  'blank lines between items': CLEAN.replace('2. ', '\n2. '),
  'a wrapped item': CLEAN.replace('menu and', 'menu\n   and'),
  'a wrapped item with no indent': CLEAN.replace('menu and', 'menu\nand'),
  'a nested item': CLEAN.replace('2. ', '   - '),
  'headings in capitals': CLEAN.replace(/^## .*/gm, (heading) => `${heading.toUpperCase()}:`),
  'headings in lower case': CLEAN.replace(/^## .*/gm, (heading) => heading.toLowerCase()),
  'headings at mixed levels': CLEAN.replace('## Expectations', '### Expectations ###'),
  'underlined headings': CLEAN.replace(/^## (.*)/gm, '\n$1\n-----'),
  'bold headings': CLEAN.replace(/^## (.*)/gm, '**$1**'),
  'headings with no space': CLEAN.replace(/^## /gm, '##'),
  'numbers with no space': CLEAN.replace(/^(\d\.) /gm, '$1'),
  'HTML just above a heading': CLEAN.replace('## Pre', '<img src="a.png">\n## Pre'),
  'notes and rules': `${CLEAN.replace('## Pre', 'About it.\n\n## Pre')}\n---\n## Notes\n- Ask the café.\n`,
};

for (const [name, content] of Object.entries(SAVED_AS)) {
  test(`a file with ${name} loads like a clean one`, async (t) => {
    assert.deepEqual(await loadOne(t, content), await loadOne(t, CLEAN));
  });
}

test('ids and revisions stay as typed, whatever YAML would make of them', async (t) => {
  for (const typed of ['007', '1.10', '1e3', '0x1F', 'no', 'true', '2026-01-02', '12345678901234567890123']) {
    const { id, revision, tags } = await loadOne(
      t,
      `---\nid: ${typed}\nrevision: ${typed}\ntags: [${typed}]\n---\n${STEPS}`,
    );
    assert.deepEqual([id, revision, tags], [typed, typed, [typed]]);
  }
});

test('no text under Steps is dropped or rewritten', async (t) => {
  const { steps } = await loadOne(
    t,
    `## Steps
Start signed out.

### In the form
1. Type <name> and 2*3*4 into [the box](http://x/y), then \`a  b\`.
2. Send:
   \`\`\`sh
   ## Expectations
     - indented
   \`\`\`
3. [Enter]: submit

[docs]: http://x/docs

| a | b |
|---|---|
| 1 | 2 |

> Mind the gap.
`,
  );
  assert.deepEqual(steps, [
    'Start signed out.',
    '### In the form',
    'Type <name> and 2*3*4 into [the box](http://x/y), then `a  b`.',
    'Send:\n```sh\n## Expectations\n  - indented\n```',
    '[Enter]: submit',
    '[docs]: http://x/docs',
    '| a | b |\n|---|---|\n| 1 | 2 |',
    '> Mind the gap.',
  ]);
});

test('what only looks like a marker or a label stays text', async (t) => {
  const items = ['42.', '404. Not found', '- 5.00 is owed', '* marks required', 'Type in\nDescription'];
  const { steps } = await loadOne(
    t,
    `## Steps\n${items.map((item) => `- ${item}\n`).join('')}\nNotes:\nUse cash.\n\n- Pay.`,
  );
  assert.deepEqual(steps, [...items.slice(0, -1), 'Type in Description', 'Notes: Use cash.', 'Pay.']);
});

test('the revision follows execution inputs, and nothing else', async (t) => {
  const revision = async (from, to) => (await loadOne(t, CLEAN.replace(from, to))).revision;
  const clean = await revision('', '');
  for (const [from, to] of [
    ['Pay', 'Leave'],
    ['Merci', 'Danke'],
    ['loaded', 'gone'],
    ['logIn', 'signIn'],
    ['id: café', 'retries: 1'],
  ]) {
    assert.notEqual(await revision(from, to), clean, to);
  }
  assert.equal(await revision('# Order a café', '# Buy one'), clean);
  assert.equal(await revision('id: café', 'tags: [menu]\norder: 2'), clean);
});

test('folders become sections, ordered by `order` and then by name', async (t) => {
  const catalog = await loadCatalog(
    folder(t, {
      '_index.md': '---\nfailurePolicy: stop-run\nretries: 1\n---\n# Shop',
      'README.md': 'Not a test.',
      '.draft.md': 'Not a test.',
      'images/logo.png': '',
      'step-10.md': STEPS,
      'step-2.MD': STEPS,
      'z.md': `---\norder: 1\n---\n${STEPS}`,
      'a/deep/t.md': STEPS,
      'b/_index.md': '---\nid: billing\norder: 1\n---',
      'b/t.md': `---\n---\n${STEPS}`,
    }),
  );
  assert.deepEqual([catalog.title, catalog.failurePolicy, catalog.retries], ['Shop', 'stop-run', 1]);
  assert.deepEqual(catalog.sections, [
    { id: 'billing', file: 'b/_index.md' },
    { id: 'a' },
    { id: 'a/deep', parent: 'a' },
  ]);
  assert.deepEqual(
    catalog.tests.map(({ id, section }) => [id, section]),
    [
      ['z', undefined],
      ['step-2', undefined],
      ['step-10', undefined],
      ['b/t', 'billing'],
      ['a/deep/t', 'a/deep'],
    ],
  );
});

const front = (yaml) => `---\n${yaml}\n---\n${STEPS}`;
const FAULTY = [
  ['an unquoted colon', { 'a.md': front('id: a\ntitle: Re: booking') }, 'a.md', 3, /put quotes/],
  ['a misspelt key', { 'a.md': `\n${front('id: a\nevidense: [screenshot]')}` }, 'a.md', 4, /evidense/],
  ['a misspelt phase', { 'a.md': front('hooks:\n  beforEach: []') }, 'a.md', 3, /beforEach/],
  [
    'a misspelt hook key',
    { 'a.md': front('hooks:\n  beforeEach:\n    - id: a\n      funtion: f') },
    'a.md',
    5,
    /funtion/,
  ],
  ['a hook that does nothing', { 'a.md': front('hooks:\n  beforeEach:\n    - id: a') }, 'a.md', 4, /exactly one/],
  ['a repeated key', { 'a.md': front('id: a\nid: b') }, 'a.md', 3, /duplicate/],
  ['a wrong type', { 'a.md': front('retries: often') }, 'a.md', 2, /whole number/],
  ['a value where a list belongs', { 'a.md': front('tags: smoke') }, 'a.md', 2, /a list belongs/],
  ['a no-break space after a key', { 'a.md': front('id:\u00A0a') }, 'a.md', 2, /no-break space/],
  ['frontmatter that is prose', { 'a.md': front('just words') }, 'a.md', 2, /invalid frontmatter/],
  ['unclosed frontmatter', { 'a.md': `---\nid: a\n${STEPS}` }, 'a.md', 1, /never ends/],
  [
    'frontmatter below the title',
    { 'a.md': `# Title\n${front('executor: api')}` },
    'a.md',
    3,
    /outside the frontmatter/,
  ],
  ['frontmatter without dashes', { '_index.md': 'evidence: [screenshot]' }, '_index.md', 1, /outside the frontmatter/],
  ['a key of another file', { 'a.md': front('failurePolicy: stop-run') }, 'a.md', 2, /belongs in/],
  [
    'a run hook on a test',
    { 'a.md': front('id: a\nhooks:\n  beforeRun: [{ id: x, function: x }]') },
    'a.md',
    3,
    /the catalog/,
  ],
  ['a duplicate id', { 'a.md': front('id: x'), 'b.md': front('tags: []\nid: x') }, 'b.md', 3, /already used in a\.md/],
  ['a section cycle', { 'a/_index.md': '---\nparent: a/b\n---', 'a/b/t.md': STEPS }, 'a/_index.md', 2, /cycle/],
  ['an unknown section', { 'a.md': front('section: nowhere') }, 'a.md', 2, /no section `nowhere`/],
  ['no steps', { 'a.md': '# Title\n\n## Steps\n\n## Expectations\n- Yes.' }, 'a.md', 3, /no steps/],
  ['an empty file', { 'a.md': '' }, 'a.md', 1, /no steps/],
  ['a misspelt heading', { 'a.md': `${STEPS}## Expctations\n- Yes.` }, 'a.md', 3, /unknown heading `Expctations`/],
  ['an unclosed code block', { 'a.md': `${STEPS}~~~\n## Expectations\n- Yes.` }, 'a.md', 3, /never ends/],
  [
    'a misspelt heading that comes first',
    { 'a.md': `## Prerequisits\n- Paid.\n${STEPS}` },
    'a.md',
    1,
    /unknown heading/,
  ],
  ['a near miss as a subheading', { 'a.md': `${STEPS}### Expected page\n- Yes.` }, 'a.md', 3, /unknown heading/],
  ['a near miss in bold', { 'a.md': `${STEPS}\n**Expected page**\n- Yes.` }, 'a.md', 4, /unknown heading/],
  ['a heading inside a step', { 'a.md': `${STEPS}   #### Expectations\n   - Yes.\n2. On.` }, 'a.md', 3, /margin/],
  ['instructions cut by a comment', { 'a.md': front('instructions: Use order #42 only') }, 'a.md', 2, /comment/],
  ['no tests', { 'README.md': '' }, '', 1, /no tests/],
  ['steps in an index', { 'a/_index.md': `# Title\n${STEPS}` }, 'a/_index.md', 2, /belongs in a test/],
  ['Latin-1 text', { 'a.md': Buffer.from(`${STEPS}2. Café.`, 'latin1') }, 'a.md', 3, /UTF-8/],
  ['over 1 MiB', { 'a.md': STEPS + 'x'.repeat(2 ** 20) }, 'a.md', 1, /1 MiB/],
];

for (const [name, files, file, line, message] of FAULTY) {
  test(`${name} is an error with file and line`, async (t) => {
    const root = folder(t, files);
    await assert.rejects(loadCatalog(root), { code: 'INVALID_CATALOG', file: join(root, file), line, message });
  });
}

test('a missing folder and a looping link are errors', async (t) => {
  const root = folder(t, { 'a/t.md': STEPS });
  await assert.rejects(loadCatalog(join(root, 'absent')), { code: 'INVALID_CATALOG', message: /cannot read/ });
  symlinkSync(root, join(root, 'a/back'));
  await assert.rejects(loadCatalog(root), { code: 'INVALID_CATALOG', message: /cycle/ });
});
