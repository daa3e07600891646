// Probes that do nothing, against the same calls as `node:test` tests. Each side is a whole process.
import assert from 'node:assert/strict';
import { PROBES, SCENARIOS } from '../programs/workload.mts';
import type { Figure } from '../support/figures.mts';
import { program, runNode } from '../support/node.mts';
import { medians } from '../support/rounds.mts';

const [CALLS, ROUNDS] = [SCENARIOS * PROBES, 7];

export async function measure(): Promise<Figure[]> {
  const { ours, peer } = await medians({ ours: verification, peer: nodeTest }, ROUNDS);
  return [{ name: 'time', unit: 'ms', ours: ours.ms, peer: peer.ms, target: { atMost: 0.5 } }];
}

async function verification(): Promise<{ ms: number }> {
  const { ms, stdout } = await runNode([program('overhead-ours')]);
  assert.deepEqual(JSON.parse(stdout), { calls: CALLS, ready: SCENARIOS });
  return { ms };
}

/** Without `--test`, which would cost the peer a second process. */
async function nodeTest(): Promise<{ ms: number }> {
  const { ms, stdout } = await runNode(['--test-reporter=tap', program('overhead-peer')]);
  assert(stdout.includes(`\n# pass ${CALLS}\n`), 'node:test did not pass every test');
  return { ms };
}
