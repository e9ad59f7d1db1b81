/**
 * Alias analysis. Memory falls into regions that do not overlap: each buffer, each variable whose address goes nowhere but
 * into reads, writes and access chains, and one region for all else that a pointer can reach.
 */

import { signed, typeAt, type Buffer } from '../core/types.ts';
import type { ControlFlow, Loop } from './control-flow.ts';
import { accessesBuffer, resolve, type Instruction, type SsaFunction, type Value } from './ir.ts';
import { IdMap } from './tables.ts';

export type Variable = Instruction & { kind: 'variable' };

/** A set of regions, a bit for each. Past this many they share bits, so that such sets have a bounded size. */
export type Regions = bigint;
export const regionLimit = 64;

const bits = Array.from({ length: regionLimit }, (_, region) => 1n << BigInt(region));

export class Aliases {
  private readonly flow: ControlFlow;
  /** Of access chains. */
  private readonly roots: IdMap<Value, Variable>;
  /** By id. */
  private readonly escaped: Uint8Array;
  private readonly numbers = new Map<Buffer | Variable, number>();
  private readonly writers: Instruction[] = [];
  /** By the position of the header. */
  private loopWrites: BigUint64Array | undefined;
  /** What a call or a foreign instruction can reach. */
  private visible: Regions = 1n;

  constructor(fn: SsaFunction, flow: ControlFlow) {
    this.flow = flow;
    const hasVariables = flow.order[0].instructions.some((it) => it.kind === 'variable');
    this.roots = new IdMap(hasVariables ? fn.valueCount : 0);
    this.escaped = new Uint8Array(hasVariables ? fn.valueCount : 0);
    for (const block of flow.order) {
      for (const it of block.instructions) {
        const { kind } = it;
        if (accessesBuffer(it) && !this.numbers.has(it.buffer)) this.visible |= bits[this.regionOf(it)];
        if (kind === 'store' || kind === 'write' || kind === 'call' || kind === 'foreign') this.writers.push(it);
        if (!hasVariables) continue;
        const root = kind === 'access' && this.rootOf(it.operands[0]);
        if (root) this.roots.set(it, root);
        this.escape(it.operands, kind === 'read' || kind === 'write' || kind === 'access' ? 1 : 0);
      }
      if (hasVariables) this.escape(block.operands, 0);
    }
    if (!hasVariables) return;
    for (const { phis } of flow.order)
      for (const it of phis) if (it.type.kind === 'pointer') this.escape(it.operands, 0);
  }

  /** The variable that the pointer points into, if nothing else can reach that variable. */
  privateVariable(pointer: Value): Variable | undefined {
    const root = this.rootOf(pointer);
    return root && !this.escaped[root.id] ? root : undefined;
  }

  /** Of a load, store, read or write. */
  regionOf(access: Instruction): number {
    const owner = accessesBuffer(access) ? access.buffer : this.privateVariable(access.operands[0]);
    if (!owner) return 0;
    let number = this.numbers.get(owner);
    if (number === undefined) this.numbers.set(owner, (number = 1 + (this.numbers.size % (regionLimit - 1))));
    return number;
  }

  reads(it: Instruction): Regions {
    if (it.kind === 'load' || it.kind === 'read') return bits[this.regionOf(it)];
    const isOpen =
      it.kind === 'call' ||
      (it.kind === 'foreign' && (it.effects === 'reads' || it.effects === 'writes' || it.mayNotReturn));
    return isOpen ? this.visible : 0n;
  }

  writes(it: Instruction): Regions {
    if (it.kind === 'store' || it.kind === 'write') return bits[this.regionOf(it)];
    return it.kind === 'call' || (it.kind === 'foreign' && it.effects === 'writes') ? this.visible : 0n;
  }

  writtenIn(loop: Loop): Regions {
    return (this.loopWrites ??= this.findLoopWrites())[this.flow.position(loop.header)];
  }

  private findLoopWrites(): BigUint64Array {
    const { flow } = this;
    const written = new BigUint64Array(flow.order.length);
    for (const it of this.writers) {
      const loop = flow.loopOf(it.block);
      if (loop) written[flow.position(loop.header)] |= this.writes(it);
    }
    for (const { header, parent } of flow.loops.toReversed()) {
      if (parent) written[flow.position(parent.header)] |= written[flow.position(header)];
    }
    return written;
  }

  private rootOf(pointer: Value): Variable | undefined {
    const value = resolve(pointer);
    return value.kind === 'variable' ? value : value.kind === 'access' ? this.roots.get(value) : undefined;
  }

  private escape(operands: readonly Value[], first: number): void {
    for (let at = first; at < operands.length; at++) {
      const root = this.rootOf(operands[at]);
      if (root) this.escaped[root.id] = 1;
    }
  }
}

export const includesRegion = (regions: Regions, region: number): boolean => (regions & bits[region]) !== 0n;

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
