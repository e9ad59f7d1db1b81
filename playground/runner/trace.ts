/** Records the order in which a pipeline loads and stores its points. */
import { compile, type Args } from '../../src/driver/pipeline/compile.ts';
import type { Image } from '../../src/driver/pipeline/image.ts';
import type { TraceEvent } from '../../src/driver/trace/events.ts';
import type { Access, Step, Trace } from '../protocol.ts';
import type { Recipe } from './recipes.ts';

const maximumAccesses = 150_000;

class TooLong extends Error {}

function numbering() {
  const numbers = new Map<string, number>();
  const numberOf = (name: string) => numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
  return { numberOf, names: () => [...numbers.keys()] };
}

export function traceOf({ outputs, options }: Recipe, args: Args<Image>, extents: readonly number[]): Trace {
  const [funcs, points] = [numbering(), numbering()];
  const steps: Step[] = [];
  let loads: Access[] = [];
  let count = 0;

  function trace({ kind, func = '', coordinates = [], component, index = 0, value, counters }: TraceEvent): void {
    // The first value of a tuple stands for all.
    if (kind === 'statement' || component) return;
    if (++count > maximumAccesses) throw new TooLong();
    const [x = 0, y = 0] = coordinates;
    const point = points.numberOf(coordinates.join());
    const access = { func: funcs.numberOf(func), x, y, point, index, value: Number(value) };
    if (kind === 'load') return void loads.push(access);
    const place = Object.entries(counters).map(([name, it]) => `${name} = ${String(it)}`);
    steps.push({ loads, store: access, counters: place.join(', ') });
    loads = [];
  }
  try {
    compile(outputs, { ...options, trace })(args, extents);
  } catch (error) {
    if (!(error instanceof TooLong)) throw error;
  }
  return { funcs: funcs.names(), steps, isCut: count > maximumAccesses };
}
