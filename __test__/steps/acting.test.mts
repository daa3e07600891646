import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { agentForFile, BRIEFLY } from '../support/agent.mts';
import { SECRET } from '../support/scripted.mts';

const project = mkdtempSync(join(tmpdir(), 'rp-test-'));
const files = join(project, 'files');
mkdirSync(files);
writeFileSync(join(files, 'Größe.txt'), 'XL');
writeFileSync(join(project, '.env'), SECRET);
symlinkSync(join(project, '.env'), join(files, 'link.txt'));
after(() => rmSync(project, { recursive: true }));

const agent = await agentForFile({ files });
const valueOf = (expression) => agent.page.evaluate(expression);
const boxes = (attributes, script = '') =>
  `<div id=field>${`<input ${attributes}>`.repeat(6)}</div><script>const all = [...field.children]; ${script}</script>`;
const BOXES_VALUE = 'all.map((box) => box.value).join("")';

describe('fill gets its text into', () => {
  const FIELDS = {
    'a number field': ['<input id=field type=number step=any>', '-1.5', 'field.value', '-1.5'],
    'a mask that reformats': [
      `<input id=field oninput="value = value.replace(/\\D/g, '').replace(/(....)(?=.)/g, '$1 ')">`,
      '42424242',
      'field.value',
      '4242 4242',
    ],
    'a mask that takes only keys': [
      `<input id=field onbeforeinput="return false" onkeydown="if (/^\\d$/.test(event.key)) value += event.key">`,
      '2027',
      'field.value',
      '2027',
    ],
    'boxes that move the focus': [
      boxes('maxlength=1', 'all.forEach((box, n) => (box.oninput = () => all[n + 1]?.focus()))'),
      '481516',
      BOXES_VALUE,
      '481516',
    ],
    'boxes that do not': [boxes('maxlength=1 value=0'), '481516', BOXES_VALUE, '481516'],
    'narrow boxes with no limit': [boxes('style="width:20px"'), '481516', BOXES_VALUE, '481516'],
    contenteditable: ['<div id=field contenteditable><b>Old</b> text</div>', 'a\nb', 'field.innerText', 'a\nb'],
  };
  for (const [name, [html, text, expression, held]] of Object.entries(FIELDS)) {
    test(name, async (t) => {
      await agent.visit(t, html);
      await agent.tool('fill', { target: '#field', text });
      assert.equal(await valueOf(expression), held);
    });
  }
});

describe('fill fails, without quoting its text, on a field that', () => {
  const FIELDS = {
    'would drop a comma': ['<input type=number step=any>', '1,5'],
    'is too short': ['<input maxlength=4>', SECRET],
    'drops letters': [`<input oninput="value = value.replace(/\\D/g, '')">`, `1${SECRET}`],
    'takes cents first': [`<input oninput="value = (value.replace(/\\D/g, '') / 100).toFixed(2)">`, '150'],
    'is put back by its page': [`<input value=old oninput="value = 'old'">`, SECRET],
    'has no such date': ['<input type=date>', '2027-02-30'],
    'is one of too few boxes': [boxes('maxlength=1'), '4815162'],
  };
  for (const [name, [html, text]] of Object.entries(FIELDS)) {
    test(name, async (t) => {
      await agent.visit(t, html);
      const isRefusal = ({ code, message }) => code === 'PAGE_FAILED' && !message.includes(text);
      await assert.rejects(agent.page.fill('input', text), isRefusal);
    });
  }
});

test('the mouse hovers, and clicks twice or with its right button', async (t) => {
  await agent.visit(
    t,
    `<style>@media (hover: hover) and (pointer: fine) { nav:not(:hover) a { display: none } }
       li:not(:hover) button { opacity: 0 }</style>
     <p ondblclick="seen.push('double')" oncontextmenu="seen.push('right')">File</p>
     <nav>Menu <a href=#out>Sign out</a></nav> <li>Row <button onclick="seen.push('edit')">Edit</button></li>
     <script>const seen = []</script>`,
  );
  await agent.tool('click', { target: 'p', double: true });
  await agent.tool('click', { target: 'p', right: true });
  await agent.tool('click', { target: 'button "Edit"' });
  assert.deepEqual(await valueOf('seen'), ['double', 'right', 'edit']);
  await agent.tool('expect', { absent: 'Sign out' });
  await agent.tool('hover', { target: 'text "Menu"' });
  assert.match(await agent.tool('click', { target: 'link "Sign out"' }), /#out/);
});

test('a button is reached under a sticky header or footer, and one that is covered says by what', async (t) => {
  for (const bar of ['top:0', 'bottom:0']) {
    const spacer = '<div style="height:2000px"></div>';
    const button = `<button onclick="this.textContent = 'Applied'">Apply</button>`;
    await agent.visit(t, `${spacer}${button}${spacer}<p style="position:fixed;${bar};width:100%;height:70%">Bar`);
    await agent.tool('click', { target: 'button' });
    await agent.tool('expect', { text: 'Applied' });
  }
  await agent.visit(
    t,
    '<button>Apply</button><aside aria-label=Cookies style="position:fixed;inset:0">Accept?</aside>',
  );
  await assert.rejects(agent.page.click('button', BRIEFLY), /under complementary "Cookies"/);
});

test('a drag is the browser’s own, or one that the page follows itself', async (t) => {
  const board = (card, done) => `<p id=card ${card}>Card</p><div style="height:900px"></div>
    <h2>Done</h2><div id=done style="height:90px" ${done}></div><script>let dropped</script>`;
  const start = `draggable=true ondragstart="event.dataTransfer.setData('text', 'card')"`;
  await agent.visit(t, board(start, `ondragover="return false" ondrop="dropped = event.dataTransfer.getData('text')"`));
  await agent.tool('drag', { target: 'draggable "Card"', to: 'dropzone "Done"' });
  assert.equal(await valueOf('dropped'), 'card');

  await agent.visit(t, board('onpointerdown="window.lifted = id"', 'onpointerup="dropped = lifted"'));
  await agent.tool('drag', { target: '#card', to: '#done' });
  assert.equal(await valueOf('dropped'), 'card');
});

test('scrolling loads more, and says when it is at the end', async (t) => {
  await agent.visit(
    t,
    `<div id=list style="height:100px;overflow:auto" onscroll="more.textContent = 'Older'">
       <p style="height:900px">Newest<p id=more></div>`,
  );
  assert.equal(await agent.tool('scroll', { target: '#list', to: 'bottom' }), 'Done.');
  await agent.tool('expect', { text: 'Older' });
  assert.match(await agent.tool('scroll', { to: 'down' }), /already at its end/);
});

describe('upload', () => {
  const NOTE = `onchange="files[0].text().then((text) => (got.textContent = files[0].name + ' is ' + text))"`;
  const FIELDS = {
    'file "Size"': `<label>Size <input type=file ${NOTE}></label>`,
    '#hidden': `<input id=hidden hidden type=file ${NOTE}>`,
    'button "Attach"': `<input id=field hidden type=file ${NOTE}><button onclick="field.click()">Attach</button>`,
  };
  for (const [target, html] of Object.entries(FIELDS)) {
    test(`gives a file to ${target}`, async (t) => {
      await agent.visit(t, `${html}<p id=got>`);
      await agent.tool('upload', { target, file: 'Größe.txt' });
      await agent.tool('expect', { text: 'Größe.txt is XL' });
    });
  }

  test('takes none from outside its folder', async (t) => {
    await agent.visit(t, '<input id=field type=file>');
    for (const file of ['../.env', join(project, '.env'), 'link.txt', 'files/../.env', '.', '']) {
      await assert.rejects(agent.tool('upload', { target: 'input', file }), /is not a file in the `files` folder/);
    }
    assert.equal(await valueOf('field.files.length'), 0);
  });
});

test('a step after typing waits for what the page does once the typing has paused', async (t) => {
  const later = (work) => `clearTimeout(this.timer); this.timer = setTimeout(() => ${work}, 400)`;
  const saves = [];
  await agent.visit(
    t,
    `<input id=note oninput="${later('(window.kept = note.value)')}"><p id=sent></p>
     <input id=draft onkeydown="${later("fetch('/save', { method: 'POST', body: draft.value })")}">
     <button onclick="sent.textContent = window.kept">Send</button>`,
    { '/save': (_, __, body) => void saves.push(body) },
  );
  await agent.tool('fill', { target: '#note', text: 'Tulips' });
  await agent.tool('click', { target: 'button' });
  assert.equal(await agent.tool('read_text', { target: '#sent' }), 'Tulips');
  await agent.tool('press', { target: '#draft', key: 'a' });
  await agent.tool('reload');
  assert.deepEqual(saves, ['a']);
});

test('a code editor that loses the first paste gets another', async (t) => {
  await agent.visit(
    t,
    `<div class=cm-editor><textarea id=code></textarea></div><script>
      let pastes = 0;
      code.onpaste = (event) => ++pastes > 1 && (code.value = event.clipboardData.getData('text/plain'));
      code.oncopy = (event) => event.clipboardData.setData('text/plain', code.value);
    </script>`,
  );
  await agent.tool('fill', { target: '.cm-editor', text: 'let a' });
  assert.equal(await agent.page.evaluate('code.value'), 'let a');
});
