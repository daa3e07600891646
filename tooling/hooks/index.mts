import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { addon, native, nativeAsync } from '../core/addon.mts';
import { jsonText } from '../core/json.mts';
import type * as Hooks from './contracts.mts';

export type * from './contracts.mts';

/** Starts a lifecycle server in this process. It keeps Node alive until it is closed or shut down. */
export async function startHookServer(config: Hooks.HookServerConfig): Promise<Hooks.HookServer> {
  const server = await nativeAsync(() => addon.HookServer.start(jsonText('config', config)));
  const closed = nativeAsync(() => server.ended());
  const settled = closed.catch(() => {});
  const { endpoint, controlEndpoint, uploadEndpoint } = JSON.parse(server.readiness());
  return {
    endpoint,
    controlEndpoint,
    uploadEndpoint,
    closed,
    receipts: () => JSON.parse(server.receipts()),
    close: () => (server.stop(), settled),
  };
}

/** Starts an upload receiver on its own. It keeps Node alive until it is closed. */
export async function startUploadReceiver(config: {
  credentials: Hooks.UploadCredential[];
  limits?: Hooks.HookLimits;
}): Promise<Hooks.UploadReceiver> {
  const receiver = await nativeAsync(() => addon.UploadReceiver.start(jsonText('config', config)));
  const closed = receiver.ended();
  return {
    endpoint: receiver.endpoint,
    read: (ref, scope = '') => receiver.read(ref, scope),
    close: () => (receiver.stop(), closed),
  };
}

/** A scenario that cannot be carried out ends the run, with `status: 'failed'` in its result. */
export async function runHookClient(config: Hooks.HookClientConfig): Promise<Hooks.HookReport> {
  return JSON.parse(await nativeAsync(() => addon.runHookClient(jsonText('config', config))));
}

/** `scenarios` is the scenario file with those that were run. Give `receipts` if you fetched them from the server yourself. */
export function verifyHookReport(evidence: {
  scenarios: unknown;
  report: unknown;
  receipts?: Hooks.Receipts;
  language?: string;
}): { ok: boolean; violations: Hooks.Violation[] } {
  const violations: Hooks.Violation[] = JSON.parse(
    native(() => addon.verifyHookReport(jsonText('evidence', evidence))),
  );
  return { ok: violations.length === 0, violations };
}

/** The path of the scenarios that come with the package. */
export function scenarioFile(suite: Hooks.Suite): string {
  return join(packageRoot(), `dist/ahp/${suite}.json`);
}

export async function runConformance({
  onProgress = () => {},
  ...options
}: Hooks.ConformanceOptions = {}): Promise<Hooks.Conformance> {
  const cwd = join(packageRoot(), 'tooling');
  const ours = { ...JSON.parse(readFileSync(join(cwd, 'interop/adapter.json'), 'utf8')), cwd };
  // This very Node, whichever one is on PATH.
  ours.lifecycleClient[0] = ours.lifecycleServer[0] = process.execPath;
  const scenarioFiles = options.scenarioFiles ?? [scenarioFile('lifecycle'), scenarioFile('catalogue')];
  return JSON.parse(
    await nativeAsync(() => addon.runConformance(jsonText('options', { ...options, scenarioFiles, ours }), onProgress)),
  );
}

function packageRoot(): string {
  return dirname(createRequire(import.meta.url).resolve('#addon'));
}
