/** Reductions that are expressions. Each makes a func over the free variables of its argument, with one update. */

import { constant } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { call, rewriter } from '../calls.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { add, choose, greatest, least, less, multiply } from '../language/arithmetic.ts';
import { describe } from '../language/literals.ts';
import { freshVar, isPureVariable, requireKind, Value, valueOf, type Operand } from '../language/value.ts';
import { scalarTypes, type ScalarType } from '../scalar-types.ts';
import { freeVariablesOf, onlyDomainOf, refuseWholeDomains } from './define.ts';
import { addStage, newDraft, variablesOfDomain } from './drafts.ts';
import type { TypeOf } from './func.ts';
import { extremeOf } from './operators.ts';
import { RDom } from './rdom.ts';
import type { Domain } from '../definitions.ts';

/** Without a domain, it runs over the one whose variables the operand uses. */
export interface Reduction {
  <O extends Operand>(operand: O): Value<TypeOf<O>>;
  <O extends Operand>(domain: RDom, operand: O): Value<TypeOf<O>>;
}

/** The coordinates of the first point with the extreme value, and then that value. */
export type Extremum<O> = [...Value<'i32'>[], Value<TypeOf<O>>];

export interface Search {
  <O extends Operand>(operand: O): Extremum<O>;
  <O extends Operand>(domain: RDom, operand: O): Extremum<O>;
}

interface Recipe {
  readonly types: readonly ScalarType[];
  readonly start: readonly Expr[];
  step(totals: readonly Expr[], term: Expr): Expr[];
}

function reduce(name: string, given: Operand[], recipeFor: (type: ScalarType, domain: Domain) => Recipe): Value[] {
  const [first] = given;
  if (given.length > 2 || (given.length === 2 && !(first instanceof RDom))) {
    const problem = `expected a value, or a domain and a value, but got ${given.map(describe).join(', ')}`;
    throw new PipelineError(name, problem, `write ${name}(f.at(r.x)) or ${name}(r, f.at(r.x))`);
  }
  const { node, scalarType } = valueOf(given[given.length - 1], undefined, name);
  const help = `name the domain to reduce over, as in ${name}(r, …)`;
  const rdom = given.length === 2 ? (first as RDom) : onlyDomainOf([node], name, help);
  if (!rdom) throw new PipelineError(name, 'the argument does not depend on a reduction variable', help);
  const own = rdom.definition;
  const free = freeVariablesOf([node, own.predicate])
    .filter((variable) => !variablesOfDomain(own).includes(variable))
    .toSorted((a, b) => a.id - b.id);
  refuseWholeDomains(free, name);
  const { types, start, ...recipe } = recipeFor(scalarType, own);

  const site = new CallSite();
  const indexes = free.map((variable) => (isPureVariable(variable) ? variable : freshVar(variable.name).variable));
  const inside = rewriter(new Map(free.map((variable, at) => [variable, indexes[at]])));
  const func = newDraft(name, indexes, types, site, true);
  const totals = types.map((_, component) => call(func, indexes, component));
  const domain = { ...own, predicate: inside(own.predicate) };
  addStage(func, { indexes, values: start, domain: undefined, site });
  addStage(func, { indexes, values: recipe.step(totals, inside(node)), domain, site });
  rdom.freezeFor(`${name}(…)`);
  return types.map((type, component) => new Value(call(func, free, component), type));
}

function reduction(name: string, operation: typeof add, identityOf: (type: ScalarType) => Expr): Reduction {
  const recipeFor = (type: ScalarType): Recipe => {
    if (operation === add || operation === multiply) requireKind(name, 'numbers', type);
    return { types: [type], start: [identityOf(type)], step: ([total], term) => [operation(type, total, term)] };
  };
  return ((...given: Operand[]) => reduce(name, given, recipeFor)[0]) as Reduction;
}

/** Where no point beats the worst value of the type, the coordinates are the domain's mins. */
function search(name: string, worst: 'least' | 'greatest'): Search {
  const recipeFor = (type: ScalarType, { variables }: Domain): Recipe => ({
    types: [...variables.map(() => scalarTypes.i32), type],
    start: [...variables.map(({ min }) => min), extremeOf(type, worst)],
    step(totals, term) {
      const key = totals[variables.length];
      const wins = worst === 'greatest' ? less(type, term, key) : less(type, key, term);
      return [...variables.map(({ variable }) => variable), term].map((value, at) => choose(wins, value, totals[at]));
    },
  });
  return ((...given: Operand[]) => reduce(name, given, recipeFor)) as Search;
}

export const sum = reduction('sum', add, (type) => constant(type.value, 0));
export const product = reduction('product', multiply, (type) => constant(type.value, 1));
export const minimum = reduction('minimum', least, (type) => extremeOf(type, 'greatest'));
export const maximum = reduction('maximum', greatest, (type) => extremeOf(type, 'least'));
export const argmin = search('argmin', 'greatest');
export const argmax = search('argmax', 'least');
