/**
 * Schedules a nest for a GPU (after Verdoolaege et al., "Polyhedral Parallel Code Generation for CUDA"). Parallel
 * hyperplanes go outermost, and statements are fused where that costs none of them. A band without one gets a loop for
 * the host around it, along its diagonal if no single hyperplane frees the others.
 */

import { remark, type Remark } from '../core/diagnostics.ts';
import type { PassContext } from '../loops/context.ts';
import { allOf } from '../loops/expressions.ts';
import type { Rescheduler } from '../loops/gpu/plan.ts';
import type { Body, For } from '../loops/ir.ts';
import { isLoop, statementsIn } from '../loops/traversal.ts';
import { Budget, OverBudget, withBudget } from '../presburger/budget.ts';
import { bandOf, freeDirections } from './bands.ts';
import { buildModel } from './build-model.ts';
import { withoutCopies } from './copies.ts';
import { components, dependencesOf, type Hyperplane } from './dependences.ts';
import { partText } from './describe.ts';
import { partAt } from './detect.ts';
import { CostModel } from './estimate.ts';
import { Generator } from './generate.ts';
import { Invariants } from './invariants.ts';
import { NotTaken, type Computation } from './model.ts';
import { freedomOf, inside, Orders, restricted, type Problem } from './orders.ts';
import { profileOf } from './profile.ts';
import { samplerFor } from './reschedule.ts';
import { reductionsOf } from './scalars.ts';
import { splitDomains } from './split-domains.ts';
import { separate } from './statements.ts';
import { ScalarStorage } from './storage.ts';
import { childrenOf, computationsIn, type Tree } from './tree.ts';
import { plus, same, type Vector } from './vectors.ts';

/** For all nests of a region together. */
const stepBudget = 700_000;
/** New arrays may have this many elements in the sample call, which every device allows. */
const elementLimit = 1 << 24;
/** Fusion may leave a nest this many parallel loops. */
const enoughPlanes = 3;

const isShared = (tree: Tree): boolean => (tree.kind === 'loop' && !!tree.chunking) || childrenOf(tree).some(isShared);

/** A loop over a hyperplane that is fixed already runs once. */
function withoutRepeats(tree: Tree, fixed: readonly Hyperplane[]): Tree {
  if (tree.kind === 'sequence') return { ...tree, children: tree.children.map((it) => withoutRepeats(it, fixed)) };
  if (tree.kind !== 'loop') return tree;
  const isSame = (plane: Hyperplane) =>
    computationsIn(tree).every((s) => same(plane.get(s) as Vector, tree.plane.get(s) as Vector));
  const child = withoutRepeats(tree.child, fixed);
  return fixed.some(isSame) ? child : { ...tree, child };
}

class GpuScheduler {
  private readonly orders: Orders;

  constructor(orders: Orders) {
    this.orders = orders;
  }

  schedule(problem: Problem): Tree {
    const clusters: (readonly Computation[])[] = [];
    const width = (computations: readonly Computation[]) =>
      this.parallelPlanes(restricted(problem, computations)).length;
    for (const next of components(problem.computations, problem.dependences)) {
      const last = clusters.at(-1);
      const merged = problem.computations.filter((s) => last?.includes(s) || next.includes(s));
      const needed = last && Math.min(enoughPlanes, Math.max(width(last), width(next)));
      if (needed && width(merged) >= needed) clusters[clusters.length - 1] = merged;
      else clusters.push(next);
    }
    const children = clusters.map((computations) => this.nest(restricted(problem, computations)));
    return children.length === 1 ? children[0] : { kind: 'sequence', children };
  }

  private bandOf(problem: Problem): Hyperplane[] {
    return freedomOf(problem) === 0 ? [] : bandOf(problem.computations, problem.dependences, problem.fixed);
  }

  /** Those along which the heaviest computation moves. */
  private parallelPlanes(problem: Problem): Hyperplane[] {
    const main = this.orders.costs.heaviest(problem.computations);
    const freedom = (more: readonly Hyperplane[]) => freeDirections(main, [...problem.fixed, ...more]).length;
    return this.bandOf(problem).filter((it) => freedom([it]) < freedom([]) && this.orders.isParallel(problem, it));
  }

  private asWritten(problem: Problem): Tree {
    const { outermost } = this.orders.costs;
    const path = problem.fixed.map((plane) => ({ plane, boxes: outermost.boxes }));
    const { tree } = this.orders.asWritten(problem)({ ...outermost, path, isShared: true, lanes: new Map() });
    return withoutRepeats(tree, problem.fixed);
  }

  private nest(problem: Problem): Tree {
    const parallel = this.parallelPlanes(problem);
    if (parallel.length > 0)
      return parallel.reduceRight<Tree>(
        (child, plane) => ({ kind: 'loop', plane, size: 1, lanes: false, chunking: 'static', child }),
        this.asWritten(parallel.reduce(inside, problem)),
      );
    const band = freedomOf(problem) > 1 ? this.bandOf(problem) : [];
    const along = (s: Computation) => band.map((plane) => plane.get(s) as Vector).reduce((a, b) => plus(a, b));
    const diagonals = band.length > 1 ? [new Map(problem.computations.map((s) => [s, along(s)]))] : [];
    for (const plane of [...band.slice(0, 1), ...diagonals]) {
      const child = this.schedule(inside(problem, plane));
      if (isShared(child)) return { kind: 'loop', plane, size: 1, lanes: false, chunking: undefined, child };
    }
    return this.asWritten(problem);
  }
}

function scheduled(nest: For, outer: readonly For[], context: PassContext): ReturnType<Rescheduler> {
  const { location } = nest;
  const sampleAt = samplerFor([nest], outer, context);
  const sample = sampleAt(new Map());
  const plain = withoutCopies([nest]);
  const invariants = new Invariants(plain);
  const model = splitDomains(buildModel(separate(plain, invariants), invariants, sample));
  const { computations } = model;
  if (computations.every(({ loops }) => loops.length === 0)) return undefined;
  const profiles = new Map(computations.map((s) => [s, profileOf(s, model, sampleAt)]));
  const reductions = new Map(computations.map((s) => [s, reductionsOf(s, context.fastMath)]));
  const dependences = dependencesOf(model, (s, { storage }) => reductions.get(s)?.has(storage) ?? false);
  const orders = new Orders(model, new CostModel(profiles, context.machine, false), undefined);
  const tree = new GpuScheduler(orders).schedule({ computations, dependences, fixed: [] });
  const storage = new ScalarStorage(model, tree);
  const arrays = [...storage.arrays.values()];
  if (!isShared(tree) || arrays.some(({ length }) => sample(length) > elementLimit)) return undefined;

  const code = arrays.reduce<Body>(
    (body, { buffer, length }) => [
      { kind: 'allocate', storage: 'heap', buffer, length, body, isUncleared: true, location },
    ],
    new Generator(model, tree, storage).generate(),
  );
  const condition = allOf(model.assumptions.map((it) => it.condition));
  let message: string | undefined;
  const report: Remark = {
    ...remark('scheduled', location, ''),
    get message() {
      return (message ??= `this nest has a schedule for the GPU\n${partText(model, tree, arrays)}`);
    },
  };
  const along = `this loop is scheduled with the nest on line ${location.line}`;
  const inner = statementsIn(nest.body).flatMap((s) => (isLoop(s) ? remark('scheduled', s.location, along) : []));
  return {
    code: [...invariants.prologue, { kind: 'assert', condition, site: -1, location }, ...code],
    remarks: [report, ...inner],
  };
}

/** It gives nothing for a nest that has no model, takes too many steps, or has no parallel loop. */
export function gpuRescheduler(context: PassContext): Rescheduler {
  const budget = new Budget(stepBudget);
  return (nest, outer) => {
    try {
      return partAt([nest], 0).length > 0 ? withBudget(budget, () => scheduled(nest, outer, context)) : undefined;
    } catch (error) {
      if (error instanceof NotTaken || error instanceof OverBudget) return undefined;
      throw error;
    }
  };
}
