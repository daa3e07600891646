// Loads the Rust core, and turns its errors into ours.
import { createRequire } from 'node:module';
import type * as Addon from '#addon';
import { type ErrorCode, ReadyproofError } from './errors.mts';
import { platformPackage } from './platforms.mts';

const BUILD_FROM_GIT = 'install readyproof from its git URL, which builds one with Rust';
const require = createRequire(import.meta.url);

export const addon: typeof Addon = load(`${process.platform}-${process.arch}`);

/** A checkout, and a package made from one, have an addon of their own. A release has a package for each platform. */
function load(platform: string): typeof Addon {
  const own = find(`#addons/${platform}`);
  const path = own ?? findInPlatformPackage(platform);
  try {
    return require(path);
  } catch (cause) {
    const mend = own ? 'build it on this machine with `npm run build`' : BUILD_FROM_GIT;
    throw Object.assign(missing(platform, `${Object(cause).message}; ${mend}`), { cause });
  }
}

function findInPlatformPackage(platform: string): string {
  const name = platformPackage(platform);
  const wanted: string | undefined = require('../../package.json').optionalDependencies?.[name];
  // A package that this release does not list could be anyone's.
  if (!wanted)
    throw missing(platform, `this package has none; ${BUILD_FROM_GIT}, or in a checkout run \`npm run build\``);
  const mend = `run \`npm install --include=optional --save-optional --save-exact ${name}@${wanted}\``;
  const path = find(name);
  if (!path) throw missing(platform, `${name} is not installed; ${mend}`);
  const { version } = require(`${name}/package.json`);
  if (version !== wanted) throw missing(platform, `${name} has version ${version}; ${mend}`);
  return path;
}

function find(specifier: string): string | undefined {
  try {
    return require.resolve(specifier);
  } catch {
    return undefined;
  }
}

function missing(platform: string, problem: string): ReadyproofError {
  return new ReadyproofError('ADDON_MISSING', `no addon for ${platform} could be loaded: ${problem}`);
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
