// Model servers that follow a script. Each step is a tool call, and after the last they say that they are done.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Whatever is not a POST to one of `routes` gets a 426, which also tells Codex that there is no WebSocket here. */
async function serve(t, routes) {
  const server = createServer(async (request, response) => {
    const route = request.method === 'POST' && routes[request.url.split('?')[0]];
    if (!route) return response.writeHead(426).end();
    const events = route(await text(request));
    response.setHeader('content-type', 'text/event-stream');
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** `offered` gathers the name of every tool that the agent offers, and `results` what each call gave. */
export async function anthropicModel(t, script) {
  const seen = { offered: new Set(), results: [], requests: [] };
  const url = await serve(t, {
    '/v1/messages': (body) => {
      const { model, tools = [], messages } = JSON.parse(body);
      seen.requests.push(body);
      for (const { name } of tools) seen.offered.add(name);
      const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');
      if (tools.length > 0) seen.results = results.map(({ content }) => JSON.stringify(content));
      const step = tools.length > 0 ? script[results.length] : undefined;
      const name = step?.own ?? `mcp__readyproof__${step?.ours}`;
      const [block, delta] = step
        ? [
            { type: 'tool_use', id: `toolu_${results.length}`, name, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(step.input ?? {}) },
          ]
        : [
            { type: 'text', text: '' },
            { type: 'text_delta', text: 'Done.' },
          ];
      const usage = { input_tokens: 1, output_tokens: 1 };
      const message = {
        id: `msg_${seen.requests.length}`,
        type: 'message',
        role: 'assistant',
        model,
        content: [],
        usage,
      };
      return [
        { type: 'message_start', message },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: step ? 'tool_use' : 'end_turn' }, usage },
        { type: 'message_stop' },
      ];
    },
  });
  return { url, seen };
}

export async function openAiModel(t, script) {
  const seen = { offered: new Set(), results: [], requests: [] };
  const namesIn = (tool) =>
    tool.tools?.map(({ name }) => (tool.name === 'functions' ? name : `${tool.name}__${name}`)) ?? [
      tool.name ?? tool.type,
    ];
  const url = await serve(t, {
    '/v1/responses': (body) => {
      const { tools = [], input } = JSON.parse(body);
      seen.requests.push(body);
      for (const name of [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(namesIn))
        seen.offered.add(name);
      const results = input.filter(({ type }) => type?.endsWith('call_output'));
      seen.results = results.map(({ output }) => JSON.stringify(output));
      const id = `response_${results.length}`;
      return [
        { type: 'response.created', response: { id } },
        { type: 'response.output_item.done', item: openAiItem(script[results.length], `call_${results.length}`) },
        { type: 'response.completed', response: { id } },
      ];
    },
  });
  return { url: `${url}/v1`, seen };
}

function openAiItem(step, id) {
  if (!step) return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  const { own, ours, input = {} } = step;
  if (typeof input === 'string') return { type: 'custom_tool_call', call_id: id, name: own, input };
  const name = own ? { name: own } : { name: ours, namespace: 'mcp__readyproof' };
  return { type: 'function_call', call_id: id, ...name, arguments: JSON.stringify(input) };
}
