/**
 * Fuses the loops over threads of all the stages in a block. Each outermost one is a phase, which every thread of the
 * block runs for its own points. A phase with more points than the block has threads goes round several times.
 */

import { range } from '../../core/ranges.ts';
import { index, type Buffer } from '../../core/types.ts';
import { allOf, apply, applyTo, counter, integer, variable } from '../../loops/expressions.ts';
import type { Triple } from '../../loops/gpu-kernel.ts';
import type { Body, Expr, For, Statement, Variable } from '../../loops/ir.ts';
import { difference, expressionOf, normalized } from '../../loops/polynomials.ts';
import { bodiesOf, duplicate, mapBodies, statementsIn } from '../../loops/traversal.ts';
import type { Role } from '../lower/grid.ts';
import { guarded } from '../lower/guards.ts';

/** A block of fewer threads than this takes the size of a larger stage in it, up to what every device allows. */
const [fewThreads, safeThreads] = [32, 256];

export type GridLoop = For & {
  readonly schedule: { readonly grid: NonNullable<NonNullable<For['schedule']>['grid']> };
};

export const isOver = (role: Role, s: Statement): s is GridLoop => s.kind === 'for' && s.schedule?.grid?.role === role;

const outermost = (role: Role, body: Body): GridLoop[] =>
  body.flatMap((s) => (isOver(role, s) ? s : bodiesOf(s).flatMap((inner) => outermost(role, inner))));

/** One loop of each depth, innermost first. Others of the same depth are copies of it. */
export function nestOf(role: Role, loop: GridLoop): GridLoop[] {
  const inner = outermost(role, loop.body).map((it) => nestOf(role, it));
  return [...inner.reduce((a, b) => (b.length > a.length ? b : a), []), loop];
}

/** Replaces the loops of a role by one iteration of each. `positions` count from 0, and are innermost first. */
export function atPositions(role: Role, body: Body, positions: readonly Expr[], isExact = false): Body {
  return body.flatMap((s) => {
    if (!isOver(role, s)) return mapBodies(s, (inner) => atPositions(role, inner, positions, isExact));
    const position = positions[positions.length - 1];
    const variables = new Map([[s.variable, normalized(apply('add', s.start, position))]]);
    const inner = atPositions(role, duplicate(s.body, { variables }), positions.slice(0, -1), isExact);
    return isExact
      ? inner
      : guarded(apply('slt', position, expressionOf(difference(s.end, s.start))), inner, s.location);
  });
}

export const phasesIn = (body: Body): GridLoop[] => outermost('thread', body);

export const mapPhases = (body: Body, map: (phase: GridLoop) => Statement | Body): Body =>
  body.flatMap((s) => (isOver('thread', s) ? map(s) : mapBodies(s, (inner) => mapPhases(inner, map))));

const sizesOf = (phase: GridLoop) => nestOf('thread', phase).map(({ schedule }) => schedule.grid.most);
const product = (sizes: readonly number[]) => sizes.reduce((a, b) => a * b, 1);

/** That of the stage which the kernel is for. */
function workgroupSizeOf(body: Body): Triple<number> {
  const own = new Set<Buffer>(statementsIn(body).flatMap((s) => (s.kind === 'allocate' ? s.buffer : [])));
  const writesOut = (phase: GridLoop) =>
    statementsIn(phase.body).some((s) => (s.kind === 'store' || s.kind === 'atomic') && !own.has(s.buffer));
  const largest = (phases: readonly GridLoop[]) =>
    phases.map(sizesOf).reduce((a, b) => (product(b) > product(a) ? b : a), [1]);
  const [main, any] = [largest(phasesIn(body).filter(writesOut)), largest(phasesIn(body))];
  const [x, y = 1, z = 1] = product(main) >= fewThreads || product(any) <= product(main) ? main : atMostSafe(any);
  return [x, y, z];
}

const atMostSafe = (sizes: readonly number[]) =>
  product(sizes) <= safeThreads && sizes.length < 3 ? sizes : [Math.min(safeThreads, product(sizes))];

function bodyOf(phase: GridLoop, threads: readonly Expr[], size: Triple<number>): Body {
  const { location } = phase;
  const sizes = sizesOf(phase);
  if (sizes.every((it, at) => it <= size[at])) {
    const isFirst = allOf(threads.slice(sizes.length).map((it) => applyTo('eq', it, 0)));
    return guarded(isFirst, atPositions('thread', [phase], threads.slice(0, sizes.length)), location);
  }
  const own = threads.reduceRight((all, it, at) => apply('add', applyTo('mul', all, size[at]), it));
  const [start, end] = [integer(0), integer(Math.ceil(product(sizes) / product(size)))];
  const round = counter('round', start, end);
  let rest = apply('add', applyTo('mul', round, product(size)), own);
  const positions = sizes.map((it, at) => {
    const position = at === sizes.length - 1 ? rest : applyTo('srem', rest, it);
    rest = applyTo('floorDiv', rest, it);
    return position;
  });
  return [{ kind: 'for', variable: round, start, end, body: atPositions('thread', [phase], positions), location }];
}

export interface Fused {
  readonly workgroupSize: Triple<number>;
  readonly threads: Triple<Variable>;
  /** Each phase still stands in a loop over threads, which only marks it. */
  readonly body: Body;
}

export function fuseThreads(body: Body): Fused {
  const workgroupSize = workgroupSizeOf(body);
  const [x, y, z] = workgroupSize.map((size, at) => variable(`thread_${'xyz'[at]}`, index, range(0, size - 1)));
  const values = [x, y, z].map((it, at) => (workgroupSize[at] > 1 ? it : integer(0)));
  const fused = mapPhases(body, (phase) => ({ ...phase, body: bodyOf(phase, values, workgroupSize) }));
  return { workgroupSize, threads: [x, y, z], body: fused };
}
