// What every command's declaration shares.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { exit, type Output, printResult } from './output.mts';

type Action = (options: never, ...operands: string[]) => Promise<Output | void> | Output | void;

/** `load` imports the command's code, which happens only when it is used. */
export function command(parent: Command, name: string, description: string, load: () => Promise<Action>): Command {
  return parent
    .command(name)
    .description(description)
    .option('--json', 'print the result as JSON')
    .action(async function () {
      const { json, envFile, ...options } = this.opts();
      if (envFile) options.envFiles = envFile;
      const output = await (await load())(options as never, ...this.args);
      if (output) await exit(printResult(output, json === true));
    });
}

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function count(value: string): number {
  if (!/^[1-9]\d{0,5}$/.test(value)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(value);
}

export const envFile = (): Option =>
  new Option('--env-file <file>', 'more variables, which override those in .env (repeatable)').argParser(repeatable);

export const trustRoot = (): Option =>
  new Option('--trust-root <file>', "the owner's public key, which evidence is verified under").env(
    'READYPROOF_TRUST_ROOT',
  );
