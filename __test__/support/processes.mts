import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

/** Starts a Node program that can import the package. */
export function startProgram(source, { env, cwd = new URL('../..', import.meta.url) } = {}) {
  return spawn(process.execPath, ['--input-type=module', '--eval', source], { cwd, env: { ...process.env, ...env } });
}

/** Resolves only if the program exits by itself. */
export async function runProgram(source, options) {
  const child = startProgram(source, options);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { stdout, stderr, code };
}

export function livingProcesses() {
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,pgid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , , state]) => !state.startsWith('Z'))
    .map(([pid, parent, group, , ...args]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      args,
    }));
}

/** The browser that process `owner` started. */
export function browserOf(owner) {
  const found = livingProcesses().find(
    ({ parent, args }) => parent === owner && args.includes('--remote-debugging-pipe'),
  );
  return found && { ...found, profile: found.args.find((arg) => arg.startsWith('--user-data-dir=')).split('=')[1] };
}

/** For what the system offers no event for. The test's own timeout is the deadline. */
export async function eventually(t, condition) {
  while (!(await condition())) await setTimeout(25, undefined, { signal: t.signal });
}
