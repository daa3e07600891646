// Runs a Node program and times it from start to exit.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { root } from '../../tooling/dev/shell.mts';

export const CLI: string = join(root, 'dist/cli/main.mjs');

/** The compiled form of a file in `bench/programs`. */
export const program = (name: string): string => join(root, '.cache/bench', `${name}.mjs`);

interface NodeOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  exitCode?: number;
  /** Drops its progress. */
  isQuiet?: boolean;
  onStart?(pid: number): void;
}

export async function runNode(args: string[], options: NodeOptions = {}): Promise<{ ms: number; stdout: string }> {
  const { cwd = root, env, exitCode = 0, isQuiet, onStart } = options;
  const start = performance.now();
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', isQuiet ? 'ignore' : 'inherit'],
  });
  onStart?.(child.pid!);
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  const ms = performance.now() - start;
  assert.equal(code, exitCode, `node ${args.join(' ')} exited with ${code}:\n${stdout.slice(-2000)}`);
  return { ms, stdout };
}
