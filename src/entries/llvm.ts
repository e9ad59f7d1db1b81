/** `polyloom/llvm`: analyses of textual LLVM IR. */
import { reportScalarEvolution } from '../llvm/report.ts';

/**
 * What `opt -passes='print<scalar-evolution>'` prints for a module. Malformed IR throws a `SyntaxError` with a code
 * frame in its message, and with `line` and `column`.
 */
export function printScalarEvolution(llvmIr: string): string {
  if (typeof llvmIr !== 'string') throw new TypeError('printScalarEvolution takes LLVM IR as a string');
  return reportScalarEvolution(llvmIr, '<input>');
}
