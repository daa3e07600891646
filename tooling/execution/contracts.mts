// The types that hold functions or signals. The plain data is generated from Rust.
import type { Capabilities, HookPhase, OutcomeStatus, Session, TaskPacket } from '../generated/testing.mts';

export type { AttemptReport, RunReport, Session, TaskPacket, WorkerReport } from '../generated/testing.mts';

export type AttemptIdentity = Pick<TaskPacket, 'runId' | 'attemptId' | 'testId'>;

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
/** What a need's `function` step is called with. The object that it returns gives the need values. */
export interface NeedContext extends Pick<HookContext, 'packet' | 'session' | 'shared' | 'signal'> {
  /** By need, with the need's own under `self`. Secrets are among them. */
  values: Record<string, Record<string, string>>;
}

export type HookFunction = (context: HookContext) => unknown;

export interface Outcome {
  status: OutcomeStatus;
  /** Stays out of the report, since a worker's words could hold a secret. */
  summary?: string;
  /** The steps were begun, and nobody knows how far they got. Behind the evidence gate, they are not tried again. */
  outcomeUnknown?: boolean;
}

export interface Runtime {
  id: string;
  capabilities: Capabilities & { origins?: string[] };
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
  call: 'hook' | 'function' | 'probe' | 'openContext' | 'closeContext' | 'captureEvidence' | 'execute' | 'unknown';
  testId?: string;
  phase?: HookPhase;
  hookId?: string;
  bindingId?: string;
}

export interface RunOptions {
  /** Cancels the run, which cleans up and then resolves. */
  signal?: AbortSignal;
  /** How many tests run at once. @default 1 */
  workers?: number;
  /** Gets each error that a callback throws, which no result includes. It may hold secrets: keep it private. */
  onError?(error: unknown, source: ErrorSource): void;
}
