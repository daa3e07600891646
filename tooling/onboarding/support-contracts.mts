import type { Catalog, HookPhase } from '../catalog.mts';
import type { CallOptions, Runtime, TaskPacket } from '../execution/contracts.mts';

export type BindingKind = 'authentication' | 'fixture' | 'lifecycle' | 'action' | 'environment' | 'lookup' | 'cleanup';

/** One thing that a scenario needs, and that a probe will observe. */
export interface SupportBinding {
  /** No two bindings of a scenario share one. */
  id: string;
  kind: BindingKind;
  /** A nonsecret name for the API, command or tool that provides it. */
  mechanism: string;
  /** A `lifecycle` binding needs one. For `authentication` it can only be a `beforeEach` hook. */
  hook?: { phase: HookPhase; id: string };
  /** Custom code, with a pointer to the consent that was given to build it. */
  customIntegration?: { id: string; consent: string };
}

export interface SupportScenario {
  testId: string;
  /** The test's revision when its bindings were written. */
  revision: string;
  bindings: SupportBinding[];
}

/** Nothing in it may be secret. */
export interface SupportRequest {
  /** The application. */
  target: string;
  /** The host's revision. Change it when its code, access, credentials or environment change. */
  revision: string;
  environment: string;
  catalog: Catalog;
  scenarios: SupportScenario[];
}

export interface SupportHost {
  runtime: Runtime;
  /** The functions that hooks name. A module namespace will do. */
  functions: Record<string, unknown>;
  mechanisms: string[];
  /** Observes one binding by the means that the worker will have. Anything but `true` fails. */
  probe(packet: TaskPacket, binding: SupportBinding, options: CallOptions): boolean | Promise<boolean>;
}

/** A person's decision about one review. */
export interface SupportApproval {
  reviewId: string;
  disposable: true;
  /** A nonsecret pointer to where the decision is recorded. */
  evidence: string;
  customIntegrations?: { id: string; consent: string; finalApproval: string }[];
}

/** Safe to store: it holds identifiers, a verdict and the approval's pointer. */
export interface SupportObservation {
  reviewId: string;
  testId: string;
  bindingId: string;
  runId: string;
  attemptId: string;
  contextId: string | null;
  passed: boolean;
  evidence: string;
}

/** `blocked` outranks `missing`, which outranks `pending`. */
export type SupportStatus = 'observed-ready' | 'pending' | 'missing' | 'blocked';

export interface SupportReview {
  /** `v1:` and a SHA-256 digest of everything that can change execution. */
  reviewId: string;
  /** In the order of the request. */
  scenarios: {
    testId: string;
    status: SupportStatus;
    /** What stands in the way, and the next step. They never quote a host's error. */
    reasons: { code: string; message: string; bindingId?: string }[];
  }[];
  /** The ids of the `observed-ready` tests. */
  ready: string[];
}
