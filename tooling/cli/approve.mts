import { createInterface } from 'node:readline';
import { invalidRequest, ReadyproofError } from '../core/errors.mts';
import type { SupportApproval } from '../onboarding/support-contracts.mts';
import type { BatchStatus, EnvironmentOptions, Preview, Project } from '../project/contracts.mts';
import { openProject } from '../project/open-project.mts';
import { type Output, printable, render } from './output.mts';
import { previewLines } from './preview.mts';

interface Flags {
  reviewId?: string[];
  disposable?: true;
  evidence?: string;
  consent?: string[];
  finalApproval?: string[];
}

export async function approve({
  batch,
  envFiles,
  preview,
  ...flags
}: Flags & EnvironmentOptions & { batch?: string; preview?: true }): Promise<Output> {
  const project = openProject('.', { envFiles });
  if (preview) return previewOutput(project, batch);
  const canAsk = Object.keys(flags).length === 0 && process.stdin.isTTY && process.stderr.isTTY;
  const approved = canAsk ? await byAsking(project, batch) : project.approve(fromFlags(flags), { batch });
  return {
    json: { approved: approved.map(({ name, approval, approvedAt }) => ({ batch: name, ...approval, approvedAt })) },
    lines: [
      ...approved.map(({ name, review }) => `Approved batch ${name}, review ${review.reviewId}`),
      'Next, run `readyproof verify`.',
    ],
  };
}

/** For a person who decides away from this terminal. */
function previewOutput(project: Project, only?: string): Output {
  const shown = project
    .inspect({ batch: only })
    .batches.map((batch) => ({ batch, preview: project.preview(batch.name) }));
  return {
    json: {
      previews: shown.map(({ batch, preview }) => ({ batch: batch.name, reviewId: batch.review.reviewId, ...preview })),
    },
    lines: shown.flatMap(({ batch, preview }) => previewLines(batch, preview)),
  };
}

function fromFlags({
  reviewId: reviewIds,
  disposable,
  evidence,
  consent = [],
  finalApproval = [],
}: Flags): SupportApproval[] {
  if (reviewIds === undefined || !disposable || evidence === undefined) {
    throw new ReadyproofError(
      'APPROVAL_REQUIRED',
      'give --review-id, --disposable and --evidence, or use a terminal and no flags',
    );
  }
  const consents = pointersById('--consent', consent);
  const customIntegrations = [...pointersById('--final-approval', finalApproval)].map(([id, pointer]) => ({
    id,
    consent: consents.get(id) ?? '',
    finalApproval: pointer,
  }));
  return reviewIds.map((reviewId) => ({ reviewId, disposable, evidence, customIntegrations }));
}

function pointersById(flag: string, values: string[]): Map<string, string> {
  return new Map(
    values.map((value) => {
      const [, id, pointer] = /^([^=]+)=(.+)$/s.exec(value) ?? [];
      if (!id || !pointer) throw invalidRequest(flag, 'write it as ID=POINTER');
      return [id, pointer];
    }),
  );
}

async function byAsking(project: Project, only?: string): Promise<BatchStatus[]> {
  const { batches } = project.inspect({ batch: only });
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answers = terminal[Symbol.asyncIterator]();
  async function ask(question: string): Promise<string> {
    terminal.setPrompt(`${printable(question)} `);
    terminal.prompt();
    return String((await answers.next()).value ?? '').trim();
  }
  try {
    const approved = [];
    for (const batch of batches) {
      if (batch.approval) approved.push(batch);
      else
        approved.push(project.approve(await decision(batch, project.preview(batch.name), ask), { batch: batch.name }));
    }
    return approved;
  } finally {
    terminal.close();
  }
}

async function decision(
  batch: BatchStatus,
  preview: Preview,
  ask: (question: string) => Promise<string>,
): Promise<SupportApproval> {
  process.stderr.write(render(previewLines(batch, preview), process.stderr));
  const answer = await ask(`Is "${preview.environment}" disposable, and may all this run there? Type yes:`);
  if (answer.toLowerCase() !== 'yes')
    throw new ReadyproofError('APPROVAL_REQUIRED', `batch \`${batch.name}\` was not approved`);
  const customIntegrations = [];
  for (const { id, consent } of preview.customIntegrations) {
    const finalApproval = await ask(
      `Custom integration ${id} has consent ${consent}. Where is its final approval recorded?`,
    );
    customIntegrations.push({ id, consent, finalApproval });
  }
  const evidence = await ask('Where is this decision recorded (a ticket or link, nothing secret)?');
  return { reviewId: batch.review.reviewId, disposable: true, evidence, customIntegrations };
}
