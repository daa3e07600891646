// What the gate denies. The cases that need a settable clock are in the ledger crate.
import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { request } from '../../fixtures/ahp/messages.mts';
import { CLI } from '../support/cli.mts';
import { aChain, anAction, aTask, denied, never, policyFile, testOnBoth } from '../support/evidence.mts';

const node = (source) => [process.execPath, '--eval', source];

function storeOf(chain) {
  const [here, away] = [join(chain.root, '.readyproof/ledger'), join(chain.root, 'away')];
  return { down: () => renameSync(here, away), up: () => renameSync(away, here) };
}

testOnBoth('what no grant names is denied', async (t) => {
  const evidence = (await aChain(t)).open();
  for (const [more, reason] of [
    [{ action: 'refund' }, 'not-granted'],
    [{ task: aTask({ resource: 'app/production' }) }, 'not-granted'],
    [{ task: aTask({ deadline: '2020-01-01T00:00:00Z' }) }, 'deadline-passed'],
    [{ cost_usd: 2 }, 'budget-exhausted'],
    [{ request_time: '2020-01-01T00:00:00Z' }, 'backdated'],
  ])
    assert.deepEqual(await evidence.perform(anAction(more), never), denied(reason));
});

testOnBoth('a decision is bound to its arguments and its authority', async (t) => {
  const [evidence, stranger] = [(await aChain(t)).open(), (await aChain(t)).open()];
  const decision = await evidence.decide(anAction());
  for (const more of [{ decision, arguments: { amount: 2 } }, { decision: await stranger.decide(anAction()) }])
    assert.deepEqual(await evidence.perform(anAction(more), never), denied('invalid-decision'));
  assert.equal((await evidence.perform(anAction({ decision }), () => 1)).status, 'held-for-human-review');
});

testOnBoth('a policy change ends a decision, and changing it back revives nothing', async (t) => {
  const chain = await aChain(t);
  const action = anAction({ decision: await chain.open().decide(anAction()) });
  chain.write('policy.json', policyFile(1, 'pay', 'refund'));
  assert.deepEqual(await chain.open().perform(action, never), denied('policy-changed'));
  chain.write('policy.json', policyFile(1, 'pay'));
  assert.deepEqual(await chain.open().perform(action, never), denied('policy-changed'));

  const decision = await chain.open().decide(anAction());
  chain.write('policy.json', policyFile(1, 'pay'));
  const { status } = await chain.open().perform(anAction({ decision }), () => 1);
  assert.equal(status, 'held-for-human-review', 'the same bytes are the same policy');
});

for (const [fault, authority] of Object.entries({
  hangs: { command: node('setInterval(() => {}, 1000)'), timeoutMs: 200 },
  'answers garbage': { command: node('console.log("allow")') },
  'answers without a signature': { command: node('console.log(\'{"payloadType":"","payload":"","signatures":[]}\')') },
  'is not there': { command: ['./missing'] },
})) {
  testOnBoth(`when the authority ${fault}, nothing is invoked and the denial is kept`, async (t) => {
    const chain = await aChain(t, { authority });
    assert.deepEqual(await chain.open().perform(anAction(), never), denied('unavailable'));
    const { entries } = await chain.json('evidence', 'events');
    assert.deepEqual(
      entries.filter(({ kind }) => kind === 'denied').map(({ reason }) => reason),
      ['unavailable'],
    );
  });
}

testOnBoth('the authority can be a command', async (t) => {
  const command = [
    process.execPath,
    CLI,
    'evidence',
    'decide',
    '--policy',
    'policy.json',
    '--key',
    '../keys/authority.pem',
  ];
  const chain = await aChain(t, { authority: { command } });
  assert.equal((await chain.open().perform(anAction(), () => 1)).status, 'held-for-human-review');
});

test('with the store down and no outbox, intake stops before execution', async (t) => {
  const chain = await aChain(t);
  const evidence = chain.open();
  await evidence.perform(anAction(), () => 1);
  storeOf(chain).down();
  for (const each of [evidence, chain.open()])
    assert.deepEqual(await each.perform(anAction({ sequence: 2 }), never), denied('store-unavailable'));
});

test('a store that goes down during the action gives no receipt', async (t) => {
  const chain = await aChain(t);
  await assert.rejects(chain.open().perform(anAction(), storeOf(chain).down), { code: 'LEDGER_UNAVAILABLE' });
  storeOf(chain).up();
  assert.deepEqual(await chain.open().records(chain.trust), []);
});

test('the outbox is bounded, holds nothing review-ready, and reconciles to one record', async (t) => {
  const chain = await aChain(t, { outbox: 1 });
  const [evidence, store] = [chain.open(), storeOf(chain)];
  await evidence.records(chain.trust);
  store.down();
  const { status, receipt, record_id } = await evidence.perform(anAction(), () => 1);
  assert.deepEqual([status, receipt], ['in-outbox', null]);
  assert.deepEqual(await evidence.perform(anAction({ sequence: 2 }), never), denied('store-unavailable'));
  await assert.rejects(evidence.reconcile(), { code: 'LEDGER_UNAVAILABLE' });

  store.up();
  assert.deepEqual(await evidence.records(chain.trust), []);
  const results = await Promise.all([1, 2].map(() => chain.json('evidence', 'reconcile')));
  assert.deepEqual(
    results.map(({ code }) => code),
    [0, 0],
  );
  const records = await evidence.records(chain.trust);
  assert.deepEqual(
    records.map((each) => [each.record_id, each.review_ready]),
    [[record_id, true]],
  );
  assert.deepEqual(await evidence.queue(), []);
});

test('two runs whose ids give one record id cannot both act, even while the store is down', async (t) => {
  const chain = await aChain(t, { outbox: 5 });
  const evidence = chain.open();
  await evidence.records(chain.trust);
  storeOf(chain).down();
  const inRun = (run_id) => anAction({ task: aTask({ run_id }) });
  assert.equal((await evidence.perform(inRun('RUN-7'), () => 1)).status, 'in-outbox');
  assert.deepEqual(await evidence.perform(inRun('7'), never), denied('conflict'));
});

testOnBoth('a task whose record could never pass is refused before it acts', async (t) => {
  const evidence = (await aChain(t)).open();
  for (const flaw of [{ kind: ' ' }, { budget_usd: -1 }, { run_id: 'a:b' }])
    await assert.rejects(evidence.perform(anAction({ task: aTask(flaw) }), never), { code: 'INVALID_REQUEST' });
});

testOnBoth('an action whose result cannot be kept still gets its record', async (t) => {
  const evidence = (await aChain(t)).open();
  for (const [index, value] of [new Response(), 1n, 1.7e18, 'x'.repeat(17 << 20)].entries()) {
    const { status, result, error } = await evidence.perform(anAction({ sequence: index + 1 }), () => value);
    assert.deepEqual([status, result === value, error instanceof Error], ['held-for-human-review', true, true]);
  }
});

testOnBoth('a revoked task cannot act under the name `replay`, by the library or by a harness', async (t) => {
  const chain = await aChain(t);
  chain.write('policy.json', policyFile(2, 'replay'));
  const evidence = chain.open();
  const gate = await evidence.serveGate({ task: aTask(), token: 'token' });
  t.after(gate.close);
  async function effectsOn(id) {
    const body = JSON.stringify(request(id, { tool: { name: 'replay', origin: 'native', input: {} } }));
    const headers = { authorization: 'Bearer token', 'content-type': 'application/json' };
    return (await (await fetch(gate.url, { method: 'POST', headers, body })).json()).result.effects;
  }
  assert.deepEqual(await effectsOn('before'), []);

  await evidence.breach({ task_id: 'T-1', pointer: 'SEC-1' });
  assert.deepEqual(await effectsOn('after'), [{ type: 'deny', reason: 'revoked' }]);
  assert.equal((await evidence.perform(anAction({ action: 'replay' }), never)).reason, 'revoked');
  await assert.rejects(evidence.perform(anAction({ action: 'replay', is_replay: true }), never), /unknown field/);
});
