import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Conformance, type ConformanceDuty, type ConformanceMode, runConformance } from '../hooks/index.mts';
import { whenOrphaned } from './orphan.mts';
import { type Line, type Output, progress } from './output.mts';

const FAILURES_SHOWN = 3;

type Cell = Conformance['cells'][number];

interface Flags {
  cwd?: string;
  scenarios?: string[];
  mode?: ConformanceMode[];
  duty?: ConformanceDuty[];
  skip?: string[];
  timeout?: number;
  output: string;
}

export async function conformance(
  { cwd, scenarios, mode, duty, skip, timeout, output }: Flags,
  adapter?: string,
): Promise<Output> {
  whenOrphaned();
  const xmlPath = resolve(output, 'conformance.xml');
  const jsonPath = resolve(output, 'conformance.json');
  // If this run fails to write them, a CI service must not find those of an earlier run.
  for (const path of [xmlPath, jsonPath]) rmSync(path, { force: true });
  const timeoutMs = timeout && timeout * 1000;
  const { junit, ...result } = await runConformance({
    adapter,
    cwd,
    scenarioFiles: scenarios,
    modes: mode,
    duties: duty,
    skip,
    timeoutMs,
    onProgress: progress,
  });
  mkdirSync(output, { recursive: true });
  writeFileSync(xmlPath, junit);
  writeFileSync(jsonPath, JSON.stringify(result, null, 2));

  const { ok, cells, duties } = result;
  const leftOut = [...new Set(cells.flatMap((cell) => cell.leftOut))];
  const lines = [...failureLines(cells), matrix(cells), '', ...dutyLines(duties)];
  if (leftOut.length > 0) lines.push(`Left out where they do not apply: ${leftOut.join(', ')}`);
  lines.push(
    `${cells.filter((cell) => cell.ok).length} of ${cells.length} runs passed.`,
    `JUnit XML: ${xmlPath}`,
    `JSON: ${jsonPath}`,
  );
  return { json: result, lines, exitCode: ok ? 0 : 1 };
}

/** The cells come row by row. A row lacks a mode in which it had nothing to test. */
function matrix(cells: Cell[]): string[][] {
  const modes = [...new Set(cells.map(({ mode }) => mode))];
  const rows: Cell[][] = [];
  for (const cell of cells) {
    const row = rows.at(-1);
    if (row?.every((other) => isSameRow(cell, other))) row.push(cell);
    else rows.push([cell]);
  }
  return [
    ['CLIENT', 'SERVER', 'SUITE', ...modes.map((mode) => mode.toUpperCase())],
    ...rows.map((row) => {
      const { client, server, suite, scenarios } = row[0]!;
      const verdicts = modes.map((mode) => verdictOf(row.find((cell) => cell.mode === mode)));
      return [client, server, `${suite} (${scenarios.length})`, ...verdicts];
    }),
  ];
}

const isSameRow = (one: Cell, other: Cell): boolean =>
  one.client === other.client && one.server === other.server && one.suite === other.suite && one.mode !== other.mode;

function verdictOf(cell?: Cell): string {
  if (!cell) return '-';
  return cell.ok ? 'passed' : 'FAILED';
}

function dutyLines(duties: Conformance['duties']): Line[] {
  const having = (status: string) => duties.filter((duty) => duty.status === status);
  const [passed, failed, untested] = [having('passed'), having('failed'), having('not tested')];
  const lines = failed.map(({ name, party, statement }) => `Broken by the ${party}: ${name}. ${statement}.`);
  for (const reason of new Set(untested.map((duty) => duty.reason))) {
    const names = untested.filter((duty) => duty.reason === reason).map(({ name }) => name);
    lines.push(`Not tested, since ${reason}: ${names.join(', ')}`);
  }
  return [...lines, `Duties: ${passed.length} passed, ${failed.length} broken, ${untested.length} not tested.`];
}

/** One fault usually shows in every mode, so each is listed only under the first run that has it. */
function failureLines(cells: Cell[]): Line[] {
  const seen = new Set<string>();
  const lines: Line[] = [];
  for (const { name, client, failures } of cells) {
    const unseen: Cell['failures'] = [];
    for (const failure of failures) {
      const key = `${client} ${failure.scenario} ${failure.message}`;
      if (!seen.has(key)) unseen.push(failure);
      seen.add(key);
    }
    if (unseen.length === 0) continue;

    lines.push(name);
    for (const { duty, scenario, rule, message, timeline } of unseen.slice(0, FAILURES_SHOWN)) {
      lines.push(`  ${duty}: ${scenario ?? 'the run'} breaks the ${rule} rule: ${message}`);
      lines.push(...timeline.map((line) => `    ${line}`));
    }
    if (unseen.length > FAILURES_SHOWN) lines.push(`  The JSON has ${unseen.length - FAILURES_SHOWN} more.`);
    lines.push('');
  }
  return lines;
}
