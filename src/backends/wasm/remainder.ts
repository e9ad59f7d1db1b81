/** JavaScript's `%` on f64, which WebAssembly lacks, as exact long division of the significands. */

import type { Operation } from '../../core/operations.ts';
import { f64, i64 } from '../../core/types.ts';
import { Code, op, valueTypes, type ModuleBuilder } from './encoder.ts';
import { scalarOpcode } from './opcodes.ts';

const integer = (operation: Operation) => scalarOpcode(operation, i64) ?? 0;
const float = (operation: Operation) => scalarOpcode(operation, f64) ?? 0;
const [toBits, fromBits, fromInteger, copySign, and] = [0xbd, 0xbf, 0xb9, 0xa6, 0x71];
/** A significand has 53 bits, so an i64 has room to bring down this many more at a time. */
const digitBits = 11;

export function remainderFunction(module: ModuleBuilder): Code {
  const known = module.find('remainder');
  if (known) return known;
  const code = module.define(new Code('remainder', [valueTypes.f64, valueTypes.f64], [valueTypes.f64]));
  const [x, y] = [0, 1].map((parameter) => code.get(parameter).emit(float('fabs')).keep(valueTypes.f64));
  code.get(x).get(y).emit(float('flt'), op.if, op.noResult).get(0).emit(op.return, op.end);
  code.constant(f64, 0).get(y).emit(float('flt')).get(x).constant(f64, Infinity).emit(float('flt'), and, op.i32Eqz);
  code.emit(op.if, op.noResult).constant(f64, NaN).emit(op.return, op.end);

  // For safe integers the rounded quotient has the right whole part.
  for (const number of [x, y]) code.get(number).emit(float('ftrunc')).get(number).emit(float('feq'));
  code
    .get(x)
    .constant(f64, 2 ** 53)
    .emit(float('flt'), and, and, op.if, op.noResult);
  code.get(x).get(x).get(y).emit(float('fdiv'), float('ftrunc')).get(y).emit(float('fmul'), float('fsub'));
  code.get(0).emit(copySign, op.return, op.end);

  const [[dividendExponent, rest], [exponent, divisor]] = [x, y].map((number) => {
    const field = code.get(number).emit(toBits).constant(i64, 52).emit(integer('lshr')).keep(valueTypes.i64);
    // A subnormal number has the exponent of the least normal one, and no hidden bit.
    const scale = code
      .get(field)
      .constant(i64, 1)
      .constant(i64, 0)
      .get(field)
      .emit(integer('ult'), op.select)
      .keep(valueTypes.i64);
    code
      .get(number)
      .emit(toBits)
      .get(scale)
      .constant(i64, 1)
      .emit(integer('sub'))
      .constant(i64, 52)
      .emit(integer('shl'), integer('sub'));
    return [scale, code.keep(valueTypes.i64)];
  });
  const left = code.get(dividendExponent).get(exponent).emit(integer('sub')).keep(valueTypes.i64);
  code.emit(op.loop, op.noResult);
  const step = code
    .get(left)
    .constant(i64, digitBits)
    .get(left)
    .constant(i64, digitBits)
    .emit(integer('ult'), op.select)
    .keep(valueTypes.i64);
  code.get(rest).get(step).emit(integer('shl')).get(divisor).emit(integer('urem')).set(rest);
  code
    .get(left)
    .get(step)
    .emit(integer('sub'))
    .with(op.localTee, left)
    .constant(i64, 0)
    .emit(integer('ne'))
    .with(op.brIf, 0)
    .emit(op.end);

  code
    .get(rest)
    .emit(fromInteger)
    .constant(f64, 2 ** -52)
    .emit(float('fmul'));
  return code.get(exponent).constant(i64, 52).emit(integer('shl'), fromBits, float('fmul')).get(0).emit(copySign);
}
