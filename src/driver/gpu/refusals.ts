/** Why one call of a region that is compiled for the GPU runs as JavaScript. */

import type { Location } from '../../core/diagnostics.ts';
import type { Refusal } from '../../runtime/executable.ts';

export interface GpuRefusal {
  readonly reason: 'gpu';
  readonly message: string;
  readonly help: string;
  /** Without it, the region's start. */
  readonly at?: Location;
}

/** Of a kernel's region, on any target. */
export type RegionRefusal = Refusal | GpuRefusal;

export const notAwaited: GpuRefusal = {
  reason: 'gpu',
  message: 'nothing can wait for the GPU here, since the call is synchronous',
  help: 'make a kernel of this function, and await its `.async`',
};

export const mayDepend = (at: Location): GpuRefusal => ({
  reason: 'gpu',
  at,
  message: 'with these sizes, iterations that the GPU would run at once may touch the same element',
  help: 'keep each row within its stride',
});
