/** An arc of the integers modulo 2^bits, which may pass through 0 or through the sign change. It is exact at any width. */

import type { Predicate } from './predicate.ts';

/** Which of two arcs to take when a set is two pieces: the shorter, or one that does not wrap in that reading. */
export type Preference = 'smallest' | 'unsigned' | 'signed';

const least = (a: bigint, b: bigint) => (a < b ? a : b);
const most = (a: bigint, b: bigint) => (a > b ? a : b);

/** The numbers that go with a width. Each operation on a bigint allocates, so they are worked out once. */
interface Width {
  readonly modulus: bigint;
  readonly half: bigint;
  readonly signedMin: bigint;
  readonly signedMax: bigint;
  readonly unsignedMax: bigint;
  full: WrappedRange | undefined;
}

const widths = new Map<number, Width>();

function widthOf(bits: number): Width {
  let width = widths.get(bits);
  if (!width) {
    const modulus = 1n << BigInt(bits);
    const half = modulus / 2n;
    width = { modulus, half, signedMin: -half, signedMax: half - 1n, unsignedMax: modulus - 1n, full: undefined };
    widths.set(bits, width);
  }
  return width;
}

export class WrappedRange {
  readonly bits: number;
  /** In [0, 2^bits). */
  readonly low: bigint;
  /** From 0, which is empty, to 2^bits, which is everything. */
  readonly size: bigint;
  private readonly width: Width;

  private constructor(bits: number, low: bigint, size: bigint) {
    const { modulus } = (this.width = widthOf(bits));
    this.bits = bits;
    this.size = most(0n, least(size, modulus));
    this.low = this.size === 0n || this.size === modulus ? 0n : BigInt.asUintN(bits, low);
  }

  /** The integers from `min` to `max`, wrapped. */
  static of(bits: number, min: bigint, max = min): WrappedRange {
    return new WrappedRange(bits, min, max - min + 1n);
  }

  static full(bits: number): WrappedRange {
    const width = widthOf(bits);
    return (width.full ??= new WrappedRange(bits, 0n, width.modulus));
  }

  /** From `low` up to `high`, going round if need be. Equal ends mean everything. */
  static halfOpen(bits: number, low: bigint, high: bigint): WrappedRange {
    return WrappedRange.of(bits, low, low + BigInt.asUintN(bits, high - low - 1n));
  }

  /** The x for which `x predicate y` holds with some y in `other`. */
  static allowed(predicate: Predicate, other: WrappedRange): WrappedRange {
    const { bits } = other;
    if (predicate === 'eq' || other.isEmpty) return other;
    if (predicate === 'ne') return other.size === 1n ? other.complement() : WrappedRange.full(bits);
    const signed = predicate[0] === 's';
    const [all, strict] = [WrappedRange.full(bits), BigInt(predicate[2] === 't')];
    if (predicate[1] === 'l') return WrappedRange.of(bits, all.min(signed), other.max(signed) - strict);
    return WrappedRange.of(bits, other.min(signed) + strict, all.max(signed));
  }

  get modulus(): bigint {
    return this.width.modulus;
  }

  get isEmpty(): boolean {
    return this.size === 0n;
  }

  get isFull(): boolean {
    return this.size === this.modulus;
  }

  private start(signed: boolean): bigint {
    return signed && this.low > this.width.signedMax ? this.low - this.modulus : this.low;
  }

  wraps(signed: boolean): boolean {
    return this.start(signed) + this.size > (signed ? this.width.half : this.modulus);
  }

  min(signed: boolean): bigint {
    return this.isFull || this.wraps(signed) ? (signed ? this.width.signedMin : 0n) : this.start(signed);
  }

  max(signed: boolean): bigint {
    if (this.isFull || this.wraps(signed)) return signed ? this.width.signedMax : this.width.unsignedMax;
    return this.start(signed) + this.size - 1n;
  }

  has(value: bigint): boolean {
    return BigInt.asUintN(this.bits, value - this.low) < this.size;
  }

  contains(other: WrappedRange): boolean {
    if (this.isFull || other.isEmpty) return true;
    return !other.isFull && BigInt.asUintN(this.bits, other.low - this.low) + other.size <= this.size;
  }

  complement(): WrappedRange {
    return new WrappedRange(this.bits, this.low + this.size, this.modulus - this.size);
  }

  /** Whether `x predicate y` holds for every x in this range and every y in the other. */
  always(predicate: Predicate, other: WrappedRange): boolean {
    if (this.isEmpty || other.isEmpty) return true;
    if (predicate === 'eq') return this.size === 1n && other.size === 1n && this.low === other.low;
    if (predicate === 'ne') return this.complement().contains(other);
    const signed = predicate[0] === 's';
    const below = (predicate[1] === 'l' ? this : other).max(signed);
    const above = (predicate[1] === 'l' ? other : this).min(signed);
    return predicate[2] === 't' ? below < above : below <= above;
  }

  private static preferred(a: WrappedRange, b: WrappedRange, preference: Preference): WrappedRange {
    const [first, second] = [a, b].map((it) => preference !== 'smallest' && it.wraps(preference === 'signed'));
    if (first !== second) return first ? b : a;
    return a.size < b.size ? a : b;
  }

  intersect(other: WrappedRange, preference: Preference = 'smallest'): WrappedRange {
    if (this.contains(other)) return other;
    if (other.contains(this)) return this;
    const [startsInside, otherStartsInside] = [other.has(this.low), this.has(other.low)];
    if (startsInside && otherStartsInside) return WrappedRange.preferred(this, other, preference);
    if (!startsInside && !otherStartsInside) return new WrappedRange(this.bits, 0n, 0n);
    const [first, second] = startsInside ? [other, this] : [this, other];
    return WrappedRange.halfOpen(this.bits, second.low, first.low + first.size);
  }

  union(other: WrappedRange, preference: Preference = 'smallest'): WrappedRange {
    if (this.contains(other)) return this;
    if (other.contains(this)) return other;
    const reaches = (a: WrappedRange, b: WrappedRange) => a.has(b.low) || a.has(b.low - 1n);
    const from = (a: WrappedRange, b: WrappedRange) => WrappedRange.halfOpen(this.bits, a.low, b.low + b.size);
    if (reaches(this, other)) return reaches(other, this) ? WrappedRange.full(this.bits) : from(this, other);
    return reaches(other, this)
      ? from(other, this)
      : WrappedRange.preferred(from(this, other), from(other, this), preference);
  }

  add(other: WrappedRange): WrappedRange {
    return new WrappedRange(
      this.bits,
      this.low + other.low,
      this.isEmpty || other.isEmpty ? 0n : this.size + other.size - 1n,
    );
  }

  negate(): WrappedRange {
    return new WrappedRange(this.bits, 1n - this.low - this.size, this.size);
  }

  /** The least and the greatest result, as mathematical integers, of an operation that is monotonic in each operand. */
  extremes(other: WrappedRange, signed: boolean, operation: (a: bigint, b: bigint) => bigint): [bigint, bigint] {
    const [a, b, c, d] = [this.min(signed), this.max(signed), other.min(signed), other.max(signed)];
    const [ac, ad, bc, bd] = [operation(a, c), operation(a, d), operation(b, c), operation(b, d)];
    return [least(least(ac, ad), least(bc, bd)), most(most(ac, ad), most(bc, bd))];
  }

  neverOverflows(other: WrappedRange, signed: boolean, operation: (a: bigint, b: bigint) => bigint): boolean {
    const [min, max] = this.extremes(other, signed, operation);
    const all = WrappedRange.full(this.bits);
    return min >= all.min(signed) && max <= all.max(signed);
  }

  /** The sums that do not overflow. */
  addWithoutWrap(other: WrappedRange, signed: boolean): WrappedRange {
    const all = WrappedRange.full(this.bits);
    const clamp = (end: bigint) => most(all.min(signed), least(all.max(signed), end));
    return WrappedRange.of(this.bits, ...this.extremes(other, signed, (a, b) => clamp(a + b)));
  }

  multiply(other: WrappedRange): WrappedRange {
    if (this.isEmpty || other.isEmpty) return this.isEmpty ? this : other;
    for (const [a, b] of [
      [this, other],
      [other, this],
    ]) {
      if (a.size === 1n && (a.low === 1n || a.low === a.modulus - 1n)) return a.low === 1n ? b : b.negate();
    }
    const [unsigned, signed] = [false, true].map((reading) =>
      WrappedRange.of(this.bits, ...this.extremes(other, reading, (a, b) => a * b)),
    );
    return unsigned.size < signed.size || (!unsigned.isFull && !unsigned.wraps(false) && unsigned.min(true) >= 0n)
      ? unsigned
      : signed;
  }

  divide(other: WrappedRange): WrappedRange {
    if (this.isEmpty || other.isEmpty || other.max(false) === 0n) return new WrappedRange(this.bits, 0n, 0n);
    return WrappedRange.of(this.bits, this.min(false) / other.max(false), this.max(false) / most(1n, other.min(false)));
  }

  extremum(other: WrappedRange, signed: boolean, greatest: boolean): WrappedRange {
    if (this.isEmpty || other.isEmpty) return this.isEmpty ? this : other;
    const range = WrappedRange.of(this.bits, ...this.extremes(other, signed, greatest ? most : least));
    const preference = signed ? 'signed' : 'unsigned';
    return this.wraps(signed) || other.wraps(signed)
      ? range.intersect(this.union(other, preference), preference)
      : range;
  }

  /** Truncates, or extends in the given reading. */
  resize(bits: number, signed = false): WrappedRange {
    if (bits <= this.bits || this.isEmpty) return new WrappedRange(bits, this.low, this.size);
    return WrappedRange.of(bits, this.min(signed), this.max(signed));
  }

  toString(): string {
    if (this.isFull || this.isEmpty) return this.isFull ? 'full-set' : 'empty-set';
    return `[${BigInt.asIntN(this.bits, this.low)},${BigInt.asIntN(this.bits, this.low + this.size)})`;
  }
}
