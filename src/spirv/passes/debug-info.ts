/** Tells debug and other non-semantic instructions from those that compute. */
import { op } from '../format/grammar.ts';
import { isDebugSet, stringAt } from '../format/operands.ts';
import type { Id, Instruction, Module } from '../module.ts';

/** Instructions that every set of debug information numbers alike. */
export const debugOp = {
  InfoNone: 0,
  GlobalVariable: 18,
  Function: 20,
  Scope: 23,
  LocalVariable: 26,
  Declare: 28,
  Expression: 31,
} as const;

export const isExtended = ({ opcode }: Instruction): boolean =>
  opcode === op.ExtInst || opcode === op.ExtInstWithForwardRefsKHR;

export const isLine = ({ opcode }: Instruction): boolean => opcode === op.Line || opcode === op.NoLine;

export const isDebugInfoSet = (name: string): boolean => isDebugSet(name) && name.includes('DebugInfo');

export const isNonSemanticSet = (name: string): boolean => name.startsWith('NonSemantic.');

/** Some of a module's imported instruction sets, chosen by name. */
export class ImportedSets {
  readonly ids: ReadonlySet<Id>;

  constructor(module: Module, isChosen: (name: string) => boolean) {
    const chosen = module.imports.filter(({ operands }) => isChosen(stringAt(operands, 0)));
    this.ids = new Set(chosen.map(({ result }) => result));
  }

  /** Whether the instruction is from one of the sets, and has that number if one is given. */
  has(instruction: Instruction, number?: number): boolean {
    const { operands } = instruction;
    return isExtended(instruction) && this.ids.has(operands[0]) && (number === undefined || operands[1] === number);
  }
}

export const debugSets = (module: Module) => new ImportedSets(module, isDebugInfoSet);

/** The sets whose instructions have no bearing on what the module computes. */
export const descriptiveSets = (module: Module) => new ImportedSets(module, isDebugSet);
