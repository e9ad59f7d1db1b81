/** Lowers accesses to the elements of arrays, to the rows of arrays of rows, and to the characters of strings. */

import type { AnyNode } from 'acorn';
import { remark, type Location, type Remark } from '../core/diagnostics.ts';
import { intersection } from '../core/ranges.ts';
import { bool, index, type Buffer } from '../core/types.ts';
import type { Value } from '../ssa/ir.ts';
import type { Environment } from './environment.ts';
import { hole } from './staged-arrays.ts';
import { excerpt } from './supported.ts';
import { tags, type ArrayValue, type Numbers, type Primitive, type RowsValue } from './values.ts';

/** An access to an array. */
export interface Site {
  readonly location: Location;
  readonly text: () => string;
}

export class ElementLowering {
  readonly written = new Set<Buffer>();
  readonly sites = new Map<number, Site>();
  private readonly numbers: Numbers;
  private readonly environment: Environment;
  private readonly guarded: ReadonlySet<number>;
  private readonly bail: (reason: Remark) => void;

  /** An access is assumed to be in range, unless its site is `guarded`. `bail` ends the current block as a cold path. */
  constructor(
    numbers: Numbers,
    environment: Environment,
    guarded: ReadonlySet<number>,
    bail: (reason: Remark) => void,
  ) {
    this.numbers = numbers;
    this.environment = environment;
    this.guarded = guarded;
    this.bail = bail;
  }

  load(array: ArrayValue, key: Primitive, node: AnyNode): Primitive {
    const { numbers } = this;
    const { builder } = numbers;
    const { present, site } = this.locate(array.length, key, node);
    const { buffer, contents } = array;
    const known = contents && intersection(contents, array.array.values);
    const element = builder.append(
      { kind: 'load', buffer, site },
      buffer.element,
      [this.position(array, key), present],
      known,
    );
    const number = builder.apply('select', present, numbers.fromElement(element, array.array), numbers.float(NaN));
    if (array.staging?.holey) this.require(this.isNoHole(number), node, 'is a hole', 'fill the array first');
    const tag = builder.apply('select', present, numbers.integer(tags.number), numbers.integer(tags.undefined));
    return { kind: 'primitive', number, tag, single: array.array.name === 'f32' };
  }

  store(array: ArrayValue, key: Primitive, value: Primitive, node: AnyNode): void {
    const { numbers, environment } = this;
    const { state } = environment;
    const element = numbers.toElement(value.number, array.array);
    const { present, site } = this.locate(array.length, key, node);
    const append = () =>
      numbers.builder.append({ kind: 'store', buffer: array.buffer, site }, bool, [this.position(array, key), element]);
    this.written.add(array.buffer);
    if (!array.array.plain) {
      const [yes, no] = state.branch(present);
      if (state.join(yes)) append();
      return void state.join([...state.leave(), ...no]);
    }
    if (array.staging?.locked !== false) {
      const message = `${environment.quote(node)} is in a plain array that is frozen, sealed or too long to copy`;
      throw environment.decline(node, message, 'use a typed array', true);
    }
    this.require(present, node, 'lies past the end of a plain array', 'give the array its length first');
    this.require(numbers.hasTag(value, 'number'), node, 'is given something other than a number', 'store only numbers');
    if (array.staging.holey) this.require(this.isNoHole(element), node, 'is given the mark of a hole', '');
    append();
  }

  row({ all, count, width }: RowsValue, key: Primitive, node: AnyNode): ArrayValue {
    this.require(this.locate(count, key, node).present, node, 'is a row that does not exist', '');
    return { ...all, offset: this.numbers.builder.apply('fmul', key.number, width), length: width };
  }

  charCodeAt(codes: ArrayValue, position: Primitive, node: AnyNode): Primitive {
    const { numbers } = this;
    const { builder } = numbers;
    const { number } = position;
    const whole = builder.apply(
      'select',
      builder.apply('feq', number, number),
      builder.apply('ftrunc', number),
      numbers.float(0),
    );
    return numbers.number(this.load(codes, numbers.number(whole), node).number);
  }

  private isNoHole(number: Value): Value {
    const { builder } = this.numbers;
    return builder.apply('not', builder.apply('feq', number, this.numbers.float(hole)));
  }

  /** Goes on where the condition holds. Otherwise it is a cold path. */
  private require(condition: Value, node: AnyNode, what: string, help: string): void {
    const { environment } = this;
    const [yes, no] = environment.state.branch(condition);
    const message = () => `${environment.quote(node)} ${what}`;
    if (yes.length === 0) throw environment.decline(node, message(), help);
    if (environment.state.join(no)) this.bail(remark('declined', environment.locate(node), message(), help));
    environment.state.join(yes);
  }

  private position({ offset }: ArrayValue, { number }: Primitive): Value {
    const { builder } = this.numbers;
    return builder.convert('toInteger', index, offset ? builder.apply('fadd', offset, number) : number);
  }

  /** Whether the key is one of the first `length`. */
  private locate(length: Value, key: Primitive, node: AnyNode): { present: Value; site: number } {
    const { numbers, environment } = this;
    const { builder } = numbers;
    const { base, code } = environment.current;
    const site = base + node.end;
    const location = (builder.location = environment.locate(node));
    const text = () => excerpt(code.source, node.type === 'ForOfStatement' ? node.right : node);
    this.sites.set(site, { location, text });
    const present = [
      numbers.hasTag(key, 'number'),
      builder.apply('feq', builder.apply('ftrunc', key.number), key.number),
      builder.apply('fle', numbers.float(0), key.number),
      builder.apply('flt', key.number, length),
    ].reduce((all, next) => builder.apply('and', all, next));
    if (this.guarded.has(site)) return { present, site };
    builder.append({ kind: 'assert', site }, bool, [present]);
    return { present: builder.fn.constant(bool, 1), site };
  }
}
