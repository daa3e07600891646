import type { AttemptReport } from '../execution/contracts.mts';
import type { SupportApproval, SupportObservation, SupportReview } from '../onboarding/support-contracts.mts';
import type { WorkerSettings } from '../worker.mts';

/** The operations of the command line, on a project as it was when opened. */
export interface Project {
  /** Reads only. It imports no project code. */
  inspect(options?: { batch?: string }): Standing;
  /** What verifying or running a batch will load and run. Show it to the person who approves. */
  preview(batch: string): Preview;
  /** Records a person's decision. Its review ID says which batch it is for. */
  approve(approval: SupportApproval, options?: { batch?: string }): BatchStanding;
  /** Withdraws the stored observations, imports the host, verifies, and stores the new ones. */
  verify(options?: JobOptions): Promise<Standing & JobFiles>;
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
  signal?: AbortSignal;
  onProgress?(line: string): void;
}

export interface JobFiles {
  /** The private log. */
  log: string;
  junit: string;
}

/** A scenario must match one value of each list that is given. */
export interface Selection {
  ids?: string[];
  tags?: string[];
  sections?: string[];
  /** Such as `2/4`. */
  shard?: string;
}

export interface Standing {
  batches: BatchStanding[];
  /** Catalog tests that no scenario lists. */
  unlisted: string[];
  exitCode: 0 | 3;
}

export interface BatchStanding {
  name: string;
  review: SupportReview;
  /** Null unless it is for this very review. */
  approval: SupportApproval | null;
  approvedAt: string | null;
  observedAt: string | null;
  /** What has changed since the last approval, such as `refund-order: steps`. */
  changes: string[];
}

export interface Preview {
  target: string;
  environment: string;
  files: string[];
  variables: Record<string, string | null>;
  /** Which program or origin gets which variables, beyond those of `identityEnv`. Null is all of them. */
  secrets: { to: string; variables: string[] | null }[];
  origins: string[] | null;
  /** The browser's program, if the project file names one. */
  browser: string | null;
  worker: WorkerSettings | null;
  /** Null unless `run` goes through the evidence gate. */
  gate: { policy: string } | null;
  scenarios: {
    testId: string;
    instructions: string[];
    prerequisites: string[];
    steps: string[];
    expectations: string[];
    destinations: string[];
    hooks: string[];
    probes: string[];
  }[];
  customIntegrations: { id: string; consent: string }[];
}

export interface ProjectRun {
  runId: string;
  outcomes: 'worker-reported';
  scenarios: {
    testId: string;
    batch: string;
    reviewId: string;
    at: string;
    status: 'passed' | 'failed' | 'blocked' | 'skipped' | 'not-ready';
    flaky: boolean;
    message: string | null;
    attempts: AttemptReport[];
  }[];
  /** Failed run hooks, section hooks, cleanup or delivery, unknown outcomes, and cancellation. */
  problems: string[];
  /** With an `evidence` block, the run's record. It has no receipt while it is in the outbox. */
  record: { record_id: string; record_sha256: string; receipt: string | null } | null;
  exitCode: 0 | 1 | 3;
}

export interface Scratchpad {
  formatVersion: 1;
  batches: Record<
    string,
    {
      approval: SupportApproval;
      approvedAt: string;
      review: SupportReview;
      observedAt: string | null;
      observations: SupportObservation[];
    }
  >;
}
