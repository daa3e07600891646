// Loopback servers and browser sessions that last as long as a test.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { chromiumRuntime, sessionPage } from 'readyproof';

/** A route is HTML, or a function of the request, the response and the body. `hits` lists what arrived. */
export async function site(t, routes = {}, hostname = '127.0.0.1') {
  const hits = [];
  const server = createServer(async (request, response) => {
    hits.push(request.url);
    const path = request.url.split('?')[0];
    const route = routes[path] ?? '<h1>Anything</h1>';
    response.setHeader('content-type', path.endsWith('.js') ? 'text/javascript' : 'text/html; charset=utf-8');
    const body = typeof route === 'function' ? await route(request, response, await text(request)) : route;
    response.end(typeof body === 'string' ? body : undefined);
  });
  server.on('upgrade', (request, socket) => {
    hits.push(request.url);
    socket.destroy();
  });
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://${hostname}:${server.address().port}`, hits, connections: () => connections };
}

export const redirectTo = (location) => (_, response) => void response.writeHead(302, { location });

export function browser(t, options) {
  const runtime = chromiumRuntime(options);
  t.after(() => runtime.close());
  return runtime;
}

export async function openPage(t, runtime) {
  const { session } = await runtime.openContext();
  t.after(() => runtime.closeContext(session));
  return sessionPage(session);
}
