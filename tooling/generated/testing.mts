// Generated from the Rust types by `npm run build`. Do not edit.

/**
 * Misuse of readiness or execution. It is thrown before any host callback runs.
 */
export type SupportErrorCode =
  | 'INVALID_REQUEST'
  | 'LIMIT_EXCEEDED'
  | 'APPROVAL_REQUIRED'
  | 'STALE_REVIEW'
  | 'CONSENT_REQUIRED'
  | 'PRODUCTION_ENVIRONMENT';
