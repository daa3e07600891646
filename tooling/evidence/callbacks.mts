// Calls the user's functions when the core says so, and tells it how each ended.
import { setTimeout } from 'node:timers/promises';
import { nativeAsync } from '../core/addon.mts';
import { ReadyproofError } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { Action, ActionOutcome, ActionStart, KeyStatus, ReadOptions, ReadTurn } from '../generated/evidence.mts';
import { call, type Ledger } from './ledger.mts';

type Attempt<T> = (options: { signal: AbortSignal }) => T | Promise<T>;

export async function perform<T>(
  ledger: Ledger,
  action: Action,
  effect: (idempotencyKey: string) => T | Promise<T>,
): Promise<ActionOutcome<T>> {
  const start = await call<ActionStart>(ledger, { admit: action });
  if ('refused' in start) return start.refused;
  const { idempotency_key } = start.admitted;
  let result: T;
  try {
    result = await effect(idempotency_key);
  } catch (error) {
    return Object.assign(await call<ActionOutcome<T>>(ledger, { abandon: { idempotency_key } }), { error });
  }
  return complete(ledger, idempotency_key, result);
}

async function complete<T>(ledger: Ledger, idempotencyKey: string, result: T): Promise<ActionOutcome<T>> {
  let json: string | undefined;
  let error: unknown;
  try {
    json = jsonText('options.complete.result', result ?? null);
  } catch (whyNotJson) {
    error = whyNotJson;
  }
  const outcome = JSON.parse(await nativeAsync(() => ledger.complete(idempotencyKey, json)));
  if (outcome.error) error = new ReadyproofError(outcome.error.code, outcome.error.message);
  if (!error) return outcome;
  // The caller still gets the value that the record could not keep.
  return 'result' in outcome ? { ...outcome, result, error } : { ...outcome, error };
}

export async function resolve(
  ledger: Ledger,
  idempotency_key: string,
  query: (idempotencyKey: string) => unknown,
): Promise<KeyStatus> {
  const claim = await call<number | null>(ledger, { claim_to_resolve: { idempotency_key } });
  if (claim === null) return call(ledger, { status: { idempotency_key } });
  const answer = await query(idempotency_key);
  return call(ledger, { resolve: { idempotency_key, claim, executed: typeof answer === 'boolean' ? answer : null } });
}

export async function read<T>(
  ledger: Ledger,
  { task, name, cost_usd, timeout_ms }: ReadOptions,
  attempt: Attempt<T>,
): Promise<{ status: 'read'; value: T } | Extract<ReadTurn, { status: 'queued' }>> {
  // JSON has no Infinity.
  const options = { task, name, cost_usd, timeout_ms: timeout_ms === Infinity ? Number.MAX_SAFE_INTEGER : timeout_ms };
  for (;;) {
    const turn = await call<ReadTurn>(ledger, { begin_read: options });
    if (turn.status === 'queued') return turn;
    const success = await tryWithin(turn.timeout_ms, attempt);
    if (success) {
      await call(ledger, { end_read: { task, name } });
      return { status: 'read', value: success.value };
    }
  }
}

/** Gives nothing if `attempt` throws or is not done in time. */
async function tryWithin<T>(timeoutMs: number, attempt: Attempt<T>): Promise<{ value: T } | undefined> {
  const late = new AbortController();
  const done = new AbortController();
  async function giveUp(): Promise<undefined> {
    await setTimeout(timeoutMs, undefined, { signal: done.signal });
    late.abort();
  }
  async function succeed(): Promise<{ value: T }> {
    return { value: await attempt({ signal: late.signal }) };
  }
  try {
    return await Promise.race([giveUp(), succeed()]);
  } catch {
    return undefined;
  } finally {
    done.abort();
  }
}
