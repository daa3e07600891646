// What a user does with the package once it is installed in a project of their own.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, finished } from './cli.mts';

const TYPED = `
import { inspectTestSupport, openProject, type SupportStatus } from 'readyproof';
import { type SupportRequest, verifyTestSupport } from 'readyproof/test-support';
export const status: SupportStatus | undefined = openProject().inspect().batches[0]?.review.scenarios[0]?.status;
// @ts-expect-error: a request has more fields than this
export const request: SupportRequest = { target: 'app' };
export { startHookServer } from 'readyproof/hooks';
export { openEvidence } from 'readyproof/evidence';
export { inspectTestSupport, verifyTestSupport };`;

/** Runs programs in `cwd`, free of the npm that started the tests. Each gives its output, and must exit as expected. */
export function shellIn(cwd, variables = {}) {
  const isInherited = ([name]) => !/^(npm_(?!config_(registry|cafile))|BASE_URL$|INIT_CWD$)/.test(name);
  const env = { ...Object.fromEntries(Object.entries(process.env).filter(isInherited)), ...variables };
  return async (expectedCode, program, ...args) => {
    const { code, stdout, stderr } = await finished(
      spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] }),
    );
    assert.equal(code, expectedCode, stdout + stderr);
    return stdout + stderr;
  };
}

export async function useAsInstalled(cwd, installArguments, variables = {}) {
  const run = shellIn(cwd, variables);
  const readyproof = (expectedCode, ...args) => run(expectedCode, 'npx', '--no', '--', 'readyproof', ...args);

  writeFileSync(join(cwd, 'package.json'), '{}');
  await run(0, 'npm', 'install', '--prefer-offline', ...installArguments);
  await readyproof(0, 'init');
  const [reviewId] = /v1:\w+/.exec(await readyproof(3, 'inspect'));
  await readyproof(0, 'approve', '--review-id', reviewId, '--disposable', '--evidence', 'QA-7');
  assert.match(await readyproof(0, 'verify'), /home-page +observed-ready/);
  assert.match(await readyproof(0, 'hooks', 'conformance', '--mode', 'stdio'), /2 of 2 runs passed/);

  writeFileSync(join(cwd, 'typed.mts'), TYPED);
  await run(0, join(CHECKOUT, 'node_modules/.bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext', 'typed.mts');
  const importing = (name) => [process.execPath, '--input-type=module', '--eval', `import 'readyproof/${name}'`];
  for (const name of ['test-support', 'hooks', 'evidence']) await run(0, ...importing(name));
  for (const name of ['support-contracts', 'dist/onboarding/support-contracts.mjs'])
    assert.match(await run(1, ...importing(name)), /ERR_PACKAGE_PATH_NOT_EXPORTED/);
}
