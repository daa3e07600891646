// Each check imports what it needs, so that a missing addon is a finding and not a crash.
import { accessSync, constants } from 'node:fs';
import type { ChromiumOptions } from '../browser/chromium-runtime.mts';
import { environmentInput } from '../core/environment.mts';
import type { ProjectStatus, Requirements } from '../generated/testing.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import { type Output, owedAdvice } from './output.mts';

const [MINIMUM_MAJOR, MINIMUM_MINOR] = [20, 19];
const NO_WORKER = 'none; `run` replays the recordings that you or your own agent make';

export async function doctor(options: EnvironmentOptions): Promise<Output> {
  const checks: { name: string; ok: boolean; detail: string }[] = [];
  async function check(name: string, examine: () => Promise<string> | string): Promise<boolean> {
    try {
      checks.push({ name, ok: true, detail: await examine() });
    } catch (error) {
      checks.push({ name, ok: false, detail: Object(error).message });
    }
    return checks.at(-1)!.ok;
  }

  await check('node', node);
  let needs = undefined as Requirements | undefined;
  let isApproved = false;
  const hasAddon = await check(
    'addon',
    async () => (await import('../core/addon.mts'), `${process.platform}-${process.arch}`),
  );
  if (hasAddon) {
    await check('project', async () => {
      const { addon, native } = await import('../core/addon.mts');
      const project = native(() => new addon.Project('.', environmentInput(options)));
      const { batches }: ProjectStatus = JSON.parse(native(() => project.inspect()));
      isApproved = batches.some(({ decisions }) => decisions.length > 0);
      needs = JSON.parse(await project.requirements());
      return needs?.unsetVariables.length ? `it loads; not set here: ${needs.unsetVariables.join(', ')}` : 'it loads';
    });
    await check('browser', () =>
      needs?.browser === null
        ? 'the host brings its own runtime'
        : browser({ ...needs?.browser, caFile: needs?.caFile ?? undefined }, isApproved),
    );
  }
  if (needs?.baseUrl) checks.push({ name: 'base URL', ...needs.baseUrl });
  if (needs) checks.push({ name: 'worker', ...(needs.worker ?? { ok: true, detail: NO_WORKER }) });
  if (needs?.database) checks.push({ name: 'database', ...needs.database });
  if (needs?.owed) checks.push({ name: 'cleanup', ok: false, detail: owedAdvice(needs.owed) });
  return {
    json: { checks },
    lines: [checks.map(({ name, ok, detail }) => [name, ok ? 'ok' : 'problem', detail])],
    exitCode: hasAddon && !needs ? 2 : checks.every(({ ok }) => ok) ? 0 : 3,
  };
}

function node(): string {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major > MINIMUM_MAJOR || (major === MINIMUM_MAJOR && minor >= MINIMUM_MINOR)) return process.version;
  throw new Error(`${process.version} is too old; install Node ${MINIMUM_MAJOR}.${MINIMUM_MINOR} or later`);
}

async function browser(options: ChromiumOptions, isApproved: boolean): Promise<string> {
  if (options.executablePath?.includes('/') && !isApproved) {
    accessSync(options.executablePath, constants.X_OK);
    return 'its program is there; the project names it, so it is started only after `readyproof approve`';
  }
  return (await import('./browser.mts')).tryBrowser(options);
}
