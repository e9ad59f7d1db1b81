/**
 * The proof that a reduction variable is free of races: no two points of the stage that differ in it write one element,
 * and neither writes what the other reads. The second point belongs to a renamed copy of the stage.
 */

import { range } from '../../core/ranges.ts';
import { isTrue, operationOf, variable } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { Budget, OverBudget, withBudget } from '../../presburger/budget.ts';
import { call, callsUnder, nodesUnder, rewriter } from '../calls.ts';
import { expressionsOfStage, type Domain, type FuncDefinition, type StageDefinition } from '../definitions.ts';
import { AffineSystem, isNotZero, isZero } from './affine-system.ts';
import { variablesOfDomain } from './drafts.ts';

const stepsForVariable = 200_000;

const proofs = new WeakMap<StageDefinition, ReadonlySet<Variable>>();

/** The stage's reduction variables that are not proved free of races. */
export function racyVariables(func: FuncDefinition, stage: StageDefinition): ReadonlySet<Variable> {
  let racy = proofs.get(stage);
  if (!racy) {
    racy = new Set(variablesOfDomain(stage.domain).filter((candidate) => mayRace(func, stage, candidate)));
    proofs.set(stage, racy);
  }
  return racy;
}

function conjunctsOf(condition: Expr): Expr[] {
  const parts = new Set([condition]);
  for (const part of parts) if (operationOf(part) === 'and') for (const operand of part.operands) parts.add(operand);
  return [...parts].filter((part) => operationOf(part) !== 'and');
}

function counterOver({ variable: { name, type, range: limits }, min, extent }: Domain['variables'][number]): Variable {
  const last = min.range.max + Math.max(extent.range.max, 1) - 1;
  return variable(name, type, range(Math.max(min.range.min, limits.min), Math.min(last, limits.max)));
}

function mayRace(func: FuncDefinition, stage: StageDefinition, candidate: Variable): boolean {
  const { domain, indexes } = stage;
  if (!domain) return false;
  // Most reductions plainly write one element again and again, and are not worth a proof.
  const repeats = domain.variables.some((it) => it.variable === candidate && it.extent.range.max > 1);
  if (repeats && isTrue(domain.predicate) && !nodesUnder(indexes).has(candidate)) return true;
  // Points that differ in a pure variable never meet, so the copies share those. What they read of the func itself may
  // have changed in between. The ranges of the new variables fold most wraps away.
  const [first, second] = [0, 1].map(() =>
    rewriter(new Map(domain.variables.map((it) => [it.variable, counterOver(it)])), (found) => {
      const value = call(found.source, found.indexes, found.component);
      return found.source === func ? variable(value.name, value.type, value.range) : value;
    }),
  );
  const readsOf = (roots: Expr[]) => callsUnder(roots).filter(({ source }) => source === func);
  // A condition that reads the func does so where it fails too.
  const conditions = conjunctsOf(domain.predicate).filter((part) => readsOf([part]).length === 0);
  const accesses = [indexes, ...readsOf(expressionsOfStage(stage)).map((read) => read.indexes)];
  const distinct = new Map(accesses.map((access) => [access.map(({ id }) => id).join(), access]));

  const meets = (access: readonly Expr[]): boolean => {
    const system = new AffineSystem();
    const isInDomain = (copy: (e: Expr) => Expr) => [
      ...domain.variables.flatMap(({ variable: position, min, extent }) => {
        const offset = system.value(copy(position)).minus(system.coordinate(min));
        return [offset, system.coordinate(extent).minus(offset).minus(1n)];
      }),
      ...conditions.map((condition) => system.condition(copy(condition))),
    ];
    return system.isSatisfiable([
      isNotZero(system.value(first(candidate)).minus(system.value(second(candidate)))),
      ...indexes.map((written, at) =>
        isZero(system.coordinate(first(written)).minus(system.coordinate(second(access[at])))),
      ),
      ...isInDomain(first),
      ...isInDomain(second),
    ]);
  };
  try {
    return withBudget(new Budget(stepsForVariable), () => [...distinct.values()].some(meets));
  } catch (error) {
    if (error instanceof OverBudget) return true;
    throw error;
  }
}
