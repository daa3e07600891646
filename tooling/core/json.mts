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
  const copy = reading(name, () => new JsonCopier(name).copy(root, ''));
  const text: string | undefined = reading(name, () => JSON.stringify(copy));
  if (text === undefined) throw invalidRequest(name, 'a value is required');
  // A lone surrogate is written as an escape. Looking for that is much quicker than checking each string.
  if (text.includes('\\ud')) refuseLoneSurrogates(name, copy);
  return text;
}

function refuseLoneSurrogates(path: string, value: unknown): void {
  if (typeof value === 'string' && !value.isWellFormed()) throw noJsonForm(path, 'text with a lone surrogate');
  if (typeof value !== 'object' || value === null) return;
  for (const [key, member] of Object.entries(value)) {
    const memberPath = Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`;
    if (!key.isWellFormed()) throw noJsonForm(memberPath, 'a key with a lone surrogate');
    refuseLoneSurrogates(memberPath, member);
  }
}

function noJsonForm(path: string, what: string): ReadyproofError {
  return invalidRequest(path.toWellFormed(), `${what} has no JSON form`);
}

/** Reading a caller's object can run its getters, whose errors could hold a secret. */
export function reading<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof ReadyproofError ? error : invalidRequest(name, 'reading it threw an error');
  }
}

/**
 * Copies a value as `JSON.stringify` would read it, checking it on the way. Each getter and `toJSON` runs once, so
 * what is checked is what is sent. A replacer could do the same, but makes `JSON.stringify` several times slower.
 */
class JsonCopier {
  readonly #name: string;
  /** The objects that are being copied, outermost first. */
  readonly #holders: object[] = [];
  /** The key of each of those in the one before it. */
  readonly #keys: (string | number)[] = [];

  constructor(name: string) {
    this.#name = name;
  }

  copy(given: unknown, key: string | number): unknown {
    const value = hasToJson(given) ? given.toJSON(String(key)) : given;
    if (typeof value !== 'object' || value === null) return this.#primitive(value, key);
    if (this.#holders.includes(value)) throw this.#refusal(key, 'a cycle');
    const kind = Object.prototype.toString.call(value);
    if (!JSON_KINDS.includes(kind)) {
      if (types.isBoxedPrimitive(value)) return this.#primitive(value.valueOf(), key);
      throw this.#refusal(key, `a value of type ${kind.slice('[object '.length, -1)}`);
    }
    if (this.#holders.push(value) > MAX_DEPTH) {
      throw new ReadyproofError('LIMIT_EXCEEDED', `${this.#name}: values nest at most ${MAX_DEPTH} deep`);
    }
    this.#keys.push(key);
    const copy = Array.isArray(value) ? this.#array(value) : this.#object(value);
    this.#holders.pop();
    this.#keys.pop();
    return copy;
  }

  #array(items: unknown[]): unknown[] {
    const copy = [];
    for (let index = 0; index < items.length; index++) copy.push(this.copy(items[index], index));
    return copy;
  }

  #object(fields: object): object {
    const copy: Record<string, unknown> = { ...fields };
    for (const key of Object.keys(copy)) {
      const value = copy[key];
      // Most values are text, which needs no copy.
      if (typeof value !== 'string') copy[key] = this.copy(value, key);
    }
    return copy;
  }

  #primitive(value: unknown, key: string | number): unknown {
    if (typeof value === 'number' && !Number.isFinite(value)) throw this.#refusal(key, 'a non-finite number');
    if (['bigint', 'function', 'symbol'].includes(typeof value)) throw this.#refusal(key, `a ${typeof value}`);
    return value;
  }

  #refusal(key: string | number, what: string): ReadyproofError {
    const steps = [...this.#keys, key].slice(1).map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
    return noJsonForm(this.#name + steps.join(''), what);
  }
}

function hasToJson(value: unknown): value is { toJSON(key: string): unknown } {
  const canHaveOne = typeof value === 'object' || typeof value === 'function' || typeof value === 'bigint';
  return canHaveOne && typeof (value as { toJSON?: unknown } | null)?.toJSON === 'function';
}
