/**
 * Writes what one thread of a grid does. A reduction goes through a tree in each block, and the host combines the blocks'
 * results. A small histogram is counted in each block first.
 */

import { nowhere } from '../../core/diagnostics.ts';
import { range, signedRange } from '../../core/ranges.ts';
import { i32, index, type Buffer } from '../../core/types.ts';
import { takeNotedExit } from '../cold-chunks.ts';
import { allOf, apply, applyTo, constant, counter, integer, variable } from '../expressions.ts';
import type { GpuKernel, Triple } from '../gpu-kernel.ts';
import type { Body, Expr, For, Local, Statement, Variable } from '../ir.ts';
import { normalized } from '../polynomials.ts';
import { accumulatorType, combine, privatize, resize, startOf, type Reduction } from '../reductions.ts';
import { declare, exitsOf, mapBodies, mapStatements, readInto, when } from '../traversal.ts';
import { cellTypeOf, loadInto, recast, storeAt, type Cells } from './cells.ts';
import { blockOf, type Grid } from './grid.ts';

/** A kernel, and what the host does around it. */
export interface Draft extends Pick<GpuKernel, 'workgroupSize' | 'blocks' | 'threads' | 'body'> {
  /** How many blocks there are. */
  readonly counts: Triple<Expr>;
  readonly before: Body;
  readonly after: Body;
}

/** Where each block has results of its own, there are few blocks, and their threads go round. By dimensions of the grid. */
const blockLimits: readonly Triple<number>[] = [
  [256, 1, 1],
  [8, 32, 1],
  [4, 8, 8],
];
/** The most bins that a block counts for itself. */
const binLimit = 2048;

const location = nowhere;
const barrier: Statement = { kind: 'barrier', location };
const triple = <T>(make: (axis: number) => T): Triple<T> => [make(0), make(1), make(2)];
const product = (factors: readonly Expr[]) =>
  factors.reduce((a, b) => applyTo('smin', apply('mul', a, applyTo('smin', b, 2 ** 31)), 2 ** 31), integer(1));
const covering = (count: Expr, size: number) => applyTo('floorDiv', applyTo('add', count, size - 1), size);

function allocated(storage: 'frame' | 'workgroup', buffer: Buffer, length: number, body: Body): Body {
  return [{ kind: 'allocate', storage, buffer, length: integer(Math.max(1, length)), body, location }];
}

function repeated(name: string, start: Expr, end: Expr, fill: (at: Variable, body: Statement[]) => unknown): For {
  const [at, body] = [counter(name, start, end), []];
  fill(at, body);
  return { kind: 'for', variable: at, start, end, body, location };
}

const movedTo = (body: Body, from: Buffer, buffer: Buffer): Body =>
  mapStatements(body, (s) => ('buffer' in s && s.buffer === from ? { ...s, buffer } : s));

/** Each thread gets its own, and that of the last iteration is copied out. */
function withScratches({ scratches, dimensions }: Grid, given: Body): Body {
  const isLast = allOf(dimensions.map(({ loop }) => apply('eq', applyTo('add', loop.variable, 1), loop.end)));
  return [...scratches].reduce((body, [buffer, { start, end }]) => {
    const own = { ...buffer };
    const copy = repeated('element', start, end, (at, into) => into.push(storeAt(buffer, at, loadInto(into, own, at))));
    return allocated('frame', own, end.range.max, [...movedTo(body, buffer, own), when(isLast, [copy], location)]);
  }, given);
}

/** `offsets` say how far into each of the grid's loops the thread is. */
function iterationOf(grid: Grid, nest: Body, offsets: readonly Expr[]): Body {
  const visit = (body: Body, left: number): Body =>
    left === 0
      ? withScratches(grid, body)
      : body.map((s) => {
          if (s.kind !== 'for') return mapBodies(s, (inner) => (inner.length > 0 ? visit(inner, left) : inner));
          const at = grid.dimensions.findIndex(({ loop }) => loop.variable === s.variable);
          const position = normalized(apply('add', s.start, offsets[at]));
          const { min, max } = s.variable.range;
          const value = apply('within', position, integer(min), integer(max));
          const bound: Statement = { kind: 'let', variable: s.variable, value, location };
          return when(apply('slt', position, s.end), [bound, ...visit(s.body, left - 1)], s.location);
        });
  return visit(nest, grid.dimensions.length);
}

/** What is loaded from a histogram only goes back into it, so with 0 in its place a store has what is to be added. */
const withAtomics = (body: Body, buffer: Buffer, target: Buffer): Body =>
  mapStatements(body, (s) => {
    if ((s.kind !== 'load' && s.kind !== 'store') || s.buffer !== buffer) return s;
    if (s.kind === 'load') return { kind: 'let', variable: s.variable, value: constant(buffer.element, 0), location };
    const value = resize(s.value, target.element);
    const update: Statement = { kind: 'atomic', operation: 'add', buffer: target, index: s.index, value, location };
    return when(s.mask, [update], s.location);
  });

function countedInBlock(body: Body, buffer: Buffer, length: number, thread: Expr, size: number): Body {
  const bins: Buffer = { name: buffer.name, element: i32 };
  const rounds = Math.ceil(length / size);
  const forBins = (fill: (bin: Expr, into: Statement[]) => unknown) =>
    repeated('round', integer(0), integer(rounds), (round, into) =>
      fill(apply('add', applyTo('mul', round, size), thread), into),
    );
  const clear = forBins((bin, into) => into.push(storeAt(bins, bin, constant(i32, 0))));
  const merge = forBins((bin, into) => {
    const count = loadInto(into, bins, bin);
    const value = resize(count, buffer.element);
    const update: Statement = { kind: 'atomic', operation: 'add', buffer, index: bin, value, location };
    into.push(when(applyTo('ne', count, 0), [update], location));
  });
  return allocated('workgroup', bins, rounds * size, [
    clear,
    barrier,
    ...withAtomics(body, buffer, bins),
    barrier,
    merge,
  ]);
}

/**
 * A grid's only exits are cold. A thread that takes one drops its iteration, and a reduction tells the host, which then
 * takes the exit. `around` rewrites an iteration.
 */
function coldExitsOf(nest: For): { before: Body; reductions: Reduction[]; after: Body; around(body: Body): Body } {
  const labels = [...exitsOf([nest])];
  if (labels.length === 0) return { before: [], reductions: [], after: [], around: (body) => body };
  const local: Local = { name: 'exit', type: i32, range: signedRange(32) };
  const dropped = { name: 'dropped' };
  const noted = (s: Statement): Statement | Body => {
    if (s.kind !== 'exit' || !labels.includes(s.label)) return s;
    const body: Statement[] = [];
    const value = applyTo('smax', readInto(body, local, location), labels.indexOf(s.label) + 1);
    return [...body, { kind: 'assign', local, value, location }, { ...s, label: dropped }];
  };
  return {
    before: declare(local, constant(i32, 0), location),
    reductions: [{ local, operation: 'smax', web: new Set([local]), largestStep: labels.length, ordersZeros: false }],
    after: takeNotedExit(local, labels, location),
    around: (body) => [{ kind: 'block', label: dropped, body: mapStatements(body, noted), location }],
  };
}

export function draftOf(grid: Grid, cells: Cells, fastMath: boolean): Draft {
  const { dimensions, histograms } = grid;
  const cold = coldExitsOf(grid.loop);
  const reductions = [...grid.reductions, ...cold.reductions];
  const workgroupSize = blockOf(grid);
  const size = workgroupSize[0] * workgroupSize[1];
  const countsBins = [...histograms.values()].reduce((sum, length) => sum + length.range.max + size, 0) <= binLimit;
  const isLimited = reductions.length > 0 || (histograms.size > 0 && countsBins);
  const limits = blockLimits[Math.min(3, dimensions.length) - 1];

  const along = [dimensions.slice(0, 1), dimensions.slice(1, 2), dimensions.slice(2)];
  const extents = triple((axis) => product(along[axis].map(({ extent }) => extent)));
  const counts = triple((axis) => {
    const needed = covering(extents[axis], workgroupSize[axis]);
    return isLimited ? applyTo('smin', needed, limits[axis]) : needed;
  });
  const blocks = triple((axis) => counter(`block_${'xyz'[axis]}`, integer(0), counts[axis]));
  const threads = triple((axis) => variable(`thread_${'xyz'[axis]}`, index, range(0, workgroupSize[axis] - 1)));
  const spans = triple((axis) => limits[axis] * workgroupSize[axis]);
  const rounds = triple((axis) => (isLimited ? covering(extents[axis], spans[axis]) : integer(1)));
  const turns = triple((axis) => counter('round', integer(0), rounds[axis]));
  const ids = triple((axis) => {
    const own = apply('add', applyTo('mul', blocks[axis], workgroupSize[axis]), threads[axis]);
    return apply('add', applyTo('mul', turns[axis], spans[axis]), own);
  });
  // The last along z is not reduced, so a thread past the end fails that loop's test.
  let rest = ids[2];
  const inDepth = along[2].map(({ extent }, at) => {
    const [whole, divisor] = [rest, applyTo('smax', extent, 1)];
    rest = apply('floorDiv', whole, divisor);
    return at === along[2].length - 1 ? whole : apply('srem', whole, divisor);
  });
  const thread = apply('add', applyTo('mul', threads[1], workgroupSize[0]), threads[0]);
  const block = blocks.reduceRight<Expr>(
    (sum, it, axis) => apply('add', apply('mul', sum, counts[axis]), it),
    integer(0),
  );

  const fits = allOf(extents.map((it) => applyTo('sle', it, signedRange(32).max)));
  const before: Statement[] = [
    ...cold.before,
    { kind: 'assert', condition: allOf([grid.condition, fits]), site: -1, location: grid.loop.location },
  ];
  const after: Statement[] = [];
  let body = turns.reduce<Body>(
    (inner, turn, axis) => [
      { kind: 'for', variable: turn, start: integer(0), end: rounds[axis], body: inner, location },
    ],
    cold.around(iterationOf(grid, [grid.loop], [ids[0], ids[1], ...inDepth])),
  );
  for (const reduction of reductions) {
    const { local, operation } = reduction;
    const type = accumulatorType(reduction);
    const { partial, body: accumulating } = privatize(reduction, type, body, fastMath);
    const tree: Buffer = { name: local.name, element: cellTypeOf(partial) };
    const row = cells.take(tree.element, limits[0] * limits[1] * limits[2]);
    const all = [
      ...declare(partial, startOf(reduction, type, readInto(before, local, location)), location),
      ...accumulating,
    ];
    all.push(storeAt(tree, thread, recast(readInto(all, partial, location), tree.element)));
    for (let half = size / 2; half >= 1; half /= 2) {
      const step: Statement[] = [];
      const pair = [thread, applyTo('add', thread, half)].map((at) => loadInto(step, tree, at));
      all.push(
        barrier,
        when(applyTo('slt', thread, half), [...step, storeAt(tree, thread, apply(operation, ...pair))], location),
      );
    }
    const last: Statement[] = [];
    last.push(storeAt(row.buffer, row.at(block), loadInto(last, tree, thread)));
    body = allocated('workgroup', tree, size, [...all, when(applyTo('eq', thread, 0), last, location)]);
    after.push(
      repeated('block', integer(0), product(counts), (at, into) => {
        const result = recast(loadInto(into, row.buffer, row.at(at)), type);
        into.push({
          kind: 'assign',
          local,
          value: combine(reduction, readInto(into, local, location), [result]),
          location,
        });
      }),
    );
  }
  for (const [buffer, length] of histograms)
    body = countsBins
      ? countedInBlock(body, buffer, length.range.max, thread, size)
      : withAtomics(body, buffer, buffer);
  return { workgroupSize, blocks, threads, counts, before, body, after: [...after, ...cold.after] };
}

/** For statements that run in order. `after` gets the values of `outputs` from the kernel. */
export function serialDraftOf(
  statements: Body,
  outputs: readonly Variable[],
  assigned: Iterable<Local>,
  cells: Cells,
): Draft {
  const [before, first, last, after]: Statement[][] = [[], [], [], []];
  const passed = (value: Expr) => {
    const row = cells.take(cellTypeOf(value), 1);
    const at = row.at(integer(0));
    last.push(storeAt(row.buffer, at, recast(value, row.buffer.element)));
    return recast(loadInto(after, row.buffer, at), value.type);
  };
  for (const output of outputs) after.push({ kind: 'let', variable: output, value: passed(output), location });
  const locals = new Map(Array.from(assigned, (local) => [local, { ...local }]));
  for (const [local, own] of locals) {
    first.push(...declare(own, readInto(before, local, location), location));
    after.push({ kind: 'assign', local, value: passed(readInto(last, own, location)), location });
  }
  const renamed = mapStatements(statements, (s) =>
    'local' in s ? { ...s, local: locals.get(s.local) ?? s.local } : s,
  );
  const id = () => variable('id', index, range(0, 0));
  const counts = triple(() => integer(1));
  return {
    workgroupSize: [1, 1, 1],
    blocks: triple(id),
    threads: triple(id),
    counts,
    before,
    body: [...first, ...renamed, ...last],
    after,
  };
}
