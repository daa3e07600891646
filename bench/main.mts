// `npm run bench [-- <name>...] [--json] [--as-built]`. Only results go to stdout.
import { execFileSync } from 'node:child_process';
import { loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { root } from '../tooling/dev/shell.mts';
import { type Figure, judged, table } from './support/figures.mts';

// The ledger comes before the rows that delete thousands of files, which can slow the making of new ones.
const ROWS = [
  'inspect',
  'overhead',
  'startup',
  'ledger',
  'verify',
  'sections',
  'replay',
  'bridge',
  'hooks',
  'held',
  'upload',
  'scale',
];

const { names, json, asBuilt } = commandLine();
if (process.platform !== 'linux') refuse('The benchmarks read memory and CPU time from /proc, so they need Linux.');
if (!asBuilt) prepare('tsx', ['tooling/dev/main.mts', 'build', '--release']);
// Timed programs are compiled first, so that neither side pays for a TypeScript loader.
prepare('tsc', ['--project', 'bench']);
// Node reads that file as it starts, which would add to both sides and flatter every ratio of start-up.
delete process.env.NODE_EXTRA_CA_CERTS;

for (const name of names) {
  console.error(`Measuring ${name}`);
  // Rows import the package, which has only now been built.
  const { measure }: { measure(): Promise<Figure[]> } = await import(`./rows/${name}.mts`);
  const before = loadavg()[0]!;
  const figures = (await measure()).map(judged);
  const result = { name, figures, loadAverage: { before, after: loadavg()[0]! } };
  console.log(json ? JSON.stringify(result) : table(result));
}

function commandLine(): { names: string[]; json?: boolean; asBuilt?: boolean } {
  const options = { json: { type: 'boolean' }, 'as-built': { type: 'boolean' } } as const;
  try {
    const { values, positionals } = parseArgs({ allowPositionals: true, options });
    const unknown = positionals.find((name) => !ROWS.includes(name));
    if (unknown !== undefined) refuse(`There is no row \`${unknown}\`. Choose from ${ROWS.join(', ')}.`);
    return { names: positionals.length > 0 ? positionals : ROWS, json: values.json, asBuilt: values['as-built'] };
  } catch {
    return refuse('Usage: npm run bench -- [name...] [--json] [--as-built]');
  }
}

function prepare(program: string, args: string[]): void {
  execFileSync(program, args, { cwd: root, stdio: ['ignore', process.stderr, process.stderr] });
}

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}
