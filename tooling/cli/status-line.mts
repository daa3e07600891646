// The last line of a terminal, which is redrawn as a job goes on.

const REDRAW_MS = 50;
const DEFAULT_COLUMNS = 80;
const CLEAR_LINE = '\r\x1B[2K';
// A line that wrapped could not be cleared, and its width is not known exactly: some characters take two cells.
const WRAP_OFF = '\x1B[?7l';
const WRAP_ON = '\x1B[?7h';

export class StatusLine {
  readonly #write: (text: string) => unknown;
  readonly #columns: () => number;
  #status = '';
  #isDrawn = false;
  /** Other output has begun a line and not ended it, so drawing would erase that. */
  #isLineInUse = false;
  #isRedrawDue = false;

  constructor(write: (text: string) => unknown, columns: () => number) {
    this.#write = write;
    this.#columns = columns;
  }

  /** An empty status removes the line at once. */
  show(status: string): void {
    this.#status = status;
    if (status === '') this.#clear();
    else this.#drawSoon();
  }

  /** Call it before anything else is written to the terminal. */
  makeWayFor(text: string): void {
    this.#clear();
    if (text !== '') this.#isLineInUse = !text.endsWith('\n');
    if (this.#status !== '') this.#drawSoon();
  }

  #drawSoon(): void {
    if (!this.#isRedrawDue) setTimeout(() => this.#draw(), REDRAW_MS).unref();
    this.#isRedrawDue = true;
  }

  #draw(): void {
    this.#isRedrawDue = false;
    if (this.#status === '' || this.#isLineInUse) return;
    const shown = Array.from(this.#status)
      .slice(0, (this.#columns() || DEFAULT_COLUMNS) - 1)
      .join('');
    this.#write(CLEAR_LINE + WRAP_OFF + shown + WRAP_ON);
    this.#isDrawn = true;
  }

  #clear(): void {
    if (this.#isDrawn) this.#write(CLEAR_LINE);
    this.#isDrawn = false;
  }
}
