// Results go to stdout and progress to stderr. Whatever a project or a worker wrote stays plain text.

export interface Output {
  json: unknown;
  lines: Line[];
  exitCode?: number;
}

/** A line of text, or the rows of a table. */
export type Line = string | string[][];

const [GREEN, RED, YELLOW] = [32, 31, 33];
const COLOURS = new Map([
  ...['observed-ready', 'passed', 'ok'].map((word) => [word, GREEN] as const),
  ...['failed', 'problem', 'FAILED'].map((word) => [word, RED] as const),
  ...['blocked', 'missing', 'not-ready', 'skipped'].map((word) => [word, YELLOW] as const),
]);

// Control characters drive a terminal, and direction marks reorder what it shows.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
export const printable = (text: string): string => text.replace(/[\n\t]/g, ' ').replace(UNPRINTABLE, escaped);

const writeResult = process.stdout.write.bind(process.stdout);
// A reader that stops early, as `head` does, must not change the exit code.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

/** Keeps what project code prints out of the result. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

export function progress(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function render(lines: Line[], stream: NodeJS.WriteStream): string {
  const hasColour = stream.isTTY && stream.hasColors();
  return (
    lines.flatMap((line) => (typeof line === 'string' ? printable(line) : table(line, hasColour))).join('\n') + '\n'
  );
}

export function printResult({ json, lines, exitCode = 0 }: Output, asJson: boolean): number {
  writeResult(asJson ? jsonLines(json) : render(lines, process.stdout));
  return exitCode;
}

/** `isExplained` means that the argument parser has already said what is wrong. */
export function printFailure(error: unknown, { json, isExplained }: { json: boolean; isExplained: boolean }): void {
  const { code = 'UNEXPECTED', message = String(error) } = Object(error);
  if (!isExplained) progress(`error: ${message}`);
  if (json) writeResult(jsonLines({ error: { code: isExplained ? 'INVALID_REQUEST' : code, message } }));
}

let isFinished = false;

/** Until the command ends by itself, no way out of the process reports success or an application's failure. */
export function failClosedOnExit(exitCode: number): void {
  process.on('exit', () => {
    if (isFinished) return;
    progress('error: the process ended before the command did');
    process.exitCode = exitCode;
  });
}

/** A host may have left a timer or a socket open, so the process does not wait to run dry. */
export async function exit(code: number): Promise<never> {
  await new Promise((flushed) => writeResult('', flushed));
  await new Promise((flushed) => process.stderr.write('', flushed));
  isFinished = true;
  process.exit(code);
}

function jsonLines(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(UNPRINTABLE, (character) => (character === '\n' ? character : escaped(character)))}\n`;
}

function table(rows: string[][], hasColour: boolean): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const shown = (cell: string, column: number): string => {
    const colour = hasColour && COLOURS.get(cell);
    const padding = column === widths.length - 1 ? '' : ' '.repeat(widths[column]! - cell.length);
    return (colour ? `\x1B[${colour}m${cell}\x1B[0m` : cell) + padding;
  };
  return cells.map((row) => `  ${row.map(shown).join('  ')}`.trimEnd());
}
