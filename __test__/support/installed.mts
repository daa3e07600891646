// What a user does with the package once it is installed in a project of their own.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './cli.mts';

const TYPED = `
import { inspectTestSupport, openProject, type SupportStatus } from 'readyproof';
import { type SupportRequest, verifyTestSupport } from 'readyproof/test-support';
export const status: SupportStatus | undefined = openProject().inspect().batches[0]?.review.scenarios[0]?.status;
// @ts-expect-error: a request has more fields than this
export const request: SupportRequest = { target: 'app' };
export { startHookServer } from 'readyproof/hooks';
export { openEvidence } from 'readyproof/evidence';
export { inspectTestSupport, verifyTestSupport };`;

export function useAsInstalled(cwd, installArguments) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cafile))|BASE_URL$|INIT_CWD$)/.test(name),
    ),
  );
  function run(expectedCode, program, ...args) {
    const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: 'utf8' });
    assert.equal(status, expectedCode, stdout + stderr);
    return stdout + stderr;
  }
  const readyproof = (expectedCode, ...args) => run(expectedCode, 'npx', '--no', '--', 'readyproof', ...args);

  writeFileSync(join(cwd, 'package.json'), '{}');
  run(0, 'npm', 'install', '--prefer-offline', ...installArguments);
  readyproof(0, 'init');
  readyproof(
    0,
    'approve',
    '--review-id',
    /v1:\w+/.exec(readyproof(3, 'inspect'))[0],
    '--disposable',
    '--evidence',
    'QA-7',
  );
  assert.match(readyproof(0, 'verify'), /home-page +observed-ready/);
  assert.match(readyproof(0, 'hooks', 'conformance', '--mode', 'stdio'), /2 of 2 runs passed/);

  writeFileSync(join(cwd, 'typed.mts'), TYPED);
  run(0, join(CHECKOUT, 'node_modules/.bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext', 'typed.mts');
  const importing = (name) => [process.execPath, '--input-type=module', '--eval', `import 'readyproof/${name}'`];
  for (const name of ['test-support', 'hooks', 'evidence']) run(0, ...importing(name));
  for (const name of ['support-contracts', 'dist/onboarding/support-contracts.mjs'])
    assert.match(run(1, ...importing(name)), /ERR_PACKAGE_PATH_NOT_EXPORTED/);
}
