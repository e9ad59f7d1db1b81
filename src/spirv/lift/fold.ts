/** Folds instructions on constants by the core's table of operations, and simplifies the foreign ones that no rule sees. */
import { nowhere } from '../../core/diagnostics.ts';
import { evaluate, isComparison, operations } from '../../core/operations.ts';
import type { Pattern } from '../../core/rewriting.ts';
import { bool, f16, int, isNumeric, normalize, scalarOf, typeAt, type Scalar, type Type } from '../../core/types.ts';
import { Builder } from '../../ssa/builder.ts';
import { rewriteInstructions } from '../../ssa/debug-records.ts';
import { applyReplacements, isInstruction, isLiteral, resolveOperands } from '../../ssa/ir.ts';
import type { Instruction, Literal, SsaFunction, Value } from '../../ssa/ir.ts';
import { glsl, op } from '../format/grammar.ts';
import type { Id, Module, PassOptions } from '../module.ts';
import { Context } from './context.ts';
import { aggregateOfOpcode, foldingFormsByCode, glslBase, type Code } from './forms.ts';
import { liftArithmetic, onlyMoves, valueCountOf } from './lift-arithmetic.ts';

interface Typed {
  readonly type: Type;
  readonly value: Scalar;
}

/** Undefined where the result is open. Numbers in the pattern have the type of the last operand. */
function evaluatePattern(pattern: Pattern, operands: readonly Typed[], result: Type): Typed | undefined {
  const { type: common } = operands[operands.length - 1];
  if (typeof pattern === 'number') return { type: common, value: normalize(common, pattern) };
  if (pattern.kind !== 'apply') return pattern.kind === 'wildcard' ? operands[pattern.slot] : undefined;
  const { operation } = pattern;
  const inner = pattern.operands.map((operand) => evaluatePattern(operand, operands, result));
  if (!inner.every((it) => it !== undefined)) return undefined;
  const from = inner[operation === 'select' ? 1 : 0].type;
  const converts = !['integer', 'float', 'logical', 'select'].includes(operations[operation].signature);
  const type = isComparison(operation) ? bool : converts ? result : from;
  const value = evaluate(
    operation,
    inner.map((it) => it.value),
    from,
    type,
  );
  return value === undefined ? undefined : { type, value };
}

function foldLane(code: Code, type: Type, operands: readonly Typed[]): Scalar | undefined {
  const [first] = operands;
  if (code === op.QuantizeToF16) {
    const half = Number(normalize(f16, first.value));
    if (Math.abs(half) < 2 ** -14) return half < 0 || Object.is(half, -0) ? -0 : 0;
    return half;
  }
  const form = foldingFormsByCode.get(code)?.find((it) => it.fits(first.type, type));
  const given = code === op.ConvertUToF ? [{ type: int(first.type.bits + 1), value: first.value }] : operands;
  return form && evaluatePattern(form.pattern, given, type)?.value;
}

const laneOf = (fn: SsaFunction, whole: Literal, lane: number) =>
  whole.type.lanes > 1 ? fn.memberOf(whole, lane) : whole;

/** An instruction that works lane by lane, on constants. A result that is NaN is left to the device. */
function foldLanes(fn: SsaFunction, code: Code, type: Type, operands: readonly Literal[]): Literal | undefined {
  if (!isNumeric(type)) return undefined;
  const lanes: Literal[] = [];
  for (let lane = 0; lane < type.lanes; lane++) {
    const scalars = operands.map((operand) => laneOf(fn, operand, lane));
    if (!scalars.every((it) => it?.kind === 'constant')) return undefined;
    const value = foldLane(code, scalarOf(type), scalars);
    if (value === undefined || Number.isNaN(value)) return undefined;
    lanes.push(fn.constant(scalarOf(type), value));
  }
  return type.lanes > 1 ? fn.composite(type, lanes) : lanes[0];
}

const lengthOf = (lanes: number[]) => Math.hypot(...lanes);

/** What GLSL.std.450 computes from whole vectors. */
const geometry = new Map<Code, (a: number[], b: number[]) => number[]>([
  [glslBase + glsl.Length, (a) => [lengthOf(a)]],
  [glslBase + glsl.Distance, (a, b) => [lengthOf(a.map((lane, at) => lane - b[at]))]],
  [glslBase + glsl.Normalize, (a) => a.map((lane) => lane / lengthOf(a))],
  [glslBase + glsl.Cross, (a, b) => [1, 2, 0].map((at) => a[at] * b[(at + 1) % 3] - b[at] * a[(at + 1) % 3])],
]);

function numbersOf(fn: SsaFunction, vector: Literal): number[] {
  const lanes = Array.from({ length: vector.type.lanes }, (_, lane) => laneOf(fn, vector, lane));
  return lanes.map((lane) => (lane?.kind === 'constant' ? Number(lane.value) : NaN));
}

function foldConstants(fn: SsaFunction, code: Code, type: Type, operands: readonly Literal[]): Literal | undefined {
  const [first, second = first] = operands;
  const measured = geometry.get(code)?.(numbersOf(fn, first), numbersOf(fn, second));
  if (measured) {
    if (!isNumeric(type) || !measured.every(Number.isFinite)) return undefined;
    const lanes = measured.map((lane) => fn.constant(scalarOf(type), normalize(scalarOf(type), lane)));
    return type.lanes > 1 ? fn.composite(type, lanes) : lanes[0];
  }
  if (code !== op.Any && code !== op.All) return foldLanes(fn, code, type, operands);
  const lanes = first.kind === 'composite' ? first.members : [first];
  if (!lanes.every((lane) => lane.kind === 'constant')) return undefined;
  return fn.constant(type, BigInt(code === op.Any ? lanes.some((it) => it.value) : lanes.every((it) => it.value)));
}

class ForeignSimplifier {
  private readonly builder: Builder;

  constructor(
    private readonly context: Context,
    private readonly fn: SsaFunction,
  ) {
    this.builder = new Builder(fn, fn.blocks[0]);
  }

  /** What it takes is appended to the instruction's block. */
  simplify(it: Instruction): Value | undefined {
    const { builder, fn } = this;
    const { type, operands } = it;
    const [first] = operands;
    builder.block = it.block;
    builder.location = it.location;
    if (it.kind === 'aggregate')
      return it.operation === 'extract' && this.is(first, op.CopyLogical)
        ? this.memberOfCopy(first, it.indexes)
        : undefined;
    if (it.kind !== 'foreign' || operands.length === 0) return undefined;
    const { code, folds, decorations } = this.context.templateOf(it);
    if (decorations.length === 0 && isInstruction(first)) {
      const [inner] = first.operands;
      if (code === op.Image && this.is(first, op.SampledImage)) return inner;
      if (code === op.CopyLogical && this.is(first, code)) return this.copied(first, inner, type);
      if ((code === op.Bitcast || code === op.BitReverse) && this.is(first, code) && inner.type === type) return inner;
    }
    if (!folds && (type.kind === 'float' || first.type.kind === 'float')) return undefined;
    if (operands.every(isLiteral)) return code === op.CopyObject ? first : foldConstants(fn, code, type, operands);
    const [, second, weight] = operands;
    if (code === op.SMod && second.kind === 'constant' && second.value === 1n) return fn.constant(type, 0);
    if (code !== glslBase + glsl.FMix) return undefined;
    const share = weight.kind === 'constant' ? weight.value : undefined;
    return share === 0 || first === second ? first : share === 1 ? second : undefined;
  }

  private is(value: Value, code: Code): value is Instruction & { kind: 'foreign' } {
    if (value.kind !== 'foreign') return false;
    const template = this.context.templateOf(value);
    return template.code === code && template.decorations.length === 0;
  }

  private memberOfCopy(copy: Instruction, path: readonly number[]): Value | undefined {
    const type = typeAt(copy.type, path);
    const [source] = copy.operands;
    return type && typeAt(source.type, path) && this.copied(copy, this.builder.extract(source, path), type);
  }

  private copied(like: Instruction, value: Value, type: Type): Value {
    return value.type === type ? value : this.builder.append(like, type, [value]);
  }
}

/** Tells whether anything changed. */
export function simplifyForeign(fn: SsaFunction, context: Context): boolean {
  const simplifier = new ForeignSimplifier(context, fn);
  let hasChanged = false;
  const expand = (it: Instruction, list: Instruction[]) => {
    if (hasChanged) resolveOperands(it);
    it.block.instructions = list;
    it.replacement = simplifier.simplify(it);
    if (it.replacement) hasChanged = true;
    else list.push(it);
  };
  for (const block of fn.blocks) rewriteInstructions(block, expand);
  if (hasChanged) applyReplacements(fn);
  return hasChanged;
}

/** For `OpSpecConstantOp`. */
export class ConstantFolder {
  private readonly context: Context;
  private readonly builder: Builder;
  private readonly literals = new Map<Id, Literal>();

  constructor(module: Module, options: Pick<PassOptions, 'maxIdBound'>) {
    this.context = new Context(module, options);
    const fn = this.context.newFunction();
    this.builder = new Builder(fn, fn.addBlock(nowhere));
  }

  /** The id of the result, if the operands are constants that cannot be specialized. A new one is appended to the globals. */
  fold(opcode: number, typeId: Id, words: readonly number[]): Id | undefined {
    const { context, builder } = this;
    context.catchUp();
    const type = context.types.of(typeId);
    const count = valueCountOf(opcode, words.length);
    const operands = words.slice(0, count).map((id) => context.constants.literalOf(id, builder.fn, this.literals));
    if (operands.length === 0 || !operands.every((it) => it !== undefined)) return undefined;
    if (!context.foldsFloats && !onlyMoves(opcode) && (type.kind === 'float' || operands[0].type.kind === 'float'))
      return undefined;
    let value: Value | undefined;
    if (aggregateOfOpcode.has(opcode) || opcode === op.Select) {
      value = liftArithmetic(builder, opcode, type, operands, words.slice(count), 0);
      if (value && isInstruction(value)) value = builder.fold(value);
    } else value = foldConstants(builder.fn, opcode, type, operands);
    return value && isLiteral(value) ? context.constants.idOf(value) : undefined;
  }
}
