import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { CHECKOUT } from '../support/cli.mts';
import { aChain, anAction, aTask, policyFile } from '../support/evidence.mts';
import { folder } from '../support/files.mts';
import { AHP_SDK, pythonWith } from '../support/python.mts';

test('against other implementations', async (suite) => {
  const python = await pythonWith(folder(suite), AHP_SDK.replace('==', '[http]=='), 'securesystemslib[crypto]>=1,<2');
  async function peer(args, env) {
    const script = join(CHECKOUT, '__test__/evidence/peers.py');
    return JSON.parse(
      (await promisify(execFile)(python, [script, ...args], { env: { ...process.env, ...env } })).stdout,
    );
  }

  await suite.test('securesystemslib and `evidence verify` accept an export, and not a changed one', async (t) => {
    const [chain, stranger] = [await aChain(t), await aChain(t)];
    const { record_id } = await chain.open().perform(anAction(), () => 'paid');
    const file = join(stranger.root, 'export.jsonl');
    const exportIt = () => chain.cli('evidence', 'export', record_id, '--output', file);
    const verify = async (root = chain) =>
      (await stranger.cli('evidence', 'verify', file, '--trust-root', root.trust.trust_root)).code;
    await exportIt();
    assert.equal(await verify(), 3);
    await chain.approveRecord(record_id);
    await exportIt();
    assert.deepEqual([await verify(), await verify(stranger)], [0, 1]);

    const keyOf = (name) => chain.key(`${name}.pub`);
    const statements = () => peer(['verify', file, ...['owner', 'authority', 'agent', 'reviewer'].map(keyOf)]);
    const statement = ['application/vnd.in-toto+json', 'https://in-toto.io/Statement/v1'];
    const signers = ['owner', 'owner', 'owner', 'authority', 'agent', 'reviewer'];
    assert.deepEqual(
      await statements(),
      signers.map((name) => [...statement, keyOf(name)]),
    );

    const envelopes = stranger
      .read('export.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    envelopes[4].payload = btoa(atob(envelopes[4].payload).replace('T-1', 'T-2'));
    stranger.write('export.jsonl', envelopes.map((each) => JSON.stringify(each)).join('\n'));
    assert.deepEqual([(await statements())[4], await verify()], [statement, 1]);
  });

  await suite.test(
    "the official SDK's client finds the gate, which denies by the policy and never allows",
    async (t) => {
      const chain = await aChain(t);
      const evidence = chain.open();
      const gate = await evidence.serveGate({ task: aTask(), token: 'gate-token' });
      t.after(gate.close);
      const ask = (tools, token = 'gate-token') => peer(['gate', gate.url, ...tools], { GATE_TOKEN: token });
      assert.deepEqual(await ask(['pay', 'refund']), ['none', 'deny']);
      assert.deepEqual(await evidence.records(chain.trust), [], 'a grant proves no execution');
      assert.deepEqual(await ask(['pay'], 'other-token'), ['deny']);
      chain.write('policy.json', policyFile(2, 'refund'));
      assert.deepEqual(await ask(['pay', 'refund']), ['deny', 'none']);
      chain.write('policy.json', '{');
      assert.deepEqual(await ask(['refund']), ['deny']);
    },
  );
});
