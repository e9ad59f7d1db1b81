/** Writes vector expressions. A mask has lanes as wide as whatever produced it, and is resized where it is used. */

import { InternalError } from '../../core/diagnostics.ts';
import { isComparison, type Operation } from '../../core/operations.ts';
import { asSigned, fitsSigned, fitsUnsigned, magnitude, signedRange, unsignedRange } from '../../core/ranges.ts';
import { float, int, isBool, normalize, scalarOf, type Type } from '../../core/types.ts';
import {
  applyTo,
  broadcast,
  constant,
  convert,
  extract,
  isFalse,
  isUniform,
  variable,
} from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { resize } from '../../loops/reductions.ts';
import { integerToFloat, magicLimit, wholePart, wholeToInteger, withoutHighBits, zeroForNaN } from '../conversions.ts';
import { highProduct, idiomOf, unsaturated, type Idiom } from '../idioms.ts';
import type { Fused } from './fusion.ts';
import { Arranger, instruction, laneOf, suffixOf, times, type Pieces } from './pieces.ts';
import { operators, readsSigned, type Scalars } from './scalars.ts';
import { literalOf, nameOf } from './types.ts';
import { fusedBody, helperBody, idiomInstruction } from './vector-helpers.ts';
import type { Writer } from './writer.ts';

export class Vectors {
  readonly arranger: Arranger;
  private readonly writer: Writer;
  private readonly scalars: Scalars;
  private readonly fusions: ReadonlyMap<Expr, Fused>;
  private readonly aliases = new Map<Expr, Expr>();

  constructor(writer: Writer, scalars: Scalars, fusions: ReadonlyMap<Expr, Fused>) {
    this.writer = writer;
    this.scalars = scalars;
    this.fusions = fusions;
    this.arranger = new Arranger(writer);
  }

  of(e: Expr): Pieces {
    return this.writer.vectors.get(e) ?? this.writer.vectors.set(e, this.compute(e));
  }

  /** The lanes of a mask that nothing else gives a width fill one register. */
  maskElement({ lanes }: Type): Type {
    return int(Math.max(8, Math.min(64, (8 * this.writer.unit.registerBytes) / lanes)));
  }

  mask(e: Expr, bits: number): Pieces {
    if (!isUniform(e)) return this.arranger.resizeMask(this.of(e), bits);
    return this.arranger.splat(int(bits), e.type.lanes, `-(${nameOf(int(bits))})${this.scalars.text(extract(e, 0))}`);
  }

  /** `extract` or `any`. */
  scalarOf({ kind, type, operands: [vector, position] }: Expr): string {
    if (kind === 'any') return this.arranger.any(this.of(vector));
    const lane = laneOf(this.of(vector), position.range.min);
    return isBool(type) ? `(${lane} != 0)` : lane;
  }

  /** Gives pieces a variable, so that expressions can be built on them. */
  named(pieces: Pieces, type: Type, known?: Expr['range']): Expr {
    const name = variable('lanes', type, known);
    this.writer.vectors.set(name, pieces);
    return name;
  }

  /** Has `e` computed as `cheaper`, if it is ever needed. */
  alias(e: Expr, cheaper: Expr): void {
    if (e.kind === 'operation') this.aliases.set(e, cheaper);
  }

  private compute(e: Expr): Pieces {
    const cheaper = this.aliases.get(e);
    if (cheaper) return this.of(cheaper);
    const { type } = e;
    const [a, b] = e.operands;
    if (isUniform(e)) {
      if (isBool(type)) return this.mask(e, this.maskElement(type).bits);
      return this.arranger.splat(scalarOf(type), type.lanes, this.scalars.text(extract(e, 0)));
    }
    if (e.kind === 'ramp') return this.ramp(a, b, type);
    if (e.kind !== 'operation') throw new InternalError(`a vector ${e.kind} has no value`);
    const idiom = this.idiomOf(e);
    if (idiom) return this.idiom(idiom, e, type);
    const fused = this.fusions.get(e);
    if (fused) {
      const name = `f${fused.negatesProduct ? 'n' : ''}m${fused.negatesAddend ? 'sub' : 'add'}`;
      return this.through(name, fused.operands, (vector, lanes) =>
        fusedBody(this.writer.unit, name, type, vector, lanes),
      );
    }
    return this.special(e, e.operation) ?? this.regular(e, e.operation) ?? this.laneByLane(e, e.operation);
  }

  private shapeOf(type: Type) {
    return this.arranger.shapeOf(scalarOf(type), type.lanes);
  }

  /** A helper whose result has the type of its operands. */
  private through(name: string, operands: readonly Expr[], body: (vector: string, lanes: number) => string): Pieces {
    const shape = this.shapeOf(operands[0].type);
    const pieces = operands.map((operand) => this.of(operand));
    return this.arranger.through(name, shape, pieces, (vector) =>
      body(vector, Math.max(shape.lanes, 128 / shape.element.bits)),
    );
  }

  private instruction(name: string, operands: readonly Expr[]): Pieces {
    return this.through(name.slice(1), operands, (vector) => instruction(vector, name, 'ab'));
  }

  private ramp(base: Expr, stride: Expr, type: Type): Pieces {
    const element = scalarOf(type);
    const step = stride.kind === 'constant' ? BigInt(stride.value) : 1n;
    const steps = times(type.lanes, (lane) => literalOf(element, normalize(element, step * BigInt(lane))));
    const [start, by] = [base, stride].map((it) => this.of(broadcast(it, type.lanes)));
    return this.arranger.zip(start, [start, this.arranger.assemble(element, steps), by], (a, b, c) =>
      stride.kind === 'constant' ? `${a} + ${b}` : `${a} + ${b} * ${c}`,
    );
  }

  private idiomOf(e: Expr): Idiom | undefined {
    const idiom = this.writer.unit.hasAvx && e.type.kind === 'int' ? (idiomOf(e) ?? highProduct(e)) : undefined;
    // The instruction does not saturate the square of the least value.
    const overflows =
      idiom?.kind === 'roundedProduct' && idiom.operands.every((it) => asSigned(it.range, it.type).min === -(2 ** 15));
    return overflows ? undefined : idiom;
  }

  /** `e` in lanes of the type. */
  private idiom(idiom: Idiom, e: Expr, type: Type): Pieces {
    const { operands, finish, extend } = idiom;
    const pieces = this.instruction(idiomInstruction(idiom), operands);
    const result = this.named(pieces, operands[0].type, finish ? undefined : asSigned(e.range, e.type));
    return this.of(resize(finish?.(result) ?? result, type, extend));
  }

  private regular({ type, operands }: Expr, operation: Operation): Pieces | undefined {
    const { arranger, writer } = this;
    const [a, b] = operands;
    const operator = operators[operation];
    if (isBool(a.type)) {
      const masks = this.alike(operands);
      const logic = operation === 'ne' ? '^' : operator;
      return arranger.zip(masks[0], masks, (x, y) =>
        operation === 'not' ? `~${x}` : operation === 'eq' ? `~(${x} ^ ${y})` : `${x} ${logic} ${y}`,
      );
    }
    const shape = this.shapeOf(a.type);
    if (!operator) {
      const body = helperBody(writer.unit, operation, shape);
      return body === undefined ? undefined : this.through(operation, operands, () => body);
    }
    if (/div|rem/.test(operation) && a.type.kind === 'int' && !(b.kind === 'constant' && b.range.min > 0))
      return undefined;
    const result = isComparison(operation) ? { ...shape, element: int(a.type.bits) } : shape;
    const signedCast = readsSigned.has(operation) ? `(${arranger.typeOf(shape, true)})` : '';
    const finish = (text: string) => (signedCast || isBool(type) ? `(${arranger.typeOf(result)})(${text})` : text);
    const isShift = /^(shl|[al]shr)$/.test(operation);
    if (isShift && isUniform(b)) {
      const amount = this.scalars.amount(extract(b, 0));
      const lane = /^\d+$/.test(amount) ? amount : `(${nameOf(type, signedCast !== '')})${amount}`;
      return arranger.zip(result, [this.of(a)], (x) => finish(`${signedCast}${x} ${operator} ${lane}`));
    }
    return arranger.zip(result, [this.of(a), this.of(b)], (x, y) =>
      finish(`${signedCast}${x} ${operator} ${signedCast}${isShift ? `(${y} & ${type.bits - 1})` : y}`),
    );
  }

  /** Masks are combined at the narrowest width that any of them has. */
  private alike(masks: readonly Expr[]): Pieces[] {
    const widths = masks.filter((mask) => !isUniform(mask)).map((mask) => this.of(mask).element.bits);
    const { element, lanes } = this.shapeOf(int(Math.min(64, ...widths), masks[0].type.lanes));
    return masks.map((mask) => this.arranger.regroup(this.mask(mask, element.bits), lanes));
  }

  private special(e: Expr, operation: Operation): Pieces | undefined {
    const { arranger } = this;
    const { type } = e;
    const [a, b, c] = e.operands;
    switch (operation) {
      case 'within':
        return this.of(a);
      case 'bitcast':
        return arranger.cast(this.of(a), scalarOf(type));
      case 'select':
        return this.select(a, b, c);
      case 'trunc':
        return isBool(type) ? this.of(applyTo('ne', applyTo('and', a, 1), 0)) : this.truncate(a, type);
      case 'zext':
      case 'sext':
        if (!isBool(a.type)) return arranger.extend(this.of(a), scalarOf(type), operation === 'sext');
        return operation === 'sext' ? this.mask(a, type.bits) : this.select(a, constant(type, 1), constant(type, 0));
      case 'fconvert':
        return arranger.convert(this.of(a), scalarOf(type), `vcvt${suffixOf(a.type)}2${suffixOf(type)}`, false);
      case 'fromInteger':
        if (a.type.bits <= 32)
          return arranger.convert(
            this.of(resize(a, int(32), 'sext')),
            scalarOf(type),
            `vcvtdq2${suffixOf(type)}`,
            true,
          );
        return type.bits === 64 && fitsSigned(asSigned(a.range, a.type), 52)
          ? this.of(integerToFloat(a, type))
          : undefined;
      case 'toInteger':
      case 'toInt32':
        return this.toInteger(a, type, operation === 'toInt32');
      case 'mul':
        return this.multiply(a, b);
      default:
        return undefined;
    }
  }

  private select(condition: Expr, a: Expr, b: Expr): Pieces {
    const { arranger } = this;
    const operands = isBool(a.type)
      ? this.alike([condition, a, b])
      : [this.mask(condition, a.type.bits), this.of(a), this.of(b)];
    const shape = isBool(a.type) ? operands[0] : this.shapeOf(a.type);
    const [own, bits] = [shape.element, int(shape.element.bits)].map((element) =>
      arranger.typeOf({ ...shape, element }),
    );
    const isZero = (e: Expr) => isFalse(e) || (e.kind === 'constant' && Object.is(e.value, 0));
    const helper = () =>
      this.writer.unit.helper(own, `select_${own}`, `${bits} m, ${own} a, ${own} b`, () => {
        const blend = `${own} r; __asm__("vpblendvb %3, %2, %1, %0" : "=x"(r) : "x"(b), "x"(a), "x"(m)); return r;`;
        return this.writer.unit.target.vectors === 'avx2'
          ? blend
          : `return (${own})((m & (${bits})a) | (~m & (${bits})b));`;
      });
    return arranger.zip(shape, operands, (mask, x, y) => {
      if (isZero(b)) return `(${own})(${mask} & (${bits})${x})`;
      return isZero(a) ? `(${own})(~${mask} & (${bits})${y})` : `${helper()}(${mask}, ${x}, ${y})`;
    });
  }

  /** Packing takes one instruction for two registers, and it clamps for nothing. */
  private truncate(a: Expr, type: Type): Pieces {
    const idiom = this.idiomOf(a);
    if (idiom) return this.idiom(idiom, a, type);
    const packs = this.writer.unit.hasAvx && a.type.bits < 64;
    const asUnsigned = packs ? unsaturated(a, unsignedRange(type.bits)) : undefined;
    const source = asUnsigned ?? (packs ? unsaturated(a, signedRange(type.bits)) : undefined);
    if (packs && !source) return this.pack(applyTo('and', a, 2 ** type.bits - 1), type, 'unsigned');
    if (source) return this.pack(source, type, asUnsigned ? 'unsigned' : 'signed');
    let pieces = this.of(a);
    while (pieces.element.bits > type.bits) pieces = this.arranger.narrow(pieces);
    return pieces;
  }

  private pack(e: Expr, type: Type, limits: 'signed' | 'unsigned'): Pieces {
    const halved = e.type.bits === 4 * type.bits ? this.arranger.narrow(this.of(e), 'signed') : this.of(e);
    return this.arranger.narrow(halved, limits);
  }

  /** x86 multiplies 16-bit halves in one step, 32-bit lanes in two, and 64-bit lanes only piecewise. */
  private multiply(a: Expr, b: Expr): Pieces | undefined {
    const { type } = a;
    const isPower = b.kind === 'constant' && b.range.min === b.range.step;
    if (isPower || !this.writer.unit.hasAvx) return undefined;
    const ranges = [a, b].map((operand) => asSigned(operand.range, type));
    const fit = (bits: number) => ranges.every((known) => fitsSigned(known, bits));
    if (type.bits === 32 && fit(16) && ranges.some((known) => known.min >= 0))
      return this.instruction('vpmaddwd', [a, b]);
    if (type.bits === 64 && fit(32)) return this.instruction('vpmuldq', [a, b]);
    const isUnsigned = type.bits === 64 && ranges.every((known) => fitsUnsigned(known, 32));
    return isUnsigned ? this.instruction('vpmuludq', [a, b]) : undefined;
  }

  /** A cast would be undefined for a lane out of range, even if that lane is never used. */
  private toInteger(x: Expr, type: Type, wraps: boolean): Pieces | undefined {
    const size = magnitude(x.range);
    if (this.writer.unit.hasAvx && type.bits === 32 && fitsSigned(x.range, 32)) {
      const number = wraps && x.range.nan ? zeroForNaN(x) : x;
      return this.arranger.convert(this.of(number), int(32), `vcvtt${suffixOf(x.type)}2dq`, false);
    }
    if (x.type.bits === 32 && (type.bits !== 32 || size >= magicLimit(x.type)))
      return this.toInteger(convert('fconvert', float(64, type.lanes), x), type, wraps);
    if (type.bits === 64 && size >= magicLimit(x.type)) return undefined;
    let whole = wholePart(x);
    if (wraps && size >= magicLimit(x.type)) whole = withoutHighBits(whole);
    return this.of(wholeToInteger(wraps && whole.range.nan ? zeroForNaN(whole) : whole, type));
  }

  private laneByLane({ type, operands }: Expr, operation: Operation): Pieces {
    const each = (lane: number) => convert(operation, scalarOf(type), ...operands.map((it) => extract(it, lane)));
    const lanes = times(type.lanes, (lane) => this.scalars.text(each(lane)));
    return this.arranger.assemble(scalarOf(type), lanes);
  }
}
