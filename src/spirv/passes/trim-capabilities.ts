/** Removes the capabilities that a module declares and does not need, and the extensions that only they needed. */
import {
  bitsOf,
  enums,
  type GrammarEntry,
  grammarOfEnumerant,
  grammarOfExtendedSet,
  grammarOfOpcode,
  isMaskKind,
  op,
} from '../format/grammar.ts';
import { forEachOperand, instructionsOf, operandContext, stringAt } from '../format/operands.ts';
import type { Instruction, Module } from '../module.ts';
import { instruction as make } from './declarations.ts';
import { capabilitiesImpliedBy, capabilitiesNamed, capabilitiesOf, withImpliedCapabilities } from './decorations.ts';

const { Capability, Dim, ImageFormat, StorageClass } = enums;

/** Every rule that asks for one of these is in the grammar or in this file. No other capability is removed. */
const trimmable = new Set(
  capabilitiesNamed(
    `ClipDistance ComputeDerivativeGroupLinearKHR ComputeDerivativeGroupQuadsKHR CullDistance DemoteToHelperInvocation
    DerivativeControl DrawParameters Float16 Float64 FragmentShaderPixelInterlockEXT FragmentShaderSampleInterlockEXT
    FragmentShaderShadingRateInterlockEXT Geometry GroupNonUniform GroupNonUniformArithmetic GroupNonUniformBallot
    GroupNonUniformClustered GroupNonUniformPartitionedNV GroupNonUniformQuad GroupNonUniformShuffle
    GroupNonUniformShuffleRelative GroupNonUniformVote Groups ImageGatherExtended ImageMSArray ImageQuery InputAttachment
    Int16 Int64 Int64Atomics Int8 InterpolationFunction MinLod MultiView PhysicalStorageBufferAddresses QuadControlKHR
    RayQueryKHR RayTracingKHR SampleRateShading ShaderClockKHR SparseResidency StorageBuffer16BitAccess
    StorageBuffer8BitAccess StorageImageExtendedFormats StorageImageReadWithoutFormat StorageImageWriteWithoutFormat
    StorageInputOutput16 StoragePushConstant16 StoragePushConstant8 Tessellation TransformFeedback
    UniformAndStorageBuffer16BitAccess UniformAndStorageBuffer8BitAccess`.split(/\s+/),
  ),
);

/** The entries of the opcodes, enumerants and extended instructions that the module has. */
function featuresOf(module: Module, instructions: readonly Instruction[]): Set<GrammarEntry | undefined> {
  const context = operandContext(module);
  const features = new Set<GrammarEntry | undefined>();
  for (const instruction of instructions) {
    const { opcode, operands } = instruction;
    if (opcode === op.Capability) continue;
    features.add(grammarOfOpcode(opcode));
    if (opcode === op.SpecConstantOp) features.add(grammarOfOpcode(operands[0]));
    if (opcode === op.ExtInst)
      features.add(grammarOfExtendedSet(context.sets.get(operands[0]) ?? '')?.get(operands[1]));
    const visit = ({ kind }: { kind: string }, at: number) => {
      for (const value of isMaskKind(kind) ? bitsOf(operands[at]) : [operands[at]])
        features.add(grammarOfEnumerant(kind, value));
    };
    forEachOperand(instruction, visit, context);
  }
  return features;
}

const bufferClasses = [StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer, StorageClass.Uniform];

/** Each lets numbers of a width lie in some storage classes. */
const narrowStorage: [capability: number, width: number, classes: number[]][] = [
  [Capability.StorageBuffer16BitAccess, 16, bufferClasses],
  [Capability.UniformAndStorageBuffer16BitAccess, 16, [StorageClass.Uniform]],
  [Capability.StoragePushConstant16, 16, [StorageClass.PushConstant]],
  [Capability.StorageInputOutput16, 16, [StorageClass.Input, StorageClass.Output]],
  [Capability.StorageBuffer8BitAccess, 8, bufferClasses],
  [Capability.UniformAndStorageBuffer8BitAccess, 8, [StorageClass.Uniform]],
  [Capability.StoragePushConstant8, 8, [StorageClass.PushConstant]],
];

const arithmetic = new Map<string, number>([
  [`${op.TypeInt} 8`, Capability.Int8],
  [`${op.TypeInt} 16`, Capability.Int16],
  [`${op.TypeInt} 64`, Capability.Int64],
  [`${op.TypeFloat} 16`, Capability.Float16],
  [`${op.TypeFloat} 64`, Capability.Float64],
]);

function neededByNumbers(module: Module): number[] {
  const declared = capabilitiesOf(module);
  const needed: number[] = [];
  /** The widths of the numbers in each type. They are powers of two, so one mask holds them. */
  const widths = new Map<number, number>();
  let widthsWithoutArithmetic = 0;
  const widthsByClass = new Map<number, number>();
  for (const { opcode, result, operands } of module.globals) {
    if (opcode === op.TypeInt || opcode === op.TypeFloat) {
      widths.set(result, operands[0]);
      const capability = arithmetic.get(`${opcode} ${operands[0]}`);
      if (capability === undefined) continue;
      needed.push(capability);
      if (!declared.has(capability)) widthsWithoutArithmetic |= operands[0];
    } else if (opcode === op.TypePointer || opcode === op.TypeUntypedPointerKHR) {
      const pointed = opcode === op.TypePointer ? (widths.get(operands[1]) ?? 0) : -1;
      widthsByClass.set(operands[0], (widthsByClass.get(operands[0]) ?? 0) | pointed);
    } else if (grammarOfOpcode(opcode)?.name.startsWith('OpType')) {
      const parts = opcode === op.TypeStruct ? operands : operands.slice(0, 1);
      widths.set(
        result,
        parts.reduce((mask, part) => mask | (widths.get(part) ?? 0), 0),
      );
    }
  }
  for (const [capability, width, classes] of narrowStorage)
    if (widthsWithoutArithmetic & width || classes.some((it) => (widthsByClass.get(it) ?? 0) & width))
      needed.push(capability);
  return needed;
}

function neededByImagesAndAtomics(instructions: readonly Instruction[]): number[] {
  const opcodes = new Set(instructions.map(({ opcode }) => opcode));
  const needed: number[] = [];
  for (const { opcode, operands } of instructions) {
    if (
      opcode === op.TypeInt &&
      operands[0] === 64 &&
      [...opcodes].some((it) => grammarOfOpcode(it)?.class === 'Atomic')
    )
      needed.push(Capability.Int64Atomics);
    if (opcode !== op.TypeImage) continue;
    const [, dim, , isArrayed, isMultisampled, sampled, format] = operands;
    if (isArrayed && isMultisampled && sampled !== 1) needed.push(Capability.ImageMSArray);
    if (format !== ImageFormat.Unknown || sampled === 1 || dim === Dim.SubpassData) continue;
    if (opcodes.has(op.ImageRead) || opcodes.has(op.ImageSparseRead))
      needed.push(Capability.StorageImageReadWithoutFormat);
    if (opcodes.has(op.ImageWrite)) needed.push(Capability.StorageImageWriteWithoutFormat);
  }
  return needed;
}

const extensionsOf = (capabilities: Iterable<number>) =>
  [...capabilities].flatMap((capability) => grammarOfEnumerant('Capability', capability)?.extensions ?? []);

export function trimCapabilities(module: Module): void {
  const before = capabilitiesOf(module);
  // What a module is linked with may need any of them.
  if (before.has(Capability.Linkage)) return;
  const instructions = instructionsOf(module);
  const features = [...featuresOf(module, instructions)];
  const needed = new Set([
    ...features.flatMap((feature) => capabilitiesNamed(feature?.capabilities ?? [])),
    ...neededByNumbers(module),
    ...neededByImagesAndAtomics(instructions),
  ]);
  const stays = (capability: number) => needed.has(capability) || !trimmable.has(capability);
  const removed = new Set(module.capabilities.map(({ operands }) => operands[0]).filter((it) => !stays(it)));
  module.capabilities = module.capabilities.filter(({ operands }) => !removed.has(operands[0]));
  for (const capability of removed)
    for (const implied of capabilitiesImpliedBy(capability)) {
      if (!stays(implied)) removed.add(implied);
      else if (!capabilitiesOf(module).has(implied)) module.capabilities.push(make(op.Capability, 0, 0, [implied]));
    }

  const unneeded = new Set(extensionsOf(withImpliedCapabilities(removed)));
  for (const name of extensionsOf(capabilitiesOf(module))) unneeded.delete(name);
  for (const name of features.flatMap((feature) => feature?.extensions ?? [])) unneeded.delete(name);
  for (const name of operandContext(module).sets.values()) unneeded.delete(name);
  module.extensions = module.extensions.filter(({ operands }) => !unneeded.has(stringAt(operands, 0)));
}
