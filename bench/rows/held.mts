// Distinct intercepts held at once, each on its own connection, against the official Rust server.
import assert from 'node:assert/strict';
import { request } from '../../fixtures/ahp/messages.mts';
import { numbered } from '../programs/workload.mts';
import { type Answer, Connection } from '../support/connection.mts';
import type { Figure } from '../support/figures.mts';
import { receiptCount, type Side, withHookServer } from '../support/hook-server.mts';
import { medians } from '../support/rounds.mts';
import { peakResidentMb, threadCount } from '../support/usage.mts';

export async function measure(): Promise<Figure[]> {
  const { ours, peer, many } = await medians({
    ours: () => hold('ours', 1000),
    peer: () => hold('peer', 1000),
    many: () => hold('ours', 10_000),
  });
  return [
    { name: 'memory, 1,000 held', unit: 'MB', ours: ours.mb, peer: peer.mb },
    { name: 'threads, 1,000 held', unit: 'threads', ours: ours.threads, peer: peer.threads },
    { name: 'memory, 10,000 held', unit: 'MB', ours: many.mb, target: { under: 300 } },
  ];
}

function hold(side: Side, count: number): Promise<{ mb: number; threads: number }> {
  const ids = numbered('held', count);
  return withHookServer(side, ids, async (server) => {
    const answers: Promise<Answer>[] = [];
    for (const id of ids) {
      const connection = new Connection();
      const answer = connection.send(`${server.endpoint}/intercept`, JSON.stringify(request(id)));
      // A failure is reported below, so that it cannot end this process with the server still running.
      answers.push(answer.catch((error) => ({ body: String(error) })).finally(() => connection.close()));
      await server.control('/wait', { id, count: 1 });
    }
    const usage = { mb: peakResidentMb(server.pid), threads: threadCount(server.pid) };
    assert.equal(await receiptCount(server, 'replied'), 0);
    for (const id of ids) await server.control('/release', { id });
    for (const { body } of await Promise.all(answers)) assert.match(body, /"allow"/);
    return usage;
  });
}
