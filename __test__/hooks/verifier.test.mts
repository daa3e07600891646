// The verifier must be able to fail: each test spoils a real, passing report.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runHookClient, verifyHookReport } from 'readyproof/hooks';
import { CLI } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { clientOf, hookServer, jsonFile, ours, sha256 } from '../support/hooks.mts';

async function passingRun(t, suite, isChosen) {
  const file = ours(suite);
  const scenarios = { ...file, scenarios: file.scenarios.filter(isChosen) };
  const server = await hookServer(t, { suite }, scenarios);
  const report = await (scenarios.scenarios[0].transports?.[0] === 'stdio'
    ? overStdio(t, scenarios)
    : clientOf(t, server, scenarios, { suite }));
  await server.close();
  function rulesBroken(spoil, more) {
    const spoilt = structuredClone(report);
    spoil(spoilt, spoilt.receipts.entries);
    return [...new Set(verifyHookReport({ scenarios, report: spoilt, ...more }).violations.map(({ rule }) => rule))];
  }
  assert.deepEqual(
    rulesBroken(() => {}),
    [],
  );
  return { report, entries: report.receipts.entries, rulesBroken };
}

function overStdio(t, scenarios) {
  const common = { transport: 'stdio', scenarioFile: jsonFile(t, scenarios) };
  const serverConfig = jsonFile(t, { ...common, readinessFile: `${folder(t)}/ready.json` });
  return runHookClient({ ...common, serverCommand: [process.execPath, CLI, 'hooks', 'server'], serverConfig });
}

const swap = (first, second) => (_, entries) => ([entries[first], entries[second]] = [entries[second], entries[first]]);

/** Neighbours whose order the contract leaves open. */
function isUnordered(scenario, kinds) {
  // A client may upload a source as early as it likes.
  if (scenario.requires?.includes('contentSources') && kinds[1] === 'upload') return true;
  const pair = kinds.toSorted().join(' ');
  return (
    scenario.chain && ['observed observed', 'chain-settled observed', 'chain-settled observer-blocked'].includes(pair)
  );
}

for (const scenario of ours('lifecycle').scenarios) {
  test(`${scenario.id}: deleting, repeating or swapping any receipt is caught`, async (t) => {
    const { entries, rulesBroken } = await passingRun(t, 'lifecycle', ({ id }) => id === scenario.id);
    for (const [index, { kind }] of entries.entries()) {
      assert.notDeepEqual(
        rulesBroken((_, own) => own.splice(index, 1)),
        [],
        `deleting ${index}`,
      );
      assert.notDeepEqual(
        rulesBroken((_, own) => own.splice(index, 0, own[index])),
        [],
        `repeating ${index}`,
      );
      const next = entries[index + 1];
      if (!next || JSON.stringify(next) === JSON.stringify(entries[index]) || isUnordered(scenario, [kind, next.kind]))
        continue;
      assert.notDeepEqual(rulesBroken(swap(index, index + 1)), [], `swapping ${index} (${kind}) and ${next.kind}`);
    }
  });
}

test('in the catalogue suite too, and so is a wrong manifest', async (t) => {
  const { entries, rulesBroken } = await passingRun(t, 'catalogue', ({ id }) => ['late-parent', 'cycle'].includes(id));
  for (const index of entries.keys()) {
    assert.notDeepEqual(
      rulesBroken((_, own) => own.splice(index, 1)),
      [],
    );
    if (index > 0) assert.deepEqual(rulesBroken(swap(index - 1, index)), ['order']);
  }
  assert.deepEqual(
    rulesBroken((_, own) => (own.at(-1).errorKind = 'schema')),
    ['payload'],
  );
  assert.deepEqual(
    rulesBroken((report) => delete report.discovery),
    ['discovery'],
  );
  assert.deepEqual(
    rulesBroken((report, [{ response }]) => (response.result.manifest.events.pop(), (report.discovery = response))),
    ['discovery'],
  );
});

test('a wrong result, language, status, payload or reference is caught', async (t) => {
  const { report, rulesBroken } = await passingRun(t, 'lifecycle', ({ id }) => id === 'uploads-precede-their-events');
  const observed = (entries) => entries.find(({ kind }) => kind === 'observed');
  assert.deepEqual(
    rulesBroken(({ results }) => results[0].actual.cancelled.push('a')),
    ['result'],
  );
  assert.deepEqual(
    rulesBroken(({ results }) => (results[0].status = 'skipped')),
    ['result'],
  );
  assert.deepEqual(
    rulesBroken(({ results }) => results.push(results[0])),
    ['report', 'result'],
  );
  assert.deepEqual(
    rulesBroken(() => {}, { language: 'python' }),
    ['report'],
  );
  assert.deepEqual(
    rulesBroken((_, entries) => entries.pop(), { receipts: report.receipts }),
    ['report'],
  );
  assert.deepEqual(
    rulesBroken((_, entries) => (observed(entries).message.params.decision = 'allow')),
    ['payload'],
  );
  assert.deepEqual(
    rulesBroken((_, entries) => (observed(entries).message.params.event.time = 1)),
    ['schema', 'payload'],
  );
  assert.deepEqual(
    rulesBroken((_, entries) => entries.push({ kind: 'foreign' })),
    ['extra receipt'],
  );
  assert.ok(rulesBroken((_, entries) => (entries[2].ref = entries[0].ref)).includes('upload'));
  assert.equal(verifyHookReport({ scenarios: { scenarios: [] }, report: { language: 'x', results: [] } }).ok, false);
});

test('a chain that forgets the permission so far is caught', async (t) => {
  const { rulesBroken } = await passingRun(t, 'lifecycle', ({ id }) => id === 'chain-runs-through');
  assert.deepEqual(
    rulesBroken((_, entries) => (entries[2].message.params.state.permission = 'none')),
    ['payload'],
  );
});

test('every rule of `contentUploads` is enforced', async (t) => {
  const { report, rulesBroken } = await passingRun(
    t,
    'lifecycle',
    ({ id }) => id === 'a-source-is-uploaded-for-each-delivery',
  );
  assert.deepEqual(
    report.contentUploads.map(({ method }) => method),
    ['hooks/intercept', 'hooks/observe'],
  );
  const SPOILERS = {
    'an unclaimed upload': ({ contentUploads }) => contentUploads.pop(),
    'a claim made twice': ({ contentUploads }) => contentUploads.push(contentUploads[0]),
    'an unknown source': ({ contentUploads }) => (contentUploads[0].sourceRef = 'other'),
    'another delivery': ({ contentUploads }) => (contentUploads[0].eventId = 'other'),
    'a late upload': swap(0, 1),
    'other bytes': ({ contentUploads }, entries) => {
      for (const each of [
        ...contentUploads.map(({ descriptor }) => descriptor),
        ...entries.filter(({ kind }) => kind === 'upload'),
      ])
        each.sha256 = sha256('other');
    },
  };
  for (const [name, spoil] of Object.entries(SPOILERS)) assert.ok(rulesBroken(spoil).includes('upload'), name);
});
