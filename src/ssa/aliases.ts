/**
 * Alias analysis. Memory falls into regions that do not overlap: each buffer, each variable whose address goes nowhere but
 * into reads, writes and access chains, and one region for all else that a pointer can reach.
 */

import { signed, typeAt, type Buffer } from '../core/types.ts';
import type { ControlFlow, Loop } from './control-flow.ts';
import { resolve, type Instruction, type Value } from './ir.ts';

export type Variable = Instruction & { kind: 'variable' };

/** A set of regions, a bit for each. Past this many they share bits, so that such sets have a bounded size. */
export type Regions = bigint;
export const regionLimit = 64;

export class Aliases {
  private readonly roots = new Map<Value, Variable>();
  private readonly escaped = new Set<Variable>();
  private readonly numbers = new Map<Buffer | Variable, number>();
  private readonly loopWrites = new Map<Loop, Regions>();
  /** What a call or a foreign instruction can reach. */
  private visible: Regions = 1n;

  constructor(flow: ControlFlow) {
    const instructions = flow.order.flatMap((block) => block.instructions);
    for (const it of instructions) {
      const root = it.kind === 'variable' ? it : it.kind === 'access' ? this.rootOf(it.operands[0]) : undefined;
      if (root) this.roots.set(it, root);
      if ('buffer' in it) this.visible |= 1n << BigInt(this.regionOf(it));
    }
    if (this.roots.size > 0) this.findEscapes(flow);
    for (const it of instructions) {
      const loop = flow.loopOf(it.block);
      const writes = this.writes(it);
      if (loop && writes) this.loopWrites.set(loop, this.writtenIn(loop) | writes);
    }
    for (const loop of flow.loops.toReversed()) {
      if (loop.parent) this.loopWrites.set(loop.parent, this.writtenIn(loop.parent) | this.writtenIn(loop));
    }
  }

  /** The variable that the pointer points into, if nothing else can reach that variable. */
  privateVariable(pointer: Value): Variable | undefined {
    const root = this.rootOf(pointer);
    return root && !this.escaped.has(root) ? root : undefined;
  }

  /** Of a load, store, read or write. */
  regionOf(access: Instruction): number {
    const owner = 'buffer' in access ? access.buffer : this.privateVariable(access.operands[0]);
    if (!owner) return 0;
    const number = this.numbers.get(owner) ?? 1 + (this.numbers.size % (regionLimit - 1));
    this.numbers.set(owner, number);
    return number;
  }

  reads(it: Instruction): Regions {
    if (it.kind === 'load' || it.kind === 'read') return 1n << BigInt(this.regionOf(it));
    const isOpen = it.kind === 'call' || (it.kind === 'foreign' && (it.effects !== 'none' || it.mayNotReturn));
    return isOpen ? this.visible : 0n;
  }

  writes(it: Instruction): Regions {
    if (it.kind === 'store' || it.kind === 'write') return 1n << BigInt(this.regionOf(it));
    return it.kind === 'call' || (it.kind === 'foreign' && it.effects === 'writes') ? this.visible : 0n;
  }

  writtenIn(loop: Loop): Regions {
    return this.loopWrites.get(loop) ?? 0n;
  }

  private rootOf(pointer: Value): Variable | undefined {
    return this.roots.get(resolve(pointer));
  }

  private findEscapes(flow: ControlFlow): void {
    for (const block of flow.order) {
      for (const user of [...block.phis, ...block.instructions, block]) {
        const addresses = 'kind' in user && (user.kind === 'read' || user.kind === 'write' || user.kind === 'access');
        user.operands.forEach((operand, at) => {
          const root = this.rootOf(operand);
          if (root && !(addresses && at === 0)) this.escaped.add(root);
        });
      }
    }
  }
}

export const includesRegion = (regions: Regions, region: number): boolean => ((regions >> BigInt(region)) & 1n) === 1n;

/** An index that is a constant, read as signed. */
export const constantIndex = (value: Value): number | undefined =>
  value.kind === 'constant' ? Number(signed(value.type, value.value)) : undefined;

/** The most access chains to look through. */
const chainLimit = 32;

/** The part of a variable that the pointer names, if constants name it and it exists. Reading it cannot fault. */
export function placeOf(pointer: Value): { variable: Variable; path: number[] } | undefined {
  let path: number[] = [];
  let base = pointer;
  for (let steps = 0; base.kind === 'access' && steps < chainLimit; steps++, base = base.operands[0]) {
    path = [...base.operands.slice(1).map((operand) => constantIndex(operand) ?? -1), ...path];
  }
  return base.kind === 'variable' && typeAt(base.held, path) ? { variable: base, path } : undefined;
}
