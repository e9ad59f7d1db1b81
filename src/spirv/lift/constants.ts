/** The constants of a module as SSA literals, and back. */
import { reinterpret } from '../../core/operations.ts';
import {
  int,
  isAggregate,
  isBool,
  isNumeric,
  memberCount,
  scalarOf,
  type Scalar,
  type Type,
} from '../../core/types.ts';
import type { Literal, SsaFunction } from '../../ssa/ir.ts';
import { op } from '../format/grammar.ts';
import type { Id, Instruction } from '../module.ts';
import type { Declarations } from './declarations.ts';
import { isSigned, type Types } from './types.ts';

/** The low word comes first. */
export const integerOfWords = (words: readonly number[], at = 0, count = words.length): bigint =>
  count > 1 ? (BigInt(words[at + 1]) << 32n) | BigInt(words[at]) : BigInt(words[at]);

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);

function scalarOfWords(type: Type, words: readonly number[]): Scalar {
  if (type.kind === 'float' && type.bits === 32) {
    singleBits[0] = words[0];
    return single[0];
  }
  const bits = BigInt.asUintN(type.bits, integerOfWords(words));
  return type.kind === 'float' ? reinterpret(bits, int(type.bits), type) : bits;
}

/** A signed integer of under 32 bits is extended by its sign, and any other number by zeros. */
export function wordsOfScalar(type: Type, value: Scalar): number[] {
  if (type.kind === 'float' && type.bits === 32) {
    single[0] = Number(value);
    return [singleBits[0]];
  }
  const raw = BigInt(type.kind === 'float' ? reinterpret(value, type, int(type.bits)) : value);
  const bits = isSigned(type) ? BigInt.asIntN(type.bits, raw) : BigInt.asUintN(type.bits, raw);
  const low = Number(BigInt.asUintN(32, bits));
  return type.bits > 32 ? [low, Number(BigInt.asUintN(32, bits >> 32n))] : [low];
}

export class Constants {
  /** The declarations that a literal can stand for. A NaN is none, since a literal has no payload. */
  private readonly literals = new Map<Id, Instruction>();
  private readonly ids = new Map<Literal, Id>();

  constructor(
    private readonly declarations: Declarations,
    private readonly types: Types,
  ) {}

  /** Takes the module's global instructions in order, and tells which are literals. */
  add(instruction: Instruction): boolean {
    if (!this.isLiteral(instruction)) return false;
    this.literals.set(instruction.result, instruction);
    return true;
  }

  private isLiteral({ opcode, type: typeId, operands }: Instruction): boolean {
    if (opcode !== op.Undef && (opcode < op.ConstantTrue || opcode > op.ConstantNull)) return false;
    const type = this.types.of(typeId);
    if (opcode === op.Constant) return isNumeric(type) && !Number.isNaN(scalarOfWords(type, operands));
    if (opcode !== op.ConstantComposite) return opcode !== op.ConstantSampler;
    const isWhole = (isAggregate(type) || type.lanes > 1) && operands.length === memberCount(type);
    return isWhole && operands.every((id) => this.literals.has(id));
  }

  /** `known` holds the literals that `fn` has been given so far. */
  literalOf(id: Id, fn: SsaFunction, known: Map<Id, Literal>): Literal | undefined {
    const instruction = this.literals.get(id);
    if (!instruction) return undefined;
    let literal = known.get(id);
    if (!literal) known.set(id, (literal = this.read(instruction, fn, known)));
    return literal;
  }

  private read({ opcode, type: typeId, operands }: Instruction, fn: SsaFunction, known: Map<Id, Literal>): Literal {
    const type = this.types.of(typeId);
    if (opcode === op.Undef) return fn.undef(type);
    if (opcode === op.ConstantNull) return fn.null(type);
    if (opcode === op.Constant) return fn.constant(type, scalarOfWords(type, operands));
    if (opcode !== op.ConstantComposite) return fn.constant(type, BigInt(opcode === op.ConstantTrue));
    return fn.composite(
      type,
      operands.flatMap((id) => this.literalOf(id, fn, known) ?? []),
    );
  }

  /** Declares the constant if the module lacks it. */
  idOf(literal: Literal): Id {
    let id = this.ids.get(literal);
    if (id) return id;
    const { kind, type } = literal;
    if (kind === 'constant') id = this.idOfScalar(type, literal.value);
    else if (kind === 'composite')
      id = this.declare(
        op.ConstantComposite,
        type,
        literal.members.map((member) => this.idOf(member)),
      );
    else id = this.declare(kind === 'null' ? op.ConstantNull : op.Undef, type, []);
    this.ids.set(literal, id);
    return id;
  }

  /** A vector has the value in each lane. */
  idOfScalar(type: Type, value: Scalar): Id {
    if (type.lanes > 1) {
      const zero =
        (value === 0n || Object.is(value, 0)) && this.declarations.find(op.ConstantNull, this.types.idOf(type), []);
      if (zero) return zero;
      const lane = this.idOfScalar(scalarOf(type), value);
      return this.declare(op.ConstantComposite, type, Array<Id>(type.lanes).fill(lane));
    }
    if (isBool(type)) return this.declare(value ? op.ConstantTrue : op.ConstantFalse, type, []);
    return this.declare(op.Constant, type, wordsOfScalar(type, value));
  }

  private declare(opcode: number, type: Type, operands: number[]): Id {
    const typeId = this.types.idOf(type);
    const result = this.declarations.declare(opcode, typeId, operands);
    if (!this.literals.has(result)) this.add({ opcode, type: typeId, result, operands });
    return result;
  }
}
