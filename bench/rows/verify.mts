// Browser scenarios against Playwright Test, with one browser binary and the example shop.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { findChromium } from 'readyproof';
import { startShop } from '../../fixtures/shop/server.mts';
import { ensureBrowser } from '../../tooling/dev/browser.mts';
import { SCENARIOS } from '../programs/workload.mts';
import type { Figure } from '../support/figures.mts';
import { program, runNode } from '../support/node.mts';
import { medians } from '../support/rounds.mts';
import { treeUsage } from '../support/usage.mts';

const SAMPLE_MS = 500;
const PLAYWRIGHT = createRequire(import.meta.url).resolve('@playwright/test/cli');

export async function measure(): Promise<Figure[]> {
  await ensureBrowser();
  const [one, two] = [await compare(1), await compare(2)];
  return [
    { name: 'time, 1 worker', unit: 's', ours: one.ours.s, peer: one.peer.s, target: { atMost: 0.7 } },
    { name: 'memory, 1 worker', unit: 'MB', ours: one.ours.mb, peer: one.peer.mb, target: { atMost: 0.7 } },
    { name: 'time, 2 workers', unit: 's', ours: two.ours.s, peer: two.peer.s, target: { atMost: 1 } },
    { name: 'memory, 2 workers', unit: 'MB', ours: two.ours.mb, peer: two.peer.mb },
  ];
}

const compare = (workers: number) =>
  medians({
    ours: () => runSuite([program('verify-ours')], workers),
    peer: () => runSuite([PLAYWRIGHT, 'test', '--config', program('playwright.config')], workers),
  });

/** The shop runs in this process, so that it counts for neither side and can say what was done. */
async function runSuite(args: string[], workers: number): Promise<{ s: number; mb: number }> {
  const [shop, browser] = [await startShop(), findChromium()];
  const [signedIn, logIn] = [new Set<string>(), shop.store.logIn.bind(shop.store)];
  shop.store.logIn = (name, password) => {
    const session = logIn(name, password);
    if (session) signedIn.add(name);
    return session;
  };

  const env = { SHOP_URL: shop.url, SHOP_TOKEN: shop.token, READYPROOF_CHROMIUM: browser, BENCH_WORKERS: `${workers}` };
  const samples: ReturnType<typeof treeUsage>[] = [];
  let sampler: NodeJS.Timeout | undefined;
  const onStart = (pid: number) => (sampler = setInterval(() => samples.push(treeUsage(pid)), SAMPLE_MS));
  const { ms } = await runNode(args, { env, onStart }).finally(() => (clearInterval(sampler), shop.close()));

  assert.deepEqual({ signedIn: signedIn.size, left: shop.store.customers.size }, { signedIn: SCENARIOS, left: 0 });
  const [peak] = (await Promise.all(samples)).toSorted((a, b) => b.mb - a.mb);
  assert(
    peak?.programs.some((name) => /chrom|headless/.test(name)),
    `the memory figure leaves out ${basename(browser)}`,
  );
  return { s: ms / 1000, mb: peak!.mb };
}
