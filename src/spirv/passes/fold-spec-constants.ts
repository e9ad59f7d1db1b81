/** Turns specialization constants that depend only on ordinary constants into ordinary constants. */
import { op } from '../format/grammar.ts';
import { forEachIdOperand } from '../format/operands.ts';
import { ConstantFolder } from '../lift/fold.ts';
import type { Id, Instruction, ModulePass } from '../module.ts';
import { Decorations } from './decorations.ts';
import { mergeDeclarations } from './editing.ts';

const isOrdinary = (opcode: number) => opcode >= op.ConstantTrue && opcode <= op.ConstantNull;

/** Each keeps its id, and with that its name and decorations. */
export const foldSpecConstants: ModulePass = (module, options) => {
  const { globals } = module;
  const decorations = new Decorations(module);
  const known = new Map<Id, Instruction>();
  const twins = new Map<Id, Id>();
  // The section is built anew, so that the constants which the folder appends come before their users.
  module.globals = [];
  const folder = new ConstantFolder(module, options);

  function fold(constant: Instruction): void {
    const [firstNewId, firstNewPosition] = [module.bound, module.globals.length];
    const id = folder.fold(constant.operands[0], constant.type, constant.operands.slice(1));
    for (const made of module.globals.slice(firstNewPosition)) known.set(made.result, made);
    const value = known.get(id ?? 0);
    if (!value) return;
    constant.opcode = value.opcode;
    constant.operands = value.operands.slice();
    if (value.result >= firstNewId && decorations.of(constant.result).length === 0)
      twins.set(value.result, constant.result);
  }

  for (const global of globals) {
    if (global.opcode === op.SpecConstantOp || global.opcode === op.SpecConstantComposite) {
      let isFixed = true;
      forEachIdOperand(global, (at) => (isFixed &&= known.has(global.operands[at])));
      if (isFixed && global.opcode === op.SpecConstantOp) fold(global);
      else if (isFixed) global.opcode = op.ConstantComposite;
    }
    if (isOrdinary(global.opcode)) known.set(global.result, global);
    module.globals.push(global);
  }
  mergeDeclarations(module, twins);
};
