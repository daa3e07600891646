import { askOffline } from '../evidence/ledger.mts';
import type { EvidenceInitResult } from '../generated/evidence.mts';
import type { Output } from './output.mts';

interface Flags {
  actor: string;
  reviewer: string;
  resource: string;
  env?: string[];
  origin?: string[];
  folder?: string;
}

export function init({ actor, reviewer, resource, env = [], origin: origins = [], folder }: Flags): Output {
  const { value: made } = askOffline<EvidenceInitResult>({ init: { actor, reviewer, resource, env, origins, folder } });
  const lines = [
    `Wrote evidence.yaml, policy.json and principals.json, and four key pairs in ${made.keys}.`,
    `${actor} may evaluate on ${resource}, and ${reviewer} may review.`,
    `Reviewers name this trust root: ${made.trust_root}`,
    `No run needs owner.pem or ${reviewer}.pem. Move them to the people who sign with them.`,
  ];
  if (made.gates_runs) lines.push('`readyproof run` now passes the gate. Run `readyproof approve` and `verify` again.');
  return { json: made, lines };
}
