/**
 * Gives expressions machine types. An `index` becomes the narrowest integer that holds its range, or just the low bits
 * that are asked of it, and an f64 becomes an f32 wherever that gives the very same number.
 */

import { defined } from '../core/diagnostics.ts';
import { isComparison, operations, type Operation } from '../core/operations.ts';
import { fitsSigned, fitsUnsigned, includes, isSingle, magnitude, union, type Range } from '../core/ranges.ts';
import { ruleSet } from '../core/rewriting.ts';
import { cheaperDivision, cheaperExtrema } from '../core/rules.ts';
import { bool, float, int, type Type } from '../core/types.ts';

import {
  allOf,
  bitsOf,
  toWidth,
  apply,
  applyTo,
  broadcast,
  constant,
  convert,
  extract,
  operationOf,
  ramp,
  variable,
  withOperands,
  withRules,
} from './expressions.ts';
import { cheaplyClamped } from './float-clamps.ts';
import type { Expr, Variable } from './ir.ts';
import { rangeTestsIn, type RangeTest } from './range-tests.ts';
import { resize } from './reductions.ts';

export interface Representation {
  readonly bits: number;
  readonly extend: 'sext' | 'zext';
}

const lateRules = ruleSet([...cheaperExtrema, ...cheaperDivision]);
const modular = new Set<Operation>(['add', 'sub', 'mul', 'and', 'or', 'xor']);
const choices = new Set<Operation>(['select', 'smin', 'smax']);
const unsigned: Readonly<Partial<Record<Operation, Operation>>> = {
  slt: 'ult',
  sle: 'ule',
  smin: 'umin',
  smax: 'umax',
  ashr: 'lshr',
};
/** In f32, these give the f64 result rounded to f32 (Figueroa, "When is Double Rounding Innocuous?"). */
const roundsOnce = new Set<Operation>([
  'fadd',
  'fsub',
  'fmul',
  'fdiv',
  'sqrt',
  'floor',
  'ceil',
  'ftrunc',
  'roundEven',
  'lesser',
  'greater',
]);
/** These commute with rounding. */
const monotonic = new Set<Operation>(['fneg', 'fabs', 'fmin', 'fmax']);

/** Lanes narrower than this would leave part of even the shortest register idle, and scalars have no narrow arithmetic. */
const leastBits = (lanes: number) => Math.max(8, Math.min(32, 128 / lanes));

export function representationOf(known: Range, lanes: number, atLeast = 8): Representation {
  for (let bits = Math.max(atLeast, leastBits(lanes)); bits < 64; bits *= 2) {
    if (fitsSigned(known, bits)) return { bits, extend: 'sext' };
    if (fitsUnsigned(known, bits)) return { bits, extend: 'zext' };
  }
  return { bits: 64, extend: 'sext' };
}

export function machineType({ type, range }: { type: Type; range: Range }): Type {
  if (type.kind === 'index') return int(representationOf(range, type.lanes).bits, type.lanes);
  return type.kind === 'float' && type.lanes > 1 && isSingle(range) ? float(32, type.lanes) : type;
}

export class Narrowing {
  private readonly variables = new Map<Expr, Variable>();
  private readonly done = new Map<number, Map<Expr, Expr>>();

  bind(original: Variable, type = machineType(original)): Variable {
    const made = type === original.type ? original : variable(original.name, type, original.range);
    this.variables.set(original, made);
    return made;
  }

  /** The value in a machine type of its own kind: the low bits of an integer, or a float rounded to that width. */
  as(e: Expr, { kind, bits }: Type): Expr {
    if (e.type.kind === 'index') return this.low(e, bits);
    return kind === 'float' && bits < e.type.bits ? this.single(e) : this.same(e);
  }

  private memoized(e: Expr, key: number, compute: () => Expr): Expr {
    const done = this.done.get(key) ?? new Map<Expr, Expr>();
    const result = done.get(e) ?? compute();
    this.done.set(key, done.set(e, result));
    return result;
  }

  private low(e: Expr, bits: number): Expr {
    return this.memoized(e, bits, () => {
      const { lanes } = e.type;
      const type = int(bits, lanes);
      const [a, b] = e.operands;
      const own = representationOf(e.range, lanes);
      if (e.kind === 'constant') return constant(type, e.value);
      if (e.kind === 'variable') return resize(defined(this.variables.get(e), e.name), type, own.extend);
      if (e.kind === 'broadcast') return broadcast(this.low(a, bits), lanes);
      if (e.kind === 'ramp') return ramp(this.low(a, bits), this.low(b, bits), lanes);
      if (e.kind !== 'operation') {
        const whole = representationOf(a.range, a.type.lanes);
        return resize(extract(this.low(a, whole.bits), b.range.min), type, whole.extend);
      }
      if (e.operation === 'zext' || e.operation === 'sext') return resize(this.same(a), type, e.operation);
      if (own.bits < bits) return resize(this.low(e, own.bits), type, own.extend);
      // A choice that a test has needed in full is not made a second time for its low bits.
      const whole = lanes === 1 && choices.has(e.operation) ? this.done.get(64)?.get(e) : undefined;
      if (whole) return resize(whole, type, own.extend);
      const least = Math.max(leastBits(lanes), e.operation === 'mul' || e.operation === 'shl' ? 16 : 8);
      return resize(this.compute(e, e.operation, Math.max(bits, least)), type, own.extend);
    });
  }

  /** The value in at least `bits` bits, or in fewer if it is exact there and extends as its own representation does. */
  private compute(e: Expr, operation: Operation, bits: number): Expr {
    const { lanes } = e.type;
    const [a, b, c] = e.operands;
    const shiftBits = () => Math.max(16, 2 ** Math.ceil(Math.log2(Math.min(63, b.range.max) + 1)));
    if (modular.has(operation)) return apply(operation, this.low(a, bits), this.low(b, bits));
    switch (operation) {
      case 'select':
        return apply('select', this.same(a), this.low(b, bits), this.low(c, bits));
      case 'within':
        return operationOf(a) === 'toInteger' ? this.toInteger(a.operands[0], e.range) : this.low(a, bits);
      case 'toInteger':
        return this.toInteger(a, e.range);
      case 'shl':
        return apply('shl', ...[a, b].map((operand) => this.low(operand, Math.max(bits, shiftBits()))));
      case 'ashr':
      case 'smin':
      case 'smax': {
        const known = operation === 'ashr' ? a.range : union(a.range, b.range);
        const wide = representationOf(known, lanes, Math.max(bits, operation === 'ashr' ? shiftBits() : 8));
        const machine =
          wide.extend === 'zext' || (operation === 'ashr' && known.min >= 0) ? unsigned[operation] : operation;
        return apply(machine ?? operation, this.low(a, wide.bits), this.low(b, wide.bits));
      }
      case 'abs':
        return apply('abs', this.low(a, representationOf(union(a.range, { ...a.range, min: -1 }), lanes, bits).bits));
      default:
        return lanes === 1 ? this.divideScalars(e, operation) : this.low(divideLanes(operation, a, b), bits);
    }
  }

  private divideScalars(e: Expr, operation: Operation): Expr {
    const [a, b] = e.operands;
    const { bits } = representationOf(union(union(a.range, b.range), e.range), 1);
    const [x, y] = [this.low(a, bits), this.low(b, bits)];
    if (a.range.min >= 0 && b.range.min >= 0) return apply(operation === 'srem' ? 'urem' : 'udiv', x, y);
    if (operation !== 'floorDiv') return apply(operation, x, y);
    if (b.range.min > 0) {
      // Below zero, the quotient is the complement of that of the complement.
      const sign = applyTo('ashr', x, bits - 1);
      return apply('xor', apply('udiv', apply('xor', x, sign), y), sign);
    }
    const remainder = apply('srem', x, y);
    const roundedUp = apply('and', applyTo('ne', remainder, 0), applyTo('slt', apply('xor', remainder, y), 0));
    return apply('sub', apply('sdiv', x, y), convert('zext', x.type, roundedUp));
  }

  /** `known` is the range of the integer wherever it matters. */
  private toInteger(x: Expr, known: Range): Expr {
    const { lanes } = x.type;
    const type = int(representationOf(known, lanes, 32).bits, lanes);
    const [inner] = x.operands;
    if (operationOf(x) === 'floor' && inner.range.min >= 0) return this.toInteger(inner, known);
    if (operationOf(x) === 'roundHalfUp' && inner.range.min >= 0 && inner.range.max < 2 ** 51) {
      return this.toInteger(
        applyTo('fadd', inner, inner.range.step > 0 && inner.range.max < 2 ** 24 ? 0.5 : 0.5 - 2 ** -54),
        known,
      );
    }
    // Rounding a small quotient of integers to f32 moves it onto no integer and no half, and across none.
    const isRounding = ['floor', 'ceil', 'ftrunc', 'roundEven'].includes(operationOf(x) ?? '');
    const quotient = isRounding ? inner : x;
    const isSmall = (it: Expr) => it.range.step >= 1 && magnitude(it.range) < 2 ** 22;
    if (lanes > 1 && operationOf(quotient) === 'fdiv' && quotient.operands.every(isSmall)) {
      const divided = apply('fdiv', ...quotient.operands.map((operand) => this.single(operand)));
      return convert('toInteger', type, x.kind === 'operation' && isRounding ? apply(x.operation, divided) : divided);
    }
    return convert('toInteger', type, this.narrowest(cheaplyClamped(x)));
  }

  private narrowest(x: Expr): Expr {
    return x.type.lanes > 1 && isBornSingle(x) ? this.single(x) : this.same(x);
  }

  private fromInteger(e: Expr, bits: number): Expr {
    const { lanes } = e.type;
    if (e.type.kind !== 'index') return convert('fromInteger', float(bits, lanes), this.same(e));
    const narrow = fitsSigned(e.range, 32);
    if (!narrow && bits === 32) return toWidth(this.fromInteger(e, 64), 32);
    return convert('fromInteger', float(bits, lanes), this.low(e, narrow ? 32 : 64));
  }

  /** An f64, rounded to f32. */
  private single(e: Expr): Expr {
    if (e.type.bits === 32) return this.same(e);
    return this.memoized(e, 1, () => this.inSingle(e) ?? toWidth(this.same(e), 32));
  }

  private inSingle(e: Expr): Expr | undefined {
    const { operands } = e;
    const [a, b, c] = operands;
    if (e.kind === 'variable') return toWidth(this.variables.get(e) ?? e, 32);
    if (e.kind === 'broadcast') return broadcast(this.single(a), e.type.lanes);
    if (e.kind !== 'operation') return undefined;
    const { operation } = e;
    if (operation === 'fconvert') return this.same(a);
    if (operation === 'fromInteger') return this.fromInteger(a, 32);
    const inexact = operands.filter((operand) => operand.type.kind === 'float' && !isSingle(operand.range));
    if (operation === 'select')
      return inexact.length < 2 ? apply('select', this.same(a), this.single(b), this.single(c)) : undefined;
    const clamps =
      (operation === 'lesser' || operation === 'greater') &&
      operands.some((it) => it.kind === 'constant' && Math.abs(it.range.min) > 2 ** -100);
    const commutes = inexact.length < 2 && (monotonic.has(operation) || clamps);
    if (!commutes && !(roundsOnce.has(operation) && inexact.length === 0)) return undefined;
    return withRules(lateRules, apply(operation, ...operands.map((operand) => this.single(operand))));
  }

  /** An expression that is not an `index`, in its own type. */
  private same(e: Expr): Expr {
    return this.memoized(e, 0, () => {
      const { type, operands } = e;
      const [a, b] = operands;
      if (e.kind === 'variable') return type.kind === 'float' ? toWidth(this.variables.get(e) ?? e, type.bits) : e;
      if (e.kind === 'extract' && type.kind === 'float')
        return toWidth(extract(this.narrowest(a), b.range.min), type.bits);
      if (e.kind !== 'operation')
        return withOperands(
          e,
          operands.map((operand) => this.same(operand)),
        );
      const { operation } = e;
      if (operation === 'trunc' && a.type.kind === 'index') return this.low(a, type.bits);
      if (operation === 'fromInteger') return this.fromInteger(a, type.bits);
      if (operation === 'fconvert' && type.bits === 32) return this.single(a);
      if (operation === 'toInt32' && !a.range.nan && magnitude(a.range) < 2 ** 31) return this.toInteger(a, a.range);
      if (operation === 'toInt32')
        return convert(operation, type, magnitude(a.range) < 2 ** 31 ? this.narrowest(a) : this.same(a));
      if (isComparison(operation)) return this.compare(operation, a, b);
      const tests = operation === 'and' && type === bool ? rangeTestsIn(e) : undefined;
      if (tests?.ranges.length)
        return allOf([...tests.others.map((it) => this.same(it)), ...tests.ranges.map((it) => this.isWithin(it))]);
      const expanded =
        operation === 'roundHalfUp' ? roundHalfUp(a) : operation === 'frem' ? cheapRemainder(a, b) : undefined;
      if (expanded) return this.same(expanded);
      const isWide = type.lanes > 1 && type.kind === 'float' && type.bits === 64 && operation !== 'fconvert';
      const single = isWide && isBornSingle(e) ? this.inSingle(e) : undefined;
      return single
        ? toWidth(single, 64)
        : withRules(
            lateRules,
            withOperands(
              e,
              operands.map((operand) => this.same(operand)),
            ),
          );
    });
  }

  /** A negative offset is, as an unsigned number, greater than any size. */
  private isWithin({ offset, size, isClosed }: RangeTest): Expr {
    const bits =
      offset.range.min >= size.range.max - 2 ** 32 + 1 && Math.max(offset.range.max, size.range.max) < 2 ** 32
        ? 32
        : 64;
    return apply(isClosed ? 'ule' : 'ult', this.low(offset, bits), this.low(size, bits));
  }

  private compare(operation: Operation, a: Expr, b: Expr): Expr {
    if (a.type.kind === 'index') {
      const { bits, extend } = representationOf(union(a.range, b.range), a.type.lanes);
      return apply((extend === 'zext' && unsigned[operation]) || operation, this.low(a, bits), this.low(b, bits));
    }
    // The sign of a remainder says nothing about whether it is zero.
    const [dividend, divisor] = a.operands;
    if (operation === 'feq' && operationOf(a) === 'frem' && b.range.min === 0 && b.kind === 'constant') {
      return apply('feq', this.same(apply('frem', apply('fabs', dividend), divisor)), b);
    }
    if (a.type.kind === 'float' && a.type.lanes > 1 && isBornSingle(a) && isBornSingle(b))
      return apply(operation, this.single(a), this.single(b));
    return apply(operation, this.same(a), this.same(b));
  }
}

const bornSingle = new WeakMap<Expr, boolean>();

/** Whether a value is an f32 that can be had without any f64 on the way. */
function isBornSingle(e: Expr): boolean {
  let answer = bornSingle.get(e);
  if (answer === undefined) {
    const fromFloats =
      e.kind === 'operation' && e.operation !== 'fconvert' ? e.operands.filter((it) => it.type.kind === 'float') : [];
    const isHost = e.kind === 'operation' && operations[e.operation].host === true;
    bornSingle.set(e, (answer = isSingle(e.range) && !isHost && fromFloats.every(isBornSingle)));
  }
  return answer;
}

function roundHalfUp(x: Expr): Expr {
  const up = apply('ceil', x);
  return apply('select', apply('flt', x, applyTo('fsub', up, 0.5)), applyTo('fsub', up, 1), up);
}

/** Dividing by a power of two is exact, and so is what remains. */
function cheapRemainder(x: Expr, by: Expr): Expr | undefined {
  const { min, step } = by.range;
  if (by.kind !== 'constant' || min < 1 || min !== step) return undefined;
  const size = apply('fabs', x);
  const rest = apply('fsub', size, apply('fmul', apply('ftrunc', apply('fdiv', size, by)), by));
  if (size === x) return rest;
  return convert('bitcast', x.type, apply('or', bitsOf(rest), apply('xor', bitsOf(x), bitsOf(size))));
}

/** `(a * b + 2^14) >> 15` is one instruction on 16-bit lanes. Moving the dividend down turns its rounding into a floor. */
function byRoundedProduct(a: Expr, divisor: number): Expr | undefined {
  if (a.type.lanes < 8 || !fitsSigned(a.range, 16)) return undefined;
  for (let shift = 0; 2 ** shift < divisor; shift++) {
    const unit = 2 ** (15 + shift);
    const factor = Math.ceil(unit / divisor);
    const down = Math.floor(2 ** 14 / factor);
    // The error only grows, so the largest remainder of the largest quotient is the first to go wrong.
    const quotient = Math.floor(a.range.max / divisor);
    if (factor >= 2 ** 15 || ((quotient + 1) * divisor - 1 - down) * factor + 2 ** 14 >= (quotient + 1) * unit)
      continue;
    const product = applyTo('add', applyTo('mul', applyTo('sub', a, down), factor), 2 ** 14);
    return applyTo('ashr', applyTo('ashr', product, 15), shift);
  }
  return undefined;
}

/** Vectors have no integer division. A constant divisor becomes a product and a shift, and any other a float division. */
function divideLanes(operation: Operation, a: Expr, b: Expr): Expr {
  const orZero = (e: Expr) => (includes(b.range, 0) ? apply('select', applyTo('eq', b, 0), constant(e.type, 0), e) : e);
  if (operation === 'srem') return orZero(apply('sub', a, apply('mul', b, apply('sdiv', a, b))));
  const divisor = b.range.min;
  if (b.kind === 'constant' && divisor > 0 && (operation === 'floorDiv' || a.range.min >= 0)) {
    const lift = Math.ceil(Math.max(0, -a.range.min) / divisor);
    const most = a.range.max + lift * divisor;
    const lifted = applyTo('add', a, lift * divisor);
    // Granlund and Montgomery, "Division by Invariant Integers using Multiplication", for just the range at hand.
    for (let shift = 0; shift < 32; shift++) {
      const factor = Math.ceil(2 ** shift / divisor);
      if ((factor * divisor - 2 ** shift) * most >= 2 ** shift || factor * most >= 2 ** 32) continue;
      const inHalves = factor * most >= 2 ** 16 ? byRoundedProduct(lifted, divisor) : undefined;
      return applyTo('sub', inHalves ?? applyTo('ashr', applyTo('mul', lifted, factor), shift), lift);
    }
  }
  // A quotient that cannot be infinite is cheaper to convert.
  const safe = divisor === 0 ? applyTo('smax', b, 1) : b;
  const [x, y] = [a, safe].map((operand) => convert('fromInteger', float(64, a.type.lanes), operand));
  const quotient = apply('fdiv', x, y);
  const whole = convert('toInteger', a.type, operation === 'floorDiv' ? apply('floor', quotient) : quotient);
  const most = Math.min(magnitude(a.range), 2 ** 53);
  return orZero(
    apply('within', whole, constant(a.type, a.range.min >= 0 && divisor >= 0 ? 0 : -most), constant(a.type, most)),
  );
}
