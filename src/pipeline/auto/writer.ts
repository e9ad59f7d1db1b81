/** Writes what the search has chosen as schedule calls. */

import type { Variable } from '../../loops/ir.ts';
import type { Machine } from '../../loops/machine.ts';
import type { FuncDefinition, Pipeline } from '../definitions.ts';
import { variablesFor } from '../funcs/wrappers.ts';
import { bitOf } from './coordinates.ts';
import { Nest } from './nest.ts';
import type { PlacedPlan } from './nesting.ts';
import type { Argument, ScheduleCall, VariableName } from './schedule.ts';
import { loopsOf, type PlannedLoop, type Shape } from './shapes.ts';
import { storageOrderFor, type Access, type StageFacts } from './survey.ts';

/** `stem`, with a number if need be. */
export function unused(stem: string, taken: Iterable<string>): string {
  const names = new Set(taken);
  let name = stem;
  for (let count = 2; names.has(name); count++) name = `${stem}${count}`;
  return name;
}

export const namesIn = ({ funcs, inputs }: Pipeline): string[] => [...funcs, ...inputs].map(({ name }) => name);

export const innerNameFor = ({ name }: Variable, taken: Iterable<string>): string =>
  unused(`${name.replaceAll(/\W/g, '')}i`, taken);

export class Writer {
  readonly calls: ScheduleCall[] = [];
  private readonly pipeline: Pipeline;
  private readonly machine: Machine;
  private readonly nameOf: (variable: Variable) => VariableName;
  /** Of each func that has been written, the outermost loop. */
  private readonly outermost = new Map<FuncDefinition, VariableName | undefined>();

  constructor(pipeline: Pipeline, machine: Machine, nameOf: (variable: Variable) => VariableName) {
    this.pipeline = pipeline;
    this.machine = machine;
    this.nameOf = nameOf;
  }

  /** The plans of one func's stages come in order. */
  group({ host, shape, loops, level, members, inside }: PlacedPlan): void {
    const { func, axes } = host.stage;
    if (!this.outermost.has(func) && !this.pipeline.outputs.includes(func)) {
      if (inside) this.add(func, 0, 'computeAt', { func: inside.name }, this.outermost.get(inside) as VariableName);
      else this.add(func, 0, 'computeRoot');
      this.storage(host.stage);
    }
    const extents = axes.map(({ extent }) => extent);
    const names = this.stage(host.stage, shape, loops, extents);
    this.outermost.set(func, names.at(-1));
    const nest = new Nest(host, shape, loops, extents);
    for (const via of new Set(host.loads.map((it) => it.via)))
      if (nest.isPacked(via)) this.pack(func, via, shape, names[nest.packLevel]);

    for (const { stages, slides } of members) {
      const [{ point: first, shape: shared }] = stages;
      for (const own of [first.stage, ...first.partners]) {
        const outer = names.at(level + 1);
        if (slides && outer) this.add(own.func, 0, 'storeAt', { func: func.name }, outer);
        else if (slides) this.add(own.func, 0, 'storeRoot');
        this.add(own.func, 0, 'computeAt', { func: func.name }, names[level]);
        this.storage(own);
        for (const [at, it] of stages.entries()) {
          const loops = loopsOf(it.point, it.shape, false);
          const inner = this.stage(at === 0 ? own : it.point.stage, it.shape, loops, it.extents);
          const innermost =
            inner[
              Math.max(
                0,
                loops.findIndex(({ axis }) => axis === shared.vector),
              )
            ];
          if (own !== first.stage && innermost)
            this.add(own.func, 0, 'computeWith', { func: first.stage.func.name }, innermost);
        }
      }
    }
  }

  private add({ name }: { name: string }, stage: number, method: ScheduleCall['method'], ...args: Argument[]): void {
    this.calls.push({ on: name, stage, method, args });
  }

  private storage({ func, write }: StageFacts): void {
    const order = storageOrderFor(write.layout.extents);
    if (order[0] > 0) this.add(func, 0, 'reorderStorage', ...order.map((it) => this.nameOf(func.variables[it])));
  }

  /** Returns the name of each loop. */
  private stage(
    stage: StageFacts,
    shape: Shape,
    loops: readonly PlannedLoop[],
    extents: readonly number[],
  ): VariableName[] {
    const { func, position, axes } = stage;
    const add = (method: ScheduleCall['method'], ...args: Argument[]) => this.add(func, position, method, ...args);
    const taken = [...axes.map(({ name }) => name), ...func.variables].map(({ name }) => name);
    const names = loops.map(({ axis }) => this.nameOf(axes[axis].name));
    const order = [...axes.keys()].flatMap((axis) => [...loops.keys()].filter((at) => loops[at].axis === axis));
    const phase = shape.phases > 1 ? [innerNameFor(axes[shape.vector].name, taken)] : [];
    for (const it of phase) {
      const whole = this.nameOf(axes[shape.vector].name);
      taken.push(it);
      add('split', whole, whole, it, shape.phases);
    }
    // The outermost loop of an axis keeps its name, and gives up the others from the inside out.
    for (const at of order.filter((it) => loops[it].span < Infinity)) {
      const { axis, span } = loops[at];
      const inner =
        loops.findLast((it, other) => other < at && it.axis === axis)?.span ??
        (axis === shape.vector ? shape.phases : 1);
      const whole = names[at];
      taken.push((names[at] = innerNameFor(axes[axis].name, taken)));
      add('split', whole, whole, names[at], span / inner);
    }
    if (order.some((it, at) => it !== at) || (phase.length > 0 && loops[0].axis !== shape.vector))
      add('reorder', ...phase, ...names);

    for (const [at, { axis, span, kind }] of [...loops.entries()].toReversed()) {
      if (kind === 'parallel') add('parallel', names[at]);
      else if (kind === 'unrolled') add('unroll', names[at]);
      else if (kind !== 'vectorized') continue;
      else if (axes[axis].isOrdered)
        for (const method of ['atomic', 'vectorize'] as const) add(method, ...(method === 'atomic' ? [] : [names[at]]));
      else if (span === shape.lanes * shape.phases) add('vectorize', names[at]);
      else add('vectorize', names[at], this.countFor(shape.lanes, Math.min(span, extents[axis]) / shape.phases));
    }
    for (const it of phase) add('unroll', it);
    return names;
  }

  /** Lowering takes a count as meant for 16-byte registers, in a loop of four steps or more. */
  private countFor(lanes: number, length: number): number {
    return length < 4 * lanes ? lanes : Math.max(2, (lanes * 16) / this.machine.registerBytes);
  }

  private pack(func: FuncDefinition, { layout, coordinates }: Access, shape: Shape, loop: VariableName): void {
    const { source } = layout;
    const taken = [...namesIn(this.pipeline), ...this.calls.flatMap((it) => it.as ?? [])];
    const copy = { name: unused(`${source.name}_in_${func.name}`, taken) };
    const known = this.calls.find(
      (it) =>
        it.method === 'in' &&
        it.on === source.name &&
        JSON.stringify(it.args) === JSON.stringify([{ func: func.name }]),
    );
    if (known) return;
    this.calls.push({ on: source.name, stage: 0, method: 'in', args: [{ func: func.name }], as: copy.name });
    this.add(copy, 0, 'computeAt', { func: func.name }, loop);
    const names = variablesFor(source).map(this.nameOf);
    const along = coordinates.findIndex(({ mask }) => mask & bitOf(shape.vector));
    const order = [names[along], ...names.toSpliced(along, 1)];
    if (along > 0) for (const method of ['reorderStorage', 'reorder'] as const) this.add(copy, 0, method, ...order);
    this.add(copy, 0, 'vectorize', names[along], shape.lanes);
  }
}
