import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { chromiumRuntime } from 'readyproof';
import { folder } from './support/files.mts';
import { anAuthority, BROWSERS, gate } from './support/network.mts';
import { browserOf, runProgram } from './support/processes.mts';
import { SECRET } from './support/scripted.mts';
import { browser, openPage, redirectTo, site } from './support/site.mts';

const PACKET = {
  runId: 'r',
  attemptId: 'n',
  testId: 't',
  revision: '1',
  attempt: 1,
  executor: 'browser',
  prerequisites: [],
  steps: ['Go.'],
  expectations: ['One.'],
  instructions: '',
  evidence: [],
};

/** It answers with the body that it got, and tells that body's type. */
async function mirror(t, address = '127.0.0.1') {
  const server = createServer(async (request, response) =>
    response.setHeader('x-type', request.headers['content-type'] ?? '').end(await buffer(request)),
  );
  await once(server.listen(0, address), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://${address.includes(':') ? `[${address}]` : address}:${server.address().port}`;
}

const ownAddress = Object.values(networkInterfaces())
  .flat()
  .find(({ address }) => /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|fd\w\w:)/.test(address))?.address;

test(
  'a request reaches a private address over plain HTTP, if it is listed',
  { skip: !ownAddress && 'this machine has none' },
  async (t) => {
    const [listed, unlisted] = [await mirror(t, ownAddress), await mirror(t, ownAddress)];
    const page = await openPage(t, browser(t, { origins: [listed] }));
    assert.equal((await page.request(listed, { method: 'POST', body: 'Hello' })).body, 'Hello');
    await assert.rejects(page.request(unlisted), { code: 'REQUEST_REFUSED' });
  },
);

test('a request takes forms and bytes, and gives bytes back whole', async (t) => {
  const url = await mirror(t);
  const page = await openPage(t, browser(t));
  const post = (init) => page.request(url, { method: 'POST', ...init });
  const bytes = randomBytes(3 << 20);
  assert.ok(bytes.equals((await post({ body: bytes })).bytes));
  assert.equal((await page.request(url)).bytes.length, 0);

  const form = await post({ form: { name: 'Zoë & co' } });
  assert.equal(form.body, 'name=Zo%C3%AB+%26+co');
  assert.match(form.headers['x-type'], /^application\/x-www-form-urlencoded/);

  const parts = new FormData();
  parts.set('file', new Blob([new Uint8Array([0, 255])]), 'a.bin');
  const echoed = await post({ body: parts });
  const read = await new Response(echoed.bytes, { headers: { 'content-type': echoed.headers['x-type'] } }).formData();
  assert.deepEqual([...new Uint8Array(await read.get('file').arrayBuffer())], [0, 255]);

  for (const init of [{ body: 'a', form: {} }, { body: { a: 1 } }])
    await assert.rejects(post(init), { code: 'INVALID_REQUEST' });
});

for (const [kind, options, when] of BROWSERS) {
  test(`${kind} trusts a private authority, and still checks names and dates`, when, async (t) => {
    const [first, ours, other] = [anAuthority(t), anAuthority(t), anAuthority(t)];
    const files = folder(t, { 'both.pem': [first, ours].map(({ caFile }) => readFileSync(caFile, 'utf8')).join('') });
    const page = await openPage(t, browser(t, { ...options, caFile: join(files, 'both.pem') }));
    const good = await ours.site();
    await page.goto(good);
    assert.equal((await page.request(good)).body, 'Private');
    const refused = {
      ERR_CERT_COMMON_NAME_INVALID: await ours.site({ name: 'elsewhere.test' }),
      ERR_CERT_DATE_INVALID: await ours.site({ isExpired: true }),
      ERR_CERT_AUTHORITY_INVALID: await other.site(),
    };
    for (const [error, url] of Object.entries(refused)) {
      await assert.rejects(page.goto(url), new RegExp(error));
      await assert.rejects(page.request(url), { code: 'PAGE_FAILED' });
    }
    await assert.rejects((await openPage(t, browser(t, options))).goto(good), /ERR_CERT_AUTHORITY_INVALID/);
  });

  test(`${kind} gives Basic credentials to their origin only, and a wrong password once`, when, async (t) => {
    const pair = `ada:${SECRET}é`;
    const [seen, leaked, wrong] = [[], [], []];
    const other = await site(t, { '/': gate(pair, leaked) });
    const app = await site(t, { '/': gate(pair, seen), '/away': gate(pair, seen, redirectTo(other.url)) });
    const strict = await site(t, { '/': gate('ada:another', wrong) });
    const basicAuth = [app, strict].map(({ url }) => ({ origin: url, username: 'ada', password: `${SECRET}é` }));
    const runtime = browser(t, { ...options, basicAuth });
    assert.ok(!JSON.stringify(runtime).includes(SECRET));

    const page = await openPage(t, runtime);
    await page.goto(app.url);
    assert.equal(await page.text('body'), 'Inside');
    assert.equal((await (await openPage(t, runtime)).request(app.url, { method: 'POST', body: 'a' })).body, 'Inside');
    // A full browser shows an error of its own in place of a 401.
    const turnedAway = ({ message }) => assert.match(message, /ERR_INVALID_AUTH_CREDENTIALS/);
    await page.goto(`${app.url}/away`).catch(turnedAway);
    assert.deepEqual(other.hits.slice(0, 1), ['/']);
    assert.equal((await page.request(other.url)).status, 401);
    assert.deepEqual(leaked, []);

    await page.goto(strict.url).catch(turnedAway);
    assert.deepEqual(wrong, [pair]);
    assert.equal((await page.request(strict.url)).status, 401);

    await runtime.close();
    const inNextBrowser = await openPage(t, runtime);
    await inNextBrowser.goto(app.url);
    assert.equal(await inNextBrowser.text('body'), 'Inside');
  });

  test(`${kind} gives pages and their frames the viewport, locale and time zone`, when, async (t) => {
    const told = '[navigator.language, (1234.5).toLocaleString(), new Date(0).getHours()].join(" ")';
    const embedded = await site(t, { '/': `<body><script>document.body.append(${told})</script>` }, 'localhost');
    const app = await site(t, {
      '/': `<iframe src="${embedded.url}"></iframe>`,
      '/language': ({ headers }) => headers['accept-language'],
    });
    const device = { viewport: { width: 390, height: 844 }, locale: 'de-DE', timeZone: 'Asia/Tokyo' };
    const page = await openPage(t, browser(t, { ...options, ...device }));
    await page.goto(app.url);
    assert.deepEqual(await page.evaluate(`[innerWidth, innerHeight, ${told}]`), [390, 844, 'de-DE 1.234,5 9']);
    assert.equal(await page.frame('iframe').text('body'), 'de-DE 1.234,5 9');
    assert.match((await page.request('/language')).body, /^de-DE/);
  });

  test(`${kind} and a worker’s bridge start under a long TMPDIR`, when, async (t) => {
    const TMPDIR = join(folder(t), 'long'.repeat(30));
    mkdirSync(TMPDIR);
    const worker = `require('net').connect(process.env.READYPROOF_BRIDGE, () => {
      require('fs').writeFileSync(process.env.READYPROOF_RESULT_FILE, '{"blocked":true,"summary":"Connected"}');
      process.exit();
    })`;
    const { stdout, stderr } = await runProgram(
      `import { chromiumRuntime, commandWorker } from 'readyproof';
      const runtime = chromiumRuntime(${JSON.stringify(options)});
      const { session } = await runtime.openContext();
      const work = commandWorker({ command: [process.execPath, '-e', ${JSON.stringify(worker)}] });
      console.log((await work({ ...${JSON.stringify(PACKET)}, session }, { signal: new AbortController().signal })).summary);
      await runtime.close();`,
      { env: { TMPDIR } },
    );
    assert.equal(stdout, 'Connected\n', stderr);
  });
}

test('bad settings are refused by name, and no password is quoted', async (t) => {
  const account = { username: 'ada', password: SECRET };
  const files = folder(t, { 'key.pem': `-----BEGIN PRIVATE KEY-----${SECRET}\n`, 'empty.pem': '' });
  const refused = [
    { caFile: join(files, 'absent.pem') },
    { caFile: join(files, 'key.pem') },
    { caFile: join(files, 'empty.pem') },
    { basicAuth: `ada:${SECRET}` },
    { basicAuth: [{ ...account, origin: 'https://*.example.test' }] },
    { basicAuth: [{ ...account, origin: `https://ada:${SECRET}@example.test` }] },
    { basicAuth: ['https://example.test', 'https://example.test:443/'].map((origin) => ({ ...account, origin })) },
    { viewport: { width: 0, height: 1 } },
    { locale: 'de_DE' },
  ];
  for (const options of refused) {
    const namesIt = ({ message }) =>
      message.startsWith(`options.${Object.keys(options)[0]}`) && !message.includes(SECRET);
    assert.throws(() => chromiumRuntime(options), namesIt);
  }
  await assert.rejects(browser(t, { timeZone: 'Europe/Atlantis' }).openContext(), /no time zone `Europe\/Atlantis`/);
});

test('a runtime declares each of these settings, so that a review covers it, but not `headed`', (t) => {
  const settings = [
    {},
    { caFile: anAuthority(t).caFile },
    { caFile: anAuthority(t).caFile },
    { basicAuth: [{ origin: 'https://example.test', username: 'ada', password: SECRET }] },
    { viewport: { width: 1, height: 1 } },
    { locale: 'de' },
    { timeZone: 'UTC' },
    { sandbox: false },
  ];
  const declared = (options) => JSON.stringify(chromiumRuntime(options).capabilities);
  assert.equal(new Set(settings.map(declared)).size, settings.length);
  assert.equal(declared({ headed: true }), declared({}));
});

test('a sandbox that cannot start is explained, and only the setting turns it off', async (t) => {
  const executablePath = join(folder(t, { chromium: '#!/bin/sh\necho "FATAL: No usable sandbox!" >&2' }), 'chromium');
  chmodSync(executablePath, 0o755);
  await assert.rejects(
    browser(t, { executablePath }).openContext(),
    /sandbox cannot start.*AppArmor.*`sandbox: false`/,
  );
  if (process.getuid() === 0)
    await assert.rejects(browser(t, { sandbox: true }).openContext(), /sandbox cannot start.*other than root/);
  await browser(t, { sandbox: false }).openContext();
  assert.ok(browserOf(process.pid).args.includes('--no-sandbox'));
});
