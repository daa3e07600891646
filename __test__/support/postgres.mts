// Faults between a checkout and its PostgreSQL server.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { query } from '../../fixtures/postgres/server.mts';

/** As if their time had passed. */
export const endLeases = (url) => query(url, 'UPDATE leases SET expires_at = clock_timestamp()');

/** A way to the database at `url` that can be cut. */
export async function aLine(t, url) {
  const sockets = new Set();
  const line = {
    isDown: false,
    /** Given each piece that a client sends. If it returns true, the server gets the piece and the client no answer. */
    losesAnswerTo: () => false,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    down() {
      line.isDown = true;
      line.cut();
    },
  };
  const server = createServer({ noDelay: true }, (client) => {
    if (line.isDown) return client.destroy();
    const database = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true });
    let isAnswerLost = false;
    client.on('data', (piece) => {
      isAnswerLost ||= line.losesAnswerTo(piece);
      database.write(piece);
    });
    database.on('data', (piece) => (isAnswerLost ? client.destroy() : client.write(piece)));
    for (const [socket, other] of [
      [client, database],
      [database, client],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => (sockets.delete(socket), other.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.close(), line.cut()));
  return Object.assign(line, { url: Object.assign(new URL(url), { port: server.address().port }).href });
}
