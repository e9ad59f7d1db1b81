/**
 * The built-in methods of arrays that compile, written in JavaScript so that they are inlined like any helper. They are known
 * by identity, and name nothing outside themselves. Where the built-in throws, so do they, which is a cold path.
 */

import type { AnyNode, CallExpression } from 'acorn';
import { intrinsicNames } from './intrinsics.ts';

/** Turns an argument into a position from 0 to the length. */
export const relative = `(length, otherwise, at = otherwise) =>
  at <= -1 ? (at < -length ? 0 : length + (at | 0)) : at > length ? length : at | 0`;

/** The built-ins skip holes, which are a cold path here. Where there can be none, the test folds away. */
const item = 'const item = this[i]; if (item === void 0) throw 0;';

/** A loop over the elements that there are at first, which gives each with its index and the array to a function. */
const visiting = (parameters: string, body: string, after = '') => `function (${parameters}) {
  if (typeof visit !== 'function') throw 0;
  for (let i = 0, length = this.length; i < length; i++) { ${item} ${body} }
  ${after}
}`;

const reduce = (hasSeed: boolean) => `function (combine${hasSeed ? ', total' : ''}) {
  if (typeof combine !== 'function') throw 0;
  ${hasSeed ? '' : 'let total = this[0]; if (total === void 0) throw 0;'}
  for (let i = ${hasSeed ? 0 : 1}, length = this.length; i < length; i++) { ${item} total = combine(total, item, i, this); }
  return total;
}`;

const searching = (test: string, found: string, otherwise: string) => `function (wanted, start) {
  const relative = ${relative};
  for (let i = relative(this.length, 0, start); i < this.length; i++) { ${item} if (${test}) return ${found}; }
  return ${otherwise};
}`;

/** Fills a new array from a position on. */
export const copy = `function (result, start) {
  for (let at = 0; at < result.length; at++) { const i = start + at; ${item} result[at] = item; }
  return result;
}`;

function push(count: number): string {
  const names = Array.from({ length: count }, (_, at) => `item${at}`);
  return `function (${names.join()}) {
    const length = this.length;
    ${names.map((name, at) => `this[length + ${at}] = ${name};`).join(' ')}
    return length + ${count};
  }`;
}

const pop = `function () {
  const length = this.length;
  if (length === 0) return;
  const last = this[length - 1];
  this.length = length - 1;
  return last;
}`;

const at = `function (at) {
  if (at >= this.length || at <= -1 - this.length) return;
  return this[at <= -1 ? this.length + (at | 0) : at | 0];
}`;

const reverse = `function () {
  for (let i = 0, k = this.length - 1; i < k; i++, k--) {
    ${item}
    if (this[k] === void 0) throw 0;
    this[i] = this[k];
    this[k] = item;
  }
  return this;
}`;

const fill = `function (value, start, end) {
  const relative = ${relative};
  const last = relative(this.length, this.length, end);
  for (let i = relative(this.length, 0, start); i < last; i++) this[i] = value;
  return this;
}`;

const set = `function (source, offset = 0) {
  if (offset <= -1 || offset > this.length || (offset | 0) + source.length > this.length) throw 0;
  for (let i = 0; i < source.length; i++) this[(offset | 0) + i] = source[i];
}`;

const copyWithin = `function (target, start, end) {
  const relative = ${relative};
  const to = relative(this.length, 0, target), from = relative(this.length, 0, start);
  const wanted = relative(this.length, this.length, end) - from;
  const count = wanted < this.length - to ? wanted : this.length - to;
  if (to <= from) for (let at = 0; at < count; at++) { const i = from + at; ${item} this[to + at] = item; }
  else for (let at = count - 1; at >= 0; at--) { const i = from + at; ${item} this[to + at] = item; }
  return this;
}`;

/** The text for a call with this many arguments. `map` and `filter` are given the new array first. Those that are lowered otherwise have none. */
const texts: Readonly<Record<string, (count: number) => string | undefined>> = {
  forEach: () => visiting('visit', 'visit(item, i, this);'),
  map: () => visiting('result, visit', 'result[i] = visit(item, i, this);', 'return result;'),
  filter: () => visiting('result, visit', 'if (visit(item, i, this)) result[result.length] = item;', 'return result;'),
  at: () => at,
  some: () => visiting('visit', 'if (visit(item, i, this)) return true;', 'return false;'),
  every: () => visiting('visit', 'if (!visit(item, i, this)) return false;', 'return true;'),
  findIndex: () => visiting('visit', 'if (visit(item, i, this)) return i;', 'return -1;'),
  indexOf: () => searching('item === wanted', 'i', '-1'),
  includes: () => searching('item === wanted || (item !== item && wanted !== wanted)', 'true', 'false'),
  push,
  pop: () => pop,
  reverse: () => reverse,
  slice: () => undefined,
  entries: () => undefined,
  sort: () => undefined,
  reduce: (count) => reduce(count > 1),
  fill: () => fill,
  set: () => set,
  copyWithin: () => copyWithin,
  subarray: () => undefined,
};

export interface ArrayMethod {
  readonly name: string;
  /** It is one of `Array`, not of the typed arrays. */
  readonly plain: boolean;
  readonly text: (argumentCount: number) => string | undefined;
}

export const arrayMethods = new Map<unknown, ArrayMethod>();

for (const [plain, owner] of [
  [true, Array.prototype],
  [false, Object.getPrototypeOf(Int8Array.prototype) as object],
] as const) {
  for (const [name, text] of Object.entries(texts)) {
    const method: unknown = Reflect.get(owner, name);
    if (!method) continue;
    arrayMethods.set(method, { name, plain, text });
    intrinsicNames.set(method, `${plain ? 'Array' : 'TypedArray'}.${name}`);
  }
}

export const isArrayMethodName = (key: string): boolean => Object.hasOwn(texts, key);

/** Whether a call looks like a loop over an array with a callback for its body. Lowering finds out if it is one. */
export function isIteration(node: AnyNode, names = ['forEach', 'map', 'reduce']): boolean {
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression' || node.callee.computed) return false;
  const { property } = node.callee;
  return (
    property.type === 'Identifier' && (names.includes(property.name) || (names.includes('map') && isMappedFrom(node)))
  );
}

/** `Array.from(source, callback)`, or the same of a typed array. A plain one from a length mostly allocates, which V8 does better. */
export function isMappedFrom({ callee, arguments: given }: CallExpression): boolean {
  if (callee.type !== 'MemberExpression' || given.length !== 2) return false;
  const { object, property } = callee;
  if (object.type === 'Identifier' && object.name === 'Array' && given[0].type === 'ObjectExpression') return false;
  return (
    property.type === 'Identifier' &&
    property.name === 'from' &&
    object.type === 'Identifier' &&
    object.name.endsWith('Array')
  );
}

/** `from` fills a new array. Where the source is nothing but a length, it has no items. */
export const from = (hasItems: boolean): string => `function (result, source, map) {
  if (map !== void 0 && typeof map !== 'function') throw 0;
  for (let i = 0; i < result.length; i++) {
    const item = ${hasItems ? 'source[i]' : 'void 0'};
    result[i] = map === void 0 ? item : map(item, i);
  }
  return result;
}`;
