/** Lowers accesses to the elements of arrays, and to the members of arrays of rows and of objects. */

import type { AnyNode } from 'acorn';
import type { Location } from '../core/diagnostics.ts';
import { intersection, isEmpty, range } from '../core/ranges.ts';
import { bool, index } from '../core/types.ts';
import { ControlFlow } from '../ssa/control-flow.ts';
import type { Block, Value } from '../ssa/ir.ts';
import { RangeAnalysis } from '../ssa/range-analysis.ts';
import { arrayKindWithTag, holdsIntegers, type PlainNumbers } from './arrays.ts';
import { Unlikely } from './cold-arms.ts';
import type { Environment } from './environment.ts';
import { StartAgain } from './lessons.ts';
import type { Storage } from './lower-storage.ts';
import { reachBeforeStart } from './properties.ts';
import { loadShared } from './shared-memory.ts';
import { farTopics } from './staged-arrays.ts';
import { excerpt } from './supported.ts';
import {
  describe,
  tags,
  type ArrayValue,
  type JsValue,
  type Numbers,
  type Primitive,
  type RowsValue,
} from './values.ts';
import type { Variants } from './variants.ts';

/** An access to an array. */
export interface Site {
  readonly location: Location;
  readonly text: () => string;
}

/** A plain array stays one of integers if what it is given passes their range by no more than this, as a count does. */
const slack = 2 ** 24;

export class ElementLowering {
  readonly sites = new Map<number, Site>();
  private readonly numbers: Numbers;
  private readonly environment: Environment;
  private readonly storage: Storage;
  private readonly variants: Variants;
  /** The positions of the inputs whose rows have been read so far. */
  private readonly readRows = new Set<number>();
  /** What is stored in the plain arrays that are taken to hold integers. */
  private readonly wholeStores: { array: ArrayValue; number: Value; block: Block }[] = [];

  constructor(numbers: Numbers, environment: Environment, storage: Storage, variants: Variants) {
    this.numbers = numbers;
    this.environment = environment;
    this.storage = storage;
    this.variants = variants;
  }

  load(array: ArrayValue, key: Primitive, node: AnyNode): JsValue {
    const { numbers, storage } = this;
    const { builder } = numbers;
    const { present, site } = this.locate(storage.lengthOf(array), key, node);
    const { buffer, contents, staging } = array;
    if (array.array.plain && staging?.shape !== 'local' && present.range.min !== 1)
      this.requireNoProperty(array, key, node);
    const at = storage.place(array, key.number);
    const { name, values } = array.array;
    const isWhole = holdsIntegers(array.array);
    const known = contents ? intersection(contents, values) : isWhole && name === 'f64' ? values : undefined;
    storage.loaded.add(buffer);
    const position = builder.convert('toInteger', index, at);
    const element = array.isShared
      ? loadShared(numbers, storage.memoryOf(array), array.array, at, present, site)
      : builder.append({ kind: 'load', buffer, site }, buffer.element, [position, present], known);
    const held = numbers.fromElement(element, array.array);
    const primitive = (isThere: Value, tag: Value): Primitive => ({
      kind: 'primitive',
      number: builder.apply('select', isThere, held, numbers.float(NaN)),
      tag: builder.apply('select', isThere, tag, numbers.integer(tags.undefined)),
      single: array.array.name === 'f32',
    });
    if (!staging?.tagged) return primitive(present, numbers.integer(tags.number));
    const stored = storage.read(storage.table(array, 'tags'), at, range(0, tags.reference), present);
    const tag = builder.apply(
      'select',
      present,
      builder.convert('toInteger', index, stored),
      numbers.integer(tags.undefined),
    );
    const is = (name: keyof typeof tags) => builder.apply('eq', tag, numbers.integer(tags[name]));
    if (staging.foreign) storage.require(builder.apply('not', is('foreign')), node, 'was there before the loop');
    if (isWhole && staging.holds === undefined && !this.environment.lessons.knows('mixed', '')) {
      const isUsual = builder.apply('or', is('number'), builder.apply('not', present));
      storage.require(isUsual, node, 'is not a number', '', { disproves: 'mixed' });
      return primitive(present, numbers.integer(tags.number));
    }
    const hasNumber = builder.apply('or', builder.apply('sle', tag, numbers.integer(tags.boolean)), is('null'));
    // Among doubles, a hole and `undefined` are there as NaN.
    const isConverted = !isWhole && staging.holds === undefined;
    const isPrimitive = builder.apply('sle', tag, numbers.integer(tags.null));
    const seen = builder.apply('smin', tag, numbers.integer(tags.null));
    const value = primitive(
      isConverted ? present : hasNumber,
      builder.apply('select', isPrimitive, seen, numbers.integer(tags.undefined)),
    );
    if (staging.holds === undefined) return value;
    const id = builder.apply('select', is('reference'), held, numbers.float(0));
    const { table } = this.environment;
    return this.variants.memberOr(
      is('reference'),
      table.pathOf(table.at(staging.holds) as RowsValue | ArrayValue),
      id,
      value,
    );
  }

  store(array: ArrayValue, key: Primitive, value: JsValue, node: AnyNode): void {
    const { storage, environment } = this;
    const { state } = environment;
    if (array.array.plain) return this.storeInPlain(array, key, value, node);
    const { present, site } = this.locate(array.length, key, node);
    const [yes, no] = state.branch(present);
    storage.written.add(array.buffer);
    if (state.join(yes)) storage.write(array, storage.place(array, key.number), (value as Primitive).number, site);
    state.join([...state.leave(), ...no]);
  }

  /** An assignment to `length`. */
  setLength(array: ArrayValue, length: Primitive, node: AnyNode): void {
    const { storage } = this;
    this.letGrow(array, node);
    const before = storage.lengthOf(array);
    const isShorter = this.numbers.builder.apply('fle', length.number, before);
    storage.require(storage.isCount(length), node, 'is given no length');
    if (!array.staging?.tagged) storage.require(isShorter, node, 'leaves holes', '', { topic: 'tagged', of: array });
    storage.resize(array, before, length.number, node);
    if (array.staging?.tagged) storage.makeHoles(array, before, length.number);
  }

  letGrow(array: ArrayValue, node: AnyNode): void {
    const { environment } = this;
    this.checkWritable(array, node);
    if (array.staging?.depth)
      throw environment.decline(
        node,
        `${environment.quote(node)} changes the length of a row`,
        'give it its length first',
      );
    environment.lessons.learn('grows', environment.table.pathOf(array));
  }

  row(rows: RowsValue, key: Primitive, node: AnyNode): JsValue {
    const { storage, numbers } = this;
    const { all, counts } = rows;
    const place = this.placeOfRow(rows, key, node);
    this.readRows.add(all.position);
    if (counts.length > 1) return { ...rows, id: place, counts: counts.slice(1) };
    const id = all.staging?.ordered ? storage.read(storage.table(all, 'order'), place) : place;
    if (all.staging?.shape !== 'ragged' || !all.staging.gaps) return storage.member(all, id);
    const path = this.environment.table.pathOf(all);
    return this.variants.memberOr(storage.hasRow(all, id), path, id, numbers.constant(undefined));
  }

  /** Its own rows may change places. To hold anything else, an array has to be taken element by element. */
  setRow(rows: RowsValue, key: Primitive, value: JsValue, node: AnyNode): void {
    const { storage, environment } = this;
    const { all } = rows;
    const row = value.kind === 'record' ? value.row : value;
    const path = environment.table.pathOf(all);
    this.variants.miss(value);
    if (all.staging?.depth !== 1 || row.kind !== 'array' || row.position !== all.position || !row.id) {
      // Taken so, the rows that are there could not be read. This is likely to fill a cache.
      const isRead = this.readRows.has(all.position) && all.staging?.gaps;
      if (!rows.id && !isRead) environment.lessons.learn('flat', path);
      const declined = environment.decline(
        node,
        `an assignment to ${environment.quote(node)} cannot be compiled`,
        'assign its elements',
      );
      throw isRead ? new Unlikely(declined.remark, declined.message, declined.remark.help) : declined;
    }
    environment.lessons.learn('ordered', path);
    this.checkWritable(all, node);
    storage.write(storage.table(all, 'order'), this.placeOfRow(rows, key, node), row.id);
  }

  /** Whether the key is one of the first `length`. It is assumed to be, unless that has been found to fail. */
  locate(length: Value, key: Primitive, node: AnyNode): { present: Value; site: number } {
    const { numbers, environment } = this;
    const { builder } = numbers;
    const { code } = environment.current;
    const site = environment.siteOf(node.end);
    const location = (builder.location = environment.locate(node));
    const text = () => excerpt(code.source, node.type === 'ForOfStatement' ? node.right : node);
    this.sites.set(site, { location, text });
    const present = builder.apply('and', this.storage.isCount(key), builder.apply('flt', key.number, length));
    const { lessons } = environment;
    if (!lessons.guarded.has(site)) builder.append({ kind: 'assert', site }, bool, [present]);
    else if (!lessons.hopeful.has(site) || lessons.knows('strays', '')) return { present, site };
    else this.storage.require(present, node, 'is out of range', '', { disproves: 'strays' });
    return { present: builder.fn.constant(bool, 1), site };
  }

  /** Once the function is whole, starts again if a plain array that was taken to hold integers is given other numbers. */
  checkWholeStores(): void {
    if (this.wholeStores.length === 0) return;
    const { table, lessons } = this.environment;
    const flow = new ControlFlow(this.numbers.builder.fn);
    const [ranges, reached] = [new RangeAnalysis(flow), new Set(flow.order)];
    const learnt = this.wholeStores.filter(({ array, number, block }) => {
      const given = reached.has(block) ? ranges.at(number, block) : undefined;
      if (!given || isEmpty(given)) return false;
      const fits = ({ min, max } = array.array.values) => given.min >= min - slack && given.max <= max + slack;
      const isWhole = given.step >= 1 && !given.negativeZero;
      if (isWhole && fits()) return false;
      const holds = (numbers: PlainNumbers) => isWhole && fits(arrayKindWithTag(undefined, numbers).values);
      const topic = array.array.name === 'i32' && holds('u32') ? 'unsigned' : holds('wide') ? 'wide' : 'fractional';
      return lessons.note(topic, table.pathOf(array));
    });
    if (learnt.length > 0) throw new StartAgain();
  }

  /** Any other key may name a property of a plain array, which its copy does not have. */
  private requireNoProperty(array: ArrayValue, key: Primitive, node: AnyNode): void {
    const { storage, numbers, environment } = this;
    const { builder } = numbers;
    const { shape, clear } = array.staging ?? {};
    const far = clear
      ? builder.apply('floor', builder.apply('fmul', array.length, numbers.float(clear)))
      : numbers.float(0);
    const least = builder.apply('fsub', numbers.float(-reachBeforeStart), far);
    const topic = farTopics.find((it) => !environment.lessons.knows(it, environment.table.pathOf(array)));
    const remedy = shape === 'flat' && topic ? { topic, of: array } : undefined;
    storage.require(
      storage.isCount(key, least),
      node,
      'may be a property of a plain array',
      'test the index first',
      remedy,
    );
  }

  private placeOfRow({ counts: [count], id }: RowsValue, key: Primitive, node: AnyNode): Value {
    const { builder } = this.numbers;
    this.storage.require(this.locate(count, key, node).present, node, 'is a row that does not exist');
    // The number may leave the region, or be compared.
    const at = builder.apply('fadd', key.number, this.numbers.float(0));
    return id ? builder.apply('fadd', builder.apply('fmul', id, count), at) : at;
  }

  private checkWritable({ staging }: ArrayValue, node: AnyNode): void {
    if (staging && !staging.locked) return;
    const message = `${this.environment.quote(node)} is in a plain array that is frozen, sealed or too long to copy`;
    throw this.environment.decline(node, message, 'use a typed array', true);
  }

  private storeInPlain(array: ArrayValue, key: Primitive, value: JsValue, node: AnyNode): void {
    const { numbers, storage } = this;
    const { builder } = numbers;
    this.checkWritable(array, node);
    const item = value.kind === 'primitive' ? value : this.reference(array, value, node);
    const isNumber = numbers.hasTag(item, 'number');
    if (!array.staging?.tagged)
      storage.require(isNumber, node, 'is given something other than a number', '', { topic: 'tagged', of: array });
    if (holdsIntegers(array.array) && value.kind === 'primitive') {
      const { min, max } = array.array.values;
      const { number } = value;
      this.wholeStores.push({ array, number, block: builder.block });
      const fits = builder.apply(
        'and',
        builder.apply('fle', numbers.float(min), number),
        builder.apply('fle', number, numbers.float(max)),
      );
      const holds = array.staging?.tagged ? builder.apply('or', fits, builder.apply('not', isNumber)) : fits;
      const topic = array.array.name === 'f64' ? 'fractional' : 'wide';
      storage.require(holds, node, 'is given too large an integer', '', { topic, of: array });
    }
    const site = this.makePresent(array, key, node);
    const at = storage.place(array, key.number);
    storage.write(array, at, item.number, site);
    if (array.staging?.tagged) storage.write(storage.table(array, 'tags'), at, numbers.fromInteger(item.tag).number);
  }

  /** What stands for a row or an object as an element of another array, which can hold the members of one input. */
  private reference(array: ArrayValue, value: JsValue, node: AnyNode): Primitive {
    const { environment } = this;
    const { table, lessons } = environment;
    const row = 'row' in value ? value.row : value;
    this.variants.miss(value);
    if (row.kind === 'literal') lessons.learnAll('stored', row.sites);
    if (row.kind === 'array' && row.staging?.shape === 'local' && !row.offset) lessons.learn('kept', table.pathOf(row));
    if (row.kind === 'array' && row.id) {
      if (array.staging?.holds === undefined) lessons.learn('holds', table.pathOf(array), table.pathOf(row));
      if (table.at(array.staging?.holds as string) === table.at(table.pathOf(row)))
        return { kind: 'primitive', number: row.id, tag: this.numbers.integer(tags.reference) };
    }
    const help = 'store numbers, the members of one array, or what one place in the loop makes';
    throw environment.decline(node, `${environment.quote(node)} is given ${describe(value)}`, help);
  }

  /** Gives the site. */
  private makePresent(array: ArrayValue, key: Primitive, node: AnyNode): number {
    const { numbers, storage, environment } = this;
    const { builder } = numbers;
    const { state, table } = environment;
    if (!array.staging?.grows) {
      const mayGrow = !array.staging?.depth && !array.staging?.keys;
      const isEmptyNow =
        array.length.range.max === 0 || (table.values[array.position] as unknown[] | undefined)?.length === 0;
      if (mayGrow && isEmptyNow) this.letGrow(array, node);
      const { present, site } = this.locate(array.length, key, node);
      const [help, remedy] = mayGrow ? ['', { topic: 'grows', of: array } as const] : ['give the row its length first'];
      storage.require(present, node, 'lies past the end of a plain array', help, remedy);
      return site;
    }
    storage.require(storage.isCount(key), node, 'is no element, but a property');
    const length = storage.lengthOf(array);
    const [within, past] = state.branch(builder.apply('flt', key.number, length));
    if (state.join(past)) {
      storage.resize(array, length, builder.apply('fadd', key.number, numbers.float(1)), node);
      if (array.staging.tagged) storage.makeHoles(array, length, key.number);
      else
        storage.require(builder.apply('feq', key.number, length), node, 'leaves holes', '', {
          topic: 'tagged',
          of: array,
        });
    }
    state.join([...state.leave(), ...within]);
    return -1;
  }
}
