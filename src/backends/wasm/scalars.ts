/** Emits scalar expressions. A bool is 0 or 1, and the bits of an i32 above an i8 or i16 hold anything. */

import { InternalError } from '../../core/diagnostics.ts';
import { operations, type Operation } from '../../core/operations.ts';
import { magnitude } from '../../core/ranges.ts';
import { f64, i32, isBool, signed, type Type } from '../../core/types.ts';
import { apply, applyTo, constant, convert } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { magicLimit, wholePart, wholeToInteger, withoutHighBits } from '../conversions.ts';
import { op, valueTypeOf, valueTypes } from './encoder.ts';
import { extractOpcode, scalarOpcode, splatOpcode, vectorOpcode } from './opcodes.ts';
import { remainderFunction } from './remainder.ts';
import type { Values } from './values.ts';

const signedOperations = new Set<Operation>(['sdiv', 'srem', 'ashr', 'smin', 'smax', 'abs', 'slt', 'sle']);
const lowBitsSuffice = new Set<Operation>(['add', 'sub', 'mul', 'and', 'or', 'xor', 'shl']);
const comparisonOf: Readonly<Partial<Record<Operation, Operation>>> = {
  smin: 'slt',
  smax: 'slt',
  umin: 'ult',
  umax: 'ult',
};

export class Scalars {
  /** Variables whose upper bits are known to be zero. */
  readonly zeroExtended = new Set<Expr>();
  private readonly values: Values;
  private readonly isShared: (e: Expr) => boolean;
  private readonly pushFromVector: (e: Expr) => void;

  constructor(values: Values, isShared: (e: Expr) => boolean, pushFromVector: (e: Expr) => void) {
    this.values = values;
    this.isShared = isShared;
    this.pushFromVector = pushFromVector;
  }

  push(e: Expr): void {
    const { code, locals } = this.values;
    if (e.kind === 'constant') return void code.constant(e.type, e.value);
    const known = locals.get(e);
    if (known !== undefined) return void code.get(known);
    if (e.kind === 'variable') throw new InternalError(`${e.name} has no value`);
    if (e.kind === 'operation') this.pushOperation(e, e.operation);
    else this.pushFromVector(e);
    if (this.isShared(e)) code.with(op.localTee, locals.set(e, code.local(valueTypeOf(e.type))));
  }

  localOf(e: Expr): number {
    return this.values.cached(e, () => {
      this.push(e);
      return this.values.code.keep(valueTypeOf(e.type));
    });
  }

  /** With all the bits of its wasm type defined. */
  pushExtended(e: Expr, extend: 'sext' | 'zext'): void {
    const { code } = this.values;
    const { kind, bits } = e.type;
    if (e.kind === 'constant' && kind === 'int' && extend === 'sext')
      return void code.constant(e.type, signed(e.type, e.value));
    if (bits === 1 && extend === 'sext') code.constant(i32, 0);
    this.push(e);
    if (kind === 'float' || bits >= 32 || e.kind === 'constant') return;
    if (extend === 'sext') code.emit(bits === 1 ? 0x6b : bits === 8 ? 0xc0 : 0xc1);
    else if (bits > 1 && e.kind !== 'extract' && !this.zeroExtended.has(e))
      code.constant(i32, 2 ** bits - 1).emit(0x71);
  }

  private pushOperation(e: Expr, operation: Operation): void {
    const { code, module } = this.values;
    const { operands, type } = e;
    const [a, b, c] = operands;
    const extend = signedOperations.has(operation) ? 'sext' : 'zext';
    const pushOperands = (list = operands) => {
      for (const operand of list) {
        if (lowBitsSuffice.has(operation)) this.push(operand);
        else this.pushExtended(operand, extend);
      }
    };
    if (operations[operation].host || operation === 'frem') {
      for (const operand of operands) this.push(operand);
      const signature = { parameters: operands.map(() => valueTypes.f64), results: [valueTypes.f64] };
      return void code.call(
        operation === 'frem' ? remainderFunction(module) : module.import('Math', operation, signature),
      );
    }
    switch (operation) {
      case 'within':
        return this.push(a);
      case 'not':
        this.push(a);
        return void code.emit(op.i32Eqz);
      case 'select':
        for (const operand of [b, c, a]) this.push(operand);
        return void code.emit(op.select);
      case 'smin':
      case 'smax':
      case 'umin':
      case 'umax':
        for (const operand of operands) if (operand.kind !== 'constant') this.localOf(operand);
        pushOperands(operation.endsWith('min') ? [a, b, a, b] : [b, a, a, b]);
        return void code.emit(scalarOpcode(comparisonOf[operation] ?? 'slt', type) ?? 0, op.select);
      case 'abs':
        this.localOf(a);
        this.push(apply('sub', constant(type, 0), a));
        pushOperands([a, a, constant(type, 0)]);
        return void code.emit(scalarOpcode('slt', type) ?? 0, op.select);
      case 'lesser':
      case 'greater':
        // As a select this would be a branch. The vector instruction has none, and its operands are in the same registers.
        for (const operand of operands) {
          this.push(operand);
          code.simd(splatOpcode(type));
        }
        return void code.simd(vectorOpcode(operation, type) ?? 0).simd(extractOpcode(type), 0);
      case 'shl':
      case 'ashr':
      case 'lshr':
        // The instruction takes its amount modulo 32, which is not enough for a narrower type.
        pushOperands([a, type.bits < 32 ? applyTo('and', b, type.bits - 1) : b]);
        return void code.emit(scalarOpcode(operation, type) ?? 0);
      case 'sdiv':
      case 'srem':
      case 'udiv':
      case 'urem':
        if (b.kind !== 'constant' || b.range.min <= 0) return this.pushDivision(operation, a, b, extend);
        break;
      default:
    }
    const opcode = scalarOpcode(operation, a.type);
    if (opcode === undefined) return this.pushConversion(operation, a, type);
    pushOperands();
    code.emit(opcode);
  }

  /** Wasm traps on a divisor of 0, and on -1 with the least integer. Ranges cannot rule those out in values never used. */
  private pushDivision(operation: Operation, a: Expr, b: Expr, extend: 'sext' | 'zext'): void {
    const { code } = this.values;
    const wide = a.type.bits === 64 ? a.type : i32;
    const [x, y] = [a, b].map((operand) => {
      this.pushExtended(operand, extend);
      return code.keep(valueTypeOf(wide));
    });
    const opcode = (name: Operation) => scalarOpcode(name, wide) ?? 0;
    if (operation === 'sdiv') code.constant(wide, 1).get(y).constant(wide, 1).emit(opcode('add'), opcode('ult'));
    else code.get(y).constant(wide, 0).emit(opcode('ne'));
    code.emit(op.if, valueTypeOf(wide)).get(x).get(y).emit(opcode(operation), op.else);
    code.get(x).get(y).emit(opcode('mul'), op.end);
  }

  private pushConversion(operation: Operation, a: Expr, to: Type): void {
    const { code } = this.values;
    const [fromWide, toWide] = [a.type.bits === 64, to.bits === 64];
    switch (operation) {
      case 'zext':
      case 'sext':
        this.pushExtended(a, operation);
        if (toWide) code.emit(operation === 'sext' ? op.extendSigned : op.extendUnsigned);
        return;
      case 'trunc':
        this.push(a);
        if (fromWide) code.emit(op.wrap);
        if (isBool(to)) code.constant(i32, 1).emit(0x71);
        return;
      case 'fromInteger':
        this.pushExtended(a, 'sext');
        return void code.emit((toWide ? 0xb7 : 0xb2) + (fromWide ? 2 : 0));
      case 'toInt32':
      case 'toInteger':
        return this.pushToInteger(fromWide ? a : convert('fconvert', f64, a), to, operation === 'toInt32');
      case 'fconvert':
        this.push(a);
        return void code.emit(toWide ? op.promote : op.demote);
      case 'bitcast':
        this.push(a);
        return void code.emit((to.kind === 'float' ? 0xbe : 0xbc) + Number(toWide));
      default:
        throw new InternalError(`no instruction for ${operation} on ${a.type.name}`);
    }
  }

  private pushToInteger(x: Expr, to: Type, wraps: boolean): void {
    const { code } = this.values;
    const isSmall = magnitude(x.range) < magicLimit(f64);
    const quick = wholeToInteger(wholePart(x), to);
    if (wraps ? isSmall && !x.range.nan : isSmall || to.bits < 64) return this.push(quick);
    const saturate = (e: Expr) => {
      this.push(e);
      code.emit(0xfc, 6, ...(to.bits < 64 ? [op.wrap] : []));
    };
    this.localOf(x);
    this.push(applyTo('flt', apply('fabs', x), magicLimit(f64)));
    code.emit(op.if, valueTypeOf(to));
    this.values.scoped(() => this.push(quick));
    code.emit(op.else);
    this.values.scoped(() => saturate(wraps ? withoutHighBits(wholePart(x)) : x));
    code.emit(op.end);
  }
}
