/** Emits the instructions that force an integer into a range. */
import { enums, glsl, op } from '../format/grammar.ts';
import type { Id, Instruction, Module, PassOptions } from '../module.ts';
import { Declarations, instruction as make, typesOfValues } from './declarations.ts';

const { Decoration } = enums;

const largestSigned = (width: number) => (1n << BigInt(width - 1)) - 1n;

export class Clamper {
  readonly declarations: Declarations;
  /** New instructions go to its end. */
  output: Instruction[] = [];
  private readonly types: Map<Id, Id>;
  private readonly nonUniform = new Set<Id>();

  constructor(
    private readonly module: Module,
    options: PassOptions,
  ) {
    this.declarations = new Declarations(module, options);
    this.types = typesOfValues(module);
  }

  typeOf(value: Id): Id {
    return this.types.get(value) ?? this.declarations.get(value)?.type ?? 0;
  }

  /** The result is marked as not uniform if one of the `sources` is, since a descriptor may be picked by it. */
  emit(opcode: number, type: Id, operands: number[], sources: readonly Id[] = []): Id {
    const result = this.declarations.freshId();
    this.output.push(make(opcode, type, result, operands));
    this.types.set(result, type);
    if (sources.some((id) => this.nonUniform.has(id) || this.declarations.decorations.has(id, Decoration.NonUniform))) {
      this.nonUniform.add(result);
      this.module.annotations.push(make(op.Decorate, 0, 0, [result, Decoration.NonUniform]));
    }
    return result;
  }

  call(number: number, type: Id, ...values: Id[]): Id {
    return this.emit(op.ExtInst, type, [this.declarations.importOf('GLSL.std.450'), number, ...values], values);
  }

  unsigned(width: number): Id {
    return this.declarations.type(op.TypeInt, width, 0);
  }

  /** An index, read as signed, from 0 to `count - 1`. */
  belowLiteral(index: Id, count: bigint): Id {
    const { declarations } = this;
    const type = this.typeOf(index);
    const width = declarations.widthOf(type);
    const last = count > largestSigned(width) ? largestSigned(width) : count - 1n;
    const bits = declarations.integerOf(index);
    if (bits !== undefined && bits <= last) return index;
    if (last <= 0n || (bits !== undefined && bits > largestSigned(width))) return declarations.integer(type, 0);
    if (bits !== undefined) return declarations.integer(type, last);
    return this.call(glsl.SClamp, type, index, declarations.integer(type, 0), declarations.integer(type, last));
  }

  /** The same for a count that is a value, read as unsigned. If the count is 0, so is the index. */
  below(index: Id, count: Id): Id {
    const { declarations } = this;
    const known = declarations.integerOf(count);
    if (known !== undefined) return this.belowLiteral(index, known);
    if (declarations.integerOf(index) === 0n) return index;
    const [indexWidth, countWidth] = [index, count].map((value) => declarations.widthOf(this.typeOf(value)));
    const width = Math.max(indexWidth, countWidth);
    const type = this.unsigned(width);
    const [zero, one, largest] = [0n, 1n, largestSigned(width)].map((value) => declarations.integer(type, value));
    const wideIndex = indexWidth < width ? this.emit(op.SConvert, type, [index], [index]) : index;
    const wideCount = countWidth < width ? this.emit(op.UConvert, type, [count]) : count;
    const last = this.emit(op.ISub, type, [this.call(glsl.UMax, type, wideCount, one), one]);
    return this.call(glsl.SClamp, this.typeOf(wideIndex), wideIndex, zero, this.call(glsl.UMin, type, last, largest));
  }

  /** Each lane of a coordinate from 0 to that lane of `size`, less one. Both have one type. */
  inside(coordinate: Id, size: Id): Id {
    const type = this.typeOf(coordinate);
    const [zero, one] = [0, 1].map((value) => this.splat(type, value));
    const last = this.call(glsl.SMax, type, this.emit(op.ISub, type, [size, one]), zero);
    return this.call(glsl.SClamp, type, coordinate, zero, last);
  }

  private splat(type: Id, value: number): Id {
    const { opcode, operands } = this.declarations.get(type)!;
    if (opcode !== op.TypeVector) return this.declarations.integer(type, value);
    const lanes = Array<Id>(operands[1]).fill(this.declarations.integer(operands[0], value));
    return this.declarations.declare(op.ConstantComposite, type, lanes);
  }
}
