/** Compiles a kernel's region for WebGPU, from the point where its accesses are known to be in range. */

import { layoutOf } from '../../backends/gpu/layout.ts';
import { WhollyDeclined, type Location } from '../../core/diagnostics.ts';
import type { LoweredRegion } from '../../js/lower-region.ts';
import { sampler, type Pass, type PassContext } from '../../loops/context.ts';
import { variableFinder } from '../../loops/expressions.ts';
import { UnsupportedOnGpu, type GpuKernel } from '../../loops/gpu-kernel.ts';
import { withWholeExtrema } from '../../loops/gpu/extrema.ts';
import { planGpu, type GpuPlan } from '../../loops/gpu/plan.ts';
import { programOf, type Launch } from '../../loops/gpu/program.ts';
import type { Body, Procedure, Statement } from '../../loops/ir.ts';
import { closeSums } from '../../loops/passes/close-sums.ts';
import { narrowLocals } from '../../loops/passes/narrow-locals.ts';
import { simplify } from '../../loops/passes/simplify.ts';
import { unroll } from '../../loops/passes/unroll.ts';
import { bodiesOf, isLoop, statementsIn } from '../../loops/traversal.ts';
import { withoutCopies, withSharedRanges } from '../../polyhedral/copies.ts';
import { gpuRescheduler } from '../../polyhedral/gpu-schedule.ts';
import type { Loadable } from '../engine.ts';
import type { Settings } from '../options.ts';
import type { Dispatch } from './call.ts';
import { GpuRunnable } from './runnable.ts';
import { shaderOf } from './shader.ts';

export const gpuPasses: readonly Pass[] = [
  narrowLocals,
  unroll,
  simplify,
  closeSums,
  withWholeExtrema,
  withSharedRanges,
  withoutCopies,
  simplify,
];

function dispatchOf(launch: Launch): Dispatch {
  const layout = layoutOf(launch.kernel);
  try {
    return { ...launch, layout, shader: shaderOf(launch.kernel, layout) };
  } catch (error) {
    if (!(error instanceof UnsupportedOnGpu)) throw error;
    throw new WhollyDeclined(launch.location, error.message, "use the target 'wasm'");
  }
}

function outlineOf({ body, grids }: GpuPlan): string {
  const axes = new Map<Statement, string>(
    grids.flatMap(({ dimensions }) => dimensions.map(({ loop }, at) => [loop, 'xyz'[Math.min(at, 2)]] as const)),
  );
  const linesOf = (statements: Body, indent: string): string[] =>
    statements.flatMap((s) => {
      if (!isLoop(s)) return bodiesOf(s).flatMap((inner) => linesOf(inner, indent));
      const axis = axes.get(s);
      const head = s.kind === 'while' ? 'while' : `${axis ? 'gpu ' : ''}for ${s.variable.name}`;
      return [
        `${indent}${head} (line ${s.location.line}${axis ? `, along ${axis}` : ''})`,
        ...linesOf(s.body, `${indent}  `),
      ];
    });
  return linesOf(body, '').join('\n');
}

/** Of `loadable` only the plan and the layout count. It throws `Declined` if the region does not suit a GPU. */
export function compileForGpu(
  { parameters, body }: Procedure,
  { table, results, written }: LoweredRegion,
  loadable: Loadable,
  { at, settings }: { readonly at: Location; readonly settings: Settings },
  context: PassContext,
): { runnable: GpuRunnable; loopNest: string; kernels: GpuKernel[] } {
  const plan = planGpu(body, context, settings.polyhedral ? gpuRescheduler(context) : undefined);
  const isTyped = (position: number) => {
    const { type } = table.inputs[position];
    return type.kind === 'array' && type.tag !== undefined;
  };
  const doubles = new Set(
    table.arrays.flatMap(({ buffer, position }) => (written.has(buffer) || isTyped(position) ? buffer : [])),
  );
  const program = programOf(plan, { results, doubles }, at, context);
  const dispatches = new Map(Array.from(program.launches, ([s, launch]) => [s, dispatchOf(launch)]));
  context.remarks.push(...plan.remarks);
  const inputs = table.arguments.map(({ position, isLength }, which) => ({
    position,
    isLength,
    variable: parameters[which],
  }));
  const isLocal = variableFinder((it) => !parameters.includes(it));
  const sample = sampler(context);
  const assumptions = statementsIn(program.body).flatMap((s) =>
    s.kind === 'assert' && !isLocal(s.condition) && sample(s.condition) ? s.condition : [],
  );
  const runnable = new GpuRunnable({ ...program, dispatches, results, assumptions }, loadable, inputs, settings.device);
  return { runnable, loopNest: outlineOf(plan), kernels: Array.from(dispatches.values(), (it) => it.kernel) };
}
