import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { startHookServer } from 'readyproof/hooks';
import { attachment, event, notification, request } from '../../fixtures/ahp/messages.mts';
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

test('a gap, a chunked body, and a tool input that looks like content are all accepted', async (t) => {
  const server = await hookServer(t);
  const tool = { origin: 'native', name: 'n', input: attachment('i', { body: { ref: 'mine' } }) };
  const message = JSON.stringify(
    observation('any-id', { tool, items: [attachment('i', { gap: { reason: 'Withheld.' } })] }),
  );
  assert.equal(
    await statusOf(
      fetch(`${server.endpoint}/observe`, { method: 'POST', body: new Blob([message]).stream(), duplex: 'half' }),
    ),
    204,
  );
});

test('only a scenario’s own events get the hostile observer’s denial', async (t) => {
  const server = await hookServer(t);
  assert.equal((await (await server.send('/observe', observation('held'))).json()).id, 'unsolicited-observer');
  assert.equal(await statusOf(server.send('/observe', observation('other'))), 204);
});

test('a late parent must agree with its outcome, and a long cycle is found', async (t) => {
  const server = await hookServer(t, { suite: 'catalogue' });
  const task = (id, phase, taskId, parentEventId) =>
    statusOf(
      server.send(
        '/observe',
        notification(
          event(id, `task.change.${phase}`, {
            task: { id: taskId, operation: 'create', change: { status: 'open' } },
            parentEventId,
          }),
        ),
      ),
    );
  assert.deepEqual(
    [
      await task('after', 'after', 't', 'before'),
      await task('before', 'before', 'other'),
      await task('before', 'before', 't'),
    ],
    [204, 409, 204],
  );
  for (let link = 0; link < 50; link++) assert.equal(await task(`n${link}`, 'before', 't', `n${link + 1}`), 204);
  assert.deepEqual([await task('n50', 'before', 't', 'n0'), await task('n50', 'before', 't', 'after')], [409, 204]);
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

test('a signed token is judged by the frozen clock and by HS256 alone', async (t) => {
  const rules = { signingKey: 'clé', issuer: 'i', audience: 'a', purpose: 'workload', clock: 1000 };
  const server = await hookServer(t, { auth: { mode: 'workload', ...rules } });
  function statusWith(claims, alg = 'HS256') {
    const signed = [{ alg }, { iss: 'i', aud: 'a', purpose: 'workload', exp: 1001, ...claims }]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    const authorization = `Bearer ${signed}.${createHmac('sha256', 'clé').update(signed).digest('base64url')}`;
    return statusOf(server.send('/observe', observation('e'), { headers: { authorization } }));
  }
  assert.deepEqual(await Promise.all([statusWith({}), statusWith({ aud: ['b', 'a'], nbf: 1000 })]), [204, 204]);
  assert.deepEqual(
    await Promise.all([
      statusWith({}, 'none'),
      statusWith({ exp: undefined }),
      statusWith({ exp: 1000 }),
      statusWith({ iat: 1001 }),
    ]),
    [401, 401, 401, 401],
  );
});

test('`GET /shutdown` does nothing, and `/mark` cannot forge a receipt', async (t) => {
  const server = await hookServer(t);
  assert.equal(await statusOf(fetch(`${server.controlEndpoint}/shutdown`)), 405);
  for (const kind of [
    'received',
    'replied',
    'observed',
    'upload',
    'rejected',
    'emitted',
    'discovery',
    'observer-blocked',
  ]) {
    assert.equal(await statusOf(server.control('/mark', { scenario: 's', kind, id: 'held' })), 400);
  }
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
