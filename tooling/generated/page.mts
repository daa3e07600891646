// Generated from the Rust types by `npm run build`. Do not edit.

/**
 * Why the browser did not start, or a call on a page did not succeed.
 */
export type BrowserErrorCode =
  | 'INVALID_REQUEST'
  | 'BROWSER_NOT_FOUND'
  | 'BROWSER_LAUNCH_FAILED'
  | 'BROWSER_LOST'
  | 'CONTEXT_CLOSED'
  | 'NAVIGATION_REFUSED'
  | 'REQUEST_REFUSED'
  | 'PAGE_CLOSED'
  | 'PAGE_CRASHED'
  | 'PAGE_FAILED'
  | 'PAGE_TIMEOUT';

export type ChromiumOptions = {
  /**
   * Without it, `READYPROOF_CHROMIUM` is used, and then PATH is searched.
   */
  executablePath?: string;
  /**
   * All that pages may reach: origins, `https://*.example.com`, or `loopback`.
   * @default ['loopback']
   */
  origins?: Array<string>;
  /**
   * The deadline of one page call. @default 15000
   */
  pageTimeoutMs?: number;
};

export type Cookie = {
  name: string;
  value: string;
  domain: string;
  path: string;
  /**
   * Seconds since the epoch, or -1 for a session cookie.
   */
  expires: number;
  httpOnly: boolean;
  secure: boolean;
};

export type HttpRequest = { url: string; method?: string; headers?: { [key in string]: string }; body?: string };

/**
 * Which document a call is for.
 */
export type PageAddress = {
  contextId: string;
  /**
   * A popup. Without it, the session's own tab.
   */
  tab?: string;
  /**
   * Selectors of `<iframe>` elements, outermost first.
   */
  frames: Array<string>;
  timeoutMs?: number;
};

export type PageCall =
  | { goto: { url: string } }
  | 'url'
  | { waitForUrl: { pattern: string } }
  | { click: { selector: string } }
  | { fill: { selector: string; text: string } }
  | { press: { selector: string; key: string } }
  | { select: { selector: string; option: string } }
  | { check: { selector: string; checked: boolean } }
  | { text: { selector: string } }
  | { waitForText: { selector: string; text: string } }
  | { evaluate: { expression: string } }
  | 'screenshot'
  | 'cookies'
  | { request: HttpRequest }
  | 'popup';

/**
 * What a call gave. An expression can give `undefined` or `NaN`, which JSON alone cannot say.
 */
export type PageOutput = { kind: 'undefined' } | { kind: 'json'; value: unknown } | { kind: 'number'; literal: string };

export type PageResponse = {
  status: number;
  /**
   * Where the redirects ended, which for a signed-out session is often the login page.
   */
  url: string;
  headers: { [key in string]: string };
  body: string;
};
