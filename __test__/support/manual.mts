import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './cli.mts';

/** A block has a `file` if a line with only that name stands above it. */
const BLOCK =
  /^(?:`(?<file>[\w./-]+)`\n\n)?(?<indent> *)(?<fence>```+)(?<language>\w*)\n(?<body>[^]*?)^\k<indent>\k<fence>$/gm;

/** A page of the manual, as its fenced blocks and the prose around them. */
export function readPage(name) {
  const whole = readFileSync(join(CHECKOUT, name), 'utf8');
  const blocks = [...whole.matchAll(BLOCK)].map(({ index, groups: { file, indent, language, body } }) => ({
    page: name,
    place: `${name}:${whole.slice(0, index).split('\n').length}`,
    file,
    language,
    text: body.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
  return { name, blocks, prose: whole.replace(BLOCK, '') };
}
