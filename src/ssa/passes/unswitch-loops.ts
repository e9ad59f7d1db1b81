/** Moves a branch on an invariant condition out of an innermost loop, by making one loop for each way that it goes. */

import { Budget, Copy, duplicateLoops, innermostLoops } from '../cloning.ts';
import { isDefinedIn, type Loop } from '../control-flow.ts';
import { makeJump, normalizeLoops } from '../edges.ts';
import type { Block, SsaFunction } from '../ir.ts';

const sizeLimit = 100;

const isBranch = (block: Block) => block.successors.length === 2 && !block.cases;

export function unswitchLoops(fn: SsaFunction): void {
  const flow = normalizeLoops(fn);
  const budget = new Budget(fn);
  const changes = new Map<Loop, () => void>();
  for (const { loop, header, preheader, size, location } of innermostLoops(flow)) {
    const branches = [...loop.blocks].filter(isBranch);
    const condition = branches
      .map((block) => block.operands[0])
      .find((value) => value.kind !== 'constant' && value.kind !== 'undef' && !isDefinedIn(value, loop));
    if (!condition || !budget.spend(size, location, 'this loop is not unswitched', sizeLimit)) continue;
    const decided = branches.filter((block) => block.operands[0] === condition);
    // Set at once, as the condition may come from another loop that is about to be duplicated.
    preheader.operands = [condition];
    changes.set(loop, () => {
      const copy = new Copy(fn, loop.blocks);
      preheader.successors = [header, copy.block(header)];
      for (const block of decided) {
        makeJump(block, block.successors[0]);
        makeJump(copy.block(block), copy.block(block).successors[1]);
      }
    });
  }
  duplicateLoops(fn, flow, changes);
}
