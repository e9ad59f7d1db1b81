/**
 * Cuts the outermost independent loop of each nest into chunks for the threads. A reduction gets one partial result for
 * each chunk, and a histogram or a scratch array one copy for each thread. How many chunks there are is decided when the
 * loop starts.
 */

import { nowhere, remark, type Location } from '../../core/diagnostics.ts';
import { range, rangeOfType } from '../../core/ranges.ts';
import { bool, f64, i32, i64, index, isBool, type Buffer } from '../../core/types.ts';
import { chunkLimit, chunksFor, cut } from '../chunks.ts';
import { deferColdExits } from '../cold-chunks.ts';
import { sampler, type PassContext } from '../context.ts';
import { workOf } from '../costs.ts';
import { accessesIn, analyzeDependences, describeDependence } from '../dependence.ts';
import {
  allOf,
  always,
  apply,
  applyTo,
  convert,
  counter,
  integer,
  never,
  operationOf,
  variable,
  variableFinder,
} from '../expressions.ts';
import { factsOf, type Facts } from '../facts.ts';
import type { Interval } from '../footprints.ts';
import type { Body, Expr, For, Local, Statement, Variable } from '../ir.ts';
import { difference, expressionOf, sumOf } from '../polynomials.ts';
import { accumulatorType, combine, privatize, resize, startOf, type Reduction } from '../reductions.ts';
import { scratchOf, type Scratch } from '../scratch.ts';
import {
  declare,
  duplicate,
  expressionsOf,
  isLoop,
  mapBodies,
  mapStatements,
  readInto,
  statementsIn,
  when,
} from '../traversal.ts';
import { dependenceHelp, reductionsOrObstacle, uncounted, type Obstacle } from './plan-vectors.ts';

/** Less work than this, some 30 microseconds, does not repay waking another thread. */
const leastWork = 200_000;
export const threadLimit = 64;
/** The threads' copies of an array are this many elements apart, so that no two threads share a cache line. */
const copyPadding = 64;

/** A scheduler has weighed the cost of a fork, and knows when the threads are still awake from the last one. */
const leastWorkOf = (loop: For) => (loop.schedule ? leastWork / 4 : leastWork);

/** Iterations are independent where the condition holds, once each thread has its own copy of these arrays. */
interface Independence {
  readonly condition: Expr;
  readonly histograms: ReadonlySet<Buffer>;
  readonly scratches: ReadonlyMap<Buffer, Scratch>;
  readonly lengths: ReadonlyMap<Buffer, Expr>;
}

export function independenceOf(
  loop: For,
  known: ReadonlyMap<Statement, Facts>,
  context: PassContext,
): Independence | Obstacle {
  const lengths = new Map(context.lengths);
  for (const s of known.keys()) if (s.kind === 'allocate') lengths.set(s.buffer, s.length);
  const histograms = new Set<Buffer>();
  const scratches = new Map<Buffer, Scratch>();
  let verdict = analyzeDependences(loop, known, context, {});
  while (!verdict.independent) {
    const { buffer } = verdict.earlier;
    const length = lengths.get(buffer);
    const scratch = length && scratchOf(loop, known.get(loop)?.loops ?? [], buffer, length, context);
    if (scratch) scratches.set(buffer, scratch);
    else if (length && isHistogram(buffer, loop.body)) histograms.add(buffer);
    else return [describeDependence(verdict, context), dependenceHelp];
    verdict = analyzeDependences(loop, known, context, { ignored: new Set([...histograms, ...scratches.keys()]) });
  }
  const condition = allOf([verdict.condition, ...Array.from(scratches.values(), (it) => it.condition)]);
  return { condition, histograms, scratches, lengths };
}

export function parallelize(root: Body, context: PassContext): Body {
  const known = factsOf(root);
  const note = (loop: Statement, [message, help]: Obstacle) =>
    context.remarks.push(remark('serial', loop.location, `this loop runs on one thread: ${message}`, help));

  function attempt(loop: For, nested: boolean): Body | Obstacle {
    const { threads } = context;
    if (!threads) return ['the option `threads` is 1', ''];
    const found = reductionsOrObstacle(loop, context);
    if (!('reductions' in found)) return found;
    const work = workOf([loop], context);
    const likely = sampler(context, known.get(loop)?.loops)(work);
    if (!context.eager && !loop.schedule && (work.range.max < leastWork || (nested && likely < leastWork / 2)))
      return ['it has too little work to share', ''];
    const independence = independenceOf(loop, known, context);
    if (!('condition' in independence)) return independence;
    const { histograms, scratches } = independence;
    const copies = [...histograms, ...scratches.keys()]
      .map((buffer) => `; each has its own copy of \`${buffer.name}\``)
      .join('');
    const small = likely < leastWorkOf(loop) && !context.eager ? ', in calls with more work than this one' : '';
    context.remarks.push(remark('parallel', loop.location, `this loop is shared among threads${small}${copies}`));
    return split(loop, { ...independence, threads, work, reductions: found.reductions }, context);
  }

  const visit = (body: Body, nested: boolean, inVector: boolean): Body =>
    body.flatMap((s) => {
      if (!isLoop(s)) return mapBodies(s, (inner) => visit(inner, nested, inVector));
      if (inVector) return s;
      if (s.kind === 'for' && s.schedule && !s.schedule.chunking)
        return mapBodies(s, (inner) => visit(inner, true, s.plan !== undefined));
      const result = s.kind === 'for' ? attempt(s, nested) : uncounted;
      if (typeof result[0] !== 'string') return result as Body;
      note(s, result as Obstacle);
      return mapBodies(s, (inner) => visit(inner, true, s.kind === 'for' && s.plan !== undefined));
    });
  return visit(root, false, false);
}

/** Whether integers are only ever added to the buffer's elements, which wrap, so that the order cannot matter. */
function isHistogram(buffer: Buffer, body: Body): boolean {
  const accesses = accessesIn(body).filter((access) => access.buffer === buffer);
  const counts = new Set(accesses.flatMap((access) => (access.kind === 'load' ? access.variable : [])));
  const usesCount = variableFinder((it) => counts.has(it));
  const isIncrement = (store: Statement, at: number): boolean => {
    const load = accesses[at - 1];
    if (store.kind !== 'store' || load?.kind !== 'load' || load.index !== store.index || usesCount(store.index))
      return false;
    const unwrap = (e: Expr): Expr => {
      const isResize =
        ['trunc', 'sext', 'zext'].includes(operationOf(e) ?? '') && e.operands[0].type.bits >= buffer.element.bits;
      return isResize ? unwrap(e.operands[0]) : e;
    };
    const counted = sumOf(unwrap(store.value)).filter((term) => term.factors.some(usesCount)).terms;
    return (
      counted.length === 1 &&
      counted[0].coefficient === 1n &&
      counted[0].factors.length === 1 &&
      unwrap(counted[0].factors[0]) === load.variable
    );
  };
  // A load inside the same loops as its store, and with no other access to the buffer between them.
  const loopsOf = (access: Statement) =>
    statementsIn(body).filter((s) => isLoop(s) && statementsIn(s.body).includes(access)).length;
  const stores = new Set<Statement>(
    accesses.filter((access, at) => isIncrement(access, at) && loopsOf(access) === loopsOf(accesses[at - 1])),
  );
  return (
    buffer.element.kind === 'int' &&
    accesses.every((access) => access.kind === 'load' || stores.has(access)) &&
    statementsIn(body).every((s) => stores.has(s) || !expressionsOf(s).some(usesCount))
  );
}

interface Sharing extends Independence {
  readonly threads: Variable;
  readonly work: Expr;
  readonly reductions: readonly Reduction[];
}

const access = (buffer: Buffer, at: Expr, location: Location) => ({
  buffer,
  index: at,
  mask: always,
  site: -1,
  location,
});

function loadInto(body: Statement[], buffer: Buffer, at: Expr, location: Location): Variable {
  const value = variable(buffer.name, buffer.element);
  body.push({ kind: 'load', variable: value, ...access(buffer, at, location) });
  return value;
}

function split(loop: For, sharing: Sharing, context: PassContext): Body {
  const { threads, work, condition, reductions, histograms, scratches, lengths } = sharing;
  const { location } = loop;
  const count = applyTo('smax', expressionOf(difference(loop.end, loop.start)), 0);
  const lengthOf = (buffer: Buffer) => scratches.get(buffer)?.filled.end ?? (lengths.get(buffer) as Expr);
  const owned = [...histograms, ...scratches.keys()];
  const copied = owned.reduce<Expr>((sum, buffer) => apply('add', sum, lengthOf(buffer)), integer(0));
  const threshold = applyTo(
    'fadd',
    applyTo('fmul', convert('fromInteger', f64, apply('mul', copied, threads)), 12),
    leastWorkOf(loop),
  );
  const pays = context.eager ? always : apply('fle', threshold, work);
  const chunking = loop.schedule?.chunking ?? 'dynamic';
  const most = context.eager ? integer(3) : chunksFor(chunking, work, threads);
  const isShared = apply('and', pays, condition);
  const wanted = apply('select', isShared, most, integer(1));
  const { count: chunks, bounds } = cut(chunking, count, wanted, loop.plan?.lanes ?? 1);
  const chunk = counter('chunk', integer(0), chunks);
  const thread = variable('thread', index, range(0, threadLimit - 1));
  const [start, past] = bounds(chunk).map((offset) => apply('add', loop.start, offset));
  const end = apply('smin', past, loop.end);

  const before: Statement[] = [];
  const [prologue, epilogue, after]: Statement[][] = [[], [], []];
  const partials: Buffer[] = [];
  let { body } = loop;
  for (const reduction of reductions) {
    const type = accumulatorType(reduction);
    const buffer = {
      name: `${reduction.local.name}Partials`,
      element: type === index ? i64 : isBool(type) ? i32 : type,
    };
    const own = privatize(reduction, type, body, context.fastMath);
    body = own.body;
    partials.push(buffer);
    prologue.push(
      ...declare(own.partial, startOf(reduction, type, readInto(before, reduction.local, location)), location),
    );
    const result = readInto(epilogue, own.partial, location);
    epilogue.push({ kind: 'store', value: resize(result, buffer.element), ...access(buffer, chunk, location) });
    const each = counter('chunk', integer(0), chunks);
    const merge: Statement[] = [];
    const partial = resize(loadInto(merge, buffer, each, location), type);
    const value = combine(reduction, readInto(merge, reduction.local, location), [partial]);
    merge.push({ kind: 'assign', local: reduction.local, value, location });
    after.push({ kind: 'for', variable: each, start: integer(0), end: chunks, body: merge, location });
  }

  const scratch = new Map<Buffer, Expr>();
  body = mapStatements(body, (s) => {
    if (s.kind !== 'allocate' || s.storage !== 'frame') return s;
    scratch.set(s.buffer, applyTo('add', s.length, copyPadding));
    return s.body;
  });
  body = mapStatements(body, (s) => {
    const pitch = (s.kind === 'load' || s.kind === 'store') && scratch.get(s.buffer);
    return pitch ? { ...s, index: apply('add', apply('mul', thread, pitch), s.index) } : s;
  });

  const copies = new Map(owned.map((buffer) => [buffer, { ...buffer, name: `${buffer.name}Copies` }]));
  const pitchOf = (buffer: Buffer) => applyTo('add', applyTo('smax', lengthOf(buffer), 0), copyPadding);
  body = mapStatements(body, (s) => {
    const buffer = (s.kind === 'load' || s.kind === 'store') && copies.get(s.buffer);
    return buffer ? { ...s, buffer, index: apply('add', apply('mul', thread, pitchOf(s.buffer)), s.index) } : s;
  });
  for (const [buffer, copy] of copies) {
    const filled = scratches.get(buffer)?.filled;
    if (!filled) after.push(mergeCopies(buffer, copy, lengthOf(buffer), pitchOf(buffer), threads, nowhere));
    else {
      const hasLast = apply('and', apply('slt', start, end), apply('eq', end, loop.end));
      epilogue.push(when(hasLast, [copyBack(buffer, copy, filled, apply('mul', thread, pitchOf(buffer)))], location));
    }
  }

  const part: For = { ...loop, start, end, body };
  const parallel: For = {
    kind: 'for',
    variable: chunk,
    start: integer(0),
    end: chunks,
    thread,
    body: [...prologue, part, ...epilogue],
    location,
  };
  const cold = deferColdExits(parallel, chunkLimit);
  const allocate = (storage: 'frame' | 'heap', inner: Body, buffer: Buffer, length: Expr): Body => [
    { kind: 'allocate', storage, buffer, length, body: inner, location },
  ];
  const shared = [
    ...partials.map((buffer) => [buffer, integer(chunkLimit)] as const),
    ...Array.from(scratch, ([buffer, pitch]) => [buffer, applyTo('mul', pitch, context.machine.threads)] as const),
  ].reduce<Body>(
    (inner, [buffer, length]) => allocate('frame', inner, buffer, length),
    [...before, ...cold.loop, ...after],
  );
  if (copies.size === 0) return [...cold.before, ...shared, ...cold.after];
  const done: Local = { name: 'shared', type: bool, range: rangeOfType(bool) };
  const attempt = [...copies].reduce<Body>(
    (inner, [buffer, copy]) => allocate('heap', inner, copy, apply('mul', pitchOf(buffer), threads)),
    [...shared, { kind: 'assign', local: done, value: always, location }],
  );
  const result = [...cold.before, ...declare(done, never, location), when(isShared, attempt, location), ...cold.after];
  result.push(when(apply('not', readInto(result, done, location)), duplicate([loop]), location));
  return result;
}

/** Only the elements that were counted are touched, since of an ordinary array no others need be in memory. */
function mergeCopies(
  buffer: Buffer,
  copy: Buffer,
  length: Expr,
  pitch: Expr,
  threads: Expr,
  location: Location,
): Statement {
  const [thread, bin] = [counter('thread', integer(0), threads), counter('bin', integer(0), length)];
  const [body, update]: Statement[][] = [[], []];
  const counted = loadInto(body, copy, apply('add', apply('mul', thread, pitch), bin), location);
  const value = apply('add', loadInto(update, buffer, bin, location), counted);
  body.push(
    when(applyTo('ne', counted, 0), [...update, { kind: 'store', value, ...access(buffer, bin, location) }], location),
  );
  const bins: For = { kind: 'for', variable: bin, start: integer(0), end: length, body, location };
  return { kind: 'for', variable: thread, start: integer(0), end: threads, body: [bins], location };
}

function copyBack(buffer: Buffer, copy: Buffer, { start, end }: Interval, offset: Expr): Statement {
  const position = counter('element', start, end);
  const body: Statement[] = [];
  const value = loadInto(body, copy, apply('add', offset, position), nowhere);
  body.push({ kind: 'store', value, ...access(buffer, position, nowhere) });
  return { kind: 'for', variable: position, start, end, body, location: nowhere };
}
