import type { BatchStatus, EnvironmentOptions, ProjectStatus } from '../project/contracts.mts';
import { openProject } from '../project/open-project.mts';
import type { Line, Output } from './output.mts';

type Decision = BatchStatus['decisions'][number];

const UNLISTED_SHOWN = 5;

export function inspect(options: EnvironmentOptions & { batch?: string }): Output {
  return statusOutput(openProject('.', options).inspect(options));
}

export function report(options: EnvironmentOptions & { batch?: string; output?: string; trustRoot?: string }): Output {
  const path = openProject('.', options).report(options);
  return { json: { report: path }, lines: [`Report: ${path}`] };
}

/** The JSON is the `SupportReview`, or with several batches one for each by name. */
export function statusOutput({ batches, unlisted, exitCode }: ProjectStatus, extra: object = {}): Output {
  const reviews = batches.map((batch) => [batch.name, batchJson(batch)] as const);
  const lines = batches.flatMap((batch, index) => [...(index > 0 ? [''] : []), ...batchLines(batch)]);
  if (unlisted.length > 0) {
    const more = unlisted.length > UNLISTED_SHOWN ? ` and ${unlisted.length - UNLISTED_SHOWN} more` : '';
    lines.push(`Not in readyproof.yaml, so never run: ${unlisted.slice(0, UNLISTED_SHOWN).join(', ')}${more}`);
  }
  return {
    json: { ...(reviews.length === 1 ? reviews[0]![1] : { batches: Object.fromEntries(reviews) }), ...extra },
    lines,
    exitCode,
  };
}

function batchJson({ review, decisions, unapproved, changes }: BatchStatus): object {
  const baseUrlPatterns = [...new Set(decisions.flatMap(({ baseUrlPattern }) => baseUrlPattern ?? []))];
  return {
    ...review,
    ...(changes.length > 0 && { changes, unapproved }),
    ...(baseUrlPatterns.length > 0 && { baseUrlPatterns }),
  };
}

function approvalLines({ review, decisions, unapproved, changes }: BatchStatus): string[] {
  const share = ({ length }: string[]): string =>
    length < review.scenarios.length ? ` (${length} of ${review.scenarios.length})` : '';
  // Decisions that were made at different times can read the same.
  const covered = new Map<string, Decision>();
  for (const decision of decisions) {
    const key = JSON.stringify([decision.approval.evidence, decision.baseUrlPattern]);
    covered.set(key, { ...decision, testIds: [...(covered.get(key)?.testIds ?? []), ...decision.testIds] });
  }
  const lines = [...covered.values()].map(({ approval, baseUrlPattern, testIds }) => {
    const servers = baseUrlPattern ? ` for ${baseUrlPattern}` : '';
    return `Approved${share(testIds)}${servers}: ${approval.evidence}`;
  });
  if (unapproved.length > 0) {
    lines.push(`Not approved${share(unapproved)}.${changes.length > 0 ? ' Changed since the last approval:' : ''}`);
  }
  return [...lines, ...changes.map((change) => `  ${change}`)];
}

function batchLines(batch: BatchStatus): Line[] {
  const { name, review } = batch;
  const rows = review.scenarios.flatMap(({ testId, status, reasons: [first, ...others] }) => [
    [testId, status, first?.message ?? ''],
    ...others.map(({ message }) => ['', '', message]),
  ]);
  return [
    `Batch ${name}, review ${review.reviewId}`,
    ...approvalLines(batch),
    '',
    [['SCENARIO', 'STATUS', 'NEXT STEP'], ...rows],
    '',
    `${review.ready.length} of ${review.scenarios.length} ready.`,
  ];
}
