/**
 * Recognises the values that compiled code sees through a flat typed copy: strings, plain arrays, arrays of rows and arrays
 * of objects. The rows, or the objects' properties, lie end to end in the copy.
 */

import { arrayKindOf, peek, typedArrayTag, wideLimit, type PlainNumbers } from './arrays.ts';
import type { InputTopic } from './lessons.ts';
import { farShares, hasAccessors, isClearBefore, isOrdinaryList, isPlainArray, isRecord } from './properties.ts';

export interface Staging {
  /** A 'local' array is no input: the region makes it. */
  readonly shape: 'text' | 'flat' | 'rows' | 'ragged' | 'records' | 'local';
  /** How the copy holds numbers that are not from typed arrays. */
  readonly numbers?: PlainNumbers;
  /** Each element has a tag beside it, since some are holes or no numbers. */
  readonly tagged?: boolean;
  /** Elements that compiled code cannot read stay where they are. */
  readonly foreign?: boolean;
  /** It is frozen or sealed, or one of its rows is. */
  readonly locked?: boolean;
  /** How many indexes lead to a row. */
  readonly depth?: number;
  /** Some rows are missing, or some links lead nowhere. */
  readonly gaps?: boolean;
  /** The properties in the copy of an object, and those among them that lead to another of the objects. */
  readonly keys?: readonly string[];
  readonly links?: readonly string[];
  /** For this share of its length before its start, it has no property. */
  readonly clear?: number;
  /** What the region makes are strings. */
  readonly isText?: boolean;
  /** These are lessons. */
  readonly assigned?: readonly string[];
  readonly shared?: readonly string[];
  readonly holds?: string;
  readonly grows?: boolean;
  readonly ordered?: boolean;
  readonly distinct?: boolean;
  readonly kept?: boolean;
}

/** The tables that go with a copy. `top` has the number of arrays made so far, and of their elements. */
export type StoreRole = 'tags' | 'starts' | 'lengths' | 'order' | 'top';

/** Stands for the type of the strings that a region builds. */
export const textTag = 'String';

/** What stands in a copy for a link that leads nowhere. */
export const noLinks = { null: -1, undefined: -2 } as const;

/** What is known of how an input is used. */
export interface Usage {
  knows(topic: InputTopic): boolean;
  details(topic: InputTopic): string[];
  /** The properties by which its objects were found. */
  readonly links?: readonly string[];
}

export const unused: Usage = { knows: () => false, details: () => [] };

/** The lesson for each of `farShares`. */
export const farTopics = ['far', 'farther'] as const;

export const stagedLengthLimit = 2 ** 26;
const depthLimit = 3;

export const isPrimitiveElement = (value: unknown): boolean =>
  typeof value === 'number' || typeof value === 'boolean' || value === undefined || value === null;

/** Finds the least that holds some elements. */
class Survey {
  tagged = false;
  foreign = false;
  private isSigned = true;
  private isUnsigned = true;
  private isWide = true;

  add(element: unknown): void {
    if (typeof element !== 'number') {
      this.tagged = true;
      this.foreign ||= !isPrimitiveElement(element);
      return;
    }
    this.isSigned &&= Object.is(element | 0, element);
    this.isUnsigned &&= Object.is(element >>> 0, element);
    this.isWide &&= Number.isInteger(element) && Math.abs(element) <= wideLimit && !Object.is(element, -0);
  }

  addAll(elements: readonly unknown[]): void {
    for (let at = 0; at < elements.length; at++) this.add(peek(elements, at));
  }

  staging(usage: Usage): Pick<Staging, 'numbers' | 'tagged' | 'holds'> {
    const [holds] = usage.details('holds');
    const word = this.isSigned && !usage.knows('unsigned') ? 'i32' : this.isUnsigned ? 'u32' : undefined;
    const whole = word && !usage.knows('wide') ? word : this.isWide ? 'wide' : 'f64';
    const tagged = this.tagged || usage.knows('tagged') || holds !== undefined;
    return { numbers: usage.knows('fractional') ? 'f64' : whole, tagged, holds };
  }
}

export function localStaging(tag: string | undefined, keys: readonly string[] | undefined, usage: Usage): Staging {
  if (tag === textTag) return { shape: 'local', isText: true, kept: true };
  const elements = tag ? {} : new Survey().staging(usage);
  return { shape: 'local', ...elements, keys, grows: usage.knows('grows'), kept: usage.knows('kept') };
}

/** The first row or object, past any that are missing. */
export function firstMember(list: unknown, depth = 1): unknown {
  if (depth === 0) return list;
  if (!Array.isArray(list)) return undefined;
  let at = 0;
  while (at < list.length && peek(list, at) === undefined) at++;
  return firstMember(peek(list, at), depth - 1);
}

/** The arrays that `depth` indexes lead to, if those on each level above them are of one length. */
export function rowsOf(value: readonly unknown[], depth: number): readonly unknown[] | undefined {
  let level = value;
  for (let left = depth - 1; left > 0; left--) {
    const next: unknown[] = [];
    for (const list of level) {
      if (!Array.isArray(list) || list.length !== (level[0] as unknown[]).length || !isOrdinaryList(list))
        return undefined;
      for (const member of list) next.push(member);
    }
    level = next;
  }
  return level;
}

/** Whether each object has the property as its own data, and it is a primitive, or for a link an object or nothing. */
export function isColumn(objects: readonly unknown[], key: string, isLink: boolean): boolean {
  return objects.every((object) => {
    const descriptor = Reflect.getOwnPropertyDescriptor(object as object, key);
    if (!descriptor || !('value' in descriptor)) return false;
    const value: unknown = descriptor.value;
    return isLink ? isRecord(value) || value === null || value === undefined : isPrimitiveElement(value);
  });
}

export interface Staged {
  readonly staging: Staging;
  /** Of the typed elements. Plain arrays have none. */
  readonly tag: string | undefined;
  /** Of the copy. */
  readonly length: number;
}

function ofFlat(list: readonly unknown[], usage: Usage): Staged | undefined {
  const survey = new Survey();
  survey.addAll(list);
  const foreign = usage.knows('flat');
  if (survey.foreign && !foreign) return undefined;
  survey.tagged ||= foreign;
  const locked = !Object.isExtensible(list);
  const grows = usage.knows('grows');
  const clear = farShares.findLast((it, at) => !grows && usage.knows(farTopics[at]) && isClearBefore(list, it));
  const staging = { shape: 'flat', ...survey.staging(usage), foreign, locked, grows, clear } as const;
  return { staging, tag: undefined, length: list.length };
}

function ofRows(list: readonly unknown[], usage: Usage): Staged | undefined {
  let depth = 1;
  while (depth < depthLimit && arrayKindOf(firstMember(list, depth + 1))) depth++;
  const first = firstMember(list, depth) as unknown[];
  const kind = arrayKindOf(first);
  const rows = rowsOf(list, depth) as (unknown[] | undefined)[] | undefined;
  if (!rows || !kind) return undefined;
  const survey = new Survey();
  const ordered = usage.knows('ordered');
  let [length, isRagged, gaps, locked] = [0, false, false, ordered && !Object.isExtensible(list)];
  for (const row of rows) {
    if (row === undefined) isRagged = gaps = true;
    else {
      if (arrayKindOf(row) !== kind || (length += row.length) > stagedLengthLimit) return undefined;
      if (kind.plain && (!isOrdinaryList(row) || hasAccessors(row))) return undefined;
      isRagged ||= row.length !== first.length;
      locked ||= kind.plain && !Object.isExtensible(row);
      if (kind.plain) survey.addAll(row);
    }
  }
  if (survey.foreign || (isRagged && depth > 1)) return undefined;
  const elements = kind.plain ? survey.staging(usage) : {};
  const shape = isRagged ? 'ragged' : 'rows';
  const staging = { shape, ...elements, locked, depth, gaps, ordered, ...ofMembers(usage) } as const;
  return { staging, tag: typedArrayTag(first), length };
}

const ofMembers = (usage: Usage) => ({ shared: usage.details('shared'), distinct: usage.knows('distinct') });

function ofRecords(list: readonly unknown[], usage: Usage): Staged | undefined {
  const [keys, assigned] = [usage.details('key'), usage.details('assigned')];
  const links = keys.filter((key) => usage.links?.includes(key));
  const ordered = usage.knows('ordered');
  const survey = new Survey();
  let [gaps, locked] = [false, ordered && !Object.isExtensible(list)];
  for (const object of list) {
    if (!isRecord(object)) return undefined;
    for (const key of keys) {
      const descriptor = Reflect.getOwnPropertyDescriptor(object, key);
      if (links.includes(key)) gaps ||= !descriptor?.value;
      else survey.add(descriptor?.value);
      locked ||= assigned.includes(key) && !descriptor?.writable;
    }
  }
  const length = list.length * keys.length;
  if (length > stagedLengthLimit) return undefined;
  // A link may be negative.
  const elements = survey.staging(usage);
  const numbers = gaps && elements.numbers === 'u32' ? 'wide' : elements.numbers;
  const rest = { locked, depth: 1, gaps, keys, links, assigned, ordered, ...ofMembers(usage) };
  return { staging: { shape: 'records', ...elements, numbers, ...rest }, tag: undefined, length };
}

export function stagingOf(value: unknown, usage = unused): Staged | undefined {
  if (typeof value !== 'string' && !isPlainArray(value)) return undefined;
  if (value.length > stagedLengthLimit) return undefined;
  if (typeof value !== 'string' && hasAccessors(value)) return undefined;
  if (typeof value === 'string') return { staging: { shape: 'text' }, tag: 'Uint16Array', length: value.length };
  const first = usage.knows('flat') ? undefined : firstMember(value);
  return arrayKindOf(first) ? ofRows(value, usage) : isRecord(first) ? ofRecords(value, usage) : ofFlat(value, usage);
}

/** Whether a value looks as if it had this staging. Whether all of it does shows when it is copied. */
export function seemsStagedAs(value: unknown, staging: Staging, tag: string | undefined): boolean {
  const { shape, depth } = staging;
  if (shape === 'text') return typeof value === 'string';
  if (!isPlainArray(value)) return false;
  if (shape === 'flat')
    return staging.locked !== Object.isExtensible(value) && (!staging.clear || isClearBefore(value, staging.clear));
  const first = firstMember(value, depth);
  if (shape === 'records' ? !isRecord(first) : tag ? typedArrayTag(first) !== tag : !Array.isArray(first)) return false;
  if (shape === 'rows' && (value[0] === undefined || (depth !== 1 && !rowsOf(value, depth ?? 1)?.[0]))) return false;
  // A refusal to write is not to stand for arrays that can be written.
  const isLocked = (member: unknown) => !Object.isExtensible(member);
  return !staging.locked || shape === 'records' || isLocked(value) || !!rowsOf(value, depth ?? 1)?.some(isLocked);
}

/** An object and all that its links lead to. It stops short where there is anything but objects and their own data. */
export function reachedFrom(first: unknown, links: readonly string[]): unknown[] {
  const found = new Set([first]);
  for (const object of found) {
    for (const key of links) {
      const next: unknown = Reflect.getOwnPropertyDescriptor(object as object, key)?.value;
      if (isRecord(next)) found.add(next);
    }
  }
  return [...found];
}
