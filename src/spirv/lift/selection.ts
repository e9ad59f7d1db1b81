/** Chooses the SPIR-V instruction for each SSA instruction. One may cover several, whose operands it then takes. */
import { InternalError } from '../../core/diagnostics.ts';
import { operations } from '../../core/operations.ts';
import type { Pattern } from '../../core/rewriting.ts';
import { normalize, scalarOf, signed, type Scalar } from '../../core/types.ts';
import { isInstruction, type Instruction, type SsaFunction, type Value } from '../../ssa/ir.ts';
import type { Uses } from '../../ssa/uses.ts';
import { enums, glsl, op } from '../format/grammar.ts';
import type { Context } from './context.ts';
import { formsByOperation, glslBase, inOtherOrder, opcodeOfAggregate, type Code } from './forms.ts';
import { originOf } from './origin.ts';

export interface Choice {
  readonly code: Code;
  /** A number is a word to write as it is. */
  readonly operands: readonly (Value | number)[];
}

type Operation = Instruction & { kind: 'operation' };

const isSignCast = (value: Value): value is Instruction =>
  value.kind === 'aggregate' &&
  value.operation === 'repack' &&
  value.type.kind === 'int' &&
  value.operands[0].type.kind === 'int' &&
  value.type.lanes === value.operands[0].type.lanes;

const signedExtended = new Set<number>([glsl.SAbs, glsl.SMin, glsl.SMax, glsl.UMin, glsl.UMax]);

/** The instructions that take and give integers of either signedness. */
const ignoresSigns = (code: Code) =>
  code === op.SNegate ||
  [op.IAdd, op.ISub, op.IMul, op.SDiv, op.SRem, op.SConvert, op.ConvertSToF].includes(code) ||
  (code >= op.IEqual && code <= op.SLessThanEqual) ||
  (code >= op.ShiftRightLogical && code <= op.Not) ||
  signedExtended.has(code - glslBase);

const clamps = [
  ['lesser', 'greater', glsl.FClamp],
  ['smin', 'smax', glsl.SClamp],
  ['umin', 'umax', glsl.UClamp],
] as const;

export class Selector {
  constructor(
    private readonly context: Context,
    private readonly fn: SsaFunction,
    private readonly uses: Uses,
    /** Without it, an instruction covers only those that were lifted from the same one. */
    private readonly shrinks: boolean,
  ) {}

  /** `previous` is the instruction before it in its block. */
  choose(it: Instruction, previous?: Instruction): Choice {
    const { operands } = it;
    switch (it.kind) {
      case 'operation':
        return this.chooseOperation(it);
      case 'aggregate':
        return (
          this.castResult(it) ?? {
            code: opcodeOfAggregate[it.operation],
            operands: [...inOtherOrder(it.operation, operands), ...it.indexes],
          }
        );
      case 'phi':
        return { code: op.Phi, operands };
      case 'variable':
        return { code: op.Variable, operands: [enums.StorageClass.Function] };
      case 'access': {
        const source = originOf(it)?.source;
        const isInBounds = source?.opcode === op.InBoundsAccessChain && source.operands.length >= operands.length;
        return { code: isInBounds ? op.InBoundsAccessChain : op.AccessChain, operands };
      }
      case 'read':
        return { code: op.Load, operands };
      case 'write':
        return this.chooseWrite(it, previous);
      case 'call':
        return { code: op.FunctionCall, operands: [Number(it.callee.name), ...operands] };
      case 'foreign':
        return this.chooseForeign(it, previous);
      default:
        throw new InternalError(`SPIR-V has no ${it.kind}`);
    }
  }

  /** A branch on a negation is the other branch on its operand. */
  negated(condition: Value): Value | undefined {
    if (!this.shrinks || condition.kind !== 'operation' || condition.operation !== 'not') return undefined;
    return this.uses.countOf(condition) === 1 ? condition.operands[0] : undefined;
  }

  private covers(user: Instruction, value: Value): value is Instruction {
    return isInstruction(value) && (this.shrinks || value.location === user.location);
  }

  private chooseForeign(it: Instruction & { kind: 'foreign' }, previous?: Instruction): Choice {
    const { opcode, words, slots } = this.context.templateOf(it);
    const [first] = it.operands;
    if (opcode === op.CopyObject && first === previous && this.isOwnRead(first, it))
      return { code: op.Load, operands: first.operands };
    const operands: (Value | number)[] = words.slice();
    slots.forEach((at, number) => (operands[at] = it.operands[number]));
    if (opcode === op.ConvertUToF && this.covers(it, first) && isSignCast(first)) operands[0] = first.operands[0];
    return { code: opcode, operands };
  }

  /** The user is the read's only one, and both were lifted from one instruction. */
  private isOwnRead(read: Instruction, user: Instruction): boolean {
    return read.kind === 'read' && read.location === user.location && this.uses.countOf(read) === 1;
  }

  private chooseWrite(it: Instruction, previous?: Instruction): Choice {
    const [pointer, value] = it.operands;
    if (originOf(it)?.code === op.CopyMemory && value === previous && this.isOwnRead(value, it))
      return { code: op.CopyMemory, operands: [pointer, value.operands[0]] };
    return { code: op.Store, operands: it.operands };
  }

  /** An operation whose only use changes its signedness gives that type itself. */
  private castResult(it: Instruction): Choice | undefined {
    const [value] = it.operands;
    if (!this.shrinks || !isSignCast(it) || value.kind !== 'operation' || this.uses.countOf(value) !== 1)
      return undefined;
    if (value.block !== it.block) return undefined;
    const choice = this.chooseOperation(value);
    return ignoresSigns(choice.code) ? choice : undefined;
  }

  private chooseOperation(it: Operation): Choice {
    const original = originOf(it)?.code;
    const special = it.operation === 'fmul' ? this.scaling(it, original) : this.clamp(it);
    if (special) return special;
    let best: { code: Code; operands: Value[] } | undefined;
    for (const { code, pattern, fits } of formsByOperation.get(it.operation) ?? []) {
      const operands: Value[] = [];
      if (!fits(it.operands[0].type, it.type) || !this.matches(pattern, it, it, operands)) continue;
      // Of two that cover as much, the source's own is taken.
      const isAsGood = !this.shrinks || operands.every((value) => best?.operands.includes(value));
      if (!best || (code === original && isAsGood)) best = { code, operands };
    }
    if (!best) throw new InternalError(`SPIR-V has no ${it.operation} on ${it.operands[0].type.name}`);
    const { code, operands } = best;
    if (code === op.Select && this.fn.selectsComposites) operands[0] = this.splatOf(it, operands[0]) ?? operands[0];
    if (ignoresSigns(code))
      operands.forEach((value, at) => {
        if (this.covers(it, value) && isSignCast(value)) operands[at] = value.operands[0];
      });
    return code < glslBase ? best : this.extended(code, operands);
  }

  private extended(code: Code, operands: readonly Value[]): Choice {
    return { code, operands: [this.context.declarations.importOf('GLSL.std.450'), code - glslBase, ...operands] };
  }

  /** A clamp is undefined if its bounds are in the wrong order, so they have to be constants. */
  private clamp(it: Operation): Choice | undefined {
    const [inner, bound] = it.operands;
    if (!this.shrinks || inner.kind !== 'operation' || bound?.kind !== 'constant') return undefined;
    const row = clamps.find(
      ([min, max]) => (it.operation === min ? max : it.operation === max && min) === inner.operation,
    );
    const [value, other] = inner.operands;
    if (!row || other.kind !== 'constant' || inner.licences !== it.licences) return undefined;
    const [low, high] = it.operation === row[0] ? [other, bound] : [bound, other];
    const read = (scalar: Scalar) => (row[2] === glsl.SClamp ? signed(it.type, scalar) : scalar);
    return read(low.value) <= read(high.value) ? this.extended(glslBase + row[2], [value, low, high]) : undefined;
  }

  private matches(pattern: Pattern, value: Value, root: Instruction, bound: Value[]): boolean {
    if (typeof pattern === 'number') return value.kind === 'constant' && value.value === normalize(value.type, pattern);
    if (pattern.kind === 'wildcard') bound[pattern.slot] = value;
    if (pattern.kind !== 'apply') return true;
    if (value.kind !== 'operation' || value.operation !== pattern.operation) return false;
    if (value !== root && !this.covers(root, value)) return false;
    const inOrder = (values: readonly Value[]) =>
      pattern.operands.every((operand, at) => this.matches(operand, values[at], root, bound));
    return (
      inOrder(value.operands) ||
      (operations[value.operation].commutative === true && inOrder(value.operands.toReversed()))
    );
  }

  /** The scalar that is in every lane of a constructed vector. */
  private splatOf(user: Instruction, vector: Value): Value | undefined {
    if (vector.kind !== 'aggregate' || vector.operation !== 'construct' || !this.covers(user, vector)) return undefined;
    const [first] = vector.operands;
    return first.type.lanes === 1 && vector.operands.every((lane) => lane === first) ? first : undefined;
  }

  private scaling(it: Operation, original: Code | undefined): Choice | undefined {
    const { type } = it;
    for (let side = 1; side >= 0 && type.lanes > 1; side--) {
      const factor = it.operands[side];
      const keepsScalar = factor.kind === 'constant' && original === op.VectorTimesScalar;
      const scalar = keepsScalar ? this.fn.constant(scalarOf(type), factor.value) : this.splatOf(it, factor);
      if (scalar) return { code: op.VectorTimesScalar, operands: [it.operands[1 - side], scalar] };
    }
    return undefined;
  }
}
