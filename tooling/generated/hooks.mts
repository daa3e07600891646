// Generated from the Rust types by `npm run build`. Do not edit.

/**
 * What a client shows with its events. Uploads never get it.
 */
export type ClientAuth =
  | { mode: 'none' }
  | { mode: 'bearer'; token: string }
  | { mode: 'oauth'; tokenEndpoint: string; clientId: string; clientSecret: string; audience: string }
  | { mode: 'workload'; assertion: string }
  | ({ mode: 'mtls' } & TlsFiles);

export type Conformance = {
  /**
   * True only if there were runs, and all of them passed.
   */
  ok: boolean;
  cells: Array<ConformanceCell>;
  /**
   * Every duty of the contract.
   */
  duties: Array<ConformanceDutyResult>;
  /**
   * JUnit XML.
   */
  junit: string;
};

/**
 * One client against one server, for one suite and one mode.
 */
export type ConformanceCell = {
  name: string;
  client: string;
  server: string;
  suite: Suite;
  mode: ConformanceMode;
  ok: boolean;
  /**
   * Whether the client came to its last scenario, and left a report to verify.
   */
  isVerified?: boolean;
  scenarios: Array<string>;
  /**
   * The scenarios for another transport, those that need a feature, and those skipped by name.
   */
  leftOut: Array<string>;
  failures: Array<ConformanceFailure>;
};

export type ConformanceDuty =
  | 'client-run'
  | 'report'
  | 'derived-results'
  | 'unknown-work'
  | 'reaping'
  | 'event-credentials'
  | 'correlation'
  | 'interruption'
  | 'staging'
  | 'effects'
  | 'settled-view'
  | 'observer-effects'
  | 'short-circuit'
  | 'failure-policy'
  | 'content-selection'
  | 'raw-uploads'
  | 'source-uploads'
  | 'upload-request'
  | 'upload-credentials'
  | 'upload-confirmation'
  | 'receiver-verdict'
  | 'catalogue-events'
  | 'registration'
  | 'server-run'
  | 'readiness'
  | 'unknown-suite'
  | 'shutdown'
  | 'holding'
  | 'concurrent-reading'
  | 'authentication'
  | 'validation'
  | 'upload-authorization'
  | 'upload-integrity'
  | 'immutable-references'
  | 'reference-resolution'
  | 'content-scope'
  | 'stored-bytes'
  | 'discovery'
  | 'lineage'
  | 'own-code'
  | 'no-sleeps';

export type ConformanceDutyResult = {
  name: ConformanceDuty;
  party: ConformanceParty;
  /**
   * What the duty asks.
   */
  statement: string;
  status: 'passed' | 'failed' | 'not tested';
  /**
   * Why it was not tested.
   */
  reason: string | null;
};

export type ConformanceFailure = {
  duty: ConformanceDuty;
  /**
   * Null if it concerns the run as a whole.
   */
  scenario: string | null;
  rule: string;
  message: string;
  /**
   * The receipts around the fault, or the end of a process's output.
   */
  timeline: Array<string>;
};

/**
 * Stdio, or HTTP with one kind of authentication.
 */
export type ConformanceMode = 'stdio' | 'none' | 'bearer' | 'oauth' | 'workload' | 'mtls';

export type ConformanceParty = 'client' | 'server' | 'both';

export type ConformanceSettings = {
  /**
   * The path of an SDK's `adapter.json`. Without it, ours runs against itself.
   */
  adapter?: string;
  /**
   * Where the adapter's commands run.
   */
  cwd?: string;
  /**
   * By default, those that come with the package.
   */
  scenarioFiles?: Array<string>;
  modes?: Array<ConformanceMode>;
  /**
   * Tests only these. One that cannot be tested then fails the run.
   */
  duties?: Array<ConformanceDuty>;
  /**
   * The ids of scenarios, and the names of duties, to leave out.
   */
  skip?: Array<string>;
  /**
   * For one run of a client. @default 300000
   */
  timeoutMs?: number;
};

export type ContentDescriptor = { ref: string; size: number; sha256: string };

/**
 * Bytes that a client may upload by itself, when an event names the descriptor's `ref`.
 */
export type ContentSource = {
  descriptor: ContentDescriptor;
  /**
   * In base64.
   */
  bytes: string;
};

/**
 * An upload that no step asked for, with the delivery that it was made for.
 */
export type ContentUpload = { sourceRef: string; descriptor: ContentDescriptor; method: string; eventId: string };

/**
 * How a server authenticates events.
 */
export type EventAuth = {
  /**
   * Events can refer only to what was uploaded in this scope.
   */
  scope?: string;
} & (
  | { mode: 'none' }
  | { mode: 'bearer'; token: string }
  | ({ mode: 'oauth' } & TokenRules)
  | ({ mode: 'workload' } & TokenRules)
  | ({ mode: 'mtls' } & TlsFiles)
);

/**
 * Unknown keys are ignored, since one runner writes configurations for every SDK.
 */
export type HookClientConfig = {
  suite?: Suite;
  transport: Transport;
  scenarioFile: string;
  reportFile?: string;
  auth?: ClientAuth;
  upload?: UploadSettings;
  contentSources?: Array<ContentSource>;
  endpoint?: string;
  controlEndpoint?: string;
  serverCommand?: Array<string>;
  serverCwd?: string;
  serverConfig?: string;
  childPidFile?: string;
  /**
   * The bound on each wait for the server. @default 30000
   */
  watchdogMs?: number;
};

export type HookEvidence = {
  /**
   * The scenario file, with only the scenarios that were run.
   */
  scenarios: unknown;
  report: unknown;
  /**
   * Give these if you fetched them from the server yourself. Without them, the report's own copy is believed.
   */
  receipts?: Receipts;
  /**
   * What the report must give as its language.
   */
  language?: string;
};

export type HookLimits = {
  /**
   * @default 4 MiB
   */
  maxMessageBytes?: number;
  /**
   * @default 256 MiB
   */
  maxReceiptBytes?: number;
  /**
   * Of one object. @default 64 MiB
   */
  maxUploadBytes?: number;
  /**
   * @default 4 GiB
   */
  maxTotalUploadBytes?: number;
  /**
   * For a peer to send a head or a body, or to take what the server writes. @default 30000
   */
  readTimeoutMs?: number;
  /**
   * For a control barrier. @default 30000
   */
  waitTimeoutMs?: number;
  /**
   * For a held reply to be released. @default 600000
   */
  holdTimeoutMs?: number;
};

export type HookReport = {
  language: string;
  results: Array<ScenarioResult>;
  /**
   * Exactly as the server gave them.
   */
  receipts: Receipts;
  /**
   * The response to `hooks/capabilities`, in the catalogue suite.
   */
  discovery?: unknown;
  contentUploads?: Array<ContentUpload>;
};

/**
 * Unknown keys are ignored, since one runner writes configurations for every SDK.
 */
export type HookServerConfig = {
  suite?: Suite;
  /**
   * `stdio` takes over this process's standard input and output.
   */
  transport: Transport;
  readinessFile?: string;
  scenarioFile: string;
  auth?: EventAuth;
  uploadAuth?: UploadCredential;
  limits?: HookLimits;
};

export type HookVerdict = {
  /**
   * True only if no rule was broken.
   */
  ok: boolean;
  violations: Array<Violation>;
};

/**
 * Where a lifecycle server listens.
 */
export type Readiness = {
  /**
   * Null on stdio.
   */
  endpoint: string | null;
  controlEndpoint: string;
  uploadEndpoint: string;
  pid: number;
};

/**
 * All that a server has seen and done, in order.
 */
export type Receipts = { entries: ({ kind: string } & Record<string, unknown>)[] };

export type ScenarioResult = {
  id: string;
  actual?: Record<string, unknown>;
  /**
   * `failed` if the scenario could not be carried out.
   */
  status?: string;
  error?: string;
};

export type Suite = 'lifecycle' | 'catalogue';

/**
 * The PEM files of one side of a connection.
 */
export type TlsFiles = {
  /**
   * The only authority that the other side may have a certificate from.
   */
  caFile: string;
  certFile: string;
  keyFile: string;
};

/**
 * What an HS256 token must say.
 */
export type TokenRules = {
  signingKey: string;
  issuer: string;
  audience: string;
  purpose: string;
  /**
   * Frozen Unix time.
   */
  clock: number;
};

export type Transport = 'http' | 'stdio';

export type UploadCredential = {
  token: string;
  /**
   * What this token uploads can be used only in this scope.
   */
  scope?: string;
};

export type UploadReceiverConfig = { credentials: Array<UploadCredential>; limits?: HookLimits };

/**
 * Where a client uploads to, and with which token.
 */
export type UploadSettings = {
  auth?: { type: 'bearer'; tokenEnv: string };
  timeoutMs?: number;
  maxBytes?: number;
  endpoint?: string;
};

export type Violation = {
  /**
   * Null if it concerns the run as a whole.
   */
  scenario: string | null;
  rule: string;
  message: string;
  /**
   * The positions of the receipts concerned, from 0.
   */
  receipts: Array<number>;
};
