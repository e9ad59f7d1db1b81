/**
 * The built-in methods of arrays that compile, written in JavaScript so that they are inlined like any helper. They are known
 * by identity, and name nothing outside themselves. Where the built-in throws, so do they, which is a cold path.
 */

import type { AnyNode } from 'acorn';
import { intrinsicNames } from './intrinsics.ts';

/** Turns an argument into a position from 0 to the length. */
export const relative = `(length, otherwise, at = otherwise) =>
  at <= -1 ? (at < -length ? 0 : length + (at | 0)) : at > length ? length : at | 0`;

const forEach = `function (visit) {
  if (typeof visit !== 'function') throw 0;
  for (let i = 0; i < this.length; i++) visit(this[i], i, this);
}`;

/** It is given the new array first. */
const map = `function (result, transform) {
  if (typeof transform !== 'function') throw 0;
  for (let i = 0; i < this.length; i++) result[i] = transform(this[i], i, this);
  return result;
}`;

const reduce = (hasSeed: boolean) => `function (combine${hasSeed ? ', total' : ''}) {
  if (typeof combine !== 'function') throw 0;
  ${hasSeed ? '' : 'if (this.length === 0) throw 0; let total = this[0];'}
  for (let i = ${hasSeed ? 0 : 1}; i < this.length; i++) total = combine(total, this[i], i, this);
  return total;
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
  if (to <= from) for (let i = 0; i < count; i++) this[to + i] = this[from + i];
  else for (let i = count - 1; i >= 0; i--) this[to + i] = this[from + i];
  return this;
}`;

/** The text for a call with this many arguments. `subarray` has none, since it only makes a view. */
const texts: Readonly<Record<string, (count: number) => string | undefined>> = {
  forEach: () => forEach,
  map: () => map,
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
export function isIteration(node: AnyNode): boolean {
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression' || node.callee.computed) return false;
  const { property } = node.callee;
  return property.type === 'Identifier' && ['forEach', 'map', 'reduce'].includes(property.name);
}
