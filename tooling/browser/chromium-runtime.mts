import { addon, native, nativeAsync } from '../core/addon.mts';
import { jsonText } from '../core/json.mts';
import { chromiumOfMethod } from '../execution/built-ins.mts';
import type { Runtime } from '../execution/contracts.mts';
import type { ChromiumOptions as ChromiumSettings, RuntimeDeclaration } from '../generated/testing.mts';

export interface ChromiumOptions extends ChromiumSettings {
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
  const methods: Required<Pick<Runtime, 'openContext' | 'closeContext' | 'captureEvidence'>> = {
    async openContext() {
      const { contextId, fresh } = await nativeAsync(() => chromium.openContext());
      return { session: { contextId }, fresh };
    },
    closeContext: (session) => nativeAsync(() => addon.closeContext(session.contextId)),
    captureEvidence: ({ session }, kind) => nativeAsync(() => addon.captureEvidence(session?.contextId, String(kind))),
  };
  for (const method of Object.values(methods)) chromiumOfMethod.set(method, chromium);
  const declaration: RuntimeDeclaration = JSON.parse(chromium.declaration);
  return { ...declaration, ...methods, ...(execute && { execute }), close: () => chromium.close() };
}
