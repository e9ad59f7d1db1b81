/** `polyloom scev`: prints the scalar evolution of a file of LLVM IR. */
import { IrError } from '../llvm/errors.ts';
import { isBitcode } from '../llvm/parse-module.ts';
import { reportScalarEvolution } from '../llvm/report.ts';
import { InputError } from './failures.ts';
import { nameOfInput, readInput } from './files.ts';

export async function scev(path: string): Promise<void> {
  const [name, text] = [nameOfInput(path), (await readInput(path)).toString()];
  if (isBitcode(text)) {
    const command = path === '-' ? 'llvm-dis' : `llvm-dis ${path} -o -`;
    throw new InputError(`${name} is LLVM bitcode, not text\n  help: ${command} | polyloom scev -`);
  }
  try {
    process.stdout.write(reportScalarEvolution(text, name));
  } catch (cause) {
    throw cause instanceof IrError ? new InputError(cause.message, { cause }) : cause;
  }
}
