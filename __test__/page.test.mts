import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { chromiumRuntime, sessionPage } from 'readyproof';
import { barrier, SECRET } from './support/scripted.mts';
import { openPage, redirectTo, site } from './support/site.mts';

const runtime = chromiumRuntime();
after(() => runtime.close());

const echo = (request, _, body) => `<p id="got">${request.method} ${body.replaceAll('&', '&amp;')}</p>`;

async function pageShowing(t, html, routes) {
  const server = await site(t, { '/': html, '/echo': echo, ...routes });
  const page = await openPage(t, runtime);
  await page.goto(server.url);
  return { page, server };
}

test('fills in and submits a form', async (t) => {
  const { page } = await pageShowing(
    t,
    `<form method="post" action="/echo">
      <input name="name" value="old"> <input name="emptied" value="old"> <input name="day" type="date">
      <textarea name="note"></textarea> <input name="keys">
      <select name="byValue"><option>a<option value="b">Bee</select>
      <select name="byLabel"><option>a<option value="b">Bee</select>
      <input type="checkbox" name="on"> <input type="checkbox" name="off" checked> <input type="checkbox" name="kept" checked>
      <label><input type="checkbox" name="styled" hidden>Remember me</label>
      <div style="height: 3000px"></div><button>Send</button>
    </form>`,
  );
  const name = `Zoë "'\`\${x}</script> 😀`;
  await page.fill('[name="name"]', name);
  await page.fill('[name=emptied]', '');
  await page.fill('[name=day]', '2027-01-31');
  await page.fill('textarea', 'one\ntwo');
  for (const key of ['x', 'Control+a', 'a', 'Space', 'B', 'c', 'Backspace']) await page.press('[name=keys]', key);
  await page.select('[name=byValue]', 'b');
  await page.select('[name=byLabel]', 'Bee');
  for (const box of ['on', 'kept', 'styled']) await page.check(`[name=${box}]`);
  await page.check('[name=off]', false);
  await page.click('button');
  const sent = Object.fromEntries(new URLSearchParams((await page.text('#got')).replace('POST ', '')));
  assert.deepEqual(sent, {
    name,
    emptied: '',
    day: '2027-01-31',
    note: 'one\r\ntwo',
    keys: 'a B',
    byValue: 'b',
    byLabel: 'b',
    on: 'on',
    kept: 'on',
    styled: 'on',
  });
});

test('input returns only once the navigation that it starts has arrived', async (t) => {
  let logins = 0;
  const { page, server } = await pageShowing(
    t,
    '<form method="post" action="/login"><input><button>Go</button></form>',
    {
      '/login': (request, response) => (logins++, redirectTo('/account')(request, response)),
    },
  );
  for (let round = 1; round <= 10; round++) {
    await (round % 2 ? page.click('button') : page.press('input', 'Enter'));
    assert.deepEqual([logins, await page.url()], [round, `${server.url}/account`]);
    await page.goto('/');
  }
});

test('input that loads no document returns too', async (t) => {
  const links =
    '<a id="hash" href="#x">a</a> <a id="empty" href="/empty">b</a> <a id="file" href="/file" download>c</a>';
  const { page } = await pageShowing(t, `${links} <button onclick="history.pushState(0, '', '/pushed')">d</button>`, {
    '/empty': (_, response) => void response.writeHead(204),
  });
  for (const selector of ['#hash', '#empty', '#file', 'button']) await page.click(selector);
  await page.waitForUrl('/pushed');
});

test('a selector is waited for across navigations, until it can be used', async (t) => {
  const release = barrier();
  const { page } = await pageShowing(t, `<script>fetch('/hold').then(() => (location = '/next'))</script>`, {
    '/hold': () => release.opened,
    '/next': `<button hidden>Decoy</button><button disabled onclick="this.textContent = 'Clicked'">Go</button>
      <div id="cover" style="position: fixed; inset: 0"></div>
      <script>setTimeout(() => { document.querySelector('[disabled]').disabled = false; setTimeout(() => cover.remove(), 60); }, 60)</script>`,
  });
  const clicked = page.click('button');
  release.open();
  await clicked;
  assert.equal(await page.text('button'), 'Clicked');
});

test('reaches into open shadow roots', async (t) => {
  const { page } = await pageShowing(
    t,
    `<div><template shadowrootmode="open"><input><button onclick="document.title = this.previousSibling.value"><b>Go</b></button></template></div>`,
  );
  await page.fill('input', 'inside');
  await page.click('button');
  assert.equal(await page.text('title'), 'inside');
});

test('input reaches its own element, however the page shifts', async (t) => {
  const { page } = await pageShowing(
    t,
    `<body style="animation: fade 60s"><style>@keyframes fade { to { background: red } }</style>
    <input type="password" style="width: 0; height: 0; padding: 0; border: 0"> <div style="height: 0; overflow: hidden"><button>Menu</button></div>
    <input id="user"> <input id="real" type="password" onfocus="this.onfocus = null; queueMicrotask(() => user.focus())"
      onkeyup="go.disabled = false" onblur="if (this.value) hint.style.height = '90px'">
    <div id="hint"></div> <button id="go" disabled onclick="document.title += 'clicked'">Go</button>
    <x-button><template shadowrootmode="open"><button id="inner" onclick="this.after('Welcome')"><slot></slot></button><p>Inside</p></template>Slotted</x-button>
    <iframe style="transform: scale(.5)" srcdoc="<button style='margin: 90px 200px 0' onclick='this.textContent = 1'>0</button>"></iframe>`,
  );
  await page.fill('[type=password]', SECRET);
  await page.click('button');
  assert.deepEqual(await page.evaluate('[user.value, real.value, document.title]'), ['', SECRET, 'clicked']);
  await page.click('#inner');
  await page.waitForText('Inside');
  await page.frame('iframe').click('button');
  assert.equal(await page.frame('iframe').text('button'), '1');
});

test('a wait fails at its deadline, naming the selector and never the text', async (t) => {
  const { page, server } = await pageShowing(
    t,
    '<p hidden>Signed in</p><p style="opacity: 0">Signed in</p><div style="height: 0; overflow: hidden"><p>Signed in</p></div><h1>Log  in</h1>',
  );
  const soon = { timeoutMs: 400 };
  await page.goto('/?next=/account');
  await Promise.all([
    assert.rejects(
      page.fill('#password', SECRET, soon),
      ({ code, message }) => code === 'PAGE_TIMEOUT' && !message.includes(SECRET),
    ),
    assert.rejects(page.waitForText('Signed in', soon), { code: 'PAGE_TIMEOUT' }),
    assert.rejects(page.text('p', soon), { code: 'PAGE_TIMEOUT' }),
    assert.rejects(page.waitForUrl('/account', soon), { code: 'PAGE_TIMEOUT' }),
    assert.rejects(page.waitForUrl('http://127.0.0.1:1/', soon), { code: 'PAGE_TIMEOUT' }),
  ]);
  await assert.rejects(page.click('p['), { message: '`p[` is not a valid CSS selector' });
  await assert.rejects(page.fill('h1', SECRET), { message: '`h1` does not take text' });
  await assert.rejects(page.fill('h1', undefined), { code: 'INVALID_REQUEST' });
  await page.waitForText('Log in');
  await page.waitForUrl(`${server.url}/?next=*`);
});

test('evaluates, answers dialogs and takes screenshots', async (t) => {
  const { page } = await pageShowing(t, `<button onclick="this.textContent = confirm('Sure?')">Ask</button>`);
  const values = await Promise.all(
    ['Promise.resolve({ a: [1, null] })', 'null', 'undefined', 'NaN', '12n', '"\\ud800"'].map((code) =>
      page.evaluate(code),
    ),
  );
  assert.deepEqual(values, [{ a: [1, null] }, null, undefined, NaN, 12n, '\ud800']);
  await assert.rejects(page.evaluate('missing()'), { code: 'PAGE_FAILED', message: /missing is not defined/ });
  await assert.rejects(page.evaluate('() => false'), { code: 'INVALID_REQUEST' });
  await page.click('button');
  assert.equal(await page.text('button'), 'true');
  assert.equal(Buffer.from(await page.screenshot()).toString('latin1', 1, 4), 'PNG');
});

test('a server that is down is an error', async (t) => {
  const { page, server } = await pageShowing(t, '<a href="/reset">Go</a>', {
    '/reset': (request) => void request.socket.destroy(),
  });
  await assert.rejects(page.click('a'), { code: 'PAGE_FAILED' });
  await assert.rejects(page.goto(`${server.url}/reset`), { code: 'PAGE_FAILED', message: /did not load: net::ERR_/ });
});

for (const hostname of ['127.0.0.1', 'localhost']) {
  test(`signs in inside nested frames from ${hostname}`, async (t) => {
    const provider = await site(
      t,
      {
        '/': '<iframe src="/form" style="margin: 30px; border: 9px solid; padding: 7px"></iframe>',
        '/form': '<form method="post" action="/echo"><input name="user"><button>Go</button></form>',
        '/echo': echo,
      },
      hostname,
    );
    const { page } = await pageShowing(
      t,
      `<div style="height: 2000px"></div><iframe id="sso" width="500" height="300" src="${provider.url}"></iframe>`,
    );
    const form = page.frame('#sso').frame('iframe');
    await form.fill('input', 'ada');
    await form.click('button');
    assert.deepEqual(
      [await form.text('#got'), await form.evaluate('location.origin')],
      ['POST user=ada', provider.url],
    );
  });
}

test('signs in through a popup that closes itself', async (t) => {
  const provider = await site(
    t,
    { '/': `<input><button onclick="opener.postMessage(this.previousSibling.value, '*'); window.close()">Go</button>` },
    'localhost',
  );
  const { page } = await pageShowing(
    t,
    `<button onclick="window.open('${provider.url}', 'sso', 'popup')">SSO</button><script>onmessage = ({ data }) => document.body.append('Hello ' + data)</script>`,
  );
  await page.request('/echo');
  await page.click('button');
  const popup = await page.popup();
  await popup.fill('input', 'ada');
  await popup.click('button');
  await page.waitForText('Hello ada');
  await assert.rejects(popup.text('#gone'), { code: 'PAGE_CLOSED' });
});

test('a request carries the session’s cookies, whatever the page forbids', async (t) => {
  const { page, server } = await pageShowing(t, '', {
    '/': (_, response) =>
      void response.writeHead(200, {
        'set-cookie': 'id=7; HttpOnly; SameSite=Strict',
        'content-security-policy': "default-src 'none'",
      }),
    '/old': redirectTo('/me'),
    '/me': (request, response, body) => (
      response.writeHead(201, { 'set-cookie': 'seen=1' }),
      `${request.headers.cookie} ${request.headers['x-token']} ${body}`
    ),
  });
  const response = await page.request('/me', { method: 'PUT', headers: { 'x-token': 't' }, body: 'é' });
  assert.deepEqual([response.status, response.body], [201, 'id=7 t é']);
  assert.equal((await page.request('/old')).url, `${server.url}/me`);
  assert.deepEqual((await page.cookies()).map(({ name, httpOnly }) => [name, httpOnly]).sort(), [
    ['id', true],
    ['seen', false],
  ]);
  assert.deepEqual([await page.url(), server.hits.filter((hit) => hit.includes('readyproof'))], [`${server.url}/`, []]);

  const anonymous = await openPage(t, runtime);
  assert.match((await anonymous.request(`${server.url}/me`)).body, /^undefined/);
});

test('calls reject once the context has closed, those under way too', async () => {
  const { session } = await runtime.openContext();
  const page = sessionPage(structuredClone(session));
  assert.equal(await page.url(), 'about:blank');
  const underWay = assert.rejects(page.text('#never'), { code: 'CONTEXT_CLOSED' });
  await runtime.closeContext(session);
  await underWay;
  await assert.rejects(page.url(), { code: 'CONTEXT_CLOSED' });
  assert.throws(() => sessionPage(null), { code: 'INVALID_REQUEST' });
});
