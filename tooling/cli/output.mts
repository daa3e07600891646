// Results go to stdout and progress to stderr. Whatever a project or a worker wrote stays plain text.
import { StatusLine } from './status-line.mts';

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
const writeToStderr = process.stderr.write.bind(process.stderr);
// Some CI services give a job a terminal, and keep all that is written to it.
const canRedraw = process.stderr.isTTY && process.env.TERM !== 'dumb' && !process.env.CI;
const statusLine = new StatusLine(writeToStderr, () => process.stderr.columns);

function writeProgress(text: string, done?: (error?: Error | null) => void): boolean {
  statusLine.makeWayFor(text);
  return writeToStderr(text, done);
}

// A reader that stops early, as `head` does, must not change the exit code.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

/** Keeps what project code prints out of the result, and its secrets out of a CI service's log. */
export function divertOutput(redact: (text: string) => string): void {
  const write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const encoding = rest.find((each) => typeof each === 'string') as BufferEncoding | undefined;
    const text = (typeof chunk === 'string' ? Buffer.from(chunk, encoding) : Buffer.from(chunk)).toString();
    return writeProgress(redact(text), rest.find((each) => typeof each === 'function') as (() => void) | undefined);
  };
  process.stdout.write = write;
  process.stderr.write = write;
}

export function progress(line: string): void {
  writeProgress(`${printable(line)}\n`);
}

/** Undefined unless stderr is a terminal that can redraw a line. */
export const showStatus: ((status: string) => void) | undefined = canRedraw
  ? (status) => statusLine.show(printable(status))
  : undefined;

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
export function failureTexts(error: unknown, isExplained = false): { stdout: string; stderr: string } {
  const { code = 'UNEXPECTED', message = String(error) } = Object(error);
  return {
    stdout: process.argv.includes('--json')
      ? jsonLines({ error: { code: isExplained ? 'INVALID_REQUEST' : code, message } })
      : '',
    stderr: isExplained ? '' : `${printable(`error: ${message}`)}\n`,
  };
}

export function printFailure(error: unknown, isExplained: boolean): void {
  const { stdout, stderr } = failureTexts(error, isExplained);
  writeProgress(stderr);
  writeResult(stdout);
}

const BAD_USAGE = 2;
const EXIT_CODES = new Map([
  ['NOT_AUTHENTIC', 1],
  ['INTERRUPTED', 3],
]);

export const exitCodeOf = (error: unknown): number => EXIT_CODES.get(Object(error).code) ?? BAD_USAGE;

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
  await new Promise((flushed) => writeProgress('', flushed));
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

export function owedAdvice(count: number): string {
  return `Cleanup is owed for ${count} ${count === 1 ? 'thing' : 'things'} that needs made; run \`readyproof sweep\`.`;
}
