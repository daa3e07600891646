import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { canonicalJson } from 'readyproof';

const data = process.env.READYPROOF_TEST_DATA;
const needsVectors = { skip: !data && 'READYPROOF_TEST_DATA is not set' };
const vector = (...path) => readFileSync(join(data, 'jcs', ...path), 'utf8');

test('matches the RFC 8785 documents', needsVectors, () => {
  const names = readdirSync(join(data, 'jcs/input'));
  assert.ok(names.length > 0);
  for (const name of names)
    assert.equal(canonicalJson(JSON.parse(vector('input', name))), vector('output', name), name);
});

test('matches the RFC 8785 numbers', needsVectors, () => {
  for (const line of vector('es6-numbers-10k.txt').trim().split('\n')) {
    const [bits, expected] = line.split(',');
    assert.equal(canonicalJson(Buffer.from(bits.padStart(16, '0'), 'hex').readDoubleBE()), expected);
  }
});

test('sorts keys by UTF-16 code unit, and keeps the order of arrays', () => {
  const value = { '\uFFFD': 1, '😀': 2, b: [2, 1], 10: -0, 9: 1e21, a: 2 ** 53 + 2 };
  assert.equal(canonicalJson(value), '{"10":0,"9":1e+21,"a":9007199254740994,"b":[2,1],"😀":2,"\uFFFD":1}');
});

test('reads what would be saved', () => {
  const twice = { n: 1 };
  const value = Object.assign(Object.create({ inherited: 1 }), {
    at: new Date(0),
    gone: undefined,
    same: [twice, twice],
  });
  assert.equal(canonicalJson(value), '{"at":"1970-01-01T00:00:00.000Z","same":[{"n":1},{"n":1}]}');
});

test('reads each getter and `toJSON` once, and keeps a field named `__proto__`', () => {
  const answers = [1, NaN];
  const value = {
    get shifting() {
      return answers.shift();
    },
    keyed: [{ toJSON: (key) => ({ key, boxed: Object('text') }) }],
    parsed: JSON.parse('{"__proto__":{"a":1}}'),
  };
  assert.equal(
    canonicalJson(value),
    '{"keyed":[{"boxed":"text","key":"0"}],"parsed":{"__proto__":{"a":1}},"shifting":1}',
  );
});

test('refuses what would be saved as another value, and names its path', () => {
  const cycle = [];
  cycle.push(cycle);
  const values = [
    NaN,
    -Infinity,
    Object(NaN),
    1n,
    new Map(),
    new Set(),
    Math,
    /x/,
    '\uD800',
    { '\uDC00': 1 },
    cycle,
    () => {},
  ];
  for (const value of values) {
    assert.throws(() => canonicalJson({ ok: {}, list: [0, value] }), {
      code: 'INVALID_REQUEST',
      message: /^value\.list\[1\]/,
    });
  }
  assert.throws(() => canonicalJson(undefined), { code: 'INVALID_REQUEST' });
});

test('refuses deep nesting before any stack overflows', () => {
  let deep = [];
  for (let depth = 0; depth < 100_000; depth++) deep = [deep];
  assert.throws(() => canonicalJson(deep), { code: 'LIMIT_EXCEEDED' });
});

test('keeps the meaning of any JSON value', () => {
  const keepsMeaning = (value) => assert.deepEqual(JSON.parse(canonicalJson(value)), JSON.parse(JSON.stringify(value)));
  fc.assert(fc.property(fc.jsonValue({ stringUnit: 'binary' }), keepsMeaning), { seed: 8785, numRuns: 300 });
});
