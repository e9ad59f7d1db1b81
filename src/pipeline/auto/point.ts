/** What one point of a stage costs once some of the funcs that it calls are inlined. Common parts count once. */

import type { FuncDefinition } from '../definitions.ts';
import { axisCoordinates, composed, innerBit, maskThrough, scrambled } from './coordinates.ts';
import type { Coordinate, Mask } from './coordinates.ts';
import { fingerprinter } from './fingerprints.ts';
import type { Access, Layout, StageFacts, Survey } from './survey.ts';
import type { Work } from './work.ts';

/** What decides how often something runs. */
export interface Rhythm {
  readonly mask: Mask;
  /** How often for one point, in the loops of inlined reductions. */
  readonly repeat: number;
  /** The call of the stage itself that leads to it, if a copy of that call's values might serve better. */
  readonly via: Access | undefined;
}

/** Several of one thing at places that move alike. The coordinates hold them all. */
export interface Bundle extends Rhythm {
  coordinates: readonly Coordinate[];
  count: number;
}

export interface Operations extends Bundle {
  readonly work: Work;
}

export interface Loads extends Bundle {
  readonly layout: Layout;
}

export interface Point {
  readonly stage: StageFacts;
  /** Of other funcs, which are computed in the same loops. */
  readonly partners: readonly StageFacts[];
  readonly operations: readonly Operations[];
  readonly loads: readonly Loads[];
  readonly store: Loads;
  /** The steps of inlined float reductions, each of which waits for the one before. */
  readonly waits: number;
  /** The calls that it makes, inlined or not. Infinite past the limits. */
  readonly size: number;
}

/** More than these would make the code too long to compile quickly, and its expressions too deep. */
export const [callLimit, depthLimit] = [400, 24];
/** A reduction that is no longer is unrolled, so that the processor overlaps it with other work. */
const shortReduction = 11;

export const maskOfAll = (coordinates: readonly Coordinate[]): Mask =>
  coordinates.reduce((all, it) => all | it.mask, 0);

/** A reduction reads such a call again for every point of some axis that the call does not depend on. */
function isReused({ stages }: Survey, { axes, func }: StageFacts, read: Access): boolean {
  // A copy stands in for the source in every stage of the func.
  const reads = (stages.get(func) ?? []).flatMap((it) => it.reads);
  return (
    axes.some(({ isOrdered }) => isOrdered) &&
    maskOfAll(read.coordinates) !== 2 ** axes.length - 1 &&
    read.layout.source !== func &&
    read.layout.source.types.length === 1 &&
    read.coordinates.every(({ irregular }) => !irregular) &&
    reads.every((other) => other === read || other.layout !== read.layout)
  );
}

/** A place where a stage is evaluated or a value is loaded. */
interface Place {
  readonly coordinates: readonly Coordinate[];
  readonly prints: readonly number[];
  readonly repeat: number;
  readonly via: Access | undefined;
  readonly depth: number;
}

function gather<More>(into: Map<string, Bundle & More>, name: string, mask: Mask, place: Place, more: More): void {
  const { coordinates, via } = place;
  const repeat = mask & innerBit ? place.repeat : 1;
  const motion = coordinates.map(({ slopes, irregular, period }) => `${slopes.join()}/${irregular}/${period}`).join();
  const key = `${name} ${mask} ${repeat} ${via?.layout.id} ${motion}`;
  const known = into.get(key);
  if (!known) return void into.set(key, { mask, repeat, via, coordinates, count: 1, ...more });
  known.count++;
  known.coordinates = known.coordinates.map((it, at) => ({
    ...it,
    low: Math.min(it.low, coordinates[at].low),
    high: Math.max(it.high, coordinates[at].high),
  }));
}

export function pointOf(
  survey: Survey,
  stages: readonly StageFacts[],
  isInlined: (func: FuncDefinition) => boolean,
): Point {
  const [stage, ...partners] = stages;
  const count = stage.axes.length;
  const [operations, loads] = [new Map<string, Operations>(), new Map<string, Loads>()];
  const seen = new Set<string>();
  let [size, waits] = [0, 0];

  function inline(func: FuncDefinition, place: Place): void {
    for (const inner of survey.stages.get(func) ?? []) {
      let trips = 1;
      const coordinates = inner.axes.map(({ dimension, min, extent }): Coordinate => {
        if (dimension >= 0) return place.coordinates[dimension];
        trips *= extent;
        return {
          slopes: stage.axes.map(() => 0),
          low: min,
          high: min + extent - 1,
          mask: innerBit,
          irregular: 0,
          period: 1,
        };
      });
      const prints = inner.axes.map(({ dimension }) => place.prints[dimension] ?? scrambled(size++, 1));
      const repeat = place.repeat * trips;
      if (trips > shortReduction && func.types.some(({ kind }) => kind === 'float')) waits += repeat;
      visit(inner, { ...place, coordinates, prints, repeat });
    }
  }

  function visit(own: StageFacts, place: Place): void {
    const { repeat, depth } = place;
    if (depth > depthLimit) size = Infinity;
    for (const [mask, work] of own.work) {
      const name = `${own.write.layout.id} ${own.position} ${mask}`;
      gather(operations, name, maskThrough(mask, place.coordinates), place, { work });
    }
    const printOf = fingerprinter(new Map(own.axes.map(({ variable }, at) => [variable, place.prints[at]])));
    for (const read of own.reads) {
      const { layout, component } = read;
      const { source } = layout;
      if (source === own.func && depth > 0) continue;
      const isInline = source.kind === 'func' && source !== stage.func && isInlined(source);
      const prints = read.indexes.map(printOf);
      // Past the limits, it is still found out which funcs are read.
      const key = size > callLimit ? `${layout.id}` : `${layout.id} ${isInline || component} ${prints.join()}`;
      if (seen.size === seen.add(key).size) continue;
      size++;
      const coordinates = read.coordinates.map((it) => composed(it, place.coordinates, count));
      const via = depth === 0 && isReused(survey, stage, read) ? read : place.via;
      const there = { coordinates, prints, repeat, via, depth: depth + 1 };
      if (isInline) inline(source, there);
      else gather(loads, `${layout.id}`, maskOfAll(coordinates), there, { layout });
    }
  }

  const prints = stage.axes.map((_, at) => scrambled(at + 1, 0));
  for (const it of stages)
    visit(it, { coordinates: axisCoordinates(count), prints, repeat: 1, via: undefined, depth: 0 });
  const { layout, coordinates } = stage.write;
  const rhythm = { mask: maskOfAll(coordinates), repeat: 1, via: undefined };
  return {
    stage,
    partners,
    operations: [...operations.values()],
    loads: [...loads.values()],
    store: { ...rhythm, layout, coordinates, count: stages.flatMap(({ func }) => func.types).length },
    waits,
    size: size > callLimit ? Infinity : size,
  };
}
