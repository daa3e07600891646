import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { relative } from 'node:path';
import { test } from 'node:test';

const PARTS = ['base', 'testing', 'protocol', 'evidence'];

const metadata = JSON.parse(
  execFileSync('cargo', ['metadata', '--format-version=1', '--no-deps', '--locked'], { encoding: 'utf8' }),
);

/** The folder below `crates/` that holds a path. */
const groupOf = (path) => relative(`${metadata.workspace_root}/crates`, path).split('/')[0];

const crates = metadata.packages.map(({ name, targets, dependencies }) => ({
  name,
  group: groupOf(targets.find((target) => !target.kind.includes('custom-build')).src_path),
  dependencies,
}));

function mayDependOn(group, other) {
  if (group === 'addon') return true;
  if (group === 'project') return PARTS.includes(other);
  return other === group || other === 'base';
}

test('every crate is in one of the groups', () => {
  assert.deepEqual(new Set(crates.map((crate) => crate.group)), new Set([...PARTS, 'project', 'addon']));
});

test('a crate depends only on its own group and on base', () => {
  const links = crates.flatMap((crate) =>
    crate.dependencies.filter(({ path }) => path).map((dependency) => ({ crate, dependency })),
  );
  assert.ok(links.length > crates.length);
  const forbidden = links.filter(({ crate, dependency }) => !mayDependOn(crate.group, groupOf(dependency.path)));
  assert.deepEqual(
    forbidden.map(({ crate, dependency }) => `${crate.name} → ${dependency.name}`),
    [],
  );
});

test('only the addon knows napi', () => {
  const knowing = crates.filter((crate) => crate.dependencies.some(({ name }) => name.startsWith('napi')));
  assert.deepEqual(
    knowing.map((crate) => crate.group),
    ['addon'],
  );
});
