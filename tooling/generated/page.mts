// Generated from the Rust types by `npm run build`. Do not edit.

/**
 * HTTP Basic credentials for one origin.
 */
export type BasicAuth = {
  /**
   * Such as `https://staging.example.com`. Scheme, host and port must all match.
   */
  origin: string;
  username: string;
  password: string;
};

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
   * Without it, `READYPROOF_CHROMIUM` is used, and then PATH and the usual places are searched.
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
  /**
   * The only folder that `upload` takes files from. Without it, nothing can be uploaded.
   */
  files?: string;
  /**
   * A PEM file of private certificate authorities to trust.
   */
  caFile?: string;
  basicAuth?: Array<BasicAuth>;
  /**
   * Without it, the window is 1280 by 720.
   */
  viewport?: Viewport;
  /**
   * A language tag, such as `de-DE`.
   */
  locale?: string;
  /**
   * An IANA name, such as `Europe/Berlin`.
   */
  timeZone?: string;
  /**
   * `false` turns Chromium's sandbox off. Without it, the sandbox is off only for root.
   */
  sandbox?: boolean;
  /**
   * Shows the browser's windows. It needs a full browser and a display, and is no part of a review.
   */
  headed?: boolean;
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

export type HttpRequest = {
  url: string;
  method?: string;
  headers?: { [key in string]: string };
  body?: string;
  /**
   * Sent as `application/x-www-form-urlencoded`.
   */
  form?: { [key in string]: string };
  /**
   * A binary body.
   */
  base64?: string;
};

export type HttpResponse = {
  status: number;
  /**
   * Where the redirects ended, which for a signed-out session is often the login page.
   */
  url: string;
  headers: { [key in string]: string };
  /**
   * The whole body.
   */
  base64: string;
};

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

/**
 * In CSS pixels.
 */
export type Viewport = { width: number; height: number };
