/** The passes, in the order in which they run. */

import { inferIntegers } from '../js/infer-integers.ts';
import type { Pass } from '../loops/context.ts';
import { carryStores } from '../loops/passes/carry-stores.ts';
import { expandFastMath } from '../loops/passes/expand-fast-math.ts';
import { fillGaps } from '../loops/passes/fill-gaps.ts';
import { hoistAccesses } from '../loops/passes/hoist-accesses.ts';
import { parallelize } from '../loops/passes/parallelize.ts';
import { partitionLoops } from '../loops/passes/partition-loops.ts';
import { planVectors } from '../loops/passes/plan-vectors.ts';
import { simplify } from '../loops/passes/simplify.ts';
import { sinkStores } from '../loops/passes/sink-stores.ts';
import { skipQuiet } from '../loops/passes/skip-quiet.ts';
import { tabulate } from '../loops/passes/tabulate.ts';
import { unroll } from '../loops/passes/unroll.ts';
import { vectorize } from '../loops/passes/vectorize.ts';
import { optimizeNests } from '../polyhedral/optimize.ts';
import type { SsaFunction } from '../ssa/ir.ts';
import { convertIfs } from '../ssa/passes/convert-ifs.ts';
import { hoistFromHeaders } from '../ssa/passes/hoist-invariants.ts';
import { removeDeadCode } from '../ssa/passes/remove-dead-code.ts';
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
];

/** These run once the assertions are discharged and the footprints taken. */
export const planningPasses = (polyhedral: boolean): readonly Pass[] => [
  unroll,
  simplify,
  tabulate,
  ...(polyhedral ? [optimizeNests] : []),
  planVectors,
  fillGaps,
];

/** These run once the work has been estimated, for which the vector plans are needed. */
export const loopPasses: readonly Pass[] = [
  parallelize,
  partitionLoops,
  skipQuiet,
  vectorize,
  simplify,
  sinkStores,
  hoistAccesses,
  carryStores,
  expandFastMath,
];
