// The evidence commands that read a ledger or an export under an explicit trust root.
import { writeFileSync } from 'node:fs';
import { ReadyproofError } from '../core/errors.mts';
import {
  type EvidenceStore,
  type RecordPage,
  reviewExport,
  type StoredRecord,
  verifyExport,
} from '../evidence/index.mts';
import { askReader } from '../evidence/ledger.mts';
import { reviewing } from '../evidence/reviewing.mts';
import type { LedgerProblem } from '../generated/evidence.mts';
import { openReader, type ReaderFlags } from './evidence-chain.mts';
import { chainRows } from './evidence-lines.mts';
import { type Line, type Output, progress, showStatus } from './output.mts';

type Flags<More = object> = ReaderFlags & { trustRoot: string } & More;
type ListFlags = Flags<{ task?: string; status?: 'held' | 'approved' | 'rejected'; limit?: number; before?: number }>;
type SigningFlags = Flags<{ digest: string; key: string; note?: string; export?: string; output?: string }>;

const open = (flags: ReaderFlags): EvidenceStore => reviewing(openReader(flags));
const problemLines = (problems: LedgerProblem[]): string[] =>
  problems.map(({ problem }) => `Not authentic: ${problem}`);

export async function list({ trustRoot, task, status, limit, before, ...flags }: ListFlags): Promise<Output> {
  const { value: page, exitCode } = await askReader<RecordPage>(openReader(flags), {
    list: {
      trust_root: trustRoot,
      task_id: task,
      status: status === 'held' ? 'held-for-human-review' : status,
      limit,
      before,
    },
  });
  const rows = page.records.map((record) => [
    record.record_id,
    record.kind,
    record.task.task_id,
    record.withdrawn_keys ? `${record.status}, key withdrawn since` : record.status,
    record.obstacles[0] ?? '',
  ]);
  const lines: Line[] = problemLines(page.problems);
  if (rows.length > 0) lines.unshift([['RECORD', 'KIND', 'TASK', 'STATUS', 'BLOCKS APPROVAL'], ...rows]);
  if (lines.length === 0) lines.push(task || status || before ? 'No record matches.' : 'There are no records.');
  if (page.next !== null) lines.push(`There are older records: add --before ${page.next}`);
  return { json: page, lines, exitCode };
}

export async function audit({ trustRoot, ...flags }: Flags): Promise<Output> {
  const result = await open(flags).audit({ trust_root: trustRoot }, ({ checked, entries }) => {
    if (checked < entries) (showStatus ?? progress)(`Checked ${checked} of ${entries} entries`);
  });
  showStatus?.('');
  const verdict = result.ok ? 'All are authentic.' : `Problems: ${result.problems.length}.`;
  const lines = [...problemLines(result.problems), `Entries checked: ${result.entries}. ${verdict}`];
  return { json: result, lines, exitCode: result.ok ? 0 : 1 };
}

export async function show(
  { trustRoot, export: file, files, ...flags }: Flags<{ export?: string; files?: string }>,
  id?: string,
): Promise<Output> {
  const written = files ? [`Its artifacts are in ${files}.`] : [];
  if (file) {
    const record = verifyExport({ export: file, trust_root: trustRoot, files });
    if (id && id !== record.record_id)
      throw new ReadyproofError('INVALID_REQUEST', `${file} holds ${record.record_id}`);
    const rows = [...chainRows(record), ...record.failures.map(({ message }) => ['Blocks approval', message])];
    return { json: record, lines: [rows, ...written] };
  }
  if (!id) throw new ReadyproofError('INVALID_REQUEST', 'name a record, or give --export');
  const { json, lines } = recordOutput(await open(flags).record({ record_id: id, trust_root: trustRoot, files }));
  return { json, lines: [...lines, ...written] };
}

export function approve(flags: SigningFlags, id: string): Promise<Output> {
  return sign('approved', flags, id);
}

export function reject(flags: SigningFlags, id: string): Promise<Output> {
  return sign('rejected', flags, id);
}

async function sign(
  status: 'approved' | 'rejected',
  { trustRoot, digest, key, note, export: file, output, ...flags }: SigningFlags,
  id: string,
): Promise<Output> {
  const options = { record_id: id, status, digest, key, note, trust_root: trustRoot };
  if (!file) {
    if (output) throw new ReadyproofError('INVALID_REQUEST', '--output is for a review of an --export');
    return recordOutput(await open(flags).review(options));
  }
  const path = output ?? 'review.json';
  // It never overwrites, since the file may be another record's review.
  writeFileSync(path, `${JSON.stringify(reviewExport({ ...options, export: file }))}\n`, { flag: 'wx' });
  const lines = [`Wrote ${path}. The ledger has it once someone runs \`readyproof evidence review import ${path}\`.`];
  return { json: { review: path }, lines };
}

export async function importReview({ trustRoot, ...flags }: Flags, file: string): Promise<Output> {
  return recordOutput(await open(flags).importReview({ file, trust_root: trustRoot }));
}

function recordOutput(record: StoredRecord): Output {
  const rows = [...chainRows(record), ['Receipt', record.receipt]];
  for (const obstacle of record.obstacles) rows.push(['Blocks approval', obstacle]);
  return { json: record, lines: [rows] };
}

export async function exportRecord(
  { trustRoot, output, forReview, ...flags }: Flags<{ output: string; forReview?: true }>,
  id: string,
): Promise<Output> {
  const envelopes = await open(flags).export({ record_id: id, trust_root: trustRoot, for_review: forReview });
  writeFileSync(output, envelopes, { mode: 0o600 });
  return { json: { export: output }, lines: [`Wrote ${output}.`] };
}

export async function report({ trustRoot, output, ...flags }: Flags<{ output?: string }>): Promise<Output> {
  const path = await open(flags).report({ trust_root: trustRoot, output });
  return { json: { report: path }, lines: [`Report: ${path}`] };
}
