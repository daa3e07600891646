// Offers the bridge's tools over MCP. It forwards; the bridge decides what is allowed.
// The build bundles it with the MCP library, which would otherwise take most of the time to its first answer.
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { type CallToolResult, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/server/validators/cf-worker';
import { ReadyproofError } from '../core/errors.mts';
import { BRIDGE_TOOLS } from '../generated/bridge-tools.mts';
import { declaredPart } from './declared-part.mts';

/** It reads a schema as it goes. Compiling each one, as the default does, would take longer than its calls. */
const validator = new CfWorkerJsonSchemaValidator();

export function mcp(): void {
  const { READYPROOF_BRIDGE: path, READYPROOF_BRIDGE_TOKEN: token } = process.env;
  if (!path || !token) {
    const problem =
      "this serves a worker that `readyproof run` started; pass it that worker's READYPROOF_BRIDGE and READYPROOF_BRIDGE_TOKEN";
    throw new ReadyproofError('INVALID_REQUEST', problem);
  }
  serveStdio(() => {
    const server = new McpServer({ name: 'readyproof', version: '1' });
    for (const { name, description, inputSchema } of toolsAt(path)) {
      server.registerTool(name, { description, inputSchema: fromJsonSchema(inputSchema, validator) }, (args) =>
        forward(path, { token, verb: name, arguments: declaredPart(args, inputSchema) }),
      );
    }
    return server;
  });
}

/** A bridge that hands over a scenario's needs lists its tools beside its socket. */
function toolsAt(socket: string): typeof BRIDGE_TOOLS {
  const list = join(dirname(socket), 'tools.json');
  return existsSync(list) ? JSON.parse(readFileSync(list, 'utf8')) : BRIDGE_TOOLS;
}

async function forward(path: string, request: object): Promise<CallToolResult> {
  const answer: { text?: string; png?: string; error?: string } = await exchange(path, JSON.stringify(request))
    .then(JSON.parse)
    .catch(() => ({ error: 'the bridge gave no answer; its attempt has ended' }));
  if (answer.png) return { content: [{ type: 'image', data: answer.png, mimeType: 'image/png' }] };
  return { content: [{ type: 'text', text: answer.error ?? answer.text ?? '' }], isError: answer.error !== undefined };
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
