/**
 * Loop-invariant code motion. What is pure goes straight to the outermost preheader that its operands allow. A load or
 * an assertion moves only from a header, which runs whenever its loop is entered. A bound such as `starts[row + 1]` then
 * no longer keeps the loop from being counted.
 */

import { Aliases, includesRegion, isSpeculatable, placeOf } from '../aliases.ts';
import { controlFlowOf, headerEdges, isDefinedIn, type ControlFlow, type Loop } from '../control-flow.ts';
import { normalizeLoops } from '../edges.ts';
import { isPure, retainInstructions, type Block, type Instruction, type SsaFunction } from '../ir.ts';

/** The most headers that one instruction climbs through. */
const climbLimit = 64;

export function hoistInvariants(fn: SsaFunction): void {
  hoist(fn, normalizeLoops(fn), true);
}

/** Adds no block and takes nothing from a loop's body, which for kernels is the business of the loop IR. */
export function hoistFromHeaders(fn: SsaFunction): void {
  hoist(fn, controlFlowOf(fn), false);
}

function preheaderOf(loop: Loop): Block | undefined {
  const edges = headerEdges(loop);
  const block = edges && loop.header.predecessors[edges.entry];
  return block?.successors.length === 1 ? block : undefined;
}

const isSafeRead = (it: Instruction) => it.kind === 'read' && placeOf(it.operands[0]) !== undefined;

const mayNotReturn = (it: Instruction) => it.kind === 'call' || (it.kind === 'foreign' && it.mayNotReturn);

function hoist(fn: SsaFunction, flow: ControlFlow, speculates: boolean): void {
  if (flow.loops.length === 0) return;
  const aliases = new Aliases(fn, flow);
  /** The blocks in which, so far, an assertion stays, and those in which something stays that may not return. */
  const [guarded, stopping] = [new Set<Block>(), new Set<Block>()];
  const isInvariant = (it: Instruction, loop: Loop) =>
    !it.operands.some((operand) => isDefinedIn(operand, loop)) &&
    !((it.kind === 'load' || it.kind === 'read') && includesRegion(aliases.writtenIn(loop), aliases.regionOf(it)));

  const canLeave = (it: Instruction, header: Block): boolean => {
    if (it.kind === 'load' || it.kind === 'read') return !guarded.has(header) && !stopping.has(header);
    return it.kind === 'assert' ? !stopping.has(header) : isPure(it);
  };
  const climb = (it: Instruction): Block => {
    let { block } = it;
    for (let steps = 0; steps < climbLimit; steps++) {
      const loop = flow.loopHeadedBy(block);
      const preheader = loop && canLeave(it, block) && isInvariant(it, loop) && preheaderOf(loop);
      if (!preheader) break;
      block = preheader;
    }
    return block;
  };

  /** The loops around the current block, outermost first. */
  const nest: Loop[] = [];
  const leap = (it: Instruction): Block => {
    let [low, high] = [0, nest.length - 1];
    if (!isInvariant(it, nest[high])) return it.block;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isInvariant(it, nest[middle])) high = middle;
      else low = middle + 1;
    }
    return preheaderOf(nest[low]) ?? it.block;
  };

  for (const block of flow.order) {
    const innermost = flow.loopOf(block);
    if (!innermost) continue;
    nest.length = innermost.depth + 1;
    for (let loop: Loop | undefined = innermost; loop && nest[loop.depth] !== loop; loop = loop.parent)
      nest[loop.depth] = loop;
    for (const it of block.instructions) {
      it.block = speculates && (isSpeculatable(fn, it) || isSafeRead(it)) ? leap(it) : climb(it);
      if (it.kind === 'assert') guarded.add(it.block);
      if (mayNotReturn(it)) stopping.add(it.block);
    }
    const moved = block.instructions.filter((it) => it.block !== block);
    if (moved.length > 0) retainInstructions(block, (it) => it.block === block);
    for (const it of moved) append(it.block, it);
  }
}

function append(block: Block, instruction: Instruction): void {
  if (block.records) instruction.records = block.records.splice(0);
  block.instructions.push(instruction);
}
