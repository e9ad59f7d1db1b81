/** A typical call, for checking and explaining a pipeline before there is a real one. */

import type { Pipeline, Source } from '../../pipeline/definitions.ts';
import { show } from '../show.ts';
import { checkParameter, type Signature } from './arguments.ts';
import { rankOf, type Call } from './assumptions.ts';
import { checkLayout } from './image.ts';
import { Misuse } from './misuse.ts';
import type { Settings } from './options.ts';
import { denseLayout, type Layout } from './region.ts';

/** Of the first two dimensions, and of the others. */
const [side, depth] = [1024, 8];

export function checkEstimates({ inputs, parameters, outputs }: Signature, { estimates }: Settings): void {
  const names = [...inputs, ...parameters, ...outputs].map(({ name }) => name);
  const unknown = Object.keys(estimates).find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new Misuse('compile', `there is nothing named ${show(unknown)} to estimate`, `there are ${names.join(', ')}`);
}

export function nominalCall({ parameters, inputs, outputs }: Pipeline, { estimates }: Settings): Call {
  const estimateOf = (name: string) => (Object.hasOwn(estimates, name) ? estimates[name] : undefined);
  const layoutsOf = (source: Source): Layout[] => {
    const extents = estimateOf(source.name);
    const subject = `the estimate of ${source.name}`;
    const layout = extents === undefined ? typicalLayout(source) : checkLayout(subject, { extents });
    if (layout.extents.length !== rankOf(source) || layout.extents.includes(0))
      throw new Misuse(subject, `it must be ${rankOf(source)} extents, each at least 1`);
    return source.types.map(() => layout);
  };
  return {
    parameters: parameters.map((it) => checkParameter(it, estimateOf(it.name) ?? 1)),
    inputs: inputs.map(layoutsOf),
    outputs: outputs.map(layoutsOf),
  };
}

function typicalLayout(source: Source): Layout {
  const dimensions = Array.from({ length: rankOf(source) }, (_, at) => {
    const bound = source.kind === 'func' ? source.schedule.bounds.get(at) : undefined;
    return bound?.min.kind === 'constant' && bound.extent.kind === 'constant'
      ? [Number(bound.min.value), Math.max(1, Number(bound.extent.value))]
      : [0, at < 2 ? side : at < 4 ? depth : 2];
  });
  return denseLayout({ mins: dimensions.map(([min]) => min), extents: dimensions.map(([, extent]) => extent) });
}
