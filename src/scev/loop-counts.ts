/** How often a loop's back edge is taken: for each exit, from the condition that it tests, and for the loop as a whole. */

import type { Loop } from '../ssa/control-flow.ts';
import type { Block, Value } from '../ssa/ir.ts';
import { plus } from './arithmetic.ts';
import { extend } from './casts.ts';
import { comparisonOf } from './comparisons.ts';
import { limitOfComparison } from './exit-tests.ts';
import { gcd, isValue, trailingZerosOf, type AddRec, type Constant, type Scev } from './expression.ts';
import { leastCount } from './extrema.ts';
import { underGuards } from './guards.ts';
import { isEntryGuardedBy, logicOf, negationOf } from './implication.ts';
import { knownBitsOf } from './known-bits.ts';
import { endsOf } from './phis.ts';
import { comparison, inverse, type Comparison } from './predicate.ts';
import { constantMultiple, rangeOf } from './ranges.ts';
import { seenFrom } from './recognition.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { simulate, simulationLimit } from './scopes.ts';

/** Something that a predicated count takes for granted, and that has to be checked at run time. */
export type Assumption =
  | { readonly kind: 'equal'; readonly left: Scev; readonly right: Scev }
  /** The distance is a multiple of the step, and not negative. Only for `index`. */
  | { readonly kind: 'wholeSteps'; readonly distance: Scev; readonly step: Scev }
  /** Adding the step, read as signed, never takes the recurrence out of the signed or the unsigned range. */
  | { readonly kind: 'noWrap'; readonly recurrence: AddRec; readonly signed: boolean };

/** How often an exit is passed before it is taken. Each part is missing where it is not known. */
export interface Limit {
  readonly exact?: Scev;
  readonly constantMax?: Constant;
  readonly symbolicMax?: Scev;
  /** The count is either `constantMax` or 0. */
  readonly maxOrZero?: boolean;
  readonly assumptions?: readonly Assumption[];
}

export interface LoopCounts extends Limit {
  readonly exits: readonly { readonly exiting: Block; readonly limit: Limit }[];
}

export interface Exit {
  readonly loop: Loop;
  /** Nothing else leaves the loop, so if the loop has to end, this test has to fire. */
  readonly isOnly: boolean;
  readonly mayAssume: boolean;
}

export const unknownCounts: LoopCounts = { exits: [] };

export const constantBound = (se: ScalarEvolution, e: Scev): Constant =>
  se.constant(e.type, rangeOf(se, e, false).max(false));

/** Fills in what follows from the parts that are given. */
export function limit(se: ScalarEvolution, given: Limit): Limit {
  const constantMax = given.constantMax ?? (given.exact && constantBound(se, given.exact));
  if (isValue(constantMax, 0n)) return { ...given, exact: constantMax, constantMax, symbolicMax: constantMax };
  return { ...given, constantMax, symbolicMax: given.symbolicMax ?? given.exact ?? constantMax };
}

function least(se: ScalarEvolution, limits: readonly Limit[], sequential: boolean): Limit {
  const known = (part: 'exact' | 'constantMax' | 'symbolicMax') => {
    const counts = limits.flatMap((it) => it[part] ?? []);
    return counts.length > 0 ? leastCount(se, counts, sequential) : undefined;
  };
  const exact = limits.every((it) => it.exact) ? known('exact') : undefined;
  const assumptions = limits.flatMap((it) => it.assumptions ?? []);
  return {
    exact,
    constantMax: known('constantMax') as Constant | undefined,
    symbolicMax: known('symbolicMax'),
    assumptions,
  };
}

export function countLoop(se: ScalarEvolution, loop: Loop, mayAssume: boolean): LoopCounts {
  const latch = se.latchOf(loop);
  const isNeverTaken = ({ operands: [test], successors, cases }: Block) =>
    test?.kind === 'constant' && !cases && loop.blocks.has(successors[test.value ? 0 : 1]);
  const all = se.exitingBlocksOf(loop);
  const exits = all
    .filter((block) => !isNeverTaken(block))
    .map((exiting) => {
      const isCountable = latch && se.flow.dominates(exiting, latch);
      return {
        exiting,
        limit: isCountable ? limitOfBlock(se, exiting, { loop, isOnly: all.length === 1, mayAssume }) : {},
      };
    });
  const whole = least(
    se,
    exits.map((it) => it.limit),
    true,
  );
  return { ...whole, maxOrZero: all.length === 1 && exits[0]?.limit.maxOrZero, exits };
}

function limitOfBlock(se: ScalarEvolution, block: Block, exit: Exit): Limit {
  const { successors, cases, operands } = block;
  const leaving = successors.flatMap((next, at) => (exit.loop.blocks.has(next) ? [] : at));
  if (!cases)
    return successors.length === 2 && operands[0] && leaving.length === 1
      ? limitOfCondition(se, block, leaving[0] === 0, exit)
      : {};
  if (leaving.length !== 1 || leaving[0] === 0) return {};
  const tested = se.of(operands[0]);
  return limitOfComparison(se, comparison('ne', tested, se.constant(tested.type, cases[leaving[0] - 1])), exit);
}

function limitOfCondition(se: ScalarEvolution, block: Block, exitsOnTrue: boolean, whole: Exit): Limit {
  const known = new Map<string, Limit>();
  const of = (condition: Value, exitsOn: boolean, exit: Exit, depth: number): Limit => {
    const key = `${condition.id} ${exitsOn} ${exit.isOnly}`;
    const found = known.get(key) ?? (depth > 200 ? {} : compute(condition, exitsOn, exit, depth + 1));
    known.set(key, found);
    return found;
  };
  const compute = (condition: Value, exitsOn: boolean, exit: Exit, depth: number): Limit => {
    if (condition.kind === 'constant')
      return Boolean(condition.value) === exitsOn ? limit(se, { exact: se.constant(condition.type, 0n) }) : {};
    const [logic, negated] = [logicOf(condition), negationOf(condition)];
    if (negated) return of(negated, !exitsOn, exit, depth);
    if (logic) {
      const eitherExits = logic.isAnd !== exitsOn;
      const [a, b] = logic.sides.map((side) =>
        of(side, exitsOn, { ...exit, isOnly: exit.isOnly && !eitherExits }, depth),
      );
      const fixed = logic.sides.findLastIndex((side) => side.kind === 'constant');
      if (fixed >= 0)
        return (isValue(se.of(logic.sides[fixed]), BigInt(logic.isAnd)) ? fixed === 1 : fixed === 0) ? a : b;
      if (eitherExits) return limit(se, least(se, [a, b], logic.sequential));
      return a.exact && a.exact === b.exact
        ? limit(se, { exact: a.exact, assumptions: [...(a.assumptions ?? []), ...(b.assumptions ?? [])] })
        : {};
    }
    const test = comparisonOf(se, condition, (value) => seenFrom(se, value, block));
    const stays = test && (exitsOn ? { ...test, predicate: inverse(test.predicate) } : test);
    let found = stays ? limitOfComparison(se, stays, { ...exit, mayAssume: false }) : {};
    if (!found.constantMax && stays?.left.type.kind !== 'index')
      found = bySimulation(se, condition, exitsOn, exit.loop) ?? (stays ? ofShifts(se, stays, exit.loop) : {});
    return found.exact || !stays || !exit.mayAssume ? found : { ...found, ...limitOfComparison(se, stays, exit) };
  };
  return of(block.operands[0], exitsOnTrue, whole, 0);
}

function bySimulation(se: ScalarEvolution, condition: Value, exitsOn: boolean, loop: Loop): Limit | undefined {
  const count = simulate(loop, condition, BigInt(exitsOn)).indexOf(BigInt(exitsOn));
  return count >= 0 && count < simulationLimit
    ? limit(se, { exact: se.constant(se.integerType(32), BigInt(count)) })
    : undefined;
}

/** A value that is shifted in every iteration settles on 0 or -1 within as many iterations as it has bits. */
function ofShifts(se: ScalarEvolution, { predicate, left, right }: Comparison, loop: Loop): Limit {
  for (const phi of right.kind === 'constant' ? loop.header.phis : []) {
    const ends = endsOf(phi, loop);
    const next = ends?.next;
    if (
      !ends ||
      next?.kind !== 'operation' ||
      !['shl', 'lshr', 'ashr'].includes(next.operation) ||
      next.operands[0] !== phi
    )
      continue;
    const [, by] = next.operands;
    if (
      by.kind !== 'constant' ||
      by.value === 0n ||
      by.value >= phi.type.bits ||
      (left !== se.of(phi) && left !== se.of(next))
    )
      continue;
    const { zeros, ones } = knownBitsOf(se, ends.first);
    const sign = BigInt(left.bits - 1);
    const settled = next.operation !== 'ashr' || zeros >> sign ? 0n : ones >> sign ? -1n : undefined;
    const leaves =
      settled !== undefined &&
      rangeOf(se, se.constant(left.type, settled), false).always(inverse(predicate), rangeOf(se, right, false));
    if (leaves && BigInt(left.bits) >> BigInt(left.bits) === 0n)
      return limit(se, { constantMax: se.constant(left.type, BigInt(left.bits)) });
  }
  return {};
}

/** A number that divides how often the body runs. It is below 2^32. */
export function tripMultiple(se: ScalarEvolution, loop: Loop): bigint {
  const multiples = se.exitingBlocksOf(loop).map((block) => {
    const exact = se.countsOf(loop).exits.find(({ exiting }) => exiting === block)?.limit.exact;
    if (!exact) return 1n;
    const count = underGuards(se, exact, loop);
    const hasRoom =
      !rangeOf(se, count, false).has(-1n) ||
      isEntryGuardedBy(se, loop, comparison('ne', count, se.constant(count.type, -1n)));
    const multiple =
      constantMultiple(se, plus(se, hasRoom ? count : extend(se, count, se.integerType(count.bits + 1), false), 1n)) ||
      1n;
    return multiple >> 32n ? 1n << BigInt(Math.min(31, trailingZerosOf(multiple, 32))) : multiple;
  });
  return multiples.reduce(gcd, 0n) || 1n;
}
