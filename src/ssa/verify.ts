/** Checks the invariants of SSA form: edges agree at both ends, definitions dominate their uses, and types agree. */

import { InternalError } from '../core/diagnostics.ts';
import { isWellTyped } from '../core/operations.ts';
import { bool, index } from '../core/types.ts';
import { ControlFlow } from './control-flow.ts';
import { isInstruction, type Block, type Instruction, type SsaFunction, type Value } from './ir.ts';

function hasRightTypes(instruction: Instruction): boolean {
  const types = instruction.operands.map((operand) => operand.type);
  switch (instruction.kind) {
    case 'operation':
      return isWellTyped(instruction.operation, types, instruction.type);
    case 'phi':
      return types.length === instruction.block.predecessors.length && types.every((type) => type === instruction.type);
    case 'load':
      return types[0] === index && types[1] === bool && instruction.type === instruction.buffer.element;
    case 'store':
      return types[0] === index && types[1] === instruction.buffer.element;
    case 'assert':
      return types[0] === bool;
    case 'random':
      return types.length === 0;
  }
}

export function verify(fn: SsaFunction, stage: string): void {
  const flow = new ControlFlow(fn);
  const fail = (problem: string) => new InternalError(`after ${stage}: ${problem}`);
  const positions = new Map<Value, number>();
  for (const block of flow.order) [...block.phis, ...block.instructions].forEach((it, at) => positions.set(it, at));
  const use = (value: Value, block: Block, before: number) => {
    if (!isInstruction(value)) return;
    const position = positions.get(value);
    if (position === undefined) throw fail(`%${value.id} is used but is in no block`);
    if (value.block === block ? position >= before : !flow.dominates(value.block, block))
      throw fail(`%${value.id} does not dominate a use`);
  };
  for (const block of flow.order) {
    const agree =
      block.successors.every((next) => next.predecessors.includes(block)) &&
      block.predecessors.every((from) => from.successors.includes(block));
    if (!agree) throw fail(`the edges of block ${block.id} disagree`);
    if (block.successors.length === 2 && block.operands[0]?.type !== bool)
      throw fail(`block ${block.id} has no condition`);
    for (const operand of block.operands) use(operand, block, Infinity);
    [...block.phis, ...block.instructions].forEach((instruction, at) => {
      if (instruction.block !== block) throw fail(`%${instruction.id} names the wrong block`);
      if (!hasRightTypes(instruction)) throw fail(`the types of %${instruction.id} disagree`);
      instruction.operands.forEach((operand, which) => {
        if (instruction.kind === 'phi') use(operand, block.predecessors[which], Infinity);
        else use(operand, block, at);
      });
    });
  }
}
