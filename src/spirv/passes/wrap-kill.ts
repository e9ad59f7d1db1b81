/**
 * A continue construct may not hold an `OpKill`, so a function that has one cannot be inlined there. This moves each
 * such instruction into a function of its own.
 */
import { enums, op } from '../format/grammar.ts';
import { terminator } from '../format/operands.ts';
import type { BasicBlock, Id, ModulePass } from '../module.ts';
import { functionsCalledFromContinueConstructs } from './call-graph.ts';
import { debugSets, isLine } from './debug-info.ts';
import { Declarations, instruction as make } from './declarations.ts';

const isKill = (opcode: number) => opcode === op.Kill || opcode === op.TerminateInvocation;
const kills = (block: BasicBlock) => isKill(terminator(block).opcode);

export const wrapOpKill: ModulePass = (module, options) => {
  if (!module.functions.some(({ blocks }) => blocks.some(kills))) return;
  const [declarations, debug] = [new Declarations(module, options), debugSets(module)];
  const wrappers = new Map<number, Id>();

  function wrapperOf(opcode: number, voidType: Id): Id {
    let wrapper = wrappers.get(opcode);
    if (wrapper !== undefined) return wrapper;
    wrappers.set(opcode, (wrapper = declarations.freshId()));
    const type = declarations.type(op.TypeFunction, voidType);
    const definition = make(op.Function, voidType, wrapper, [enums.FunctionControl.None, type]);
    const block = { label: declarations.freshId(), instructions: [make(opcode, 0, 0, [])] };
    module.functions.push({ before: [], definition, header: [], blocks: [block] });
    return wrapper;
  }

  for (const { definition, blocks } of functionsCalledFromContinueConstructs(module)) {
    const onlyKills = ({ instructions }: BasicBlock) =>
      instructions.every((it) => isKill(it.opcode) || isLine(it) || debug.has(it));
    if (blocks.every(onlyKills)) continue;
    for (const { instructions } of blocks.filter(kills)) {
      const voidType = declarations.type(op.TypeVoid);
      const wrapper = wrapperOf(instructions.pop()!.opcode, voidType);
      instructions.push(
        make(op.FunctionCall, voidType, declarations.freshId(), [wrapper]),
        definition.type === voidType
          ? make(op.Return, 0, 0, [])
          : make(op.ReturnValue, 0, 0, [declarations.declare(op.Undef, definition.type, [])]),
      );
    }
  }
};
