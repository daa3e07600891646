// Peers that stall, trickle or never read.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { test } from 'node:test';
import { request, response, say } from '../../fixtures/ahp/messages.mts';
import { hookServer, observation, rawPost, uploadHeaders } from '../support/hooks.mts';

const MEBIBYTE = 1 << 20;
const LARGE_REPLY = {
  version: 1,
  scenarios: [
    { id: 's', requests: { a: request('held') }, responses: { a: response('held', [say('x'.repeat(8 * MEBIBYTE))]) } },
  ],
};
const INTERCEPT = JSON.stringify(request('held'));
const posting = (path, body) =>
  `POST ${path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${body.length}\r\n\r\n${body}`;

/** It sends `text`, and reads no more than the start of an answer. */
function neverReading(t, url, text) {
  const socket = connect(new URL(url).port, '127.0.0.1').on('error', () => {});
  t.after(() => socket.destroy());
  socket.write(text);
  return socket;
}

/** How much this process grows until each of `count` such clients has the start of its answer. */
async function growthWith(t, count, url, text) {
  const before = process.memoryUsage.rss();
  await Promise.all(Array.from({ length: count }, () => once(neverReading(t, url, text), 'readable')));
  return (process.memoryUsage.rss() - before) / MEBIBYTE;
}

test('clients that leave a large reply unread share one copy of it', async (t) => {
  const server = await hookServer(t, {}, LARGE_REPLY);
  await server.control('/release', { id: 'held' });
  await (await server.send('/intercept', INTERCEPT)).arrayBuffer();
  assert.ok((await growthWith(t, 50, server.endpoint, posting('/intercept', INTERCEPT))) < 100);
});

test('clients that leave the receipts unread cost a page each, and hold up nobody', async (t) => {
  const server = await hookServer(t);
  for (let index = 0; index < 2000; index++) {
    await server.control('/mark', { scenario: 'x'.repeat(10_000), kind: 'accepted', id: `${index}` });
  }
  const listing = 'GET /receipts HTTP/1.1\r\nhost: localhost\r\n\r\n';
  assert.ok((await growthWith(t, 15, server.controlEndpoint, listing)) < 100);
  assert.deepEqual(await (await fetch(`${server.controlEndpoint}/receipts`)).json(), server.receipts());
});

test('a client that sends on and never reads is no longer read from, and is then cut off', async (t) => {
  const server = await hookServer(t, { limits: { readTimeoutMs: 500 } }, LARGE_REPLY);
  await server.control('/release', { id: 'held' });
  const socket = neverReading(t, server.endpoint, posting('/intercept', INTERCEPT).repeat(50_000));
  await once(socket, 'error');
  assert.ok(server.kinds().length < 20);
});

test('large bodies wait their turn behind stalled ones, and small ones do not', async (t) => {
  const server = await hookServer(t, { limits: { maxMessageBytes: 64 * MEBIBYTE } });
  const stalled = await rawPost(`${server.endpoint}/observe`, { 'content-length': 64 * MEBIBYTE });
  t.after(() => stalled.socket.destroy());
  // This is more than the kernel holds, so once it is written the server has begun to read it.
  await new Promise((resolve) => stalled.socket.write(Buffer.alloc(48 * MEBIBYTE), resolve));
  const large = observation('large', { native: 'x'.repeat(100_000) });
  const impatient = await hookServer(t, { limits: { readTimeoutMs: 1000 } });
  assert.equal((await impatient.send('/observe', large)).status, 503);
  assert.equal((await server.send('/observe', observation('small'))).status, 204);
  const waiting = server.send('/observe', large);
  stalled.socket.destroy();
  assert.equal((await waiting).status, 204);
});

test('releases of ids that nobody sent count towards the limit of the receipts', async (t) => {
  const server = await hookServer(t, { limits: { maxReceiptBytes: 1000 } });
  const release = async (fill) => (await server.control('/release', { id: fill.repeat(1000) })).status;
  assert.deepEqual([await release('a'), await release('b')], [200, 507]);
});

test('an upload that only declares its size holds no room', async (t) => {
  const server = await hookServer(t, { limits: { maxTotalUploadBytes: 100_000 } });
  const headers = { ...uploadHeaders(''), 'content-length': 90_000, expect: '100-continue' };
  const { socket } = await rawPost(server.uploadEndpoint, headers);
  t.after(() => socket.destroy());
  await once(socket, 'readable');
  assert.equal((await server.upload('x'.repeat(90_000))).status, 201);
});

test('an upload that trickles gets 408, and gives its room back', async (t) => {
  const server = await hookServer(t, { limits: { readTimeoutMs: 1000, maxTotalUploadBytes: 100_000 } });
  const { socket, answer } = await rawPost(server.uploadEndpoint, { ...uploadHeaders(''), 'content-length': 90_000 });
  socket.write('x'.repeat(5000));
  const trickle = setInterval(() => socket.writable && socket.write('x'), 50);
  t.after(() => clearInterval(trickle));
  assert.match(await answer(), /^HTTP\/1.1 408/);
  assert.equal((await server.upload('x'.repeat(90_000))).status, 201);
});
