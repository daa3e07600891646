import { join } from 'node:path';
import { canInstallDebianPackages, installDebianPackage, root } from './shell.mts';

/** Makes sure that the programs started after this find a Chromium. The addon must be built. */
export async function ensureBrowser(): Promise<void> {
  // A browser that the user named is never replaced, even if it is not there.
  if (process.env.READYPROOF_CHROMIUM || (await isOnPath())) return;
  if (canInstallDebianPackages()) return installDebianPackage('chromium-headless-shell');
  process.env.READYPROOF_CHROMIUM = await chromeForTesting();
}

async function isOnPath(): Promise<boolean> {
  const { addon } = await import('../core/addon.mts');
  try {
    return Boolean(addon.findChromium());
  } catch {
    return false;
  }
}

async function chromeForTesting(): Promise<string> {
  const { Browser, detectBrowserPlatform, getInstalledBrowsers, install, resolveBuildId } =
    await import('@puppeteer/browsers');
  const [browser, cacheDir] = [Browser.CHROMEHEADLESSSHELL, join(root, '.cache/browsers')];
  const [cached] = await getInstalledBrowsers({ cacheDir });
  if (cached) return cached.executablePath;

  console.error(`Downloading Chrome for Testing into ${cacheDir}`);
  try {
    const buildId = await resolveBuildId(browser, detectBrowserPlatform()!, 'stable');
    return (await install({ browser, buildId, cacheDir })).executablePath;
  } catch (error) {
    console.error(`The download failed (${String(error)}). Install Chromium, or name one in READYPROOF_CHROMIUM.`);
    process.exit(1);
  }
}
