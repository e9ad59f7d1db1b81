/** Finds the uses of global variables, through the pointers that are derived from them. */
import { op } from '../format/grammar.ts';
import { forEachIdOperand, operandContext } from '../format/operands.ts';
import type { BasicBlock, Id, Instruction, Module, SpirvFunction } from '../module.ts';
import { debugSets, descriptiveSets } from './debug-info.ts';
import { isAccessChain } from './declarations.ts';

export interface Use {
  readonly instruction: Instruction;
  /** Of the pointer, among the operands. */
  readonly position: number;
  /** Whether the result is a pointer into the variable, whose uses are listed too. */
  readonly derives: boolean;
  readonly block: BasicBlock;
  readonly function_: SpirvFunction;
}

/** In the order of the file, debug information aside. A variable that a declaration refers to is left out. */
export function usesOfVariables(module: Module, variables: readonly Instruction[]): Map<Instruction, Use[]> {
  const usesByVariable = new Map(variables.map((variable): [Instruction, Use[]] => [variable, []]));
  if (variables.length === 0) return usesByVariable;
  const variableOf = new Map<Id, Instruction>(variables.map((variable) => [variable.result, variable]));
  const [context, debug, descriptive] = [operandContext(module), debugSets(module), descriptiveSets(module)];
  for (const { blocks } of module.functions)
    for (const { instructions } of blocks)
      for (const { opcode, result, operands } of instructions) {
        const variable = (isAccessChain(opcode) || opcode === op.CopyObject) && variableOf.get(operands[0]);
        if (variable) variableOf.set(result, variable);
      }
  for (const function_ of module.functions)
    for (const block of function_.blocks)
      for (const instruction of block.instructions) {
        if (debug.has(instruction)) continue;
        const visit = (position: number) => {
          const variable = variableOf.get(instruction.operands[position]);
          if (!variable) return;
          const derives = variableOf.has(instruction.result);
          usesByVariable.get(variable)!.push({ instruction, position, derives, block, function_ });
        };
        forEachIdOperand(instruction, visit, context);
      }
  for (const global of module.globals) {
    if (descriptive.has(global)) continue;
    const visit = (at: number) => {
      const variable = variableOf.get(global.operands[at]);
      if (variable) usesByVariable.delete(variable);
    };
    forEachIdOperand(global, visit, context);
  }
  return usesByVariable;
}
