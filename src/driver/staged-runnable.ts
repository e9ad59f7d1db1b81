/** Runs code on flat typed copies of the strings, plain arrays and arrays of rows among its inputs, and writes them back. */

import { typedArrayTag } from '../js/arrays.ts';
import type { Exit } from '../js/lower-region.ts';
import { hole, stagedLength, type Staging } from '../js/staged-arrays.ts';
import { resultSlots } from '../js/values.ts';
import type { Refusal } from '../runtime/executable.ts';
import type { Runnable } from './engine.ts';

/** How a version uses one of its arrays. Without a `shape`, the runtime takes it as it is. */
export interface ArrayUse {
  readonly position: number;
  readonly written: boolean;
  readonly shape: Staging['shape'] | undefined;
  readonly tag: string | undefined;
  readonly holey: boolean;
}

type Results = Float64Array | Refusal;

/** A longer copy is not kept for the next call. */
const keptLength = 1 << 20;
/** Copying an element in JavaScript takes about as long as moving this many bytes. */
const bytesPerElement = 16;

const rowsOf = (value: unknown, { shape }: ArrayUse) => (shape === 'rows' ? value : [value]) as number[][];

function copyText(copy: Uint16Array, text: string): void {
  // Node has a quicker way. Every platform that Polyloom runs on is little-endian.
  if (typeof Buffer === 'function') Buffer.from(copy.buffer).write(text, 'utf16le');
  else for (let at = 0; at < text.length; at++) copy[at] = text.charCodeAt(at);
}

function copyIn(copy: Float64Array, value: unknown, use: ArrayUse): void {
  if (typeof value === 'string') return copyText(copy as unknown as Uint16Array, value);
  let start = 0;
  for (const row of rowsOf(value, use)) {
    if (use.holey) for (let at = 0; at < row.length; at++) copy[start + at] = row[at] ?? hole;
    else copy.set(row, start);
    start += row.length;
  }
}

function copyOut(copy: Float64Array, value: unknown, use: ArrayUse): void {
  let start = 0;
  for (const row of rowsOf(value, use)) {
    if (use.tag) (row as unknown as Float64Array).set(copy.subarray(start, start + row.length));
    else copyToPlain(row, copy, start, use.holey);
    start += row.length;
  }
}

function copyToPlain(row: number[], copy: Float64Array, start: number, holey: boolean): void {
  for (let at = 0; at < row.length; at++) {
    const element = copy[start + at];
    if (holey && element === hole) continue;
    // Stored as a small integer, it leaves the array in the form that V8 is quickest with.
    row[at] = (element | 0) === element && element !== 0 ? element | 0 : element;
  }
}

/** The runtime sees only the copies, and so cannot tell when a row is also another row or another input. */
function overlapAmongRows(uses: readonly ArrayUse[], values: readonly unknown[]): Refusal | undefined {
  const stores = new Map<unknown, { start: number; end: number; use: ArrayUse }[]>();
  for (const use of uses) {
    for (const row of use.shape === 'text' ? [] : (rowsOf(values[use.position], use) as unknown[])) {
      const view = typedArrayTag(row) ? (row as Uint8Array) : undefined;
      // Two shared buffers may be the same memory.
      const store = !view ? row : view.buffer instanceof ArrayBuffer ? view.buffer : 'shared';
      const start = view?.byteOffset ?? 0;
      if (!stores.has(store)) stores.set(store, []);
      stores.get(store)?.push({ start, end: start + (view?.byteLength ?? 1), use });
    }
  }
  for (const parts of stores.values()) {
    let open: typeof parts = [];
    for (const part of parts.toSorted((a, b) => a.start - b.start)) {
      open = open.filter(({ end }) => end > part.start);
      const { use } = part;
      const other = open.find((it) => (it.use.written || use.written) && (it.use.shape || use.shape));
      if (other) return { reason: 'overlap', first: other.use.position, second: use.position };
      if (!open.some((it) => it.use === use && it.end >= part.end)) open.push(part);
    }
  }
  return undefined;
}

class StagedRunnable implements Runnable {
  copyBytes = 0;
  readonly target: Runnable['target'];
  private readonly inner: Runnable;
  private readonly uses: readonly ArrayUse[];
  private readonly staged: readonly ArrayUse[];
  private readonly exits: readonly Exit[];
  private readonly mayOverlap: boolean;
  private copies: (Float64Array | undefined)[] = [];

  constructor(inner: Runnable, uses: readonly ArrayUse[], exits: readonly Exit[]) {
    this.inner = inner;
    this.target = inner.target;
    this.uses = uses;
    this.staged = uses.filter(({ shape }) => shape);
    this.exits = exits;
    this.mayOverlap = uses.some(({ shape }) => shape === 'rows') && uses.some(({ written }) => written);
  }

  plan(values: readonly unknown[]): number {
    let elements = 0;
    for (const { position, shape, tag, written } of this.staged) {
      const length = stagedLength(values[position], shape);
      elements += written ? 2 * length : length;
      if (this.copies[position]?.length === length) continue;
      this.copies[position] = new (Reflect.get(globalThis, tag ?? 'Float64Array') as Float64ArrayConstructor)(length);
    }
    const work = this.inner.plan(this.withCopies(values));
    this.copyBytes = this.inner.copyBytes + elements * bytesPerElement;
    return work;
  }

  run(values: readonly unknown[], threads: number): Results {
    const given = this.withCopies(values);
    this.copies = this.copies.map((copy) => (copy && copy.length <= keptLength ? copy : undefined));
    return this.fill(values, given) ?? this.finish(values, given, this.inner.run(given, threads));
  }

  async runAsync(values: readonly unknown[], threads: number): Promise<Results> {
    const given = this.withCopies(values);
    // Another call may come in between.
    this.copies = [];
    return this.fill(values, given) ?? this.finish(values, given, await this.inner.runAsync(given, threads));
  }

  private withCopies(values: readonly unknown[]): unknown[] {
    return values.map((value, position) => this.copies[position] ?? value);
  }

  private fill(values: readonly unknown[], given: readonly unknown[]): Refusal | undefined {
    const overlap = this.mayOverlap ? overlapAmongRows(this.uses, values) : undefined;
    for (const use of overlap ? [] : this.staged)
      copyIn(given[use.position] as Float64Array, values[use.position], use);
    return overlap;
  }

  private finish(values: readonly unknown[], given: readonly unknown[], results: Results): Results {
    if (!(results instanceof Float64Array) || this.exits[results[resultSlots.exit] - 1]?.kind === 'bail')
      return results;
    for (const use of this.staged)
      if (use.written) copyOut(given[use.position] as Float64Array, values[use.position], use);
    return results;
  }
}

export const withStaging = (runnable: Runnable, uses: readonly ArrayUse[], exits: readonly Exit[]): Runnable =>
  uses.some(({ shape }) => shape) ? new StagedRunnable(runnable, uses, exits) : runnable;
