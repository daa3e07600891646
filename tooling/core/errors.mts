/** Misuse of readiness or execution. It is thrown before any host callback runs. */
export type SupportErrorCode =
  | 'INVALID_REQUEST'
  | 'LIMIT_EXCEEDED'
  | 'APPROVAL_REQUIRED'
  | 'STALE_REVIEW'
  | 'CONSENT_REQUIRED'
  | 'PRODUCTION_ENVIRONMENT';

export type ErrorCode =
  | SupportErrorCode
  | 'INVALID_CATALOG'
  | 'INVALID_PROJECT'
  | 'HOST_FAILED'
  | 'NO_WORKER'
  | 'NOTHING_SELECTED'
  | 'SCRATCHPAD_DAMAGED'
  | 'SCRATCHPAD_NEWER'
  | 'WRITE_FAILED'
  | 'BUSY'
  | 'INTERRUPTED'
  | 'DENIED'
  | 'NOT_AUTHENTIC'
  | 'REVIEW_REFUSED'
  | 'LEDGER_UNAVAILABLE'
  | 'LEDGER_NEWER'
  | 'HOOKS_FAILED'
  | 'ADDON_MISSING'
  | 'BROWSER_NOT_FOUND'
  | 'BROWSER_LAUNCH_FAILED'
  | 'BROWSER_LOST'
  | 'CONTEXT_CLOSED'
  | 'NAVIGATION_REFUSED'
  | 'REQUEST_REFUSED'
  | 'PAGE_CLOSED'
  | 'PAGE_CRASHED'
  | 'PAGE_FAILED'
  | 'PAGE_TIMEOUT';

export class ReadyproofError extends Error {
  override name = 'ReadyproofError';
  readonly code: ErrorCode;
  /** With `INVALID_CATALOG`, the file at fault. */
  declare readonly file?: string;
  /** With `INVALID_CATALOG`, the line at fault, from 1. */
  declare readonly line?: number;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function invalidRequest(path: string, problem: string): ReadyproofError {
  return new ReadyproofError('INVALID_REQUEST', `${path}: ${problem}`);
}
