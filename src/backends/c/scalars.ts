/** Writes scalar expressions. None has undefined behaviour, whatever its operands: values that are never used may be anything. */

import { InternalError } from '../../core/diagnostics.ts';
import { operations, type Operation } from '../../core/operations.ts';
import { magnitude } from '../../core/ranges.ts';
import { isBool, type Type } from '../../core/types.ts';
import type { Expr } from '../../loops/ir.ts';
import type { Fused } from './fusion.ts';
import { call, literalOf, nameOf } from './types.ts';
import type { Writer } from './writer.ts';

// prettier-ignore
export const operators: Readonly<Partial<Record<Operation, string>>> = {
  add: '+', sub: '-', mul: '*', and: '&', or: '|', xor: '^', shl: '<<', lshr: '>>', ashr: '>>',
  sdiv: '/', udiv: '/', srem: '%', urem: '%', fadd: '+', fsub: '-', fmul: '*', fdiv: '/',
  eq: '==', ne: '!=', slt: '<', sle: '<=', ult: '<', ule: '<=', feq: '==', flt: '<', fle: '<=',
};

export const readsSigned = new Set<Operation>(['sdiv', 'srem', 'ashr', 'smin', 'smax', 'abs', 'slt', 'sle']);

// prettier-ignore
const builtins: Readonly<Partial<Record<Operation, string>>> = {
  fabs: 'fabs', sqrt: 'sqrt', floor: 'floor', ceil: 'ceil', ftrunc: 'trunc', roundEven: 'rint', frem: 'fmod',
};

export function builtinOf(operation: Operation | 'fma', { bits }: Type): string | undefined {
  const name = operation === 'fma' ? operation : builtins[operation];
  return name && `__builtin_${name}${bits === 32 ? 'f' : ''}`;
}

/** Longer text gets a name, which keeps lines readable and their nesting within what compilers take. */
const longestText = 70;

export interface Uses {
  isShared(e: Expr): boolean;
  readonly fusions: ReadonlyMap<Expr, Fused>;
}

export class Scalars {
  private readonly writer: Writer;
  private readonly uses: Uses;
  private readonly counters = new Map<Expr, string>();
  private readonly fromVector: (e: Expr) => string;

  constructor(writer: Writer, uses: Uses, fromVector: (e: Expr) => string) {
    this.writer = writer;
    this.uses = uses;
    this.fromVector = fromVector;
  }

  /** It can stand as an operand of any operator. */
  text(e: Expr): string {
    const { writer } = this;
    if (e.kind === 'constant') return literalOf(e.type, e.value);
    const known = writer.scalars.get(e);
    if (known !== undefined) return known;
    if (e.kind === 'variable') throw new InternalError(`${e.name} has no value`);
    const text = e.kind === 'operation' ? this.operation(e, e.operation) : this.fromVector(e);
    if (!this.uses.isShared(e) && text.length <= longestText) return text;
    return writer.scalars.set(e, writer.define(nameOf(e.type), text));
  }

  signed(e: Expr): string {
    if (e.kind === 'constant' && magnitude(e.range) < 2 ** 31)
      return e.range.min < 0 ? `(${e.range.min})` : String(e.range.min);
    return this.counters.get(e) ?? `(${nameOf(e.type, true)})${this.text(e)}`;
  }

  /** A loop's counter is signed, which tells the C compiler that it does not wrap. */
  bindSigned(counter: Expr, name: string): void {
    this.counters.set(counter, name);
    this.writer.scalars.set(counter, `(${nameOf(counter.type)})${name}`);
  }

  private helper(name: string, result: Type, operands: readonly Expr[], body: string): string {
    const parameters = operands.map(({ type }, at) => `${nameOf(type)} ${'abc'[at]}`).join(', ');
    const full = `${name}_${nameOf(operands[0].type)}`;
    return call(
      this.writer.unit.helper(nameOf(result), full, parameters, () => body),
      ...operands.map((operand) => this.text(operand)),
    );
  }

  private operation(e: Expr, operation: Operation): string {
    const { type, operands } = e;
    const [a, b, c] = operands;
    const texts = () => operands.map((operand) => this.text(operand));
    const fused = this.uses.fusions.get(e);
    if (fused) {
      const [x, y, z] = fused.operands.map((operand) => this.text(operand));
      const [left, right] = [fused.negatesProduct ? `-${x}` : x, fused.negatesAddend ? `-${z}` : z];
      return call(builtinOf('fma', type) as string, left, y, right);
    }
    if (operations[operation].host) {
      const name = operation === 'hypot' ? `hypot${operands.length}` : operation;
      return `(${nameOf(type)})${call(this.writer.unit.hostFunction(name, operands.length), ...texts())}`;
    }
    const builtin = builtinOf(operation, type);
    if (builtin) return call(builtin, ...texts());
    const [own, signedType] = [nameOf(type), nameOf(type, true)];
    const helper = (body: string) => this.helper(operation, type, operands, body);
    switch (operation) {
      case 'within':
        return this.text(a);
      case 'not':
        return `(!${this.text(a)})`;
      case 'fneg':
        return `(-${this.text(a)})`;
      case 'select':
        return `(${this.text(a)} ? ${this.text(b)} : ${this.text(c)})`;
      case 'smin':
      case 'smax':
        return helper(`return (${signedType})a < (${signedType})b ? ${operation === 'smin' ? 'a : b' : 'b : a'};`);
      case 'umin':
      case 'lesser':
        return helper('return b < a ? b : a;');
      case 'umax':
      case 'greater':
        return helper('return a < b ? b : a;');
      case 'fmin':
        return helper('return a < b ? a : b < a ? b : a != b ? a + b : __builtin_signbit(a) ? a : b;');
      case 'fmax':
        return helper('return a < b ? b : b < a ? a : a != b ? a + b : __builtin_signbit(a) ? b : a;');
      case 'abs':
        return helper(`return (${signedType})a < 0 ? (${own})-a : a;`);
      case 'clz':
        return helper(`return a ? __builtin_clzll(a) - ${64 - type.bits} : ${type.bits};`);
      case 'sdiv':
      case 'srem':
      case 'udiv':
      case 'urem':
        return b.kind === 'constant' && b.range.min > 0 ? this.binary(e, operation) : helper(division(operation, type));
      default:
        return operators[operation] ? this.binary(e, operation) : this.conversion(operation, a, type);
    }
  }

  private binary({ type, operands: [a, b] }: Expr, operation: Operation): string {
    const isSigned = readsSigned.has(operation);
    const isShift = /^(shl|[al]shr)$/.test(operation);
    // C would promote these to a signed int, in which a product or a shift can overflow.
    const isNarrow = type.kind === 'int' && type.bits < 32 && !isBool(type);
    const left = isSigned ? this.signed(a) : `${isNarrow ? '(u32)' : ''}${this.text(a)}`;
    const right = isShift ? this.amount(b) : isSigned ? this.signed(b) : this.text(b);
    // A signed constant is written as an int.
    const wide = isSigned && isShift && a.kind === 'constant' ? `(${nameOf(type, true)})${left}` : left;
    const text = `(${wide} ${operators[operation]} ${right})`;
    return !isBool(type) && (isNarrow || isSigned) ? `(${nameOf(type)})${text}` : text;
  }

  /** Of a shift. */
  amount(e: Expr): string {
    const { bits } = e.type;
    return e.kind === 'constant' ? String(BigInt(e.value) % BigInt(bits)) : `(${this.text(e)} & ${bits - 1})`;
  }

  private conversion(operation: Operation, a: Expr, to: Type): string {
    const cast = `(${nameOf(to)})`;
    switch (operation) {
      case 'trunc':
      case 'zext':
      case 'fconvert':
        return isBool(to) ? `${cast}(${this.text(a)} & 1)` : cast + this.text(a);
      case 'sext':
        return isBool(a.type) ? `${cast}-(i32)${this.text(a)}` : cast + this.signed(a);
      case 'fromInteger':
        return `${cast}${a.type.bits > to.bits ? '(f64)' : ''}${this.signed(a)}`;
      case 'bitcast':
        return this.helper('cast', to, [a], `${nameOf(to)} r; __builtin_memcpy(&r, &a, sizeof r); return r;`);
      case 'toInteger':
        return cast + call(this.truncation(), this.text(a));
      case 'toInt32': {
        const whole = this.truncation();
        if (magnitude(a.range) < 2 ** 63) return cast + call(whole, this.text(a));
        // Rounding to a multiple of 2^32 is exact, and so is the difference.
        const rest = 'a - __builtin_rint(a * 0x1p-32) * 0x1p32';
        return this.helper('int32', to, [a], `return (u32)${whole}(LIKELY(__builtin_fabs(a) < 0x1p63) ? a : ${rest});`);
      }
      default:
        throw new InternalError(`no C for ${operation} on ${a.type.name}`);
    }
  }

  /** Out of range and for NaN, the low 32 bits of its result are 0. */
  private truncation(): string {
    const { unit } = this.writer;
    return unit.helper('u64', 'whole', 'f64 a', () =>
      unit.hasAvx
        ? 'u64 r; __asm__("vcvttsd2si %1, %0" : "=r"(r) : "v"(a)); return r;'
        : 'return LIKELY(__builtin_fabs(a) < 0x1p63) ? (u64)(i64)a : 0;',
    );
  }
}

/** A divisor of 0 gives 0, and the least integer over -1 wraps. */
function division(operation: Operation, type: Type): string {
  const [own, signedType, operator] = [nameOf(type), nameOf(type, true), operators[operation]];
  if (!readsSigned.has(operation)) return `return b ? a ${operator} b : 0;`;
  const special = operation === 'sdiv' ? `(${own})((u64)a * b)` : '0';
  return `return (${own})(b + 1) > 1 ? (${own})((${signedType})a ${operator} (${signedType})b) : ${special};`;
}
