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
    replacer: () => timed(() => assert.equal(sha256(JSON.stringify(request, withSortedKeys)), digest)),
    copy: () => timed(() => assert.equal(sha256(JSON.stringify(sortedCopy(request))), digest)),
  };
  await medians(sides, WARM_UP_ROUNDS);
  const { ours, peer, replacer, copy } = await medians(sides, ROUNDS);
  const time = { unit: 'ms', ours: ours.ms };
  return [
    { ...time, name: `${kibibytes} KiB, against canonicalize`, peer: peer.ms, target: { atMost: 0.6 } },
    { ...time, name: 'against JSON.stringify with a replacer that sorts', peer: replacer.ms, target: { atMost: 1 } },
    { ...time, name: 'against JSON.stringify of a sorted copy', peer: copy.ms },
  ];
}

function withSortedKeys(_: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([one], [other]) => (one < other ? -1 : 1)));
}

/** The quickest way that we know in JavaScript. It checks nothing, and ignores `toJSON`. */
function sortedCopy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortedCopy);
  if (!isObject(value)) return value;
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value).toSorted()) copy[key] = sortedCopy(value[key]);
  return copy;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
