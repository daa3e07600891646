import { type EvidenceChain, openEvidence } from '../evidence/index.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import { whenOrphaned } from './orphan.mts';
import { progress } from './output.mts';

export type ChainFlags = EnvironmentOptions & { config?: string };

/** The evidence chain, as every command that has `--config` opens it. */
export function openChain({ config, envFiles }: ChainFlags, signal?: AbortSignal): EvidenceChain {
  whenOrphaned();
  return openEvidence(config, { envFiles, signal, onWait: progress });
}
