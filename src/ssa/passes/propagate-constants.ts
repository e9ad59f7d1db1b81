/**
 * Sparse conditional constant propagation (Wegman and Zadeck, "Constant Propagation with Conditional Branches"). It finds
 * what is constant on the edges that can run, and removes the other edges.
 */

import { evaluate, operations } from '../../core/operations.ts';
import { memberCount } from '../../core/types.ts';
import { EdgePlaces, makeJump, nestingOf, pruneEdges, successorOn } from '../edges.ts';
import {
  applyReplacements,
  isInstruction,
  type Block,
  type Instruction,
  type Literal,
  type SsaFunction,
  type Value,
} from '../ir.ts';
import type { Nesting } from '../structure.ts';
import { addTo, IdMap } from '../tables.ts';

/** Undefined while nothing has been seen to reach the value. */
type Fact = Literal | 'varying' | undefined;

const meet = (a: Fact, b: Fact): Fact => (a && b && a !== b ? 'varying' : (a ?? b));

export function propagateConstants(fn: SsaFunction): void {
  const solver = new Solver(fn);
  solver.solve();
  for (const block of fn.blocks) {
    const target = solver.taken.get(block);
    if (target && target !== 'all' && block.operands.length > 0) makeJump(block, target);
  }
  let hasReplaced = false;
  for (const instruction of solver.candidates) {
    const fact = solver.factOf(instruction);
    if (fact === 'varying') continue;
    instruction.replacement = fact;
    hasReplaced = true;
  }
  pruneEdges(fn);
  if (hasReplaced) applyReplacements(fn);
}

class Solver {
  /** For each block that can run, the successors that it can go to. */
  readonly taken: IdMap<Block, Block | 'all'>;
  /** What was taken for a constant at some time. */
  readonly candidates: Instruction[] = [];
  private readonly fn: SsaFunction;
  private readonly nesting: Nesting | undefined;
  /** By id. Most values vary from the first, and need no more than this. */
  private readonly varies: Uint8Array;
  private readonly literals: IdMap<Value, Literal>;
  /** The uses that have counted on a value's being constant. */
  private readonly watchers: IdMap<Value, (Instruction | Block)[]>;
  private readonly places = new EdgePlaces();
  private readonly changed: Value[] = [];
  private readonly pending: Block[] = [];
  /** By id. */
  private readonly reached: Uint8Array;

  constructor(fn: SsaFunction) {
    this.fn = fn;
    this.nesting = fn.isStructured ? nestingOf(fn, pruneEdges(fn)) : undefined;
    this.taken = new IdMap(fn.blockCount);
    this.reached = new Uint8Array(fn.blockCount);
    this.varies = new Uint8Array(fn.valueCount);
    this.literals = new IdMap(fn.valueCount);
    this.watchers = new IdMap(fn.valueCount);
  }

  factOf(value: Value): Fact {
    if (isInstruction(value)) return this.varies[value.id] ? 'varying' : this.literals.get(value);
    return value.kind === 'parameter' || value.kind === 'undef' ? 'varying' : value;
  }

  solve(): void {
    this.reach(this.fn.blocks[0]);
    for (let block = this.pending.pop(); block; block = this.pending.pop()) {
      for (const instruction of block.instructions) {
        this.lower(instruction, this.compute(instruction));
        if (!this.varies[instruction.id]) for (const operand of instruction.operands) this.watch(operand, instruction);
      }
      if (block.successors.length > 1) this.watch(block.operands[0], block);
      this.branch(block);
      for (let value = this.changed.pop(); value; value = this.changed.pop()) this.revisitUses(value);
    }
  }

  private watch(value: Value, user: Instruction | Block): void {
    if (isInstruction(value) && !this.varies[value.id]) addTo(this.watchers, value, user);
  }

  private revisitUses(value: Value): void {
    for (const user of this.watchers.get(value) ?? []) {
      if (!('kind' in user)) this.branch(user);
      else this.lower(user, user.kind === 'phi' ? this.factOf(value) : this.compute(user));
    }
  }

  private reach(block: Block): void {
    if (this.reached[block.id]) return;
    this.reached[block.id] = 1;
    this.pending.push(block);
  }

  private lower(instruction: Instruction, fact: Fact): void {
    const before = this.factOf(instruction);
    const after = meet(before, fact);
    if (!after || after === before) return;
    if (after === 'varying') this.varies[instruction.id] = 1;
    else {
      this.literals.set(instruction, after);
      this.candidates.push(instruction);
    }
    if (this.watchers.get(instruction)) this.changed.push(instruction);
  }

  private branch(block: Block): void {
    const { successors } = block;
    const before = this.taken.get(block);
    const condition = successors.length > 1 ? this.factOf(block.operands[0]) : 'varying';
    if (!condition || before === 'all' || successors.length === 0) return;
    let only: Block | undefined;
    if (condition !== 'varying' && condition.kind === 'constant') only = successorOn(block, condition.value);
    else if (successors.every((next) => next === successors[0])) only = successors[0];
    if (only && this.nesting?.mayFold(block, only) === false) only = undefined;
    this.taken.set(block, only ?? 'all');
    if (!only) for (const target of successors) this.follow(block, target);
    else if (only !== before) this.follow(block, only);
  }

  private follow(block: Block, target: Block): void {
    const at = target.phis.length > 0 ? this.places.of(block, target) : -1;
    for (const phi of target.phis) {
      if (this.varies[phi.id]) continue;
      this.lower(phi, this.factOf(phi.operands[at]));
      if (!this.varies[phi.id]) this.watch(phi.operands[at], phi);
    }
    this.reach(target);
  }

  private compute(instruction: Instruction): Fact {
    if (this.varies[instruction.id]) return 'varying';
    if (instruction.kind !== 'operation' && instruction.kind !== 'aggregate') return 'varying';
    if (instruction.operation !== 'select')
      for (const operand of instruction.operands) if (this.factOf(operand) === 'varying') return 'varying';
    const facts = instruction.operands.map((operand) => this.factOf(operand));
    const [first] = facts;
    if (instruction.operation === 'select' && first) {
      if (first !== 'varying' && first.kind === 'constant') return facts[first.value ? 1 : 2];
      return meet(facts[1], facts[2]);
    }
    if (facts.includes(undefined)) return undefined;
    const literals = facts.filter((fact) => typeof fact === 'object');
    return (literals.length === facts.length ? this.fold(instruction, literals) : undefined) ?? 'varying';
  }

  private fold(
    instruction: Instruction & { kind: 'operation' | 'aggregate' },
    operands: Literal[],
  ): Literal | undefined {
    const { fn } = this;
    const { type } = instruction;
    if (instruction.kind === 'aggregate') {
      if (instruction.operation === 'construct' && operands.length === memberCount(type))
        return fn.composite(type, operands);
      if (instruction.operation !== 'extract') return undefined;
      return instruction.indexes.reduce<Literal | undefined>(
        (whole, at) => whole && fn.memberOf(whole, at),
        operands[0],
      );
    }
    const scalars = operands.flatMap((it) => (it.kind === 'constant' ? [it.value] : []));
    if (scalars.length < operands.length || operations[instruction.operation].host) return undefined;
    const value = evaluate(instruction.operation, scalars, operands[operands.length - 1].type, type);
    return value === undefined ? undefined : fn.constant(type, value);
  }
}
