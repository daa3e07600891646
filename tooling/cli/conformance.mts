import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Conformance, type ConformanceMode, runConformance } from '../hooks/index.mts';
import { whenOrphaned } from './orphan.mts';
import { type Line, type Output, progress } from './output.mts';

const FAILURES_SHOWN = 3;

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
  const [xmlPath, jsonPath] = [resolve(output, 'conformance.xml'), resolve(output, 'conformance.json')];
  // Whatever happens next, a CI service must not pick up the last ones.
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
  const lines = [
    ...failureLines(cells),
    matrix(cells),
    '',
    ...(leftOut.length > 0 ? [`Left out where they do not apply: ${leftOut.join(', ')}`] : []),
    `${cells.filter((cell) => cell.ok).length} of ${cells.length} runs passed.`,
    `JUnit XML: ${xmlPath}`,
    `JSON: ${jsonPath}`,
  ];
  return { json: result, lines, exitCode: ok ? 0 : 1 };
}

function matrix(cells: Conformance['cells']): string[][] {
  const modes = [...new Set(cells.map(({ mode }) => mode))];
  const rows = cells
    .filter((_, index) => index % modes.length === 0)
    .map(({ client, server, suite, scenarios }, row) => {
      const own = cells.slice(row * modes.length, (row + 1) * modes.length);
      return [client, server, `${suite} (${scenarios.length})`, ...own.map(({ ok }) => (ok ? 'passed' : 'FAILED'))];
    });
  return [['CLIENT', 'SERVER', 'SUITE', ...modes.map((mode) => mode.toUpperCase())], ...rows];
}

/** One fault usually shows in every mode, and is told once. */
function failureLines(cells: Conformance['cells']): Line[] {
  const told = new Set<string>();
  return cells.flatMap(({ name, client, failures }) => {
    const fresh = failures.filter(
      ({ scenario, message }) => told.size < told.add(`${client} ${scenario} ${message}`).size,
    );
    const shown = fresh
      .slice(0, FAILURES_SHOWN)
      .flatMap(({ scenario, rule, message, timeline }) => [
        `  ${scenario ?? 'The run'} breaks the ${rule} rule: ${message}`,
        ...timeline.map((line) => `    ${line}`),
      ]);
    const more = fresh.length > FAILURES_SHOWN ? [`  The JSON has ${fresh.length - FAILURES_SHOWN} more.`] : [];
    return fresh.length > 0 ? [name, ...shown, ...more, ''] : [];
  });
}
