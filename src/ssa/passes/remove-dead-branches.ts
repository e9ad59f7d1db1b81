/**
 * Aggressive dead-code elimination (Cytron et al., "Efficiently Computing Static Single Assignment Form and the Control
 * Dependence Graph"). Branches, and writes to private variables, are dead too until something live depends on them.
 */

import { Aliases } from '../aliases.ts';
import { ControlFlow } from '../control-flow.ts';
import { mendRecords } from '../debug-records.ts';
import { DominatorTree, Frontiers } from '../dominators.ts';
import { makeJump, pruneEdges } from '../edges.ts';
import { hasEffect, isInstruction, retainInstructions, type Block, type Instruction, type SsaFunction } from '../ir.ts';

/** Node 0 is the exit, and a block's node is its position plus 1. A block that reaches no return leads to the exit itself. */
function postDominators(flow: ControlFlow): { tree: DominatorTree; ends: Block[] } {
  const returning = new Set(flow.order.filter((block) => block.successors.length === 0));
  for (const block of returning) for (const from of block.predecessors) returning.add(from);
  const ends = flow.order.filter((block) => block.successors.length === 0 || !returning.has(block));
  const nodes = (blocks: readonly Block[]) => blocks.map((block) => flow.position(block) + 1);
  return { tree: new DominatorTree([nodes(ends), ...flow.order.map((block) => nodes(block.predecessors))]), ends };
}

/** A loop that does nothing stays, since it may never end, unless the source promises that `loopsEnd`. */
export function removeDeadBranches(fn: SsaFunction, { loopsEnd = false } = {}): void {
  pruneEdges(fn);
  const flow = new ControlFlow(fn);
  const { tree, ends } = postDominators(flow);
  const controllers = new Frontiers(tree);
  const aliases = new Aliases(flow);
  /** A block stands for its terminator. */
  const live = new Set<Instruction | Block>(ends);
  const privateWrites = new Map<Instruction, Instruction[]>();
  for (const block of flow.order) {
    if (!loopsEnd && block.successors.some((next) => flow.position(next) <= flow.position(block))) live.add(block);
    for (const it of block.instructions.filter(hasEffect)) {
      const variable = it.kind === 'write' && aliases.privateVariable(it.operands[0]);
      if (!variable) live.add(it);
      else if (!privateWrites.get(variable)?.push(it)) privateWrites.set(variable, [it]);
    }
  }
  const needed = new Set<Block>();
  for (const item of live) {
    for (const operand of item.operands) if (isInstruction(operand)) live.add(operand);
    const block = 'kind' in item ? item.block : item;
    if (!needed.has(block))
      for (const node of controllers.take(flow.position(block) + 1)) live.add(flow.order[node - 1]);
    needed.add(block);
    if (!('kind' in item)) continue;
    if (item.kind === 'phi') for (const from of block.predecessors) live.add(from);
    for (const write of privateWrites.get(item) ?? []) live.add(write);
  }
  for (const block of flow.order) {
    block.phis = block.phis.filter((phi) => live.has(phi));
    retainInstructions(block, (it) => live.has(it));
    if (live.has(block) || block.operands.length === 0) continue;
    // The target has no live phi, or this branch would decide its value and be live.
    const target = flow.order[tree.parents[flow.position(block) + 1] - 1];
    makeJump(block, target);
    target.predecessors.push(block);
  }
  pruneEdges(fn);
  mendRecords(fn);
}
