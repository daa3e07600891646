import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { generateKey } from 'readyproof/evidence';
import { aChain, anAction } from '../support/evidence.mts';

const REFUSED = { code: 'REVIEW_REFUSED' };
const TAMPERED = { code: 'NOT_AUTHENTIC' };

async function held(t) {
  const chain = await aChain(t);
  const { record_id, record_sha256: digest } = await chain.open().perform(anAction(), () => 'paid');
  const review = (more) =>
    chain.open().review({ record_id, status: 'approved', digest, key: chain.key('reviewer'), ...chain.trust, ...more });
  return { chain, record_id, review, show: () => chain.open().record({ record_id, ...chain.trust }) };
}

function alterLedger(chain, sql) {
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
  execFileSync('python3', ['-c', script, join(chain.root, '.readyproof/ledger/ledger.db'), sql]);
}

test('only an enrolled reviewer signs, once, and for the digest that they saw', async (t) => {
  const { chain, review, show } = await held(t);
  for (const name of ['agent', 'authority']) await assert.rejects(review({ key: chain.key(name) }), REFUSED);
  await assert.rejects(review({ digest: '0'.repeat(64) }), REFUSED);
  assert.equal((await show()).status, 'held-for-human-review');
  await review({ status: 'rejected', note: 'Too narrow.' });
  await assert.rejects(review(), REFUSED);
  const { status, review: signed } = await show();
  assert.deepEqual([status, signed.reviewer, signed.note], ['rejected', 'reviewer', 'Too narrow.']);
});

test('the acting identity cannot mint a reviewer', async (t) => {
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
  await assert.rejects(review({ key: forged.chain.key('reviewer') }), TAMPERED);
});

test("a reviewer's key or a trust root inside the project is refused", async (t) => {
  const { chain, review } = await held(t);
  for (const [option, name] of Object.entries({ key: 'reviewer', trust_root: 'owner.pub' })) {
    const inside = join(chain.root, `${name}.pem`);
    copyFileSync(chain.key(name), inside);
    await assert.rejects(review({ [option]: inside }), /outside/);
  }
});

test('a changed artifact is detected', async (t) => {
  const { chain, review, show } = await held(t);
  const [{ sha256 }] = (await show()).artifacts;
  const content = join(chain.root, '.readyproof/ledger/content');
  const stored = join(
    content,
    readdirSync(content, { recursive: true }).find((name) => name.endsWith(sha256.slice(-32))),
  );
  chmodSync(stored, 0o600);
  writeFileSync(stored, '"lost"');
  await assert.rejects(show(), TAMPERED);
  await assert.rejects(review(), TAMPERED);
});

for (const [change, sql] of Object.entries({
  'a changed record': `UPDATE entries SET envelope = replace(envelope, '"payload":"ey', '"payload":"ez') WHERE kind = 'record'`,
  'a removed rejection': "DELETE FROM entries WHERE kind = 'review'",
  'a removed record': "DELETE FROM entries WHERE kind = 'record'",
})) {
  test(`${change} is detected`, async (t) => {
    const { chain, review } = await held(t);
    await review({ status: 'rejected' });
    alterLedger(chain, sql);
    await assert.rejects(chain.open().records(chain.trust), TAMPERED);
    await assert.rejects(review(), TAMPERED);
  });
}

test('a ledger of a newer format is refused and left alone', async (t) => {
  const { chain, show } = await held(t);
  alterLedger(chain, 'PRAGMA user_version = 2');
  await assert.rejects(show(), /format/);
  alterLedger(chain, 'PRAGMA user_version = 1');
  assert.equal((await show()).review_ready, true);
});

test('a folder that shares only the store cannot approve, since it would not see a breach', async (t) => {
  const chain = await aChain(t);
  const { record_id } = await chain.open().perform(anAction(), () => 1);
  await chain.open().breach({ task_id: 'T-1', pointer: 'SEC-1' });
  rmSync(join(chain.root, '.readyproof/gate'), { recursive: true });
  await assert.rejects(chain.approveRecord(record_id), /did not admit it/);
});
