// Generated from the Rust types by `npm run build`. Do not edit.

export type Action = {
  task: Task;
  action: string;
  /**
   * The `n` of the idempotency key `<run_id>:<action>:<n>`. @default 1
   */
  sequence?: number;
  /**
   * Only their digest is kept.
   */
  arguments?: unknown;
  cost_usd?: number;
  /**
   * Whether it may be tried again once a status query has shown that it did not happen.
   */
  idempotent?: boolean;
  /**
   * One from `decide`. Without it, the authority is asked.
   */
  decision?: Envelope;
  /**
   * Refused unless it is within 30 seconds of the gate's own clock.
   */
  request_time?: string;
};

export type ActionOutcome<T> =
  | ({ status: 'held-for-human-review' } & Recorded<T>)
  | ({ status: 'in-outbox' } & Recorded<T>)
  | {
      status: 'already-completed';
      idempotency_key: string;
      record_id: string | null;
      receipt: string | null;
      result: T | null;
    }
  | ({ status: 'running' } & Unfinished)
  | ({ status: 'unknown' } & Unfinished)
  | ({ status: 'allowed' } & Unfinished)
  | ({ status: 'invalidated' } & Unfinished)
  | ({ status: 'queued' } & Unfinished)
  | {
      status: 'denied';
      reason: Denial;
      /**
       * Where to read on, if the task is revoked.
       */
      runbook?: string;
    };

/**
 * Whether the caller may carry out an action's effect.
 */
export type ActionStart = { admitted: { idempotency_key: string } } | { refused: ActionOutcome<never> };

export type Artifact = {
  name: string;
  sha256: Digest;
  /**
   * For an input: where it was, from the project's folder.
   */
  path?: string;
};

/**
 * What an audit found in one stretch of the chain.
 */
export type AuditStep = {
  /**
   * The number of the last entry that it checked. The next step starts after it.
   */
  checked: number;
  entries: number;
  problems: Array<LedgerProblem>;
};

export type BreachOptions = {
  task_id: string;
  /**
   * Where the finding is recorded. It is stored and shown, so it must not be a secret.
   */
  pointer: string;
};

export type BundleCheck = {
  /**
   * Consistent, which is not approved: a bundle is unsigned.
   */
  ok: boolean;
  failures: Array<Failure>;
};

/**
 * Each is a file's path.
 */
export type BundleFiles = { bundle: string; policy: string; artifact: string; contract: string };

export type DecisionOptions = {
  /**
   * JSON text, as an authority's command reads it from stdin.
   */
  request: string;
  /**
   * The path of the authority's copy of the policy.
   */
  policy: string;
  /**
   * The path of the authority's private key.
   */
  key: string;
};

export type DecisionSummary = {
  decision_id: string;
  idempotency_key: string;
  policy_version: string | number;
  issued_at: string;
};

/**
 * Why the gate did not let an action start.
 */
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
  | 'store-unavailable'
  | 'key-withdrawn';

/**
 * Shown and serialised as 64 lower-case hex digits.
 */
export type Digest = string;

export type EnrolOptions = {
  name: string;
  role: Role;
  /**
   * The path of the principal's public key.
   */
  public_key: string;
  /**
   * The path of the owner's private key.
   */
  owner_key: string;
};

export type Enrolled = { name: string; role: Role; key_id: Digest };

export type Envelope = { payloadType: string; payload: string; signatures: Array<Signature> };

export type EvaluateOptions = {
  task_file: string;
  /**
   * In place of the task file's.
   */
  run_id?: string;
  /**
   * Runs under the replay grant, as a revoked task may.
   */
  replay?: boolean;
};

export type Evaluation = {
  task_id: string;
  run_id: string;
  evaluation_id: string;
  artifact_sha256: Digest;
  contract_sha256: Digest;
  configuration: Label;
  corpus: Label;
  runner: Label;
  original_pass: boolean;
  /**
   * How many repeats passed.
   */
  repeat_runs: number;
  mutant_killed: boolean;
  security_pass: boolean;
  /**
   * How many tests the original run executed.
   */
  tests_executed?: number;
  /**
   * The name of the security check.
   */
  security_check?: string;
};

export type EvaluationOutcome = {
  /**
   * The path of the private log, if the gate admitted the evaluation.
   */
  log?: string;
} & (
  | ({ status: 'held-for-human-review' } & Recorded<EvaluationResult>)
  | ({ status: 'in-outbox' } & Recorded<EvaluationResult>)
  | {
      status: 'already-completed';
      idempotency_key: string;
      record_id: string | null;
      receipt: string | null;
      result: EvaluationResult | null;
    }
  | ({ status: 'running' } & Unfinished)
  | ({ status: 'unknown' } & Unfinished)
  | ({ status: 'allowed' } & Unfinished)
  | ({ status: 'invalidated' } & Unfinished)
  | ({ status: 'queued' } & Unfinished)
  | {
      status: 'denied';
      reason: Denial;
      /**
       * Where to read on, if the task is revoked.
       */
      runbook?: string;
    }
);

export type EvaluationResult = { passed: boolean; evaluation: Evaluation };

/**
 * Why a call to the evidence chain failed.
 */
export type EvidenceErrorCode =
  | 'INVALID_REQUEST'
  | 'INVALID_PROJECT'
  | 'LIMIT_EXCEEDED'
  | 'INTERRUPTED'
  | 'NOT_AUTHENTIC'
  | 'REVIEW_REFUSED'
  | 'LEDGER_UNAVAILABLE'
  | 'LEDGER_NEWER';

/**
 * An entry of the gate's log. Its other fields depend on its kind.
 */
export type EvidenceEvent = { at: string; kind: string } & Record<string, unknown>;

export type EvidenceInitOptions = {
  actor: string;
  reviewer: string;
  /**
   * What the actor may evaluate on, with these variables and origins.
   */
  resource: string;
  env: Array<string>;
  origins: Array<string>;
  /**
   * For the keys. By default a folder in `~/.readyproof/keys` with the project's name.
   */
  folder?: string;
};

export type EvidenceInitResult = {
  written: Array<string>;
  keys: string;
  trust_root: string;
  /**
   * The folder has a project file, whose runs now pass the gate.
   */
  gates_runs: boolean;
};

export type EvidenceReportOptions = {
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
  /**
   * Where to write the page. @default `.readyproof/evidence.html`
   */
  output?: string;
};

/**
 * Each is a file's path.
 */
export type ExportFiles = {
  export: string;
  /**
   * The owner's public key.
   */
  trust_root: string;
  /**
   * A file that must be the record's artifact.
   */
  artifact?: string;
  /**
   * Your own copy of the registry, whose withdrawals then count too.
   */
  principals?: string;
  /**
   * A new folder, to write the record's artifacts in. The export must have been made for review.
   */
  files?: string;
};

export type ExportOptions = {
  record_id: string;
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
  /**
   * Adds the artifacts, so that the record can be reviewed from the export alone.
   */
  for_review?: boolean;
};

export type Failure = { code: FailureCode; message: string };

export type FailureCode =
  | 'SCHEMA'
  | 'POLICY_INVALID'
  | 'AMBIGUOUS_JSON'
  | 'TASK_MISMATCH'
  | 'RUN_MISMATCH'
  | 'DECISION_MISMATCH'
  | 'EVALUATION_MISMATCH'
  | 'CONFIGURATION_MISMATCH'
  | 'ARTIFACT_MISMATCH'
  | 'CONTRACT_MISMATCH'
  | 'DECISION_DENIED'
  | 'IDENTITY_NOT_GRANTED'
  | 'SCOPE_NOT_GRANTED'
  | 'POLICY_STALE'
  | 'DECISION_NOT_YET_ISSUED'
  | 'DECISION_EXPIRED'
  | 'DEADLINE_PASSED'
  | 'IDEMPOTENCY_UNBOUND'
  | 'ORIGINAL_FAILED'
  | 'REPEATS_TOO_FEW'
  | 'MUTANT_SURVIVED'
  | 'SECURITY_FAILED'
  | 'NO_TESTS_EXECUTED'
  | 'RECEIPT_MISSING'
  | 'REVIEWER_MISSING'
  | 'SELF_REVIEW'
  | 'RUN_FAILED';

/**
 * A record that has been signed and kept.
 */
export type Filed = {
  record_id: string;
  record_sha256: Digest;
  /**
   * Null while it waits in the outbox, where it cannot be reviewed.
   */
  receipt: string | null;
};

export type GateOptions = {
  task: Task;
  /**
   * The bearer token that the harness must send.
   */
  token: string;
  /**
   * On 127.0.0.1. By default any free one.
   */
  port?: number;
};

export type ImportOptions = {
  /**
   * The path of a review that was signed from an export.
   */
  file: string;
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
};

/**
 * All that is kept of a breach. It has no arguments, output or secrets.
 */
export type Incident = {
  id: string;
  task_id: string;
  at: string;
  pointer: string;
  last_keys: Array<string>;
  runbook: string;
};

export type KeyOptions = { name: string; folder: string };

/**
 * The paths of a new key's two files, and its id.
 */
export type KeyPair = { private_key: string; public_key: string; key_id: Digest };

export type KeyState = 'unclaimed' | 'running' | 'unknown' | 'completed' | 'not-executed' | 'allowed';

export type KeyStatus = {
  idempotency_key: string;
  state: KeyState;
  /**
   * The number of its latest claim.
   */
  claim: number | null;
  record_id: string | null;
  /**
   * Null until the record is in the store.
   */
  receipt: string | null;
  result: unknown;
};

/**
 * A name, a version number or a description. Two are the same only if they are equal as JSON.
 */
export type Label = string | number | object;

/**
 * Something in the ledger or the registry that is not authentic.
 */
export type LedgerProblem = {
  /**
   * Null unless it is about one record.
   */
  record_id: string | null;
  problem: string;
};

export type ListOptions = {
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
  task_id?: string;
  status?: ReviewStatus;
  /**
   * The `next` of the page before. Without it, the page ends with the latest record.
   */
  before?: number;
  /**
   * At most 1000. @default 50
   */
  limit?: number;
};

export type MoveOptions = {
  /**
   * A `postgres://` URL, which may use `${NAME}`.
   */
  to: string;
};

export type Moved = {
  /**
   * The database's host, port and name.
   */
  address: string;
  /**
   * Records and reviews.
   */
  entries: number;
};

/**
 * These need no project.
 */
export type OfflineOperation =
  | { check: BundleFiles }
  | { schema: Record<symbol, never> }
  | { init: EvidenceInitOptions }
  | { keygen: KeyOptions }
  | { decide: DecisionOptions }
  | { verify: ExportFiles }
  | { verify_allowing_held: ExportFiles }
  | { review: { export: string; review: ReviewOptions } };

export type Operation =
  | { enrol: EnrolOptions }
  | { decide: Action }
  | { admit: Action }
  | { abandon: { idempotency_key: string } }
  | { status: { idempotency_key: string } }
  | { claim_to_resolve: { idempotency_key: string } }
  | { resolve: { idempotency_key: string; claim: number; executed: boolean | null } }
  | { resolve_by_command: { idempotency_key: string; command: Array<string> } }
  | { begin_read: ReadOptions }
  | { end_read: { task: Task; name: string } }
  | { evaluate: EvaluateOptions }
  | { queue: Record<symbol, never> }
  | { events: Record<symbol, never> }
  | { reconcile: Record<symbol, never> }
  | { breach: BreachOptions }
  | { resume: ResumeOptions }
  | { withdraw: WithdrawOptions }
  | { move: MoveOptions };

/**
 * What became of the scenarios of a gated run.
 */
export type Outcomes = { reported_by: Reporter; review_ids: Array<string>; scenarios: Array<RecordedScenario> };

export type QueueEntry = {
  kind: QueueKind;
  /**
   * The name of a read, the idempotency key of an action, the id of a record, or why the ledger is down.
   */
  subject: string;
  /**
   * Not for a record.
   */
  task_id?: string;
  /**
   * Only for a read.
   */
  run_id?: string;
  /**
   * Only for a read.
   */
  attempts?: number;
  reason: QueueReason;
};

export type QueueKind = 'read' | 'action' | 'record' | 'ledger';

/**
 * Why something waits for a person.
 */
export type QueueReason =
  | 'attempts-exhausted'
  | 'deadline-passed'
  | 'budget-exhausted'
  | 'unknown'
  | 'in-outbox'
  | 'never-filed'
  | 'unavailable';

export type ReadOptions = {
  task: Task;
  /**
   * Attempts are counted for each name in each run.
   */
  name: string;
  /**
   * Of each attempt.
   */
  cost_usd?: number;
  /**
   * For each attempt. @default 30000
   */
  timeout_ms?: number;
};

/**
 * What a reader is to do next.
 */
export type ReadTurn = { status: 'attempt'; timeout_ms: number } | { status: 'queued'; reason: QueueReason };

export type RecordKind = 'evaluation' | 'replay' | 'scenario-run' | 'action';

export type RecordOptions = {
  record_id: string;
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
  /**
   * A new folder, to write the record's artifacts in.
   */
  files?: string;
};

export type RecordPage = {
  /**
   * The oldest first.
   */
  records: Array<StoredRecord>;
  problems: Array<LedgerProblem>;
  /**
   * The `before` for the page of older records. Null if there are none.
   */
  next: number | null;
};

export type RecordStatus = 'held-for-human-review' | 'approved' | 'rejected';

/**
 * An action that ran now, and has its record.
 */
export type Recorded<T> = {
  result: T;
  /**
   * Why the record holds `null` in place of `result`.
   */
  error?: unknown;
  record_id: string;
  record_sha256: Digest;
  /**
   * Null while it waits in the outbox, where it cannot be reviewed.
   */
  receipt: string | null;
};

export type RecordedScenario = {
  test_id: string;
  status: RecordedStatus;
  review_id: string;
  /**
   * One for each attempt that the gate admitted.
   */
  idempotency_keys: Array<string>;
};

export type RecordedStatus = 'passed' | 'failed' | 'blocked' | 'skipped' | 'not-ready';

/**
 * On whose word the outcomes rest.
 */
export type Reporter = 'worker' | 'readyproof';

export type ResumeOptions = {
  task_id: string;
  /**
   * The record id of a passing replay that began after the incident.
   */
  replay: string;
  /**
   * The path of the owner's private key.
   */
  owner_key: string;
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
};

/**
 * What a reviewer signed about a record.
 */
export type Review = {
  record_id: string;
  record_sha256: Digest;
  status: ReviewStatus;
  reviewer: string;
  reviewed_at: string;
  note: string | null;
};

/**
 * These need a project, or only the URL of a shared ledger.
 */
export type ReviewOperation =
  | { list: ListOptions }
  | { records: Trust }
  | { audit: { trust_root: string; after: number } }
  | { record: RecordOptions }
  | { review: ReviewOptions }
  | { import_review: ImportOptions }
  | { export: ExportOptions }
  | { report: EvidenceReportOptions };

export type ReviewOptions = {
  record_id: string;
  status: 'approved' | 'rejected';
  /**
   * The `record_sha256` of what the reviewer looked at.
   */
  digest: Digest;
  /**
   * Signed with the review.
   */
  note?: string;
  /**
   * The path of the reviewer's private key.
   */
  key: string;
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
};

export type ReviewStatus = 'held-for-human-review' | 'approved' | 'rejected';

export type Role = 'authority' | 'actor' | 'reviewer';

export type Signature = {
  /**
   * Written for other verifiers. It is not signed, so it is never read.
   */
  keyid: string;
  sig: string;
};

/**
 * A record in the store, whose receipt and artifacts have been checked too.
 */
export type StoredRecord = {
  review_ready: boolean;
  /**
   * What keeps it from being approved.
   */
  obstacles: Array<string>;
  receipt: string;
  /**
   * For an evaluation, what `checkBundle` takes.
   */
  bundle: object | null;
  record_id: string;
  record_sha256: Digest;
  kind: RecordKind;
  status: RecordStatus;
  failures: Array<Failure>;
  task: Task;
  actor: string;
  authority: string;
  decisions: Array<DecisionSummary>;
  artifacts: Array<Artifact>;
  review: Review | null;
  evaluation?: Evaluation;
  outcomes?: Outcomes;
  /**
   * The keys that signed part of it, and have been withdrawn since.
   */
  withdrawn_keys?: Array<WithdrawnKey>;
};

export type Task = {
  task_id: string;
  run_id: string;
  kind: string;
  resource: string;
  contract_sha256: Digest;
  /**
   * Each is a name, `@`, and a SHA-256 digest.
   */
  context_refs: Array<string>;
  deadline: string;
  budget_usd: number;
  configuration: string | object;
};

export type Trust = {
  /**
   * The path of the owner's public key.
   */
  trust_root: string;
};

/**
 * An action that has no result.
 */
export type Unfinished = { idempotency_key?: string; message?: string; error?: unknown };

/**
 * A chain whose signatures have been checked.
 */
export type VerifiedRecord = {
  record_id: string;
  record_sha256: Digest;
  kind: RecordKind;
  status: RecordStatus;
  failures: Array<Failure>;
  task: Task;
  actor: string;
  authority: string;
  decisions: Array<DecisionSummary>;
  artifacts: Array<Artifact>;
  review: Review | null;
  evaluation?: Evaluation;
  outcomes?: Outcomes;
  /**
   * The keys that signed part of it, and have been withdrawn since.
   */
  withdrawn_keys?: Array<WithdrawnKey>;
};

export type WithdrawOptions = {
  /**
   * The principal's name, or the key's id if that name has several keys.
   */
  name: string;
  /**
   * It is signed and shown, so it must not be a secret.
   */
  reason?: string;
  /**
   * The path of the owner's private key.
   */
  owner_key: string;
};

export type WithdrawnKey = { name: string; key_id: Digest; withdrawn_at: string; reason: string | null };
