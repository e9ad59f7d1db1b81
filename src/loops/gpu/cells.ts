/** Small buffers through which scalars come back from a kernel to the host. */

import { nowhere } from '../../core/diagnostics.ts';
import { fitsSigned } from '../../core/ranges.ts';
import { f32, i32, i64, isBool, type Buffer, type Type } from '../../core/types.ts';
import { always, applyTo, toWidth, variable } from '../expressions.ts';
import type { Expr, Local, Statement } from '../ir.ts';
import { resize } from '../reductions.ts';

const access = (buffer: Buffer, index: Expr) => ({ buffer, index, mask: always, site: -1, location: nowhere });

export const storeAt = (buffer: Buffer, index: Expr, value: Expr): Statement => ({
  kind: 'store',
  value,
  ...access(buffer, index),
});

/** Appends a load, and returns its value. */
export function loadInto(body: Statement[], buffer: Buffer, index: Expr): Expr {
  const value = variable(buffer.name, buffer.element);
  body.push({ kind: 'load', variable: value, ...access(buffer, index) });
  return value;
}

export function cellTypeOf({ type, range }: Pick<Local, 'type' | 'range'>): Type {
  if (type.kind === 'float') return f32;
  return (type.kind === 'index' ? fitsSigned(range, 32) : type.bits <= 32) ? i32 : i64;
}

/** To a cell's type, or back from it. */
export const recast = (e: Expr, type: Type): Expr =>
  type.kind === 'float' ? toWidth(e, type.bits) : resize(e, type, isBool(e.type) ? 'zext' : 'sext');

export interface Row {
  readonly buffer: Buffer;
  at(offset: Expr): Expr;
}

/** One buffer for each type, since a kernel may have as few as eight. */
export class Cells {
  readonly lengths = new Map<Buffer, number>();

  take(element: Type, count: number): Row {
    const buffer = [...this.lengths.keys()].find((it) => it.element === element) ?? { name: 'results', element };
    const first = this.lengths.get(buffer) ?? 0;
    this.lengths.set(buffer, first + count);
    return { buffer, at: (offset) => applyTo('add', offset, first) };
  }
}
