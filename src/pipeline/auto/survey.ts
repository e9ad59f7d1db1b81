/** Measures a pipeline for one typical call: how large each func is, and what each stage computes and reads. */

import { constant, integer, operationOf } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { sumOf } from '../../loops/polynomials.ts';
import type { Binding, BoundImage, Interval } from '../binding.ts';
import { callOf, type Call } from '../calls.ts';
import { isPure, type FuncDefinition, type Pipeline, type Source } from '../definitions.ts';
import { obstacleTo } from '../funcs/legality.ts';
import { operatorsOf } from '../funcs/operators.ts';
import { racyVariables } from '../funcs/races.ts';
import { Bounds } from '../lower/bounds.ts';
import { divisorOf, pointAt } from '../lower/intervals.ts';
import { channelLimit } from '../lower/loop-plan.ts';
import { bitOf, type Coordinate, type Mask } from './coordinates.ts';
import { workByMask, type Work } from './work.ts';

export interface Axis {
  readonly variable: Variable;
  /** Of its loop. */
  readonly name: Variable;
  readonly min: number;
  readonly extent: number;
  /** Of the func, or -1 for a reduction variable. */
  readonly dimension: number;
  /** Its points may touch one element, so they run in order. */
  readonly isOrdered: boolean;
}

/** How the values of a func or an input lie in memory, when it is stored whole. */
export interface Layout {
  readonly source: Source;
  readonly mins: readonly number[];
  readonly extents: readonly number[];
  /** Dimensions, innermost first. */
  readonly order: readonly number[];
  /** In elements. */
  readonly strides: readonly number[];
  /** Of one value. */
  readonly bytes: number;
  readonly id: number;
}

export interface Access {
  readonly layout: Layout;
  readonly component: number;
  /** As they are written, and as the search sees them. */
  readonly indexes: readonly Expr[];
  readonly coordinates: readonly Coordinate[];
}

export interface StageFacts {
  readonly func: FuncDefinition;
  readonly position: number;
  /** Reduction variables, and then pure ones. */
  readonly axes: readonly Axis[];
  readonly work: ReadonlyMap<Mask, Work>;
  readonly reads: readonly Access[];
  readonly write: Access;
  /** Its ordered axes may run in any order after all, under `atomic()`. */
  readonly commutes: boolean;
}

export interface Survey {
  readonly layouts: ReadonlyMap<Source, Layout>;
  /** Of each func that the call needs, after those that it calls. */
  readonly stages: ReadonlyMap<FuncDefinition, readonly StageFacts[]>;
}

const middle = ({ range: { min, max } }: Expr) => Math.round(min / 2 + max / 2) || 0;
const extentOf = ({ min, max }: Interval) => Math.max(1, max.range.max - min.range.min + 1);

/** The binding of one call, all of whose numbers are constants. */
export function boundTo({ values, inputs, outputs }: Binding, valueOf: (e: Expr) => Expr): Binding {
  const image = (it: BoundImage): BoundImage => ({
    buffer: it.buffer,
    offset: constant(it.offset.type, 0),
    mins: it.mins.map(valueOf),
    extents: it.extents.map(valueOf),
    strides: it.strides.map(valueOf),
  });
  return {
    values: new Map(Array.from(values, ([key, value]) => [key, valueOf(value)])),
    inputs: new Map(Array.from(inputs, ([key, images]) => [key, images.map(image)])),
    outputs: outputs.map((images) => images.map(image)),
  };
}

/** Lanes run along the first long dimension, so the search stores that innermost. */
export function storageOrderFor(extents: readonly number[]): number[] {
  const first = Math.max(
    0,
    extents.findIndex((it) => it > channelLimit),
  );
  return extents.length === 0 ? [] : [first, ...[...extents.keys()].filter((it) => it !== first)];
}

function layoutOf(source: Source, id: number, box: readonly Interval[], image: BoundImage | undefined): Layout {
  const extents = box.map(extentOf);
  const bytes = Math.max(...source.types.map(({ element }) => element.bits / 8));
  const facts = { source, id, mins: box.map(({ min }) => min.range.min), extents, bytes };
  if (image) {
    const strides = image.strides.map((it) => Math.abs(middle(it)));
    return { ...facts, strides, order: [...strides.keys()].toSorted((a, b) => strides[a] - strides[b]) };
  }
  const order =
    source.kind === 'func' && source.schedule.isScheduled ? source.schedule.storageOrder : storageOrderFor(extents);
  const strides: number[] = [];
  order.reduce((stride, dimension) => (strides[dimension] = stride) * extents[dimension], 1);
  return { ...facts, order, strides };
}

/** Over how many points an index moves by a fixed step, wherever no boundary condition acts. Only powers of two count. */
function periodOf(e: Expr, isAxis: (e: Expr) => boolean): number {
  const ofAtom = (atom: Expr): number => {
    const operation = operationOf(atom) ?? '';
    const [first, second] = atom.operands;
    const moving = atom.operands.filter(({ kind }) => kind !== 'constant');
    if (operation === 'select') return second.kind === 'constant' ? Infinity : periodOf(second, isAxis);
    if (moving.length !== 1) return isAxis(atom) ? 1 : Infinity;
    if (/^(smin|smax|within)$/.test(operation)) return periodOf(moving[0], isAxis);
    const size = operation === 'and' ? second.range.max + 1 : divisorOf(atom)?.range.max;
    return size && moving[0] === first && Number.isInteger(Math.log2(size)) ? size * periodOf(first, isAxis) : Infinity;
  };
  return Math.max(
    1,
    ...sumOf(e).terms.map(({ factors }) => (factors.length > 1 ? Infinity : factors[0] ? ofAtom(factors[0]) : 1)),
  );
}

function factsOf(
  bounds: Bounds,
  layouts: Survey['layouts'],
  func: FuncDefinition,
  position: number,
  fastMath: boolean,
): StageFacts {
  const stage = func.stages[position];
  const own = bounds.sitesOf(func)[position];
  const box = bounds.regions.get(func)?.stages[position] ?? [];
  const racy = racyVariables(func, stage);
  const variables = [...own.domain.keys(), ...func.variables.filter((_, at) => isPure(func, stage, at))] as Variable[];
  const axes = variables.map((it): Axis => {
    const dimension = func.variables.indexOf(it);
    const interval = own.domain.get(it) ?? box[dimension];
    const name = stage.schedule.loops.find(({ axis }) => axis === it)?.name ?? it;
    return {
      variable: it,
      name,
      min: interval.min.range.min,
      extent: extentOf(interval),
      dimension,
      isOrdered: racy.has(it),
    };
  });

  const masks = new Map<Expr, Mask>(variables.map((it, at) => [it, bitOf(at)]));
  const maskOf = (e: Expr): Mask => {
    if (!masks.has(e))
      masks.set(
        e,
        (callOf(e)?.indexes ?? e.operands).reduce((all, it) => all | maskOf(it), 0),
      );
    return masks.get(e) as Mask;
  };
  // Each index is bounded at the middle of the stage, and once more for a step along each axis.
  const centre = axes.map(({ min, extent }) => min + Math.floor((extent - 1) / 2));
  const steps = axes.map(({ extent }) => 2 ** Math.floor(Math.log2(Math.max(1, extent / 4))));
  const probeAt = (moved: number) =>
    own.intervals(
      box,
      new Map(variables.map((it, at) => [it, pointAt(integer(centre[at] + (at === moved ? steps[at] : 0)))])),
    );
  const [atCentre, ...probes] = [-1, ...axes.keys()].map(probeAt);
  const roots = new Map(stage.values.map((it, at) => [it, func.types[at].element.bits]));
  if (stage.domain) roots.set(stage.domain.predicate, 8);
  const known = new Map<Expr, Coordinate>();

  const coordinateOf = (written: Expr, index: Expr): Coordinate => {
    if (known.has(written)) return known.get(written) as Coordinate;
    const mask = maskOf(written);
    const { min, max } = atCentre.of(index);
    const slopes = axes.map(({ extent }, at) => {
      if (!(mask & bitOf(at)) || extent === 1) return 0;
      const there = probes[at].of(index);
      return (middle(there.min) + middle(there.max) - middle(min) - middle(max)) / 2 / steps[at];
    });
    const shift = slopes.reduce((sum, slope, at) => sum + slope * centre[at], 0);
    const period = periodOf(index, (e) => own.isAxis(e));
    const irregular = period === 1 ? 0 : mask;
    if (irregular) roots.set(written, 32);
    const result = { slopes, low: min.range.min - shift, high: max.range.max - shift, mask, irregular, period };
    known.set(written, result);
    return result;
  };
  const accessOf = ({ source, indexes, component }: Call, prepared: readonly Expr[]): Access => ({
    layout: layouts.get(source) as Layout,
    component,
    indexes,
    coordinates: indexes.map((it, at) => coordinateOf(it, prepared[at])),
  });

  const reads = own.sites.map(({ node, indexes }) => accessOf(callOf(node) as Call, indexes));
  const write = accessOf({ source: func, indexes: stage.indexes, component: 0 }, own.written);
  const commutes = racy.size > 0 && !obstacleTo(operatorsOf(func, stage), fastMath);
  return { func, position, axes, work: workByMask(roots, maskOf, fastMath), reads, write, commutes };
}

/** Every number of `binding` is a constant. */
export function survey(pipeline: Pipeline, binding: Binding, fastMath: boolean): Survey {
  const bounds = new Bounds(pipeline, binding);
  const layouts = new Map<Source, Layout>();
  for (const [input, { box }] of bounds.demands)
    layouts.set(input, layoutOf(input, layouts.size, box, binding.inputs.get(input)?.[0]));
  const needed = pipeline.funcs.filter((it) => bounds.regions.has(it));
  for (const func of needed) {
    const image = binding.outputs[pipeline.outputs.indexOf(func)]?.[0];
    layouts.set(func, layoutOf(func, layouts.size, bounds.regions.get(func)?.storage ?? [], image));
  }
  const stages = needed.map(
    (func) => [func, func.stages.map((_, at) => factsOf(bounds, layouts, func, at, fastMath))] as const,
  );
  return { layouts, stages: new Map(stages) };
}
