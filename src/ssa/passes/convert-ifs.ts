/**
 * If-conversion. A branch over a little pure work becomes selects, and a chain of branches to one place, as `&&` and `||`
 * leave it, becomes one branch.
 */

import { operations } from '../../core/operations.ts';
import { bool, isNumeric, withLanes } from '../../core/types.ts';
import { isSpeculatable } from '../aliases.ts';
import { Builder } from '../builder.ts';
import { controlFlowOf } from '../control-flow.ts';
import { withoutValue } from '../debug-records.ts';
import { nestingOf, pruneEdges, replacePredecessor } from '../edges.ts';
import { applyReplacements, resolve, type Block, type Instruction, type SsaFunction, type Value } from '../ir.ts';
import { canJoin, isAskedToGo, isAskedToStay, isSelection, type Nesting } from '../structure.ts';
import { absorbSuccessor, moveInstructions, prepareToAbsorb } from './simplify-control-flow.ts';

/** The most instructions to run when the source would not have. */
const speculationLimit = 10;
const absorptionLimit = 4 * speculationLimit;
const slow = new Set(['sdiv', 'srem', 'floorDiv', 'frem', 'sqrt']);

const isCheap = (fn: SsaFunction, instruction: Instruction) =>
  isSpeculatable(fn, instruction) &&
  (instruction.kind !== 'operation' ||
    fn.isStructured ||
    (!operations[instruction.operation].host && !slow.has(instruction.operation)));

const isBranch = (block: Block) => block.successors.length === 2 && !block.cases;

/** The branch at the end of the builder's block, and what may be done to it. */
interface Site {
  readonly builder: Builder;
  readonly nesting: Nesting | undefined;
  readonly limit: number;
  /** The edges to such a block stay apart. */
  readonly isFixed: (target: Block) => boolean;
}

function canSpeculate({ builder, nesting, limit }: Site, block: Block): boolean {
  const owner = nesting?.ownerOf(block);
  if (block.construct || (owner && (owner !== builder.block || !isSelection(owner)))) return false;
  return (
    block.predecessors.length === 1 &&
    block.phis.length === 0 &&
    block.instructions.length <= limit &&
    block.instructions.every((it) => isCheap(builder.fn, it))
  );
}

const canSelect = (fn: SsaFunction, { phis }: Block) =>
  phis.every(({ type }) => isNumeric(type) || (fn.selectsComposites && canJoin(fn, type)));

/** One way out of a branch: through a block that can be speculated, or straight from `last` to `target`. */
interface Arm {
  readonly last: Block;
  readonly target: Block;
}

function armOf(site: Site, from: Block, side: number): Arm {
  const next = from.successors[side];
  return canSpeculate(site, next) && next.successors.length === 1 && !next.cases
    ? { last: next, target: next.successors[0] }
    : { last: from, target: next };
}

export function convertIfs(fn: SsaFunction, { limit = speculationLimit } = {}): void {
  const flow = fn.isStructured ? pruneEdges(fn) : controlFlowOf(fn);
  const nesting = nestingOf(fn, flow);
  const builder = new Builder(fn, fn.blocks[0]);
  let hasChanged = false;
  for (const block of flow.order.toReversed()) {
    if (!isBranch(block) || nesting?.isRigid(block)) continue;
    builder.block = block;
    builder.location = block.location;
    // The branches that leave a loop or go round it stay apart, so that each can be counted.
    const isFixed = (target: Block) =>
      flow.loopHeadedBy(target) !== undefined || flow.loopOf(target) !== flow.loopOf(block);
    const site = { builder, nesting, isFixed, limit: isSelection(block) && isAskedToGo(block) ? 10 * limit : limit };
    while (isBranch(block) && !(isSelection(block) && isAskedToStay(block)) && (flatten(site) || chain(site)))
      hasChanged = true;
  }
  fn.blocks = controlFlowOf(fn).order.slice();
  if (hasChanged) applyReplacements(fn);
  if (nesting) pruneEdges(fn);
}

const inEachLane = (builder: Builder, condition: Value, lanes: number): Value =>
  lanes === 1 ? condition : builder.construct(withLanes(bool, lanes), Array<Value>(lanes).fill(condition));

/** Makes two edges into `target` one, from the builder's block, choosing between their phi operands. */
function mergeEdges(builder: Builder, target: Block, ifTrue: Block, ifFalse: Block): void {
  const condition = resolve(builder.block.operands[0]);
  const [kept, dropped] = [target.predecessors.lastIndexOf(ifTrue), target.predecessors.lastIndexOf(ifFalse)];
  for (const { operands, type } of target.phis) {
    const [a, b] = [resolve(operands[kept]), resolve(operands[dropped])];
    operands[kept] = a === b ? a : builder.apply('select', inEachLane(builder, condition, type.lanes), a, b);
  }
  target.predecessors[kept] = builder.block;
  target.predecessors.splice(dropped, 1);
  for (const { operands } of target.phis) operands.splice(dropped, 1);
}

function retire(arm: Block, into: Block): void {
  if (arm === into) return;
  // What an arm says of a variable is not true when the other arm would have run.
  for (const position of [...arm.instructions, arm]) position.records &&= position.records.map(withoutValue);
  moveInstructions(arm, into);
  arm.successors = [];
}

function flatten(site: Site): boolean {
  const { builder, nesting, isFixed } = site;
  const { block } = builder;
  const [yes, no] = [armOf(site, block, 0), armOf(site, block, 1)];
  if (yes.target !== no.target || yes.last === no.last || isFixed(yes.target) || !canSelect(builder.fn, yes.target))
    return false;
  retire(yes.last, block);
  retire(no.last, block);
  mergeEdges(builder, yes.target, yes.last, no.last);
  block.operands = [];
  block.successors = [yes.target];
  if (block.construct && isSelection(block)) {
    nesting?.setOwner(block.construct.merge, undefined);
    block.construct = undefined;
  }
  // A long block could not be speculated anyway, and copying it at each branch before it would take quadratic time.
  const isShort = yes.target.predecessors.length === 1 && yes.target.instructions.length <= absorptionLimit;
  if (isShort && (!nesting || (!nesting.ownerOf(yes.target) && prepareToAbsorb(nesting, block))))
    absorbSuccessor(block, nesting);
  return true;
}

/** `if (a) { if (b) X else Y } else Y` is `if (a && b) X else Y`, and likewise with the sides exchanged. */
function chain(site: Site): boolean {
  const { builder, nesting, isFixed } = site;
  const { block } = builder;
  for (const side of [0, 1]) {
    const inner = block.successors[side];
    if (!isBranch(inner) || !canSpeculate(site, inner) || nesting?.ownerOf(inner)) continue;
    const outerArm = armOf(site, block, 1 - side);
    for (const innerSide of [0, 1]) {
      const innerArm = armOf(site, inner, innerSide);
      const { target } = outerArm;
      const onward = inner.successors[1 - innerSide];
      if (innerArm.target !== target || onward === target || isFixed(target) || !canSelect(builder.fn, target))
        continue;
      const passesMerge = [outerArm.last, innerArm.last].includes(block.construct?.merge ?? target);
      if (nesting && (!nesting.ownerOf(target) || passesMerge)) continue;
      const holds = (from: Block, taken: number) =>
        taken === 0 ? resolve(from.operands[0]) : builder.apply('not', resolve(from.operands[0]));
      for (const arm of [outerArm.last, inner, innerArm.last]) retire(arm, block);
      const goesOn = builder.apply('and', holds(block, side), holds(inner, 1 - innerSide));
      if (side === 0) mergeEdges(builder, target, innerArm.last, outerArm.last);
      else mergeEdges(builder, target, outerArm.last, innerArm.last);
      replacePredecessor(onward, inner, block);
      block.operands = [goesOn];
      block.successors = [onward, target];
      if (target.predecessors.length === 1) {
        for (const phi of target.phis) phi.replacement = phi.operands[0];
        target.phis = [];
      }
      return true;
    }
  }
  return false;
}
