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
const tidy: Pass[] = [removeDead, simplifyControlFlow];

/** The most times that a list is run again because it made the function smaller, or unrolled one more level of a nest. */
const roundLimit = 6;

/** The share of its instructions that a function has to lose in a round, for another to be worth its time. */
const leastGain = 0.01;

/** The instructions that inlining may add. Past that, calls stay, since a few nested ones can double the code at each level. */
const inliningGrowth = 2_000_000;

function run(fn: SsaFunction, ...passes: Pass[]): void {
  for (const pass of passes) pass(fn);
}

/** For a function with `isStructured`. It inlines every call that it may. */
export function optimizeStructured(fn: SsaFunction, goal: Goal): void {
  const isLegalizing = goal === 'legalize';
  const fold = [propagateConstants, combineAccesses, ...(isLegalizing ? [] : [widenAccesses]), simplify, ...tidy];
  inlineCalls(fn, { sizeLimit: Infinity, growth: inliningGrowth });
  run(fn, ...promoteAll, ...fold);
  // Folding and unrolling make indexes constant, and so more locals can be promoted.
  for (let round = 0; round < roundLimit; round++) {
    const locals = variablesOf(fn.blocks);
    if (locals.length > 0) run(fn, propagateCopies, ...promoteAll);
    const hasUnrolled = fn.blocks.length > 1 && unrollLoops(fn, { only: isLegalizing ? 'asked' : 'smaller' });
    const remaining = new Set(variablesOf(fn.blocks));
    if (!hasUnrolled && locals.every((it) => remaining.has(it))) break;
    run(fn, ...fold);
  }
  if (isLegalizing) run(fn, removeDeadLanes, ...fold);
  else shrink(fn, goal === 'size' ? 24 : 12);
}

/** `limit` is the most instructions of an arm that is flattened. */
function shrink(fn: SsaFunction, limit: number): void {
  const flatten: Pass = () => convertIfs(fn, { limit });
  for (let round = 0; round < roundLimit; round++) {
    const [size, values, hasBranches] = [sizeOf(fn.blocks), fn.valueCount, fn.blocks.length > 1];
    run(fn, removeDeadStores, removeDeadLanes, vectorizeLanes);
    if (hasBranches) run(fn, foldIntoPhis, mergeArms, removeDeadCode, flatten, bypassEmptyBlocks);
    const hasChanged = sizeOf(fn.blocks) !== size || fn.valueCount !== values;
    if (!hasChanged && (round > 0 || !hasBranches)) break;
    run(fn, simplifyAndShare, ...tidy);
    if (sizeOf(fn.blocks) > (1 - leastGain) * size) break;
  }
  run(fn, narrowWrites, removeDeadCode, () => narrowReads(fn, { share: 0 }), removeDeadCode);
}
