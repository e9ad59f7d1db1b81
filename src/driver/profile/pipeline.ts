/** Names the parts of a pipeline's code by their stages, and books its runs. */

import type { Location } from '../../core/diagnostics.ts';
import type { Statement } from '../../loops/ir.ts';
import type { Naming, Timers } from '../../loops/passes/add-timers.ts';
import { isLoop, statementsIn } from '../../loops/traversal.ts';
import type { Runnable } from '../engine.ts';
import type { Profiler } from './profiler.ts';
import { Readings } from './readings.ts';

export function stageNaming(stageAt: ReadonlyMap<Location, string>): Naming {
  const stagesIn = (loop: Statement) => [
    ...new Set(statementsIn([loop]).flatMap((s) => (s.kind === 'store' && stageAt.get(s.location)) || [])),
  ];
  return {
    loop(loop) {
      const [stages, own] = [stagesIn(loop), stageAt.get(loop.location)];
      if (stages.length <= 1) return stages.at(0) ?? own ?? 'copying';
      // Stages that share all their loops cannot be timed apart.
      const isGroup = statementsIn([loop]).some((s) => isLoop(s) && ![0, stages.length].includes(stagesIn(s).length));
      return isGroup ? `loops of ${own ?? stages[stages.length - 1]}` : stages.toSorted().join(' + ');
    },
    allocation: ({ buffer }) => buffer.name,
  };
}

export function profiled(runnable: Runnable, timers: Timers, profiler: Profiler, isFallback: boolean): Runnable {
  const { root } = profiler;
  const readings = new Readings(timers, profiler, root, 'stage');
  const booked = <Result>(start: number, results: Result): Result => {
    if (!(results instanceof Float64Array)) return results;
    root.copiedBytes += runnable.copyBytes;
    root.peakBytes = Math.max(root.peakBytes, (runnable.copyRoom ?? 0) + readings.book(results, start));
    if (isFallback) root.fallbacks++;
    return results;
  };
  return {
    target: runnable.target,
    copyBytes: 0,
    plan: (values) => runnable.plan(values),
    run: (values, threads) => booked(performance.now(), runnable.run(values, threads)),
    runAsync: async (values, threads) => booked(performance.now(), await runnable.runAsync(values, threads)),
  };
}
