/** Lowers the methods of `DataView` and `Buffer` that read or write a number, byte by byte. Where they throw is a cold path. */

import type { AnyNode } from 'acorn';
import { signedRange, unsignedRange } from '../core/ranges.ts';
import { bool, f64, float, i32, i64, i8, index } from '../core/types.ts';
import type { Value } from '../ssa/ir.ts';
import type { ByteMethod } from './byte-methods.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import type { ArrayValue, Primitive } from './values.ts';

export function callByteMethod(
  { numbers, builder, elements, storage }: ExpressionLowering,
  { owner, writes, type, size, littleEndian }: ByteMethod,
  bytes: ArrayValue,
  args: readonly Primitive[],
  node: AnyNode,
): Primitive {
  const argument = (at: number) => args[at] ?? numbers.constant(undefined);
  const isView = owner === 'DataView';
  const [offset = numbers.constant(0), value] = !writes
    ? [args[0]]
    : isView
      ? [args[0], argument(1)]
      : [args[1], argument(0)];
  const isLittle = isView
    ? numbers.truthiness(argument(writes ? 2 : 1))
    : builder.fn.constant(bool, Number(littleEndian));
  const { present, site } = elements.locate(builder.apply('fsub', bytes.length, numbers.float(size - 1)), offset, node);
  storage.require(present, node, 'is out of range');

  const memory = bytes.isShared ? storage.memoryOf(bytes) : undefined;
  const { buffer } = memory?.units ?? bytes;
  const word = size === 8 ? i64 : i32;
  const first = builder.apply('fadd', memory?.start ?? numbers.float(0), storage.place(bytes, offset.number));
  const positions = Array.from({ length: size }, (_, at) =>
    builder.convert('toInteger', index, builder.apply('fadd', first, numbers.float(at))),
  );
  const shiftAt = (at: number) =>
    builder.apply(
      'select',
      isLittle,
      builder.fn.constant(word, 8 * at),
      builder.fn.constant(word, 8 * (size - 1 - at)),
    );

  if (!value) {
    const bits = positions
      .map((position) => builder.append({ kind: 'load', buffer, site }, i8, [position, builder.fn.constant(bool, 1)]))
      .map((byte, at) => builder.apply('shl', builder.convert('zext', word, byte), shiftAt(at)))
      .reduce((all, next) => builder.apply('or', all, next));
    if (type === 'Float') {
      const number = builder.convert('bitcast', float(8 * size), bits);
      return numbers.number(size === 8 ? number : builder.convert('fconvert', f64, number));
    }
    const unused = numbers.constant(32 - 8 * size);
    const whole = numbers.fromInteger(builder.convert(type === 'Int' ? 'sext' : 'zext', index, bits));
    return type === 'Int' && size < 4 ? numbers.binary('>>', numbers.binary('<<', whole, unused), unused) : whole;
  }

  const { number } = value;
  let bits: Value;
  if (type === 'Float') {
    // Which NaN it is would show in the bytes.
    storage.require(builder.apply('feq', number, number), node, 'is given NaN');
    bits = builder.convert('bitcast', word, size === 8 ? number : builder.convert('fconvert', float(32), number));
  } else {
    const { min, max } = (type === 'Int' ? signedRange : unsignedRange)(8 * size);
    const fits = builder.apply(
      'and',
      builder.apply('fle', numbers.float(min), number),
      builder.apply('fle', number, numbers.float(max)),
    );
    if (!isView) storage.require(fits, node, 'is given a number that does not fit');
    bits = builder.convert('toInt32', i32, number);
  }
  positions.forEach((position, at) => {
    const byte = builder.convert('trunc', i8, builder.apply('lshr', bits, shiftAt(at)));
    builder.append({ kind: 'store', buffer, site }, bool, [position, byte]);
  });
  storage.written.add(buffer);
  return isView ? numbers.constant(undefined) : numbers.binary('+', offset, numbers.constant(size));
}
