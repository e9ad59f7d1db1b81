/** Every SSA pass, in the order for code that stays in SSA form. Kernels have a shorter list of their own. */

import type { Remark } from '../core/diagnostics.ts';
import type { SsaFunction } from './ir.ts';
import { bypassEmptyBlocks } from './passes/bypass-empty-blocks.ts';
import { constructSsa } from './passes/construct-ssa.ts';
import { convertIfs } from './passes/convert-ifs.ts';
import { hoistInvariants } from './passes/hoist-invariants.ts';
import { inlineCalls } from './passes/inline-calls.ts';
import { peelLoops } from './passes/peel-loops.ts';
import { propagateConstants } from './passes/propagate-constants.ts';
import { removeDeadBranches } from './passes/remove-dead-branches.ts';
import { removeDeadCode } from './passes/remove-dead-code.ts';
import { removeDeadStores } from './passes/remove-dead-stores.ts';
import { simplifyControlFlow } from './passes/simplify-control-flow.ts';
import { simplify } from './passes/simplify.ts';
import { splitAggregates } from './passes/split-aggregates.ts';
import { unrollLoops } from './passes/unroll-loops.ts';
import { unswitchLoops } from './passes/unswitch-loops.ts';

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

/** For a function with `isStructured`. */
export function optimizeStructured(fn: SsaFunction, goal: Goal): void {
  for (const pass of [...promote, simplify, ...(goal === 'legalize' ? [] : [removeDeadStores]), removeDeadCode])
    pass(fn);
}
