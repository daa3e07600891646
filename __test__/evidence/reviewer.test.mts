// A reviewer who has no checkout, and keys that are withdrawn.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { generateKey, reviewExport, verifyExport } from 'readyproof/evidence';
import { projectIn } from '../support/cli.mts';
import {
  aChain,
  aDatabase,
  anAction,
  anotherCheckout,
  denied,
  never,
  paymentCase,
  testOnBoth,
} from '../support/evidence.mts';
import { folder } from '../support/files.mts';

const RECORD = 'REC-R-1-pay-1';
const REFUSED = { code: 'REVIEW_REFUSED' };
const TAMPERED = { code: 'NOT_AUTHENTIC' };

/** An empty folder, with the trust root named. */
function aDesk(t, chain) {
  const desk = projectIn(folder(t));
  desk.env.READYPROOF_TRUST_ROOT = chain.trust.trust_root;
  return desk;
}

/** Gives the file's path. */
async function exported(chain, record_id = RECORD) {
  chain.write(`${record_id}.jsonl`, await chain.open().export({ record_id, for_review: true, ...chain.trust }));
  return join(chain.root, `${record_id}.jsonl`);
}

function approveExport(chain, file) {
  const { record_id, record_sha256: digest } = verifyExport({ export: file, ...chain.trust });
  return reviewExport({
    export: file,
    record_id,
    digest,
    status: 'approved',
    key: chain.key('reviewer'),
    ...chain.trust,
  });
}

function importReview(chain, review) {
  chain.write('review.json', JSON.stringify(review));
  return chain.open().importReview({ file: join(chain.root, 'review.json'), ...chain.trust });
}

test(
  'with only the URL, a reviewer reads the candidate and signs',
  { skip: process.platform !== 'linux' },
  async (t) => {
    const [payment, store] = [await paymentCase(t), await aDatabase()];
    payment.edit('evidence.yaml', 'evidence:\n', `evidence:\n  store: ${store}\n`);
    assert.equal((await payment.run()).code, 0);
    const desk = aDesk(t, payment);
    desk.env.READYPROOF_STORE = store;
    const shown = await desk.json('evidence', 'review', 'show', 'REC-042', '--files', 'seen');
    const { path } = shown.artifacts.find(({ name }) => name === 'artifact');
    const file = readdirSync(join(desk.root, 'seen')).find((name) => name.endsWith(path));
    assert.deepEqual([desk.read(`seen/${file}`), shown.evaluation.mutant_killed], [payment.read(path), true]);

    const signing = ['--digest', shown.record_sha256, '--key', payment.key('reviewer')];
    assert.equal((await desk.json('evidence', 'review', 'approve', 'REC-042', ...signing)).status, 'approved');
    assert.equal((await payment.open().record({ record_id: 'REC-042', ...payment.trust })).status, 'approved');
    assert.deepEqual(readdirSync(desk.root).sort(), ['node_modules', 'seen']);
  },
);

testOnBoth('with only an export, a reviewer reads the result and signs, and the review is imported', async (t) => {
  const chain = await aChain(t);
  await chain.open().perform(anAction(), () => 'paid');
  const desk = aDesk(t, chain);
  const file = join(desk.root, 'export.jsonl');
  const exportIt = (...flags) => chain.cli('evidence', 'export', RECORD, '--output', file, ...flags);
  const verify = async (...flags) => (await desk.cli('evidence', 'verify', file, ...flags)).code;
  await exportIt();
  assert.throws(() => approveExport(chain, file), /--for-review/);
  assert.deepEqual([await verify(), await verify('--allow-held')], [3, 0]);

  await exportIt('--for-review');
  const { record_sha256 } = await desk.json('evidence', 'review', 'show', '--export', file, '--files', 'seen');
  assert.equal(desk.read('seen/1-result'), '"paid"');
  await desk.cli(
    'evidence',
    'review',
    'approve',
    RECORD,
    '--export',
    file,
    '--digest',
    record_sha256,
    '--key',
    chain.key('reviewer'),
  );
  assert.equal((await chain.json('evidence', 'review', 'import', join(desk.root, 'review.json'))).status, 'approved');
  await exportIt('--for-review');
  assert.equal(await verify(), 0);

  desk.edit('export.jsonl', btoa('"paid"'), btoa('"lost"'));
  assert.throws(() => verifyExport({ export: file, ...chain.trust }), TAMPERED);
});

testOnBoth('an imported review must be of this record, and its task must not have been revoked since', async (t) => {
  const [chain, stranger] = [await aChain(t), await aChain(t)];
  for (const each of [chain, stranger]) await each.open().perform(anAction(), () => 'paid');
  await assert.rejects(importReview(chain, approveExport(stranger, await exported(stranger))), REFUSED);
  const review = approveExport(chain, await exported(chain));
  await chain.open().breach({ task_id: 'T-1', pointer: 'SEC-1' });
  await assert.rejects(importReview(chain, review), /revoked/);
});

for (const name of ['agent', 'authority']) {
  testOnBoth(`once the ${name}’s key is withdrawn, nothing starts, and its record shows it`, async (t) => {
    const chain = await aChain(t);
    await chain.open().perform(anAction(), () => 'paid');
    const [registry, stale] = [chain.read('principals.json'), chain.url ? anotherCheckout(t, chain) : chain];
    await assert.rejects(chain.open().withdraw({ name, owner_key: chain.key('agent') }), REFUSED);
    assert.equal(
      (await chain.cli('evidence', 'withdraw', name, '--owner-key', chain.key('owner'), '--reason', 'SEC-2')).code,
      0,
    );

    stale.write('principals.json', registry);
    assert.deepEqual(await stale.open().perform(anAction({ sequence: 2 }), never), denied('key-withdrawn'));
    const offline = verifyExport({ export: await exported(stale), ...chain.trust });
    for (const { withdrawn_keys } of [await stale.approveRecord(RECORD), offline])
      assert.deepEqual(
        withdrawn_keys.map((key) => [key.name, key.reason]),
        [[name, 'SEC-2']],
      );
  });
}

testOnBoth(
  'an action that ends after its actor’s key was withdrawn gets no record, and a new key goes on',
  async (t) => {
    const chain = await aChain(t);
    const [evidence, owner_key] = [chain.open(), chain.key('owner')];
    await assert.rejects(
      evidence.perform(anAction(), () => evidence.withdraw({ name: 'agent', owner_key })),
      /withdrawn/,
    );
    assert.deepEqual(
      [(await evidence.status('R-1:pay:1')).state, await evidence.records(chain.trust)],
      ['completed', []],
    );

    const { public_key } = generateKey({ name: 'second', folder: chain.keys });
    await evidence.enrol({ name: 'agent', role: 'actor', public_key, owner_key });
    chain.edit('evidence.yaml', 'agent.pem', 'second.pem');
    assert.equal((await chain.open().perform(anAction({ sequence: 2 }), () => 1)).status, 'held-for-human-review');
  },
);

testOnBoth('a withdrawn reviewer’s stored reviews stand, and no other does, whatever its time', async (t) => {
  const chain = await aChain(t);
  for (const sequence of [1, 2]) await chain.open().perform(anAction({ sequence }), () => 'paid');
  await chain.approveRecord(RECORD);
  const file = await exported(chain, 'REC-R-1-pay-2');
  const early = approveExport(chain, file);
  await chain.open().withdraw({ name: 'reviewer', owner_key: chain.key('owner') });

  const { status, withdrawn_keys } = verifyExport({ export: await exported(chain), ...chain.trust });
  assert.deepEqual([status, withdrawn_keys[0].name], ['approved', 'reviewer']);
  await assert.rejects(chain.approveRecord('REC-R-1-pay-2'), /withdrawn/);
  await assert.rejects(importReview(chain, early), /withdrawn/);
  chain.write('REC-R-1-pay-2.jsonl', chain.read('REC-R-1-pay-2.jsonl') + JSON.stringify(early));
  const principals = join(chain.root, 'principals.json');
  assert.throws(() => verifyExport({ export: file, principals, ...chain.trust }), /withdrawn/);
});

test('a record that the ledger gained after its actor’s key was withdrawn is not authentic, whatever its time', async (t) => {
  const chain = await aChain(t);
  await chain.open().perform(anAction(), () => 'paid');
  // The owner signs over a ledger that does not have the record.
  const elsewhere = anotherCheckout(t, chain);
  await elsewhere.open().withdraw({ name: 'agent', owner_key: chain.key('owner') });
  chain.write('principals.json', elsewhere.read('principals.json'));
  await assert.rejects(chain.open().record({ record_id: RECORD, ...chain.trust }), /not in the ledger when/);
});
