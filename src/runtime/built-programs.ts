/** Loads the WebAssembly of a built pipeline. Modules that are already built rely on this. */
import { checkFormat, loadBuilt, type BuiltProgram } from './built.ts';
import type { Executable } from './executable.ts';

/** Nothing is compiled until it is first asked for. */
export function builtProgram(format: number, program: BuiltProgram): () => Executable {
  checkFormat(format);
  let loaded: Executable | undefined;
  return () => (loaded ??= loadBuilt(program));
}
