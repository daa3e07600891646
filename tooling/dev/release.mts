// `npm run release:stage -- ADDONS OUTPUT` lays out a release from the last build, and publishes nothing.
// OUTPUT/platforms gets a package for each addon in ADDONS, and OUTPUT/readyproof the package that lists them.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { platformPackage } from '../core/platforms.mts';
import { root } from './shell.mts';

const ADDON = /^readyproof\.(linux|darwin)-(x64|arm64)\.node$/;
const SCHEMAS_NOTICE = 'SCHEMAS-NOTICE.txt';

// A published package builds nothing, so it needs no scripts.
const {
  scripts: _scripts,
  devDependencies: _devDependencies,
  ...manifest
} = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const [addons, output] = process.argv.slice(2);
if (!addons || !output) refuse('give the folder of the addons, and a folder to write to');
if (existsSync(output)) refuse(`${output} exists, and its files could end up in the release; remove it`);
const found = readdirSync(addons).filter((file) => ADDON.test(file));
if (found.length === 0) refuse(`${addons} has no addon, such as readyproof.linux-x64.node`);

const names = found.toSorted().map((file) => stagePlatform(join(addons, file), file, join(output, 'platforms')));
stageMain(names, join(output, manifest.name));
console.log([...names, manifest.name].join('\n'));

function stagePlatform(addon: string, file: string, parent: string): string {
  const [, os, cpu] = ADDON.exec(file)!;
  const name = platformPackage(`${os}-${cpu}`);
  const folder = join(parent, name);
  const { version, engines, license, repository } = manifest;
  writeManifest(folder, {
    name,
    version,
    description: `The addon of readyproof for ${os} on ${cpu}`,
    main: file,
    os: [os],
    cpu: [cpu],
    libc: os === 'linux' ? ['glibc'] : undefined,
    engines,
    license,
    repository,
  });
  cpSync(addon, join(folder, file));
  cpSync(join(root, 'dist/ahp', SCHEMAS_NOTICE), join(folder, SCHEMAS_NOTICE));
  return name;
}

/** The checkout's own manifest cannot list these: `npm ci` would look for versions that are not published yet. */
function stageMain(platforms: string[], folder: string): void {
  const optionalDependencies = Object.fromEntries(platforms.map((name) => [name, manifest.version]));
  writeManifest(folder, { ...manifest, optionalDependencies });
  for (const path of [...manifest.files, 'README.md']) {
    cpSync(join(root, path), join(folder, path), { recursive: true, filter: (source) => !source.endsWith('.node') });
  }
}

function writeManifest(folder: string, fields: object): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(fields, null, 2)}\n`);
}

function refuse(problem: string): never {
  console.error(`Nothing was staged: ${problem}.`);
  process.exit(2);
}
