import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.mts';

/** napi always names the target. Doing the same lets `cargo test` reuse what it compiled. */
export function hostTarget(): string {
  return execFileSync('rustc', ['--print', 'host-tuple'], { encoding: 'utf8' }).trim();
}

/** Builds the addon and the package into `dist/`. Returns whether `index.d.ts` was out of date. */
export function build({ release = false } = {}): boolean {
  const [generated, committed] = [join(root, 'dist/index.d.ts'), join(root, 'index.d.ts')];
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  run('napi', [
    'build',
    '--output-dir',
    'dist',
    '--target',
    hostTarget(),
    ...(release ? ['--release'] : []),
    '--',
    '--locked',
  ]);

  const declarations = readFileSync(generated, 'utf8');
  const hasDrifted = declarations !== readFileSync(committed, 'utf8');
  if (hasDrifted) writeFileSync(committed, declarations);
  rmSync(generated);
  run('tsc', ['--project', 'tooling/tsconfig.build.json']);
  return hasDrifted;
}
