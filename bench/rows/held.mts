// Intercepts held at once, each on its own connection, against the official Rust server.
import assert from 'node:assert/strict';
import { request } from '../../fixtures/ahp/messages.mts';
import { numbered } from '../programs/workload.mts';
import { type Answer, Connection } from '../support/connection.mts';
import type { Figure } from '../support/figures.mts';
import { type Side, withHookServer } from '../support/hook-server.mts';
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
    let answered = 0;
    const answers: Promise<Answer>[] = [];
    for (const id of ids) {
      const connection = new Connection();
      const answer = connection.send(`${server.endpoint}/intercept`, JSON.stringify(request(id)));
      // Most are never released, and fail when the server is stopped.
      answers.push(answer.catch((error) => ({ body: String(error) })).finally(() => (answered++, connection.close())));
      await server.control('/wait', { id, count: 1 });
    }
    const usage = { mb: peakResidentMb(server.pid), threads: threadCount(server.pid) };
    assert.equal(answered, 0, 'some were no longer held when the last one arrived');
    // Releasing them all can take the official server longer than the 40 seconds for which it holds one.
    await server.control('/release', { id: ids.at(-1) });
    assert.match((await answers.at(-1)!).body, /"allow"/);
    return usage;
  });
}
