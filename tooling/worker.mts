import { addon, native, nativeAsync } from './core/addon.mts';
import { invalidRequest } from './core/errors.mts';
import { jsonText } from './core/json.mts';
import { workerOfMethod } from './execution/built-ins.mts';
import type { CallOptions, Outcome, TaskPacket, WorkerReport } from './execution/contracts.mts';
import type { WorkerSettings } from './generated/testing.mts';

export type { WorkerSettings };

/** An `execute` for `chromiumRuntime` that runs a command for each attempt. Its output goes to the file `log`, or nowhere. */
export function commandWorker({
  log,
  ...settings
}: WorkerSettings & { log?: string }): (packet: TaskPacket, options: CallOptions) => Promise<Outcome & WorkerReport> {
  if (log !== undefined && typeof log !== 'string') throw invalidRequest('options.log', 'give the path as a string');
  const worker = native(() => new addon.CommandWorker(jsonText('options', settings), log));
  async function execute(packet: TaskPacket, { signal }: CallOptions): Promise<Outcome & WorkerReport> {
    signal.throwIfAborted();
    const attempt = worker.newAttempt();
    const stop = (): void => attempt.stop();
    signal.addEventListener('abort', stop);
    try {
      return JSON.parse(await nativeAsync(() => attempt.execute(jsonText('packet', packet))));
    } finally {
      signal.removeEventListener('abort', stop);
    }
  }
  workerOfMethod.set(execute, worker);
  return execute;
}
