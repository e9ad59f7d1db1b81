/**
 * Applies the rewrite rules, drops phis that have one value, and numbers values: an operation or load that a dominating
 * one already computed, or a load of what was just stored, is replaced by it.
 */

import { operations } from '../../core/operations.ts';
import { sameRange } from '../../core/ranges.ts';
import type { Type } from '../../core/types.ts';
import { Aliases, isSpeculatable, regionLimit, type Regions } from '../aliases.ts';
import { Builder, rangeOfOperands } from '../builder.ts';
import { controlFlowOf, type ControlFlow } from '../control-flow.ts';
import { rewriteInstructions } from '../debug-records.ts';
import { foldPhi } from '../fold-phi.ts';
import {
  accessesBuffer,
  applyReplacements,
  isInstruction,
  resolve,
  resolveOperands,
  retainInstructions,
} from '../ir.ts';
import type { Block, Instruction, SsaFunction, Value } from '../ir.ts';
import { replaceRedundantPhis } from '../redundant-phis.ts';
import { TupleNumbers } from '../tables.ts';

/** For each region, a number that changes whenever its contents may have. Past its end they are 0. */
type Memory = number[];

/** What stands in a key for an operand that is not there. */
const none = -1;

const isUndef = (value: Value) => resolve(value).kind === 'undef';

export function simplify(fn: SsaFunction): void {
  numberValues(fn, false);
}

/** Also makes one of cheap instructions that are alike and do not dominate each other, in the block that dominates both. */
export function simplifyAndShare(fn: SsaFunction): void {
  numberValues(fn, true);
}

function numberValues(fn: SsaFunction, shares: boolean): void {
  const flow = controlFlowOf(fn);
  replaceRedundantPhis(fn, flow);
  const numbering = new Numbering(fn, flow, shares);
  for (const block of flow.preorder) numbering.visitBlock(block);
  numbering.moveShared();
  replaceRedundantPhis(fn, flow);
  applyReplacements(fn);
}

class Numbering {
  private readonly fn: SsaFunction;
  private readonly flow: ControlFlow;
  private readonly aliases: Aliases;
  private readonly builder: Builder;
  private readonly keys = new TupleNumbers();
  /** By key. One entry for each is enough: in preorder, a block that has stopped dominating never does again. */
  private readonly values: Value[] = [];
  private readonly positions: number[] = [];
  /** Numbers for the parts of keys that are none. */
  private readonly symbols = new Map<object | string, number>();
  /** By position. */
  private readonly memoryAfter: (Memory | undefined)[];
  private memory: Memory = [];
  /** Blocks share their memory until one of them changes it. */
  private ownsMemory = false;
  private versions = 0;
  private position = 0;
  /** What is to move up, each after its operands, and where to. */
  private readonly shared: Map<Instruction, Block> | undefined;

  constructor(fn: SsaFunction, flow: ControlFlow, shares: boolean) {
    this.shared = shares ? new Map() : undefined;
    this.fn = fn;
    this.flow = flow;
    this.aliases = new Aliases(fn, flow);
    this.builder = new Builder(fn, fn.blocks[0]);
    this.memoryAfter = flow.order.map(() => undefined);
  }

  visitBlock(block: Block): void {
    this.position = this.flow.position(block);
    this.builder.block = block;
    this.enter(block);
    for (const phi of block.phis) {
      if (phi.operands.some(isUndef))
        phi.replacement ??= foldPhi(this.fn, phi, (a, b) => this.flow.isReachable(a) && this.flow.dominates(a, b));
    }
    rewriteInstructions(block, this.expand);
    this.memoryAfter[this.position] = this.memory;
  }

  private readonly expand = (instruction: Instruction, list: Instruction[]): void => {
    // What the rules build goes before the instruction.
    this.builder.block.instructions = list;
    const value = this.visit(instruction);
    if (value === instruction) list.push(instruction);
    else instruction.replacement = value;
  };

  private visit(instruction: Instruction): Value {
    const { type, operands } = instruction;
    resolveOperands(instruction);
    this.builder.location = instruction.location;
    switch (instruction.kind) {
      case 'operation': {
        const { operation } = instruction;
        const range = rangeOfOperands(operation, type, operands);
        // The old one has lived long, and the collector would have to copy the new one.
        if (!sameRange(range, instruction.range)) instruction.range = range;
        return (
          this.builder.fold(instruction) ?? this.computed(operation, instruction, operations[operation].commutative)
        );
      }
      case 'aggregate':
        return (
          this.builder.fold(instruction) ??
          this.computed(`${instruction.operation} ${instruction.indexes.join()}`, instruction)
        );
      case 'offset':
      case 'access':
        return this.computed(instruction.kind, instruction);
      case 'load': {
        const mask = operands[1];
        if (mask.kind === 'constant' && !mask.value) return this.fn.constant(type, 0);
        return this.numbered(this.contents(instruction, type, mask.kind === 'constant' ? none : mask.id), instruction);
      }
      case 'read': {
        const value = this.numbered(this.contents(instruction, type), instruction);
        if (value.kind === 'read') value.licences &= instruction.licences;
        return value;
      }
      case 'store':
      case 'write':
        if (instruction.kind === 'write' && this.isIdle(instruction)) return operands[1];
        this.clobber(this.aliases.regionOf(instruction));
        this.numbered(this.contents(instruction, operands[1].type), operands[1]);
        return instruction;
      case 'call':
      case 'foreign':
        if (instruction.kind === 'foreign' && this.isRepeatable(instruction))
          return this.computed(instruction.name, instruction);
        this.clobberAll(this.aliases.writes(instruction));
        return instruction;
      case 'assert':
        return operands[0].kind === 'constant' && operands[0].value ? operands[0] : instruction;
      case 'phi':
      case 'random':
      case 'variable':
        return instruction;
    }
  }

  /** Whether the write leaves memory as it is. */
  private isIdle(write: Instruction): boolean {
    const [, value] = write.operands;
    if (!this.fn.isStructured) return false;
    const key = this.contents(write, value.type);
    return (
      value.kind === 'undef' ||
      (this.values[key] === value && this.flow.tree.dominates(this.positions[key], this.position))
    );
  }

  private isRepeatable({ effects, mayNotReturn }: Instruction & { kind: 'foreign' }): boolean {
    return !mayNotReturn && (effects === 'pure' || (effects === 'none' && this.fn.isStructured));
  }

  private numbered(key: number, value: Value): Value {
    if (this.values.at(key) && this.flow.tree.dominates(this.positions[key], this.position)) return this.values[key];
    if (this.shared && this.share(key, value, this.shared)) return this.values[key];
    this.values[key] = value;
    this.positions[key] = this.position;
    return value;
  }

  private share(key: number, value: Value, shared: Map<Instruction, Block>): boolean {
    const { flow } = this;
    const twin = this.values.at(key);
    if (!twin || !isInstruction(twin) || twin.kind !== value.kind || !this.isShareable(twin)) return false;
    const position = flow.tree.commonDominator(this.positions[key], this.position);
    const block = flow.order[position];
    const loop = flow.loopOf(block);
    if (loop && !loop.blocks.has(twin.block) && !loop.blocks.has(this.builder.block)) return false;
    this.positions[key] = position;
    shared.delete(twin);
    shared.set(twin, block);
    return true;
  }

  private isShareable(it: Instruction): boolean {
    const isCheap = it.kind === 'read' ? this.aliases.isReadOnly(it.operands[0]) : it.kind !== 'foreign';
    return isCheap && isSpeculatable(this.fn, it);
  }

  moveShared(): void {
    const { shared } = this;
    if (!shared) return;
    const sources = new Set(Array.from(shared.keys(), (it) => it.block));
    for (const block of sources) retainInstructions(block, (it) => !shared.has(it));
    for (const [it, block] of shared) {
      it.block = block;
      block.instructions.push(it);
    }
  }

  private symbolOf(thing: object | string): number {
    let symbol = this.symbols.get(thing);
    if (symbol === undefined) this.symbols.set(thing, (symbol = this.symbols.size));
    return symbol;
  }

  /** The instruction that stands for two may assume only what both did. */
  private computed(action: string, instruction: Instruction, commutes = false): Value {
    const { operands, type } = instruction;
    const a = operands.length > 0 ? operands[0].id : none;
    const b = operands.length > 1 ? operands[1].id : none;
    let rest = operands.length === 3 ? operands[2].id : none;
    if (operands.length > 3) rest = none - 1 - this.symbolOf(operands.map(({ id }) => id).join());
    const isSwapped = commutes && b < a;
    const key = this.keys.numberOf(this.symbolOf(action), type.id, isSwapped ? b : a, isSwapped ? a : b, rest);
    const value = this.numbered(key, instruction);
    if (isInstruction(value)) value.licences &= instruction.licences;
    return value;
  }

  /** A key for what the access's address holds now. */
  private contents(access: Instruction, type: Type, mask = none): number {
    const owner = this.symbolOf(accessesBuffer(access) ? access.buffer : type);
    const version = versionOf(this.memory, this.aliases.regionOf(access));
    return this.keys.numberOf(owner, version, access.operands[0].id, mask, none);
  }

  private clobber(region: number): void {
    if (!this.ownsMemory) this.memory = this.memory.slice();
    this.ownsMemory = true;
    while (this.memory.length < region) this.memory.push(0);
    this.memory[region] = ++this.versions;
  }

  private clobberAll(regions: Regions): void {
    for (let first = 0, rest = regions; rest > 0n; first += 16, rest >>= 16n) {
      for (let region = first, bits = Number(rest & 0xffffn); bits > 0; region++, bits >>= 1)
        if (bits & 1) this.clobber(region);
    }
  }

  /** Works out the memory at the top of the block. */
  private enter(block: Block): void {
    const { flow } = this;
    let isFirst = true;
    this.ownsMemory = false;
    for (const from of block.predecessors) {
      if (!flow.isReachable(from) || flow.dominates(block, from)) continue;
      const other = this.memoryAfter[flow.position(from)];
      // An edge from a block that is yet to come, and is no latch, belongs to an irreducible cycle.
      if (!other) for (let region = 0; region < regionLimit; region++) this.clobber(region);
      else if (isFirst) this.memory = other;
      else if (other !== this.memory) {
        for (let region = Math.max(this.memory.length, other.length) - 1; region >= 0; region--)
          if (versionOf(this.memory, region) !== versionOf(other, region)) this.clobber(region);
      }
      isFirst = false;
    }
    const loop = flow.loopHeadedBy(block);
    if (loop) this.clobberAll(this.aliases.writtenIn(loop));
  }
}

const versionOf = (memory: Memory, region: number): number => (region < memory.length ? memory[region] : 0);
