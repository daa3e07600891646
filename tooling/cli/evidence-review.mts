// The evidence commands that read the store under an explicit trust root.
import { writeFileSync } from 'node:fs';
import type { StoredRecord } from '../evidence/index.mts';
import { type ChainFlags, openChain } from './evidence-chain.mts';
import { chainRows } from './evidence-lines.mts';
import type { Output } from './output.mts';

type Flags<More = object> = ChainFlags & { trustRoot: string } & More;

export async function list({ trustRoot, ...flags }: Flags): Promise<Output> {
  const records = await openChain(flags).records({ trust_root: trustRoot });
  const rows = records.map(({ record_id, kind, task, status, obstacles }) => [
    record_id,
    kind,
    task.task_id,
    status,
    obstacles[0] ?? '',
  ]);
  return {
    json: { records },
    lines:
      rows.length > 0
        ? [[['RECORD', 'KIND', 'TASK', 'STATUS', 'BLOCKS APPROVAL'], ...rows]]
        : ['There are no records.'],
  };
}

function shown(record: StoredRecord): Output {
  return {
    json: record,
    lines: [
      [
        ...chainRows(record),
        ['Receipt', record.receipt],
        ...record.obstacles.map((obstacle) => ['Blocks approval', obstacle]),
      ],
    ],
  };
}

export const show = async ({ trustRoot, ...flags }: Flags, id: string): Promise<Output> =>
  shown(await openChain(flags).record({ record_id: id, trust_root: trustRoot }));

const signing =
  (status: 'approved' | 'rejected') =>
  async (
    { trustRoot, digest, key, note, ...flags }: Flags<{ digest: string; key: string; note?: string }>,
    id: string,
  ): Promise<Output> =>
    shown(await openChain(flags).review({ digest, key, note, record_id: id, status, trust_root: trustRoot }));

export const approve = signing('approved');
export const reject = signing('rejected');

export async function exportRecord(
  { trustRoot, output, ...flags }: Flags<{ output: string }>,
  id: string,
): Promise<Output> {
  writeFileSync(output, await openChain(flags).export({ record_id: id, trust_root: trustRoot }), { mode: 0o600 });
  return { json: { export: output }, lines: [`Wrote ${output}.`] };
}

export async function report({ trustRoot, output, ...flags }: Flags<{ output?: string }>): Promise<Output> {
  const path = await openChain(flags).report({ trust_root: trustRoot, output });
  return { json: { report: path }, lines: [`Report: ${path}`] };
}
