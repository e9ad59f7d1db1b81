/** Wraps an optimized region or pipeline in the two procedures that the runtime calls, which talk to it through the frame. */

import { nowhere } from '../core/diagnostics.ts';
import { f64, index, isBool, type Buffer } from '../core/types.ts';
import { always, apply, applyTo, constant, convert, integer, toWidth, variable } from '../loops/expressions.ts';
import type { Footprint } from '../loops/footprints.ts';
import type { Body, Expr, Procedure, Statement, Variable } from '../loops/ir.ts';
import { narrow } from '../loops/passes/narrow.ts';
import { removeDeadCode } from '../loops/passes/remove-dead-code.ts';
import { arraySlots, firstScalarSlot, threadCountSlot, type ElementName } from '../runtime/program.ts';
import type { Loadable } from './engine.ts';

/** What a call passes, by position in its list of values, and what it gets back. */
export interface Signature {
  readonly table: {
    readonly arguments: readonly { readonly position: number; readonly isLength: boolean }[];
    readonly arrays: readonly {
      readonly position: number;
      readonly array: { readonly name: ElementName; readonly plain: boolean };
      readonly buffer: Buffer;
      /** Set if the code was specialised on them. */
      readonly contents?: unknown;
    }[];
  };
  /** What profilers are to call the code. */
  readonly title?: string;
  readonly results: Buffer;
  readonly resultCount: number;
  readonly written: ReadonlySet<Buffer>;
}

export interface Optimized {
  /** In the order of the signature's arguments. */
  readonly parameters: readonly Variable[];
  readonly threads: Variable;
  readonly body: Body;
  readonly assumptions: readonly Expr[];
  readonly footprints: ReadonlyMap<Buffer, Footprint>;
  readonly work: Expr;
}

export function inFrame({ table, title, results, resultCount, written }: Signature, optimized: Optimized): Loadable {
  const frame: Buffer = { name: 'frame', element: f64 };
  const scalars = table.arguments.filter(({ isLength }) => !isLength).map(({ position }) => position);
  const slotOfArray = (at: number) => firstScalarSlot + scalars.length + at * arraySlots.count;
  const firstResultSlot = slotOfArray(table.arrays.length);
  const planSlot = firstResultSlot + resultCount;
  const at = (slot: number) => ({ buffer: frame, index: integer(slot), mask: always, site: -1, location: nowhere });

  const read = (parameter: Variable, slot: number): Statement[] => {
    const number = variable(parameter.name, f64, parameter.range);
    const { type } = parameter;
    const whole = type.kind === 'float' ? undefined : convert('toInteger', index, number);
    const value = whole ? (isBool(type) ? applyTo('ne', whole, 0) : whole) : toWidth(number, type.bits);
    return [
      { kind: 'load', variable: number, ...at(slot) },
      { kind: 'let', variable: parameter, value, pinned: value !== number, location: nowhere },
    ];
  };
  const write = (slot: number, value: Expr): Statement => {
    const integral = value.type.kind === 'int' ? convert('zext', index, value) : value;
    return { kind: 'store', value: value.type === f64 ? value : convert('fromInteger', f64, integral), ...at(slot) };
  };
  const prologue = table.arguments.flatMap(({ position, isLength }, which) => {
    const array = table.arrays.findIndex((it) => it.position === position);
    return read(
      optimized.parameters[which],
      isLength ? slotOfArray(array) + arraySlots.length : firstScalarSlot + scalars.indexOf(position),
    );
  });
  const procedure = (body: Body): Procedure => narrow({ parameters: [], body: removeDeadCode([...prologue, ...body]) });

  const ranges = table.arrays.flatMap(({ buffer, contents }, which) => {
    const { needed: loaded, written: out, dense, length } = optimized.footprints.get(buffer) as Footprint;
    // Code that was specialised on a table's contents relies on them even where no load is left, so no write may overlap it.
    const needed = contents ? { start: integer(0), end: length } : loaded;
    const slots = { inStart: needed.start, inEnd: needed.end, outStart: out.start, outEnd: out.end, dense };
    return Object.entries(slots).map(([name, value]) =>
      write(slotOfArray(which) + arraySlots[name as keyof typeof slots], value),
    );
  });
  const verdict = optimized.assumptions.reduceRight(
    (otherwise, assumption, which) => apply('select', assumption, otherwise, constant(f64, -1 - which)),
    optimized.work,
  );
  return {
    title,
    plan: procedure([...ranges, write(planSlot, verdict)]),
    run: procedure([...read(optimized.threads, threadCountSlot), ...optimized.body]),
    frame,
    slotCount: planSlot + 1,
    planSlot,
    addressSlots: new Map(table.arrays.map(({ buffer }, which) => [buffer, slotOfArray(which) + arraySlots.address])),
    lengthSlots: new Map(table.arrays.map(({ buffer }, which) => [buffer, slotOfArray(which) + arraySlots.length])),
    frameParts: new Map([[results, firstResultSlot]]),
    layout: {
      scalars,
      arrays: table.arrays.map(({ position, array, buffer }) => ({
        position,
        element: array.name,
        plain: array.plain,
        written: written.has(buffer),
      })),
      outputCount: resultCount,
    },
  };
}
