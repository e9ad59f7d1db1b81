/** Chooses a schedule: which computations to fuse, which bands to tile and how, and what runs inside the tiles. */

import type { Machine } from '../loops/machine.ts';
import { bandOf } from './bands.ts';
import { components, crosses, distanceAlong, Pairing, raysOf, type Hyperplane, type Pairs } from './dependences.ts';
import { cheaper, joined, type Estimate, type Search, type Situation } from './estimate.ts';
import { isScalar, type Computation, type Storage } from './model.ts';
import { freedomOf, inside, restricted, type Orders, type Problem } from './orders.ts';
import { volumeOf, type Box } from './traffic.ts';
import { childrenOf, type Tree } from './tree.ts';
import { dot, plus, type Vector } from './vectors.ts';

/** Multiples of the sides of register tiles, which on wide machines may have 6 or 12 rows. Infinity leaves a hyperplane whole. */
const tileSizesOf = ({ keepsLoadOrder }: Machine) =>
  keepsLoadOrder ? [8, 16, 32, 48, 64, 128, 256, 1024, Infinity] : [8, 16, 32, 48, 96, 192, 384, 1536, Infinity];
/** What a tile that is sized for the threads may be a multiple of, if a register tile inside has that side. */
const unitsOf = ({ keepsLoadOrder }: Machine, side: number) => (keepsLoadOrder ? [8] : [8, side % 3 === 0 ? side : 48]);
const testSizes = [2, 3, 4, 8, 8, Infinity];
/** Of the least that the whole part can cost. */
const leastShare = 0.1;
/** Fusion is tried where an element that two nests share is used at most so often in each. */
const reuseLimit = 16;

/** The tile loops in order. The first is shared among threads if it can be, or the first two form a wavefront. */
interface Tiling {
  readonly planes: readonly Hyperplane[];
  readonly isWavefront: boolean;
}

interface Cluster extends Estimate {
  readonly computations: readonly Computation[];
}

/** The longest side that a register tile has along the hyperplane. Tiles that are a multiple of it cut no block. */
function blockSizeAlong(plane: Hyperplane, tree: Tree): number {
  if (tree.kind !== 'registers') return Math.max(1, ...childrenOf(tree).map((it) => blockSizeAlong(plane, it)));
  return [tree.jam, tree.lanes].find((it) => it?.plane === plane)?.size ?? 1;
}

export class Scheduler {
  private readonly orders: Orders;
  private readonly negligible: number;

  constructor(orders: Orders) {
    this.orders = orders;
    this.negligible = orders.costs.floor * leastShare;
  }

  private countOf(computations: readonly Computation[]): number {
    return computations.reduce((sum, s) => sum + this.orders.costs.profile(s).count, 0);
  }

  /** Each strongly connected component on its own, and then neighbours together where that pays. */
  schedule(problem: Problem): Search {
    const parts = components(problem.computations, problem.dependences);
    const searches = parts.map((part) => this.unlessMinor(restricted(problem, part)));
    return (situation) => {
      let clusters: Cluster[] = [];
      for (const [at, computations] of parts.entries()) {
        const next = { ...searches[at](situation), computations };
        clusters = this.fused(problem, clusters, next, situation) ?? [...clusters, next];
      }
      return joined(clusters);
    };
  }

  /** What takes next to no time as it is written is not worth the time to schedule and compile otherwise. */
  private unlessMinor(problem: Problem): Search {
    const { orders } = this;
    const asWritten = orders.asWritten(problem);
    let best: Search | undefined;
    return (situation) => {
      const estimate = orders.dice ? undefined : asWritten(situation);
      return estimate && estimate.cost < this.negligible ? estimate : (best ??= this.together(problem, []))(situation);
    };
  }

  /** The clusters with `next` fused into the last one that it shares much data with, if that is cheaper. */
  private fused(
    problem: Problem,
    clusters: readonly Cluster[],
    next: Cluster,
    situation: Situation,
  ): Cluster[] | undefined {
    const { dice } = this.orders;
    const isMinor = ({ computations }: Cluster) =>
      !dice && this.countOf(computations) * 8 < this.countOf(next.computations);
    const from = clusters.findLastIndex((it) => !isMinor(it));
    if (from < 0 || (!dice && Math.min(next.cost, clusters[from].cost) < this.negligible) || (dice && dice(2) === 0))
      return undefined;
    const neighbours = this.neighbours(clusters[from].computations, next.computations, situation);
    if (!dice && neighbours.length === 0) return undefined;
    // What lies between them moves ahead unless it depends on them.
    const [ahead, merged]: Cluster[][] = [clusters.slice(0, from), [clusters[from]]];
    for (const between of clusters.slice(from + 1)) {
      const follows = problem.dependences.some(
        ({ source, target }) =>
          between.computations.includes(target) && merged.some((it) => it.computations.includes(source)),
      );
      (follows ? merged : ahead).push(between);
    }
    merged.push(next);
    const computations = problem.computations.filter((s) => merged.some((it) => it.computations.includes(s)));
    const estimate = this.together(restricted(problem, computations), neighbours, true)(situation);
    const pays = dice ? estimate.cost < Infinity : estimate.cost < 0.93 * joined(merged).cost;
    return pays ? [...ahead, { ...estimate, computations }] : undefined;
  }

  /** The instances of two clusters that touch the same element of an array too large to wait in the caches. */
  private neighbours(first: readonly Computation[], second: readonly Computation[], { boxes }: Situation): Pairs[] {
    const { costs, model, dice } = this.orders;
    const [source, target] = [costs.heaviest(first), costs.heaviest(second)];
    const isLarge = (s: Computation, storage: Storage, element: number) => {
      const bytes = costs.traffic.bytes([s], boxes, storage);
      return (
        bytes * 2 > (costs.machine.caches.at(-1)?.bytes ?? 0) &&
        volumeOf(boxes.get(s) as Box) * element <= reuseLimit * bytes
      );
    };
    const pairing = new Pairing(model, source, target);
    return costs.profile(source).streams.flatMap(({ first: { reference: a, bytes } }) =>
      costs.profile(target).streams.flatMap(({ first: { reference: b } }) => {
        const isShared =
          a.storage === b.storage && a.subscripts && b.subscripts && (!isScalar(a.storage) || a.subscripts.length > 0);
        if (!isShared || !(dice || [source, target].every((s) => isLarge(s, a.storage, bytes)))) return [];
        const pairs = pairing.meeting(a, b);
        return pairs.isSurelyEmpty() ? [] : { source, target, rays: raysOf(pairs) };
      }),
    );
  }

  /** Schedules computations under common loops. */
  private together(problem: Problem, neighbours: readonly Pairs[], isFusion = false): Search {
    const { orders } = this;
    const { computations, dependences, fixed } = problem;
    if (freedomOf(problem) === 0) return orders.any(problem, []);
    const band = bandOf(computations, dependences, fixed, neighbours);
    const isClose = (pairs: Pairs) =>
      band.every((plane) => pairs.rays.every((ray) => ray[0] !== 0 || dot(distanceAlong(plane, pairs), ray) === 0));
    const isApart = isFusion && !orders.dice && fixed.length === 0 && !neighbours.some(isClose);
    if (isFusion && (band.length === 0 || isApart))
      return () => ({ cost: Infinity, tree: { kind: 'sequence', children: [] } });
    if (band.length === 0) return orders.asWritten(problem);
    const options = isFusion ? [] : [orders.any(problem, band)];
    if (band.length > 1 || isFusion) options.push(this.tiled(problem, band));
    if (freedomOf(problem, band) > 0 && freedomOf(problem, band.slice(0, 1)) > 1) {
      let rest: Search | undefined;
      options.push(
        orders.loop(problem, band[0], (situation) => (rest ??= this.schedule(inside(problem, band[0])))(situation)),
      );
    } else if (isFusion)
      options.push(orders.loop(problem, band[0], orders.any(inside(problem, band[0]), band.slice(1))));
    // Where even the innermost two hyperplanes carry dependences, the diagonals between them do not.
    const [before, last] = band.slice(-2);
    const outer = band.slice(0, -2).reduce(inside, problem);
    const isFreeWithin = (plane: Hyperplane, other: Hyperplane) => orders.isParallel(inside(outer, other), plane);
    if (last && !isFusion && !isFreeWithin(before, last) && !isFreeWithin(last, before)) {
      const diagonal = new Map(computations.map((s) => [s, plus(before.get(s) as Vector, last.get(s) as Vector)]));
      if (components(computations, outer.dependences).length === 1)
        options.push(this.tiled(problem, band, band.with(-1, diagonal)));
    }
    return orders.cheapest(options);
  }

  private tilingsOf(problem: Problem, band: readonly Hyperplane[], { isShared }: Situation): Tiling[] {
    const leading = (...planes: Hyperplane[]) => [...planes, ...band.filter((it) => !planes.includes(it))];
    const parallel = band.filter((plane) => this.orders.isParallel(problem, plane));
    if (isShared) return [{ planes: band, isWavefront: false }];
    const tilings = parallel.slice(0, 2).map((plane) => ({ planes: leading(plane), isWavefront: false }));
    if (parallel.length > 0) return tilings;
    const usable = band
      .filter((plane) => !problem.dependences.some((it) => it.isReduction && crosses(plane, it)))
      .slice(0, 3);
    const pairs = usable.flatMap((a, at) =>
      usable.slice(at + 1).map((b) => ({ planes: leading(a, b), isWavefront: true })),
    );
    return [{ planes: band, isWavefront: false }, ...pairs];
  }

  /** Searches the sizes one hyperplane at a time, with the order inside the tiles held, and then that order again. */
  private tiled(problem: Problem, band: readonly Hyperplane[], points = band): Search {
    const { orders } = this;
    const { costs, dice } = orders;
    const { computations } = problem;
    const main = costs.heaviest(computations);
    const anyOrder = orders.any(problem, points);
    const chunkings = new Map(band.map((plane) => [plane, orders.chunkingOf(problem, plane)]));

    const around = ({ planes, isWavefront }: Tiling, sizes: readonly number[], child: Search): Search => {
      const strips = planes.map((plane, at) => ({ plane, size: sizes[at] }));
      const loops = strips.slice(isWavefront ? 2 : 0).reduceRight((inner, strip) => {
        if (strip.size === Infinity) return inner;
        return costs.loop(computations, { ...strip, lanes: false, chunking: chunkings.get(strip.plane) }, inner);
      }, child);
      return isWavefront ? costs.wavefront(computations, [strips[0], strips[1]], loops) : loops;
    };

    return (situation) => {
      if (situation.lanes) return { ...anyOrder(situation), cost: Infinity };
      const tilings = this.tilingsOf(problem, band, situation);
      const mayBe = (tiling: Tiling, at: number, size: number) => size < Infinity || !tiling.isWavefront || at > 1;
      if (dice) {
        const tiling = tilings[dice(tilings.length)];
        const sizes = band
          .map(() => testSizes[dice(testSizes.length)])
          .map((size, at) => (mayBe(tiling, at, size) ? size : 4));
        return around(tiling, sizes, anyOrder)(situation);
      }
      let order: Tree | undefined;
      const recording: Search = (within) => {
        const estimate = anyOrder({ ...within, isShared: true });
        order = estimate.tree;
        return estimate;
      };
      const extentOf = (plane: Hyperplane) => costs.extent(main, plane, situation.boxes);
      const typical = band.map((_, at) => (at === band.length - 1 ? 256 : 64));
      around({ planes: band, isWavefront: false }, typical, recording)({ ...situation, isShared: true });
      const held = costs.replay(order as Tree);
      const descend = (tiling: Tiling, child: Search, start: readonly number[]) => {
        let [sizes, best] = [start, around(tiling, start, child)(situation)];
        const tryOut = (at: number, size: number) => {
          const estimate = around(tiling, sizes.with(at, size), child)(situation);
          const isBetter = cheaper(best, estimate) !== best;
          if (isBetter) [sizes, best] = [sizes.with(at, size), estimate];
          return estimate.cost < best.cost * 1.02;
        };
        for (const at of [...band.keys(), ...band.keys()].toReversed().slice(0, band.length + 2)) {
          const extent = extentOf(tiling.planes[at]);
          const choices = tileSizesOf(costs.machine).filter(
            (size) => mayBe(tiling, at, size) && (size === Infinity || size === 8 || size < extent),
          );
          const current = sizes[at];
          const [larger, smaller] = [choices.filter((it) => it > current), choices.filter((it) => it < current)];
          // Each way from the size so far, until it gets worse.
          for (const size of larger) if (!tryOut(at, size)) break;
          for (const size of sizes[at] === current ? smaller.toReversed() : []) if (!tryOut(at, size)) break;
        }
        if (!tiling.isWavefront && !situation.isShared)
          for (const each of [2, 4])
            for (const unit of unitsOf(costs.machine, blockSizeAlong(tiling.planes[0], best.tree)))
              tryOut(0, Math.ceil(extentOf(tiling.planes[0]) / costs.machine.threads / each / unit) * unit || unit);
        return { ...best, sizes, tiling };
      };
      const first = tilings
        .map((tiling) => ({ tiling, start: tiling.planes.map((_, at) => (at < 2 ? 32 : Infinity)) }))
        .map((it) => ({ ...it, cost: tilings.length > 2 ? around(it.tiling, it.start, held)(situation).cost : 0 }))
        .toSorted((a, b) => a.cost - b.cost)
        .slice(0, 2)
        .map(({ tiling, start }) => descend(tiling, held, start))
        .reduce((a, b) => (cheaper(a, b) === a ? a : b));
      const again = around(first.tiling, first.sizes, recording)(situation);
      return cheaper(first, again) === first ? first : descend(first.tiling, costs.replay(order as Tree), first.sizes);
    };
  }
}
