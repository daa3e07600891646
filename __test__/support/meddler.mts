// A proxy in front of a real application, which plants a bug in it or changes it harmlessly.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';

/**
 * Set `meddling` to `{ before, after }`. `before` may change the request's `body` or `url`, or give an answer in the
 * application's place. `after` may change the answer's `body`. Both get `route`, such as `POST /refund`.
 */
export async function startMeddler() {
  const meddler = { target: '', meddling: {}, timesMeddled: 0 };
  const server = createServer((request, response) => relay(request, response).catch(() => response.destroy()));

  async function relay(request, response) {
    const { before, after } = meddler.meddling;
    const received = (await buffer(request)).toString('latin1');
    const asked = { route: `${request.method} ${request.url.split('?')[0]}`, url: request.url, body: received };
    let answer = await before?.(asked);
    if (answer || asked.body !== received || asked.url !== request.url) meddler.timesMeddled++;
    if (!answer) {
      answer = await ask(request, asked);
      const given = answer.body;
      await after?.(answer, asked);
      if (answer.body !== given) meddler.timesMeddled++;
    }
    response.writeHead(answer.status, answer.headers).end(Buffer.from(answer.body ?? '', 'latin1'));
  }

  async function ask({ method, headers }, { url, body }) {
    const whole = withoutFraming({ ...headers, 'accept-encoding': 'identity' });
    const sent = forward(new URL(url, meddler.target), { method, headers: whole }).end(Buffer.from(body, 'latin1'));
    const [answer] = await once(sent, 'response');
    const text = (await buffer(answer)).toString('latin1');
    const isPage = (answer.headers['content-type'] ?? '').startsWith('text/html');
    return { status: answer.statusCode, headers: withoutFraming(answer.headers), body: text, isPage };
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return Object.assign(meddler, { url: `http://127.0.0.1:${server.address().port}`, close });
}

function withoutFraming({ 'content-length': _length, 'transfer-encoding': _encoding, ...others }) {
  return others;
}

export const inPages = (from, to) => ({
  after(answer) {
    if (answer.isPage) answer.body = answer.body.replaceAll(from, to);
  },
});

/** The application never gets the request. */
export const answering = (pattern, answer) => ({ before: ({ route }) => (pattern.test(route) ? answer : undefined) });

export const seeOther = (location) => ({ status: 303, headers: { location } });
