// Opens the evidence chain for the commands that have `--config`.
import { type EvidenceChain, openEvidence } from '../evidence/index.mts';
import { type Answer, ask, openLedger } from '../evidence/ledger.mts';
import type { Operation } from '../generated/evidence.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import { whenOrphaned } from './orphan.mts';
import { progress } from './output.mts';

export type ChainFlags = EnvironmentOptions & { config?: string };

export function openChain({ config, envFiles }: ChainFlags, signal?: AbortSignal): EvidenceChain {
  whenOrphaned();
  return openEvidence(config, { envFiles, signal, onWait: progress });
}

/** For a command whose exit code depends on the answer. */
export function askChain<T>({ config, envFiles }: ChainFlags, operation: Operation): Promise<Answer<T>> {
  whenOrphaned();
  return ask(openLedger(config, { envFiles, onWait: progress }), operation);
}
