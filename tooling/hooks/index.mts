import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { addon, native, nativeAsync } from '../core/addon.mts';
import { jsonText } from '../core/json.mts';
import type { HookEvidence, HookVerdict, Readiness, UploadReceiverConfig } from '../generated/hooks.mts';
import type * as Hooks from './contracts.mts';

export type * from './contracts.mts';

/** Starts a lifecycle server in this process. It keeps Node alive until it is closed or shut down. */
export async function startHookServer(config: Hooks.HookServerConfig): Promise<Hooks.HookServer> {
  const server = await nativeAsync(() => addon.HookServer.start(jsonText('config', config)));
  const closed = nativeAsync(() => server.ended());
  // Only `closed` tells of a peer's fault, and a caller need not look at it.
  const settled = closed.catch(() => {});
  const { endpoint, controlEndpoint, uploadEndpoint }: Readiness = JSON.parse(server.readiness());
  return {
    endpoint,
    controlEndpoint,
    uploadEndpoint,
    closed,
    receipts: () => JSON.parse(server.receipts()),
    close() {
      server.stop();
      return settled;
    },
  };
}

/** Starts an upload receiver on its own. It keeps Node alive until it is closed. */
export async function startUploadReceiver(config: UploadReceiverConfig): Promise<Hooks.UploadReceiver> {
  const receiver = await nativeAsync(() => addon.UploadReceiver.start(jsonText('config', config)));
  const closed = receiver.ended();
  return {
    endpoint: receiver.endpoint,
    read: (ref, scope = '') => receiver.read(ref, scope),
    close() {
      receiver.stop();
      return closed;
    },
  };
}

/** A scenario that cannot be carried out ends the run, with `status: 'failed'` in its result. */
export async function runHookClient(config: Hooks.HookClientConfig): Promise<Hooks.HookReport> {
  return JSON.parse(await nativeAsync(() => addon.runHookClient(jsonText('config', config))));
}

/** Checks a client's report, and a server's receipts, against the scenarios that were run. */
export function verifyHookReport(evidence: HookEvidence): HookVerdict {
  return JSON.parse(native(() => addon.verifyHookReport(jsonText('evidence', evidence))));
}

/** The path of the scenarios that come with the package. */
export function scenarioFile(suite: Hooks.Suite): string {
  return join(packageRoot(), `dist/ahp/${suite}.json`);
}

/** Runs an SDK's client against our server, and our client against its server. */
export async function runConformance({
  onProgress = () => {},
  ...options
}: Hooks.ConformanceOptions = {}): Promise<Hooks.Conformance> {
  const scenarioFiles = options.scenarioFiles ?? [scenarioFile('lifecycle'), scenarioFile('catalogue')];
  const settings = jsonText('options', { ...options, scenarioFiles });
  const ours = jsonText('adapter', ourAdapter());
  return JSON.parse(await nativeAsync(() => addon.runConformance(ours, settings, onProgress)));
}

function ourAdapter(): object {
  const cwd = join(packageRoot(), 'tooling');
  const adapter = JSON.parse(readFileSync(join(cwd, 'interop/adapter.json'), 'utf8'));
  // The Node that is running now, which need not be the one on PATH.
  adapter.lifecycleClient[0] = process.execPath;
  adapter.lifecycleServer[0] = process.execPath;
  return { ...adapter, cwd };
}

function packageRoot(): string {
  return dirname(createRequire(import.meta.url).resolve('#addon'));
}
