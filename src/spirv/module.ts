/** A SPIR-V module as its file has it, cut into sections, functions and blocks. Passes change it in place. */

export type Id = number;

export interface Instruction {
  opcode: number;
  /** 0 if it has none, as for `result`. */
  type: Id;
  result: Id;
  /** The words after those two. */
  operands: number[];
}

export interface BasicBlock {
  label: Id;
  /** All after the label, with any merge instruction and the terminator. */
  instructions: Instruction[];
}

export interface SpirvFunction {
  /** Lines and non-semantic instructions between the function before and this one. */
  before: Instruction[];
  definition: Instruction;
  /** The parameters, and any lines and non-semantic instructions among them. */
  header: Instruction[];
  /** None in a declaration. */
  blocks: BasicBlock[];
}

export interface Module {
  version: number;
  generator: number;
  /** Every id is below it. It comes from the file, so it must never size an allocation. */
  bound: number;
  capabilities: Instruction[];
  extensions: Instruction[];
  imports: Instruction[];
  /** The memory model, and the sampler addressing mode if there is one. */
  model: Instruction[];
  entryPoints: Instruction[];
  executionModes: Instruction[];
  /** Strings, sources, names and processes. */
  debug: Instruction[];
  annotations: Instruction[];
  /** Types, constants, global variables, undefs, lines and non-semantic instructions. */
  globals: Instruction[];
  functions: SpirvFunction[];
  /** Non-semantic instructions after the last function. */
  trailer: Instruction[];
}

/** The module cannot be read, or a pass cannot take it. The message names the cause and the place. */
export class SpirvError extends Error {
  override readonly name = 'SpirvError';
}

/** What the command line tells every pass. */
export interface PassOptions {
  readonly maxIdBound: number;
  readonly preserveBindings: boolean;
  readonly preserveInterface: boolean;
  readonly preserveSpecConstants: boolean;
}

export type ModulePass = (module: Module, options: PassOptions) => void;

export function freshId(module: Module, { maxIdBound }: Pick<PassOptions, 'maxIdBound'>): Id {
  if (module.bound >= maxIdBound)
    throw new SpirvError(`the module needs more ids than the bound of ${maxIdBound} allows; try --compact-ids first`);
  return module.bound++;
}
