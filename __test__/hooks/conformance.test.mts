import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runConformance } from 'readyproof/hooks';
import { CHECKOUT, CLI, finished, junitCases } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { assertConforms, jsonFile, needsUpstream, ours, upstreamFiles } from '../support/hooks.mts';
import { AHP_SDK, pythonWith } from '../support/python.mts';

function renamed(t, file) {
  const ids = file.scenarios.flatMap(({ id, requests }) => [
    id,
    ...Object.values(requests).map((request) => request.id),
  ]);
  const names = new Map(ids.map((id, index) => [id, `renamed-${index}`]));
  // Every JSON string that is an id, keys too.
  const rename = (whole, prefix = '', id) => (names.has(id) ? `"${prefix}${names.get(id)}"` : whole);
  return jsonFile(t, JSON.parse(JSON.stringify(file).replace(/"(unsolicited:)?((?:[^"\\]|\\.)*)"/g, rename)));
}

test('our adapter passes our scenarios in every mode', async () =>
  assert.deepEqual(await assertConforms({}, 12), ['stored-bytes', 'own-code', 'no-sleeps']));

test('the upstream scenarios pass with every id renamed', needsUpstream, (t) =>
  assertConforms(
    {
      scenarioFiles: upstreamFiles.map((path) => renamed(t, JSON.parse(readFileSync(path, 'utf8')))),
      modes: ['stdio', 'none'],
    },
    4,
  ),
);

test('the official Python SDK', async (t) => {
  const python = await pythonWith(folder(t), AHP_SDK);
  const module = (name) => [python, '-m', `agenthooksprotocol.${name}`];
  const adapter = jsonFile(t, {
    language: 'python',
    lifecycleClient: module('lifecycle_client'),
    lifecycleServer: module('lifecycle_server'),
  });
  await t.test('passes the upstream scenarios, both ways and in every mode', needsUpstream, () =>
    assertConforms({ adapter, scenarioFiles: upstreamFiles }, 24),
  );
  await t.test('passes ours, both ways and in every mode', async () =>
    assert.deepEqual(await assertConforms({ adapter }, 24), [
      'source-uploads',
      'stored-bytes',
      'own-code',
      'no-sleeps',
    ]),
  );
});

test('a faulty SDK fails, with the broken duty and a timeline, and no credential is shown', async (t) => {
  // Its client publishes a cancelled boundary, and its server lets anyone in.
  const sdk = folder(t, {
    'interop/adapter.json': JSON.stringify({
      language: 'readyproof',
      lifecycleClient: [process.execPath, 'faulty.mjs', 'client'],
      lifecycleServer: [process.execPath, 'faulty.mjs', 'server'],
    }),
    'faulty.mjs': `import { spawnSync } from 'node:child_process';
      import { readFileSync, writeFileSync } from 'node:fs';
      const [role, , path] = process.argv.slice(2);
      const config = JSON.parse(readFileSync(path, 'utf8'));
      if (role === 'server') writeFileSync(path, JSON.stringify({ ...config, auth: { mode: 'none' } }));
      else writeFileSync(config.scenarioFile, readFileSync(config.scenarioFile, 'utf8').replaceAll('"cancel"', '"failOpen"'));
      spawnSync(process.execPath, [${JSON.stringify(CLI)}, 'hooks', role, '--config', path], { stdio: 'inherit' });
      console.error(JSON.stringify(config.auth));
      process.exit(7);`,
  });
  const scenarios = jsonFile(t, {
    version: 1,
    scenarios: ours('lifecycle').scenarios.filter(({ id }) => ['cancel-while-held', 'no-effects'].includes(id)),
  });
  const flags = ['--scenarios', scenarios, '--mode', 'bearer', '--output', sdk];
  const { code, stdout, stderr } = await finished(
    spawn(process.execPath, [CLI, 'hooks', 'conformance', join(sdk, 'interop/adapter.json'), ...flags]),
  );
  assert.equal(code, 1);
  assert.match(
    stdout,
    /interruption: cancel-while-held breaks the missing receipt rule: a `cancelled cancel-while-held\/a` receipt is missing\n +> +1 +received .*\n +2 +accepted/,
  );
  assert.match(stdout, /\/observe with no token got 204, not 401/);
  assert.match(stdout, /\/intercept with no token got 409, not 401/);
  assert.match(stderr, /The duty authentication is broken/);
  assert.match(stdout, /Broken by the client: interruption\. Publishes nothing/);
  assert.match(stdout, /Not tested, since the wire cannot show it: own-code, no-sleeps/);
  assert.match(stdout, /"token":"\[redacted]"/);
  assert.doesNotMatch(
    stdout + readFileSync(join(sdk, 'conformance.json')) + readFileSync(join(sdk, 'conformance.xml')),
    /throw-away-/,
  );
  assert.deepEqual(junitCases(join(sdk, 'conformance.xml')).slice(0, 2), [
    ['cancel-while-held', 'failure'],
    ['no-effects'],
  ]);
});

test('a server that only asks for a certificate, and lets in those without one, fails mTLS', async (t) => {
  const sdk = folder(t, {
    'interop/adapter.json': JSON.stringify({
      language: 'readyproof',
      lifecycleClient: [process.execPath, CLI, 'hooks', 'client'],
      lifecycleServer: [process.execPath, 'lax.mjs'],
    }),
    'lax.mjs': `import { readFileSync as read, renameSync, writeFileSync } from 'node:fs';
      import { once } from 'node:events';
      import { connect } from 'node:net';
      import { createServer } from 'node:tls';
      import { startHookServer } from ${JSON.stringify(join(CHECKOUT, 'dist/hooks/index.mjs'))};
      const { auth, readinessFile, ...config } = JSON.parse(read(process.argv.at(-1)));
      const inner = await startHookServer(config);
      const tls = { ca: read(auth.caFile), cert: read(auth.certFile), key: read(auth.keyFile) };
      const front = createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, (peer) => {
        peer.on('error', () => {});
        if (!peer.authorized && peer.getPeerCertificate().raw) return peer.destroy();
        peer.pipe(connect(new URL(inner.endpoint).port, '127.0.0.1').on('error', () => {})).pipe(peer);
      });
      await once(front.listen(0, '127.0.0.1'), 'listening');
      writeFileSync(readinessFile + '~', JSON.stringify({ ...inner, pid: process.pid, endpoint: 'https://127.0.0.1:' + front.address().port }));
      renameSync(readinessFile + '~', readinessFile);
      await inner.closed;
      process.exit();`,
  });
  const scenarios = ours('lifecycle').scenarios.filter(({ id }) => id === 'no-effects');
  const flags = ['--scenarios', jsonFile(t, { version: 1, scenarios }), '--mode', 'mtls', '--output', sdk];
  const { code, stdout } = await finished(
    spawn(process.execPath, [CLI, 'hooks', 'conformance', join(sdk, 'interop/adapter.json'), ...flags]),
  );
  assert.equal(code, 1);
  assert.match(stdout, /\/observe with no certificate got 204/);
  assert.doesNotMatch(stdout, /another authority/);
});

test('a scenario file that is a list is refused', (t) =>
  assert.rejects(runConformance({ scenarioFiles: [jsonFile(t, [1, []])] }), /expected a map/));
