// The reader's rules are tested in its crate. This shows that they reach JavaScript.
import assert from 'node:assert/strict';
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

test('loads a test', async (t) => {
  const catalog = await loadCatalog(folder(t, { 'a.md': CLEAN }));
  const [{ revision, ...loaded }] = catalog.tests;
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

test('a faulty file is an error with its path and line', async (t) => {
  const root = folder(t, { 'shop/a.md': '## Steps\n1. Go.\n## Expctations\n- Yes.' });
  const file = join(root, 'shop/a.md');
  await assert.rejects(loadCatalog(root), {
    code: 'INVALID_CATALOG',
    file,
    line: 3,
    message: `${file}:3: unknown heading \`Expctations\`; use Prerequisites, Steps, Expectations or Notes`,
  });
});
