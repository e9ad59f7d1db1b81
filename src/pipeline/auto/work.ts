/** Counts the arithmetic of one stage's own expressions, by the axes that each operation depends on. */

import { operations } from '../../core/operations.ts';
import { laneBits, scalarCost } from '../../loops/costs.ts';
import type { Expr } from '../../loops/ir.ts';
import { hasVectorForm } from '../../loops/passes/expand-fast-math.ts';
import { callOf } from '../calls.ts';
import type { Mask } from './coordinates.ts';

/** In units of one simple instruction. */
export interface Work {
  /** For one point on one lane. */
  scalar: number;
  /** Of what runs on lanes: for one register, and times the bits of a lane. */
  vector: number;
  wide: number;
  /** For one lane, of what has no vector form. */
  apart: number;
}

const noWork = (): Work => ({ scalar: 0, vector: 0, wide: 0, apart: 0 });

/** The low bits of their results depend only on the low bits of their operands. */
const keepsLowBits = /^(add|sub|mul|and|or|xor|shl|trunc|sext|zext|select)$/;
const vectorFunctionCost = 25;

/** `roots` have the bits that are wanted of each. The indexes of calls count only where they are roots too. */
export function workByMask(
  roots: ReadonlyMap<Expr, number>,
  maskOf: (e: Expr) => Mask,
  fastMath: boolean,
): Map<Mask, Work> {
  const wanted = new Map(roots);
  for (const [node] of wanted) for (const it of callOf(node) ? [] : node.operands) wanted.set(it, wanted.get(it) ?? 0);
  const result = new Map<Mask, Work>();
  // Users are newer than their operands.
  for (const node of [...wanted.keys()].toSorted((a, b) => b.id - a.id)) {
    const mask = maskOf(node);
    if (node.kind !== 'operation' || mask === 0) continue;
    const { operation, operands } = node;
    // An index has its range only once the arguments are bound, and then fits 32 bits.
    const bitsOf = (e: Expr) =>
      e.type.kind === 'float' ? e.type.bits : Math.min(laneBits(e), e.type.kind === 'int' ? 64 : 32);
    const isLow = keepsLowBits.test(operation) && node.type.kind !== 'float';
    const bits = isLow
      ? Math.min(bitsOf(node), Math.max(8, wanted.get(node) as number))
      : Math.max(bitsOf(node), ...operands.map(bitsOf));
    for (const it of operands) wanted.set(it, Math.max(wanted.get(it) as number, isLow ? bits : 64));

    const work = result.get(mask) ?? noWork();
    result.set(mask, work);
    const cost = scalarCost(node);
    const isVectorFunction = fastMath && hasVectorForm(operation);
    const divides = /^(sdiv|srem|floorDiv|frem)$/.test(operation) && operands[1].kind !== 'constant';
    work.scalar += cost;
    if (divides || (operations[operation].host && !isVectorFunction)) work.apart += cost + 2;
    else {
      const each = operations[operation].host ? vectorFunctionCost : cost;
      work.vector += each;
      work.wide += each * bits;
    }
  }
  return result;
}
