/** Passes values through variables while edges change, so that SSA construction then joins what reaches each use. */

import { bool, pointerTo } from '../core/types.ts';
import type { Variable } from './aliases.ts';
import type { ControlFlow } from './control-flow.ts';
import { rewriteInstructions } from './debug-records.ts';
import { duplicate, isInstruction, isPure, makeInstruction } from './ir.ts';
import type { Block, Instruction, SsaFunction, Value } from './ir.ts';
import { canJoin } from './structure.ts';
import { addTo, IdMap } from './tables.ts';

/** The longest chain of instructions that is made again at one use. */
const remakeLimit = 16;

/** A pointer, or an image or sampler that is read from its descriptor, is the same wherever it is made. */
const canRemake = (it: Instruction): boolean =>
  isPure(it) ||
  (it.kind === 'foreign' && it.effects === 'none') ||
  (it.kind === 'read' && it.operands[0].type.storageClass === 'UniformConstant');

/** Takes the uses, in a block, for which `escapes` holds. What no phi may join is made again at the use instead. */
export function demoteEscapes(
  fn: SsaFunction,
  flow: ControlFlow,
  escapes: (value: Instruction, block: Block) => boolean,
): Variable[] {
  const [entry] = fn.blocks;
  const variables: Variable[] = [];
  const variableOf = new IdMap<Instruction, Variable>(fn.valueCount);
  const readsBefore = new IdMap<Instruction, Instruction[]>(fn.valueCount);
  const readsAtEnd = new IdMap<Block, Instruction[]>(fn.blockCount);
  const touched = new Set<Block>();
  const declare = (value: Instruction): Variable => {
    const action = { kind: 'variable', name: value.kind === 'phi' ? value.name : 'exit', held: value.type } as const;
    const variable = makeInstruction(fn, entry, value.location, action, pointerTo(value.type), []);
    variableOf.set(value, variable);
    variables.push(variable);
    return variable;
  };
  /** The use is in `block`: by `user`, or else at its end. */
  const reroute = (operands: Value[], at: number, block: Block, user?: Instruction, depth = 0): void => {
    const value = operands[at];
    if (!isInstruction(value) || value.block === block || !escapes(value, block)) return;
    let stand: Instruction;
    if (!canJoin(fn, value.type) && canRemake(value) && depth < remakeLimit) {
      stand = duplicate(fn, block, value, value.operands.slice());
      for (let which = 0; which < stand.operands.length; which++)
        reroute(stand.operands, which, block, user, depth + 1);
    } else {
      const variable = variableOf.get(value) ?? declare(value);
      stand = makeInstruction(fn, block, (user ?? block).location, { kind: 'read' }, value.type, [variable]);
    }
    if (user) addTo(readsBefore, user, stand);
    else addTo(readsAtEnd, block, stand);
    touched.add(block).add(value.block);
    operands[at] = stand;
  };
  for (const block of flow.order) {
    for (const { operands } of block.phis)
      for (let at = 0; at < operands.length; at++) reroute(operands, at, block.predecessors[at]);
    for (const it of block.instructions)
      for (let at = 0; at < it.operands.length; at++) reroute(it.operands, at, block, it);
    for (let at = 0; at < block.operands.length; at++) reroute(block.operands, at, block);
  }
  const addWrite = (value: Instruction, list: Instruction[]): void => {
    const variable = variableOf.get(value);
    if (variable)
      list.push(makeInstruction(fn, value.block, value.location, { kind: 'write' }, bool, [variable, value]));
  };
  const surround = (it: Instruction, list: Instruction[]): void => {
    readsBefore.get(it)?.forEach((read) => list.push(read));
    list.push(it);
    addWrite(it, list);
  };
  for (const block of touched) {
    rewriteInstructions(block, surround);
    const writes: Instruction[] = [];
    for (const phi of block.phis) addWrite(phi, writes);
    block.instructions = writes.concat(block.instructions, readsAtEnd.get(block) ?? []);
  }
  entry.instructions = [...variables, ...entry.instructions];
  return variables;
}
