import assert from 'node:assert/strict';
import { openProject } from 'readyproof';

const project = openProject('.');
const { batches } = project.inspect();
const approvals = batches.map(
  ({ review }) => ({ reviewId: review.reviewId, disposable: true, evidence: 'bench' }) as const,
);

const start = performance.now();
if (process.argv[2] === 'at-once') project.approve(approvals);
else for (const [index, { name }] of batches.entries()) project.approve(approvals[index]!, { batch: name });
const ms = performance.now() - start;

assert(project.inspect().batches.every(({ approval }) => approval !== null));
console.log(ms);
