// Many small sections with four workers, against Playwright Test.
import { SECTION_SIZE, SECTIONS } from '../programs/workload.mts';
import type { Figure } from '../support/figures.mts';
import { compareOnShop } from '../support/shop-suite.mts';

export async function measure(): Promise<Figure[]> {
  const { ours, peer } = await compareOnShop({ row: 'sections', workers: 4, scenarios: SECTIONS * SECTION_SIZE });
  return [
    { name: 'time', unit: 's', ours: ours.s, peer: peer.s, target: { atMost: 0.9 } },
    { name: 'memory', unit: 'MB', ours: ours.mb, peer: peer.mb },
  ];
}
