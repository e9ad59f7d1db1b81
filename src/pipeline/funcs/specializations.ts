/** Which specialization of a stage applies, and what it computes once `rfactor` has given some a definition of their own. */

import { allOf, always, apply, integer, never } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { call, callsUnder, rewriter, type Call } from '../calls.ts';
import type { Domain } from '../definitions.ts';
import { definitionOf, type DraftFunc, type DraftSchedule, type DraftStage } from './drafts.ts';

/** With the definitions of funcs without updates in place of their calls. */
export function inlined(condition: Expr): Expr {
  const known = new Map<Expr, Expr>();
  const expand = ({ source, indexes, component }: Call): Expr => {
    const own = call(source, indexes, component);
    if (source.kind === 'input' || source.stages.length > 1) return own;
    const variables = new Map(source.variables.map((it, at) => [it, indexes[at]]));
    if (!known.has(own)) known.set(own, rewriter(variables, expand)(source.stages[0].values[component]));
    return known.get(own) as Expr;
  };
  return rewriter(new Map(), expand)(condition);
}

export const mayFail = ({ failure, specializations }: DraftSchedule): boolean =>
  failure !== undefined || specializations.some(({ schedule }) => mayFail(schedule));

/** A stage as lowering sees it. */
export interface Piece extends DraftStage {
  /** Of the stage that the user made. */
  readonly position: number;
}

const isFactored = ({ factored, specializations }: DraftSchedule): boolean =>
  factored !== undefined || specializations.some(({ schedule }) => isFactored(schedule));

/** The domain where the condition holds, and no point elsewhere. */
function onlyIf(condition: Expr, { variables, predicate }: Domain): Domain {
  const last = variables[variables.length - 1];
  const extent = apply('select', condition, last.extent, integer(0));
  return { variables: variables.with(-1, { ...last, extent }), predicate };
}

/** A stage whose specializations differ in their definitions becomes a stage for each, of which only one has points. */
export function piecesOf(func: DraftFunc): Piece[] {
  return func.stages.flatMap((stage, position) => {
    if (!isFactored(stage.schedule)) return { ...stage, position };
    const visit = (schedule: DraftSchedule, entered: Expr): Piece[] => {
      let reached = entered;
      const branches = schedule.specializations.flatMap((branch) => {
        const written = inlined(branch.condition);
        const condition = callsUnder([written]).length > 0 ? never : written;
        const pieces = visit(branch.schedule, allOf([reached, condition]));
        reached = allOf([reached, apply('not', condition)]);
        return pieces;
      });
      const definition = definitionOf(func, position, schedule);
      const domain = onlyIf(reached, definition.domain as Domain);
      // A failure is for the arguments that reach it.
      const spared = {
        condition: apply('not', reached),
        schedule: { ...schedule, specializations: [], failure: undefined },
        site: stage.site,
      };
      const specializations = schedule.failure ? [spared] : [];
      return [...branches, { ...definition, domain, schedule: { ...schedule, specializations }, position }];
    };
    return visit(stage.schedule, always);
  });
}
