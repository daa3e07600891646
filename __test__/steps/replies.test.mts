import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agentForFile, BRIEFLY } from '../support/agent.mts';

const agent = await agentForFile();
const clickButton = () => agent.tool('click', { target: 'button' });
const attachment = (name, body) => (_, response) => {
  response.setHeader('content-disposition', `attachment; filename="${name}"`);
  return body;
};

test('a reply gives a new URL once, however it came about', async (t) => {
  const { url } = await agent.visit(
    t,
    `<a href=/next>Next</a><button onclick="fetch('/save').then(() => history.pushState(0, '', '/saved'))">Save</button>`,
    { '/next': '<title>Step 2</title>' },
  );
  assert.equal(await agent.tool('click', { target: 'a' }), `Done.\nNow at ${url}/next "Step 2"`);
  assert.equal(await agent.tool('back'), `Done.\nNow at ${url}/`);
  assert.equal(await clickButton(), `Done.\nNow at ${url}/saved`);
  assert.equal(await agent.tool('hover', { target: 'a' }), 'Done.');
});

test('a reply gives the text of a dialog, the browser’s or the page’s', async (t) => {
  for (const [action, told] of [
    ["alert('Declined')", /alert dialog said "Declined"/],
    ["confirm('Delete it?')", /confirm dialog said "Delete it\?", and was accepted/],
    ['ask.showModal()', /shows dialog "Really\?"/],
    ["fetch('/pay').then(() => (note.textContent = 'No funds'))", /shows alert "No funds"/],
    ['field.click()', /asked for a file/],
  ]) {
    const parts = '<dialog id=ask>Really?</dialog><p id=note role=alert></p><input id=field type=file hidden>';
    await agent.visit(t, `<button onclick="${action}">Pay</button>${parts}`);
    assert.match(await clickButton(), told);
    assert.equal(await agent.tool('press', { key: 'Shift' }), 'Done.');
  }
});

test('a reply names an origin that was refused', async (t) => {
  await agent.visit(
    t,
    `<button onclick="fetch('https://pay.example.test/card?number=1').catch(() => {})">Pay</button>`,
  );
  assert.match(await clickButton(), /A request to https:\/\/pay\.example\.test was refused/);
});

test('a new tab is told of and acted on, until another is chosen', async (t) => {
  const { url } = await agent.visit(t, '<h1>First</h1><a href=/help target=_blank>Help</a>', { '/help': '<h1>Second' });
  assert.match(await agent.tool('click', { target: 'a' }), /new tab opened as tab 2.*\nNow at .*\/help$/);
  assert.equal(await agent.tool('read_text', { target: 'h1' }), 'Second');
  assert.match(await agent.tool('tab', { number: 1 }), new RegExp(`^tab 1 \\(current\\): ${url}/.*\ntab 2: `));
  assert.equal(await agent.tool('read_text', { target: 'h1' }), 'First');
  await assert.rejects(agent.tool('tab', { close: true }), /first tab cannot be closed/);
  assert.doesNotMatch(await agent.tool('tab', { number: 2, close: true }), /tab 2/);
});

test('a download is told of, and expect looks into it', async (t) => {
  await agent.visit(
    t,
    `<a href=/orders>Export</a> <a id=made download=logo.png>Logo</a>
     <script>made.href = URL.createObjectURL(new Blob([new Uint8Array([137, 0, 1])]))</script>`,
    { '/orders': attachment('orders.csv', 'name,total\nZoë,12\n') },
  );
  await assert.rejects(agent.page.expect({ download: '*' }, BRIEFLY), /so far: none/);
  assert.match(await agent.tool('click', { target: 'link "Export"' }), /"orders\.csv" was downloaded \(19 bytes\)/);
  await agent.tool('expect', { download: '*.csv', text: 'Zoë,12', absent: 'Ann' });
  await assert.rejects(agent.tool('expect', { download: '*.csv', text: 'Export' }), /does not have/);
  await assert.rejects(agent.tool('expect', { download: '*.csv', entry: 'a' }), /is not a ZIP/);

  await agent.tool('click', { target: 'link "Logo"' });
  await agent.tool('expect', { download: 'logo.png' });
  await assert.rejects(agent.tool('expect', { download: 'logo.png', absent: 'Ann' }), /neither text nor a ZIP/);
});

test('a reply outwaits the time that it gives to a read, if a change is still under way', async (t) => {
  // The page's own timer is the barrier: it lets the change through once a read would have been given up.
  let letThrough;
  const isLetThrough = new Promise((resolve) => (letThrough = resolve));
  const save = "fetch('/save', { method: 'POST' }).then(() => (location = '/saved'))";
  const { url } = await agent.visit(
    t,
    `<button onclick="${save}; setTimeout(() => fetch('/go'), 2500)">Save</button>`,
    {
      '/save': () => isLetThrough,
      '/go': () => letThrough(''),
    },
  );
  assert.equal(await clickButton(), `Done.\nNow at ${url}/saved`);
});

test('`navigate` gets there although the old page leaves by itself just then', async (t) => {
  let onAsked;
  const isAsked = new Promise((resolve) => (onAsked = resolve));
  let times = 0;
  const { url } = await agent.visit(t, `<button onclick="fetch('/news').then(() => (location = '/elsewhere'))">Go`, {
    '/news': () => isAsked,
    '/wanted': () => (++times === 1 ? new Promise(() => onAsked('')) : '<h1>Wanted</h1>'),
  });
  // Chromium lets a page overrule the address bar only just after a click.
  await agent.page.click('button');
  assert.equal(await agent.tool('navigate', { url: '/wanted' }), `Done.\nNow at ${url}/wanted`);
});

test('a long URL is told without its query, so that no secret in it is cut in half', async (t) => {
  const { url } = await agent.visit(t, `<a href="/next?padding=${'x'.repeat(460)}&token=${'s'.repeat(40)}">Next</a>`);
  assert.equal(await agent.tool('click', { target: 'a' }), `Done.\nNow at ${url}/next…`);
});
