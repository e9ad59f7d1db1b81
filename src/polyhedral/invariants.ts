/** The values that a part takes from outside: they do not change while it runs, and its affine functions may use them. */

import { Polynomial } from '../core/polynomial.ts';
import type { Buffer } from '../core/types.ts';
import { allOf, apply, applyTo, constant, isTrue, never, variable, variableFinder } from '../loops/expressions.ts';
import type { Body, Expr, Local, Statement, Variable } from '../loops/ir.ts';
import { expressionOf } from '../loops/polynomials.ts';
import { assignedIn, boundIn, statementsIn, storedIn } from '../loops/traversal.ts';
import { Polyhedron } from '../presburger/polyhedron.ts';
import type { Pieces, Scope } from './conditions.ts';
import { inequalitiesOf, zeros } from './vectors.ts';

export class Invariants {
  /** What has to run before the part. */
  readonly prologue: Statement[] = [];
  private readonly inside: Set<Variable>;
  private readonly changed: Set<Buffer | Local>;
  private varies: (e: Expr) => boolean;

  constructor(part: Body) {
    this.inside = boundIn(part);
    this.varies = variableFinder((it) => this.inside.has(it));
    this.changed = new Set([
      ...storedIn(part),
      ...assignedIn(part),
      ...statementsIn(part).flatMap((s) => (s.kind === 'declare' ? s.local : [])),
    ]);
  }

  has(e: Expr): boolean {
    return !this.varies(e);
  }

  /** Counts a new variable as one that the part binds. */
  exclude(added: Variable): void {
    this.inside.add(added);
  }

  /**
   * Makes the value of a statement in the part available before the part, if it is the same throughout, and tells
   * whether it did. Each statement is asked once, as the part is read, and its variable is an invariant from then on.
   *
   * - The counter of an enclosing loop, or a closed form of an earlier loop's last value, is in scope already.
   * - Any other last value is in a local, which is read once.
   * - An element that the part does not write is loaded once, and only if the part would have loaded it: `domain` says
   *   when. Its index may use earlier invariants, so chains of loads follow.
   *
   * The body of a parallel loop receives such values as it does all its free variables.
   */
  materialize(s: Statement, domain: Pieces, scope: Scope): boolean {
    if (s.kind === 'read' && !this.changed.has(s.local)) this.prologue.push(s);
    else if (s.kind === 'load' && !this.changed.has(s.buffer) && this.has(s.index) && this.has(s.mask)) {
      const pieces = domain.map((piece) => whenInhabited(piece, scope));
      if (!pieces.every((piece) => piece !== undefined)) return false;
      const mask = allOf([s.mask, pieces.reduce((a, b) => apply('or', a, b), never)]);
      const { name, type, range } = s.variable;
      if (isTrue(mask) || !Number.isFinite(range.min)) this.prologue.push({ ...s, mask });
      else {
        // Bounds are simplified on the strength of the variable's range, so it must hold even where nothing is loaded.
        const loaded = variable(name, type, range);
        const value = apply('select', mask, loaded, constant(type, range.min));
        this.prologue.push(
          { ...s, mask, variable: loaded },
          { kind: 'let', variable: s.variable, value, location: s.location },
        );
      }
    } else return false;
    this.inside.delete(s.variable);
    this.varies = variableFinder((it) => this.inside.has(it));
    return true;
  }
}

/** Exactly when some values of the counters meet all constraints, unless that would take a test of divisibility. */
function whenInhabited(constraints: Pieces[number], scope: Scope): Expr | undefined {
  const keyOf = (factors: readonly Expr[]) => factors.map(({ id }) => id).join();
  const monomials = new Map(constraints.flatMap((sum) => sum.terms.map(({ factors }) => [keyOf(factors), factors])));
  monomials.delete('');
  const keys = ['', ...monomials.keys()];
  const rows = constraints.map((sum) => {
    const row = zeros(keys.length);
    for (const { coefficient, factors } of sum.terms) row[keys.indexOf(keyOf(factors))] = Number(coefficient);
    return row;
  });
  let set = Polyhedron.of(monomials.size, rows);
  for (const [at, factors] of [...[...monomials.values()].entries()].toReversed()) {
    if (!scope.isCounter(factors[0])) continue;
    const column = inequalitiesOf(set).map((row) => row[at + 1]);
    if (column.some((it) => it > 1) && column.some((it) => it < -1)) return undefined;
    set = set.shadow([at]);
  }
  const terms = [[], ...monomials.values()];
  return allOf(
    inequalitiesOf(set).map((row) => {
      const sum = Polynomial.of(row.map((it, at) => ({ coefficient: BigInt(it), factors: terms[at] })));
      return apply('not', applyTo('slt', expressionOf(sum), 0));
    }),
  );
}
