/** From a pipeline and what is known of its arguments to loop IR, and to the checks that a call has to pass. */

import type { Location } from '../../core/diagnostics.ts';
import { allOf, always, apply, applyTo } from '../../loops/expressions.ts';
import type { Body, Expr } from '../../loops/ir.ts';
import type { Binding, Check, Demand } from '../binding.ts';
import { callOf, callsUnder, nodesUnder } from '../calls.ts';
import {
  expressionsOfStage,
  stageName,
  type FuncDefinition,
  type InputDefinition,
  type Pipeline,
  type StageSchedule,
} from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import { Bounds } from './bounds.ts';
import { groupsOf } from './compute-with.ts';
import { Lowering, type LoweringOptions } from './lowering.ts';
import { Places } from './places.ts';

export interface Inferred {
  readonly demands: ReadonlyMap<InputDefinition, Demand>;
  readonly checks: readonly Check[];
}

export interface Lowered extends Inferred {
  readonly body: Body;
  readonly loopNest: string;
  /** The name of the stage that a statement with this very location is part of. */
  readonly stageAt: ReadonlyMap<Location, string>;
}

/** Throws unless every func may be computed and stored where its schedule says. */
export function checkPlaces(pipeline: Pipeline): void {
  const places = new Places(pipeline);
  for (const funcs of places.byPlace(pipeline.funcs)) groupsOf(funcs);
}

function checksOf({ funcs }: Pipeline, bounds: Bounds): Check[] {
  const checks = [...bounds.checks];
  for (const func of funcs) {
    func.stages.forEach(({ schedule: first, site }, stage) => {
      const demand = (reached: Expr, holds: Expr, error: Check['error']) =>
        checks.push({ condition: apply('or', apply('not', reached), holds), error });
      const visit = ({ specializations, failure, transformations }: StageSchedule, entered: Expr) => {
        let reached = entered;
        for (const { condition, schedule } of specializations) {
          visit(schedule, allOf([reached, bounds.bind(condition)]));
          reached = allOf([reached, apply('not', bounds.bind(condition))]);
        }
        if (failure)
          demand(
            reached,
            apply('not', always),
            () => new PipelineError(stageName(func, stage), failure.message, '', failure.site),
          );
        for (const step of transformations) {
          if (step.kind !== 'split') continue;
          const factor = bounds.bind(step.factor);
          demand(
            reached,
            apply('not', applyTo('slt', factor, 1)),
            (valueOf) =>
              new PipelineError(
                stageName(func, stage),
                `it is split by ${valueOf(factor)}`,
                'a factor is at least 1',
                site,
              ),
          );
        }
      };
      visit(first, bounds.conditionOf(func));
    });
  }
  return checks.filter(({ condition }) => condition !== always);
}

/** Only an index that is made from data or from floats can be bounded by nothing but its type. */
export function mayBeUnbounded({ funcs }: Pipeline): boolean {
  const stages = funcs.flatMap((func) => func.stages);
  const indexes = stages.flatMap((stage) => [
    ...stage.indexes,
    ...callsUnder(expressionsOfStage(stage)).flatMap((it) => it.indexes),
  ]);
  return [...nodesUnder(indexes)].some((node) => callOf(node) || node.type.kind === 'float');
}

/** The funcs that have to stay inlined, as no storage would hold the points at which they may be called. */
export const endlessFuncsOf = (pipeline: Pipeline, binding: Binding): ReadonlySet<FuncDefinition> =>
  new Set(new Bounds(pipeline, binding).endless.keys());

export function inferBounds(pipeline: Pipeline, binding: Binding): Inferred {
  const bounds = new Bounds(pipeline, binding);
  return { demands: bounds.demands, checks: checksOf(pipeline, bounds) };
}

export function lower(pipeline: Pipeline, binding: Binding, options: LoweringOptions): Lowered {
  const bounds = new Bounds(pipeline, binding);
  const lowering = new Lowering(pipeline, binding, bounds, options);
  const body = lowering.root();
  return {
    demands: bounds.demands,
    checks: checksOf(pipeline, bounds),
    body,
    loopNest: String(lowering.outline),
    stageAt: lowering.stageAt,
  };
}
