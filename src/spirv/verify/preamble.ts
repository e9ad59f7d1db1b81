/** Checks the sections before the types: what entry points, names and decorations refer to. */
import { enums, op } from '../format/grammar.ts';
import { sizeOfString } from '../format/operands.ts';
import type { Id, Instruction, Module } from '../module.ts';
import { fail } from './fault.ts';
import type { Ids } from './ids.ts';

function member(ids: Ids, struct: Id, index: number): void {
  const { length } = ids.madeBy(struct, op.TypeStruct).operands;
  if (index >= length) fail(`the member ${index} is out of range: %${struct} has ${length}`);
}

function entryPoint(ids: Ids, operands: readonly number[]): void {
  ids.madeBy(operands[1], op.Function);
  for (const id of operands.slice(2 + sizeOfString(operands, 2))) {
    const { instruction, owner } = ids.get(id);
    if (owner || (instruction.opcode !== op.Variable && instruction.opcode !== op.UntypedVariableKHR))
      fail(`%${id} is in the interface, but is not a global variable`);
  }
}

const specializable = [op.SpecConstant, op.SpecConstantTrue, op.SpecConstantFalse, op.DecorationGroup];

export function checkReferences(ids: Ids, { opcode, operands }: Instruction): void {
  const [first, second] = operands;
  switch (opcode) {
    case op.EntryPoint:
      return entryPoint(ids, operands);
    case op.ExecutionMode:
    case op.ExecutionModeId:
      ids.madeBy(first, op.Function);
      return;
    case op.MemberName:
    case op.MemberDecorate:
      return member(ids, first, second);
    case op.Decorate:
      if (second === enums.Decoration.SpecId && !specializable.includes(ids.get(first).instruction.opcode))
        fail(`%${first} has a SpecId, but is not a scalar specialization constant`);
      return;
    case op.GroupDecorate:
      ids.madeBy(first, op.DecorationGroup);
      return;
    case op.GroupMemberDecorate:
      ids.madeBy(first, op.DecorationGroup);
      for (let at = 1; at < operands.length; at += 2) member(ids, operands[at], operands[at + 1]);
  }
}

/** What a file lacks if it was cut off between two of its first instructions. */
export function checkCompleteness({ model, entryPoints, capabilities }: Module): void {
  const models = model.filter(({ opcode }) => opcode === op.MemoryModel);
  if (models.length === 0) fail('the module has no OpMemoryModel: is the file truncated?');
  if (models.length > 1) fail('a module has only one', models[1]);
  if (entryPoints.length === 0 && !capabilities.some(({ operands }) => operands.at(-1) === enums.Capability.Linkage))
    fail('the module has neither an OpEntryPoint nor the Linkage capability: is the file truncated?');
}
