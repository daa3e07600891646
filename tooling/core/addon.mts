// Loads the Rust core, and turns its errors into ours.
import { createRequire } from 'node:module';
import type * as Addon from '#addon';
import { type ErrorCode, ReadyproofError } from './errors.mts';

export const addon: typeof Addon = createRequire(import.meta.url)('#addon');

export function native<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw converted(error);
  }
}

export async function nativeAsync<T>(call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw converted(error);
  }
}

/** The core's own errors arrive with their JSON as the message. */
function converted(error: unknown): unknown {
  if (!(error instanceof Error) || !error.message.startsWith('{"')) return error;
  const { code, message, ...place }: { code: ErrorCode; message: string } = JSON.parse(error.message);
  return Object.assign(new ReadyproofError(code, message), place);
}
