// Uploads of 1 MiB, against the official Rust server, and against only hashing and writing the same bytes.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { request } from '../../fixtures/ahp/messages.mts';
import { Connection } from '../support/connection.mts';
import type { Figure } from '../support/figures.mts';
import { type RunningServer, type Side, withHookServer } from '../support/hook-server.mts';
import { program } from '../support/node.mts';
import { inScratchFolder, medians, timed } from '../support/rounds.mts';
import { BODY_BYTES, Uploader } from '../support/uploader.mts';
import { peakResidentMb } from '../support/usage.mts';

/** The official server stores at most 64 MiB. */
const [WARM_UP_BODIES, BODIES, MANY_BODIES, ROUNDS] = [8, 56, 2048, 7];

export async function measure(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const senders of [1, 4]) {
    const sides = {
      ours: () => upload('ours', BODIES, senders),
      peer: () => upload('peer', BODIES, senders),
      bound: () => hashAndWrite(senders),
    };
    const { ours, peer, bound } = await medians(sides, ROUNDS);
    const name = `throughput, ${senders} at a time`;
    figures.push(
      { name, unit: 'MB/s', ours: ours.rate, peer: peer.rate },
      {
        name: `${name}, against hashing and writing`,
        unit: 'MB/s',
        ours: ours.rate,
        peer: bound.rate,
        target: { atLeast: 0.6 },
      },
    );
  }
  const { many } = await medians({ many: () => upload('ours', MANY_BODIES, 4) });
  return [...figures, { name: 'memory, 2 GiB stored', unit: 'MB', ours: many.mb, target: { under: 150 } }];
}

function upload(side: Side, count: number, senderCount: number): Promise<{ rate: number; mb: number }> {
  return withHookServer(side, ['one'], async (server) => {
    await finishStarting(server);
    const senders = Array.from({ length: senderCount }, () => new Uploader(server.uploadEndpoint));
    const sendAll = (total: number) => Promise.all(senders.map((sender) => sender.send(total / senderCount)));
    await sendAll(WARM_UP_BODIES);
    const { ms } = await timed(() => sendAll(count));
    for (const sender of senders) sender.close();
    return { rate: rateOf(count, ms), mb: peakResidentMb(server.pid) };
  });
}

/** A server may still be compiling its schemas after it is ready. Once it has answered an intercept, it is not. */
async function finishStarting({ endpoint, control }: RunningServer): Promise<void> {
  const connection = new Connection();
  await control('/release', { id: 'one' });
  assert.equal((await connection.send(`${endpoint}/intercept`, JSON.stringify(request('one')))).status, 200);
  connection.close();
}

/** It has a thread for each sender, as far as there are cores. */
function hashAndWrite(senderCount: number): Promise<{ rate: number; mb: number }> {
  return inScratchFolder(async (folder) => {
    const threads = Array.from({ length: Math.min(senderCount, availableParallelism()) }, (_, index) => {
      const workerData = { path: join(folder, String(index)), bodyBytes: BODY_BYTES };
      return new Worker(program('hash-and-write'), { workerData, execArgv: [] });
    });
    const share = (total: number) => Math.ceil(total / threads.length);
    const storeAll = (total: number) =>
      Promise.all(threads.map((thread) => (thread.postMessage(share(total), []), once(thread, 'message'))));
    await storeAll(WARM_UP_BODIES);
    const { ms } = await timed(() => storeAll(BODIES));
    await Promise.all(threads.map((thread) => thread.terminate()));
    return { rate: rateOf(share(BODIES) * threads.length, ms), mb: peakResidentMb(process.pid) };
  });
}

const rateOf = (bodies: number, ms: number): number => (bodies * BODY_BYTES) / 1000 / ms;
