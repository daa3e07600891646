// The process of one job for the user's own agent. Its arguments are the env files, and then the job.
import { Socket } from 'node:net';
import { addon, native } from '../core/addon.mts';
import { environmentInput } from '../core/environment.mts';
import type { AgentJob, JobMessage } from '../generated/testing.mts';
import { performJob } from '../project/job.mts';
import { supervision } from './jobs.mts';
import { exit } from './output.mts';

const [envFiles, job]: [string[], AgentJob] = [JSON.parse(process.argv[2]!), JSON.parse(process.argv[3]!)];
// The host may change both.
const [folder, environment] = [process.cwd(), environmentInput({ envFiles })];

const cancellation = new AbortController();
const stop = (): void => cancellation.abort();
const server = new Socket({ fd: 3, allowHalfOpen: true }).on('end', stop).on('error', stop).resume();
const tell = (message: JobMessage): Promise<unknown> =>
  new Promise((sent) => server.write(`${JSON.stringify(message)}\n`, sent));

await tell(
  await perform().then(
    (result) => ({ result }),
    (error) => ({ error: String(Object(error).message) }),
  ),
);
await exit(0);

async function perform(): Promise<string> {
  const project = open();
  const text = await performJob<string>(project, job.command, {
    ...job.options,
    ...supervision({ redact: (printed) => project.redact(printed) }, cancellation),
    showStatus: undefined,
    onProgress: (progress) => void tell({ progress }),
    onOffer: (json) => void tell({ offer: JSON.parse(json) }),
  });
  const note = job.testId === null ? null : project.noteOnEdits(job.testId, openAgain());
  return note ? `${text}\n${note}` : text;
}

function open(): InstanceType<typeof addon.Project> {
  return native(() => new addon.Project('.', environment));
}

function openAgain(): ReturnType<typeof open> | undefined {
  try {
    process.chdir(folder);
    return open();
  } catch {
    return undefined;
  }
}
