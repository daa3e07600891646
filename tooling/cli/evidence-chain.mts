// Opens the evidence chain for the commands that have `--config`.
import { type EvidenceChain, openEvidence } from '../evidence/index.mts';
import { type Answer, ask, openLedger, openRemoteLedger, type Reader } from '../evidence/ledger.mts';
import type { Operation } from '../generated/evidence.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import { whenOrphaned } from './orphan.mts';
import { progress } from './output.mts';

export type ChainFlags = EnvironmentOptions & { config?: string };

export function openChain({ config, envFiles }: ChainFlags, signal?: AbortSignal): EvidenceChain {
  whenOrphaned();
  return openEvidence(config, { envFiles, signal, onWait: progress });
}

export type ReaderFlags = ChainFlags & { store?: string };

export function openReader({ store, config, envFiles }: ReaderFlags): Reader {
  whenOrphaned();
  // `--config` names a project, and so wins over a URL that may be only in the environment.
  if (store && !config) return openRemoteLedger(store, { onWait: progress });
  return openLedger(config, { envFiles, onWait: progress });
}

/** For a command whose exit code depends on the answer. */
export function askChain<T>({ config, envFiles }: ChainFlags, operation: Operation): Promise<Answer<T>> {
  whenOrphaned();
  return ask(openLedger(config, { envFiles, onWait: progress }), operation);
}
