/** Every SSA pass, in the order for code that stays in SSA form. Kernels have a shorter list of their own. */

import type { Remark } from '../core/diagnostics.ts';
import { sizeOf } from './cloning.ts';
import type { SsaFunction } from './ir.ts';
import { bypassEmptyBlocks } from './passes/bypass-empty-blocks.ts';
import { combineAccesses } from './passes/combine-accesses.ts';
import { constructSsa } from './passes/construct-ssa.ts';
import { convertAccessChains } from './passes/convert-access-chains.ts';
import { convertIfs } from './passes/convert-ifs.ts';
import { foldIntoPhis } from './passes/fold-into-phis.ts';
import { hoistInvariants } from './passes/hoist-invariants.ts';
import { inlineCalls } from './passes/inline-calls.ts';
import { mergeArms } from './passes/merge-arms.ts';
import { peelLoops } from './passes/peel-loops.ts';
import { propagateConstants } from './passes/propagate-constants.ts';
import { propagateCopies } from './passes/propagate-copies.ts';
import { removeDeadBranches } from './passes/remove-dead-branches.ts';
import { removeDeadCode } from './passes/remove-dead-code.ts';
import { removeDeadLanes } from './passes/remove-dead-lanes.ts';
import { removeDeadStores } from './passes/remove-dead-stores.ts';
import { narrowReads, narrowWrites, widenAccesses } from './passes/resize-reads.ts';
import { simplifyControlFlow } from './passes/simplify-control-flow.ts';
import { simplify, simplifyAndShare } from './passes/simplify.ts';
import { splitAggregates } from './passes/split-aggregates.ts';
import { unrollLoops } from './passes/unroll-loops.ts';
import { unswitchLoops } from './passes/unswitch-loops.ts';
import { vectorizeLanes } from './passes/vectorize-lanes.ts';
import { variablesOf } from './uses.ts';

const promote = [splitAggregates, constructSsa];
const cleanUp = [propagateConstants, simplify, removeDeadBranches, simplifyControlFlow];

export const optimizingPasses: readonly ((fn: SsaFunction) => void)[] = [
  inlineCalls,
  ...promote,
  ...cleanUp,
  hoistInvariants,
  unswitchLoops,
  peelLoops,
  unrollLoops,
  ...cleanUp,
  // Unrolling makes indexes constant.
  ...promote,
  convertIfs,
  removeDeadStores,
  bypassEmptyBlocks,
  ...cleanUp,
];

/** Runs them all. The remarks tell where a limit kept a call from being inlined, or a loop from being copied. */
export function optimize(fn: SsaFunction): Remark[] {
  for (const pass of optimizingPasses) pass(fn);
  return fn.remarks.splice(0);
}

export type Goal = 'speed' | 'size' | 'legalize';

type Pass = (fn: SsaFunction) => unknown;

const promoteAll: Pass[] = [splitAggregates, convertAccessChains, constructSsa];
/** A shader's loops have to end, so one that does nothing can go. */
const removeDead: Pass = (fn) => removeDeadBranches(fn, { loopsEnd: true });
const fold: Pass[] = [propagateConstants, combineAccesses, simplify, removeDead, simplifyControlFlow];
const hasLocals = (fn: SsaFunction) => variablesOf(fn.blocks).length > 0;

/** The most times that a list is run again because it made the function smaller, or unrolled one more level of a nest. */
const roundLimit = 6;

/** The instructions that inlining may add. Past that, calls stay, since a few nested ones can double the code at each level. */
const inliningGrowth = 2_000_000;

/** For a function with `isStructured`. It inlines every call that it may. */
export function optimizeStructured(fn: SsaFunction, goal: Goal): void {
  const run = (...passes: Pass[]) => passes.forEach((pass) => pass(fn));
  const hasBranches = () => fn.blocks.length > 1;
  inlineCalls(fn, { sizeLimit: Infinity, growth: inliningGrowth });
  run(...promoteAll, ...fold);
  for (let round = 0; round < roundLimit; round++) {
    const locals = variablesOf(fn.blocks).length;
    if (hasLocals(fn)) run(propagateCopies, ...promoteAll);
    const hasUnrolled = hasBranches() && unrollLoops(fn, { only: goal === 'legalize' ? 'asked' : 'smaller' });
    if (!hasUnrolled && variablesOf(fn.blocks).length === locals) break;
    run(...fold);
  }
  if (goal === 'legalize') return run(removeDeadLanes, ...fold);
  const flatten: Pass = () => convertIfs(fn, { limit: goal === 'size' ? 24 : 12 });
  run(widenAccesses, simplify);
  for (let round = 0, before = Infinity; round < roundLimit && sizeOf(fn.blocks) < before; round++) {
    before = sizeOf(fn.blocks);
    run(removeDeadStores, removeDeadLanes, vectorizeLanes);
    if (hasBranches()) run(foldIntoPhis, mergeArms, removeDeadCode, flatten, bypassEmptyBlocks);
    run(simplifyAndShare, removeDead, simplifyControlFlow);
  }
  run(narrowWrites, removeDeadCode, () => narrowReads(fn, { share: 0 }), removeDeadCode);
}
