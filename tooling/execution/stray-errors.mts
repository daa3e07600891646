// A callback can throw outside its own promise: in a timer, in an abort listener, or through a
// missing `await`. Node would print that error and exit, leaking its message and skipping cleanup.
import { AsyncLocalStorage } from 'node:async_hooks';

type OnStray = (error: unknown) => void;

const owners = new AsyncLocalStorage<OnStray>();
const activeRuns = new Set<OnStray>();

/** Sends `onStray` the uncaught errors of whatever `work` sets going. */
export function owningStrayErrors<T>(onStray: OnStray, work: () => T): T {
  return owners.run(onStray, work);
}

/** Listens until the returned function is called. `onUnowned` gets the errors that would have ended the process. */
export function catchStrayErrors(onUnowned: OnStray): () => void {
  if (activeRuns.size === 0) {
    process.on('uncaughtException', onUncaught);
    // A rejection becomes an uncaught exception, unless the program listens for it.
    if (process.listenerCount('unhandledRejection') > 0) process.on('unhandledRejection', onRejection);
  }
  activeRuns.add(onUnowned);
  return () => {
    activeRuns.delete(onUnowned);
    if (activeRuns.size === 0) process.off('uncaughtException', onUncaught).off('unhandledRejection', onRejection);
  };
}

function onRejection(error: unknown): void {
  owners.getStore()?.(error);
}

function onUncaught(error: unknown): void {
  const owner = owners.getStore();
  if (owner) owner(error);
  // A hook's listener on an older socket has no owner either, so every run has to stop.
  else if (process.listenerCount('uncaughtException') === 1) for (const onUnowned of activeRuns) onUnowned(error);
}
