/**
 * Redoes in integers the f64 arithmetic that starts from integers and ends in one, such as a mean that is rounded and
 * clamped. The result is the same: a quotient of numbers up to 2^51 is rounded onto no integer or half, and across none.
 */

import type { Operation } from '../../core/operations.ts';
import { isSafeInteger, magnitude, maxSafe } from '../../core/ranges.ts';
import { f64, i64, index } from '../../core/types.ts';
import { apply, applyTo, convert, expressionMapper, integer, operationOf } from '../expressions.ts';
import type { Body, Expr } from '../ir.ts';
import { resize } from '../reductions.ts';
import { mapExpressions, mapStatements } from '../traversal.ts';

/** `bottom` is not negative. Where it is 0, the value is an infinity with the sign of `top`, or NaN if that is 0 too. */
interface Fraction {
  readonly top: Expr;
  readonly bottom: Expr;
  /** The float is the nearest to the fraction, and else it is the fraction itself. */
  readonly isRounded: boolean;
}

const [zero, one] = [integer(0), integer(1)];
const limit = 2 ** 51;
/** Leaves room for rounding up within 64 bits. */
const wordLimit = 2 ** 63 - 2 ** 20;
/** A constant may have this many binary places. */
const finestStep = 2 ** -16;

const whole = (top: Expr): Fraction => ({ top, bottom: one, isRounded: false });
const times = (a: Expr, b: Expr) => apply('mul', a, b);
const negated = (e: Expr) => apply('sub', zero, e);
const isFinite = ({ bottom }: Fraction) => bottom.range.min > 0;
const isNaN = ({ top, bottom }: Fraction) => apply('and', applyTo('eq', top, 0), applyTo('eq', bottom, 0));

const choose = (condition: Expr, a: Fraction, b: Fraction): Fraction => ({
  top: apply('select', condition, a.top, b.top),
  bottom: apply('select', condition, a.bottom, b.bottom),
  isRounded: a.isRounded || b.isRounded || ![a, b].every(({ bottom }) => bottom === a.bottom || bottom.range.max <= 1),
});

/** An integer as f64 has it: with 53 bits, and ties to even. */
function toDouble(e: Expr): Expr {
  const length = apply('sub', integer(64), resize(apply('clz', resize(apply('abs', e), i64)), index));
  const shift = applyTo('smax', applyTo('sub', length, 53), 0);
  const isOdd = applyTo('and', apply('ashr', e, shift), 1);
  const bias = applyTo('ashr', apply('add', applyTo('sub', apply('shl', one, shift), 1), isOdd), 1);
  const sum = apply('add', e, bias);
  return apply('sub', sum, apply('and', sum, applyTo('sub', apply('shl', one, shift), 1)));
}

/** Undefined where it is too large. Only an integer may be past the limit. */
function fitted(found: Fraction, mayRound: boolean): Fraction | undefined {
  const size = Math.max(magnitude(found.top.range), found.bottom.range.max);
  if (found.bottom !== one) return size <= limit ? found : undefined;
  return size <= maxSafe || !mayRound ? found : size < wordLimit ? whole(toDouble(found.top)) : undefined;
}

function rounded(operation: Operation, { top, bottom }: Fraction): Fraction {
  if (bottom === one) return whole(top);
  const divisor = applyTo('smax', bottom, 1);
  const [dividend, doubled] = [apply('add', applyTo('mul', top, 2), divisor), applyTo('mul', divisor, 2)];
  const nearest = apply('floorDiv', dividend, doubled);
  const isTie = applyTo('eq', apply('srem', dividend, doubled), 0);
  const results: Partial<Record<Operation, Expr>> = {
    floor: apply('floorDiv', top, divisor),
    ceil: negated(apply('floorDiv', negated(top), divisor)),
    ftrunc: apply('sdiv', top, divisor),
    roundHalfUp: nearest,
    roundEven: apply('select', isTie, applyTo('and', nearest, -2), nearest),
  };
  // With a divisor of 1 in place of 0, an infinity keeps its sign and NaN its 0.
  return { top: results[operation] as Expr, bottom: applyTo('smin', bottom, 1), isRounded: false };
}

/** Undefined unless the floats compare as the fractions do. */
function compared(operation: Operation, a: Fraction, b: Fraction): Expr | undefined {
  const isFaithful = (x: Fraction, y: Fraction) => !x.isRounded || (!y.isRounded && y.bottom.range.max <= 1);
  const [left, right] = [times(a.top, b.bottom), times(b.top, a.bottom)];
  if (!isFaithful(a, b) || !isFaithful(b, a) || !(isFinite(a) || isFinite(b))) return undefined;
  if ([left, right].some((it) => magnitude(it.range) > 2 ** 62)) return undefined;
  if (operation === 'flt') return apply('slt', left, right);
  const isOrdered = apply('not', apply('or', isNaN(a), isNaN(b)));
  return apply('and', isOrdered, apply(operation === 'feq' ? 'eq' : 'sle', left, right));
}

function extreme(operation: Operation, a: Fraction, b: Fraction): Fraction | undefined {
  const isLeast = operation === 'lesser' || operation === 'fmin';
  if (a.bottom === one && b.bottom === one) return whole(apply(isLeast ? 'smin' : 'smax', a.top, b.top));
  const takesSecond = isLeast ? compared('flt', b, a) : compared('flt', a, b);
  const passesNaN = operation === 'fmin' || operation === 'fmax';
  return takesSecond && choose(passesNaN ? apply('or', takesSecond, isNaN(b)) : takesSecond, b, a);
}

/** Both operands are exact, and one is finite. */
function arithmetic(e: Expr, operation: Operation, a: Fraction, b: Fraction): Fraction | undefined {
  if (operation === 'fmul') return { top: times(a.top, b.top), bottom: times(a.bottom, b.bottom), isRounded: false };
  if (operation === 'fdiv') {
    if (e.operands[1].range.negativeZero) return undefined;
    const top = times(a.top, b.bottom);
    const signed = apply('select', applyTo('slt', b.top, 0), negated(top), top);
    return { top: signed, bottom: times(apply('abs', b.top), a.bottom), isRounded: true };
  }
  const [left, right, bottom] =
    a.bottom === b.bottom
      ? [a.top, b.top, a.bottom]
      : [times(a.top, b.bottom), times(b.top, a.bottom), times(a.bottom, b.bottom)];
  return { top: apply(operation === 'fadd' ? 'add' : 'sub', left, right), bottom, isRounded: false };
}

export function withFractions(body: Body): Body {
  const known = new Map<Expr, Fraction | undefined>();

  function fractionOf(e: Expr): Fraction | undefined {
    if (known.has(e)) return known.get(e);
    const found = e.type === f64 ? compute(e) : undefined;
    const mayRound = ['fadd', 'fsub', 'fmul', 'fdiv', 'fromInteger'].includes(operationOf(e) ?? '');
    const fitting = found && fitted(found, mayRound);
    const isWhole = e.type === f64 && e.kind === 'variable' && isSafeInteger(e.range) && !e.range.nan;
    return known.set(e, fitting ?? (isWhole ? whole(convert('toInteger', index, e)) : undefined)).get(e);
  }

  function compute(e: Expr): Fraction | undefined {
    const { min, step, nan } = e.range;
    if (e.kind === 'constant') {
      if (nan || !Number.isFinite(min))
        return { top: integer(nan ? 0 : Math.sign(min)), bottom: zero, isRounded: false };
      const bottom = 1 / Math.min(1, step);
      return step >= finestStep && Math.abs(min) <= maxSafe
        ? { top: integer(min * bottom), bottom: integer(bottom), isRounded: false }
        : undefined;
    }
    if (e.kind !== 'operation') return undefined;
    const { operation } = e;
    if (operation === 'fromInteger') return whole(resize(map(e.operands[0]), index));
    const operands = e.operands.slice(operation === 'select' ? 1 : 0).map(fractionOf);
    if (!operands.every((it) => it !== undefined)) return undefined;
    const [a, b] = operands;
    switch (operation) {
      case 'select':
        return choose(map(e.operands[0]), a, b);
      case 'fneg':
      case 'fabs':
        return { ...a, top: operation === 'fneg' ? negated(a.top) : apply('abs', a.top) };
      case 'floor':
      case 'ceil':
      case 'ftrunc':
      case 'roundHalfUp':
      case 'roundEven':
        return rounded(operation, a);
      case 'fmin':
      case 'fmax':
      case 'lesser':
      case 'greater':
        return extreme(operation, a, b);
      case 'fadd':
      case 'fsub':
      case 'fmul':
      case 'fdiv':
        return a.isRounded || b.isRounded || !(isFinite(a) || isFinite(b)) ? undefined : arithmetic(e, operation, a, b);
      case 'frem': {
        if (a.bottom !== one || b.bottom !== one) return undefined;
        return { top: apply('srem', a.top, b.top), bottom: applyTo('smin', apply('abs', b.top), 1), isRounded: false };
      }
      default:
        return undefined;
    }
  }

  const map = expressionMapper((e, descend) => {
    const operation = operationOf(e);
    if (operation === 'toInt32' || operation === 'toInteger') {
      const found = fractionOf(e.operands[0]);
      if (found) return resize(apply('sdiv', found.top, found.bottom), e.type);
    } else if (operation === 'flt' || operation === 'fle' || operation === 'feq') {
      const [a, b] = e.operands.map(fractionOf);
      return (a && b && compared(operation, a, b)) ?? descend();
    }
    return descend();
  });
  return mapStatements(body, (s) => mapExpressions(s, map));
}
