export type Suite = 'lifecycle' | 'catalogue';
export type Transport = 'http' | 'stdio';

export interface TokenRules {
  signingKey: string;
  issuer: string;
  audience: string;
  purpose: string;
  /** Frozen Unix time. */
  clock: number;
}

export interface TlsFiles {
  caFile: string;
  certFile: string;
  keyFile: string;
}

export interface HookLimits {
  /** @default 4 MiB */
  maxMessageBytes?: number;
  /** @default 1 GiB */
  maxReceiptBytes?: number;
  /** Of one object. @default 64 MiB */
  maxUploadBytes?: number;
  /** @default 4 GiB */
  maxTotalUploadBytes?: number;
  /** @default 30000 */
  readTimeoutMs?: number;
  /** @default 30000 */
  waitTimeoutMs?: number;
  /** @default 600000 */
  holdTimeoutMs?: number;
}

export interface UploadCredential {
  token: string;
  scope?: string;
}

export interface HookServerConfig {
  suite?: Suite;
  /** `stdio` takes over this process's standard input and output. */
  transport: Transport;
  scenarioFile: string;
  readinessFile?: string;
  auth?: { scope?: string } & (
    | { mode: 'none' }
    | { mode: 'bearer'; token: string }
    | ({ mode: 'oauth' | 'workload' } & TokenRules)
    | ({ mode: 'mtls' } & TlsFiles)
  );
  uploadAuth?: UploadCredential;
  limits?: HookLimits;
}

export interface HookClientConfig {
  suite?: Suite;
  transport: Transport;
  scenarioFile: string;
  reportFile?: string;
  auth?:
    | { mode: 'none' }
    | { mode: 'bearer'; token: string }
    | { mode: 'oauth'; tokenEndpoint: string; clientId: string; clientSecret: string; audience: string }
    | { mode: 'workload'; assertion: string }
    | ({ mode: 'mtls' } & TlsFiles);
  upload?: { auth?: { type: 'bearer'; tokenEnv: string }; endpoint?: string; timeoutMs?: number; maxBytes?: number };
  contentSources?: { descriptor: ContentDescriptor; bytes: string }[];
  endpoint?: string;
  controlEndpoint?: string;
  serverCommand?: string[];
  serverCwd?: string;
  serverConfig?: string;
  childPidFile?: string;
  /** The bound on each wait for the server. @default 30000 */
  watchdogMs?: number;
}

export interface ContentDescriptor {
  ref: string;
  size: number;
  sha256: string;
}

export interface Receipts {
  entries: ({ kind: string } & Record<string, unknown>)[];
}

export interface HookReport {
  language: string;
  results: { id: string; actual?: Record<string, unknown>; status?: string; error?: string }[];
  receipts: Receipts;
  discovery?: unknown;
  contentUploads?: { sourceRef: string; descriptor: ContentDescriptor; method: string; eventId: string }[];
}

export interface HookServer {
  /** Null on stdio. */
  endpoint: string | null;
  controlEndpoint: string;
  uploadEndpoint: string;
  receipts(): Receipts;
  /** Settles when the server has stopped. It rejects if a stdio peer was at fault. */
  closed: Promise<void>;
  close(): Promise<void>;
}

export interface UploadReceiver {
  endpoint: string;
  /** Null unless `ref` was uploaded in this scope. */
  read(ref: string, scope?: string): Uint8Array | null;
  /** Also deletes the bytes. */
  close(): Promise<void>;
}

export interface Violation {
  scenario: string | null;
  rule: string;
  message: string;
  /** The positions of the receipts concerned. */
  receipts: number[];
}

export type ConformanceMode = 'stdio' | 'none' | 'bearer' | 'oauth' | 'workload' | 'mtls';

export interface ConformanceOptions {
  /** The path of an SDK's `adapter.json`. Without it, ours runs against itself. */
  adapter?: string;
  cwd?: string;
  scenarioFiles?: string[];
  modes?: ConformanceMode[];
  skip?: string[];
  /** For one run of a client. @default 300000 */
  timeoutMs?: number;
  onProgress?(line: string): void;
}

export interface Conformance {
  ok: boolean;
  cells: {
    name: string;
    client: string;
    server: string;
    suite: Suite;
    mode: ConformanceMode;
    ok: boolean;
    scenarios: string[];
    leftOut: string[];
    failures: { scenario: string | null; rule: string; message: string; timeline: string[] }[];
  }[];
  junit: string;
}
