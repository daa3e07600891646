import type { EvidenceErrorCode } from '../generated/evidence.mts';
import type { BrowserErrorCode } from '../generated/page.mts';
import type { ProjectErrorCode, SupportErrorCode } from '../generated/testing.mts';

export type ErrorCode =
  | SupportErrorCode
  | ProjectErrorCode
  | BrowserErrorCode
  | EvidenceErrorCode
  | 'HOOKS_FAILED'
  | 'HOST_FAILED'
  | 'ADDON_MISSING';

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
