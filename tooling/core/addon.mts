// Loads the Rust core, and turns its errors into ours.
import { createRequire } from 'node:module';
import type * as Addon from '#addon';
import { type ErrorCode, ReadyproofError } from './errors.mts';

export const addon: typeof Addon = load(`${process.platform}-${process.arch}`);

function load(platform: string): typeof Addon {
  try {
    return createRequire(import.meta.url)(`#addons/${platform}`);
  } catch (cause) {
    const mend =
      'install readyproof from its git URL, which builds one with Rust, or in a checkout run `npm run build`';
    throw Object.assign(new ReadyproofError('ADDON_MISSING', `no addon for ${platform} could be loaded; ${mend}`), {
      cause,
    });
  }
}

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
