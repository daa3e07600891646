// Browser scenarios against Playwright Test, with one browser binary and the example shop.
import { SCENARIOS } from '../programs/workload.mts';
import type { Figure } from '../support/figures.mts';
import { compareOnShop } from '../support/shop-suite.mts';

export async function measure(): Promise<Figure[]> {
  const one = await compareOnShop({ row: 'verify', workers: 1, scenarios: SCENARIOS });
  const two = await compareOnShop({ row: 'verify', workers: 2, scenarios: SCENARIOS });
  return [
    { name: 'time, 1 worker', unit: 's', ours: one.ours.s, peer: one.peer.s, target: { atMost: 0.7 } },
    { name: 'memory, 1 worker', unit: 'MB', ours: one.ours.mb, peer: one.peer.mb, target: { atMost: 0.7 } },
    { name: 'time, 2 workers', unit: 's', ours: two.ours.s, peer: two.peer.s, target: { atMost: 1 } },
    { name: 'memory, 2 workers', unit: 'MB', ours: two.ours.mb, peer: two.peer.mb },
  ];
}
