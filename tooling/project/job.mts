// The part of `verify` and `run` that needs JavaScript: importing the host, once the core allows it.
import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import type * as Addon from '#addon';
import { native } from '../core/addon.mts';
import { lendEnvironment } from '../core/environment.mts';
import { ReadyproofError } from '../core/errors.mts';
import { jsonText, reading } from '../core/json.mts';
import type { ErrorSource } from '../execution/contracts.mts';
import { declarationOf, snapshotCallbacks } from '../execution/host-snapshot.mts';
import { drive } from '../execution/run.mts';
import { catchStrayErrors, owningStrayErrors } from '../execution/stray-errors.mts';
import type { HostPlan } from '../generated/testing.mts';
import type { JobOptions } from './contracts.mts';
import { type LoadedHost, loadHost } from './load-host.mts';

const RETRY_MS = 100;
const CLOSE_TIMEOUT_MS = 30_000;
/** Lets the ordinary deadline come first, if it can. */
const STUCK_GRACE_MS = 2000;

export interface OwnJobOptions extends JobOptions {
  /**
   * No timer of ours can fire while the host's top level holds this thread. The command line, which owns the
   * process, then ends it with `error`. It gives the means to call that off.
   */
  endProcessAfter?(timeoutMs: number, error: ReadyproofError): { stop(): void };
  /** On a terminal, replaces the status line. `onProgress` then gets no line for each scenario. */
  showStatus?(status: string): void;
  /** In a job for the user's own agent, gets the JSON of each attempt as it opens, and `null` as it closes. */
  onOffer?(json: string): void;
}

export async function performJob<Result>(
  project: Addon.Project,
  command: 'verify' | 'run' | 'sweep',
  { signal, onProgress = () => {}, endProcessAfter, showStatus, onOffer, ...options }: OwnJobOptions,
): Promise<Result> {
  const optionsJson = jsonText('options', options);
  const method = ({ verify: 'prepareVerify', run: 'prepareRun', sweep: 'prepareSweep' } as const)[command];
  const prepare = (): Addon.Job => project[method](optionsJson);
  const job = await whenFree(prepare, signal, onProgress);
  const plan: HostPlan = JSON.parse(job.hostPlan());
  const log = (label: string, error: unknown): void => job.log(label, inspect(error, { depth: 4 }));
  let hasStrayed = false;
  let started: Addon.Run | undefined;
  const onStray = (error: unknown): void => {
    log('host', error);
    hasStrayed = true;
    started?.reportStrayError();
  };
  const failedToLoad = (error: unknown): never => {
    if (error instanceof ReadyproofError && error.code === 'STALE_REVIEW') throw error;
    log('host', error);
    const problem = `the host could not be loaded${codeOf(error)}; the error is in ${plan.log}`;
    throw new ReadyproofError('HOST_FAILED', problem);
  };
  const stopCatching = catchStrayErrors(onStray);
  const takeEnvironmentBack = lendEnvironment(plan);
  let host: LoadedHost | undefined;
  try {
    // The log can hold secrets, so an agent is not pointed to it.
    if (!onOffer) onProgress(`Logging privately to ${plan.log}`);
    const load = (): Promise<LoadedHost> => owningStrayErrors(onStray, () => loadHost(plan)).catch(failedToLoad);
    host = await loadInTime(load, plan.timeoutMs, { signal, endProcessAfter });
    const { own, functions } = host;
    const runtimeJson = reading('host', () => jsonText('host.runtime', own ? declarationOf(own.runtime) : null));
    const snapshot = reading('host', () => snapshotCallbacks(functions, own?.runtime ?? {}, functions));
    const listeners = { line: onProgress, status: showStatus, offer: onOffer };
    const show = (kind: keyof typeof listeners, text: string): void => listeners[kind]?.(text);
    const onError = (error: unknown, source: ErrorSource): void => log(Object.values(source).join(' '), error);
    return await drive(snapshot, { signal, onError }, (run) => {
      started = run;
      if (hasStrayed) run.reportStrayError();
      return run.perform(job, runtimeJson, show, showStatus !== undefined);
    });
  } finally {
    started = undefined;
    await closeRuntime(host).catch((error: unknown) => log('runtime close', error));
    takeEnvironmentBack();
    stopCatching();
    job.release();
  }
}

async function closeRuntime(host?: LoadedHost): Promise<void> {
  await unlessAborted(Promise.resolve(host?.own?.runtime.close?.()), AbortSignal.timeout(CLOSE_TIMEOUT_MS));
}

async function loadInTime(
  load: () => Promise<LoadedHost>,
  timeoutMs: number,
  { signal, endProcessAfter }: OwnJobOptions,
): Promise<LoadedHost> {
  const mend = 'move slow work from its top level into a hook, or raise `hostTimeoutMs`';
  const late = new ReadyproofError('HOST_FAILED', `the host did not load within ${timeoutMs} ms; ${mend}`);
  const watchdog = endProcessAfter?.(timeoutMs + STUCK_GRACE_MS, late);
  const deadline = new AbortController();
  const giveUp = (): void => deadline.abort();
  const timer = globalThis.setTimeout(giveUp, timeoutMs).unref();
  // With nothing left to wait for, the import can never end, and Node would exit as if all were well.
  process.once('beforeExit', giveUp);
  try {
    return await unlessAborted(unlessAborted(load(), signal), deadline.signal, late);
  } finally {
    process.off('beforeExit', giveUp);
    clearTimeout(timer);
    watchdog?.stop();
  }
}

/** Project code cannot be stopped, but it need not be waited for. */
function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal, error = interrupted()): Promise<T> {
  return new Promise((resolve, reject) => {
    const abandon = (): void => reject(error);
    if (signal?.aborted) abandon();
    signal?.addEventListener('abort', abandon);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abandon));
  });
}

const interrupted = (): ReadyproofError => new ReadyproofError('INTERRUPTED', 'it was stopped while it waited');

/** Waits out another verification of the same batch. */
async function whenFree(
  prepare: () => Addon.Job,
  signal: AbortSignal | undefined,
  onProgress: (line: string) => void,
): Promise<Addon.Job> {
  for (let tries = 0; ; tries++) {
    try {
      return native(prepare);
    } catch (error) {
      if (!(error instanceof ReadyproofError) || error.code !== 'BUSY') throw error;
      if (signal?.aborted) throw interrupted();
      if (tries === 0) onProgress(`Waiting: ${error.message}`);
      await setTimeout(RETRY_MS);
    }
  }
}

/** Node's own codes, such as `ERR_MODULE_NOT_FOUND`, hold no secret. */
function codeOf(error: unknown): string {
  const { code } = Object(error);
  return typeof code === 'string' && /^ERR_[A-Z_]+$/.test(code) ? ` (${code})` : '';
}
