/**
 * Sparse conditional constant propagation (Wegman and Zadeck, "Constant Propagation with Conditional Branches"). It finds
 * what is constant on the edges that can run, and removes the other edges.
 */

import { evaluate, operations } from '../../core/operations.ts';
import { memberCount } from '../../core/types.ts';
import { mendRecords } from '../debug-records.ts';
import { makeJump, pruneEdges, successorOn } from '../edges.ts';
import {
  applyReplacements,
  isInstruction,
  type Block,
  type Instruction,
  type Literal,
  type SsaFunction,
  type Value,
} from '../ir.ts';

/** Undefined while nothing has been seen to reach the value. */
type Fact = Literal | 'varying' | undefined;

const meet = (a: Fact, b: Fact): Fact => (a && b && a !== b ? 'varying' : (a ?? b));

export function propagateConstants(fn: SsaFunction): void {
  const solver = new Solver(fn);
  solver.solve();
  for (const [block, targets] of solver.taken) {
    if (targets.size === 1) makeJump(block, [...targets][0]);
    for (const instruction of [...block.phis, ...block.instructions]) {
      const fact = solver.factOf(instruction);
      if (fact !== 'varying') instruction.replacement = fact;
    }
  }
  pruneEdges(fn);
  applyReplacements(fn);
  mendRecords(fn);
}

class Solver {
  /** For each block that can run, the successors that it can go to. */
  readonly taken = new Map<Block, Set<Block>>();
  private readonly fn: SsaFunction;
  private readonly facts = new Map<Value, Fact>();
  private readonly uses = new Map<Value, { user: Instruction | Block; at: number }[]>();
  /** For each block, its places among the predecessors of others. */
  private readonly edges = new Map<Block, Map<Block, number>>();
  private readonly changed: Value[] = [];
  private readonly reached: Block[] = [];

  constructor(fn: SsaFunction) {
    this.fn = fn;
    for (const block of fn.blocks) {
      this.edges.set(block, new Map(block.predecessors.map((from, at) => [from, at])));
      for (const user of [...block.phis, ...block.instructions, block]) {
        user.operands.forEach((operand, at) => {
          if (!this.uses.get(operand)?.push({ user, at })) this.uses.set(operand, [{ user, at }]);
        });
      }
    }
  }

  factOf(value: Value): Fact {
    if (isInstruction(value)) return this.facts.get(value);
    return value.kind === 'parameter' || value.kind === 'undef' ? 'varying' : value;
  }

  solve(): void {
    this.reach(this.fn.blocks[0]);
    for (let block = this.reached.pop(); block; block = this.reached.pop()) {
      for (const instruction of block.instructions) this.lower(instruction, this.compute(instruction));
      this.branch(block);
      for (let value = this.changed.pop(); value; value = this.changed.pop()) this.revisitUses(value);
    }
  }

  private revisitUses(value: Value): void {
    for (const { user, at } of this.uses.get(value) ?? []) {
      if (!('kind' in user)) {
        if (this.taken.has(user)) this.branch(user);
      } else if (user.kind === 'phi') {
        if (this.taken.get(user.block.predecessors[at])?.has(user.block)) this.lower(user, this.factOf(value));
      } else if (this.taken.has(user.block)) this.lower(user, this.compute(user));
    }
  }

  private reach(block: Block): void {
    if (this.taken.has(block)) return;
    this.taken.set(block, new Set());
    this.reached.push(block);
  }

  private lower(instruction: Instruction, fact: Fact): void {
    const before = this.facts.get(instruction);
    const after = meet(before, fact);
    if (after === before) return;
    this.facts.set(instruction, after);
    this.changed.push(instruction);
  }

  private branch(block: Block): void {
    const condition = block.successors.length > 1 ? this.factOf(block.operands[0]) : 'varying';
    const taken = this.taken.get(block);
    if (!condition || !taken) return;
    const isKnown = condition !== 'varying' && condition.kind === 'constant';
    for (const target of isKnown ? [successorOn(block, condition.value)] : block.successors) {
      if (taken.has(target)) continue;
      taken.add(target);
      const at = this.edges.get(target)?.get(block) ?? -1;
      for (const phi of target.phis) this.lower(phi, this.factOf(phi.operands[at]));
      this.reach(target);
    }
  }

  private compute(instruction: Instruction): Fact {
    if (this.facts.get(instruction) === 'varying') return 'varying';
    if (instruction.kind !== 'operation' && instruction.kind !== 'aggregate') return 'varying';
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
