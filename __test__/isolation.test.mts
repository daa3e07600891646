import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { executeCatalog, sessionPage } from 'readyproof';
import { startShop } from '../fixtures/shop/server.mts';
import { folder } from './support/files.mts';
import { runProgram } from './support/processes.mts';
import { approveAndVerify, aRequest, aTest, barrier, hooks, SECRET, statuses } from './support/scripted.mts';
import { browser, site } from './support/site.mts';

test('two parallel attempts log in to one origin, and each keeps its account', async (t) => {
  const shop = await startShop();
  t.after(() => shop.close());
  const loggedIn = { ada: barrier(), bob: barrier() };
  async function logIn({ session, packet: { testId: name } }) {
    shop.store.customers.set(name, { name, password: SECRET });
    const page = sessionPage(session);
    await page.goto(shop.url);
    await page.fill('#name', name);
    await page.fill('#password', SECRET);
    await page.press('#password', 'Enter');
    loggedIn[name].open();
  }
  async function probe({ session, testId }) {
    await Promise.all([loggedIn.ada.opened, loggedIn.bob.opened]);
    await sessionPage(session).goto('/account');
    return (await sessionPage(session).text('#customer')) === testId;
  }
  const request = aRequest({ hooks: { beforeEach: hooks('logIn') }, tests: [aTest('ada'), aTest('bob')] });
  const host = { runtime: browser(t), functions: { logIn }, mechanisms: ['api'], probe };
  assert.deepEqual((await approveAndVerify(request, host, { workers: 2 })).review.ready, ['ada', 'bob']);
});

test('cookies, localStorage and IndexedDB never carry over, to a retry or to the next test', async (t) => {
  const app = await site(t);
  const read = 'indexedDB.databases().then((databases) => [document.cookie, localStorage.length, databases.length])';
  const write = `document.cookie = 'a=1; max-age=999'; localStorage.a = 1; new Promise((done) => (indexedDB.open('a').onsuccess = () => done()))`;
  const states = [];
  async function execute({ session, attempt }) {
    const page = sessionPage(session);
    await page.goto(app.url);
    const before = await page.evaluate(read);
    await page.evaluate(write);
    states.push([before, await page.evaluate(read)]);
    return { status: attempt === 1 ? 'failed' : 'passed' };
  }
  await executeCatalog({ tests: [aTest('a', { retries: 1 }), aTest('b')] }, browser(t, { execute }));
  assert.deepEqual(
    states,
    Array.from({ length: 3 }, () => [
      ['', 0, 0],
      ['a=1', 1, 1],
    ]),
  );
});

test('a page logs the typed password, and no record or output holds it', async (t) => {
  const leak = `console.error(this.value); document.cookie = 'p=' + this.value; location.hash = this.value; fetch('/logged?' + this.value); throw new Error(this.value)`;
  const app = await site(t, { '/': `<input type="password" oninput="${leak}">` });
  const destination = folder(t);
  const catalog = { evidence: ['screenshot'], destinations: [destination], tests: [aTest('a')] };
  const { stdout, stderr, code } = await runProgram(`
    import { chromiumRuntime, executeCatalog, inspectTestSupport, sessionPage, verifyTestSupport } from 'readyproof';
    async function type({ session }) {
      const page = sessionPage(session);
      await page.goto('${app.url}');
      await page.fill('input', '${SECRET}');
      await page.evaluate('fetch("/").then(() => { throw new Error(document.cookie); })');
    }
    const host = { runtime: chromiumRuntime({ execute: type }), functions: {}, mechanisms: ['api'], probe: type };
    const request = ${JSON.stringify(aRequest(catalog))};
    const approval = { reviewId: inspectTestSupport(request, host).reviewId, disposable: true, evidence: 'e' };
    console.log(JSON.stringify([await verifyTestSupport(request, host, approval), await executeCatalog(request.catalog, host.runtime)]));`);

  const [{ review }, report] = JSON.parse(stdout);
  assert.deepEqual([code, stderr, statuses(review), statuses(report)], [0, '', ['blocked'], ['blocked']]);
  assert.ok(app.hits.includes(`/logged?${SECRET}`));
  const delivered = readdirSync(join(destination, report.runId)).map((name) =>
    readFileSync(join(destination, report.runId, name)),
  );
  assert.equal(delivered.length, 2);
  assert.ok(![stdout, ...delivered].some((record) => record.includes(SECRET)));
});
