import { createInterface } from 'node:readline';
import { invalidRequest, ReadyproofError } from '../core/errors.mts';
import type { SupportApproval } from '../onboarding/support-contracts.mts';
import type { ApproveOptions, BatchStatus, EnvironmentOptions, Preview, Project } from '../project/contracts.mts';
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
  baseUrlPattern,
  envFiles,
  preview,
  ...flags
}: Flags & EnvironmentOptions & ApproveOptions & { preview?: true }): Promise<Output> {
  const project = openProject('.', { envFiles });
  const options = { batch, baseUrlPattern };
  if (preview) return previewOutput(project, options);
  const canAsk = Object.keys(flags).length === 0 && process.stdin.isTTY && process.stderr.isTTY;
  const approved = canAsk ? await byAsking(project, options) : project.approve(fromFlags(flags), options);
  return {
    json: {
      approved: approved.map(({ name, approval, approvedAt }) => ({
        batch: name,
        ...approval,
        approvedAt,
        baseUrlPattern,
      })),
    },
    lines: [
      ...approved.map(({ name, review }) => `Approved batch ${name}, review ${review.reviewId}`),
      ...(baseUrlPattern ? [`It stands for every base URL that matches ${baseUrlPattern}`] : []),
      'Next, run `readyproof verify`.',
    ],
  };
}

/** For a person who decides away from this terminal. */
function previewOutput(project: Project, options: ApproveOptions): Output {
  const shown = project
    .inspect(options)
    .batches.map((batch) => ({ batch, preview: project.preview(batch.name, options) }));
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
      'give --review-id, --disposable and --evidence, or use a terminal and no flags; `--preview` shows the review and its ID',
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

async function byAsking(project: Project, options: ApproveOptions): Promise<BatchStatus[]> {
  const { batches } = project.inspect(options);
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
      if (isApproved(batch, options.baseUrlPattern)) {
        approved.push(batch);
        continue;
      }
      const approval = await decision(batch, project.preview(batch.name, options), ask);
      approved.push(project.approve(approval, { ...options, batch: batch.name }));
    }
    return approved;
  } finally {
    terminal.close();
  }
}

function isApproved({ approval, decisions }: BatchStatus, pattern?: string): boolean {
  if (approval === null) return false;
  return pattern === undefined || decisions.every(({ baseUrlPattern }) => baseUrlPattern === pattern);
}

async function decision(
  batch: BatchStatus,
  preview: Preview,
  ask: (question: string) => Promise<string>,
): Promise<SupportApproval> {
  process.stderr.write(render(previewLines(batch, preview), process.stderr));
  const { environment, toApprove } = preview;
  const servers = toApprove.baseUrlPattern ? `, on every server that matches ${toApprove.baseUrlPattern},` : '';
  const answer = await ask(`Is "${environment}"${servers} disposable, and may all this run there? Type yes:`);
  if (answer.toLowerCase() !== 'yes')
    throw new ReadyproofError('APPROVAL_REQUIRED', `batch \`${batch.name}\` was not approved`);
  const customIntegrations = [];
  for (const { id, consent } of toApprove.customIntegrations) {
    const finalApproval = await ask(
      `Custom integration ${id} has consent ${consent}. Where is its final approval recorded?`,
    );
    customIntegrations.push({ id, consent, finalApproval });
  }
  const evidence = await ask('Where is this decision recorded (a ticket or link, nothing secret)?');
  return { reviewId: batch.review.reviewId, disposable: true, evidence, customIntegrations };
}
