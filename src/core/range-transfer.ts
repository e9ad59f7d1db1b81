/** The range of each operation's result, given the ranges of its operands. */

import { evaluate, type Operation } from './operations.ts';
import {
  anyFloat,
  asSigned,
  asUnsigned,
  emptyRange,
  fitsSigned,
  includes,
  intersection,
  isEmpty,
  isSingle,
  magnitude,
  maxSafe,
  onlyValue,
  outward,
  range,
  rangeOfNumber,
  rangeOfType,
  signedRange,
  union,
  type Range,
  type Relation,
} from './ranges.ts';
import { f64, isBool, type Type } from './types.ts';

/** The comparisons whose operands' ranges can be refined, when those operands are floats or of type `index`. */
export const relations: Readonly<Partial<Record<Operation, Relation>>> = {
  slt: 'less',
  flt: 'less',
  sle: 'lessOrEqual',
  fle: 'lessOrEqual',
  eq: 'equal',
  feq: 'equal',
  ne: 'notEqual',
};

const truth = (canFail: boolean, canHold: boolean): Range => range(canFail ? 0 : 1, canHold ? 1 : 0);
const mayBeNegative = (r: Range) => r.min < 0 || r.negativeZero;
const isUnbounded = (r: Range) => magnitude(r) === Infinity;
const signsMayDiffer = (a: Range, b: Range) => (mayBeNegative(a) && b.max >= 0) || (mayBeNegative(b) && a.max >= 0);

/** The extremes of a function that is monotonic in each operand. `indefinite` stands in where it gives NaN. */
function corners(a: Range, b: Range, f: (x: number, y: number) => number, indefinite: number[]): [number, number] {
  const ends = [f(a.min, b.min), f(a.min, b.max), f(a.max, b.min), f(a.max, b.max)];
  const values = ends.includes(NaN) ? ends.flatMap((end) => (Number.isNaN(end) ? indefinite : end)) : ends;
  return [Math.min(...values), Math.max(...values)];
}

const everything = [-Infinity, Infinity];
const absolute = (r: Range): [number, number] => [Math.max(0, r.min, -r.max), magnitude(r)];

function product(a: Range, b: Range, same: boolean): [number, number] {
  if (!same) return corners(a, b, (x, y) => x * y, [0]);
  const [least, most] = absolute(a);
  return [least * least, most * most];
}

/** The least power of two above every value and above the complement of every value. */
function bitSpan(a: Range, b: Range): number {
  const most = Math.max(a.max, b.max, -a.min - 1, -b.min - 1);
  let span = 1;
  while (span <= most && span < Infinity) span *= 2;
  return span;
}

function bitwise(operation: 'and' | 'or' | 'xor', a: Range, b: Range): Range {
  const span = bitSpan(a, b);
  if (operation === 'and') {
    const step = Math.max(a.step, b.step);
    if (a.min < 0 && b.min < 0) return outward(-span, Math.max(a.max, b.max), step);
    return outward(0, Math.min(a.min < 0 ? Infinity : a.max, b.min < 0 ? Infinity : b.max), step);
  }
  const step = Math.min(a.step, b.step);
  if (a.min < 0 || b.min < 0) return outward(-span, span - 1, step);
  return outward(operation === 'or' ? Math.max(a.min, b.min) : 0, Math.min(span - 1, a.max + b.max), step);
}

function quotient(a: Range, b: Range, round: (x: number) => number): Range {
  if (includes(b, 0) || Math.max(magnitude(a), magnitude(b)) > maxSafe) {
    return outward(a.min >= 0 && b.min >= 0 ? 0 : -magnitude(a), magnitude(a), 1);
  }
  return range(...corners(a, b, (x, y) => round(x / y), everything));
}

function remainder(a: Range, b: Range, step: number): [number, number] {
  const most = Math.max(0, magnitude(b) < maxSafe * step ? magnitude(b) - step : magnitude(b));
  return [a.min < 0 ? Math.max(a.min, -most) : 0, a.max > 0 ? Math.min(a.max, most) : 0];
}

function compare(relation: Relation, a: Range, b: Range): Range {
  const unordered = a.nan || b.nan;
  if (isEmpty(a) || isEmpty(b)) return truth(true, false);
  const meet = a.min <= b.max && b.min <= a.max;
  const same = a.min === a.max && b.min === b.max && a.min === b.min;
  if (relation === 'less') return truth(unordered || a.max >= b.min, a.min < b.max);
  if (relation === 'lessOrEqual') return truth(unordered || a.max > b.min, a.min <= b.max);
  return relation === 'equal' ? truth(unordered || !same, meet) : truth(meet, !same);
}

function logical(operation: Operation, a: Range, b: Range): Range {
  if (operation === 'not') return truth(a.max === 1, a.min === 0);
  if (operation === 'and') return range(a.min & b.min, a.max & b.max);
  if (operation === 'or') return range(a.min | b.min, a.max | b.max);
  return truth(true, true);
}

function ofIntegers(operation: Operation, operands: readonly Range[], from: Type, to: Type, same: boolean): Range {
  const [a, b = a] = operands;
  const [sa, sb] = [asSigned(a, from), asSigned(b, from)];
  const unsigned = () => [asUnsigned(a, from), asUnsigned(b, from)];
  const width = Math.min(from.bits, 64);
  const shift = sb.min >= 0 && sb.max < width ? sb : range(0, width - 1);
  const shiftRight = (r: Range) => outward(...corners(r, shift, (x, n) => Math.floor(x / 2 ** n), []), 1);
  const finer = Math.min(a.step, b.step);
  switch (operation) {
    case 'add':
      return outward(a.min + b.min, a.max + b.max, finer);
    case 'sub':
      return outward(a.min - b.max, a.max - b.min, finer);
    case 'mul':
      return outward(...product(a, b, same), a.step * b.step);
    case 'shl':
      return outward(...corners(a, shift, (x, n) => x * 2 ** n, []), a.step * 2 ** shift.min);
    case 'ashr':
      return shiftRight(sa);
    case 'lshr':
      return shiftRight(unsigned()[0]);
    case 'sdiv':
      return quotient(sa, sb, Math.trunc);
    case 'floorDiv':
      return quotient(sa, sb, Math.floor);
    case 'udiv':
      return quotient(unsigned()[0], unsigned()[1], Math.floor);
    case 'srem':
      return range(...remainder(sa, sb, 1));
    case 'urem':
      return range(...remainder(unsigned()[0], unsigned()[1], 1));
    case 'and':
    case 'or':
    case 'xor':
      return bitwise(operation, a, b);
    case 'smin':
    case 'smax':
    case 'umin':
    case 'umax': {
      const [x, y] = operation[0] === 's' ? [sa, sb] : unsigned();
      const pick = operation.endsWith('min') ? Math.min : Math.max;
      return range(pick(x.min, y.min), pick(x.max, y.max), Math.min(x.step, y.step));
    }
    case 'abs':
      return range(...absolute(sa), sa.step);
    case 'clz':
      return range(0, from.bits);
    case 'within': {
      const promised = range(sb.min, asSigned(operands[2], from).max);
      const known = intersection(sa, promised);
      return isEmpty(known) ? promised : known;
    }
    case 'eq':
    case 'ne':
    case 'slt':
    case 'sle':
      return compare(relations[operation] ?? 'equal', sa, sb);
    case 'ult':
    case 'ule':
      return compare(operation === 'ult' ? 'less' : 'lessOrEqual', unsigned()[0], unsigned()[1]);
    case 'zext':
      return unsigned()[0];
    case 'sext':
    case 'fromInteger':
      return sa;
    case 'trunc':
      return a;
    default:
      return rangeOfType(to);
  }
}

const hostRanges: Readonly<Partial<Record<Operation, readonly [number, number]>>> = {
  sin: [-1, 1],
  cos: [-1, 1],
  tanh: [-1, 1],
  atan: [-2, 2],
  atan2: [-4, 4],
};

/** Whether `pow(base, exponent)` is a power of two that is a safe integer, which every engine gives exactly. */
export const isPowerOfTwo = (base: Range, exponent: Range): boolean =>
  onlyValue(base) === 2 && exponent.step >= 1 && !isEmpty(exponent) && exponent.min >= 0 && exponent.max <= 52;

/** Generous bounds, since the host's functions are accurate but not promised to be monotonic. */
function ofHostFunction(operation: Operation, operands: readonly Range[], nan: boolean): Range {
  const [a, b] = operands;
  const known = hostRanges[operation];
  if (known) return range(known[0], known[1], 0, nan || isUnbounded(a), true);
  if (operation === 'exp') return range(0, Math.exp(a.max) * 2 + 1, 0, nan);
  if (operation === 'hypot') return range(0, 2 * operands.reduce((sum, r) => sum + magnitude(r), 0), 0, nan);
  if (operation === 'pow' && isPowerOfTwo(a, b)) return range(2 ** b.min, 2 ** b.max, 1, nan);
  if (operation === 'pow' && !mayBeNegative(a) && b.min >= 0 && b.max < Infinity) {
    return range(0, Math.max(1, a.max) ** Math.max(0, b.max) * 2, 0, nan);
  }
  return anyFloat;
}

function ofFloats(operation: Operation, operands: readonly Range[], to: Type, same: boolean): Range {
  const [a, b = a] = operands;
  const nan = operands.some((r) => r.nan);
  const relation = relations[operation];
  if (relation) return same && operation === 'feq' && !nan ? truth(false, true) : compare(relation, a, b);
  if (operation === 'toInt32') {
    const finite = range(Math.trunc(a.min), Math.trunc(a.max), Math.max(1, a.step));
    if (isEmpty(a)) return range(0, 0);
    return magnitude(a) > maxSafe ? signedRange(32) : nan ? union(finite, range(0, 0)) : finite;
  }
  if (operation === 'toInteger') {
    const clamp = (end: number) => Math.trunc(Math.max(-(2 ** 63), Math.min(2 ** 63, end)));
    return isEmpty(a) ? range(0, 0) : range(clamp(a.min), clamp(a.max), Math.max(1, a.step));
  }
  if (to.kind !== 'float') return rangeOfType(to);
  if ((operation === 'lesser' || operation === 'greater') && isEmpty(b)) return a;
  if (operands.some(isEmpty) && operation !== 'pow' && operation !== 'hypot') return { ...emptyRange, nan };
  const finer = Math.min(a.step, b.step);
  switch (operation) {
    case 'fadd':
    case 'fsub': {
      const c = operation === 'fadd' ? b : range(-b.max, -b.min, b.step, false, true);
      const clash = (a.max === Infinity && c.min === -Infinity) || (a.min === -Infinity && c.max === Infinity);
      return range(
        ...corners(a, c, (x, y) => x + y, everything),
        finer,
        nan || clash,
        a.negativeZero && c.negativeZero,
      );
    }
    case 'fmul': {
      const clash = !same && ((includes(a, 0) && isUnbounded(b)) || (includes(b, 0) && isUnbounded(a)));
      return range(...product(a, b, same), a.step * b.step, nan || clash, !same && signsMayDiffer(a, b));
    }
    case 'fdiv': {
      const clash = (includes(a, 0) && includes(b, 0)) || (isUnbounded(a) && isUnbounded(b));
      const negative = signsMayDiffer(a, b);
      if (includes(b, 0)) return range(negative ? -Infinity : 0, Infinity, 0, nan || clash, negative);
      const step = b.min === b.max && Math.abs(b.min) === rangeOfNumber(b.min).step ? a.step / Math.abs(b.min) : 0;
      return range(...corners(a, b, (x, y) => x / y, everything), step, nan || clash, negative);
    }
    case 'frem':
      return range(...remainder(a, b, finer), finer, nan || includes(b, 0) || isUnbounded(a), mayBeNegative(a));
    case 'fneg':
      return range(-a.max, -a.min, a.step, nan, true, a.single);
    case 'fabs':
      return range(...absolute(a), a.step, nan, false, a.single);
    case 'sqrt':
      if (a.max < 0) return { ...emptyRange, nan: true };
      return range(Math.sqrt(Math.max(0, a.min)), Math.sqrt(a.max), 0, nan || a.min < 0, a.negativeZero);
    case 'floor':
    case 'ceil':
    case 'ftrunc':
    case 'roundEven':
    case 'roundHalfUp': {
      const [min, max] = [a.min, a.max].map((end) => Number(evaluate(operation, [end], f64, f64)));
      const negativeZero = a.negativeZero || (operation !== 'floor' && a.min < 0 && a.step < 1);
      return range(min, max, Math.max(1, a.step), nan, negativeZero, isSingle(a));
    }
    case 'fmin':
    case 'fmax':
    case 'lesser':
    case 'greater': {
      const pick = operation === 'fmin' || operation === 'lesser' ? Math.min : Math.max;
      const both = union(a, b);
      const ordered = range(pick(a.min, b.min), pick(a.max, b.max), finer, nan, both.negativeZero, both.single);
      if (operation[0] === 'f') return ordered;
      return { ...(b.nan ? union(ordered, a) : ordered), nan: a.nan };
    }
    case 'fconvert':
      return to.bits === 64 ? { ...a, single: true } : a;
    default:
      return ofHostFunction(operation, operands, nan || operands.some(isEmpty));
  }
}

/**
 * `from` is the type of the last operand. `same` says that the first two operands are one value, which makes a product
 * a square. An operand with no values at all, as in code that never runs, gives a result with none.
 */
export function rangeOfOperation(
  operation: Operation,
  operands: readonly Range[],
  from: Type,
  to: Type,
  same = false,
): Range {
  if (operation === 'select') {
    const [condition, a, b] = operands;
    return union(condition.max === 1 ? a : emptyRange, condition.min === 0 ? b : emptyRange);
  }
  if (operands.some((r) => isEmpty(r) && !r.nan)) return emptyRange;
  if (operands.length === 0 || operation === 'bitcast' || (to.kind === 'float' && to.bits === 16))
    return rangeOfType(to);
  if (isBool(from) && isBool(to)) return logical(operation, operands[0], operands[1]);
  const exact =
    from.kind === 'float' ? ofFloats(operation, operands, to, same) : ofIntegers(operation, operands, from, to, same);
  if (to.kind === 'float') {
    if (to.bits === 64) return exact;
    const underflows = exact.min < 0 && exact.step === 0;
    const [min, max] = [Math.fround(exact.min), Math.fround(exact.max)];
    return range(min, max, exact.step, exact.nan, exact.negativeZero || underflows, true);
  }
  if (Number.isNaN(exact.min) || Number.isNaN(exact.max)) return rangeOfType(to);
  if (isBool(to)) return asUnsigned(exact, to);
  return to.kind === 'index' || fitsSigned(exact, to.bits + 1) ? exact : asSigned(exact, to);
}
