/**
 * Chooses where each loop of a region runs: as a dimension of a grid, inside the threads of one, on the host around
 * kernels, or on a single thread of the GPU.
 */

import { remark, type Remark } from '../../core/diagnostics.ts';
import { sampler, type PassContext } from '../context.ts';
import { workOf } from '../costs.ts';
import { apply } from '../expressions.ts';
import { factsOf, type Facts } from '../facts.ts';
import type { Body, For, Statement } from '../ir.ts';
import { uncounted, type Obstacle } from '../passes/plan-vectors.ts';
import { hasLoop, isLoop, mapBodies, statementsIn } from '../traversal.ts';
import { blockOf, gridOf, threadsOf, type Grid } from './grid.ts';

/** Gives other code for a nest, with its parallel loops outermost and marked. `outer` are the counted loops around it. */
export type Rescheduler = (nest: For, outer: readonly For[]) => { code: Body; remarks: Remark[] } | undefined;

export interface GpuPlan {
  readonly body: Body;
  /** Each nest is a statement of the body. */
  readonly grids: readonly Grid[];
  /** The loops for a single thread, each with its work in the sample call. */
  readonly serial: readonly { readonly obstacle: Remark; readonly work: number }[];
  readonly remarks: readonly Remark[];
  /** These are for the sample call: how many kernels start, their work, and how long that takes in a host's cycles. */
  readonly launches: number;
  readonly work: number;
  readonly cost: number;
}

/** A rough GPU: what a launch costs, how many threads run at once, and how much slower than a host's each is. */
const [launchCost, width, slowness] = [50_000, 4096, 8];
/** What atomic updates multiply a nest's work by. */
const contention = 4;
/** What is assumed of a loop without a count. */
const unknownTrips = 16;
/** A new schedule is taken unless it costs this much more, since its dependences are exact. */
const scheduleSlack = 1.1;

const nothing: GpuPlan = { body: [], grids: [], serial: [], remarks: [], launches: 0, work: 0, cost: 0 };

const joined = (a: GpuPlan, b: GpuPlan): GpuPlan => ({
  body: [...a.body, ...b.body],
  grids: [...a.grids, ...b.grids],
  serial: [...a.serial, ...b.serial],
  remarks: [...a.remarks, ...b.remarks],
  launches: a.launches + b.launches,
  work: a.work + b.work,
  cost: a.cost + b.cost,
});

function remarksOn(grid: Grid): Remark[] {
  const [x, y] = blockOf(grid);
  const listed = (things: Iterable<{ name: string }>, text: string) =>
    Array.from(things, ({ name }) => `; \`${name}\` ${text}`).join('');
  const besides =
    listed(
      grid.reductions.map(({ local }) => local),
      'has a partial result in each block',
    ) +
    listed(grid.histograms.keys(), 'is updated atomically') +
    listed(grid.scratches.keys(), 'has a copy in each thread');
  return statementsIn([grid.loop])
    .filter(isLoop)
    .map((loop) => {
      const at = grid.dimensions.findIndex((it) => it.loop === loop);
      if (at < 0) return remark('serial', loop.location, 'this loop runs inside each thread of the GPU');
      const along = at < 2 ? `${'xy'[at]}, in blocks of ${at === 0 ? x : y} threads` : 'z, in blocks of 1 thread';
      return remark(
        'parallel',
        loop.location,
        `this loop runs on the GPU along ${along}${loop === grid.loop ? besides : ''}`,
      );
    });
}

class Planner {
  private readonly known: ReadonlyMap<Statement, Facts>;
  private readonly context: PassContext;

  constructor(root: Body, context: PassContext) {
    this.known = factsOf(root);
    this.context = context;
  }

  body(body: Body, outer: readonly For[], reschedule?: Rescheduler): GpuPlan {
    return body.map((s) => this.statement(s, outer, reschedule)).reduce(joined, nothing);
  }

  private statement(s: Statement, outer: readonly For[], reschedule?: Rescheduler): GpuPlan {
    if (!hasLoop([s])) return { ...nothing, body: [s] };
    if (s.kind === 'for') return this.counted(s, outer, reschedule);
    if (s.kind === 'while') return this.inOrder(s, uncounted, outer, reschedule);
    return this.around(s, outer, reschedule);
  }

  private around(s: Statement, outer: readonly For[], reschedule?: Rescheduler): GpuPlan {
    let all = nothing;
    const planned = mapBodies(s, (inner) => {
      const plan = this.body(inner, outer, reschedule);
      all = joined(all, plan);
      return plan.body;
    });
    return { ...all, body: [planned] };
  }

  /** The host runs the loop if it has a grid inside, and else one thread does. */
  private inOrder(loop: Statement, [why, help]: Obstacle, outer: readonly For[], reschedule?: Rescheduler): GpuPlan {
    const sample = sampler(this.context, outer);
    const inner = this.around(loop, loop.kind === 'for' ? [...outer, loop] : outer, reschedule);
    if (inner.grids.length === 0) {
      const work = sample(workOf([loop], this.context));
      const own = remark('serial', loop.location, `this loop runs on one thread of the GPU: ${why}`, help);
      const serial = [{ obstacle: remark('declined', loop.location, why, help), work }];
      const cost = launchCost + slowness * work;
      return { body: [loop], grids: [], serial, remarks: [own, ...inner.remarks], launches: 1, work, cost };
    }
    const trips = loop.kind === 'for' ? Math.max(1, sample(apply('sub', loop.end, loop.start))) : unknownTrips;
    const own = remark('serial', loop.location, `this loop runs on the host, and starts kernels: ${why}`, help);
    const [launches, work, cost] = [inner.launches, inner.work, inner.cost].map((it) => it * trips);
    return { ...inner, remarks: [own, ...inner.remarks], launches, work, cost };
  }

  private spread(grid: Grid, outer: readonly For[]): GpuPlan {
    const work = sampler(this.context, outer)(workOf([grid.loop], this.context));
    const time = (slowness * work * (grid.histograms.size > 0 ? contention : 1)) / Math.min(width, threadsOf(grid));
    const remarks = remarksOn(grid);
    return { body: [grid.loop], grids: [grid], serial: [], remarks, launches: 1, work, cost: launchCost + time };
  }

  private counted(loop: For, outer: readonly For[], reschedule?: Rescheduler): GpuPlan {
    const grid = gridOf(loop, outer, this.known, this.context);
    const spread = 'dimensions' in grid ? this.spread(grid, outer) : undefined;
    if (spread && !hasLoop(loop.body)) return spread;
    const other = reschedule?.(loop, outer);
    const scheduled = other && new Planner(other.code, this.context).body(other.code, outer);
    const isScheduled = scheduled !== undefined && scheduled.grids.length > 0;
    const obstacle: Obstacle = 'dimensions' in grid ? ['the loops inside it keep more threads busy', ''] : grid;
    const isWide = 'dimensions' in grid && threadsOf(grid) >= width && grid.histograms.size === 0;
    const inOrder =
      spread && isWide ? spread : this.inOrder(loop, obstacle, outer, isScheduled ? undefined : reschedule);
    const written = spread && (inOrder.grids.length === 0 || spread.cost <= inOrder.cost) ? spread : inOrder;
    if (!other || !isScheduled || (written.grids.length > 0 && scheduled.cost > scheduleSlack * written.cost))
      return written;
    return { ...scheduled, remarks: [...other.remarks, ...scheduled.remarks] };
  }
}

export const planGpu = (root: Body, context: PassContext, reschedule?: Rescheduler): GpuPlan =>
  new Planner(root, context).body(root, [], reschedule);
