import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, succeeds } from './shell.mts';

/** The path of a program from conda-forge, which is installed on first use. It must need no other package. */
export function condaProgram(name: string, version: string): string {
  const prefix = join(root, '.cache/conda', `${name}-${version}`);
  const path = join(prefix, 'bin', name);
  if (existsSync(path)) return path;
  if (!succeeds('micromamba', ['--version'])) {
    throw new Error(`${name} comes from conda-forge. Install micromamba, and put it on the PATH.`);
  }
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run('micromamba', ['create', '--yes', '--quiet', '--no-deps', '--prefix', prefix, ...channel, `${name}=${version}`]);
  return path;
}
