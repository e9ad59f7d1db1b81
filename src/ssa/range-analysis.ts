/**
 * The range of every value, by abstract interpretation (Cousot and Cousot) with what branches reveal. Widening alone
 * loses accumulators, so each is then bounded by its loop's trip count times its change in one iteration.
 */

import { rangeOfOperation, relations } from '../core/range-transfer.ts';
import { emptyRange, intersection, isEmpty, isSafeInteger, magnitude, maxSafe, mirrored } from '../core/ranges.ts';
import { range, rangeOfNumber, refine, sameRange, union, type Range, type Relation } from '../core/ranges.ts';
import { f64 } from '../core/types.ts';
import { headerEdges, isDefinedIn, type ControlFlow, type Loop } from './control-flow.ts';
import { isInstruction, operandsOf, operationOf, type Block, type Instruction, type Phi, type Value } from './ir.ts';

/** One call is taken to run fewer loop iterations than this in all. At one a nanosecond that is three days. */
export const iterationLimit = 2 ** 48;

/** `subject relation other` holds or fails throughout `block`. The subject is the value, or is computed from it. */
interface Constraint {
  readonly block: Block;
  readonly relation: Relation;
  readonly other: Value | undefined;
  readonly holds: boolean;
  readonly through?: Instruction;
}

/** A value is its loop's phi plus something in `change`, or else lies in `reset`. `unit` bounds each single addition. */
interface Drift {
  readonly change: Range;
  readonly reset: Range;
  readonly unit: number;
}

const zero = range(0, 0, Infinity, false, true);
const isNothing = (r: Range) => isEmpty(r) && !r.nan;
const plus = (a: Range, b: Range) => rangeOfOperation('fadd', [a, b], f64, f64);
const negative = (r: Range) => rangeOfOperation('fneg', [r], f64, f64);
const upward = [1, 2 ** 31 - 1, 2 ** 32 - 1, 2 ** 53];
const downward = [0, -1, -(2 ** 31), -(2 ** 53)];
const narrowingRounds = 6;
/** Bounds the recursion through chains of additions. */
const driftDepthLimit = 400;

function widen(old: Range, next: Range): Range {
  const min = next.min < old.min ? (downward.find((end) => end <= next.min) ?? -Infinity) : next.min;
  const max = next.max > old.max ? (upward.find((end) => end >= next.max) ?? Infinity) : next.max;
  const step = next.step < old.step ? Number(next.step >= 1) : next.step;
  return range(min, max, step, next.nan, next.negativeZero, next.single && step === 0);
}

export class RangeAnalysis {
  private readonly flow: ControlFlow;
  private readonly ranges = new Map<Value, Range>();
  private readonly constraints = new Map<Value, Constraint[]>();
  private readonly trips = new Map<Loop, number>();

  constructor(flow: ControlFlow) {
    this.flow = flow;
    for (const block of flow.order) {
      const [from] = block.predecessors;
      if (block.predecessors.length === 1 && from.successors.length === 2) {
        this.learn(block, from.operands[0], from.successors[0] === block);
      }
    }
    const growth = new Map<Value, number>();
    while (
      this.sweep((value, old, computed) => {
        const next = union(old, computed);
        if (value.kind !== 'phi' || !flow.loopHeadedBy(value.block) || sameRange(old, next)) return next;
        growth.set(value, (growth.get(value) ?? 0) + 1);
        return (growth.get(value) ?? 0) > 2 ? widen(old, next) : next;
      })
    );
    this.narrowAll();
    if (this.rebuildPhis()) this.narrowAll();
  }

  private narrowAll(): void {
    for (let round = 0; round < narrowingRounds; round++) {
      for (const loop of this.flow.loops) this.trips.set(loop, this.countTrips(loop));
      if (!this.sweep((value, old, computed) => this.narrow(value, old, computed))) break;
    }
  }

  /**
   * A value that some way through its loop leaves as it is holds up its own widened range. So the phis start again from
   * nothing, and grow to what the other instructions give them. Tells whether that has helped.
   */
  private rebuildPhis(): boolean {
    const phis = this.flow.order.flatMap((block) => block.phis).filter(({ type }) => type === f64);
    const old = phis.map((phi) => this.of(phi));
    if (!old.some((known) => known.step >= 1 && magnitude(known) >= 2 ** 31 - 1)) return false;
    for (const phi of phis) this.ranges.set(phi, emptyRange);
    for (let round = 0; round < 2 * narrowingRounds; round++) {
      const grown = phis.filter((phi, at) => {
        const before = this.of(phi);
        this.ranges.set(phi, union(before, intersection(old[at], this.compute(phi))));
        return !sameRange(before, this.of(phi));
      });
      if (grown.length === 0) return phis.some((phi, at) => !sameRange(old[at], this.of(phi)));
    }
    phis.forEach((phi, at) => this.ranges.set(phi, old[at]));
    return false;
  }

  /** Where the value is defined. */
  of(value: Value): Range {
    return isInstruction(value) ? (this.ranges.get(value) ?? emptyRange) : value.range;
  }

  /** In a block that the value's definition dominates. */
  at(value: Value, block: Block): Range {
    let known = this.of(value);
    if (value.kind === 'operation' && value.block !== block && value.operands[1]?.kind === 'constant') {
      // `while (i++ < n)` tests the counter after its next value was computed.
      const [operand, constant] = value.operands;
      if (value.type === f64 && value.operands.length === 2 && this.constraints.has(operand)) {
        const operands = [this.constrained(operand, this.of(operand), block), constant.range];
        known = intersection(known, rangeOfOperation(value.operation, operands, f64, f64));
      }
    }
    return this.constrained(value, known, block);
  }

  private constrained(value: Value, start: Range, block: Block): Range {
    let known = start;
    for (const { block: where, relation, other, holds, through } of this.constraints.get(value) ?? []) {
      if (!this.flow.dominates(where, block)) continue;
      const bound = other ? this.of(other) : zero;
      if (!through) known = refine(known, relation, bound, holds);
      else if (known.step >= 1 && !known.nan) {
        known = this.solve(value, known, through, refine(this.of(through), relation, bound, holds));
      }
    }
    return known;
  }

  /** What an integer operand must be, given that a sum, difference or square of it lies in `result`. */
  private solve(value: Value, known: Range, through: Instruction, result: Range): Range {
    const [left, right] = through.operands;
    const operation = operationOf(through);
    if (isEmpty(result)) return result.nan ? known : emptyRange;
    if (operation === 'fmul') {
      const root = Math.ceil(Math.sqrt(Math.max(0, result.max)));
      return intersection(known, range(-root, root, 0, false, true));
    }
    const other = this.of(left === value ? right : left);
    if (other.nan || !isSafeInteger(other) || magnitude(other) > maxSafe / 4) return known;
    const exact = (end: number, otherwise: number) => (Math.abs(end) < maxSafe / 4 ? end : otherwise);
    const solved = plus(result, operation === 'fadd' ? negative(other) : other);
    return intersection(known, range(exact(solved.min, -Infinity), exact(solved.max, Infinity), 0, false, true));
  }

  private learn(block: Block, condition: Value, holds: boolean): void {
    const operation = operationOf(condition);
    const [left, right] = operandsOf(condition);
    if (operation === 'not') return this.learn(block, left, !holds);
    if (operation === (holds ? 'and' : 'or')) {
      this.learn(block, left, holds);
      this.learn(block, right, holds);
      return;
    }
    const relation = operation && relations[operation];
    if (!relation || left.type.kind === 'int') return;
    this.constrain(left, { block, relation, other: right, holds });
    this.constrain(right, { block, relation: mirrored[relation], other: left, holds });
    const isTruthiness = operation === 'flt' && left.kind === 'constant' && left.value === 0;
    if (isTruthiness && operationOf(right) === 'fabs' && holds) {
      this.constrain(operandsOf(right)[0], { block, relation: 'notEqual', other: undefined, holds });
    }
  }

  private constrain(value: Value, constraint: Constraint): void {
    if (value.kind === 'constant') return;
    const list = this.constraints.get(value);
    if (list) list.push(constraint);
    else this.constraints.set(value, [constraint]);
    if (constraint.through || value.kind !== 'operation') return;
    const [left, right] = value.operands;
    const solvable = value.operation === 'fadd' || value.operation === 'fsub' ? left !== right : false;
    if (solvable || (value.operation === 'fmul' && left === right))
      this.constrain(left, { ...constraint, through: value });
    if (solvable && value.operation === 'fadd') this.constrain(right, { ...constraint, through: value });
  }

  private sweep(combine: (value: Instruction, old: Range, computed: Range) => Range): boolean {
    let changed = false;
    const visit = (value: Instruction) => {
      const old = this.of(value);
      const next = combine(value, old, this.compute(value));
      if (sameRange(old, next)) return;
      this.ranges.set(value, next);
      changed = true;
    };
    for (const block of this.flow.order) {
      block.phis.forEach(visit);
      block.instructions.forEach(visit);
    }
    return changed;
  }

  private compute(value: Instruction): Range {
    const { operands, block } = value;
    if (value.kind === 'phi') {
      return operands.reduce((all, operand, at) => union(all, this.at(operand, block.predecessors[at])), emptyRange);
    }
    if (value.kind !== 'operation') return value.range;
    const ranges = operands.map((operand) => this.at(operand, block));
    const from = operands[operands.length - 1].type;
    const known = rangeOfOperation(value.operation, ranges, from, value.type, operands[0] === operands[1]);
    const staysNatural = value.operation === 'fsub' && known.min < 0 && this.isCapped(operands[1], operands[0]);
    return staysNatural ? intersection(known, range(0, Infinity, 0, true, true)) : known;
  }

  /** Whether a value is the lesser of `cap` and something else, as a block's length is of what is left. */
  private isCapped(value: Value, cap: Value): boolean {
    const operation = operationOf(value);
    if (operation === 'fmin') return operandsOf(value).includes(cap);
    if (operation === 'lesser') return operandsOf(value)[0] === cap;
    if (value.kind !== 'phi' || this.flow.loopHeadedBy(value.block) || !value.operands.includes(cap)) return false;
    return value.operands.every((operand, at) => {
      const from = value.block.predecessors[at];
      return operand === cap || this.at(operand, from).max <= this.at(cap, from).min;
    });
  }

  private narrow(value: Instruction, old: Range, computed: Range): Range {
    // Two ranges of an `int` may stand for it modulo 2^bits in different ways, so they cannot be intersected.
    if (value.type.kind === 'int') return computed;
    const next = intersection(old, computed);
    const loop = value.kind === 'phi' && value.type === f64 ? this.flow.loopHeadedBy(value.block) : undefined;
    const edges = loop && headerEdges(loop);
    if (value.kind !== 'phi' || !loop || !edges) return next;
    const start = this.at(value.operands[edges.entry], value.block.predecessors[edges.entry]);
    const { change, reset } = this.overWholeLoop(value, loop, { change: emptyRange, reset: start, unit: 0 }, 0);
    return isNothing(change) ? intersection(next, reset) : next;
  }

  /** Carries what is known of a header phi's first value through all of its loop's iterations. */
  private overWholeLoop(phi: Phi, loop: Loop, first: Drift, depth: number): Drift {
    const once = this.perIteration(phi, loop, depth);
    if (isNothing(once.change)) return { ...first, reset: union(first.reset, once.reset) };
    const starts = union(first.reset, once.reset);
    const trips = this.trips.get(loop) ?? iterationLimit;
    const most = once.unit * iterationLimit;
    const scaled = (end: number) => (end === 0 ? 0 : Math.min(end * trips, most));
    let [down, up] = [scaled(Math.max(0, -once.change.min)), scaled(Math.max(0, once.change.max))];
    // A sum that is rounded moves by at most twice what was added.
    const exact =
      this.of(phi).step >= 1 && magnitude(starts) + Math.max(down, up) <= maxSafe && isNothing(first.change);
    if (!exact) [down, up] = [down * 2, up * 2];
    const total = range(-down, up, once.change.step, once.change.nan || Math.max(down, up) === Infinity, true);
    return { change: plus(first.change, total), reset: plus(starts, total), unit: Math.max(first.unit, once.unit) };
  }

  private perIteration(phi: Phi, loop: Loop, depth: number): Drift {
    const edges = headerEdges(loop);
    if (!edges) return { change: emptyRange, reset: this.of(phi), unit: 0 };
    const known = new Map<Value, Drift>([[phi, { change: zero, reset: emptyRange, unit: 0 }]]);
    const drift = (value: Value, block: Block, level: number): Drift => {
      if (!known.has(value) && isInstruction(value) && isDefinedIn(value, loop) && level < driftDepthLimit) {
        known.set(value, unrelated(value, value.block));
        known.set(value, derive(value, level + 1));
      }
      const found = known.get(value);
      return found && !isNothing(found.change) ? found : unrelated(value, block);
    };
    const unrelated = (value: Value, block: Block) => ({ change: emptyRange, reset: this.at(value, block), unit: 0 });
    const either = (a: Drift, b: Drift) => ({
      change: union(a.change, b.change),
      reset: union(a.reset, b.reset),
      unit: Math.max(a.unit, b.unit),
    });
    const derive = (value: Instruction, level: number): Drift => {
      const { operands, block } = value;
      if (value.kind === 'phi') {
        const inner = this.flow.loopHeadedBy(block);
        if (!inner) return operands.map((operand, at) => drift(operand, block.predecessors[at], level)).reduce(either);
        const entry = inner === loop ? undefined : headerEdges(inner)?.entry;
        const first = entry === undefined ? undefined : drift(operands[entry], block.predecessors[entry], level);
        return first && !isNothing(first.change)
          ? this.overWholeLoop(value, inner, first, level)
          : unrelated(value, block);
      }
      const operation = operationOf(value);
      const last = () => operands.slice(-2).map((operand) => drift(operand, block, level));
      if (operation === 'select') return last().reduce(either);
      if (operation === 'fmin' || operation === 'fmax') return last().reduce(either);
      if (operation !== 'fadd' && operation !== 'fsub') return unrelated(value, block);
      const [a, b] = last();
      if (isNothing(a.change) === isNothing(b.change)) return unrelated(value, block);
      if (operation === 'fsub' && isNothing(a.change)) return unrelated(value, block);
      const [chain, added] = isNothing(b.change)
        ? [a, operation === 'fadd' ? b.reset : negative(b.reset)]
        : [b, a.reset];
      const unit = chain.unit + magnitude(added);
      return { change: plus(chain.change, added), reset: plus(chain.reset, added), unit };
    };
    return drift(phi.operands[edges.back], loop.latches[0], depth);
  }

  /** How often the back edge can be taken: a phi that always moves one way has to stay inside its range. */
  private countTrips(loop: Loop): number {
    let trips = iterationLimit;
    for (const phi of loop.header.phis) {
      const known = this.of(phi);
      if (phi.type !== f64 || known.nan || isEmpty(known) || !isSafeInteger(known)) continue;
      const { change, reset } = this.perIteration(phi, loop, 0);
      if (!isNothing(reset) || isEmpty(change) || change.step < 1) continue;
      const least = Math.max(change.min, -change.max);
      if (least > 0) trips = Math.min(trips, Math.floor((known.max - known.min) / least));
      if (change.min > 0) trips = Math.min(trips, Math.floor(this.headroom(phi, loop) / change.min) + 1);
    }
    return trips;
  }

  /** How far above its start a phi can be when the back edge is taken, going by the tests on the way there. */
  private headroom(phi: Phi, loop: Loop): number {
    const edges = headerEdges(loop);
    if (!edges) return Infinity;
    const limits = (this.constraints.get(phi) ?? []).flatMap(({ block, relation, other, holds, through }) => {
      const isLimit = holds && !through && (relation === 'less' || relation === 'lessOrEqual');
      const applies = loop.blocks.has(block) && this.flow.dominates(block, loop.latches[0]);
      return isLimit && applies && other ? this.excess(other, phi.operands[edges.entry], 0) : [];
    });
    return Math.max(0, Math.min(...limits));
  }

  /** The most by which an integer exceeds another that it is computed from, as the end of a block does its start. */
  private excess(value: Value, base: Value, depth: number): number {
    if (value === base) return 0;
    const operation = operationOf(value);
    if (depth > 4 || !isSafeInteger(this.of(value)) || operation === undefined) return Infinity;
    const [a, b] = operandsOf(value);
    const of = (operand: Value) => this.excess(operand, base, depth + 1);
    const most = (operand: Value) => (isEmpty(this.of(operand)) ? Infinity : this.of(operand).max);
    if (operation === 'fadd') return Math.min(of(a) + most(b), of(b) + most(a));
    return operation === 'fmin' ? Math.min(of(a), of(b)) : Infinity;
  }
}

/** A range to put on a value. Code that never runs has values with no range at all, and any range serves for those. */
export const usable = (r: Range): Range => (isNothing(r) ? rangeOfNumber(0) : r);
