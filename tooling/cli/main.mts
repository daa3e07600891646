#!/usr/bin/env node
// The command line's grammar. Each command's code is loaded only when it is used.
import { Command, CommanderError } from 'commander';
import { declareEvidence } from './evidence-grammar.mts';
import { command, count, envFile, repeatable, trustRoot } from './grammar.mts';
import { exit, exitCodeOf, printFailure } from './output.mts';

const program = new Command('readyproof')
  .description('Observe which test scenarios can really run, then run them. Use it in the folder of readyproof.yaml.')
  .addHelpText(
    'after',
    '\nExit codes: 0 fine, 1 the application failed a scenario, 2 bad usage or input, 3 not ready or blocked.',
  )
  .exitOverride();

const BATCH = ['--batch <name>', 'only this batch'] as const;
const jobOptions = (job: Command): Command =>
  job
    .option(...BATCH)
    .option('--id <id>', 'only this scenario (repeatable)', repeatable)
    .option('--tag <tag>', 'only scenarios with this tag (repeatable)', repeatable)
    .option('--section <id>', 'only scenarios in or below this section (repeatable)', repeatable)
    .option('--shard <i/n>', 'only the i-th of n parts of the selection')
    .addOption(envFile())
    .option('--workers <count>', 'how many scenarios run at once', count)
    .option('--headed', 'show the browser; it needs a full Chromium and a display')
    .option('--junit <file>', 'where to write the JUnit XML');

command(
  program,
  'init',
  'Write a small working project. It never overwrites a file.',
  async () => (await import('./init.mts')).init,
).option('--url <url>', 'a page of the application; the project gets a role that signs in there');

command(
  program,
  'doctor',
  'Check Node, the addon, the project file, the browser, the base URL, the worker and the database.',
  async () => (await import('./doctor.mts')).doctor,
).addOption(envFile());

command(
  program,
  'install-browser',
  'Download a headless Chromium, unless one that works is here already.',
  async () => (await import('./browser.mts')).installBrowser,
).option('--with-deps', "also install the system's libraries that it needs, on Debian or Ubuntu, as root or with sudo");

command(
  program,
  'inspect',
  "Show each scenario's status and next step. It runs no project code.",
  async () => (await import('./inspect.mts')).inspect,
)
  .option(...BATCH)
  .addOption(envFile());

command(
  program,
  'approve',
  "Record a person's approval. On a terminal and without flags, it shows the review and asks.",
  async () => (await import('./approve.mts')).approve,
)
  .option('--review-id <id>', 'the review that was approved, from `inspect` (repeatable)', repeatable)
  .option('--disposable', 'confirm that the environment and its data are disposable')
  .option('--evidence <pointer>', 'where the decision is recorded, such as a ticket; not a secret')
  .option('--consent <id=pointer>', 'the earlier consent to a custom integration (repeatable)', repeatable)
  .option('--final-approval <id=pointer>', 'the final approval of a custom integration (repeatable)', repeatable)
  .option('--base-url-pattern <pattern>', 'approve every matching base URL, as in https://pr-*.preview.example.test')
  .option('--preview', 'only show what would be approved')
  .option(...BATCH)
  .addOption(envFile());

jobOptions(
  command(
    program,
    'verify',
    "Under a current approval, observe each scenario's needs.",
    async () => (await import('./jobs.mts')).verify,
  ),
).option('--changed', 'only scenarios that are not ready');

jobOptions(
  command(
    program,
    'run',
    'Under a current approval, replay the ready scenarios, or have the worker perform them.',
    async () => (await import('./jobs.mts')).run,
  ),
)
  .option('--replay-only', 'start no worker; a scenario with no recording that fits is blocked')
  .option('--record', 'have the worker perform each scenario anew');

command(
  program,
  'sweep',
  'Under a current approval, remove what killed or failed runs left behind.',
  async () => (await import('./jobs.mts')).sweep,
)
  .option('--forget', 'strike what cannot be removed from the record')
  .addOption(envFile());

command(program, 'report', 'Write one self-contained HTML page.', async () => (await import('./inspect.mts')).report)
  .option(...BATCH)
  .option('--output <file>', 'where to write it')
  .addOption(trustRoot())
  .addOption(envFile());

command(
  program,
  'trace',
  "Write what happened in a scenario's latest attempts as one self-contained HTML page.",
  async () => (await import('./reports.mts')).trace,
)
  .argument('<id>', "a scenario's id, or an attempt's")
  .option('--output <file>', 'where to write it')
  .addOption(envFile());

command(
  program,
  'merge',
  'Join the shards of a run into one report, one JUnit file and one exit code. It needs no project.',
  async () => (await import('./reports.mts')).merge,
)
  .argument('<files...>', 'the run-I-of-N.json of each shard')
  .option('--output <file>', 'where to write the report')
  .option('--junit <file>', 'where to write the JUnit XML');

command(
  program,
  'mcp',
  'Serve MCP tools over stdio: to your own agent, which can verify and record, or inside a run to its worker.',
  async () => (await import('./mcp.mts')).mcp,
).addOption(envFile());

const hooks = program.command('hooks').description('Test an implementation of the Agent Hooks Protocol.');
const CONFIG = ['--config <file>', 'its JSON configuration'] as const;

command(
  hooks,
  'server',
  'Serve the lifecycle contract until it is shut down.',
  async () => (await import('./hooks.mts')).server,
).requiredOption(...CONFIG);

command(
  hooks,
  'client',
  'Run a scenario file against a lifecycle server, and write a report.',
  async () => (await import('./hooks.mts')).client,
).requiredOption(...CONFIG);

command(
  hooks,
  'conformance',
  "Run an SDK's adapter against ours, in both directions. Exits 1 if a duty is broken.",
  async () => (await import('./conformance.mts')).conformance,
)
  .argument('[adapter]', "the SDK's adapter.json; without it, our own")
  .option('--cwd <folder>', "where the adapter's commands run")
  .option('--scenarios <file>', 'a scenario file to use in place of ours (repeatable)', repeatable)
  .option('--mode <mode>', 'only stdio, none, bearer, oauth, workload or mtls (repeatable)', repeatable)
  .option('--duty <name>', 'test only this duty (repeatable)', repeatable)
  .option('--skip <id>', 'leave a scenario or a duty out (repeatable)', repeatable)
  .option('--timeout <seconds>', 'how long one run of a client may take', count)
  .option('--output <folder>', 'where to write conformance.xml and conformance.json', '.readyproof');

declareEvidence(program.command('evidence').description('Gate a run, and hold its signed record for human review.'));

try {
  await program.parseAsync();
} catch (error) {
  const isExplained = error instanceof CommanderError;
  if (isExplained && error.exitCode === 0) await exit(0);
  printFailure(error, isExplained);
  await exit(exitCodeOf(error));
}
