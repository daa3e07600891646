// The public types of `readyproof/hooks`. Only those that hold functions are written here.
import type { ConformanceSettings, Readiness, Receipts } from '../generated/hooks.mts';

export type {
  Conformance,
  ConformanceDuty,
  ConformanceMode,
  ContentDescriptor,
  HookClientConfig,
  HookLimits,
  HookReport,
  HookServerConfig,
  Receipts,
  Suite,
  TlsFiles,
  TokenRules,
  Transport,
  UploadCredential,
  Violation,
} from '../generated/hooks.mts';

export interface HookServer extends Omit<Readiness, 'pid'> {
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

export interface ConformanceOptions extends ConformanceSettings {
  onProgress?(line: string): void;
}
