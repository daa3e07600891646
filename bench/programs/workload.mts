// The scenarios that rows and their programs share.
import { setTimeout } from 'node:timers/promises';
import type { Catalog, Runtime, SupportBinding, SupportRequest } from 'readyproof';

export const SCENARIOS = 100;
export const REPLAYS = 50;
export const PROBES = 50;
export const SECTIONS = 20;
export const SECTION_SIZE = 2;

/** The shop answers at once. This stands for a real application's slow answer, which workers can overlap. */
export const waitForApplication = (): Promise<void> => setTimeout(500);

export const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

export const apiRuntime: Runtime = {
  id: 'api',
  capabilities: { executors: ['api'], isolatedContexts: false, instructionHooks: false, evidence: [] },
};

export function requestOf(settings: Omit<Catalog, 'tests'>, bindings: SupportBinding[]): SupportRequest {
  const tests = numbered('scenario', SCENARIOS).map((id) => ({
    id,
    revision: '1',
    steps: ['Open the account page.'],
    expectations: ['It names the signed-in customer.'],
  }));
  const scenarios = tests.map(({ id, revision }) => ({ testId: id, revision, bindings: structuredClone(bindings) }));
  return { target: 'shop', revision: '1', environment: 'staging', catalog: { ...settings, tests }, scenarios };
}

export function apiRequest(bindingPrefix: string): SupportRequest {
  const bindings = numbered(bindingPrefix, PROBES).map((id) => ({ id, kind: 'action' as const, mechanism: 'api' }));
  return requestOf({ executor: 'api' }, bindings);
}
