/**
 * Lowers accesses to typed arrays of different types on one buffer. They all go through one array of unsigned units, which spans
 * them and has the size of their smallest elements, so that every later pass sees where they meet.
 */

import { bool, float, index, int } from '../core/types.ts';
import type { Builder } from '../ssa/builder.ts';
import type { Value } from '../ssa/ir.ts';
import type { ArrayKind } from './arrays.ts';
import type { ArrayValue, Numbers } from './values.ts';

/** Where the elements of such an array lie. `start` is in units. */
export interface Memory {
  readonly units: ArrayValue;
  readonly start: Value;
}

const convertTo = (builder: Builder, operation: 'zext' | 'trunc', bits: number, value: Value) =>
  value.type === int(bits) ? value : builder.convert(operation, int(bits), value);

/** The positions of an element's units, lowest first, since every platform that Polyloom runs on is little-endian. */
function unitsOf(numbers: Numbers, { units, start }: Memory, { element }: ArrayKind, at: Value): Value[] {
  const { builder } = numbers;
  const count = element.bits / units.array.element.bits;
  const first = builder.apply('fadd', start, builder.apply('fmul', at, numbers.float(count)));
  return Array.from({ length: count }, (_, part) =>
    builder.convert('toInteger', index, builder.apply('fadd', first, numbers.float(part))),
  );
}

export function loadShared(
  numbers: Numbers,
  memory: Memory,
  kind: ArrayKind,
  at: Value,
  mask: Value,
  site: number,
): Value {
  const { builder } = numbers;
  const { buffer } = memory.units;
  const { bits } = kind.element;
  const word = unitsOf(numbers, memory, kind, at)
    .map((position) => builder.append({ kind: 'load', buffer, site }, buffer.element, [position, mask]))
    .map((unit, part) =>
      builder.apply(
        'shl',
        convertTo(builder, 'zext', bits, unit),
        builder.fn.constant(int(bits), part * buffer.element.bits),
      ),
    )
    .reduce((all, next) => builder.apply('or', all, next));
  return kind.element.kind === 'float' ? builder.convert('bitcast', float(bits), word) : word;
}

export function storeShared(
  numbers: Numbers,
  memory: Memory,
  kind: ArrayKind,
  at: Value,
  element: Value,
  site: number,
): void {
  const { builder } = numbers;
  const { buffer } = memory.units;
  const { bits } = kind.element;
  const word = kind.element.kind === 'float' ? builder.convert('bitcast', int(bits), element) : element;
  unitsOf(numbers, memory, kind, at).forEach((position, part) => {
    const shifted = builder.apply('lshr', word, builder.fn.constant(int(bits), part * buffer.element.bits));
    builder.append({ kind: 'store', buffer, site }, bool, [
      position,
      convertTo(builder, 'trunc', buffer.element.bits, shifted),
    ]);
  });
}
