/**
 * Accesses in terms of words. In storage, narrow elements share a word, which other threads may be writing to, so they
 * are stored by atomic operations. In a workgroup or a frame each has a word to itself.
 */

import { defined, type Location } from '../../core/diagnostics.ts';
import { rangeOfType } from '../../core/ranges.ts';
import { f32, i32, isBool, type Buffer, type Type } from '../../core/types.ts';
import { always, apply, applyTo, convert, isTrue, operationOf, variable } from '../../loops/expressions.ts';
import type { Atomic, Expr, Load, Statement, Store } from '../../loops/ir.ts';
import { when } from '../../loops/traversal.ts';
import { nativeAtomics, type Memory, type Update } from './shader.ts';
import type { Parts, Values } from './values.ts';
import { boolOfWord, choose, word, wordOfBool, zeroExtended } from './words.ts';

/** Where an element lies: in `bits` bits from the bit `shift` on, of the word `base + offset`. */
interface Place {
  readonly memory: Memory;
  readonly base: Expr;
  readonly offset: number;
  readonly shift: Expr;
  readonly bits: number;
}

/** Stores to parts of one word that are yet to be made. `mask` has their bits. */
interface Pending {
  readonly place: Place;
  readonly mask: Expr;
  readonly value: Expr;
  readonly location: Location;
}

const complement = (e: Expr) => applyTo('xor', e, -1);
const maskOf = ({ bits, shift }: Place) => apply('shl', word(2 ** bits - 1), shift);
const asType = (e: Expr, type: Type): Expr =>
  e.type === type ? e : isBool(e.type) ? wordOfBool(e) : isBool(type) ? boolOfWord(e) : convert('bitcast', type, e);

export class Memories {
  private readonly values: Values;
  private readonly memories = new Map<Buffer, Memory>();
  private readonly atomics = new Set<Memory>();
  private readonly updated: ReadonlySet<Buffer>;
  private pending: Pending[] = [];

  /** `updated` has the buffers that the kernel updates atomically. */
  constructor(values: Values, updated: ReadonlySet<Buffer>) {
    this.values = values;
    this.updated = updated;
  }

  /** The length is in elements. */
  declare(original: Buffer, details: Omit<Memory, 'buffer' | 'isAtomic'>): void {
    const { name, element } = original;
    const types = this.values.typesOf(element);
    const buffer = { name, element: types[0] === f32 && !this.updated.has(original) ? f32 : i32 };
    this.memories.set(original, { ...details, buffer, length: details.length * types.length, isAtomic: false });
  }

  all(): Map<Buffer, Memory> {
    return new Map(Array.from(this.memories.values(), (it) => [it.buffer, { ...it, isAtomic: this.atomics.has(it) }]));
  }

  private placesOf(buffer: Buffer, index: Expr): Place[] {
    const memory = defined(this.memories.get(buffer), buffer.name);
    const whole = { memory, base: index, offset: 0, shift: word(0), bits: 32 };
    const { bits, kind } = buffer.element;
    if (bits === 64 && kind === 'int')
      return [0, 1].map((offset) => ({ ...whole, base: applyTo('shl', index, 1), offset }));
    if (bits > 16 || memory.space !== 'storage') return [whole];
    const width = bits > 8 ? 16 : 8;
    const count = 32 / width;
    const hasOffset = operationOf(index) === 'add' && index.operands[1].kind === 'constant';
    const [start, past] =
      index.kind === 'constant' ? [word(0), index] : hasOffset ? index.operands : ([index, word(0)] as const);
    if (start.range.step < count || start.range.min < -(2 ** 31) || start.range.max >= 2 ** 31) {
      const shift = applyTo('mul', applyTo('and', index, count - 1), width);
      return [{ ...whole, base: applyTo('lshr', index, Math.log2(count)), shift, bits: width }];
    }
    const [offset, shift] = [Math.floor(past.range.min / count), word((past.range.min & (count - 1)) * width)];
    return [{ memory, base: applyTo('ashr', start, Math.log2(count)), offset, shift, bits: width }];
  }

  /** WGSL refuses a constant index that is out of range, even in code that never runs. */
  private wordAt({ memory, base, offset }: Place): { buffer: Buffer; index: Expr } {
    const index = applyTo('add', base, offset);
    const most = memory.space === 'storage' ? 2 ** 30 : memory.length - 1;
    return { buffer: memory.buffer, index: index.kind === 'constant' ? applyTo('umin', index, most) : index };
  }

  private read(place: Place, name: string, location: Location, known = rangeOfType(place.memory.buffer.element)): Expr {
    const loaded = variable(name, place.memory.buffer.element, known);
    this.values.body.push({ kind: 'load', variable: loaded, ...this.wordAt(place), mask: always, site: 0, location });
    return loaded;
  }

  private write(place: Place, value: Expr, location: Location): void {
    this.values.body.push({ kind: 'store', ...this.wordAt(place), value, mask: always, site: 0, location });
  }

  private change(place: Place, update: Pick<Update, 'operation' | 'value' | 'old' | 'location'>): void {
    this.atomics.add(place.memory);
    this.values.body.push({ kind: 'atomic', ...this.wordAt(place), ...update });
  }

  /** Makes the stores that were put off, or those of them that may touch the place. */
  flush(place?: Place): void {
    const isApart = (it: Pending) =>
      place !== undefined &&
      (it.place.memory !== place.memory ||
        (it.place.base === place.base &&
          (it.place.offset !== place.offset || apply('and', it.mask, maskOf(place)) === word(0))));
    const due = this.pending.filter((it) => !isApart(it));
    this.pending = this.pending.filter(isApart);
    for (const { place: at, mask, value, location } of due) {
      if (mask === word(-1)) {
        this.write(at, value, location);
        continue;
      }
      // Neither step undoes the work of a thread that stores the same value at the same time.
      this.change(at, { operation: 'and', value: apply('or', complement(mask), value), location });
      if (value !== word(0)) this.change(at, { operation: 'or', value, location });
    }
  }

  load({ variable: target, buffer, index, mask, location }: Load): Parts {
    const { values } = this;
    const types = values.typesOf(buffer.element);
    return this.placesOf(buffer, choose(values.one(mask), values.one(index), word(0))).map((place, at) => {
      this.flush(place);
      const known = place.memory.buffer.element === target.type ? target.range : undefined;
      const whole = this.read(place, target.name, location, known);
      return asType(place.bits === 32 ? whole : zeroExtended(apply('lshr', whole, place.shift), place.bits), types[at]);
    });
  }

  /** Neighbouring stores to one word become one, which needs nothing atomic if they fill it. */
  store(s: Store): void {
    const { values } = this;
    const { location } = s;
    const condition = values.one(s.mask);
    if (!isTrue(condition)) {
      this.flush();
      const body = values.nested(() => {
        this.store({ ...s, mask: always });
        this.flush();
      });
      return void values.body.push(when(condition, body, location));
    }
    const parts = values.of(s.value);
    return this.placesOf(s.buffer, values.one(s.index)).forEach((place, at) => {
      const stored = asType(parts[at], place.memory.buffer.element);
      if (place.bits === 32) return this.write(place, stored, location);
      this.flush(place);
      let [mask, value] = [maskOf(place), apply('shl', zeroExtended(stored, place.bits), place.shift)];
      const mate = this.pending.findIndex((it) => it.place.memory === place.memory && it.place.offset === place.offset);
      for (const other of mate < 0 ? [] : this.pending.splice(mate, 1))
        [mask, value] = [apply('or', mask, other.mask), apply('or', value, other.value)];
      return this.pending.push({ place, mask, value, location });
    });
  }

  update({ operation, buffer, index, value, location }: Atomic): void {
    const { values } = this;
    const { element } = buffer;
    const [place, high] = this.placesOf(buffer, values.one(index));
    if (high) values.refuse(`it updates ${buffer.name} atomically, and GPUs have no atomic operations on 64 bits`);
    this.flush();
    const given = values.one(value);
    const isShared = place.memory.space !== 'frame';
    // A sum may carry out of an element that has a word to itself, since only the low bits count.
    const wraps = element.kind === 'int' && place.bits === 32 && ['add', 'sub', 'and', 'or', 'xor'].includes(operation);
    if (isShared && (wraps || (element === i32 && nativeAtomics.some((it) => it === operation)))) {
      const operand = asType(given, i32);
      const negated = { operation: 'add', value: apply('sub', word(0), operand) } as const;
      return this.change(place, { ...(operation === 'sub' ? negated : { operation, value: operand }), location });
    }
    const old = variable('old', i32);
    const before = isShared ? old : this.read(place, 'old', location);
    const mine = place.bits === 32 ? before : apply('lshr', before, place.shift);
    let after = mine;
    const needed: readonly Statement[] = values.nested(() => {
      after = asType(values.operate(operation, element, element, [[asType(mine, given.type)], [given]])[0], i32);
    });
    if (needed.length > 0) values.refuse(`${operation} cannot update ${buffer.name} atomically`);
    if (!isShared) return this.write(place, after, location);
    const others = apply('and', old, complement(maskOf(place)));
    const merged = apply('or', others, apply('shl', zeroExtended(after, place.bits), place.shift));
    return this.change(place, { operation, value: merged, old, location });
  }
}
