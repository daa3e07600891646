import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { runConformance, runHookClient, scenarioFile, startHookServer } from 'readyproof/hooks';
import { event, notification, request, response, toolCall } from '../../fixtures/ahp/messages.mts';
import { folder } from './files.mts';

export const UPLOAD_TOKEN = 'upload-5ecret';
Object.assign(process.env, {
  AHP_INTEROP_UPLOAD_TOKEN: UPLOAD_TOKEN,
  AHP_INTEROP_UNAUTHORIZED_UPLOAD_TOKEN: 'wrong-5ecret',
});

export const ours = (suite) => JSON.parse(readFileSync(scenarioFile(suite), 'utf8'));
export const jsonFile = (t, value) => join(folder(t, { 'file.json': JSON.stringify(value) }), 'file.json');
export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
export const observation = (id, fields) => notification(event(id, 'tool.before', { ...toolCall(), ...fields }));

/** One scenario, whose request has the id `held`. */
export const HELD = {
  version: 1,
  scenarios: [{ id: 's', requests: { a: request('held') }, responses: { a: response('held', []) }, steps: [] }],
};

export async function hookServer(t, config, scenarios = HELD) {
  const server = await startHookServer({
    transport: 'http',
    scenarioFile: jsonFile(t, scenarios),
    uploadAuth: { token: UPLOAD_TOKEN },
    ...config,
  });
  t.after(() => server.close());
  const post = (url, body, init) =>
    fetch(url, { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body), ...init });
  return {
    ...server,
    send: (path, body, init) => post(server.endpoint + path, body, init),
    control: (path, body, init) => post(server.controlEndpoint + path, body, init),
    upload: (bytes, headers) => upload(server.uploadEndpoint, bytes, headers),
    kinds: () => server.receipts().entries.map(({ kind }) => kind),
  };
}

export const uploadHeaders = (bytes) => ({
  authorization: `Bearer ${UPLOAD_TOKEN}`,
  'content-type': 'application/octet-stream',
  'ahp-content-sha256': sha256(bytes),
});
export const upload = (url, bytes, headers) =>
  fetch(url, { method: 'POST', body: Buffer.from(bytes), headers: { ...uploadHeaders(bytes), ...headers } });

/** Writes a request's head by hand. `answer` resolves when the server closes the connection. */
export async function rawPost(url, headers) {
  const { port, host, pathname } = new URL(url);
  const socket = connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  await once(socket, 'connect');
  const lines = Object.entries({ host, connection: 'close', ...headers }).flatMap(([name, values]) =>
    [values].flat().map((value) => `${name}: ${value}\r\n`),
  );
  socket.write(`POST ${pathname} HTTP/1.1\r\n${lines.join('')}\r\n`);
  return { socket, answer: () => text(socket) };
}

export function clientOf(t, server, scenarios, config) {
  const settings = { auth: { type: 'bearer', tokenEnv: 'AHP_INTEROP_UPLOAD_TOKEN' }, endpoint: server.uploadEndpoint };
  const { endpoint, controlEndpoint } = server;
  return runHookClient({
    transport: 'http',
    endpoint,
    controlEndpoint,
    scenarioFile: jsonFile(t, scenarios),
    upload: settings,
    contentSources: scenarios.contentSources,
    ...config,
  });
}

export const upstreamFiles =
  process.env.READYPROOF_TEST_DATA &&
  ['lifecycle', 'catalogue'].map((suite) => join(process.env.READYPROOF_TEST_DATA, `ahp/${suite}-scenarios.json`));
export const needsUpstream = { skip: !upstreamFiles && 'READYPROOF_TEST_DATA is not set' };

export async function assertConforms(options, runs) {
  const { ok, cells, duties } = await runConformance(options);
  assert.deepEqual(
    cells.flatMap(({ name, failures }) => failures.slice(0, 1).map((failure) => ({ name, ...failure }))),
    [],
  );
  assert.deepEqual([ok, cells.length], [true, runs]);
  return duties.filter(({ status }) => status !== 'passed').map(({ name }) => name);
}
