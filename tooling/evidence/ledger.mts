// Calls the core's evidence chain. The library and the command line both go through here.
import type * as Addon from '#addon';
import { addon, native, nativeAsync } from '../core/addon.mts';
import { environmentInput } from '../core/environment.mts';
import { jsonText } from '../core/json.mts';
import type { OfflineOperation, Operation, ReviewOperation } from '../generated/evidence.mts';
import type { EvidenceOptions, WaitOptions } from './contracts.mts';

export type Ledger = Addon.Evidence;
/** What records are read from: a project's ledger, or a shared one without a project. */
export type Reader = Addon.Evidence | Addon.EvidenceStore;

export interface Answer<T> {
  value: T;
  /** What a command that prints the value exits with. */
  exitCode: number;
}

export function openLedger(configFile: string | undefined, settings: EvidenceOptions): Ledger {
  const { signal, onWait = process.emitWarning } = settings;
  const ledger = native(() => new addon.Evidence(configFile, environmentInput(settings), onWait));
  return interruptedBy(signal, ledger);
}

export function openRemoteLedger(url: string, { signal, onWait = process.emitWarning }: WaitOptions): Reader {
  const ledger = native(() => new addon.EvidenceStore(url, onWait));
  return interruptedBy(signal, ledger);
}

function interruptedBy<T extends Reader>(signal: AbortSignal | undefined, ledger: T): T {
  if (signal?.aborted) ledger.interrupt();
  signal?.addEventListener('abort', () => ledger.interrupt(), { once: true });
  return ledger;
}

export async function askReader<T>(reader: Reader, operation: ReviewOperation): Promise<Answer<T>> {
  const { json, exitCode } = await nativeAsync(() => reader.review(jsonText('options', operation)));
  return { value: JSON.parse(json), exitCode };
}

export async function ask<T>(ledger: Ledger, operation: Operation): Promise<Answer<T>> {
  const { json, exitCode } = await nativeAsync(() => ledger.perform(jsonText('options', operation)));
  return { value: JSON.parse(json), exitCode };
}

export function askOffline<T>(operation: OfflineOperation): Answer<T> {
  const { json, exitCode } = native(() => addon.evidenceOffline(jsonText('options', operation)));
  return { value: JSON.parse(json), exitCode };
}

export async function call<T>(ledger: Ledger, operation: Operation): Promise<T> {
  return (await ask<T>(ledger, operation)).value;
}
