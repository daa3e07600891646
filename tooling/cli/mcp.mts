// Offers the bridge's verbs as MCP tools. It forwards; the bridge decides what is allowed.
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { type CallToolResult, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { ReadyproofError } from '../core/errors.mts';

const target = z.string().describe('A reference from the last snapshot, such as `ref=12`, or a CSS selector');

const TOOLS: Record<string, [description: string, input: z.ZodRawShape]> = {
  navigate: ['Go to a URL, absolute or relative to the current page.', { url: z.string() }],
  snapshot: ["Read the page's accessibility tree, with a reference for each control.", {}],
  click: ['Click an element.', { target }],
  fill: ["Replace a field's text, or choose an option of a list.", { target, text: z.string() }],
  press: ['Press a key, such as `Enter`, in an element.', { target, key: z.string() }],
  read_text: ['Read the text of an element, or of the whole page.', { target: target.optional() }],
  screenshot: ['See the page as an image.', {}],
  report: [
    'Report the outcome, once: a verdict for every expectation, or that you could not carry out the steps.',
    {
      verdicts: z
        .array(z.object({ expectation: z.int().min(1).describe('Its number, from 1'), passed: z.boolean() }))
        .optional(),
      blocked: z.boolean().optional(),
      summary: z.string().optional(),
    },
  ],
};

export function mcp(): void {
  const { READYPROOF_BRIDGE: path, READYPROOF_BRIDGE_TOKEN: token } = process.env;
  if (!path || !token) {
    const problem =
      "this serves a worker that `readyproof run` started; pass it that worker's READYPROOF_BRIDGE and READYPROOF_BRIDGE_TOKEN";
    throw new ReadyproofError('INVALID_REQUEST', problem);
  }
  serveStdio(() => {
    const server = new McpServer({ name: 'readyproof', version: '1' });
    for (const [verb, [description, input]] of Object.entries(TOOLS)) {
      server.registerTool(verb, { description, inputSchema: z.object(input) }, (args) =>
        forward(path, { token, verb, arguments: args }),
      );
    }
    return server;
  });
}

async function forward(path: string, request: object): Promise<CallToolResult> {
  const socket = connect(path);
  socket.write(`${JSON.stringify(request)}\n`);
  const answer: { text?: string; png?: string; error?: string } = await text(socket)
    .then(JSON.parse)
    .catch(() => ({ error: 'the bridge gave no answer; its attempt has ended' }));
  if (answer.png) return { content: [{ type: 'image', data: answer.png, mimeType: 'image/png' }] };
  return { content: [{ type: 'text', text: answer.error ?? answer.text ?? '' }], isError: answer.error !== undefined };
}
