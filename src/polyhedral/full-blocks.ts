/** The part of a register tile's inner loop in which a group of computations fills the block, and what holds there. */

import { Polyhedron } from '../presburger/polyhedron.ts';
import type { Reference } from './model.ts';
import { replaced, type Instances, type Scanner, type Scope } from './scanning.ts';
import { inequalitiesOf, opposite, padded, plus, unit, zeros, type Vector } from './vectors.ts';

/** A side of a block: its points lie in `column`, from `size` times the value in `block` on. */
export interface Side {
  readonly block: number;
  readonly column: number;
  readonly size: number;
}

/** Whether a constraint limits one of two sides alone. Their blocks lie just before the inner loop, their points after it. */
export const limitsOnly = (row: Vector, { block, column }: Side, inner: number): boolean =>
  row[column] !== 0 && [-2, -1, 0, 1, 2].every((at) => [block, column].includes(inner + at) || row[inner + at] === 0);

export interface Use {
  readonly instances: Instances;
  readonly reference: Reference;
}

export class FullBlocks {
  readonly group: readonly Instances[];
  /** Over the columns up to the inner loop's, less what the scope knows. */
  readonly range: Polyhedron;
  readonly uses: readonly Use[];
  private readonly scanner: Scanner;
  private readonly inner: number;
  /** Two instances in one run of the inner loop. The second has three more columns for its place in the block. */
  private readonly pairs: Polyhedron;

  private constructor(scanner: Scanner, group: readonly Instances[], range: Polyhedron, { context, values }: Scope) {
    this.scanner = scanner;
    this.group = group;
    this.inner = values.length;
    this.range = range.gist(context);
    this.uses = group.flatMap((instances) =>
      instances.computation.references.map((reference) => ({ instances, reference })),
    );
    const rows = [context, range, group[0].domain].flatMap(inequalitiesOf);
    this.pairs = Polyhedron.of(scanner.length + 2, [
      ...rows.map((row) => this.ofFirst(row)),
      ...rows.map((row) => this.ofSecond(row)),
    ]);
  }

  /**
   * The instances have their points in the three columns after the scope's: the inner loop's first. With `isPadded`, a
   * block counts as full although constraints on one side alone cut some of it off.
   */
  static find(
    scanner: Scanner,
    group: readonly Instances[],
    others: readonly Instances[],
    sides: readonly Side[],
    scope: Scope,
    isPadded: boolean,
  ): FullBlocks | undefined {
    if (group.some(({ free, quotients }) => free.length + quotients.length > 0)) return undefined;
    const atWorstCorner = (row: Vector) =>
      sides.reduce((it, side) => {
        const isBest = isPadded && limitsOnly(row, side, scope.values.length);
        const corner = it[side.column] > 0 === isBest ? side.size - 1 : 0;
        return replaced(it, side.column, unit(scanner.length, side.block, side.size).with(0, corner));
      }, row);
    let range = Polyhedron.of(scanner.length - 1, inequalitiesOf(group[0].domain).map(atWorstCorner));
    for (const other of others) {
      const known = scope.context.intersect(range);
      const shadow = scanner.shadowOf(other, scope.values.length);
      if (known.intersect(shadow).isSurelyEmpty()) continue;
      const flatness = (set: Polyhedron) =>
        set.isSurelyEmpty() ? Infinity : set.withoutRedundancy().equalities.length;
      const cuts = inequalitiesOf(shadow.gist(known)).map(opposite);
      const cut = cuts
        .map((row) => ({ row, loss: flatness(known.with([row])) }))
        .toSorted((a, b) => a.loss - b.loss)
        .at(0);
      if (!cut) return undefined;
      range = range.with([cut.row]);
    }
    return scope.context.intersect(range).isSurelyEmpty() ? undefined : new FullBlocks(scanner, group, range, scope);
  }

  private ofFirst(row: Vector): Vector {
    return padded(row, row.length + 3);
  }

  private ofSecond(row: Vector): Vector {
    return [...row.toSpliced(this.inner, 3, ...zeros(3)), ...row.slice(this.inner, this.inner + 3)];
  }

  subscriptsOf({ instances, reference }: Use): Vector[] | undefined {
    return reference.subscripts?.map((row) => this.scanner.rowOf(instances, row));
  }

  /** Whether the two may touch one element in one run of the loop, and with `column`, at different values of it. */
  meet(a: Use, b: Use, column?: number): boolean {
    if (a.reference.storage !== b.reference.storage) return false;
    const [first, second] = [this.subscriptsOf(a), this.subscriptsOf(b)];
    const equal = first && second ? first.map((row, at) => plus(this.ofFirst(row), this.ofSecond(second[at]), -1)) : [];
    const pairs = this.pairs.with([], equal);
    if (column === undefined) return !pairs.isSurelyEmpty();
    const place = unit(this.scanner.length, column);
    const gap = plus(this.ofSecond(place), this.ofFirst(place), -1);
    return !pairs.implies(gap) || !pairs.implies(gap.map((it) => -it || 0));
  }

  /** Whether instances with different values of the column are independent. */
  isParallel(column: number): boolean {
    return this.uses.every((a) => !a.reference.isWrite || this.uses.every((b) => !this.meet(a, b, column)));
  }
}
