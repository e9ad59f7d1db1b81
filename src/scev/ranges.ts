/** The signed and unsigned ranges of expressions, and the constants that they are multiples of. */

import {
  gcd,
  has,
  isAffine,
  noSignedWrap,
  noUnsignedWrap,
  noWrap,
  trailingZerosOf,
  type AddRec,
  type Scev,
  type Unknown,
} from './expression.ts';
import { knownBitsOf, signBitsOf } from './known-bits.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { WrappedRange } from './wrapped-range.ts';

export const isNonNegative = (se: ScalarEvolution, e: Scev): boolean => rangeOf(se, e, true).min(true) >= 0n;
export const isPositive = (se: ScalarEvolution, e: Scev): boolean => rangeOf(se, e, true).min(true) > 0n;
export const isNegative = (se: ScalarEvolution, e: Scev): boolean => rangeOf(se, e, true).max(true) < 0n;
export const isNonPositive = (se: ScalarEvolution, e: Scev): boolean => rangeOf(se, e, true).max(true) <= 0n;
export const isNonZero = (se: ScalarEvolution, e: Scev): boolean =>
  e.kind === 'sext' ? isNonZero(se, e.operands[0]) : !rangeOf(se, e, false).has(0n);

/** 0 for an expression that is always 0. */
export function constantMultiple(se: ScalarEvolution, e: Scev): bigint {
  if (e.kind === 'constant') return e.value;
  return (se.factsOf(e).multiple ??= findMultiple(se, e));
}

function findMultiple(se: ScalarEvolution, e: Scev): bigint {
  const multiples = () => e.operands.map((operand) => constantMultiple(se, operand));
  const zeros = () => e.operands.map((operand) => trailingZeros(se, operand));
  const power = (count: number) => (count >= e.bits ? 0n : 1n << BigInt(count));
  switch (e.kind) {
    case 'unknown':
      return power(trailingZerosOf(~knownBitsOf(se, e.value).zeros, e.bits));
    case 'udiv':
      return 1n;
    case 'trunc':
    case 'sext':
      return power(zeros()[0]);
    case 'mul':
      return has(e, noUnsignedWrap)
        ? BigInt.asUintN(
            e.bits,
            multiples().reduce((a, b) => a * b),
          )
        : power(zeros().reduce((a, b) => a + b));
    case 'add':
    case 'addRec':
      return has(e, noUnsignedWrap) ? multiples().reduce(gcd) : power(Math.min(...zeros()));
    default:
      return multiples().reduce(gcd);
  }
}

export const trailingZeros = (se: ScalarEvolution, e: Scev): number => trailingZerosOf(constantMultiple(se, e), e.bits);

/** Both readings give a true range. They differ in which is taken when the values lie in two pieces. */
export function rangeOf(se: ScalarEvolution, e: Scev, signed: boolean): WrappedRange {
  const facts = se.factsOf(e);
  return signed ? (facts.signed ??= findRange(se, e, true)) : (facts.unsigned ??= findRange(se, e, false));
}

function findRange(se: ScalarEvolution, e: Scev, signed: boolean): WrappedRange {
  if (e.kind === 'constant') return WrappedRange.of(e.bits, e.value);
  const all = WrappedRange.full(e.bits);
  const multiple = signed ? 1n << BigInt(Math.min(trailingZeros(se, e), e.bits - 1)) : constantMultiple(se, e) || 1n;
  const aligned =
    multiple === 1n ? all : WrappedRange.of(e.bits, all.min(signed), all.max(signed) - (all.max(signed) % multiple));
  return boundsOf(se, e, signed).reduce((a, b) => a.intersect(b, signed ? 'signed' : 'unsigned'), aligned);
}

function boundsOf(se: ScalarEvolution, e: Scev, signed: boolean): WrappedRange[] {
  if (e.kind === 'unknown') return ofUnknown(se, e, signed);
  if (e.kind === 'addRec') return ofRecurrence(se, e);
  const ranges = e.operands.map((operand) => rangeOf(se, operand, signed));
  const preference = signed ? 'signed' : 'unsigned';
  switch (e.kind) {
    case 'add': {
      const readings = [true, false].filter(
        (reading) => has(e, noWrap(reading)) && (!reading || ranges.length === 2 || e.type.kind === 'index'),
      );
      return [
        ranges.reduce((a, b) =>
          readings.reduce((sum, reading) => sum.intersect(a.addWithoutWrap(b, reading), preference), a.add(b)),
        ),
      ];
    }
    case 'mul':
      return [ranges.reduce((a, b) => a.multiply(b))];
    case 'udiv':
      return [ranges[0].divide(ranges[1])];
    case 'trunc':
    case 'zext':
    case 'sext':
    case 'ptrtoint':
      return [ranges[0].resize(e.bits, e.kind === 'sext')];
    default:
      return [ranges.reduce((a, b) => a.extremum(b, e.kind[0] === 's', e.kind.endsWith('max')))];
  }
}

function ofUnknown(se: ScalarEvolution, { value, bits, type }: Unknown, signed: boolean): WrappedRange[] {
  if (type.kind === 'index') {
    const [min, max] = [value.range.min, value.range.max].map((end) =>
      BigInt(Math.max(-(2 ** 63), Math.min(2 ** 63, end))),
    );
    return [WrappedRange.of(bits, min, max)];
  }
  const { zeros, ones } = knownBitsOf(se, value);
  const half = 1n << BigInt(bits - signBitsOf(se, value));
  const bounds = [
    se.source.rangeOf(value) ?? WrappedRange.full(bits),
    WrappedRange.of(bits, ones, BigInt.asUintN(bits, ~zeros)),
    WrappedRange.of(bits, -half, half - 1n),
  ];
  if (value.kind !== 'phi' || se.pendingPhis.has(value) || se.pendingPhis.size > 16) return bounds;
  se.pendingPhis.add(value);
  let incoming = WrappedRange.of(bits, 0n, -1n);
  for (const operand of value.operands)
    if (!incoming.isFull) incoming = incoming.union(rangeOf(se, se.of(operand), signed));
  se.pendingPhis.delete(value);
  return [...bounds, incoming];
}

function ofRecurrence(se: ScalarEvolution, e: AddRec): WrappedRange[] {
  const [start, ...steps] = e.operands;
  const { bits } = e;
  const all = WrappedRange.full(bits);
  const bounds: WrappedRange[] = [];
  if (has(e, noUnsignedWrap)) bounds.push(WrappedRange.of(bits, rangeOf(se, start, false).min(false), all.max(false)));
  if (has(e, noSignedWrap)) {
    const first = rangeOf(se, start, true);
    if (steps.every((step) => isNonNegative(se, step)))
      bounds.push(WrappedRange.of(bits, first.min(true), all.max(true)));
    else if (steps.every((step) => isNonPositive(se, step)))
      bounds.push(WrappedRange.of(bits, all.min(true), first.max(true)));
  }
  const longest = isAffine(e) ? se.countsOf(e.loop).constantMax?.value : undefined;
  if (longest === undefined || longest >= all.modulus) return bounds;
  bounds.push(sweep(se, start, steps[0], longest));
  // A start and a step that one condition chooses between constants give two cases, each with a narrow range.
  const [starts, strides] = [start, steps[0]].map((part) => choiceOf(se, part));
  if (starts && strides && starts.condition === strides.condition) {
    bounds.push(
      [0, 1].map((side) => sweep(se, starts.values[side], strides.values[side], longest)).reduce((a, b) => a.union(b)),
    );
  }
  return bounds;
}

/** The values of `start + step * k` for k up to `longest`. */
function sweep(se: ScalarEvolution, start: Scev, step: Scev, longest: bigint): WrappedRange {
  const moved = (from: WrappedRange, by: bigint) =>
    from.add(WrappedRange.of(start.bits, by < 0n ? by * longest : 0n, by < 0n ? 0n : by * longest));
  const [first, steps] = [rangeOf(se, start, true), rangeOf(se, step, true)];
  const signed = moved(first, steps.min(true)).union(moved(first, steps.max(true)));
  const whole =
    steps.min(true) < 0n && steps.max(true) > 0n
      ? first.add(WrappedRange.of(start.bits, steps.min(true) * longest, steps.max(true) * longest))
      : signed;
  return whole.intersect(moved(rangeOf(se, start, false), rangeOf(se, step, false).max(false)));
}

function choiceOf(se: ScalarEvolution, e: Scev): { condition: unknown; values: Scev[] } | undefined {
  const [offset, inner] =
    e.kind === 'add' && e.operands.length === 2 && e.operands[0].kind === 'constant'
      ? [e.operands[0].value, e.operands[1]]
      : [0n, e];
  const source = inner.kind === 'trunc' || inner.kind === 'zext' || inner.kind === 'sext' ? inner.operands[0] : inner;
  if (source.kind !== 'unknown' || source.value.kind !== 'operation' || source.value.operation !== 'select')
    return undefined;
  const [condition, ...arms] = source.value.operands;
  if (!arms.every((arm) => arm.kind === 'constant')) return undefined;
  const read = (value: bigint) => (inner.kind === 'sext' ? BigInt.asIntN(source.bits, value) : value);
  return { condition, values: arms.map((arm) => se.constant(e.type, read(BigInt(arm.value)) + offset)) };
}
