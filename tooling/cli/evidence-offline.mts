// The evidence commands that need no project.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { bundleSchema, checkBundle, generateKey, signDecision, verifyExport } from '../evidence/index.mts';
import { chainRows } from './evidence-lines.mts';
import type { Output } from './output.mts';

export function check(files: { policy: string; artifact: string; contract: string }, bundle: string): Output {
  const result = checkBundle({ ...files, bundle });
  const lines = result.ok
    ? ['consistent, unsigned']
    : ['not consistent', result.failures.map(({ code, message }) => [code, message])];
  return { json: result, lines, exitCode: result.ok ? 0 : 1 };
}

const asJson = (json: unknown): Output => ({ json, lines: JSON.stringify(json, null, 2).split('\n') });

export const schema = (): Output => asJson(bundleSchema());

export const decide = async (options: { policy: string; key: string }): Promise<Output> =>
  asJson(signDecision({ ...options, request: await text(process.stdin) }));

export function keygen({ folder = join(homedir(), '.readyproof/keys') }: { folder?: string }, name: string): Output {
  const made = generateKey({ name, folder });
  return { json: made, lines: [`Wrote ${made.private_key} and ${made.public_key}.`] };
}

export function verify(
  { trustRoot, artifact, requireApproval }: { trustRoot: string; artifact?: string; requireApproval?: true },
  file: string,
): Output {
  const record = verifyExport({ export: file, trust_root: trustRoot, artifact });
  const hasFailed = record.failures.length > 0 || record.status === 'rejected';
  return {
    json: record,
    lines: [
      'Every signature leads to the trust root.',
      chainRows(record),
      ...record.failures.map(({ code, message }) => `${code}: ${message}`),
    ],
    exitCode: hasFailed ? 1 : requireApproval && record.status !== 'approved' ? 3 : 0,
  };
}
