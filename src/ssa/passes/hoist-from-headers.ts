/**
 * Moves what is invariant in a loop's header to just before the loop. The header runs whenever the loop is entered, so
 * even loads may move, and a bound such as `starts[row + 1]` no longer keeps the loop from being counted.
 */

import { ControlFlow, headerEdges, isDefinedIn } from '../control-flow.ts';
import type { SsaFunction } from '../ir.ts';

export function hoistFromHeaders(fn: SsaFunction): void {
  for (const loop of new ControlFlow(fn).loops.toReversed()) {
    const edges = headerEdges(loop);
    const preheader = edges && loop.header.predecessors[edges.entry];
    if (preheader?.successors.length !== 1) continue;
    const stores = [...loop.blocks].flatMap((block) => block.instructions.filter((it) => it.kind === 'store'));
    let checked = true;
    loop.header.instructions = loop.header.instructions.filter((instruction) => {
      const movable =
        instruction.kind === 'load'
          ? checked && stores.every((store) => store.buffer !== instruction.buffer)
          : instruction.kind === 'operation' || instruction.kind === 'assert';
      if (!movable || instruction.operands.some((operand) => isDefinedIn(operand, loop))) {
        checked &&= instruction.kind !== 'assert';
        return true;
      }
      instruction.block = preheader;
      preheader.instructions.push(instruction);
      return false;
    });
  }
}
