/** Checks the invariants of SSA form: edges agree at both ends, definitions dominate their uses, and types agree. */

import { isWellTypedAggregate } from '../core/aggregates.ts';
import { InternalError } from '../core/diagnostics.ts';
import { isWellTyped } from '../core/operations.ts';
import { bool, index, type Type } from '../core/types.ts';
import { ControlFlow } from './control-flow.ts';
import { isInstruction, type Block, type Instruction, type SsaFunction, type Value } from './ir.ts';
import { structureProblem } from './verify-structure.ts';

const isInteger = (type: Type) => (type.kind === 'int' || type.kind === 'index') && type.lanes === 1;

function hasRightTypes(instruction: Instruction): boolean {
  const types = instruction.operands.map((operand) => operand.type);
  switch (instruction.kind) {
    case 'operation':
      return isWellTyped(instruction.operation, types, instruction.type);
    case 'aggregate':
      return isWellTypedAggregate(instruction.operation, types, instruction.type, instruction.indexes);
    case 'phi':
      return types.length === instruction.block.predecessors.length && types.every((type) => type === instruction.type);
    case 'load':
      return types[0] === index && types[1] === bool && instruction.type === instruction.buffer.element;
    case 'store':
      return types[0] === index && types[1] === instruction.buffer.element;
    case 'assert':
      return types[0] === bool;
    case 'offset':
      return types[0] === instruction.type && types[0].kind === 'pointer' && types[1].bits === types[0].bits;
    case 'variable':
      return types.length === 0 && instruction.type.kind === 'pointer';
    case 'access':
      return types[0]?.kind === 'pointer' && instruction.type.kind === 'pointer' && types.slice(1).every(isInteger);
    case 'read':
      return types.length === 1 && types[0].kind === 'pointer';
    case 'write':
      return types.length === 2 && types[0].kind === 'pointer';
    case 'call': {
      const { parameters } = instruction.callee;
      return types.length === parameters.length && parameters.every(({ type }, at) => type === types[at]);
    }
    case 'foreign':
      return true;
    case 'random':
      return types.length === 0;
  }
}

function terminatorProblem({ successors, operands, cases }: Block): string | undefined {
  if (!cases) {
    if (successors.length > 2) return 'has no cases';
    return successors.length === 2 && operands[0]?.type !== bool ? 'has no condition' : undefined;
  }
  if (operands.length !== 1 || !isInteger(operands[0].type)) return 'has no integer to switch on';
  return new Set(cases).size === cases.length && cases.length === successors.length - 1
    ? undefined
    : 'needs one distinct case for each successor but the first';
}

/** A block that has an edge which the other end lacks, or has less often. */
function blockWithOddEdge(flow: ControlFlow): Block | undefined {
  const sources = new Map(flow.order.map((block): [Block, number[]] => [block, []]));
  for (const block of flow.order) for (const next of block.successors) sources.get(next)?.push(flow.position(block));
  return flow.order.find((block) => {
    const listed = block.predecessors.filter((from) => flow.isReachable(from)).map((from) => flow.position(from));
    if (listed.toSorted((a, b) => a - b).join() !== sources.get(block)?.join()) return true;
    return block.predecessors.some((from) => !flow.isReachable(from) && !from.successors.includes(block));
  });
}

/** Passes take two edges between the same blocks for one, so a phi must not tell them apart. */
function hasAmbiguousPhi({ predecessors, phis }: Block): boolean {
  const lastEdges = new Map(predecessors.map((from, at) => [from, at]));
  return phis.some(({ operands }) =>
    predecessors.some((from, at) => operands[at] !== operands[lastEdges.get(from) ?? at]),
  );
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
  const odd = blockWithOddEdge(flow);
  if (odd) throw fail(`the edges of block ${odd.id} disagree`);
  const unstructured = fn.isStructured && structureProblem(fn, flow);
  if (unstructured) throw fail(unstructured);
  for (const block of flow.order) {
    const problem = hasAmbiguousPhi(block) ? 'has a phi with two values for one predecessor' : terminatorProblem(block);
    if (problem) throw fail(`block ${block.id} ${problem}`);
    for (const { value } of block.records ?? []) if (value) use(value, block, Infinity);
    for (const operand of block.operands) use(operand, block, Infinity);
    [...block.phis, ...block.instructions].forEach((instruction, at) => {
      if (instruction.block !== block) throw fail(`%${instruction.id} names the wrong block`);
      if (!hasRightTypes(instruction)) throw fail(`the types of %${instruction.id} disagree`);
      if (instruction.kind === 'variable' && block !== fn.blocks[0])
        throw fail(`%${instruction.id} is not in the entry block`);
      for (const { value } of instruction.records ?? []) if (value) use(value, block, at);
      instruction.operands.forEach((operand, which) => {
        if (instruction.kind !== 'phi') use(operand, block, at);
        else if (flow.isReachable(block.predecessors[which])) use(operand, block.predecessors[which], Infinity);
      });
    });
  }
}
