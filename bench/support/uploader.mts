// Sends uploads over a bare socket. It shares the cores with the server, and `node:http` would take a third of them.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { connect, type Socket } from 'node:net';
import { UPLOAD_TOKEN } from './hook-server.mts';

export const BODY_BYTES: number = 1 << 20;
const TAIL = BODY_BYTES - 4;

/** Its bodies differ only in their last bytes, so that it spends next to nothing on hashing. */
export class Uploader {
  readonly #body = randomBytes(BODY_BYTES);
  readonly #hashOfStart = createHash('sha256').update(this.#body.subarray(0, TAIL));
  readonly #url: URL;
  #socket?: Socket;
  #sent = 0;

  constructor(endpoint: string) {
    this.#url = new URL(endpoint);
  }

  async send(count: number): Promise<void> {
    for (let index = 0; index < count; index++) {
      this.#body.writeUInt32BE(this.#sent++, TAIL);
      const sha256 = this.#hashOfStart.copy().update(this.#body.subarray(TAIL)).digest('hex');
      const [head, body] = (await this.#post(sha256)).split('\r\n\r\n') as [string, string];
      const stored = JSON.parse(body);
      assert.ok(head.startsWith('HTTP/1.1 201') && stored.size === BODY_BYTES && stored.sha256 === sha256, head);
      if (/^connection: close/im.test(head)) this.close();
    }
  }

  close(): void {
    this.#socket?.destroy();
    this.#socket = undefined;
  }

  /** Gives the whole answer, which ends with a flat JSON object. */
  #post(sha256: string): Promise<string> {
    const { hostname, port, host, pathname } = this.#url;
    const socket = (this.#socket ??= connect({ host: hostname, port: Number(port), noDelay: true }));
    socket.cork();
    socket.write(
      `POST ${pathname} HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${UPLOAD_TOKEN}\r\n` +
        `content-type: application/octet-stream\r\ncontent-length: ${BODY_BYTES}\r\n` +
        `ahp-content-sha256: ${sha256}\r\n\r\n`,
    );
    socket.write(this.#body);
    socket.uncork();
    return new Promise((resolve, reject) => {
      let answer = '';
      const onEnd = () => reject(new Error(`the answer was cut short: ${answer}`));
      socket.on('error', reject).on('end', onEnd);
      socket.on('data', function onData(bytes) {
        answer += bytes;
        if (!answer.endsWith('}')) return;
        socket.off('data', onData).off('error', reject).off('end', onEnd);
        resolve(answer);
      });
    });
  }
}
