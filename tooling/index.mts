export * from './browser/chromium-runtime.mts';
export * from './browser/page.mts';
export * from './catalog.mts';
export { type ErrorCode, ReadyproofError } from './core/errors.mts';
export { canonicalJson } from './core/json.mts';
export type * from './execution/contracts.mts';
export * from './execution/execute-catalog.mts';
export * from './onboarding/test-support.mts';
