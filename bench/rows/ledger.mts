// Gated, signed, durable actions against their bare commits, signatures and writes, and as records mount up.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Action, openEvidence, openStore, type Task } from 'readyproof/evidence';
import { stage } from '../../fixtures/payment/stage.mts';
import { startPostgres } from '../../fixtures/postgres/server.mts';
import { BareLedger } from '../support/bare-ledger.mts';
import { BareSharedLedger } from '../support/bare-shared-ledger.mts';
import type { Figure } from '../support/figures.mts';
import { inScratchFolder, medians, timed } from '../support/rounds.mts';

const [SMALL, LARGE, BATCH, ROUNDS, PAGE] = [1000, 100_000, 100, 7, 50];

type Work = () => Promise<{ ms: number }>;
type Ledger = Record<'batch' | 'show' | 'page' | 'emptyPage', Work>;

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

export const measure = async (): Promise<Figure[]> => [...(await onSqlite()), ...(await onPostgres())];

const onSqlite = (): Promise<Figure[]> =>
  inScratchFolder(async (folder) => {
    const [small, large] = [await ledgerOf(join(folder, 'small'), SMALL), await ledgerOf(join(folder, 'large'), LARGE)];
    const bareFolder = join(folder, 'bare');
    mkdirSync(bareFolder);
    const ledger = new BareLedger(bareFolder);
    const bare = batches((sequence) => ledger.perform(action(sequence), { sequence }));
    const figures = await compare('SQLite', small, large, bare);
    ledger.close();
    assert.deepEqual([ledger.commits, readdirSync(bareFolder).length], [3 * BATCH * ROUNDS, BATCH * ROUNDS + 1]);
    return figures;
  });

const onPostgres = (): Promise<Figure[]> =>
  inScratchFolder(async (folder) => {
    const server = await startPostgres();
    try {
      const large = await ledgerOf(join(folder, 'large'), LARGE, await server.newDatabase());
      const small = await ledgerOf(join(folder, 'small'), SMALL, await server.newDatabase());
      const ledger = await BareSharedLedger.open(await server.newDatabase());
      const bare = batches((sequence) => ledger.perform(action(sequence), { sequence }));
      for (let done = 0; done < SMALL; done += BATCH) await bare();
      const figures = await compare('PostgreSQL', small, large, bare);
      assert.equal(await ledger.close(), 3 * (SMALL + BATCH * ROUNDS));
      return figures;
    } finally {
      await server.close();
    }
  });

async function compare(store: string, small: Ledger, large: Ledger, bare: Work): Promise<Figure[]> {
  const times = await medians({ small: small.batch, large: large.batch, bare }, ROUNDS);
  const reads = await medians({ show: large.show, page: large.page, emptyPage: large.emptyPage });
  const figure = (name: string, ours: number): Figure => ({ name: `${store}: ${name}`, unit: 'ms', ours });
  return [
    { ...figure('time for an action', times.small.ms), peer: times.bare.ms, target: { atMost: 1.5 } },
    { ...figure('at 100,000 records, against our 1,000', times.large.ms), peer: times.small.ms },
    figure('showing one of 100,000 records', reads.show.ms),
    figure('listing a page of 100,000 records', reads.page.ms),
    figure('a filter that matches none of them', reads.emptyPage.ms),
  ];
}

async function ledgerOf(folder: string, records: number, store?: string): Promise<Ledger> {
  const { project, keys, close } = await stage(folder);
  await close();
  const config = join(project, 'evidence.yaml');
  if (store) writeFileSync(config, readFileSync(config, 'utf8').replace('evidence:\n', `$&  store: ${store}\n`));
  const evidence = openEvidence(config);
  const batch = batches(async (sequence) => {
    const outcome = await evidence.perform(action(sequence), () => ({ sequence }));
    assert(outcome.status === 'held-for-human-review' && outcome.receipt, JSON.stringify(outcome));
  });
  for (let done = 0; done < records; done += BATCH) await batch();
  const trust = { trust_root: join(keys, 'owner.pub.pem') };
  assert.equal((await (store ? openStore(store) : evidence).list(trust)).records.length, PAGE);
  return {
    batch,
    show: () => timed(() => evidence.record({ record_id: 'REC-1-evaluate-1', ...trust })),
    page: () => timed(async () => assert.equal((await evidence.list(trust)).records.length, PAGE)),
    emptyPage: () => timed(() => evidence.list({ task_id: task.task_id, status: 'approved', ...trust })),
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
