/**
 * The cost model. A `Search` stands for a set of schedule trees, and gives the cheapest of them in the situation that
 * the loops around it make. The methods here build searches from searches, one for each kind of node.
 */

import type { Machine } from '../loops/machine.ts';
import { spend } from '../presburger/budget.ts';
import { freeDirections, linearPart } from './bands.ts';
import { cyclesOf, type Spread } from './cycles.ts';
import type { Hyperplane } from './dependences.ts';
import type { Computation } from './model.ts';
import type { Profile } from './profile.ts';
import { narrowed, Traffic, volumeOf, wholeBox, type Box, type Boxes } from './traffic.ts';
import {
  computationsIn,
  type LoopNode,
  type RegisterTileNode,
  type Strip,
  type Tree,
  type WavefrontNode,
} from './tree.ts';
import type { Vector } from './vectors.ts';

export interface Situation {
  readonly boxes: Boxes;
  /** The point loops around, innermost last, each with the boxes from just outside it. */
  readonly path: readonly { readonly plane: Hyperplane; readonly boxes: Boxes }[];
  /** The caches from this one outwards hold all that a loop around needs. */
  readonly resident: number;
  /** What the farthest cache's misses cost for each instance, if the prefetcher sees them coming. */
  readonly missCycles: number;
  /** The tile loops around. */
  readonly tiles: readonly Strip[];
  readonly isShared: boolean;
  /** The loop around that runs on lanes. */
  readonly lanes: Hyperplane | undefined;
}

export interface Estimate {
  /** In cycles of the wall clock, for all instances. */
  readonly cost: number;
  readonly tree: Tree;
}

export type Search = (situation: Situation) => Estimate;

/** What the vectorizer is taken to choose, in registers. */
const registersOfLanes = 4;
/** What an instance costs in a block that is not full, and an element of a packed copy. */
const [raggedCycles, packingCycles] = [7, 3];
/** To find the bounds of a loop around other loops, and to leave it. */
const entryCycles = 30;
/** How much longer than it should be a strip may get. */
const stripSlack = 1.5;
/** The budget's steps for one computation in one loop. */
const visitSteps = 12;

export const isBox = (s: Computation) =>
  s.constraints.every((row) => linearPart(s, row).filter((it) => it !== 0).length < 2);

export class CostModel {
  readonly machine: Machine;
  readonly traffic: Traffic;
  private readonly profiles: ReadonlyMap<Computation, Profile>;
  /** Shares out every loop that can be. */
  private readonly eager: boolean;
  private readonly directions = new Map<Computation, Map<string, Vector | undefined>>();
  private readonly unfitted = new WeakMap<Tree, RegisterTileNode>();
  private readonly ids = new Map<Hyperplane, number>();

  constructor(profiles: ReadonlyMap<Computation, Profile>, machine: Machine, eager: boolean) {
    this.profiles = profiles;
    this.machine = machine;
    this.eager = eager;
    this.traffic = new Traffic(profiles, machine.lineBytes);
  }

  profile(s: Computation): Profile {
    return this.profiles.get(s) as Profile;
  }

  idOf(plane: Hyperplane): number {
    if (!this.ids.has(plane)) this.ids.set(plane, this.ids.size);
    return this.ids.get(plane) as number;
  }

  get outermost(): Situation {
    const boxes = new Map(Array.from(this.profiles, ([s, { extents }]) => [s, wholeBox(extents)]));
    return {
      boxes,
      path: [],
      tiles: [],
      missCycles: 0,
      resident: this.machine.caches.length,
      isShared: this.machine.threads === 1,
      lanes: undefined,
    };
  }

  /** No schedule costs less: every thread does nothing but arithmetic on full registers. */
  get floor(): number {
    const { registerBytes, threads } = this.machine;
    const cyclesPer = ({ work, extents }: Profile) =>
      work.reduce(
        (sum, { cycles, varies, bytes }) =>
          sum + (varies + 1 === 1 << extents.length ? cycles * Math.min(1, bytes / registerBytes) : 0),
        0,
      );
    return [...this.profiles.values()].reduce((sum, profile) => sum + profile.count * cyclesPer(profile), 0) / threads;
  }

  heaviest(computations: readonly Computation[]): Computation {
    return computations.reduce((a, b) => (this.profile(b).count > this.profile(a).count ? b : a));
  }

  /** How many values a hyperplane takes in a box. Skewing is taken to move a box, and not to widen it. */
  extent(s: Computation, plane: Hyperplane, boxes: Boxes): number {
    const row = linearPart(s, plane.get(s) as Vector);
    const lead = row.findLastIndex((it) => it !== 0);
    return lead < 0 ? 1 : (boxes.get(s) as Box).extents[lead] * Math.abs(row[lead]);
  }

  /** Where an instance moves when `plane` takes a step and the others stand still, if it can. */
  direction(s: Computation, plane: Hyperplane, planes: readonly Hyperplane[]): Vector | undefined {
    const others = planes.filter((it) => it !== plane);
    const key = others
      .map((it) => this.idOf(it))
      .toSorted((a, b) => a - b)
      .join();
    const known = this.directions.get(s) ?? new Map<string, Vector | undefined>();
    if (!known.has(key)) this.directions.set(s, known.set(key, freeDirections(s, others).at(-1)));
    return known.get(key);
  }

  /** Steps into a loop, and pays for the caches that one iteration of it fits in. */
  private enter(computations: readonly Computation[], { plane, size }: Strip, outside: Situation): [Situation, number] {
    spend(visitSteps * computations.length);
    const boxes = new Map<Computation, Box>();
    for (const s of computations)
      boxes.set(
        s,
        narrowed(outside.boxes.get(s) as Box, linearPart(s, plane.get(s) as Vector), size, this.profile(s).extents),
      );
    const { caches } = this.machine;
    let { resident, missCycles } = outside;
    let cost = 0;
    const bytes = resident > 0 ? this.traffic.bytes(computations, boxes) : 0;
    while (resident > 0 && bytes <= caches[resident - 1].bytes) {
      cost += this.traffic.cycles(computations, outside.boxes, caches[--resident]);
      if (resident === caches.length - 1)
        missCycles = cost / (computations.reduce((sum, s) => sum + this.profile(s).count, 0) || 1);
    }
    const { path, isShared, lanes } = outside;
    return [{ boxes, path, resident, missCycles, tiles: [...outside.tiles, { plane, size }], isShared, lanes }, cost];
  }

  /** How often the loops around run their body. */
  private executions(s: Computation, { boxes }: Situation): number {
    return Math.max(1, this.profile(s).count / volumeOf(boxes.get(s) as Box));
  }

  private lanesOf(s: Computation): number {
    return this.machine.registerBytes * Math.min(1, registersOfLanes / this.profile(s).widest);
  }

  leaf(s: Computation): Search {
    const profile = this.profile(s);
    return ({ path, lanes: across, missCycles }) => {
      spend(visitSteps);
      const planes = path.map(({ plane }) => plane);
      const loops: Spread[] = [];
      let vector: Spread | undefined;
      for (const { plane, boxes } of path.toReversed()) {
        const direction = loops.length < 2 || plane === across ? this.direction(s, plane, planes) : undefined;
        const loop = direction && { direction, count: this.extent(s, plane, boxes) };
        if (loop && plane === across && loop.count >= 4) vector = loop;
        if (loop && loop.count > 1) loops.push(loop);
      }
      const [inner, outer] = loops;
      const on = (lanes: Spread | undefined) => cyclesOf(profile, { inner, outer, lanes, missCycles }, this.machine);
      const scalar = on(undefined);
      let cycles = scalar;
      // Around another loop, the vectorizer takes twice the lanes where that hides latency, and leaves a scalar tail.
      for (const times of vector === inner ? [1] : [1, 2]) {
        if (!vector) break;
        const { direction, count: trips } = vector;
        const count = Math.min(this.machine.registerBytes, this.lanesOf(s) * times, trips);
        cycles = Math.min(cycles, on({ direction, count }) + (vector === inner ? 0 : (scalar * count) / 4 / trips));
      }
      return { cost: profile.count * cycles, tree: { kind: 'leaf', computation: s } };
    };
  }

  sequence(children: readonly Search[]): Search {
    if (children.length === 1) return children[0];
    return (situation) => joined(children.map((child) => child(situation)));
  }

  /** With a `chunking`, the loop may be shared among threads, and is if that pays. */
  loop(computations: readonly Computation[], node: Omit<LoopNode, 'child' | 'kind'>, child: Search): Search {
    const { plane, size, lanes } = node;
    const main = this.heaviest(computations);
    const { threads, forkCost } = this.machine;
    return (outside) => {
      const [entered, misses] = this.enter(computations, { plane, size: lanes ? this.lanesOf(main) : size }, outside);
      const run = (isShared: boolean, chunking: LoopNode['chunking']): Estimate => {
        const path = size === 1 ? [...outside.path, { plane, boxes: outside.boxes }] : outside.path;
        const inside = child({ ...entered, path, isShared, lanes: lanes ? plane : outside.lanes });
        const around = inside.tree.kind === 'leaf' ? 0 : this.executions(main, outside) * (lanes ? 3 : 1) * entryCycles;
        const cost = lanes && outside.lanes ? Infinity : inside.cost + misses + around;
        return { cost, tree: { kind: 'loop', plane, size, lanes, chunking, child: inside.tree } };
      };
      if (!node.chunking || outside.isShared || outside.lanes) return run(outside.isShared, undefined);
      const forks = this.executions(main, outside);
      // Static chunks only gain where the loop runs again, and tiles are few enough to be claimed one by one.
      const isDynamic = size > 1 || (node.chunking === 'static' && forks < 2);
      const whole = run(true, isDynamic ? 'dynamic' : node.chunking);
      const trips = this.extent(main, plane, outside.boxes) / size;
      const full = Math.floor(trips);
      // The threads do not end together, least of all where iterations differ in length.
      const rounds =
        (full % threads === 0 ? full / threads + trips - full : Math.ceil(full / threads)) +
        (node.chunking === 'static' ? 0.2 : 0.8);
      const shared = { cost: (whole.cost * rounds) / trips + forks * forkCost, tree: whole.tree };
      if (this.eager || shared.cost < 0.7 * whole.cost) return shared;
      const serial = run(false, undefined);
      return serial.cost <= shared.cost * 1.05 ? serial : shared;
    };
  }

  wavefront(computations: readonly Computation[], strips: WavefrontNode['strips'], child: Search): Search {
    const main = this.heaviest(computations);
    const { threads, forkCost } = this.machine;
    return (outside) => {
      const [between, outer] = this.enter(computations, strips[0], outside);
      const [entered, inner] = this.enter(computations, strips[1], between);
      const inside = child({ ...entered, isShared: true });
      const box = (outside.boxes.get(main) as Box).extents;
      const counts = strips.map(({ plane, size }) => Math.ceil(this.extent(main, plane, outside.boxes) / size));
      const spans = strips.map(
        ({ plane, size }) =>
          linearPart(main, plane.get(main) as Vector).reduce((sum, it, at) => sum + Math.abs(it) * box[at], 0) / size,
      );
      const diagonals = Math.max(1, spans[0] + spans[1] - 0.5);
      const abreast = (counts[0] * counts[1]) / diagonals;
      const share = Math.min(1, (abreast + 0.7 * (threads - 1)) / threads / abreast);
      const cost = (inside.cost + outer + inner) * share + this.executions(main, outside) * diagonals * forkCost;
      return { cost, tree: { kind: 'wavefront', strips, child: inside.tree } };
    };
  }

  registers(node: RegisterTileNode): Search {
    const { jam, lanes, inner, streams, groups, packed } = node;
    const computations = computationsIn(node);
    const planes = [inner, ...[jam, lanes].flatMap((it) => it?.plane ?? [])];
    const whole = this.outermost.boxes;
    return (outside) => {
      let [situation, cost] = [outside, outside.lanes ? Infinity : 0];
      const enter = (strip: Strip | undefined) => {
        const [inside, misses] = strip ? this.enter(computations, strip, situation) : [situation, 0];
        [situation, cost] = [inside, cost + misses];
      };
      const strips = this.fittedStrips(node, outside);
      strips.forEach(enter);
      const { boxes } = situation;
      enter(lanes);
      // Packed operands stream without a stall, so a strip pays for its lines only once.
      if (packed.size > 0) {
        for (const cache of this.machine.caches.slice(1, situation.resident))
          cost += this.traffic.cycles(computations, boxes, cache);
        situation = { ...situation, resident: 0 };
      }
      [jam, { plane: inner, size: streams ? 8 : 1 }].forEach(enter);
      const all = [...outside.path.map(({ plane }) => plane), ...planes];
      for (const s of computations) {
        const profile = this.profile(s);
        const ragged =
          raggedCycles + cyclesOf(profile, { inner: undefined, lanes: undefined, missCycles: 0 }, this.machine) / 8;
        if (!groups.some((group) => group.includes(s))) {
          cost += profile.count * ragged;
          continue;
        }
        const spread = (plane: Hyperplane, count: number) => ({
          direction: this.direction(s, plane, all) as Vector,
          count,
        });
        const along = spread(inner, this.extent(s, inner, boxes));
        const execution = {
          inner: along,
          lanes: lanes ? spread(lanes.plane, lanes.size) : streams ? { ...along, count: this.lanesOf(s) } : undefined,
          jam: jam && spread(jam.plane, jam.size),
          packed,
          missCycles: situation.missCycles,
        };
        const least = Math.max(...planes.map((plane) => this.extent(s, plane, whole))) / 2;
        const edges = [jam, lanes].reduce((sum, it) => {
          if (!it) return sum;
          const isCut = this.extent(s, it.plane, boxes) < it.size;
          return sum + (isCut ? 1 : (it.size - 1) / (isBox(s) ? 2 * this.extent(s, it.plane, whole) : least));
        }, 0);
        const cycles = cyclesOf(profile, execution, this.machine);
        // A tile that is no multiple of the block cuts one at each end.
        const cuts = [jam, lanes].reduce((sum, it) => {
          const tile = outside.tiles.findLast(({ plane }) => plane === it?.plane)?.size ?? Infinity;
          return it && tile < Infinity && tile % it.size !== 0 ? sum + it.size / tile : sum;
        }, 0);
        const edge = node.isPadded && isBox(s) ? 2 * cycles : ragged;
        const copies = profile.accesses.filter(({ reference }) => packed.has(reference)).length;
        const reuse =
          jam && lanes ? (1 / this.extent(s, jam.plane, boxes) + 1 / this.extent(s, lanes.plane, boxes)) / 2 : 0;
        cost += profile.count * (cycles + Math.min(1, edges + cuts) * edge + copies * reuse * packingCycles);
      }
      const tree = { ...node, strips };
      this.unfitted.set(tree, node);
      return { cost, tree };
    };
  }

  /** The copy that both strips bound has only so much room, so the jammed one gives way if the inner one grows. */
  private fittedStrips({ strips, jam, groups: [[s]] }: RegisterTileNode, outside: Situation): readonly Strip[] {
    if (!jam || strips.length === 0) return strips;
    const inner = this.fitted(strips[1], 1, stripSlack, s, outside);
    const blocks = this.eager ? strips[0].size / jam.size : (strips[0].size * strips[1].size) / inner.size / jam.size;
    const size = jam.size * Math.max(1, Math.floor(blocks));
    return [this.fitted({ plane: jam.plane, size }, jam.size, 1, s, outside), inner];
  }

  /** A strip of about that size which follows the tiles around, or else cuts what is left into equal parts. */
  private fitted({ plane, size }: Strip, multiple: number, slack: number, s: Computation, outside: Situation): Strip {
    const { tiles, boxes } = outside;
    const tile = tiles.findLast((it) => it.plane === plane)?.size ?? Infinity;
    if (tile <= size * stripSlack && tile % multiple === 0) return { plane, size: tile };
    if (this.eager || tile < Infinity) return { plane, size };
    const extent = this.extent(s, plane, boxes);
    const unit = multiple % 3 === 0 ? multiple : Math.max(8, multiple);
    const equal = Math.ceil(extent / Math.ceil(extent / size / slack) / unit) * unit;
    return { plane, size: isBox(s) && (equal > size || extent > size) ? equal : size };
  }

  /** The search that has only this tree. */
  replay(tree: Tree): Search {
    switch (tree.kind) {
      case 'leaf':
        return this.leaf(tree.computation);
      case 'sequence':
        return this.sequence(tree.children.map((child) => this.replay(child)));
      case 'loop':
        return this.loop(computationsIn(tree), tree, this.replay(tree.child));
      case 'wavefront':
        return this.wavefront(computationsIn(tree), tree.strips, this.replay(tree.child));
      case 'registers':
        return this.registers(this.unfitted.get(tree) ?? tree);
    }
  }
}

export function joined(parts: readonly Estimate[]): Estimate {
  if (parts.length === 1) return parts[0];
  const children = parts.flatMap(({ tree }) => (tree.kind === 'sequence' ? tree.children : tree));
  return { cost: parts.reduce((sum, { cost }) => sum + cost, 0), tree: { kind: 'sequence', children } };
}

export const cheaper = (a: Estimate, b: Estimate): Estimate => (b.cost < a.cost * 0.99 ? b : a);
