// What `readyproof mcp` serves outside a run. The core decides what each call means.
import { fileURLToPath } from 'node:url';
import { addon, native } from '../core/addon.mts';
import { environmentInput } from '../core/environment.mts';
import type { EnvironmentOptions } from '../project/contracts.mts';
import type { Service } from './mcp.mts';
import { whenOrphaned } from './orphan.mts';
import { exit, progress } from './output.mts';

const JOB = fileURLToPath(new URL('./agent-job.mjs', import.meta.url));

export function agentSession({ envFiles = [] }: EnvironmentOptions): Service {
  const jobCommand = [process.execPath, ...process.execArgv, JOB, JSON.stringify(envFiles)];
  const session = native(() => new addon.AgentSession(jobCommand));
  const close = (): void => void session.close().then(() => exit(0));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, close);
  // The transport pauses its input when it gives up on the client.
  for (const event of ['end', 'close', 'pause']) process.stdin.on(event, close);
  whenOrphaned(close);
  if (process.stdin.isTTY) progress('This waits for an MCP client. See docs/your-agent.md in the readyproof package.');

  const open = (): InstanceType<typeof addon.Project> =>
    native(() => new addon.Project('.', environmentInput({ envFiles })));
  return {
    instructions: session.instructions(),
    tools: JSON.parse(session.tools()),
    call: async (name, args) =>
      JSON.parse(await session.call(name, JSON.stringify(args), session.readsProject(name) ? open() : undefined)),
  };
}
