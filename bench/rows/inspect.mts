// A whole inspection of a request near the size limit, against only canonicalising and hashing it.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import canonicalize from 'canonicalize';
import { canonicalJson, inspectTestSupport } from 'readyproof';
import { apiRequest, apiRuntime, SCENARIOS } from '../programs/workload.mts';
import type { Figure } from '../support/figures.mts';
import { medians, timed } from '../support/rounds.mts';

const [WARM_UP_ROUNDS, ROUNDS] = [5, 51];

export async function measure(): Promise<Figure[]> {
  const request = apiRequest('refund-a-paid-order-through-the-payments-api-as-owner');
  const host = { runtime: apiRuntime, functions: {}, mechanisms: ['api'], probe: () => true };
  const kibibytes = Math.round(JSON.stringify(request).length / 1024);
  assert(kibibytes > 490, `the request has only ${kibibytes} KiB`);
  const digest = sha256(canonicalJson(request));

  const pending = () => inspectTestSupport(request, host).scenarios.filter(({ status }) => status === 'pending');
  const sides = {
    ours: () => timed(() => assert.equal(pending().length, SCENARIOS)),
    peer: () => timed(() => assert.equal(sha256(canonicalize(request)!), digest)),
  };
  await medians(sides, WARM_UP_ROUNDS);
  const { ours, peer } = await medians(sides, ROUNDS);
  return [{ name: `time, ${kibibytes} KiB`, unit: 'ms', ours: ours.ms, peer: peer.ms, target: { atMost: 1 } }];
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
