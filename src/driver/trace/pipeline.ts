/** Runs a pipeline's loop nest in the interpreter, on the caller's own arrays, and turns its probes into events. */

import { normalize, signed, type Buffer, type Scalar } from '../../core/types.ts';
import { interpret, type Memory } from '../../loops/interpreter.ts';
import type { Body, Variable } from '../../loops/ir.ts';
import type { Probes } from '../../pipeline/lower/probes.ts';
import type { ScalarType } from '../../pipeline/scalar-types.ts';
import type { Runnable } from '../engine.ts';
import type { TraceEvent, Tracer } from './events.ts';

type Elements = Float64Array | BigInt64Array;

export interface Traced {
  readonly body: Body;
  readonly probes: Probes;
  /** By position among the values of a call. */
  readonly scalars: ReadonlyMap<Variable, number>;
  readonly images: readonly { readonly buffer: Buffer; readonly position: number; readonly isWritten: boolean }[];
}

function valueOf({ kind, element }: ScalarType, value: Scalar): number | bigint | boolean {
  if (kind === 'bool') return value !== 0n;
  const whole = kind === 'signed' ? signed(element, value) : value;
  return element.bits === 64 ? whole : Number(whole);
}

function reporter({ all }: Probes, trace: Tracer): Memory {
  const numbers: Scalar[] = [];
  let around: Pick<TraceEvent, 'statement' | 'line' | 'column' | 'counters'>;
  function fire(probe: Probes['all'][number]): void {
    if (probe.kind === 'statement') {
      const { line, column } = probe.location;
      const counters = Object.fromEntries(probe.counters.map((name, at) => [name, Number(numbers[at + 1])]));
      around = { statement: probe.stage, line, column, counters };
      return trace({ kind: 'statement', ...around });
    }
    const { kind, source, component } = probe;
    const rank = source.kind === 'func' ? source.variables.length : source.mins.length;
    const coordinates = numbers.slice(3, 3 + rank).map(Number);
    const value = valueOf(source.types[component], numbers[1]);
    trace({ kind, ...around, func: source.name, coordinates, component, index: Number(numbers[2]), value });
  }
  return {
    length: Infinity,
    get: (at) => numbers[at],
    set: (at, value) => (at === 0 ? fire(all[Number(value)]) : void (numbers[at] = value)),
  };
}

function memoryOver(data: Elements, { element }: Buffer): Memory {
  const isWide = element.kind !== 'float' && element.bits === 64;
  return {
    length: data.length,
    get: (at) => normalize(element, data[at]),
    set: (at, value) => void (data[at] = isWide ? value : Number(value)),
  };
}

export function tracing({ body, probes, scalars, images }: Traced, trace: Tracer): Runnable {
  function run(values: readonly unknown[]): Float64Array {
    const written = images.filter(({ isWritten }) => isWritten).map(({ position }) => values[position] as Elements);
    const memories = images.map(({ buffer, position, isWritten }) => {
      const data = values[position] as Elements;
      // An input is read as it was before the call, also where an output lies over it.
      const mayChange =
        !isWritten && written.some((it) => it.buffer === data.buffer || !(it.buffer instanceof ArrayBuffer));
      return [
        buffer,
        memoryOver(mayChange ? (Uint8Array.prototype.slice.call(data) as unknown as Elements) : data, buffer),
      ] as const;
    });
    const parameters = new Map(Array.from(scalars, ([it, at]) => [it, normalize(it.type, values[at] as number)]));
    interpret(body, parameters, new Map([...memories, [probes.buffer, reporter(probes, trace)]]));
    return new Float64Array(1);
  }
  return { copyBytes: 0, plan: () => 0, run, runAsync: async (values) => run(values) };
}
