// The rational relaxation of a system: its equalities solved over the integers, and its inequalities, tightened on the
// lattice that remains, in a simplex tableau.

import { add, modulo, multiply, negate, type Int } from './integers.ts';
import { content, divided, negated, plusConstant, tightened, type Row } from './rows.ts';
import { Substitution } from './substitution.ts';
import { Tableau } from './tableau.ts';

export class Relaxation {
  readonly substitution: Substitution;
  readonly tableau: Tableau;
  /** The equalities that do not follow from earlier ones. */
  readonly equalities: readonly Row[];

  private constructor(substitution: Substitution, tableau: Tableau, equalities: readonly Row[]) {
    this.substitution = substitution;
    this.tableau = tableau;
    this.equalities = equalities;
  }

  static of(dimensions: number, equalities: readonly Row[]): Relaxation {
    const substitution = new Substitution();
    const tableau = new Tableau(dimensions);
    const independent: Row[] = [];
    for (let index = 0; index < equalities.length && !tableau.isEmpty; index++) {
      const outcome = substitution.solve(equalities[index]);
      if (outcome === 'solved') independent.push(equalities[index]);
      tableau.isEmpty = outcome === 'impossible';
    }
    return new Relaxation(substitution, tableau, independent);
  }

  copy(): Relaxation {
    return new Relaxation(this.substitution, this.tableau.copy(), this.equalities);
  }

  /** An inequality in the variables of the tableau. */
  reduce(inequality: Row): Row {
    return tightened(this.substitution.apply(inequality));
  }

  /** Adds inequalities, and returns their variables in the tableau unless it has become empty. */
  addAll(inequalities: readonly Row[]): number[] {
    const variables: number[] = [];
    for (let index = 0; index < inequalities.length && !this.tableau.isEmpty; index++) {
      variables.push(this.tableau.add(this.reduce(inequalities[index])));
    }
    return variables;
  }

  implies(inequality: Row): boolean {
    return this.tableau.isEmpty || !this.tableau.reaches(negated(this.reduce(inequality)), 1);
  }

  minimum(objective: Row): Int | undefined {
    if (this.tableau.isEmpty) return undefined;
    const row = this.substitution.apply(objective);
    const stride = content(row, 1);
    if (stride === 0) return row[0];
    const direction = divided(negated(row), stride);
    direction[0] = 0;
    const steps = this.tableau.maximum(direction);
    return steps === undefined ? undefined : add(row[0], multiply(stride, negate(steps)));
  }

  /** The equality that holds where the reduced form of an inequality is zero. */
  boundaryOf(inequality: Row): Row {
    const row = this.substitution.apply(inequality);
    const stride = content(row, 1);
    const slack = stride === 0 ? row[0] : modulo(row[0], stride);
    return plusConstant(inequality, negate(slack));
  }
}
