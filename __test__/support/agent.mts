// One browser and one bridge for a whole test file, which stands in for an agent.
import { after } from 'node:test';
import { chromiumRuntime, sessionPage } from 'readyproof';
import { connectTools, openBridge } from '../../tooling/dev/agent.mts';
import { site } from './site.mts';

export async function agentForFile(options = {}) {
  const runtime = chromiumRuntime(options);
  const { session } = await runtime.openContext();
  const bridge = await openBridge(session);
  const { client, tool } = await connectTools(bridge.env);
  after(() => Promise.all([client.close(), bridge.finish().then(() => runtime.close())]));

  /** Serves a page, and goes there. */
  async function visit(t, html, routes = {}) {
    const server = await site(t, { '/': `<!doctype html>${html}`, ...routes });
    await tool('navigate', { url: server.url });
    return server;
  }
  return { tool, visit, page: sessionPage(session) };
}

/** The reference on the first line that has `text`. */
export function referenceOf(snapshot, text) {
  return /ref=[\d/]+/.exec(snapshot.split('\n').find((line) => line.includes(text)))[0];
}

/** For a call that cannot succeed, and so ends only at its deadline. */
export const BRIEFLY = { timeoutMs: 300 };
