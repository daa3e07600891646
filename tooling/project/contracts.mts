import type {
  BatchStatus,
  JobFiles,
  Preview,
  ProjectRun,
  ProjectStatus,
  ProjectSweep,
  Scratchpad,
  Selection,
  SupportApproval,
} from '../generated/testing.mts';

export type { BatchStatus, JobFiles, Preview, ProjectRun, ProjectStatus, ProjectSweep, Scratchpad, Selection };

/** The operations of the command line, on a project as it was when opened. */
export interface Project {
  /** Reads only. It imports no project code. */
  inspect(options?: { batch?: string }): ProjectStatus;
  /** What verifying or running a batch will load and run. Show it to the person who approves. */
  preview(batch: string, options?: Pick<ApproveOptions, 'baseUrlPattern'>): Preview;
  /** Records a person's decision. Its review ID says which batch it is for. */
  approve(approval: SupportApproval, options?: ApproveOptions): BatchStatus;
  /** Records several. If one is refused, none is recorded. */
  approve(approvals: SupportApproval[], options?: ApproveOptions): BatchStatus[];
  /** Withdraws the selected scenarios' observations, imports the host, verifies, and stores the new ones. */
  verify(options?: VerifyOptions): Promise<ProjectStatus & JobFiles>;
  /** Replays the selected scenarios that are ready, or has the worker perform them. */
  run(options?: JobOptions & { replayOnly?: boolean; record?: boolean }): Promise<ProjectRun & JobFiles>;
  /** Removes what runs that have ended may have left. With `forget`, what cannot be removed is struck from the record. */
  sweep(options?: Pick<JobOptions, 'signal' | 'onProgress'> & { forget?: boolean }): Promise<ProjectSweep>;
  /** Writes the HTML report, and returns its path. */
  report(options?: { batch?: string; output?: string; trustRoot?: string }): string;
  /** Writes the trace of a scenario's latest attempts, or of one attempt, as an HTML page. Returns its path. */
  trace(id: string, options?: { output?: string }): string;
  scratchpad(): Scratchpad;
  /** Hides the project's secrets in a text, in any encoding. */
  redact(text: string): string;
}

export interface EnvironmentOptions {
  /** Read after the project's `.env`, each overriding those before it. The process's own variables override all. */
  envFiles?: string[];
}

export interface ApproveOptions {
  batch?: string;
  /** Such as `https://pr-*.preview.example.test`. The approval then stands for every `baseUrl` that matches. */
  baseUrlPattern?: string;
}

export interface VerifyOptions extends JobOptions {
  /** Passes over the selected scenarios that are ready. */
  changed?: boolean;
}

export interface JobOptions {
  batch?: string;
  select?: Selection;
  workers?: number;
  /** Where the JUnit XML goes, in place of `.readyproof`. */
  junit?: string;
  /** Shows the built-in browser's windows. It does not change a review. */
  headed?: boolean;
  signal?: AbortSignal;
  /** Gets a line for each scenario as it ends, and one for each wait. */
  onProgress?(line: string): void;
}
