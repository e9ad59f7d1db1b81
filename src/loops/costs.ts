/** Rough costs of loop bodies, in units of one simple instruction, for choosing lanes and threads. */

import { operations, type Operation } from '../core/operations.ts';
import { fitsSigned, fitsUnsigned, isSingle } from '../core/ranges.ts';
import { f64 } from '../core/types.ts';
import { sampler, type PassContext } from './context.ts';
import type { Access } from './dependence.ts';
import type { Divergence } from './divergence.ts';
import { apply, applyTo, constant, convert, isTrue, substituter, variableFinder } from './expressions.ts';
import type { Body, Expr, For, Statement, Variable } from './ir.ts';
import { hasVectorForm } from './passes/expand-fast-math.ts';
import { difference, expressionOf, sumOf, type Sum } from './polynomials.ts';
import { assignedIn, bodiesOf, boundIn, expressionsOf, isLoop, statementsIn } from './traversal.ts';

/** What is assumed of a loop whose length depends on data. */
const unknownTrips = 24;
const loopOverhead = 3;
/** An iteration that waits for the float result of the one before takes at least this long. */
const floatLatency = 11;
/** For an access that moves to another cache line in every iteration. */
const cacheLineCost = 3;

const scalarCosts: Readonly<Partial<Record<Operation, number>>> = {
  zext: 0,
  sext: 0,
  trunc: 0,
  within: 0,
  sdiv: 12,
  srem: 12,
  floorDiv: 12,
  fdiv: 8,
  sqrt: 10,
  frem: 50,
  toInteger: 2,
  toInt32: 4,
  roundHalfUp: 4,
  fmin: 3,
  fmax: 3,
};

const isDivision = (operation: Operation) => operation === 'sdiv' || operation === 'srem' || operation === 'floorDiv';

const isCheapRemainder = ({ operands: [, by] }: Expr) => by.kind === 'constant' && by.range.min === by.range.step;

export function scalarCost(e: Expr): number {
  if (e.kind !== 'operation') return 0;
  if (e.operation === 'frem' && isCheapRemainder(e)) return 5;
  if (isDivision(e.operation) && e.operands[1].kind === 'constant') return 4;
  return operations[e.operation].host ? 60 : (scalarCosts[e.operation] ?? 1);
}

/** The bits that a lane of the value is likely to take. */
export function laneBits({ type, range }: Pick<Expr, 'type' | 'range'>): number {
  if (type.kind === 'float') return isSingle(range) ? 32 : 64;
  if (type.kind === 'int') return Math.max(8, type.bits);
  return [8, 16, 32].find((bits) => fitsSigned(range, bits) || fitsUnsigned(range, bits)) ?? 64;
}

/** The stride of an index across the lanes, if it is the same between all of them. */
export function strideOf(index: Expr, position: Variable, isVarying: (e: Expr) => boolean): Sum | undefined {
  const { coefficient, rest } = sumOf(index).split(position);
  return [...coefficient.atoms, ...rest.atoms].some(isVarying) ? undefined : coefficient;
}

export interface Lockstep {
  readonly position: Variable;
  readonly lanes: number;
  readonly divergence: Divergence;
}

/** How often a loop runs in the sample call. */
export function tripsOf(loop: Statement, outer: readonly For[], context: PassContext): number {
  if (loop.kind !== 'for') return unknownTrips;
  const count = expressionOf(difference(loop.end, loop.start));
  const isData = variableFinder((it) => !context.samples.has(it) && !outer.some((other) => other.variable === it));
  return isData(count) ? Math.min(unknownTrips, count.range.max) : Math.max(0, sampler(context, outer)(count));
}

/**
 * The cost of one iteration of `loop` with the given body, or of one lockstep of iterations. `inner` may supply the whole
 * cost of a loop inside it. What is invariant in the loop counts for nothing, as it will be hoisted.
 */
export function iterationCost(
  loop: Statement,
  body: Body,
  inner: (loop: Statement & { body: Body }) => number,
  context: PassContext,
  lockstep?: Lockstep,
): number {
  const own = boundIn(body);
  if (loop.kind === 'for') own.add(loop.variable);
  const changes = variableFinder((it) => own.has(it));
  const seen = new Set<Expr>();
  const words = new Set<string>();
  const lanes = lockstep?.lanes ?? 1;
  const varies = (e: Expr) => lockstep?.divergence.isVarying(e) ?? false;
  const registers = (bits: number) => Math.max(1, (bits * lanes) / (8 * context.machine.registerBytes));
  // Values of more than two registers soon run out of them.
  const weight = (bits: number) => registers(bits) * (registers(bits) > 2 ? 1 + 0.06 * registers(bits) : 1);

  const vectorCost = (e: Expr): number => {
    if (e.kind !== 'operation') return 0;
    const { operation, operands } = e;
    const bits = Math.max(laneBits(e), ...operands.map(laneBits));
    if (operations[operation].host && context.fastMath && hasVectorForm(operation)) return weight(bits) * 25;
    const shiftsApart = (operation === 'shl' || operation === 'ashr') && varies(operands[1]);
    if (
      operations[operation].host ||
      shiftsApart ||
      (operation === 'frem' && !isCheapRemainder(e)) ||
      operation === 'clz'
    )
      return lanes * (scalarCost(e) + 2);
    if (operation === 'zext' || operation === 'sext') return weight(Math.max(laneBits(e), 16));
    return weight(bits) * (operation === 'select' ? 3 : scalarCost(e));
  };

  const ofExpression = (e: Expr): number => {
    if (seen.has(e) || !changes(e)) return 0;
    seen.add(e);
    return e.operands.reduce((sum, operand) => sum + ofExpression(operand), varies(e) ? vectorCost(e) : scalarCost(e));
  };

  const ofAccess = (s: Access, masked: boolean): number => {
    const data = ofExpression(s.mask) + (s.kind === 'store' ? ofExpression(s.value) : 0);
    if (!changes(s.index)) return data + (varies(s.index) ? 1 : 0.5);
    const step = loop.kind === 'for' ? sumOf(s.index).split(loop.variable).coefficient : undefined;
    const jumps = step !== undefined && Math.abs(Number(step.value ?? Infinity)) * s.buffer.element.bits >= 512;
    const stride = lockstep && varies(s.index) ? strideOf(s.index, lockstep.position, varies) : undefined;
    const address = step?.size && (stride || !varies(s.index)) ? 0.5 : ofExpression(s.index);
    if (!varies(s.index)) return data + address + 1 + (jumps ? cacheLineCost : 0);
    const { bits } = s.buffer.element;
    const span = Math.abs(Number(stride?.value ?? Infinity));
    if (span === 1 || (span * bits <= 64 && !masked))
      return data + registers(bits) * (span === 1 ? 1.5 : 2) + (jumps ? cacheLineCost : 0);
    const sum = sumOf(s.index);
    const word = `${s.buffer.name} ${sum.minus(sum.constantTerm).key} ${Math.floor((Number(sum.constantTerm) * bits) / 64)}`;
    if (!stride && !masked && s.kind === 'load' && words.size === words.add(word).size) return data + registers(32);
    const streams = stride && lanes > 8 ? 1 : 0;
    return data + address + lanes * ((stride ? 1.5 : 2.5) + streams + (masked ? 2 : 0) + (jumps ? cacheLineCost : 0));
  };

  const ofBody = (statements: Body, masked: boolean): number =>
    statements.reduce((sum, s) => {
      if (s.kind === 'load' || s.kind === 'store')
        return sum + ofAccess(s, (masked && s.kind === 'store') || !isTrue(s.mask));
      const parts = expressionsOf(s).reduce((all, e) => all + ofExpression(e), 0);
      if (isLoop(s)) return sum + parts + loopOverhead + inner(s);
      if (s.kind === 'assign' && lockstep?.divergence.masked.has(s)) return sum + parts + 3 * weight(laneBits(s.local));
      if (s.kind === 'if' && varies(s.condition))
        return sum + parts + 3 + ofBody(s.then, true) + ofBody(s.otherwise, true);
      const arms = bodiesOf(s).reduce((all, arm) => all + ofBody(arm, masked), 0);
      return sum + parts + (s.kind === 'if' ? 2 + arms * 0.75 : s.kind === 'random' ? 20 : arms);
    }, 0);

  const carried = assignedIn(body);
  for (const s of statementsIn(body)) if (s.kind === 'declare') carried.delete(s.local);
  const waits = [...carried].some((local) => local.type.kind === 'float');
  return Math.max(ofBody(body, false) + loopOverhead, waits ? floatLatency : 0);
}

/** The cost of running a body once, as an f64 in the variables that are bound outside it. */
export function workOf(body: Body, context: PassContext, withLanes = true): Expr {
  const middles = new Map<Variable, Expr>();
  const atMiddle = substituter(middles);
  const inside = boundIn(body);
  const isData = variableFinder((it) => inside.has(it));
  const ofLoops = (statements: Body): Expr =>
    statements.reduce<Expr>(
      (sum, s) => {
        if (!isLoop(s)) return bodiesOf(s).reduce((all, arm) => apply('fadd', all, ofLoops(arm)), sum);
        const count = s.kind === 'for' ? atMiddle(expressionOf(difference(s.end, s.start))) : undefined;
        const known = count && !isData(count) && applyTo('smax', count, 0);
        if (s.kind === 'for' && known)
          middles.set(s.variable, apply('add', atMiddle(s.start), applyTo('ashr', known, 1)));
        const once = applyTo(
          'fadd',
          ofLoops(s.body),
          iterationCost(s, s.body, () => 0, context),
        );
        const trips = known ? convert('fromInteger', f64, known) : constant(f64, unknownTrips);
        const gain = s.kind === 'for' && withLanes ? (s.plan?.gain ?? 1) : 1;
        return apply('fadd', sum, apply('fmul', applyTo('fmul', once, 1 / gain), trips));
      },
      constant(f64, 0),
    );
  return ofLoops(body);
}
