/**
 * Scans polyhedra with loops (after Ancourt and Irigoin). All sets and functions here have the columns
 * [constant, parameters, loop variables, iterators]. Each loop ties its variable to the iterators, and takes its bounds
 * from the shadow that the instances cast on the variables so far.
 */

import type { Location } from '../core/diagnostics.ts';
import { index } from '../core/types.ts';
import { allOf, apply, applyTo, counter, integer, isTrue, variable as variableOf } from '../loops/expressions.ts';
import type { Body, Expr, LoopSchedule, Variable } from '../loops/ir.ts';
import { expressionOf, sumOf, sumOfConstant } from '../loops/polynomials.ts';
import { when } from '../loops/traversal.ts';
import { Polyhedron } from '../presburger/polyhedron.ts';
import type { Computation, Model } from './model.ts';
import { inequalitiesOf, padded, plus, same, scaled, shifted, unit, vectorOf, zeros, type Vector } from './vectors.ts';

/** The instances of a computation that the loops so far leave. */
export interface Instances {
  readonly computation: Computation;
  readonly domain: Polyhedron;
  readonly iterators: readonly Vector[];
  /** The iterators' columns that no loop has settled. */
  readonly free: readonly number[];
  /** Columns that are settled as a quotient: `row` is 0, which the domain says too. */
  readonly quotients: readonly { readonly column: number; readonly row: Vector }[];
}

/** A point in the generated code. */
export interface Scope {
  /** What holds there. */
  readonly context: Polyhedron;
  /** Of the constant, the parameters and the loop variables so far. */
  readonly values: readonly Expr[];
}

export interface LoopHead {
  readonly name: string;
  readonly location: Location;
  readonly schedule: LoopSchedule;
  /** Runs the loop in parts, given the iterations in which each computation has instances. */
  readonly inParts?: (intervals: readonly Interval[], loop: (start: Expr, end: Expr) => Body) => Body;
}

export interface Interval {
  readonly exists: Expr;
  readonly start: Expr;
  readonly end: Expr;
}

const expressionAt = (row: Vector, values: readonly Expr[]): Expr =>
  expressionOf(
    row.reduce((sum, it, at) => (it === 0 ? sum : sum.plus(sumOf(values[at]), BigInt(it))), sumOfConstant(0)),
  );

export const conditionAt = (rows: readonly Vector[], values: readonly Expr[]): Expr =>
  allOf(
    rows.map((row) => {
      const [lesser, greater] = [-1, 1].map((side) =>
        expressionAt(
          row.map((it) => Math.max(0, it * side)),
          values,
        ),
      );
      return apply('sle', lesser, greater);
    }),
  );

export const guarded = (condition: Expr, body: Body, location: Location): Body =>
  isTrue(condition) || body.length === 0 ? body : [when(condition, body, location)];

/** The least value of a column that the rows allow (side 1), or one past the greatest (side -1), if they bound it. */
export function boundAt(
  rows: readonly Vector[],
  column: number,
  side: 1 | -1,
  values: readonly Expr[],
): Expr | undefined {
  const bounds = rows
    .filter((row) => row[column] * side > 0)
    .map((row) => {
      const size = Math.abs(row[column]);
      const dividend = shifted(scaled(row.with(column, 0), -side), side > 0 ? size - 1 : size);
      return applyTo('floorDiv', expressionAt(dividend, values), size);
    });
  return bounds.length > 0 ? bounds.reduce((a, b) => apply(side > 0 ? 'smax' : 'smin', a, b)) : undefined;
}

/** Puts `value` in the place of a column. */
export const replaced = (row: Vector, column: number, value: Vector): Vector =>
  row[column] === 0 ? row : plus(row.with(column, 0), value, row[column]);

function substituted(instances: Instances, column: number, value: Vector): Instances {
  const { domain, iterators } = instances;
  const [inequalities, equalities] = [domain.inequalities, domain.equalities].map((rows) =>
    rows.map((row) => replaced(vectorOf(row), column, value)),
  );
  return {
    ...instances,
    domain: Polyhedron.of(domain.dimensions, inequalities, equalities),
    iterators: iterators.map((row) => replaced(row, column, value)),
  };
}

export class Scanner {
  /** Of a row. */
  readonly length: number;
  private readonly model: Model;
  private readonly firstIterator: number;

  constructor(model: Model, loops: number) {
    this.model = model;
    this.firstIterator = 1 + model.parameters.length + loops;
    this.length = this.firstIterator + Math.max(...model.computations.map((s) => s.loops.length));
  }

  get outermost(): Scope {
    const values = [integer(1), ...this.model.parameters.map(({ value }) => value)];
    const bounds = this.model.parameters.flatMap(({ value: { range } }, at) => [
      unit(this.length, at + 1).with(0, -range.min || 0),
      unit(this.length, at + 1, -1).with(0, range.max || 0),
    ]);
    const known = bounds.filter((row) => Math.abs(row[0]) <= 2 ** 16);
    return { context: Polyhedron.of(this.length - 1, known), values };
  }

  instancesOf(computation: Computation): Instances {
    const free = computation.loops.map((_, at) => this.firstIterator + at);
    const iterators = free.map((column) => unit(this.length, column));
    const rows = computation.constraints.map((row) => this.rowOf({ iterators }, row));
    return computation.domain.equalities.map(vectorOf).reduce<Instances>(
      (all, equality) => {
        const { instances, value, pivot } = this.reduced(all, equality);
        return this.solved(instances, value, pivot);
      },
      { computation, domain: Polyhedron.of(this.length - 1, rows), iterators, free, quotients: [] },
    );
  }

  /** One of the computation's affine functions, over these columns. */
  rowOf({ iterators }: Pick<Instances, 'iterators'>, row: Vector): Vector {
    const first = row.length - iterators.length;
    return iterators.reduce(
      (sum, iterator, at) => plus(sum, iterator, row[first + at]),
      padded(row.slice(0, first), this.length),
    );
  }

  /** The instances for which the function `row` lies in the tile with the number `tile`. */
  inTile(instances: Instances, row: Vector, size: number, tile: Vector): Instances {
    const offset = plus(this.rowOf(instances, row), tile, -size);
    return { ...instances, domain: instances.domain.with([offset, shifted(scaled(offset, -1), size - 1)]) };
  }

  /** Changes the free columns, by Euclid's algorithm, until the function has only one. */
  private reduced(given: Instances, row: Vector): { instances: Instances; value: Vector; pivot: number | undefined } {
    for (let instances = given; ;) {
      const value = this.rowOf(instances, row);
      const [pivot, other] = instances.free
        .filter((it) => value[it] !== 0)
        .toSorted((a, b) => value[a] ** 2 - value[b] ** 2 || b - a);
      if (other === undefined) return { instances, value, pivot };
      instances = substituted(
        instances,
        pivot,
        unit(this.length, pivot).with(other, -Math.trunc(value[other] / value[pivot])),
      );
    }
  }

  /**
   * The instances for which each one's function equals the loop variable in `column`. If `mayStride`, and all take only
   * every so many values, and the same ones, the variable counts those instead.
   */
  atPoint(
    all: readonly Instances[],
    rowOf: (s: Computation) => Vector,
    column: number,
    mayStride: boolean,
  ): Instances[] {
    const forms = all.map((instances) => this.reduced(instances, rowOf(instances.computation)));
    const lattices = forms.map(({ value, pivot }) =>
      pivot === undefined ? zeros(this.length) : value.with(pivot, 0).with(column, Math.abs(value[pivot])),
    );
    const [lattice] = lattices;
    const strides =
      mayStride &&
      lattice[column] > 1 &&
      lattices.every((it) => same(it, lattice)) &&
      lattice.slice(this.firstIterator).every((it) => it === 0);
    const point = strides ? lattice : unit(this.length, column);
    return forms.map(({ instances, value, pivot }) => this.solved(instances, plus(value, point, -1), pivot));
  }

  /** The instances for which `row` is 0. `pivot` is its only free column. */
  private solved(instances: Instances, row: Vector, pivot: number | undefined): Instances {
    if (pivot === undefined) return { ...instances, domain: instances.domain.with([], [row]) };
    const settled = { ...instances, free: instances.free.filter((it) => it !== pivot) };
    if (row.every((it) => it % row[pivot] === 0))
      return substituted(
        settled,
        pivot,
        row.with(pivot, 0).map((it) => -it / row[pivot] || 0),
      );
    return {
      ...settled,
      domain: settled.domain.with([], [row]),
      quotients: [...settled.quotients, { column: pivot, row }],
    };
  }

  /** The shadow on the columns up to `column`. */
  shadowOf({ domain }: Pick<Instances, 'domain'>, column: number): Polyhedron {
    const rows = [...domain.equalities, ...domain.inequalities];
    const later = zeros(this.length).flatMap((_, at) =>
      at > column && rows.some((row) => row[at] !== 0) ? at - 1 : [],
    );
    return domain.shadow(later);
  }

  /** The loop over the next column. It covers all the instances, and `body` has to test for what only some need. */
  loop(
    given: readonly Instances[],
    { context, values }: Scope,
    head: LoopHead,
    body: (all: readonly Instances[], scope: Scope) => Body,
  ): Body {
    const column = values.length;
    const { location } = head;
    const shadows = given
      .map((instances) => ({ instances, shadow: this.shadowOf(instances, column) }))
      .map((it) => ({ ...it, whole: context.intersect(it.shadow) }))
      .filter(({ whole }) => !whole.isSurelyEmpty());
    if (shadows.length === 0) return [];
    const candidates = shadows.flatMap(({ shadow }) => inequalitiesOf(shadow));
    const shared =
      shadows.length === 1 ? candidates : candidates.filter((row) => shadows.every((it) => it.whole.implies(row)));
    const hull = Polyhedron.of(this.length - 1, shared).gist(context);
    const inner = context.intersect(hull);
    const rows = inequalitiesOf(hull);
    const all = shadows.map(({ instances }) => instances);

    const definition = head.inParts
      ? undefined
      : hull.equalities.map(vectorOf).find((row) => Math.abs(row[column]) === 1);
    if (definition) {
      const within = [...values, expressionAt(scaled(definition.with(column, 0), -definition[column]), values)];
      const rest = rows.filter((row) => !same(row, definition) && !same(row, scaled(definition, -1)));
      return guarded(conditionAt(rest, within), body(all, { context: inner, values: within }), location);
    }
    const own = shadows.length === 1 ? [[]] : shadows.map(({ shadow }) => inequalitiesOf(shadow.gist(inner)));
    const [least, past] = ([1, -1] as const).map((side) => {
      const each = own.map((it) => boundAt(it, column, side, values));
      const widest = each.every((it) => it !== undefined)
        ? each.reduce((a, b) => apply(side > 0 ? 'smin' : 'smax', a, b))
        : undefined;
      const bounds = [boundAt(rows, column, side, values), widest].filter((it) => it !== undefined);
      return bounds.reduce((a, b) => apply(side > 0 ? 'smax' : 'smin', a, b));
    });
    const loop = (start: Expr, end: Expr): Body => {
      const variable = variableOf(head.name, index, counter('', least, past).range);
      const inside = body(all, { context: inner, values: [...values, variable] });
      return inside.length > 0
        ? [{ kind: 'for', variable, start, end, schedule: head.schedule, body: inside, location }]
        : [];
    };
    const exists = (of: readonly Vector[]) =>
      conditionAt(
        of.filter((row) => row[column] === 0),
        values,
      );
    const intervalOf = (of: readonly Vector[]): Interval => {
      const [start, end] = ([1, -1] as const).map((side) => boundAt([...rows, ...of], column, side, values) as Expr);
      return { exists: exists(of), start, end };
    };
    return guarded(exists(rows), head.inParts?.(own.map(intervalOf), loop) ?? loop(least, past), location);
  }

  /** Once the loops have settled every iterator: the values of all columns, given those of the loops. */
  valuesOf({ quotients }: Instances, loops: readonly Expr[]): Expr[] {
    const values = zeros(this.length).map((_, at) => loops[at] ?? integer(0));
    for (const { column, row } of quotients) {
      const dividend = scaled(row.with(column, 0), -Math.sign(row[column]));
      values[column] = applyTo('floorDiv', expressionAt(dividend, values), Math.abs(row[column]));
    }
    return values;
  }

  /** What the source's counters are at an instance. */
  countersOf(instances: Instances, values: readonly Expr[]): Map<Variable, Expr> {
    const { loops, counters } = instances.computation;
    return new Map(
      loops.map(({ variable }, at) => [variable, expressionAt(this.rowOf(instances, counters[at]), values)]),
    );
  }
}
