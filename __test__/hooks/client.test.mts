import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clientOf, hookServer, ours, sha256, UPLOAD_TOKEN } from '../support/hooks.mts';
import { SECRET } from '../support/scripted.mts';
import { site } from '../support/site.mts';

function only(id) {
  const file = ours('lifecycle');
  return { ...file, scenarios: file.scenarios.filter((scenario) => scenario.id === id) };
}
const WITH_UPLOADS = 'uploads-precede-their-events';
const uploadingTo = (endpoint) => ({
  upload: { auth: { type: 'bearer', tokenEnv: 'AHP_INTEROP_UPLOAD_TOKEN' }, endpoint },
});

test('results are derived, whatever `expected` says', async (t) => {
  const file = only('denial-wins');
  const { expected } = file.scenarios[0];
  file.scenarios[0].expected = 'not even an object';
  const report = await clientOf(t, await hookServer(t, {}, file), file);
  assert.deepEqual([report.language, report.results[0].actual], ['readyproof', expected]);
});

test('an upload endpoint never sees the event credential, and an unconfirmed upload sends no event', async (t) => {
  const file = only(WITH_UPLOADS);
  const auth = { mode: 'bearer', token: SECRET };
  const server = await hookServer(t, { auth }, file);
  const seen = [];
  const refusing = await site(t, {
    '/': (request, response) => (seen.push(request.headers.authorization), void response.writeHead(403)),
  });
  for (const settings of [uploadingTo(refusing.url), { upload: { endpoint: refusing.url } }]) {
    const report = await clientOf(t, server, file, { auth, ...settings });
    assert.match(report.results[0].error, /`first` has no confirmed upload/);
    assert.ok(!JSON.stringify(report).includes('5ecret'));
  }
  assert.deepEqual(
    [new Set(seen), server.kinds()],
    [new Set([`Bearer ${UPLOAD_TOKEN}`, 'Bearer wrong-5ecret', undefined]), []],
  );
});

test('a receiver that confirms other bytes is not believed', async (t) => {
  const file = only(WITH_UPLOADS);
  const lying = await site(t, {
    '/': (_, response) => (response.writeHead(201), JSON.stringify({ ref: 'r', size: 5, sha256: sha256('other') })),
  });
  const report = await clientOf(t, await hookServer(t, {}, file), file, uploadingTo(lying.url));
  assert.match(report.results[0].error, /other bytes/);
});

test('no redirect is followed, for an event, an upload or a token', async (t) => {
  const elsewhere = await site(t);
  const away = (_, response) => void response.writeHead(307, { location: elsewhere.url });
  const { url } = await site(t, { '/': away, '/capabilities': away });
  const file = only(WITH_UPLOADS);
  const server = await hookServer(t, {}, file);
  await assert.rejects(clientOf(t, server, file, { suite: 'catalogue', endpoint: url }), /307/);
  await assert.rejects(
    clientOf(t, server, file, {
      auth: { mode: 'oauth', tokenEndpoint: url, clientId: 'c', clientSecret: SECRET, audience: 'a' },
    }),
    /307/,
  );
  assert.equal((await clientOf(t, server, file, uploadingTo(url))).results[0].status, 'failed');
  assert.equal(elsewhere.connections(), 0);
});

test('a scenario cannot have another variable sent as its upload token', async (t) => {
  const [file, receiver] = [only(WITH_UPLOADS), await site(t)];
  const step = file.scenarios[0].steps.find(({ op }) => op === 'upload');
  step.upload = { auth: { type: 'bearer', tokenEnv: 'PATH' }, endpoint: receiver.url };
  const report = await clientOf(t, await hookServer(t, {}, file), file);
  assert.match(report.results[0].error, /`tokenEnv` must be the configured one/);
  assert.deepEqual(receiver.hits, []);
});
