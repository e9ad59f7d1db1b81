/**
 * Does once what every arm of a branch does. What both arms begin with moves up before the branch. Writes to one place that
 * end every arm, and like operations that feed one phi, move down to where the arms meet.
 */

import { rangeOfType } from '../../core/ranges.ts';
import { Aliases, isDivision } from '../aliases.ts';
import type { ControlFlow } from '../control-flow.ts';
import { mendRecords } from '../debug-records.ts';
import { pruneEdges } from '../edges.ts';
import {
  applyReplacements,
  duplicate,
  hasEffect,
  isInstruction,
  isPure,
  resolve,
  resolveOperands,
  retainInstructions,
} from '../ir.ts';
import type { Block, Instruction, SsaFunction, Value } from '../ir.ts';
import { canJoin, isConvergent } from '../structure.ts';
import { Uses } from '../uses.ts';

/** How many instructions of an arm are looked at. */
const windowSize = 64;

/** Equal for two instructions that do the same to their operands. */
function actionOf(it: Instruction): string {
  const detail =
    it.kind === 'aggregate'
      ? `${it.operation} ${it.indexes.join()}`
      : it.kind === 'operation'
        ? it.operation
        : it.kind === 'foreign'
          ? it.name
          : '';
  return `${it.kind} ${detail} ${it.type.id} ${it.licences} ${it.operands.length}`;
}

export function mergeArms(fn: SsaFunction): void {
  const flow = pruneEdges(fn);
  if (flow.order.length === 1) return;
  const aliases = new Aliases(fn, flow);
  const hoisted = flow.order.toReversed().filter((block) => hoistCommon(block, aliases));
  if (hoisted.length > 0) applyReplacements(fn);
  const sinker = new Sinker(fn, flow, aliases);
  const sunk = flow.order.filter((block) => sinker.sinkInto(block));
  if (sunk.length > 0) applyReplacements(fn);
  if (hoisted.length + sunk.length > 0) mendRecords(fn);
}

/** The instructions near the top of an arm that could as well come first, as far as memory and effects go. */
function movable(arm: Block, aliases: Aliases): Instruction[] {
  let isClean = true;
  return arm.instructions.slice(0, windowSize).filter((it) => {
    isClean &&= !hasEffect(it);
    return isPure(it) || (it.kind === 'read' && !isConvergent(it) && (isClean || aliases.isReadOnly(it.operands[0])));
  });
}

function hoistCommon(block: Block, aliases: Aliases): boolean {
  const arms = block.successors;
  if (arms.length !== 2 || arms.some((arm) => arm.predecessors.length > 1 || arm.phis.length > 0)) return false;
  const keyOf = (it: Instruction) => `${actionOf(it)} ${it.operands.map((operand) => resolve(operand).id).join()}`;
  const [first, second] = arms.map((arm) => movable(arm, aliases));
  const twins = new Map<string, Instruction>();
  const note = (it: Instruction) => it.replacement ?? twins.set(keyOf(it), it);
  second.forEach(note);
  const moved = first.filter((it) => {
    const twin = it.replacement ? undefined : twins.get(keyOf(it));
    if (!twin || twin.replacement) return false;
    twin.replacement = it;
    it.block = block;
    second.filter(({ operands }) => operands.includes(twin)).forEach(note);
    return true;
  });
  if (moved.length === 0) return false;
  retainInstructions(arms[0], (it) => it.block === arms[0]);
  for (const it of moved) block.instructions.push(it);
  return true;
}

class Sinker {
  private readonly fn: SsaFunction;
  private readonly flow: ControlFlow;
  private readonly aliases: Aliases;
  private readonly uses: Uses;

  constructor(fn: SsaFunction, flow: ControlFlow, aliases: Aliases) {
    this.fn = fn;
    this.flow = flow;
    this.aliases = aliases;
    this.uses = new Uses(fn);
  }

  sinkInto(block: Block): boolean {
    const { predecessors, phis } = block;
    if (predecessors.length < 2 || this.flow.loopHeadedBy(block)) return false;
    /** In reverse. */
    const sunk: Instruction[] = [];
    if (predecessors.every((from) => from.successors.length === 1)) this.sinkWrites(block, sunk);
    // The list grows as operations sink, and their operands are tried in turn.
    for (const phi of phis) {
      resolveOperands(phi);
      const parts = phi.operands.filter(isInstruction);
      const isOwn = (it: Instruction) => isPure(it) && this.uses.countOf(it) === 1;
      if (parts.length < predecessors.length || !parts.every(isOwn)) continue;
      phi.replacement = this.merge(block, parts);
      if (phi.replacement && isInstruction(phi.replacement)) sunk.push(phi.replacement);
    }
    if (sunk.length === 0) return false;
    block.instructions = sunk.toReversed().concat(block.instructions);
    return true;
  }

  private sinkWrites(block: Block, sunk: Instruction[]): void {
    const lastWrite = ({ instructions }: Block) => {
      const last = instructions.slice(-windowSize).findLast((it) => !isPure(it) && !this.readsConstant(it));
      return last?.kind === 'write' && !isConvergent(last) ? [last] : [];
    };
    for (let count = 0; count < windowSize; count++) {
      const writes = block.predecessors.flatMap(lastWrite);
      const merged = writes.length === block.predecessors.length && this.merge(block, writes);
      if (!merged) return;
      sunk.push(merged);
      for (const write of writes) retainInstructions(write.block, (it) => it !== write);
    }
  }

  private readsConstant(it: Instruction): boolean {
    return it.kind === 'read' && this.aliases.isReadOnly(it.operands[0]);
  }

  /** One instruction in `block` for one from each predecessor, if they differ in one operand at most, which a phi joins. */
  private merge(block: Block, parts: readonly Instruction[]): Instruction | undefined {
    const [first] = parts;
    const action = actionOf(first);
    if (!canJoin(this.fn, first.type) || parts.some((it) => actionOf(it) !== action)) return undefined;
    parts.forEach(resolveOperands);
    const columns = first.operands.map((_, at) => parts.map(({ operands }) => operands[at]));
    const differing = columns.filter((column) => column.some((value) => value !== column[0]));
    const [column] = differing;
    if (differing.length > 1) return undefined;
    // Some operands of accesses and foreign instructions have to be constants, and a division by one is far cheaper.
    const needsConstants = first.kind === 'foreign' || first.kind === 'access' || isDivision(first);
    const fits = (value: Value) => value.type === column[0].type && !(needsConstants && !isInstruction(value));
    if (column && !(column.every(fits) && canJoin(this.fn, column[0].type))) return undefined;
    const isLocal = (value: Value) => isInstruction(value) && value.block === block;
    if (columns.some((it) => it.some(isLocal))) return undefined;
    const operands = columns.map((it) => (it === column ? this.fn.addPhi(block, 'either', it[0].type, it) : it[0]));
    const merged = duplicate(this.fn, block, first, operands);
    merged.range = rangeOfType(merged.type);
    return merged;
  }
}
