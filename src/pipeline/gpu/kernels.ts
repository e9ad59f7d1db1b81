/** Cuts a pipeline's nest into the kernels that a GPU runs, and the steps by which the host launches them. */

import { InternalError, type Location } from '../../core/diagnostics.ts';
import { range } from '../../core/ranges.ts';
import { f64, index, type Buffer } from '../../core/types.ts';
import { expressionMapper, integer, operationOf, variable, variableFinder } from '../../loops/expressions.ts';
import { gpuKernel, type GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Body, Expr, Statement, Variable } from '../../loops/ir.ts';
import { hoistAccesses } from '../../loops/passes/hoist-accesses.ts';
import { simplify } from '../../loops/passes/simplify.ts';
import { unroll } from '../../loops/passes/unroll.ts';
import { difference, expressionOf } from '../../loops/polynomials.ts';
import {
  bodiesOf,
  freeVariables,
  mapBodies,
  mapExpressions,
  mapStatements,
  statementsIn,
} from '../../loops/traversal.ts';
import { withoutDetours } from './doubles.ts';
import { promoteToRegisters } from './registers.ts';
import { atPositions, fuseThreads, isOver, mapPhases, nestOf, type GridLoop } from './threads.ts';
import { arrangeWorkgroup } from './workgroup.ts';

/** Its expressions depend only on the arguments and the counters of the host's loops. */
export interface Launch {
  readonly kind: 'launch';
  readonly kernel: GpuKernel;
  /** How many there are along x, y and z. */
  readonly blocks: readonly Expr[];
  /** For the kernel's parameters. */
  readonly values: readonly Expr[];
  readonly location: Location;
}

export type Step =
  | Launch
  | { readonly kind: 'allocate'; readonly buffer: Buffer; readonly length: Expr; readonly steps: Steps }
  | {
      readonly kind: 'for';
      readonly variable: Variable;
      readonly start: Expr;
      readonly end: Expr;
      readonly steps: Steps;
    }
  | { readonly kind: 'if'; readonly condition: Expr; readonly steps: Steps; readonly otherwise: Steps };

export type Steps = readonly Step[];

/** Sums and products stay, since they cancel against the rest of an index. */
const isPlain = (e: Expr) => e.type === index && /^(add|sub|mul)$/.test(operationOf(e) ?? '');

/**
 * Leaves to the host what is the same for all threads. That also makes a bound which is worked out in floats the very
 * number that the host has sized the buffers by.
 */
function withUniforms(body: Body, ids: readonly Variable[]): { body: Body; definitions: Map<Variable, Expr> } {
  const given = new Set(freeVariables(body).filter((it) => !ids.includes(it)));
  const varies = variableFinder((it) => !given.has(it));
  const definitions = new Map<Variable, Expr>();
  const map = expressionMapper((e, descend) => {
    if (e.kind !== 'operation' || varies(e) || isPlain(e) || e.type === f64) return descend();
    const uniform = variable('uniform', e.type, e.range);
    definitions.set(uniform, e);
    return uniform;
  });
  return { body: mapStatements(body, (s) => mapExpressions(s, map)), definitions };
}

/** Short loops are unrolled, as inside any other loop, so that the indexes in them become constant. */
function straightened(phase: GridLoop): Statement {
  const [around] = unroll([{ kind: 'while', body: simplify(phase.body), location: phase.location }], { remarks: [] });
  return { ...phase, body: simplify(bodiesOf(around)[0]) };
}

const keepingSums = (phase: GridLoop): Statement =>
  statementsIn(phase.body).some(({ kind }) => kind === 'atomic')
    ? phase
    : { ...phase, body: hoistAccesses(phase.body) };

/** Stores to what the kernel never reads wait for the end of their straight run, so that no load stands behind one. */
function withLateStores(kernel: GpuKernel): GpuKernel {
  const unread = new Set(kernel.buffers.flatMap(({ buffer, isRead }) => (isRead ? [] : buffer)));
  const visit = (body: Body): Body => {
    const [result, waiting]: Statement[][] = [[], []];
    for (const s of body) {
      if (s.kind === 'store' && unread.has(s.buffer)) waiting.push(s);
      else if (bodiesOf(s).length > 0 || s.kind === 'barrier') result.push(...waiting.splice(0), mapBodies(s, visit));
      else result.push(s);
    }
    return [...result, ...waiting];
  };
  return { ...kernel, body: visit(kernel.body) };
}

function launchOf(loop: GridLoop): Launch {
  const counts = nestOf('block', loop).map(({ start, end }) => expressionOf(difference(end, start)));
  const blocks = [0, 1, 2].map((at) => counts.at(at) ?? integer(1));
  const [x, y, z] = blocks.map((it, at) =>
    variable(`block_${'xyz'[at]}`, index, range(0, Math.max(0, it.range.max - 1))),
  );
  const positions = counts.map((it, at) => (it.range.max > 1 ? [x, y, z][at] : integer(0)));
  const fused = fuseThreads(atPositions('block', [loop], positions, true));
  const { threads, workgroupSize } = fused;
  const arranged = arrangeWorkgroup(
    mapPhases(promoteToRegisters({ ...fused, body: mapPhases(fused.body, straightened) }), keepingSums),
  );
  const { body, definitions } = withUniforms(simplify(arranged), [x, y, z, ...threads]);
  const kernel = gpuKernel({
    name: loop.schedule.grid.stage,
    workgroupSize,
    blocks: [x, y, z],
    threads,
    body: withoutDetours(body),
  });
  const values = kernel.parameters.map((it) => definitions.get(it) ?? it);
  return { kind: 'launch', kernel: withLateStores(kernel), blocks, values, location: loop.location };
}

/** `body` was lowered for a GPU. */
export function stepsOf(body: Body): Steps {
  return body.flatMap((s): Step | Steps => {
    if (isOver('block', s)) return launchOf(s);
    switch (s.kind) {
      case 'allocate':
        return { kind: 'allocate', buffer: s.buffer, length: s.length, steps: stepsOf(s.body) };
      case 'for':
        return { kind: 'for', variable: s.variable, start: s.start, end: s.end, steps: stepsOf(s.body) };
      case 'if':
        return { kind: 'if', condition: s.condition, steps: stepsOf(s.then), otherwise: stepsOf(s.otherwise) };
      case 'free':
        return [];
      default:
        throw new InternalError(`a statement of the kind ${s.kind} was left to the host`);
    }
  });
}

export const launchesIn = (steps: Steps): Launch[] =>
  steps.flatMap((it) =>
    it.kind === 'launch' ? it : launchesIn([...it.steps, ...(it.kind === 'if' ? it.otherwise : [])]),
  );
