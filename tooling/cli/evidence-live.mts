// The evidence commands that go through the gate.
import { once } from 'node:events';
import { addon, native } from '../core/addon.mts';
import type { Answer } from '../evidence/ledger.mts';
import type { EvaluationOutcome, KeyStatus, QueueEntry, Role } from '../generated/evidence.mts';
import { askChain, type ChainFlags, openChain } from './evidence-chain.mts';
import { evaluationRows } from './evidence-lines.mts';
import { type Line, type Output, progress } from './output.mts';

type Flags<More = object> = ChainFlags & More;

export async function enrol(
  { role, publicKey, ownerKey, ...flags }: Flags<{ role: Role; publicKey: string; ownerKey: string }>,
  name: string,
): Promise<Output> {
  const json = await openChain(flags).enrol({ name, role, public_key: publicKey, owner_key: ownerKey });
  return { json, lines: [`Enrolled ${name} as ${role}.`] };
}

export async function withdraw(
  { reason, ownerKey, ...flags }: Flags<{ reason?: string; ownerKey: string }>,
  name: string,
): Promise<Output> {
  const json = await openChain(flags).withdraw({ name, reason, owner_key: ownerKey });
  return { json, lines: [`The key of ${json.name} can sign nothing new. Commit the registry.`] };
}

export async function move({ to, ...flags }: Flags<{ to: string }>): Promise<Output> {
  const json = await openChain(flags).move({ to });
  const lines = [
    `Moved the ledger to ${json.address}. Records and reviews: ${json.entries}.`,
    'The local one is closed. Name that database in `store`, in the `evidence` block.',
  ];
  return { json, lines };
}

export async function run(
  { runId, replay, ...flags }: Flags<{ runId?: string; replay?: true }>,
  taskFile: string,
): Promise<Output> {
  const evaluate = { task_file: taskFile, run_id: runId, replay };
  const { value: outcome, exitCode } = await askChain<EvaluationOutcome>(flags, { evaluate });
  const lines = outcomeLines(outcome);
  if (outcome.log) lines.push(`Private log: ${outcome.log}`);
  return { json: outcome, lines, exitCode };
}

function outcomeLines(outcome: EvaluationOutcome): Line[] {
  if (outcome.status === 'denied') {
    const lines = [`Denied: ${outcome.reason}. Nothing ran.`];
    if (outcome.runbook) lines.push(`See ${outcome.runbook}.`);
    if (outcome.reason === 'conflict') lines.push('This run id was used with other inputs. Give a new --run-id.');
    if (outcome.reason === 'store-unavailable') lines.push('See `readyproof evidence events`.');
    return lines;
  }
  if ('message' in outcome) return [`${outcome.status}: ${outcome.message}`];
  if (!('result' in outcome) || !outcome.result) {
    return [`${outcome.status}: this run has been started before, and has no result`];
  }
  const { status, result, record_id, receipt } = outcome;
  const rows = evaluationRows(result.evaluation);
  if (!receipt) {
    return [rows, `${record_id} is not in the store, so it cannot be reviewed; run \`readyproof evidence reconcile\`.`];
  }
  if (status === 'already-completed') return [rows, `${record_id} was made by an earlier run; nothing ran now.`];
  if (!result.passed) return [rows, `${record_id} is held for human review, but cannot be approved.`];
  return [rows, `${record_id} is held for human review.`];
}

export async function status(flags: Flags, key: string): Promise<Output> {
  return statusOutput(await askChain(flags, { status: { idempotency_key: key } }));
}

export async function resolve(flags: Flags, key: string, ...command: string[]): Promise<Output> {
  return statusOutput(await askChain(flags, { resolve_by_command: { idempotency_key: key, command } }));
}

function statusOutput({ value, exitCode }: Answer<KeyStatus>): Output {
  return { json: value, lines: [`${value.idempotency_key}: ${value.state}`], exitCode };
}

export async function queue(flags: Flags): Promise<Output> {
  const { value: entries, exitCode } = await askChain<QueueEntry[]>(flags, { queue: {} });
  const rows = entries.map(({ kind, task_id = '', subject, reason }) => [kind, task_id, subject, reason]);
  const table = [['KIND', 'TASK', 'SUBJECT', 'REASON'], ...rows];
  return { json: { entries }, lines: [rows.length > 0 ? table : 'Nothing is waiting.'], exitCode };
}

export async function events(flags: Flags): Promise<Output> {
  const entries = await openChain(flags).events();
  const rows = entries.map(({ at, kind, ...details }) => [at, kind, JSON.stringify(details)]);
  return { json: { entries }, lines: [rows] };
}

export async function reconcile(flags: Flags): Promise<Output> {
  const moved = await openChain(flags).reconcile();
  return { json: { moved }, lines: [moved.length > 0 ? `Stored ${moved.join(', ')}.` : 'The outbox is empty.'] };
}

export async function breach({ pointer, ...flags }: Flags<{ pointer: string }>, taskId: string): Promise<Output> {
  const incident = await openChain(flags).breach({ task_id: taskId, pointer });
  const lines = [`${taskId} is revoked. Follow ${incident.runbook}.`];
  if (incident.last_keys.length === 0) lines.push('No action of that task has been seen here; check its id.');
  return { json: incident, lines };
}

export async function resume(
  { replay, ownerKey, trustRoot, ...flags }: Flags<{ replay: string; ownerKey: string; trustRoot: string }>,
  taskId: string,
): Promise<Output> {
  await openChain(flags).resume({ task_id: taskId, replay, owner_key: ownerKey, trust_root: trustRoot });
  return { json: { resumed: taskId }, lines: [`${taskId} may act again.`] };
}

export async function gate({ task, port, ...flags }: Flags<{ task: string; port?: number }>): Promise<Output> {
  const token = process.env.READYPROOF_GATE_TOKEN ?? '';
  const stopping = new AbortController();
  const { url, close } = await openChain(flags, stopping.signal).serveGate({
    task: JSON.parse(native(() => addon.readJsonFile(task))),
    token,
    port,
  });
  progress(`The gate is at ${url}`);
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  stopping.abort();
  await close();
  return { json: { url }, lines: ['The gate has stopped.'] };
}
