/** Lays out and allocates the buffers of funcs, and slides windows over those that are stored further out than computed. */

import type { Location } from '../../core/diagnostics.ts';
import { range, rangeOfType } from '../../core/ranges.ts';
import { bool, index, type Buffer } from '../../core/types.ts';
import {
  allOf,
  always,
  apply,
  applyTo,
  integer,
  never,
  substituter,
  variable,
  variableFinder,
} from '../../loops/expressions.ts';
import type { Body, Expr, Local, Statement, Variable } from '../../loops/ir.ts';
import { difference, expressionOf, sumOf, sumOfConstant } from '../../loops/polynomials.ts';
import { declare, readInto, when } from '../../loops/traversal.ts';
import type { BoundImage, Box, Interval } from '../binding.ts';
import { isPure, type FuncDefinition } from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import type { Region } from './bounds.ts';
import type { Frame, Realization, Scope } from './frames.ts';
import { atMost, extentOf, least, rangeOfInterval } from './intervals.ts';
import { samePlace } from './places.ts';

/** Buffers whose size is bounded lie in the frame, which costs nothing at run time: one at the root, one in a loop, all. */
const [rootFrameBytes, innerFrameBytes, totalFrameBytes] = [64 << 10, 1 << 20, 8 << 20];
const lineBytes = 64;
const tooLong = 2 ** 31;

/** Rows that lie about a power of two apart would compete for the same sets of the cache, and seem to alias. */
function paddedRow(bytes: number): number {
  const nearest = Math.round(bytes / 1024) * 1024;
  if (nearest === 0 || Math.abs(bytes - nearest) >= 2 * lineBytes) return bytes;
  return nearest + (nearest < 4096 ? 3 : 5) * lineBytes;
}

export interface Allocation extends Realization {
  /** Those that can be given back early. */
  readonly onHeap: readonly Buffer[];
  readonly description: string;
  around(body: Body): Body;
}

interface Move {
  /** Runs first in each iteration. */
  readonly advance: Body;
  /** What is new in this iteration, or else its last point. */
  readonly fresh: Interval;
  readonly hasFresh: Expr;
}

export interface Window extends Move {
  readonly allocation: Allocation;
  readonly dimension: number;
}

export const imageRealization = (images: readonly BoundImage[], box: Box): Realization => ({
  box,
  elementAt(coordinates, component) {
    const { buffer, offset, mins, strides } = images[component];
    const sum = coordinates.reduce(
      (all, it, at) => all.plus(difference(it, mins[at]).times(sumOf(strides[at]))),
      sumOf(offset),
    );
    return { buffer, index: expressionOf(sum) };
  },
});

export class Storage {
  readonly lengths = new Map<Buffer, Expr>();
  private readonly failure: Body;
  private readonly isGpu: boolean;
  private frameBytes = 0;
  private readonly moves: { frame: Frame; outer: Frame; wanted: Interval; move: Move }[] = [];
  /** For where each window's fresh part starts, where the whole window does. */
  private readonly starts = new Map<Variable, Expr>();
  private readonly whole = substituter(this.starts);

  constructor(failure: Body, isGpu: boolean) {
    this.failure = failure;
    this.isGpu = isGpu;
  }

  /** The most points that the interval ever has. */
  mostPoints(interval: Interval): number {
    return Math.max(1, atMost(this.whole(extentOf(interval))));
  }

  /** Nothing is allocated unless `isUsed`. */
  allocate(
    func: FuncDefinition,
    box: Box,
    isUsed: Expr,
    where: Scope | 'root',
    fold?: { dimension: number; size: number },
  ): Allocation {
    const isRoot = where === 'root';
    const isInKernel = where === 'block' || where === 'thread';
    const { storageOrder, alignments } = func.schedule;
    const { location } = func.stages[0].site;
    const bytes = Math.max(...func.types.map(({ element }) => element.bits / 8));
    const hasRows = box.length > 1 && !isInKernel;
    const multipleOf = (dimension: number, most: number) =>
      alignments.get(dimension) ??
      (dimension === storageOrder[0] && hasRows && most * bytes > lineBytes ? 16 / bytes : 1);
    const sizes = box.map((interval, dimension) => {
      if (dimension === fold?.dimension) return fold.size;
      // At the root there is no loop counter to cancel.
      const most = isRoot ? Math.max(1, extentOf(interval).range.max) : this.mostPoints(interval);
      const size = Math.ceil(most / multipleOf(dimension, most)) * multipleOf(dimension, most);
      return dimension === storageOrder[0] && !alignments.has(dimension) && hasRows
        ? paddedRow(size * bytes) / bytes
        : size;
    });
    const total = sizes.reduce((a, b) => a * b, bytes * func.types.length);
    const fits = total <= (isRoot ? rootFrameBytes : innerFrameBytes) && this.frameBytes + total <= totalFrameBytes;
    const inFrame = this.isGpu ? isInKernel : fits;
    const storage = where === 'block' ? 'workgroup' : inFrame ? 'frame' : 'heap';
    if (inFrame) this.frameBytes += total;

    const strides: Expr[] = [];
    let length: Expr = integer(1);
    for (const dimension of storageOrder) {
      const multiple = multipleOf(dimension, sizes[dimension]);
      const exact = applyTo(
        'mul',
        applyTo('floorDiv', applyTo('add', extentOf(box[dimension]), multiple - 1), multiple),
        multiple,
      );
      const size =
        inFrame || dimension === fold?.dimension
          ? integer(sizes[dimension])
          : applyTo('smin', applyTo('smax', exact, 1), tooLong);
      strides[dimension] = length;
      length = applyTo('smin', apply('mul', length, size), tooLong);
    }
    const buffers = func.types.map(({ element }, at) => ({
      name: func.types.length > 1 ? `${func.name}${at}` : func.name,
      element,
    }));
    for (const buffer of buffers) this.lengths.set(buffer, length);
    const offsetOf = (coordinate: Expr, dimension: number) =>
      dimension === fold?.dimension
        ? sumOf(applyTo('and', coordinate, fold.size - 1))
        : difference(coordinate, box[dimension].min);
    return {
      box,
      onHeap: inFrame ? [] : buffers,
      description: inFrame
        ? `${sizes.join(' × ') || 1} elements${isInKernel ? ` for each ${where}` : ''}`
        : `on the ${this.isGpu ? 'device' : 'heap'}`,
      elementAt: (coordinates, component) => ({
        buffer: buffers[component],
        index: expressionOf(
          coordinates.reduce((sum, it, at) => sum.plus(offsetOf(it, at).times(sumOf(strides[at]))), sumOfConstant(0)),
        ),
      }),
      around: (body) =>
        inFrame || this.isGpu
          ? buffers.reduce<Body>(
              (inner, buffer) => [{ kind: 'allocate', storage, buffer, length, body: inner, location }],
              body,
            )
          : this.onHeap(buffers, apply('select', isUsed, length, integer(0)), body, location),
    };
  }

  private onHeap(buffers: readonly Buffer[], length: Expr, body: Body, location: Location): Body {
    const local: Local = { name: 'allocated', type: bool, range: rangeOfType(bool) };
    const allocated = buffers.reduce<Body>(
      (inner, buffer) => [
        { kind: 'allocate', storage: 'heap', isUncleared: true, buffer, length, body: inner, location },
      ],
      [...body, { kind: 'assign', local, value: always, location }],
    );
    const result = [...declare(local, never, location), ...allocated];
    result.push(when(apply('not', readInto(result, local, location)), this.failure, location));
    return result;
  }

  /**
   * Keeps a func's values from one iteration of the loops around `frame` to the next, as far out as its store level, for
   * as long as those loops are serial and move its region along one dimension only.
   *
   * Two locals say which part of that dimension is held. Testing them in each iteration needs no proof that the region
   * moves forwards: wherever it does not, it is simply computed afresh.
   */
  slide(func: FuncDefinition, { stages, storage: box }: Region, frame: Frame, isUsed: Expr): Window | undefined {
    const { store, folds, bounds, storageOrder } = func.schedule;
    if (!store || store.kind === 'inline') return undefined;
    let [outer, dimension]: [Frame, number | undefined] = [frame, undefined];
    const canSlide = (at: number) => !bounds.has(at) && func.stages.every((stage) => isPure(func, stage, at));
    while (
      outer.parent?.parent &&
      outer.isSerial &&
      !(store.kind === 'loop' && outer.place && samePlace(outer.place, store))
    ) {
      const { variables } = outer;
      const changes = variableFinder((it) => variables.includes(it));
      // What is computed may move within storage that stands still, as when an update scatters over all of it.
      const moves = (at: number) => [box, ...stages].some((it) => changes(it[at].min) || changes(it[at].max));
      const moving = [...box.keys()].filter((at) => at !== dimension && moves(at));
      if (moving.length > (dimension === undefined ? 1 : 0) || !moving.every(canSlide)) break;
      [outer, dimension] = [outer.parent, dimension ?? moving[0]];
    }
    dimension ??= [...box.keys()].find(canSlide);
    if (outer === frame || dimension === undefined) return undefined;

    const wanted = box[dimension];
    const stored = outer.regions().get(func)?.storage as Box;
    const all = stored[dimension];
    const window = this.mostPoints(wanted);
    const asked = folds.get(dimension);
    if (asked && asked.factor < this.whole(extentOf(wanted)).range.min) {
      const { name } = func.variables[dimension];
      throw new PipelineError(
        func.name,
        `${name} is folded to ${asked.factor}, and ${window} values of it are needed at once`,
        `fold it by at least ${window}`,
        asked.site,
      );
    }
    const size = 2 ** Math.ceil(Math.log2(Math.max(window, asked?.factor ?? 1)));
    // Lanes would have to wrap around one by one in a folded row.
    const isShortRow = dimension === storageOrder[0] && !asked && this.mostPoints(all) <= 1 << 14;
    const fold = size < this.mostPoints(all) && !isShortRow ? { dimension, size } : undefined;
    const allocation = this.allocate(func, box.with(dimension, all), isUsed, outer.scope, fold);

    outer.wrappers.push((body) => allocation.around(body));
    // Funcs that move alike share their locals, so that their loops have the same bounds and can be merged.
    const alike = this.moves.find(
      (it) => it.frame === frame && it.outer === outer && it.wanted.min === wanted.min && it.wanted.max === wanted.max,
    );
    const move = alike ? { ...alike.move, advance: [] } : this.move(wanted, frame, outer, func.stages[0].site.location);
    if (!alike) this.moves.push({ frame, outer, wanted, move });
    return { allocation: { ...allocation, box }, dimension, ...move };
  }

  private move(wanted: Interval, frame: Frame, outer: Frame, location: Location): Move {
    const known = rangeOfInterval(wanted);
    const [first, past] = ['first', 'past'].map((name): Local => ({
      name,
      type: index,
      range: range(known.min, known.max + 1),
    }));
    const nothing = integer(known.min);
    outer.wrappers.push((body) => [...declare(first, nothing, location), ...declare(past, nothing, location), ...body]);
    const advance: Statement[] = [];
    const [from, to] = [readInto(advance, first, location), readInto(advance, past, location)];
    const start = variable('fresh', index, past.range);
    const end = applyTo('add', wanted.max, 1);
    const continues = allOf([apply('sle', from, wanted.min), apply('sle', wanted.min, to)]);
    advance.push(
      { kind: 'let', variable: start, value: apply('select', continues, to, wanted.min), location },
      { kind: 'assign', local: first, value: wanted.min, location },
      { kind: 'assign', local: past, value: apply('smax', start, end), location },
    );
    const min = variable('fresh', index, known);
    advance.push({ kind: 'let', variable: min, value: least(start, wanted.max), location });
    this.starts.set(min, this.whole(wanted.min));
    frame.variables.push(min);
    return { advance, fresh: { min, max: wanted.max }, hasFresh: apply('slt', start, end) };
  }
}
