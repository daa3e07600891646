import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { agentForFile, BRIEFLY, referenceOf } from '../support/agent.mts';
import { site } from '../support/site.mts';

const agent = await agentForFile();
const styled = (style) => `<div style="${style}">Saved</div>`;
const inside = (style) => `<div style="${style}"><p><b>Saved</b></p></div>`;
const component = (mode, shadow, light = '') =>
  `<x-note id=host>${light}</x-note><script>host.attachShadow({ mode: '${mode}' }).innerHTML = '${shadow}'</script>`;

describe('text that a person cannot see is in no snapshot, text or expectation', () => {
  const HIDDEN = {
    transparent: inside('opacity:0'),
    'transparent by two ancestors': `<div style="opacity:.1">${inside('opacity:.1')}</div>`,
    'without colour': styled('color:transparent'),
    'in the colour of its background': styled('color:#123;background:#123'),
    'of no size': styled('font-size:0'),
    'scaled to nothing': inside('transform:scale(0)'),
    collapsed: inside('max-height:0;overflow:hidden'),
    'collapsed sideways': inside('width:0;overflow:hidden'),
    'for screen readers': styled('position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)'),
    'clipped by a path': inside('clip-path:inset(50%)'),
    'off the page': inside('position:absolute;left:-9999px'),
    'indented off the page': styled('text-indent:-9999px'),
    'in a drawer that is slid away': inside('position:fixed;right:0;top:0;width:200px;transform:translateX(100%)'),
    'on the next slide': '<div style="overflow:hidden;width:200px"><p style="margin-left:300px;width:99px">Saved</div>',
    'in closed details': '<details><summary>More</summary>Saved</details>',
    'with its content skipped': inside('content-visibility:hidden'),
    'under a loading screen': '<p>Saved</p><div style="position:fixed;inset:0;background:white">Title</div>',
    'given to no slot': component('open', '<p>Other</p>', 'Saved'),
    'in a transparent frame': '<iframe style="opacity:0" srcdoc="Saved"></iframe>',
  };
  for (const [name, html] of Object.entries(HIDDEN)) {
    test(name, async (t) => {
      await agent.visit(t, `<h1>Title</h1>${html}`);
      const read = [await agent.tool('read_text'), await agent.tool('snapshot')];
      for (const text of read) assert.deepEqual([text.includes('Title'), text.includes('Saved')], [true, false]);
      await agent.tool('expect', { absent: 'Saved' });
    });
  }

  test('and a wait for it fails', async (t) => {
    await agent.visit(t, HIDDEN.transparent);
    await assert.rejects(agent.page.waitForText('Saved', BRIEFLY), { code: 'PAGE_TIMEOUT' });
    await assert.rejects(agent.page.expect({ text: 'Saved' }, BRIEFLY), { code: 'PAGE_TIMEOUT' });
  });
});

describe('text that a person can see is in all of them', () => {
  const SHOWN = {
    'in a web component': component('open', '<p>Saved</p>'),
    'in a closed one': component('closed', '<p>Saved</p>'),
    'in a slot': component('open', '<b><slot></slot></b>', 'Saved'),
    'in a frame': '<iframe srcdoc="<p>Saved"></iframe>',
    'far down': '<p style="margin-top:9000px">Saved',
    'far down a box that scrolls': '<div style="height:50px;overflow:auto"><p style="margin-top:900px">Saved</div>',
    'overflowing a box of no height': inside('height:0'),
    'fixed, in a collapsed box': `<div style="height:0;overflow:hidden">${styled('position:fixed;top:99px')}</div>`,
    'visible in a hidden box': `<div style="visibility:hidden">${styled('visibility:visible')}</div>`,
    'painted with a gradient': styled('color:transparent;background:linear-gradient(red,blue);background-clip:text'),
    'under a sticky header': '<p>Saved</p><div style="position:fixed;inset:0 0 70% 0;background:white"></div>',
    'with a soft hyphen': '<p>Sa&shy;ved',
    'with a space of no width': '<p>Sa&#x200B;ved',
    'in two elements': '<p><b>Sa</b><i>ved</i>',
    'capitalised by a style': '<p style="text-transform:capitalize">saved',
  };
  for (const [name, html] of Object.entries(SHOWN)) {
    test(name, async (t) => {
      await agent.visit(t, html);
      assert.equal((await agent.tool('read_text')).trim(), 'Saved');
      assert.match(await agent.tool('snapshot'), /text "Saved"/);
      await agent.tool('expect', { text: 'Saved' });
      await agent.page.waitForText('Saved');
    });
  }
});

test('every kind of space is alike, and an expected text is whole words', async (t) => {
  await agent.visit(t, '<p>Total:&nbsp;1&#x202F;200\n  €, unpaid');
  await agent.tool('expect', { text: 'Total: 1 200 €' });
  await agent.page.waitForText('paid');
  await assert.rejects(agent.page.expect({ text: 'paid' }, BRIEFLY), { code: 'PAGE_TIMEOUT' });
});

test('all that a person can use has a reference, with or without a role', async (t) => {
  await agent.visit(
    t,
    `<div style="cursor:pointer">Pointer</div> <p onclick="0">Attribute</p> <p id=heard>Listener</p>
     <p tabindex=0>Focus</p> <p draggable=true>Card</p> <p contenteditable>Editor</p> <p>Plain</p>
     <button><svg class="icon-trash" width=9 height=9></svg></button>
     <section id=all><a href=/a>Inner</a></section>
     <script>for (const each of [heard, all]) each.addEventListener('click', () => {})</script>`,
  );
  assert.deepEqual(
    (await agent.tool('snapshot'))
      .replaceAll(/ref=\d+/g, 'ref')
      .split('\n')
      .slice(1),
    [
      'clickable "Pointer" [ref]',
      'clickable "Attribute" [ref]',
      'clickable "Listener" [ref]',
      'clickable "Focus" [ref]',
      'draggable "Card" [ref]',
      'textbox [ref] = "Editor"',
      'text "Plain"',
      'button "trash icon" [ref]',
      'link "Inner" [ref]',
    ],
  );
});

describe('a long page', () => {
  const rows = Array.from({ length: 900 }, (_, n) => `<tr><td>Order ${n}<td>Größe ${n}<td><a href="#${n}">View</a>`);
  const table = `<table>${rows.join('')}</table>`;

  test('comes in parts of at most 20 KB, which miss nothing', async (t) => {
    await agent.visit(t, table);
    const parts = [await agent.tool('snapshot')];
    const count = Number(/\(Part 1 of (\d+)\. For more, call snapshot with `part: 2`/.exec(parts[0])[1]);
    for (let part = 2; part <= count; part++) parts.push(await agent.tool('snapshot', { part }));
    assert.ok(parts.every((part) => Buffer.byteLength(part) <= 20_000));
    assert.equal(new Set(parts.join('\n').match(/Order \d+/g)).size, rows.length);
    await assert.rejects(agent.tool('snapshot', { part: count + 1 }), /the last is part/);
  });

  test('can be searched, and scoped to a target', async (t) => {
    await agent.visit(t, table);
    const found = await agent.tool('snapshot', { search: 'order 877' });
    assert.match(await agent.tool('click', { target: /Order 877.*\n.*(ref=\d+)/.exec(found)[1] }), /#877/);
    assert.ok(found.length < 400);
    assert.match(await agent.tool('snapshot', { target: 'row "Order 12"' }), /\nrow "Order 12 .*\n link "View" \S+$/);
  });

  const DIALOGS = {
    native: '<dialog id=ask><button>Yes</button></dialog><script>ask.showModal()</script>',
    'with a role': '<div role=dialog style="position:fixed;inset:20%;background:white"><button>Yes</button></div>',
    'with only a veil': `<div style="position:fixed;inset:0;background:#0008">
      <div style="margin:20vh 20vw;height:60vh;background:white"><button>Yes</button></div></div>`,
  };
  for (const [name, dialog] of Object.entries(DIALOGS)) {
    test(`has its dialog first: ${name}`, async (t) => {
      await agent.visit(t, table + dialog);
      assert.match(await agent.tool('snapshot'), /^url: .*\ndialog\n button "Yes"/);
    });
  }
});

test('a frame of another site is part of the page', async (t) => {
  const other = await site(t, { '/': `<button onclick="this.textContent = 'Paid'">Pay</button>` }, 'localhost');
  await agent.visit(t, `<p>Before</p><iframe title=Card src="${other.url}"></iframe><p>After</p>`);
  const reference = referenceOf(await agent.tool('snapshot'), '"Pay"');
  assert.equal(referenceOf(await agent.tool('snapshot', { target: 'button "Pay"' }), '"Pay"'), reference);
  await agent.tool('click', { target: 'button "Pay"' });
  assert.match(await agent.tool('read_text'), /^Before\s+Paid\s+After$/);
});

test('a text counts as a style shows it and as it is written, and in no other case', async (t) => {
  const html = '<p>Hello <b style="text-transform:uppercase">Ann</b></p>';
  await agent.visit(t, `${html}<iframe srcdoc='${html.replace('Ann', 'Bob')}'></iframe>`);
  for (const text of ['Hello ANN', 'Hello Ann', 'Hello Bob']) await agent.tool('expect', { text });
  await agent.tool('expect', { target: 'b', text: 'Ann' });
  await assert.rejects(agent.page.expect({ text: 'hello ann' }, BRIEFLY), /only in another case/);
});
