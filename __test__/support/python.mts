import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Makes `venv` in `cwd` with the packages installed, and gives its interpreter. */
export async function pythonWith(cwd, ...packages) {
  const python = join(cwd, 'venv/bin/python');
  await promisify(execFile)('python3', ['-m', 'venv', 'venv'], { cwd });
  await promisify(execFile)(python, ['-m', 'pip', 'install', '--quiet', ...packages]);
  return python;
}

export const AHP_SDK = 'agenthooksprotocol==0.10.1';
