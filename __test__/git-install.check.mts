// `npm run check:git-install`. It fetches three npms, and builds in release mode, which is too slow for `npm test`.
// With READYPROOF_PACK_AS_BUILT set, it leaves the release build out.
import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { CHECKOUT } from './support/cli.mts';
import { folder } from './support/files.mts';
import { shellIn, useAsInstalled } from './support/installed.mts';

/** The flags that docs/installing.md gives for each npm. */
const FLAGS = { 10: [], 11: [], 12: ['--allow-git=root'] };
const skip = Boolean(process.env.READYPROOF_PACK_AS_BUILT);
delete process.env.READYPROOF_PACK_AS_BUILT;

/** What is tested is that npm gets as far as the build, with its tools. The last build stands in for its result. */
const COPYING_BUILD = `import { cpSync } from 'node:fs';
import { root, run } from './shell.mts';
export const hostTarget = () => '';
export function build() {
  for (const tool of ['napi', 'tsc', 'esbuild']) run(root + 'node_modules/.bin/' + tool, ['--version']);
  cpSync(${JSON.stringify(join(CHECKOUT, 'dist'))}, root + 'dist', { recursive: true });
  return [];
}`;

const gitUrl = (path) => `git+${pathToFileURL(path).href}`;

async function cloneThatCopies(t) {
  const clone = folder(t);
  const run = shellIn(clone);
  await run(0, 'git', 'clone', CHECKOUT, '.');
  writeFileSync(join(clone, 'tooling/dev/build.mts'), COPYING_BUILD);
  await run(0, 'git', '-c', 'user.name=Test', '-c', 'user.email=test@example.test', 'commit', '-am', 'Copy the build');
  return clone;
}

/** npm 12 needs a newer Node than we do. */
async function withNpm(t, major) {
  const prefix = folder(t, { 'package.json': '{}' });
  const node = major === '12' ? [`node-${process.platform}-${process.arch}@24`] : [];
  await shellIn(prefix)(0, 'npm', 'install', '--prefer-offline', '--ignore-scripts', `npm@${major}`, ...node);
  const variables = { PATH: [join(prefix, 'node_modules/.bin'), process.env.PATH].join(delimiter) };
  assert.match(await shellIn(prefix, variables)(0, 'npm', '--version'), new RegExp(`^${major}\\.`));
  return variables;
}

test('`npm pack` works in a fresh clone', async (t) => {
  const clone = await cloneThatCopies(t);
  await shellIn(clone)(0, 'npm', 'pack');
  const tarball = readdirSync(clone).find((name) => name.endsWith('.tgz'));
  await useAsInstalled(folder(t), [join(clone, tarball)]);
});

for (const [major, flags] of Object.entries(FLAGS)) {
  test(`npm ${major} installs from a git URL`, async (t) => {
    await useAsInstalled(folder(t), [...flags, gitUrl(await cloneThatCopies(t))], await withNpm(t, major));
  });
}

test('the committed tree builds from its git URL', { skip }, (t) => useAsInstalled(folder(t), [gitUrl(CHECKOUT)]));
