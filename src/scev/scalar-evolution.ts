/**
 * Scalar evolution (Bachmann, Wang and Zima, "Chains of Recurrences") on values of type `index`: which header phis grow
 * by a fixed step, how often a loop goes round, and what such a phi is once its loop has ended.
 */

import { Polynomial } from '../core/polynomial.ts';
import { rangeOfOperation } from '../core/range-transfer.ts';
import { rangeOfConstant, type Range } from '../core/ranges.ts';
import { index } from '../core/types.ts';
import { headerEdges, isDefinedIn, isInvariant, type ControlFlow, type Loop } from '../ssa/control-flow.ts';
import {
  isInstruction,
  operandsOf,
  operationOf,
  type Block,
  type Phi,
  type SsaFunction,
  type Value,
} from '../ssa/ir.ts';

/** An operation that polynomials cannot express. */
export interface Compound {
  readonly kind: 'compound';
  readonly id: number;
  readonly operation: 'smax' | 'floorDiv';
  readonly operands: readonly Evolution[];
  readonly range: Range;
}

export type Evolution = Polynomial<Value | Compound>;

/** `start + step * k` in iteration k. Both are invariant in the loop. */
export interface Recurrence {
  readonly start: Evolution;
  readonly step: Evolution;
}

export interface ExitCount {
  readonly exiting: Block;
  readonly exit: Block;
  /** How often the exit is passed before it is taken, if this is positive, and otherwise never. */
  readonly backedgeTakenCount: Evolution;
}

const termLimit = 24;
const constant = (value: bigint | number): Evolution => Polynomial.constant(value);

export function rangeOf(evolution: Evolution): Range {
  const combine = (operation: 'add' | 'mul') => (a: Range, b: Range) =>
    rangeOfOperation(operation, [a, b], index, index);
  return evolution.terms
    .map((term) =>
      term.factors.map((factor) => factor.range).reduce(combine('mul'), rangeOfConstant(index, term.coefficient)),
    )
    .reduce(combine('add'), rangeOfConstant(index, 0n));
}

function someValue(evolution: Evolution, test: (value: Value) => boolean): boolean {
  return evolution.atoms.some((atom) =>
    atom.kind === 'compound' ? atom.operands.some((operand) => someValue(operand, test)) : test(atom),
  );
}

export class ScalarEvolution {
  private readonly fn: SsaFunction;
  private readonly flow: ControlFlow;
  private readonly evolutions = new Map<Value, Evolution>();
  private readonly recurrences = new Map<Phi, Recurrence | undefined>();
  private readonly counts = new Map<Loop, ExitCount | undefined>();
  private readonly compounds = new Map<string, Compound>();

  constructor(fn: SsaFunction, flow: ControlFlow) {
    this.fn = fn;
    this.flow = flow;
  }

  recurrenceOf(phi: Phi): Recurrence | undefined {
    const loop = this.flow.loopHeadedBy(phi.block);
    const edges = loop && headerEdges(loop);
    if (!loop || !edges || phi.type !== index) return undefined;
    if (!this.recurrences.has(phi)) {
      this.recurrences.set(phi, undefined);
      const step = this.at(phi.operands[edges.back], loop.latches[0]).minus(Polynomial.atom(phi));
      const start = this.at(phi.operands[edges.entry], phi.block.predecessors[edges.entry]);
      if (this.isInvariant(step, loop)) this.recurrences.set(phi, { start, step });
    }
    return this.recurrences.get(phi);
  }

  /** The count of the exit that is tested first or last in each iteration. Other exits may come sooner. */
  exitCountOf(loop: Loop): ExitCount | undefined {
    if (!this.counts.has(loop)) {
      this.counts.set(loop, undefined);
      const isPure = (block: Block) => block.instructions.every((instruction) => instruction.kind === 'operation');
      const [latch] = loop.latches;
      const atTop = isPure(loop.header) ? this.count(loop, loop.header) : undefined;
      const endsInTest =
        latch !== loop.header && latch.predecessors.length === 1 && latch.successors.length === 1 && isPure(latch);
      this.counts.set(
        loop,
        headerEdges(loop) && (atTop ?? (endsInTest ? this.count(loop, latch.predecessors[0]) : undefined)),
      );
    }
    return this.counts.get(loop);
  }

  atLeastZero(evolution: Evolution): Evolution {
    return rangeOf(evolution).min >= 0 ? evolution : this.compound('smax', evolution, constant(0));
  }

  private isInvariant(evolution: Evolution, loop: Loop): boolean {
    return !someValue(evolution, (value) => !isInvariant(value, loop));
  }

  private compound(operation: Compound['operation'], ...operands: Evolution[]): Evolution {
    const key = `${operation}(${operands.map((operand) => operand.key).join(';')})`;
    const range = rangeOfOperation(operation, operands.map(rangeOf), index, index);
    if (range.min === range.max) return constant(range.min);
    const atom = this.compounds.get(key) ?? { kind: 'compound', id: this.fn.freshId(), operation, operands, range };
    this.compounds.set(key, atom);
    return Polynomial.atom(atom);
  }

  /** A value as a block sees it: the phis of loops that have ended by then are replaced by their last values. */
  private at(value: Value, block: Block): Evolution {
    let evolution = this.where(value);
    let loop = isInstruction(value) ? this.flow.loopOf(value.block) : undefined;
    for (; loop && !loop.blocks.has(block); loop = loop.parent) {
      const ended = loop;
      const count = this.exitCountOf(ended);
      const exits = [...ended.blocks].flatMap((inside) => inside.successors.filter((next) => !ended.blocks.has(next)));
      if (!count || exits.length > 1) return Polynomial.atom(value);
      evolution = this.inIteration(evolution, ended, this.atLeastZero(count.backedgeTakenCount));
      if (evolution.size > termLimit || someValue(evolution, (atom) => isDefinedIn(atom, ended)))
        return Polynomial.atom(value);
    }
    return evolution;
  }

  /** A value where it is defined, in terms of the phis of the loops around it. */
  private where(value: Value): Evolution {
    if (value.kind === 'constant') return constant(value.value);
    let evolution = this.evolutions.get(value);
    if (evolution) return evolution;
    if (value.kind === 'operation' && ['add', 'sub', 'mul'].includes(value.operation)) {
      const [a, b] = value.operands.map((operand) => this.at(operand, value.block));
      evolution = value.operation === 'mul' ? a.times(b) : a.plus(b, value.operation === 'add' ? 1n : -1n);
    }
    if (!evolution || evolution.size > termLimit || evolution.terms.some((term) => term.factors.length > 4)) {
      evolution = Polynomial.atom(value);
    }
    this.evolutions.set(value, evolution);
    return evolution;
  }

  private inIteration(evolution: Evolution, loop: Loop, iteration: Evolution): Evolution {
    return evolution.substitute((atom) => {
      const recurrence = atom.kind === 'phi' && atom.block === loop.header ? this.recurrenceOf(atom) : undefined;
      return recurrence?.start.plus(recurrence.step.times(iteration));
    });
  }

  private count(loop: Loop, exiting: Block): ExitCount | undefined {
    const staysOn = exiting.successors.map((next) => loop.blocks.has(next));
    if (staysOn.length !== 2 || staysOn[0] === staysOn[1] || this.flow.loopOf(exiting) !== loop) return undefined;
    const [condition] = exiting.operands;
    const operation = operationOf(condition);
    const [a, b] = operandsOf(condition);
    if (!operation || !['slt', 'sle', 'eq', 'ne'].includes(operation) || a.type !== index) return undefined;
    // The loop goes on while `gap` is positive or, for the two tests of equality, not zero.
    let gap = this.at(b, exiting).minus(this.at(a, exiting));
    if (operation === 'sle') gap = gap.plus(1n);
    if (operation[0] === 's' && !staysOn[0]) gap = constant(1).minus(gap);
    if (
      gap.terms.some((term) => term.factors.filter((it) => it.kind === 'phi' && it.block === loop.header).length > 1)
    ) {
      return undefined;
    }
    let first = this.inIteration(gap, loop, constant(0));
    let fall = first.minus(this.inIteration(gap, loop, constant(1)));
    if (!this.isInvariant(first, loop)) return undefined;
    if (operation[0] !== 's') {
      if (fall.value === -1n) [first, fall] = [first.times(-1n), constant(1)];
      if ((operation === 'ne') !== staysOn[0] || fall.value !== 1n || rangeOf(first).min < 0) return undefined;
    }
    if (rangeOf(fall).min < 1) return undefined;
    const exit = exiting.successors[staysOn[0] ? 1 : 0];
    return { exiting, exit, backedgeTakenCount: this.divideUp(first, fall) };
  }

  private divideUp(dividend: Evolution, divisor: Evolution): Evolution {
    if (divisor.size !== 1) return this.compound('floorDiv', dividend.plus(divisor).minus(1n), divisor);
    const { quotient, remainder } = dividend.divide(divisor.terms[0]);
    if (remainder.size === 0) return quotient;
    return quotient.plus(this.compound('floorDiv', remainder.plus(divisor).minus(1n), divisor));
  }
}
