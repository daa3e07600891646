// Makes one file of `readyproof mcp` and its libraries. Node takes far longer to load their many modules.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { root } from './shell.mts';

const MCP = 'dist/cli/mcp.mjs';

export function bundleMcp(): void {
  const { metafile } = buildSync({
    absWorkingDir: root,
    entryPoints: [MCP],
    outfile: MCP,
    allowOverwrite: true,
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'esm',
    // A worker's server starts without it, and without the addon.
    external: ['./agent-session.mjs'],
    metafile: true,
  });
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  writeFileSync(join(root, 'dist/cli/MCP-NOTICE.txt'), [...new Set(folders)].toSorted().map(noticeOf).join('\n\n'));
}

function noticeOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(root, folder, name), 'utf8');
  const { name, version } = JSON.parse(read('package.json'));
  return `mcp.mjs includes ${name} ${version}, under this licence:\n\n${read('LICENSE')}`;
}
