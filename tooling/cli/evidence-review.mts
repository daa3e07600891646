// The evidence commands that read the store under an explicit trust root.
import { writeFileSync } from 'node:fs';
import { openEvidence, type StoredRecord } from '../evidence/index.mts';
import { chainRows } from './evidence-lines.mts';
import type { Output } from './output.mts';

type Flags<More = object> = { config?: string; trustRoot: string } & More;

export async function list({ config, trustRoot }: Flags): Promise<Output> {
  const records = await openEvidence(config).records({ trust_root: trustRoot });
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

export const show = async ({ config, trustRoot }: Flags, id: string): Promise<Output> =>
  shown(await openEvidence(config).record({ record_id: id, trust_root: trustRoot }));

const signing =
  (status: 'approved' | 'rejected') =>
  async (
    { config, trustRoot, ...flags }: Flags<{ digest: string; key: string; note?: string }>,
    id: string,
  ): Promise<Output> =>
    shown(await openEvidence(config).review({ ...flags, record_id: id, status, trust_root: trustRoot }));

export const approve = signing('approved');
export const reject = signing('rejected');

export async function exportRecord(
  { config, trustRoot, output }: Flags<{ output: string }>,
  id: string,
): Promise<Output> {
  writeFileSync(output, await openEvidence(config).export({ record_id: id, trust_root: trustRoot }));
  return { json: { export: output }, lines: [`Wrote ${output}.`] };
}

export async function report({ config, trustRoot, output }: Flags<{ output?: string }>): Promise<Output> {
  const path = await openEvidence(config).report({ trust_root: trustRoot, output });
  return { json: { report: path }, lines: [`Report: ${path}`] };
}
