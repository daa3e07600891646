import type {
  BatchStatus,
  JobFiles,
  Preview,
  ProjectRun,
  ProjectStatus,
  Scratchpad,
  Selection,
  SupportApproval,
} from '../generated/testing.mts';

export type { BatchStatus, JobFiles, Preview, ProjectRun, ProjectStatus, Scratchpad, Selection };

/** The operations of the command line, on a project as it was when opened. */
export interface Project {
  /** Reads only. It imports no project code. */
  inspect(options?: { batch?: string }): ProjectStatus;
  /** What verifying or running a batch will load and run. Show it to the person who approves. */
  preview(batch: string): Preview;
  /** Records a person's decision. Its review ID says which batch it is for. */
  approve(approval: SupportApproval, options?: { batch?: string }): BatchStatus;
  /** Records several in one write: all of them, or none. */
  approve(approvals: SupportApproval[], options?: { batch?: string }): BatchStatus[];
  /** Withdraws the stored observations, imports the host, verifies, and stores the new ones. */
  verify(options?: JobOptions): Promise<ProjectStatus & JobFiles>;
  /** Executes the selected scenarios that are ready. */
  run(options?: JobOptions & { select?: Selection }): Promise<ProjectRun & JobFiles>;
  /** Writes the HTML report, and returns its path. */
  report(options?: { batch?: string; output?: string; trustRoot?: string }): string;
  scratchpad(): Scratchpad;
  /** Hides the project's secrets in a text, in any encoding. */
  redact(text: string): string;
}

export interface EnvironmentOptions {
  /** Read after the project's `.env`, each overriding those before it. The process's own variables override all. */
  envFiles?: string[];
}

export interface JobOptions {
  batch?: string;
  workers?: number;
  /** Where the JUnit XML goes, in place of `.readyproof`. */
  junit?: string;
  /** Shows the built-in browser's windows. It does not change a review. */
  headed?: boolean;
  signal?: AbortSignal;
  /** Gets a line for each scenario as it ends, and one for each wait. */
  onProgress?(line: string): void;
}
