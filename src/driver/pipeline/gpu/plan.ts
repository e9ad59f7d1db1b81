/** Follows the host's steps for the numbers of one call, which gives its buffers and its dispatches in order. */

import { defined } from '../../../core/diagnostics.ts';
import { signed, type Buffer, type Scalar } from '../../../core/types.ts';
import type { Triple } from '../../../loops/gpu-kernel.ts';
import { evaluator } from '../../../loops/interpreter.ts';
import type { Expr } from '../../../loops/ir.ts';
import type { Launch, Steps } from '../../../pipeline/gpu/kernels.ts';
import { GpuUnavailable } from '../../../runtime/gpu/errors.ts';
import { samplesOf } from '../assumptions.ts';
import type { GpuVersion } from './version.ts';

const mostSteps = 1 << 16;

/** A buffer that only the pipeline's own stages use. */
export interface Intermediate {
  readonly name: string;
  readonly bytes: number;
}

export interface Dispatch {
  readonly launch: Launch;
  readonly blocks: Triple<number>;
  readonly values: readonly Scalar[];
  /** For the kernel's bindings. A `Buffer` is that of one of the call's images. */
  readonly buffers: readonly (Buffer | Intermediate)[];
}

export function dispatchesOf(version: GpuVersion, numbers: readonly number[]): Dispatch[] {
  const known = samplesOf(version, numbers);
  const fresh = () => evaluator((name) => [defined(known.get(name), `value of ${name.name}`)]);
  let value = fresh();
  const numberOf = (e: Expr) => Number(signed(e.type, value(e)[0]));
  const intermediates = new Map<Buffer, Intermediate>();
  const dispatches: Dispatch[] = [];
  let rounds = 0;

  function follow(steps: Steps): void {
    for (const step of steps) {
      if (step.kind === 'if') follow(value(step.condition)[0] ? step.steps : step.otherwise);
      else if (step.kind === 'allocate') {
        const { name, element } = step.buffer;
        intermediates.set(step.buffer, { name, bytes: (numberOf(step.length) * element.bits) / 8 });
        follow(step.steps);
      } else if (step.kind === 'for') {
        const [start, end] = [step.start, step.end].map(numberOf);
        if ((rounds += Math.max(0, end - start)) > mostSteps) {
          const problem = `its loops outside the GPU's blocks run more than ${mostSteps} times, each with a dispatch`;
          throw new GpuUnavailable('', problem, `move ${step.variable.name} inside the blocks with reorder`);
        }
        for (let at = start; at < end; at++) {
          known.set(step.variable, BigInt(at));
          value = fresh();
          follow(step.steps);
        }
      } else {
        const [x, y, z] = step.blocks.map(numberOf);
        const values = step.values.map((it) => value(it)[0]);
        const buffers = step.kernel.buffers.map(({ buffer }) => intermediates.get(buffer) ?? buffer);
        if (Math.min(x, y, z) > 0) dispatches.push({ launch: step, blocks: [x, y, z], values, buffers });
      }
    }
  }

  follow(version.steps);
  return dispatches;
}
