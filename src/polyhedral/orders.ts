/** The orders in which a set of instances can run, without tiles: permutations of bands, fission, and register tiles. */

import type { Chunking } from '../loops/ir.ts';
import { freeDirections, bandOf, linearPart } from './bands.ts';
import { among, components, crosses, within, type Dependence, type Hyperplane } from './dependences.ts';
import { cheaper, type CostModel, type Search } from './estimate.ts';
import { isScalar, type Computation, type Model } from './model.ts';
import { likelySides, registerTiles } from './register-tiles.ts';
import type { Tree } from './tree.ts';
import { dot, unit, type Vector } from './vectors.ts';

/** Some computations inside loops that have fixed some hyperplanes, and the dependences that those have not carried. */
export interface Problem {
  readonly computations: readonly Computation[];
  readonly dependences: readonly Dependence[];
  readonly fixed: readonly Hyperplane[];
}

export const restricted = ({ dependences, fixed }: Problem, computations: readonly Computation[]): Problem => ({
  computations,
  dependences: among(computations, dependences),
  fixed,
});

export const inside = ({ computations, dependences, fixed }: Problem, plane: Hyperplane): Problem => ({
  computations,
  dependences: within(plane, dependences),
  fixed: [...fixed, plane],
});

/** The most loops that one of the computations still needs. */
export const freedomOf = ({ computations, fixed }: Problem, more: readonly Hyperplane[] = []): number =>
  Math.max(...computations.map((s) => freeDirections(s, [...fixed, ...more]).length));

/** Of a wider band, the outer hyperplanes stay in their order, but for those that may be left to a register tile. */
const permutedLimit = 4;

export class Orders {
  readonly model: Model;
  readonly costs: CostModel;
  /** In tests, picks one of so many options in place of the cost model. */
  readonly dice: ((options: number) => number) | undefined;
  private readonly known = new Map<string, Search>();
  private readonly sourcePlanes: Hyperplane[] = [];

  constructor(model: Model, costs: CostModel, dice: Orders['dice']) {
    this.model = model;
    this.costs = costs;
    this.dice = dice;
  }

  cheapest(options: readonly Search[]): Search {
    if (options.length === 1) return options[0];
    return (situation) => {
      const drawn = this.dice && options[this.dice(options.length)](situation);
      return drawn && drawn.cost < Infinity ? drawn : options.map((option) => option(situation)).reduce(cheaper);
    };
  }

  /**
   * Whether the iterations of a loop over the hyperplane are independent. Later passes see to reductions into locals,
   * but only a scalar from outside the part is sure to stay one.
   */
  isParallel({ dependences }: Problem, plane: Hyperplane, keepsScalars = false): boolean {
    const isLeft = ({ isReduction, earlier: { storage } }: Dependence) =>
      isReduction && isScalar(storage) && (keepsScalars || !this.model.scalars.has(storage));
    return dependences.every((it) => isLeft(it) || !crosses(plane, it));
  }

  /** Whether the bounds of the loops inside a loop over the hyperplane are the same in all its iterations. */
  private isUniform({ computations, fixed }: Problem, plane: Hyperplane): boolean {
    return computations.every((s) => {
      const lead = linearPart(s, plane.get(s) as Vector).findLastIndex((it) => it !== 0);
      const free = freeDirections(s, [...fixed, plane]);
      return s.constraints
        .map((row) => linearPart(s, row))
        .every((row) => !row[lead] || free.every((it) => dot(row, it) === 0));
    });
  }

  /** How a loop over the hyperplane would be shared among threads, if it can be. */
  chunkingOf(problem: Problem, plane: Hyperplane, keepsScalars = false): Chunking | undefined {
    if (!this.isParallel(problem, plane, keepsScalars)) return undefined;
    return this.isUniform(problem, plane) ? 'static' : 'guided';
  }

  /** A loop over the points of a hyperplane, on lanes and threads where it may be. */
  loop(problem: Problem, plane: Hyperplane, child: Search, keepsScalars = false): Search {
    const { computations } = problem;
    const chunking = this.chunkingOf(problem, plane, keepsScalars);
    const over = (lanes: boolean) => this.costs.loop(computations, { plane, size: 1, lanes, chunking }, child);
    const [plain, vector] = [over(false), over(true)];
    if (chunking !== 'static') return plain;
    const either = freedomOf(problem, [plane]) === 0 ? vector : this.cheapest([plain, vector]);
    return (situation) => (situation.lanes ? plain : either)(situation);
  }

  /** The order of the source, which suits any set of instances. `keepsScalars` says that the code will stay as it is. */
  asWritten(problem: Problem, keepsScalars = false, depth = 0): Search {
    const groups: Computation[][] = [];
    for (const s of problem.computations.toSorted((a, b) => a.order - b.order)) {
      const last = groups.at(-1);
      if (last && s.loops[depth] && last[0].loops[depth] === s.loops[depth]) last.push(s);
      else groups.push([s]);
    }
    return this.costs.sequence(
      groups.map((group) => {
        const [s] = group;
        if (group.length === 1 && (depth >= s.loops.length || freeDirections(s, problem.fixed).length === 0))
          return this.costs.leaf(s);
        const [part, plane] = [restricted(problem, group), this.sourcePlane(depth)];
        return this.loop(part, plane, this.asWritten(inside(part, plane), keepsScalars, depth + 1), keepsScalars);
      }),
    );
  }

  private sourcePlane(depth: number): Hyperplane {
    const first = this.model.parameters.length + 1;
    const deep = this.model.computations.filter(({ loops }) => loops.length > depth);
    return (this.sourcePlanes[depth] ??= new Map(deep.map((s) => [s, unit(first + s.loops.length, first + depth)])));
  }

  /** Some order, with no lanes or threads. */
  plain(problem: Problem): Tree {
    const parts = components(problem.computations, problem.dependences).map((part) =>
      this.asWritten(restricted(problem, part)),
    );
    const { outermost } = this.costs;
    const path = problem.fixed.map((plane) => ({ plane, boxes: outermost.boxes }));
    return this.costs.sequence(parts)({ ...outermost, path, isShared: true, lanes: new Map() }).tree;
  }

  /** `band` is permutable in the problem, and may be empty. */
  any(problem: Problem, band: readonly Hyperplane[]): Search {
    const idsOf = (planes: readonly Hyperplane[]) => planes.map((it) => this.costs.idOf(it)).toSorted((a, b) => a - b);
    const key = [
      problem.computations.map((s) => this.model.computations.indexOf(s)),
      idsOf(problem.fixed),
      idsOf(band),
    ].join(' ');
    let search: Search | undefined;
    // Most of the tree of options is never looked at when dice decide, or once the budget is spent.
    if (!this.known.has(key)) this.known.set(key, (situation) => (search ??= this.explore(problem, band))(situation));
    return this.known.get(key) as Search;
  }

  private explore(problem: Problem, given: readonly Hyperplane[]): Search {
    const { computations, dependences, fixed } = problem;
    const parts = components(computations, dependences);
    const freedom = freedomOf(problem);
    const advances = (plane: Hyperplane) =>
      computations.some((s) => freeDirections(s, [...fixed, plane]).length < freeDirections(s, fixed).length);
    if (parts.length > 1) {
      const apart = this.costs.sequence(parts.map((part) => this.any(restricted(problem, part), given)));
      const band = given.filter(advances);
      const jammed = registerTiles(problem, band, this).filter(
        ({ groups }) => groups[0].length === computations.length,
      );
      return this.cheapest([
        apart,
        ...jammed.map((node) => this.costs.registers(node)),
        ...(this.dice ? [apart, this.asWritten(problem)] : []),
      ]);
    }

    let band = given.filter(advances);
    if (freedomOf(problem, band) > 0) {
      const fresh = bandOf(computations, dependences, fixed);
      if (fresh.length > band.length) band = fresh;
    }
    if (band.length === 0) return this.asWritten(problem);
    const sides = freedom > permutedLimit ? likelySides(problem, band, this) : [];
    const leading = new Set([band[0], band.find((it) => !sides.includes(it)) ?? band[0]]);
    const loops = (freedom > permutedLimit ? [...leading] : band).map((plane) =>
      this.loop(
        problem,
        plane,
        this.any(
          inside(problem, plane),
          band.filter((it) => it !== plane),
        ),
      ),
    );
    return this.cheapest([...loops, ...registerTiles(problem, band, this).map((node) => this.costs.registers(node))]);
  }
}
