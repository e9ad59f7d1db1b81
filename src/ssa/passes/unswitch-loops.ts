/** Moves a branch on an invariant condition out of an innermost loop, by making one loop for each way that it goes. */

import { Budget, Copy, duplicateLoops, innermostLoops, separateMerge, type SimpleLoop } from '../cloning.ts';
import { isDefinedIn } from '../control-flow.ts';
import { makeJump, nestingOf, normalizeLoops } from '../edges.ts';
import type { Block, SsaFunction } from '../ir.ts';
import { isConvergent } from '../structure.ts';

const sizeLimit = 100;

const isBranch = (block: Block) => block.successors.length === 2 && !block.cases;

export function unswitchLoops(fn: SsaFunction): void {
  const flow = normalizeLoops(fn);
  const budget = new Budget(fn);
  const changes = new Map<SimpleLoop, () => void>();
  const nesting = nestingOf(fn, flow);
  const mayFold = (block: Block) => !nesting || block.successors.every((next) => nesting.mayFold(block, next));
  for (const it of innermostLoops(fn, flow)) {
    const { loop, body, header, preheader, size, location } = it;
    // Invocations that disagree on the condition would no longer run the loop together.
    if (nesting && [...body].some((block) => block.instructions.some(isConvergent))) continue;
    const branches = [...loop.blocks].filter((block) => isBranch(block) && mayFold(block));
    const condition = branches
      .map((block) => block.operands[0])
      .find((value) => value.kind !== 'constant' && value.kind !== 'undef' && !isDefinedIn(value, loop));
    if (!condition || !budget.spend(size, location, 'this loop is not unswitched', sizeLimit)) continue;
    const decided = branches.filter((block) => block.operands[0] === condition);
    // Set at once, as the condition may come from another loop that is about to be duplicated.
    preheader.operands = [condition];
    changes.set(it, () => {
      const copy = new Copy(fn, body);
      preheader.successors = [header, copy.block(header)];
      if (header.construct) {
        preheader.construct = { merge: header.construct.merge, control: [0] };
        separateMerge(fn, copy.block(header), new Set([...body].map((block) => copy.block(block))));
        separateMerge(fn, header, body);
      }
      for (const block of decided) {
        makeJump(block, block.successors[0]);
        makeJump(copy.block(block), copy.block(block).successors[1]);
      }
    });
  }
  duplicateLoops(fn, flow, changes);
}
