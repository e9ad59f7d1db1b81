/** Times a kernel beside the function that it was made from, on the same data, and compares what the two leave. */
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { blaming, blamingLater } from './failures.ts';
import { Snapshot } from './snapshot.ts';
import type { Callable, ExportedKernel } from './user-module.ts';
import type { Workload } from './workload.ts';

export interface RaceResult {
  readonly baseline: string;
  readonly plainMilliseconds: number;
  readonly compiledMilliseconds: number;
  /** The kernel's first call, which may have had to compile it and start threads. */
  readonly firstMilliseconds: number;
  readonly ranCompiled: boolean;
  readonly missedGpu: boolean;
  readonly identical: boolean;
  /** They are identical, or differ only as far as a GPU's rounding explains. */
  readonly agrees: boolean;
  /** What the kernel's last call returned. Its arguments are as that call left them. */
  readonly returned: unknown;
  readonly before: Snapshot;
}

const minimumCalls = 3;
const maximumCalls = 10_000;

async function measure(
  { name, captures }: ExportedKernel,
  fn: Callable,
  args: readonly unknown[],
  milliseconds: number,
  waits = false,
) {
  const state = [...args, ...Object.values(captures).filter((value) => typeof value === 'object')];
  const before = new Snapshot(state);
  let deadline = Infinity;
  const times: number[] = [];
  let returned: unknown;
  while (times.length < minimumCalls || (times.length < maximumCalls && performance.now() < deadline)) {
    before.restore();
    const start = performance.now();
    const call = () => fn(...args);
    returned = waits ? await blamingLater(`${name} threw`, call) : blaming(`${name} threw`, call);
    times.push(performance.now() - start);
    deadline = Math.min(deadline, performance.now() + milliseconds);
    // Workers may start only when this thread yields.
    await yieldToEventLoop();
  }
  // The first half of the calls is the warm-up.
  const steady = times.slice(times.length >> 1).sort((a, b) => a - b);
  const after = new Snapshot([returned, ...state]);
  return { first: times[0], median: steady[(steady.length - 1) >> 1], returned, before, after };
}

/** Each side is called again and again for about `milliseconds`. */
export async function race(workload: Workload, milliseconds: number): Promise<RaceResult> {
  const { kernel, plainArguments, compiledArguments } = workload;
  const plain = await measure(kernel, kernel.original, plainArguments, milliseconds);
  plain.before.restore();
  const { isOnGpu } = kernel;
  const compiled = await measure(
    kernel,
    isOnGpu ? kernel.compiled.async : kernel.compiled,
    compiledArguments,
    milliseconds,
    isOnGpu,
  );
  const explanation = kernel.compiled.explain();
  const identical = plain.after.equals(compiled.after);
  return {
    baseline: workload.baseline ?? 'plain JavaScript',
    plainMilliseconds: plain.median,
    compiledMilliseconds: compiled.median,
    firstMilliseconds: compiled.first,
    ranCompiled: explanation.compiled,
    missedGpu: isOnGpu && explanation.target !== 'webgpu',
    identical,
    agrees: identical || (isOnGpu && plain.after.equals(compiled.after, 'fast')),
    returned: compiled.returned,
    before: compiled.before,
  };
}

export function showTime(milliseconds: number): string {
  return `${milliseconds < 1 ? milliseconds.toPrecision(2) : milliseconds.toFixed(1)} ms`;
}

export function formatRace(result: RaceResult): string {
  const speedUp = `${(result.plainMilliseconds / result.compiledMilliseconds).toFixed(2)}x`;
  const lack = !result.ranCompiled ? 'was not compiled' : result.missedGpu ? 'did not run on the GPU' : '';
  const note = lack && ` (it ${lack}; \`polyloom explain\` says why)`;
  return [
    `  ${result.baseline.padEnd(16)}  ${showTime(result.plainMilliseconds)}`,
    `  Polyloom          ${showTime(result.compiledMilliseconds)} (first call ${showTime(result.firstMilliseconds)})`,
    `  speed-up          ${speedUp}${note}`,
    `  outputs           ${result.identical ? 'identical' : result.agrees ? 'the same but for rounding' : 'DIFFERENT'}`,
  ].join('\n');
}

export const whyDifferent =
  "the outputs differ. Math.random, the time, state kept between calls or math: 'fast' would explain that; " +
  'otherwise it is a bug in Polyloom';
