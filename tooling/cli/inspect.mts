import type { BatchStatus, EnvironmentOptions, ProjectStatus } from '../project/contracts.mts';
import { openProject } from '../project/open-project.mts';
import type { Line, Output } from './output.mts';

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
  const reviews = batches.map(
    ({ name, review, changes }) => [name, { ...review, ...(changes.length > 0 && { changes }) }] as const,
  );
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

function batchLines({ name, review, approval, changes }: BatchStatus): Line[] {
  const rows = review.scenarios.flatMap(({ testId, status, reasons: [first, ...others] }) => [
    [testId, status, first?.message ?? ''],
    ...others.map(({ message }) => ['', '', message]),
  ]);
  return [
    `Batch ${name}, review ${review.reviewId}`,
    approval
      ? `Approved: ${approval.evidence}`
      : changes.length > 0
        ? 'Not approved. Changed since the last approval:'
        : 'Not approved.',
    ...changes.map((change) => `  ${change}`),
    '',
    [['SCENARIO', 'STATUS', 'NEXT STEP'], ...rows],
    '',
    `${review.ready.length} of ${review.scenarios.length} ready.`,
  ];
}
