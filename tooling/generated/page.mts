// Generated from the Rust types by `npm run build`. Do not edit.

export type Absent = string | boolean;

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

export type Expectation = {
  /**
   * Where to look. Without it, the whole page.
   */
  target?: Target;
  /**
   * Is shown, in whole words. With `download`, is in that file.
   */
  text?: string;
  /**
   * `text` may be a part of a word.
   */
  partial?: boolean;
  /**
   * The target's field holds exactly this.
   */
  value?: string;
  /**
   * This many shown elements match the target.
   */
  count?: number;
  checked?: boolean;
  /**
   * A text that is not shown, or `true` if the target is not.
   */
  absent?: Absent;
  /**
   * The page's whole URL, or its path. `*` stands for anything.
   */
  url?: string;
  /**
   * The name of a file that has been downloaded. `*` stands for anything.
   */
  download?: string;
  /**
   * The name of a file inside a downloaded ZIP. `text` is then looked for in that one.
   */
  entry?: string;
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
   * `<iframe>` elements, outermost first.
   */
  frames: Array<Target>;
  timeoutMs?: number;
};

export type PageCall =
  | { step: Step }
  | 'url'
  | { evaluate: { expression: string } }
  | 'cookies'
  | { request: HttpRequest }
  | 'popup';

/**
 * What a call gave. An expression can give `undefined` or `NaN`, which JSON alone cannot say.
 */
export type PageOutput = { kind: 'undefined' } | { kind: 'json'; value: unknown } | { kind: 'number'; literal: string };

export type ScrollTo = 'top' | 'bottom' | 'up' | 'down' | 'left' | 'right';

export type Step =
  | { navigate: { url: string } }
  | { back: Record<symbol, never> }
  | { reload: Record<symbol, never> }
  | {
      tab: {
        /**
         * From 1, as listed.
         */
        number?: number;
        /**
         * Close that tab. The first cannot be closed.
         */
        close?: boolean;
      };
    }
  | {
      snapshot: {
        /**
         * Only what is in this element.
         */
        target?: Target;
        /**
         * Only the lines that have this text, with those around them.
         */
        search?: string;
        /**
         * Which part of a long snapshot, from 1.
         */
        part?: number;
      };
    }
  | {
      click: {
        target: Target;
        /**
         * Click twice.
         */
        double?: boolean;
        /**
         * Use the right button.
         */
        right?: boolean;
      };
    }
  | { hover: { target: Target } }
  | { drag: { target: Target; to: Target } }
  | { scroll: { target?: Target; to?: ScrollTo } }
  | { fill: { target: Target; text: string } }
  | { select: { target: Target; option: string } }
  | {
      check: {
        target: Target;
        /**
         * `false` clears it.
         */
        checked?: boolean;
      };
    }
  | {
      press: {
        /**
         * Without it, wherever the focus is.
         */
        target?: Target;
        key: string;
      };
    }
  | {
      upload: {
        target: Target;
        /**
         * Its name in the project's `files` folder.
         */
        file: string;
      };
    }
  | {
      read_text: {
        target?: Target;
        /**
         * Only the lines that have this text, with those around them.
         */
        search?: string;
        /**
         * Which part of a long text, from 1.
         */
        part?: number;
      };
    }
  | { screenshot: { target?: Target } }
  | { expect: Expectation };

/**
 * `ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.
 */
export type Target = string;

/**
 * In CSS pixels.
 */
export type Viewport = { width: number; height: number };
