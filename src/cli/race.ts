/** Times a kernel beside the function that it was made from, on the same data, and compares what the two leave. */
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { blaming } from './failures.ts';
import { Snapshot } from './snapshot.ts';
import type { Callable } from './user-module.ts';
import type { Workload } from './workload.ts';

export interface RaceResult {
  readonly baseline: string;
  readonly plainMilliseconds: number;
  readonly compiledMilliseconds: number;
  /** The kernel's first call, which may have had to compile it and start threads. */
  readonly firstMilliseconds: number;
  readonly ranCompiled: boolean;
  readonly identical: boolean;
  /** What the kernel's last call returned. Its arguments are as that call left them. */
  readonly returned: unknown;
  readonly before: Snapshot;
}

const minimumCalls = 3;
const maximumCalls = 10_000;

async function measure(name: string, fn: Callable, args: readonly unknown[], captures: object, milliseconds: number) {
  const state = [...args, ...Object.values(captures).filter((value) => typeof value === 'object')];
  const before = new Snapshot(state);
  const deadline = performance.now() + milliseconds;
  const times: number[] = [];
  let returned: unknown;
  while (times.length < minimumCalls || (times.length < maximumCalls && performance.now() < deadline)) {
    before.restore();
    const start = performance.now();
    returned = blaming(`${name} threw`, () => fn(...args));
    times.push(performance.now() - start);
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
  const plain = await measure(kernel.name, kernel.original, plainArguments, kernel.captures, milliseconds);
  plain.before.restore();
  const compiled = await measure(kernel.name, kernel.compiled, compiledArguments, kernel.captures, milliseconds);
  return {
    baseline: workload.baseline ?? 'plain JavaScript',
    plainMilliseconds: plain.median,
    compiledMilliseconds: compiled.median,
    firstMilliseconds: compiled.first,
    ranCompiled: kernel.compiled.explain().compiled,
    identical: plain.after.equals(compiled.after),
    returned: compiled.returned,
    before: compiled.before,
  };
}

export function showTime(milliseconds: number): string {
  return `${milliseconds < 1 ? milliseconds.toPrecision(2) : milliseconds.toFixed(1)} ms`;
}

export function formatRace(result: RaceResult): string {
  const speedUp = `${(result.plainMilliseconds / result.compiledMilliseconds).toFixed(2)}x`;
  const note = result.ranCompiled ? '' : ' (it was not compiled; `polyloom explain` says why)';
  return [
    `  ${result.baseline.padEnd(16)}  ${showTime(result.plainMilliseconds)}`,
    `  Polyloom          ${showTime(result.compiledMilliseconds)} (first call ${showTime(result.firstMilliseconds)})`,
    `  speed-up          ${speedUp}${note}`,
    `  outputs           ${result.identical ? 'identical' : 'DIFFERENT'}`,
  ].join('\n');
}

export const whyDifferent =
  "the outputs differ. Math.random, the time, state kept between calls or math: 'fast' would explain that; " +
  'otherwise it is a bug in Polyloom';
