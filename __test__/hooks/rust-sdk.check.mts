// `npm run check:rust-sdk`. Building the official Rust pair takes too long for `npm test`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { officialRustPair } from '../../tooling/dev/rust-sdk.mts';
import { assertConforms, jsonFile, upstreamFiles } from '../support/hooks.mts';

test('the official Rust SDK passes the upstream scenarios, both ways and in every mode', (t) => {
  assert.ok(upstreamFiles, 'set READYPROOF_TEST_DATA; the Rust pair runs only the upstream scenarios');
  const { client, server } = officialRustPair();
  return assertConforms(
    {
      adapter: jsonFile(t, { language: 'rust', lifecycleClient: [client], lifecycleServer: [server] }),
      scenarioFiles: upstreamFiles,
    },
    24,
  );
});
