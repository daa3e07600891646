// A callback can throw outside its own promise: in a timer, in an abort listener, or through a
// missing `await`. Node would print that error and exit, leaking its message and skipping cleanup.
import { AsyncLocalStorage } from 'node:async_hooks';

const owners = new AsyncLocalStorage<(error: unknown) => void>();
let activeRuns = 0;

/** Sends `onStray` the uncaught errors of whatever `work` sets going. */
export function owningStrayErrors<T>(onStray: (error: unknown) => void, work: () => T): T {
  return owners.run(onStray, work);
}

/** Listens until the returned function is called. */
export function catchStrayErrors(): () => void {
  if (activeRuns++ === 0) process.on('uncaughtException', onUncaught);
  return () => {
    if (--activeRuns === 0) process.off('uncaughtException', onUncaught);
  };
}

function onUncaught(error: unknown): void {
  const onStray = owners.getStore();
  if (onStray) return onStray(error);
  if (process.listenerCount('uncaughtException') > 1) return;
  // The program's own error ends it, as it would have without us.
  process.off('uncaughtException', onUncaught);
  process.nextTick(() => {
    throw error;
  });
}
