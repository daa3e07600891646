// Starts a lifecycle server, ours or the official Rust one, from the same configuration.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { allow, request, response } from '../../fixtures/ahp/messages.mts';
import { officialRustPair } from '../../tooling/dev/rust-sdk.mts';
import { Connection } from './connection.mts';
import { CLI } from './node.mts';
import { inScratchFolder } from './rounds.mts';

export const UPLOAD_TOKEN = 'bench-upload';

export type Side = 'ours' | 'peer';

export interface RunningServer {
  pid: number;
  endpoint: string;
  uploadEndpoint: string;
  /** From the start of the process until its readiness file was there. */
  readyMs: number;
  /** Gives the JSON of a control route's answer, which must be a 200. */
  control<T>(path: string, body?: object): Promise<T>;
}

/** The server knows one intercept for each of `ids`, and answers it with an allow. */
export function withHookServer<T>(side: Side, ids: string[], work: (server: RunningServer) => Promise<T>): Promise<T> {
  const [command, ...args] = side === 'ours' ? [process.execPath, CLI, 'hooks', 'server'] : [officialRustPair().server];
  return inScratchFolder(async (folder) => {
    const { configFile, readinessFile } = configure(folder, ids);
    const start = performance.now();
    // With TMPDIR here, what the server stores goes when the folder does.
    const env = { ...process.env, TMPDIR: folder };
    const child = spawn(command!, [...args, '--config', configFile], { env, stdio: ['ignore', 'ignore', 'inherit'] });
    const [exited, connection] = [once(child, 'exit'), new Connection()];
    try {
      while (!existsSync(readinessFile)) {
        assert.equal(child.exitCode ?? child.signalCode, null, 'the server ended before it was ready');
        await setTimeout(1);
      }
      const readyMs = performance.now() - start;
      const { endpoint, controlEndpoint, uploadEndpoint } = JSON.parse(readFileSync(readinessFile, 'utf8'));
      const control: RunningServer['control'] = async (path, body) => {
        const answer = await connection.send(controlEndpoint + path, body && JSON.stringify(body));
        assert.equal(answer.status, 200, `${path}: ${answer.body.slice(0, 200)}`);
        return JSON.parse(answer.body);
      };
      return await work({ pid: child.pid!, endpoint, uploadEndpoint, readyMs, control });
    } finally {
      connection.close();
      child.kill('SIGKILL');
      await exited;
    }
  });
}

export async function receiptCount(server: RunningServer, kind: string): Promise<number> {
  const { entries } = await server.control<{ entries: { kind: string }[] }>('/receipts');
  return entries.filter((entry) => entry.kind === kind).length;
}

function configure(folder: string, ids: string[]): { configFile: string; readinessFile: string } {
  const [configFile, readinessFile] = [join(folder, 'config.json'), join(folder, 'ready.json')];
  const scenarioFile = join(folder, 'scenarios.json');
  const scenarios = ids.map((id) => ({
    id,
    requests: { a: request(id) },
    responses: { a: response(id, [allow]) },
    steps: [],
  }));
  writeFileSync(scenarioFile, JSON.stringify({ version: 1, scenarios }));
  const access = { auth: { mode: 'none' }, uploadAuth: { token: UPLOAD_TOKEN } };
  writeFileSync(configFile, JSON.stringify({ transport: 'http', scenarioFile, readinessFile, ...access }));
  return { configFile, readinessFile };
}
