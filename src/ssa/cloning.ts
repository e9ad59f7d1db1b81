/** The one way in which code is duplicated: copies of blocks, and of loops whose values are used after them. */

import { remark, type Location } from '../core/diagnostics.ts';
import type { ControlFlow, Loop } from './control-flow.ts';
import { mendRecords } from './debug-records.ts';
import { gatherEdges, nestingOf, redirect } from './edges.ts';
import { demoteEscapes } from './escapes.ts';
import { duplicate, isInstruction, withValue } from './ir.ts';
import type { Block, DebugRecord, Instruction, Literal, SsaFunction, Value } from './ir.ts';
import { promoteVariables } from './passes/construct-ssa.ts';
import { unreachedBlock, type Nesting } from './structure.ts';
import { IdMap } from './tables.ts';

export function sizeOf(blocks: Iterable<Block>): number {
  let size = 0;
  for (const block of blocks) size += block.phis.length + block.instructions.length + 1;
  return size;
}

/**
 * A copy of some blocks, in `fn`. An edge that leaves them is copied with its phi operands. An edge that enters them is
 * listed among the copy's predecessors, and the caller has to make it real.
 */
export class Copy {
  private readonly fn: SsaFunction;
  private readonly blocks = new Map<Block, Block>();
  private readonly values: Map<Value, Value>;

  /** `values` gives what stands for values from outside the blocks, where that is not the value itself. */
  constructor(fn: SsaFunction, originals: Iterable<Block>, values = new Map<Value, Value>()) {
    this.fn = fn;
    this.values = values;
    for (const original of originals) {
      const block = fn.addBlock(original.location);
      const copyOf = <T extends Instruction>(it: T): T => {
        const copy = duplicate(fn, block, it, it.operands);
        copy.records = it.records;
        copy.replacement = it.replacement;
        values.set(it, copy);
        return copy;
      };
      block.operands = original.operands;
      block.cases = original.cases?.slice();
      block.loopLocation = original.loopLocation;
      block.records = original.records;
      block.ending = original.ending;
      block.phis = original.phis.map(copyOf);
      block.instructions = original.instructions.map(copyOf);
      this.blocks.set(original, block);
    }
    for (const [original, block] of this.blocks) this.connect(original, block);
  }

  block(original: Block): Block {
    return this.blocks.get(original) ?? original;
  }

  value(original: Value): Value {
    const known = this.values.get(original);
    return known ?? (isInstruction(original) || original.kind === 'parameter' ? original : this.literal(original));
  }

  /** Constants belong to a function, and the blocks may come from another. */
  private literal(whole: Literal): Literal {
    const { fn } = this;
    if (whole.kind === 'constant') return fn.constant(whole.type, whole.value);
    const made = new Map<Literal, Literal>();
    const stack: Literal[] = [whole];
    for (let top = stack.pop(); top; top = stack.pop()) {
      if (top.kind === 'constant') made.set(top, fn.constant(top.type, top.value));
      else if (top.kind !== 'composite') made.set(top, fn[top.kind](top.type));
      else {
        const missing = top.members.filter((member) => !made.has(member));
        if (missing.length === 0)
          made.set(
            top,
            fn.composite(
              top.type,
              top.members.flatMap((member) => made.get(member) ?? []),
            ),
          );
        else for (const next of [top, ...missing]) stack.push(next);
      }
    }
    const copy = made.get(whole) ?? whole;
    this.values.set(whole, copy);
    return copy;
  }

  private connect(original: Block, block: Block): void {
    // A record must not make a constant, since that would change the numbers of later values.
    const follow = (record: DebugRecord) =>
      withValue(record, record.value && (this.values.get(record.value) ?? record.value));
    const value = (operand: Value) => this.value(operand);
    const update = (user: Instruction | Block) => {
      user.operands = user.operands.map(value);
      user.records &&= user.records.map(follow);
    };
    block.phis.forEach(update);
    block.instructions.forEach(update);
    update(block);
    block.predecessors = original.predecessors.map((from) => this.block(from));
    block.successors = original.successors.map((next) => this.block(next));
    if (original.construct) {
      const { merge, continuation, control } = original.construct;
      const named = (it: Block) => (it.predecessors.length > 0 ? this.block(it) : unreachedBlock(this.fn, block));
      block.construct = { merge: named(merge), continuation: continuation && named(continuation), control };
    }
    for (const exit of original.successors) {
      if (this.blocks.has(exit)) continue;
      const at = exit.phis.length > 0 ? exit.predecessors.indexOf(original) : -1;
      for (const phi of exit.phis) phi.operands.push(this.value(phi.operands[at]));
      exit.predecessors.push(block);
    }
  }
}

/** A loop with a preheader and one latch. */
export interface SimpleLoop {
  readonly loop: Loop;
  /** What a copy of it takes: in a structured function also the blocks on the way to a break or a return. */
  readonly body: ReadonlySet<Block>;
  readonly header: Block;
  readonly preheader: Block;
  readonly latch: Block;
  /** The places of those two among the header's predecessors. */
  readonly entry: number;
  readonly back: number;
  readonly size: number;
  readonly location: Location;
}

/** The innermost loops of a function that `normalizeLoops` has seen. They share no block. */
export function innermostLoops(fn: SsaFunction, flow: ControlFlow): SimpleLoop[] {
  const nesting = nestingOf(fn, flow);
  const outer = new Set(flow.loops.map((loop) => loop.parent));
  const bodies = nesting && innermostBodies(flow, nesting);
  return flow.loops.flatMap((loop) => {
    const body = bodies ? bodies.get(loop.header) : outer.has(loop) ? undefined : loop.blocks;
    if (!body) return [];
    const { header } = loop;
    const [latch] = loop.latches;
    const back = header.predecessors.indexOf(latch);
    const [preheader, location] = [header.predecessors[1 - back], header.loopLocation ?? header.location];
    return { loop, body, header, preheader, latch, entry: 1 - back, back, size: sizeOf(body), location };
  });
}

/** By header, the blocks of each loop construct that holds no other that repeats, and whose merge is reached. */
function innermostBodies(flow: ControlFlow, nesting: Nesting): Map<Block, Set<Block>> {
  const bodies = new Map<Block, Set<Block>>();
  /** For each loop header, the innermost one at or around it that repeats. */
  const repeating = new Map<Block | undefined, Block | undefined>();
  for (const block of flow.order) {
    const around = repeating.get(nesting.scopeOf(block).loop);
    const repeats = flow.loopHeadedBy(block) !== undefined;
    const { construct } = block;
    if (construct?.continuation) repeating.set(block, repeats ? block : around);
    if (around && repeats) bodies.delete(around);
    else if (around) bodies.get(around)?.add(block);
    if (repeats && construct && flow.isReachable(construct.merge) && !nesting.isRigid(block))
      bodies.set(block, new Set([block]));
  }
  return bodies;
}

/** Bounds the growth of a function in one pass: it may double, and a small one may gain `least` instructions. */
export class Budget {
  private readonly fn: SsaFunction;
  private left: number;

  constructor(fn: SsaFunction, least = 2000) {
    this.fn = fn;
    this.left = Math.max(least, sizeOf(fn.blocks));
  }

  /** If the size is past `limit` or more than is left, a remark says so. `refusal` opens it. */
  spend(size: number, at: Location, refusal: string, limit = Infinity): boolean {
    if (size > limit)
      return this.refuse(at, `${refusal}: that would copy ${size} instructions, and the limit is ${limit}`);
    if (size > this.left) return this.refuse(at, `${refusal}: the function has grown as much as one pass may make it`);
    this.left -= size;
    return true;
  }

  refuse(at: Location, message: string): false {
    this.fn.remarks.push(remark('declined', at, message));
    return false;
  }
}

/**
 * Runs a change that duplicates each of these innermost loops. Meanwhile the values that leave a loop pass through
 * variables, so that SSA construction then joins their copies, for all the loops at once.
 */
export function duplicateLoops(fn: SsaFunction, flow: ControlFlow, changes: ReadonlyMap<SimpleLoop, () => void>): void {
  if (changes.size === 0) return;
  const homes = new IdMap<Block, SimpleLoop>(fn.blockCount);
  for (const loop of changes.keys()) for (const block of loop.body) homes.set(block, loop);
  const variables = demoteEscapes(fn, flow, (value, block) => {
    const home = homes.get(value.block);
    return home !== undefined && home !== homes.get(block);
  });
  for (const change of changes.values()) change();
  promoteVariables(fn, variables, true);
  mendRecords(fn);
}

/** Gives a structured loop a merge of its own, before the one that it now shares with its copies. */
export function separateMerge(fn: SsaFunction, { construct }: Block, body: ReadonlySet<Block>): void {
  if (construct) construct.merge = gatherEdges(fn, construct.merge, (from) => body.has(from));
}

/** A peeled iteration is a switch that each `continue` breaks out of, which one inside another switch could not. */
export function canPeel(nesting: Nesting | undefined, { header }: SimpleLoop): boolean {
  const continuation = header.construct?.continuation;
  if (!nesting || !continuation || continuation === header) return true;
  return continuation.predecessors.every(
    (from) =>
      from === header ||
      nesting.scopeOf(from).breakable === header ||
      nesting.scopeOf(from).loop === continuation ||
      from === continuation,
  );
}

/** Runs the first `count` iterations in copies before the loop. */
export function peel(fn: SsaFunction, { body, header, latch, entry, back }: SimpleLoop, count: number): Copy[] {
  const { construct } = header;
  /** Puts a new block on the edge that enters `next`. */
  const precede = (next: Block): Block => {
    const block = fn.addBlock(header.location);
    const from = next.predecessors[entry];
    redirect(from, next, block);
    [block.predecessors, block.successors, next.predecessors[entry]] = [[from], [next], block];
    return block;
  };
  // The copies break out of a loop that runs once.
  if (construct)
    precede(header).construct = { merge: construct.merge, continuation: unreachedBlock(fn, header), control: [0] };
  const copies = Array.from({ length: count }, () => {
    const copy = new Copy(fn, body);
    const first = copy.block(header);
    redirect(header.predecessors[entry], header, first);
    redirect(copy.block(latch), first, header);
    header.predecessors[entry] = copy.block(latch);
    for (const { operands } of header.phis) operands[entry] = copy.value(operands[back]);
    const continuation = first.construct?.continuation;
    first.construct = undefined;
    if (continuation && continuation !== first) precede(first).construct = { merge: continuation, control: [0] };
    return copy;
  });
  separateMerge(fn, header, body);
  return copies;
}
