// What a process uses, as Linux reports it. A megabyte is 10^6 bytes.
import { readFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';

const TICK_MS = 10;

/** User and system time of all its threads, past and present. */
export function cpuMs(pid: number): number {
  const [user, system] = afterName(readFileSync(`/proc/${pid}/stat`, 'utf8')).slice(11);
  return (Number(user) + Number(system)) * TICK_MS;
}

export const peakResidentMb = (pid: number): number => megabytes(field(status(pid), 'VmHWM'));
export const threadCount = (pid: number): number => field(status(pid), 'Threads');

/** Of a process and its descendants. The proportional set size counts a page that they share once. */
export async function treeUsage(pid: number): Promise<{ mb: number; programs: string[] }> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const parents = await Promise.all(pids.map(async (each) => afterName(await whileAlive(each, 'stat'))[1]));
  const tree = [String(pid)];
  for (const member of tree) tree.push(...pids.filter((_, index) => parents[index] === member));
  const sizes = await Promise.all(tree.map(async (each) => field(await whileAlive(each, 'smaps_rollup'), 'Pss')));
  return {
    mb: megabytes(sizes.reduce((sum, size) => sum + size, 0)),
    programs: await Promise.all(tree.map((each) => whileAlive(each, 'comm'))),
  };
}

const whileAlive = (pid: string, file: string): Promise<string> =>
  readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
const status = (pid: number): string => readFileSync(`/proc/${pid}/status`, 'utf8');
const afterName = (stat: string): string[] => stat.slice(stat.lastIndexOf(')') + 2).split(' ');
const field = (text: string, name: string): number =>
  Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0);
const megabytes = (kibibytes: number): number => (kibibytes * 1024) / 1e6;
