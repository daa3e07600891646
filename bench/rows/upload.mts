// Uploads of 1 MiB, one after another, against the official Rust server.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { Connection } from '../support/connection.mts';
import type { Figure } from '../support/figures.mts';
import { type Side, UPLOAD_TOKEN, withHookServer } from '../support/hook-server.mts';
import { medians, timed } from '../support/rounds.mts';
import { peakResidentMb } from '../support/usage.mts';

const BODY_BYTES = 1 << 20;
/** The official server stores at most 64 MiB. */
const [BODIES, MANY_BODIES, ROUNDS] = [60, 2048, 7];

export async function measure(): Promise<Figure[]> {
  const sides = { ours: () => upload('ours', BODIES), peer: () => upload('peer', BODIES) };
  const { ours, peer } = await medians(sides, ROUNDS);
  const { many } = await medians({ many: () => upload('ours', MANY_BODIES) });
  return [
    { name: 'throughput', unit: 'MB/s', ours: ours.rate, peer: peer.rate, target: { atLeast: 3 } },
    { name: 'memory, 2 GiB stored', unit: 'MB', ours: many.mb, target: { under: 150 } },
  ];
}

function upload(side: Side, count: number): Promise<{ rate: number; mb: number }> {
  // Bodies differ only in their last bytes, so that the sender spends next to nothing on hashing.
  const [body, tail] = [randomBytes(BODY_BYTES), BODY_BYTES - 4];
  const head = createHash('sha256').update(body.subarray(0, tail));
  const headers = { authorization: `Bearer ${UPLOAD_TOKEN}`, 'content-type': 'application/octet-stream' };
  return withHookServer(side, ['one'], async ({ uploadEndpoint, pid }) => {
    const connection = new Connection();
    const { ms } = await timed(async () => {
      for (let index = 0; index < count; index++) {
        body.writeUInt32BE(index, tail);
        const sha256 = head.copy().update(body.subarray(tail)).digest('hex');
        const answer = await connection.send(uploadEndpoint, body, { ...headers, 'ahp-content-sha256': sha256 });
        const stored = JSON.parse(answer.body);
        assert.deepEqual([answer.status, stored.size, stored.sha256], [201, BODY_BYTES, sha256]);
      }
    });
    connection.close();
    return { rate: (count * BODY_BYTES) / 1000 / ms, mb: peakResidentMb(pid) };
  });
}
