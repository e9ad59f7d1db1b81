/** What -O, -Os and --legalize-hlsl run. */
import { functionFlags, optimizeFunctions } from '../function-passes.ts';
import type { Module, ModulePass, PassOptions } from '../module.ts';
import { eliminateDeadFunctions, eliminateDeadGlobals } from './dead-globals.ts';
import { eliminateDeadMembers } from './dead-members.ts';
import { removeUnusedInterfaceVariables } from './interface.ts';
import { fixInterpolants, fixStorageClasses, markConstantOffsets } from './legalize.ts';
import { privateToLocal } from './private-to-local.ts';
import { eliminateUnreadStores } from './unread-variables.ts';
import { wrapOpKill } from './wrap-kill.ts';

export const inSequence =
  (...passes: ModulePass[]): ModulePass =>
  (module, options) => {
    for (const pass of passes) pass(module, options);
  };

/** Tells whether the passes on functions now have more to work on. */
function exposeVariables(module: Module, options: PassOptions): boolean {
  eliminateDeadFunctions(module, options);
  const removedStores = eliminateUnreadStores(module, options);
  return privateToLocal(module, options) || removedStores;
}

const mostRounds = 3;

/** Inlining leaves private variables with one user, which is worth another round. Most modules need only one. */
function optimizeCode(goal: 'speed' | 'size' | 'legalize'): ModulePass {
  const optimizeEachFunction = optimizeFunctions(goal);
  return (module, options) => {
    exposeVariables(module, options);
    wrapOpKill(module, options);
    let rounds = 0;
    do optimizeEachFunction(module, options);
    while (++rounds < mostRounds && exposeVariables(module, options));
    markConstantOffsets(module);
  };
}

export const optimizeForSpeed = () => inSequence(optimizeCode('speed'), eliminateDeadGlobals);

export function optimizeForSize(): ModulePass {
  const shrink = optimizeCode('size');
  const shrinkStructs: ModulePass = (module, options) => {
    if (eliminateDeadMembers(module, options)) shrink(module, options);
  };
  return inSequence(shrink, eliminateDeadGlobals, shrinkStructs, eliminateDeadGlobals);
}

/** Storage classes are corrected before the code is optimized too, since pointers of different ones do not alias. */
export const legalizeHlsl = () =>
  inSequence(
    wrapOpKill,
    functionFlags.get('--inline-entry-points-exhaustive')!(undefined),
    eliminateDeadFunctions,
    fixStorageClasses,
    optimizeCode('legalize'),
    fixStorageClasses,
    fixInterpolants,
    eliminateDeadGlobals,
    removeUnusedInterfaceVariables,
  );
