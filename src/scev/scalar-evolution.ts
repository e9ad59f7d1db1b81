/**
 * Scalar evolution (Bachmann, Wang and Zima, "Chains of Recurrences"): each integer and pointer of a function as an
 * expression in the iteration counts of its loops. This is the state that the other files of the folder share.
 */

import { maxSafe, range } from '../core/ranges.ts';
import { int, type Type } from '../core/types.ts';
import { isDefinedIn, isInvariant, type ControlFlow, type Loop } from '../ssa/control-flow.ts';
import { isInstruction, type Block, type Instruction, type Value } from '../ssa/ir.ts';
import { isAnalyzable, noSelfWrap, widthOf, type Constant, type Kind, type Scev } from './expression.ts';
import { countLoop, unknownCounts, type LoopCounts } from './loop-counts.ts';
import { recognize } from './recognition.ts';
import type { WrappedRange } from './wrapped-range.ts';

/** What the format that a function came from knows about it. */
export interface Source {
  /** Orders values that have no expression. `depth` is how far down two operands they were met, from 1. */
  compareValues(a: Value, b: Value, depth: number): number;
  rangeOf(value: Value): WrappedRange | undefined;
  /** Of a pointer, and otherwise 1. */
  alignmentOf(value: Value): number;
  mayBePoison(value: Value): boolean;
  /** The operands in which poison makes the program undefined, such as the address of a load. */
  strictOperandsOf(instruction: Instruction): readonly Value[];
  /** False for an instruction that is only a step of one in the source. */
  isWritten(instruction: Instruction): boolean;
  /** Whether a program in which the loop never ends would be undefined. */
  mustEnd(loop: Loop): boolean;
  /** Whether the loop's phis are to be left as unknowns. */
  isOpaque?(loop: Loop): boolean;
}

export const plainSource: Source = {
  compareValues: (a, b) => a.id - b.id,
  rangeOf: () => undefined,
  alignmentOf: () => 1,
  mayBePoison: () => true,
  strictOperandsOf: () => [],
  isWritten: () => true,
  mustEnd: () => false,
};

/** A value whose expression would be deeper, or larger as a tree, is an unknown. */
export const depthLimit = 100;
export const sizeLimit = 10_000;
/** So is one that is reached only through this many phis and loop counts that are all still being worked out. */
const recursionLimit = 40;

/** What has been derived from an expression, and has to go if it turns out to have been a stand-in. */
interface Dependents {
  readonly users: Set<Scev>;
  readonly values: Set<Value>;
  readonly loops: Set<Loop>;
  readonly depth: number;
}

export class ScalarEvolution {
  readonly flow: ControlFlow;
  readonly source: Source;
  /** The `assume` and `guard` instructions. */
  readonly assumptions: Instruction[] = [];
  readonly ties = new Set<string>();
  readonly inductions = new Set<string>();
  readonly pendingPhis = new Set<Value>();
  readonly pendingConditions = new Set<Value | Loop | string>();
  private readonly nodes = new Map<string, Scev>();
  private readonly dependents = new Map<Scev, Dependents>();
  private readonly memos = new Map<Scev | Loop, Map<string, unknown>>();
  private readonly expressions = new Map<Value, Scev>();
  private readonly counts = new Map<Loop, LoopCounts>();
  private readonly recurrences = new Map<Loop, Scev[]>();
  private readonly positions = new Map<Instruction, number>();
  private recursion = 0;

  constructor(flow: ControlFlow, source = plainSource) {
    this.flow = flow;
    this.source = source;
    for (const { instructions } of flow.order) {
      for (const [at, instruction] of instructions.entries()) {
        this.positions.set(instruction, at);
        if (instruction.kind === 'foreign' && ['assume', 'guard'].includes(instruction.name))
          this.assumptions.push(instruction);
      }
    }
  }

  /** The expression of an integer or a pointer. */
  of(value: Value): Scev {
    if (value.kind === 'constant' && value.type.kind !== 'pointer')
      return this.constant(value.type, BigInt(value.value));
    const known = this.expressions.get(value);
    if (known) return known;
    if (!isInstruction(value) || this.recursion > recursionLimit) return this.unknown(value);
    // Operands first, from a stack of its own, so that a long chain does not recurse.
    this.recursion++;
    const done = new Set<Value>();
    for (const stack = [value]; stack.length > 0;) {
      const top = stack[stack.length - 1];
      const isDerived = (top.kind === 'operation' || top.kind === 'offset') && this.flow.isReachable(top.block);
      const waiting = (isDerived ? top.operands : []).find(
        (it): it is Instruction =>
          (it.kind === 'operation' || it.kind === 'offset') &&
          isAnalyzable(it.type) &&
          !this.expressions.has(it) &&
          !done.has(it),
      );
      if (waiting) {
        stack.push(waiting);
        continue;
      }
      stack.pop();
      done.add(top);
      const found = this.expressions.get(top) ?? (this.flow.isReachable(top.block) ? recognize(this, top) : undefined);
      this.define(
        top,
        found && this.dependentsOf(found).depth <= depthLimit && found.size <= sizeLimit ? found : this.unknown(top),
      );
    }
    this.recursion--;
    return this.expressions.get(value) ?? this.unknown(value);
  }

  define(value: Value, e: Scev): void {
    this.expressions.set(value, e);
    this.dependentsOf(e).values.add(value);
  }

  countsOf(loop: Loop): LoopCounts {
    const known = this.counts.get(loop);
    if (known || this.recursion > recursionLimit) return known ?? unknownCounts;
    this.counts.set(loop, unknownCounts);
    this.recursion++;
    const counts = countLoop(this, loop, false);
    this.recursion--;
    // What was worked out without the counts can now be done better.
    if (counts.exits.some(({ limit }) => limit.constantMax)) this.forget(this.recurrences.get(loop) ?? [], loop);
    this.counts.set(loop, counts);
    for (const { limit } of counts.exits)
      for (const e of [limit.exact, limit.symbolicMax]) if (e) this.dependentsOf(e).loops.add(loop);
    return counts;
  }

  /** Drops all that was derived from the expressions. The counts of `kept` stay. */
  forget(roots: readonly Scev[], kept?: Loop): void {
    const stale = new Set(roots);
    for (const e of stale) {
      const { users, values, loops } = this.dependentsOf(e);
      for (const user of users) stale.add(user);
      for (const value of values) if (this.expressions.get(value) === e) this.expressions.delete(value);
      for (const loop of loops) if (!kept && this.counts.get(loop) !== unknownCounts) this.counts.delete(loop);
      values.clear();
      this.memos.delete(e);
    }
  }

  memoized<T>(owner: Scev | Loop, key: string, compute: () => T): T {
    const known = this.memos.get(owner);
    if (known?.has(key)) return known.get(key) as T;
    const result = compute();
    this.memos.set(owner, (this.memos.get(owner) ?? new Map<string, unknown>()).set(key, result));
    return result;
  }

  integerType(bits: number): Type {
    return int(bits);
  }

  /** For a pointer type, the integer of its width. */
  constant(type: Type, raw: bigint): Constant {
    const own = type.kind === 'pointer' ? int(type.bits) : type;
    const value = BigInt.asUintN(widthOf(own), raw);
    return this.unique(`${own.name} ${value}`, { kind: 'constant', type: own, value }, []) as Constant;
  }

  unknown(value: Value): Scev {
    return this.unique(`%${value.id}`, { kind: 'unknown', type: value.type, value }, []);
  }

  /** An unknown that stands for the number of a loop's current iteration. */
  iterationOf(loop: Loop, type: Type): Scev {
    const value: Value = {
      kind: 'parameter',
      id: -1 - loop.header.id,
      name: 'iteration',
      type,
      range: range(0, maxSafe),
    };
    return this.unique(`iteration ${loop.header.id} ${type.name}`, { kind: 'unknown', type, value }, []);
  }

  find(kind: Kind, type: Type, operands: readonly Scev[], loop?: Loop): Scev | undefined {
    return this.nodes.get(keyOf(kind, type, operands, loop));
  }

  /** Makes a node as it stands. The files on each kind of expression see to it that it is canonical. */
  node(kind: Kind, type: Type, operands: readonly Scev[], flags = 0, loop?: Loop): Scev {
    const isNew = !this.find(kind, type, operands, loop);
    const e = this.unique(keyOf(kind, type, operands, loop), { kind, type, loop }, operands);
    if (isNew && loop && !this.recurrences.get(loop)?.push(e)) this.recurrences.set(loop, [e]);
    this.addFlags(e, flags);
    return e;
  }

  addFlags(e: Scev, flags: number): void {
    const all = e.kind === 'addRec' ? e.flags | flags | (flags ? noSelfWrap : 0) : e.flags | (flags & ~noSelfWrap);
    if (all === e.flags) return;
    e.flags = all;
    for (const key of ['signed', 'unsigned', 'multiple']) this.memos.get(e)?.delete(key);
  }

  private unique(
    key: string,
    fields: { kind: Kind; type: Type; value?: bigint | Value; loop?: Loop },
    operands: readonly Scev[],
  ): Scev {
    let e = this.nodes.get(key);
    if (e) return e;
    const size = operands.reduce((sum, operand) => sum + operand.size, 1);
    e = { ...fields, id: this.nodes.size, bits: widthOf(fields.type), operands, size, flags: 0 } as Scev;
    const depth = operands.reduce((most, operand) => Math.max(most, this.dependentsOf(operand).depth + 1), 0);
    this.nodes.set(key, e);
    this.dependents.set(e, { users: new Set(), values: new Set(), loops: new Set(), depth });
    for (const operand of operands) if (operand.kind !== 'constant') this.dependentsOf(operand).users.add(e);
    return e;
  }

  private dependentsOf(e: Scev): Dependents {
    return this.dependents.get(e) as Dependents;
  }

  /** An `index` that is computed purely from invariants counts as one, since nothing stops it from being moved. */
  varies(value: Value, loop: Loop): boolean {
    return value.type.kind === 'index' ? !isInvariant(value, loop) : isDefinedIn(value, loop);
  }

  /** Among its block's instructions. A phi has -1. */
  positionOf(instruction: Instruction): number {
    return this.positions.get(instruction) ?? -1;
  }

  blocksOf(loop: Loop): readonly Block[] {
    return this.memoized(loop, 'blocks', () =>
      [...loop.blocks].toSorted((a, b) => this.flow.position(a) - this.flow.position(b)),
    );
  }

  exitingBlocksOf(loop: Loop): readonly Block[] {
    return this.memoized(loop, 'exiting', () =>
      this.blocksOf(loop).filter((block) => block.successors.some((next) => !loop.blocks.has(next))),
    );
  }

  /** The one block from which the loop is entered, if there is just one. */
  enteringBlockOf(loop: Loop): Block | undefined {
    const outside = new Set(loop.header.predecessors.filter((block) => !loop.blocks.has(block)));
    return outside.size === 1 ? [...outside][0] : undefined;
  }

  latchOf(loop: Loop): Block | undefined {
    return new Set(loop.latches).size === 1 ? loop.latches[0] : undefined;
  }
}

const keyOf = (kind: Kind, type: Type, operands: readonly Scev[], loop?: Loop) =>
  `${kind} ${type.name} ${loop?.header.id} ${operands.map(({ id }) => id).join()}`;
