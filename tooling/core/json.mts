// Turns a JavaScript value into the JSON text that the core reads.
import { types } from 'node:util';
import { addon, native } from './addon.mts';
import { invalidRequest, ReadyproofError } from './errors.mts';

const MAX_DEPTH = 100;
const JSON_KINDS = ['[object Object]', '[object Array]', '[object Module]'];

/** The RFC 8785 text of what `value` would be once saved as JSON. */
export function canonicalJson(value: unknown): string {
  return native(() => addon.canonicalJson(jsonText('value', value)));
}

/**
 * `JSON.stringify`, except that it refuses whatever would be saved as some other value, as `NaN`
 * is saved as `null` and a `Map` as `{}`. Errors give a path that starts with `name`.
 */
export function jsonText(name: string, root: unknown): string {
  const holders: unknown[] = [];
  const keys: string[] = [];
  const path = (): string =>
    keys
      .map((key, depth) => (depth === 0 ? name : Array.isArray(holders[depth - 1]) ? `[${key}]` : `.${key}`))
      .join('');

  function check(this: unknown, key: string, value: unknown): unknown {
    // Most values are text, which needs no path kept.
    if (typeof value === 'string' && value.isWellFormed() && key.isWellFormed()) return value;
    while (holders.length > 0 && holders.at(-1) !== this) holders.pop();
    keys.length = holders.length;
    keys.push(key);
    const problem = key.isWellFormed() ? whyNotJson(value, holders) : 'a key with a lone surrogate';
    if (problem) throw invalidRequest(path().toWellFormed(), `${problem} has no JSON form`);
    if (typeof value === 'object' && value !== null && holders.push(value) > MAX_DEPTH) {
      throw new ReadyproofError('LIMIT_EXCEEDED', `${name}: values nest at most ${MAX_DEPTH} deep`);
    }
    return value;
  }

  const text: string | undefined = reading(name, () => JSON.stringify(root, check));
  if (text === undefined) throw invalidRequest(name, 'a value is required');
  return text;
}

/** Reading a caller's object can run its getters, whose errors could hold a secret. */
export function reading<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof ReadyproofError ? error : invalidRequest(name, 'reading it threw an error');
  }
}

function whyNotJson(value: unknown, holders: unknown[]): string | undefined {
  switch (typeof value) {
    case 'string':
      return value.isWellFormed() ? undefined : 'text with a lone surrogate';
    case 'number':
      return Number.isFinite(value) ? undefined : 'a non-finite number';
    case 'boolean':
    case 'undefined':
      return undefined;
    case 'object': {
      if (value === null) return undefined;
      if (holders.includes(value)) return 'a cycle';
      if (types.isBoxedPrimitive(value)) return whyNotJson(value.valueOf(), holders);
      const kind = Object.prototype.toString.call(value);
      return JSON_KINDS.includes(kind) ? undefined : `a value of type ${kind.slice('[object '.length, -1)}`;
    }
    default:
      return `a ${typeof value}`;
  }
}
