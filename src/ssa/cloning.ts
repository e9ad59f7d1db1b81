/** The one way in which code is duplicated: copies of blocks, and of loops whose values are used after them. */

import { bool, pointerTo } from '../core/types.ts';
import type { Variable } from './aliases.ts';

import type { ControlFlow, Loop } from './control-flow.ts';
import { mendRecords } from './debug-records.ts';
import { redirect } from './edges.ts';
import { isInstruction, makeInstruction, rewriteInstructions } from './ir.ts';
import type { Block, DebugRecord, Instruction, Literal, SsaFunction, Value } from './ir.ts';
import { promoteVariables } from './passes/construct-ssa.ts';

export const sizeOf = (blocks: Iterable<Block>): number =>
  [...blocks].reduce((size, block) => size + block.phis.length + block.instructions.length + 1, 0);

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
      const duplicate = <T extends Instruction>(it: T): T => {
        // Not a spread, for the reason that `makeInstruction` gives.
        const copy = Object.assign({}, it, { id: fn.freshId(), block });
        values.set(it, copy);
        return copy;
      };
      Object.assign(block, original, { id: block.id });
      block.phis = original.phis.map(duplicate);
      block.instructions = original.instructions.map(duplicate);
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
    const made = new Map<Literal, Literal>();
    const stack = [whole];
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
    const follow = (record: DebugRecord) => ({
      ...record,
      value: record.value && (this.values.get(record.value) ?? record.value),
    });
    for (const user of [...block.phis, ...block.instructions, block]) {
      user.operands = user.operands.map((operand) => this.value(operand));
      user.records &&= user.records.map(follow);
    }
    block.cases &&= [...block.cases];
    block.predecessors = original.predecessors.map((from) => this.block(from));
    block.successors = original.successors.map((next) => this.block(next));
    for (const exit of original.successors.filter((next) => !this.blocks.has(next))) {
      const at = exit.phis.length > 0 ? exit.predecessors.indexOf(original) : -1;
      for (const phi of exit.phis) phi.operands.push(this.value(phi.operands[at]));
      exit.predecessors.push(block);
    }
  }
}

/** A loop with a preheader and one latch. */
export interface SimpleLoop {
  readonly loop: Loop;
  readonly header: Block;
  readonly preheader: Block;
  readonly latch: Block;
  /** The places of those two among the header's predecessors. */
  readonly entry: number;
  readonly back: number;
  readonly size: number;
}

/** The innermost loops of a function that `normalizeLoops` has seen. They share no block. */
export function innermostLoops(flow: ControlFlow): SimpleLoop[] {
  const outer = new Set(flow.loops.map((loop) => loop.parent));
  return flow.loops
    .filter((loop) => !outer.has(loop))
    .map((loop) => {
      const {
        header,
        latches: [latch],
      } = loop;
      const back = header.predecessors.indexOf(latch);
      return {
        loop,
        header,
        preheader: header.predecessors[1 - back],
        latch,
        entry: 1 - back,
        back,
        size: sizeOf(loop.blocks),
      };
    });
}

/** Bounds the growth of a function in one pass: it may double, and a small one may gain `least` instructions. */
export class Budget {
  private left: number;

  constructor(fn: SsaFunction, least = 2000) {
    this.left = Math.max(least, sizeOf(fn.blocks));
  }

  spend(size: number): boolean {
    if (size > this.left) return false;
    this.left -= size;
    return true;
  }
}

/**
 * Runs a change that duplicates each of these innermost loops. Meanwhile the values that leave a loop pass through
 * variables, so that SSA construction then joins their copies, for all the loops at once.
 */
export function duplicateLoops(fn: SsaFunction, flow: ControlFlow, changes: ReadonlyMap<Loop, () => void>): void {
  if (changes.size === 0) return;
  const variables = demoteEscapes(fn, flow, changes);
  for (const change of changes.values()) change();
  promoteVariables(fn, variables, true);
  mendRecords(fn);
}

function demoteEscapes(fn: SsaFunction, flow: ControlFlow, loops: ReadonlyMap<Loop, unknown>): Variable[] {
  const variables = new Map<Instruction, Variable>();
  const [entry] = fn.blocks;
  const reads = new Map<Instruction | Block, Instruction[]>();
  const reroute = (value: Value, position: Instruction | Block): Value => {
    const block = 'kind' in position ? position.block : position;
    const loop = isInstruction(value) ? flow.loopOf(value.block) : undefined;
    if (!isInstruction(value) || !loop || !loops.has(loop) || loop.blocks.has(block)) return value;
    const name = value.kind === 'phi' ? value.name : 'exit';
    const variable =
      variables.get(value) ??
      makeInstruction(
        fn,
        entry,
        value.location,
        { kind: 'variable', name, held: value.type },
        pointerTo(value.type),
        [],
      );
    variables.set(value, variable);
    const read = makeInstruction(fn, block, position.location, { kind: 'read' }, value.type, [variable]);
    if (!reads.get(position)?.push(read)) reads.set(position, [read]);
    return read;
  };
  for (const block of flow.order) {
    for (const phi of block.phis) phi.operands = phi.operands.map((it, at) => reroute(it, block.predecessors[at]));
    for (const user of [...block.instructions, block]) user.operands = user.operands.map((it) => reroute(it, user));
  }
  const writeOf = (value: Instruction): Instruction[] => {
    const variable = variables.get(value);
    return variable
      ? [makeInstruction(fn, value.block, value.location, { kind: 'write' }, bool, [variable, value])]
      : [];
  };
  for (const block of flow.order) {
    rewriteInstructions(block, (it) => [...(reads.get(it) ?? []), it, ...writeOf(it)]);
    block.instructions = [...block.phis.flatMap(writeOf), ...block.instructions, ...(reads.get(block) ?? [])];
  }
  entry.instructions = [...variables.values(), ...entry.instructions];
  return [...variables.values()];
}

/** Runs the first `count` iterations in copies before the loop. */
export function peel(fn: SsaFunction, { loop, header, latch, entry, back }: SimpleLoop, count: number): Copy[] {
  return Array.from({ length: count }, () => {
    const copy = new Copy(fn, loop.blocks);
    redirect(header.predecessors[entry], header, copy.block(header));
    redirect(copy.block(latch), copy.block(header), header);
    header.predecessors[entry] = copy.block(latch);
    for (const { operands } of header.phis) operands[entry] = copy.value(operands[back]);
    return copy;
  });
}
