import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Conformance, type ConformanceMode, runConformance } from '../hooks/index.mts';
import { whenOrphaned } from './orphan.mts';
import { type Line, type Output, progress } from './output.mts';

const FAILURES_SHOWN = 3;

type Cell = Conformance['cells'][number];

interface Flags {
  cwd?: string;
  scenarios?: string[];
  mode?: ConformanceMode[];
  skip?: string[];
  timeout?: number;
  output: string;
}

export async function conformance(
  { cwd, scenarios, mode, skip, timeout, output }: Flags,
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
    skip,
    timeoutMs,
    onProgress: progress,
  });
  mkdirSync(output, { recursive: true });
  writeFileSync(xmlPath, junit);
  writeFileSync(jsonPath, JSON.stringify(result, null, 2));

  const { ok, cells } = result;
  const leftOut = [...new Set(cells.flatMap((cell) => cell.leftOut))];
  const lines = [...failureLines(cells), matrix(cells), ''];
  if (leftOut.length > 0) lines.push(`Left out where they do not apply: ${leftOut.join(', ')}`);
  lines.push(
    `${cells.filter((cell) => cell.ok).length} of ${cells.length} runs passed.`,
    `JUnit XML: ${xmlPath}`,
    `JSON: ${jsonPath}`,
  );
  return { json: result, lines, exitCode: ok ? 0 : 1 };
}

/** The cells come row by row, with one for each mode. */
function matrix(cells: Cell[]): string[][] {
  const modes = [...new Set(cells.map(({ mode }) => mode))];
  const rows = [['CLIENT', 'SERVER', 'SUITE', ...modes.map((mode) => mode.toUpperCase())]];
  for (let start = 0; start < cells.length; start += modes.length) {
    const { client, server, suite, scenarios } = cells[start]!;
    const verdicts = cells.slice(start, start + modes.length).map(({ ok }) => (ok ? 'passed' : 'FAILED'));
    rows.push([client, server, `${suite} (${scenarios.length})`, ...verdicts]);
  }
  return rows;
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
    for (const { scenario, rule, message, timeline } of unseen.slice(0, FAILURES_SHOWN)) {
      lines.push(`  ${scenario ?? 'The run'} breaks the ${rule} rule: ${message}`);
      lines.push(...timeline.map((line) => `    ${line}`));
    }
    if (unseen.length > FAILURES_SHOWN) lines.push(`  The JSON has ${unseen.length - FAILURES_SHOWN} more.`);
    lines.push('');
  }
  return lines;
}
