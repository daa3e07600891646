// Checkouts race through the same keys on one PostgreSQL, while faults strike at seeded moments.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { openStore } from 'readyproof/evidence';
import { startPostgres } from '../../fixtures/postgres/server.mts';
import { aChain, anAction, anotherCheckout } from './evidence.mts';
import { aLine, endLeases } from './postgres.mts';
import { startProgram } from './processes.mts';
import { site } from './site.mts';

const FAULTS = ['kill', 'cut', 'restart'];

/** It starts a few runs back, so every key is asked for again after a fault. Each key has a run of its own. */
const paying = (checkout, app, first) => `
  import { setTimeout } from 'node:timers/promises';
  import { openEvidence } from 'readyproof/evidence';
  const [chain, action] = [openEvidence(${JSON.stringify(checkout.config)}), ${JSON.stringify(anAction())}];
  process.stdin.on('end', () => process.exit()).resume();
  for (let run = ${first}; ; ) {
    const task = { ...action.task, run_id: 'R-' + run };
    const outcome = await chain.perform({ ...action, task }, async () => (await fetch('${app.url}/' + run)).status);
    console.log(JSON.stringify({ run, ...outcome }));
    if (outcome.status === 'denied') await setTimeout(20);
    else run++;
  }`;

/** Gives counts of what happened. */
export async function surviveFaults(t, { faults, seed }) {
  const server = await startPostgres();
  t.after(server.close);
  const [url, app] = [await server.newDatabase(), await site(t)];
  const line = await aLine(t, url);
  const chain = await aChain(t, { store: line.url });
  const checkouts = [chain, anotherCheckout(t, chain)];
  const [outcomes, crashes] = [[], []];
  let [latest, onTraffic] = [1, () => {}];

  function start(checkout) {
    const child = startProgram(paying(checkout, app, Math.max(1, latest - 3)));
    const lines = createInterface(child.stdout).on('line', (json) => {
      outcomes.push(JSON.parse(json));
      latest = Math.max(latest, outcomes.at(-1).run);
    });
    const ended = Promise.all([text(child.stderr), once(child, 'exit'), once(lines, 'close')]);
    void ended.then(([stderr, [code]]) => code !== null && (crashes.push(stderr), onTraffic()));
    return { kill: () => (child.kill('SIGKILL'), ended) };
  }
  const clients = checkouts.map(start);
  t.after(() => Promise.all(clients.map((client) => client.kill())));

  /** A moment is a count of messages to the server, from the next new execution on. So it falls inside an action. */
  function at(moment, strike) {
    const executions = app.hits.length;
    return new Promise((struck) => {
      onTraffic = () => {
        if (crashes.length === 0 && (app.hits.length === executions || moment-- > 0)) return;
        onTraffic = () => {};
        struck(strike());
      };
    });
  }
  line.losesAnswerTo = () => (queueMicrotask(onTraffic), false);
  const strikes = {
    cut: line.cut,
    restart: server.crashAndRestart,
    async kill(victim) {
      await clients[victim].kill();
      clients[victim] = start(checkouts[victim]);
    },
  };
  const plan = fc.sample(fc.noBias(fc.tuple(fc.nat(40), fc.nat(1))), { seed, numRuns: faults });
  for (const [index, [moment, victim]] of plan.entries()) {
    await at(moment, () => strikes[FAULTS[index % FAULTS.length]](victim));
    assert.deepEqual(crashes, []);
  }
  await at(0, () => Promise.all(clients.map((client) => client.kill())));

  assert.deepEqual(app.hits, [...new Set(app.hits)], 'a key was executed twice');
  await endLeases(url);
  for (const checkout of checkouts) await checkout.open().reconcile();
  const records = await openStore(url).records(chain.trust);
  const stored = new Map(records.map(({ record_id, receipt }) => [record_id, receipt]));
  const acknowledged = outcomes.filter(({ status }) => ['held-for-human-review', 'in-outbox'].includes(status));
  assert.ok(acknowledged.length > 0);
  for (const { record_id, receipt } of acknowledged)
    assert.ok(stored.has(record_id) && [null, stored.get(record_id)].includes(receipt), `${record_id} was lost`);

  const unknown = (await chain.open().queue()).map(({ subject }) => subject);
  for (const hit of app.hits) {
    const run = `R-${hit.slice(1)}`;
    assert.ok(stored.has(`REC-${run}-pay-1`) || unknown.includes(`${run}:pay:1`), `${run} ran, and left no trace`);
  }
  assert.ok(unknown.length <= Math.ceil(faults / FAULTS.length) + clients.length, 'only a kill leaves a key unknown');
  return {
    faults,
    executions: app.hits.length,
    acknowledged: acknowledged.length,
    records: records.length,
    unknown: unknown.length,
  };
}
