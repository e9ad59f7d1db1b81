/**
 * An instruction that breaks its no-wrap licence only gives poison. Expressions are shared, so one may take the flag only
 * if that poison would make the program undefined wherever the expression has a meaning.
 */

import type { Loop } from '../ssa/control-flow.ts';
import { isInstruction, type Block, type Instruction, type Value } from '../ssa/ir.ts';
import { containsPart, type Scev } from './expression.ts';
import { isNonZero } from './ranges.ts';
import type { ScalarEvolution, Source } from './scalar-evolution.ts';

const scanLimit = 32;

/** The point before an instruction. Position -1 is the start of the block, with its phis. */
interface Point {
  readonly block: Block;
  readonly at: number;
}

type Strictness = Pick<Source, 'strictOperandsOf' | 'isWritten'>;

const goesOn = (instruction: Instruction) => instruction.kind !== 'foreign' || !instruction.mayNotReturn;

function passesPoison(user: Instruction, isPoison: (value: Value) => boolean): boolean {
  if (user.kind === 'operation' && user.operation === 'select') return isPoison(user.operands[0]);
  return (user.kind === 'operation' || user.kind === 'offset') && user.operands.some(isPoison);
}

function isUndefinedOn(source: Strictness, user: Instruction, isPoison: (value: Value) => boolean): boolean {
  const divides = user.kind === 'operation' && ['udiv', 'sdiv', 'urem', 'srem'].includes(user.operation);
  return divides ? isPoison(user.operands[1]) : source.strictOperandsOf(user).some(isPoison);
}

const branchesOn = (block: Block, isPoison: (value: Value) => boolean) =>
  block.successors.length > 1 && block.operands.some(isPoison);

/** Whether the program is certain to become undefined soon after the value is poison. */
export function poisonIsFatal(source: Strictness, value: Value, after: Point): boolean {
  const poisoned = new Set([value]);
  const isPoison = (it: Value) => poisoned.has(it);
  const visited = new Set<Block>();
  let budget = scanLimit;
  for (let { block, at } = after; !visited.has(block); [block] = block.successors, at = 0) {
    for (visited.add(block); at < block.instructions.length; at++) {
      const user = block.instructions[at];
      if (source.isWritten(user) && --budget <= 0) return false;
      if (isUndefinedOn(source, user, isPoison)) return true;
      if (!goesOn(user)) return false;
      if (passesPoison(user, isPoison)) poisoned.add(user);
    }
    if (--budget <= 0) return false;
    if (block.successors.length !== 1) return branchesOn(block, isPoison);
  }
  return false;
}

/** The latest point at which one of the expressions' inputs is defined. */
function definingPoint(se: ScalarEvolution, expressions: readonly Scev[]): Point {
  let latest: Point = { block: se.flow.order[0], at: -1 };
  const parts = new Set(expressions);
  for (const part of parts) {
    const value = part.kind === 'unknown' && isInstruction(part.value) ? part.value : undefined;
    const point =
      part.kind === 'addRec'
        ? { block: part.loop.header, at: -1 }
        : value && { block: value.block, at: se.positionOf(value) };
    if (!point) for (const operand of part.operands) parts.add(operand);
    else if (point.block === latest.block ? point.at > latest.at : se.flow.dominates(latest.block, point.block))
      latest = point;
  }
  return latest;
}

function alwaysReaches(se: ScalarEvolution, from: Point, to: Point): boolean {
  const passes = ({ instructions }: Block, start: number, end = instructions.length) =>
    end - start < scanLimit * 4 && instructions.slice(Math.max(0, start), Math.max(0, end)).every(goesOn);
  if (from.block === to.block) return passes(from.block, from.at, to.at);
  const loop = se.flow.loopHeadedBy(to.block);
  const isPreheader = loop && from.block.successors.length === 1 && se.enteringBlockOf(loop) === from.block;
  return isPreheader === true && passes(from.block, from.at) && passes(to.block, 0, to.at);
}

export const reachesEntryOf = (se: ScalarEvolution, expressions: readonly Scev[], loop: Loop): boolean =>
  alwaysReaches(se, definingPoint(se, expressions), { block: loop.header, at: -1 });

export function isNeverPoison(se: ScalarEvolution, instruction: Instruction): boolean {
  if (!poisonIsFatal(se.source, instruction, { block: instruction.block, at: se.positionOf(instruction) + 1 }))
    return false;
  const defined = definingPoint(
    se,
    instruction.operands.map((operand) => se.of(operand)),
  );
  return alwaysReaches(se, defined, { block: instruction.block, at: se.positionOf(instruction) });
}

export const hasAbnormalExit = (se: ScalarEvolution, loop: Loop): boolean =>
  se.memoized(loop, 'abnormal', () => [...loop.blocks].some((block) => !block.instructions.every(goesOn)));

/** For the step of a recurrence: poison in it reaches something that every way out of the loop passes. */
export function stepIsNeverPoison(se: ScalarEvolution, step: Instruction, loop: Loop): boolean {
  if (isNeverPoison(se, step)) return true;
  const [exiting, ...others] = se.exitingBlocksOf(loop);
  if (!exiting || others.length > 0 || hasAbnormalExit(se, loop)) return false;
  const poisoned = new Set<Value>([step]);
  const isPoison = (value: Value) => poisoned.has(value);
  for (const block of se.blocksOf(loop)) {
    const alwaysRuns = se.flow.dominates(block, exiting);
    for (const user of block.instructions) {
      if (alwaysRuns && isUndefinedOn(se.source, user, isPoison)) return true;
      if (passesPoison(user, isPoison)) poisoned.add(user);
    }
    if (alwaysRuns && branchesOn(block, isPoison)) return true;
  }
  return false;
}

function poisonSources(se: ScalarEvolution, root: Scev, certain: boolean): Scev[] {
  const parts = new Set([root]);
  for (const part of parts)
    if (!certain || part.kind !== 'umin_seq') for (const operand of part.operands) parts.add(operand);
  return [...parts].filter((part) => part.kind === 'unknown' && se.source.mayBePoison(part.value));
}

/** Whether `consequence` is poison whenever `given` is. */
export function impliesPoison(se: ScalarEvolution, given: Scev, consequence: Scev): boolean {
  const certain = new Set(poisonSources(se, consequence, true));
  return poisonSources(se, given, false).every((source) => certain.has(source));
}

export const mayTrap = (se: ScalarEvolution, e: Scev): boolean =>
  containsPart(
    e,
    ({ kind, operands }) =>
      kind === 'udiv' && (!isNonZero(se, operands[1]) || poisonSources(se, operands[1], false).length > 0),
  );
