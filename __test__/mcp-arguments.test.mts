import assert from 'node:assert/strict';
import { test } from 'node:test';
import { declaredPart } from '../tooling/cli/declared-part.mts';

test('made-up arguments are dropped at every depth, whichever alternative a value takes', () => {
  const text = { type: 'string' };
  const file = { type: 'object', properties: { name: text } };
  const schema = {
    type: 'object',
    properties: {
      option: { anyOf: [text, { type: 'array', items: text }] },
      download: { anyOf: [text, file, { type: 'array', items: file }] },
      values: { type: 'object' },
    },
  };
  const cases = [
    [{ option: 'a', constructor: 1 }, { option: 'a' }],
    [{ option: ['a', 'b'], why: 1 }, { option: ['a', 'b'] }],
    [{ download: 'a.zip' }, { download: 'a.zip' }],
    [{ download: { name: 'a', why: 1 } }, { download: { name: 'a' } }],
    [{ download: [{ name: 'a', why: 1 }] }, { download: [{ name: 'a' }] }],
    [{ values: { any: 1 } }, { values: { any: 1 } }],
  ];
  for (const [given, kept] of cases) assert.deepEqual(declaredPart(given, schema), kept);
});
