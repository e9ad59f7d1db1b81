/** What passes on the module ask of its global section: pointers, parts of composites and integer constants. */
import { op } from '../format/grammar.ts';
import { instructionsOf } from '../format/operands.ts';
import { Declarations as GlobalTable } from '../lift/declarations.ts';
import type { Id, Instruction, Module, PassOptions } from '../module.ts';
import { Decorations } from './decorations.ts';

export const instruction = (opcode: number, type: Id, result: Id, operands: number[]): Instruction => ({
  opcode,
  type,
  result,
  operands,
});

/** Equal for instructions that differ only in their results. */
export const keyOf = ({ opcode, type, operands }: Instruction): string => `${opcode} ${type} ${operands.join(' ')}`;

export const isAccessChain = (opcode: number): boolean =>
  opcode === op.AccessChain || opcode === op.InBoundsAccessChain;

/** The type of each value that the module has now. */
export function typesOfValues(module: Module): Map<Id, Id> {
  const types = new Map<Id, Id>();
  for (const { type, result } of instructionsOf(module)) if (type !== 0) types.set(result, type);
  return types;
}

/** New declarations go after all others, so only functions and newer declarations may use them. */
export class Declarations extends GlobalTable {
  readonly decorations: Decorations;
  private types: Map<string, Id> | undefined;

  constructor(module: Module, options: PassOptions) {
    const decorations = new Decorations(module);
    super(module, options, (id) => decorations.of(id).length > 0);
    this.decorations = decorations;
    this.catchUp();
  }

  /** A type that is no aggregate, which is made if the module lacks it. */
  type(opcode: number, ...operands: number[]): Id {
    const isPlain = ({ opcode, type, result }: Instruction) =>
      type === 0 && (opcode !== op.TypePointer || this.decorations.of(result).length === 0);
    this.types ??= new Map(
      this.module.globals
        .filter(isPlain)
        .toReversed()
        .map((it) => [keyOf(it), it.result]),
    );
    const key = keyOf(instruction(opcode, 0, 0, operands));
    if (!this.types.has(key)) this.types.set(key, this.append(opcode, 0, operands));
    return this.types.get(key)!;
  }

  pointerType(storageClass: number, pointee: Id): Id {
    return this.type(op.TypePointer, storageClass, pointee);
  }

  /** 0 if the type is not a typed pointer. */
  pointeeOf(type: Id | undefined): Id {
    const pointer = this.get(type ?? 0);
    return pointer?.opcode === op.TypePointer ? pointer.operands[1] : 0;
  }

  /** The type of a part of a composite type. Only a struct heeds the index. */
  partOf(type: Id, index: number): Id {
    const composite = this.get(type);
    return composite?.operands[composite.opcode === op.TypeStruct ? index : 0] ?? 0;
  }

  widthOf(type: Id): number {
    return this.get(type)?.operands[0] ?? 32;
  }

  /** A constant that is not negative and fits its type. */
  integer(type: Id, value: number | bigint): Id {
    const [low, high] = [Number(BigInt(value) & 0xffffffffn), Number(BigInt(value) >> 32n)];
    return this.declare(op.Constant, type, this.widthOf(type) > 32 ? [low, high] : [low]);
  }

  /** The bits of an integer constant that cannot be specialized, read as unsigned. */
  integerOf(id: Id): bigint | undefined {
    const constant = this.get(id);
    if (!constant || this.get(constant.type)?.opcode !== op.TypeInt) return undefined;
    if (constant.opcode === op.ConstantNull) return 0n;
    if (constant.opcode !== op.Constant) return undefined;
    const [low, high = 0] = constant.operands;
    return BigInt.asUintN(this.widthOf(constant.type), (BigInt(high) << 32n) | BigInt(low));
  }
}
