/**
 * The geometry of a stage's loops: how long each is, and what its variables are when some of them stand still. A split
 * covers its variable exactly, whatever its tail: the last run of the inner loop is cut short. So no point outside a
 * region is ever computed, read or written.
 */

import { apply, applyTo, integer } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { difference, expressionOf, normalized, quotientOf, sumOf, type Sum } from '../../loops/polynomials.ts';
import type { Interval } from '../binding.ts';
import type { Transformation } from '../definitions.ts';
import { extentOf, least, pointAt, spanOf } from './intervals.ts';

export interface Position {
  /** Of the stage's own variables. */
  readonly intervals: Map<Expr, Interval>;
  /** For each split, how far its first and its last point lie before the end of what was split. */
  readonly slacks: Map<Transformation, { readonly first: Sum; readonly last: Sum }>;
}

/** Up to this, a factor stays as it is written. */
const smallFactor = 64;

export class Axes {
  private readonly whole = new Map<Expr, Interval>();
  private readonly own: readonly Expr[];
  private readonly transformations: readonly Transformation[];
  private readonly factors = new Map<Transformation, Expr>();

  constructor(
    variables: ReadonlyMap<Expr, Interval>,
    transformations: readonly Transformation[],
    bind: (e: Expr) => Expr,
  ) {
    this.own = [...variables.keys()];
    this.transformations = transformations;
    for (const [axis, interval] of variables) this.whole.set(axis, interval);
    const zero = integer(0);
    for (const step of transformations) {
      if (step.kind === 'fuse') {
        this.whole.set(
          step.fused,
          spanOf(zero, normalized(apply('mul', this.extent(step.inner), this.extent(step.outer)))),
        );
        continue;
      }
      const { min, max } = this.intervalOf(step.whole);
      // A factor beyond any extent means the same as the extent, and would make a fusion of inner halves endless.
      const most = Math.max(smallFactor, extentOf({ min, max }).range.max);
      const factor = applyTo('smin', applyTo('smax', bind(step.factor), 1), most);
      this.factors.set(step, factor);
      this.whole.set(step.inner, spanOf(zero, factor));
      this.whole.set(step.outer, { min: zero, max: apply('floorDiv', expressionOf(difference(max, min)), factor) });
    }
  }

  intervalOf(axis: Expr): Interval {
    return this.whole.get(axis) as Interval;
  }

  /** No region is empty, which ranges alone do not always show. */
  private extent(axis: Expr): Expr {
    return applyTo('smax', extentOf(this.intervalOf(axis)), 1);
  }

  /** Whether the axis is one that the split made, or was made from one. */
  isUnder(axis: Variable, split: Transformation): boolean {
    const made = (step: Transformation) => (step.kind === 'fuse' ? [step.fused] : [step.outer, step.inner]);
    const used = (step: Transformation) => (step.kind === 'fuse' ? [step.outer, step.inner] : [step.whole]);
    return made(split).some(
      (it) => it === axis || this.transformations.some((next) => used(next).includes(it) && this.isUnder(axis, next)),
    );
  }

  get hasFusion(): boolean {
    return this.transformations.some(({ kind }) => kind === 'fuse');
  }

  /** Whether a split or a fusion made it. */
  isDerived(axis: Variable): boolean {
    return !this.own.includes(axis);
  }

  /** Whether nothing that the split made was fused later. */
  isLinear(split: Transformation): boolean {
    return !this.transformations.some((it) => it.kind === 'fuse' && this.isUnder(it.fused, split));
  }

  /** `fixed` has the values of the loops that stand still. */
  at(fixed: ReadonlyMap<Expr, Expr>): Position {
    const known = new Map(Array.from(fixed, ([axis, value]) => [axis, pointAt(value)]));
    const get = (axis: Expr) => known.get(axis) ?? this.intervalOf(axis);
    const slacks: Position['slacks'] = new Map();
    for (const step of this.transformations.toReversed()) {
      if (step.kind === 'fuse') {
        const { min, max } = get(step.fused);
        if (!known.has(step.fused)) continue;
        const extent = this.extent(step.inner);
        const [first, last] = [min, max].map((it) => quotientOf(it, extent));
        const from = (axis: Expr, offset: Sum) => expressionOf(sumOf(this.intervalOf(axis).min).plus(offset));
        known.set(step.outer, { min: from(step.outer, sumOf(first)), max: from(step.outer, sumOf(last)) });
        if (min !== max) continue;
        const rest = expressionOf(sumOf(min).minus(sumOf(first).times(sumOf(extent))));
        known.set(
          step.inner,
          pointAt(from(step.inner, sumOf(apply('within', rest, integer(0), applyTo('sub', extent, 1))))),
        );
      } else if (known.has(step.outer) || known.has(step.inner)) {
        const whole = this.intervalOf(step.whole);
        const [outer, inner, factor] = [get(step.outer), get(step.inner), sumOf(this.factors.get(step) as Expr)];
        const [min, max] = (['min', 'max'] as const).map((end) =>
          sumOf(whole.min).plus(sumOf(outer[end]).times(factor)).plus(sumOf(inner[end])),
        );
        slacks.set(step, { first: sumOf(whole.max).minus(min), last: sumOf(whole.max).minus(max) });
        const isPoint = outer.min === outer.max && inner.min === inner.max;
        known.set(
          step.whole,
          isPoint ? pointAt(expressionOf(min)) : { min: expressionOf(min), max: least(expressionOf(max), whole.max) },
        );
      }
    }
    return { intervals: new Map(this.own.map((it) => [it, get(it)])), slacks };
  }
}
