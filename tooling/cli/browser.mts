// Tries the machine's browser, and installs one.
import { spawnSync } from 'node:child_process';
import { type ChromiumOptions, chromiumRuntime, findChromium } from '../browser/chromium-runtime.mts';
import { sessionPage } from '../browser/page.mts';
import { ReadyproofError } from '../core/errors.mts';
import type { Output } from './output.mts';

/** Playwright has builds for Linux on Arm too, and the libraries of each system. Its cache is one of our usual places. */
const INSTALLER = 'playwright-core@1.66.1';

/** Opens a page, and says in which browser. The error says how to mend a fault. */
export async function tryBrowser(options: ChromiumOptions = {}): Promise<string> {
  const runtime = chromiumRuntime(options);
  try {
    const { session } = await runtime.openContext!(
      { runId: '', attemptId: '', testId: '' },
      { signal: new AbortController().signal },
    );
    const agent = await sessionPage(session).evaluate('navigator.userAgent');
    return `${/\w*Chrome\/\d+/.exec(String(agent))?.[0] ?? 'it'} opens a page`;
  } catch (error) {
    const { code, message } = Object(error);
    throw new ReadyproofError(code, [message, ...mendsFor(code, message, options)].join('. '));
  } finally {
    await runtime.close();
  }
}

function mendsFor(code: string, message: string, { executablePath }: ChromiumOptions): string[] {
  // A browser that is named is never passed over, so installing another would change nothing.
  if (executablePath) return ['Correct `browser.executablePath`, or remove it'];
  if (process.env.READYPROOF_CHROMIUM) return ['Correct that path, or run `unset READYPROOF_CHROMIUM`'];
  if (code === 'BROWSER_NOT_FOUND') return ['Run `npx readyproof install-browser`'];
  return message.includes('shared libraries') ? ['Run `npx readyproof install-browser --with-deps`'] : [];
}

export async function installBrowser({ withDeps }: { withDeps?: boolean }): Promise<Output> {
  const works = await tryBrowser().then(
    () => true,
    () => false,
  );
  const installed = !works && !process.env.READYPROOF_CHROMIUM;
  if (installed) download(withDeps ? ['--with-deps'] : []);
  const detail = await tryBrowser();
  const path = findChromium();
  return {
    json: { installed, path },
    lines: [`${installed ? 'Installed' : 'Nothing to install; found'} ${path}: ${detail}.`],
  };
}

function download(flags: string[]): void {
  const { status, error } = spawnSync('npx', ['--yes', INSTALLER, 'install', ...flags, 'chromium-headless-shell'], {
    stdio: ['inherit', process.stderr, process.stderr],
    // It would otherwise delete downloads that other projects may still use.
    env: { ...process.env, PLAYWRIGHT_SKIP_BROWSER_GC: '1' },
  });
  if (status === 0) return;
  const mend = "install Chromium from your system's packages, or name a mirror in PLAYWRIGHT_DOWNLOAD_HOST";
  throw new ReadyproofError('BROWSER_NOT_FOUND', `the download failed${error ? ` (${error.message})` : ''}; ${mend}`);
}
