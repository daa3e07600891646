// An action happens at most once, and a read is tried three times, whatever becomes of the process.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { query } from '../../fixtures/postgres/server.mts';
import { aChain, anAction, anotherCheckout, aTask, denied, never, testOnBoth } from '../support/evidence.mts';
import { endLeases } from '../support/postgres.mts';
import { runProgram, startProgram } from '../support/processes.mts';
import { site } from '../support/site.mts';

const KEY = 'R-1:pay:1';
const program = (chain, body) => `
  import { openEvidence } from 'readyproof/evidence';
  const chain = openEvidence(${JSON.stringify(chain.config)});
  const action = ${JSON.stringify(anAction({ idempotent: true }))};
  const die = () => process.kill(process.pid, 'SIGKILL');
  ${body}`;
const paying = (app) => () => fetch(`${app.url}/pay`).then(({ status }) => status);

for (const [moment, body, state, count] of [
  ['before the claim', 'await chain.decide(action); die();', 'unclaimed', 0],
  ['after the claim', 'await chain.perform(action, die);', 'unknown', 0],
  ['after the effect', 'await chain.perform(action, async () => { await pay(); die(); });', 'unknown', 1],
  ['before the result is given', 'await chain.perform(action, pay); die();', 'completed', 1],
]) {
  testOnBoth(`killed ${moment}, the application counts one payment`, async (t) => {
    const [chain, app] = [await aChain(t), await site(t)];
    const pay = `const pay = () => fetch('${app.url}/pay').then(({ status }) => status);`;
    assert.equal((await runProgram(program(chain, pay + body))).code, null);
    const evidence = chain.open();
    if (chain.url && state === 'unknown') {
      assert.equal((await evidence.status(KEY)).state, 'running', 'until its lease ends');
      await endLeases(chain.url);
    }
    assert.deepEqual([(await evidence.status(KEY)).state, app.hits.length], [state, count]);

    const action = anAction({ idempotent: true });
    if (state === 'unknown') {
      assert.equal((await evidence.perform(action, paying(app))).status, 'unknown');
      assert.deepEqual(await evidence.perform({ ...action, sequence: 2 }, never), denied('unresolved'));
      assert.equal((await evidence.resolve(KEY, () => 'perhaps')).state, 'unknown');
      assert.equal((await chain.json('evidence', 'queue')).entries[0].subject, KEY);
      const answer = app.hits.length > 0 ? 'executed' : 'not-executed';
      assert.equal((await chain.cli('evidence', 'resolve', KEY, '--', 'echo', answer)).code, 0);
    }
    const { status } = await evidence.perform(action, paying(app));
    assert.deepEqual([status, app.hits.length], [count ? 'already-completed' : 'held-for-human-review', 1]);
  });
}

testOnBoth(
  'an action that is not idempotent is not tried again, even when it is known not to have happened',
  async (t) => {
    const evidence = (await aChain(t)).open();
    assert.equal((await evidence.perform(anAction(), never)).status, 'unknown');
    await evidence.resolve(KEY, () => false);
    assert.deepEqual(await evidence.perform(anAction(), never), denied('not-idempotent'));
  },
);

testOnBoth('a late answer about one attempt does not settle the next', async (t) => {
  const [evidence, action] = [(await aChain(t)).open(), anAction({ idempotent: true })];
  await evidence.perform(action, never);
  async function overtaken() {
    await evidence.resolve(KEY, () => false);
    await evidence.perform(action, never);
    return false;
  }
  assert.equal((await evidence.resolve(KEY, overtaken)).state, 'unknown');
});

testOnBoth('sixteen racing processes give one execution, and a breach from one denies all', async (t) => {
  const chain = await aChain(t);
  const waiting = [];
  const arrive = () =>
    new Promise((release) => {
      if (waiting.push(release) === 16) waiting.forEach((each) => each('go'));
    });
  const app = await site(t, { '/start': arrive });
  const body = `await fetch('${app.url}/start');
    console.log((await chain.perform(action, async () => (await fetch('${app.url}/pay')).status)).status);`;
  const checkouts = Array.from({ length: 16 }, () => (chain.url ? anotherCheckout(t, chain) : chain));
  // The racers make the schema too.
  if (chain.url) await query(chain.url, 'DROP SCHEMA readyproof CASCADE');
  const results = await Promise.all(checkouts.map((checkout) => runProgram(program(checkout, body))));
  const statuses = results.map(({ stdout, stderr }) => stdout.trim() || stderr);
  assert.deepEqual(
    statuses.filter((status) => !['running', 'already-completed'].includes(status)),
    ['held-for-human-review'],
  );
  assert.equal(app.hits.filter((hit) => hit === '/pay').length, 1);
  assert.equal((await chain.open().records(chain.trust)).length, 1);

  await checkouts[7].open().breach({ task_id: 'T-1', pointer: 'SEC-1' });
  for (const checkout of checkouts)
    assert.equal((await checkout.open().perform(anAction({ sequence: 2 }), never)).reason, 'revoked');
});

testOnBoth('the same key conflicts with other arguments, and not with reordered ones', async (t) => {
  const evidence = (await aChain(t)).open();
  const { receipt } = await evidence.perform(anAction(), () => 'paid');
  const again = await evidence.perform(anAction({ arguments: { to: 'a', amount: 1 } }), never);
  assert.deepEqual([again.status, again.result, again.receipt], ['already-completed', 'paid', receipt]);
  assert.deepEqual(await evidence.perform(anAction({ arguments: { to: 'a', amount: 2 } }), never), denied('conflict'));
});

testOnBoth('a read is tried three times across restarts, and then waits in the manual queue', async (t) => {
  const [chain, app] = [await aChain(t), await site(t)];
  const body = `console.log((await chain.read({ task: action.task, name: 'rates' }, () => fetch('${app.url}').then(die))).status);`;
  for (let restart = 0; restart < 3; restart++) await once(startProgram(program(chain, body)), 'exit');
  assert.equal((await runProgram(program(chain, body))).stdout, 'queued\n');
  assert.equal(app.hits.length, 3);
  const { entries, code } = await chain.json('evidence', 'queue');
  assert.deepEqual(
    [code, entries.map(({ subject, reason }) => [subject, reason])],
    [3, [['rates', 'attempts-exhausted']]],
  );
  await chain.open().read({ task: aTask({ run_id: 'R-2' }), name: 'rates' }, () => 'repaired');
  assert.deepEqual(await chain.open().queue(), []);
});

testOnBoth('reads stay inside the deadline and the budget, and a hung one counts as failed', async (t) => {
  const evidence = (await aChain(t)).open();
  async function tried(options, attempt) {
    let attempts = 0;
    const { reason, value } = await evidence.read({ task: aTask(), ...options }, () => attempt(++attempts));
    return [attempts, reason ?? value];
  }
  assert.deepEqual(await tried({ name: 'a' }, (n) => (n < 3 ? never() : 'value')), [3, 'value']);
  assert.deepEqual(await tried({ name: 'b', timeout_ms: 1 }, () => new Promise(() => {})), [3, 'attempts-exhausted']);
  assert.deepEqual(await tried({ name: 'c', cost_usd: 0.5 }, never), [2, 'budget-exhausted']);
  assert.deepEqual(await tried({ name: 'slow', timeout_ms: Infinity }, () => setTimeout(20, 'value')), [1, 'value']);
  const late = aTask({ deadline: '2020-01-01T00:00:00Z' });
  assert.deepEqual(await tried({ name: 'd', task: late }, never), [0, 'deadline-passed']);
});
