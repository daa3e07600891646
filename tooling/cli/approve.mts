import { createInterface } from 'node:readline';
import { invalidRequest, ReadyproofError } from '../core/errors.mts';
import type { SupportApproval } from '../onboarding/support-contracts.mts';
import type { BatchStanding, Preview, Project } from '../project/contracts.mts';
import { openProject } from '../project/open-project.mts';
import { type Line, type Output, printable, render } from './output.mts';

interface Flags {
  reviewId?: string;
  disposable?: true;
  evidence?: string;
  consent?: string[];
  finalApproval?: string[];
}

export async function approve({ batch, ...flags }: Flags & { batch?: string }): Promise<Output> {
  const project = openProject();
  const canAsk = Object.keys(flags).length === 0 && process.stdin.isTTY && process.stderr.isTTY;
  const approved = canAsk ? await byAsking(project, batch) : [project.approve(fromFlags(flags), { batch })];
  return {
    json: { approved: approved.map(({ name, approval, approvedAt }) => ({ batch: name, ...approval, approvedAt })) },
    lines: [
      ...approved.map(({ name, review }) => `Approved batch ${name}, review ${review.reviewId}`),
      'Next, run `readyproof verify`.',
    ],
  };
}

function fromFlags({ reviewId, disposable, evidence, consent = [], finalApproval = [] }: Flags): SupportApproval {
  if (reviewId === undefined || !disposable || evidence === undefined) {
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
  return { reviewId, disposable, evidence, customIntegrations };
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

async function byAsking(project: Project, only?: string): Promise<BatchStanding[]> {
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
  batch: BatchStanding,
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

function previewLines(
  { name, review, changes }: BatchStanding,
  { target, environment, files, variables, origins, browser, worker, scenarios }: Preview,
): Line[] {
  const rows = (label: string, values: string[]): string[][] =>
    values.map((value, index) => [index === 0 ? label : '', value]);
  return [
    `Batch ${name} of ${target} in ${environment}, review ${review.reviewId}`,
    '',
    [
      ...rows('Changed', changes),
      ...rows('Loads', files),
      ...rows(
        'Variables',
        Object.entries(variables).map(([variable, value]) => `${variable}=${value ?? '(not set)'}`),
      ),
      ...rows('Browser', browser ? [browser] : []),
      ...rows('Browser reaches', origins ?? []),
      ...rows(
        'Worker',
        worker ? [JSON.stringify(worker.command), ...(worker.env ?? []).map((variable) => `sees ${variable}`)] : [],
      ),
      ...scenarios.flatMap(({ testId, hooks, probes }) =>
        rows(testId, [...hooks, ...probes.map((probe) => `probe ${probe}`)]),
      ),
    ],
    '',
  ];
}
