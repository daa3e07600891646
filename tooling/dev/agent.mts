// Lets a test or a benchmark stand in for a worker, with the tools that an agent has, through the official client.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { commandWorker, type Session, type TaskPacket } from 'readyproof';
import { root } from './shell.mts';

type Outcome = Awaited<ReturnType<ReturnType<typeof commandWorker>>>;

export interface Tools {
  client: Client;
  /** The reply's text, or else its image's type. A refusal throws. */
  tool(name: string, args?: Record<string, unknown>): Promise<string>;
}

/** Starts a trusted worker that hands over its environment, and then waits until `finish` is called. */
export async function openBridge(
  session: Session,
  expectations: string[] = ['It works.'],
): Promise<{ env: Record<string, string>; finish(): Promise<Outcome> }> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const command = [process.execPath, '-e', `fetch('${url}', { method: 'POST', body: JSON.stringify(process.env) })`];
  const ids = { runId: 'r', attemptId: 'n', testId: 't', revision: '1', attempt: 1 };
  const scenario = { prerequisites: [], steps: ['Use the page.'], expectations, instructions: '', evidence: [] };
  const packet: TaskPacket = { ...ids, ...scenario, executor: 'browser', session };
  const outcome = commandWorker({ command, verdicts: 'trusted' })(packet, { signal: new AbortController().signal });
  const [request, response] = (await once(server, 'request')) as [IncomingMessage, ServerResponse];
  const env = (await json(request)) as Record<string, string>;
  async function finish(): Promise<Outcome> {
    response.end();
    server.close();
    return outcome;
  }
  return { env, finish };
}

export async function connectTools(env: Record<string, string>): Promise<Tools> {
  const client = new Client({ name: 'stand-in', version: '1' });
  const args = [join(root, 'dist/cli/main.mjs'), 'mcp'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  async function tool(name: string, given: Record<string, unknown> = {}): Promise<string> {
    const { content, isError } = await client.callTool({ name, arguments: given });
    const [first] = content;
    const reply = first?.type === 'image' ? first.mimeType : first?.type === 'text' ? first.text : '';
    if (isError) throw new Error(reply);
    return reply;
  }
  return { client, tool };
}
