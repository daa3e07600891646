import { addon, native } from '../core/addon.mts';
import { invalidRequest } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { RunOptions } from '../execution/contracts.mts';
import { snapshotHost } from '../execution/host-snapshot.mts';
import { drive } from '../execution/run.mts';
import type {
  SupportApproval,
  SupportHost,
  SupportObservation,
  SupportRequest,
  SupportReview,
} from './support-contracts.mts';

export type * from './support-contracts.mts';

/** Says where each scenario stands, from declarations and earlier observations. It calls nothing of the host's. */
export function inspectTestSupport(
  request: SupportRequest,
  host: SupportHost,
  observations?: SupportObservation[],
): SupportReview {
  const requestJson = jsonText('request', request);
  const { factsJson } = snapshotHost(host);
  return JSON.parse(
    native(() => addon.inspectTestSupport(requestJson, factsJson, jsonText('observations', observations ?? []))),
  );
}

/** Under a current approval, gives each `pending` scenario one attempt, with probes in place of its steps. */
export async function verifyTestSupport(
  request: SupportRequest,
  host: SupportHost,
  approval: SupportApproval,
  options?: RunOptions,
): Promise<{ review: SupportReview; observations: SupportObservation[] }> {
  const requestJson = jsonText('request', request);
  const snapshot = snapshotHost(host);
  if (!snapshot.methods.has('probe')) throw invalidRequest('host.probe', 'a function is required');
  const approvalJson = jsonText('approval', approval ?? null);
  return drive(snapshot, options ?? {}, (run, optionsJson) =>
    run.verify(requestJson, snapshot.factsJson, approvalJson, optionsJson),
  );
}
