/**
 * Finds the best shape for a group and what that costs: the work of each member over the regions that the loops ask of it,
 * so with all that is computed twice.
 */

import type { Machine } from '../../loops/machine.ts';
import { extentsOf, product } from './coordinates.ts';
import { descend, knobsOf } from './knobs.ts';
import { axesOver, isPureIn, layoutOf, layoutsOf, regionsFor, scans, transposes, type Group } from './members.ts';
import { cyclesPerInstruction, nestCycles } from './nest-cost.ts';
import { Nest } from './nest.ts';
import { callLimit, type Point } from './point.ts';
import { levelsOf, longAxes, loopsOf, plainShape, type PlannedLoop, type Shape } from './shapes.ts';
import type { Layout } from './survey.ts';
import { missShare, streamed, trafficCycles, writeFactor } from './traffic.ts';

export interface MemberPlan {
  readonly stages: readonly { readonly point: Point; readonly shape: Shape; readonly extents: readonly number[] }[];
  /** It is stored one loop further out than it is computed. */
  readonly slides: boolean;
}

export interface GroupPlan {
  readonly host: Point;
  readonly shape: Shape;
  readonly loops: readonly PlannedLoop[];
  /** The position of the loop in which the members are computed. */
  readonly level: number;
  readonly members: readonly MemberPlan[];
  readonly cycles: number;
}

/** Instructions to work out a member's region and window, in each iteration. */
const placeCost = 60;
/** For each call in the code: the time to compile it, spread over some thousand runs. */
const codeCycles = 300;
/** How much of the shorter of computing and fetching hides behind the longer. */
const overlap = 0.4;
/** Of a task: how long a thread is idle on average at the end of a parallel loop, even when the tasks divide evenly. */
const idleShare = 0.25;

/** Unrolled rows that read from sliding windows need a pointer for each row of each. */
const jammedShare = 0.15;

const together = (busy: number, waiting: number) => busy + waiting - overlap * Math.min(busy, waiting);

/** Only some shapes suit it at all. */
const isAwkward = ({ host, members }: Group) => members.some(scans) || [host, ...members.flat()].some(transposes);

/** The first shape is not far from its best, so that one look tells whether it is worth more. */
export const isPlainStencil = (group: Group): boolean =>
  !isAwkward(group) &&
  group.host.stage.axes.every(({ isOrdered }) => !isOrdered) &&
  longAxes(group.host.stage.axes).length === 2 &&
  group.host.loads.every(({ coordinates }) => coordinates.every(({ irregular }) => !irregular));

export class GroupModel {
  /** Nests that have been weighed. */
  steps = 0;
  private readonly machine: Machine;
  private readonly bias: (point: Point, shape: Shape, members: number) => number;
  private readonly shapes = new Map<Point, Map<string, Shape>>();
  private readonly costs = new Map<Shape, Map<string, number>>();

  constructor(machine: Machine, bias: GroupModel['bias']) {
    this.machine = machine;
    this.bias = bias;
  }

  /** From `start`, the best that is known. Unless `isThorough`, only what matters most to its members is varied. */
  plan(group: Group, start: GroupPlan | undefined, isThorough: boolean): GroupPlan {
    const { host, members } = group;
    const knobs = knobsOf(host, this.machine, {
      isRoot: true,
      hasMembers: members.length > 0,
      hasRows: true,
      isThorough: isThorough || isAwkward(group),
    });
    const plans = new Map<Shape, GroupPlan>();
    const [best] = descend(start?.shape ?? this.firstShape(group), knobs, (shape) => {
      const plan = shape === start?.shape ? start : this.weigh(group, shape);
      plans.set(shape, plan);
      return plan.cycles;
    });
    return plans.get(best) as GroupPlan;
  }

  /** Strips of rows, in which windows slide. */
  firstShape({ host, members }: Group): Shape {
    const shape = plainShape(host, this.machine);
    if (members.length === 0) return shape;
    const { axes } = host.stage;
    if (shape.row < 0) return { ...shape, width: axes[shape.vector]?.extent > 1024 ? 1024 : Infinity };
    return { ...shape, height: axes[shape.row].extent > 128 ? 64 : Infinity };
  }

  weigh(group: Group, shape: Shape): GroupPlan {
    const { machine } = this;
    const { host, members } = group;
    const loops = loopsOf(host, shape, machine.threads > 1);
    const levels = levelsOf(loops);
    const level = levels[Math.min(shape.level, levels.length - 1)] ?? -1;
    if (members.length > 0 && level < 0) return { host, shape, loops, level, members: [], cycles: Infinity };

    const nest = new Nest(
      host,
      shape,
      loops,
      host.stage.axes.map(({ extent }) => extent),
    );
    const near = new Set(members.flatMap(layoutsOf));
    let cycles = this.cyclesOf(nest, near);
    const plans: MemberPlan[] = [];
    if (members.length > 0) {
      for (const { layout } of host.loads) near.add(layout);
      cycles += this.weighMembers(group, nest, level, near, plans);
      if (shape.jam > 1) cycles *= 1 + jammedShare * Math.sqrt(members.length);
    }
    if (loops.at(-1)?.kind === 'parallel') {
      const tasks = nest.counts[loops.length - 1];
      cycles = Math.min(cycles, (cycles * (Math.ceil(tasks / machine.threads) + idleShare)) / tasks + machine.forkCost);
    }
    for (const it of [{ point: host, shape }, ...plans.flatMap(({ stages }) => stages)])
      cycles += codeCycles * (10 + Math.min(it.point.size, 2 * callLimit) * it.shape.jam * it.shape.phases);
    return { host, shape, loops, level, members: plans, cycles: cycles * this.bias(host, shape, members.length) };
  }

  private cyclesOf(nest: Nest, near: ReadonlySet<Layout>, limit = Infinity): number {
    this.steps++;
    const busy = nestCycles(nest, this.machine);
    return busy > limit ? busy : together(busy, trafficCycles(nest, near, this.machine));
  }

  /** `near` gains each array that a member reads, since the next finds it in the cache. */
  private weighMembers(group: Group, nest: Nest, level: number, near: Set<Layout>, plans: MemberPlan[]): number {
    const { machine } = this;
    const { covered, counts, loops } = nest;
    const { axis, kind } = loops[level];
    const [now, next] = [0, covered[level][axis]].map((shift) => regionsFor(group, covered[level], axis, shift));
    const whole = regionsFor(group, covered[level + 1]);
    let [cycles, passed] = [0, 0];
    let held = (product(covered[level]) * group.host.store.layout.bytes * (1 + group.host.loads.length)) / 2;

    group.members.forEach((member, at) => {
      const [window, all] = [extentsOf(now[at]), extentsOf(whole[at])];
      const moves = now[at].starts.map((start, dimension) => Math.abs(next[at].starts[dimension] - start));
      const moving = [...moves.keys()].filter((it) => moves[it] > 0);
      const [along = -1] = moving;
      const canSlide =
        kind === 'serial' &&
        moving.length <= 1 &&
        window.some((_, it) => (along < 0 || it === along) && isPureIn(member, it));
      const slides = canSlide && product(all) * counts[level + 1] < 0.95 * product(window) * counts[level];
      const [box, times] = slides ? [whole[at], counts[level + 1]] : [now[at], counts[level]];
      const stages = member.map((point) => {
        const extents = extentsOf(axesOver(point, box));
        const fresh = extents.map((it, own) =>
          slides && along >= 0 && point.stage.axes[own].dimension === along ? Math.ceil(moves[along]) : it,
        );
        const shape = this.memberShape(point, fresh);
        const busy = times * this.memberCycles(point, shape, extents);
        // What one iteration reads of other arrays, the next finds in the cache.
        const waiting =
          counts[level + 1] * this.memberCycles(point, shape, extentsOf(axesOver(point, whole[at])), near);
        cycles += together(busy, waiting) + counts[level] * placeCost * cyclesPerInstruction(machine);
        for (const { layout } of point.loads) near.add(layout);
        return { point, shape, extents: fresh };
      });
      const bytes = layoutOf(member).bytes * member[0].store.count;
      const ring =
        slides && along >= 0 ? Math.min(all[along], 2 ** Math.ceil(Math.log2(window[along]))) / window[along] : 1;
      held += product(window) * ring * bytes;
      passed += times * product(slides ? all : window) * bytes * (writeFactor + member.length);
      plans.push({ stages, slides });
    });
    for (const cache of streamed(machine))
      cycles += (missShare(held, cache) * passed * cache.lineCost) / machine.lineBytes;
    return cycles;
  }

  /** Of its instructions, or with `near` of its traffic. */
  private memberCycles(point: Point, shape: Shape, extents: readonly number[], near?: ReadonlySet<Layout>): number {
    const known = this.costs.get(shape) ?? new Map<string, number>();
    this.costs.set(shape, known);
    const key = `${extents.join()} ${near ? point.loads.map(({ layout }) => Number(near.has(layout))).join('') : '-'}`;
    if (!known.has(key)) {
      this.steps++;
      const nest = new Nest(point, shape, loopsOf(point, shape, false), extents);
      known.set(key, near ? trafficCycles(nest, near, this.machine) : nestCycles(nest, this.machine));
    }
    return known.get(key) as number;
  }

  /** Boxes of about one size share a shape. */
  private memberShape(point: Point, extents: readonly number[]): Shape {
    const known = this.shapes.get(point) ?? new Map<string, Shape>();
    this.shapes.set(point, known);
    // A block of sums suits only the extents that it divides.
    const key =
      point.stage.position > 0
        ? extents.join()
        : extents.map((it) => (it < 4 ? 0 : it < 16 ? 1 : it < 48 ? 2 : 3)).join('');
    let shape = known.get(key);
    if (!shape) {
      const start = plainShape(point, this.machine);
      const hasRows = extents.filter((it, at) => it >= 4 && !point.stage.axes[at].isOrdered).length > 1;
      const knobs = knobsOf(point, this.machine, { isRoot: false, hasMembers: false, hasRows, isThorough: true });
      const near = new Set([point.store, ...point.loads].map(({ layout }) => layout));
      [shape] = descend(start, knobs, (it, limit) => {
        const bias = this.bias(point, it, -1);
        return bias * this.cyclesOf(new Nest(point, it, loopsOf(point, it, false), extents), near, limit / bias);
      });
      known.set(key, shape);
    }
    return shape;
  }
}
