// Connects one run of the core to a host: signals in, verdicts out, and errors to `onError` alone.
import { setImmediate } from 'node:timers/promises';
import type { Run } from '#addon';
import { addon, nativeAsync } from '../core/addon.mts';
import { invalidRequest, ReadyproofError } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { BuiltInError, Call } from '../generated/testing.mts';
import type { ErrorSource, RunOptions } from './contracts.mts';
import { type HostCall, HostCalls, type Verdict } from './host-calls.mts';
import type { HostSnapshot } from './host-snapshot.mts';
import { catchStrayErrors, owningStrayErrors } from './stray-errors.mts';

/** `begin` is called before the first `await`, and resolves with the result's JSON. */
export async function drive<Result>(
  host: HostSnapshot,
  { signal, onError, ...options }: RunOptions,
  begin: (run: Run, optionsJson: string) => Promise<string>,
): Promise<Result> {
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw invalidRequest('options.signal', 'an AbortSignal is required');
  const optionsJson = jsonText('options', options);
  const calls = new HostCalls(host);
  const aborters = new Map<number, () => void>();
  // Dropped at the end: it holds these callbacks natively, where the collector cannot see the cycle.
  let run: Run | undefined = new addon.Run(
    (id, callJson) => void start(id, callJson),
    (id) => aborters.get(id)?.(),
    JSON.stringify(host.runtimeMethods),
    host.chromium,
    host.worker,
  );

  // A faulty `onError` must not fail the run in its turn.
  const report = (error: unknown, source: ErrorSource): void =>
    void (async () => onError?.(error, source))().catch(() => {});
  const strayFrom =
    (source: ErrorSource) =>
    (error: unknown): void => {
      run?.reportStrayError();
      report(error, source);
    };

  async function start(id: number, callJson: string): Promise<void> {
    const call: Call = JSON.parse(callJson);
    if (call.call === 'onError') {
      report(errorOf(call.error), { call: call.error.method as ErrorSource['call'], testId: call.error.testId });
      return run?.answer(id, JSON.stringify({ reply: 'done' } satisfies Verdict));
    }
    const controller = new AbortController();
    const onStray = strayFrom(sourceOf(call));
    aborters.set(id, () => owningStrayErrors(onStray, () => controller.abort()));
    // Returning first starts the deadline, which a callback that blocks this thread must meet too.
    await Promise.resolve();
    const { bytes, ...reply } = await owningStrayErrors(onStray, () => calls.make(call, controller)).catch(
      (error: unknown) => {
        report(error, sourceOf(call));
        return failureOf(call, error);
      },
    );
    aborters.delete(id);
    // Node reports a promise that the callback left rejected before this turn, so it counts.
    await setImmediate();
    run?.answer(id, JSON.stringify(reply), bytes);
  }

  const cancel = (): void => run?.cancel();
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  const stopCatching = catchStrayErrors(strayFrom({ call: 'unknown' }));
  try {
    return JSON.parse(await nativeAsync(() => begin(run!, optionsJson)));
  } finally {
    run = undefined;
    stopCatching();
    signal?.removeEventListener('abort', cancel);
  }
}

function errorOf({ code, message }: BuiltInError): Error {
  return code ? new ReadyproofError(code, message) : new Error(message);
}

/** As `AbortSignal.timeout`, Playwright, sockets, `fetch` and our own pages give one. */
function isTimeout(error: unknown): boolean {
  try {
    const { name, code, cause } = Object(error);
    return [name, code, cause?.code].some((label) => typeof label === 'string' && /timed?_?out/i.test(label));
  } catch {
    // Reading what was thrown can throw in its turn.
    return false;
  }
}

function failureOf(call: HostCall, error: unknown): Verdict {
  if (call.call === 'hook' && isTimeout(error)) return { reply: 'threwTimeout' };
  // The user's own `openContext` may wrap ours.
  if (call.call === 'openContext' && error instanceof ReadyproofError) {
    if (error.code === 'BROWSER_NOT_FOUND') return { reply: 'browserNotFound' };
    if (error.code === 'BROWSER_LAUNCH_FAILED') return { reply: 'browserLaunchFailed' };
  }
  return { reply: 'threw' };
}

function sourceOf(call: HostCall): ErrorSource {
  return {
    call: call.call,
    ...(call.packet && { testId: call.packet.testId }),
    ...(call.call === 'hook' && { phase: call.phase, hookId: call.hookId }),
    ...(call.call === 'probe' && { bindingId: call.binding.id }),
  };
}
