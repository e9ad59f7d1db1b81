/**
 * Applies the rewrite rules, drops phis that have one value, and numbers values: an operation or load that a dominating
 * one already computed, or a load of what was just stored, is replaced by it.
 */

import { operations } from '../../core/operations.ts';
import type { Type } from '../../core/types.ts';
import { Aliases, regionLimit, type Regions } from '../aliases.ts';
import { Builder, rangeOfOperands } from '../builder.ts';
import { ControlFlow } from '../control-flow.ts';
import { foldPhi } from '../fold-phi.ts';
import { applyReplacements, isInstruction, resolve, rewriteInstructions } from '../ir.ts';
import type { Block, Instruction, SsaFunction, Value } from '../ir.ts';
import { replaceRedundantPhis } from '../redundant-phis.ts';

/** For each region, a number that changes whenever its contents may have. It is absent until the first write. */
type Memory = (number | undefined)[];

export function simplify(fn: SsaFunction): void {
  const flow = new ControlFlow(fn);
  replaceRedundantPhis(fn, flow);
  const numbering = new Numbering(fn, flow);
  for (const block of flow.preorder) numbering.visitBlock(block);
  replaceRedundantPhis(fn, flow);
  applyReplacements(fn);
}

class Numbering {
  private readonly fn: SsaFunction;
  private readonly flow: ControlFlow;
  private readonly aliases: Aliases;
  private readonly builder: Builder;
  /** One entry for each key is enough: in preorder, a block that has stopped dominating never does again. */
  private readonly available = new Map<string, { block: Block; value: Value }>();
  private readonly memoryAfter = new Map<Block, Memory>();
  private readonly owners = new Map<object, number>();
  private memory: Memory = [];
  private versions = 0;

  constructor(fn: SsaFunction, flow: ControlFlow) {
    this.fn = fn;
    this.flow = flow;
    this.aliases = new Aliases(flow);
    this.builder = new Builder(fn, fn.blocks[0]);
  }

  visitBlock(block: Block): void {
    this.memory = this.memoryBefore(block);
    this.builder.block = block;
    for (const phi of block.phis) {
      if (phi.operands.some((it) => resolve(it).kind === 'undef'))
        phi.replacement ??= foldPhi(this.fn, phi, (a, b) => this.flow.isReachable(a) && this.flow.dominates(a, b));
    }
    rewriteInstructions(block, (instruction) => {
      block.instructions = [];
      const value = this.visit(instruction);
      if (value === instruction) block.instructions.push(instruction);
      else instruction.replacement = value;
      return block.instructions;
    });
    this.memoryAfter.set(block, this.memory);
  }

  private visit(instruction: Instruction): Value {
    const { type } = instruction;
    const operands = (instruction.operands = instruction.operands.map(resolve));
    const ids = operands.map((operand) => operand.id);
    this.builder.location = instruction.location;
    this.clobber(this.memory, this.aliases.writes(instruction));
    switch (instruction.kind) {
      case 'operation': {
        instruction.range = rangeOfOperands(instruction.operation, type, operands);
        const simpler = this.builder.fold(instruction);
        if (simpler) return simpler;
        if (operations[instruction.operation].commutative) ids.sort((a, b) => a - b);
        return this.computed(`${instruction.operation} ${type.id} ${ids.join()}`, instruction);
      }
      case 'aggregate':
        return (
          this.builder.fold(instruction) ??
          this.computed(`${instruction.operation} ${type.id} ${ids.join()} ${instruction.indexes.join()}`, instruction)
        );
      case 'offset':
      case 'access':
        return this.computed(`${instruction.kind} ${type.id} ${ids.join()}`, instruction);
      case 'load': {
        if (operands[1].kind === 'constant' && !operands[1].value) return this.fn.constant(type, 0);
        const mask = operands[1].kind === 'constant' ? '' : ids[1];
        return this.numbered(this.contents(instruction, type) + mask, instruction);
      }
      case 'read':
        return this.numbered(this.contents(instruction, type), instruction);
      case 'store':
      case 'write':
        this.numbered(this.contents(instruction, operands[1].type), operands[1]);
        return instruction;
      case 'assert':
        return operands[0].kind === 'constant' && operands[0].value ? operands[0] : instruction;
      case 'phi':
      case 'random':
      case 'variable':
      case 'call':
      case 'foreign':
        return instruction;
    }
  }

  private numbered(key: string, value: Value): Value {
    const { block } = this.builder;
    const earlier = this.available.get(key);
    if (earlier && this.flow.dominates(earlier.block, block)) return earlier.value;
    this.available.set(key, { block, value });
    return value;
  }

  /** The instruction that stands for two may assume only what both did. */
  private computed(key: string, instruction: Instruction): Value {
    const value = this.numbered(key, instruction);
    if (isInstruction(value)) value.licences &= instruction.licences;
    return value;
  }

  /** A key for what the access's address holds now. */
  private contents(access: Instruction, type: Type): string {
    const owner = 'buffer' in access ? access.buffer : type;
    if (!this.owners.has(owner)) this.owners.set(owner, this.owners.size);
    const version = this.memory[this.aliases.regionOf(access)];
    return `${this.owners.get(owner)} ${version} ${access.operands[0].id} `;
  }

  private clobber(memory: Memory, regions: Regions): void {
    for (let region = 0, rest = regions; rest > 0n; region++, rest >>= 1n)
      if (rest & 1n) memory[region] = this.versions++;
  }

  private memoryBefore(block: Block): Memory {
    const { flow } = this;
    const entries = block.predecessors.filter((from) => flow.isReachable(from) && !flow.dominates(block, from));
    const [first = [], ...others] = entries.flatMap((from) =>
      this.memoryAfter.has(from) ? [this.memoryAfter.get(from) ?? []] : [],
    );
    // An edge from a block that is yet to come, and is no latch, belongs to an irreducible cycle.
    if (entries.some((from) => !this.memoryAfter.has(from)))
      return Array.from({ length: regionLimit }, () => this.versions++);
    const memory = first.slice();
    for (const other of others) {
      for (let region = Math.max(memory.length, other.length) - 1; region >= 0; region--) {
        if (memory[region] !== other[region]) memory[region] = this.versions++;
      }
    }
    const loop = flow.loopHeadedBy(block);
    if (loop) this.clobber(memory, this.aliases.writtenIn(loop));
    return memory;
  }
}
