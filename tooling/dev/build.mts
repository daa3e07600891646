import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { catalogue } from '../../fixtures/ahp/catalogue.mts';
import { lifecycle } from '../../fixtures/ahp/lifecycle.mts';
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
  writeHookFiles();
  chmodSync(join(root, 'dist/cli/main.mjs'), 0o755);
  return hasDrifted;
}

/** Our scenarios, and the licence of the schemas that the addon embeds. */
function writeHookFiles(): void {
  mkdirSync(join(root, 'dist/ahp'));
  for (const [name, file] of Object.entries({ lifecycle, catalogue })) {
    writeFileSync(join(root, `dist/ahp/${name}.json`), JSON.stringify(file, null, 1));
  }
  const metadata = execFileSync('cargo', ['metadata', '--format-version=1', '--locked'], {
    cwd: root,
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  const packages: Record<string, string>[] = JSON.parse(metadata).packages;
  const {
    name,
    version,
    repository,
    manifest_path: manifest,
  } = packages.find((each) => each.name === 'agenthooksprotocol')!;
  const credit = `The addon embeds the canonical schemas of the Agent Hooks Protocol, unchanged, from the ${name} crate ${version}\n(${repository}), under this licence:\n\n`;
  writeFileSync(
    join(root, 'dist/ahp/SCHEMAS-NOTICE.txt'),
    credit + readFileSync(join(dirname(manifest!), 'LICENSE'), 'utf8'),
  );
}
