/**
 * Decides for each func whether it is inlined, computed in the loops of its consumers, or at the root. It goes from the
 * outputs to the inputs and keeps each change that lowers the cost, until none does or the budget is spent.
 */

import type { Machine } from '../../loops/machine.ts';
import type { FuncDefinition } from '../definitions.ts';
import { bitOf, hashOf, scrambled } from './coordinates.ts';
import { isPointwise, type Standing } from './freedom.ts';
import { GroupModel, isPlainStencil, type GroupPlan } from './groups.ts';
import { withJoins } from './joins.ts';
import type { Group, Member } from './members.ts';
import { callLimit, pointOf, type Point } from './point.ts';
import type { StageFacts, Survey } from './survey.ts';

/** How hard the best shape of each group is looked for. */
type Effort = 'glance' | 'major' | 'thorough';

type Choice = 'inlined' | 'fused' | 'root';

export interface Problem {
  readonly survey: Survey;
  readonly standings: ReadonlyMap<FuncDefinition, Standing>;
  readonly outputs: readonly FuncDefinition[];
  readonly machine: Machine;
  /** Each seeds a change to the costs of some choices, so that a tuner sees other schedules. */
  readonly variations: readonly number[];
}

export interface Solution {
  /** Each before those that it calls. */
  readonly plans: readonly GroupPlan[];
  readonly cycles: number;
}

/** A step weighs one nest, or looks at four funcs. Past this many, what is not yet decided stays as it starts. */
export const stepLimit = 150_000;
const roundLimit = 3;
/** The bounds of a deeper group take long to compile. */
const memberLimit = 12;
/** A change has to save this share of the cycles that it touches. */
const leastSaving = 0.003;
/** The shape of a plain stencil is not expected to save more than this share. */
const mostGainByShape = 0.15;
/** Stands for the cycles of a stage that is too large to compile, so that fewer such stages are better than more. */
const tooLarge = 1e15;
const chainLimit = 16;

/** A variation takes a liking or a dislike to about one in twelve of the choices of each stage. */
function biasOf(variations: readonly number[]): GroupModel['bias'] {
  if (variations.length === 0) return () => 1;
  return ({ stage, size }, shape, members) => {
    const traits = [...Object.entries(shape).map((it) => it.join()), `members ${members}`, `size ${size}`];
    let bias = 1;
    for (const trait of traits.map((it) => hashOf(`${stage.func.name} ${stage.position} ${it}`)))
      for (const seed of variations)
        if (scrambled(trait, seed) % 12 === 0) bias *= 2 ** ((scrambled(seed, trait) % 1000) / 700 - 0.7);
    return bias;
  };
}

/** As a share of the cycles of the groups that have changed. */
function savingOf(trial: Solution, best: Solution): number {
  const before = new Set(best.plans);
  const touched = trial.plans.reduce((sum, it) => sum + (before.has(it) ? 0 : it.cycles), 0);
  return touched === Infinity ? -1 : (best.cycles - trial.cycles) / (touched || 1);
}

export class Search {
  private readonly problem: Problem;
  private readonly model: GroupModel;
  /** Consumers first. */
  private readonly funcs: readonly FuncDefinition[];
  private readonly choices = new Map<FuncDefinition, Choice>();
  /** For each stage, the points that have been worked out, with what each takes to be inlined and what not. */
  private readonly points = new Map<string, { point: Point; asked: [FuncDefinition, boolean][] }[]>();
  private readonly ids = new Map<Point, number>();
  private readonly plans = new Map<string, GroupPlan>();
  private readonly glances = new Map<string, GroupPlan>();
  private looks = 0;

  constructor(problem: Problem) {
    this.problem = problem;
    this.model = new GroupModel(problem.machine, biasOf(problem.variations));
    this.funcs = [...problem.survey.stages.keys()].toReversed();
    this.start();
  }

  run(): Solution {
    let best = this.solution('major');
    for (let round = 0, isChanged = true; isChanged && round < roundLimit; round++) {
      isChanged = false;
      for (const func of this.funcs) {
        const first = this.choices.get(func) as Choice;
        let kept = first;
        for (const choice of this.optionsFor(func)) {
          if (choice === first || this.steps > stepLimit) continue;
          this.choices.set(func, choice);
          if (savingOf(this.solution('glance'), best) < -mostGainByShape) continue;
          const trial = this.solution('major');
          if (savingOf(trial, best) > leastSaving) [best, kept, isChanged] = [trial, choice, true];
        }
        this.choices.set(func, kept);
      }
    }
    return this.solution('thorough');
  }

  private get steps(): number {
    return this.model.steps + this.looks / 4;
  }

  private optionsFor(func: FuncDefinition): Choice[] {
    const { standings, outputs } = this.problem;
    if (standings.get(func) !== 'free' || outputs.includes(func)) return [];
    return isPointwise(func) ? ['root', 'fused', 'inlined'] : ['root', 'fused'];
  }

  /** What only passes values on, or is needed once for each point of one consumer, starts inlined. */
  private start(): void {
    const { survey, standings } = this.problem;
    const uses = new Map<unknown, { count: number; chain: number }>();
    for (const func of this.funcs) {
      const stages = survey.stages.get(func) ?? [];
      const { count, chain } = uses.get(func) ?? { count: 0, chain: 0 };
      const work = [...stages[0].work.values()].reduce((sum, { scalar }) => sum + scalar, 0);
      const isTrivial = work <= 2 && stages[0].reads.length <= 1;
      const mayInline = stages.length === 1 && this.optionsFor(func).includes('inlined') && chain < chainLimit;
      const isInlined = standings.get(func) === 'inlined' || (mayInline && (count <= 1 || isTrivial));
      this.choices.set(func, isInlined ? 'inlined' : 'root');
      for (const { reads, axes } of stages) {
        for (const { layout, coordinates, component } of reads) {
          const mask = coordinates.reduce((all, it) => all | (it.irregular ? 0 : it.mask), 0);
          const times = axes.every(({ dimension }, at) => dimension >= 0 && mask & bitOf(at))
            ? Number(component === 0)
            : 2;
          const before = uses.get(layout.source) ?? { count: 0, chain: 0 };
          uses.set(layout.source, {
            count: before.count + times * (isInlined ? count : 1),
            chain: Math.max(before.chain, isInlined ? chain + 1 : 0),
          });
        }
      }
    }
  }

  private pointFor(stages: readonly StageFacts[]): Point {
    const key = stages.map(({ write, position }) => `${write.layout.id} ${position}`).join();
    const isInlined = (func: FuncDefinition) => this.choices.get(func) === 'inlined';
    const known = this.points.get(key) ?? [];
    const found = known.find(({ asked }) => asked.every(([func, was]) => isInlined(func) === was));
    if (found) return found.point;
    const asked = new Map<FuncDefinition, boolean>();
    const point = pointOf(this.problem.survey, stages, (func) => asked.set(func, isInlined(func)).get(func) as boolean);
    this.points.set(key, [...known, { point, asked: [...asked] }]);
    this.ids.set(point, this.ids.size);
    this.looks += Math.min(point.size, callLimit);
    return point;
  }

  /** A fused func joins a group if all that read it are in that one. Otherwise it is at the root. */
  private groups(): Group[] {
    const groups: { host: Point; members: Member[] }[] = [];
    const readers = new Map<unknown, (typeof groups)[number] | 'several'>();
    for (const func of this.funcs) {
      const choice = this.choices.get(func);
      if (choice === 'inlined') continue;
      const points = (this.problem.survey.stages.get(func) ?? []).map((it) => this.pointFor([it]));
      const reader = choice === 'fused' ? readers.get(func) : undefined;
      const isOpen = typeof reader === 'object' && this.problem.standings.get(reader.host.stage.func) === 'free';
      const joined = isOpen && reader.members.length < memberLimit ? reader : undefined;
      joined?.members.push(points);
      for (const point of points) {
        const group = joined ?? { host: point, members: [] };
        if (!joined) groups.push(group);
        for (const { source } of point.loads.map(({ layout }) => layout))
          if (source !== func) readers.set(source, (readers.get(source) ?? group) === group ? group : 'several');
      }
    }
    this.looks += this.funcs.length;
    return groups;
  }

  private planFor(given: Group, effort: Effort): GroupPlan {
    const isThorough = effort === 'thorough';
    const points = [given.host, ...given.members.flat()];
    const key = points.map((it) => this.ids.get(it)).join();
    let plan = this.plans.get(key);
    const isSpent = this.steps > 1.5 * stepLimit;
    const oversized = points.filter(({ size }) => size === Infinity).length;
    if (plan && (!isThorough || isSpent || oversized > 0)) return plan;
    const group = withJoins(given, (stages) => this.pointFor(stages));
    if (effort === 'glance' && oversized === 0 && group.members.length > 1 && isPlainStencil(group)) {
      const glance = this.glances.get(key) ?? this.model.weigh(group, this.model.firstShape(group));
      this.glances.set(key, glance);
      return glance;
    }
    if (oversized > 0 || isSpent) plan = this.model.weigh(group, this.model.firstShape(group));
    else plan = this.model.plan(group, plan ?? this.glances.get(key), isThorough);
    if (oversized > 0) plan = { ...plan, cycles: oversized * tooLarge };
    this.plans.set(key, plan);
    return plan;
  }

  private solution(effort: Effort): Solution {
    const plans = this.groups().map((it) => this.planFor(it, effort));
    return { plans, cycles: plans.reduce((sum, it) => sum + it.cycles, 0) };
  }
}
