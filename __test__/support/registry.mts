// An npm registry on loopback that holds packed folders, and nothing else.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from './files.mts';
import { site } from './site.mts';

export async function registryOf(t, packages) {
  const routes = { '/-/npm/v1/security/advisories/bulk': '{}' };
  const registry = await site(t, routes);
  for (const source of packages) {
    const manifest = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
    const { name, version } = manifest;
    const bytes = tarballOf(t, source);
    const dist = {
      tarball: `${registry.url}/${name}.tgz`,
      integrity: `sha512-${createHash('sha512').update(bytes).digest('base64')}`,
    };
    const versions = { [version]: { ...manifest, dist } };
    routes[`/${name}`] = JSON.stringify({ name, 'dist-tags': { latest: version }, versions });
    routes[`/${name}.tgz`] = (_, response) => void response.write(bytes);
  }
  return registry;
}

/** Not compressed, which npm accepts. `npm pack` takes most of a minute over a debug addon. */
function tarballOf(t, source) {
  const parent = folder(t);
  cpSync(source, join(parent, 'package'), { recursive: true });
  return execFileSync('tar', ['-cf', '-', 'package'], { cwd: parent, maxBuffer: Infinity });
}
