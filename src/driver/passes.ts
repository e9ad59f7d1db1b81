/** The passes of a kernel, in the order in which they run. Those in `loop-passes.ts` come between the last two lists. */

import { inferIntegers } from '../js/infer-integers.ts';
import type { Pass } from '../loops/context.ts';
import { closeSums } from '../loops/passes/close-sums.ts';
import { fillGaps } from '../loops/passes/fill-gaps.ts';
import { joinTables } from '../loops/passes/join-tables.ts';
import { jumpAhead } from '../loops/passes/jump-ahead.ts';
import { mergeColdTests } from '../loops/passes/merge-cold-tests.ts';
import { narrowLocals } from '../loops/passes/narrow-locals.ts';
import { peelFirst } from '../loops/passes/peel-first.ts';
import { peelLast } from '../loops/passes/peel-last.ts';
import { planVectors } from '../loops/passes/plan-vectors.ts';
import { reroll } from '../loops/passes/reroll.ts';
import { simplify } from '../loops/passes/simplify.ts';
import { tabulate } from '../loops/passes/tabulate.ts';
import { unroll } from '../loops/passes/unroll.ts';
import { unrollPartly } from '../loops/passes/unroll-partly.ts';
import { optimizeNests } from '../polyhedral/optimize.ts';
import type { SsaFunction } from '../ssa/ir.ts';
import { convertIfs } from '../ssa/passes/convert-ifs.ts';
import { hoistFromHeaders } from '../ssa/passes/hoist-invariants.ts';
import { removeDeadCode } from '../ssa/passes/remove-dead-code.ts';
import { restoreCounters } from '../ssa/passes/restore-counters.ts';
import { simplifyControlFlow } from '../ssa/passes/simplify-control-flow.ts';
import { simplify as simplifyValues } from '../ssa/passes/simplify.ts';

const cleanUp = [simplifyValues, simplifyControlFlow, removeDeadCode];

export const ssaPasses: readonly ((fn: SsaFunction) => void)[] = [
  ...cleanUp,
  inferIntegers,
  ...cleanUp,
  convertIfs,
  ...cleanUp,
  hoistFromHeaders,
  restoreCounters,
];

/** These run once the assertions are discharged and the footprints taken. */
export const planningPasses = (polyhedral: boolean): readonly Pass[] => [
  narrowLocals,
  unroll,
  simplify,
  reroll,
  peelFirst,
  closeSums,
  tabulate,
  jumpAhead,
  ...(polyhedral ? [optimizeNests] : []),
  peelLast,
  joinTables,
  planVectors,
  fillGaps,
];

export const finishingPasses: readonly Pass[] = [unrollPartly, mergeColdTests];
