/**
 * What the kinds of loops mean on each target. On a GPU every access to memory ends up inside a loop over threads inside
 * a loop over blocks, which have one iteration where the schedule has none.
 */

import { remark, type Location, type Remark } from '../../core/diagnostics.ts';
import { apply, applyTo, counter, integer } from '../../loops/expressions.ts';
import type { Body, Expr, For, Variable } from '../../loops/ir.ts';
import { difference, expressionOf } from '../../loops/polynomials.ts';
import { duplicate, when } from '../../loops/traversal.ts';
import { isOnGpu, stageName, type FuncDefinition, type Loop, type Pipeline } from '../definitions.ts';
import { atomicUpdateOf } from './atomics.ts';
import type { Scope } from './frames.ts';
import { variantsOf } from './places.ts';

export type Role = Exclude<Scope, 'host'>;

const spreadThreads = 256;

export const roleOf = ({ kind }: Loop): Role | undefined =>
  kind === 'gpuBlocks' ? 'block' : kind === 'gpuThreads' ? 'thread' : undefined;

export const hasGpuLoops = ({ stages }: Pick<FuncDefinition, 'stages'>): boolean =>
  stages.some(({ schedule }) => variantsOf(schedule).some(({ loops }) => loops.some(isOnGpu)));

const inOrder = (loop: Loop, kind: 'serial' | 'unrolled' = 'serial'): Loop => ({ ...loop, kind, isRacy: false });

/** The outermost loop over blocks is shared among the threads of a CPU. Innermost first. */
export function onCpu(loops: readonly Loop[]): readonly Loop[] {
  const outermost = loops.findLast(({ kind }) => kind === 'gpuBlocks');
  return loops.map((loop) =>
    loop === outermost ? { ...loop, kind: 'parallel' } : isOnGpu(loop) ? inOrder(loop) : loop,
  );
}

function gridLoop(role: Role, end: Expr, bodyAt: (at: Variable) => Body, stage: string, location: Location): For {
  const [start, variable] = [integer(0), counter(role, integer(0), end)];
  const schedule = { lanes: false, grid: { role, most: end.range.max, stage } };
  return { kind: 'for', variable, start, end, schedule, body: bodyAt(variable), location };
}

/** In one block, or on one thread. */
export const alone = (role: Role, body: Body, stage: string, location: Location): Body => [
  gridLoop(role, integer(1), () => body, stage, location),
];

/** Gives a thread to each point of a box. Its loops are innermost first. */
export function spread(
  loops: readonly Pick<For, 'variable' | 'start' | 'end'>[],
  point: Body,
  stage: string,
  location: Location,
): Body {
  const extents = loops.map(({ start, end }) => applyTo('smax', expressionOf(difference(end, start)), 1));
  const count = applyTo(
    'smin',
    extents.reduce((all, it) => apply('mul', all, it), integer(1)),
    2 ** 31 - spreadThreads,
  );
  const at = (position: Expr): Body => {
    let rest = position;
    const variables = new Map<Variable, Expr>();
    loops.forEach(({ variable, start }, dimension) => {
      variables.set(variable, apply('add', start, apply('srem', rest, extents[dimension])));
      rest = apply('floorDiv', rest, extents[dimension]);
    });
    return [when(apply('slt', position, count), duplicate(point, { variables }), location)];
  };
  const threads = (block: Expr) => {
    const first = applyTo('mul', block, spreadThreads);
    return [gridLoop('thread', integer(spreadThreads), (it) => at(apply('add', first, it)), stage, location)];
  };
  const blocks = applyTo('floorDiv', applyTo('add', count, spreadThreads - 1), spreadThreads);
  return [gridLoop('block', blocks, threads, stage, location)];
}

export class Grid {
  /** The funcs in whose loops something is computed that has loops on the GPU. */
  private readonly hosts = new Set<FuncDefinition>();
  private readonly remarks: Remark[];

  constructor({ funcs }: Pipeline, remarks: Remark[]) {
    this.remarks = remarks;
    for (const func of funcs) {
      const { compute } = func.schedule;
      if (compute.kind === 'loop' && (this.hosts.has(func) || hasGpuLoops(func))) this.hosts.add(compute.func);
    }
  }

  /** A stage's loops as they run in a scope. A thread has no lanes, so what asks for them is unrolled. */
  loopsOf(func: FuncDefinition, stage: number, loops: readonly Loop[], scope: Scope): readonly Loop[] {
    return loops.map((loop) => {
      const role = roleOf(loop);
      if (!role) return inOrder(loop, loop.kind === 'unrolled' || loop.kind === 'vectorized' ? 'unrolled' : 'serial');
      const refused = (reason: string, help: string) => {
        this.note(func, stage, `its loop over ${loop.name.name} runs serially, as ${reason}`, help);
        return inOrder(loop);
      };
      if (scope === 'thread' || scope === role) {
        const help =
          role === 'block' ? 'give it a computeRoot' : "compute it at its consumer's innermost loop over blocks";
        return refused(`each ${scope} computes the func for itself`, help);
      }
      if (!loop.isRacy || atomicUpdateOf(func, func.stages[stage])) return loop;
      return refused('the update is not one operation on values of up to 32 bits', 'use rfactor in place of atomic');
    });
  }

  /** The scope that has to begin before `rest`, the loops of a stage that are still to come, outermost first. */
  scopeToEnter(
    func: FuncDefinition,
    stage: number,
    scope: Scope,
    rest: readonly Loop[],
    hasHosts: boolean,
  ): Role | undefined {
    if (scope === 'host' && rest.at(0)?.kind === 'gpuThreads') return 'block';
    if (scope === 'thread' || rest.some(isOnGpu) || (hasHosts && this.hosts.has(func))) return undefined;
    if (scope === 'host') return 'block';
    if (func.stages[stage].schedule.loops.length > 0) {
      const isFree = func.stages[stage].schedule.loops.some(({ isReduction }) => !isReduction);
      const help = isFree ? 'give it gpuThreads' : 'its points depend on each other; rfactor may part them';
      this.note(func, stage, 'it runs on one thread of each block', help);
    }
    return 'thread';
  }

  private note(func: FuncDefinition, stage: number, message: string, help: string): void {
    this.remarks.push(
      remark('serial', func.stages[stage].site.location, `${stageName(func, stage)}: ${message}`, help),
    );
  }
}
