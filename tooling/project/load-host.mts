import { pathToFileURL } from 'node:url';
import { type ChromiumOptions, chromiumRuntime } from '../browser/chromium-runtime.mts';
import { completeEnvironment, type Snapshot } from '../core/environment.mts';
import type { Runtime } from '../execution/contracts.mts';

export interface HostPlan extends Snapshot {
  /** Null when there is nothing to run. */
  path: string | null;
  /** As read from the host's source. */
  functions: string[];
  /** Null when the host exports its own runtime. */
  browser: ChromiumOptions | null;
  /** As the project file declares it. */
  runtime: Runtime;
  log: string;
  /** The deadline of the import, and of making the runtime. */
  timeoutMs: number;
}

export interface LoadedHost {
  runtime: Runtime;
  functions: Record<string, unknown>;
  probe: unknown;
  close(): Promise<unknown>;
}

export async function loadHost(plan: HostPlan): Promise<LoadedHost> {
  if (plan.path === null) return { runtime: plan.runtime, functions: {}, probe: undefined, close: async () => {} };
  const module: Record<string, unknown> = await import(pathToFileURL(plan.path).href);
  completeEnvironment(plan);
  const functions = Object.fromEntries(plan.functions.map((name) => [name, callable(name, module[name])]));
  const own = typeof module.runtime === 'function' && !plan.browser ? await module.runtime() : module.runtime;
  const runtime: Runtime & { close?(): unknown } = plan.browser ? chromiumRuntime(plan.browser) : own;
  return { runtime, functions, probe: functions.probe, close: async () => runtime.close?.() };
}

/** Source cannot always show that an export is no function. The review keeps its name, and calling it fails. */
function callable(name: string, value: unknown): unknown {
  if (typeof value === 'function') return value;
  return () => {
    throw new TypeError(`the host's export \`${name}\` is not a function`);
  };
}
