import assert from 'node:assert/strict';
import { test } from 'node:test';
import { paymentCase } from '../support/evidence.mts';
import { site } from '../support/site.mts';

// Elsewhere the network cannot be confined, and an evaluation is refused.
const onLinux = { skip: process.platform !== 'linux' };
const checks = ({ result: { evaluation } }) =>
  ['original_pass', 'repeat_runs', 'mutant_killed', 'security_pass'].map((name) => evaluation[name]);
const append = (payment, name, text) => payment.write(name, payment.read(name) + text);
const allow = (payment, origin) => payment.change('policy.json', ({ grants }) => grants[0].origins.push(origin));

// What counts as a pass or a kill has its cases in the evaluate crate.
for (const [fault, inject, expected] of [
  ['runs no test', (payment) => payment.write('corpus.json', '{"amounts":[]}'), [false, 0, false, true]],
  ['lets the mutant live', (payment) => (payment.mutant.store.bug = undefined), [true, 3, false, true]],
  ['cannot reach the mutant', (payment) => payment.mutant.close(), [true, 3, false, true]],
  [
    'fails the security check',
    (payment) => append(payment, 'candidate.mjs', "import 'node:child_process';"),
    [true, 3, true, false],
  ],
]) {
  test(`a candidate that ${fault} cannot be approved`, onLinux, async (t) => {
    const payment = await paymentCase(t);
    await inject(payment);
    const outcome = await payment.run();
    assert.deepEqual([outcome.code, checks(outcome)], [1, expected]);
    await assert.rejects(payment.approveRecord('REC-042'), /cannot be approved/);
  });
}

test("a candidate has only the grant's variables and origins", onLinux, async (t) => {
  const [payment, granted, other] = [await paymentCase(t), await site(t), await site(t)];
  allow(payment, granted.url);
  payment.env.PRODUCTION_TOKEN = 'canary-credential';
  append(
    payment,
    'candidate.mjs',
    `const reached = await fetch('${other.url}').then(() => true, () => false);
    await fetch('${granted.url}/?' + [reached, JSON.stringify(process.env).includes('canary-credential')]);`,
  );
  assert.deepEqual(checks(await payment.run()), [true, 3, true, true]);
  assert.deepEqual(granted.hits, Array(5).fill('/?false,false'));
  assert.equal(other.connections(), 0);
});

test('the proxy leads only to granted origins', onLinux, async (t) => {
  const [payment, granted, other] = [await paymentCase(t), await site(t), await site(t)];
  allow(payment, granted.url);
  append(
    payment,
    'candidate.mjs',
    `const { get } = await import('node:http');
    for (const path of ['${other.url}/', '${granted.url}/proxied'])
      await new Promise((done) => get(process.env.HTTP_PROXY, { path, agent: false }, (reply) => done(reply.resume())).on('error', done));`,
  );
  await payment.run();
  assert.deepEqual(
    [granted.hits.map((hit) => hit.endsWith('/proxied')), other.connections()],
    [Array(5).fill(true), 0],
  );
});

test('changed bytes under the same name invalidate the evaluation', onLinux, async (t) => {
  const payment = await paymentCase(t);
  assert.equal((await payment.run()).code, 0);
  for (const name of ['candidate.mjs', 'contract.md', 'configuration.json', 'corpus.json']) {
    const original = payment.read(name);
    append(payment, name, '\n');
    await assert.rejects(payment.approveRecord('REC-042'), new RegExp(`${name} is no longer what was evaluated`));
    const { reason, error } = await payment.run();
    assert.match(reason ?? error.message, name === 'contract.md' ? /have the new one approved/ : /^conflict$/);
    payment.write(name, original);
  }
  assert.equal((await payment.run()).status, 'already-completed');
  assert.equal((await payment.approveRecord('REC-042')).status, 'approved');
});

test('a change during the run leaves no record, even if it is undone', onLinux, async (t) => {
  const payment = await paymentCase(t);
  const corpus = payment.read('corpus.json');
  const meddler = await site(t, { '/': () => ['{}', corpus].forEach((text) => payment.write('corpus.json', text)) });
  allow(payment, meddler.url);
  append(payment, 'candidate.mjs', `await fetch('${meddler.url}');`);
  const { status, message, code } = await payment.run();
  assert.deepEqual([status, message, code], ['invalidated', 'corpus.json was changed during the evaluation', 3]);
  assert.deepEqual(await payment.open().records(payment.trust), []);
});

test('a breach stops a task until its owner signs for a later, passing replay', onLinux, async (t) => {
  const payment = await paymentCase(t);
  const resume = (replay, signer = 'owner') =>
    payment.open().resume({ task_id: 'PAY-042', replay, owner_key: payment.key(signer), ...payment.trust });
  const replay = async (runId) => (await payment.run('--replay', '--run-id', runId)).record_id;
  await payment.run();
  const early = await replay('RUN-1');

  const incident = await payment.json('evidence', 'breach', 'PAY-042', '--pointer', 'SEC-9');
  assert.deepEqual(incident.last_keys, ['RUN-1:replay:1', 'RUN-042:evaluate:1']);
  const { reason, runbook } = await payment.run('--run-id', 'RUN-2');
  assert.deepEqual([reason, runbook], ['revoked', incident.runbook]);
  assert.match(runbook, /runbook\.md/);
  assert.equal((await payment.json('evidence', 'status', 'RUN-042:evaluate:1')).state, 'completed');
  await assert.rejects(payment.approveRecord('REC-042'), /revoked/);

  await assert.rejects(resume(early), /before the incident/);
  await assert.rejects(resume('REC-042'), /not a passing replay/);
  payment.mutant.store.bug = undefined;
  await assert.rejects(resume(await replay('RUN-3')), /not a passing replay/);
  payment.mutant.store.bug = 'accepts-negative-amounts';
  const passing = await replay('RUN-4');
  await assert.rejects(resume(passing, 'qe-agent'), /only the owner/);
  await resume(passing);
  assert.equal((await payment.run('--run-id', 'RUN-2')).code, 0);

  payment.change('policy.json', ({ grants }) => grants.pop());
  assert.equal((await payment.run('--replay', '--run-id', 'RUN-5')).reason, 'not-granted');
});
