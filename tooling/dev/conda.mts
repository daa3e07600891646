import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, succeeds } from './shell.mts';

/** The path of a program from conda-forge, which is installed on first use. It must need no other package. */
export function condaProgram(name: string, version: string): string {
  return install(join(root, '.cache/conda'), name, version, name, ['--no-deps']);
}

/** For a server that root runs as another user, who may not be able to read the checkout. */
export function condaProgramWithLibraries(name: string, version: string, program: string): string {
  const cache = process.getuid?.() === 0 ? '/var/cache/readyproof' : join(root, '.cache/conda');
  return install(cache, name, version, program, []);
}

function install(cache: string, name: string, version: string, program: string, flags: string[]): string {
  const prefix = join(cache, `${name}-${version}`);
  const path = join(prefix, 'bin', program);
  if (existsSync(path)) return path;
  if (!succeeds('micromamba', ['--version'])) {
    throw new Error(`${name} comes from conda-forge. Install micromamba, and put it on the PATH.`);
  }
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run('micromamba', ['create', '--yes', '--quiet', ...flags, '--prefix', prefix, ...channel, `${name}=${version}`]);
  return path;
}
