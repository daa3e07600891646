// A copy of an example project, approved and verified, whose recordings can be timed.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tooling/dev/shell.mts';
import { CLI, runNode } from './node.mts';

const NOT_READY = 3;

export function copyExample(name: string, folder: string): void {
  cpSync(join(root, 'fixtures', name), folder, { recursive: true, filter: (path) => !path.endsWith('.readyproof') });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(root, join(folder, 'node_modules/readyproof'));
}

/** Gives what times a replay of its `count` scenarios. The first replay is not timed, since it may make controls. */
export async function readyToReplay(
  cwd: string,
  env: Record<string, string>,
  count: number,
): Promise<(workers: number) => Promise<{ ms: number }>> {
  const readyproof = (args: string[], exitCode = 0) => runNode([CLI, ...args], { cwd, env, exitCode, isQuiet: true });
  const { reviewId } = JSON.parse((await readyproof(['inspect', '--json'], NOT_READY)).stdout);
  await readyproof(['approve', '--review-id', reviewId, '--disposable', '--evidence', 'bench']);
  await readyproof(['verify', '--workers', '2']);
  async function replay(workers: number): Promise<{ ms: number }> {
    const { ms, stdout } = await readyproof(['run', '--replay-only', '--workers', `${workers}`]);
    assert.match(stdout, new RegExp(`^Checked: ${count} passed`, 'm'));
    return { ms };
  }
  await replay(4);
  return replay;
}
