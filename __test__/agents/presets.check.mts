// `npm run check:agents`. It installs the real agents, and runs offline.mts where they can reach nothing but loopback.
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { root, run } from '../../tooling/dev/shell.mts';

/** docs/workers.md names these versions. */
const AGENTS = { '@anthropic-ai/claude-code': '2.1.358', '@openai/codex': '0.177.4' };

const prefix = join(root, '.cache/agents');
mkdirSync(prefix, { recursive: true });
const allowScripts = { '@anthropic-ai/claude-code': true };
writeFileSync(join(prefix, 'package.json'), JSON.stringify({ dependencies: AGENTS, allowScripts }));
run('npm', ['install', '--prefix', prefix, '--prefer-offline', '--no-audit', '--no-fund']);

const tests = [process.execPath, '--import', 'tsx', '--test', '--test-reporter=spec', '__test__/agents/offline.mts'];
const namespaces = process.getuid() === 0 ? ['--net'] : ['--net', '--map-root-user'];
run('unshare', [...namespaces, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...tests], {
  PATH: [join(prefix, 'node_modules/.bin'), process.env.PATH].join(delimiter),
});
