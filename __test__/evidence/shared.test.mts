// What only a ledger in PostgreSQL has. The gate's rules are tested on both stores, in the other files.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { generateKey, openEvidence, openStore } from 'readyproof/evidence';
import { query, startPostgres } from '../../fixtures/postgres/server.mts';
import { projectFile, scenarioFile } from '../support/cli.mts';
import {
  aChain,
  aDatabase,
  anAction,
  anotherCheckout,
  aTask,
  denied,
  never,
  policyFile,
} from '../support/evidence.mts';
import { folder } from '../support/files.mts';
import { aLine, endLeases } from '../support/postgres.mts';
import { eventually } from '../support/processes.mts';
import { STORED, storedJson, storedProject } from '../support/stored.mts';

const KEY = 'R-1:pay:1';
const HELD = 'held-for-human-review';

/** `chain` reaches the database over a line that can be cut, and `other` reaches it directly. */
async function twoCheckouts(t) {
  const url = await aDatabase();
  const line = await aLine(t, url);
  const chain = await aChain(t, { store: line.url });
  const other = anotherCheckout(t, chain);
  other.edit('evidence.yaml', line.url, url);
  return { url, line, chain, other };
}

test('fresh checkouts agree on the epoch, and an old policy put back in one revives nothing in another', async (t) => {
  const { chain, other } = await twoCheckouts(t);
  const decided = async (sequence) =>
    anAction({ sequence, decision: await chain.open().decide(anAction({ sequence })) });
  const [first, second] = [await decided(1), await decided(2)];
  assert.equal((await other.open().perform(first, () => 1)).status, HELD);
  other.write('policy.json', policyFile(2));
  assert.deepEqual(await other.open().perform(anAction({ sequence: 3 }), never), denied('not-granted'));
  assert.deepEqual(await chain.open().perform(second, never), denied('policy-changed'));
});

test('a name has one role, whichever checkout enrols it', async (t) => {
  const { chain, other } = await twoCheckouts(t);
  function enrol(checkout, role) {
    const { public_key } = generateKey({ name: `erin-${role}`, folder: chain.keys });
    return checkout.open().enrol({ name: 'erin', role, public_key, owner_key: chain.key('owner') });
  }
  await enrol(chain, 'actor');
  await assert.rejects(enrol(other, 'reviewer'), /another role/);
});

test('time comes from the database', async (t) => {
  const { url, chain } = await twoCheckouts(t);
  const in2100 = "RETURN timestamptz '2100-01-01Z'";
  await query(url, `CREATE OR REPLACE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz ${in2100}`);
  assert.deepEqual(await chain.open().perform(anAction(), never), denied('deadline-passed'));
});

test('while the database is down nothing starts, and the checkout says so without the password', async (t) => {
  const { url, line, chain } = await twoCheckouts(t);
  const evidence = chain.open();
  await evidence.perform(anAction(), () => 1);
  line.down();
  for (const each of [evidence, chain.open()])
    assert.deepEqual(await each.perform(anAction({ sequence: 2 }), never), denied('store-unavailable'));
  await assert.rejects(evidence.read({ task: aTask(), name: 'rates' }, never), { code: 'LEDGER_UNAVAILABLE' });

  const [events, queue] = [await chain.json('evidence', 'events'), await chain.json('evidence', 'queue')];
  const denials = events.entries.filter(({ kind }) => kind === 'denied');
  assert.deepEqual(
    denials.map(({ idempotency_key }) => idempotency_key),
    ['R-1:pay:2', 'R-1:pay:2'],
  );
  assert.deepEqual([queue.code, queue.entries[0].reason], [3, 'unavailable']);
  assert.ok(!JSON.stringify([events, queue]).includes(new URL(url).password));

  line.isDown = false;
  assert.equal((await evidence.perform(anAction({ sequence: 2 }), () => 2)).status, HELD);
  line.cut();
  assert.equal((await evidence.perform(anAction({ sequence: 3 }), () => 3)).status, HELD, 'on a new connection');
});

/** Its action runs, and the database is then out of reach. The signal spares it the wait for a restart. */
async function cutOff(chain, line) {
  const stopping = new AbortController();
  const evidence = openEvidence(chain.config, { signal: stopping.signal });
  const outcome = await evidence.perform(anAction({ idempotent: true }), () => (line.down(), stopping.abort(), 'paid'));
  assert.deepEqual([outcome.status, outcome.receipt], ['in-outbox', null]);
  line.isDown = false;
}

test('a result that could not be stored is kept, and is stored once the database is back', async (t) => {
  const { url, line, chain, other } = await twoCheckouts(t);
  await cutOff(chain, line);
  assert.deepEqual((await chain.open().queue()).at(-1), {
    kind: 'record',
    subject: 'REC-R-1-pay-1',
    reason: 'in-outbox',
  });
  await endLeases(url);
  await other.open().resolve(KEY, () => false);

  assert.deepEqual((await chain.json('evidence', 'reconcile')).moved, ['REC-R-1-pay-1']);
  const { status, result } = await other.open().perform(anAction({ idempotent: true }), never);
  assert.deepEqual([status, result, await chain.open().queue()], ['already-completed', 'paid', []]);
  assert.equal((await other.open().records(chain.trust))[0].review_ready, true);
});

test('a late result does not complete the claim that took its place', async (t) => {
  const { url, line, chain, other } = await twoCheckouts(t);
  await cutOff(chain, line);
  await endLeases(url);
  await other.open().resolve(KEY, () => false);
  const { status } = await other.open().perform(anAction({ idempotent: true }), async () => {
    assert.deepEqual(await chain.open().reconcile(), []);
    assert.equal((await chain.open().status(KEY)).state, 'running');
    return 'again';
  });
  assert.deepEqual([status, (await chain.open().status(KEY)).result], [HELD, 'again']);
  assert.ok((await other.open().events()).some(({ kind }) => kind === 'record-set-aside'));
});

test('a commit whose answer is lost leaves no claim without an action, and no action without a record', async (t) => {
  const { line, chain } = await twoCheckouts(t);
  const evidence = chain.open();
  await evidence.perform(anAction({ sequence: 9 }), () => 9);
  function loseAnswerTo(text) {
    line.losesAnswerTo = (piece) => piece.includes(text) && Boolean((line.losesAnswerTo = () => false));
  }
  loseAnswerTo('running');
  assert.deepEqual(await evidence.perform(anAction(), never), denied('store-unavailable'));
  assert.equal((await evidence.status(KEY)).state, 'unclaimed');
  loseAnswerTo('"paid"');
  assert.equal((await evidence.perform(anAction(), () => 'paid')).status, HELD);
  assert.equal((await evidence.records(chain.trust)).length, 2);
  assert.equal((await evidence.events()).filter(({ kind }) => kind === 'ledger-unavailable').length, 2);
});

test('a lease is renewed while its action runs', async (t) => {
  const { url, chain, other } = await twoCheckouts(t);
  const watcher = other.open();
  const { status } = await chain.open().perform(anAction(), async () => {
    await endLeases(url);
    await eventually(t, async () => (await watcher.status(KEY)).state === 'running');
  });
  assert.equal(status, HELD);
});

test('an empty database in place of the one that a checkout has used is refused', async (t) => {
  const { url, chain } = await twoCheckouts(t);
  await chain.open().perform(anAction(), () => 1);
  await query(url, 'DROP SCHEMA readyproof CASCADE');
  assert.deepEqual(await chain.open().perform(anAction(), never), denied('store-unavailable'));
});

test('a gated run goes through it, and a new password leaves the review ID as it is', async (t) => {
  const store = await aDatabase();
  const passed = JSON.stringify({ verdicts: [1, 2].map((expectation) => ({ expectation, passed: true })) });
  const worker = { command: ['sh', '-c', 'printf %s "$0" > "$READYPROOF_RESULT_FILE"', passed], verdicts: 'trusted' };
  const project = await aChain(t, { store }, JSON.parse(projectFile({ worker })));
  mkdirSync(join(project.root, 'scenarios'));
  project.write('scenarios/a.md', scenarioFile());
  project.write('host.mjs', 'export const probe = () => true;\n');
  project.write('policy.json', policyFile(1, 'run-scenario'));
  await project.approveAndVerify();
  assert.equal((await project.cli('run')).code, 0);
  assert.equal((await openStore(store).records(project.trust))[0].review_ready, true);
  assert.match(readFileSync((await project.json('report')).report, 'utf8'), /scenario-run/);

  const reviewId = async () => (await project.json('inspect')).reviewId;
  const before = await reviewId();
  project.edit('readyproof.yaml', new URL(store).password, 'another');
  assert.equal(await reviewId(), before);
  project.edit('readyproof.yaml', new URL(store).pathname, '/elsewhere');
  assert.notEqual(await reviewId(), before);
});

test('with TLS, the server’s certificate and its name are checked', async (t) => {
  const cwd = folder(t);
  const openssl = (command) => execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe' });
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
  openssl(`${request} -subj /CN=Authority -keyout ca.key -out ca.pem`);
  const uses = '-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE';
  openssl(`${request} -subj /CN=Server -CA ca.pem -CAkey ca.key ${uses} -keyout key -out cert`);
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name), 'utf8'));
  const server = await startPostgres({ tls: { key, cert } });
  t.after(server.close);
  const url = await server.newDatabase();
  const trusted = `${url}?sslrootcert=${join(cwd, 'ca.pem')}`;

  const chain = await aChain(t, { store: trusted });
  assert.equal((await chain.open().perform(anAction(), () => 1)).status, HELD);
  for (const [refused, message] of [
    [url, /no encryption/],
    [`${url}?sslmode=require`, /UnknownIssuer/],
    [trusted.replace('127.0.0.1', 'localhost'), /not valid for name/],
  ])
    await assert.rejects(openStore(refused).list(chain.trust), { code: 'LEDGER_UNAVAILABLE', message });
  const plain = `${await aDatabase()}?sslmode=verify-full`;
  await assert.rejects(openStore(plain).list(chain.trust), /does not support TLS/);
});

test('a released ledger moves whole, with its receipts, and the local one is closed', async (t) => {
  const [project, url] = [storedProject(t, 'gated'), await aDatabase()];
  const open = () => openEvidence(join(project.root, 'readyproof.yaml'));
  const settings = project.read('readyproof.yaml');
  const useDatabase = () => project.edit('readyproof.yaml', 'evidence:\n', `evidence:\n  store: ${url}\n`);
  useDatabase();
  assert.deepEqual(await open().perform(anAction(), never), denied('store-unavailable'), 'before the move');
  project.write('readyproof.yaml', settings);

  const busy = await aChain(t, { store: await aDatabase() });
  await busy.open().perform(anAction(), () => 1);
  await assert.rejects(open().move({ to: busy.url }), /another ledger/);
  project.env.LEDGER_URL = url;
  for (const attempt of ['first', 'again'])
    assert.equal((await project.json('evidence', 'move', '--to', '${LEDGER_URL}')).code, 0, attempt);
  await assert.rejects(open().perform(anAction({ sequence: 3 }), never), /has been moved/);
  await assert.rejects(open().move({ to: await aDatabase() }), /has been moved/);

  useDatabase();
  const { records, events, queue } = storedJson('ledger.json');
  const [evidence, store] = [open(), openStore(url)];
  assert.deepEqual([await store.records(project.trust), await evidence.queue()], [records, queue]);
  assert.deepEqual((await evidence.events()).slice(0, events.length), events);
  const exported = await store.export({ record_id: 'REC-R-1-pay-1', ...project.trust });
  assert.equal(exported, readFileSync(join(STORED, 'export.jsonl'), 'utf8'));
  for (const [more, answer] of [
    [{}, 'already-completed'],
    [{ sequence: 2, cost_usd: 0.5 }, 'budget-exhausted'],
    [{ task: aTask({ task_id: 'T-2', run_id: 'R-3' }) }, 'revoked'],
    [{ sequence: 2 }, HELD],
  ]) {
    const { status, reason } = await evidence.perform(anAction(more), () => 1);
    assert.equal(reason ?? status, answer);
  }
  assert.equal((await store.audit(project.trust)).ok, true);
});

test('a ledger is not moved while an action runs', async (t) => {
  const [chain, to] = [await aChain(t), await aDatabase()];
  const { status } = await chain
    .open()
    .perform(anAction(), () => assert.rejects(chain.open().move({ to }), /still running/));
  assert.equal(status, HELD);
});
