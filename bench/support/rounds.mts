// Runs the sides of a comparison in turn, so that a busy machine slows them alike.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Each side's median of each measure. The order of the sides reverses every round. `rounds` is odd. */
export async function medians<Side extends string, Measure extends string>(
  sides: Record<Side, () => Promise<Record<Measure, number>>>,
  rounds = 3,
): Promise<Record<Side, Record<Measure, number>>> {
  const samples = mapValues(sides, () => [] as Record<Measure, number>[]);
  const order = Object.keys(sides) as Side[];
  for (let round = 0; round < rounds; round++) {
    for (const side of order) samples[side].push(await sides[side]());
    order.reverse();
  }
  return mapValues(samples, (all) => mapValues(all[0]!, (_, measure) => median(all.map((one) => one[measure]))));
}

export async function timed(work: () => unknown): Promise<{ ms: number }> {
  const start = performance.now();
  await work();
  return { ms: performance.now() - start };
}

export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'readyproof-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  change: (value: From, key: Key) => To,
): Record<Key, To> {
  const entries = (Object.keys(record) as Key[]).map((key) => [key, change(record[key], key)]);
  return Object.fromEntries(entries);
}
