/** Removes a store or write that, on every path, is overwritten or outlived before anything can read it. */

import { Aliases, includesRegion } from '../aliases.ts';
import { ControlFlow } from '../control-flow.ts';
import { retainInstructions, type Block, type Instruction, type SsaFunction } from '../ir.ts';

/** The most overwritten addresses that are kept in mind. */
const windowSize = 32;

/** What is known, at some point, about what happens after it. */
interface Future {
  /** Writes that come before any read of their region. */
  overwrites: Instruction[];
  /** The regions that may be read before the function returns, a bit for each. */
  read: bigint;
}

const overwrites = (a: Instruction, b: Instruction) =>
  a.operands[0] === b.operands[0] &&
  a.operands[1].type === b.operands[1].type &&
  ('buffer' in a && a.buffer) === ('buffer' in b && b.buffer);

export function removeDeadStores(fn: SsaFunction): void {
  const flow = new ControlFlow(fn);
  const aliases = new Aliases(flow);
  const futures = new Map<Block, Future>();
  for (const block of flow.order.toReversed()) {
    // Nothing is known across a back edge, where one value may name another address.
    const after = block.successors.map((next) => futures.get(next) ?? { overwrites: [], read: -1n });
    const future: Future = {
      overwrites: (after[0]?.overwrites ?? []).filter((it) =>
        after.every((next) => next.overwrites.some((other) => overwrites(other, it))),
      ),
      read: after.reduce((regions, next) => regions | next.read, 0n),
    };
    const dead = new Set(block.instructions.toReversed().filter((it) => stepBack(future, it, aliases)));
    retainInstructions(block, (it) => !dead.has(it));
    futures.set(block, future);
  }
}

/** Moves the future to before the instruction, and tells whether that is a dead store. */
function stepBack(future: Future, it: Instruction, aliases: Aliases): boolean {
  if (it.kind === 'store' || it.kind === 'write') {
    const isPrivate = it.kind === 'write' && aliases.privateVariable(it.operands[0]) !== undefined;
    if (isPrivate && !includesRegion(future.read, aliases.regionOf(it))) return true;
    if (future.overwrites.some((later) => overwrites(later, it))) return true;
    if (future.overwrites.push(it) > windowSize) future.overwrites.shift();
    return false;
  }
  const read = aliases.reads(it);
  future.read |= read;
  if (read) future.overwrites = future.overwrites.filter((later) => !includesRegion(read, aliases.regionOf(later)));
  return false;
}
