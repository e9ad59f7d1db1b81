/** Repairs what HLSL compilers knowingly leave illegal, for inlining and folding to settle. */
import { enums, glsl, grammarOfOpcode, op } from '../format/grammar.ts';
import { forEachOperand, instructionsOfFunction } from '../format/operands.ts';
import type { Id, Instruction, Module, ModulePass } from '../module.ts';
import { ImportedSets } from './debug-info.ts';
import { Declarations, isAccessChain, typesOfValues } from './declarations.ts';
import { append } from './editing.ts';

function codeOf({ functions }: Module): Instruction[] {
  const code: Instruction[] = [];
  for (const function_ of functions) instructionsOfFunction(function_, code);
  return code;
}

function sourcePointers({ opcode, operands }: Instruction): readonly Id[] {
  if (isAccessChain(opcode) || opcode === op.CopyObject) return operands.slice(0, 1);
  if (opcode === op.Select) return operands.slice(1);
  return opcode === op.Phi ? operands.filter((_, at) => at % 2 === 0) : [];
}

/** Gives each pointer that is derived from a variable the storage class of that variable. */
export const fixStorageClasses: ModulePass = (module, options) => {
  const declarations = new Declarations(module, options);
  const code = codeOf(module);
  const derived = new Map<Id, Instruction[]>();
  for (const instruction of code)
    if (declarations.pointeeOf(instruction.type) !== 0)
      for (const source of sourcePointers(instruction)) append(derived, source, instruction);
  const reached = new Set(module.globals.concat(code).filter(({ opcode }) => opcode === op.Variable));
  for (const source of reached) {
    const storageClass = declarations.get(source.type)?.operands[0];
    for (const pointer of derived.get(source.result) ?? []) {
      if (reached.has(pointer) || storageClass === undefined) continue;
      reached.add(pointer);
      const [oldClass, pointee] = declarations.get(pointer.type)!.operands;
      if (oldClass !== storageClass) pointer.type = declarations.pointerType(storageClass, pointee);
    }
  }
};

const interpolations = [glsl.InterpolateAtCentroid, glsl.InterpolateAtSample, glsl.InterpolateAtOffset];

/** An interpolation takes a pointer to an input, and glslang gives it the value that was loaded from one. */
export const fixInterpolants: ModulePass = (module, options) => {
  const sets = new ImportedSets(module, (name) => name === 'GLSL.std.450');
  const code = codeOf(module);
  const calls = code.filter((instruction) => interpolations.some((number) => sets.has(instruction, number)));
  if (calls.length === 0) return;
  const [declarations, types] = [new Declarations(module, options), typesOfValues(module)];
  const loads = new Map(code.filter(({ opcode }) => opcode === op.Load).map((load) => [load.result, load]));
  for (const { operands } of calls)
    if (declarations.pointeeOf(types.get(operands[2])) === 0)
      operands[2] = loads.get(operands[2])?.operands[0] ?? operands[2];
};

const { ConstOffset, Offset, Bias, Lod, Grad } = enums.ImageOperands;

/** Outside a gather, Vulkan wants an image's offset to be marked as constant. The two bits are neighbours, so no operand moves. */
export function markConstantOffsets(module: Module): void {
  const isConstant = (opcode: number) =>
    opcode === op.Constant || opcode === op.ConstantComposite || opcode === op.ConstantNull;
  let constants: Set<Id> | undefined;
  for (const instruction of codeOf(module)) {
    if (grammarOfOpcode(instruction.opcode)?.class !== 'Image') continue;
    const { operands } = instruction;
    forEachOperand(instruction, ({ kind }, at) => {
      const mask = operands[at];
      if (kind !== 'ImageOperands' || (mask & (Offset | ConstOffset)) !== Offset) return;
      constants ??= new Set(module.globals.filter(({ opcode }) => isConstant(opcode)).map(({ result }) => result));
      const before = (mask & Bias ? 1 : 0) + (mask & Lod ? 1 : 0) + (mask & Grad ? 2 : 0);
      if (constants.has(operands[at + 1 + before])) operands[at] = mask - Offset + ConstOffset;
    });
  }
}
