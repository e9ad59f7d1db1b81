/** `polyloom spirv-opt`: optimizes a SPIR-V module, and takes spirv-opt's arguments. */
import {
  FlagError,
  isImplemented,
  parseFlags,
  passFlags,
  settingFlags,
  takesNextWord,
  type Plan,
} from '../spirv/flags.ts';
import { WordError } from '../spirv/format/binary.ts';
import { SpirvError } from '../spirv/module.ts';
import { runPlan } from '../spirv/optimize.ts';
import { InputError, UsageError } from './failures.ts';
import { nameOfInput, readInput, writeOutput } from './files.ts';

const indented = (flags: string[]): string => flags.map((flag) => `  ${flag}\n`).join('');
const help = (): string => `Usage: polyloom spirv-opt [flags] [<input>] -o <output>

Optimizes a SPIR-V binary or assembly text, and writes a binary. Passes run in the order given.
An input of - or none is standard input, and an output of - is standard output.

Settings:
${indented([...settingFlags, '-Oconfig=<file>'])}
Passes:
${indented(passFlags.filter(isImplemented))}`;

async function flagsInFile(path: string): Promise<string[]> {
  if (path === '') throw new UsageError('-Oconfig needs a file, as in -Oconfig=passes.txt');
  const text = (await readInput(path)).toString().replace(/^\s*#.*$/gm, '');
  const flags = (text.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => word.replaceAll('"', ''));
  if (flags.some((flag) => flag.startsWith('-Oconfig'))) throw new UsageError(`${path} may not use -Oconfig itself`);
  return flags;
}

async function parseArguments(words: readonly string[]): Promise<{ input: string; output: string; plan: Plan }> {
  const inputs: string[] = [];
  const outputs: string[] = [];
  const flags: string[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at];
    if (word === '-o') outputs.push(...words.slice(++at, at + 1));
    else if (word === '-' || !word.startsWith('-')) inputs.push(word);
    else if (/^-Oconfig(=|$)/.test(word)) flags.push(...(await flagsInFile(word.slice('-Oconfig='.length))));
    else if (takesNextWord(word)) flags.push(word, ...words.slice(++at, at + 1));
    else flags.push(word);
  }
  const plan = parseFlags(flags);
  if (inputs.length > 1) throw new UsageError(`spirv-opt takes one input, not ${inputs.join(' and ')}`);
  if (outputs.length !== 1) throw new UsageError('spirv-opt needs one output: -o <file>, or -o - for standard output');
  return { input: inputs.at(0) ?? '-', output: outputs[0], plan };
}

/** A binary has zero bytes in its header, and text has none. */
const isText = (bytes: Buffer): boolean => bytes.length > 4 && !bytes.includes(0);

async function optimizeText(text: string, plan: Plan): Promise<Uint32Array> {
  const { assemble, placeOfWord } = await import('../spirv/format/assemble.ts');
  const words = assemble(text, { targetEnv: plan.environment?.name });
  try {
    return runPlan(words, plan);
  } catch (cause) {
    throw cause instanceof WordError ? new SpirvError(`${placeOfWord(text, cause.offset)}: ${cause.reason}`) : cause;
  }
}

export async function spirvOpt(words: readonly string[]): Promise<void> {
  if (words.includes('--help') || words.includes('-h')) {
    process.stdout.write(help());
    return;
  }
  const { input, output, plan } = await parseArguments(words).catch((cause: unknown) => {
    throw cause instanceof FlagError ? new UsageError(cause.message, { cause }) : cause;
  });
  const bytes = await readInput(input);
  try {
    const optimized = isText(bytes) ? await optimizeText(bytes.toString(), plan) : runPlan(bytes, plan);
    const { buffer, byteOffset, byteLength } = optimized;
    writeOutput(output, new Uint8Array(buffer, byteOffset, byteLength));
  } catch (cause) {
    throw cause instanceof SpirvError ? new InputError(`${nameOfInput(input)}: ${cause.message}`, { cause }) : cause;
  }
}
