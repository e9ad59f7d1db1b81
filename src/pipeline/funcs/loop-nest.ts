/** The schedule calls that arrange the loops of one stage. A func takes them for its pure definition. */

import { variable } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { stageName, type LoopKind } from '../definitions.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { describe } from '../language/literals.ts';
import { requireBound } from '../language/unbound.ts';
import { freshVar, Var, type Operand } from '../language/value.ts';
import { scalarTypes } from '../scalar-types.ts';
import { listOf } from './define.ts';
import { definitionOf, listed, newLoop, newSchedule, variablesOfDomain } from './drafts.ts';
import type { DraftFunc, DraftLoop, DraftSchedule } from './drafts.ts';
import { madeFrom } from './order.ts';
import { boundOf, conditionOf } from './rdom.ts';

const tails = [
  'auto',
  'roundUp',
  'guardWithIf',
  'shiftInwards',
  'predicate',
  'predicateLoads',
  'predicateStores',
  'shiftInwardsAndBlend',
  'roundUpAndBlend',
] as const;

/** What Halide does where a factor does not divide an extent. Here the last iteration is always cut short. */
export type Tail = (typeof tails)[number];

const kindsByStrength: readonly LoopKind[] = [
  'serial',
  'unrolled',
  'vectorized',
  'parallel',
  'gpuThreads',
  'gpuBlocks',
];

const axisNamed = ({ name }: Variable): Variable => variable(name, scalarTypes.i32.value, scalarTypes.i32.range);

export function variableOf(given: unknown, subject: string): Variable {
  if (given instanceof Var) return given.variable;
  const help = 'pass one from vars(…), or a variable of a reduction domain such as r.x';
  throw new PipelineError(subject, `expected a variable, but got ${describe(given)}`, help);
}

export function placeOf(loops: readonly DraftLoop[], name: Variable, subject: string, site?: CallSite): number {
  const at = loops.findIndex((loop) => loop.name === name);
  if (at >= 0) return at;
  const names = loops.map((loop) => loop.name);
  const help = loops.length > 0 ? `its loops are ${listed(names)}, innermost first` : 'it has no loops';
  throw new PipelineError(subject, `there is no loop over ${name.name}`, help, site);
}

export abstract class LoopNest {
  /** @internal */
  readonly draft: DraftFunc;
  /** @internal */
  readonly stageIndex: number;
  /** @internal */
  readonly schedule: DraftSchedule;

  /** @internal */
  constructor(draft: DraftFunc, stageIndex: number, schedule = draft.stages[stageIndex].schedule) {
    this.draft = draft;
    this.stageIndex = stageIndex;
    this.schedule = schedule;
  }

  get name(): string {
    return stageName(this.draft, this.stageIndex);
  }

  /** The variables that name its loops as they stand, innermost first. */
  get loopVars(): Var[] {
    return this.schedule.loops.map(({ name }) => new Var(name));
  }

  /** `v` becomes `outer * factor + inner`. Either may take v's name, and both keep its kind. */
  split(v: Var, outer: Var, inner: Var, factor: Operand, tail: Tail = 'auto'): this {
    return this.edit(() => {
      const { loops, transformations } = this.schedule;
      const at = this.place(v);
      const { axis: whole, kind, site } = loops[at];
      const names = this.newNames([inner, outer], [at]);
      const size = this.factorOf(factor);
      this.checkTail(loops[at], tail);
      const halves = names.map((name) => newLoop(axisNamed(name), name, kind, site));
      const step = { kind: 'split', whole, inner: halves[0].axis, outer: halves[1].axis, factor: size } as const;
      this.arrange(loops.toSpliced(at, 1, ...halves), [...transformations, step]);
    });
  }

  /** The fused loop stands where the inner one stood, and has the stronger of their kinds. */
  fuse(inner: Var, outer: Var, fused: Var): this {
    return this.edit(() => {
      const { loops, transformations } = this.schedule;
      const places = this.distinctPlaces([inner, outer], 'fuse');
      const [name] = this.newNames([fused], places);
      const [first, second] = places.map((at) => loops[at]);
      const { kind, site } =
        kindsByStrength.indexOf(first.kind) < kindsByStrength.indexOf(second.kind) ? second : first;
      const loop = newLoop(axisNamed(name), name, kind, site);
      const step = { kind: 'fuse', inner: first.axis, outer: second.axis, fused: loop.axis } as const;
      this.arrange(loops.with(places[0], loop).toSpliced(places[1], 1), [...transformations, step]);
    });
  }

  /** Splits each variable, and puts the inner halves inside the outer ones. */
  tile(x: Var, y: Var, xo: Var, yo: Var, xi: Var, yi: Var, width: Operand, height: Operand, tail?: Tail): this;
  tile(x: Var, y: Var, xi: Var, yi: Var, width: Operand, height: Operand, tail?: Tail): this;
  tile(wholes: Vars, outers: Vars, inners: Vars, factors: readonly Operand[], tail?: Tail | readonly Tail[]): this;
  tile(wholes: Vars, inners: Vars, factors: readonly Operand[], tail?: Tail | readonly Tail[]): this;
  tile(...given: unknown[]): this {
    const last = given.at(-1);
    const hasTail = last === undefined || typeof listOf(last)[0] === 'string';
    const rest = hasTail ? given.slice(0, -1) : given;
    const pairs = Array.from({ length: Math.ceil(rest.length / 2) }, (_, at) => rest.slice(2 * at, 2 * at + 2));
    const lists = (Array.isArray(rest[0]) ? rest : pairs).map(listOf);
    if (lists.length < 3 || lists.length > 4 || lists.some(({ length }) => length !== lists[0].length)) {
      const help = 'write tile(x, y, xo, yo, xi, yi, width, height) or tile(x, y, xi, yi, width, height)';
      throw new PipelineError(this.name, 'the arguments of tile fit none of its forms', help);
    }
    const [wholes, outers, inners, factors] = (lists.length === 3 ? [lists[0], ...lists] : lists) as Var[][];
    const tailOf = (at: number) => (hasTail ? (Array.isArray(last) ? last[at] : last) : undefined) as Tail | undefined;
    return this.edit(() => {
      for (const [at, whole] of wholes.entries()) this.split(whole, outers[at], inners[at], factors[at], tailOf(at));
      this.reorder(...inners, ...outers);
    });
  }

  /** Innermost first. The loops that are not listed stay where they are. */
  reorder(...order: Vars | [Vars]): this {
    return this.edit(() => {
      const { loops, transformations } = this.schedule;
      const places = this.distinctPlaces(order.flat(), 'reorder');
      const taken = places.toSorted((a, b) => a - b);
      const reordered = loops.map((loop, at) => (taken.includes(at) ? loops[places[taken.indexOf(at)]] : loop));
      this.arrange(reordered, transformations);
    });
  }

  rename(v: Var, name: Var): this {
    return this.edit(() => {
      const { loops } = this.schedule;
      const at = this.place(v);
      this.schedule.loops = loops.with(at, { ...loops[at], name: this.newNames([name], [at])[0] });
    });
  }

  serial(v: Var): this {
    return this.mark(v, 'serial');
  }

  /** With a task size, v is split and names the parallel outer half. */
  parallel(v: Var, taskSize?: Operand, tail?: Tail): this {
    if (taskSize !== undefined) this.split(v, v, this.innerHalfOf(v), taskSize, tail);
    return this.mark(v, 'parallel');
  }

  /** With a count of lanes, v is split and names the outer half. Without, its extent must be constant. */
  vectorize(v: Var, lanes?: Operand, tail?: Tail): this {
    return this.markInnerHalf(v, 'vectorized', lanes, tail);
  }

  /** With a factor, v is split and names the outer half. Without, its extent must be constant. */
  unroll(v: Var, factor?: Operand, tail?: Tail): this {
    return this.markInnerHalf(v, 'unrolled', factor, tail);
  }

  /** Gives each iteration of up to three loops to a block of a GPU. On a CPU, the outermost is parallel. */
  gpuBlocks(...loops: Vars): this {
    return this.markAll(loops, 'gpuBlocks');
  }

  /** Gives each iteration of up to three loops to a thread of a block. On a CPU they are serial. */
  gpuThreads(...loops: Vars): this {
    return this.markAll(loops, 'gpuThreads');
  }

  /** Tiles one to three variables, with the outer halves on blocks and the inner ones on threads. */
  gpuTile(x: Var, xo: Var, xi: Var, size: Operand, tail?: Tail): this;
  gpuTile(x: Var, xi: Var, size: Operand, tail?: Tail): this;
  gpuTile(x: Var, y: Var, xo: Var, yo: Var, xi: Var, yi: Var, width: Operand, height: Operand, tail?: Tail): this;
  gpuTile(x: Var, y: Var, xi: Var, yi: Var, width: Operand, height: Operand, tail?: Tail): this;
  gpuTile(...given: [...Three<Var>, ...Three<Var>, ...Three<Var>, ...Three<Operand>, tail?: Tail]): this;
  gpuTile(...given: [...Three<Var>, ...Three<Var>, ...Three<Operand>, tail?: Tail]): this;
  gpuTile(...given: unknown[]): this {
    const last = given.at(-1);
    const rest = last === undefined || typeof last === 'string' ? given.slice(0, -1) : given;
    const count = rest.findLastIndex((it) => it instanceof Var) + 1;
    const rank = rest.length - count;
    if (rank < 1 || rank > 3 || (count !== 2 * rank && count !== 3 * rank)) {
      const help = 'write gpuTile(x, y, xo, yo, xi, yi, width, height), or the like for one or three variables';
      throw new PipelineError(this.name, 'the arguments of gpuTile fit none of its forms', help);
    }
    const from = (start: number) => rest.slice(start, start + rank) as Var[];
    const [outers, inners] = [from(count - 2 * rank), from(count - rank)];
    return this.edit(() => {
      this.tile(from(0), outers, inners, from(count), given[rest.length] as Tail | undefined);
      this.gpuBlocks(...outers).gpuThreads(...inners);
    });
  }

  /** A hint, which changes nothing: a stage whose points have to run in order gets one thread by itself. */
  gpuSingleThread(): this {
    return this.edit(() => undefined);
  }

  /** Lets reduction variables be parallel, vectorized or on a GPU's threads, if the update is associative and commutative. */
  atomic(): this {
    return this.edit(() => (this.schedule.isAtomic = true));
  }

  /** Makes it an error for no specialization to apply. */
  specializeFail(message: string): this {
    this.refuseAfterFailure('specializeFail');
    return this.edit(() => (this.schedule.failure = { message: String(message), site: new CallSite() }));
  }

  /** Shares the loops from the outermost to `v` with a stage of another func. */
  computeWith(other: LoopNest, v: Var): this {
    if (!(other instanceof LoopNest) || other.draft === this.draft) {
      const problem = `computeWith needs another func or one of its stages, but got ${describe(other)}`;
      throw new PipelineError(this.name, problem);
    }
    const name = variableOf(v, this.name);
    const partner = { func: other.draft, stage: other.stageIndex, name, site: new CallSite() };
    return this.edit(() => (this.schedule.computeWith = partner));
  }

  /** @internal The schedule under a condition, which starts as a copy of this one. */
  protected branch(given: Operand): DraftSchedule {
    const { name: subject, schedule } = this;
    const condition = conditionOf(given, subject, 'specialize');
    requireBound(condition, { subject, what: 'the condition of specialize', allowsCalls: true });
    const known = schedule.specializations.find((branch) => branch.condition === condition);
    if (known) return known.schedule;
    this.refuseAfterFailure('specialize');
    const { loops, transformations, isAtomic, history, factored } = schedule;
    const branch = { condition, schedule: { ...newSchedule(loops, transformations), isAtomic, history, factored } };
    this.edit(() => (schedule.specializations = [...schedule.specializations, { ...branch, site: new CallSite() }]));
    return branch.schedule;
  }

  /** A call that fails changes nothing. */
  private edit(change: () => void): this {
    const before = { ...this.schedule };
    try {
      change();
    } catch (error) {
      Object.assign(this.schedule, before);
      throw error;
    }
    this.draft.schedule = { ...this.draft.schedule, isScheduled: true };
    return this;
  }

  private arrange(loops: DraftSchedule['loops'], transformations: DraftSchedule['transformations']): void {
    const { schedule } = this;
    Object.assign(schedule, { loops, transformations });
    if (this.stageIndex > 0) schedule.history = [...schedule.history, { loops, transformations, site: new CallSite() }];
  }

  private place(v: Var): number {
    return placeOf(this.schedule.loops, variableOf(v, this.name), this.name);
  }

  private distinctPlaces(given: Vars, callName: string): number[] {
    const places = given.map((v) => this.place(v));
    const repeated = given.find((_, at) => places.indexOf(places[at]) !== at);
    if (repeated) throw new PipelineError(this.name, `${callName} names ${repeated.name} twice`, 'name each loop once');
    return places;
  }

  /** The loops at the places that are given up make their names free. */
  private newNames(given: Vars, givenUp: readonly number[]): Variable[] {
    const taken = new Set(this.schedule.loops.filter((_, at) => !givenUp.includes(at)).map(({ name }) => name));
    return given.map((v) => {
      const name = variableOf(v, this.name);
      if (taken.has(name)) {
        throw new PipelineError(
          this.name,
          `two loops would be named ${name.name}`,
          `pick a name other than ${listed(taken)}`,
        );
      }
      taken.add(name);
      return name;
    });
  }

  private factorOf(given: Operand): Expr {
    const factor = boundOf(given, this.name, 'the factor of a split');
    if (factor.range.max >= 1) return factor;
    throw new PipelineError(this.name, `the factor of a split is ${String(given)}`, 'it must be at least 1');
  }

  private checkTail({ axis, name }: DraftLoop, tail: Tail): void {
    if (!tails.includes(tail)) {
      throw new PipelineError(this.name, `${describe(tail)} is no tail strategy`, `use one of '${tails.join("', '")}'`);
    }
    const help = "use 'guardWithIf' or 'auto'";
    if (tail === 'shiftInwards' && this.stageIndex > 0) {
      throw new PipelineError(
        this.name,
        `the tail 'shiftInwards' would update some points of ${name.name} twice`,
        help,
      );
    }
    const { domain } = definitionOf(this.draft, this.stageIndex, this.schedule);
    const isReduction = madeFrom(variablesOfDomain(domain), this.schedule.transformations).has(axis);
    if (isReduction && (tail === 'roundUp' || tail.endsWith('AndBlend'))) {
      throw new PipelineError(
        this.name,
        `the tail '${tail}' would add points to the reduction over ${name.name}`,
        help,
      );
    }
  }

  private innerHalfOf(v: Var): Var {
    return freshVar(`${variableOf(v, this.name).name}.inner`);
  }

  private mark(v: Var, kind: LoopKind): this {
    const { loops } = this.schedule;
    const at = this.place(v);
    return this.edit(() => (this.schedule.loops = loops.with(at, { ...loops[at], kind, site: new CallSite() })));
  }

  private markAll(loops: Vars, kind: LoopKind): this {
    if (loops.length < 1 || loops.length > 3)
      throw new PipelineError(this.name, `${kind} was given ${loops.length} loops`, 'name one, two or three');
    this.distinctPlaces(loops, kind);
    return loops.reduce((nest, v) => nest.mark(v, kind), this);
  }

  private markInnerHalf(v: Var, kind: LoopKind, factor: Operand | undefined, tail: Tail | undefined): this {
    if (factor === undefined) return this.mark(v, kind);
    if (this.factorOf(factor).kind !== 'constant') {
      const help = 'pass a number, and specialize on the param if it has to vary';
      throw new PipelineError(this.name, `a loop can be ${kind} only by a constant, not by ${String(factor)}`, help);
    }
    const inner = this.innerHalfOf(v);
    return this.split(v, v, inner, factor, tail).mark(inner, kind);
  }

  private refuseAfterFailure(callName: string): void {
    if (!this.schedule.failure) return;
    throw new PipelineError(this.name, `${callName} comes after specializeFail`, 'call specializeFail once, and last');
  }
}

type Vars = readonly Var[];
type Three<Item> = [Item, Item, Item];
