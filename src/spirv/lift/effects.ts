/** What instructions without a core operation may do, and what may happen to the memory behind a pointer. */
import type { Type } from '../../core/types.ts';
import type { Action, Parameter } from '../../ssa/ir.ts';
import { enums, glsl, grammarOfOpcode, op } from '../format/grammar.ts';
import type { Id, Instruction } from '../module.ts';
import type { Annotations } from './annotations.ts';
import type { Declarations } from './declarations.ts';

export type Effects = (Action & { kind: 'foreign' })['effects'];

const { Decoration, BuiltIn, StorageClass } = enums;

const pureClasses = new Set(['Arithmetic', 'Bit', 'Relational_and_Logical', 'Conversion', 'Composite']);

/** The first that matches an opcode's name decides. What none matches may do anything. */
const effectsByName: [RegExp, Effects][] = [
  // These involve other invocations, so which of them are active matters. They are neither moved nor merged.
  [/^Op(GroupNonUniform|Subgroup\w+KHR$|CooperativeMatrix(MulAdd|Load(KHR|NV)|Reduce|Convert|Transpose))/, 'reads'],
  [/^Op(Image(Sparse)?Read$|RayQuery(Get|Is)|HitObject(Get(?!Attributes)|Is)|IsHelperInvocation)/, 'reads'],
  [/^Op(DPd|Fwidth|SampledImage$|Image$|Image(Sparse)?(Sample|Fetch|Gather|DrefGather|Texel)|ImageQuery)/, 'none'],
  [/^Op((Untyped)?(InBounds)?(Ptr)?AccessChain|(Untyped)?ArrayLength|Ptr(Equal|NotEqual|Diff)$)/, 'none'],
  // A divisor of zero is undefined behaviour, so these must not run where the source guards them.
  [/^Op[SU](Div|Mod|Rem)$/, 'none'],
  [/^Op(ConvertUToAccelerationStructure|CooperativeMatrixLength|SizeOf|Fragment(Mask)?FetchAMD)/, 'none'],
];

const known = new Map<number, Effects>();

export function effectsOfOpcode(opcode: number): Effects {
  let effects = known.get(opcode);
  if (effects) return effects;
  const { name = '', class: group = '' } = grammarOfOpcode(opcode) ?? {};
  effects = effectsByName.find(([names]) => names.test(name))?.[1] ?? (pureClasses.has(group) ? 'pure' : 'writes');
  known.set(opcode, effects);
  return effects;
}

export function effectsOfExtended(set: string | undefined, number: number): Effects {
  if (set === 'SPV_AMD_shader_trinary_minmax') return 'pure';
  if (set !== 'GLSL.std.450' || number === glsl.Modf || number === glsl.Frexp) return 'writes';
  return number >= glsl.InterpolateAtCentroid && number <= glsl.InterpolateAtOffset ? 'none' : 'pure';
}

/** Plain accesses may be merged, moved and dropped. Coherent ones see other invocations, and volatile ones are effects. */
export const enum Access {
  plain,
  coherent,
  volatile,
}

const invocationClasses = new Set(['Function', 'Private', 'UniformConstant', 'PushConstant']);
const plainClasses =
  /^(Input|Output|Uniform|StorageBuffer|(Incoming)?(RayPayload|CallableData)|HitAttribute|ShaderRecordBuffer)/;

/** Inputs that a demotion, a reported hit or the rescheduling of a ray changes. */
const changingBuiltIns = new Set<number>([
  BuiltIn.HelperInvocation,
  BuiltIn.RayTmaxKHR,
  BuiltIn.HitTNV,
  BuiltIn.SMIDNV,
  BuiltIn.WarpIDNV,
]);
const subgroupBuiltIns = new Set<number>([
  BuiltIn.SubgroupSize,
  BuiltIn.SubgroupLocalInvocationId,
  BuiltIn.SubgroupEqMask,
  BuiltIn.SubgroupGeMask,
  BuiltIn.SubgroupGtMask,
  BuiltIn.SubgroupLeMask,
  BuiltIn.SubgroupLtMask,
]);

const stagesWithSharedOutputs = new Set<number>(
  (['TessellationControl', 'TaskNV', 'MeshNV', 'TaskEXT', 'MeshEXT'] as const).map(
    (name) => enums.ExecutionModel[name],
  ),
);

export class Memory {
  /** Of variables, and of the types that hold a decorated member, where it is not plain. */
  private readonly accesses = new Map<Id, Access>();
  /** By storage class: the strictest of its variables. */
  private readonly strictest = new Map<string | undefined, Access>();
  private readonly tracesRays: boolean;
  private readonly sharesOutputs: boolean;

  constructor(
    private readonly declarations: Declarations,
    private readonly annotations: Annotations,
  ) {
    const { RayTracingKHR, RayTracingNV } = enums.Capability;
    this.tracesRays = declarations.capabilities.has(RayTracingKHR) || declarations.capabilities.has(RayTracingNV);
    this.sharesOutputs = declarations.module.entryPoints.some(({ operands }) =>
      stagesWithSharedOutputs.has(operands[0]),
    );
  }

  /** Takes types in order, and then variables and parameters with their core type. */
  add({ opcode, type, result, operands }: Instruction, pointer?: Type): void {
    const parts = opcode === op.TypeStruct ? operands : [pointer ? type : operands[opcode === op.TypePointer ? 1 : 0]];
    const has = (kind: number) => this.annotations.of(result).some((it) => it.kind === kind);
    const own = has(Decoration.Volatile) ? Access.volatile : has(Decoration.Coherent) ? Access.coherent : Access.plain;
    const access = parts.reduce<Access>((most, id) => Math.max(most, this.accesses.get(id) ?? Access.plain), own);
    if (access === Access.plain) return;
    this.accesses.set(result, access);
    if (pointer) this.strictest.set(pointer.storageClass, Math.max(access, this.strictestOf(pointer.storageClass)));
  }

  strictestOf(storageClass: string | undefined): Access {
    return this.strictest.get(storageClass) ?? Access.plain;
  }

  /** `root` is the variable that the pointer leads into, if that is known. */
  accessOf({ storageClass = '' }: Type, root: Id | undefined): Access {
    if (storageClass === 'UniformConstant') return Access.plain;
    const declared = root ? (this.accesses.get(root) ?? Access.plain) : this.strictestOf(storageClass);
    if (storageClass === 'PhysicalStorageBuffer' && this.accesses.size > 0) return Access.volatile;
    const isPlain = invocationClasses.has(storageClass) || plainClasses.test(storageClass);
    return Math.max(declared, isPlain ? Access.plain : Access.coherent);
  }

  /** What alias analysis may assume of a global variable. */
  kindOf({ opcode, type, result, operands: [storageClass] }: Instruction): Parameter['memory'] {
    const { annotations } = this;
    if (opcode !== op.Variable || annotations.has(result, Decoration.Aliased)) return undefined;
    switch (storageClass) {
      case StorageClass.Input:
        return this.mayChange(result) ? undefined : 'readOnly';
      case StorageClass.UniformConstant:
      case StorageClass.PushConstant:
      case StorageClass.ShaderRecordBufferKHR:
        return 'readOnly';
      case StorageClass.Output:
        return this.sharesOutputs ? 'separate' : 'own';
      case StorageClass.Private:
        return 'own';
      case StorageClass.Uniform:
      case StorageClass.StorageBuffer: {
        const block = this.blockOf(type);
        if (!block || this.accesses.has(result)) return undefined;
        const isReadOnly =
          (storageClass === StorageClass.Uniform && annotations.has(block.result, Decoration.Block)) ||
          annotations.has(result, Decoration.NonWritable) ||
          annotations.countMembers(block.result, Decoration.NonWritable) === block.operands.length;
        return isReadOnly ? 'readOnly' : undefined;
      }
    }
    return undefined;
  }

  private mayChange(variable: Id): boolean {
    const builtIn = this.annotations.builtInOf(variable) ?? -1;
    return changingBuiltIns.has(builtIn) || (this.tracesRays && subgroupBuiltIns.has(builtIn));
  }

  /** The struct behind a pointer type and any arrays of descriptors. */
  private blockOf(pointer: Id): Instruction | undefined {
    let type = this.declarations.get(this.declarations.get(pointer)?.operands[1] ?? 0);
    while (type?.opcode === op.TypeArray || type?.opcode === op.TypeRuntimeArray)
      type = this.declarations.get(type.operands[0]);
    return type?.opcode === op.TypeStruct ? type : undefined;
  }
}
