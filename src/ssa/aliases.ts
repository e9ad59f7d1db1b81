/**
 * Alias analysis. Memory falls into regions that do not overlap: each buffer, each variable whose address goes nowhere but
 * into reads, writes and access chains, and one region for all else that a pointer can reach. A structured function has
 * more: what is only read, each global variable that is known to be separate, and each storage class.
 */

import { signed, typeAt, type Buffer } from '../core/types.ts';
import type { ControlFlow, Loop } from './control-flow.ts';
import {
  accessesBuffer,
  isPure,
  resolve,
  type Instruction,
  type Parameter,
  type SsaFunction,
  type Value,
} from './ir.ts';
import { IdMap } from './tables.ts';

export type Variable = Instruction & { kind: 'variable' };

/** A set of regions, a bit for each. Past this many they share bits, so that such sets have a bounded size. */
export type Regions = bigint;
export const regionLimit = 64;

const bits = Array.from({ length: regionLimit }, (_, region) => 1n << BigInt(region));

/** What nothing writes. */
const readOnlyRegion = 1;
const firstOwnRegion = 2;

/** The storage classes that may name the same bytes. */
const deviceMemory = new Set([undefined, 'Uniform', 'StorageBuffer', 'PhysicalStorageBuffer', 'ShaderRecordBufferKHR']);

export class Aliases {
  private readonly flow: ControlFlow;
  /** Of access chains. */
  private readonly roots: IdMap<Value, Variable | Parameter>;
  private readonly isStructured: boolean;
  /** The storage classes in which something is accessed through a pointer of unknown origin. */
  private readonly blurred = new Set<string | undefined>();
  /** By id. */
  private readonly escaped: Uint8Array;
  private readonly numbers = new Map<Buffer | Value | string, number>();
  private readonly writers: Instruction[] = [];
  /** By the position of the header. */
  private loopWrites: BigUint64Array | undefined;
  /** What a call or a foreign instruction can reach. */
  private visible: Regions = 1n;

  constructor(fn: SsaFunction, flow: ControlFlow) {
    this.flow = flow;
    this.isStructured = fn.isStructured;
    const pointers: Value[] = [];
    const hasVariables = fn.isStructured || flow.order[0].instructions.some((it) => it.kind === 'variable');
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
        if (fn.isStructured && (kind === 'read' || kind === 'write')) pointers.push(it.operands[0]);
        this.escape(it.operands, kind === 'read' || kind === 'write' || kind === 'access' ? 1 : 0);
      }
      if (hasVariables) this.escape(block.operands, 0);
    }
    if (!hasVariables) return;
    for (const { phis } of flow.order)
      for (const it of phis) if (it.type.kind === 'pointer') this.escape(it.operands, 0);
    for (const pointer of pointers) if (!this.rootOf(pointer)) this.blurred.add(pointer.type.storageClass);
    for (const pointer of pointers) {
      const isHidden = this.privateVariable(pointer) ?? this.isReadOnly(pointer);
      if (!isHidden) this.visible |= bits[this.numberOf(this.ownerOf(pointer))];
    }
  }

  isReadOnly(pointer: Value): boolean {
    const root = this.rootOf(pointer);
    return root?.kind === 'parameter' ? root.memory === 'readOnly' : pointer.type.storageClass === 'UniformConstant';
  }

  /** The variable that the pointer points into, if nothing else can reach that variable. */
  privateVariable(pointer: Value): Variable | undefined {
    const root = this.rootOf(pointer);
    return root?.kind === 'variable' && !this.escaped[root.id] ? root : undefined;
  }

  /** Of a load, store, read or write. */
  regionOf(access: Instruction): number {
    if (accessesBuffer(access)) return this.numberOf(access.buffer);
    const [pointer] = access.operands;
    return this.isReadOnly(pointer) ? readOnlyRegion : this.numberOf(this.ownerOf(pointer));
  }

  private ownerOf(pointer: Value): Value | string | undefined {
    const variable = this.privateVariable(pointer);
    const { storageClass } = pointer.type;
    if (variable || !this.isStructured || deviceMemory.has(storageClass)) return variable;
    const root = this.rootOf(pointer);
    return root?.kind === 'parameter' && !this.blurred.has(storageClass) ? root : storageClass;
  }

  private numberOf(owner: Buffer | Value | string | undefined): number {
    if (!owner) return 0;
    let number = this.numbers.get(owner);
    if (number === undefined)
      this.numbers.set(owner, (number = firstOwnRegion + (this.numbers.size % (regionLimit - firstOwnRegion))));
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

  private rootOf(pointer: Value): Variable | Parameter | undefined {
    const value = resolve(pointer);
    if (value.kind === 'parameter') return value.memory && value;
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

/** The pointer that a chain of accesses starts from, and all of its indexes. */
export function chainOf(pointer: Value): { base: Value; indexes: Value[] } {
  let indexes: Value[] = [];
  let base = pointer;
  for (let steps = 0; base.kind === 'access' && steps < chainLimit; steps++, base = base.operands[0])
    indexes = [...base.operands.slice(1), ...indexes];
  return { base, indexes };
}

const pathOf = (indexes: readonly Value[]): number[] => indexes.map((index) => constantIndex(index) ?? -1);

/** The part of a variable that the pointer names, if constants name it and it exists. Reading it cannot fault. */
export function placeOf(pointer: Value): { variable: Variable; path: number[] } | undefined {
  const { base, indexes } = chainOf(pointer);
  const path = pathOf(indexes);
  return base.kind === 'variable' && typeAt(base.held, path) ? { variable: base, path } : undefined;
}

/** No descriptor stands between a shader and these, so all of each variable is there. */
const alwaysPresent = new Set<string | undefined>(['Input', 'PushConstant', 'Private', 'Function']);
const divisions = new Set(['sdiv', 'srem', 'udiv', 'urem', 'floorDiv']);

export const isDivision = (it: Instruction): boolean => it.kind === 'operation' && divisions.has(it.operation);

/** Whether it may run where the source would not have run it. SPIR-V leaves more undefined than the core operations do. */
export function isSpeculatable(fn: SsaFunction, it: Instruction): boolean {
  if (!fn.isStructured) return isPure(it);
  if (isDivision(it)) return (constantIndex(it.operands[1]) ?? 0) > 0;
  if (it.kind === 'aggregate') return it.operation !== 'extractDynamic' && it.operation !== 'insertDynamic';
  if (it.kind !== 'read') return isPure(it);
  const { base, indexes } = chainOf(it.operands[0]);
  const { pointee, storageClass } = base.type;
  const isVariable = base.kind === 'variable' || (base.kind === 'parameter' && base.memory !== undefined);
  // To read a lone image or sampler is only to name it.
  if (storageClass === 'UniformConstant') return isVariable && indexes.length === 0;
  return isVariable && alwaysPresent.has(storageClass) && !!pointee && typeAt(pointee, pathOf(indexes)) !== undefined;
}
