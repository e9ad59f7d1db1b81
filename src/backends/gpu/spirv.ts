/**
 * Writes a kernel as SPIR-V for Vulkan 1.1, with the entry point `main` and the bindings of `layout.ts` in set 0. Locals
 * start out as variables. The optimizer lifts the function to SSA, cleans it up and lowers it again.
 */

import { defined, InternalError } from '../../core/diagnostics.ts';
import { bool, i32, isBool, type Type } from '../../core/types.ts';
import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Body, Expr, For, Load, Statement, Store } from '../../loops/ir.ts';
import { enums, glsl, op } from '../../spirv/format/grammar.ts';
import { wordsOfString } from '../../spirv/format/operands.ts';
import { writeModule } from '../../spirv/format/write.ts';
import type { Id, Module } from '../../spirv/module.ts';
import { optimize } from '../../spirv/optimize.ts';
import { ScopedMap } from '../scoped-map.ts';
import { lowerKernel } from './lower.ts';
import type { Memory, NativeAtomic, NativeOperation, Shader, Update } from './shader.ts';
import { instruction, SpirvBuilder } from './spirv-builder.ts';

const { BuiltIn, Decoration, MemorySemantics, Scope, StorageClass } = enums;
type Table = Partial<Record<NativeOperation, number>>;

const opcodes: Table = {
  add: op.IAdd,
  sub: op.ISub,
  mul: op.IMul,
  udiv: op.UDiv,
  urem: op.UMod,
  and: op.BitwiseAnd,
  or: op.BitwiseOr,
  xor: op.BitwiseXor,
  not: op.LogicalNot,
  select: op.Select,
  shl: op.ShiftLeftLogical,
  lshr: op.ShiftRightLogical,
  ashr: op.ShiftRightArithmetic,
  eq: op.IEqual,
  ne: op.INotEqual,
  slt: op.SLessThan,
  sle: op.SLessThanEqual,
  ult: op.ULessThan,
  ule: op.ULessThanEqual,
  feq: op.FOrdEqual,
  flt: op.FOrdLessThan,
  fle: op.FOrdLessThanEqual,
  fadd: op.FAdd,
  fsub: op.FSub,
  fmul: op.FMul,
  fdiv: op.FDiv,
  fneg: op.FNegate,
  fromInteger: op.ConvertSToF,
  toInteger: op.ConvertFToS,
  bitcast: op.Bitcast,
};
const logicalOpcodes: Table = { and: op.LogicalAnd, or: op.LogicalOr, xor: op.LogicalNotEqual };
const extended: Table = {
  smin: glsl.SMin,
  smax: glsl.SMax,
  umin: glsl.UMin,
  umax: glsl.UMax,
  abs: glsl.SAbs,
  fabs: glsl.FAbs,
  sqrt: glsl.Sqrt,
  floor: glsl.Floor,
  ceil: glsl.Ceil,
  ftrunc: glsl.Trunc,
  roundEven: glsl.RoundEven,
  acos: glsl.Acos,
  asin: glsl.Asin,
  atan: glsl.Atan,
  atan2: glsl.Atan2,
  cos: glsl.Cos,
  cosh: glsl.Cosh,
  exp: glsl.Exp,
  log: glsl.Log,
  log2: glsl.Log2,
  pow: glsl.Pow,
  sin: glsl.Sin,
  sinh: glsl.Sinh,
  tan: glsl.Tan,
};
const atomics: Record<NativeAtomic, number> = {
  add: op.AtomicIAdd,
  and: op.AtomicAnd,
  or: op.AtomicOr,
  xor: op.AtomicXor,
  umin: op.AtomicUMin,
  umax: op.AtomicUMax,
};
const classes = {
  storage: StorageClass.StorageBuffer,
  workgroup: StorageClass.Workgroup,
  frame: StorageClass.Function,
};

class Writer {
  private readonly shader: Shader;
  private readonly out = new SpirvBuilder();
  private readonly values = new ScopedMap<Expr, Id>();
  /** Of locals and buffers. */
  private readonly pointers = new Map<object, Id>();
  /** The merge block of the innermost loop. */
  private afterLoop = 0;

  constructor(shader: Shader) {
    this.shader = shader;
  }

  write(): Module {
    const { out, shader } = this;
    const { module } = out;
    const inputs = [this.ids(shader.groups, BuiltIn.WorkgroupId), this.ids(shader.threads, BuiltIn.LocalInvocationId)];
    const block = this.bound(
      shader.uniforms.map(({ type }) => out.type(type)),
      StorageClass.Uniform,
      0,
      'uniforms',
    );
    shader.uniforms.forEach((uniform, at) => {
      const address = this.chain(StorageClass.Uniform, uniform.type, block.variable, out.word(at));
      this.values.set(uniform, out.value(op.Load, out.type(uniform.type), address));
    });
    for (const memory of shader.memories.values()) this.pointers.set(memory.buffer, this.declare(memory));
    this.statements(shader.body);
    out.effect(op.Return);
    const [main, nothing] = [out.freshId(), out.declare(op.TypeVoid, [])];
    const definition = instruction(op.Function, [0, out.declare(op.TypeFunction, [nothing])], nothing, main);
    module.functions.push({ before: [], definition, header: [], blocks: out.blocks });
    module.entryPoints.push(
      instruction(op.EntryPoint, [enums.ExecutionModel.GLCompute, main, ...wordsOfString('main'), ...inputs]),
    );
    module.executionModes.push(
      instruction(op.ExecutionMode, [main, enums.ExecutionMode.LocalSize, ...shader.workgroupSize]),
    );
    return module;
  }

  private ids(ids: readonly Expr[], builtIn: number): Id {
    const { out } = this;
    const vector = out.declare(op.TypeVector, [out.type(i32), 3]);
    const variable = out.variable(vector, StorageClass.Input, builtIn === BuiltIn.WorkgroupId ? 'group' : 'thread');
    out.decorate(variable, Decoration.BuiltIn, builtIn);
    const loaded = out.value(op.Load, vector, variable);
    ids.forEach((id, at) => this.values.set(id, out.value(op.CompositeExtract, out.type(i32), loaded, at)));
    return variable;
  }

  /** A block whose members lie a word apart. */
  private bound(members: Id[], storageClass: number, binding: number, name: string): { type: Id; variable: Id } {
    const { out } = this;
    const type = out.global(op.TypeStruct, members);
    out.decorate(type, Decoration.Block);
    members.forEach((_, at) => out.decorateMember(type, at, Decoration.Offset, 4 * at));
    const variable = out.variable(type, storageClass, name);
    out.decorate(variable, Decoration.DescriptorSet, 0);
    out.decorate(variable, Decoration.Binding, binding);
    return { type, variable };
  }

  private declare({ buffer, space, binding, length, isWritten }: Memory): Id {
    const { out } = this;
    const element = out.type(buffer.element);
    if (space !== 'storage')
      return out.variable(out.declare(op.TypeArray, [element, out.word(length)]), classes[space], buffer.name);
    const array = out.global(op.TypeRuntimeArray, [element]);
    out.decorate(array, Decoration.ArrayStride, 4);
    const { type, variable } = this.bound([array], classes.storage, binding, buffer.name);
    if (!isWritten) out.decorateMember(type, 0, Decoration.NonWritable);
    else if (this.shader.sharesStorage) out.decorateMember(type, 0, Decoration.Coherent);
    return variable;
  }

  private chain(storageClass: number, type: Type, ...path: Id[]): Id {
    const { out } = this;
    return out.value(op.AccessChain, out.declare(op.TypePointer, [storageClass, out.type(type)]), ...path);
  }

  private value(e: Expr): Id {
    if (e.kind === 'constant') return this.out.constant(e.type, e.value);
    const known = this.values.get(e);
    if (known) return known;
    if (e.kind !== 'operation') throw new InternalError(`a ${e.kind} is not in the shader's scope`);
    const operands = e.operands.map((it) => this.value(it));
    return this.values.set(e, this.operation(e.operation as NativeOperation, e.type, operands));
  }

  private operation(operation: NativeOperation, type: Type, operands: Id[]): Id {
    const { out } = this;
    const [a, b] = operands;
    const result = out.type(type);
    if (operation === 'clz') return out.value(op.ISub, result, out.word(31), out.extended(glsl.FindUMsb, result, a));
    if (operation === 'lesser' || operation === 'greater')
      return out.value(op.Select, result, this.operation('flt', bool, operation === 'lesser' ? [b, a] : [a, b]), b, a);
    const opcode = (isBool(type) ? logicalOpcodes[operation] : undefined) ?? opcodes[operation];
    if (opcode) return out.value(opcode, result, ...operands);
    return out.extended(defined(extended[operation], `instruction for ${operation}`), result, ...operands);
  }

  private local(name: string, type: Type, first: Id): Id {
    const pointer = this.out.variable(this.out.type(type), StorageClass.Function, name);
    this.out.effect(op.Store, pointer, first);
    return pointer;
  }

  private branch(condition: Id, then: () => void, otherwise?: () => void): void {
    const { out } = this;
    const [yes, no, merge] = [out.freshId(), out.freshId(), out.freshId()];
    out.effect(op.SelectionMerge, merge, 0);
    out.effect(op.BranchConditional, condition, yes, otherwise ? no : merge);
    const arm = (label: Id, emit: () => void) => {
      out.startBlock(label);
      this.values.scoped(emit);
      out.effect(op.Branch, merge);
    };
    arm(yes, then);
    if (otherwise) arm(no, otherwise);
    out.startBlock(merge);
  }

  /** `step` makes the continue block. */
  private loop(body: () => void, step?: () => void): void {
    const { out, afterLoop: outer } = this;
    const [header, first, latch, merge] = [out.freshId(), out.freshId(), out.freshId(), out.freshId()];
    out.effect(op.Branch, header);
    out.startBlock(header);
    out.effect(op.LoopMerge, merge, latch, 0);
    out.effect(op.Branch, first);
    out.startBlock(first);
    this.afterLoop = merge;
    this.values.scoped(body);
    this.afterLoop = outer;
    out.effect(op.Branch, latch);
    out.startBlock(latch);
    step?.();
    out.effect(op.Branch, header);
    out.startBlock(merge);
  }

  private breakUnless(condition: Id): void {
    const next = this.out.freshId();
    this.out.effect(op.BranchConditional, condition, next, this.afterLoop);
    this.out.startBlock(next);
  }

  private counted({ variable, start, end, body }: For): void {
    const { out } = this;
    const [word, last] = [out.type(i32), this.value(end)];
    const counter = this.local(variable.name, i32, this.value(start));
    const read = () => out.value(op.Load, word, counter);
    this.loop(
      () => {
        this.breakUnless(this.operation('slt', bool, [this.values.set(variable, read()), last]));
        this.statements(body);
      },
      () => out.effect(op.Store, counter, this.operation('add', i32, [read(), out.word(1)])),
    );
  }

  private access(s: Load | Store | Update): unknown {
    const { out } = this;
    const { buffer } = s;
    const { space, isAtomic } = defined(this.shader.memories.get(buffer), buffer.name);
    const path = [...(space === 'storage' ? [out.word(0)] : []), this.value(s.index)];
    const address = this.chain(classes[space], buffer.element, this.pointerOf(buffer), ...path);
    const type = out.type(buffer.element);
    const relaxed = () => [address, out.word(space === 'storage' ? Scope.Device : Scope.Workgroup), out.word(0)];
    const load = () => (isAtomic ? out.value(op.AtomicLoad, type, ...relaxed()) : out.value(op.Load, type, address));
    if (s.kind === 'load') return this.values.set(s.variable, load());
    if (s.kind === 'store')
      return out.effect(
        isAtomic ? op.AtomicStore : op.Store,
        ...(isAtomic ? relaxed() : [address]),
        this.value(s.value),
      );
    const { old } = s;
    if (!old) return out.value(atomics[s.operation as NativeAtomic], type, ...relaxed(), this.value(s.value));
    const expected = this.local(old.name, i32, load());
    return this.loop(() => {
      const before = this.values.set(old, out.value(op.Load, type, expected));
      const after = this.value(s.value);
      this.breakUnless(this.operation('ne', bool, [after, before]));
      const found = out.value(op.AtomicCompareExchange, type, ...relaxed(), out.word(0), after, before);
      this.breakUnless(this.operation('ne', bool, [found, before]));
      out.effect(op.Store, expected, found);
    });
  }

  private pointerOf(thing: { readonly name: string }): Id {
    return defined(this.pointers.get(thing), thing.name);
  }

  private statements(body: Body): void {
    for (const s of body) this.statement(s);
  }

  private statement(s: Statement): unknown {
    const { out } = this;
    switch (s.kind) {
      case 'load':
      case 'store':
      case 'atomic':
        return this.access(s);
      case 'let':
        return this.values.set(s.variable, this.value(s.value));
      case 'declare':
        return this.pointers.set(s.local, this.local(s.local.name, s.local.type, out.constant(s.local.type, 0)));
      case 'read':
        return this.values.set(s.variable, out.value(op.Load, out.type(s.local.type), this.pointerOf(s.local)));
      case 'assign':
        return out.effect(op.Store, this.pointerOf(s.local), this.value(s.value));
      case 'if': {
        const otherwise = s.otherwise.length > 0 ? () => this.statements(s.otherwise) : undefined;
        return this.branch(this.value(s.condition), () => this.statements(s.then), otherwise);
      }
      case 'for':
        return this.counted(s);
      case 'while':
        return this.loop(() => this.statements(s.body));
      case 'block':
        return this.statements(s.body);
      case 'exit':
        out.effect(op.Branch, this.afterLoop);
        return out.startBlock(out.freshId());
      case 'barrier': {
        const { AcquireRelease, WorkgroupMemory, UniformMemory } = MemorySemantics;
        const semantics = AcquireRelease | WorkgroupMemory | (this.shader.sharesStorage ? UniformMemory : 0);
        return out.effect(op.ControlBarrier, out.word(Scope.Workgroup), out.word(Scope.Workgroup), out.word(semantics));
      }
      default:
        throw new InternalError(`a shader has a statement of the kind ${s.kind}`);
    }
  }
}

export const writeSpirv = (kernel: GpuKernel): Uint32Array =>
  optimize(writeModule(new Writer(lowerKernel(kernel)).write()), ['-O', '--preserve-bindings', '--compact-ids']);
