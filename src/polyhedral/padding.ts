/**
 * A block that hangs over the edge of its domain runs all the same, with the points outside moved onto the edge. Those
 * repeat the work of the points there and store the same values, which is many times faster than a scalar edge.
 */

import { allOf, apply, applyTo, integer } from '../loops/expressions.ts';
import type { Expr } from '../loops/ir.ts';
import { normalized } from '../loops/polynomials.ts';
import { limitsOnly, type FullBlocks, type Side } from './full-blocks.ts';
import { boundAt, type Scope } from './scanning.ts';
import { inequalitiesOf } from './vectors.ts';

/** Smaller blocks leave edges too thin to pay for a second copy of the kernel. */
export const leastPaddedPoints = 32;

/** The points of one side that lie in the domain, counted from the start of the block. */
export class Padding {
  readonly exists: Expr;
  readonly isWhole: Expr;
  private readonly first: Expr;
  private readonly last: Expr;

  constructor(full: FullBlocks, side: Side, { values }: Scope) {
    const rows = inequalitiesOf(full.group[0].domain).filter((row) => limitsOnly(row, side, values.length));
    const origin = applyTo('mul', values[side.block], side.size);
    const [start, end] = ([1, -1] as const).map((way) => {
      const bound = boundAt(rows, side.column, way, values);
      return bound ? normalized(apply('sub', bound, origin)) : integer(way > 0 ? 0 : side.size);
    });
    const inBlock = (e: Expr) => applyTo('smin', applyTo('smax', e, 0), side.size - 1);
    [this.first, this.last] = [inBlock(start), inBlock(applyTo('sub', end, 1))];
    this.exists = apply('slt', start, end);
    this.isWhole = allOf([applyTo('sle', start, 0), apply('sle', integer(side.size), end)]);
  }

  readonly clamp = (point: Expr): Expr => apply('smin', apply('smax', point, this.first), this.last);
}
