import { nativeAsync } from '../core/addon.mts';
import { jsonText } from '../core/json.mts';
import type * as Generated from '../generated/evidence.mts';
import { perform, read, resolve } from './callbacks.mts';
import type { EvidenceChain, EvidenceOptions, EvidenceStore, WaitOptions } from './contracts.mts';
import { askOffline, call, openLedger, openRemoteLedger } from './ledger.mts';
import { reviewing } from './reviewing.mts';

export type {
  Action,
  ActionOutcome,
  Denial,
  Envelope,
  Evaluation,
  Failure,
  Incident,
  KeyStatus,
  QueueEntry,
  RecordPage,
  StoredRecord,
  Task,
  Trust,
  VerifiedRecord,
} from '../generated/evidence.mts';
export type { AuditResult, EvidenceChain, EvidenceOptions, EvidenceStore } from './contracts.mts';

/** Each option is a file's path. `ok` means consistent, not approved: a bundle is unsigned. */
export function checkBundle(files: Generated.BundleFiles): Generated.BundleCheck {
  return askOffline<Generated.BundleCheck>({ check: files }).value;
}

export function bundleSchema(): object {
  return askOffline<object>({ schema: {} }).value;
}

/** Writes `NAME.pem` and `NAME.pub.pem` in `folder`. It never overwrites. */
export function generateKey(options: Generated.KeyOptions): Generated.KeyPair {
  return askOffline<Generated.KeyPair>({ keygen: options }).value;
}

/** What an authority does: signs an allow or a deny for the JSON text of a request. */
export function signDecision(options: Generated.DecisionOptions): Generated.Envelope {
  return askOffline<Generated.Envelope>({ decide: options }).value;
}

/** Needs no project and no network. It throws `NOT_AUTHENTIC` unless every signature leads to the trust root. */
export function verifyExport(files: Generated.ExportFiles): Generated.VerifiedRecord {
  return askOffline<Generated.VerifiedRecord>({ verify: files }).value;
}

/** Signs a review of the record in an export. Save it as JSON, for `importReview`. */
export function reviewExport({
  export: file,
  ...review
}: Generated.ReviewOptions & { export: string }): Generated.Envelope {
  return askOffline<Generated.Envelope>({ review: { export: file, review } }).value;
}

/** A shared ledger, for a reviewer who has its `postgres://` URL and no project. */
export function openStore(url: string, settings: WaitOptions = {}): EvidenceStore {
  return reviewing(openRemoteLedger(url, settings));
}

/** `configFile` has the `evidence` block: by default `evidence.yaml`, or else `readyproof.yaml`. */
export function openEvidence(configFile?: string, settings: EvidenceOptions = {}): EvidenceChain {
  const ledger = openLedger(configFile, settings);
  return {
    ...reviewing(ledger),
    enrol: (options) => call(ledger, { enrol: options }),
    decide: (action) => call(ledger, { decide: action }),
    perform: (action, effect) => perform(ledger, action, effect),
    status: (key) => call(ledger, { status: { idempotency_key: key } }),
    resolve: (key, query) => resolve(ledger, key, query),
    read: (options, attempt) => read(ledger, options, attempt),
    evaluate: (options) => call(ledger, { evaluate: options }),
    queue: () => call(ledger, { queue: {} }),
    events: () => call(ledger, { events: {} }),
    reconcile: () => call(ledger, { reconcile: {} }),
    breach: (options) => call(ledger, { breach: options }),
    withdraw: (options) => call(ledger, { withdraw: options }),
    move: (options) => call(ledger, { move: options }),

    async resume(options) {
      await call(ledger, { resume: options });
    },

    async serveGate(options) {
      const gate = await nativeAsync(() => ledger.serveGate(jsonText('options', options)));
      const closed = gate.ended();
      function close(): Promise<void> {
        gate.stop();
        return closed;
      }
      return { url: gate.url, close };
    },
  };
}
