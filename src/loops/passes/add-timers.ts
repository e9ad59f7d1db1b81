/**
 * Makes finished code count and time its loops, and keep track of its memory. It comes after all other passes, so it changes
 * none of their choices. A loop that is over quickly reads the clock only in some of its runs, and all are counted.
 */

import { nowhere } from '../../core/diagnostics.ts';
import { rangeOfType } from '../../core/ranges.ts';
import { f64, index, type Buffer } from '../../core/types.ts';
import { sampler, type PassContext } from '../context.ts';
import { workOf } from '../costs.ts';
import { always, apply, applyTo, constant, convert, counter, integer, substituter, variable } from '../expressions.ts';
import type { Body, Expr, For, Local, Statement } from '../ir.ts';
import { resize } from '../reductions.ts';
import { declare, exitsOf, isLoop, mapBodies, mapStatements, readInto, statementsIn, when } from '../traversal.ts';

/** The numbers that a thread keeps of each part. `start` is when it last began a timed run. */
export const partSlots = { runs: 0, nextTimed: 1, timedRuns: 2, time: 3, start: 4, count: 5 } as const;
/** And those that come before the parts, in bytes. */
export const threadSlots = { held: 0, peak: 1, count: 2 } as const;

/** A 'fork' is a parallel loop as its leader sees it, and its 'chunk' what each thread does of that. */
export interface TimedPart {
  readonly kind: 'whole' | 'loop' | 'fork' | 'chunk';
  readonly name: string;
  /** Its position in the list, or -1. */
  readonly parent: number;
  readonly slot: number;
  /** It goes on with a loop that an earlier part began, so its runs are no new calls. */
  readonly isRemainder: boolean;
}

export interface Timers {
  /** Each after its parent. */
  readonly parts: readonly TimedPart[];
  /** The slot of one on the heap holds its largest size. One in the frame has a fixed size. */
  readonly allocations: readonly { readonly name: string; readonly slot?: number; readonly bytes?: number }[];
  /** The slots of thread t start at `first + t * pitch`. */
  readonly first: number;
  readonly pitch: number;
  readonly threads: number;
}

export interface Naming {
  /** Loops of one name inside each other, such as the chunks and the lanes of one in the source, are one part. */
  loop(loop: Statement): string;
  allocation(allocation: Statement & { kind: 'allocate' }): string;
}

/** An inner loop with less work, some 150 ns, would feel even its count. */
const leastWork = 1000;
/** In milliseconds: about twice this passes in a part between two of its timed runs. The clock takes a five-hundredth of that. */
const [spacing, longestHalfGap] = [0.025, 127];
const partLimit = 200;
const slotsPerLine = 8;

const location = nowhere;
const float = (value: number) => constant(f64, value);

/** Reading the clock is a call, so vectors that an inner loop hands on past it would lose their registers. */
function carriesVectors(loop: Statement): boolean {
  const all = statementsIn([loop]);
  const own = new Set(all.flatMap((s) => (s.kind === 'declare' ? s.local : [])));
  return all.some((s) => s.kind === 'assign' && s.local.type.lanes > 1 && !own.has(s.local));
}

interface Place {
  readonly parent: number;
  readonly name: string | undefined;
  readonly outer: readonly For[];
  readonly thread: Expr | undefined;
  /** The names of the loops that are sure to have run before, inside the same parent. */
  readonly begun: readonly string[];
}

class Timing {
  readonly parts: TimedPart[] = [];
  readonly allocations: Timers['allocations'][number][] = [];
  slotCount: number = threadSlots.count;
  /** Known once all parts are. */
  readonly pitch = variable('pitch', index);
  private readonly results: Buffer;
  private readonly first: number;
  private readonly naming: Naming;
  private readonly context: PassContext;

  constructor(results: Buffer, first: number, naming: Naming, context: PassContext) {
    this.results = results;
    this.first = first;
    this.naming = naming;
    this.context = context;
  }

  access(slot: Expr, thread: Expr = integer(0)) {
    const at = apply('add', applyTo('add', slot, this.first), apply('mul', resize(thread, index), this.pitch));
    return { buffer: this.results, index: at, mask: always, site: -1, location };
  }

  /** `make` is given the place inside the part. */
  timed(kind: TimedPart['kind'], name: string, place: Place, make: (inside: Place) => Body): Body {
    const slot = (this.slotCount += partSlots.count) - partSlots.count;
    const parent =
      this.parts.push({ kind, name, parent: place.parent, slot, isRemainder: place.begun.includes(name) }) - 1;
    const { get, set } = this.slots(place);
    const before: Statement[] = [];
    const runs = get(before, slot + partSlots.runs);
    const isTimed = apply('fle', get(before, slot + partSlots.nextTimed), runs);
    const start: Statement[] = [];
    set(before, slot + partSlots.runs, applyTo('fadd', runs, 1));
    set(start, slot + partSlots.start, now(start));
    const stop = (): Statement => {
      const body: Statement[] = [];
      const elapsed = apply('fsub', now(body), get(body, slot + partSlots.start));
      const time = apply('fadd', get(body, slot + partSlots.time), elapsed);
      const count = applyTo('fadd', get(body, slot + partSlots.timedRuns), 1);
      // An odd gap does not keep meeting the same row of each strip.
      const half = apply(
        'floor',
        applyTo('fmin', apply('fdiv', applyTo('fmul', count, spacing), applyTo('fmax', time, 1e-9)), longestHalfGap),
      );
      set(body, slot + partSlots.time, time);
      set(body, slot + partSlots.timedRuns, count);
      set(body, slot + partSlots.nextTimed, apply('fadd', applyTo('fadd', runs, 1), applyTo('fmul', half, 2)));
      return when(isTimed, body, location);
    };
    const inner = make({ ...place, parent, name, begun: [] });
    const outside = exitsOf(inner);
    const stopping = mapStatements(inner, (s) =>
      s.kind === 'exit' && outside.has(s.label) && !s.label.isCold ? [stop(), s] : s,
    );
    return [...before, when(isTimed, start, location), ...stopping, stop()];
  }

  visit(body: Body, around: Place): Body {
    const begun = [...around.begun];
    return body.flatMap((s) => {
      const place = { ...around, begun: [...begun] };
      if (s.kind === 'allocate') return this.tracked(s, place);
      if (!isLoop(s)) return mapBodies(s, (inner) => this.visit(inner, place));
      const name = this.naming.loop(s);
      begun.push(name);
      const hasWork = () =>
        s.kind === 'while' || sampler(this.context, place.outer)(workOf([s], this.context)) >= leastWork;
      const isWorthIt = () => place.name === undefined || (!carriesVectors(s) && hasWork());
      const isPart = name !== place.name && this.parts.length < partLimit && isWorthIt();
      return isPart ? this.timed('loop', name, place, (inside) => this.loop(s, inside)) : this.loop(s, place);
    });
  }

  private loop(s: Statement, place: Place): Body {
    const within = (at: Place) => (s.kind === 'for' ? { ...at, outer: [...at.outer, s] } : at);
    if (s.kind !== 'for' || !s.thread || place.thread)
      return [mapBodies(s, (inner) => this.visit(inner, within(place)))];
    const name = place.name ?? '';
    return this.timed('fork', name, place, (fork) => [
      { ...s, body: this.timed('chunk', name, { ...within(fork), thread: s.thread }, (it) => this.visit(s.body, it)) },
    ]);
  }

  private tracked(s: Statement & { kind: 'allocate' }, place: Place): Body {
    const [name, size] = [this.naming.allocation(s), s.buffer.element.bits / 8];
    const inner = this.visit(s.body, place);
    if (s.storage !== 'heap') {
      this.allocations.push({ name, bytes: s.length.range.max * size });
      return [{ ...s, body: inner }];
    }
    const slot = this.slotCount++;
    this.allocations.push({ name, slot });
    const { get, set } = this.slots(place);
    const bytes = applyTo('fmul', convert('fromInteger', f64, s.length), size);
    const own: Local = { name: 'held', type: f64, range: rangeOfType(f64) };
    const take = declare(own, bytes, location);
    const held = apply('fadd', get(take, threadSlots.held), bytes);
    set(take, threadSlots.held, held);
    set(take, threadSlots.peak, apply('fmax', get(take, threadSlots.peak), held));
    set(take, slot, apply('fmax', get(take, slot), bytes));
    const give = (): Body => {
      const body: Statement[] = [];
      set(body, threadSlots.held, apply('fsub', get(body, threadSlots.held), readInto(body, own, location)));
      return [...body, { kind: 'assign', local: own, value: float(0), location }];
    };
    const freeing = mapStatements(inner, (it) => (it.kind === 'free' && it.buffer === s.buffer ? [...give(), it] : it));
    return [{ ...s, body: [...take, ...freeing, ...give()] }];
  }

  private slots({ thread }: Place) {
    return {
      get: (into: Statement[], slot: number): Expr => {
        const value = variable('count', f64);
        into.push({ kind: 'load', variable: value, ...this.access(integer(slot), thread) });
        return value;
      },
      set: (into: Statement[], slot: number, value: Expr) =>
        into.push({ kind: 'store', value, ...this.access(integer(slot), thread) }),
    };
  }
}

function now(into: Statement[]): Expr {
  const time = variable('now', f64);
  into.push({ kind: 'random', isClock: true, variable: time, location });
  return time;
}

/** The numbers go into `results` from the slot `first` on. A run that takes a cold exit leaves them unfinished. */
export function addTimers(
  root: Body,
  results: Buffer,
  first: number,
  naming: Naming,
  context: PassContext,
): { body: Body; timers: Timers } {
  const timing = new Timing(results, first, naming, context);
  const top = { parent: -1, name: undefined, outer: [], thread: undefined, begun: [] };
  const timed = timing.timed('whole', '', top, ({ parent }) => timing.visit(root, { ...top, parent }));
  const { parts, allocations, slotCount } = timing;
  const threads = parts.some(({ kind }) => kind === 'fork') ? Math.max(2, context.machine.threads) : 1;
  // No two threads write to one cache line.
  const pitch = slotCount + (threads > 1 ? slotsPerLine : 0);
  const end = integer(threads * pitch);
  const slot = counter('slot', integer(0), end);
  const clear: Statement = { kind: 'store', value: float(0), ...timing.access(slot) };
  const all: Body = [{ kind: 'for', variable: slot, start: integer(0), end, body: [clear], location }, ...timed];
  const withPitch = substituter(new Map([[timing.pitch, integer(pitch)]]));
  const body = mapStatements(all, (s) =>
    'index' in s && s.buffer === results ? { ...s, index: withPitch(s.index) } : s,
  );
  return { body, timers: { parts, allocations, first, pitch, threads } };
}

export const slotsOf = (timers: Timers | undefined): number => (timers ? timers.threads * timers.pitch : 0);
