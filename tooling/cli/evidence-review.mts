// The evidence commands that read the store under an explicit trust root.
import { writeFileSync } from 'node:fs';
import type { StoredRecord } from '../evidence/index.mts';
import { type ChainFlags, openChain } from './evidence-chain.mts';
import { chainRows } from './evidence-lines.mts';
import type { Output } from './output.mts';

type Flags<More = object> = ChainFlags & { trustRoot: string } & More;
type SigningFlags = Flags<{ digest: string; key: string; note?: string }>;

export async function list({ trustRoot, ...flags }: Flags): Promise<Output> {
  const records = await openChain(flags).records({ trust_root: trustRoot });
  const rows = records.map(({ record_id, kind, task, status, obstacles }) => [
    record_id,
    kind,
    task.task_id,
    status,
    obstacles[0] ?? '',
  ]);
  const table = [['RECORD', 'KIND', 'TASK', 'STATUS', 'BLOCKS APPROVAL'], ...rows];
  return { json: { records }, lines: [rows.length > 0 ? table : 'There are no records.'] };
}

export async function show({ trustRoot, ...flags }: Flags, id: string): Promise<Output> {
  return recordOutput(await openChain(flags).record({ record_id: id, trust_root: trustRoot }));
}

export function approve(flags: SigningFlags, id: string): Promise<Output> {
  return sign('approved', flags, id);
}

export function reject(flags: SigningFlags, id: string): Promise<Output> {
  return sign('rejected', flags, id);
}

async function sign(
  status: 'approved' | 'rejected',
  { trustRoot, digest, key, note, ...flags }: SigningFlags,
  id: string,
): Promise<Output> {
  const options = { record_id: id, status, digest, key, note, trust_root: trustRoot };
  return recordOutput(await openChain(flags).review(options));
}

function recordOutput(record: StoredRecord): Output {
  const rows = [...chainRows(record), ['Receipt', record.receipt]];
  for (const obstacle of record.obstacles) rows.push(['Blocks approval', obstacle]);
  return { json: record, lines: [rows] };
}

export async function exportRecord(
  { trustRoot, output, ...flags }: Flags<{ output: string }>,
  id: string,
): Promise<Output> {
  const envelopes = await openChain(flags).export({ record_id: id, trust_root: trustRoot });
  writeFileSync(output, envelopes, { mode: 0o600 });
  return { json: { export: output }, lines: [`Wrote ${output}.`] };
}

export async function report({ trustRoot, output, ...flags }: Flags<{ output?: string }>): Promise<Output> {
  const path = await openChain(flags).report({ trust_root: trustRoot, output });
  return { json: { report: path }, lines: [`Report: ${path}`] };
}
