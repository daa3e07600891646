// Runs a row's two programs against the example shop, with one browser binary.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { findChromium } from 'readyproof';
import { startShop } from '../../fixtures/shop/server.mts';
import { ensureBrowser } from '../../tooling/dev/browser.mts';
import { program, runNode } from './node.mts';
import { medians } from './rounds.mts';
import { treeUsage } from './usage.mts';

const SAMPLE_MS = 500;
const PLAYWRIGHT = createRequire(import.meta.url).resolve('@playwright/test/cli');

export const PLAYWRIGHT_TEST: string[] = [PLAYWRIGHT, 'test', '--config', program('playwright.config')];

interface Suite {
  /** Its programs are `ROW-ours` and `ROW-peer`. */
  row: string;
  workers: number;
  scenarios: number;
}

export async function compareOnShop(suite: Suite): Promise<Record<'ours' | 'peer', { s: number; mb: number }>> {
  await ensureBrowser();
  return medians({
    ours: () => runSuite([program(`${suite.row}-ours`)], suite),
    peer: () => runSuite(PLAYWRIGHT_TEST, suite),
  });
}

/** The shop runs in this process, so that it counts for neither side and can say what was done. */
async function runSuite(args: string[], { row, workers, scenarios }: Suite): Promise<{ s: number; mb: number }> {
  const [shop, browser] = [await startShop(), findChromium()];
  const [signedIn, logIn] = [new Set<string>(), shop.store.logIn.bind(shop.store)];
  shop.store.logIn = (name, password) => {
    const session = logIn(name, password);
    if (session) signedIn.add(name);
    return session;
  };

  const env = {
    SHOP_URL: shop.url,
    SHOP_TOKEN: shop.token,
    READYPROOF_CHROMIUM: browser,
    BENCH_WORKERS: `${workers}`,
    BENCH_TEST_FILE: `${row}-peer.mjs`,
  };
  const samples: ReturnType<typeof treeUsage>[] = [];
  let sampler: NodeJS.Timeout | undefined;
  const onStart = (pid: number) => (sampler = setInterval(() => samples.push(treeUsage(pid)), SAMPLE_MS));
  const { ms } = await runNode(args, { env, onStart }).finally(() => (clearInterval(sampler), shop.close()));

  assert.deepEqual({ signedIn: signedIn.size, left: shop.store.customers.size }, { signedIn: scenarios, left: 0 });
  const [peak] = (await Promise.all(samples)).toSorted((a, b) => b.mb - a.mb);
  assert(
    peak?.programs.some((name) => /chrom|headless/.test(name)),
    `the memory figure leaves out ${basename(browser)}`,
  );
  return { s: ms / 1000, mb: peak!.mb };
}
