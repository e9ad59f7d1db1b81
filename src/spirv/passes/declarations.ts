/** Looks up a module's types and constants, and declares those that it lacks. */
import { op } from '../format/grammar.ts';
import { instructionsOf } from '../format/operands.ts';
import { freshId, type Id, type Instruction, type Module, type PassOptions } from '../module.ts';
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
export class Declarations {
  private readonly byId = new Map<Id, Instruction>();
  private byKey: Map<string, Id> | undefined;

  constructor(
    private readonly module: Module,
    private readonly options: PassOptions,
  ) {
    for (const global of module.globals) if (global.result !== 0) this.byId.set(global.result, global);
  }

  get(id: Id): Instruction | undefined {
    return this.byId.get(id);
  }

  freshId(): Id {
    return freshId(this.module, this.options);
  }

  /** An undecorated declaration that says this, which is made if there is none. */
  declare(opcode: number, type: Id, operands: number[]): Id {
    this.byKey ??= this.reusable();
    const wanted = instruction(opcode, type, 0, operands);
    const key = keyOf(wanted);
    const existing = this.byKey.get(key);
    if (existing !== undefined) return existing;
    wanted.result = this.freshId();
    this.module.globals.push(wanted);
    this.byId.set(wanted.result, wanted);
    this.byKey.set(key, wanted.result);
    return wanted.result;
  }

  private reusable(): Map<string, Id> {
    const decorations = new Decorations(this.module);
    const byKey = new Map<string, Id>();
    for (const global of this.module.globals.toReversed()) {
      const mayRepeat = global.type !== 0 || global.opcode === op.TypePointer;
      if (!mayRepeat || decorations.of(global.result).length === 0) byKey.set(keyOf(global), global.result);
    }
    return byKey;
  }

  pointerType(storageClass: number, pointee: Id): Id {
    return this.declare(op.TypePointer, 0, [storageClass, pointee]);
  }

  /** 0 if the type is not a typed pointer. */
  pointeeOf(type: Id | undefined): Id {
    const pointer = this.byId.get(type ?? 0);
    return pointer?.opcode === op.TypePointer ? pointer.operands[1] : 0;
  }

  /** The type of a part of a composite type. Only a struct heeds the index. */
  partOf(type: Id, index: number): Id {
    const composite = this.byId.get(type);
    return composite?.operands[composite.opcode === op.TypeStruct ? index : 0] ?? 0;
  }

  widthOf(type: Id): number {
    return this.byId.get(type)?.operands[0] ?? 32;
  }

  /** A constant that is not negative and fits its type. */
  integer(type: Id, value: number | bigint): Id {
    const [low, high] = [Number(BigInt(value) & 0xffffffffn), Number(BigInt(value) >> 32n)];
    return this.declare(op.Constant, type, this.widthOf(type) > 32 ? [low, high] : [low]);
  }

  /** The bits of an integer constant that cannot be specialized, read as unsigned. */
  integerOf(id: Id): bigint | undefined {
    const constant = this.byId.get(id);
    if (!constant || this.byId.get(constant.type)?.opcode !== op.TypeInt) return undefined;
    if (constant.opcode === op.ConstantNull) return 0n;
    if (constant.opcode !== op.Constant) return undefined;
    const [low, high = 0] = constant.operands;
    return BigInt.asUintN(this.widthOf(constant.type), (BigInt(high) << 32n) | BigInt(low));
  }
}
