/** Tells scalar evolution what a function's attributes and metadata say, and how LLVM orders its values. */

import { hasEffect, isInstruction, type Block, type Instruction, type Value } from '../ssa/ir.ts';
import type { Loop } from '../ssa/control-flow.ts';
import type { Source } from '../scev/scalar-evolution.ts';
import { WrappedRange } from '../scev/wrapped-range.ts';
import { argumentAttributes, expandGroups, familyOf, intrinsicOf, resultAttributes } from './effects.ts';
import { plainName } from './lexer.ts';
import type { LoweredFunction } from './lower.ts';
import { numberIn, pointeeIn } from './parse-types.ts';
import { PoisonAnalysis, type PoisonFacts } from './poison.ts';
import { noAttributes, opcodes, words, type Attributes, type Operand, type Statement } from './syntax.ts';

/** In the order of LLVM's value IDs. Instructions follow, by opcode. */
const valueKinds = words(
  'undef poison int float null other function alias variable expression argument label metadata',
);
const linkages = words(
  'external available_externally linkonce linkonce_odr weak weak_odr appending internal private extern_weak common',
);
/** Those that do not become licences. */
const poisonFlags = words('nneg samesign nnan ninf fast');
const comparisonDepth = 2;

const isWellDefined = (attributes: Attributes) =>
  ['noundef', 'dereferenceable', 'dereferenceable_or_null'].some((name) => attributes.has(name));

export class LlvmSource implements Source, PoisonFacts {
  readonly entry: Block;
  private readonly poison = new PoisonAnalysis(this);
  private readonly lowered: LoweredFunction;
  private readonly argumentNumbers: ReadonlyMap<string, number>;
  private readonly depths = new Map<Loop | undefined, number>([[undefined, 0]]);
  private readonly strictOperands = new Map<Instruction, readonly Value[]>();
  private readonly endings = new Map<Loop, boolean>();

  constructor(lowered: LoweredFunction) {
    this.lowered = lowered;
    this.entry = lowered.fn.blocks[0];
    this.argumentNumbers = new Map(lowered.syntax.parameters.map(({ name }, at) => [name, at]));
    for (const loop of lowered.flow.loops) this.depths.set(loop, (this.depths.get(loop.parent) ?? 0) + 1);
  }

  compareValues(a: Value, b: Value, depth: number): number {
    const [left, right] = [a, b].map((value) => this.lowered.spellings.get(value));
    if (!left || !right) return a.id - b.id;
    return Number(right.text === 'vscale') - Number(left.text === 'vscale') || this.compareOperands(left, right, depth);
  }

  rangeOf(value: Value): WrappedRange | undefined {
    const { bits, kind } = value.type;
    if (kind === 'pointer') return this.rangeOfPointer(value);
    const statement = this.statementOf(value);
    const ranges: WrappedRange[] = [];
    const bounds = this.numbersIn(statement, '!range');
    const pieces = bounds.flatMap((high, at) =>
      at % 2 === 1 ? WrappedRange.halfOpen(bits, bounds[at - 1], high) : [],
    );
    if (pieces.length > 0) ranges.push(pieces.reduce((all, piece) => all.union(piece)));
    const [, low, high] = / (-?\d+), (-?\d+)\)/.exec(this.attributesOf(value).get('range') ?? '') ?? [];
    if (low) ranges.push(WrappedRange.halfOpen(bits, BigInt(low), BigInt(high)));
    if (statement && ['ctpop', 'ctlz', 'cttz'].includes(familyOf(intrinsicOf(statement)))) {
      const most = statement.operands[1]?.text === 'true' ? bits - 1 : bits;
      ranges.push(WrappedRange.of(bits, 0n, (1n << BigInt(32 - Math.clz32(most))) - 1n));
    }
    return ranges.length > 0 ? ranges.reduce((all, range) => all.intersect(range)) : undefined;
  }

  alignmentOf(value: Value): number {
    if (value.type.kind !== 'pointer') return 1;
    const { layout } = this.lowered;
    const [statement, global] = [this.statementOf(value), this.globalOf(value)];
    if (statement?.opcode === 'alloca' && statement.element)
      return statement.align ?? layout.shapeOf(statement.element)?.preferredAlign ?? 1;
    if (global?.kind !== 'variable')
      return numberIn(this.attributesOf(value), 'align') || Number(this.numbersIn(statement, '!align')[0] ?? 0) || 1;
    const shape = layout.shapeOf(global.type);
    if (global.align || !shape) return global.align || 1;
    const isFinal = !linkages.some(
      (linkage) => global.prefix.has(linkage) && linkage !== 'internal' && linkage !== 'private',
    );
    return isFinal ? Math.max(shape.preferredAlign, shape.size > 16n ? 16 : 1) : shape.align;
  }

  mayBePoison(value: Value): boolean {
    return !this.poison.isSound(value);
  }

  isDeclaredSound(value: Value): boolean {
    const statement = this.statementOf(value);
    if (value.kind === 'constant' || this.globalOf(value) || this.lowered.spellings.get(value)?.text === 'undef')
      return true;
    if (statement?.opcode === 'freeze' || statement?.opcode === 'alloca') return true;
    return (
      isWellDefined(this.attributesOf(value)) ||
      ['!noundef', '!dereferenceable'].some((kind) => statement?.attachments.has(kind))
    );
  }

  addsNoPoison(instruction: Instruction): boolean {
    const statement = this.statementOf(instruction);
    if (statement?.flags.some((flag) => poisonFlags.includes(flag)) || instruction.licences) return false;
    if (instruction.kind === 'foreign') return ['ptrtoint', 'inttoptr', 'bitcast'].includes(instruction.name);
    if (statement?.call && resultAttributes(this.lowered.module, statement.call).has('range')) return false;
    if (instruction.kind !== 'operation' || !['shl', 'lshr', 'ashr'].includes(instruction.operation)) return true;
    const [, amount] = instruction.operands;
    return amount.kind === 'constant' && amount.value < amount.type.bits;
  }

  strictOperandsOf(instruction: Instruction): readonly Value[] {
    const statement = this.statementOf(instruction);
    if (!statement || instruction.kind === 'phi') return [];
    let found = this.strictOperands.get(instruction);
    if (!found)
      this.strictOperands.set(
        instruction,
        (found = this.strictIn(statement).map((operand) => this.lowered.valueFor(operand))),
      );
    return found;
  }

  isWritten(instruction: Instruction): boolean {
    return this.lowered.statements.has(instruction);
  }

  mustEnd(loop: Loop): boolean {
    const { module, syntax } = this.lowered;
    const attributes = expandGroups(module, syntax.attributes);
    if (attributes.has('willreturn')) return true;
    let ends = this.endings.get(loop);
    if (ends === undefined) {
      const mustProgress = attributes.has('mustprogress') || loop.latches.every((latch) => this.demandsProgress(latch));
      ends =
        mustProgress &&
        [...loop.blocks].every(({ instructions }) => !instructions.some((it) => this.countsAsProgress(it)));
      this.endings.set(loop, ends);
    }
    return ends;
  }

  private countsAsProgress(instruction: Instruction): boolean {
    const statement = this.statementOf(instruction);
    return statement?.opcode === 'store' ? statement.flags.length > 0 : hasEffect(instruction);
  }

  private demandsProgress(latch: Block): boolean {
    const { blocks, module } = this.lowered;
    const properties = module.metadata.get(blocks.get(latch)?.statements.at(-1)?.attachments.get('!llvm.loop') ?? '');
    return (
      properties?.references.some(
        (key) => module.metadata.get(key)?.elements[0]?.text === '!"llvm.loop.mustprogress"',
      ) ?? false
    );
  }

  private strictIn(statement: Statement): Operand[] {
    const { opcode, operands, call } = statement;
    if (opcode === 'load' || opcode === 'cmpxchg' || opcode === 'atomicrmw') return [operands[0]];
    if (opcode === 'store') return [operands[1]];
    if (!call) return [];
    if (intrinsicOf(statement) === 'assume') return operands.slice(0, 1);
    const strict = argumentAttributes(this.lowered.module, call).flatMap((attributes, at) =>
      isWellDefined(attributes) ? operands[at] : [],
    );
    return [...strict, call.callee].filter(({ kind }) => kind === 'local');
  }

  /** An object lies wholly inside the address space, at a multiple of its alignment. As in LLVM, `nonnull` alone gives no range. */
  private rangeOfPointer(value: Value): WrappedRange | undefined {
    const { layout } = this.lowered;
    const [statement, global, attributes] = [this.statementOf(value), this.globalOf(value), this.attributesOf(value)];
    const isSingle = statement?.opcode === 'alloca' && statement.operands[0].text === '1';
    const object = isSingle ? statement.element : global?.kind === 'variable' ? global.type : pointeeIn(attributes);
    const sizeFrom = (name: string) =>
      BigInt(numberIn(attributes, name) ?? this.numbersIn(statement, `!${name}`)[0] ?? 0);
    const certain = object ? (layout.shapeOf(object)?.size ?? 0n) : sizeFrom('dereferenceable');
    const size = certain || sizeFrom('dereferenceable_or_null');
    const isNonNull =
      attributes.has('nonnull') ||
      statement?.attachments.has('!nonnull') ||
      (certain > 0n && value.type.name === 'ptr' && !global?.prefix.has('extern_weak'));
    const [align, last] = [BigInt(this.alignmentOf(value)), (1n << BigInt(value.type.bits)) - 1n - size];
    return size > 1n && last > align
      ? WrappedRange.of(value.type.bits, isNonNull ? align : 0n, last - (last % align))
      : undefined;
  }

  private statementOf(value: Value): Statement | undefined {
    return isInstruction(value) ? this.lowered.statements.get(value) : undefined;
  }

  private globalOf(value: Value) {
    return value.kind === 'parameter' ? this.lowered.module.globals.get(value.name) : undefined;
  }

  private attributesOf(value: Value): Attributes {
    const { syntax, module } = this.lowered;
    if (value.kind === 'parameter')
      return syntax.parameters[this.argumentNumbers.get(value.name) ?? -1]?.attributes ?? noAttributes;
    const call = this.statementOf(value)?.call;
    return call ? resultAttributes(module, call) : noAttributes;
  }

  private numbersIn(statement: Statement | undefined, kind: string): bigint[] {
    const node = this.lowered.module.metadata.get(statement?.attachments.get(kind) ?? '');
    return node?.elements.flatMap((element) => (element.kind === 'int' ? element.value : [])) ?? [];
  }

  private rankOf(operand: Operand): number {
    const statement = this.lowered.definitionOf(operand);
    if (statement) return valueKinds.length + (opcodes.get(statement.opcode) ?? 0);
    if (operand.kind === 'local') return valueKinds.indexOf(operand.type.text === 'label' ? 'label' : 'argument');
    if (operand.kind === 'global')
      return valueKinds.indexOf(this.lowered.module.globals.get(operand.text)?.kind ?? 'function');
    return valueKinds.indexOf(['undef', 'poison', 'null'].includes(operand.text) ? operand.text : operand.kind);
  }

  private compareGlobals(a: string, b: string): number {
    const linkageOf = (name: string) =>
      linkages.find((it) => this.lowered.module.globals.get(name)?.prefix.has(it)) ?? 'external';
    const [left, right] = [linkageOf(a), linkageOf(b)];
    if (left !== right) return linkages.indexOf(left) - linkages.indexOf(right);
    return left === 'internal' || left === 'private' ? 0 : plainName(a) < plainName(b) ? -1 : 1;
  }

  private compareOperands(a: Operand, b: Operand, depth: number): number {
    if (depth > comparisonDepth || (a.text === b.text && a.type.text === b.type.text)) return 0;
    const order =
      Number(a.type.kind === 'pointer') - Number(b.type.kind === 'pointer') || this.rankOf(a) - this.rankOf(b);
    if (order !== 0) return order;
    if (a.kind === 'global') return this.compareGlobals(a.text, b.text);
    const [left, right] = [a, b].map((operand) => this.lowered.definitionOf(operand));
    if (!left || !right) return (this.argumentNumbers.get(a.text) ?? 0) - (this.argumentNumbers.get(b.text) ?? 0);
    const countOf = ({ operands, call, labels }: Statement) => operands.length + (call ? 1 + (labels?.length ?? 0) : 0);
    let result = this.loopDepthOf(a) - this.loopDepthOf(b) || countOf(left) - countOf(right);
    for (let at = 0; result === 0 && at < left.operands.length && at < right.operands.length; at++)
      result = this.compareOperands(left.operands[at], right.operands[at], depth + 1);
    return (
      result || (left.call && right.call ? this.compareOperands(left.call.callee, right.call.callee, depth + 1) : 0)
    );
  }

  private loopDepthOf(operand: Operand): number {
    const value = this.lowered.valueFor(operand);
    return isInstruction(value) ? (this.depths.get(this.lowered.flow.loopOf(value.block)) ?? 0) : 0;
  }
}
