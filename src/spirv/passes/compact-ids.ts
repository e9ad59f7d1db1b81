/** Numbers the ids from 1 without gaps, in the order in which the file first mentions them. */
import { operandContext, forEachIdOperand, sections } from '../format/operands.ts';
import type { Id, Instruction, Module } from '../module.ts';

export function compactIds(module: Module): void {
  const context = operandContext(module);
  const newIds = new Map<Id, Id>();
  const renumbered = (id: Id): Id => {
    let newId = newIds.get(id);
    if (newId === undefined) newIds.set(id, (newId = newIds.size + 1));
    return newId;
  };
  const renumber = (instruction: Instruction) => {
    const { type, result, operands } = instruction;
    if (type !== 0) instruction.type = renumbered(type);
    if (result !== 0) instruction.result = renumbered(result);
    forEachIdOperand(instruction, (at) => (operands[at] = renumbered(operands[at])), context);
  };
  for (const section of sections) module[section].forEach(renumber);
  for (const { before, definition, header, blocks } of module.functions) {
    before.concat(definition, header).forEach(renumber);
    for (const block of blocks) {
      block.label = renumbered(block.label);
      block.instructions.forEach(renumber);
    }
  }
  module.trailer.forEach(renumber);
  module.bound = newIds.size + 1;
}
