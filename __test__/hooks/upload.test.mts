import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { test } from 'node:test';
import { startUploadReceiver } from 'readyproof/hooks';
import { attachment } from '../../fixtures/ahp/messages.mts';
import { hookServer, observation, rawPost, sha256, upload, UPLOAD_TOKEN, uploadHeaders } from '../support/hooks.mts';

const refOf = async (response) => (await (await response).json()).ref;
const observing = (ref) => observation('e', { items: [attachment('i', { body: { ref } })] });

async function receiver(t, config) {
  const started = await startUploadReceiver({ credentials: [{ token: UPLOAD_TOKEN }], ...config });
  t.after(() => started.close());
  return started;
}

test('bytes are stored under a reference that cannot be guessed, within a scope', async (t) => {
  const store = await receiver(t, {
    credentials: [
      { token: UPLOAD_TOKEN, scope: 'a' },
      { token: 'other', scope: 'b' },
    ],
  });
  const bytes = Buffer.from([0, 255, 10]);
  const response = await upload(store.endpoint, bytes);
  const { ref, ...rest } = await response.json();
  assert.deepEqual([response.status, rest], [201, { size: 3, sha256: sha256(bytes) }]);
  const others = [
    await refOf(upload(store.endpoint, bytes, { authorization: 'Bearer other' })),
    await refOf(upload((await receiver(t)).endpoint, bytes)),
  ];
  assert.equal(new Set([ref, ...others]).size, 3);
  assert.deepEqual([store.read(ref, 'a'), store.read(ref, 'b'), store.read(sha256(bytes), 'a')], [bytes, null, null]);
  await store.close();
  assert.equal(store.read(ref, 'a'), null);
});

test('bytes of any size read back whole, among uploads that were refused or repeated', async (t) => {
  const store = await receiver(t);
  const lane = async () => {
    const stored = [];
    for (const size of [0, 1, 131_071, 131_072, 5000, 3_000_001, 131_073]) {
      const bytes = randomBytes(size);
      stored.push([await refOf(upload(store.endpoint, bytes)), bytes]);
      assert.equal(await refOf(upload(store.endpoint, bytes)), stored.at(-1)[0]);
      assert.equal((await upload(store.endpoint, bytes, { 'ahp-content-sha256': sha256('other') })).status, 400);
    }
    return stored;
  };
  const stored = (await Promise.all([lane(), lane(), lane()])).flat();
  for (const [ref, bytes] of stored) assert.ok(bytes.equals(store.read(ref)), `${bytes.length} bytes`);
});

test('an event resolves only references of its own scope', async (t) => {
  for (const [scope, status] of [
    ['team', 204],
    ['other', 409],
  ]) {
    const server = await hookServer(t, {
      auth: { mode: 'none', scope },
      uploadAuth: { token: UPLOAD_TOKEN, scope: 'team' },
    });
    assert.equal((await server.send('/observe', observing(await refOf(server.upload('x'))))).status, status);
  }
});

test('credentials come before the hash and the body; an event token is known, but may not upload', async (t) => {
  const server = await hookServer(t, { auth: { mode: 'bearer', token: 'events' } });
  const good = `Bearer ${UPLOAD_TOKEN}`;
  for (const [status, authorization] of [
    [401, []],
    [401, 'Bearer wrong'],
    [401, [good, good]],
    [403, 'Bearer events'],
  ]) {
    const headers = {
      ...uploadHeaders(''),
      authorization,
      'ahp-content-sha256': 'not a hash',
      'content-length': 5,
      expect: '100-continue',
    };
    assert.match(await (await rawPost(server.uploadEndpoint, headers)).answer(), new RegExp(`^HTTP/1.1 ${status}`));
  }
});

test('`Expect: 100-continue` works', async (t) => {
  const { socket, answer } = await rawPost((await receiver(t)).endpoint, {
    ...uploadHeaders('late'),
    'content-length': 4,
    expect: '100-continue',
  });
  await once(socket, 'readable');
  assert.match(String(socket.read()), /^HTTP\/1.1 100/);
  socket.write('late');
  assert.match(await answer(), /^HTTP\/1.1 201/);
});

test('bad framing gets a clear 400, and a receipt of what was declared', async (t) => {
  const server = await hookServer(t);
  const short = await rawPost(server.uploadEndpoint, { ...uploadHeaders('body'), 'content-length': 99 });
  short.socket.end('body');
  assert.match(await short.answer(), /^HTTP\/1.1 400[^]*declared 99 bytes/);
  assert.deepEqual(server.receipts().entries, [{ kind: 'upload', status: 400, size: 99, sha256: sha256('body') }]);

  const chunked = await fetch(server.uploadEndpoint, {
    method: 'POST',
    headers: uploadHeaders('body'),
    body: new Blob(['body']).stream(),
    duplex: 'half',
  });
  assert.deepEqual([chunked.status, /chunked/.test((await chunked.json()).error)], [400, true]);
  for (const headers of [
    { 'content-type': 'text/plain' },
    { 'content-encoding': 'gzip' },
    { 'ahp-content-sha256': sha256('body').toUpperCase() },
  ]) {
    assert.equal((await server.upload('body', headers)).status, 400);
  }
  assert.equal((await upload(`${server.uploadEndpoint}/other`, 'body')).status, 404);
});

test('a sender that writes all of an oversized upload before reading still gets its 413', async (t) => {
  const { endpoint } = await receiver(t, { limits: { maxUploadBytes: 1024 } });
  const bytes = Buffer.alloc(16 << 20);
  const { socket, answer } = await rawPost(endpoint, { ...uploadHeaders(bytes), 'content-length': bytes.length });
  await new Promise((resolve, reject) => socket.write(bytes, (error) => (error ? reject(error) : resolve())));
  assert.match(await answer(), /^HTTP\/1.1 413[^]*at most 1024 bytes/);
});

test('the total counts what is kept, and not what was refused or repeated', async (t) => {
  const { endpoint } = await receiver(t, { limits: { maxTotalUploadBytes: 20_000 } });
  const statuses = [];
  for (const [fill, headers] of [['a'], ['a'], ['b', { 'ahp-content-sha256': sha256('') }], ['b'], ['c']]) {
    statuses.push((await upload(endpoint, fill.repeat(10_000), headers)).status);
  }
  assert.deepEqual(statuses, [201, 201, 400, 201, 413]);
});

test('the 4,097th small upload succeeds', async (t) => {
  const store = await receiver(t);
  const refs = [];
  const lane = async (first) => {
    for (let number = first; number < 4097; number += 8)
      refs[number] = await refOf(upload(store.endpoint, String(number)));
  };
  await Promise.all(Array.from({ length: 8 }, (_, first) => lane(first)));
  assert.deepEqual(
    [new Set(refs).size, String(store.read(refs[4096])), String(store.read(refs[0]))],
    [4097, '4096', '0'],
  );
});
