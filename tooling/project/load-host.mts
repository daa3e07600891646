import { pathToFileURL } from 'node:url';
import { completeEnvironment } from '../core/environment.mts';
import type { Runtime } from '../execution/contracts.mts';
import type { HostPlan } from '../generated/testing.mts';

export interface LoadedHost {
  /** Only if the plan asked for the host's own. The built-in one is the core's. */
  own?: { runtime: Runtime & { close?(): unknown } };
  functions: Record<string, unknown>;
}

export async function loadHost(plan: HostPlan): Promise<LoadedHost> {
  if (plan.path === null) return { functions: {} };
  const module: Record<string, unknown> = await import(pathToFileURL(plan.path).href);
  completeEnvironment(plan);
  const functions = Object.fromEntries(plan.functions.map((name) => [name, callable(name, module[name])]));
  if (!plan.hasOwnRuntime) return { functions };
  const runtime = typeof module.runtime === 'function' ? await module.runtime() : module.runtime;
  return { own: { runtime }, functions };
}

/** Source cannot always show that an export is no function. The review keeps its name, and calling it fails. */
function callable(name: string, value: unknown): unknown {
  if (typeof value === 'function') return value;
  return () => {
    throw new TypeError(`the host's export \`${name}\` is not a function`);
  };
}
