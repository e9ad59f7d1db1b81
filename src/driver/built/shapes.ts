/** What is known of a value before the program runs. A built kernel checks all that it assumes, so a wrong one costs only speed. */

export type Shape =
  /** `value` is given for a constant. */
  | { readonly kind: 'number' | 'boolean'; readonly value?: number }
  /** A certain string, undefined, null, `Math` or one of its functions. */
  | { readonly kind: 'exact'; readonly value: unknown }
  | { readonly kind: 'typed'; readonly tag: string; readonly length?: number; readonly values?: readonly number[] }
  | { readonly kind: 'list'; readonly item: Shape; readonly length?: number; readonly values?: readonly number[] }
  | { readonly kind: 'object'; readonly fields: ReadonlyMap<string, () => Shape> }
  | { readonly kind: 'function'; readonly returns: () => Shape }
  | { readonly kind: 'string' | 'view' | 'unknown' };

export const unknown: Shape = { kind: 'unknown' };
export const anyNumber: Shape = { kind: 'number' };

/** For what may be assigned: another value of its type. */
export function widened(shape: Shape): Shape {
  if (shape.kind === 'number' || shape.kind === 'boolean') return { kind: shape.kind };
  if (shape.kind === 'typed') return { kind: 'typed', tag: shape.tag };
  if (shape.kind === 'list') return { kind: 'list', item: shape.item };
  return shape.kind === 'exact' && typeof shape.value === 'string' ? { kind: 'string' } : shape;
}

export const elementOf = (shape: Shape): Shape =>
  shape.kind === 'typed' ? anyNumber : shape.kind === 'list' ? shape.item : unknown;

export function fieldIn(shape: Shape, key: string): Shape {
  if (shape.kind === 'object') return shape.fields.get(key)?.() ?? unknown;
  if (shape.kind === 'exact' && shape.value === Math) {
    const value: unknown = Reflect.get(Math, key);
    return typeof value === 'number' ? { kind: 'number', value } : { kind: 'exact', value };
  }
  if (shape.kind === 'unknown' || !/^(length|byteLength|byteOffset)$/.test(key)) return unknown;
  return { kind: 'number', value: key === 'length' && 'length' in shape ? shape.length : undefined };
}
