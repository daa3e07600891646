import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { catalogue } from '../../fixtures/ahp/catalogue.mts';
import { lifecycle } from '../../fixtures/ahp/lifecycle.mts';
import { bundleMcp } from './bundle.mts';
import { root, run } from './shell.mts';

/** napi always names the target. Doing the same lets `cargo test` reuse what it compiled. */
export function hostTarget(): string {
  return execFileSync('rustc', ['--print', 'host-tuple'], { encoding: 'utf8' }).trim();
}

/** Builds the addon and the package into `dist/`. Gives the generated files that were out of date. */
export function build({ release = false } = {}): string[] {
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

  const addon = join(root, `dist/readyproof.${process.platform}-${process.arch}.node`);
  renameSync(join(root, 'dist/readyproof.node'), addon);
  const generated = new Map([['index.d.ts', readFileSync(join(root, 'dist/index.d.ts'), 'utf8')]]);
  rmSync(join(root, 'dist/index.d.ts'));
  // A release build leaves the generator out, and uses the committed contracts.
  if (!release) for (const [path, text] of contractsOf(addon)) generated.set(path, text);
  if (!release) generated.set('docs/project.schema.json', createRequire(import.meta.url)(addon).projectSchema());
  const outdated = [...generated].filter(([path, text]) => readCommitted(path) !== text);
  for (const [path, text] of outdated) writeFileSync(join(root, path), text);

  run('tsc', ['--project', 'tooling/tsconfig.build.json']);
  bundleMcp();
  writeHookFiles();
  chmodSync(join(root, 'dist/cli/main.mjs'), 0o755);
  return outdated.map(([path]) => path);
}

/** The TypeScript form of the Rust types, as paths with their formatted text. */
function contractsOf(addon: string): [string, string][] {
  const contracts: Record<string, string> = createRequire(import.meta.url)(addon).typescriptContracts();
  return Object.entries(contracts).map(([name, declarations]) => {
    const path = `tooling/generated/${name}.mts`;
    const input = `// Generated from the Rust types by \`npm run build\`. Do not edit.\n${declarations}`;
    const formatter = join(root, 'node_modules/.bin/oxfmt');
    return [path, execFileSync(formatter, [`--stdin-filepath=${path}`], { cwd: root, input, encoding: 'utf8' })];
  });
}

function readCommitted(path: string): string | undefined {
  return existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : undefined;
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
