import { Agent, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { text } from 'node:stream/consumers';

const SILENCE_MS = 120_000;

export interface Answer {
  status?: number;
  body: string;
}

/** One HTTP connection, kept open for as long as the server allows. */
export class Connection {
  readonly #agent = new Agent({ keepAlive: true, maxSockets: 1 });

  /** Without a body it is a GET. */
  async send(
    url: string,
    body?: string | Buffer,
    headers: OutgoingHttpHeaders = { 'content-type': 'application/json' },
  ): Promise<Answer> {
    const options = { method: body === undefined ? 'GET' : 'POST', agent: this.#agent, headers, timeout: SILENCE_MS };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(url, options, resolve).on('error', reject);
      sent.on('timeout', () => sent.destroy(new Error(`${url} gave no answer`))).end(body);
    });
    return { status: response.statusCode, body: await text(response) };
  }

  close(): void {
    this.#agent.destroy();
  }
}
