// Takes the snapshot of the environment that a project works with, and lends it to the host.
import { createRequire, syncBuiltinESMExports } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { EnvironmentInput } from '#addon';
import type { HostPlan } from '../generated/testing.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import { ReadyproofError } from './errors.mts';

type Snapshot = Pick<HostPlan, 'variables' | 'boundNames' | 'deferred'>;

/** How a preset's agent starts `readyproof mcp`. */
const LOCATIONS = {
  READYPROOF_NODE: process.execPath,
  READYPROOF_CLI: fileURLToPath(new URL('../cli/main.mjs', import.meta.url)),
};

/** The snapshots of the jobs under way. */
const loans = new Set<Snapshot>();
/** While there are any: the real `process.env`, and what each variable that they changed held before. */
let lender: { env: NodeJS.ProcessEnv; before: NodeJS.ProcessEnv } | undefined;

export function environmentInput({ envFiles = [] }: EnvironmentOptions = {}): EnvironmentInput {
  // What one project's host was lent is not the next project's.
  const own = Object.entries({ ...(lender?.env ?? process.env), ...lender?.before, ...LOCATIONS });
  return {
    inherited: Object.fromEntries(own.filter((entry): entry is [string, string] => entry[1] !== undefined)),
    files: envFiles,
    // Loaded only if there is a file. Node 20's own `parseEnv` loses a variable after a line of spaces.
    parse: (text) => (createRequire(import.meta.url)('dotenv') as typeof import('dotenv')).parse(text),
  };
}

/** Makes `process.env` hold the snapshot, until the returned function is called. */
export function lendEnvironment(snapshot: Snapshot): () => void {
  const { variables, boundNames, deferred } = snapshot;
  const { env, before } = (lender ??= { env: process.env, before: {} });
  const differing = Object.keys(variables).filter((name) => env[name] !== variables[name]);
  for (const name of [...boundNames, ...differing]) {
    if (!Object.hasOwn(deferred, name)) lend(name, variables[name]);
  }
  loans.add(snapshot);
  if (boundNames.length > 0) replaceEnv(guarded(env));

  return () => {
    loans.delete(snapshot);
    if (loans.size > 0) return;
    for (const [name, value] of Object.entries(before)) assign(env, name, value);
    replaceEnv(env);
    lender = undefined;
  };
}

/** Only what was lent is taken back. What the host set itself must stay, since Node will not load it again. */
function lend(name: string, value: string | undefined): void {
  // A host can finish loading after its job gave up on it.
  if (!lender) return;
  if (!Object.hasOwn(lender.before, name)) lender.before[name] = lender.env[name];
  assign(lender.env, name, value);
}

function assign(env: NodeJS.ProcessEnv, name: string, value: string | undefined): void {
  if (value === undefined) delete env[name];
  else env[name] = value;
}

/** Checks what the host did to the environment while it loaded, and gives it the rest of the snapshot. */
export function completeEnvironment({ variables, boundNames, deferred }: Snapshot): void {
  boundNames.forEach(requireApprovedValue);
  for (const [name, mustAgree] of Object.entries(deferred)) {
    if (process.env[name] === undefined) lend(name, variables[name]);
    if (mustAgree && process.env[name] !== variables[name]) {
      const problem = `the host has another \`${name}\` than .env, which probes and workers get`;
      throw new ReadyproofError('STALE_REVIEW', `${problem}; give the file that it loads to --env-file`);
    }
  }
}

/** Throws if something, such as a file that the host loaded, has changed a variable that an approval is bound to. */
function requireApprovedValue(name: string): void {
  for (const { variables, boundNames } of loans) {
    if (boundNames.includes(name) && lender?.env[name] !== variables[name]) {
      const mend = 'set it before readyproof starts, in .env, or in a file that you give to --env-file';
      throw new ReadyproofError(
        'STALE_REVIEW',
        `the host changed \`${name}\`, which the approval is bound to; ${mend}`,
      );
    }
  }
}

/** `process.loadEnvFile` writes past any proxy, so it is the reading of a changed value that is stopped. */
function guarded(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return new Proxy(env, {
    get(target, name) {
      if (typeof name === 'string') requireApprovedValue(name);
      return Reflect.get(target, name);
    },
    set: (target, name, value) => Reflect.set(target, name, value),
  });
}

function replaceEnv(env: NodeJS.ProcessEnv): void {
  process.env = env;
  // For `import { env } from 'node:process'`.
  syncBuiltinESMExports();
}
