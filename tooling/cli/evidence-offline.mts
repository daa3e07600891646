// The evidence commands that need no project.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { bundleSchema, generateKey, signDecision } from '../evidence/index.mts';
import { askOffline } from '../evidence/ledger.mts';
import type { BundleCheck, VerifiedRecord } from '../generated/evidence.mts';
import { chainRows } from './evidence-lines.mts';
import type { Output } from './output.mts';

export function check(files: { policy: string; artifact: string; contract: string }, bundle: string): Output {
  const { value: result, exitCode } = askOffline<BundleCheck>({ check: { ...files, bundle } });
  const rows = result.failures.map(({ code, message }) => [code, message]);
  return { json: result, lines: result.ok ? ['consistent, unsigned'] : ['not consistent', rows], exitCode };
}

export function schema(): Output {
  return asJson(bundleSchema());
}

export async function decide(options: { policy: string; key: string }): Promise<Output> {
  return asJson(signDecision({ ...options, request: await text(process.stdin) }));
}

function asJson(json: unknown): Output {
  return { json, lines: JSON.stringify(json, null, 2).split('\n') };
}

export function keygen({ folder = join(homedir(), '.readyproof/keys') }: { folder?: string }, name: string): Output {
  const made = generateKey({ name, folder });
  return { json: made, lines: [`Wrote ${made.private_key} and ${made.public_key}.`] };
}

export function verify(
  {
    trustRoot,
    artifact,
    principals,
    allowHeld,
  }: { trustRoot: string; artifact?: string; principals?: string; allowHeld?: true },
  file: string,
): Output {
  const files = { export: file, trust_root: trustRoot, artifact, principals };
  const operation = allowHeld ? { verify_allowing_held: files } : { verify: files };
  const { value: record, exitCode } = askOffline<VerifiedRecord>(operation);
  const failures = record.failures.map(({ code, message }) => `${code}: ${message}`);
  if (record.status === 'held-for-human-review') failures.push('Nobody has approved it.');
  return {
    json: record,
    lines: ['Every signature leads to the trust root.', chainRows(record), ...failures],
    exitCode,
  };
}
