// The tables in which the evidence commands show an evaluation and a record.
import { addon } from '../core/addon.mts';
import type { Evaluation, VerifiedRecord } from '../generated/evidence.mts';

export function evaluationRows(evaluation: Evaluation): string[][] {
  const row = (name: string, holds: boolean, detail: string): string[] => [name, holds ? 'passed' : 'failed', detail];
  return [
    row('original', evaluation.original_pass, `tests executed: ${evaluation.tests_executed}`),
    row('repeats', evaluation.repeat_runs >= addon.REQUIRED_REPEATS, `${evaluation.repeat_runs} passed`),
    row('mutant', evaluation.mutant_killed, evaluation.mutant_killed ? 'killed' : 'not killed by a failing test'),
    row('security', evaluation.security_pass, evaluation.security_check ?? ''),
  ];
}

export function chainRows(record: VerifiedRecord): string[][] {
  const { task, actor, authority, evaluation, review } = record;
  const rows = [['Task', `${task.task_id}, run ${task.run_id}, on ${task.resource}`]];
  for (const { decision_id, idempotency_key } of record.decisions) {
    rows.push(['Decision', `${decision_id}: ${authority} allowed ${actor} ${idempotency_key}`]);
  }
  if (evaluation) {
    for (const [check, verdict, detail] of evaluationRows(evaluation)) {
      rows.push([evaluation.evaluation_id, `${check} ${verdict} (${detail})`]);
    }
  }
  for (const { test_id, status } of record.outcomes?.scenarios ?? []) {
    rows.push(['Worker-reported', `${test_id} ${status}`]);
  }
  for (const { name, path, sha256 } of record.artifacts) {
    rows.push(['Artifact', `${sha256} ${path ?? name}`]);
  }
  rows.push(
    ['Record', `${record.record_id}, signed by ${actor}`],
    ['Digest', record.record_sha256],
    ['Status', review ? `${record.status} by ${review.reviewer} at ${review.reviewed_at}` : record.status],
  );
  for (const { name, withdrawn_at, reason } of record.withdrawn_keys ?? []) {
    rows.push(['Withdrawn', `the key of ${name}, at ${withdrawn_at}${reason ? `: ${reason}` : ''}`]);
  }
  return rows;
}
