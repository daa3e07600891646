// Two loopback servers: pages from the allowed one try every way of reaching the other.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromiumRuntime, executeCatalog, sessionPage } from 'readyproof';
import { folder } from './support/files.mts';
import { approveAndVerify, aRequest, aTest, hooks, reasonCodes, SECRET } from './support/scripted.mts';
import { browser, openPage, redirectTo, site } from './support/site.mts';

async function twoServers(t) {
  const other = await site(t);
  const target = `${other.url}/path?token=${SECRET}`;
  const fetchIt = `fetch('${target}', { mode: 'no-cors' }).then(() => 'reached', () => 'refused')`;
  const app = await site(t, {
    '/': `<a id="link" href="${target}">a</a> <a id="tab" href="${target}" target="_blank">b</a>
      <a id="redirected-tab" href="/redirect" target="_blank">r</a>
      <button id="popup" onclick="window.open('${target}')">c</button>
      <form method="post" action="/redirect"><button id="post">d</button></form>`,
    '/redirect': redirectTo(target),
    '/worker.js': `${fetchIt}.then(postMessage)`,
    '/shared.js': `onconnect = ({ ports }) => ${fetchIt}.then((result) => ports[0].postMessage(result))`,
    '/service.js': `onmessage = (event) => event.waitUntil(${fetchIt}.then((result) => event.source.postMessage(result)))`,
  });
  return { app, other, target, fetchIt };
}

/** One attempt for each way, each from the application's page. */
async function attemptsOf(t, app, origins, ways, options) {
  const execute = async ({ session, testId }) => {
    const page = sessionPage(session);
    await page.goto(app.url);
    await ways[testId](page);
    return { status: 'passed' };
  };
  const catalog = { executionTimeoutMs: 20_000, tests: Object.keys(ways).map((id) => aTest(id)), ...options?.catalog };
  const report = await executeCatalog(catalog, browser(t, { origins, execute }), { functions: options?.functions });
  assert.ok(!JSON.stringify(report).includes(SECRET));
  return report.tests.map(({ testId, attempts }) => ({ testId, ...attempts[0] }));
}

test('a refused navigation blocks the attempt and names the origin, even if its error is swallowed', async (t) => {
  const { app, other, target } = await twoServers(t);
  const errors = [];
  const calls = [];
  const swallow = (call) => (page) => (calls[calls.length] = call(page).catch((error) => errors.push(error)));
  const attempts = await attemptsOf(t, app, [app.url], {
    goto: swallow((page) => page.goto(target)),
    redirect: swallow((page) => page.goto('/redirect')),
    link: swallow((page) => page.click('#link')),
    post: swallow((page) => page.click('#post')),
    popup: (page) => page.click('#popup'),
    tab: (page) => page.click('#tab'),
    redirectedTab: (page) => page.click('#redirected-tab'),
    script: (page) => page.evaluate(`location = '${target}'`),
  });
  for (const { testId, status, code, message } of attempts) {
    assert.deepEqual([status, code, message.includes(other.url)], ['blocked', 'NAVIGATION_REFUSED', true], testId);
  }
  // A call can settle after its attempt has been cut short.
  await Promise.all(calls);
  assert.deepEqual(
    errors.map(({ code, message }) => [code, message.includes(other.url)]),
    Array(4).fill(['NAVIGATION_REFUSED', true]),
  );
  assert.equal(other.connections(), 0);
});

function subrequests({ other, target, fetchIt }) {
  const message = (start) =>
    `new Promise(async (resolve) => { const onmessage = ({ data }) => resolve(data); ${start} })`;
  const element = (tag) =>
    `new Promise((done) => document.body.append(Object.assign(document.createElement('${tag}'), { src: '${target}', onload: () => done(), onerror: () => done() })))`;
  const scripts = {
    fetch: fetchIt,
    redirected: `fetch('/redirect', { mode: 'no-cors' }).catch(() => {})`,
    image: element('img'),
    frame: element('iframe'),
    socket: `new Promise((done) => (new WebSocket('${other.url.replace('http', 'ws')}').onclose = () => done()))`,
    worker: message(`new Worker('/worker.js').onmessage = onmessage`),
    sharedWorker: message(`new SharedWorker('/shared.js').port.onmessage = onmessage`),
    serviceWorker: message(`const { serviceWorker } = navigator; serviceWorker.onmessage = onmessage;
      await serviceWorker.register('/service.js'); (await serviceWorker.ready).active.postMessage('')`),
  };
  const ways = Object.fromEntries(
    Object.entries(scripts).map(([name, script]) => [name, (page) => page.evaluate(script)]),
  );
  return { ...ways, request: (page) => page.request(target).catch(() => {}) };
}

test('a refused subrequest is aborted and listed by origin, and the attempt goes on', async (t) => {
  const servers = await twoServers(t);
  for (const { testId, status, refusedOrigins } of await attemptsOf(
    t,
    servers.app,
    [servers.app.url],
    subrequests(servers),
  )) {
    assert.deepEqual([status, refusedOrigins], ['passed', [servers.other.url]], testId);
  }
  assert.equal(servers.other.connections(), 0);
});

test('the same subrequests arrive once their origin is allowed', async (t) => {
  const { app, other, ...rest } = await twoServers(t);
  const attempts = await attemptsOf(t, app, [app.url, other.url], subrequests({ other, ...rest }));
  assert.deepEqual(
    attempts.filter(({ status, refusedOrigins }) => status !== 'passed' || refusedOrigins),
    [],
  );
  assert.equal(other.hits.filter((hit) => hit !== '/favicon.ico').length, attempts.length);
});

test('the scheme is part of an origin, and a wildcard covers subdomains only', async (t) => {
  const app = await site(t, {}, 'shop.app.localhost');
  const { port } = new URL(app.url);
  const refused = [
    `http://app.localhost:${port}`,
    `http://otherapp.localhost:${port}`,
    `https://shop.app.localhost:${port}`,
  ];
  const fetchAll = (page) =>
    page.evaluate(`Promise.allSettled(${JSON.stringify(refused)}.map((url) => fetch(url + '/refused')))`);
  const [{ status, refusedOrigins }] = await attemptsOf(t, app, [`http://*.app.localhost:${port}`], { fetchAll });
  assert.deepEqual([status, refusedOrigins, app.hits.includes('/refused')], ['passed', refused, false]);
});

test('WebRTC sends no UDP around the proxy', async (t) => {
  const socket = createSocket('udp4');
  t.after(() => socket.close());
  let datagrams = 0;
  await once(socket.on('message', () => datagrams++).bind(0, '127.0.0.1'), 'listening');
  const app = await site(t);
  const gather = `new Promise((done) => {
    const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${socket.address().port}' }] });
    peer.onicegatheringstatechange = () => peer.iceGatheringState === 'complete' && done();
    peer.createDataChannel('');
    peer.setLocalDescription();
  })`;
  const [{ status }] = await attemptsOf(t, app, [app.url], { gather: (page) => page.evaluate(gather) });
  assert.deepEqual([status, datagrams], ['passed', 0]);
});

test('local schemes never load', async (t) => {
  const file = pathToFileURL(join(folder(t, { 'local.html': SECRET }), 'local.html')).href;
  const app = await site(t, {
    '/': `<iframe src="${file}"></iframe><a href="${file}">Open</a>`,
    '/redirect': redirectTo(file),
  });
  const page = await openPage(t, browser(t));
  for (const url of [file, `view-source:${file}`, 'chrome://version', 'data:text/html,hi', 'javascript:1']) {
    await assert.rejects(page.goto(url), { code: 'NAVIGATION_REFUSED' });
  }
  await page.evaluate(`location = '${file}'`);
  assert.doesNotMatch(await page.url(), /^file:/);
  await assert.rejects(page.goto(`${app.url}/redirect`));
  await page.goto(app.url);
  assert.equal(await page.frame('iframe').evaluate('document.body.innerText'), '');
  await page.click('a');
  assert.doesNotMatch(await page.url(), /^file:/);
});

test('cleanup can still use the page after a refusal', async (t) => {
  const { app } = await twoServers(t);
  const functions = { logOut: ({ session }) => sessionPage(session).goto(`${app.url}/logout`) };
  const catalog = { hooks: { afterEach: hooks('logOut') } };
  const [attempt] = await attemptsOf(
    t,
    app,
    [app.url],
    { leave: (page) => page.click('#link') },
    { functions, catalog },
  );
  assert.deepEqual(
    [attempt.code, attempt.cleanupFailed, app.hits.includes('/logout')],
    ['NAVIGATION_REFUSED', undefined, true],
  );
});

test('a blocked review lists the origins that were refused', async (t) => {
  const { app, other, fetchIt } = await twoServers(t);
  const probe = async ({ session }) => (
    await sessionPage(session).goto(app.url),
    (await sessionPage(session).evaluate(fetchIt)) === 'reached'
  );
  const host = { runtime: browser(t, { origins: [app.url] }), functions: {}, mechanisms: ['api'], probe };
  const { review } = await approveAndVerify(aRequest({ tests: [aTest('a')] }), host);
  assert.deepEqual(reasonCodes(review), ['PROBE_FAILED', 'REQUESTS_REFUSED']);
  assert.ok(review.scenarios[0].reasons[1].message.includes(other.url));
});

test('origins default to loopback, and a pattern that is no origin is refused', () => {
  assert.deepEqual(chromiumRuntime().capabilities.origins, ['loopback']);
  assert.throws(() => chromiumRuntime({ origins: ['example.com'] }), {
    code: 'INVALID_REQUEST',
    message: /^options\.origins\[0\]/,
  });
  assert.throws(() => chromiumRuntime({ origin: ['https://example.com'] }), { code: 'INVALID_REQUEST' });
});
