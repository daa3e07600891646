import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CLI } from './node.mts';

const CLIENT = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };

/** From starting `readyproof mcp` until it has answered `initialize`. */
export async function timeToFirstAnswer(env: Record<string, string>): Promise<{ ms: number }> {
  const start = performance.now();
  const server = spawn(process.execPath, [CLI, 'mcp'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: CLIENT })}\n`);
  const [answer] = await once(server.stdout, 'data');
  const ms = performance.now() - start;
  assert.equal(JSON.parse(answer).result.serverInfo.name, 'readyproof');
  server.kill();
  await once(server, 'exit');
  return { ms };
}
