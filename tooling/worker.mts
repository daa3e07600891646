import { addon, native, nativeAsync } from './core/addon.mts';
import { jsonText } from './core/json.mts';
import type { CallOptions, Outcome, TaskPacket, WorkerReport } from './execution/contracts.mts';

export interface WorkerSettings {
  /** The program and its arguments. No shell is involved. */
  command: string[];
  /** How the packet is written to its standard input. @default 'json' */
  input?: 'json' | 'prompt';
  /** The names of the environment variables that it may see, beside the basics. */
  env?: string[];
  cwd?: string;
  /** A deadline shorter than the test's `executionTimeoutMs`. */
  timeoutMs?: number;
}

/** An `execute` for `chromiumRuntime` that runs a command for each attempt. Its output goes to the file `log`, or nowhere. */
export function commandWorker({
  log,
  ...settings
}: WorkerSettings & { log?: string }): (packet: TaskPacket, options: CallOptions) => Promise<Outcome & WorkerReport> {
  const settingsJson = jsonText('options', settings);
  const newAttempt = (): InstanceType<typeof addon.WorkerAttempt> =>
    native(() => new addon.WorkerAttempt(settingsJson));
  // Faulty settings are an error now, not a blocked attempt later.
  newAttempt();
  return async (packet, { signal }) => {
    signal.throwIfAborted();
    const attempt = newAttempt();
    const stop = (): void => attempt.stop();
    signal.addEventListener('abort', stop);
    try {
      return JSON.parse(await nativeAsync(() => attempt.execute(jsonText('packet', packet), log)));
    } finally {
      signal.removeEventListener('abort', stop);
    }
  };
}
