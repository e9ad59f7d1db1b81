/**
 * Finds the f64 arithmetic that is exact on integers and redoes it in `index`. A value that is an integer or NaN, as
 * after a read out of range, becomes an integer and a bit. The integer ignores the sign of zero, so where -0 is possible
 * the float stays as well, for the uses that can tell.
 */

import { defined } from '../core/diagnostics.ts';
import { operations, type Operation } from '../core/operations.ts';
import { isPowerOfTwo } from '../core/range-transfer.ts';
import { includes, isEmpty, isSafeInteger, magnitude, maxSafe, onlyValue, range, type Range } from '../core/ranges.ts';
import { bool, f64, i32, index } from '../core/types.ts';
import { Builder } from '../ssa/builder.ts';
import { ControlFlow, isInvariant } from '../ssa/control-flow.ts';
import { applyReplacements, operandsOf, operationOf, resolve } from '../ssa/ir.ts';
import type { Block, Instruction, Phi, SsaFunction, Value } from '../ssa/ir.ts';
import { RangeAnalysis, usable } from '../ssa/range-analysis.ts';
import { boundCounters, type GiveUp } from './bound-counters.ts';
import { lengthLimit } from './specialization.ts';

/** The number is `value` where `valid` holds, and NaN elsewhere, where `value` is arbitrary and may leave its range. */
interface Integer {
  readonly value: Value;
  readonly valid: Value;
}

type Rounding = 'floor' | 'ceil' | 'ftrunc' | 'roundEven' | 'roundHalfUp';
const roundings = new Set<Operation>(['floor', 'ceil', 'ftrunc', 'roundEven', 'roundHalfUp']);

const counterparts: Readonly<Partial<Record<Operation, Operation>>> = {
  fadd: 'add',
  fsub: 'sub',
  fmul: 'mul',
  fdiv: 'floorDiv',
  frem: 'srem',
  fabs: 'abs',
  fmin: 'smin',
  fmax: 'smax',
  lesser: 'smin',
  greater: 'smax',
  feq: 'eq',
  flt: 'slt',
  fle: 'sle',
};

const integerPart = (r: Range): Range => (isEmpty(r) ? range(0, 0) : range(r.min, r.max, r.step));

/** Each round bounds the counts of loops one level further in. */
const boundingRounds = 3;

/** With `giveUp`, counts are taken to stay small. */
export function inferIntegers(fn: SsaFunction, giveUp?: GiveUp): void {
  for (let round = 0; ; round++) {
    const flow = new ControlFlow(fn);
    const ranges = new RangeAnalysis(flow);
    if (!giveUp || round === boundingRounds || !boundCounters(fn, flow, ranges, giveUp))
      return new IntegerInference(fn, flow, ranges).run();
  }
}

class IntegerInference {
  private readonly fn: SsaFunction;
  private readonly flow: ControlFlow;
  private readonly ranges: RangeAnalysis;
  private readonly builder: Builder;
  private readonly integers = new Map<Value, Integer>();
  private readonly yes: Value;

  constructor(fn: SsaFunction, flow: ControlFlow, ranges: RangeAnalysis) {
    this.fn = fn;
    this.flow = flow;
    this.ranges = ranges;
    this.builder = new Builder(fn, fn.blocks[0]);
    this.yes = fn.constant(bool, 1);
  }

  run(): void {
    const { builder } = this;
    const converted: Phi[] = [];
    // Replacing waits until the end, because the analysis speaks of the original instructions.
    const replacements = new Map<Instruction, Value>();
    for (const block of this.flow.order) {
      const pending = [...block.phis, ...block.instructions];
      block.instructions = [];
      builder.block = block;
      for (const instruction of pending) {
        builder.location = instruction.location;
        const known = this.ranges.of(instruction);
        if (instruction.kind === 'phi') {
          instruction.range = usable(known);
          if (instruction.type === f64 && isSafeInteger(known)) converted.push(this.startPhi(instruction, known));
        } else block.instructions.push(instruction);
        const replacement = this.visit(instruction, known);
        if (replacement) replacements.set(instruction, replacement);
      }
    }
    for (const phi of converted) this.finishPhi(phi);
    for (const [instruction, value] of replacements)
      if (resolve(value) !== instruction) instruction.replacement = value;
    applyReplacements(this.fn);
  }

  private startPhi(phi: Phi, known: Range): Phi {
    const value = this.fn.addPhi(phi.block, phi.name, index, [], integerPart(known));
    const valid = known.nan ? this.fn.addPhi(phi.block, `${phi.name}IsNumber`, bool, []) : this.yes;
    this.integers.set(phi, { value, valid });
    return phi;
  }

  private finishPhi(phi: Phi): void {
    const { value, valid } = defined(this.integers.get(phi), 'integer of a phi');
    phi.operands.forEach((operand, at) => {
      const from = (this.builder.block = phi.block.predecessors[at]);
      const incoming = this.integerOf(operand, from);
      if (value.kind === 'phi') value.operands.push(incoming.value);
      if (valid.kind === 'phi') valid.operands.push(incoming.valid);
    });
  }

  private visit(instruction: Instruction, known: Range): Value | undefined {
    if (instruction.kind !== 'operation' && instruction.kind !== 'phi') return undefined;
    const only = onlyValue(known);
    if (only !== undefined) return this.fn.constant(instruction.type, only);
    if (instruction.kind === 'operation') {
      if (instruction.type !== f64) return this.consume(instruction, instruction.operation);
      const integer = isSafeInteger(known) ? this.produce(instruction, instruction.operation) : undefined;
      if (integer) this.integers.set(instruction, integer);
      if (instruction.operation === 'fromInteger') return undefined;
    }
    const integer = this.integers.get(instruction);
    if (!integer || known.negativeZero) return undefined;
    const float = this.builder.convert('fromInteger', f64, integer.value);
    return this.builder.apply('select', integer.valid, float, this.fn.constant(f64, NaN));
  }

  private constant(value: number): Value {
    return this.fn.constant(index, value);
  }

  private isInteger(value: Value, block: Block): boolean {
    return value.type === f64 && isSafeInteger(this.ranges.at(value, block));
  }

  private integerOf(value: Value, block: Block): Integer {
    const known = this.ranges.at(value, block);
    const only = onlyValue({ ...known, negativeZero: false });
    if (only !== undefined) {
      return { value: this.constant(only || 0), valid: this.fn.constant(bool, Number(!known.nan)) };
    }
    const integer = this.integers.get(value);
    if (integer) return known.nan ? integer : { value: integer.value, valid: this.yes };
    return this.fromFloat(value, known);
  }

  private fromFloat(value: Value, known: Range): Integer {
    const { builder } = this;
    const valid = known.nan ? builder.apply('feq', value, value) : this.yes;
    const { min, max } = integerPart(known);
    const integer = builder.convert('toInteger', index, value);
    return { value: builder.apply('within', integer, this.constant(min), this.constant(max)), valid };
  }

  private allValid(operands: readonly Integer[]): Value {
    return operands.reduce((all, operand) => this.builder.apply('and', all, operand.valid), this.yes);
  }

  /** The integer that an f64 operation computes, if it can be had from integers. */
  private produce({ operands, block }: Instruction, operation: Operation): Integer | undefined {
    const { builder } = this;
    if (operation === 'fromInteger') return { value: operands[0], valid: this.yes };
    if (roundings.has(operation)) return this.rounded(operation as Rounding, operands[0], block, false);
    const numbers = operation === 'select' ? operands.slice(1) : operands;
    if (operation === 'fmul' && !numbers.every((operand) => this.isInteger(operand, block))) {
      return this.divide('floor', this.factorsAsQuotient(operands, block));
    }
    if (!numbers.every((operand) => this.isInteger(operand, block))) return undefined;
    if (operation === 'pow' && !isPowerOfTwo(this.ranges.at(operands[0], block), this.ranges.at(operands[1], block))) {
      return undefined;
    }
    const counterpart = counterparts[operation];
    if (!counterpart && operation !== 'select' && operation !== 'fneg' && operation !== 'pow') return undefined;
    // A huge float is quicker to convert once it has been clamped.
    const isHugeFloat = (it: Value) => !this.integers.has(it) && magnitude(this.ranges.at(it, block)) > 2 ** 32;
    if (counterpart?.startsWith('sm') && numbers.some(isHugeFloat)) return undefined;
    const integers = numbers.map((operand) => this.integerOf(operand, block));
    const [a, b] = integers;
    if (operation === 'select') {
      const pick = (part: keyof Integer) => builder.apply('select', operands[0], a[part], b[part]);
      return { value: pick('value'), valid: pick('valid') };
    }
    if (operation === 'fneg') return { value: builder.apply('sub', this.constant(0), a.value), valid: a.valid };
    if (!counterpart) return { value: builder.apply('shl', this.constant(1), b.value), valid: b.valid };
    const value = builder.apply(counterpart, ...integers.map((integer) => integer.value));
    if (operation === 'lesser' || operation === 'greater') {
      return { value: builder.apply('select', b.valid, value, a.value), valid: a.valid };
    }
    const valid = this.allValid(integers);
    if (operation !== 'frem' || !includes(this.ranges.at(operands[1], block), 0)) return { value, valid };
    return { value, valid: builder.apply('and', valid, builder.apply('ne', b.value, this.constant(0))) };
  }

  /** An integer times 1/2, 1/4 and so on. */
  private factorsAsQuotient(factors: readonly Value[], block: Block): Quotient | undefined {
    const [other, scale] = factors[0].kind === 'constant' ? factors.toReversed() : factors;
    const { min, max, step } = scale.range;
    if (scale.kind !== 'constant' || min !== step || max >= 1 || step === 0 || !this.isInteger(other, block))
      return undefined;
    const divisor = { value: this.constant(1 / step), valid: this.yes };
    return {
      parts: [this.integerOf(other, block), divisor],
      ranges: [this.ranges.at(other, block), divisor.value.range],
    };
  }

  private asQuotient(value: Value): Quotient | undefined {
    const operands = operandsOf(value);
    const { block } = this.builder;
    if (operationOf(value) === 'fmul') return this.factorsAsQuotient(operands, block);
    if (operationOf(value) !== 'fdiv' || !operands.every((operand) => this.isInteger(operand, block))) return undefined;
    return {
      parts: operands.map((operand) => this.integerOf(operand, block)),
      ranges: operands.map((operand) => this.ranges.at(operand, block)),
    };
  }

  /** A quotient of safe integers is never rounded onto or across an integer, so rounding it is integer division. */
  private divide(rounding: Rounding, quotient: Quotient | undefined, zeroGivesZero = false): Integer | undefined {
    if (!quotient || (includes(quotient.ranges[1], 0) && !zeroGivesZero)) return undefined;
    const apply = this.builder.apply.bind(this.builder);
    const [a, b] = quotient.parts.map((part) => part.value);
    const valid = this.allValid(quotient.parts);
    if (rounding === 'floor' || rounding === 'ftrunc') {
      return { value: apply(rounding === 'floor' ? 'floorDiv' : 'sdiv', a, b), valid };
    }
    if (quotient.ranges[1].min <= 0 || quotient.ranges.some((r) => magnitude(r) > maxSafe / 8)) return undefined;
    if (rounding === 'ceil')
      return { value: apply('floorDiv', apply('add', a, apply('add', b, this.constant(-1))), b), valid };
    const shifted = apply('add', a, apply('ashr', b, this.constant(1)));
    const nearest = apply('floorDiv', shifted, b);
    if (rounding === 'roundHalfUp') return { value: nearest, valid };
    if (b.kind !== 'constant') return undefined;
    if (b.range.step === 1) return { value: nearest, valid };
    const odd = apply('and', apply('floorDiv', a, b), this.constant(1));
    return { value: apply('floorDiv', apply('add', shifted, apply('add', odd, this.constant(-1))), b), valid };
  }

  private rounded(rounding: Rounding, value: Value, block: Block, convert: boolean): Integer | undefined {
    if (this.isInteger(value, block))
      return this.integers.has(value) || convert ? this.integerOf(value, block) : undefined;
    const divided = this.divide(rounding, this.asQuotient(value));
    const known = this.ranges.at(value, block);
    if (divided || !convert || magnitude(known) > maxSafe / 2 || isEmpty(known)) return divided;
    const whole = range(Math.floor(known.min), Math.ceil(known.max), 1, known.nan);
    return this.fromFloat(this.builder.apply(rounding, value), whole);
  }

  /** A comparison or conversion that can take integers in place of its f64 operands. */
  private consume({ operands, block }: Instruction, operation: Operation): Value | undefined {
    const { builder } = this;
    const [a, b] = operands;
    if (a.type !== f64) return undefined;
    if (operation === 'toInteger') {
      // Lowering uses it only for positions in arrays and for bytes.
      return (this.isInteger(a, block) ? this.integerOf(a, block) : this.fromFloat(a, range(0, lengthLimit))).value;
    }
    if (operation === 'toInt32') {
      const integer = this.isInteger(a, block)
        ? this.integerOf(a, block)
        : this.divide('ftrunc', this.asQuotient(a), true);
      if (!integer) return undefined;
      return builder.convert('trunc', i32, builder.apply('select', integer.valid, integer.value, this.constant(0)));
    }
    const counterpart = counterparts[operation];
    if (!counterpart || operations[operation].signature !== 'compareFloats') return undefined;
    if (!operands.some((operand) => this.integers.has(operand))) return undefined;
    // An integer is below a fraction exactly when it is below its ceiling. That keeps `i < n / 2` a counted loop.
    const loop = this.flow.loopOf(block);
    const side = (value: Value, rounding: Rounding) => {
      if (this.isInteger(value, block)) return this.integerOf(value, block);
      return operation !== 'feq' && loop && isInvariant(value, loop)
        ? this.rounded(rounding, value, block, true)
        : undefined;
    };
    const left = side(a, operation === 'flt' ? 'floor' : 'ceil');
    const right = side(b, operation === 'flt' ? 'ceil' : 'floor');
    if (!left || !right) return undefined;
    return builder.apply('and', this.allValid([left, right]), builder.apply(counterpart, left.value, right.value));
  }
}

/** A dividend and a divisor. */
interface Quotient {
  readonly parts: readonly Integer[];
  readonly ranges: readonly Range[];
}
