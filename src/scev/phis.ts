/** Recognises phis: a loop's recurrences, and the meeting of the two arms of a branch. */

import type { Loop } from '../ssa/control-flow.ts';
import { isInstruction, type Block, type Instruction, type Value } from '../ssa/ir.ts';
import { add, addRec, minus, stepOf } from './arithmetic.ts';
import { ofChoice } from './choices.ts';
import { isInvariant } from './dispositions.ts';
import { containsPart, isAffine, noSelfWrap, noSignedWrap, noUnsignedWrap, partsOf, type Scev } from './expression.ts';
import { proveFromRanges } from './no-wrap.ts';
import { stepIsNeverPoison } from './poison.ts';
import { isNonNegative } from './ranges.ts';
import { flagsOf, seenFrom } from './recognition.ts';
import { inIteration, replaceParts } from './rewriting.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

/** Where each loop starts from the one before, the chain is cut after this many, or every proof would go through them all. */
const endedLoopLimit = 4;

/** The value with which a header phi starts, and the one that its back edges bring, if each is the same on all edges. */
export function endsOf(phi: Instruction, loop: Loop): { first: Value; next: Value } | undefined {
  const on = (inside: boolean) => [
    ...new Set(phi.operands.filter((_, at) => loop.blocks.has(phi.block.predecessors[at]) === inside)),
  ];
  const [firsts, nexts] = [on(false), on(true)];
  return firsts.length === 1 && nexts.length === 1 ? { first: firsts[0], next: nexts[0] } : undefined;
}

export function ofPhi(se: ScalarEvolution, phi: Instruction): Scev | undefined {
  const loop = se.flow.loopHeadedBy(phi.block);
  if (loop && se.source.isOpaque?.(loop)) return undefined;
  const ends = loop && endsOf(phi, loop);
  const standIn = se.unknown(phi);
  se.define(phi, standIn);
  const found =
    (ends && ofRecurrence(se, phi, loop, ends.first, ends.next)) ??
    (phi.type.kind === 'index' ? undefined : ofMeeting(se, phi));
  if (!found || containsPart(found, (part) => part === standIn)) return undefined;
  se.forget([standIn]);
  se.define(phi, found);
  if (!ends || found.kind !== 'addRec' || found.loop !== loop) return found;
  proveFromRanges(se, found);
  const flags = flagsOfStep(se, phi, ends.next);
  if (flags && isAffine(found) && isInstruction(ends.next) && stepIsNeverPoison(se, ends.next, loop)) {
    addRec(se, [add(se, found.operands), stepOf(se, found)], loop, flags);
  }
  return found;
}

/** A phi that is poison stays poison, so the licences of its increment hold for every value of it that is used. */
function flagsOfStep(se: ScalarEvolution, phi: Instruction, next: Value): number {
  if (next.kind === 'offset' && next.operands[0] === phi && flagsOf(next)) {
    return flagsOf(next) & noUnsignedWrap || isNonNegative(se, se.of(next.operands[1])) ? noUnsignedWrap : noSelfWrap;
  }
  const adds =
    next.kind === 'operation' && (next.operation === 'add' || next.operation === 'or') && next.operands.includes(phi);
  return adds ? flagsOf(next) & (noSignedWrap | noUnsignedWrap) : 0;
}

function ofRecurrence(se: ScalarEvolution, phi: Instruction, loop: Loop, first: Value, next: Value): Scev | undefined {
  const standIn = se.unknown(phi);
  const carried = seenFrom(se, next, loop.latches[0]);
  const start = () => {
    const e = seenFrom(se, first, se.enteringBlockOf(loop) ?? phi.block);
    const ended = [...partsOf(e)].flatMap((part) =>
      part.kind === 'addRec' && !part.loop.blocks.has(loop.header) ? part.loop : [],
    );
    return new Set(ended).size > endedLoopLimit ? se.unknown(first) : e;
  };
  if (carried === standIn && phi.type.kind !== 'index') return start();
  const at = carried.kind === 'add' ? carried.operands.indexOf(standIn) : -1;
  if (at >= 0) {
    const step = add(
      se,
      carried.operands.toSpliced(at, 1).map((part) => onBackEdge(se, part, loop)),
    );
    const isRegular = isInvariant(se, step, loop) || (step.kind === 'addRec' && step.loop === loop);
    return isRegular ? addRec(se, [start(), step], loop, flagsOfStep(se, phi, next)) : undefined;
  }
  // `previous = i` trails a recurrence by one iteration.
  let isOpaque = false;
  const earlier = replaceParts(se, carried, (e) => {
    if (e.kind !== 'unknown' && e.kind !== 'addRec') return undefined;
    if (isAffine(e) && e.loop === loop) return minus(se, e, e.operands[1]);
    isOpaque ||= e.kind === 'addRec' || !isInvariant(se, e, loop);
    return e;
  });
  return !isOpaque && inIteration(se, earlier, loop, 'first') === start() ? earlier : undefined;
}

/** Whenever the back edge is taken, the latch's condition is known. */
function onBackEdge(se: ScalarEvolution, root: Scev, loop: Loop): Scev {
  const latch = se.latchOf(loop);
  if (latch?.successors.length !== 2 || latch.cases || root.type.kind === 'index') return root;
  const [condition] = latch.operands;
  const holds = latch.successors[0] === loop.header;
  return replaceParts(se, root, (e) => {
    if (e.kind !== 'unknown' || isInvariant(se, e, loop)) return undefined;
    if (e.value === condition) return se.constant(e.type, BigInt(holds));
    const isSelect =
      e.value.kind === 'operation' && e.value.operation === 'select' && e.value.operands[0] === condition;
    return isSelect ? se.of(e.value.operands[holds ? 1 : 2]) : undefined;
  });
}

function isAvailableIn(se: ScalarEvolution, e: Scev, block: Block): boolean {
  return !containsPart(e, (part) => {
    if (part.kind === 'addRec') return !se.flow.dominates(part.loop.header, block);
    return (
      part.kind === 'unknown' &&
      isInstruction(part.value) &&
      (part.value.block === block ||
        !se.flow.isReachable(part.value.block) ||
        !se.flow.dominates(part.value.block, block))
    );
  });
}

function ofMeeting(se: ScalarEvolution, phi: Instruction): Scev | undefined {
  const { block, operands } = phi;
  const { flow } = se;
  const [only, ...others] = new Set(operands.filter((operand) => operand !== phi));
  if (!only) return undefined;
  if (others.length === 0) return se.of(only);
  const isTwin = (it: Value) =>
    it.kind === 'operation' &&
    only.kind === 'operation' &&
    it.operation === only.operation &&
    it.operands.length === 2 &&
    it.operands.every((operand, at) => operand === only.operands[at]);
  if (others.every((it) => isTwin(it) && se.of(it) === se.of(only)) && se.of(only).kind !== 'unknown')
    return se.of(only);
  const fork = flow.dominatorOf(block);
  if (
    operands.length !== 2 ||
    fork?.successors.length !== 2 ||
    fork.cases ||
    !fork.operands[0] ||
    !block.predecessors.every((it) => flow.isReachable(it))
  )
    return undefined;
  const arms = fork.successors.map((arm) =>
    block.predecessors.findIndex((from) =>
      arm === block
        ? from === fork
        : arm.predecessors.every((it) => it === fork || !flow.isReachable(it) || flow.dominates(arm, it)) &&
          flow.dominates(arm, from),
    ),
  );
  if (
    arms[0] + arms[1] !== 1 ||
    arms.includes(-1) ||
    !operands.every((operand) => isAvailableIn(se, se.of(operand), block))
  )
    return undefined;
  return ofChoice(se, phi.type, fork.operands[0], operands[arms[0]], operands[arms[1]]);
}
