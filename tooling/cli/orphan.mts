import { addon } from '../core/addon.mts';
import { progress } from './output.mts';

const POLL_MS = 250;

/** Calls `end` once the program that started this one, such as `npx`, has gone. By default that is a SIGTERM. */
export function whenOrphaned(end = (): unknown => process.kill(process.pid, 'SIGTERM')): void {
  const launcher = addon.Launcher.find();
  const timer = setInterval(() => {
    if (!launcher.isGone()) return;
    clearInterval(timer);
    progress('The program that started readyproof has gone, so it stops too.');
    end();
  }, POLL_MS).unref();
}
