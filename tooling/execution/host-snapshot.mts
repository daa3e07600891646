// Reads a host once, so that what is reviewed is what gets called, whatever changes later.
import { invalidRequest } from '../core/errors.mts';
import { jsonText, reading } from '../core/json.mts';
import type { Runtime } from './contracts.mts';

const RUNTIME_METHODS = ['openContext', 'closeContext', 'runInstruction', 'captureEvidence', 'execute'];

type Callback = (...args: unknown[]) => unknown;

export interface HostSnapshot {
  /** What the core is told: names and declarations. */
  factsJson: string;
  functions: Map<string, Callback>;
  /** The runtime's methods, and `probe`. */
  methods: Map<string, Callback>;
}

export function snapshotHost(host: { runtime: Runtime; functions: object; mechanisms?: string[] }): HostSnapshot {
  return reading('host', () => {
    const { runtime, functions, mechanisms } = requireObject('host', host);
    const runtimeMethods = callables(requireObject('host.runtime', runtime), RUNTIME_METHODS);
    // Own names only: every object inherits a `toString` and a `constructor`.
    const own = callables(requireObject('host.functions', functions), Object.getOwnPropertyNames(functions));
    const facts = {
      runtime: { id: runtime.id, capabilities: runtime.capabilities, methods: [...runtimeMethods.keys()] },
      functions: [...own.keys()],
      mechanisms,
    };
    return {
      factsJson: jsonText('host', facts),
      functions: own,
      methods: new Map([...runtimeMethods, ...callables(host, ['probe'])]),
    };
  });
}

function callables(owner: object, names: string[]): Map<string, Callback> {
  const found = new Map<string, Callback>();
  for (const name of names) {
    const value: unknown = Reflect.get(owner, name);
    if (typeof value === 'function') found.set(name, (...args) => Reflect.apply(value, owner, args));
  }
  return found;
}

function requireObject<T>(path: string, value: T): T {
  if (typeof value !== 'object' || value === null) throw invalidRequest(path, 'an object is required');
  return value;
}
