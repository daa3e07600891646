import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { agentForFile, BRIEFLY, referenceOf } from '../support/agent.mts';

const agent = await agentForFile();
const NOTE_CLICKS = `<script>let clicked = ''; addEventListener('click', ({ target }) => (clicked += target.id))</script>`;
const PEOPLE = `<table>
  <tr><td>Joanna<td><button id=joanna>Delete</button>
  <tr><td>Ann<td><button id=ann>Delete</button></table>`;

test('a target is a role, a text or a label, narrowed by >>', async (t) => {
  await agent.visit(
    t,
    `${PEOPLE}<button id=all>Delete all</button> <button hidden>Delete all</button> <p>Read the <u id=terms>terms</u>
     <label for=mail>E-mail *</label><input id=mail> <input id=find placeholder=Search>
     <div role=main><a id=home href=#>Home</a></div>${NOTE_CLICKS}`,
  );
  for (const [target, id] of [
    ['row "Ann" >> button "Delete"', 'ann'],
    ['row "Joanna" >> button', 'joanna'],
    ["button 'delete all'", 'all'],
    ['text "terms"', 'terms'],
    ['label "E-mail"', 'mail'],
    ['textbox "Search"', 'find'],
    ['main >> link', 'home'],
    ['table button', 'joanna'],
  ]) {
    await agent.page.evaluate('clicked = ""');
    await agent.tool('click', { target });
    assert.equal(await agent.page.evaluate('clicked'), id, target);
  }
});

test('a name that matches twice lists its matches, and a part of a name matches no control', async (t) => {
  await agent.visit(t, `${PEOPLE}<button id=all>Archive all</button>${NOTE_CLICKS}`);
  const listed = /matches 2 elements: button "Delete" in "Joanna Delete"; button "Delete" in "Ann Delete"/;
  await assert.rejects(agent.tool('click', { target: 'button "Delete"' }), listed);
  await assert.rejects(agent.tool('expect', { target: 'button "Delete"', text: 'Delete' }), listed);
  await assert.rejects(agent.page.click('button "Archive"', BRIEFLY), { code: 'PAGE_TIMEOUT' });
  assert.equal(await agent.page.evaluate('clicked'), '');
});

test('while a modal dialog is open, a name means what is in it', async (t) => {
  const dialog = '<dialog id=ask><button id=sure>Delete</button></dialog><script>ask.showModal()</script>';
  await agent.visit(t, PEOPLE + dialog + NOTE_CLICKS);
  await agent.tool('click', { target: 'button "Delete"' });
  assert.equal(await agent.page.evaluate('clicked'), 'sure');
});

describe('a reference whose element now means something else is refused', () => {
  const CHANGES = {
    'its text': ['<button id=a>Delete Ann</button>', "a.textContent = 'Delete Bob'"],
    'its label': ['<button id=a aria-label="Delete Ann">x</button>', "a.ariaLabel = 'Delete Bob'"],
    'its address': ['<a id=a href=#ann>Delete</a>', "a.href = '#bob'"],
    'its row': ['<table><tr><td id=who>Ann<td><button id=a>Delete</button></table>', "who.textContent = 'Bob'"],
    'its card': [
      '<div><b id=who>Ann</b><button id=a>Delete</button></div><div><b>Cy</b><button>Delete</button></div>',
      "who.textContent = 'Bob'",
    ],
    'the row that it is in': [
      '<ul><li>Ann<button id=a>Delete</button><li id=bob>Bob</ul>',
      'void bob.append(document.getElementById("a"))',
    ],
    'the label of its box': ['<label><input id=a type=checkbox><b id=who>Delete Ann</b></label>', "who.append('a')"],
  };
  for (const [name, [html, change]] of Object.entries(CHANGES)) {
    test(name, async (t) => {
      await agent.visit(t, html + NOTE_CLICKS);
      const target = referenceOf((await agent.tool('snapshot')).replaceAll(/^ *(row|text) .*/gm, ''), 'Delete');
      await agent.page.evaluate(change);
      await assert.rejects(agent.tool('click', { target }), /take a new snapshot/);
      assert.equal(await agent.page.evaluate('clicked'), '');
    });
  }

  test('its page', async (t) => {
    await agent.visit(t, '<button>Delete</button>');
    const target = referenceOf(await agent.tool('snapshot'), 'Delete');
    await agent.tool('reload');
    await agent.tool('snapshot');
    await assert.rejects(agent.tool('click', { target }), /take a new snapshot/);
  });
});

test('a reference outlasts changes elsewhere, and typing in its own row', async (t) => {
  await agent.visit(t, `<p id=clock>1</p><ul><li>Ann <input> <button id=a>Save</button></ul>${NOTE_CLICKS}`);
  const snapshot = await agent.tool('snapshot');
  await agent.page.evaluate('clock.textContent = 2');
  await agent.tool('fill', { target: referenceOf(snapshot, 'textbox'), text: 'x' });
  await agent.tool('click', { target: referenceOf(snapshot, 'Save') });
  assert.equal(await agent.page.evaluate('clicked'), 'a');
});

describe('expect', () => {
  const FORM = `<ul><li>One<li>Two<li hidden>Three</ul><input id=name value=Ann><input type=password value=x>
    <label><input type=checkbox checked>Agree</label><select><option value=f>Free</select>`;
  const PAIRS = [
    [{ target: 'li', count: 2 }, { count: 3 }],
    [{ target: 'ul', text: 'Two' }, { text: 'Agree' }],
    [{ target: '#name', value: 'Ann' }, { value: 'An' }],
    [{ target: 'select', value: 'Free' }, { value: 'Paid' }],
    [{ target: 'checkbox "Agree"', checked: true }, { checked: false }],
    [{ absent: 'Three' }, { absent: 'two' }],
    [{ target: 'text "Three"', absent: true }, { target: 'text "Two"' }],
    [{ url: '/', text: 'One' }, { url: '/other' }],
  ];
  for (const [holding, change] of PAIRS) {
    test(`${JSON.stringify(holding)} holds, and not with ${JSON.stringify(change)}`, async (t) => {
      await agent.visit(t, FORM);
      assert.equal(await agent.tool('expect', holding), 'It holds.');
      await assert.rejects(agent.page.expect({ ...holding, ...change }, BRIEFLY), { code: 'PAGE_TIMEOUT' });
    });
  }

  test('refuses what could not fail, and is no way to guess a password', async (t) => {
    await agent.visit(t, FORM);
    await assert.rejects(agent.tool('expect', {}), /say what to expect/);
    await assert.rejects(agent.tool('expect', { target: 'ul', txet: 'Nothing' }), /txet/);
    await assert.rejects(agent.page.expect({ url: '/', text: undefined }), { code: 'INVALID_REQUEST' });
    await assert.rejects(agent.tool('expect', { target: '[type=password]', value: 'x' }), /no value to check/);
  });
});

test('a name that ends in an ellipsis finds only itself, or a name that a snapshot cuts short', async (t) => {
  const long = 'word '.repeat(60).trim();
  await agent.visit(t, `<button>Create account</button><a href=/a>${long}</a>`);
  const [cut] = /link ".*…"/.exec(await agent.tool('snapshot'));
  await agent.tool('expect', { target: cut });
  for (const target of ['button "Create…"', 'button "…"', 'link "…"', 'text "…"'])
    await agent.tool('expect', { target, absent: true });
});
