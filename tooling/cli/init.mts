import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { addon, nativeAsync } from '../core/addon.mts';
import { ReadyproofError } from '../core/errors.mts';
import type { Output } from './output.mts';

const SCHEMA_LINE = '# yaml-language-server: $schema=node_modules/readyproof/docs/project.schema.json\n';

const SAMPLE = {
  'readyproof.yaml': `target: my-app
environment: local # must be disposable
revision: "1" # change it when credentials or access change
catalog: scenarios
host: host.mjs
mechanisms: [web]

# An approval holds only for these variables' values. Never list a secret here.
identityEnv: [BASE_URL]
browser:
  origins: ["\${BASE_URL:-loopback}"]

# \`readyproof run\` needs a recording, or a worker: an agent or script that performs the steps.
# Write \`worker: claude-code\` or \`worker: codex\`, or give a command:
# worker:
#   command: [node, worker.mjs]
#   env: [BASE_URL]

scenarios:
  - testId: home-page
    bindings:
      - { id: site, kind: environment, mechanism: web, hook: { phase: beforeEach, id: open } }
`,
  'host.mjs': `// The functions that hooks name, and the probe that observes each binding.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { sessionPage } from 'readyproof';

// Set BASE_URL to your application. Until then, a one-page sample stands in for it.
const baseUrl = process.env.BASE_URL || (await startSample());

async function startSample() {
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html').end('<h1>Sample</h1>'));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return \`http://127.0.0.1:\${server.address().port}\`;
}

export async function openHome({ session }) {
  await sessionPage(session).goto(baseUrl);
}

// Return true only for what you have just seen.
export async function probe({ session }, binding) {
  if (binding.id === 'site') return (await sessionPage(session).request(baseUrl)).status === 200;
  return false;
}
`,
  'scenarios/home-page.md': `---
readOnly: true # its steps change nothing
evidence: [screenshot]
hooks:
  beforeEach:
    - { id: open, function: openHome }
---
# The home page opens
## Steps
1. Look at the home page.
## Expectations
- It has a heading.
`,
};

export async function init({ url }: { url?: string }): Promise<Output> {
  const files: Record<string, string> =
    url === undefined ? { ...SAMPLE } : JSON.parse(await nativeAsync(() => addon.draftProject(url)));
  files['readyproof.yaml'] = SCHEMA_LINE + files['readyproof.yaml'];
  const names = Object.keys(files);
  const taken = names.filter((name) => lstatSync(name, { throwIfNoEntry: false }));
  if (taken.length > 0)
    throw new ReadyproofError(
      'INVALID_REQUEST',
      `nothing was written, because this folder already has ${taken.join(', ')}`,
    );
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(name), { recursive: true });
    writeFileSync(name, content, { flag: 'wx' });
  }
  return {
    json: { written: names },
    lines: [
      `Wrote ${names.join(', ')}.`,
      ...(url ? ['Set APP_USER and APP_PASSWORD to those of a test account.'] : []),
      'Next, run `readyproof inspect`, `readyproof approve` and `readyproof verify`.',
    ],
  };
}
