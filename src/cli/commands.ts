/** The subcommands of `polyloom`, their options and their help. */
import { createRequire } from 'node:module';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import type { BuildOptions } from './build.ts';
import type { ExplainOptions } from './explain.ts';
import type { TuneOptions } from './tune/tune.ts';
import { exampleNames, type ModuleOptions } from './user-module.ts';

const { version } = createRequire(import.meta.url)('polyloom/package.json') as { version: string };

export const program = new Command('polyloom')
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
    .option('-e, --export <name>', 'use only this export of the module')
    .addOption(
      new Option('-t, --target <target>', "where the code runs (default: the module's choice, or wasm)").choices([
        'wasm',
        'native',
        'webgpu',
      ]),
    )
    .addOption(
      new Option('-m, --math <mode>', "how floats are rounded (default: the module's choice, or exact)").choices([
        'exact',
        'fast',
      ]),
    );
}

const tunableCommand = (name: string, description: string): Command =>
  moduleCommand(name, description).option('--tuning <file>', 'use a file that polyloom tune wrote');

const timingCommand = (name: string, description: string): Command =>
  tunableCommand(name, description)
    .option('--profile', 'print where the time went, by region, loop and stage')
    .option('--timeline <file>', 'also write the profile as a JSON trace that Perfetto opens');

function seconds(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number of seconds above 0.');
}

timingCommand('run', 'filter an image, as plain JavaScript and compiled, and compare the two')
  .option('-o, --output <image>', 'write a .png or .jpg file, or - for PNG on standard output')
  .action(async (file: string, options: ModuleOptions) => (await import('./run.ts')).run(file, options));
tunableCommand('explain', 'show what was done to each loop, and why not more')
  .option(
    '--print-after <pass>',
    'print the IR after a pass, or after all; it can be given several times',
    (pass, earlier?: string[]) => [...(earlier ?? []), pass],
  )
  .option('--html <file>', 'write a report with the source, the remarks and each stage of the compiler')
  .action(async (file: string, options: ExplainOptions) => (await import('./explain.ts')).explain(file, options));
timingCommand('bench', 'time each kernel beside plain JavaScript, and compare the results').action(
  async (file: string, options: ModuleOptions) => (await import('./bench.ts')).bench(file, options),
);
moduleCommand('tune', 'measure other ways to compile a pipeline or kernel here, and keep the fastest in a file')
  .option('--time <seconds>', 'how long to search', seconds, 30)
  .option('-o, --output <file>', "the tuning file (default: the module's name with .tuning.json)")
  .action(async (file: string, options: TuneOptions) => (await import('./tune/tune.ts')).tune(file, options));
program
  .command('build')
  .description('compile the kernels and pipelines of a module ahead of time')
  .argument('<file>', 'a JavaScript or TypeScript module')
  .requiredOption(
    '-o, --output <file>',
    'the module to write, with its declarations and source map beside it, or the C file',
  )
  .addOption(new Option('-t, --target <target>', 'c writes pipelines as a C file and a header').choices(['wasm', 'c']))
  .option('--tuning <file>', 'use a file that polyloom tune wrote')
  .option('--strict', 'fail if something cannot be built')
  .action(async (file: string, options: BuildOptions) => (await import('./build.ts')).build(file, options));
program
  .command('playground')
  .description('serve the playground on localhost, or write it as a static site')
  .option('-p, --port <port>', 'the port, or 0 for any (default: 7878 if it is free)', (text) =>
    /^\d+$/.test(text) ? Number(text) : NaN,
  )
  .option('-o, --output <folder>', 'write the site to a folder, and serve nothing')
  .action(async (options: { port?: number; output?: string }) => (await import('./playground.ts')).playground(options));
program
  .command('scev')
  .description("print the scalar evolution of LLVM IR, as opt -passes='print<scalar-evolution>' does")
  .argument('<file.ll>', 'textual LLVM IR, or - for standard input')
  .action(async (path: string) => (await import('./scev.ts')).scev(path));
program
  .command('cache')
  .description('show or clear the disk cache of compiled code')
  .addArgument(new Argument('[action]').choices(['show', 'clear']).default('show'))
  .action(async (action: 'show' | 'clear') => (await import('./cache.ts')).cache(action));
// Only for the list in the help: main.ts hands its arguments on before they get here.
program.command('spirv-opt').description("optimize a SPIR-V module, with spirv-opt's arguments");
