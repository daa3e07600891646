// Acceptance: the public entry, a host module loaded from a file, the example shop and real Chromium.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { folder } from '../../__test__/support/files.mts';
import { aTest, hooks, reasonCodes, SECRET, statuses } from '../../__test__/support/scripted.mts';
import { browser } from '../../__test__/support/site.mts';
import { startShop } from '../../fixtures/shop/server.mts';
import { inspectTestSupport, verifyTestSupport } from './test-support.mts';

const hostModule = (shop) => `
  import { execFile } from 'node:child_process';
  import { promisify } from 'node:util';
  import { sessionPage } from ${JSON.stringify(new URL('../index.mts', import.meta.url).href)};

  export const calls = [];
  const headers = { authorization: 'Bearer ${shop.token}' };
  const urlOf = (path, packet) => '${shop.url}/api/' + path + '?customer=' + packet.attemptId;
  const api = (method, path, packet, body) => fetch(urlOf(path, packet), { method, headers, body: JSON.stringify(body) });

  // The worker is another process, which has the packet and whatever access it was granted.
  export const worker = { token: '${shop.token}' };
  async function asWorker(method, path, packet, body) {
    const script = 'const [url, method, body] = process.argv.slice(1);' +
      'fetch(url, { method, body, headers: { authorization: "Bearer " + process.env.TOKEN } }).then((r) => console.log(r.status))';
    const args = ['-e', script, urlOf(path, packet), method, ...(body ? [JSON.stringify(body)] : [])];
    return Number((await promisify(execFile)(process.execPath, args, { env: { TOKEN: worker.token } })).stdout);
  }

  export async function seed({ packet, shared }) {
    calls.push('seed');
    shared.password = '${SECRET}';
    await api('PUT', 'customers', packet, { password: shared.password });
  }
  export async function logIn({ packet, session, shared }) {
    const page = sessionPage(session);
    await page.goto('${shop.url}/login');
    await page.fill('#name', packet.attemptId);
    await page.fill('#password', shared.password);
    await page.click('button');
  }
  export async function remove({ packet, session }) {
    calls.push(session ? 'remove' : 'remove without a session');
    await api('DELETE', 'customers', packet);
  }
  export async function probe(packet, { kind }) {
    calls.push(kind);
    if (kind === 'authentication') return (await sessionPage(packet.session).request('${shop.url}/account')).body.includes(packet.attemptId);
    if (kind === 'action') {
      return (await asWorker('POST', 'payments', packet, { amount: 5 })) === 201 && (await (await api('GET', 'payments', packet)).json()).length === 1;
    }
    if (kind === 'lookup') return (await asWorker('GET', 'customers', packet)) === 200;
    const isClosed = !packet.session || (await sessionPage(packet.session).url().then(() => false, () => true));
    return isClosed && (await api('GET', 'customers', packet)).status === 404;
  }`;

async function project(t) {
  const shop = await startShop();
  t.after(() => shop.close());
  const module = await import(pathToFileURL(join(folder(t, { 'host.mjs': hostModule(shop) }), 'host.mjs')).href);
  const binding = (kind, more) => ({ id: kind, kind, mechanism: 'shop', ...more });
  const cleanup = binding('cleanup', { hook: { phase: 'afterEach', id: 'remove' } });
  const request = {
    target: 'shop',
    revision: '1',
    environment: 'disposable',
    catalog: {
      hooks: { beforeEach: hooks('seed'), afterEach: hooks('remove') },
      tests: [aTest('web', { hooks: { beforeEach: hooks('logIn') } }), aTest('api', { executor: 'api' })],
    },
    scenarios: [
      {
        testId: 'web',
        revision: '1',
        bindings: [binding('authentication', { hook: { phase: 'beforeEach', id: 'logIn' } }), cleanup],
      },
      { testId: 'api', revision: '1', bindings: [binding('lookup'), binding('action'), cleanup] },
    ],
  };
  const host = {
    runtime: browser(t, { origins: [shop.url] }),
    functions: module,
    mechanisms: ['shop'],
    probe: module.probe,
  };
  const approval = (more) => ({
    reviewId: inspectTestSupport(request, host).reviewId,
    disposable: true,
    evidence: 'QA-7',
    ...more,
  });
  const verify = (given = approval()) => verifyTestSupport(request, host, given);
  const replace = (functions) => (host.functions = { ...module, ...functions });
  return { shop, module, request, host, approval, verify, replace };
}

test('declared support is pending, and observed support is ready', async (t) => {
  const { shop, module, request, host, verify } = await project(t);
  const declared = inspectTestSupport(request, host);
  assert.deepEqual([statuses(declared), declared.ready, module.calls], [['pending', 'pending'], [], []]);

  const { review, observations } = await verify();
  assert.deepEqual([review.reviewId, review.ready], [declared.reviewId, ['web', 'api']]);
  assert.deepEqual(
    observations.map(({ contextId }) => contextId !== null),
    [true, true, false, false, false],
  );
  assert.deepEqual(inspectTestSupport(request, host, JSON.parse(JSON.stringify(observations))), review);
  assert.deepEqual([shop.store.customers.size, shop.store.payments.size], [0, 0]);
});

test('the coordinator’s access does not stand in for the worker’s', async (t) => {
  const { module, verify } = await project(t);
  module.worker.token = 'not granted';
  const { review } = await verify();
  assert.deepEqual(
    [statuses(review), review.scenarios[1].reasons[0].bindingId],
    [['observed-ready', 'blocked'], 'lookup'],
  );
});

test('a login in another context does not authenticate the attempt', async (t) => {
  const { module, host, verify, replace } = await project(t);
  const { session } = await host.runtime.openContext();
  replace({ logIn: (context) => module.logIn({ ...context, session }) });
  const { review } = await verify();
  assert.deepEqual(
    [review.ready, reasonCodes(review), review.scenarios[0].reasons[0].bindingId],
    [['api'], ['PROBE_FAILED'], 'authentication'],
  );
});

test('without isolation the browser scenario is blocked, and the API one stays available', async (t) => {
  const { host, verify } = await project(t);
  host.runtime.capabilities.isolatedContexts = false;
  const { review, observations } = await verify();
  assert.deepEqual([reasonCodes(review), review.ready], [['ISOLATION_UNSUPPORTED'], ['api']]);
  assert.ok(observations.every(({ testId }) => testId === 'api'));
});

test('a missing export makes only its scenario missing', async (t) => {
  const { verify, replace } = await project(t);
  replace({ logIn: undefined });
  const { review } = await verify();
  assert.deepEqual(
    [statuses(review), review.scenarios[0].reasons[0].bindingId],
    [['missing', 'observed-ready'], 'authentication'],
  );
});

test('a change of scope makes the approval and the observations stale', async (t) => {
  const { module, request, host, approval, verify } = await project(t);
  const earlier = approval();
  const { observations } = await verify(earlier);
  module.calls.length = 0;
  request.revision = '2';
  assert.deepEqual(statuses(inspectTestSupport(request, host, observations)), ['pending', 'pending']);
  await assert.rejects(verify(earlier), { code: 'STALE_REVIEW' });
  request.catalog.tests[0].revision = '2';
  assert.deepEqual([statuses(inspectTestSupport(request, host)), module.calls], [['blocked', 'pending'], []]);
});

test('a set-up that fails halfway is cleaned up, and its error stays private', async (t) => {
  const { shop, module, verify, replace } = await project(t);
  replace({
    async logIn(context) {
      await module.logIn(context);
      throw new Error(`${context.shared.password} ${shop.token}`);
    },
  });
  const result = await verify();
  assert.deepEqual(
    [reasonCodes(result.review), result.review.ready, shop.store.customers.size],
    [['HOOK_FAILED'], ['api'], 0],
  );
  assert.doesNotMatch(JSON.stringify(result), new RegExp(`${SECRET}|${shop.token}`));
});

test('when no context opens, cleanup runs without a session', async (t) => {
  const { module, host, verify } = await project(t);
  host.runtime.openContext = () => Promise.reject(new Error(SECRET));
  const result = await verify();
  assert.deepEqual([reasonCodes(result.review), result.observations[0].contextId], [['CONTEXT_OPEN_FAILED'], null]);
  assert.deepEqual([module.calls[0], JSON.stringify(result).includes(SECRET)], ['remove without a session', false]);
});

test('cleanup that removes nothing, or a context that does not close, blocks', async (t) => {
  const { host, verify, replace } = await project(t);
  replace({ remove() {} });
  host.runtime.closeContext = () => Promise.reject(new Error(SECRET));
  const { review } = await verify();
  assert.deepEqual(
    [reasonCodes(review), review.scenarios[1].reasons[0].bindingId],
    [['CONTEXT_CLOSE_FAILED', 'PROBE_FAILED'], 'cleanup'],
  );
});

test('nothing runs without approval and consent, or in production', async (t) => {
  const { module, request, approval, verify } = await project(t);
  request.scenarios[1].bindings[0].customIntegration = { id: 'lookup-tool', consent: 'QA-1' };
  const granted = { id: 'lookup-tool', consent: 'QA-1', finalApproval: 'QA-2' };
  const refusals = [
    ['APPROVAL_REQUIRED', { disposable: 'true' }],
    ['APPROVAL_REQUIRED', { evidence: ' ' }],
    ['STALE_REVIEW', { reviewId: undefined }],
    ['CONSENT_REQUIRED', { customIntegrations: undefined }],
    ['CONSENT_REQUIRED', { customIntegrations: [{ ...granted, id: 'other' }] }],
    ['CONSENT_REQUIRED', { customIntegrations: [{ ...granted, consent: 'QA-9' }] }],
    ['CONSENT_REQUIRED', { customIntegrations: [{ ...granted, finalApproval: '' }] }],
  ];
  const complete = (more) => approval({ customIntegrations: [granted], ...more });
  for (const [code, flaw] of refusals) await assert.rejects(verify(complete(flaw)), { code });
  await assert.rejects(verify(null), { code: 'APPROVAL_REQUIRED' });
  for (request.environment of ['production', ' Prod ', 'PRODUCTION\u200B']) {
    await assert.rejects(verify(complete()), { code: 'PRODUCTION_ENVIRONMENT' });
  }
  assert.deepEqual(module.calls, []);

  request.environment = 'pre-production';
  assert.deepEqual((await verify(complete())).review.ready, ['web', 'api']);
});
