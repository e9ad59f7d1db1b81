/**
 * Lowers what arrays need besides their elements: tests with a cold path, the tables beside a copy, and room for the arrays
 * that the region makes. Each place that makes arrays has a buffer. It is used again for the next one, unless they are kept,
 * and then they lie end to end.
 */

import type { AnyNode } from 'acorn';
import { remark, type Remark } from '../core/diagnostics.ts';
import { range, type Range } from '../core/ranges.ts';
import { bool, index, type Buffer } from '../core/types.ts';
import type { Value } from '../ssa/ir.ts';
import { holdsIntegers } from './arrays.ts';
import type { Environment } from './environment.ts';
import { lesson, type InputTopic } from './lessons.ts';
import { storeShared, type Memory } from './shared-memory.ts';
import { anyStagedLength } from './specialization.ts';
import { stagedLengthLimit, type StoreRole } from './staged-arrays.ts';
import { tags, type ArrayValue, type JsValue, type Numbers, type Primitive } from './values.ts';

/** A cold path. What the region did is undone, and its original statements run. A `throw` needs no reason. */
export interface Bail {
  readonly kind: 'bail';
  readonly reason: Remark | undefined;
  /** A version that knows this would not have come here. */
  readonly lesson?: string;
  /** Nor would one in which the buffer at this position is longer. */
  readonly enlarges?: number;
}

/** A cold path that undoes nothing: JavaScript goes on at this arm of the region's resumption. */
export interface Handover {
  readonly kind: 'arm';
  readonly arm: number;
}

/** What would mend a failed test. */
type Remedy =
  | { readonly topic: InputTopic; readonly of: ArrayValue }
  | { readonly enlarges: ArrayValue }
  | { readonly disproves: 'strays' | 'mixed' };

/** The slots of the table `top`. */
const top = { count: 0, used: 1 } as const;

export class Storage {
  readonly written = new Set<Buffer>();
  /** Also where nothing comes to use the element. */
  readonly loaded = new Set<Buffer>();
  /** The paths of the places that have made an array, in the order of lowering. */
  readonly made: string[] = [];
  readonly bail: (exit: Bail | Handover) => void;
  private readonly numbers: Numbers;
  private readonly environment: Environment;

  /** `bail` ends the current block. */
  constructor(numbers: Numbers, environment: Environment, bail: (exit: Bail | Handover) => void) {
    this.numbers = numbers;
    this.environment = environment;
    this.bail = bail;
  }

  /** Goes on where the condition holds. Otherwise it is a cold path. */
  require(condition: Value, node: AnyNode, what: string, help = '', remedy?: Remedy): void {
    const { environment } = this;
    const { state, table, lessons } = environment;
    const [yes, no] = state.branch(condition);
    const message = () => `${environment.quote(node)} ${what}`;
    if (yes.length === 0) {
      if (remedy && 'topic' in remedy) lessons.learn(remedy.topic, table.pathOf(remedy.of));
      if (remedy && 'disproves' in remedy) lessons.learn(remedy.disproves, '');
      throw environment.decline(node, message(), help);
    }
    if (state.join(no)) {
      const reason = remark('declined', environment.locate(node), message(), help);
      if (!remedy) this.bail({ kind: 'bail', reason });
      else if ('disproves' in remedy) this.bail({ kind: 'bail', reason, lesson: lesson(remedy.disproves, '') });
      else if ('topic' in remedy)
        this.bail({ kind: 'bail', reason, lesson: lesson(remedy.topic, table.pathOf(remedy.of)) });
      else this.bail({ kind: 'bail', reason, enlarges: remedy.enlarges.position });
    }
    state.join(yes);
  }

  /** Whether it is a number that can be an index or a length. */
  isCount({ number, tag }: Primitive, least = this.numbers.float(0)): Value {
    const { numbers } = this;
    const { builder } = numbers;
    return [
      builder.apply('eq', tag, numbers.integer(tags.number)),
      builder.apply('feq', builder.apply('ftrunc', number), number),
      builder.apply('fle', least, number),
    ].reduce((all, next) => builder.apply('and', all, next));
  }

  /** An access that is in range by construction. */
  read(array: ArrayValue, at: Value, known: Range = anyStagedLength, mask?: Value): Value {
    const { builder } = this.numbers;
    const { buffer } = array;
    this.loaded.add(buffer);
    const operands = [builder.convert('toInteger', index, at), mask ?? builder.fn.constant(bool, 1)];
    const element = builder.append({ kind: 'load', buffer, site: -1 }, buffer.element, operands, known);
    return this.numbers.fromElement(element, array.array);
  }

  write(array: ArrayValue, at: Value, number: Value, site = -1): void {
    const { builder } = this.numbers;
    const element = this.numbers.toElement(number, array.array);
    if (array.isShared) {
      const { current } = this.environment;
      // Which NaN it is would show in the other views.
      if (element.type.kind === 'float')
        this.require(builder.apply('feq', number, number), current.node, 'stores NaN in shared memory');
      const memory = this.memoryOf(array);
      this.written.add(memory.units.buffer);
      return storeShared(this.numbers, memory, array.array, at, element, site);
    }
    const operands = [builder.convert('toInteger', index, at), element];
    builder.append({ kind: 'store', buffer: array.buffer, site }, bool, operands);
    this.written.add(array.buffer);
  }

  memoryOf(array: ArrayValue): Memory {
    const { table, current } = this.environment;
    const memory = table.memoryOf(array);
    if (memory) return memory;
    throw this.environment.decline(
      current.node,
      'one of several views on a buffer is empty',
      'pass a separate array for it',
    );
  }

  table({ position }: ArrayValue, role: StoreRole): ArrayValue {
    return this.environment.table.store(position, role);
  }

  /** Where an element lies in its buffer. */
  place({ offset }: ArrayValue, key: Value): Value {
    return offset ? this.numbers.builder.apply('fadd', offset, key) : key;
  }

  repeat(start: Value, end: Value, body: (at: Value) => void): void {
    const { numbers } = this;
    const { state } = this.environment;
    const counter = { name: 'at' };
    state.variables.set(counter, numbers.number(start));
    const close = state.enterLoop([counter], numbers.builder.location);
    const { number } = state.get(counter) as Primitive;
    const [yes, no] = state.branch(numbers.builder.apply('flt', number, end));
    if (state.join(yes)) {
      body(number);
      state.variables.set(counter, numbers.number(numbers.builder.apply('fadd', number, numbers.float(1))));
    }
    close();
    state.join(no);
    state.variables.delete(counter);
  }

  lengthOf(array: ArrayValue): Value {
    return array.staging?.grows
      ? this.read(this.table(array, 'lengths'), array.id ?? this.numbers.float(0))
      : array.length;
  }

  /** Of an array that grows, whose length is `before`. New elements hold anything. */
  resize(array: ArrayValue, before: Value, length: Value, node: AnyNode): void {
    this.extend(array, before, length, node);
    this.write(this.table(array, 'lengths'), array.id ?? this.numbers.float(0), length);
  }

  /** Makes the room for that, without noting the length. */
  extend(array: ArrayValue, before: Value, length: Value, node: AnyNode): void {
    const { numbers } = this;
    const end = this.place(array, length);
    this.needRoom(this.environment.table.whole(array), end, node);
    if (!array.staging?.kept) return;
    const [tops, slot] = [this.table(array, 'top'), numbers.float(top.used)];
    const isLast = numbers.builder.apply('feq', this.place(array, before), this.read(tops, slot));
    this.require(isLast, node, 'is made longer after the next one was begun', 'fill one at a time');
    this.write(tops, slot, end);
  }

  /** An empty run at the end of a buffer that is kept. */
  startRun(all: ArrayValue): ArrayValue {
    const { numbers } = this;
    return { ...all, offset: this.read(this.table(all, 'top'), numbers.float(top.used)), length: numbers.float(0) };
  }

  /** Gives a run of a buffer that is kept a number, by which it can be stored and leave the region. */
  register(row: ArrayValue, node: AnyNode): ArrayValue {
    const { numbers } = this;
    const [tops, starts] = [this.table(row, 'top'), this.table(row, 'starts')];
    const id = this.read(tops, numbers.float(top.count));
    const count = numbers.builder.apply('fadd', id, numbers.float(1));
    this.needRoom(starts, count, node);
    this.write(tops, numbers.float(top.count), count);
    this.write(starts, id, row.offset as Value);
    this.write(this.table(row, 'lengths'), id, row.length);
    return { ...row, id };
  }

  makeHoles(array: ArrayValue, start: Value, end: Value): void {
    const { numbers } = this;
    if (!array.staging?.tagged) this.environment.lessons.learn('tagged', this.environment.table.pathOf(array));
    this.repeat(start, end, (at) => {
      this.write(this.table(array, 'tags'), this.place(array, at), numbers.float(tags.untouched));
      if (array.array.name === 'f64')
        this.write(array, this.place(array, at), numbers.float(holdsIntegers(array.array) ? 0 : NaN));
    });
  }

  /** Room for a new array, whose elements hold anything. With `keys`, it stands for an object. */
  allocate(
    node: AnyNode,
    tag: string | undefined,
    length: Value,
    { keys, site }: { readonly keys?: readonly string[]; readonly site?: string } = {},
  ): ArrayValue {
    const { numbers, environment } = this;
    const all = environment.table.local(site ?? environment.siteOf(node.end), tag, keys);
    if (!all.staging?.kept) {
      this.made.push(environment.table.pathOf(all));
      this.needRoom(all, length, node);
      if (all.staging?.grows) this.write(this.table(all, 'lengths'), numbers.float(0), length);
      return { ...all, length };
    }
    const row = { ...this.startRun(all), length };
    const used = this.place(row, length);
    this.needRoom(all, used, node);
    this.write(this.table(all, 'top'), numbers.float(top.used), used);
    return this.register(row, node);
  }

  /** An array, or the object or string that it stands for. */
  asMade(row: ArrayValue): JsValue {
    return row.staging?.keys ? { kind: 'record', row } : row.staging?.isText ? { kind: 'built', row } : row;
  }

  /** The row or object with this number, which exists. */
  member(all: ArrayValue, id: Value): JsValue {
    const width = this.environment.table.widthOf(all);
    const offset = width ? this.numbers.builder.apply('fmul', id, width) : this.read(this.table(all, 'starts'), id);
    return this.asMade({ ...all, id, offset, length: width ?? this.read(this.table(all, 'lengths'), id) });
  }

  /** Of a ragged array with gaps. */
  hasRow(all: ArrayValue, id: Value): Value {
    const length = this.read(this.table(all, 'lengths'), id, range(-1, stagedLengthLimit));
    return this.numbers.builder.apply('fle', this.numbers.float(0), length);
  }

  private needRoom(all: ArrayValue, length: Value, node: AnyNode): void {
    const { reserved } = this.environment.table;
    if (length.kind === 'constant' && length.range.max <= stagedLengthLimit)
      return void reserved.set(all.position, Math.max(reserved.get(all.position) ?? 0, length.range.max));
    const fits = this.numbers.builder.apply('fle', length, all.length);
    this.require(fits, node, `makes more than ${stagedLengthLimit} elements`, '', { enlarges: all });
  }
}
