// Each duty that the wire can show has a broken peer here: the official Python SDK with one defect.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { runConformance } from 'readyproof/hooks';
import { CHECKOUT } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { jsonFile } from '../support/hooks.mts';
import { AHP_SDK, pythonWith } from '../support/python.mts';

/** The defect, the duty that it breaks, a mode that shows it, and what the failure says. */
const BROKEN = [
  ['client exits with an error', 'client-run', 'none', /ended with exit status: 3/],
  ['client hides a receipt', 'report', 'stdio', /not the receiver's/],
  ['client copies expected', 'derived-results', 'none', /false `expected`/],
  ['client skips an unknown operation', 'unknown-work', 'none', /unknown operation/],
  ['client ignores an unknown suite', 'unknown-work', 'none', /unknown suite/],
  ['client leaves its server after a failure', 'reaping', 'stdio', /had failed did not reap/],
  ['client shows no credential', 'event-credentials', 'bearer', /got 401/],
  ['client believes any id', 'correlation', 'none', /actual.ignored/],
  ['client publishes after a cancellation', 'interruption', 'none', /actual.published/],
  ['client stages a second reply', 'staging', 'stdio', /actual.ignored/],
  ['client lets allow win', 'effects', 'none', /decision` is "allow", not "deny"/],
  ['client tells observers the decision', 'settled-view', 'none', /decision/],
  ['client never observes', 'settled-view', 'stdio', /did nothing|`observed .*` receipt is missing/],
  ['client obeys an observer', 'observer-effects', 'none', /decision` is "deny"/],
  ['client sends observers a second copy', 'short-circuit', 'stdio', /no step accounts for `observed/],
  ['client always fails open', 'failure-policy', 'none', /actual.called/],
  ['client omits nothing', 'content-selection', 'none', /items/],
  ['client sends its alias', 'raw-uploads', 'none', /sent a bad event: .* was not uploaded/],
  ['client claims no upload of a source', 'source-uploads', 'none', /delivered without an upload/],
  ['client names its own reference', 'upload-request', 'none', /reference of the client's own/],
  ['client prefers its childs endpoint', 'upload-request', 'stdio', /0 of 3 uploads came/],
  ['client uploads with its event credential', 'upload-credentials', 'oauth', /carried the credential/],
  ['client trusts any size', 'upload-confirmation', 'none', /another size/],
  ['client trusts any hash', 'upload-confirmation', 'stdio', /another hash/],
  ['client sends after a refused upload', 'upload-confirmation', 'none', /a 403/],
  ['client refuses a bad upload itself', 'receiver-verdict', 'none', /`upload` receipt is missing/],
  ['client changes an event', 'catalogue-events', 'none', /event.time/],
  ['client accepts any registration', 'registration', 'none', /accepted` is true/],
  ['server records no reply', 'server-run', 'none', /`replied .*` receipt is missing/],
  ['server knows no request', 'server-run', 'none', /refused the request with 409/],
  ['server names no upload endpoint', 'readiness', 'none', /uploadEndpoint/],
  ['server ignores an unknown suite', 'unknown-suite', 'none', /unknown suite/],
  ['server ignores shutdown', 'shutdown', 'none', /went on running/],
  ['server holds nothing', 'holding', 'stdio', /answered before its release/],
  ['server reads one at a time', 'concurrent-reading', 'stdio', /while another is held/],
  ['server lets anyone in', 'authentication', 'workload', /another audience got 204/],
  ['server validates nothing', 'validation', 'stdio', /size and hash beside its ref must end/],
  ['server takes uploads with the event token', 'upload-authorization', 'bearer', /token for events/],
  ['server checks no hash', 'upload-integrity', 'none', /false hash/],
  ['server gives one reference', 'immutable-references', 'none', /another ref/],
  ['server takes an unknown reference on stdio', 'reference-resolution', 'stdio', /unknown ref must end/],
  ['server has one scope', 'content-scope', 'bearer', /another scope must get 409/],
  ['server has one scope', 'content-scope', 'stdio', /another scope must end/],
  ['server stores empty bytes', 'stored-bytes', 'none', /not what was uploaded/],
  ['server offers too little', 'discovery', 'none', /every catalogue event/],
  ['server keeps no lineage', 'lineage', 'none', /`rejected .*` receipt is missing/],
];

test('the Python SDK with one defect', { concurrency: 3 }, async (t) => {
  const python = await pythonWith(folder(t), AHP_SDK);
  const conformance = (defect, options) => {
    const program = (role) => [
      python,
      join(CHECKOUT, '__test__/hooks/broken_sdk.py'),
      role,
      defect.replaceAll(' ', '_'),
    ];
    const adapter = jsonFile(t, {
      language: 'python',
      lifecycleClient: program('client'),
      lifecycleServer: program('server'),
      features: [defect.includes('source') ? 'contentSources' : 'readBack'],
    });
    return runConformance({ adapter, ...options });
  };

  const broken = BROKEN.map(([defect, duty, mode, message]) =>
    t.test(`a ${defect.replace(' ', ' that ')} breaks ${duty} (${mode})`, async () => {
      const { ok, cells, duties } = await conformance(defect, { duties: [duty], modes: [mode] });
      const named = cells.flatMap(({ failures }) => failures.filter((each) => each.duty === duty));
      assert.match(named.map((each) => each.message).join('\n'), message);
      assert.deepEqual([ok, duties.find(({ name }) => name === duty).status], [false, 'failed']);
    }),
  );
  const whole = t.test('a server that reads back what it stored passes stored-bytes', async () => {
    assert.ok((await conformance('server reads back', { duties: ['stored-bytes'], modes: ['none'] })).ok);
  });
  await Promise.all([...broken, whole]);
});

test('a duty without a broken peer is one that the wire cannot show, and asking for it does not pass', async () => {
  const { ok, duties } = await runConformance({ duties: ['readiness', 'own-code', 'no-sleeps'], modes: ['none'] });
  const others = duties.filter(({ name }) => !BROKEN.some(([, duty]) => duty === name));
  assert.equal(ok, false);
  assert.deepEqual(
    others.map(({ name, status, reason }) => [name, status, reason]),
    ['own-code', 'no-sleeps'].map((name) => [name, 'not tested', 'the wire cannot show it']),
  );
});
