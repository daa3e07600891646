// Recognises the methods that `chromiumRuntime` and `commandWorker` made, so that a run can leave them to the core.
// One that the user has wrapped or replaced is not recognised, and is called like any other.
import type * as Addon from '#addon';

export const chromiumOfMethod: WeakMap<object, Addon.Chromium> = new WeakMap();
export const workerOfMethod: WeakMap<object, Addon.CommandWorker> = new WeakMap();

const CHROMIUM_METHODS = ['openContext', 'closeContext', 'captureEvidence'];

export interface BuiltIns {
  chromium?: Addon.Chromium;
  worker?: Addon.CommandWorker;
}

export function builtInsAmong(methods: Map<string, object>): BuiltIns {
  const owners = new Set(CHROMIUM_METHODS.map((name) => chromiumOfMethod.get(methods.get(name)!)));
  const [chromium] = owners;
  return { chromium: owners.size === 1 ? chromium : undefined, worker: workerOfMethod.get(methods.get('execute')!) };
}
