// Generated from the Rust types by `npm run build`. Do not edit.

/**
 * What the process is asked to do. Its JSON is the last argument.
 */
export type AgentJob = {
  command: 'verify' | 'run';
  options: object;
  /**
   * The scenario of an attempt.
   */
  testId: string | null;
};

/**
 * One approval, and the scenarios of a batch that it still covers.
 */
export type ApprovalDecision = {
  /**
   * As it was given, with the review ID that the batch had then.
   */
  approval: SupportApproval;
  approvedAt: string;
  baseUrlPattern: string | null;
  testIds: Array<string>;
};

/**
 * Why an attempt was made.
 */
export type AttemptPurpose = 'performance' | 'replay' | 'confirmation' | 'control';

export type AttemptReport = {
  attemptId: string;
  status: OutcomeStatus;
  /**
   * The first thing that went wrong.
   */
  code?: string;
  message?: string;
  /**
   * An `afterEach` or the closing of the context failed, so data may have been left behind.
   */
  cleanupFailed?: true;
  /**
   * Each of those failures.
   */
  cleanupFailures?: Array<Problem>;
  durationMs: number;
  evidence: Array<EvidenceRecord>;
  /**
   * Origins that `chromiumRuntime` kept the attempt from reaching.
   */
  refusedOrigins?: Array<string>;
  /**
   * What the project file's worker said. Its summary is capped and redacted.
   */
  worker?: WorkerReport;
};

/**
 * HTTP Basic credentials for one origin.
 */
export type BasicAuth = {
  /**
   * Such as `https://staging.example.com`. Scheme, host and port must all match.
   */
  origin: string;
  username: string;
  password: string;
};

export type BatchStatus = {
  name: string;
  review: SupportReview;
  /**
   * Null unless every scenario is approved. It is the latest of `decisions`, with the custom integrations of all.
   */
  approval: SupportApproval | null;
  approvedAt: string | null;
  /**
   * The approvals that still stand, from the oldest.
   */
  decisions: Array<ApprovalDecision>;
  /**
   * The ids of the scenarios that have no current approval.
   */
  unapproved: Array<string>;
  /**
   * When the oldest observations that still count were begun.
   */
  observedAt: string | null;
  /**
   * What has changed for the unapproved scenarios since their last approval, such as `refund-order: steps`.
   */
  changes: Array<string>;
};

export type BindingKind = 'authentication' | 'fixture' | 'lifecycle' | 'action' | 'environment' | 'lookup' | 'cleanup';

/**
 * Why the browser did not start, or a call on a page did not succeed.
 */
export type BrowserErrorCode =
  | 'INVALID_REQUEST'
  | 'BROWSER_NOT_FOUND'
  | 'BROWSER_LAUNCH_FAILED'
  | 'BROWSER_LOST'
  | 'CONTEXT_CLOSED'
  | 'NAVIGATION_REFUSED'
  | 'REQUEST_REFUSED'
  | 'PAGE_CLOSED'
  | 'PAGE_CRASHED'
  | 'PAGE_FAILED'
  | 'PAGE_TIMEOUT';

/**
 * The error of a call. Like a callback's, it may hold a secret, so no report gets it.
 */
export type BuiltInError = { method: RuntimeMethod; testId: string; code: BrowserErrorCode | null; message: string };

export type Call =
  | {
      call: 'hook';
      hookId: string;
      action: HookAction;
      phase: HookPhase;
      runId: string;
      sectionId: string | null;
      packet: TaskPacket | null;
    }
  | { call: 'openContext'; packet: TaskPacket }
  | { call: 'closeContext'; packet: TaskPacket }
  | { call: 'captureEvidence'; packet: TaskPacket; kind: string }
  | { call: 'execute'; packet: TaskPacket }
  | { call: 'probe'; packet: TaskPacket; binding: SupportBinding }
  | ({ call: 'function' } & FunctionCall)
  | { call: 'onError'; error: BuiltInError };

export type Capabilities = {
  executors: Array<Executor>;
  isolatedContexts: boolean;
  instructionHooks: boolean;
  evidence: Array<string>;
};

/**
 * Each level runs its own tests and then its sections, both in array order.
 */
export type Catalog = {
  /**
   * @default 'continue'
   */
  failurePolicy?: FailurePolicy;
  sections?: Array<Section>;
  tests: Array<CatalogTest>;
  title?: string;
  file?: string;
  tags?: Array<string>;
  components?: Array<string>;
  levels?: Array<string>;
  /**
   * @default 'browser'
   */
  executor?: Executor;
  instructions?: string;
  /**
   * What every attempt has to capture, such as `screenshot`.
   */
  evidence?: Array<string>;
  /**
   * @default 0
   */
  retries?: number;
  /**
   * The deadline of one hook, probe or runtime call. @default 30000
   */
  timeoutMs?: number;
  /**
   * The deadline of a scenario's steps. @default 600000
   */
  executionTimeoutMs?: number;
  /**
   * Folders for a normal run's report and evidence, relative to the working directory.
   */
  destinations?: Array<string>;
  hooks?: { [key in HookPhase]?: Array<Hook> };
  /**
   * The names of needs that a project file declares. Only a project can run a test that has any.
   */
  needs?: Array<string>;
  /**
   * Its steps change nothing, so its checks are not expected to fail without them. @default false
   */
  readOnly?: boolean;
};

export type CatalogTest = {
  id: string;
  revision: string;
  section?: string;
  prerequisites?: Array<string>;
  steps: Array<string>;
  expectations: Array<string>;
  title?: string;
  file?: string;
  tags?: Array<string>;
  components?: Array<string>;
  levels?: Array<string>;
  /**
   * @default 'browser'
   */
  executor?: Executor;
  instructions?: string;
  /**
   * What every attempt has to capture, such as `screenshot`.
   */
  evidence?: Array<string>;
  /**
   * @default 0
   */
  retries?: number;
  /**
   * The deadline of one hook, probe or runtime call. @default 30000
   */
  timeoutMs?: number;
  /**
   * The deadline of a scenario's steps. @default 600000
   */
  executionTimeoutMs?: number;
  /**
   * Folders for a normal run's report and evidence, relative to the working directory.
   */
  destinations?: Array<string>;
  hooks?: { [key in HookPhase]?: Array<Hook> };
  /**
   * The names of needs that a project file declares. Only a project can run a test that has any.
   */
  needs?: Array<string>;
  /**
   * Its steps change nothing, so its checks are not expected to fail without them. @default false
   */
  readOnly?: boolean;
};

export type CheckRecord = {
  /**
   * The step, as a recording has it.
   */
  check: string;
  held: boolean;
  seen: string;
  /**
   * It is from a `check` block of the scenario.
   */
  isAuthors: boolean;
  screenshot?: EvidenceRecord;
};

export type ChromiumOptions = {
  /**
   * Without it, `READYPROOF_CHROMIUM` is used, and then PATH and the usual places are searched.
   */
  executablePath?: string;
  /**
   * All that pages may reach: origins, `https://*.example.com`, or `loopback`.
   * @default ['loopback']
   */
  origins?: Array<string>;
  /**
   * The deadline of one page call. @default 15000
   */
  pageTimeoutMs?: number;
  /**
   * The only folder that `upload` takes files from. Without it, nothing can be uploaded.
   */
  files?: string;
  /**
   * A PEM file of private certificate authorities to trust.
   */
  caFile?: string;
  basicAuth?: Array<BasicAuth>;
  /**
   * Without it, the window is 1280 by 720.
   */
  viewport?: Viewport;
  /**
   * A language tag, such as `de-DE`.
   */
  locale?: string;
  /**
   * An IANA name, such as `Europe/Berlin`.
   */
  timeZone?: string;
  /**
   * `false` turns Chromium's sandbox off. Without it, the sandbox is off only for root.
   */
  sandbox?: boolean;
  /**
   * Shows the browser's windows. It needs a full browser and a display, and is no part of a review.
   */
  headed?: boolean;
};

export type CustomIntegration = { id: string; consent: string };

/**
 * One making of one need.
 */
export type Debt = {
  need: string;
  /**
   * Those that are no secrets, by which a person can find it.
   */
  values: { [key in string]: string };
  problem: string | null;
};

/**
 * For people only. Changing these never changes a revision or a review ID.
 */
export type Description = {
  title?: string;
  file?: string;
  tags?: Array<string>;
  components?: Array<string>;
  levels?: Array<string>;
};

export type Diagnosis = {
  ok: boolean;
  /**
   * What was seen, or how to mend it.
   */
  detail: string;
};

/**
 * Shown and serialised as 64 lower-case hex digits.
 */
export type Digest = string;

export type EvidenceRecord = { kind: string; mediaType: string; sha256: Digest };

export type Executor = 'browser' | 'api' | 'cli';

export type FailurePolicy = 'continue' | 'stop-section' | 'stop-run';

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

export type FunctionCall = {
  name: string;
  /**
   * Null for a need that lasts for the run, and in a sweep.
   */
  packet: TaskPacket | null;
  /**
   * In `signIn`, the role's own.
   */
  contextId: string | null;
  /**
   * By need, with the need's own under `self`. Secrets are among them.
   */
  values: { [key in string]: { [key in string]: string } };
};

export type GatePreview = { policy: string };

export type Handover = {
  to: string;
  /**
   * Only their names. Null is the whole environment.
   */
  variables: Array<string> | null;
};

export type Hook = { id: string; timeoutMs?: number } & ({ function: string } | { instruction: string });

export type HookAction = { function: string } | { instruction: string };

export type HookFailure = {
  phase: HookPhase;
  hookId: string;
  sectionId: string | null;
  code: string;
  message?: string;
};

/**
 * Run hooks go on the catalog, section hooks on sections, and each-hooks on any level.
 */
export type HookPhase = 'beforeRun' | 'beforeSection' | 'beforeEach' | 'afterEach' | 'afterSection' | 'afterRun';

export type HookReference = { phase: HookPhase; id: string };

/**
 * What the caller is to import, and in which environment.
 */
export type HostPlan = {
  /**
   * Null when there is no host, or nothing to run.
   */
  path: string | null;
  /**
   * As read from the host's source.
   */
  functions: Array<string>;
  /**
   * Whether the host's `runtime` export takes the place of the built-in one.
   */
  hasOwnRuntime: boolean;
  log: string;
  /**
   * The deadline of the import, and of making the runtime.
   */
  timeoutMs: number;
  variables: { [key in string]: string };
  /**
   * The variables that the approval is bound to.
   */
  boundNames: Array<string>;
  /**
   * Those that the host gets only once it has loaded, each with whether it must have left it alone.
   */
  deferred: { [key in string]: boolean };
};

export type IntegrationApproval = { id: string; consent: string; finalApproval: string };

export type JobFiles = {
  /**
   * The private log.
   */
  log: string;
  junit: string;
  /**
   * What a shard of a run leaves for `readyproof merge`.
   */
  shard?: string;
  /**
   * How many things that needs made may have been left behind, by this run or by earlier ones.
   */
  owed?: number;
};

export type JobMessage = { progress: string } | { offer: unknown } | { result: string } | { error: string };

export type MergeOptions = {
  /**
   * What each `run --shard` wrote.
   */
  files: Array<string>;
  output?: string;
  junit?: string;
};

export type MergedRun = {
  scenarios: Array<ScenarioRun>;
  /**
   * Shards that are missing or do not belong, and then each shard's own problems.
   */
  problems: Array<string>;
  report: string;
  junit: string;
  exitCode: 0 | 1 | 3;
};

/**
 * Whose word `passed` and `failed` are.
 */
export type OutcomeSource = 'worker-reported' | 'checked';

/**
 * `failed` blames the application; `blocked` blames set-up, support or cleanup.
 */
export type OutcomeStatus = 'passed' | 'failed' | 'blocked';

/**
 * All that verifying or running a batch will load, run and hand out.
 */
export type Preview = {
  target: string;
  environment: string;
  files: Array<string>;
  variables: { [key in string]: string | null };
  /**
   * Which program or origin gets which variables, beyond those of `identityEnv`.
   */
  secrets: Array<Handover>;
  /**
   * As the runtime declares them.
   */
  origins: Array<string> | null;
  /**
   * The browser's program, if the project file names one.
   */
  browser: string | null;
  /**
   * Whether the project file turns the browser's sandbox off.
   */
  isSandboxOff: boolean;
  /**
   * The SHA-256 of each certificate in `caFile`.
   */
  authorities: Array<string>;
  worker: WorkerSettings | null;
  /**
   * Null unless `run` goes through the evidence gate.
   */
  gate: GatePreview | null;
  /**
   * What each need of these scenarios does, a line for each step.
   */
  needs: { [key in string]: Array<string> };
  scenarios: Array<ScenarioPreview>;
  customIntegrations: Array<CustomIntegration>;
  baseUrl: string | null;
  toApprove: ToApprove;
};

/**
 * Something that went wrong. The message never quotes a callback's error.
 */
export type Problem = { code: string; message: string };

export type ProjectErrorCode =
  | 'INVALID_CATALOG'
  | 'INVALID_PROJECT'
  | 'NO_WORKER'
  | 'NOTHING_SELECTED'
  | 'SCRATCHPAD_DAMAGED'
  | 'SCRATCHPAD_NEWER'
  | 'WRITE_FAILED'
  | 'BUSY'
  | 'DENIED';

export type ProjectRun = {
  runId: string;
  outcomes: OutcomeSource;
  scenarios: Array<ScenarioRun>;
  /**
   * Failed run hooks, section hooks, cleanup or delivery, unknown outcomes, and cancellation.
   */
  problems: Array<string>;
  /**
   * With an `evidence` block, the run's record. It has no receipt while it is in the outbox.
   */
  record: Filed | null;
  exitCode: 0 | 1 | 3;
};

export type ProjectStatus = {
  batches: Array<BatchStatus>;
  /**
   * Catalog tests that no scenario lists, and that therefore never run.
   */
  unlisted: Array<string>;
  exitCode: 0 | 3;
};

export type ProjectSweep = {
  /**
   * The private log.
   */
  log: string;
  exitCode: 0 | 3;
  /**
   * Seen to be gone.
   */
  removed: Array<Debt>;
  left: Array<Debt>;
  /**
   * Records that cannot be read.
   */
  problems: Array<string>;
  /**
   * How many runs were passed over because they are under way.
   */
  liveRuns: number;
};

export type Reply =
  | { reply: 'done' }
  | { reply: 'context'; contextId: string; fresh: boolean }
  | { reply: 'evidence'; mediaType: string }
  | { reply: 'outcome'; status: string; isUnknown: boolean }
  | { reply: 'probed'; passed: boolean }
  | { reply: 'values'; values: Record<string, unknown> }
  | { reply: 'threw' }
  | { reply: 'threwTimeout' }
  | { reply: 'browserNotFound' }
  | { reply: 'browserLaunchFailed' }
  | { reply: 'malformed' };

export type Requirements = {
  /**
   * Null if the host has its own runtime.
   */
  browser: ChromiumOptions | null;
  caFile: string | null;
  unsetVariables: Array<string>;
  /**
   * How many things that needs made may have been left behind.
   */
  owed: number;
  /**
   * Null if the project has none.
   */
  baseUrl: Diagnosis | null;
  /**
   * Null if the project has none.
   */
  worker: Diagnosis | null;
  /**
   * Null if the project has no `evidence` block.
   */
  database: Diagnosis | null;
};

/**
 * `v1:` and a SHA-256 digest of everything that can change execution.
 */
export type ReviewId = string;

export type RunReport = {
  runId: string;
  outcomes?: OutcomeSource;
  /**
   * Each selected test passed, and no run hook, section hook, cleanup or delivery failed.
   */
  ok: boolean;
  cancelled: boolean;
  /**
   * Why the run was cancelled.
   */
  interruption?: Problem;
  /**
   * Run and section hooks that failed.
   */
  failures: Array<HookFailure>;
  /**
   * Destinations that could not be written.
   */
  undelivered?: Array<string>;
  /**
   * In the order of the catalog, whichever ended first.
   */
  tests: Array<TestReport>;
};

export type RuntimeDeclaration = { id: string; capabilities: Capabilities };

/**
 * A method of a runtime. A review rests on declarations, so it does not cover which of these there are.
 */
export type RuntimeMethod = 'openContext' | 'closeContext' | 'runInstruction' | 'captureEvidence' | 'execute';

/**
 * Digests of all that can change how one scenario runs.
 */
export type ScenarioInputs = {
  /**
   * Of what all scenarios share: the review ID of a request that has none.
   */
  project: ReviewId;
  scenario: Digest;
};

export type ScenarioPreview = {
  testId: string;
  instructions: Array<string>;
  prerequisites: Array<string>;
  steps: Array<string>;
  expectations: Array<string>;
  destinations: Array<string>;
  /**
   * Those that its worker is handed.
   */
  needs: Array<string>;
  hooks: Array<string>;
  probes: Array<string>;
};

export type ScenarioReview = { testId: string; status: SupportStatus; reasons: Array<SupportReason> };

/**
 * One scenario in one run.
 */
export type ScenarioRun = {
  testId: string;
  batch: string;
  /**
   * The batch's, at the time of the run.
   */
  reviewId: ReviewId;
  /**
   * Results that an earlier release stored have none.
   */
  inputs: ScenarioInputs | null;
  at: string;
  status: ScenarioStatus;
  flaky: boolean;
  message: string | null;
  /**
   * What else went wrong: with its cleanup, or with the run that it was part of.
   */
  problems: Array<string>;
  attempts: Array<AttemptReport>;
};

export type ScenarioStatus = 'passed' | 'failed' | 'blocked' | 'skipped' | 'not-ready';

/**
 * What is stored, whether or not it still counts. `inspect` says what does.
 */
export type Scratchpad = { formatVersion: 2; batches: { [key in string]: ScratchpadEntry } };

export type ScratchpadEntry = {
  /**
   * The latest that one of its scenarios has.
   */
  approval: SupportApproval;
  approvedAt: string;
  review: SupportReview;
  /**
   * When the oldest observations were begun. Null while the batch is unverified.
   */
  observedAt: string | null;
  observations: Array<SupportObservation>;
};

export type Section = {
  id: string;
  parent?: string;
  title?: string;
  file?: string;
  tags?: Array<string>;
  components?: Array<string>;
  levels?: Array<string>;
  /**
   * @default 'browser'
   */
  executor?: Executor;
  instructions?: string;
  /**
   * What every attempt has to capture, such as `screenshot`.
   */
  evidence?: Array<string>;
  /**
   * @default 0
   */
  retries?: number;
  /**
   * The deadline of one hook, probe or runtime call. @default 30000
   */
  timeoutMs?: number;
  /**
   * The deadline of a scenario's steps. @default 600000
   */
  executionTimeoutMs?: number;
  /**
   * Folders for a normal run's report and evidence, relative to the working directory.
   */
  destinations?: Array<string>;
  hooks?: { [key in HookPhase]?: Array<Hook> };
  /**
   * The names of needs that a project file declares. Only a project can run a test that has any.
   */
  needs?: Array<string>;
  /**
   * Its steps change nothing, so its checks are not expected to fail without them. @default false
   */
  readOnly?: boolean;
};

/**
 * A scenario must match one value of each list that is given.
 */
export type Selection = {
  ids?: Array<string>;
  tags?: Array<string>;
  sections?: Array<string>;
  /**
   * Such as `2/4`.
   */
  shard?: string;
};

/**
 * Plain JSON that identifies one context. Every callback gets its own copy.
 */
export type Session = { contextId: string; [key: string]: unknown };

/**
 * A test inherits these from its sections and the catalog. `hooks`, `needs` and `instructions` add up; for the
 * rest, the nearest value wins.
 */
export type Settings = {
  /**
   * @default 'browser'
   */
  executor?: Executor;
  instructions?: string;
  /**
   * What every attempt has to capture, such as `screenshot`.
   */
  evidence?: Array<string>;
  /**
   * @default 0
   */
  retries?: number;
  /**
   * The deadline of one hook, probe or runtime call. @default 30000
   */
  timeoutMs?: number;
  /**
   * The deadline of a scenario's steps. @default 600000
   */
  executionTimeoutMs?: number;
  /**
   * Folders for a normal run's report and evidence, relative to the working directory.
   */
  destinations?: Array<string>;
  hooks?: { [key in HookPhase]?: Array<Hook> };
  /**
   * The names of needs that a project file declares. Only a project can run a test that has any.
   */
  needs?: Array<string>;
  /**
   * Its steps change nothing, so its checks are not expected to fail without them. @default false
   */
  readOnly?: boolean;
};

export type StepRecord = {
  step: string;
  /**
   * Milliseconds since the epoch.
   */
  startedAt: number;
  durationMs: number;
  problem?: string;
};

/**
 * A person's decision about one review.
 */
export type SupportApproval = {
  reviewId: ReviewId;
  disposable: true;
  /**
   * A nonsecret pointer to where the decision is recorded.
   */
  evidence: string;
  customIntegrations?: Array<IntegrationApproval>;
};

/**
 * One thing that a scenario needs, and that a probe will observe.
 */
export type SupportBinding = {
  /**
   * No two bindings of a scenario share one.
   */
  id: string;
  kind: BindingKind;
  /**
   * A nonsecret name for the API, command or tool that provides it.
   */
  mechanism: string;
  /**
   * A `lifecycle` binding needs one. For `authentication` it can only be a `beforeEach` hook.
   */
  hook?: HookReference;
  /**
   * Custom code, with a pointer to the consent that was given to build it.
   */
  customIntegration?: CustomIntegration;
};

/**
 * Misuse of readiness or execution. It is thrown before any host callback runs.
 */
export type SupportErrorCode =
  | 'INVALID_REQUEST'
  | 'LIMIT_EXCEEDED'
  | 'APPROVAL_REQUIRED'
  | 'STALE_REVIEW'
  | 'CONSENT_REQUIRED'
  | 'PRODUCTION_ENVIRONMENT';

/**
 * Safe to store: it holds identifiers, a verdict and the approval's pointer.
 */
export type SupportObservation = {
  reviewId: ReviewId;
  testId: string;
  bindingId: string;
  runId: string;
  attemptId: string;
  contextId: string | null;
  passed: boolean;
  evidence: string;
};

/**
 * What stands in the way, and the next step. It never quotes a host's error.
 */
export type SupportReason = { code: string; message: string; bindingId?: string };

/**
 * Nothing in it may be secret.
 */
export type SupportRequest = {
  /**
   * The application.
   */
  target: string;
  /**
   * The host's revision. Change it when its code, access, credentials or environment change.
   */
  revision: string;
  environment: string;
  catalog: Catalog;
  scenarios: Array<SupportScenario>;
};

export type SupportReview = {
  reviewId: ReviewId;
  /**
   * In the order of the request.
   */
  scenarios: Array<ScenarioReview>;
  /**
   * The ids of the `observed-ready` tests.
   */
  ready: Array<string>;
};

export type SupportScenario = {
  bindings: Array<SupportBinding>;
  /**
   * The test's revision when its bindings were written.
   */
  revision: string;
  testId: string;
};

/**
 * `blocked` outranks `missing`, which outranks `pending`.
 */
export type SupportStatus = 'blocked' | 'missing' | 'pending' | 'observed-ready';

export type TaskPacket = {
  runId: string;
  attemptId: string;
  testId: string;
  revision: string;
  /**
   * Counts from 1.
   */
  attempt: number;
  executor: Executor;
  /**
   * Null for the `api` and `cli` executors, and when no context could be opened.
   */
  session: Session | null;
  prerequisites: Array<string>;
  /**
   * Verification leaves this empty.
   */
  steps: Array<string>;
  /**
   * Verification leaves this empty.
   */
  expectations: Array<string>;
  instructions: string;
  evidence: Array<string>;
};

export type TestReport = {
  testId: string;
  status: TestStatus;
  flaky: boolean;
  /**
   * Why it has no attempts.
   */
  code?: string;
  message?: string;
  attempts: Array<AttemptReport>;
};

export type TestStatus = 'passed' | 'failed' | 'blocked' | 'skipped';

/**
 * What an approval would now be recorded for. The batch's other scenarios keep the approvals that they have.
 */
export type ToApprove = {
  testIds: Array<string>;
  customIntegrations: Array<CustomIntegration>;
  baseUrlPattern: string | null;
};

export type Verdict = {
  expectation: string;
  passed: boolean;
  /**
   * A replay ended before all its checks were made, so it has neither passed nor been seen to fail.
   */
  isUnreached?: boolean;
  /**
   * What readyproof itself looked at for it.
   */
  checks?: Array<CheckRecord>;
};

export type Verdicts = 'checked' | 'trusted';

/**
 * In CSS pixels.
 */
export type Viewport = { width: number; height: number };

export type WorkerInput = 'json' | 'prompt';

export type WorkerReport = {
  purpose: AttemptPurpose;
  /**
   * Its verdicts are its own word, which nothing checked.
   */
  isTrusted?: boolean;
  /**
   * The user's own agent stood in for the project's worker. readyproof neither started nor confined it.
   */
  isOwnAgent?: boolean;
  verdicts: Array<Verdict>;
  summary?: string;
  /**
   * Why what it said does not count.
   */
  problem?: string;
  /**
   * Every call that it made, in order.
   */
  steps?: Array<StepRecord>;
  /**
   * What became of the scenario's recording.
   */
  recording?: string;
  /**
   * The lines of the recording that were removed (`- `) and added (`+ `).
   */
  change?: Array<string>;
};

export type WorkerSettings = {
  /**
   * The program and its arguments. No shell is involved.
   */
  command: Array<string>;
  /**
   * How the packet is written to its standard input. @default 'json'
   */
  input?: WorkerInput;
  /**
   * The names of the environment variables that it may see, beside the basics.
   */
  env?: Array<string>;
  cwd?: string;
  /**
   * A deadline shorter than the test's `executionTimeoutMs`.
   */
  timeoutMs?: number;
  /**
   * `trusted` takes a pass on its word, for a script that makes its own assertions. @default 'checked'
   */
  verdicts?: Verdicts;
};
