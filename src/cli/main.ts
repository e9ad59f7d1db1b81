/** The `polyloom` command: its subcommands, and how failures become messages and exit statuses. */
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { InputError, messageOf, UsageError } from './failures.ts';
import { exampleNames, type ModuleOptions } from './user-module.ts';

const { version } = createRequire(import.meta.url)('polyloom/package.json') as { version: string };

const program = new Command('polyloom')
  .description('Runs ordinary JavaScript loops as SIMD, multi-threaded WebAssembly, with the same results.')
  .version(version)
  .showHelpAfterError('(add --help for usage)')
  .addHelpText('afterAll', () => `\nExamples that can stand for <file>: ${exampleNames().join(', ')}`)
  .exitOverride();

function moduleCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('<file>', "a JavaScript module, an example's name, or - for standard input")
    .option('-i, --input <image>', 'a PNG or JPEG file, or - for standard input (default: a generated photo)')
    .option('-e, --export <name>', 'use only this export of the module');
}

moduleCommand('run', 'filter an image, as plain JavaScript and compiled, and compare the two')
  .option('-o, --output <image>', 'write a .png or .jpg file, or - for PNG on standard output')
  .action(async (file: string, options: ModuleOptions) => (await import('./run.ts')).run(file, options));
moduleCommand('explain', 'show what was done to each loop, and why not more').action(
  async (file: string, options: ModuleOptions) => (await import('./explain.ts')).explain(file, options),
);
moduleCommand('bench', 'time each kernel beside plain JavaScript, and compare the results').action(
  async (file: string, options: ModuleOptions) => (await import('./bench.ts')).bench(file, options),
);
program
  .command('scev')
  .description("print the scalar evolution of LLVM IR, as opt -passes='print<scalar-evolution>' does")
  .argument('<file.ll>', 'textual LLVM IR, or - for standard input')
  .action(async (path: string) => (await import('./scev.ts')).scev(path));

function fail(error: unknown): never {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  // The reader of a pipe, such as `head`, has seen enough.
  if (error instanceof Error && 'code' in error && error.code === 'EPIPE') process.exit(0);
  const expected = error instanceof InputError || error instanceof UsageError;
  console.error(`polyloom: ${expected ? error.message : messageOf(error)}`);
  process.exit(error instanceof UsageError ? 2 : 1);
}

// The user's module runs in this process, and may also throw from a timer or a promise.
process.on('uncaughtException', fail);
program.parseAsync().catch(fail);
