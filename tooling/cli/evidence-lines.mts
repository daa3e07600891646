import type { Evaluation, VerifiedRecord } from '../evidence/contracts.mts';

export function evaluationRows(evaluation: Evaluation): string[][] {
  const row = (name: string, holds: boolean, detail: string): string[] => [name, holds ? 'passed' : 'failed', detail];
  return [
    row('original', evaluation.original_pass, `tests executed: ${evaluation.tests_executed}`),
    row('repeats', evaluation.repeat_runs >= 3, `${evaluation.repeat_runs} passed`),
    row('mutant', evaluation.mutant_killed, evaluation.mutant_killed ? 'killed' : 'not killed by a failing test'),
    row('security', evaluation.security_pass, evaluation.security_check ?? ''),
  ];
}

export function chainRows({
  task,
  decisions,
  actor,
  authority,
  evaluation,
  outcomes,
  artifacts,
  review,
  ...record
}: VerifiedRecord): string[][] {
  return [
    ['Task', `${task.task_id}, run ${task.run_id}, on ${task.resource}`],
    ...decisions.map(({ decision_id, idempotency_key }) => [
      'Decision',
      `${decision_id}: ${authority} allowed ${actor} ${idempotency_key}`,
    ]),
    ...(evaluation
      ? evaluationRows(evaluation).map((row) => [evaluation.evaluation_id, `${row[0]} ${row[1]} (${row[2]})`])
      : []),
    ...(outcomes?.scenarios.map(({ test_id, status }) => ['Worker-reported', `${test_id} ${status}`]) ?? []),
    ...artifacts.map(({ name, path, sha256 }) => ['Artifact', `${sha256} ${path ?? name}`]),
    ['Record', `${record.record_id}, signed by ${actor}`],
    ['Digest', record.record_sha256],
    ['Status', review ? `${record.status} by ${review.reviewer} at ${review.reviewed_at}` : record.status],
  ];
}
