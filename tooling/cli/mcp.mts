// Offers tools over MCP: a worker's bridge, or outside a run a session for the user's own agent. It only forwards.
// The build bundles it with the MCP library, which would otherwise take most of the time to its first answer.
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { type CallToolResult, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/server/validators/cf-worker';
import { BRIDGE_TOOLS } from '../generated/bridge-tools.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import { declaredPart } from './declared-part.mts';

/** It reads a schema as it goes. Compiling each one, as the default does, would take longer than its calls. */
const validator = new CfWorkerJsonSchemaValidator();

export interface Service {
  instructions?: string;
  tools: typeof BRIDGE_TOOLS;
  call(name: string, args: unknown): Promise<Reply>;
}

type Reply = { text?: string; png?: string; error?: string };

export async function mcp(options: EnvironmentOptions): Promise<void> {
  const { READYPROOF_BRIDGE: path, READYPROOF_BRIDGE_TOKEN: token } = process.env;
  // The session refuses to start inside a run, so a worker that lacks either variable gets no tools.
  const { instructions, tools, call } =
    path && token ? bridgeAt(path, token) : (await import('./agent-session.mts')).agentSession(options);
  serveStdio(() => {
    const server = new McpServer({ name: 'readyproof', version: '1' }, { instructions });
    for (const { name, description, inputSchema } of tools) {
      server.registerTool(name, { description, inputSchema: fromJsonSchema(inputSchema, validator) }, async (args) =>
        resultOf(await call(name, declaredPart(args, inputSchema))),
      );
    }
    return server;
  });
}

function resultOf({ text, png, error }: Reply): CallToolResult {
  if (png) return { content: [{ type: 'image', data: png, mimeType: 'image/png' }] };
  return { content: [{ type: 'text', text: error ?? text ?? '' }], isError: error !== undefined };
}

function bridgeAt(path: string, token: string): Service {
  return {
    tools: toolsAt(path),
    call: (verb, args) =>
      exchange(path, JSON.stringify({ token, verb, arguments: args }))
        .then(JSON.parse)
        .catch(() => ({ error: 'the bridge gave no answer; its attempt has ended' })),
  };
}

/** A bridge that hands over a scenario's needs lists its tools beside its socket. */
function toolsAt(socket: string): typeof BRIDGE_TOOLS {
  const list = join(dirname(socket), 'tools.json');
  return existsSync(list) ? JSON.parse(readFileSync(list, 'utf8')) : BRIDGE_TOOLS;
}

/** Resolves at the end of the reply's one line, without waiting for the socket to close. */
function exchange(path: string, line: string): Promise<string> {
  return new Promise((resolve, reject) => {
    let reply = '';
    const socket = connect(path).setEncoding('utf8').on('error', reject).on('close', reject);
    socket.on('data', (part: string) => {
      reply += part;
      if (part.endsWith('\n')) resolve(reply);
    });
    socket.write(`${line}\n`);
  });
}
