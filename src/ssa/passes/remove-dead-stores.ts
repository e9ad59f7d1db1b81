/** Removes a store or write that, on every path, is overwritten or outlived before anything can read it. */

import { Aliases, includesRegion, regionLimit } from '../aliases.ts';
import { controlFlowOf } from '../control-flow.ts';
import { accessesBuffer, retainInstructions, type Instruction, type SsaFunction } from '../ir.ts';

/** The most overwritten addresses that are kept in mind. */
const windowSize = 32;

/** What is known, at some point, about what happens after it. Points share it until it changes. */
interface Future {
  /** Writes that come before any read of their region. */
  readonly overwrites: readonly Instruction[];
  /** The regions that may be read before the function returns, a bit for each. */
  readonly read: bigint;
}

const overwrites = (a: Instruction, b: Instruction) =>
  a.operands[0] === b.operands[0] &&
  a.operands[1].type === b.operands[1].type &&
  (accessesBuffer(a) && a.buffer) === (accessesBuffer(b) && b.buffer);

const atReturn: Future = { overwrites: [], read: 0n };
const unknown: Future = { overwrites: [], read: BigInt.asUintN(regionLimit, -1n) };

export function removeDeadStores(fn: SsaFunction): void {
  const flow = controlFlowOf(fn);
  const aliases = new Aliases(fn, flow);
  // Nothing is known across a back edge, where one value may name another address.
  const futures = flow.order.map(() => unknown);
  const dead = new Uint8Array(fn.valueCount);
  const isLive = (it: Instruction) => !dead[it.id];
  for (let position = flow.order.length - 1; position >= 0; position--) {
    const block = flow.order[position];
    let future: Future | undefined;
    for (const next of block.successors) future = meet(future, futures[flow.position(next)]);
    future ??= atReturn;
    for (let at = block.instructions.length - 1; at >= 0; at--) {
      const it = block.instructions[at];
      if (isDeadStore(it, future, aliases)) dead[it.id] = 1;
      else future = stepBack(future, it, aliases);
    }
    retainInstructions(block, isLive);
    futures[position] = future;
  }
}

function meet(a: Future | undefined, b: Future): Future {
  if (!a || a === b) return b;
  const both = a.overwrites.filter((it) => b.overwrites.some((other) => overwrites(other, it)));
  return { overwrites: both, read: a.read | b.read };
}

function isDeadStore(it: Instruction, future: Future, aliases: Aliases): boolean {
  if (it.kind !== 'store' && it.kind !== 'write') return false;
  const isPrivate = it.kind === 'write' && aliases.privateVariable(it.operands[0]) !== undefined;
  if (isPrivate && !includesRegion(future.read, aliases.regionOf(it))) return true;
  return future.overwrites.some((later) => overwrites(later, it));
}

/** The future before an instruction that stays. */
function stepBack(future: Future, it: Instruction, aliases: Aliases): Future {
  if (it.kind === 'store' || it.kind === 'write')
    return { overwrites: future.overwrites.slice(1 - windowSize).concat([it]), read: future.read };
  const read = aliases.reads(it);
  if (read === 0n) return future;
  const unread = future.overwrites.filter((later) => !includesRegion(read, aliases.regionOf(later)));
  return { overwrites: unread, read: future.read | read };
}
