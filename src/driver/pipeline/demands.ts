/** Evaluates, for one call, the checks of a pipeline and the regions that it reads. */

import { defined } from '../../core/diagnostics.ts';
import { isBool, signed } from '../../core/types.ts';
import { evaluator } from '../../loops/interpreter.ts';
import type { Expr } from '../../loops/ir.ts';
import type { Demand } from '../../pipeline/binding.ts';
import { callsUnder } from '../../pipeline/calls.ts';
import { expressionsOfStage, stageName, type InputDefinition, type Pipeline } from '../../pipeline/definitions.ts';
import { samplesOf, type Assumptions } from './assumptions.ts';
import { Misuse } from './misuse.ts';
import { describeRegion, isEmpty, type Region } from './region.ts';

export type Valuation = (e: Expr) => number;

export function valuation(assumptions: Assumptions, numbers: readonly number[]): Valuation {
  const samples = samplesOf(assumptions, numbers);
  const value = evaluator((name) => [defined(samples.get(name), `value of ${name.name}`)]);
  return (e) => Number(e.type.kind === 'float' || isBool(e.type) ? value(e)[0] : signed(e.type, value(e)[0]));
}

/** Undefined if nothing is read. */
export function regionOf(demand: Demand | undefined, valueOf: Valuation): Region | undefined {
  if (!demand || !valueOf(demand.condition)) return undefined;
  const mins = demand.box.map(({ min }) => valueOf(min));
  const region = { mins, extents: demand.box.map(({ max }, at) => Math.max(0, valueOf(max) - mins[at] + 1)) };
  return isEmpty(region) ? undefined : region;
}

/** The stages that read an input, each with the place of its definition. */
export const readersOf = ({ funcs }: Pipeline, input: InputDefinition): string[] =>
  funcs.flatMap((func) =>
    func.stages.flatMap((stage, at) => {
      if (!callsUnder(expressionsOfStage(stage)).some(({ source }) => source === input)) return [];
      return String(stage.site) ? `${stageName(func, at)} (${String(stage.site)})` : stageName(func, at);
    }),
  );

export function tooSmall(input: InputDefinition, given: Region, needed: Region, readers: readonly string[]): Misuse {
  const ranges = needed.mins.map((min, at) => `[${min}, ${min + needed.extents[at] - 1}]`).join(' x ');
  const shown = readers.length > 3 ? [...readers.slice(0, 3), 'others'] : readers;
  return new Misuse(
    input.name,
    `this input is too small: it has ${describeRegion(given)}, and is read over ${ranges} by ${shown.join(', ')}`,
    `it must cover ${describeRegion(needed)}; or ask for a smaller output, or read it through a boundary condition ` +
      'such as repeatEdge',
  );
}
