import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.mts';

/** The official Rust SDK's lifecycle programs, built on first use. */
export function officialRustPair(): { client: string; server: string } {
  const folder = join(root, '.cache/ahp-rust');
  const pair = { client: join(folder, 'bin/lifecycle_client'), server: join(folder, 'bin/lifecycle_server') };
  if (!Object.values(pair).every(existsSync)) {
    const programs = ['--bin', 'lifecycle_server', '--bin', 'lifecycle_client'];
    run('cargo', [
      'install',
      'agenthooksprotocol',
      '--version',
      '0.10.1',
      '--features',
      'interop',
      ...programs,
      '--root',
      folder,
    ]);
  }
  return pair;
}
