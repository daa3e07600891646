// How soon two commands are of use, against a Node that does nothing.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { root } from '../../tooling/dev/shell.mts';
import type { Figure } from '../support/figures.mts';
import { withHookServer } from '../support/hook-server.mts';
import { CLI, runNode } from '../support/node.mts';
import { medians } from '../support/rounds.mts';

const [NOT_READY, ROUNDS] = [3, 21];

export async function measure(): Promise<Figure[]> {
  const times = await medians({ bare, server, inspect }, ROUNDS);
  const against = { unit: 'ms', peer: times.bare.ms, target: { atMost: 3 } };
  return [
    { name: 'readiness file', ours: times.server.ms, ...against },
    { name: 'readyproof inspect', ours: times.inspect.ms, ...against },
  ];
}

const bare = async (): Promise<{ ms: number }> => ({ ms: (await runNode(['-e', '0'])).ms });

const server = (): Promise<{ ms: number }> =>
  withHookServer('ours', ['one'], async ({ control, readyMs }) => {
    assert.deepEqual(await control('/health'), { ready: true });
    return { ms: readyMs };
  });

async function inspect(): Promise<{ ms: number }> {
  const { ms, stdout } = await runNode([CLI, 'inspect'], {
    cwd: join(root, 'fixtures/shop'),
    env: { SHOP_URL: 'http://127.0.0.1:3000' },
    exitCode: NOT_READY,
  });
  assert.match(stdout, /^\d+ of [1-9]\d* ready\.$/m);
  return { ms };
}
