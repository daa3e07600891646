import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { CHECKOUT } from './support/cli.mts';
import { folder } from './support/files.mts';
import { useAsInstalled } from './support/installed.mts';

test('the packed tarball works in an empty project, with no build and no scripts', (t) => {
  const packed = folder(t);
  execFileSync('npm', ['pack', '--silent', '--pack-destination', packed], {
    cwd: CHECKOUT,
    env: { ...process.env, READYPROOF_PACK_AS_BUILT: '1' },
  });
  useAsInstalled(folder(t), ['--ignore-scripts', join(packed, readdirSync(packed)[0])]);
});
