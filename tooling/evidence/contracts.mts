// Field names are those of the bundle, so one name serves in files, code and output.

export interface Task {
  task_id: string;
  run_id: string;
  kind: string;
  resource: string;
  contract_sha256: string;
  context_refs: string[];
  deadline: string;
  budget_usd: number;
  configuration: string | object;
}

export interface Envelope {
  payloadType: string;
  payload: string;
  signatures: { keyid: string; sig: string }[];
}

export interface Action {
  task: Task;
  action: string;
  /** The `n` of the idempotency key `<run_id>:<action>:<n>`. @default 1 */
  sequence?: number;
  /** Only their digest is kept. */
  arguments?: unknown;
  cost_usd?: number;
  /** Whether it may be tried again once a status query has shown that it did not happen. */
  idempotent?: boolean;
  /** One from `decide`. Without it, the authority is asked. */
  decision?: Envelope;
  /** Refused unless it is within 30 seconds of the gate's own clock. */
  request_time?: string;
}

export type Denial =
  | 'unavailable'
  | 'invalid-decision'
  | 'not-granted'
  | 'policy-changed'
  | 'not-yet-valid'
  | 'expired'
  | 'backdated'
  | 'deadline-passed'
  | 'budget-exhausted'
  | 'revoked'
  | 'unresolved'
  | 'conflict'
  | 'not-idempotent'
  | 'store-unavailable';

export type ActionOutcome<Result> =
  | {
      status: 'held-for-human-review' | 'in-outbox';
      record_id: string;
      record_sha256: string;
      receipt: string | null;
      result: Result;
      /** Why the record holds `null` in place of `result`. */
      error?: unknown;
    }
  | {
      status: 'already-completed';
      idempotency_key: string;
      record_id: string | null;
      receipt: string | null;
      result: Result | null;
    }
  | {
      status: 'running' | 'unknown' | 'allowed' | 'invalidated' | 'queued';
      idempotency_key?: string;
      message?: string;
      error?: unknown;
    }
  | { status: 'denied'; reason: Denial; runbook?: string };

export interface KeyStatus {
  idempotency_key: string;
  state: 'unclaimed' | 'running' | 'unknown' | 'completed' | 'not-executed' | 'allowed';
  /** The number of its latest claim. */
  claim: number | null;
  record_id: string | null;
  receipt: string | null;
  result: unknown;
}

export interface Evaluation {
  evaluation_id: string;
  artifact_sha256: string;
  original_pass: boolean;
  repeat_runs: number;
  mutant_killed: boolean;
  security_pass: boolean;
  tests_executed?: number;
  security_check?: string;
}

export interface Failure {
  code: string;
  message: string;
}

/** A chain whose signatures have been checked. */
export interface VerifiedRecord {
  record_id: string;
  record_sha256: string;
  kind: 'evaluation' | 'replay' | 'scenario-run' | 'action';
  status: 'held-for-human-review' | 'approved' | 'rejected';
  failures: Failure[];
  task: Task;
  actor: string;
  authority: string;
  decisions: { decision_id: string; idempotency_key: string; policy_version: string | number; issued_at: string }[];
  artifacts: { name: string; sha256: string; path?: string }[];
  evaluation?: Evaluation;
  outcomes?: { review_ids: string[]; scenarios: { test_id: string; status: string; idempotency_keys: string[] }[] };
  review: { reviewer: string; reviewed_at: string; note: string | null } | null;
}

/** A record in the store, whose receipt and artifacts have been checked too. */
export interface StoredRecord extends VerifiedRecord {
  receipt: string;
  review_ready: boolean;
  /** What keeps it from being approved. */
  obstacles: string[];
  /** For an evaluation, what `checkBundle` takes. */
  bundle: object | null;
}

export interface QueueEntry {
  kind: 'read' | 'action' | 'record';
  subject: string;
  reason: string;
  task_id?: string;
}

export interface Incident {
  task_id: string;
  at: string;
  pointer: string;
  last_keys: string[];
  runbook: string;
}

/** The path of the owner's public key. */
export interface Trust {
  trust_root: string;
}

export interface EvidenceChain {
  enrol(options: {
    name: string;
    role: 'authority' | 'actor' | 'reviewer';
    public_key: string;
    owner_key: string;
  }): Promise<{ name: string; role: string; key_id: string }>;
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
    options: { task: Task; name: string; cost_usd?: number; timeout_ms?: number },
    attempt: (options: { signal: AbortSignal }) => Value | Promise<Value>,
  ): Promise<{ status: 'read'; value: Value } | { status: 'queued'; reason: string }>;
  evaluate(options: {
    task_file: string;
    run_id?: string;
    replay?: boolean;
  }): Promise<ActionOutcome<{ passed: boolean; evaluation: Evaluation }> & { log?: string }>;
  queue(): Promise<QueueEntry[]>;
  events(): Promise<({ at: string; kind: string } & Record<string, unknown>)[]>;
  /** Moves the outbox into the store, and gives the ids of what it moved. */
  reconcile(): Promise<string[]>;
  breach(options: { task_id: string; pointer: string }): Promise<Incident>;
  resume(options: { task_id: string; replay: string; owner_key: string } & Trust): Promise<void>;
  records(options: Trust): Promise<StoredRecord[]>;
  record(options: { record_id: string } & Trust): Promise<StoredRecord>;
  review(
    options: { record_id: string; status: 'approved' | 'rejected'; digest: string; key: string; note?: string } & Trust,
  ): Promise<StoredRecord>;
  /** One DSSE envelope to a line. */
  export(options: { record_id: string } & Trust): Promise<string>;
  /** Writes an HTML page, and gives its path. */
  report(options: { output?: string } & Trust): Promise<string>;
  /** Serves the gate as a hooks backend for `tool.before`, until it is closed. */
  serveGate(options: { task: Task; token: string; port?: number }): Promise<{ url: string; close(): Promise<void> }>;
}
