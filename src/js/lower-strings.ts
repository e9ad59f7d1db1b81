/**
 * Lowers `+` on strings. A few characters in a row are no more than their codes. A variable that is appended to lies in a
 * buffer, where its characters never change, so that an earlier value of it is still the first part of the same run.
 */

import type { AnyNode } from 'acorn';
import type { Value } from '../ssa/ir.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { textTag } from './staged-arrays.ts';
import type { ArrayValue, JsValue } from './values.ts';

/** A longer constant is copied by a loop. */
const spelledLength = 8;

export const isString = (value: JsValue): boolean =>
  ['text', 'character', 'characters', 'built'].includes(value.kind) ||
  (value.kind === 'exact' && typeof value.value === 'string');

/** The codes of a short string whose length is known. */
function spelled(
  { numbers, builder, storage }: ExpressionLowering,
  value: JsValue,
  node: AnyNode,
): Value[] | undefined {
  if (value.kind === 'characters') return [...value.codes];
  if (value.kind === 'character') {
    storage.require(builder.apply('fle', numbers.float(0), value.code), node, 'is no character');
    return [value.code];
  }
  // An input that is not empty is likely to be another next time.
  const isFixed = value.kind === 'exact' && (value.position === undefined || value.value === '');
  const text =
    isFixed && typeof value.value === 'string' && value.value.length <= spelledLength ? value.value : undefined;
  return text?.split('').map((it) => numbers.float(it.charCodeAt(0)));
}

function append(expressions: ExpressionLowering, row: ArrayValue, value: JsValue, node: AnyNode): ArrayValue {
  const { numbers, builder, storage, properties } = expressions;
  const codes = spelled(expressions, value, node) ?? properties.codesOf(value);
  if (!codes) throw expressions.decline(node, value, 'a string');
  const length = builder.apply('fadd', row.length, Array.isArray(codes) ? numbers.float(codes.length) : codes.length);
  const end = storage.place(row, row.length);
  storage.extend(row, row.length, length, node);
  const write = (at: Value, code: Value) => storage.write(row, builder.apply('fadd', end, at), code);
  if (Array.isArray(codes)) codes.forEach((code, at) => write(numbers.float(at), code));
  else
    storage.repeat(numbers.float(0), codes.length, (at) =>
      write(at, storage.read(codes, storage.place(codes, at), codes.array.values)),
    );
  return { ...row, id: undefined, length };
}

/** `left` and `right` are the operands' nodes. */
export function concatenate(
  expressions: ExpressionLowering,
  a: JsValue,
  b: JsValue,
  left: AnyNode,
  right: AnyNode,
): JsValue {
  const { environment, storage } = expressions;
  if (!isString(a)) throw expressions.decline(left, a, 'a string');
  if (a.kind === 'built') return { kind: 'built', row: append(expressions, a.row, b, right) };
  const isVariable = left.type === 'Identifier' || left.type === 'MemberExpression';
  const first = a.kind === 'character' || !isVariable ? spelled(expressions, a, left) : undefined;
  const second = first && spelled(expressions, b, right);
  if (first && second) return { kind: 'characters', codes: [...first, ...second] };
  // All the places that append to one variable share its buffer.
  const all = environment.table.local(`${environment.current.base} ${environment.quote(left)}`, textTag);
  return { kind: 'built', row: append(expressions, append(expressions, storage.startRun(all), a, left), b, right) };
}

/** A copy, since only the last run of a buffer can be appended to. */
export function partOf(
  expressions: ExpressionLowering,
  codes: ArrayValue,
  start: Value,
  length: Value,
  node: AnyNode,
): JsValue {
  const { storage, environment } = expressions;
  const run = storage.startRun(environment.table.local(environment.siteOf(node.end), textTag));
  const row = { ...codes, id: undefined, offset: storage.place(codes, start), length };
  return { kind: 'built', row: append(expressions, run, { kind: 'built', row }, node) };
}

/** A string as an array can hold it. They all go into one buffer, since an array holds the members of only one. */
export function stored(expressions: ExpressionLowering, value: JsValue, node: AnyNode): JsValue {
  if (!isString(value)) return value;
  const { storage, environment } = expressions;
  const row = append(expressions, storage.startRun(environment.table.local('stored', textTag)), value, node);
  return { kind: 'built', row: storage.register(row, node) };
}

/** A string that the region has made as one that can leave it. Any other value stays as it is. */
export function sealed(expressions: ExpressionLowering, value: JsValue, node: AnyNode): JsValue {
  const isOpen = (it: JsValue) => it.kind === 'built' || it.kind === 'character' || it.kind === 'characters';
  if (!expressions.variants.optionsOf(value).some(isOpen)) return value;
  return expressions.split(value, node, (it) => {
    if (it.kind === 'built') return it.row.id ? it : { kind: 'built', row: expressions.storage.register(it.row, node) };
    return isOpen(it) ? stored(expressions, it, node) : it;
  });
}
