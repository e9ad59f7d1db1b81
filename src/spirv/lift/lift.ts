/** Turns the body of one SPIR-V function into SSA. Nothing is simplified on the way. */
import { nowhere } from '../../core/diagnostics.ts';
import { licences } from '../../core/licences.ts';
import { bool, type Type } from '../../core/types.ts';
import { Builder } from '../../ssa/builder.ts';
import { pruneEdges } from '../../ssa/edges.ts';
import { addEdge, isInstruction, makeInstruction } from '../../ssa/ir.ts';
import type { Action, Block, DebugRecord, Literal, Phi, SsaFunction, Value } from '../../ssa/ir.ts';
import { enums, nameOfOpcode, op } from '../format/grammar.ts';
import { caseWidth, forEachIdOperand, isTerminator, successors } from '../format/operands.ts';
import { SpirvError, type BasicBlock, type Id, type Instruction, type SpirvFunction } from '../module.ts';
import type { Decoration } from '../passes/decorations.ts';
import { integerOfWords } from './constants.ts';
import type { Context } from './context.ts';
import { Debug, type DebugInfo } from './debug-info.ts';
import { Access, effectsOfExtended, effectsOfOpcode, type Effects } from './effects.ts';
import { glslBase, type Code } from './forms.ts';
import { hasCoreMeaning, liftArithmetic, onlyMoves, valueCountOf } from './lift-arithmetic.ts';
import { Origin, type CallSite, type Place } from './origin.ts';

const { Decoration: Kind, MemoryAccess } = enums;

/** The decorations that a core instruction carries as licences. Any other makes an instruction foreign. */
const licenceOfDecoration = new Map<number, number>([
  [Kind.RelaxedPrecision, licences.lowPrecision],
  [Kind.NoSignedWrap, licences.noSignedWrap],
  [Kind.NoUnsignedWrap, licences.noUnsignedWrap],
]);
const hints = MemoryAccess.Aligned | MemoryAccess.Nontemporal;

export interface LiftOptions {
  /** Set for a callee that is lifted to be inlined. */
  readonly isCallee?: boolean;
  readonly site?: CallSite;
  /** What a call becomes a call of. Without it, the call is foreign and stays. */
  readonly calleeOf?: (id: Id, place: Place) => SsaFunction | undefined;
}

/** What lowering needs beside the SSA. */
export interface Lifted {
  readonly fn: SsaFunction;
  readonly labels: ReadonlyMap<Block, Id>;
  /** The DebugFunctionDefinition. */
  readonly definition?: Origin;
}

/** Fills `fn`, which `Context.newFunction` made. Blocks that no path reaches are left out. */
export function liftFunction(
  debug: DebugInfo,
  source: SpirvFunction,
  fn: SsaFunction,
  options: LiftOptions = {},
): Lifted {
  return new Lifter(debug, fn, options).lift(source);
}

const isFloat = (type: Type) => (type.kind === 'matrix' ? type.element : type)?.kind === 'float';

class Lifter {
  private readonly context: Context;
  private readonly builder: Builder;
  private readonly values = new Map<Id, Value>();
  private readonly literals = new Map<Id, Literal>();
  private readonly blocks = new Map<Id, Block>();
  /** The variable that each pointer leads into, where that is plain to see. */
  private readonly roots = new Map<Id, Id>();
  private readonly phis: [Phi, Instruction][] = [];
  private readonly mentions: [DebugRecord[], Instruction, Place][] = [];
  private waiting: DebugRecord[] | undefined;
  private definition: Origin | undefined;
  private readonly start: Place;
  private place: Place;

  constructor(
    private readonly debug: DebugInfo,
    private readonly fn: SsaFunction,
    private readonly options: LiftOptions,
  ) {
    this.context = debug.context;
    this.builder = new Builder(fn, fn.addBlock(nowhere));
    this.place = this.start = { line: undefined, debugLine: undefined, scope: undefined, site: options.site };
  }

  lift({ definition, header, blocks }: SpirvFunction): Lifted {
    const { fn, context } = this;
    fn.name = String(definition.result);
    for (const it of header) {
      if (it.opcode !== op.FunctionParameter) continue;
      const parameter = fn.addParameter(String(it.result), context.types.of(it.type));
      this.values.set(it.result, parameter);
      if (parameter.type.kind === 'pointer') context.memory.add(it, parameter.type);
    }
    blocks.forEach(({ label }, at) => this.blocks.set(label, at === 0 ? fn.blocks[0] : fn.addBlock(nowhere)));
    const reached = new Set([fn.blocks[0]]);
    const pending = new Map(blocks.map((block) => [this.blockOf(block.label), block]));
    // A set is walked in the order of insertion, in which a block comes after those that dominate it.
    for (const block of reached) {
      this.liftBlock(pending.get(block) as BasicBlock, block);
      for (const next of block.successors) reached.add(next);
    }
    for (const [phi, { operands }] of this.phis) {
      const incoming = new Map<Block | undefined, Id>();
      for (let at = 0; at < operands.length; at += 2) incoming.set(this.blocks.get(operands[at + 1]), operands[at]);
      phi.operands = phi.block.predecessors.map((from) => this.value(incoming.get(from) ?? 0));
    }
    // Last, so that the constants that only records name do not change the numbers of other values.
    for (const [records, it, place] of this.mentions)
      records.push(this.debug.recordOf(it, place, this.valueOfRecord(it.operands[3])));
    pruneEdges(fn);
    return {
      fn,
      labels: new Map([...this.blocks].map(([label, block]) => [block, label])),
      definition: this.definition,
    };
  }

  private valueOfRecord(id: Id): Value | undefined {
    return this.known(id) ?? this.context.constants.literalOf(id, this.context.newFunction(), new Map());
  }

  private known(id: Id): Value | undefined {
    return this.values.get(id) ?? this.literals.get(id) ?? this.context.symbols.get(id);
  }

  private find(id: Id): Value | undefined {
    return this.known(id) ?? this.context.constants.literalOf(id, this.fn, this.literals);
  }

  private readonly value = (id: Id): Value => {
    const value = this.find(id);
    if (!value) throw new SpirvError(`%${id} is used as a value in function %${this.fn.name}, and is none there`);
    return value;
  };

  private blockOf(label: Id): Block {
    const block = this.blocks.get(label);
    if (!block) throw new SpirvError(`%${label} is no block of function %${this.fn.name}`);
    return block;
  }

  private liftBlock({ instructions }: BasicBlock, block: Block): void {
    const { builder, debug } = this;
    builder.block = block;
    this.place = this.start;
    for (const it of instructions) {
      if (debug.isDebug(it)) {
        this.liftDebug(it);
        continue;
      }
      const { opcode, operands } = it;
      const isGlsl = opcode === op.ExtInst && this.context.declarations.sets.get(operands[0]) === 'GLSL.std.450';
      const code = isGlsl ? glslBase + operands[1] : opcode;
      builder.location = new Origin(it, code, this.place, !this.options.isCallee);
      const { length } = block.instructions;
      if (isTerminator(opcode)) this.liftTerminator(it, block);
      else {
        const value = this.liftInstruction(it, code);
        if (value && it.result) this.values.set(it.result, value);
      }
      if (!this.waiting || block.instructions.length === length) continue;
      block.instructions[length].records = this.waiting;
      this.waiting = undefined;
    }
    block.records = this.waiting;
    this.waiting = undefined;
  }

  private liftDebug(it: Instruction): void {
    const kind = this.debug.kindOf(it);
    if (kind === Debug.declare || kind === Debug.value) this.mentions.push([(this.waiting ??= []), it, this.place]);
    else if (kind === Debug.functionDefinition) this.definition = new Origin(it, it.opcode, this.place, true);
    else this.place = this.debug.advance(this.place, it);
  }

  private liftTerminator(it: Instruction, block: Block): void {
    const { opcode, operands } = it;
    block.location = this.builder.location;
    if (opcode === op.BranchConditional || opcode === op.Switch) block.operands = [this.value(operands[0])];
    else if (opcode !== op.Branch) {
      block.operands = operands.flatMap((id) => this.find(id) ?? []);
      if (opcode !== op.Return && opcode !== op.ReturnValue) block.ending = { name: nameOfOpcode(opcode), opcode };
    }
    const isWide = opcode === op.Switch && block.operands[0].type.bits > 32;
    const context = { sets: this.context.operands.sets, wideValues: { has: () => isWide } };
    for (const label of successors(it, context)) addEdge(block, this.blockOf(label));
    if (opcode !== op.Switch) return;
    const width = caseWidth(it, context);
    const { bits } = block.operands[0].type;
    block.cases = [];
    for (let at = 2; at < operands.length; at += width + 1)
      block.cases.push(BigInt.asIntN(bits, integerOfWords(operands, at, width)));
  }

  private liftInstruction(it: Instruction, code: Code): Value | undefined {
    const { builder, context, fn } = this;
    const { opcode, result, operands } = it;
    const { block } = builder;
    const type = it.type ? context.types.of(it.type) : bool;
    const decorations = context.annotations.of(result);
    let granted = 0;
    let isPlain = true;
    for (const decoration of decorations) {
      const licence = licenceOfDecoration.get(decoration.kind);
      granted |= licence ?? 0;
      isPlain &&= licence !== undefined;
    }
    switch (opcode) {
      case op.Nop:
        return undefined;
      case op.Undef:
        return fn.undef(type);
      case op.SelectionMerge:
        block.construct = { merge: this.blockOf(operands[0]), continuation: undefined, control: operands.slice(1) };
        return undefined;
      case op.LoopMerge: {
        const [merge, continuation] = [this.blockOf(operands[0]), this.blockOf(operands[1])];
        block.construct = { merge, continuation, control: operands.slice(2) };
        return undefined;
      }
      case op.Phi: {
        const phi = makeInstruction(fn, block, builder.location, { kind: 'phi', name: String(result) }, type, []);
        phi.licences = granted;
        block.phis.push(phi);
        this.phis.push([phi, it]);
        return phi;
      }
      case op.Variable:
        return this.liftVariable(it, type, granted);
      case op.AccessChain:
      case op.InBoundsAccessChain: {
        const root = this.rootOf(operands[0]);
        if (root) this.roots.set(result, root);
        if (!isPlain && type.storageClass !== 'Function') break;
        const values = operands.map(this.value);
        if (values.length === 1 && values[0].type === type) return values[0];
        return builder.append({ kind: 'access' }, type, values, undefined, granted);
      }
      case op.Load:
      case op.Store:
      case op.CopyMemory:
        return this.liftMemory(it, type, granted, isPlain);
      case op.CopyObject:
        if (isPlain) return this.value(operands[0]);
        break;
      case op.FunctionCall: {
        const callee = this.options.calleeOf?.(operands[0], this.place);
        if (!callee) break;
        const call = builder.append({ kind: 'call', callee }, type, operands.slice(1).map(this.value));
        return context.annotations.has(result, Kind.NonUniform) ? this.decoratedCopy(call, decorations) : call;
      }
      default: {
        if (!isPlain || !hasCoreMeaning(code)) break;
        const [first, end] = [code === opcode ? 0 : 2, valueCountOf(opcode, operands.length)];
        const values = operands.slice(first, end).map(this.value);
        if (!context.foldsFloats && !onlyMoves(code) && (isFloat(type) || isFloat(values[0].type))) break;
        const value = liftArithmetic(builder, code, type, values, operands.slice(end), granted);
        if (value) return value;
      }
    }
    return this.liftForeign(it, code, type, this.effectsOf(it), isPlain);
  }

  private effectsOf({ opcode, operands }: Instruction): Effects {
    const { declarations, memory } = this.context;
    if (opcode === op.ExtInst) return effectsOfExtended(declarations.sets.get(operands[0]), operands[1]);
    if (opcode !== op.ImageRead && opcode !== op.ImageSparseRead) return effectsOfOpcode(opcode);
    const isVolatile = (operands[2] ?? 0) & enums.ImageOperands.VolatileTexel;
    return isVolatile || memory.strictestOf('UniformConstant') === Access.volatile ? 'writes' : 'reads';
  }

  private rootOf(pointer: Id): Id | undefined {
    return this.context.symbols.has(pointer) ? pointer : this.roots.get(pointer);
  }

  /** An initializer is a write, so that it is repeated wherever the function is inlined. */
  private liftVariable(it: Instruction, type: Type, granted: number): Value {
    const { builder } = this;
    const { result, operands } = it;
    if (!type.pointee) throw new SpirvError(`the type of variable %${result} is no pointer`);
    const variable = builder.append({ kind: 'variable', name: String(result), held: type.pointee }, type, []);
    variable.licences = granted;
    this.roots.set(result, result);
    this.context.memory.add(it, type);
    if (operands.length > 1) builder.append({ kind: 'write' }, bool, [variable, this.value(operands[1])]);
    return variable;
  }

  private liftMemory(it: Instruction, type: Type, granted: number, isPlain: boolean): Value {
    const { builder, context } = this;
    const { opcode, operands, result } = it;
    const pointers = operands.slice(0, opcode === op.CopyMemory ? 2 : 1);
    const [target, source] = pointers.map(this.value);
    const mask = operands[opcode === op.Load ? 1 : 2] ?? 0;
    const isLocal = target.type.storageClass === 'Function' && !source;
    let access = mask & MemoryAccess.Volatile ? Access.volatile : Access.plain;
    if (mask & (isLocal ? ~hints : ~0) || operands.length > 4) access = Math.max(access, Access.coherent);
    for (const id of pointers) access = Math.max(access, context.memory.accessOf(this.value(id).type, this.rootOf(id)));
    const stored = opcode === op.Store ? this.value(operands[1]) : undefined;
    // Only a store may use such a conversion, so its value must reach no load and no phi.
    if (stored && context.annotations.has(operands[1], Kind.FPRoundingMode)) access = Math.max(access, Access.coherent);
    const held = source ? source.type.pointee : (stored?.type ?? type);
    if (access !== Access.plain || !held || held !== target.type.pointee || (!isPlain && !isLocal)) {
      const isConstant = access === Access.plain && target.type.storageClass === 'UniformConstant';
      const effects = opcode !== op.Load || access === Access.volatile ? 'writes' : isConstant ? 'none' : 'reads';
      return this.liftForeign(it, opcode, type, effects, false);
    }
    const read = (pointer: Value) => builder.append({ kind: 'read' }, held, [pointer], undefined, granted);
    if (opcode !== op.Load) return builder.append({ kind: 'write' }, bool, [target, stored ?? read(source)]);
    return isPlain ? read(target) : this.decoratedCopy(read(target), context.annotations.of(result));
  }

  /** Keeps a decoration such as NonUniform on a value, though passes may replace what made the value. */
  private decoratedCopy(value: Value, decorations: readonly Decoration[]): Value {
    const template = { opcode: op.CopyObject, code: op.CopyObject, words: [0], slots: [0], decorations, folds: false };
    return this.builder.append(this.context.foreign(template, 'pure'), value.type, [value]);
  }

  private liftForeign(it: Instruction, code: Code, type: Type, effects: Effects, isPlain: boolean): Value {
    const { context } = this;
    const { opcode, result } = it;
    const words = it.operands.slice();
    const slots: number[] = [];
    const values: Value[] = [];
    const take = (at: number) => {
      const value = this.find(words[at]);
      if (!value) return;
      if (isInstruction(value) && value.block !== this.builder.block)
        context.sharesImages ||= context.types.isImage(value.type);
      slots.push(at);
      values.push(value);
      words[at] = 0;
    };
    forEachIdOperand(it, take, context.operands);
    const folds = isPlain && context.foldsFloats;
    const template = { opcode, code, words, slots, decorations: context.annotations.of(result), folds };
    const action: Action = context.foreign(template, effects);
    return this.builder.append(action, type, values);
  }
}
