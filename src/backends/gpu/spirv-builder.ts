/** Builds a SPIR-V module of one function, instruction by instruction. Types and constants are declared once each. */

import { reinterpret } from '../../core/operations.ts';
import { i32, isBool, type Scalar, type Type } from '../../core/types.ts';
import { enums, op } from '../../spirv/format/grammar.ts';
import { wordsOfString } from '../../spirv/format/operands.ts';
import type { BasicBlock, Id, Instruction, Module } from '../../spirv/module.ts';

/** What Vulkan 1.1 takes. */
const version = 0x10300;
const longestName = 200;

export const instruction = (opcode: number, operands: number[], type = 0, result = 0): Instruction => ({
  opcode,
  type,
  result,
  operands,
});

export class SpirvBuilder {
  readonly module: Module = {
    version,
    generator: 0,
    bound: 1,
    capabilities: [instruction(op.Capability, [enums.Capability.Shader])],
    extensions: [],
    imports: [],
    model: [instruction(op.MemoryModel, [enums.AddressingModel.Logical, enums.MemoryModel.GLSL450])],
    entryPoints: [],
    executionModes: [],
    debug: [],
    annotations: [],
    globals: [],
    functions: [],
    trailer: [],
  };
  readonly blocks: BasicBlock[] = [];
  private readonly declared = new Map<string, Id>();
  private readonly extendedSet = this.freshId();
  private variables = 0;

  constructor() {
    this.module.imports.push(instruction(op.ExtInstImport, wordsOfString('GLSL.std.450'), 0, this.extendedSet));
    this.startBlock(this.freshId());
  }

  freshId(): Id {
    return this.module.bound++;
  }

  /** A new declaration, whatever others there are like it. */
  global(opcode: number, operands: number[], type = 0): Id {
    const result = this.freshId();
    this.module.globals.push(instruction(opcode, operands, type, result));
    return result;
  }

  declare(opcode: number, operands: number[], type = 0): Id {
    const key = [opcode, type, ...operands].join();
    const id = this.declared.get(key) ?? this.global(opcode, operands, type);
    this.declared.set(key, id);
    return id;
  }

  type(type: Type): Id {
    if (isBool(type)) return this.declare(op.TypeBool, []);
    return type.kind === 'float' ? this.declare(op.TypeFloat, [32]) : this.declare(op.TypeInt, [32, 0]);
  }

  constant(type: Type, value: Scalar): Id {
    if (isBool(type)) return this.declare(value ? op.ConstantTrue : op.ConstantFalse, [], this.type(type));
    const bits = type.kind === 'float' ? reinterpret(value, type, i32) : value;
    return this.declare(op.Constant, [Number(bits) >>> 0], this.type(type));
  }

  word(value: number): Id {
    return this.constant(i32, value);
  }

  variable(pointee: Id, storageClass: number, name: string): Id {
    const type = this.declare(op.TypePointer, [storageClass, pointee]);
    const isLocal = storageClass === enums.StorageClass.Function;
    const id = isLocal ? this.freshId() : this.global(op.Variable, [storageClass], type);
    if (isLocal)
      this.blocks[0].instructions.splice(this.variables++, 0, instruction(op.Variable, [storageClass], type, id));
    this.module.debug.push(
      instruction(op.Name, [id, ...wordsOfString(name.replaceAll(/\W/g, '_').slice(0, longestName))]),
    );
    return id;
  }

  decorate(...operands: number[]): void {
    this.module.annotations.push(instruction(op.Decorate, operands));
  }

  decorateMember(...operands: number[]): void {
    this.module.annotations.push(instruction(op.MemberDecorate, operands));
  }

  startBlock(label: Id): void {
    this.blocks.push({ label, instructions: [] });
  }

  effect(opcode: number, ...operands: number[]): void {
    this.blocks[this.blocks.length - 1].instructions.push(instruction(opcode, operands));
  }

  value(opcode: number, type: Id, ...operands: number[]): Id {
    const result = this.freshId();
    this.blocks[this.blocks.length - 1].instructions.push(instruction(opcode, operands, type, result));
    return result;
  }

  extended(number: number, type: Id, ...operands: Id[]): Id {
    return this.value(op.ExtInst, type, this.extendedSet, number, ...operands);
  }
}
