/** Finds the expression of one instruction from those of its operands. */

import { licences } from '../core/licences.ts';
import type { Operation } from '../core/operations.ts';
import { isDefinedIn } from '../ssa/control-flow.ts';
import { isInstruction, operandsOf, operationOf, type Block, type Instruction, type Value } from '../ssa/ir.ts';
import { add, minus, mul, negate } from './arithmetic.ts';
import { asInteger, extend, resize, truncate } from './casts.ts';
import { ofChoice } from './choices.ts';
import { udiv, urem } from './division.ts';
import { containsPart, isAnalyzable, noSignedWrap, noUnsignedWrap, trailingZerosOf, type Scev } from './expression.ts';
import { extremum, not } from './extrema.ts';
import { knownBitsOf } from './known-bits.ts';
import { ofPhi } from './phis.ts';
import { isNeverPoison } from './poison.ts';
import { isNonNegative } from './ranges.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { atScope } from './scopes.ts';

/** The flags that an instruction's licences stand for, wherever it does not give poison. */
export function flagsOf(instruction: Instruction): number {
  const given = instruction.licences;
  if (given & licences.disjoint) return noSignedWrap | noUnsignedWrap;
  return (given & licences.noSignedWrap ? noSignedWrap : 0) | (given & licences.noUnsignedWrap ? noUnsignedWrap : 0);
}

const certainFlags = (se: ScalarEvolution, instruction: Instruction) => {
  const flags = flagsOf(instruction);
  return flags && isNeverPoison(se, instruction) ? flags : 0;
};

/**
 * An operand as a block sees it. An `index` that comes out of a loop that has ended is replaced by its last value, which
 * is what lets a pointer that runs through an inner loop be a recurrence of the outer one too.
 */
export function seenFrom(se: ScalarEvolution, value: Value, block: Block): Scev {
  const e = se.of(value);
  let ended = value.type.kind === 'index' && isInstruction(value) ? se.flow.loopOf(value.block) : undefined;
  if (!ended || ended.blocks.has(block)) return e;
  while (ended.parent && !ended.parent.blocks.has(block)) ended = ended.parent;
  const left = ended;
  const last = atScope(se, e, left.parent);
  const isStuck = (part: Scev) =>
    part.kind === 'addRec'
      ? left.blocks.has(part.loop.header)
      : part.kind === 'unknown' && isDefinedIn(part.value, left);
  return containsPart(last, isStuck) ? se.unknown(value) : last;
}

export function recognize(se: ScalarEvolution, instruction: Instruction): Scev | undefined {
  const { operands, type } = instruction;
  if (instruction.kind === 'phi') return ofPhi(se, instruction);
  if (!operands.every((operand) => isAnalyzable(operand.type))) return undefined;
  if (instruction.kind === 'foreign' && instruction.name === 'ptrtoint')
    return resize(se, asInteger(se, se.of(operands[0])), type);
  if (instruction.kind === 'foreign' && instruction.name === 'copy') return se.of(operands[0]);
  if (instruction.kind === 'offset') {
    const [base, offset] = operands.map((operand) => se.of(operand));
    const flags = certainFlags(se, instruction);
    return add(
      se,
      [base, offset],
      flags & noUnsignedWrap || (flags & noSignedWrap && isNonNegative(se, offset)) ? noUnsignedWrap : 0,
    );
  }
  if (instruction.kind !== 'operation') return undefined;
  if (type.kind !== 'index') return ofOperation(se, instruction, instruction.operation);
  if (!['add', 'sub', 'mul'].includes(instruction.operation)) return undefined;
  const [a, b] = operands.map((operand) => seenFrom(se, operand, instruction.block));
  return instruction.operation === 'sub' ? minus(se, a, b) : (instruction.operation === 'add' ? add : mul)(se, [a, b]);
}

function ofArithmetic(se: ScalarEvolution, instruction: Instruction, isSum: boolean): Scev {
  const [a, b] = instruction.operands.map((operand) => se.of(operand));
  const flags = certainFlags(se, instruction);
  if (operationOf(instruction) === 'sub') return flags ? minus(se, a, b, flags) : add(se, [negate(se, b), a]);
  // Operands that the canonical order cannot tell apart stay as they are given, and LLVM gives them so.
  return (isSum ? add : mul)(se, flags ? [a, b] : [b, a], flags);
}

function ofOperation(se: ScalarEvolution, instruction: Instruction, operation: Operation): Scev | undefined {
  const { operands, type } = instruction;
  const [a, b] = operands.map((operand) => se.of(operand));
  const literal = operands[1]?.kind === 'constant' ? BigInt(operands[1].value) : undefined;
  const scale = literal !== undefined && literal < type.bits ? se.constant(type, 1n << literal) : undefined;
  switch (operation) {
    case 'add':
    case 'sub':
    case 'mul':
      return ofArithmetic(se, instruction, operation !== 'mul');
    case 'udiv':
    case 'urem':
    case 'sdiv':
    case 'srem':
      if (operation[0] === 's' && !(isNonNegative(se, a) && isNonNegative(se, b))) return undefined;
      return operation.endsWith('div') ? udiv(se, a, b) : urem(se, a, b);
    case 'shl': {
      const flags = scale ? certainFlags(se, instruction) : 0;
      return scale && mul(se, [a, scale], literal === BigInt(type.bits - 1) && !(flags & noUnsignedWrap) ? 0 : flags);
    }
    case 'lshr':
      return scale && udiv(se, a, scale);
    case 'ashr':
      return scale && (literal === 0n ? a : ofArithmeticShift(se, operands[0], Number(literal)));
    case 'and':
      return (
        (literal === undefined ? undefined : ofMask(se, operands[0], literal)) ??
        (type.bits === 1 ? extremum(se, 'umin', [a, b]) : undefined)
      );
    case 'or':
      if (instruction.licences & licences.disjoint) return add(se, [b, a], certainFlags(se, instruction));
      return type.bits === 1 ? extremum(se, 'umax', [a, b]) : undefined;
    case 'not':
      return not(se, a);
    case 'xor':
      return type.bits === 1 || literal === 1n << BigInt(type.bits - 1)
        ? add(se, [a, b])
        : literal === undefined
          ? undefined
          : ofFlip(se, operands[0], literal);
    case 'trunc':
      return a.type.kind === 'int' ? truncate(se, a, type) : undefined;
    case 'zext':
      return extend(se, a, type, false);
    case 'sext': {
      // A difference that does not wrap is as good as the difference of the extensions, even where its flag is not shared.
      const [source] = operands;
      if (source.kind !== 'operation' || source.operation !== 'sub' || !(flagsOf(source) & noSignedWrap))
        return extend(se, a, type, true);
      const [left, right] = source.operands.map((operand) => extend(se, se.of(operand), type, true));
      return minus(se, left, right, noSignedWrap);
    }
    case 'smin':
    case 'smax':
    case 'umin':
    case 'umax':
      return extremum(se, operation, [a, b]);
    case 'abs':
      return extremum(se, 'smax', [a, negate(se, a)]);
    case 'select':
      return ofChoice(se, type, operands[0], operands[1], operands[2]);
    default:
      return undefined;
  }
}

/** A mask of one run of bits, apart from bits that are zero anyway, is a division, a truncation and a product. */
function ofMask(se: ScalarEvolution, value: Value, mask: bigint): Scev | undefined {
  const { type } = value;
  const e = se.of(value);
  if (mask === 0n || mask === BigInt.asUintN(type.bits, -1n)) return mask === 0n ? se.constant(type, 0n) : e;
  const [low, high] = [trailingZerosOf(mask, type.bits), mask.toString(2).length];
  const run = (1n << BigInt(high)) - (1n << BigInt(low));
  if (high - low === type.bits || (run & ~mask & ~knownBitsOf(se, value).zeros) !== 0n) return undefined;
  const unit = se.constant(type, 1n << BigInt(low));
  const [factor, ...rest] = e.operands;
  let shifted: Scev;
  if (e.kind === 'mul' && factor.kind === 'constant') {
    const shared = Math.min(low, trailingZerosOf(factor.value, type.bits));
    shifted = udiv(
      se,
      mul(se, [se.constant(type, factor.value >> BigInt(shared)), ...rest]),
      se.constant(type, 1n << BigInt(low - shared)),
    );
  } else shifted = udiv(se, e, unit);
  return mul(se, [extend(se, truncate(se, shifted, se.integerType(high - low)), type, false), unit]);
}

/** `~x`, or `(x & c) ^ c` where the mask is a truncation. */
function ofFlip(se: ScalarEvolution, value: Value, mask: bigint): Scev | undefined {
  const e = se.of(value);
  if (mask === BigInt.asUintN(e.bits, -1n)) return not(se, e);
  const [, own] = operandsOf(value);
  if (operationOf(value) !== 'and' || own.kind !== 'constant' || own.value !== mask || e.kind !== 'zext')
    return undefined;
  const [narrow] = e.operands;
  return mask === (1n << BigInt(narrow.bits)) - 1n ? extend(se, not(se, narrow), e.type, false) : undefined;
}

/** `(x << n) >> m` and `((x << n) + c) >> m`, for n >= m, sign-extend some low bits of x. */
function ofArithmeticShift(se: ScalarEvolution, value: Value, amount: number): Scev | undefined {
  const [left, right] = operandsOf(value);
  const added = operationOf(value) === 'add' && right.kind === 'constant' ? BigInt(right.value) : undefined;
  const shifted = added === undefined ? value : left;
  const [source, by] = operandsOf(shifted);
  const { type } = value;
  if (operationOf(shifted) !== 'shl' || by.kind !== 'constant' || by.value < amount || by.value >= type.bits)
    return undefined;
  const narrow = se.integerType(type.bits - amount);
  const scaled = mul(se, [
    truncate(se, se.of(source), narrow),
    se.constant(narrow, 1n << (BigInt(by.value) - BigInt(amount))),
  ]);
  return extend(se, add(se, [scaled, se.constant(narrow, (added ?? 0n) >> BigInt(amount))]), type, true);
}
