/**
 * What the func that `rfactor` makes has to hold, and how that is merged. It has the values of the original, and after
 * them whatever it takes to find the same winner of a search, or to tell that a part had no points.
 */

import { always, apply, applyTo, constant, integer, never } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { call } from '../calls.ts';
import type { Domain, StageDefinition } from '../definitions.ts';
import type { CallSite } from '../errors.ts';
import { add, choose, equal, multiply, subtract } from '../language/arithmetic.ts';
import { scalarTypes, type ScalarType } from '../scalar-types.ts';
import { addStage, newDraft, type DraftFunc } from './drafts.ts';
import type { Operator, Search } from './operators.ts';

type Components = (component: number) => Expr;

/** The components that say whether an operator took any point, and which. */
interface Trace {
  readonly taken: number;
  readonly position: readonly number[];
}

const both = (a: Expr, b: Expr) => apply('and', a, b);
const either = (a: Expr, b: Expr) => apply('or', a, b);

export class PartialResults {
  readonly types: ScalarType[];
  /** Undefined where any value will do. */
  readonly identities: (Expr | undefined)[];
  private readonly func: DraftFunc;
  private readonly stage: StageDefinition;
  private readonly operators: readonly Operator[];
  /** The further components: each takes the value where the condition holds. */
  private readonly extras: { condition: Expr; value: Expr }[] = [];
  private readonly traces = new Map<Operator, Trace>();

  /** `order` is given if the merge does not keep it: the variables that order the points, innermost first. */
  constructor(func: DraftFunc, stage: StageDefinition, operators: readonly Operator[], order?: readonly Variable[]) {
    this.func = func;
    this.stage = stage;
    this.operators = operators;
    this.types = [...func.types];
    this.identities = func.types.map(() => undefined);
    for (const operator of operators) {
      if (operator.kind === 'fold') {
        this.identities[operator.component] = operator.identity;
      } else if (operator.kind === 'complex') {
        this.identities[operator.real] = constant(func.types[operator.real].value, 1);
        this.identities[operator.imaginary] = constant(func.types[operator.real].value, 0);
      } else if (operator.kind === 'overwrite') {
        this.traces.set(operator, { taken: this.extend(always, integer(1)), position: [] });
      } else {
        const { key, identity, condition, keepsFirstTie } = operator;
        this.identities[key] = identity;
        if (keepsFirstTie && !order) continue;
        const position = (order ?? []).map((variable) => this.extend(condition, variable));
        this.traces.set(operator, { taken: this.extend(condition, integer(1)), position });
      }
    }
  }

  get breaksTies(): boolean {
    return [...this.traces.values()].some(({ position }) => position.length > 0);
  }

  /** The values of the partial update. `moved` takes an expression of the original stage there. */
  updated(moved: (e: Expr) => Expr, before: Components): Expr[] {
    const { values } = this.stage;
    const extras = this.extras.map(({ condition, value }, at) =>
      choose(moved(condition), moved(value), before(values.length + at)),
    );
    return [...values.map(moved), ...extras];
  }

  /** The values of the merge, which runs over the domain. */
  merged(partial: Components, domain: Domain, site: CallSite): Expr[] {
    const { func } = this;
    const values: Expr[] = func.types.map((_, component) => call(func, func.variables, component));
    const take = (condition: Expr, components: readonly number[]) => {
      for (const component of components) values[component] = choose(condition, partial(component), values[component]);
    };
    for (const operator of this.operators) {
      const trace = this.traces.get(operator);
      const isTaken = applyTo('ne', trace ? partial(trace.taken) : integer(1), 0);
      if (operator.kind === 'fold') {
        values[operator.component] = operator.merge(values[operator.component], partial(operator.component));
      } else if (operator.kind === 'complex') {
        const { real, imaginary } = operator;
        const type = func.types[real];
        const [a, b] = [values[real], values[imaginary]];
        const times = (total: Expr, component: number) => multiply(type, total, partial(component));
        values[real] = subtract(type, times(a, real), times(b, imaginary));
        values[imaginary] = add(type, times(a, imaginary), times(b, real));
      } else if (operator.kind === 'overwrite') {
        take(isTaken, [operator.component]);
      } else {
        const { key, payloads, isBetter, keepsFirstTie } = operator;
        const isTie = keepsFirstTie ? never : equal(func.types[key], partial(key), values[key]);
        const wins = both(isTaken, either(isBetter(partial(key), values[key]), isTie));
        const isBest = trace?.position.length ? this.isWinner(operator, trace, partial, domain, site) : wins;
        take(both(wins, isBest), [key, ...payloads]);
      }
    }
    return values;
  }

  private extend(condition: Expr, value: Expr): number {
    this.extras.push({ condition, value });
    this.identities.push(undefined);
    return this.types.push(scalarTypes.i32) - 1;
  }

  /** Whether this partial result holds the point that the original order would have picked among them all. */
  private isWinner(search: Search, trace: Trace, partial: Components, domain: Domain, site: CallSite): Expr {
    const { name, variables } = this.func;
    const components = [search.key, trace.taken, ...trace.position];
    const types = components.map((component) => this.types[component]);
    const winner = newDraft(`${name}_winner`, variables, types, site, true);
    const best: Components = (component) => call(winner, variables, components.indexOf(component));
    const start = types.map(({ value }) => constant(value, 0));
    addStage(winner, { indexes: variables, values: start, domain: undefined, site });

    const winsTie = trace.position.reduce<Expr>((byInner, at) => {
      const [first, second] = search.keepsFirstTie ? [partial(at), best(at)] : [best(at), partial(at)];
      return either(apply('slt', first, second), both(apply('eq', first, second), byInner));
    }, never);
    const [candidate, key] = [partial(search.key), best(search.key)];
    const beats = either(search.isBetter(candidate, key), both(equal(types[0], candidate, key), winsTie));
    const wins = both(applyTo('ne', partial(trace.taken), 0), either(applyTo('eq', best(trace.taken), 0), beats));
    const values = components.map((component) => choose(wins, partial(component), best(component)));
    addStage(winner, { indexes: variables, values, domain, site });
    return trace.position.map((at) => apply('eq', partial(at), best(at))).reduce(both);
  }
}
