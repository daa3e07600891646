import type { Executor, HookPhase } from '../catalog.mts';

/** Plain JSON that identifies one context. Every callback gets its own copy. */
export interface Session {
  contextId: string;
  [key: string]: unknown;
}

export interface AttemptIdentity {
  runId: string;
  attemptId: string;
  testId: string;
}

export interface TaskPacket extends AttemptIdentity {
  revision: string;
  /** Counts from 1. */
  attempt: number;
  executor: Executor;
  /** Null for the `api` and `cli` executors, and when no context could be opened. */
  session: Session | null;
  prerequisites: string[];
  /** Verification leaves this empty. */
  steps: string[];
  /** Verification leaves this empty. */
  expectations: string[];
  instructions: string;
  evidence: string[];
}

export interface CallOptions {
  /** Aborts when the call's deadline passes or the run is cancelled. Cleanup has only its deadline. */
  signal: AbortSignal;
}

export interface HookContext {
  phase: HookPhase;
  runId: string;
  /** The section being entered or left, or the one that holds the test. */
  sectionId: string | null;
  /** Null in run and section hooks. */
  packet: TaskPacket | null;
  /** The packet's session, or null. */
  session: Session | null;
  /** The same object in every hook of a run. It reaches no probe and no report. */
  shared: Record<string, unknown>;
  signal: AbortSignal;
}

/** A hook fails by throwing, rejecting or missing its deadline. What it returns is ignored. */
export type HookFunction = (context: HookContext) => unknown;

export interface Outcome {
  status: 'passed' | 'failed' | 'blocked';
  /** Stays out of the report, since a worker's words could hold a secret. */
  summary?: string;
  /** The steps were begun, and nobody knows how far they got. Behind the evidence gate, they are not tried again. */
  outcomeUnknown?: boolean;
}

export interface Runtime {
  id: string;
  capabilities: {
    executors: Executor[];
    isolatedContexts: boolean;
    instructionHooks: boolean;
    evidence: string[];
    origins?: string[];
  };
  /** The context is used only if `fresh` is `true` and its id is new to the run. */
  openContext?(attempt: AttemptIdentity, options: CallOptions): Promise<{ session: Session; fresh: boolean }>;
  /** Gets the very object that `openContext` gave. */
  closeContext?(session: Session): Promise<void>;
  runInstruction?(instruction: string, context: HookContext): Promise<void>;
  captureEvidence?(
    packet: TaskPacket,
    kind: string,
    options: CallOptions,
  ): Promise<{ mediaType: string; bytes: Uint8Array }>;
  /** Carries out the steps in a normal run. */
  execute?(packet: TaskPacket, options: CallOptions): Promise<Outcome>;
}

/** Which callback an error came from. */
export interface ErrorSource {
  call: 'hook' | 'probe' | 'openContext' | 'closeContext' | 'captureEvidence' | 'execute' | 'unknown';
  testId?: string;
  phase?: HookPhase;
  hookId?: string;
  bindingId?: string;
}

export interface RunOptions {
  /** Cancels the run, which cleans up and then resolves. */
  signal?: AbortSignal;
  /** How many of a section's tests run at once. @default 1 */
  workers?: number;
  /** Gets each error that a callback throws, which no result includes. It may hold secrets: keep it private. */
  onError?(error: unknown, source: ErrorSource): void;
}

export interface WorkerReport {
  verdicts: { expectation: string; passed: boolean }[];
  summary?: string;
  /** Why what it said does not count. */
  problem?: string;
}

export interface AttemptReport {
  attemptId: string;
  /** `failed` blames the application; `blocked` blames set-up, support or cleanup. */
  status: Outcome['status'];
  /** The first thing that went wrong. */
  code?: string;
  message?: string;
  /** An `afterEach` or the closing of the context failed, so data may have been left behind. */
  cleanupFailed?: true;
  /** Each of those failures. */
  cleanupFailures?: { code: string; message: string }[];
  durationMs: number;
  evidence: { kind: string; mediaType: string; sha256: string }[];
  /** Origins that `chromiumRuntime` kept the attempt from reaching. */
  refusedOrigins?: string[];
  /** What the project file's worker said. Its summary is capped and redacted. */
  worker?: WorkerReport;
}

export interface RunReport {
  runId: string;
  /** `passed` and `failed` are the worker's word. */
  outcomes?: 'worker-reported';
  /** Each selected test passed, and no run hook, section hook, cleanup or delivery failed. */
  ok: boolean;
  cancelled: boolean;
  /** Why the run was cancelled. */
  interruption?: { code: string; message: string };
  /** Run and section hooks that failed. */
  failures: { phase: HookPhase; hookId: string; sectionId: string | null; code: string; message?: string }[];
  /** Destinations that could not be written. */
  undelivered?: string[];
  /** In execution order. A test that has no attempts says why in `code` and `message`. */
  tests: {
    testId: string;
    status: Outcome['status'] | 'skipped';
    flaky: boolean;
    code?: string;
    message?: string;
    attempts: AttemptReport[];
  }[];
}
