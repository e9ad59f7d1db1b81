/** Checks pure definitions and updates, and records them. */

import type { Expr, Variable } from '../../loops/ir.ts';
import { callOf, callsUnder, nodesUnder } from '../calls.ts';
import { stageName } from '../definitions.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { argumentOf } from '../language/arguments.ts';
import { describe } from '../language/literals.ts';
import { expressionText } from '../language/printing.ts';
import { coordinateOf, isPureVariable, requireName, valueOf, Var, type Operand } from '../language/value.ts';
import { addStage, counted, listed, newDraft, variablesOfDomain, type DraftFunc } from './drafts.ts';
import { domainOf, type RDom } from './rdom.ts';

export type Operands = Operand | readonly Operand[];

export const listOf = <Item>(given: Item | readonly Item[]): readonly Item[] =>
  Array.isArray(given) ? (given as Item[]) : [given as Item];

/** The pure variables and the reduction variables. */
export const freeVariablesOf = (roots: readonly Expr[]): Variable[] =>
  [...nodesUnder(roots)].filter((e): e is Variable => e.kind === 'variable' && !callOf(e) && !argumentOf(e));

export function coordinatesFor(func: DraftFunc, indexes: readonly Operand[], subject = func.name): Expr[] {
  if (indexes.length === func.variables.length) return indexes.map((operand) => coordinateOf(operand, subject));
  const problem = `${func.name} has ${counted(func.variables.length, 'dimension')}, but is used with ${indexes.length}`;
  throw new PipelineError(subject, problem, `give one coordinate for each of (${listed(func.variables)})`);
}

export function pureVariableOf(given: unknown, subject: string): Variable {
  if (given instanceof Var && isPureVariable(given.variable)) return given.variable;
  const help = "make one with vars(…), as in const [x, y] = vars('x', 'y')";
  throw new PipelineError(subject, `expected a pure variable, but got ${describe(given)}`, help);
}

export function definePure(name: string, given: readonly Var[], operands: Operands, isHelper = false): DraftFunc {
  requireName(name, 'func');
  if (!Array.isArray(given)) {
    const help = `write func('${name}', [x, y], value)`;
    throw new PipelineError(name, `expected a list of variables, but got ${describe(given)}`, help);
  }
  const variables = given.map((item) => pureVariableOf(item, name));
  const repeated = variables.find((item, at) => variables.indexOf(item) !== at);
  if (repeated) {
    throw new PipelineError(name, `the variable ${repeated.name} is repeated`, 'give each dimension its own variable');
  }
  const values = listOf(operands).map((operand) => valueOf(operand, undefined, name));
  if (values.length === 0) throw new PipelineError(name, 'the tuple is empty', 'give it at least one value');
  const nodes = values.map(({ node }) => node);
  const free = freeVariablesOf(nodes).find((item) => !variables.includes(item));
  if (free && domainOf(free)) {
    const help = `reduce over it with sum(…) or the like, or use it in ${name}.update(…)`;
    throw new PipelineError(name, `a pure definition cannot use the reduction variable ${free.name}`, help);
  }
  if (free) {
    const help = `add it to the func's variables, which are (${listed(variables)})`;
    throw new PipelineError(name, `the definition uses the free variable ${free.name}`, help);
  }
  const site = new CallSite();
  const types = values.map(({ scalarType }) => scalarType);
  const func = newDraft(name, variables, types, site, isHelper);
  addStage(func, { indexes: variables, values: nodes, domain: undefined, site });
  return func;
}

/** The one domain whose variables the expressions use. */
export function onlyDomainOf(roots: readonly Expr[], subject: string, help: string): RDom | undefined {
  const used = freeVariablesOf(roots).filter(domainOf);
  const [domain, other] = new Set(used.map(domainOf));
  if (other) throw new PipelineError(subject, `${listed(used)} come from more than one reduction domain`, help);
  return domain;
}

/** A domain of several dimensions is an expression to TypeScript, but has no value. */
export function refuseWholeDomains(variables: readonly Variable[], subject: string): void {
  for (const variable of variables) {
    const domain = domainOf(variable);
    if (!domain || domain.rank === 1 || domain.variable !== variable) continue;
    const problem = `${domain.name} has ${domain.rank} dimensions, so it cannot stand for one value`;
    throw new PipelineError(subject, problem, `use one of ${listed(domain)}`);
  }
}

function valuesFor(func: DraftFunc, operands: Operands, subject: string): Expr[] {
  const { name, types } = func;
  const given = listOf(operands);
  if (given.length !== types.length) {
    const problem = `${name} has ${counted(types.length, 'value')}, but the update gives ${given.length}`;
    throw new PipelineError(subject, problem, `give (${listed(types)})`);
  }
  return given.map((operand, at) => {
    const { node, scalarType } = valueOf(operand, types[at], subject);
    if (scalarType === types[at]) return node;
    const what = types.length > 1 ? `value ${at} of ${name}` : name;
    const help = `cast the update with ${types[at].name}(…), or the pure definition with ${scalarType.name}(…)`;
    throw new PipelineError(subject, `${what} is ${types[at].name}, but the update gives ${scalarType.name}`, help);
  });
}

/** This is what makes points that differ in a pure variable independent of each other. */
function checkPureVariables(func: DraftFunc, indexes: readonly Expr[], roots: readonly Expr[], subject: string): void {
  const reads = callsUnder(roots).filter(({ source }) => source === func);
  for (const variable of freeVariablesOf(roots).filter(isPureVariable)) {
    const { name } = variable;
    const at = func.variables.indexOf(variable);
    if (at < 0) {
      const help = `an update may use the func's own variables (${listed(func.variables)}) and those of one rdom`;
      throw new PipelineError(subject, `the update uses the free variable ${name}`, help);
    }
    const misplaced = [indexes, ...reads.map((read) => read.indexes)].find((access) => access[at] !== variable);
    if (!misplaced) continue;
    const access = `${misplaced === indexes ? 'writes' : 'reads'} ${func.name}(${misplaced.map(expressionText).join(', ')})`;
    const help = `${name} must stand alone as coordinate ${at} wherever the update writes or reads ${func.name}; to run along that dimension in order, use an rdom in its place`;
    throw new PipelineError(subject, `the update uses the pure variable ${name}, but ${access}`, help);
  }
}

/** The domain is found from the variables, unless it is given. */
export function defineUpdate(func: DraftFunc, given: readonly Operand[], operands: Operands, over?: RDom): void {
  const subject = stageName(func, func.stages.length);
  if (func.calledBy !== undefined) {
    const problem = `${func.name} cannot be updated after ${func.calledBy} has called it`;
    const help = `define every update of ${func.name} first; an update may read ${func.name} itself, but not through another func or an inline reduction`;
    throw new PipelineError(subject, problem, help);
  }
  const indexes = coordinatesFor(func, given, subject);
  const values = valuesFor(func, operands, subject);
  const help = 'put all the dimensions in one rdom, or reduce over the inner one with sum(r, …) or the like';
  const rdom = over ?? onlyDomainOf([...indexes, ...values], subject, help);
  const domain = rdom?.definition;
  const roots = [...indexes, ...values, ...(domain ? [domain.predicate] : [])];
  const free = freeVariablesOf(roots);
  refuseWholeDomains(free, subject);
  const foreign = free.find((variable) => domainOf(variable) && !variablesOfDomain(domain).includes(variable));
  if (foreign) throw new PipelineError(subject, `a where() condition uses ${foreign.name} of another domain`, help);
  checkPureVariables(func, indexes, roots, subject);
  rdom?.freezeFor(subject);
  addStage(func, { indexes, values, domain, site: new CallSite() });
}
