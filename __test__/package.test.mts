import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { CHECKOUT } from './support/cli.mts';
import { folder } from './support/files.mts';
import { shellIn, useAsInstalled } from './support/installed.mts';
import { registryOf } from './support/registry.mts';

const PLATFORMS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64'];
const HERE = `${process.platform}-${process.arch}`;

test('the packed tarball works in an empty project, with no build and no scripts', async (t) => {
  const packed = folder(t);
  execFileSync('npm', ['pack', '--silent', '--pack-destination', packed], {
    cwd: CHECKOUT,
    env: { ...process.env, READYPROOF_PACK_AS_BUILT: '1' },
  });
  await useAsInstalled(folder(t), ['--ignore-scripts', join(packed, readdirSync(packed)[0])]);
});

test("a release installs from a registry with no Rust, and takes only this platform's addon", async (t) => {
  const addons = folder(t);
  for (const platform of PLATFORMS) {
    const file = `readyproof.${platform}.node`;
    writeFileSync(join(addons, file), platform === HERE ? readFileSync(join(CHECKOUT, 'dist', file)) : 'not for here');
  }
  const release = join(folder(t), 'release');
  await shellIn(CHECKOUT)(0, 'npm', 'run', 'release:stage', '--', addons, release);
  const { dependencies } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  const registry = await registryOf(t, [
    join(release, 'readyproof'),
    ...readdirSync(join(release, 'platforms')).map((name) => join(release, 'platforms', name)),
    ...Object.keys(dependencies).map((name) => join(CHECKOUT, 'node_modules', name)),
  ]);

  const project = folder(t);
  const variables = { PATH: pathWithoutRust(t), npm_config_registry: registry.url, npm_config_cache: folder(t) };
  const run = shellIn(project, variables);
  await run(0, 'sh', '-c', '! command -v cargo && ! command -v rustc');
  await useAsInstalled(project, ['readyproof'], variables);
  const installed = readdirSync(join(project, 'node_modules')).filter((name) => name.startsWith('readyproof-'));
  assert.match(installed.join(), new RegExp(`^readyproof-${HERE}(-gnu)?$`));
  assert.equal(existsSync(join(project, `node_modules/readyproof/dist/readyproof.${HERE}.node`)), false);

  const doctor = (code) => run(code, 'npx', '--no', '--', 'readyproof', 'doctor');
  const manifest = join(project, 'node_modules', installed[0], 'package.json');
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, 'utf8')), version: '0.0.1' }));
  assert.match(await doctor(3), /has version 0\.0\.1/);
  rmSync(join(project, 'node_modules', installed[0]), { recursive: true });
  const [, mend] = /is not installed; run `(.*)`/.exec(await doctor(3));
  await run(0, 'sh', '-c', mend);
  await doctor(0);
});

/** Rust may share a folder with the programs that are needed, so those are linked one by one. */
function pathWithoutRust(t) {
  const hasRust = (place) => ['cargo', 'rustc'].some((name) => existsSync(join(place, name)));
  const places = process.env.PATH.split(delimiter).map((place) => {
    if (!hasRust(place)) return place;
    const links = folder(t);
    for (const name of readdirSync(place).filter((each) => !/^(cargo|rust)/.test(each)))
      symlinkSync(join(place, name), join(links, name));
    return links;
  });
  return places.join(delimiter);
}
