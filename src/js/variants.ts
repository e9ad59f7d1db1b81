/**
 * Follows variables that hold one array, object or function at one time and another at another. A value is taken apart into a
 * shape, which is known while compiling, and numbers. The variables that vary at one point share a selector, so that two
 * buffers that are swapped make two states, and not four.
 */

import { Declined } from '../core/diagnostics.ts';
import type { Value } from '../ssa/ir.ts';
import type { Environment } from './environment.ts';
import type { Edge, Slot } from './flow-state.ts';
import { intrinsicNames } from './intrinsics.ts';
import { StartAgain } from './lessons.ts';
import type { Storage } from './lower-storage.ts';
import {
  tags,
  type ArrayValue,
  type Choice,
  type JsValue,
  type Literal,
  type Numbers,
  type Primitive,
} from './values.ts';

/** It holds in every attempt at a version. Equal shapes have equal keys. */
export type Shape = { readonly key: string } & (
  | { readonly kind: 'primitive' | 'character' }
  /** An input itself, a row or object of it, a part of its buffer, or the one array of a place that is in use. */
  | { readonly kind: 'input' | 'member' | 'view' | 'local'; readonly path: string }
  | { readonly kind: 'builtIn'; readonly value: unknown }
  | ({ readonly kind: 'literal'; readonly keys: readonly string[] } & Pick<Literal, 'isArray' | 'sites'>)
);

/** A shape for each of the variables that vary. */
export type State = readonly Shape[];

interface Encoded {
  readonly selector: Value;
  /** For each variable. The first is for a primitive, so that its NaN does not mix with offsets and lengths. */
  readonly parts: readonly (readonly Primitive[])[];
}

interface VaryingLoop {
  readonly slots: readonly Slot[];
  readonly states: State[];
  /** How many arrays had been made when it was entered. */
  readonly made: number;
}

export const stateLimit = 32;

const primitiveShape: Shape = { kind: 'primitive', key: 'primitive' };
const shapeAt = (kind: 'input' | 'member' | 'view' | 'local', path: string): Shape => ({
  kind,
  path,
  key: `${kind} ${path}`,
});
const sizes = { primitive: 1, input: 1, builtIn: 1, character: 2, member: 2, local: 2, view: 3 };
const sizeOf = (shape: Shape) => (shape.kind === 'literal' ? 1 + shape.keys.length : sizes[shape.kind]);
const keyOf = (state: State) => state.map(({ key }) => key).join('\0');

export class Variants {
  private readonly numbers: Numbers;
  private readonly environment: Environment;
  private readonly storage: Storage;

  constructor(numbers: Numbers, environment: Environment, storage: Storage) {
    this.numbers = numbers;
    this.environment = environment;
    this.storage = storage;
  }

  /** Whether the variable is to be followed through these values. That is done only for those that were missed. */
  follows({ name }: Slot, values: readonly JsValue[]): boolean {
    const { lessons } = this.environment;
    return lessons.knows('varies', name) && !lessons.knows('lost', name) && values.every((it) => this.apart(it));
  }

  /** What a value may be, to be looked at and not used. */
  optionsOf(value: JsValue): JsValue[] {
    if (value.kind !== 'choice') return [value];
    const { table } = this.environment;
    return value.shapes.map((shape) =>
      shape.kind === 'member'
        ? this.storage.asMade(table.whole({ position: table.find(shape.path) }))
        : this.together(shape, value.parts),
    );
  }

  hasShape(value: JsValue): boolean {
    return this.apart(value) !== undefined;
  }

  /** Starts again if a value that is needed could have been followed. */
  miss(value: JsValue): void {
    if (value.kind === 'opaque' && value.varies !== undefined) this.environment.lessons.learn('varies', value.varies);
  }

  /** Adds the states that these values can be in to `states`. */
  encode(values: readonly JsValue[], states: State[]): Encoded {
    const { numbers } = this;
    const choices = values.map((value) => this.apart(value) as Choice);
    const select = (pending: readonly Choice[], taken: ReadonlyMap<Value, number>): Value => {
      const next = pending.find(({ selector, shapes }) => shapes.length > 1 && !taken.has(selector));
      if (next) {
        const options = next.shapes.map((_, at) => select(pending, new Map(taken).set(next.selector, at)));
        return this.pick(next.selector, options);
      }
      const state = choices.map(({ selector, shapes }) => shapes[shapes.length > 1 ? (taken.get(selector) ?? 0) : 0]);
      const known = states.findIndex((it) => keyOf(it) === keyOf(state));
      if (known < 0 && states.length >= stateLimit) {
        const message = `variables hold arrays, objects or functions in more than ${stateLimit} combinations`;
        throw new Declined(numbers.builder.location, message, 'choose them before the loop');
      }
      return numbers.float(known < 0 ? states.push(state) - 1 : known);
    };
    return { selector: select(choices, new Map()), parts: choices.map(({ parts }) => parts) };
  }

  /** As many parts as any of the variable's shapes has. */
  padded(parts: readonly Primitive[], states: readonly State[], column: number): Primitive[] {
    const length = Math.max(...states.map((state) => sizeOf(state[column])));
    return Array.from({ length }, (_, at) => parts[at] ?? this.numbers.constant(0));
  }

  decode(states: readonly State[], column: number, selector: Value, parts: readonly Primitive[]): JsValue {
    const shapes = states.map((state) => state[column]);
    if (selector.kind === 'constant') return this.together(shapes[Number(selector.value)], parts);
    if (shapes.some(({ key }) => key !== shapes[0].key)) return { kind: 'choice', selector, shapes, parts };
    return this.together(shapes[0], parts);
  }

  enterLoop(site: number, slots: readonly Slot[]): VaryingLoop {
    const { states: known } = this.environment.lessons;
    const key = [site, ...slots.map(({ name }) => name)].join();
    const states = known.get(key) ?? [];
    known.set(key, states);
    return { slots, states, made: this.storage.made.length };
  }

  /** Encodes what an iteration leaves to the next, and starts again if the loop was not lowered for that. */
  repeat({ slots, states, made }: VaryingLoop, stateCount: number, values: readonly (JsValue | undefined)[]): Encoded {
    const { lessons } = this.environment;
    values.forEach((value, column) => {
      if (value) this.miss(value);
      if (!value || !this.apart(value)) lessons.learn('lost', slots[column].name);
    });
    const encoded = this.encode(values as JsValue[], states);
    const remade = new Set(this.storage.made.slice(made));
    const paths = states.flat().flatMap((shape) => ('path' in shape ? shape.path : []));
    lessons.learnAll(
      'kept',
      paths.filter((path) => remade.has(path)),
    );
    if (states.length === stateCount) return encoded;
    for (const [column, shape] of states.slice(stateCount).flatMap((state) => [...state.entries()])) {
      const route =
        shape.kind === 'input' && this.together(shape, []).kind === 'object' && lessons.routes.get(shape.path);
      const isNext = route && states.some((state) => state[column].key === `input ${route.parent}`);
      if (isNext) lessons.learn('linked', '', route.key);
    }
    lessons.cold.clear();
    throw new StartAgain();
  }

  /** Ends the current block with an edge for each group of a choice's states that have the same key. */
  branch({ selector, shapes }: Choice, keyAt: (at: number) => string): { edges: Edge[]; at: number }[] {
    const { state } = this.environment;
    const { builder } = this.numbers;
    const groups = new Map<string, number[]>();
    for (const at of shapes.keys()) groups.set(keyAt(at), [...(groups.get(keyAt(at)) ?? []), at]);
    return [...groups.values()].map((group, which) => {
      if (which === groups.size - 1 || !state.reachable) return { edges: state.leave(), at: group[0] };
      const tests = group.map((at) => builder.apply('feq', selector, this.numbers.float(at)));
      const [yes, no] = state.branch(tests.reduce((a, b) => builder.apply('or', a, b)));
      state.join(no);
      return { edges: yes, at: group[0] };
    });
  }

  /** A member of an input where `isMember` holds, and else a primitive. */
  memberOr(isMember: Value, path: string, id: Value, otherwise: Primitive): JsValue {
    const { numbers } = this;
    const selector = numbers.boolean(isMember).number;
    const parts = [otherwise, numbers.number(id)];
    return this.decode([[primitiveShape], [shapeAt('member', path)]], 0, selector, parts);
  }

  /** The number and the tag that stand for a value among the results, if it can leave the region. */
  asResult(value: JsValue): [Value, Value] | undefined {
    const { numbers, environment } = this;
    const { table, lessons } = environment;
    this.miss(value);
    const choice = this.apart(value);
    const options = (choice?.shapes ?? []).flatMap((shape): [Value, Value][] => {
      const [primitive, id] = choice?.parts ?? [];
      if (shape.kind === 'primitive') return [[primitive.number, numbers.fromInteger(primitive.tag).number]];
      if (shape.kind === 'literal') lessons.learnAll('stored', shape.sites);
      if (shape.kind === 'local') lessons.learn('kept', shape.path);
      if (shape.kind !== 'input' && shape.kind !== 'member') return [];
      const tag = numbers.float(tags.reference + table.find(shape.path));
      return [[shape.kind === 'member' ? id.number : numbers.float(-1), tag]];
    });
    if (!choice || options.length < choice.shapes.length) return undefined;
    const pick = (part: 0 | 1) =>
      this.pick(
        choice.selector,
        options.map((option) => option[part]),
      );
    return [pick(0), pick(1)];
  }

  together(shape: Shape, parts: readonly Primitive[]): JsValue {
    const { table } = this.environment;
    const whole = (path: string) => table.whole({ position: table.find(path) });
    switch (shape.kind) {
      case 'primitive':
        return parts[0];
      case 'character':
        return { kind: 'character', code: parts[1].number };
      case 'builtIn':
        return { kind: 'exact', value: shape.value };
      case 'input':
        return table.at(shape.path);
      case 'member':
        return this.storage.member(whole(shape.path), parts[1].number);
      case 'local':
        return this.storage.asMade({ ...whole(shape.path), length: parts[1].number });
      case 'view':
        return this.storage.asMade({ ...whole(shape.path), length: parts[1].number, offset: parts[2].number });
      case 'literal': {
        const members = new Map<string, JsValue>(shape.keys.map((key, at) => [key, parts[1 + at]]));
        if (shape.isArray) members.set('length', this.numbers.constant(shape.keys.length));
        return { kind: 'literal', isArray: shape.isArray, sites: shape.sites, members, cells: new Map() };
      }
    }
  }

  private pick(selector: Value, options: readonly Value[]): Value {
    const { builder } = this.numbers;
    return options.reduceRight((otherwise, option, at) =>
      builder.apply('select', builder.apply('feq', selector, this.numbers.float(at)), option, otherwise),
    );
  }

  private apartArray(array: ArrayValue): [Shape, ...Value[]] {
    const path = this.environment.table.pathOf(array);
    if (array.id) return [shapeAt('member', path), array.id];
    if (array.offset) return [shapeAt('view', path), array.length, array.offset];
    return array.staging?.shape === 'local' ? [shapeAt('local', path), array.length] : [shapeAt('input', path)];
  }

  /** Any value as a choice, or undefined if it has no shape. It adds no instruction to the current block. */
  private apart(value: JsValue): Choice | undefined {
    const { numbers } = this;
    const { table, lessons } = this.environment;
    const only = (shape: Shape, parts: readonly Primitive[], first = numbers.constant(0)): Choice => ({
      kind: 'choice',
      selector: numbers.float(0),
      shapes: [shape],
      parts: [first, ...parts],
    });
    if (value.kind === 'choice') return value;
    if (value.kind === 'primitive') return only(primitiveShape, [], value);
    if (value.kind === 'character') return only({ kind: 'character', key: 'character' }, [numbers.number(value.code)]);
    if (value.kind === 'array' || 'row' in value) {
      const [shape, ...parts] = this.apartArray(value.kind === 'array' ? value : value.row);
      return only(
        shape,
        parts.map((part) => numbers.number(part)),
      );
    }
    if (value.kind === 'literal') {
      const { isArray, sites, members, cells } = value;
      const keys = [...members.keys()].filter((key) => !isArray || key !== 'length');
      const parts = keys.map((key) => members.get(key) as JsValue);
      if (cells.size === 0 && parts.every((part) => part.kind === 'primitive'))
        return only({ kind: 'literal', key: `literal ${sites.join()}`, isArray, sites, keys }, parts);
      lessons.learnAll('stored', sites);
      return undefined;
    }
    if (value.kind === 'closure' || value.kind === 'characters' || (value.kind === 'rows' && value.id))
      return undefined;
    if (value.position === -1) return undefined;
    if (value.position !== undefined) return only(shapeAt('input', table.inputs[value.position].path), []);
    if (value.kind !== 'exact') return undefined;
    if (typeof value.value === 'string') return this.apart(table.aspect(-1, value.value, 'constant', 'text'));
    const name = intrinsicNames.get(value.value);
    return name === undefined ? undefined : only({ kind: 'builtIn', key: name, value: value.value }, []);
  }
}
