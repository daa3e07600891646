// Offers the bridge's tools over MCP. It forwards; the bridge decides what is allowed.
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { type CallToolResult, fromJsonSchema, type jsonSchemaValidator, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import { ReadyproofError } from '../core/errors.mts';
import { BRIDGE_TOOLS } from '../generated/bridge-tools.mts';

const ajv = new AjvJsonSchemaValidator();

/** Compiles a schema when its tool is first called. Compiling them all would delay the first answer. */
const lazyValidator: jsonSchemaValidator = {
  getValidator: (schema) => (input) => ajv.getValidator<never>(schema)(input),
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
    for (const { name, description, inputSchema } of BRIDGE_TOOLS) {
      server.registerTool(name, { description, inputSchema: fromJsonSchema(inputSchema, lazyValidator) }, (args) =>
        forward(path, { token, verb: name, arguments: declaredPart(args, inputSchema) }),
      );
    }
    return server;
  });
}

interface Schema {
  type?: string;
  description?: string;
  properties?: Record<string, Schema>;
  items?: Schema;
}

/** Drops the arguments that a model made up, which the bridge would refuse. `value` fits `schema`. */
function declaredPart(value: unknown, { properties, items }: Schema): unknown {
  if (items) return (value as unknown[]).map((item) => declaredPart(item, items));
  if (!properties) return value;
  const declared: Record<string, unknown> = {};
  for (const [name, schema] of Object.entries(properties)) {
    const given = (value as Record<string, unknown>)[name];
    if (given !== undefined) declared[name] = declaredPart(given, schema);
  }
  return declared;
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
