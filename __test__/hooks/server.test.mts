import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { startHookServer } from 'readyproof/hooks';
import { attachment, request } from '../../fixtures/ahp/messages.mts';
import { HELD, hookServer, jsonFile, observation, rawPost } from '../support/hooks.mts';
import { runProgram } from '../support/processes.mts';
import { SECRET } from '../support/scripted.mts';
import { browser, openPage, site } from '../support/site.mts';

const statusOf = async (response) => (await response).status;

test('a reply is held until it is released, and a release is sticky', async (t) => {
  const server = await hookServer(t);
  const reply = server.send('/intercept', request('held'));
  await server.control('/wait', { id: 'held' });
  assert.deepEqual(server.kinds(), ['received']);
  await server.control('/release', { id: 'held', extra: true });
  assert.deepEqual(await (await reply).json(), HELD.scenarios[0].responses.a);
  assert.equal(await statusOf(server.send('/intercept', request('held'))), 200);
  assert.deepEqual(server.kinds(), ['received', 'replied', 'received', 'replied']);
});

test('each kind of bad event gets its own status, and leaves no receipt', async (t) => {
  const server = await hookServer(t, { limits: { maxMessageBytes: 300_000 } });
  const withBody = (body) => observation('e', { items: [attachment('i', { body })] });
  const CASES = [
    [400, '/observe', '{"jsonrpc":'],
    [400, '/observe', '['.repeat(100_000) + ']'.repeat(100_000)],
    [400, '/observe', request('held')],
    [400, '/observe', observation('e', { time: 'yesterday' })],
    [400, '/intercept', { ...request('held'), id: 'other' }],
    [409, '/intercept', request('unknown')],
    [409, '/observe', withBody({ ref: 'unknown' })],
    [413, '/observe', ' '.repeat(300_001)],
    [404, '/other', {}],
  ];
  for (const [status, path, body] of CASES)
    assert.equal(await statusOf(server.send(path, body)), status, JSON.stringify(body).slice(0, 80));
  assert.deepEqual(server.kinds(), []);
  assert.match(
    (await (await server.send('/observe', observation('e', { time: SECRET }))).json()).error,
    /^(?!.*canary).*\/params\/event\/time/,
  );
});

test('a chunked body is accepted', async (t) => {
  const server = await hookServer(t);
  const body = new Blob([JSON.stringify(observation('e'))]).stream();
  assert.equal(await statusOf(fetch(`${server.endpoint}/observe`, { method: 'POST', body, duplex: 'half' })), 204);
});

test('the hostile observer’s denial is sent over HTTP', async (t) => {
  const server = await hookServer(t);
  assert.equal((await (await server.send('/observe', observation('held'))).json()).id, 'unsolicited-observer');
});

test('credentials are checked before the body is read, and there can be only one', async (t) => {
  const server = await hookServer(t, { auth: { mode: 'bearer', token: SECRET } });
  const good = `Bearer ${SECRET}`;
  for (const authorization of [[], 'Bearer', 'Bearer wrong', `Basic ${SECRET}`, [good, good], ['Bearer wrong', good]]) {
    const { answer } = await rawPost(`${server.endpoint}/observe`, {
      authorization,
      'content-length': 1000,
      expect: '100-continue',
    });
    assert.match(await answer(), /^HTTP\/1.1 401/);
  }
  assert.equal(await statusOf(server.send('/observe', observation('e'), { headers: { authorization: good } })), 204);
  assert.ok(!JSON.stringify(server.receipts()).includes(SECRET));
});

test('`GET /shutdown` does nothing, and `/mark` cannot forge a receipt', async (t) => {
  const server = await hookServer(t);
  assert.equal(await statusOf(fetch(`${server.controlEndpoint}/shutdown`)), 405);
  assert.equal(await statusOf(server.control('/mark', { scenario: 's', kind: 'replied', id: 'held' })), 400);
  await server.control('/mark', { scenario: 's', kind: 'accepted', id: 'held', message: 'forged' });
  assert.deepEqual(server.receipts().entries, [{ kind: 'accepted', id: 'held', scenario: 's' }]);
  assert.deepEqual(
    [
      await statusOf(server.control('/emit', { response: HELD.scenarios[0].responses.a })),
      await statusOf(server.control('/other', {})),
    ],
    [400, 404],
  );
});

test('a web page cannot drive the control listener', async (t) => {
  const server = await hookServer(t);
  const page = await openPage(t, browser(t));
  await page.goto((await site(t)).url);
  const mark = JSON.stringify({ scenario: 's', kind: 'accepted', id: 'x' });
  await page.evaluate(
    `fetch('${server.controlEndpoint}/mark', { method: 'POST', mode: 'no-cors', body: '${mark}' }).then(() => {})`,
  );
  // As after DNS rebinding, where the page's origin is its own.
  const { socket, answer } = await rawPost(`${server.controlEndpoint}/mark`, {
    host: 'rebound.example',
    'content-length': mark.length,
  });
  socket.write(mark);
  assert.match(await answer(), /^HTTP\/1.1 403/);
  assert.deepEqual(server.kinds(), []);
});

test('held intercepts cost no threads', { skip: process.platform !== 'linux' && 'reads /proc' }, async (t) => {
  const server = await hookServer(t);
  const threads = () => readdirSync('/proc/self/task').length;
  const before = threads();
  const replies = Array.from({ length: 300 }, () => statusOf(server.send('/intercept', request('held'))));
  await server.control('/wait', { id: 'held', count: 300 });
  assert.ok(threads() < before + 10);
  await server.control('/release', { id: 'held' });
  assert.deepEqual(new Set(await Promise.all(replies)), new Set([200]));
});

test('a peer that vanishes is never recorded as replied to', async (t) => {
  const server = await hookServer(t);
  const body = JSON.stringify(request('held'));
  const { socket } = await rawPost(`${server.endpoint}/intercept`, { 'content-length': body.length });
  socket.write(body);
  await server.control('/wait', { id: 'held' });
  // The server closes its side once it has let the request go.
  await once(socket.end().resume(), 'end');
  await server.control('/release', { id: 'held' });
  assert.deepEqual(server.kinds(), ['received']);
});

test('a slow peer, a barrier that is never met and a reply that is never released all end', async (t) => {
  const server = await hookServer(t, { limits: { readTimeoutMs: 1000, waitTimeoutMs: 50, holdTimeoutMs: 50 } });
  const { answer } = await rawPost(`${server.endpoint}/observe`, { 'content-length': 10 });
  assert.match(await answer(), /^HTTP\/1.1 408/);
  assert.deepEqual(
    [
      await statusOf(server.control('/wait', { id: 'never' })),
      await statusOf(server.send('/intercept', request('held'))),
    ],
    [504, 504],
  );
});

test('receipts stop at their limit', async (t) => {
  const server = await hookServer(t, { limits: { maxReceiptBytes: 1 } });
  assert.deepEqual(
    [
      await statusOf(server.send('/observe', observation('a'))),
      await statusOf(server.send('/observe', observation('b'))),
    ],
    [204, 507],
  );
});

test('`/shutdown` wakes what is waiting', async (t) => {
  const server = await hookServer(t);
  const held = statusOf(server.send('/intercept', request('held')));
  await server.control('/wait', { id: 'held' });
  assert.deepEqual(
    [await statusOf(server.control('/shutdown', {})), await held, await server.closed],
    [200, 503, undefined],
  );
});

test('closed handles let Node exit', async (t) => {
  const { code, stdout } = await runProgram(`
    import { startHookServer, startUploadReceiver } from 'readyproof/hooks';
    const handles = [await startHookServer({ transport: 'http', scenarioFile: '${jsonFile(t, HELD)}' }), await startUploadReceiver({ credentials: [] })];
    for (const handle of [...handles, ...handles]) await handle.close();
    console.log(await fetch(handles[0].endpoint).catch(() => 'closed'));`);
  assert.deepEqual([code, stdout], [0, 'closed\n']);
});

test('a faulty configuration is refused, without quoting a credential', async (t) => {
  const scenarioFile = jsonFile(t, HELD);
  const unknownOp = jsonFile(t, { version: 1, scenarios: [{ id: 's', steps: [{ op: 'teleport' }] }] });
  const faults = [
    { suite: 'other' },
    { transport: 'pigeon' },
    { auth: { mode: 'basic' } },
    { auth: SECRET },
    { uploadAuth: SECRET },
    { transport: 'stdio', auth: { mode: 'bearer', token: SECRET } },
    { scenarioFile: unknownOp },
  ];
  for (const fault of faults) {
    await assert.rejects(
      startHookServer({ transport: 'http', scenarioFile, ...fault }),
      ({ code, message }) => code === 'HOOKS_FAILED' && !message.includes(SECRET),
    );
  }
});
