/**
 * What a compiled version of a region assumes about its inputs: their types, and a range for each number and length.
 * Constant ranges are what let plain interval analysis prove that `y * width + x` is an i32 and a window's sum a u16.
 */

import { anyFloat, contains, emptyRange, isEmpty, isSafeInteger, magnitude, maxSafe } from '../core/ranges.ts';
import { range, rangeOfNumber, union, type Range } from '../core/ranges.ts';
import { arrayMethods } from './array-methods.ts';
import { arrayKindOf, arrayKindWithTag, blankLike, bytesOfView, holdsOnlyNumbers, isDataView } from './arrays.ts';
import { peek, spanOf, startIn, typedArrayTag, type ArrayKind } from './arrays.ts';
import { byteMethods } from './byte-methods.ts';
import { readVariable, variableNamesOf } from './closures.ts';
import { otherBuiltIns } from './intrinsics.ts';
import { holderOf } from './links.ts';
import {
  descriptorOf,
  hasAccessors,
  isPlainArray,
  isRecord,
  ownDescriptorOf,
  readProperty,
  unreadable,
} from './properties.ts';
import { firstMember, reachedFrom, stagedLengthLimit, stagingOf } from './staged-arrays.ts';
import type { Staging, Usage } from './staged-arrays.ts';
import { textOf } from './syntax.ts';

export type InputType =
  | { readonly kind: 'number' | 'boolean'; readonly range: Range }
  /** A string, a function of `Math`, undefined or null. */
  | { readonly kind: 'exact'; readonly value: unknown }
  /** Where fields are assigned, an object is `distinct` from every other such. A 'list' is a short array of anything. */
  | { readonly kind: 'object'; readonly distinct?: boolean; readonly of?: 'list' | 'DataView' }
  /** A table that goes with the copy of its parent. */
  | { readonly kind: 'store' }
  /** Any function with this source, through which the variables in this list can be read. */
  | { readonly kind: 'helper'; readonly text: string; readonly variables: string | undefined }
  /** Something that compiled code cannot use. */
  | { readonly kind: 'other'; readonly description: string }
  | {
      readonly kind: 'array';
      readonly array: ArrayKind;
      readonly tag: string | undefined;
      /** Of a string or a plain array. */
      readonly staging: Staging | undefined;
      readonly length: Range;
      /** Of a small table that is only read. */
      readonly contents: Range | undefined;
      /** It is reached through the span of the views on its buffer. */
      readonly isShared?: boolean;
    }
  /** The very array or object that an earlier input is. */
  | { readonly kind: 'alias'; readonly position: number };

/** What an input is, if not the property itself. */
export type Aspect =
  /** The function that gets or sets the property, or how it is defined. */
  | 'getter'
  | 'setter'
  | 'kind'
  /** The free variable `key` of a function that rebuilt code has made. */
  | 'variable'
  /** Whether the parent is an instance of the input at position `key`, or of the global with that name. */
  | 'instance'
  /** The length of the first array that lies `key` indexes down. */
  | 'length'
  /** The property of the parent's first row or object. */
  | 'shared'
  /** A new typed array of the parent's type and length. */
  | 'blank'
  /** The bytes of a `DataView`. */
  | 'bytes'
  /** The span of the inputs at the positions in `key`, and where the input at position `key` starts in such a parent. */
  | 'span'
  | 'start'
  /** The objects that the properties in `key` lead to from the parent. */
  | 'reach'
  /** Where the parent stands in the input at position `key`. */
  | 'place'
  /** These have no value outside compiled code: a table beside a copy, and the arrays that one place in the region makes. */
  | 'store'
  | 'local'
  /** The string `key`. */
  | 'constant';

/** A root of the region, or a property of an earlier input. */
export interface Input {
  readonly root: number;
  /** The position of the input whose property it is, or -1. */
  readonly parent: number;
  readonly key: string;
  /** The property may be an accessor, as those of `captures` may. */
  readonly trusted: boolean;
  readonly aspect?: Aspect;
  /** The same for the same input in every version. */
  readonly path: string;
  readonly type: InputType;
}

/** How closely a new version follows the values at hand. Each level forgets more, so that the versions come to an end. */
export type Precision = 'exact' | 'close' | 'wide' | 'general';

/** An assignment adds a property that is 'absent'. */
function kindOfProperty(object: object, key: string): string {
  const own = ownDescriptorOf(holderOf(object, key), key);
  if (own) return own.writable ? 'writable' : own.get && own.set ? 'accessor' : 'constant';
  const inherited = descriptorOf(object, key);
  const mayBeAdded = isRecord(object) && Object.isExtensible(object) && (!inherited || inherited.writable);
  return mayBeAdded ? 'absent' : 'inherited';
}

function isInstance(value: unknown, type: unknown): unknown {
  const isOrdinary =
    typeof type === 'function' &&
    descriptorOf(type, Symbol.hasInstance)?.writable === false &&
    type[Symbol.hasInstance] === Function.prototype[Symbol.hasInstance] &&
    readProperty(type, 'prototype') instanceof Object;
  return isOrdinary ? value instanceof type : unreadable;
}

export function readInput(input: Omit<Input, 'type'>, roots: readonly unknown[], values: readonly unknown[]): unknown {
  const { parent, aspect, key } = input;
  if (parent < 0) return aspect === 'constant' ? key : aspect ? undefined : roots[input.root];
  const object = values[parent];
  switch (aspect) {
    case undefined:
      return input.trusted ? (object as Record<string, unknown>)[key] : readProperty(object, key);
    case 'length':
      return (firstMember(object, Number(key)) as unknown[]).length;
    case 'shared':
      return readProperty(firstMember(object), key);
    case 'blank':
      return blankLike(object);
    case 'bytes':
      return bytesOfView(object as DataView);
    case 'span':
      return spanOf(key.split(' ').map((at) => values[Number(at)]));
    case 'start':
      return startIn(object, values[Number(key)]);
    case 'reach':
      return reachedFrom(object, key.split(' '));
    case 'place':
      return (values[Number(key)] as unknown[]).indexOf(object);
    case 'kind':
      return kindOfProperty(object as object, key);
    case 'getter':
      return descriptorOf(object, key)?.get;
    case 'setter':
      return descriptorOf(object, key)?.set;
    case 'variable':
      return readVariable(object, key, unreadable);
    case 'instance':
      return isInstance(object, /^\d/.test(key) ? values[Number(key)] : Reflect.get(globalThis, key));
    default:
      return undefined;
  }
}

const ceilings: Readonly<Record<Exclude<Precision, 'general'>, readonly number[]>> = {
  exact: [4, 8, 10, 12, 13, 14, 16, 20, 22, 24, 28, 31, 32],
  close: [8, 12, 14, 16, 24, 31, 32],
  wide: [31, 32],
};

/** A range around `seen` that is likely to hold for later calls too. Values up to `small` are kept as they are. */
function generalize(seen: Range, precision: Precision, small: number): Range {
  if (precision === 'general' || isEmpty(seen)) return anyFloat;
  if (precision === 'exact' && magnitude(seen) <= small && seen.step >= 1) return seen;
  const ceiling = (end: number) => 2 ** (ceilings[precision].find((bits) => end < 2 ** bits) ?? Infinity);
  if (isSafeInteger(seen)) {
    // Sizes are often powers of two, and such a size is one more than its indexes.
    const end = (value: number) => Math.min(ceiling(value - 1), value < 2 ** 31 ? 2 ** 31 - 1 : maxSafe);
    const min = seen.min < 0 || precision === 'wide' ? -end(Math.max(1, -seen.min)) : Math.min(seen.min, 1);
    return range(min, end(Math.max(1, seen.max)), 1, seen.nan, seen.negativeZero);
  }
  if (precision === 'wide') return anyFloat;
  const most = ceiling(magnitude(seen));
  const least = 2 ** -32;
  const [min, max] = [seen.min >= least ? least : seen.min >= 0 ? 0 : -most, seen.max <= -least ? -least : most];
  const step = precision === 'exact' && seen.step >= 2 ** -8 ? 2 ** -8 : 0;
  return range(min, max, step, seen.nan, seen.negativeZero, seen.single);
}

const smallNumber = 8;
const smallLength = 64;
export const lengthLimit = 2 ** 31 - 1;

export function contentsOf(array: ArrayLike<number>): Range {
  let all = emptyRange;
  for (let at = 0; at < array.length; at++) {
    const element = peek(array, at);
    if (!contains(all, element)) all = union(all, rangeOfNumber(element));
  }
  return all;
}

export interface Observation {
  readonly precision: Precision;
  /** What earlier versions assumed about the same input. */
  readonly earlier: readonly InputType[];
  /** Arrays up to this length have their contents looked at. */
  readonly tableLength: number;
  /** Booleans and small integers stay constants at any precision, since they may switch off code that cannot compile. */
  readonly keepsFlags?: boolean;
  readonly usage: Usage;
  readonly captures?: unknown;
}

const isFlag = (seen: Range) => seen.min === seen.max && magnitude(seen) <= smallNumber && seen.step >= 1;

/** What a refusal depends on. Sizes are left out, or each new one would be refused afresh. */
export function withoutSizes(input: Input): Input {
  const { type } = input;
  if (type.kind === 'array') return { ...input, type: { ...type, length: range(0, lengthLimit), contents: undefined } };
  return type.kind === 'number' && !isFlag(type.range) ? { ...input, type: { ...type, range: anyFloat } } : input;
}

export function typeOfInput(value: unknown, observation: Observation): InputType {
  const { precision, earlier, tableLength, keepsFlags, usage } = observation;
  if (keepsFlags && (typeof value === 'number' || typeof value === 'boolean')) {
    const seen = rangeOfNumber(Number(value));
    if (isFlag(seen)) return { kind: typeof value === 'number' ? 'number' : 'boolean', range: seen };
  }
  const joined = (seen: Range, pick: (type: InputType) => Range | undefined | false) =>
    precision === 'exact' ? seen : earlier.reduce((all, type) => union(all, pick(type) || emptyRange), seen);
  // An input that has kept its range keeps its precision: only those that change are widened.
  const settle = (seen: Range, pick: (type: InputType) => Range | undefined | false, small: number): Range => {
    const all = joined(seen, pick);
    const ranges = earlier.flatMap((type) => pick(type) || []);
    const unchanged = ranges.length > 0 && ranges.every((r) => covers(r, all));
    return unchanged && precision !== 'general' ? ranges[ranges.length - 1] : generalize(all, precision, small);
  };
  if (typeof value === 'number') {
    return {
      kind: 'number',
      range: settle(rangeOfNumber(value), (type) => type.kind === 'number' && type.range, smallNumber),
    };
  }
  if (typeof value === 'boolean') {
    const seen = joined(rangeOfNumber(Number(value)), (type) => type.kind === 'boolean' && type.range);
    return { kind: 'boolean', range: precision === 'general' ? range(0, 1) : seen };
  }
  if (isDataView(value)) return { kind: 'object', of: 'DataView' };
  const mayBeStaged = typeof value === 'string' ? usage.knows('text') : !usage.knows('listed') || usage.knows('flat');
  const staged = mayBeStaged ? stagingOf(value, usage) : undefined;
  if (!staged && isList(value)) return { kind: 'object', of: 'list', distinct: true };
  const lengthAround = (seen: number) => {
    const lengths = settle(
      rangeOfNumber(seen),
      (type) => type.kind === 'array' && type.length,
      typeof value === 'string' ? 0 : smallLength,
    );
    return range(Math.max(0, lengths.min), Math.min(lengthLimit, lengths.max));
  };
  if (staged && (staged.staging.shape !== 'flat' || staged.staging.tagged || staged.staging.grows)) {
    const { tag, staging } = staged;
    const isSized = staging.shape === 'text' || (staging.shape === 'flat' && !staging.grows);
    const length = isSized ? lengthAround(staged.length) : anyStagedLength;
    return { kind: 'array', array: arrayKindWithTag(tag, staging.numbers), tag, staging, length, contents: undefined };
  }
  if (value === undefined || value === null || typeof value === 'string' || isBuiltIn(value))
    return { kind: 'exact', value };
  const text = textOf(value, observation.captures);
  if (text !== undefined) return { kind: 'helper', text, variables: variableNamesOf(value) };
  const description = staged ? undefined : describe(value);
  if (description !== undefined) return { kind: 'other', description };
  if (!arrayKindOf(value)) return { kind: 'object' };
  const elements = value as ArrayLike<number>;
  const length = lengthAround(elements.length);
  const isTable =
    elements.length > 0 && elements.length <= tableLength && (precision === 'exact' || precision === 'close');
  const contents = isTable
    ? settle(contentsOf(elements), (type) => type.kind === 'array' && type.contents, 255)
    : undefined;
  // The runtime copies a few numbers quicker by itself, and their range is known anyway.
  const isTiny = isTable && elements.length <= smallLength;
  const staging = staged && (isTiny ? ({ ...staged.staging, numbers: 'f64' } as const) : staged.staging);
  const tag = typedArrayTag(value);
  return { kind: 'array', array: arrayKindWithTag(tag, staging?.numbers), tag, staging, length, contents };
}

export const anyStagedLength = range(0, stagedLengthLimit);

/** The most elements among which an index may choose, where each is an input of its own. */
export const listLimit = 16;

export const isList = (value: unknown): boolean => isPlainArray(value) && value.length <= listLimit;

const covers = (outer: Range, inner: Range) =>
  outer.min <= inner.min &&
  outer.max >= inner.max &&
  outer.step <= inner.step &&
  (outer.nan || !inner.nan) &&
  (outer.negativeZero || !inner.negativeZero) &&
  (!outer.single || inner.single);

export const isBuiltIn = (value: unknown) =>
  value === Math ||
  otherBuiltIns.has(value) ||
  arrayMethods.has(value) ||
  byteMethods.has(value) ||
  (typeof value === 'function' &&
    textOf(value) === undefined &&
    [Math, Number, globalThis].some((owner) => readProperty(owner, value.name) === value));

/** What is wrong with a value that compiled code cannot use, or undefined for an array or object that it can. */
export function describe(value: unknown): string | undefined {
  if (value === unreadable) return 'an accessor';
  if (typeof value !== 'object') return `a ${typeof value}`;
  const array = arrayKindOf(value);
  if (!array) return typedArrayTag(value) && `a ${typedArrayTag(value)}`;
  if (array.plain && !isPlainArray(value)) return 'a proxy, or an array with a negative index or its own iterator';
  if ((value as unknown[]).length > lengthLimit) return `an array of more than ${lengthLimit} elements`;
  if (array.plain && !isList(value) && hasAccessors(value as unknown[]))
    return 'an array with an accessor for an element';
  const isUsable = !array.plain || isList(value) || stagingOf(value) || holdsOnlyNumbers(value as unknown[]);
  return isUsable ? undefined : 'an array that holds neither numbers, nor rows of one kind, nor objects';
}
