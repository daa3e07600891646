// The types that have functions in them. All others are generated from the Rust types.
// Field names are those of the bundle, so one name serves in files, code and output.
import type * as Generated from '../generated/evidence.mts';
import type { Action, ActionOutcome, Envelope, KeyStatus, StoredRecord } from '../generated/evidence.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';

export interface WaitOptions {
  /** Told when a call waits for a database that another process has locked. By default that is a process warning. */
  onWait?(line: string): void;
  /** Ends such waits. The call rejects with `INTERRUPTED`. */
  signal?: AbortSignal;
}

export interface EvidenceOptions extends EnvironmentOptions, WaitOptions {}

export interface AuditResult {
  ok: boolean;
  entries: number;
  problems: Generated.LedgerProblem[];
}

export interface EvidenceStore {
  /** A page of the latest records that match. What is not authentic is among its `problems`. */
  list(options: Generated.ListOptions): Promise<Generated.RecordPage>;
  /** Every record at once. It rejects with `NOT_AUTHENTIC` if anything in the ledger is not. */
  records(options: Generated.Trust): Promise<StoredRecord[]>;
  /** Checks every receipt, signature and artifact. */
  audit(
    options: Generated.Trust,
    onProgress?: (progress: { checked: number; entries: number }) => void,
  ): Promise<AuditResult>;
  record(options: Generated.RecordOptions): Promise<StoredRecord>;
  review(options: Generated.ReviewOptions): Promise<StoredRecord>;
  /** Takes a review from `reviewExport`. */
  importReview(options: Generated.ImportOptions): Promise<StoredRecord>;
  /** One DSSE envelope to a line. */
  export(options: Generated.ExportOptions): Promise<string>;
  /** Writes an HTML page, and gives its path. */
  report(options: Generated.EvidenceReportOptions): Promise<string>;
}

export interface EvidenceChain extends EvidenceStore {
  enrol(options: Generated.EnrolOptions): Promise<Generated.Enrolled>;
  /** Obtains a decision without using it. Null if the authority is unavailable. */
  decide(action: Action): Promise<Envelope | null>;
  /** Calls `effect` at most once for a key, and records what it returns. If it throws, the outcome is `unknown`. */
  perform<Result>(
    action: Action,
    effect: (idempotencyKey: string) => Result | Promise<Result>,
  ): Promise<ActionOutcome<Result>>;
  status(idempotencyKey: string): Promise<KeyStatus>;
  /** `query` asks the application whether the action happened. Anything but a boolean leaves it `unknown`. */
  resolve(idempotencyKey: string, query: (idempotencyKey: string) => boolean | Promise<boolean>): Promise<KeyStatus>;
  /** Tries three times in all, across restarts, and then leaves it in the manual queue. */
  read<Value>(
    options: Generated.ReadOptions,
    attempt: (options: { signal: AbortSignal }) => Value | Promise<Value>,
  ): Promise<{ status: 'read'; value: Value } | { status: 'queued'; reason: Generated.QueueReason }>;
  evaluate(options: Generated.EvaluateOptions): Promise<Generated.EvaluationOutcome>;
  queue(): Promise<Generated.QueueEntry[]>;
  events(): Promise<Generated.EvidenceEvent[]>;
  /** Moves the outbox into the store, and gives the ids of what it moved. */
  reconcile(): Promise<string[]>;
  breach(options: Generated.BreachOptions): Promise<Generated.Incident>;
  resume(options: Generated.ResumeOptions): Promise<void>;
  /** Signs that a key may sign nothing new. What it has signed still verifies. */
  withdraw(options: Generated.WithdrawOptions): Promise<Generated.WithdrawnKey>;
  /** Moves a local ledger into an empty PostgreSQL database, and closes the local one. */
  move(options: Generated.MoveOptions): Promise<Generated.Moved>;
  /** Serves the gate as a hooks backend for `tool.before`, until it is closed. */
  serveGate(options: Generated.GateOptions): Promise<{ url: string; close(): Promise<void> }>;
}
