// The server's CPU time for a request, against the official Rust server, and as distinct events mount up.
// Also the verifier's time as receipts mount up.
import assert from 'node:assert/strict';
import { verifyHookReport } from 'readyproof/hooks';
import { attachment, event, notification, request, toolCall } from '../../fixtures/ahp/messages.mts';
import { numbered } from '../programs/workload.mts';
import { Connection } from '../support/connection.mts';
import type { Figure } from '../support/figures.mts';
import { receiptCount, type RunningServer, type Side, withHookServer } from '../support/hook-server.mts';
import { medians, timed } from '../support/rounds.mts';
import { cpuMs } from '../support/usage.mts';

const REQUESTS = 9600;
const [EARLY, LATE, WINDOW] = [1000, 100_000, 10_000];

type Send = (connection: Connection) => Promise<void>;

export async function measure(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const connections of [1, 32]) {
    const { ours, peer } = await medians({
      ours: () => repeated('ours', connections),
      peer: () => repeated('peer', connections),
    });
    for (const kind of ['observe', 'intercept'] as const) {
      const name = `CPU for an ${kind}, ${connections} ${connections === 1 ? 'connection' : 'connections'}`;
      figures.push({ name, unit: 'µs', ours: ours[kind], peer: peer[kind], target: { atMost: 0.1 } });
    }
  }
  const { early, late } = (await medians({ distinct })).distinct;
  const name = 'CPU for the 100,000th distinct event, against our 1,000th';
  figures.push({ name, unit: 'µs', ours: late, peer: early, target: { atMost: 1.5 } });
  const { few, many } = await medians({ few: verifying(2000), many: verifying(20_000) });
  return [
    ...figures,
    {
      name: 'verifying one of 60,000 receipts, against one of 6,000',
      unit: 'µs',
      ours: many.each,
      peer: few.each,
      target: { atMost: 1.5 },
    },
  ];
}

/** Each scenario is one intercept whose source the client uploaded and claimed. */
function verifying(count: number): () => Promise<{ each: number }> {
  const ids = numbered('verified', count);
  const content = (ref: string) => ({ ref, size: 1, sha256: 'a'.repeat(64) });
  const referring = (id: string, ref: string) => request(id, { items: [attachment(id, { body: { ref } })] });
  const expected = { published: [], cancelled: [] };
  const steps = [{ op: 'send', key: 'a', slot: 'a' }];
  const scenarios = {
    contentSources: [{ descriptor: content('source') }],
    scenarios: ids.map((id) => ({ id, requests: { a: referring(id, 'source') }, steps, expected })),
  };
  const entries = ids.flatMap((id) => [
    { kind: 'upload', status: 201, ...content(id) },
    { kind: 'received', id, message: referring(id, id) },
    { kind: 'replied', id },
  ]);
  const report = {
    language: 'any',
    results: ids.map((id) => ({ id, actual: expected })),
    receipts: { entries },
    contentUploads: ids.map((id) => ({
      sourceRef: 'source',
      descriptor: content(id),
      method: 'hooks/intercept',
      eventId: id,
    })),
  };
  return async () => {
    const { ms } = await timed(() => assert.ok(verifyHookReport({ scenarios, report }).ok));
    return { each: (ms * 1000) / entries.length };
  };
}

/** One event over and over, which is the official server's best case. */
function repeated(side: Side, count: number): Promise<{ observe: number; intercept: number }> {
  return withHookServer(side, ['released'], async (server) => {
    await server.control('/release', { id: 'released' });
    const [observe, intercept] = [observing(server, () => 'repeated'), intercepting(server, 'released')];
    const connections = Array.from({ length: count }, () => new Connection());
    for (const connection of connections) for (const send of [observe, intercept]) await send(connection);
    const costs = {
      observe: await microsecondsEach(server, connections, REQUESTS, observe),
      intercept: await microsecondsEach(server, connections, REQUESTS, intercept),
    };
    for (const connection of connections) connection.close();
    for (const kind of ['observed', 'replied']) assert.equal(await receiptCount(server, kind), REQUESTS + count);
    return costs;
  });
}

function distinct(): Promise<{ early: number; late: number }> {
  return withHookServer('ours', ['one'], async (server) => {
    let sent = 0;
    const [connection, observe] = [new Connection(), observing(server, () => `event-${++sent}`)];
    const upTo = (total: number) => microsecondsEach(server, [connection], total - sent, observe);
    await upTo(EARLY);
    const early = await upTo(EARLY + WINDOW);
    await upTo(LATE);
    const late = await upTo(LATE + WINDOW);
    await server.control('/wait-observed', { eventId: `event-${LATE + WINDOW}`, count: 1 });
    connection.close();
    return { early, late };
  });
}

async function microsecondsEach(server: RunningServer, over: Connection[], count: number, send: Send): Promise<number> {
  const before = cpuMs(server.pid);
  let left = count;
  await Promise.all(
    over.map(async (connection) => {
      while (left-- > 0) await send(connection);
    }),
  );
  return ((cpuMs(server.pid) - before) * 1000) / count;
}

function observing({ endpoint }: RunningServer, nextId: () => string): Send {
  return async (connection) => {
    const message = JSON.stringify(notification(event(nextId(), 'tool.before', toolCall())));
    assert.equal((await connection.send(`${endpoint}/observe`, message)).status, 204);
  };
}

function intercepting({ endpoint }: RunningServer, id: string): Send {
  const message = JSON.stringify(request(id));
  return async (connection) => assert.match((await connection.send(`${endpoint}/intercept`, message)).body, /"allow"/);
}
