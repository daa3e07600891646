// Connects one run of the core to a host: signals in, verdicts out, and errors to `onError` alone.
import { setImmediate } from 'node:timers/promises';
import type { Run } from '#addon';
import { addon, nativeAsync } from '../core/addon.mts';
import { invalidRequest, ReadyproofError } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { ErrorSource, RunOptions } from './contracts.mts';
import { type Call, HostCalls, type Reply } from './host-calls.mts';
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
    const controller = new AbortController();
    const onStray = strayFrom(sourceOf(call));
    aborters.set(id, () => owningStrayErrors(onStray, () => controller.abort()));
    // Returning first starts the deadline, which a callback that blocks this thread must meet too.
    await Promise.resolve();
    const reply = await owningStrayErrors(onStray, () => calls.make(call, controller)).catch((error: unknown) => {
      report(error, sourceOf(call));
      return failureOf(call, error);
    });
    aborters.delete(id);
    // Node reports a promise that the callback left rejected before this turn, so it counts.
    await setImmediate();
    run?.answer(id, ...verdictOf(reply));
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

function verdictOf(reply: Reply): [json: string, evidence?: Buffer] {
  if (reply.reply !== 'evidence') return [JSON.stringify(reply)];
  const { bytes, ...rest } = reply;
  return [JSON.stringify(rest), bytes];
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

function failureOf(call: Call, error: unknown): Reply {
  if (call.call === 'hook' && isTimeout(error)) return { reply: 'threwTimeout' };
  const code = call.call === 'openContext' && error instanceof ReadyproofError ? error.code : undefined;
  return code === 'BROWSER_NOT_FOUND' || code === 'BROWSER_LAUNCH_FAILED'
    ? { reply: 'noBrowser', failure: code }
    : { reply: 'threw' };
}

function sourceOf(call: Call): ErrorSource {
  return {
    call: call.call,
    ...(call.packet && { testId: call.packet.testId }),
    ...(call.call === 'hook' && { phase: call.phase, hookId: call.hookId }),
    ...(call.call === 'probe' && { bindingId: call.binding.id }),
  };
}
