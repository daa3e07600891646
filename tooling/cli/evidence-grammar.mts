// The grammar of `readyproof evidence`. Each command's code is loaded only when it is used.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { command, count, envFile, trustRoot } from './grammar.mts';

export function declareEvidence(evidence: Command): void {
  declareInit(evidence);
  declareOffline(evidence);
  declareLive(evidence);
  declareReview(evidence);
}

function withConfig(declared: Command): Command {
  return declared
    .option('--config <file>', 'the file with the `evidence` block (default: evidence.yaml or readyproof.yaml)')
    .addOption(envFile());
}

function withTrustRoot(declared: Command): Command {
  return declared.addOption(trustRoot().makeOptionMandatory());
}

function declareInit(evidence: Command): void {
  const description = 'Make the keys, policy, settings and enrolments of a new chain. It never overwrites.';
  command(evidence, 'init', description, async () => (await import('./evidence-init.mts')).init)
    .option('--resource <resource>', 'what the actor may evaluate on', 'sandbox')
    .option('--origin <origin...>', 'what a candidate may reach (default: nothing)')
    .option('--env <name...>', 'the variables that a candidate gets (default: only the basic ones)')
    .option('--actor <name>', 'the acting identity', 'qe-agent')
    .option('--reviewer <name>', 'the first reviewer', 'reviewer')
    .option('--folder <folder>', "for the keys (default: ~/.readyproof/keys/ and this folder's name)");
}

function declareOffline(evidence: Command): void {
  function offline(name: keyof typeof import('./evidence-offline.mts'), description: string): Command {
    return command(evidence, name, description, async () => (await import('./evidence-offline.mts'))[name]);
  }

  offline('check', 'Check that an unsigned bundle is consistent. Exits 1 if it is not.')
    .argument('<bundle>')
    .requiredOption('--policy <file>', 'the current policy')
    .requiredOption('--artifact <file>', 'the thing that was evaluated')
    .requiredOption('--contract <file>', 'the approved contract');
  offline('schema', "Print the bundle's JSON Schema.");
  offline('keygen', 'Make an Ed25519 key pair.')
    .argument('<name>')
    .option('--folder <folder>', 'where to write it (default: ~/.readyproof/keys)');
  offline('decide', 'Act as the authority: read a request on stdin, and print a signed decision.')
    .requiredOption('--policy <file>', 'the policy')
    .requiredOption('--key <file>', "the authority's private key");
  withTrustRoot(offline('verify', 'Verify an export offline. Exits 0 only if it is authentic, passed and is approved.'))
    .argument('<export>')
    .option('--artifact <file>', "a file that must be the record's artifact")
    .option('--principals <file>', 'your own copy of the registry, whose withdrawals then count too')
    .option('--allow-held', 'exit 0, and not 3, if it passed and is only held for review')
    .addOption(new Option('--require-approval', 'the default').conflicts('allowHeld'));
}

function declareLive(evidence: Command): void {
  function live(name: keyof typeof import('./evidence-live.mts'), description: string): Command {
    return withConfig(command(evidence, name, description, async () => (await import('./evidence-live.mts'))[name]));
  }

  live('enrol', "Add a principal to the registry, with the owner's signature.")
    .argument('<name>')
    .addOption(new Option('--role <role>').choices(['authority', 'actor', 'reviewer']).makeOptionMandatory())
    .requiredOption('--public-key <file>', "the principal's public key")
    .requiredOption('--owner-key <file>', "the owner's private key");
  live('withdraw', "Stop a key from signing anything new, with the owner's signature.")
    .argument('<name>', "the principal's name, or the key's id")
    .requiredOption('--owner-key <file>', "the owner's private key")
    .option('--reason <text>', 'signed and shown; not a secret');
  live('move', 'Move the local ledger into an empty PostgreSQL database, with its receipts.').requiredOption(
    '--to <url>',
    'a postgres:// URL, which may use ${NAME}',
  );
  live('run', "Evaluate a task's candidate through the gate, and hold its record for review.")
    .argument('<task>', 'the task file')
    .option('--run-id <id>', "in place of the task file's")
    .option('--replay', 'run under the replay grant, as a revoked task may');
  live('status', 'Show what is known of an idempotency key.').argument('<key>');
  live('resolve', 'Resolve an unknown outcome with a command that prints `executed` or `not-executed`.')
    .argument('<key>')
    .argument('<command...>', 'after `--`; it gets the key in READYPROOF_IDEMPOTENCY_KEY');
  live('queue', 'List what waits for a person. Exits 3 if anything does.');
  live('events', 'List denials, incidents and other events.');
  live('reconcile', 'Move the outbox into the store.');
  live('breach', "Revoke a task's authority.")
    .argument('<task-id>')
    .requiredOption('--pointer <pointer>', 'where the finding is recorded; not a secret');
  withTrustRoot(live('resume', "Give a revoked task its authority back, with the owner's signature."))
    .argument('<task-id>')
    .requiredOption('--replay <record>', 'a passing replay made after the incident')
    .requiredOption('--owner-key <file>', "the owner's private key");
  live('gate', "Serve the gate as a hooks backend for a harness's tool.before. Its token is READYPROOF_GATE_TOKEN.")
    .requiredOption('--task <file>', "a bundle's task object")
    .option('--port <port>', 'on 127.0.0.1 (default: any)', count);
}

function declareReview(evidence: Command): void {
  type Handler = keyof typeof import('./evidence-review.mts');
  function reviewing(parent: Command, name: string, handler: Handler, description: string): Command {
    const declared = command(parent, name, description, async () => (await import('./evidence-review.mts'))[handler]);
    const store = new Option('--store <url>', 'a postgres:// URL, in place of a project').env('READYPROOF_STORE');
    return withTrustRoot(withConfig(declared)).addOption(store);
  }

  reviewing(evidence, 'export', 'exportRecord', 'Write a record and its chain as DSSE envelopes.')
    .argument('<record>')
    .requiredOption('--output <file>', 'where to write it')
    .option('--for-review', 'add the artifacts, so that it can be reviewed from this file alone');
  reviewing(
    evidence,
    'audit',
    'audit',
    'Check every receipt, signature and artifact. Exits 1 if any is not authentic.',
  );
  reviewing(evidence, 'report', 'report', 'Write an HTML page of every chain.').option(
    '--output <file>',
    'where to write it',
  );
  const review = evidence.command('review').description('List, show, approve and reject records, and import reviews.');
  reviewing(review, 'list', 'list', 'Verify and list the latest records. Exits 1 if any is not authentic.')
    .option('--task <id>', 'only those of this task')
    .addOption(new Option('--status <status>', 'only those with this status').choices(['held', 'approved', 'rejected']))
    .option('--limit <count>', 'how many, at most 1000 (default: 50)', count)
    .option('--before <position>', 'the older page, as the last one named it', position);
  reviewing(review, 'show', 'show', 'Verify one record, and show its chain.')
    .argument('[record]', 'not needed with --export')
    .option('--export <file>', 'read it from an export, and not from a ledger')
    .option('--files <folder>', "write the candidate and the record's other artifacts in this new folder");
  reviewing(review, 'import', 'importReview', 'Add a review that was signed from an export.').argument('<file>');
  for (const verdict of ['approve', 'reject'] as const) {
    reviewing(review, verdict, verdict, `Sign that you ${verdict} a record.`)
      .argument('<record>')
      .requiredOption('--digest <sha256>', 'the digest that `show` gave for what you looked at')
      .requiredOption('--key <file>', 'your private key')
      .option('--note <text>', 'signed with it')
      .option('--export <file>', 'sign for the record in an export, and not in a ledger')
      .option('--output <file>', 'with --export, where to write the review (default: review.json)');
  }
}

function position(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError('Give the number that the last page named.');
  return Number(value);
}
