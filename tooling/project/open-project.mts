import { addon, native } from '../core/addon.mts';
import { environmentInput } from '../core/environment.mts';
import { jsonText } from '../core/json.mts';
import type { SupportApproval } from '../generated/testing.mts';
import type { ApproveOptions, BatchStatus, EnvironmentOptions, JobOptions, Project } from './contracts.mts';

/** Reads the `readyproof.yaml` in `directory`, its catalog, its host's source and the environment. It runs none of them. */
export function openProject(directory = '.', environment?: EnvironmentOptions): Project {
  const project = native(() => new addon.Project(directory, environmentInput(environment)));
  const parsed = <T,>(call: () => string): T => JSON.parse(native(call));
  // Loaded on demand, so that `inspect` starts quickly.
  const job = async <T,>(command: 'verify' | 'run' | 'sweep', options: JobOptions = {}): Promise<T> =>
    (await import('./job.mts')).performJob(project, command, options);
  function approve(approval: SupportApproval, options?: ApproveOptions): BatchStatus;
  function approve(approvals: SupportApproval[], options?: ApproveOptions): BatchStatus[];
  function approve(given: SupportApproval | SupportApproval[], options?: ApproveOptions): unknown {
    const texts = [given].flat().map((approval) => jsonText('approval', approval));
    const statuses = parsed<BatchStatus[]>(() => project.approve(texts, options?.batch, options?.baseUrlPattern));
    return Array.isArray(given) ? statuses : statuses[0];
  }
  return {
    inspect: (options) => parsed(() => project.inspect(options?.batch)),
    preview: (batch, options) => parsed(() => project.preview(batch, options?.baseUrlPattern)),
    approve,
    verify: (options) => job('verify', options),
    run: (options) => job('run', options),
    sweep: (options) => job('sweep', options),
    report: (options) => parsed(() => project.report(options?.batch, options?.output, options?.trustRoot)),
    trace: (id, options) => parsed(() => project.trace(id, options?.output)),
    scratchpad: () => parsed(() => project.scratchpad()),
    redact: (text) => project.redact(text),
  };
}
