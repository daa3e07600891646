// Gated, signed, durable actions against their bare commits, signatures and writes, and as records mount up.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Action, openEvidence, type Task } from 'readyproof/evidence';
import { stage } from '../../fixtures/payment/stage.mts';
import { BareLedger } from '../support/bare-ledger.mts';
import type { Figure } from '../support/figures.mts';
import { inScratchFolder, medians, timed } from '../support/rounds.mts';

const [SMALL, LARGE, BATCH, ROUNDS] = [1000, 100_000, 100, 7];

type Work = () => Promise<{ ms: number }>;

const task: Task = {
  task_id: 'PAY-1',
  run_id: 'RUN-1',
  kind: 'payment-test',
  resource: 'sandbox/payments',
  contract_sha256: 'a'.repeat(64),
  context_refs: [],
  deadline: '2099-01-01T00:00:00Z',
  budget_usd: 1,
  configuration: 'bench',
};
const action = (sequence: number): Action => ({ task, action: 'evaluate', sequence, arguments: { order: sequence } });

export const measure = (): Promise<Figure[]> =>
  inScratchFolder(async (folder) => {
    const [small, large] = [await ledgerOf(join(folder, 'small'), SMALL), await ledgerOf(join(folder, 'large'), LARGE)];
    const bareFolder = join(folder, 'bare');
    mkdirSync(bareFolder);
    const ledger = new BareLedger(bareFolder);
    const bare = batches((sequence) => ledger.perform(action(sequence), { sequence }));
    const times = await medians({ small: small.batch, large: large.batch, bare }, ROUNDS);
    ledger.close();
    assert.deepEqual([ledger.commits, readdirSync(bareFolder).length], [3 * BATCH * ROUNDS, BATCH * ROUNDS + 1]);
    const reads = await medians({ show: large.show, list: large.list });

    return [
      { name: 'time for an action', unit: 'ms', ours: times.small.ms, peer: times.bare.ms, target: { atMost: 1.5 } },
      { name: 'at 100,000 records, against our 1,000', unit: 'ms', ours: times.large.ms, peer: times.small.ms },
      { name: 'showing one of 100,000 records', unit: 'ms', ours: reads.show.ms },
      { name: 'listing 100,000 records', unit: 'ms', ours: reads.list.ms },
    ];
  });

async function ledgerOf(folder: string, records: number): Promise<Record<'batch' | 'show' | 'list', Work>> {
  const { project, keys, close } = await stage(folder);
  await close();
  const evidence = openEvidence(join(project, 'evidence.yaml'));
  const batch = batches(async (sequence) => {
    const outcome = await evidence.perform(action(sequence), () => ({ sequence }));
    assert(outcome.status === 'held-for-human-review' && outcome.receipt, JSON.stringify(outcome));
  });
  for (let done = 0; done < records; done += BATCH) await batch();
  const trust = { trust_root: join(keys, 'owner.pub.pem') };
  return {
    batch,
    show: () => timed(() => evidence.record({ record_id: 'REC-1-evaluate-1', ...trust })),
    list: () => timed(async () => assert((await evidence.records(trust)).length >= records)),
  };
}

/** Each call performs the next batch, and gives the time for one action. */
function batches(perform: (sequence: number) => unknown): Work {
  let sequence = 0;
  return async () => {
    const { ms } = await timed(async () => {
      for (let index = 0; index < BATCH; index++) await perform(++sequence);
    });
    return { ms: ms / BATCH };
  };
}
