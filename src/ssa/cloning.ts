/** The one way in which code is duplicated: copies of blocks, and of loops whose values are used after them. */

import { remark, type Location } from '../core/diagnostics.ts';
import { bool, pointerTo } from '../core/types.ts';
import type { Variable } from './aliases.ts';
import type { ControlFlow, Loop } from './control-flow.ts';
import { mendRecords, rewriteInstructions } from './debug-records.ts';
import { redirect } from './edges.ts';
import { isInstruction, makeInstruction, withValue } from './ir.ts';
import type { Block, DebugRecord, Instruction, Literal, SsaFunction, Value } from './ir.ts';
import { promoteVariables } from './passes/construct-ssa.ts';
import { addTo, IdMap } from './tables.ts';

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
      const duplicate = <T extends Instruction>(it: T): T => {
        const copy = makeInstruction(fn, block, it.location, it, it.type, it.operands, it.range);
        copy.licences = it.licences;
        copy.records = it.records;
        copy.replacement = it.replacement;
        values.set(it, copy);
        return copy;
      };
      block.operands = original.operands;
      block.cases = original.cases?.slice();
      block.loopLocation = original.loopLocation;
      block.records = original.records;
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
        location: header.loopLocation ?? header.location,
      };
    });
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
export function duplicateLoops(fn: SsaFunction, flow: ControlFlow, changes: ReadonlyMap<Loop, () => void>): void {
  if (changes.size === 0) return;
  const variables = demoteEscapes(fn, flow, changes);
  for (const change of changes.values()) change();
  promoteVariables(fn, variables, true);
  mendRecords(fn);
}

function demoteEscapes(fn: SsaFunction, flow: ControlFlow, loops: ReadonlyMap<Loop, unknown>): Variable[] {
  const [entry] = fn.blocks;
  const homes = new IdMap<Block, Loop>(fn.blockCount);
  for (const loop of loops.keys()) for (const block of loop.blocks) homes.set(block, loop);
  const variables: Variable[] = [];
  const variableOf = new IdMap<Instruction, Variable>(fn.valueCount);
  const readsBefore = new IdMap<Instruction, Instruction[]>(fn.valueCount);
  const readsAtEnd = new IdMap<Block, Instruction[]>(fn.blockCount);
  const touched = new Set<Block>();
  const declare = (value: Instruction): Variable => {
    const action = { kind: 'variable', name: value.kind === 'phi' ? value.name : 'exit', held: value.type } as const;
    const variable = makeInstruction(fn, entry, value.location, action, pointerTo(value.type), []);
    variableOf.set(value, variable);
    variables.push(variable);
    return variable;
  };
  /** The use is in `block`: by `user`, or else at its end. */
  const reroute = (operands: Value[], at: number, block: Block, user?: Instruction): void => {
    const value = operands[at];
    if (!isInstruction(value) || value.block === block) return;
    const home = homes.get(value.block);
    if (!home || home === homes.get(block)) return;
    const variable = variableOf.get(value) ?? declare(value);
    const read = makeInstruction(fn, block, (user ?? block).location, { kind: 'read' }, value.type, [variable]);
    if (user) addTo(readsBefore, user, read);
    else addTo(readsAtEnd, block, read);
    touched.add(block).add(value.block);
    operands[at] = read;
  };
  for (const block of flow.order) {
    for (const { operands } of block.phis)
      for (let at = 0; at < operands.length; at++) reroute(operands, at, block.predecessors[at]);
    for (const it of block.instructions)
      for (let at = 0; at < it.operands.length; at++) reroute(it.operands, at, block, it);
    for (let at = 0; at < block.operands.length; at++) reroute(block.operands, at, block);
  }
  const addWrite = (value: Instruction, list: Instruction[]): void => {
    const variable = variableOf.get(value);
    if (variable)
      list.push(makeInstruction(fn, value.block, value.location, { kind: 'write' }, bool, [variable, value]));
  };
  const surround = (it: Instruction, list: Instruction[]): void => {
    readsBefore.get(it)?.forEach((read) => list.push(read));
    list.push(it);
    addWrite(it, list);
  };
  for (const block of touched) {
    rewriteInstructions(block, surround);
    const writes: Instruction[] = [];
    for (const phi of block.phis) addWrite(phi, writes);
    block.instructions = writes.concat(block.instructions, readsAtEnd.get(block) ?? []);
  }
  entry.instructions = [...variables, ...entry.instructions];
  return variables;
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
