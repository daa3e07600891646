// The two programs of the lifecycle contract. The server prints nothing, since stdout may be its transport.
import { addon, native } from '../core/addon.mts';
import { runHookClient, startHookServer } from '../hooks/index.mts';
import { whenOrphaned } from './orphan.mts';
import { exit, type Output, progress } from './output.mts';

export async function server({ config }: { config: string }): Promise<void> {
  whenOrphaned();
  const { closed } = await startHookServer(readConfig(config));
  try {
    await closed;
  } catch (error) {
    progress(`error: ${(error as Error).message}`);
    await exit(1);
  }
  await exit(0);
}

export async function client({ config }: { config: string }): Promise<Output> {
  whenOrphaned();
  const report = await runHookClient(readConfig(config));
  const failed = report.results.find(({ status }) => status === 'failed');
  const line = failed
    ? `Scenario ${failed.id} could not be carried out: ${failed.error}`
    : `Carried out ${report.results.length} scenarios. A verifier says whether they passed.`;
  return { json: report, lines: [line], exitCode: failed ? 1 : 0 };
}

function readConfig<T>(path: string): T {
  return JSON.parse(native(() => addon.readJsonFile(path)));
}
