/**
 * Bounds inference: from what is wanted of some funcs, the regions of everything that they call (Ragan-Kelley et al.,
 * "Halide"). Inlined funcs take part like any other, so what an input has to cover does not depend on the schedule.
 */

import { index } from '../../core/types.ts';
import { allOf, always, apply, integer, never, variable } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import type { Binding, Box, Check, Demand, Interval } from '../binding.ts';
import { rewriter } from '../calls.ts';
import { stageName, type FuncDefinition, type InputDefinition, type Pipeline, type Source } from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import { hullOfBoxes, Intervals, rangeOfInterval, spanOf } from './intervals.ts';
import { Places } from './places.ts';
import { StageSites, type ValueBounds } from './sites.ts';

export interface Region {
  /** What each stage computes. */
  readonly stages: readonly Box[];
  /** All that they touch. */
  readonly storage: Box;
}

export type Requests = Map<Source, Box>;

/** An index that may be this far from 0 in every call is only bounded by its type. */
const unbounded = 2 ** 30;

const covers = (outer: Interval, inner: Interval) =>
  allOf([apply('sle', outer.min, inner.min), apply('sle', inner.max, outer.max)]);

export class Bounds {
  /** At the root. */
  readonly regions = new Map<FuncDefinition, Region>();
  readonly demands = new Map<InputDefinition, Demand>();
  readonly checks: Check[] = [];
  /** The inlined funcs that are called at an index that nothing bounds, each with the error that storing it would be. */
  readonly endless = new Map<FuncDefinition, PipelineError>();
  /** Puts the arguments' values into an expression. */
  readonly bind: (e: Expr) => Expr;
  private readonly binding: Binding;
  private readonly isInlined: (func: FuncDefinition) => boolean;
  private readonly sites = new Map<FuncDefinition, StageSites[]>();
  private readonly conditions = new Map<Source, Expr>();
  private readonly values = new Map<Source, ValueBounds[]>();

  constructor(pipeline: Pipeline, binding: Binding) {
    this.binding = binding;
    this.bind = rewriter(binding.values);
    let places: Places | undefined;
    this.isInlined = (func) => (places ??= new Places(pipeline)).isInlined(func);
    for (const { subject, condition, message, site } of pipeline.requirements)
      this.checks.push({
        condition: this.bind(condition),
        error: (valueOf) => {
          const words = message.map((part) => (typeof part === 'string' ? part : valueOf(this.bind(part))));
          return new PipelineError(subject, `a requirement fails: ${words.join(' ')}`, '', site);
        },
      });
    for (const source of [...pipeline.inputs, ...pipeline.funcs]) this.values.set(source, this.boundValues(source));

    const requests: Requests = new Map();
    pipeline.outputs.forEach((func, at) => {
      const [{ mins, extents }] = binding.outputs[at];
      const image = mins.map((min, dimension) => spanOf(min, extents[dimension]));
      requests.set(func, hullOfBoxes(requests.get(func), image));
      this.checkBounds(func, image, 'its image');
      this.conditions.set(func, always);
    });
    for (const func of pipeline.funcs.toReversed()) {
      const wanted = requests.get(func);
      if (!wanted) continue;
      this.checkBounds(func, wanted, 'what is needed of it');
      const region = this.regionOf(func, wanted, requests);
      this.regions.set(func, region);
      if (!this.endless.has(func)) this.checkSize(func, region.storage);
      for (const { sites } of this.sitesOf(func))
        for (const { source, condition } of sites)
          if (source !== func)
            this.conditions.set(
              source,
              apply('or', this.conditionOf(source), apply('and', this.conditionOf(func), condition)),
            );
    }
    for (const input of pipeline.inputs) {
      const box = requests.get(input);
      if (box) this.demands.set(input, { condition: this.conditionOf(input), box });
    }
  }

  /** On the arguments: whether any value of it is used. */
  conditionOf(source: Source): Expr {
    return this.conditions.get(source) ?? never;
  }

  valuesOf(source: Source, component: number): ValueBounds {
    return (this.values.get(source) as ValueBounds[])[component];
  }

  sitesOf(func: FuncDefinition): readonly StageSites[] {
    return this.sites.get(func) as StageSites[];
  }

  /** Adds what a stage reads of other funcs. */
  request(func: FuncDefinition, stage: number, intervals: Intervals, requests: Requests): void {
    for (const { source, indexes } of this.sitesOf(func)[stage].sites)
      if (source !== func)
        requests.set(
          source,
          hullOfBoxes(
            requests.get(source),
            indexes.map((it) => intervals.of(it)),
          ),
        );
  }

  /** Works back from the last stage: each computes what is wanted, and what the stages after it read. */
  regionOf(func: FuncDefinition, wanted: Box, requests?: Requests): Region {
    const isFirst = !this.sites.has(func);
    if (isFirst) this.sites.set(func, []);
    const all = this.sites.get(func) as StageSites[];
    const stages: Box[] = [];
    let box: Box = wanted.map((interval, dimension) => this.boundOf(func, dimension) ?? interval);
    let storage = box;
    for (let stage = func.stages.length - 1; stage >= 0; stage--) {
      if (isFirst)
        all[stage] = new StageSites(func, func.stages[stage], box, this.binding, (source, at) =>
          this.valuesOf(source, at),
        );
      const intervals = all[stage].intervals((stages[stage] = box));
      const boxOf = (indexes: readonly Expr[]) => indexes.map((it) => intervals.of(it));
      if (isFirst)
        for (const site of [...all[stage].sites, { source: func, indexes: all[stage].written }])
          this.requireBounded(func, stage, site.source, boxOf(site.indexes));
      if (requests) this.request(func, stage, intervals, requests);
      if (stage === 0) break;
      for (const { source, indexes } of all[stage].sites) if (source === func) box = hullOfBoxes(box, boxOf(indexes));
      storage = hullOfBoxes(hullOfBoxes(storage, box), boxOf(all[stage].written));
    }
    return { stages, storage };
  }

  boundOf({ schedule }: FuncDefinition, dimension: number): Interval | undefined {
    const bound = schedule.bounds.get(dimension);
    return bound && spanOf(this.bind(bound.min), this.bind(bound.extent));
  }

  /** A bound covers what is needed. That of an output is its image, so that the func can be computed in place. */
  private checkBounds(func: FuncDefinition, box: Box, what: 'its image' | 'what is needed of it'): void {
    for (const [dimension, { site }] of func.schedule.bounds) {
      const [given, needed] = [this.boundOf(func, dimension) as Interval, box[dimension]];
      this.checks.push({
        condition: allOf([covers(given, needed), what === 'its image' ? covers(needed, given) : always]),
        error: (valueOf) => {
          const [has, needs] = [given, needed].map(({ min, max }) => `${valueOf(min)} to ${valueOf(max)}`);
          const problem = `${func.variables[dimension].name} is bound to ${has}, and ${what} runs from ${needs}`;
          return new PipelineError(func.name, problem, 'change the bound, or the size of the output', site);
        },
      });
    }
  }

  /** Only what lies in memory needs bounds. An inlined func, such as a boundary condition, may be called anywhere. */
  private requireBounded(func: FuncDefinition, stage: number, source: Source, box: Box): void {
    const dimension = box.findIndex(isUnbounded);
    if (dimension < 0) return;
    const error =
      this.endless.get(func) ??
      new PipelineError(
        stageName(func, stage),
        `nothing bounds index ${dimension} of its access to ${source.name}`,
        'clamp the index, as in clamp(index, 0, 255)',
        func.stages[stage].site,
      );
    if (source.kind === 'input' || !this.isInlined(source)) throw error;
    this.endless.set(source, error);
  }

  private checkSize(func: FuncDefinition, box: Box): void {
    const limits = { min: integer(-(2 ** 31) + 1), max: integer(2 ** 31 - 2) };
    const condition = apply('or', apply('not', this.conditionOf(func)), allOf(box.map((it) => covers(limits, it))));
    const problem = 'its coordinates do not fit in 32 bits';
    this.checks.push({
      condition,
      error: () =>
        new PipelineError(func.name, problem, 'clamp the indexes at which it is called', func.stages[0].site),
    });
  }

  /** Of a func without updates, what its definition allows at any coordinates. */
  private boundValues(source: Source): ValueBounds[] {
    return source.types.map(({ value, range }, component) => {
      const ofType = { standIn: variable(source.name, value, range), interval: undefined };
      if (source.kind === 'input' || source.stages.length > 1) return ofType;
      const known = new Map<Expr, Interval | undefined>(source.variables.map((it) => [it, undefined]));
      const definition = rewriter(this.binding.values, (found) => {
        const { standIn, interval } = this.valuesOf(found.source, found.component);
        const data = variable(standIn.name, standIn.type, standIn.range);
        known.set(data, interval);
        return data;
      })(source.stages[0].values[component]);
      const interval = value === index ? new Intervals(known).of(definition) : undefined;
      const tight = interval && rangeOfInterval(interval);
      const isTighter = tight && tight.max - tight.min < definition.range.max - definition.range.min;
      return { standIn: variable(source.name, value, isTighter ? tight : definition.range), interval };
    });
  }
}

const isUnbounded = ({ min, max }: Interval) =>
  (min.range.max <= -unbounded && max.range.min >= 0) || (max.range.min >= unbounded && min.range.max <= 0);
