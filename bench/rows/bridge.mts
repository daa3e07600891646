// An agent's calls through MCP, against Playwright in this process, with one browser binary.
import assert from 'node:assert/strict';
import { chromium, type Page } from 'playwright-core';
import { chromiumRuntime, findChromium } from 'readyproof';
import { connectTools, openBridge, type Tools } from '../../tooling/dev/agent.mts';
import { ensureBrowser } from '../../tooling/dev/browser.mts';
import { type BenchPage, withPages } from '../support/bridge-pages.mts';
import type { Figure } from '../support/figures.mts';
import { timeToFirstAnswer } from '../support/mcp-start.mts';
import { runNode } from '../support/node.mts';
import { medians, timed } from '../support/rounds.mts';

const [WARM_UP_ROUNDS, ROUNDS] = [5, 21];
const ATTEMPT = { runId: 'r', attemptId: 'n', testId: 't' };

export async function measure(): Promise<Figure[]> {
  await ensureBrowser();
  const runtime = chromiumRuntime({ pageTimeoutMs: 60_000 });
  const { session } = await runtime.openContext!(ATTEMPT, { signal: new AbortController().signal });
  const bridge = await openBridge(session);
  const { client, tool } = await connectTools(bridge.env);
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const peer = await browser.newPage();
    const figures = await withPages(async (page) => {
      await Promise.all([tool('navigate', { url: page.url }), peer.goto(page.url)]);
      return [...(await snapshots(page, tool, peer)), ...(await actions(page, tool, peer))];
    });
    const bare = async () => ({ ms: (await runNode(['-e', '0'])).ms });
    const start = await medians({ ours: () => timeToFirstAnswer(bridge.env), bare }, ROUNDS);
    const name = 'readyproof mcp, to its first answer';
    return [...figures, { name, unit: 'ms', ours: start.ours.ms, peer: start.bare.ms, target: { atMost: 4 } }];
  } finally {
    await Promise.all([client.close(), browser.close(), bridge.finish()]);
    await runtime.close();
  }
}

async function snapshots({ name, lastText }: BenchPage, tool: Tools['tool'], peer: Page): Promise<Figure[]> {
  async function side(read: () => Promise<string>): Promise<{ ms: number; kb: number }> {
    let snapshot = '';
    const { ms } = await timed(async () => (snapshot = await read()));
    assert(snapshot.includes(lastText), `the snapshot of the ${name} page is not whole`);
    return { ms, kb: Buffer.byteLength(snapshot) / 1000 };
  }
  const sides = {
    ours: () => side(() => everyPart(tool, 'snapshot')),
    peer: () => side(() => peer.ariaSnapshot({ mode: 'ai' })),
  };
  await medians(sides, WARM_UP_ROUNDS);
  const { ours, peer: theirs } = await medians(sides, ROUNDS);
  return [
    { name: `${name}: snapshot`, unit: 'ms', ours: ours.ms, peer: theirs.ms, target: { atMost: 0.7 } },
    { name: `${name}: its size`, unit: 'KB', ours: ours.kb, peer: theirs.kb, target: { atMost: 0.6 } },
  ];
}

async function everyPart(tool: Tools['tool'], name: string): Promise<string> {
  let whole = await tool(name);
  const count = Number(/\(Part 1 of (\d+)/.exec(whole)?.[1] ?? 1);
  for (let part = 2; part <= count; part++) whole += await tool(name, { part });
  return whole;
}

async function actions(page: BenchPage, tool: Tools['tool'], peer: Page): Promise<Figure[]> {
  const { button, field, heading, lastText } = page;
  let count = 0;
  const nextText = () => `Note ${++count}`;
  const headingText = await peer.locator(heading).innerText();
  const isHeading = (text: string) => assert.equal(text.trim(), headingText.trim());
  const isWhole = (text: string) => assert(text.includes(lastText));
  const pairs: Record<string, [() => Promise<unknown>, () => Promise<unknown>]> = {
    click: [() => tool('click', { target: button }), () => peer.locator(button).click()],
    fill: [() => tool('fill', { target: field, text: nextText() }), () => peer.locator(field).fill(nextText())],
    'read text': [
      () => tool('read_text', { target: heading }).then(isHeading),
      () => peer.locator(heading).innerText().then(isHeading),
    ],
    'read the whole page': [
      () => everyPart(tool, 'read_text').then(isWhole),
      () => peer.locator('body').innerText().then(isWhole),
    ],
  };
  const figures: Figure[] = [];
  for (const [name, [ours, theirs]] of Object.entries(pairs)) {
    const sides = { ours: () => timed(ours), peer: () => timed(theirs) };
    await medians(sides, WARM_UP_ROUNDS);
    const times = await medians(sides, ROUNDS);
    const target = { atMost: 0.6 };
    figures.push({ name: `${page.name}: ${name}`, unit: 'ms', ours: times.ours.ms, peer: times.peer.ms, target });
  }
  return figures;
}
