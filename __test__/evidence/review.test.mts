import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { generateKey } from 'readyproof/evidence';
import { query } from '../../fixtures/postgres/server.mts';
import { aChain, anAction, aTask, testOnBoth } from '../support/evidence.mts';

const REFUSED = { code: 'REVIEW_REFUSED' };
const TAMPERED = { code: 'NOT_AUTHENTIC' };

async function held(t) {
  const chain = await aChain(t);
  const { record_id, record_sha256: digest } = await chain.open().perform(anAction(), () => 'paid');
  const review = (more) =>
    chain.open().review({ record_id, status: 'approved', digest, key: chain.key('reviewer'), ...chain.trust, ...more });
  return { chain, record_id, review, show: () => chain.open().record({ record_id, ...chain.trust }) };
}

async function alterLedger(chain, sql) {
  if (chain.url) return query(chain.url, sql);
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
  execFileSync('python3', ['-c', script, join(chain.root, '.readyproof/ledger/ledger.db'), sql]);
}

testOnBoth('only an enrolled reviewer signs, once, and for the digest that they saw', async (t) => {
  const { chain, review, show } = await held(t);
  for (const name of ['agent', 'authority']) await assert.rejects(review({ key: chain.key(name) }), REFUSED);
  await assert.rejects(review({ digest: '0'.repeat(64) }), REFUSED);
  assert.equal((await show()).status, 'held-for-human-review');
  await review({ status: 'rejected', note: 'Too narrow.' });
  await assert.rejects(review(), REFUSED);
  const { status, review: signed } = await show();
  assert.deepEqual([status, signed.reviewer, signed.note], ['rejected', 'reviewer', 'Too narrow.']);
});

testOnBoth('the acting identity cannot mint a reviewer', async (t) => {
  const { chain, review } = await held(t);
  const puppet = generateKey({ name: 'puppet', folder: chain.keys });
  const enrol = (more) =>
    chain.open().enrol({
      name: 'puppet',
      role: 'reviewer',
      public_key: puppet.public_key,
      owner_key: chain.key('owner'),
      ...more,
    });
  await assert.rejects(enrol({ owner_key: chain.key('agent') }), REFUSED);
  await assert.rejects(enrol({ name: 'AGENT' }), REFUSED);
  await assert.rejects(enrol({ public_key: chain.key('agent.pub') }), REFUSED);

  // A whole registry of its own, under a root of its own.
  const forged = await held(t);
  await forged.review();
  await assert.rejects(forged.chain.open().records(chain.trust), TAMPERED);
  chain.write('principals.json', forged.chain.read('principals.json'));
  // A shared ledger still has the true registry.
  await assert.rejects(review({ key: forged.chain.key('reviewer') }), chain.url ? REFUSED : TAMPERED);
});

test("a reviewer's key or a trust root inside the project is refused", async (t) => {
  const { chain, review } = await held(t);
  for (const [option, name] of Object.entries({ key: 'reviewer', trust_root: 'owner.pub' })) {
    const inside = join(chain.root, `${name}.pem`);
    copyFileSync(chain.key(name), inside);
    await assert.rejects(review({ [option]: inside }), /outside/);
  }
});

testOnBoth('a changed artifact is detected', async (t) => {
  const { chain, review, show } = await held(t);
  const [{ sha256 }] = (await show()).artifacts;
  if (chain.url) await alterLedger(chain, `UPDATE content SET bytes = '"lost"'`);
  else {
    const stored = join(chain.root, '.readyproof/ledger/content', sha256);
    chmodSync(stored, 0o600);
    writeFileSync(stored, '"lost"');
  }
  await assert.rejects(show(), TAMPERED);
  await assert.rejects(review(), TAMPERED);
});

for (const [change, sql] of Object.entries({
  'a changed record': `UPDATE entries SET envelope = replace(envelope, '"payload":"ey', '"payload":"ez') WHERE kind = 'record'`,
  'a removed rejection': "DELETE FROM entries WHERE kind = 'review'",
  'a removed record': "DELETE FROM entries WHERE kind = 'record'",
})) {
  testOnBoth(`${change} is detected`, async (t) => {
    const { chain, review } = await held(t);
    await review({ status: 'rejected' });
    await alterLedger(chain, sql);
    await assert.rejects(chain.open().records(chain.trust), TAMPERED);
    await assert.rejects(review(), TAMPERED);
  });
}

testOnBoth('a ledger of a newer format is refused and left alone', async (t) => {
  const { chain, show } = await held(t);
  const [setFormat, current] = chain.url ? ['UPDATE store SET format', 1] : ['PRAGMA user_version', 2];
  await alterLedger(chain, `${setFormat} = ${current + 1}`);
  await assert.rejects(show(), { code: 'LEDGER_NEWER' });
  await alterLedger(chain, `${setFormat} = ${current}`);
  assert.equal((await show()).review_ready, true);
});

test('a folder that shares only the store cannot approve, since it would not see a breach', async (t) => {
  const chain = await aChain(t);
  const { record_id } = await chain.open().perform(anAction(), () => 1);
  await chain.open().breach({ task_id: 'T-1', pointer: 'SEC-1' });
  rmSync(join(chain.root, '.readyproof/gate'), { recursive: true });
  await assert.rejects(chain.approveRecord(record_id), /did not admit it/);
});

const ids = ({ records }) => records.map(({ record_id }) => Number(record_id.split('-').at(-1)));

/** The odd ones are of the task `ODD`. */
async function withRecords(t, count) {
  const chain = await aChain(t);
  const evidence = chain.open();
  for (let sequence = 1; sequence <= count; sequence++)
    await evidence.perform(
      anAction({ sequence, task: aTask({ task_id: sequence % 2 ? 'ODD' : 'EVEN' }) }),
      () => sequence,
    );
  return chain;
}

testOnBoth('the listing is paged, and filtered by task and by status', async (t) => {
  const chain = await withRecords(t, 5);
  await chain.approveRecord('REC-R-1-pay-3');
  const list = (...flags) => chain.json('evidence', 'review', 'list', ...flags);
  const first = await list('--limit', '2', '--task', 'ODD');
  const last = await list('--limit', '2', '--task', 'ODD', '--before', String(first.next));
  assert.deepEqual([ids(first), ids(last), last.next], [[3, 5], [1], null]);
  assert.deepEqual(ids(await list('--status', 'held')), [1, 2, 4, 5]);
  const withStatus = async (status) => ids(await chain.open().list({ status, ...chain.trust }));
  assert.deepEqual([await withStatus('approved'), await withStatus('rejected')], [[3], []]);
  await assert.rejects(chain.open().list({ limit: 1001, ...chain.trust }), { code: 'INVALID_REQUEST' });
});

testOnBoth('a bad record or registry entry is named, and hides no other', async (t) => {
  const chain = await withRecords(t, 3);
  assert.deepEqual(await chain.json('evidence', 'audit'), { ok: true, entries: 3, problems: [], code: 0 });
  await alterLedger(chain, "UPDATE entries SET envelope = 'rubbish' WHERE number = 2");
  chain.write('principals.json', JSON.stringify([...JSON.parse(chain.read('principals.json')), {}]));

  const [listing, audit] = [await chain.json('evidence', 'review', 'list'), await chain.json('evidence', 'audit')];
  assert.deepEqual([ids(listing), listing.code, audit.code], [[1, 3], 1, 1]);
  for (const { problems } of [listing, audit])
    assert.deepEqual(
      problems.map(({ record_id }) => record_id),
      [null, 'REC-R-1-pay-2'],
    );
  await chain.open().report(chain.trust);
  assert.match(chain.read('.readyproof/evidence.html'), /pay-3[^]*not authentic[^]*pay-2[^]*pay-1/);
  assert.equal((await chain.approveRecord('REC-R-1-pay-3')).status, 'approved');
});

testOnBoth('a rejection that is filed under another name still keeps its record from approval', async (t) => {
  const { chain, review } = await held(t);
  await review({ status: 'rejected' });
  await alterLedger(chain, "UPDATE entries SET record_id = 'elsewhere' WHERE kind = 'review'");
  await assert.rejects(review(), TAMPERED);
  assert.equal((await chain.open().audit(chain.trust)).ok, false);
});
