/** Times two ways to compute one thing, and sums up the outcome. */
import type { Snapshot } from '../../src/cli/snapshot.ts';
import { availableThreads } from '../../src/runtime/pool.ts';
import type { Summary } from '../protocol.ts';
import type { Comparison } from './compare.ts';

export interface Timing {
  readonly first: number;
  readonly median: number;
  readonly returned: unknown;
}

const budgetMilliseconds = 250;
const minimumCalls = 3;
const maximumCalls = 200;

/** Workers start only while the thread that made them is idle. */
const pause = () => new Promise((resolve) => setTimeout(resolve));

export async function measure(call: () => unknown, before?: Snapshot): Promise<Timing> {
  const times: number[] = [];
  let returned: unknown;
  let deadline = Infinity;
  while (times.length < minimumCalls || (times.length < maximumCalls && performance.now() < deadline)) {
    before?.restore();
    const start = performance.now();
    returned = call();
    if (returned instanceof Promise) returned = await returned;
    times.push(performance.now() - start);
    // The first call may compile, which is no part of the budget.
    if (times.length === 1) deadline = performance.now() + budgetMilliseconds;
    await pause();
  }
  const steady = times.slice(times.length >> 1).sort((a, b) => a - b);
  return { first: times[0], median: steady[(steady.length - 1) >> 1], returned };
}

const showTime = (time: number) => `${time.toFixed(time < 1 ? 2 : time < 100 ? 1 : 0)} ms`;
const showCount = (count: number) => count.toLocaleString('en');

export interface Outcome {
  readonly baseline: string;
  readonly plain: Timing;
  readonly compiled: Timing;
  readonly comparison: Comparison;
  readonly isCompiled: boolean;
  readonly options?: { readonly threads?: number; readonly math?: string };
}

function headlineOf({ plain, compiled, isCompiled }: Outcome): string {
  if (!isCompiled) return 'Not compiled';
  // Browsers coarsen their clocks.
  if (Math.min(plain.median, compiled.median) < 0.01) return 'Too quick to time';
  const ratio = plain.median / compiled.median;
  return ratio >= 1 ? `${ratio.toFixed(1)}× faster` : `${(1 / ratio).toFixed(1)}× slower`;
}

export function summaryOf(outcome: Outcome): Summary {
  const { baseline, plain, compiled, comparison, isCompiled, options } = outcome;
  const threads = Math.min(availableThreads(true), options?.threads ?? Infinity);
  const where = threads === 1 ? 'on one thread' : `on up to ${threads} threads`;
  const [values, different] = [comparison.values, comparison.different].map(showCount);
  const excuse = options?.math === 'fast' ? ', as fast math allows' : '';
  return {
    headline: headlineOf(outcome),
    caption: isCompiled
      ? `Medians, as WebAssembly ${where}. The first call, which compiles, took ${showTime(compiled.first)}.`
      : 'It ran as JavaScript. The remarks say why.',
    verdict:
      comparison.different === 0
        ? { isGood: true, text: `Outputs match: ${values} values compared` }
        : { isGood: false, text: `Outputs differ in ${different} of ${values} values${excuse}` },
    bars: [
      { label: baseline, value: plain.median, text: showTime(plain.median) },
      { label: 'Polyloom', value: compiled.median, text: showTime(compiled.median) },
    ],
  };
}
