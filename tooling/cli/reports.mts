// `trace` and `merge`, which read what runs have left.
import { addon, native } from '../core/addon.mts';
import type { MergedRun, MergeOptions } from '../generated/testing.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import { openProject } from '../project/open-project.mts';
import type { Output } from './output.mts';

export function trace(options: EnvironmentOptions & { output?: string }, id: string): Output {
  const path = openProject('.', options).trace(id, options);
  return { json: { trace: path }, lines: [`Trace: ${path}`] };
}

export function merge(flags: Omit<MergeOptions, 'files'>, ...files: string[]): Output {
  const options = JSON.stringify({ ...flags, files } satisfies MergeOptions);
  const merged: MergedRun = JSON.parse(native(() => addon.mergeShards(process.cwd(), options)));
  const { scenarios, problems, report, junit, exitCode } = merged;
  const others = scenarios.filter(({ status }) => status !== 'passed');
  const rows = others.map(({ testId, status, message }) => [testId, status, message ?? '']);
  const failed = others.filter(({ status }) => status === 'failed').length;
  const lines = [
    ...(rows.length > 0 ? [[['SCENARIO', 'OUTCOME', 'DETAIL'], ...rows], ''] : []),
    ...problems.map((problem) => `Problem: ${problem}`),
    `${scenarios.length - others.length} passed, ${failed} failed, and ${others.length - failed} blocked, skipped or not ready.`,
    `Report: ${report}`,
    `JUnit XML: ${junit}`,
  ];
  return { json: merged, lines, exitCode };
}
