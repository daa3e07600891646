import { addon, nativeAsync } from '../core/addon.mts';
import { invalidRequest } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { Session } from '../execution/contracts.mts';
import type { Cookie, PageAddress, PageCall, PageOutput } from '../generated/page.mts';
import { decodeResponse, encodeRequest, type PageRequest, type PageResponse } from './request.mts';

export type { Cookie, PageRequest, PageResponse };

export interface WaitOptions {
  /** This call's deadline, in place of the runtime's `pageTimeoutMs`. */
  timeoutMs?: number;
}

/**
 * A document. A call that takes a CSS selector uses its first visible match, and waits for one
 * across navigations. Input also waits for any navigation that it starts.
 */
export interface Frame {
  /** Replaces the field's text. In a `<select>`, it chooses that option. */
  fill(selector: string, text: string, options?: WaitOptions): Promise<void>;
  click(selector: string, options?: WaitOptions): Promise<void>;
  /** Presses a key such as `Enter` or `Shift+Tab` in the element. */
  press(selector: string, key: string, options?: WaitOptions): Promise<void>;
  /** Chooses the option that has this value or, failing that, this label. */
  select(selector: string, option: string, options?: WaitOptions): Promise<void>;
  /** Ticks a checkbox or radio button, or with `false` clears it. */
  check(selector: string, checked?: boolean, options?: WaitOptions): Promise<void>;
  text(selector: string, options?: WaitOptions): Promise<string>;
  /** Waits until the body, or any match of `selector`, shows `text`. */
  waitForText(text: string, options?: WaitOptions & { selector?: string }): Promise<void>;
  url(): Promise<string>;
  /** Waits for a whole URL or a path, where `*` stands for anything. A query or fragment counts only if given. */
  waitForUrl(pattern: string, options?: WaitOptions): Promise<void>;
  /** Gives the JSON value of an expression, once any promise has settled. */
  evaluate(expression: string, options?: WaitOptions): Promise<unknown>;
  /** The document inside an `<iframe>`. */
  frame(selector: string): Frame;
}

export interface Page extends Frame {
  /** Waits for the page to load. A relative URL starts from the current one. */
  goto(url: string, options?: WaitOptions): Promise<void>;
  /** A PNG of the viewport. */
  screenshot(): Promise<Uint8Array>;
  /** Waits for a window that one of the session's pages has opened. Each is given out once. */
  popup(options?: WaitOptions): Promise<Page>;
  /** Every cookie of the session, `HttpOnly` ones too. */
  cookies(): Promise<Cookie[]>;
  /** Sends a request with the session's cookies, and follows redirects within its origin. */
  request(url: string, init?: PageRequest & WaitOptions): Promise<PageResponse>;
}

/** The page of a session that `chromiumRuntime` opened. Once its context has closed, every call rejects. */
export function sessionPage(session: Session): Page {
  if (typeof session?.contextId !== 'string') throw invalidRequest('session', 'this attempt has no browser session');
  return pageAt({ contextId: session.contextId, frames: [] });
}

function pageAt(address: PageAddress): Page {
  return {
    ...frameAt(address),
    goto: (url, options) => call(address, { goto: { url } }, options),
    screenshot: () => call(address, 'screenshot'),
    popup: async (options) => pageAt({ ...address, tab: await call(address, 'popup', options) }),
    cookies: () => call(address, 'cookies'),
    request: async (url, { timeoutMs, ...init } = {}) =>
      decodeResponse(await call(address, { request: await encodeRequest(url, init) }, { timeoutMs })),
  };
}

function frameAt(address: PageAddress): Frame {
  return {
    fill: (selector, text, options) => call(address, { fill: { selector, text } }, options),
    click: (selector, options) => call(address, { click: { selector } }, options),
    press: (selector, key, options) => call(address, { press: { selector, key } }, options),
    select: (selector, option, options) => call(address, { select: { selector, option } }, options),
    check: (selector, checked = true, options) => call(address, { check: { selector, checked } }, options),
    text: (selector, options) => call(address, { text: { selector } }, options),
    waitForText: (text, options) =>
      call(address, { waitForText: { selector: options?.selector ?? 'body', text } }, options),
    url: () => call(address, 'url'),
    waitForUrl: (pattern, options) => call(address, { waitForUrl: { pattern } }, options),
    evaluate: (expression, options) => call(address, { evaluate: { expression } }, options),
    frame: (selector) => frameAt({ ...address, frames: [...address.frames, selector] }),
  };
}

async function call<T>(address: PageAddress, pageCall: PageCall, options?: WaitOptions): Promise<T> {
  const addressJson = jsonText('page', { ...address, timeoutMs: options?.timeoutMs } satisfies PageAddress);
  const output = await nativeAsync(() => addon.callPage(addressJson, jsonText('page', pageCall)));
  return (typeof output === 'string' ? valueOf(JSON.parse(output)) : output) as T;
}

function valueOf(output: PageOutput): unknown {
  switch (output.kind) {
    case 'undefined':
      return undefined;
    case 'json':
      return output.value;
    case 'number':
      return output.literal.endsWith('n') ? BigInt(output.literal.slice(0, -1)) : Number(output.literal);
  }
}
