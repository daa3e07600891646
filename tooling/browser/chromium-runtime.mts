import { addon, native, nativeAsync } from '../core/addon.mts';
import { invalidRequest } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { Runtime } from '../execution/contracts.mts';
import { sessionPage } from './page.mts';

export interface ChromiumOptions {
  /** Without it, `READYPROOF_CHROMIUM` is used, and then PATH is searched. */
  executablePath?: string;
  /**
   * All that pages may reach: origins, `https://*.example.com`, or `loopback`.
   * @default ['loopback']
   */
  origins?: string[];
  /** The deadline of one page call. @default 15000 */
  pageTimeoutMs?: number;
  /** Carries out a scenario's steps in a normal run. */
  execute?: Runtime['execute'];
}

/** The path of the browser that `chromiumRuntime` would start. It throws `BROWSER_NOT_FOUND` if there is none. */
export function findChromium(): string {
  return native(() => addon.findChromium());
}

/** Gives each attempt an isolated Chromium context. The browser starts with the first one. */
export function chromiumRuntime(options?: ChromiumOptions): Runtime & { close(): Promise<void> } {
  const { execute, ...settings } = options ?? {};
  const chromium = native(() => new addon.Chromium(jsonText('options', settings)));
  return {
    ...(JSON.parse(chromium.declaration) as Pick<Runtime, 'id' | 'capabilities'>),
    async openContext() {
      const { contextId, fresh } = await nativeAsync(() => chromium.openContext());
      return { session: { contextId }, fresh };
    },
    closeContext: (session) => nativeAsync(() => addon.closeContext(session.contextId)),
    async captureEvidence({ session }, kind) {
      if (kind !== 'screenshot') throw invalidRequest('kind', 'Chromium captures only `screenshot`');
      if (!session) throw invalidRequest('packet.session', 'a screenshot needs the `browser` executor');
      return { mediaType: 'image/png', bytes: await sessionPage(session).screenshot() };
    },
    ...(execute && { execute }),
    close: () => chromium.close(),
  };
}
