import { addon, nativeAsync } from '../core/addon.mts';
import { invalidRequest } from '../core/errors.mts';
import { jsonText } from '../core/json.mts';
import type { Session } from '../execution/contracts.mts';
import type { Cookie, Expectation, PageAddress, PageCall, PageOutput, ScrollTo, Step } from '../generated/page.mts';
import { decodeResponse, encodeRequest, type PageRequest, type PageResponse } from './request.mts';

export type { Cookie, Expectation, PageRequest, PageResponse };

export interface WaitOptions {
  /** This call's deadline, in place of the runtime's `pageTimeoutMs`. */
  timeoutMs?: number;
}

/**
 * A document. A target is `button "Save"`, `text "…"`, `label "…"` or CSS, and `row "Ann" >> link "Edit"` narrows.
 * A call waits for its target across navigations. Input also waits for any navigation that it starts.
 */
export interface Frame {
  /** Replaces the text of a field or an editor, and checks that it took. In a `<select>`, it chooses that option. */
  fill(target: string, text: string, options?: WaitOptions): Promise<void>;
  click(target: string, options?: WaitOptions & { double?: boolean; right?: boolean }): Promise<void>;
  hover(target: string, options?: WaitOptions): Promise<void>;
  drag(target: string, to: string, options?: WaitOptions): Promise<void>;
  /** Brings the target into view or, with `to`, scrolls it or the page. */
  scroll(options: WaitOptions & { target?: string; to?: ScrollTo }): Promise<void>;
  /** Presses a key such as `Enter` or `Shift+Tab` in the element. */
  press(target: string, key: string, options?: WaitOptions): Promise<void>;
  /** Chooses the option that has this value or, failing that, this label. */
  select(target: string, option: string, options?: WaitOptions): Promise<void>;
  /** Ticks a checkbox or radio button, or with `false` clears it. */
  check(target: string, checked?: boolean, options?: WaitOptions): Promise<void>;
  /** `file` is a name in the runtime's `files` folder. */
  upload(target: string, file: string, options?: WaitOptions): Promise<void>;
  /** The text that a person sees in the element. */
  text(target: string, options?: WaitOptions): Promise<string>;
  /** What a person sees, one thing to a line, with a reference for all that can be used. */
  snapshot(options?: WaitOptions & { target?: string; search?: string }): Promise<string>;
  /** Waits until all that is given holds. */
  expect(expectation: Expectation, options?: WaitOptions): Promise<void>;
  /** Waits until the page, or any match of `selector`, shows `text`, even as a part of a word. */
  waitForText(text: string, options?: WaitOptions & { selector?: string }): Promise<void>;
  url(): Promise<string>;
  /** Waits for a whole URL or a path, where `*` stands for anything. A query or fragment counts only if given. */
  waitForUrl(pattern: string, options?: WaitOptions): Promise<void>;
  /** Gives the JSON value of an expression, once any promise has settled. */
  evaluate(expression: string, options?: WaitOptions): Promise<unknown>;
  /** The document inside an `<iframe>`. */
  frame(target: string): Frame;
}

export interface Page extends Frame {
  /** Waits for the page to load. A relative URL starts from the current one. */
  goto(url: string, options?: WaitOptions): Promise<void>;
  back(options?: WaitOptions): Promise<void>;
  reload(options?: WaitOptions): Promise<void>;
  /** A PNG of the viewport, or of one element. */
  screenshot(options?: WaitOptions & { target?: string }): Promise<Uint8Array>;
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
    goto: (url, options) => act(address, { navigate: { url } }, options),
    back: (options) => act(address, { back: {} }, options),
    reload: (options) => act(address, { reload: {} }, options),
    screenshot: (options) => call(address, { step: { screenshot: { target: options?.target } } }, options),
    popup: async (options) => pageAt({ ...address, tab: await call(address, 'popup', options) }),
    cookies: () => call(address, 'cookies'),
    request: async (url, { timeoutMs, ...init } = {}) =>
      decodeResponse(await call(address, { request: await encodeRequest(url, init) }, { timeoutMs })),
  };
}

function frameAt(address: PageAddress): Frame {
  return {
    fill: (target, text, options) => act(address, { fill: { target, text } }, options),
    click: (target, options) =>
      act(address, { click: { target, double: options?.double, right: options?.right } }, options),
    hover: (target, options) => act(address, { hover: { target } }, options),
    drag: (target, to, options) => act(address, { drag: { target, to } }, options),
    scroll: (options) => act(address, { scroll: { target: options?.target, to: options?.to } }, options),
    press: (target, key, options) => act(address, { press: { target: required(target), key } }, options),
    select: (target, option, options) => act(address, { select: { target, option } }, options),
    check: (target, checked, options) => act(address, { check: { target, checked } }, options),
    upload: (target, file, options) => act(address, { upload: { target, file } }, options),
    text: (target, options) => call(address, { step: { read_text: { target: required(target) } } }, options),
    snapshot: (options) =>
      call(address, { step: { snapshot: { target: options?.target, search: options?.search } } }, options),
    expect: (expectation, options) => act(address, { expect: everyValueRequired(expectation) }, options),
    waitForText: (text, options) =>
      act(address, { expect: { target: options?.selector, text: required(text), partial: true } }, options),
    url: () => call(address, 'url'),
    waitForUrl: (pattern, options) => act(address, { expect: { url: required(pattern) } }, options),
    evaluate: (expression, options) => call(address, { evaluate: { expression } }, options),
    frame: (target) => frameAt({ ...address, frames: [...address.frames, target] }),
  };
}

/** An argument that a step can do without would be dropped if it were undefined. The core refuses `[]` for any. */
function required<T>(value: T): T {
  return value ?? ([] as T);
}

/** Otherwise a variable that is undefined would drop its check, and the rest would pass. */
function everyValueRequired(expectation: Expectation): Expectation {
  return Object.fromEntries(Object.entries(expectation ?? {}).map(([name, value]) => [name, required(value)]));
}

async function act(address: PageAddress, step: Step, options?: WaitOptions): Promise<void> {
  await call(address, { step }, options);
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
