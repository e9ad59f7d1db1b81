/** Writes an SSA function as SPIR-V blocks. The function need not have been lifted: origins only lend ids, names and lines. */
import { licences } from '../../core/licences.ts';
import { f16, normalize } from '../../core/types.ts';
import { isInstruction, isLiteral, type Block, type Instruction, type SsaFunction, type Value } from '../../ssa/ir.ts';
import { structuredOrder } from '../../ssa/structure.ts';
import { IdMap } from '../../ssa/tables.ts';
import { enums, grammarOfOpcode, op } from '../format/grammar.ts';
import type { BasicBlock, Id, Instruction as Spirv } from '../module.ts';
import type { Decoration } from '../passes/decorations.ts';
import { wordsOfScalar } from './constants.ts';
import type { Context } from './context.ts';
import { DebugWriter, type DebugInfo } from './debug-info.ts';
import { glslBase } from './forms.ts';
import { onlyMoves } from './lift-arithmetic.ts';
import type { Lifted } from './lift.ts';
import { originOf } from './origin.ts';
import { planFunction, type Plan } from './plan.ts';
import type { Choice } from './selection.ts';

const { Decoration: Kind } = enums;

const relaxedPrecision: Decoration = { member: -1, kind: Kind.RelaxedPrecision, parameters: [], takesIds: false };
const mayWrap = new Set<number>([op.IAdd, op.ISub, op.IMul, op.ShiftLeftLogical]);

/** It is a literal that 16 bits hold exactly, whether they are signed or not. */
function fitsLowPrecision(value: Value): boolean {
  if (value.kind === 'composite') return value.members.every(fitsLowPrecision);
  if (value.kind !== 'constant') return isLiteral(value);
  return value.type.kind === 'float' ? normalize(f16, value.value) === value.value : value.value < 0x8000;
}

/** The names of the function's parameters are their ids. With `shrinks`, one instruction may stand for several of the source. */
export function lowerFunction(debug: DebugInfo, lifted: Lifted, shrinks: boolean): BasicBlock[] {
  return new Lowering(debug, lifted, shrinks).lower();
}

class Lowering {
  private readonly context: Context;
  private readonly fn: SsaFunction;
  private readonly order: readonly Block[];
  private readonly plan: Plan;
  private readonly ids: IdMap<Value, Id>;
  private readonly labels: IdMap<Block, Id>;
  private readonly claimed = new Set<Id>();
  private readonly relaxed = new Set<Value>();
  private readonly nonUniform = new Map<Value, Decoration>();
  /** Kept only for debug records, which may name a value that another instruction has covered. */
  private readonly isWritten = new Set<Value>();
  /** The loop header of each continuation. */
  private readonly headers = new Map<Block, Block>();
  /** Those of the plan's repeated values that the current block has made. */
  private readonly images = new Map<Value, Id>();
  private out: Spirv[] = [];
  private writer: DebugWriter;

  constructor(
    private readonly debug: DebugInfo,
    private readonly lifted: Lifted,
    shrinks: boolean,
  ) {
    this.context = debug.context;
    this.fn = lifted.fn;
    this.order = structuredOrder(this.fn);
    this.plan = planFunction(this.context, this.fn, this.order, shrinks);
    this.ids = new IdMap(this.fn.valueCount);
    this.labels = new IdMap(this.fn.blockCount);
    this.writer = new DebugWriter(debug, this.out);
  }

  lower(): BasicBlock[] {
    for (const block of this.order) {
      this.labels.set(block, this.claim(this.lifted.labels.get(block)) ?? this.context.declarations.freshId());
      if (block.construct?.continuation && this.isReached(block)) this.headers.set(block.construct.continuation, block);
    }
    return this.order.map((block) => {
      this.out = [];
      this.writer = new DebugWriter(this.debug, this.out);
      this.images.clear();
      if (this.isReached(block)) this.lowerBlock(block);
      else {
        const header = this.headers.get(block);
        this.write(header ? op.Branch : op.Unreachable, header ? [this.label(header)] : []);
      }
      return { label: this.label(block), instructions: this.out };
    });
  }

  private isReached(block: Block): boolean {
    return block.predecessors.length > 0 || block === this.fn.blocks[0];
  }

  private readonly label = (block: Block): Id => this.labels.get(block) ?? 0;

  private claim(id: Id | undefined): Id | undefined {
    if (!id || this.claimed.has(id)) return undefined;
    this.claimed.add(id);
    this.context.annotations.reuse(id);
    return id;
  }

  private write(opcode: number, operands: number[], type = 0, result = 0): void {
    this.out.push({ opcode, type, result, operands });
  }

  /** An instruction keeps the id, and so the name, of the one that it was lifted from. */
  private newId(it: Instruction): Id {
    const { annotations, declarations, types } = this.context;
    const origin = originOf(it);
    const code = this.plan.choices.get(it)?.code;
    const isSame =
      origin && (origin.code === code || origin.source.opcode === code) && origin.source.type === types.idOf(it.type);
    const own = isSame && origin.isOwn ? this.claim(origin.source.result) : undefined;
    const id = own ?? declarations.freshId();
    if (!own && isSame && it.kind === 'variable') annotations.copyName(origin.source.result, id);
    return id;
  }

  private idOf(value: Value): Id {
    if (isLiteral(value)) return this.context.constants.idOf(value);
    if (value.kind === 'parameter') return Number(value.name);
    let id = this.ids.get(value);
    if (!id) this.ids.set(value, (id = this.newId(value)));
    return id;
  }

  private isRepeated(value: Value): boolean {
    return value.type.kind === 'opaque' && this.plan.repeated.has(value);
  }

  private readonly word = (operand: Value | number): number => {
    if (typeof operand === 'number') return operand >>> 0;
    if (!this.isRepeated(operand) || !isInstruction(operand)) return this.idOf(operand);
    return this.images.get(operand) ?? this.lowerInstruction(operand);
  };

  private lowerBlock(block: Block): void {
    const { plan, writer } = this;
    for (const phi of block.phis) this.lowerPhi(phi);
    if (block === this.fn.blocks[0]) {
      for (const it of block.instructions) if (it.kind === 'variable') this.lowerInstruction(it);
      const { definition } = this.lifted;
      if (definition) {
        writer.moveTo(definition.place);
        writer.write(definition.source, definition.source.operands);
      }
    }
    for (const it of block.instructions) {
      if (it.records) this.lowerRecords(it);
      if (it.kind !== 'variable' && plan.choices.get(it) && plan.repeated.get(it) !== false) this.lowerInstruction(it);
    }
    if (block.records) this.lowerRecords(block);
    this.lowerTerminator(block);
  }

  private lowerRecords({ records = [] }: Instruction | Block): void {
    for (const record of records) {
      const { value } = record;
      this.writer.record(record, !value ? 0 : isInstruction(value) ? this.written(value) : this.idOf(value));
    }
  }

  private written(it: Instruction): Id {
    // Only instructions on images may use what OpSampledImage gives.
    if (this.isRepeated(it))
      return this.plan.choices.get(it)?.code === op.SampledImage ? 0 : (this.images.get(it) ?? 0);
    return this.isWritten.has(it) ? this.idOf(it) : 0;
  }

  private lowerPhi(phi: Instruction): void {
    const { block, type } = phi;
    const operands: number[] = [];
    const seen = new Set<Block>();
    block.predecessors.forEach((from, at) => {
      if (!seen.has(from)) operands.push(this.idOf(phi.operands[at]), this.label(from));
      seen.add(from);
    });
    const continuation = block.construct?.continuation;
    if (continuation && !this.isReached(continuation))
      operands.push(this.idOf(this.fn.undef(type)), this.label(continuation));
    this.finish(phi, { code: op.Phi, operands: [] }, operands, this.idOf(phi));
  }

  private lowerInstruction(it: Instruction): Id {
    const choice = this.plan.choices.get(it) as Choice;
    const operands = choice.operands.map(this.word);
    const hasResult = choice.code >= glslBase || grammarOfOpcode(choice.code)?.hasResult;
    const isRepeated = this.isRepeated(it);
    const id = isRepeated ? this.newId(it) : hasResult ? this.idOf(it) : 0;
    if (isRepeated) this.images.set(it, id);
    this.finish(it, choice, operands, id);
    return id;
  }

  private finish(it: Instruction, choice: Choice, operands: number[], id: Id): void {
    const { annotations, types } = this.context;
    const place = originOf(it)?.place;
    if (place && (it.kind === 'phi' || it.kind === 'variable')) this.writer.moveToLine(place);
    else if (place) this.writer.moveTo(place);
    const opcode = choice.code >= glslBase ? op.ExtInst : choice.code;
    this.write(opcode, operands, grammarOfOpcode(opcode)?.hasType ? types.idOf(it.type) : 0, id);
    if (!id) return;
    if (this.debug.hasRecords) this.isWritten.add(it);
    for (const each of this.decorationsOf(it, choice)) {
      annotations.decorate(id, each);
      if (each.kind === Kind.RelaxedPrecision) this.relaxed.add(it);
      if (each.kind === Kind.NonUniform) this.nonUniform.set(it, each);
    }
  }

  private decorationsOf(it: Instruction, { code, operands }: Choice): readonly Decoration[] {
    const { annotations, types } = this.context;
    if (it.kind === 'foreign') return this.context.templateOf(it).decorations;
    const source = originOf(it)?.source;
    // What counts is the pointer that is read, so a chain that a pass adds to a non-uniform one is so too.
    const inherited = it.kind === 'access' && source?.opcode !== code && this.nonUniform.get(it.operands[0]);
    if (inherited) return [inherited];
    const given = annotations.of(source?.result ?? 0);
    const isRelaxed = (it.licences & licences.lowPrecision) !== 0;
    if (given.length === 0) return isRelaxed ? [relaxedPrecision] : given;
    const isSame = source?.opcode === code && source.type === types.idOf(it.type);
    const kept = given.filter(({ kind }) => {
      if (kind === Kind.NoSignedWrap)
        return it.licences & licences.noSignedWrap && (mayWrap.has(code) || code === op.SNegate);
      if (kind === Kind.NoUnsignedWrap) return it.licences & licences.noUnsignedWrap && mayWrap.has(code);
      if (kind === Kind.RelaxedPrecision) return !isRelaxed && this.staysRelaxed(it, code);
      if (kind === Kind.AliasedPointer || kind === Kind.RestrictPointer) return it.kind === 'variable' && isSame;
      // An initializer can become a store, as in a function that is inlined.
      if (kind === Kind.NonWritable) return isSame && operands.length > 1;
      return isSame && it.kind !== 'read';
    });
    return isRelaxed ? [relaxedPrecision, ...kept] : kept;
  }

  /** Of an instruction that a pass made in place of a relaxed one. It must not stand for a value of full precision. */
  private staysRelaxed(it: Instruction, code: number): boolean {
    if (it.kind === 'call') return true;
    return onlyMoves(code) && it.operands.every((operand) => fitsLowPrecision(operand) || this.relaxed.has(operand));
  }

  private lowerTerminator(block: Block): void {
    const { construct, cases, ending, successors } = block;
    const negated = this.plan.negations.get(block);
    const operands = (negated ? [negated] : block.operands).map(this.word);
    const origin = originOf(block);
    if (origin) this.writer.moveTo(origin.place);
    const targets = (negated ? successors.toReversed() : successors).map(this.label);
    // From SPIR-V 1.6 on, the two targets of a branch have to differ.
    const mayRepeat = construct !== undefined && this.context.module.version < 0x10600;
    const branches = !cases && targets.length === 2 && (targets[0] !== targets[1] || mayRepeat);
    if (construct?.continuation)
      this.write(op.LoopMerge, [this.label(construct.merge), this.label(construct.continuation), ...construct.control]);
    else if (construct && (cases || branches))
      this.write(op.SelectionMerge, [this.label(construct.merge), ...construct.control]);
    if (cases) {
      const { type } = block.operands[0];
      const arms = cases.flatMap((value, at) => [...wordsOfScalar(type, value), targets[at + 1]]);
      this.write(op.Switch, [operands[0], targets[0]].concat(arms));
    } else if (branches) {
      const given = origin?.code === op.BranchConditional ? origin.source.operands : [];
      this.write(op.BranchConditional, [operands[0], ...targets, ...(given[0] === operands[0] ? given.slice(3) : [])]);
    } else if (targets.length > 0) this.write(op.Branch, [targets[0]]);
    else if (ending?.opcode === op.AbortKHR)
      this.write(ending.opcode, [this.context.types.idOf(block.operands[0].type), ...operands]);
    else this.write(ending?.opcode ?? (operands.length > 0 ? op.ReturnValue : op.Return), operands);
  }
}
