/** Discovers a region's inputs as lowering meets them, and gives each its type and its SSA parameters. */

import { isSafeInteger, onlyValue, type Range } from '../core/ranges.ts';
import { f64, index } from '../core/types.ts';
import { Builder } from '../ssa/builder.ts';
import type { Parameter, SsaFunction, Value } from '../ssa/ir.ts';
import type { Lessons } from './lower-region.ts';
import { readInput, typeOfInput, type Input, type InputType, type Precision } from './specialization.ts';
import { Numbers, tags, type ArrayValue, type JsValue, type Primitive } from './values.ts';

/** The call that a version is compiled for. */
export interface Specimen {
  readonly roots: readonly unknown[];
  readonly precision: Precision;
  /** The inputs of the earlier versions. */
  readonly earlier: readonly Input[];
  /** Arrays up to this length that are only read are specialised on the range of their contents. */
  readonly tableLength: number;
  readonly keepsFlags?: boolean;
}

/** Where the value of an SSA parameter comes from. */
export interface Argument {
  readonly parameter: Parameter;
  readonly position: number;
  readonly isLength: boolean;
}

/** Lowering has learnt something that it needed to know earlier, and has to start again. */
export class StartAgain extends Error {}

export class InputTable {
  readonly inputs: Input[] = [];
  readonly values: unknown[] = [];
  readonly arguments: Argument[] = [];
  readonly arrays: ArrayValue[] = [];
  /** What was read of the globals, by paths such as `Math.PI`. The code takes them for constants. */
  readonly globals = new Map<string, unknown>();
  private readonly lowered = new Map<string, JsValue>();
  private readonly specimen: Specimen;
  private readonly written: ReadonlySet<string>;
  private readonly texts: Set<string>;
  private readonly tellsObjectsApart: boolean;
  /** Builds in the entry block, which dominates every use. */
  private readonly numbers: Numbers;

  constructor(fn: SsaFunction, specimen: Specimen, { written, texts, fields }: Lessons) {
    this.specimen = specimen;
    this.written = written;
    this.texts = texts;
    this.tellsObjectsApart = fields.length > 0;
    this.numbers = new Numbers(new Builder(fn, fn.blocks[0]));
  }

  root(root: number, name: string): JsValue {
    return this.add({ root, parent: -1, key: '', trusted: false, path: String(root) }, name);
  }

  property(parent: number, key: string, trusted = false): JsValue {
    return this.add({ root: -1, parent, key, trusted, path: `${this.inputs[parent].path}.${key}` }, key);
  }

  aspect(parent: number, key: string, aspect: Input['aspect']): JsValue {
    return this.add(
      { root: -1, parent, key, trusted: false, aspect, path: `${this.inputs[parent].path} ${aspect} ${key}` },
      key,
    );
  }

  /** A string is a constant until its characters are asked for. */
  takeAsText(position: number): void {
    const { path } = this.inputs[position];
    if (this.texts.has(path)) return;
    this.texts.add(path);
    throw new StartAgain();
  }

  private add(place: Omit<Input, 'type'>, name: string): JsValue {
    const known = this.lowered.get(place.path);
    if (known) return known;
    const { roots, precision, tableLength, keepsFlags } = this.specimen;
    const value = readInput(place, roots, this.values);
    const twin =
      typeof value !== 'object'
        ? -1
        : this.inputs.findIndex(
            ({ type }, at) =>
              this.values[at] === value && (type.kind === 'array' || (type.kind === 'object' && type.distinct)),
          );
    const earlier = this.specimen.earlier.filter(({ path }) => path === place.path).map(({ type }) => type);
    const found: InputType =
      twin >= 0
        ? { kind: 'alias', position: twin }
        : typeOfInput(value, {
            precision,
            earlier,
            keepsFlags,
            isText: this.texts.has(place.path),
            tableLength: this.written.has(place.path) ? 0 : tableLength,
          });
    const type = found.kind === 'object' && this.tellsObjectsApart ? { ...found, distinct: true } : found;
    this.values.push(value);
    const position = this.inputs.push({ ...place, type }) - 1;
    const lowered = this.lowered.get(this.inputs[twin]?.path) ?? this.lower(type, position, name);
    this.lowered.set(place.path, lowered);
    return lowered;
  }

  private parameter(name: string, known: Range, position: number, isLength: boolean): Value {
    const only = onlyValue(known);
    if (only !== undefined) return this.numbers.float(only);
    const isInteger = isSafeInteger(known) && !known.nan && !known.negativeZero;
    const parameter = this.numbers.builder.fn.addParameter(name, isInteger ? index : f64, known);
    this.arguments.push({ parameter, position, isLength });
    return isInteger ? this.numbers.fromInteger(parameter).number : parameter;
  }

  private lower(type: InputType, position: number, name: string): JsValue {
    const { numbers } = this;
    switch (type.kind) {
      case 'number':
      case 'boolean':
        return {
          kind: 'primitive',
          number: this.parameter(name, type.range, position, false),
          tag: numbers.integer(tags[type.kind]),
        };
      case 'exact':
        return type.value === undefined || type.value === null ? numbers.constant(type.value) : { ...type, position };
      case 'alias':
      case 'object':
        return { kind: 'object', position };
      case 'helper':
        return { ...type, position };
      case 'other':
        return { kind: 'opaque', description: type.description, position };
      case 'array': {
        const length = this.parameter(`${name}Length`, type.length, position, true);
        const buffer = { name, element: type.array.element };
        const array: ArrayValue = {
          kind: 'array',
          position,
          array: type.array,
          buffer,
          length,
          contents: type.contents,
          staging: type.staging,
        };
        this.arrays.push(array);
        if (type.staging?.shape === 'text') return { kind: 'text', position, codes: array };
        if (type.staging?.shape !== 'rows') return array;
        const [count, width] = [
          this.property(position, 'length'),
          this.aspect(position, 'width', 'length'),
        ] as Primitive[];
        return { kind: 'rows', position, all: array, count: count.number, width: width.number };
      }
    }
  }
}
