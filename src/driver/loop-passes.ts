/** The passes that kernels and pipelines share, in the order in which they run. */

import type { Pass } from '../loops/context.ts';
import { carryStores } from '../loops/passes/carry-stores.ts';
import { expandFastMath } from '../loops/passes/expand-fast-math.ts';
import { hoistAccesses } from '../loops/passes/hoist-accesses.ts';
import { packStatements } from '../loops/passes/pack-statements.ts';
import { parallelize } from '../loops/passes/parallelize.ts';
import { partitionLoops } from '../loops/passes/partition-loops.ts';
import { shortenRecurrences } from '../loops/passes/shorten-recurrences.ts';
import { simplify } from '../loops/passes/simplify.ts';
import { sinkStores } from '../loops/passes/sink-stores.ts';
import { skipQuiet } from '../loops/passes/skip-quiet.ts';
import { storeAlways } from '../loops/passes/store-always.ts';
import { vectorize } from '../loops/passes/vectorize.ts';

/** These carry out the vector plans, so a kernel's work is estimated before them. */
export const loopPasses: readonly Pass[] = [
  parallelize,
  partitionLoops,
  skipQuiet,
  packStatements,
  vectorize,
  simplify,
  sinkStores,
  hoistAccesses,
  carryStores,
  storeAlways,
  shortenRecurrences,
  expandFastMath,
];
