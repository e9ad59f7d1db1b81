/** Gives a no-wrap licence to the result of checked arithmetic that is only used where the check has passed. */

import { licences } from '../core/licences.ts';
import type { Block, Instruction, Value } from '../ssa/ir.ts';
import { checkedOperation } from './lower-instructions.ts';
import type { LoweredFunction } from './lower.ts';
import type { Statement } from './syntax.ts';

type Edge = readonly [from: Block, to: Block];

export function licenseCheckedArithmetic(lowered: LoweredFunction): void {
  const { flow, statements } = lowered;
  const fieldOf = (value: Value | undefined, index: number) => {
    const statement = value && statements.get(value as Instruction);
    return statement?.opcode === 'extractvalue' && statement.indices?.[0] === index
      ? lowered.definitionOf(statement.operands[0])
      : undefined;
  };
  const passed = new Map<Statement, Edge>();
  for (const block of flow.order) {
    const [call, [failed, next]] = [fieldOf(block.operands[0], 1), block.successors];
    if (call && next && next !== failed && !block.cases) passed.set(call, [block, next]);
  }
  const candidates = new Map<Value, Edge>();
  for (const instruction of passed.size > 0 ? statements.keys() : []) {
    const call = instruction.kind === 'operation' ? fieldOf(instruction, 0) : undefined;
    const [checked, edge] = [call && checkedOperation(call), call && passed.get(call)];
    if (!checked || !edge || checked.operation === 'mul') continue;
    instruction.licences = checked.signed ? licences.noSignedWrap : licences.noUnsignedWrap;
    candidates.set(instruction, edge);
  }
  const use = (value: Value, block: Block, towards?: Block) => {
    const [from, to] = candidates.get(value) ?? [];
    if (!from || !to || !flow.isReachable(block) || (block === from && towards === to)) return;
    const isOnlyEntry = to.predecessors.every((it) => it === from || !flow.isReachable(it) || flow.dominates(to, it));
    if (!isOnlyEntry || !flow.dominates(to, block)) (value as Instruction).licences = 0;
  };
  for (const block of candidates.size > 0 ? flow.order : []) {
    for (const phi of block.phis) phi.operands.forEach((operand, at) => use(operand, block.predecessors[at], block));
    for (const user of [...block.instructions, block]) for (const operand of user.operands) use(operand, block);
  }
}
