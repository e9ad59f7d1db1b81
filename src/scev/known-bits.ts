/** The bits of a value that are always 0 or always 1, for the values that expressions cannot describe. */

import { licences } from '../core/licences.ts';
import type { Instruction, Value } from '../ssa/ir.ts';
import { isPowerOfTwo, trailingZerosOf, widthOf } from './expression.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

export interface KnownBits {
  readonly zeros: bigint;
  readonly ones: bigint;
}

const depthLimit = 6;
const nothing: KnownBits = { zeros: 0n, ones: 0n };

const maskOf = (bits: number) => (1n << BigInt(Math.max(0, bits))) - 1n;
const lengthOf = (value: bigint) => (value === 0n ? 0 : value.toString(2).length);
const common = (a: KnownBits, b: KnownBits): KnownBits => ({ zeros: a.zeros & b.zeros, ones: a.ones & b.ones });

export function knownBitsOf(se: ScalarEvolution, value: Value, depth = 0): KnownBits {
  const bits = widthOf(value.type);
  const mask = maskOf(bits);
  if (value.kind === 'constant') return { zeros: ~BigInt(value.value) & mask, ones: BigInt(value.value) & mask };
  if (value.type.kind === 'index') return nothing;
  const declared = se.source.rangeOf(value);
  const shared = declared ? mask & ~maskOf(lengthOf(declared.min(false) ^ declared.max(false))) : 0n;
  const found =
    depth < depthLimit && (value.kind === 'operation' || value.kind === 'phi')
      ? derive(se, value, bits, depth + 1)
      : nothing;
  const least = declared?.min(false) ?? 0n;
  return {
    zeros: (found.zeros | (shared & ~least) | BigInt(se.source.alignmentOf(value) - 1)) & mask,
    ones: (found.ones | (shared & least)) & mask,
  };
}

/** Carries are known where the least and the greatest sum agree on them. */
function ofSum(a: KnownBits, b: KnownBits, carry: bigint): KnownBits {
  const [greatest, least] = [~a.zeros + ~b.zeros + carry, a.ones + b.ones + carry];
  const known = (a.zeros | a.ones) & (b.zeros | b.ones) & (~(greatest ^ a.zeros ^ b.zeros) | (least ^ a.ones ^ b.ones));
  return { zeros: ~greatest & known, ones: least & known };
}

/** A phi that each iteration combines with something keeps some properties of its first value. */
function ofPhi(se: ScalarEvolution, phi: Instruction, bits: number, depth: number): KnownBits {
  const sign = 1n << BigInt(bits - 1);
  for (const [at, next] of phi.operands.length === 2 ? phi.operands.entries() : []) {
    if (next.kind !== 'operation' || next.operands[0] !== phi || next.operands.length !== 2) continue;
    const [start, step] = [phi.operands[1 - at], next.operands[1]].map((it) =>
      knownBitsOf(se, it, Math.max(depth, depthLimit - 2)),
    );
    const leading = (known: bigint) => ~maskOf(lengthOf(~known & maskOf(bits)));
    const trailing = (known: bigint) => maskOf(trailingZerosOf(~known, bits));
    if (next.operation === 'shl') return { zeros: trailing(start.zeros), ones: 0n };
    if (['lshr', 'udiv', 'urem'].includes(next.operation)) return { zeros: leading(start.zeros), ones: 0n };
    if (next.operation === 'ashr') return { zeros: leading(start.zeros), ones: leading(start.ones) };
    if (!['add', 'sub', 'mul', 'and', 'or'].includes(next.operation)) continue;
    const keepsSign =
      next.licences & licences.noSignedWrap && next.operation !== 'sub' ? start.zeros & step.zeros & sign : 0n;
    return { zeros: trailing(start.zeros & step.zeros) | keepsSign, ones: 0n };
  }
  const incoming = phi.operands
    .filter((operand) => operand !== phi)
    .map((operand) => knownBitsOf(se, operand, Math.max(depth, depthLimit - 1)));
  return incoming.length > 0 ? incoming.reduce(common) : nothing;
}

function derive(se: ScalarEvolution, value: Instruction, bits: number, depth: number): KnownBits {
  if (value.kind !== 'operation') return depth < depthLimit ? ofPhi(se, value, bits, depth) : nothing;
  if (value.operands.some(({ type }) => type.kind !== 'int' || type.lanes > 1)) return nothing;
  const [a, b = nothing, c = nothing] = value.operands.map((operand) => knownBitsOf(se, operand, depth));
  const from = value.operands[0].type.bits;
  const [mask, sign] = [maskOf(bits), 1n << BigInt(bits - 1)];
  const most = (known: KnownBits) => ~known.zeros & maskOf(from);
  const atMost = (limit: bigint, low = 0): KnownBits => ({ zeros: ~maskOf(lengthOf(limit)) | maskOf(low), ones: 0n });
  const zerosOf = (known: KnownBits) => trailingZerosOf(most(known), bits);
  const by = (b.zeros | b.ones) === mask ? b.ones : undefined;
  const each = (change: (known: bigint) => bigint) => ({ zeros: change(a.zeros), ones: change(a.ones) });
  const withSign = (known: KnownBits, stays: bigint) =>
    value.licences & licences.noSignedWrap ? { ...known, zeros: known.zeros | (stays & sign & ~known.ones) } : known;
  switch (value.operation) {
    case 'and':
      return { zeros: a.zeros | b.zeros, ones: a.ones & b.ones };
    case 'or':
      return { zeros: a.zeros & b.zeros, ones: a.ones | b.ones };
    case 'xor':
      return { zeros: (a.zeros & b.zeros) | (a.ones & b.ones), ones: (a.zeros & b.ones) | (a.ones & b.zeros) };
    case 'add':
      return withSign(ofSum(a, b, 0n), a.zeros & b.zeros);
    case 'sub':
      return withSign(ofSum(a, { zeros: b.ones, ones: b.zeros }, 1n), a.zeros & b.ones);
    case 'mul':
      return withSign(
        atMost(most(a) * most(b), zerosOf(a) + zerosOf(b)),
        value.operands[0] === value.operands[1] ? sign : a.zeros & b.zeros,
      );
    case 'shl':
      return withSign(
        by !== undefined && by < bits ? { zeros: ~(~a.zeros << by), ones: a.ones << by } : atMost(mask, zerosOf(a)),
        a.zeros,
      );
    case 'lshr':
      return by !== undefined && by < bits ? { zeros: ~(most(a) >> by), ones: a.ones >> by } : atMost(most(a));
    case 'ashr':
      return by !== undefined && by < bits
        ? each((known) => BigInt.asIntN(bits, known) >> by)
        : a.zeros & sign
          ? atMost(most(a))
          : nothing;
    case 'udiv':
      return atMost(most(a) / (b.ones || 1n));
    case 'urem':
      return by && isPowerOfTwo(by)
        ? { zeros: a.zeros | -by, ones: a.ones & (by - 1n) }
        : atMost(most(a) < most(b) ? most(a) : most(b));
    case 'sdiv':
      return a.zeros & b.zeros & sign ? atMost(most(a) / (b.ones || 1n)) : nothing;
    case 'srem':
      return a.zeros & sign ? atMost(by && by < most(a) && !(by & sign) ? by - 1n : most(a)) : nothing;
    case 'zext':
    case 'trunc':
      return { zeros: a.zeros | ~maskOf(from), ones: a.ones };
    case 'sext':
      return each((known) => BigInt.asIntN(from, known));
    case 'select':
      return common(b, c);
    case 'smax':
      return { ...common(a, b), zeros: (a.zeros & b.zeros) | ((a.zeros | b.zeros) & sign) };
    case 'umin':
      return atMost(most(a) < most(b) ? most(a) : most(b));
    case 'smin':
    case 'umax':
      return common(a, b);
    default:
      return nothing;
  }
}

/** How many of the top bits are all alike. */
export function signBitsOf(se: ScalarEvolution, value: Value, depth = 0): number {
  const { bits } = value.type;
  const { zeros, ones } = knownBitsOf(se, value, depth);
  const evident = Math.max(1, ...[zeros, ones].map((known) => bits - lengthOf(~known & maskOf(bits))));
  if (value.kind !== 'operation' || depth >= depthLimit) return evident;
  const [a, b] = value.operands;
  const of = (operand: Value) => signBitsOf(se, operand, depth + 1);
  const by = b?.kind === 'constant' && value.type.kind === 'int' ? BigInt.asIntN(bits, BigInt(b.value)) : 0n;
  let found = 1;
  if (value.operation === 'sext') found = of(a) + bits - a.type.bits;
  else if (value.operation === 'ashr') found = of(a) + (by > 0n && by < bits ? Number(by) : 0);
  else if (value.operation === 'sdiv' && by > 0n) found = of(a) + lengthOf(by) - 1;
  else if (value.operation === 'srem') found = Math.max(of(a), by > 0n ? bits - lengthOf(by - 1n) : 1);
  else if (['and', 'or', 'xor', 'select'].includes(value.operation))
    found = Math.min(...value.operands.slice(-2).map(of));
  return Math.min(bits, Math.max(evident, found));
}
