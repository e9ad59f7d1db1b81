/** Gives a version of a pipeline its automatic schedule, for the sizes of the estimates or else of the call at hand. */

import { constant, substituter } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { autoschedule } from '../../pipeline/auto/index.ts';
import type { Schedule } from '../../pipeline/auto/schedule.ts';
import { samplesOf, type Assumptions } from './assumptions.ts';
import { nominalCall } from './nominal.ts';
import type { Job } from './version.ts';

/** An estimate counts as far as the version's ranges allow, so one that is far off does little harm. */
function typicalValues(
  { pipeline, settings }: Job,
  assumptions: Assumptions,
  numbers: readonly number[],
): Map<Variable, Expr> {
  const values = new Map<Variable, Expr>(
    Array.from(samplesOf(assumptions, numbers), ([it, value]) => [it, constant(it.type, value)]),
  );
  const { binding } = assumptions;
  const nominal = nominalCall(pipeline, settings);
  const estimate = ({ name }: { name: string }, term: Expr | undefined, value: number) => {
    if (term?.kind === 'variable' && Object.hasOwn(settings.estimates, name) && !Number.isNaN(value))
      values.set(term, constant(term.type, Math.min(Math.max(value, term.range.min), term.range.max)));
  };
  pipeline.parameters.forEach((it, at) =>
    estimate(it, binding.values.get(it.variable), Number(nominal.parameters[at])),
  );
  const [images, layouts] = [
    [...binding.inputs.values(), ...binding.outputs],
    [...nominal.inputs, ...nominal.outputs],
  ];
  [...pipeline.inputs, ...pipeline.outputs].forEach((it, at) =>
    images[at][0].extents.forEach((term, dimension) => estimate(it, term, layouts[at][0].extents[dimension])),
  );
  return values;
}

export function scheduleFor(
  job: Job,
  assumptions: Assumptions,
  numbers: readonly number[],
  variations?: readonly number[],
): Schedule {
  const { settings, engine, open } = job;
  if (!open) return [];
  return autoschedule(open, {
    binding: assumptions.binding,
    typical: substituter(typicalValues(job, assumptions, numbers)),
    machine: engine.machine(settings.threads),
    fastMath: settings.math === 'fast',
    variations,
  });
}
