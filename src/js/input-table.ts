/** Discovers a region's inputs as lowering meets them, and gives each its type and its SSA parameters. */

import { isSafeInteger, onlyValue, type Range } from '../core/ranges.ts';
import { f64, index } from '../core/types.ts';
import { Builder } from '../ssa/builder.ts';
import type { Parameter, SsaFunction, Value } from '../ssa/ir.ts';
import { arrayKindWithTag, shareBuffer } from './arrays.ts';
import { hasIdentity } from './input-guard.ts';
import { StartAgain, type Lessons, type Route } from './lessons.ts';
import type { Memory } from './shared-memory.ts';
import { anyStagedLength, readInput, typeOfInput } from './specialization.ts';
import type { Aspect, Input, InputType, Precision } from './specialization.ts';
import { localStaging, stagingOf, type StoreRole, type Usage } from './staged-arrays.ts';
import { Numbers, tags, type ArrayValue, type JsValue, type Primitive, type RowsValue } from './values.ts';

/** The call that a version is compiled for. */
export interface Specimen {
  readonly roots: readonly unknown[];
  readonly precision: Precision;
  /** The inputs of the earlier versions. */
  readonly earlier: readonly Input[];
  /** Arrays up to this length that are only read are specialised on the range of their contents. */
  readonly tableLength: number;
  readonly keepsFlags?: boolean;
  /** The lessons of the cold paths that earlier versions took. */
  readonly lessons?: Iterable<string>;
  /** By path, what to assume of a number or a length, where the roots are only made up. */
  readonly ranges?: ReadonlyMap<string, Range>;
}

/** Where the value of an SSA parameter comes from. */
export interface Argument {
  readonly parameter: Parameter;
  readonly position: number;
  readonly isLength: boolean;
}

/** What is assumed of the room for arrays that the region makes or lengthens. */
const sampleCapacity = 1 << 16;

export class InputTable {
  readonly inputs: Input[] = [];
  readonly values: unknown[] = [];
  readonly arguments: Argument[] = [];
  /** Each with the length of its whole buffer. */
  readonly arrays: ArrayValue[] = [];
  /** What was read of the globals, by paths such as `Math.PI`. The code takes them for constants. */
  readonly globals = new Map<string, unknown>();
  /** By position, the room that a buffer has without asking. */
  readonly reserved = new Map<number, number>();
  readonly lessons: Lessons;
  private readonly positions = new Map<string, number>();
  private readonly lowered: JsValue[] = [];
  private readonly specimen: Specimen;
  /** Builds in the entry block, which dominates every use. */
  private readonly numbers: Numbers;

  constructor(fn: SsaFunction, specimen: Specimen, lessons: Lessons) {
    this.specimen = specimen;
    this.lessons = lessons;
    this.numbers = new Numbers(new Builder(fn, fn.blocks[0]));
  }

  root(root: number, name: string): JsValue {
    return this.lowered[this.add({ root, key: '', trusted: false, name }, -1)];
  }

  property(parent: number, key: string, trusted = false): JsValue {
    return this.lowered[this.add({ root: -1, key, trusted, name: key }, parent)];
  }

  aspect(parent: number, key: string, aspect: Aspect, name = key): JsValue {
    return this.lowered[this.add({ root: -1, key, trusted: false, aspect, name }, parent)];
  }

  /** The buffer of the arrays that one place makes. With `keys`, they stand for objects. */
  local(site: number | string, tag: string | undefined, keys?: readonly string[]): ArrayValue {
    return this.aspect(-1, JSON.stringify([site, tag, keys]), 'local', 'made') as ArrayValue;
  }

  store(parent: number, role: StoreRole): ArrayValue {
    return this.aspect(parent, role, 'store') as ArrayValue;
  }

  /** The position of an input that this attempt or an earlier one has met. */
  find(path: string): number {
    const route = this.lessons.routes.get(path) as Route;
    if (route.parent === undefined) return this.add(route, -1);
    const parent = this.find(route.parent);
    const { type } = this.inputs[parent];
    return this.add(route, type.kind === 'alias' ? type.position : parent);
  }

  at(path: string): JsValue {
    return this.lowered[this.find(path)];
  }

  pathOf({ position }: { readonly position: number }): string {
    return this.inputs[position].path;
  }

  /** The whole buffer that an array lies in. */
  whole({ position }: { readonly position: number }): ArrayValue {
    return this.arrays.find((it) => it.position === position) ?? (this.lowered[position] as ArrayValue);
  }

  /** Of a shared array. Undefined if one of the views is empty. */
  memoryOf({ position }: ArrayValue): Memory | undefined {
    const views = this.lessons.views
      .map((path) => this.find(path))
      .filter((at) => (this.lowered[at] as ArrayValue).isShared && this.inputs[at].type.kind === 'array')
      .filter((at) => shareBuffer(this.values[at], this.values[position]));
    const units = this.aspect(views[0], views.join(' '), 'span', this.whole({ position: views[0] }).buffer.name);
    if (units.kind !== 'array') return undefined;
    return { units, start: (this.aspect(units.position, String(position), 'start', 'start') as Primitive).number };
  }

  /** The length of the rows of an input, if they all have the same. */
  widthOf({ position, staging }: ArrayValue): Value | undefined {
    if (staging?.keys) return this.numbers.float(staging.keys.length);
    if (staging?.shape !== 'rows') return undefined;
    return (this.aspect(position, String(staging.depth), 'length', 'width') as Primitive).number;
  }

  /** The length of a buffer in the call at hand. */
  sampleLength(position: number): number {
    const { type, path, parent, key } = this.inputs[position];
    if (type.kind === 'store') return key === 'tags' ? this.sampleLength(parent) : sampleCapacity;
    const value = this.values[position] as ArrayLike<unknown>;
    if (type.kind !== 'array' || !type.staging) return value.length;
    if (type.staging.shape === 'local' || type.staging.grows) return sampleCapacity;
    return type.staging.depth ? (stagingOf(value, this.usageOf(path))?.length ?? 0) : value.length;
  }

  private usageOf(path: string, links?: readonly string[]): Usage {
    const { lessons } = this;
    // The version that serves all values must not depend on them.
    const isGeneral = this.specimen.precision === 'general';
    return {
      knows: (topic) => lessons.knows(topic, path) || (isGeneral && topic === 'fractional'),
      details: (topic) => lessons.details(topic, path),
      links,
    };
  }

  private add(route: Omit<Route, 'parent'>, parent: number): number {
    const { root, key, trusted, aspect, name } = route;
    const above = parent < 0 ? undefined : this.inputs[parent].path;
    const path = aspect ? `${above ?? ''} ${aspect} ${key}` : above === undefined ? String(root) : `${above}.${key}`;
    const known = this.positions.get(path);
    if (known !== undefined) return known;
    this.lessons.routes.set(path, { ...route, parent: above });
    const place = { root, parent, key, trusted, aspect, path };
    const value = readInput(place, this.specimen.roots, this.values);
    const type = this.typeOf(place, value);
    this.values.push(value);
    const position = this.inputs.push({ ...place, type }) - 1;
    this.positions.set(path, position);
    this.lowered[position] = this.lower(type, position, name);
    return position;
  }

  private typeOf({ path, aspect, key }: Omit<Input, 'type'>, value: unknown): InputType {
    if (aspect === 'store') return { kind: 'store' };
    if (aspect === 'place') return { kind: 'number', range: anyStagedLength };
    const usage = this.usageOf(path, aspect === 'reach' ? key.split(' ') : undefined);
    if (aspect === 'local') {
      const [, given, keys] = JSON.parse(key) as [number, string | null, string[] | null];
      const staging = localStaging(given ?? undefined, keys ?? undefined, usage);
      const tag = staging.isText ? 'Uint16Array' : (given ?? undefined);
      const array = arrayKindWithTag(tag, staging.numbers);
      return { kind: 'array', array, tag, staging, length: anyStagedLength, contents: undefined };
    }
    const twin = this.inputs.findIndex(({ type }, at) => this.values[at] === value && hasIdentity(type));
    if (twin >= 0) return { kind: 'alias', position: twin };
    const { precision, keepsFlags, roots, ranges } = this.specimen;
    const earlier = this.specimen.earlier.filter((it) => it.path === path).map(({ type }) => type);
    const tableLength = usage.knows('written') ? 0 : this.specimen.tableLength;
    const type = typeOfInput(value, { precision, earlier, keepsFlags, usage, tableLength, captures: roots.at(-1) });
    const given = ranges?.get(path);
    if (given && (type.kind === 'number' || type.kind === 'boolean')) return { ...type, range: given };
    if (given && type.kind === 'array' && type.length !== anyStagedLength)
      return { ...type, length: given, contents: undefined };
    if (type.kind === 'array' && !type.staging && usage.knows('overlaps')) {
      if (this.lessons.views.includes(path)) return { ...type, contents: undefined, isShared: true };
      this.lessons.views.push(path);
      throw new StartAgain();
    }
    return type.kind === 'object' && this.lessons.fields.length > 0 ? { ...type, distinct: true } : type;
  }

  private parameter(name: string, known: Range, position: number, isLength: boolean): Value {
    const only = onlyValue(known);
    if (only !== undefined) return this.numbers.float(only);
    const isInteger = isSafeInteger(known) && !known.nan && !known.negativeZero;
    const parameter = this.numbers.builder.fn.addParameter(name, isInteger ? index : f64, known);
    this.arguments.push({ parameter, position, isLength });
    return isInteger ? this.numbers.fromInteger(parameter).number : parameter;
  }

  private addArray(type: Omit<InputType & { kind: 'array' }, 'tag'>, position: number, name: string): ArrayValue {
    const { array, contents, staging } = type;
    const length = this.parameter(`${name}Length`, type.length, position, true);
    const buffer = { name, element: array.element };
    const value: ArrayValue = { kind: 'array', position, array, buffer, length, contents, staging };
    this.arrays.push(value);
    return value;
  }

  /** An object that has one of the links is among all that it leads to, or that an earlier one does. */
  private linked(position: number, name: string): JsValue | undefined {
    const { numbers, inputs, values } = this;
    const links = this.lessons.details('linked', '');
    if (!links.some((key) => Object.hasOwn(values[position] as object, key))) return undefined;
    const earlier = inputs.findIndex(
      ({ aspect }, at) => aspect === 'reach' && (values[at] as unknown[]).includes(values[position]),
    );
    const pool = earlier < 0 ? this.aspect(position, links.join(' '), 'reach', name) : this.lowered[earlier];
    if (pool.kind !== 'rows') return pool;
    const id =
      earlier < 0 ? numbers.float(0) : (this.aspect(position, String(earlier), 'place', name) as Primitive).number;
    const length = this.widthOf(pool.all) as Value;
    return { kind: 'record', row: { ...pool.all, id, length, offset: numbers.builder.apply('fmul', id, length) } };
  }

  private rows(all: ArrayValue, depth: number): RowsValue {
    const { position } = all;
    const counts = Array.from({ length: depth }, (_, level) =>
      level === 0 ? this.property(position, 'length') : this.aspect(position, String(level), 'length', 'count'),
    );
    return { kind: 'rows', position, all, counts: counts.map((count) => (count as Primitive).number) };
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
        return this.lowered[type.position];
      case 'object': {
        const mayLink = !type.of && this.inputs[position].root !== this.specimen.roots.length - 1;
        return (mayLink && this.linked(position, name)) || { kind: 'object', position };
      }
      case 'helper':
        return { kind: 'helper', text: type.text, position };
      case 'other':
        return { kind: 'opaque', description: type.description, position };
      case 'store': {
        const array = arrayKindWithTag(name === 'tags' ? 'Uint8Array' : 'Int32Array');
        const rest = { length: anyStagedLength, contents: undefined, staging: undefined };
        return this.addArray({ kind: 'array', array, ...rest }, position, name);
      }
      case 'array': {
        if (type.isShared) {
          const { number: length } = this.property(position, 'length') as Primitive;
          const { array } = type;
          const buffer = { name, element: array.element };
          return {
            kind: 'array',
            position,
            array,
            buffer,
            length,
            contents: undefined,
            staging: undefined,
            isShared: true,
          };
        }
        const array = this.addArray(type, position, name);
        if (type.staging?.shape === 'text') return { kind: 'text', position, codes: array };
        return type.staging?.depth ? this.rows(array, type.staging.depth) : array;
      }
    }
  }
}
