// Each kind of input at a usual size and at ten times that. Every command is a whole process.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { event, notification, toolCall } from '../../fixtures/ahp/messages.mts';
import { root } from '../../tooling/dev/shell.mts';
import { apiRuntime, numbered } from '../programs/workload.mts';
import { Connection } from '../support/connection.mts';
import type { Figure } from '../support/figures.mts';
import { withHookServer } from '../support/hook-server.mts';
import { CLI, program, runNode } from '../support/node.mts';
import { inScratchFolder, medians, timed } from '../support/rounds.mts';
import { peakResidentMb } from '../support/usage.mts';

const [FACTOR, BATCH] = [10, 100];
const HOST = `export const probe = () => true;
export const runtime = { ...${JSON.stringify(apiRuntime)}, execute: () => ({ status: 'passed' }) };`;

type Work = () => Promise<{ ms: number; mb: number }>;

export const measure = (): Promise<Figure[]> =>
  inScratchFolder(async (folder) => {
    const projects = new Map([1000, 1000 * FACTOR].map((size) => [size, writeProject(folder, size)]));
    const figures = [
      ...(await growth('approve at once, scenarios', 1000, (size) => approving(projects.get(size)!, 'at-once'))),
      ...(await growth('approve batch by batch, scenarios', 1000, (size) =>
        approving(projects.get(size)!, 'one-by-one'),
      )),
    ];
    for (const name of ['verify', 'inspect', 'run', 'report']) {
      figures.push(...(await growth(`${name}, scenarios`, 1000, (size) => command(projects.get(size)!, name))));
    }
    figures.push(...(await growth('evidence check, context references', 1000, (size) => bundleCheck(folder, size))));
    return [...figures, ...(await growth('observe, fields in an event', 10_000, observing))];
  });

async function growth(subject: string, size: number, prepare: (size: number) => Work): Promise<Figure[]> {
  const { usual, large } = await medians({ usual: prepare(size), large: prepare(size * FACTOR) });
  const [name, target] = [`${subject}: ${size * FACTOR} against ${size}`, { atMost: FACTOR }];
  return [
    { name, unit: 'ms', ours: large.ms, peer: usual.ms, target },
    { name, unit: 'MB', ours: large.mb, peer: usual.mb, target },
  ];
}

/** It must exit 0, which for these commands means that all is ready, passed or consistent. */
function command(cwd: string, ...args: string[]): Work {
  return async () => {
    const { ms, stdout } = await runNode(['--import', program('peak-memory'), CLI, ...args], { cwd, isQuiet: true });
    return { ms, mb: peakMbIn(stdout) };
  };
}

const peakMbIn = (stdout: string): number => Number(stdout.slice(stdout.lastIndexOf('\n'))) / 1e6;

/** Only the approving is timed. It starts with no scratchpad, and leaves the project approved. */
function approving(cwd: string, how: 'at-once' | 'one-by-one'): Work {
  return async () => {
    rmSync(join(cwd, '.readyproof'), { recursive: true, force: true });
    const { stdout } = await runNode(['--import', program('peak-memory'), program('approve'), how], { cwd });
    return { ms: Number.parseFloat(stdout), mb: peakMbIn(stdout) };
  };
}

function writeProject(parent: string, size: number): string {
  const folder = join(parent, `project-${size}`);
  const scenarios = numbered('batch', size / BATCH).flatMap((batch) => {
    mkdirSync(join(folder, 'scenarios', batch), { recursive: true });
    return numbered(`${batch}/test`, BATCH).map((testId) => {
      const text = '---\nexecutor: api\n---\n## Steps\n1. Refund an order.\n## Expectations\n- It is refunded.\n';
      writeFileSync(join(folder, 'scenarios', `${testId}.md`), text);
      return { testId, batch, bindings: numbered('need', 3).map((id) => ({ id, kind: 'action', mechanism: 'api' })) };
    });
  });
  const settings = { target: 'shop', environment: 'test', revision: '1', catalog: 'scenarios', host: 'host.mjs' };
  const file = { ...settings, mechanisms: ['api'], runtime: apiRuntime, scenarios };
  writeFileSync(join(folder, 'readyproof.yaml'), JSON.stringify(file, null, 1));
  writeFileSync(join(folder, 'host.mjs'), HOST);
  return folder;
}

function bundleCheck(folder: string, size: number): Work {
  const [payment, path] = [join(root, 'fixtures/payment'), join(folder, `bundle-${size}.json`)];
  const bundle = JSON.parse(readFileSync(join(payment, 'bundle.json'), 'utf8'));
  bundle.task.context_refs = numbered('note', size).map((name) => `${name}@${'a'.repeat(64)}`);
  writeFileSync(path, JSON.stringify(bundle));
  const files = ['--policy', 'policy.json', '--artifact', 'candidate.mjs', '--contract', 'contract.md'];
  return command(payment, 'evidence', 'check', path, ...files);
}

function observing(size: number): Work {
  const input = Object.fromEntries(numbered('field', size).map((name) => [name, name]));
  const message = JSON.stringify(notification(event('large', 'tool.before', toolCall(input))));
  return () =>
    withHookServer('ours', ['one'], async ({ endpoint, pid }) => {
      const connection = new Connection();
      const observe = async () => assert.equal((await connection.send(`${endpoint}/observe`, message)).status, 204);
      await observe();
      const { ms } = await timed(observe).finally(() => connection.close());
      return { ms, mb: peakResidentMb(pid) };
    });
}
