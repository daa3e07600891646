import type { CallOptions, Runtime, TaskPacket } from '../execution/contracts.mts';
import type { SupportBinding } from '../generated/testing.mts';

export type {
  BindingKind,
  SupportApproval,
  SupportBinding,
  SupportErrorCode,
  SupportObservation,
  SupportRequest,
  SupportReview,
  SupportScenario,
  SupportStatus,
} from '../generated/testing.mts';

export interface SupportHost {
  runtime: Runtime;
  /** The functions that hooks name. A module namespace will do. */
  functions: Record<string, unknown>;
  mechanisms: string[];
  /** Observes one binding by the means that the worker will have. Anything but `true` fails. */
  probe(packet: TaskPacket, binding: SupportBinding, options: CallOptions): boolean | Promise<boolean>;
}
