// `verify`, `run` and `sweep`, the commands that load project code.
import { addon } from '../core/addon.mts';
import type { EnvironmentOptions, JobFiles, JobOptions, Project, ProjectRun } from '../project/contracts.mts';
import type { Verdict } from '../generated/testing.mts';
import type { OwnJobOptions } from '../project/job.mts';
import { openProject } from '../project/open-project.mts';
import { statusOutput } from './inspect.mts';
import { whenOrphaned } from './orphan.mts';
import {
  divertOutput,
  exitCodeOf,
  failClosedOnExit,
  failureTexts,
  type Line,
  type Output,
  owedAdvice,
  progress,
  showStatus,
} from './output.mts';

const BLOCKED = 3;
const MAX_SEEN_CHARACTERS = 160;

interface Flags extends JobOptions, EnvironmentOptions {
  id?: string[];
  tag?: string[];
  section?: string[];
  shard?: string;
}

function jobOf({ envFiles, id, tag, section, shard, ...others }: Flags): { project: Project; options: JobOptions } {
  const project = openProject('.', { envFiles });
  const select = { ids: id, tags: tag, sections: section, shard };
  return { project, options: { ...others, select, ...supervision(project) } };
}

export async function verify({ changed, ...flags }: Flags & { changed?: true }): Promise<Output> {
  const { project, options } = jobOf(flags);
  const { log, junit, owed, ...status } = await project.verify({ ...options, changed });
  const output = statusOutput(status, { log, junit, owed });
  return { ...output, lines: [...output.lines, ...fileLines({ log, junit, owed })] };
}

export async function run(flags: Flags & { replayOnly?: true; record?: true }): Promise<Output> {
  const { project, options } = jobOf(flags);
  const result = await project.run(options);
  const lines = result.scenarios.length === 0 ? [`Shard ${flags.shard} is empty, so nothing ran.`] : runLines(result);
  return { json: result, lines: [...lines, ...fileLines(result)], exitCode: result.exitCode };
}

export async function sweep({ envFiles, forget }: EnvironmentOptions & { forget?: true }): Promise<Output> {
  const project = openProject('.', { envFiles });
  const result = await project.sweep({ forget, ...supervision(project) });
  const { removed, left, problems, liveRuns, exitCode } = result;
  const rows = [...removed, ...left].map(({ need, values, problem }) => [
    need,
    Object.values(values).join(', '),
    problem ?? 'gone',
  ]);
  const lines: Line[] = [
    ...(rows.length > 0 ? [[['NEED', 'VALUES', 'OUTCOME'], ...rows], ''] : []),
    ...problems.map((problem) => `Problem: ${problem}`),
    rows.length + problems.length === 0 ? 'Nothing is owed.' : `${removed.length} gone, and ${left.length} left.`,
    ...(liveRuns > 0 ? [`Runs that are under way, and were left alone: ${liveRuns}.`] : []),
  ];
  return { json: result, lines, exitCode };
}

export function supervision(project: Pick<Project, 'redact'>, cancellation = new AbortController()): OwnJobOptions {
  divertOutput(project.redact);
  failClosedOnExit(BLOCKED);
  let interruptedAt = 0;
  function interrupt(): void {
    // npx passes on the Ctrl-C that the terminal has already sent us.
    if (interruptedAt && Date.now() - interruptedAt > 1000) process.exit();
    if (!interruptedAt) progress('Cleaning up. Interrupt again to leave without it.');
    interruptedAt ||= Date.now();
    cancellation.abort();
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt);
  whenOrphaned(() => cancellation.abort());
  return {
    signal: cancellation.signal,
    onProgress: progress,
    showStatus,
    endProcessAfter(timeoutMs, error) {
      const { stdout, stderr } = failureTexts(error);
      return new addon.Watchdog(timeoutMs, stdout, stderr, exitCodeOf(error));
    },
  };
}

function runLines({ scenarios, problems, record, outcomes }: ProjectRun): Line[] {
  const rows = scenarios.flatMap(({ testId, status, flaky, message, attempts }) => {
    const reports = attempts.flatMap(({ worker }) => worker ?? []);
    const judged = reports.findLast(({ purpose }) => purpose === 'performance' || purpose === 'replay');
    const unmet = judged?.verdicts.filter(({ passed, isUnreached }) => !passed && !isUnreached).flatMap(unmetLines);
    const said = judged?.summary ? [`worker: ${judged.summary}`] : [];
    const notes = status === 'passed' ? (reports.at(-1)?.change ?? []) : [...(unmet ?? []), ...said];
    const how = judged?.purpose === 'replay' ? 'replayed' : (reports.at(-1)?.recording ?? '');
    return [
      [testId, status, message ?? (flaky ? 'flaky: it passed on a retry' : how)],
      ...notes.map((note) => ['', '', note]),
    ];
  });
  const count = (...statuses: string[]): number => scenarios.filter(({ status }) => statuses.includes(status)).length;
  return [
    [['SCENARIO', 'OUTCOME', 'DETAIL'], ...rows],
    '',
    ...problems.map((problem) => `Problem: ${problem}`),
    `${outcomes === 'checked' ? 'Checked' : 'Worker-reported'}: ${count('passed')} passed and ${count('failed')} failed in the application.`,
    `Support: ${count('blocked', 'skipped')} blocked or skipped, and ${count('not-ready')} not ready.`,
    ...(record?.receipt ? [`${record.record_id} is held for human review.`] : []),
  ];
}

function unmetLines({ expectation, checks = [] }: Verdict): string[] {
  // The first line of what a check saw is in the outcome's message.
  const [, ...seen] = checks.findLast(({ held }) => !held)?.seen.split('\n') ?? [];
  const excerpt = seen.join(' ').trim().slice(0, MAX_SEEN_CHARACTERS).toWellFormed();
  return [`not met: ${expectation}`, ...(excerpt ? [`seen: ${excerpt}`] : [])];
}

function fileLines({ log, junit, shard, owed }: JobFiles): Line[] {
  return [
    ...(owed ? [owedAdvice(owed)] : []),
    ...(shard ? [`For \`readyproof merge\`: ${shard}`] : []),
    `JUnit XML: ${junit}`,
    `Private log: ${log}`,
  ];
}
