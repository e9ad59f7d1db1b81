/**
 * Emits vector expressions of any length over 128-bit registers. A mask has lanes of all ones or all zeros, as wide as
 * whatever produced it, and is resized where it is used.
 */

import { InternalError } from '../../core/diagnostics.ts';
import { isComparison, type Operation } from '../../core/operations.ts';
import { asSigned, fitsSigned, fitsUnsigned, magnitude, signedRange, unsignedRange } from '../../core/ranges.ts';
import { float, i32, int, isBool, withLanes, type Type } from '../../core/types.ts';
import {
  isUniform,
  apply,
  applyTo,
  constant,
  convert,
  extract,
  isFalse,
  operationOf,
  replacedLane,
  variable,
} from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { resize } from '../../loops/reductions.ts';
import { anyByte, bytesIn, laneOf, registerOf, resizeLanes, zeroByte, type Bytes } from './byte-maps.ts';
import { integerToFloat, magicLimit, wholePart, wholeToInteger, withoutHighBits, zeroForNaN } from '../conversions.ts';
import { bytesOf, valueTypes } from './encoder.ts';
import { idiomOf, saturatedFloat, shortQuotient, unsaturated, type Idiom } from '../idioms.ts';
import { extractOpcode, family, familyOf, idiomOpcode, simd, splatOpcode, vectorOpcode } from './opcodes.ts';
import type { Scalars } from './scalars.ts';
import type { Values } from './values.ts';

export class Vectors {
  private readonly values: Values;
  private readonly scalars: Scalars;

  constructor(values: Values, scalars: Scalars) {
    this.values = values;
    this.scalars = scalars;
  }

  bytes(e: Expr): Bytes {
    return this.values.vectors.get(e) ?? this.values.vectors.set(e, this.compute(e));
  }

  registers(e: Expr): number[] {
    return this.values.shuffler.registers(this.bytes(e));
  }

  /** A mask with lanes of `width` bytes. */
  mask(e: Expr, width: number): Bytes {
    return (
      this.values.vectors.get(`${e.id} ${width}`) ??
      this.values.vectors.set(`${e.id} ${width}`, this.resizeMask(e, width))
    );
  }

  private resizeMask(e: Expr, width: number): Bytes {
    const bytes = this.bytes(e);
    const own = bytes.length / e.type.lanes;
    if (isUniform(e))
      return bytesIn(
        Array.from({ length: e.type.lanes }, () => registerOf(bytes[0])),
        width * e.type.lanes,
      );
    let resized = bytes;
    for (let from = own; from > width; from /= 2)
      resized =
        from === 8 ? resizeLanes(resized, 8, 4, (lane, at) => lane[at]) : this.pack(resized, from, family.narrowSigned);
    return own < width ? resizeLanes(bytes, own, width, (lane, at) => lane[at % own]) : resized;
  }

  /** Halves lanes of `from` bytes with saturation, two registers into one. */
  private pack(bytes: Bytes, from: number, instruction: number): Bytes {
    const registers = this.values.shuffler.registers(bytes);
    const pairs = registers.filter((_, at) => at % 2 === 0);
    const packed = pairs.map((first, at) =>
      this.combine(familyOf(from * 4) + instruction, first, registers[at * 2 + 1] ?? first),
    );
    return bytesIn(packed, bytes.length / 2);
  }

  /** Pushes `extract` or `any`. */
  pushScalar(e: Expr): void {
    const { code, shuffler } = this.values;
    const [vector, position] = e.operands;
    const bytes = this.bytes(vector);
    const width = bytes.length / vector.type.lanes;
    if (e.kind === 'any') {
      const registers = shuffler.registers(this.mask(vector, Math.max(width, 16 / vector.type.lanes)));
      registers.forEach((register, at) => (at === 0 ? code.get(register) : code.get(register).simd(simd.or)));
      return void code.simd(simd.anyTrue);
    }
    const { register, lane } = this.locate(bytes, width, position.range.min);
    code.get(register).simd(extractOpcode(isBool(e.type) ? int(8) : e.type), isBool(e.type) ? lane * width : lane);
    if (isBool(e.type)) code.constant(i32, 1).emit(0x71);
  }

  /** A register that has one lane of the bytes as a lane of its own. */
  locate(bytes: Bytes, width: number, lane: number): { register: number; lane: number } {
    const direct = laneOf(bytes.slice(lane * width, lane * width + width));
    if (direct !== undefined) return { register: registerOf(bytes[lane * width]), lane: direct };
    const start = (lane * width) & ~15;
    return { register: this.values.shuffler.register(bytes.slice(start, start + 16)), lane: lane - start / width };
  }

  private keep(): number {
    return this.values.code.keep(valueTypes.v128);
  }

  private sizeOf(type: Type): number {
    return isBool(type) ? Math.max(16, type.lanes) : (type.lanes * type.bits) / 8;
  }

  private repeated(register: number, type: Type): Bytes {
    return bytesIn(
      Array.from({ length: type.lanes }, () => register),
      this.sizeOf(type),
    );
  }

  private constantRegister(lanes: readonly number[][]): number {
    const flat = lanes.flat();
    const bytes = Array.from({ length: 16 }, (_, at) => flat[at % flat.length]);
    return this.values.cached(`constant ${bytes.join()}`, () =>
      this.values.code.simd(simd.constant, ...bytes).keep(valueTypes.v128),
    );
  }

  private compute(e: Expr): Bytes {
    const { type } = e;
    const [a, b] = e.operands;
    if (e.kind === 'constant')
      return this.repeated(this.constantRegister([isBool(type) ? [e.value ? 255 : 0] : bytesOf(type, e.value)]), type);
    if (e.kind === 'broadcast') {
      if (isBool(type)) this.scalars.pushExtended(a, 'sext');
      else this.scalars.push(a);
      this.values.code.simd(splatOpcode(isBool(type) ? i32 : type));
      return this.repeated(this.keep(), type);
    }
    if (e.kind === 'ramp') return this.ramp(a, b, type);
    if (e.kind !== 'operation') throw new InternalError(`a vector ${e.kind} has no value`);
    const idiom = idiomOf(e);
    if (idiom) return this.idiom(idiom, e, type);
    return this.special(e, e.operation) ?? this.regular(e, e.operation) ?? this.laneByLane(e, e.operation);
  }

  /** `e` in lanes of the type. */
  private idiom(idiom: Idiom, e: Expr, type: Type): Bytes {
    const { operands, extend, finish } = idiom;
    const result = variable('idiom', operands[0].type, finish ? undefined : asSigned(e.range, e.type));
    this.values.vectors.set(result, this.zip(idiomOpcode(idiom), ...operands.map((operand) => this.bytes(operand))));
    return this.bytes(resize(finish?.(result) ?? result, type, extend));
  }

  /** Packing takes one instruction for two registers where a shuffle takes three, and it clamps for nothing. */
  private truncate(a: Expr, type: Type): Bytes {
    const idiom = idiomOf(a);
    if (idiom) return this.idiom(idiom, a, type);
    const quotient = type.bits === 16 && shortQuotient(a);
    if (quotient) return this.divideShorts(this.bytes(quotient.dividend), quotient.factor);
    const [from, to] = [a.type.bits / 8, type.bits / 8];
    const asUnsigned = unsaturated(a, unsignedRange(type.bits));
    const source = from === 8 ? undefined : (asUnsigned ?? unsaturated(a, signedRange(type.bits)));
    const bytes = this.bytes(source ?? a);
    const isInPlace = () => bytes.length > 16 && bytes.every((byte, at) => byte >= 0 && byte % 16 === at % 16);
    if (!source || (source === a && !isInPlace())) return resizeLanes(bytes, from, to, (lane, at) => lane[at]);
    const halved = from === 4 * to ? this.pack(bytes, from, family.narrowSigned) : bytes;
    return this.pack(halved, 2 * to, asUnsigned ? family.narrowUnsigned : family.narrowSigned);
  }

  /** A dot product with one factor of 0 multiplies the even or the odd lanes where they stand, if they are signed. */
  private divideShorts(bytes: Bytes, factor: number): Bytes {
    const words = (value: number) => this.constantRegister([bytesOf(i32, BigInt(value))]);
    const quotients = this.values.shuffler.registers(bytes).map((register) => {
      const signed = this.combine(vectorOpcode('xor', i32) ?? 0, register, words(0x8000_8000));
      const [even, odd] = [factor, factor * 2 ** 16].map((by) =>
        this.combine(vectorOpcode('add', i32) ?? 0, this.combine(simd.dot, signed, words(by)), words(factor * 0x8001)),
      );
      const [low] = this.values.shuffler.registers(this.shift('lshr', i32, bytesIn([even]), constant(i32, 16)));
      const blend = Array.from({ length: 16 }, (_, at) => at + (at & 2) * 8);
      return this.values.code
        .get(low)
        .get(odd)
        .simd(simd.shuffle, ...blend)
        .keep(valueTypes.v128);
    });
    return bytesIn(quotients, bytes.length);
  }

  private ramp(base: Expr, stride: Expr, type: Type): Bytes {
    if (stride.kind !== 'constant')
      return this.assemble(type, (lane) => apply('add', base, applyTo('mul', stride, lane)));
    const perRegister = 128 / type.bits;
    this.scalars.push(base);
    const splat = this.values.code.simd(splatOpcode(type)).keep(valueTypes.v128);
    const registers = Array.from({ length: Math.ceil(type.lanes / perRegister) }, (_, part) => {
      const steps = Array.from({ length: perRegister }, (__, lane) =>
        bytesOf(type, BigInt(stride.value) * BigInt(part * perRegister + lane)),
      );
      return this.combine(vectorOpcode('add', type) ?? 0, splat, this.constantRegister(steps));
    });
    return bytesIn(registers, this.sizeOf(type));
  }

  private combine(opcode: number, ...registers: number[]): number {
    for (const register of registers) this.values.code.get(register);
    return this.values.code.simd(opcode).keep(valueTypes.v128);
  }

  /** One instruction on each register of the operands. */
  private zip(opcode: number, ...operands: Bytes[]): Bytes {
    const registers = operands.map((bytes) => this.values.shuffler.registers(bytes));
    return bytesIn(
      registers[0].map((_, part) => this.combine(opcode, ...registers.map((list) => list[part]))),
      operands[0].length,
    );
  }

  /** One instruction on each half of a register, which doubles the width of the lanes. */
  private widen(opcode: number, highOpcode: number | undefined, ...operands: Bytes[]): Bytes {
    const { shuffler } = this.values;
    const registers = Array.from({ length: Math.ceil(operands[0].length / 8) }, (_, part) => {
      const halves = operands.map((bytes) => bytes.slice(part * 8, part * 8 + 8));
      if (highOpcode && halves.every((half) => half.length === 8 && laneOf(half) === 1))
        return this.combine(highOpcode, ...halves.map((half) => registerOf(half[0])));
      return this.combine(opcode, ...halves.map((half) => shuffler.register(half)));
    });
    return bytesIn(registers, operands[0].length * 2);
  }

  private shift(operation: Operation, type: Type, bytes: Bytes, amount: Expr): Bytes {
    const registers = this.values.shuffler.registers(bytes).map((register) => {
      this.values.code.get(register);
      this.scalars.push(amount.type.bits === 64 ? resize(amount, i32) : amount);
      return this.values.code.simd(vectorOpcode(operation, type) ?? 0).keep(valueTypes.v128);
    });
    return bytesIn(registers, bytes.length);
  }

  /** The lane width at which masks are combined: the narrowest that any of them has. */
  private maskWidth(masks: readonly Expr[]): number {
    const widths = masks.filter((mask) => !isUniform(mask)).map((mask) => this.bytes(mask).length / mask.type.lanes);
    return widths.length > 0 ? Math.min(...widths) : 1;
  }

  private regular(e: Expr, operation: Operation): Bytes | undefined {
    const { operands } = e;
    const [a, b] = operands;
    const opcode = vectorOpcode(operation, a.type);
    if (opcode === undefined) return undefined;
    if (operation === 'shl' || operation === 'ashr' || operation === 'lshr') {
      return isUniform(b) ? this.shift(operation, a.type, this.bytes(a), extract(b, 0)) : undefined;
    }
    const negated = operation === 'and' ? operands.findIndex((operand) => operationOf(operand) === 'not') : -1;
    const inputs = negated < 0 ? operands : [operands[1 - negated], operands[negated].operands[0]];
    const width = isBool(a.type) ? this.maskWidth(inputs) : 0;
    return this.zip(
      negated < 0 ? opcode : simd.andNot,
      ...inputs.map((input) => (width ? this.mask(input, width) : this.bytes(input))),
    );
  }

  private special(e: Expr, operation: Operation): Bytes | undefined {
    const { type } = e;
    const [a, b, c] = e.operands;
    const [from, to] = [a.type.bits / 8, type.bits / 8];
    switch (operation) {
      case 'within':
      case 'bitcast':
        return this.bytes(a);
      case 'select': {
        const lane = isBool(type) ? undefined : replacedLane(e);
        if (lane !== undefined) return this.replaceLane(c, lane, extract(b, 0));
        const saturated = saturatedFloat(e);
        return saturated ? this.zip(simd.truncateF32, this.bytes(saturated)) : this.select(a, b, c);
      }
      case 'trunc':
        return isBool(type) ? this.bytes(applyTo('ne', applyTo('and', a, 1), 0)) : this.truncate(a, type);
      case 'zext':
      case 'sext':
        if (isBool(a.type))
          return this.bytes(apply('select', a, constant(type, operation === 'zext' ? 1 : -1), constant(type, 0)));
        if (operation === 'sext' && asSigned(a.range, a.type).min < 0)
          return this.signExtend(this.bytes(a), from, type);
        return resizeLanes(this.bytes(a), from, to, (lane, at) => lane[at] ?? zeroByte);
      case 'fconvert':
        if (to === 8) return this.widen(simd.promote, undefined, this.bytes(a));
        return this.zip(simd.demote, this.bytes(a)).filter((_, at) => at % 16 < 8);
      case 'fromInteger':
        if (from === 4)
          return to === 4
            ? this.zip(simd.convertToF32, this.bytes(a))
            : this.widen(simd.convertToF64, undefined, this.bytes(a));
        if (from !== 8 || to !== 8 || !fitsSigned(asSigned(a.range, a.type), 52)) return undefined;
        return this.bytes(integerToFloat(a, type));
      case 'toInteger':
      case 'toInt32':
        return this.toInteger(a, type, operation === 'toInt32');
      case 'mul':
        return this.multiply(a, b);
      case 'ult':
      case 'ule': {
        if (from !== 8) return undefined;
        const [x, y] = [a, b].map((operand) => applyTo('xor', operand, 1n << 63n));
        return this.bytes(apply(operation === 'ult' ? 'slt' : 'sle', x, y));
      }
      case 'smin':
      case 'smax':
      case 'umin':
      case 'umax': {
        if (to !== 8) return undefined;
        const less = apply(operation[0] === 's' ? 'slt' : 'ult', a, b);
        return operation.endsWith('min') ? this.select(less, a, b) : this.select(less, b, a);
      }
      default:
        return undefined;
    }
  }

  private select(condition: Expr, a: Expr, b: Expr): Bytes {
    const width = isBool(a.type) ? this.maskWidth([condition, a, b]) : a.type.bits / 8;
    const value = (e: Expr) => (isBool(e.type) ? this.mask(e, width) : this.bytes(e));
    const isZero = (e: Expr) => isFalse(e) || (e.kind === 'constant' && Object.is(e.value, 0));
    const mask = this.mask(condition, width);
    if (isZero(b)) return this.zip(simd.and, value(a), mask);
    return isZero(a) ? this.zip(simd.andNot, value(b), mask) : this.zip(simd.bitselect, value(a), value(b), mask);
  }

  private replaceLane(vector: Expr, lane: number, scalar: Expr): Bytes {
    const [registers, perRegister] = [this.registers(vector), 128 / scalar.type.bits];
    const [part, local] = [Math.floor(lane / perRegister), this.scalars.localOf(scalar)];
    this.values.code.get(registers[part]).get(local);
    this.values.code.simd(extractOpcode(scalar.type) + 1, lane % perRegister);
    return bytesIn(registers.with(part, this.keep()), this.sizeOf(vector.type));
  }

  private signExtend(bytes: Bytes, from: number, type: Type): Bytes {
    const to = type.bits / 8;
    if (to === 8 && from < 4) return this.signExtend(this.signExtend(bytes, from, int(32, type.lanes)), 4, type);
    const low = familyOf(type.bits) + family.extendLow;
    if (to === from * 2) return this.widen(low, low + 1, bytes);
    const atTop = resizeLanes(bytes, from, to, (lane, at) => lane[at - (to - from)] ?? anyByte);
    return this.shift('ashr', type, atTop, constant(i32, (to - from) * 8));
  }

  /** x86 multiplies 16-bit halves in one step, 32-bit lanes in two, and 64-bit lanes only piecewise. */
  private multiply(a: Expr, b: Expr): Bytes | undefined {
    const { type } = a;
    const shift = b.kind === 'constant' && b.range.min > 0 ? Math.log2(b.range.min) : NaN;
    if (Number.isInteger(shift) && b.range.min === b.range.step)
      return this.shift('shl', type, this.bytes(a), constant(i32, shift));
    const ranges = [a, b].map((operand) => asSigned(operand.range, type));
    const fit = (bits: number) => ranges.every((known) => fitsSigned(known, bits));
    if (type.bits === 32 && fit(16) && ranges.some((known) => known.min >= 0))
      return this.zip(simd.dot, this.bytes(a), this.bytes(b));
    const unsigned = ranges.every((known) => fitsUnsigned(known, 32));
    if (type.bits !== 64 || (!fit(32) && !unsigned)) return undefined;
    const low = familyOf(64) + family.extendedMul + (unsigned ? 2 : 0);
    return this.widen(low, low + 1, ...[a, b].map((operand) => this.bytes(resize(operand, i32))));
  }

  private toInteger(x: Expr, type: Type, wraps: boolean): Bytes | undefined {
    const size = magnitude(x.range);
    if (x.type.bits === 32) {
      if (type.bits !== 32 || !fitsSigned(x.range, 32))
        return this.toInteger(convert('fconvert', float(64, type.lanes), x), type, wraps);
      if (size >= 2 ** 22 || (wraps && x.range.nan)) return this.zip(simd.truncateF32, this.bytes(x));
    } else if (type.bits === 64 && size >= 2 ** 51) return undefined;
    let whole = wholePart(x);
    if (wraps && size >= magicLimit(x.type)) whole = withoutHighBits(whole);
    return this.bytes(wholeToInteger(wraps && whole.range.nan ? zeroForNaN(whole) : whole, type));
  }

  private laneByLane(e: Expr, operation: Operation): Bytes {
    const type = withLanes(e.type, 1);
    const each = (lane: number) => convert(operation, type, ...e.operands.map((operand) => extract(operand, lane)));
    if (!isComparison(operation)) return this.assemble(e.type, each);
    return this.assemble(int(32, e.type.lanes), (lane) => convert('sext', i32, each(lane)));
  }

  private assemble(type: Type, each: (lane: number) => Expr): Bytes {
    const { code } = this.values;
    const perRegister = 128 / type.bits;
    const lanes = Array.from({ length: type.lanes }, (_, lane) => this.scalars.localOf(each(lane)));
    const registers: number[] = [];
    lanes.forEach((local, lane) => {
      if (lane % perRegister === 0) code.get(local).simd(splatOpcode(type));
      else code.get(local).simd(extractOpcode(type) + 1, lane % perRegister);
      if ((lane + 1) % perRegister === 0 || lane + 1 === type.lanes) registers.push(this.keep());
    });
    return bytesIn(registers, this.sizeOf(type));
  }
}
