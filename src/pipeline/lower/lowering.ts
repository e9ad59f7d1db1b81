/** Builds a pipeline's loop nest from the outside in. At each loop it computes the funcs that are placed there. */

import type { Location, Remark } from '../../core/diagnostics.ts';
import type { Buffer } from '../../core/types.ts';
import { accessesIn } from '../../loops/dependence.ts';
import { allOf, always, apply, applyTo, counter, isFalse, isTrue, variable } from '../../loops/expressions.ts';
import type { Body, Expr, Statement } from '../../loops/ir.ts';
import type { Machine } from '../../loops/machine.ts';
import { normalized } from '../../loops/polynomials.ts';
import { when } from '../../loops/traversal.ts';
import type { Binding, BoundImage, Box, Interval } from '../binding.ts';
import { stageName, type FuncDefinition, type Pipeline, type Source, type StageSchedule } from '../definitions.ts';
import type { Bounds, Region, Requests } from './bounds.ts';
import { groupsOf, merged, sharedDepth, type Member } from './compute-with.ts';
import { realizationIn, type Frame, type Realization } from './frames.ts';
import { Grid, spread } from './grid.ts';
import { guarded } from './guards.ts';
import { spanOf } from './intervals.ts';
import { Outline } from './outline.ts';
import { Places } from './places.ts';
import type { Probes } from './probes.ts';
import { StageNest } from './stage-nest.ts';
import { imageRealization, Storage, type Allocation } from './storage.ts';

export interface LoweringOptions {
  readonly machine: Machine;
  /** Given for a GPU, whose loops over blocks and threads are then marked. It takes remarks on what runs serially. */
  readonly gpu?: { readonly remarks: Remark[] };
  /** Given to trace it. The body can then only be interpreted. */
  readonly probes?: Probes;
  /** Runs when there is no room on the heap. */
  readonly failure: Body;
  /** Applied to each nest at the root, apart from the others. `lengths` are those of the funcs' buffers. */
  optimize(nest: Body, lengths: ReadonlyMap<Buffer, Expr>): Body;
}

/** A func that is computed at some place. */
interface Production {
  readonly region: Region;
  readonly condition: Expr;
  /** Undefined when its storage lies further out. */
  readonly allocation: Allocation | undefined;
  readonly note: string;
}

const boxOf = ({ mins, extents }: BoundImage): Box => mins.map((min, at) => spanOf(min, extents[at]));

export class Lowering {
  readonly bounds: Bounds;
  readonly binding: Binding;
  readonly machine: Machine;
  readonly grid: Grid | undefined;
  readonly places: Places;
  readonly storage: Storage;
  readonly outline = new Outline();
  readonly probes: Probes | undefined;
  /** Each stage has a location object of its own, which its loops and stores keep through the passes. */
  readonly stageAt = new Map<Location, string>();
  private readonly pipeline: Pipeline;
  private readonly options: LoweringOptions;

  constructor(pipeline: Pipeline, binding: Binding, bounds: Bounds, options: LoweringOptions) {
    this.pipeline = pipeline;
    this.binding = binding;
    this.machine = options.machine;
    this.bounds = bounds;
    this.options = options;
    this.probes = options.probes;
    this.places = new Places(pipeline);
    this.grid = options.gpu && new Grid(pipeline, options.gpu.remarks);
    this.storage = new Storage(options.failure, this.grid !== undefined);
  }

  locationOf(func: FuncDefinition, stage: number): Location {
    const location = { ...func.stages[stage].site.location };
    this.stageAt.set(location, stageName(func, stage));
    return location;
  }

  realizationOf(source: Source, frame: Frame): Realization | undefined {
    if (source.kind === 'func') return realizationIn(frame, source);
    return imageRealization(
      this.binding.inputs.get(source) as BoundImage[],
      this.bounds.demands.get(source)?.box as Box,
    );
  }

  requestsOf(func: FuncDefinition, stage: number, box: Box, variables: ReadonlyMap<Expr, Interval>): Requests {
    const requests: Requests = new Map();
    this.bounds.request(func, stage, this.bounds.sitesOf(func)[stage].intervals(box, variables), requests);
    return requests;
  }

  root(): Body {
    const { bounds, pipeline, binding } = this;
    const frame: Frame = {
      parent: undefined,
      scope: 'host',
      place: undefined,
      isSerial: true,
      variables: [],
      realizations: new Map(),
      wrappers: [],
      regions: () => bounds.regions,
    };
    const productions = new Map<FuncDefinition, Production>();
    const copies: Statement[] = [];
    for (const func of pipeline.funcs) {
      const region = bounds.regions.get(func);
      if (!region || this.places.isInlined(func) || !this.places.isComputedAt(func, undefined)) continue;
      const outputs = binding.outputs.filter((_, at) => pipeline.outputs[at] === func);
      const isExact = ([image]: readonly BoundImage[]) =>
        boxOf(image).every((interval, at) => {
          const { min, max } = bounds.boundOf(func, at) ?? interval;
          return min === region.storage[at].min && max === region.storage[at].max;
        });
      // An output that is needed outside its image is computed apart, so that nothing is written there.
      const direct = outputs.find(isExact);
      const condition = bounds.conditionOf(func);
      const allocation = direct ? undefined : this.storage.allocate(func, region.storage, condition, 'root');
      const realization = allocation ?? imageRealization(direct as BoundImage[], region.storage);
      frame.realizations.set(func, realization);
      productions.set(func, { region, condition, allocation, note: allocation ? ` (${allocation.description})` : '' });
      for (const images of outputs)
        if (images !== direct) copies.push(...this.optimized(copyOf(func, realization, images, this.grid)));
    }
    return this.produce(frame, productions, () => copies);
  }

  private optimized(nest: Body): Body {
    return this.options.optimize(nest, this.storage.lengths);
  }

  /** The body of a loop: the funcs that are computed in it, and then what `rest` builds. `request` says what that reads. */
  level(
    own: Pick<Frame, 'parent' | 'scope' | 'place' | 'isSerial' | 'variables'>,
    request: () => Requests,
    rest: (frame: Frame) => Body,
  ): Body {
    const productions = new Map<FuncDefinition, Production>();
    const advances: Statement[] = [];
    let regions: Map<FuncDefinition, Region> | undefined;
    const infer = () => {
      const found = (regions = new Map<FuncDefinition, Region>());
      const requests = request();
      for (const func of this.pipeline.funcs.toReversed()) {
        const wanted = requests.get(func);
        if (!wanted || realizationIn(frame, func)) continue;
        const isHere = own.place !== undefined && this.places.isComputedAt(func, own.place);
        const production = isHere ? this.plan(func, wanted, requests, frame, advances) : undefined;
        if (production) productions.set(func, production);
        found.set(func, production?.region ?? this.bounds.regionOf(func, wanted, requests));
      }
      return found;
    };
    const frame: Frame = { ...own, realizations: new Map(), wrappers: [], regions: () => regions ?? infer() };
    if (own.place && this.places.hasProducers(own.place)) infer();
    const body = this.produce(frame, new Map([...productions].toReversed()), () => rest(frame));
    return [...advances, ...frame.wrappers.reduce((inner, wrap) => wrap(inner), body)];
  }

  private plan(func: FuncDefinition, wanted: Box, requests: Requests, frame: Frame, advances: Statement[]): Production {
    const { bounds, storage } = this;
    const condition = bounds.conditionOf(func);
    const whole = bounds.regionOf(func, wanted);
    const window = storage.slide(func, whole, frame, condition);
    const allocation = window?.allocation ?? storage.allocate(func, whole.storage, condition, frame.scope);
    frame.realizations.set(func, allocation);
    const region = bounds.regionOf(func, window ? wanted.with(window.dimension, window.fresh) : wanted, requests);
    if (!window) return { region, condition, allocation, note: ` (${allocation.description})` };
    advances.push(...window.advance);
    const note = ` (${allocation.description}, sliding along ${func.variables[window.dimension].name})`;
    return { region, condition: allOf([condition, window.hasFresh]), allocation: undefined, note };
  }

  /** Each buffer is allocated just before its first stage, and at the root is freed just after its last use. */
  private produce(frame: Frame, productions: ReadonlyMap<FuncDefinition, Production>, rest: () => Body): Body {
    if (productions.size === 0) return rest();
    const isRoot = !frame.parent;
    const groups = groupsOf([...productions.keys()]);
    const bodies = groups.map((group) => {
      const nests = group.map((member) => this.stage(member, productions.get(member.func) as Production, frame));
      const nest = merged(nests, this.grid ? 0 : sharedDepth(group));
      return isRoot ? this.optimized(nest) : nest;
    });
    let body = rest();
    const unfreed = new Set(
      isRoot ? [...productions.values()].flatMap(({ allocation }) => allocation?.onHeap ?? []) : [],
    );
    const lastUses = (nest: Body) =>
      unfreed.size > 0 ? accessesIn(nest).filter(({ buffer }) => unfreed.delete(buffer)) : [];
    lastUses(body);
    for (const [at, group] of [...groups.entries()].toReversed()) {
      const frees = lastUses(bodies[at]).map(({ buffer, location }): Statement => ({ kind: 'free', buffer, location }));
      body = group.reduce<Body>(
        (inner, { func, stage }) => (stage === 0 && productions.get(func)?.allocation?.around(inner)) || inner,
        [...bodies[at], ...frees, ...body],
      );
    }
    return body;
  }

  private stage({ func, stage }: Member, { region, condition, note }: Production, frame: Frame): Body {
    const { outline, bounds } = this;
    const { location } = func.stages[stage].site;
    const build = (schedule: StageSchedule, first = 0): Body => {
      const branch = schedule.specializations[first];
      const box = region.stages[stage];
      if (!branch) return schedule.failure ? [] : new StageNest(this, func, stage, schedule, box, frame).emit();
      const applies = bounds.bind(branch.condition);
      if (applies.kind === 'constant') return isTrue(applies) ? build(branch.schedule) : build(schedule, first + 1);
      const special = outline.nested(`if specialization ${first + 1} applies`, () => build(branch.schedule));
      return [
        when(
          applies,
          special,
          location,
          outline.nested('else', () => build(schedule, first + 1)),
        ),
      ];
    };
    const runs = apply('and', condition, bounds.sitesOf(func)[stage].runs);
    if (isFalse(runs)) return [];
    const head = stage === 0 ? `produce ${func.name}${note}` : `update ${func.name} (${stage - 1})`;
    return guarded(
      runs,
      outline.nested(head, () => build(func.stages[stage].schedule)),
      location,
    );
  }
}

function copyOf(func: FuncDefinition, from: Realization, images: readonly BoundImage[], grid: Grid | undefined): Body {
  const { location } = func.stages[0].site;
  const box = boxOf(images[0]);
  const loops = box.map(({ min, max }, at) => {
    const end = normalized(applyTo('add', max, 1));
    return { start: min, end, variable: counter(func.variables[at].name, min, end) };
  });
  const coordinates = loops.map((it) => it.variable);
  const point = images.flatMap(({ buffer }, at): Body => {
    const [value, access] = [variable(func.name, buffer.element), { mask: always, site: -1, location }];
    return [
      { kind: 'load', variable: value, ...from.elementAt(coordinates, at), ...access },
      { kind: 'store', value, ...imageRealization(images, box).elementAt(coordinates, at), ...access },
    ];
  });
  if (grid) return spread(loops, point, func.name, location);
  return loops.reduce<Body>(
    (body, loop, at) => [{ kind: 'for', ...loop, schedule: { lanes: at === 0 }, body, location }],
    point,
  );
}
