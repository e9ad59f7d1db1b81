/** Funcs and their stages as users hold them, with the schedule calls that say where a func is computed and stored. */

import { call } from '../calls.ts';
import type { FuncDefinition, FuncSchedule, Level } from '../definitions.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { Input, type AsCondition, type AsCoordinates, type Coordinates } from '../language/arguments.ts';
import { describe } from '../language/literals.ts';
import { requireBound } from '../language/unbound.ts';
import { elementType, Value, Var, type ElementType, type Operand } from '../language/value.ts';
import type { TypeName } from '../scalar-types.ts';
import { coordinatesFor, definePure, defineUpdate, listOf, type Operands } from './define.ts';
import { counted, draftOf, listed, type DraftFunc } from './drafts.ts';
import { LoopNest, variableOf } from './loop-nest.ts';
import { boundOf, conditionOf } from './rdom.ts';
import { factorReduction } from './rfactor.ts';
import { cloneOf, wrapperOf } from './wrappers.ts';

/** What a call of a func gives: a value, or a tuple of them. */
export type Result = Value | readonly Value[];

export type AnyFunc = Func<TypeName, number, Result>;

/** The type that an operand has by itself. */
export type TypeOf<O> =
  O extends Value<infer T> ? T : O extends boolean ? 'bool' : O extends bigint ? 'i64' | 'u64' : 'i32' | 'f32';

export type Tuple<Items extends readonly Operand[]> = { -readonly [K in keyof Items]: Value<TypeOf<Items[K]>> };

/** A list whose length TypeScript does not know passes, as does any for a func of unknown rank. */
type OfLength<Given extends readonly unknown[], Rank> = number extends Given['length']
  ? unknown
  : { readonly length: Rank };

/** One definition of a func, or one specialization of it. */
export class Stage extends LoopNest {
  /** The stage under a condition on the arguments. Its schedule starts as a copy of this one. */
  specialize<C extends Operand>(condition: C & AsCondition<C>): Stage {
    return new Stage(this.draft, this.stageIndex, this.branch(condition));
  }

  /**
   * Moves the reduction into a new func, which has a pure variable `v` for each listed loop `r` and reduces over the other
   * loops. This stage is left to merge those partial results.
   */
  rfactor(r: Var, v: Var): Func;
  rfactor(pairs: readonly (readonly [r: Var, v: Var])[]): Func;
  rfactor(first: Var | readonly (readonly [Var, Var])[], v?: Var): AnyFunc {
    return funcOf(factorReduction(this, Array.isArray(first) ? first : [[first, v]]));
  }
}

export class Func<
  out T extends TypeName = TypeName,
  out Rank extends number = number,
  out Values extends Result = Value<T>,
> extends LoopNest {
  /** Of the first value, for a tuple. */
  get type(): ElementType<T> {
    return this.types[0];
  }

  get types(): ElementType<T>[] {
    return this.draft.types.map(elementType) as ElementType<T>[];
  }

  get rank(): Rank {
    return this.draft.variables.length as Rank;
  }

  /** Its pure variables, by which to schedule a func that the library made. */
  get args(): Var[] {
    return this.draft.variables.map((variable) => new Var(variable));
  }

  /** @internal */
  get definition(): FuncDefinition {
    return this.draft;
  }

  at<R extends number, Given extends Operand[]>(
    this: { readonly rank: R },
    ...indexes: Given & AsCoordinates<Given> & Coordinates<R>
  ): Values;
  at(...indexes: Operand[]): Result {
    const { draft } = this;
    const coordinates = coordinatesFor(draft, indexes);
    const values = draft.types.map((type, component) => new Value(call(draft, coordinates, component), type));
    return values.length > 1 || draft.isTuple ? values : values[0];
  }

  /** Adds an update, and returns its stage. */
  update<R extends number, const Given extends readonly Operand[]>(
    this: { readonly rank: R },
    indexes: Given & AsCoordinates<Given> & OfLength<Given, NoInfer<R>>,
    value: Operand<T> | readonly Operand<T>[],
  ): Stage;
  /** The stage of an update that is already there, counted from 0. */
  update(position?: number): Stage;
  update(first: readonly Operand[] | number = 0, value?: Operands): Stage {
    const { draft } = this;
    if (Array.isArray(first)) {
      defineUpdate(draft, first, value as Operands);
      return this.stage(draft.stages.length - 1);
    }
    if (typeof first !== 'number' || value !== undefined) {
      const help = `write ${this.name}.update([x, y], value)`;
      throw new PipelineError(this.name, `expected a list of coordinates, but got ${describe(first)}`, help);
    }
    if (first >= 0 && draft.stages[first + 1]) return this.stage(first + 1);
    const help = `it has ${counted(draft.stages.length - 1, 'update')}, counted from 0`;
    throw new PipelineError(this.name, `there is no update ${first}`, help);
  }

  /** Stage 0 is the pure definition, and the updates follow. */
  stage(position = 0): Stage {
    const { draft } = this;
    if (Number.isInteger(position) && draft.stages[position]) return new Stage(draft, position);
    const help = `it has ${counted(draft.stages.length, 'stage')}, counted from 0`;
    throw new PipelineError(this.name, `there is no stage ${describe(position)}`, help);
  }

  /** The pure definition under a condition on the arguments. Its schedule starts as a copy of this one. */
  specialize<C extends Operand>(condition: C & AsCondition<C>): Stage {
    return this.stage().specialize<C>(condition);
  }

  computeAt(consumer: AnyFunc, v: Var): this {
    return this.set({ compute: this.levelAt(consumer, v) });
  }

  computeRoot(): this {
    return this.set({ compute: { kind: 'root', site: new CallSite() } });
  }

  computeInline(): this {
    return this.set({ compute: { kind: 'inline', site: new CallSite() } });
  }

  storeAt(consumer: AnyFunc, v: Var): this {
    return this.set({ store: this.levelAt(consumer, v) });
  }

  storeRoot(): this {
    return this.set({ store: { kind: 'root', site: new CallSite() } });
  }

  /** Allocates further out than it is stored, without keeping values from one iteration to the next. */
  hoistStorage(consumer: AnyFunc, v: Var): this {
    return this.set({ hoist: this.levelAt(consumer, v) });
  }

  hoistStorageRoot(): this {
    return this.set({ hoist: { kind: 'root', site: new CallSite() } });
  }

  /** A func with the same values, which the consumers call in its place. By default all of them do. */
  in(consumers?: AnyFunc | readonly AnyFunc[]): Func<T, Rank, Values> {
    return this.alike(wrapperOf(this.draft, consumers === undefined ? undefined : draftsOf(consumers, this.name)));
  }

  /** A copy with the same definitions, which the consumers call in its place. */
  cloneIn(consumers: AnyFunc | readonly AnyFunc[]): Func<T, Rank, Values> {
    return this.alike(cloneOf(this.draft, draftsOf(consumers, this.name)));
  }

  /** Innermost first. The dimensions that are not listed stay where they are. */
  reorderStorage(...order: readonly Var[] | [readonly Var[]]): this {
    const dimensions = order.flat().map((v) => this.dimensionOf(v));
    if (new Set(dimensions).size < dimensions.length) {
      throw new PipelineError(this.name, 'reorderStorage names a dimension twice', 'name each once');
    }
    let next = 0;
    const { storageOrder } = this.draft.schedule;
    return this.set({ storageOrder: storageOrder.map((old) => (dimensions.includes(old) ? dimensions[next++] : old)) });
  }

  /** Pads the storage along a dimension to a multiple of so many elements. */
  alignStorage(v: Var, alignment: number): this {
    const alignments = new Map(this.draft.schedule.alignments);
    return this.set({ alignments: alignments.set(this.dimensionOf(v), this.countOf(alignment, 'an alignment')) });
  }

  /** Stores a dimension in a ring of so many elements. */
  foldStorage(v: Var, factor: number): this {
    const fold = { factor: this.countOf(factor, 'the factor of a fold'), site: new CallSite() };
    return this.set({ folds: new Map(this.draft.schedule.folds).set(this.dimensionOf(v), fold) });
  }

  /** Computes just this range of a dimension. It is an error if more is needed. */
  bound(v: Var, min: Operand, extent: Operand): this {
    const dimension = this.dimensionOf(v);
    const bound = { min: boundOf(min, this.name, 'the min'), extent: this.extentOf(extent), site: new CallSite() };
    return this.set({ bounds: new Map(this.draft.schedule.bounds).set(dimension, bound) });
  }

  /** A hint, which is checked and changes nothing: loops here need no padding. */
  boundExtent(v: Var, extent: Operand): this {
    this.dimensionOf(v);
    this.extentOf(extent);
    return this.set({});
  }

  /** A hint, like `boundExtent`. */
  alignBounds(v: Var, modulus: Operand, remainder: Operand = 0): this {
    this.dimensionOf(v);
    boundOf(modulus, this.name, 'the modulus');
    boundOf(remainder, this.name, 'the remainder');
    return this.set({});
  }

  /** Keeps its values from one call of the pipeline to the next, while the arguments that they depend on stay the same. */
  memoize(): this {
    return this.set({ isMemoized: true });
  }

  /** Any pipeline with this func refuses arguments for which the condition fails. The message shows values of expressions. */
  addRequirement<C extends Operand>(condition: C & AsCondition<C>, ...message: unknown[]): this {
    const node = conditionOf(condition, this.name, 'a requirement');
    const subject = this.name;
    const parts = message.map((part) => (part instanceof Value ? part.node : String(part)));
    for (const part of [node, ...parts])
      if (typeof part !== 'string') requireBound(part, { subject, what: 'the requirement', allowsCalls: false });
    const words = parts.length > 0 ? parts : [String(condition)];
    this.draft.requirements.push({ subject, condition: node, message: words, site: new CallSite() });
    return this;
  }

  private set(changes: Partial<FuncSchedule>): this {
    this.draft.schedule = { ...this.draft.schedule, ...changes, isScheduled: true };
    return this;
  }

  private alike(draft: DraftFunc): Func<T, Rank, Values> {
    draft.isTuple = this.draft.isTuple;
    return funcOf(draft) as Func<T, Rank, Values>;
  }

  private levelAt(consumer: AnyFunc, v: Var): Level {
    const [func] = draftsOf([consumer], this.name);
    if (func === this.draft) {
      const help = `name a func that calls ${this.name}, or use the root`;
      throw new PipelineError(this.name, 'a func cannot be placed inside its own loops', help);
    }
    return { kind: 'loop', func, name: variableOf(v, this.name), site: new CallSite() };
  }

  private dimensionOf(v: Var): number {
    const { variables } = this.draft;
    const dimension = variables.indexOf(variableOf(v, this.name));
    if (dimension >= 0) return dimension;
    throw new PipelineError(this.name, `${v.name} is not one of its dimensions`, `they are (${listed(variables)})`);
  }

  private countOf(given: number, what: string): number {
    if (Number.isInteger(given) && given >= 1 && given < 2 ** 31) return given;
    throw new PipelineError(this.name, `${what} cannot be ${describe(given)}`, 'pass a whole number of at least 1');
  }

  private extentOf(given: Operand) {
    const extent = boundOf(given, this.name, 'the extent');
    if (extent.range.max >= 1) return extent;
    throw new PipelineError(this.name, `the extent of a bound is ${String(given)}`, 'it must be at least 1');
  }
}

const handles = new WeakMap<FuncDefinition, AnyFunc>();

/** The one `Func` of a definition that is not a snapshot's. */
export function funcOf(definition: FuncDefinition): AnyFunc {
  let handle = handles.get(definition);
  if (!handle) handles.set(definition, (handle = new Func(draftOf(definition), 0)));
  return handle;
}

function draftsOf(consumers: AnyFunc | readonly AnyFunc[], subject: string): DraftFunc[] {
  return listOf(consumers).map((consumer) => {
    if (consumer instanceof Func) return consumer.draft;
    const help = (consumer as unknown) instanceof Stage ? 'pass the func itself, which stands for all its stages' : '';
    throw new PipelineError(subject, `expected a func, but got ${describe(consumer)}`, help);
  });
}

/** A pure definition. A list of values makes a tuple. */
export function func<const Vars extends readonly Var[], O extends Operand>(
  name: string,
  variables: Vars,
  value: O,
): Func<TypeOf<O>, Vars['length']>;
export function func<const Vars extends readonly Var[], const Items extends readonly Operand[]>(
  name: string,
  variables: Vars,
  values: Items,
): Func<TypeOf<Items[number]>, Vars['length'], Tuple<Items>>;
export function func(name: string, variables: readonly Var[], values: Operands): AnyFunc {
  return funcOf(Object.assign(definePure(name, variables, values), { isTuple: Array.isArray(values) }));
}

declare module '../language/arguments.ts' {
  interface Input<T, Rank> {
    /** A func with the input's values, which the consumers call in its place. By default all of them do. */
    in(consumers?: AnyFunc | readonly AnyFunc[]): Func<T, Rank>;
  }
}

Input.prototype.in = function (this: Input, consumers) {
  const drafts = consumers === undefined ? undefined : draftsOf(consumers, this.name);
  return funcOf(wrapperOf(this.definition, drafts)) as Func;
};
