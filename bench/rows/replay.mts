// `readyproof run --replay-only` against the same steps in Playwright Test, with one browser binary.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findChromium } from 'readyproof';
import { startGitea } from '../../fixtures/gitea/servers.mts';
import { startShop } from '../../fixtures/shop/server.mts';
import { ensureBrowser } from '../../tooling/dev/browser.mts';
import { numbered, REPLAYS } from '../programs/workload.mts';
import type { Figure } from '../support/figures.mts';
import { runNode } from '../support/node.mts';
import { copyExample, readyToReplay } from '../support/replay-project.mts';
import { inScratchFolder, medians } from '../support/rounds.mts';
import { PLAYWRIGHT_TEST } from '../support/shop-suite.mts';

const REFUND = `steps:
  1:
    - navigate: /account
  2:
    - click: button "Refund"
    - expect: { target: row "42.00", text: refunded, absent: Refund, expectation: 1 }
    - expect: { text: 'Total paid: 0.00', expectation: 2 }
`;

interface Suite {
  name: string;
  folder: string;
  env: Record<string, string>;
  count: number;
  peerFile: string;
  atMost: number;
}

export async function measure(): Promise<Figure[]> {
  await ensureBrowser();
  return [...(await inScratchFolder(onShop)), ...(await inScratchFolder(onGitea))];
}

async function onShop(folder: string): Promise<Figure[]> {
  copyExample('shop', folder);
  const scenarios = join(folder, 'scenarios');
  const scenario = readFileSync(join(scenarios, 'account/3-refund-order.md'), 'utf8');
  rmSync(scenarios, { recursive: true });
  mkdirSync(scenarios);
  for (const name of numbered('refund', REPLAYS)) {
    writeFileSync(
      join(scenarios, `${name}.md`),
      scenario.replace(/^---[^]*?---/, '---\nneeds: [customer, order]\n---'),
    );
    writeFileSync(join(scenarios, `${name}.recording.yaml`), REFUND);
  }
  const shop = await startShop();
  try {
    const env = { SHOP_URL: shop.url, SHOP_TOKEN: shop.token };
    const figures = await compare({ name: 'shop', folder, env, count: REPLAYS, peerFile: 'replay-peer', atMost: 0.5 });
    assert.equal(shop.store.customers.size, 0);
    return figures;
  } finally {
    await shop.close();
  }
}

async function onGitea(folder: string): Promise<Figure[]> {
  copyExample('gitea', folder);
  // Either side would spend up to 30 seconds of it waiting for the next one-time code.
  for (const end of ['md', 'recording.yaml']) rmSync(join(folder, `scenarios/sign-in-with-code.${end}`));
  const count = readdirSync(join(folder, 'scenarios')).filter((name) => name.endsWith('.md')).length;
  const gitea = await startGitea();
  try {
    const env = { ...gitea.variables, BENCH_FILES: join(folder, 'files') };
    const figures = await compare({ name: 'Gitea', folder, env, count, peerFile: 'replay-gitea-peer', atMost: 0.7 });
    assert.deepEqual(await gitea.leftovers(), []);
    return figures;
  } finally {
    await gitea.close();
  }
}

async function compare({ name, folder, env, count, peerFile, atMost }: Suite): Promise<Figure[]> {
  const variables = { ...env, READYPROOF_CHROMIUM: findChromium(), BENCH_TEST_FILE: `${peerFile}.mjs` };
  const replay = await readyToReplay(folder, variables, count);
  async function playwright(workers: number): Promise<{ ms: number }> {
    const { ms, stdout } = await runNode(PLAYWRIGHT_TEST, { env: { ...variables, BENCH_WORKERS: `${workers}` } });
    assert.match(stdout, new RegExp(`\\b${count} passed`));
    return { ms };
  }
  const figures: Figure[] = [];
  for (const workers of [1, 2]) {
    const { ours, peer } = await medians({ ours: () => replay(workers), peer: () => playwright(workers) });
    const title = `${name}, ${workers === 1 ? '1 worker' : `${workers} workers`}`;
    figures.push({ name: title, unit: 's', ours: ours.ms / 1000, peer: peer.ms / 1000, target: { atMost } });
  }
  return figures;
}
