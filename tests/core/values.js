// Edge values of each type, and ranges around them. Nothing here uses the range code that it helps to test.

import { roundToHalf } from '../../src/core/half.ts';
import { isWellTyped } from '../../src/core/operations.ts';
import { bool } from '../../src/core/types.ts';

const around = (bits) => [2 ** bits - 1, 2 ** bits - 0.5, 2 ** bits, 2 ** bits + 1, 2 ** bits + 2];
const sizes = [
  [0, 5e-324, 2 ** -1022, 1e-200, 2 ** -149, 2 ** -126, 2 ** -25, 2 ** -24, 0.1, 0.25, 0.5 - 2 ** -54, 0.5, 0.75],
  [1, 1 + 2 ** -52, 1.5, 2, 2.5, 3, 4, 7, 10, 52, 127.5, 255, 256, 1000.25],
  [22, 24, 31, 32, 51, 53].flatMap(around),
  [2 ** 63, 2 ** 64, 1e30, 2 ** 127, 3.4028234663852886e38, 1e200, 2 ** 1023, Number.MAX_VALUE, Infinity],
].flat();
export const edgeFloats = [...sizes, ...sizes.map((size) => -size), NaN];

const wholes = [0n, 1n, 2n, 3n, 4n, 5n, 6n, 12n, 100n, 1000003n, 0x123456789abcdefn];
for (const bits of [3n, 4n, 5n, 6n, 7n, 8n, 15n, 16n, 24n, 31n, 32n, 53n, 62n, 63n]) {
  wholes.push(2n ** bits - 1n, 2n ** bits, 2n ** bits + 1n);
}
const edgeIntegers = [...wholes, ...wholes.map((whole) => -whole)];

export function inType(type, value) {
  if (type.kind === 'float' && type.bits === 16) return roundToHalf(Number(value));
  if (type.kind === 'float') return type.bits === 32 ? Math.fround(Number(value)) : Number(value);
  return type.kind === 'index' ? BigInt(value) : BigInt.asUintN(type.bits, BigInt(value));
}

const known = new Map();

/** In rising order of the signed reading, with NaN last. For a type of up to 4 bits, these are all its values. */
export function edgeValues(type) {
  if (!known.has(type)) {
    const all = Array.from({ length: 16 }, (_, value) => value);
    const given = type.kind === 'float' ? edgeFloats : type.bits <= 4 ? all : edgeIntegers;
    const read = (value) => (type.kind === 'int' ? BigInt.asIntN(type.bits, value) : value);
    const distinct = new Map(given.map((it) => inType(type, it)).map((it) => [show(it), it]));
    const ordered = [...distinct.values()].filter((it) => !Number.isNaN(it));
    ordered.sort((a, b) => (read(a) < read(b) ? -1 : read(a) > read(b) ? 1 : 0));
    known.set(type, type.kind === 'float' ? [...ordered, NaN] : ordered);
  }
  return known.get(type);
}

export const show = (value) => (Object.is(value, -0) ? '-0' : String(value));

/** Half of the time a value near zero, where most rules apply. */
export function someValue(random, type) {
  if (random.chance(0.5)) return random.pick(edgeValues(type));
  return inType(type, type.kind === 'float' && random.chance(0.15) ? -0 : random.integer(-4, 8));
}

const isMultiple = (value, step) =>
  typeof value === 'bigint' ? step <= 1 || value % BigInt(step) === 0n : !Number.isFinite(value) || value % step === 0;

/** The tightest range of some numbers or bigints. */
export function rangeAround(values) {
  const ordered = values.filter((it) => !Number.isNaN(it));
  const outward = (value, sign) => Number(value) + (isExact(value) ? 0 : sign * Math.abs(Number(value)) * 2 ** -52);
  let step = 2 ** 32;
  while (step >= 2 ** -24 && !ordered.every((it) => isMultiple(it, step))) step /= 2;
  return {
    min: Math.min(...ordered.map((it) => outward(it, -1))) + 0,
    max: Math.max(...ordered.map((it) => outward(it, 1))) + 0,
    step: step < 2 ** -24 ? 0 : step,
    nan: ordered.length < values.length,
    negativeZero: values.some((it) => Object.is(it, -0)),
    single: ordered.every((it) => Math.fround(Number(it)) === it),
  };
}

const isExact = (value) => typeof value === 'number' || BigInt(Number(value)) === value;

/** A few values, and a range that holds them. That of an `int` is signed, unsigned, or a whole period off. */
export function someOperand(random, type, count = random.integer(1, 4)) {
  const edges = edgeValues(type);
  const first = random.integer(0, edges.length - 1);
  const neighbours = random.chance(0.3);
  const values = Array.from({ length: count }, (_, at) =>
    neighbours ? edges[Math.min(first + at, edges.length - 1)] : someValue(random, type),
  );
  if (type.kind !== 'int' || type.bits === 1) return { values, range: rangeAround(values) };
  const reading = random.pick(['asIntN', 'asIntN', 'asUintN']);
  const shift = random.chance(0.15) ? BigInt(random.pick([-1, 1])) << BigInt(type.bits) : 0n;
  return { values, range: rangeAround(values.map((value) => BigInt[reading](type.bits, value) + shift)) };
}

export function holds(range, type, value) {
  if (Number.isNaN(value)) return range.nan;
  if (Object.is(value, -0) && !range.negativeZero) return false;
  if (type.kind === 'float' && range.single && Math.fround(value) !== value) return false;
  const inside = (it) => range.min <= it && it <= range.max && (range.step === 0 || isMultiple(it, range.step));
  if (type.kind !== 'int' || type.bits === 1) return inside(value);
  if (range.min > range.max) return false;
  const period = 1n << BigInt(type.bits);
  if (!Number.isFinite(range.max - range.min)) return true;
  // The first congruent values from the lower end on. Where the step is above the period, only some are its multiples.
  const least = BigInt(range.min) + BigInt.asUintN(type.bits, value - BigInt(range.min));
  if (range.step <= period || value !== 0n) return inside(least);
  return Math.ceil(range.min / range.step) * range.step <= range.max;
}

/** Every way of taking one element from each list. */
export const combinations = (lists) =>
  lists.reduce((all, list) => all.flatMap((start) => list.map((last) => [...start, last])), [[]]);

/** The lists of operand types, drawn from `types`, from which the operation gives `result`. */
export function signaturesOf(operation, arity, result, types) {
  const lists = types.map((type) => Array(arity < 0 ? 2 : arity).fill(type));
  return (operation === 'select' ? [[bool, result, result]] : lists).filter((operands) =>
    isWellTyped(operation, operands, result),
  );
}
