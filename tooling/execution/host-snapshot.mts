// Reads a host once, so that what is reviewed is what gets called, whatever changes later.
import { invalidRequest } from '../core/errors.mts';
import { jsonText, reading } from '../core/json.mts';
import type { RuntimeDeclaration, RuntimeMethod } from '../generated/testing.mts';
import { type BuiltIns, builtInsAmong } from './built-ins.mts';
import type { Runtime } from './contracts.mts';

const RUNTIME_METHODS: RuntimeMethod[] = [
  'openContext',
  'closeContext',
  'runInstruction',
  'captureEvidence',
  'execute',
];

type Callback = (...args: unknown[]) => unknown;

/** What a run can call. */
export interface HostSnapshot extends BuiltIns {
  functions: Map<string, Callback>;
  /** The runtime's methods, and `probe`. */
  methods: Map<string, Callback>;
  runtimeMethods: string[];
}

/** `factsJson` is what the core is told: names and declarations. */
export function snapshotHost(host: {
  runtime: Runtime;
  functions: object;
  mechanisms?: string[];
}): HostSnapshot & { factsJson: string } {
  return reading('host', () => {
    const { runtime, functions, mechanisms } = requireObject('host', host);
    const declared = declarationOf(runtime);
    const snapshot = snapshotCallbacks(host, runtime, requireObject('host.functions', functions));
    const facts = { runtime: declared, functions: [...snapshot.functions.keys()], mechanisms };
    return { ...snapshot, factsJson: jsonText('host', facts) };
  });
}

export function declarationOf(runtime: Runtime): RuntimeDeclaration {
  const { id, capabilities } = requireObject('host.runtime', runtime);
  return { id, capabilities };
}

export function snapshotCallbacks(probeOwner: object, runtime: object, functions: object): HostSnapshot {
  const runtimeMethods = callablesOf(runtime, RUNTIME_METHODS);
  return {
    ...builtInsAmong(runtimeMethods),
    // Own names only: every object inherits a `toString` and a `constructor`.
    functions: boundTo(functions, callablesOf(functions, Object.getOwnPropertyNames(functions))),
    methods: new Map([...boundTo(runtime, runtimeMethods), ...boundTo(probeOwner, callablesOf(probeOwner, ['probe']))]),
    runtimeMethods: [...runtimeMethods.keys()],
  };
}

function callablesOf(owner: object, names: string[]): Map<string, Callback> {
  const found = new Map<string, Callback>();
  for (const name of names) {
    const value: unknown = Reflect.get(owner, name);
    if (typeof value === 'function') found.set(name, value as Callback);
  }
  return found;
}

function boundTo(owner: object, callables: Map<string, Callback>): Map<string, Callback> {
  const bound = new Map<string, Callback>();
  for (const [name, callable] of callables) bound.set(name, (...args) => Reflect.apply(callable, owner, args));
  return bound;
}

function requireObject<T>(path: string, value: T): T {
  if (typeof value !== 'object' || value === null) throw invalidRequest(path, 'an object is required');
  return value;
}
