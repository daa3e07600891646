// The part of `verify` and `run` that needs JavaScript: importing the host, once the core allows it.
import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import type * as Addon from '#addon';
import { native } from '../core/addon.mts';
import { ReadyproofError } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { ErrorSource } from '../execution/contracts.mts';
import { snapshotHost } from '../execution/host-snapshot.mts';
import { drive } from '../execution/run.mts';
import { catchStrayErrors, owningStrayErrors } from '../execution/stray-errors.mts';
import type { JobOptions } from './contracts.mts';
import { type HostPlan, type LoadedHost, loadHost } from './load-host.mts';

const RETRY_MS = 100;
const CLOSE_TIMEOUT_MS = 30_000;

export async function performJob<Result>(
  project: Addon.Project,
  command: 'verify' | 'run',
  { signal, onProgress = () => {}, ...options }: JobOptions,
): Promise<Result> {
  const job = await whenFree(() => project.prepare(command, jsonText('options', options)), signal, onProgress);
  const plan: HostPlan = JSON.parse(job.hostPlan());
  const log = (label: string, error: unknown): void => job.log(label, inspect(error, { depth: 4 }));
  let hasStrayed = false;
  let started: Addon.Run | undefined;
  const onStray = (error: unknown): void => {
    log('host', error);
    hasStrayed = true;
    started?.reportStrayError();
  };
  const stopCatching = catchStrayErrors(onStray);
  let host: LoadedHost | undefined;
  try {
    onProgress(`Logging privately to ${plan.log}`);
    const loading = owningStrayErrors(onStray, () => loadHost(plan)).catch((error: unknown) => {
      log('host', error);
      throw new ReadyproofError(
        'HOST_FAILED',
        `the host could not be loaded${codeOf(error)}; the error is in ${plan.log}`,
      );
    });
    host = await unlessAborted(loading, signal);
    const snapshot = snapshotHost(host);
    const onError = (error: unknown, source: ErrorSource): void => log(Object.values(source).join(' '), error);
    return await drive(snapshot, { signal, onError }, (run) => {
      started = run;
      if (hasStrayed) run.reportStrayError();
      return run.perform(job, snapshot.factsJson, onProgress);
    });
  } finally {
    started = undefined;
    if (host) {
      const closing = unlessAborted(host.close(), AbortSignal.timeout(CLOSE_TIMEOUT_MS));
      await closing.catch((error: unknown) => log('runtime close', error));
    }
    stopCatching();
    job.release();
  }
}

/** Project code cannot be stopped, but it need not be waited for. */
function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abandon = (): void => reject(interrupted());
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
