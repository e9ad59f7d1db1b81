/** The expressions of scalar evolution. They are uniqued and canonical, so `===` compares them. */

import type { Type } from '../core/types.ts';
import type { Loop } from '../ssa/control-flow.ts';
import type { Value } from '../ssa/ir.ts';

/** In the order in which the operands of a commutative expression are sorted. */
export const kinds = [
  'constant',
  'trunc',
  'zext',
  'sext',
  'add',
  'mul',
  'udiv',
  'addRec',
  'umax',
  'smax',
  'umin',
  'smin',
  'umin_seq',
  'ptrtoint',
  'unknown',
] as const;

export type Kind = (typeof kinds)[number];
export type Extremum = 'umax' | 'smax' | 'umin' | 'smin';

/** A recurrence with `noSelfWrap` never comes round to its start. Either of the other two implies it. */
export const [noSelfWrap, noUnsignedWrap, noSignedWrap] = [1, 2, 4];
export const noWrap = (signed: boolean): number => (signed ? noSignedWrap : noUnsignedWrap);

interface Node {
  readonly id: number;
  readonly type: Type;
  readonly bits: number;
  readonly operands: readonly Scev[];
  /** Of its tree, shared parts counted each time. */
  readonly size: number;
  /** Only ever added to, as more is proved. */
  flags: number;
}

/** `value` is in [0, 2^bits). */
export type Constant = Node & { readonly kind: 'constant'; readonly value: bigint };
export type Unknown = Node & { readonly kind: 'unknown'; readonly value: Value };
/** `{a,+,b,+,c}` is a + b * C(k, 1) + c * C(k, 2) in iteration k of its loop. */
export type AddRec = Node & { readonly kind: 'addRec'; readonly loop: Loop };
export type Scev =
  Constant | Unknown | AddRec | (Node & { readonly kind: Exclude<Kind, 'constant' | 'unknown' | 'addRec'> });

/** An `index` never comes near this width, and so behaves as an integer of it that does not wrap. */
const indexBits = 128;

export const widthOf = (type: Type): number => (type.kind === 'index' ? indexBits : type.bits);

export const isAnalyzable = ({ kind, lanes }: Type): boolean =>
  lanes === 1 && (kind === 'int' || kind === 'index' || kind === 'pointer');

export const signedValue = ({ bits, value }: Constant): bigint => BigInt.asIntN(bits, value);

export const isValue = (e: Scev | undefined, value: bigint): boolean =>
  e?.kind === 'constant' && e.value === BigInt.asUintN(e.bits, value);

export const has = (e: Scev, flags: number): boolean => (e.flags & flags) === flags;

export const isAffine = (e: Scev): e is AddRec => e.kind === 'addRec' && e.operands.length === 2;

export const isExtremum = (kind: Kind): kind is Extremum =>
  kind === 'umax' || kind === 'smax' || kind === 'umin' || kind === 'smin';

export function trailingZerosOf(value: bigint, bits: number): number {
  if (value & 1n) return 0;
  return value === 0n ? bits : (value & -value).toString(2).length - 1;
}

export const isPowerOfTwo = (value: bigint): boolean => value > 0n && (value & (value - 1n)) === 0n;

export function partsOf(root: Scev): Set<Scev> {
  const parts = new Set([root]);
  for (const part of parts) for (const operand of part.operands) parts.add(operand);
  return parts;
}

export const containsPart = (root: Scev, test: (part: Scev) => boolean): boolean => [...partsOf(root)].some(test);

export function gcd(a: bigint, b: bigint): bigint {
  return b === 0n ? a : gcd(b, a % b);
}
