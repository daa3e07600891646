// The evidence commands that go through the gate.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { addon, native } from '../core/addon.mts';
import type { EvidenceChain, KeyStatus } from '../evidence/index.mts';
import { type ChainFlags, openChain } from './evidence-chain.mts';
import { evaluationRows } from './evidence-lines.mts';
import { type Output, progress } from './output.mts';

const QUERY_TIMEOUT_MS = 60_000;

type Flags<More = object> = ChainFlags & More;

export async function enrol(
  {
    role,
    publicKey,
    ownerKey,
    ...flags
  }: Flags<{ role: Parameters<EvidenceChain['enrol']>[0]['role']; publicKey: string; ownerKey: string }>,
  name: string,
): Promise<Output> {
  const json = await openChain(flags).enrol({ name, role, public_key: publicKey, owner_key: ownerKey });
  return { json, lines: [`Enrolled ${name} as ${role}.`] };
}

export async function run(
  { runId, replay, ...flags }: Flags<{ runId?: string; replay?: true }>,
  taskFile: string,
): Promise<Output> {
  const outcome = await openChain(flags).evaluate({ task_file: taskFile, run_id: runId, replay });
  const logLines = outcome.log ? [`Private log: ${outcome.log}`] : [];
  if (outcome.status === 'denied') {
    return {
      json: outcome,
      lines: [
        `Denied: ${outcome.reason}. Nothing ran.`,
        ...(outcome.runbook ? [`See ${outcome.runbook}.`] : []),
        ...(outcome.reason === 'conflict' ? ['This run id was used with other inputs. Give a new --run-id.'] : []),
      ],
      exitCode: 3,
    };
  }
  if (!('result' in outcome) || !outcome.result) {
    const detail = ('message' in outcome && outcome.message) || 'this run has been started before, and has no result';
    return { json: outcome, lines: [`${outcome.status}: ${detail}`, ...logLines], exitCode: 3 };
  }
  const { result, record_id, receipt } = outcome;
  const standing = !receipt
    ? 'is not in the store, so it cannot be reviewed; run `readyproof evidence reconcile`'
    : outcome.status === 'already-completed'
      ? 'was made by an earlier run; nothing ran now'
      : `is held for human review${result.passed ? '' : ', but cannot be approved'}`;
  return {
    json: outcome,
    lines: [evaluationRows(result.evaluation), `${record_id} ${standing}.`, ...logLines],
    exitCode: result.passed ? (receipt ? 0 : 3) : 1,
  };
}

const statusOutput = (json: KeyStatus): Output => ({
  json,
  lines: [`${json.idempotency_key}: ${json.state}`],
  exitCode: json.state === 'unknown' ? 3 : 0,
});

export const status = async (flags: Flags, key: string): Promise<Output> =>
  statusOutput(await openChain(flags).status(key));

export async function resolve(flags: Flags, key: string, program: string, ...args: string[]): Promise<Output> {
  async function query(): Promise<boolean> {
    const options = { env: { ...process.env, READYPROOF_IDEMPOTENCY_KEY: key }, timeout: QUERY_TIMEOUT_MS };
    const answer = await promisify(execFile)(program, args, options).then(
      ({ stdout }) => stdout.trim(),
      () => '',
    );
    if (answer === 'executed' || answer === 'not-executed') return answer === 'executed';
    throw Object.assign(
      new Error('the command did not exit 0 with `executed` or `not-executed`, so the outcome stays unknown'),
      { code: 'INVALID_REQUEST' },
    );
  }
  return statusOutput(await openChain(flags).resolve(key, query));
}

export async function queue(flags: Flags): Promise<Output> {
  const entries = await openChain(flags).queue();
  const rows = entries.map(({ kind, task_id = '', subject, reason }) => [kind, task_id, subject, reason]);
  return {
    json: { entries },
    lines: rows.length > 0 ? [[['KIND', 'TASK', 'SUBJECT', 'REASON'], ...rows]] : ['Nothing is waiting.'],
    exitCode: rows.length > 0 ? 3 : 0,
  };
}

export async function events(flags: Flags): Promise<Output> {
  const entries = await openChain(flags).events();
  return { json: { entries }, lines: [entries.map(({ at, kind, ...details }) => [at, kind, JSON.stringify(details)])] };
}

export async function reconcile(flags: Flags): Promise<Output> {
  const moved = await openChain(flags).reconcile();
  return { json: { moved }, lines: [moved.length > 0 ? `Stored ${moved.join(', ')}.` : 'The outbox is empty.'] };
}

export async function breach({ pointer, ...flags }: Flags<{ pointer: string }>, taskId: string): Promise<Output> {
  const incident = await openChain(flags).breach({ task_id: taskId, pointer });
  const unused = incident.last_keys.length === 0 ? ['No action of that task has been seen here; check its id.'] : [];
  return { json: incident, lines: [`${taskId} is revoked. Follow ${incident.runbook}.`, ...unused] };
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
