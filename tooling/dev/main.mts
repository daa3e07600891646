// `npm run build`, `npm start` and `npm test`. Each sets up all that it needs.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { installGitea } from '../../fixtures/gitea/servers.mts';
import { installPostgres } from '../../fixtures/postgres/server.mts';
import { ensureBrowser } from './browser.mts';
import { build, hostTarget } from './build.mts';
import { canInstallDebianPackages, installDebianPackage, root, run, succeeds } from './shell.mts';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { release: { type: 'boolean' } } });
const [task] = positionals;

// `prepack` asks for this task. So does `postprepare`, in the clone that npm makes of a git URL, which it marks with
// `_PACOTE_NO_PREPARE_`. A `prepare` script would do for both, but npm warns of one whenever the tarball is installed.
if (task === 'pack' && process.env.READYPROOF_PACK_AS_BUILT) process.exit();
const outdated = build({ release: values.release || task === 'pack' });

if (task === 'start') {
  await ensureBrowser();
  run('node', ['--import', 'tsx', 'fixtures/shop/demo.mts']);
}

if (task === 'test') {
  if (outdated.length > 0) {
    console.error(`These were out of date, and have been generated again; commit them: ${outdated.join(', ')}`);
    process.exit(1);
  }
  await ensureBrowser();
  if (!succeeds('ps', ['-A']) && canInstallDebianPackages()) installDebianPackage('procps');
  if (!succeeds('openssl', ['version']) && canInstallDebianPackages()) installDebianPackage('openssl');
  if (!succeeds('sh', ['-c', 'command -v certutil']) && canInstallDebianPackages())
    installDebianPackage('libnss3-tools');
  // The Django test makes a virtual environment, which Debian packages apart from Python.
  if (!succeeds('python3', ['-c', 'import ensurepip']) && canInstallDebianPackages())
    installDebianPackage('python3-venv');
  installGitea();
  installPostgres();

  run('cargo', ['fmt', '--all', '--check']);
  run('oxfmt', ['--check']);
  run('oxlint', ['--deny-warnings']);
  run('tsc', ['--project', 'tooling']);
  const workspace = ['--workspace', '--locked', '--target', hostTarget()];
  run('cargo', ['clippy', ...workspace, '--all-targets', '--', '--deny', 'warnings']);
  run('cargo', ['test', ...workspace]);
  run('node', [
    '--import',
    'tsx',
    '--test',
    '--test-reporter=spec',
    '--test-concurrency=2',
    '--test-timeout=600000',
    ...testFiles(),
  ]);
}

/** Node 20 has no glob for `--test`. */
function testFiles(): string[] {
  return ['__test__', 'tooling'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.test.mts'))
      .map((name) => join(folder, name)),
  );
}
