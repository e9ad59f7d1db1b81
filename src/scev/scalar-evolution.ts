/**
 * Scalar evolution (Bachmann, Wang and Zima, "Chains of Recurrences"): each integer and pointer of a function as an
 * expression in the iteration counts of its loops. This is the state that the other files of the folder share.
 */

import { maxSafe, range } from '../core/ranges.ts';
import { int, type Type } from '../core/types.ts';
import { isDefinedIn, isInvariant, type ControlFlow, type Loop } from '../ssa/control-flow.ts';
import { isInstruction, type Block, type Instruction, type Value } from '../ssa/ir.ts';
import { IdMap, TupleNumbers } from '../ssa/tables.ts';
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
interface Facts {
  signed: WrappedRange | undefined;
  unsigned: WrappedRange | undefined;
  multiple: bigint | undefined;
  /** Those that are asked for less often. */
  memos: Map<string, unknown> | undefined;
  users: Scev[] | undefined;
  values: Set<Value> | undefined;
  loops: Set<Loop> | undefined;
  readonly depth: number;
}

const none = -1;

export class ScalarEvolution {
  readonly flow: ControlFlow;
  readonly source: Source;
  /** The `assume` and `guard` instructions. */
  readonly assumptions: Instruction[] = [];
  readonly ties = new Map<Scev, Set<Scev>>();
  readonly inductions = new Set<string>();
  readonly pendingPhis = new Set<Value>();
  readonly pendingConditions = new Set<Value | Loop | string>();
  private readonly keys = new TupleNumbers();
  /** Numbers for the kinds and the names of types in keys. */
  private readonly symbols = new Map<string, number>();
  /** By key. */
  private readonly nodes: (Scev | undefined)[] = [];
  private readonly constants = new Map<string, Map<bigint, Constant>>();
  /** By the expression's id. */
  private readonly facts: Facts[] = [];
  private readonly loopMemos = new Map<Loop, Map<string, unknown>>();
  private readonly expressions = new Map<Value, Scev>();
  private readonly counts = new Map<Loop, LoopCounts>();
  private readonly recurrences = new Map<Loop, Scev[]>();
  private readonly positions = new IdMap<Instruction, number>(0);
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
        found && this.factsOf(found).depth <= depthLimit && found.size <= sizeLimit ? found : this.unknown(top),
      );
    }
    this.recursion--;
    return this.expressions.get(value) ?? this.unknown(value);
  }

  define(value: Value, e: Scev): void {
    this.expressions.set(value, e);
    (this.factsOf(e).values ??= new Set()).add(value);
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
      for (const e of [limit.exact, limit.symbolicMax]) if (e) (this.factsOf(e).loops ??= new Set()).add(loop);
    return counts;
  }

  /** Drops all that was derived from the expressions. The counts of `kept` stay. */
  forget(roots: readonly Scev[], kept?: Loop): void {
    const stale = new Set(roots);
    for (const e of stale) {
      const facts = this.factsOf(e);
      for (const user of facts.users ?? []) stale.add(user);
      for (const value of facts.values ?? []) if (this.expressions.get(value) === e) this.expressions.delete(value);
      for (const loop of facts.loops ?? [])
        if (!kept && this.counts.get(loop) !== unknownCounts) this.counts.delete(loop);
      facts.values = facts.memos = facts.signed = facts.unsigned = facts.multiple = undefined;
    }
  }

  factsOf(e: Scev): Facts {
    return this.facts[e.id];
  }

  memoized<T>(owner: Scev | Loop, key: string, compute: () => T): T {
    const known = 'kind' in owner ? this.factsOf(owner).memos : this.loopMemos.get(owner);
    if (known?.has(key)) return known.get(key) as T;
    const result = compute();
    if ('kind' in owner) (this.factsOf(owner).memos ??= new Map()).set(key, result);
    else this.loopMemos.set(owner, (this.loopMemos.get(owner) ?? new Map<string, unknown>()).set(key, result));
    return result;
  }

  integerType(bits: number): Type {
    return int(bits);
  }

  /** For a pointer type, the integer of its width. */
  constant(type: Type, raw: bigint): Constant {
    const own = type.kind === 'pointer' ? int(type.bits) : type;
    const value = BigInt.asUintN(widthOf(own), raw);
    let ofType = this.constants.get(own.name);
    if (!ofType) this.constants.set(own.name, (ofType = new Map()));
    let e = ofType.get(value);
    if (!e) ofType.set(value, (e = this.make('constant', own, [], value) as Constant));
    return e;
  }

  unknown(value: Value): Scev {
    return (this.nodes[this.numberOf(none, none, none, none, value.id)] ??= this.make(
      'unknown',
      value.type,
      [],
      value,
    ));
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
    return (this.nodes[this.keyOf('unknown', type, [], loop)] ??= this.make('unknown', type, [], value));
  }

  find(kind: Kind, type: Type, operands: readonly Scev[], loop?: Loop): Scev | undefined {
    const key = this.keyOf(kind, type, operands, loop);
    return this.nodes[key];
  }

  /** Makes a node as it stands. The files on each kind of expression see to it that it is canonical. */
  node(kind: Kind, type: Type, operands: readonly Scev[], flags = 0, loop?: Loop): Scev {
    const key = this.keyOf(kind, type, operands, loop);
    let e = this.nodes[key];
    if (!e) {
      // The copy has no room to spare.
      e = this.nodes[key] = this.make(kind, type, operands.slice(), undefined, loop);
      if (loop && !this.recurrences.get(loop)?.push(e)) this.recurrences.set(loop, [e]);
    }
    this.addFlags(e, flags);
    return e;
  }

  addFlags(e: Scev, flags: number): void {
    const all = e.kind === 'addRec' ? e.flags | flags | (flags ? noSelfWrap : 0) : e.flags | (flags & ~noSelfWrap);
    if (all === e.flags) return;
    e.flags = all;
    const facts = this.factsOf(e);
    facts.signed = facts.unsigned = facts.multiple = undefined;
  }

  private make(kind: Kind, type: Type, operands: readonly Scev[], value?: bigint | Value, loop?: Loop): Scev {
    const size = operands.reduce((sum, operand) => sum + operand.size, 1);
    const depth = operands.reduce((most, operand) => Math.max(most, this.factsOf(operand).depth + 1), 0);
    // With the fields of every kind, so that all have one hidden class.
    const e = { kind, id: this.facts.length, type, bits: widthOf(type), operands, size, flags: 0, value, loop } as Scev;
    this.facts.push({
      signed: undefined,
      unsigned: undefined,
      multiple: undefined,
      memos: undefined,
      users: undefined,
      values: undefined,
      loops: undefined,
      depth,
    });
    for (const operand of operands) {
      const facts = this.factsOf(operand);
      if (operand.kind !== 'constant' && !facts.users?.push(e)) facts.users = [e];
    }
    return e;
  }

  private keyOf(kind: Kind, type: Type, operands: readonly Scev[], loop?: Loop): number {
    // Operands past the first two are a list of keys, which ends with the loop.
    let rest = loop ? loop.header.id : none;
    for (let at = operands.length - 1; at >= 2; at--)
      rest = none - 1 - this.numberOf(none, none, none, operands[at].id, rest);
    const first = operands.length > 0 ? operands[0].id : none;
    const second = operands.length > 1 ? operands[1].id : none;
    return this.numberOf(this.symbolOf(kind), this.symbolOf(type.name), first, second, rest);
  }

  private numberOf(a: number, b: number, c: number, d: number, e: number): number {
    const key = this.keys.numberOf(a, b, c, d, e);
    if (key === this.nodes.length) this.nodes.push(undefined);
    return key;
  }

  private symbolOf(name: string): number {
    let symbol = this.symbols.get(name);
    if (symbol === undefined) this.symbols.set(name, (symbol = this.symbols.size));
    return symbol;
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
