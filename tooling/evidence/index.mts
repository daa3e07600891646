import { setTimeout } from 'node:timers/promises';
import type * as Addon from '#addon';
import { addon, native, nativeAsync } from '../core/addon.mts';
import { environmentInput } from '../core/environment.mts';
import { jsonText } from '../core/json.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import type * as Evidence from './contracts.mts';

export type * from './contracts.mts';

const DEFAULT_READ_TIMEOUT_MS = 30_000;

const offline = <T,>(operation: object): T =>
  JSON.parse(native(() => addon.evidenceOffline(jsonText('options', operation))));

/** Each option is a file's path. `ok` means consistent, not approved: a bundle is unsigned. */
export function checkBundle(files: { bundle: string; policy: string; artifact: string; contract: string }): {
  ok: boolean;
  failures: Evidence.Failure[];
} {
  return offline({ check: files });
}

export function bundleSchema(): object {
  return offline({ schema: {} });
}

/** Writes `NAME.pem` and `NAME.pub.pem` in `folder`. It never overwrites. */
export function generateKey(options: { name: string; folder: string }): {
  private_key: string;
  public_key: string;
  key_id: string;
} {
  return offline({ keygen: options });
}

/** What an authority does: signs an allow or a deny for the JSON text of a request. */
export function signDecision(options: { request: string; policy: string; key: string }): Evidence.Envelope {
  return offline({ decide: options });
}

/** Needs no project and no network. It throws `NOT_AUTHENTIC` unless every signature leads to the trust root. */
export function verifyExport(files: { export: string; artifact?: string } & Evidence.Trust): Evidence.VerifiedRecord {
  return offline({ verify: files });
}

export interface EvidenceOptions extends EnvironmentOptions {
  /** Told when a call waits for a database that another process has locked. By default that is a process warning. */
  onWait?(line: string): void;
  /** Ends such waits. The call rejects with `INTERRUPTED`. */
  signal?: AbortSignal;
}

/** `configFile` has the `evidence` block: by default `evidence.yaml`, or else `readyproof.yaml`. */
export function openEvidence(configFile?: string, settings: EvidenceOptions = {}): Evidence.EvidenceChain {
  const ledger = openLedger(configFile, settings);
  const call = async <T,>(operation: object): Promise<T> =>
    JSON.parse(await nativeAsync(() => ledger.perform(jsonText('options', operation))));
  const status = (key: string): Promise<Evidence.KeyStatus> => call({ status: { idempotency_key: key } });
  /** The action has happened, so it gets its record even if its result cannot be kept. */
  async function complete<T>(idempotency_key: string, result: T): Promise<Evidence.ActionOutcome<T>> {
    try {
      return await call({ complete: { idempotency_key, result } });
    } catch (error) {
      if (!['INVALID_REQUEST', 'LIMIT_EXCEEDED'].includes(Object(error).code)) throw error;
      const filed = await call<Evidence.ActionOutcome<T>>({ complete: { idempotency_key } });
      return Object.assign(filed, { result, error });
    }
  }
  return {
    enrol: (enrol) => call({ enrol }),
    decide: (decide) => call({ decide }),
    status,
    evaluate: (evaluate) => call({ evaluate }),
    queue: () => call({ queue: {} }),
    events: () => call({ events: {} }),
    reconcile: () => call({ reconcile: {} }),
    breach: (breach) => call({ breach }),
    resume: async (resume) => void (await call({ resume })),
    records: (records) => call({ records }),
    record: (record) => call({ record }),
    review: (review) => call({ review }),
    export: (options) => call({ export: options }),
    report: (report) => call({ report }),

    async perform(action, effect) {
      const outcome = await call<Evidence.ActionOutcome<never> | { status: 'admitted'; idempotency_key: string }>({
        admit: action,
      });
      if (outcome.status !== 'admitted') return outcome;
      const { idempotency_key } = outcome;
      try {
        return await complete(idempotency_key, await effect(idempotency_key));
      } catch (error) {
        await call({ abandon: { idempotency_key } });
        if ((await status(idempotency_key)).state === 'completed') throw error;
        return { status: 'unknown', idempotency_key, error };
      }
    },

    async resolve(key, query) {
      const { state, claim } = await status(key);
      const executed: unknown = state === 'unknown' ? await query(key) : undefined;
      return typeof executed === 'boolean' ? call({ resolve: { idempotency_key: key, claim, executed } }) : status(key);
    },

    async read({ task, name, cost_usd, timeout_ms = DEFAULT_READ_TIMEOUT_MS }, attempt) {
      for (;;) {
        const turn = await call<
          { status: 'attempt'; wait_ms: number; remaining_ms: number } | { status: 'queued'; reason: string }
        >({ begin_read: { task, name, cost_usd } });
        if (turn.status === 'queued') return turn;
        await setTimeout(turn.wait_ms);
        const outcome = await within(Math.min(timeout_ms, turn.remaining_ms), attempt);
        if (!outcome) continue;
        await call({ end_read: { task, name } });
        return { status: 'read', value: outcome.value };
      }
    },

    async serveGate(options) {
      const gate = await nativeAsync(() => ledger.serveGate(jsonText('options', options)));
      const closed = gate.ended();
      return { url: gate.url, close: () => (gate.stop(), closed) };
    },
  };
}

function openLedger(configFile: string | undefined, settings: EvidenceOptions): Addon.Evidence {
  const { signal, onWait = process.emitWarning } = settings;
  const ledger = native(() => new addon.Evidence(configFile, environmentInput(settings), onWait));
  if (signal?.aborted) ledger.interrupt();
  signal?.addEventListener('abort', () => ledger.interrupt(), { once: true });
  return ledger;
}

/** Nothing, if `attempt` throws or is not done in time. */
async function within<T>(
  timeoutMs: number,
  attempt: (options: { signal: AbortSignal }) => T | Promise<T>,
): Promise<{ value: T } | undefined> {
  const [late, done] = [new AbortController(), new AbortController()];
  const deadline = setTimeout(timeoutMs, undefined, { signal: done.signal }).then(() => void late.abort());
  try {
    return await Promise.race([deadline, (async () => ({ value: await attempt({ signal: late.signal }) }))()]);
  } catch {
    return undefined;
  } finally {
    done.abort();
  }
}
