/** Shortens a vertex shader's input arrays to the last element that it reads. Later stages have a stage to match. */
import { enums, op } from '../format/grammar.ts';
import type { Instruction, ModulePass } from '../module.ts';
import { Declarations, instruction as make, isAccessChain } from './declarations.ts';
import { type Use, usesOfVariables } from './variable-uses.ts';

const { ExecutionModel, StorageClass } = enums;

function elementsRead(variable: Instruction, uses: readonly Use[], declarations: Declarations): number {
  let count = 1;
  for (const { instruction, position } of uses) {
    const { opcode, operands } = instruction;
    if (operands[position] !== variable.result) continue;
    const index = isAccessChain(opcode) ? declarations.integerOf(operands[1]) : undefined;
    count = Math.max(count, Number(index ?? Infinity) + 1);
  }
  return count;
}

export const eliminateDeadInputComponents: ModulePass = (module, options) => {
  if (options.preserveInterface || module.entryPoints.some(({ operands }) => operands[0] !== ExecutionModel.Vertex))
    return;
  const declarations = new Declarations(module, options);
  const { decorations } = declarations;
  const arrayOf = ({ type }: Instruction) => declarations.get(declarations.pointeeOf(type));
  const inputs = module.globals.filter(
    (global) =>
      global.opcode === op.Variable &&
      global.operands[0] === StorageClass.Input &&
      arrayOf(global)?.opcode === op.TypeArray &&
      decorations.builtInOf(global.result) === undefined,
  );
  const usesByInput = usesOfVariables(module, inputs);
  // The new types go just before the variable, which debug information further on may refer to.
  module.globals = module.globals.flatMap((variable) => {
    const uses = usesByInput.get(variable);
    if (!uses) return variable;
    const [element, oldLength] = arrayOf(variable)!.operands;
    const count = elementsRead(variable, uses, declarations);
    if (count >= (declarations.integerOf(oldLength) ?? 0)) return variable;
    const { type, operands } = declarations.get(oldLength)!;
    const length = make(op.Constant, type, declarations.freshId(), operands.with(0, count));
    const array = make(op.TypeArray, 0, declarations.freshId(), [element, length.result]);
    const pointer = make(op.TypePointer, 0, declarations.freshId(), [StorageClass.Input, array.result]);
    variable.type = pointer.result;
    return [length, array, pointer, variable];
  });
};
