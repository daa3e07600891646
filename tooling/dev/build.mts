import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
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
  renameSync(
    join(root, 'dist/readyproof.node'),
    join(root, `dist/readyproof.${process.platform}-${process.arch}.node`),
  );
  run('tsc', ['--project', 'tooling/tsconfig.build.json']);
  chmodSync(join(root, 'dist/cli/main.mjs'), 0o755);
  return hasDrifted;
}
