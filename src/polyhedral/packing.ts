/**
 * Copies the operands of a register tile into new arrays, in the order in which its inner loop reads them. An operand is
 * the largest expression that does not change along one side of the block, so `alpha * a[i][k]` is computed once.
 *
 * Each block copies the part of its range that the block before did not. So nothing is read earlier than the source
 * reads it, or that it does not read, and triangular and in-place nests need no special care.
 */

import { nowhere, type Location } from '../core/diagnostics.ts';
import { range } from '../core/ranges.ts';
import { i32, index, isBool, type Buffer, type Type } from '../core/types.ts';
import {
  always,
  apply,
  applyTo,
  counter,
  expressionMapper,
  integer,
  variable,
  variableFinder,
} from '../loops/expressions.ts';
import type { Body, Expr, For, Load, Statement, Variable } from '../loops/ir.ts';
import { removeDeadCode } from '../loops/passes/remove-dead-code.ts';
import { resize } from '../loops/reductions.ts';
import { boundIn, duplicate, mapExpressions, mapStatements, when } from '../loops/traversal.ts';
import type { Padding } from './padding.ts';

const hasLanes = (count: number) => count >= 4 && Number.isInteger(Math.log2(count));

/** A loop that runs all its iterations in one step, in lockstep. */
export function inLockstep(lane: Variable, count: number, body: Body, location: Location, keepsClamps = false): For {
  const [start, end] = [integer(0), integer(count)];
  const plan = hasLanes(count)
    ? { lanes: count, condition: always, gain: count / 2, start, end, keepsClamps }
    : undefined;
  return { kind: 'for', variable: lane, start, end, plan, schedule: { lanes: plan !== undefined }, body, location };
}

interface Operand {
  readonly value: Expr;
  readonly variable: Variable;
  readonly loads: Body;
  /** Which computation of the group it is from. */
  readonly member: number;
}

interface PanelShape {
  /** The points on the side of the block along which the operands change. */
  readonly width: number;
  /** The most iterations of the inner loop. */
  readonly depth: number;
  /** How many blocks along that side keep their copies at once, and which of them this is. */
  readonly slots: number;
  readonly slot: Expr;
}

/** The operands that change along one side of a block. */
export class Panel {
  /** Stand for the inner loop's iteration, counted from the start of its strip, and for the point on the side. */
  readonly step: Variable;
  readonly point: Variable;
  private readonly shape: PanelShape;
  private readonly location: Location;
  private readonly operands: Operand[] = [];
  private readonly buffers = new Map<Type, Buffer>();
  /** For each slot, the first step that it holds and the one after its last. */
  private readonly held: Buffer = { name: 'held', element: i32 };

  constructor(shape: PanelShape, location: Location) {
    this.shape = shape;
    this.location = location;
    this.step = variable('step', index, range(0, shape.depth));
    this.point = variable('point', index, range(0, shape.width));
  }

  get variables(): Variable[] {
    return this.operands.map((it) => it.variable);
  }

  /** Takes the operands out of a computation's body. `varying` are its free variables that are not invariant. */
  extract(body: Body, loads: readonly Load[], varying: readonly Variable[], member: number): Body {
    const packed = new Set(loads.map((it) => it.variable));
    const own = new Set([...boundIn(body), ...varying]);
    const [isPacked, isOther] = [
      variableFinder((it) => packed.has(it)),
      variableFinder((it) => own.has(it) && !packed.has(it)),
    ];
    const replace = expressionMapper((e, descend) => {
      if (!isPacked(e)) return e;
      if (isOther(e) || e.type === index || isBool(e.type)) return descend();
      const name = loads.find((it) => variableFinder((other) => other === it.variable)(e))?.buffer.name;
      if (!this.buffers.has(e.type)) this.buffers.set(e.type, { name: `${name}Packed`, element: e.type });
      const operand = { value: e, variable: variable('packed', e.type, e.range), loads, member };
      this.operands.push(operand);
      return operand.variable;
    });
    return mapStatements(body, (s) => mapExpressions(s, replace));
  }

  private accessTo(operand: Operand) {
    const { width, depth, slot } = this.shape;
    const alike = this.operands.filter(({ value }) => value.type === operand.value.type);
    const step = apply('add', applyTo('mul', slot, depth), this.step);
    const row = applyTo('add', applyTo('mul', step, alike.length), alike.indexOf(operand));
    return this.access(
      this.buffers.get(operand.value.type) as Buffer,
      apply('add', applyTo('mul', row, width), this.point),
    );
  }

  private access(buffer: Buffer, at: Expr) {
    return { buffer, index: at, mask: always, site: -1, location: this.location };
  }

  /** What a computation has to run first, once every operand is extracted. */
  loadsFor(member: number): Body {
    return this.operands.flatMap((it) =>
      it.member === member ? { kind: 'load', variable: it.variable, ...this.accessTo(it) } : [],
    );
  }

  /** Makes the slot hold the steps from `first` up to `past`. `countersAt` gives a computation's counters there. */
  fill(
    first: Expr,
    past: Expr,
    countersAt: (member: number, step: Expr, point: Expr) => Map<Variable, Expr>,
    padding?: Padding,
  ): Body {
    if (this.operands.length === 0) return [];
    const { location, shape } = this;
    const ends = [0, 1].map((side) => this.access(this.held, applyTo('add', applyTo('mul', shape.slot, 2), side)));
    const loaded = ends.map(() => variable('held', i32, range(0, shape.depth)));
    const [low, high] = loaded.map((it) => resize(it, index));
    const start = apply('select', apply('slt', first, low), first, apply('smax', first, high));
    const end = apply('select', apply('slt', high, past), past, apply('smin', past, low));
    const copy = (clamp?: (point: Expr) => Expr): Body => {
      const step = counter('step', integer(0), integer(shape.depth));
      const copiesAt = (point: Expr) =>
        this.operands.flatMap((operand) => {
          const variables = countersAt(operand.member, step, clamp?.(point) ?? point)
            .set(this.step, step)
            .set(this.point, point);
          return duplicate(
            removeDeadCode([...operand.loads, { kind: 'store', value: operand.value, ...this.accessTo(operand) }]),
            { variables },
          );
        });
      const loopOf = (body: Body): Body => [
        { kind: 'for', variable: step, start, end, schedule: { lanes: false }, body, location: nowhere },
      ];
      if (!hasLanes(shape.width))
        return loopOf(Array.from({ length: shape.width }, (_, at) => copiesAt(integer(at))).flat());
      const point = counter('point', integer(0), integer(shape.width));
      return [inLockstep(point, shape.width, loopOf(copiesAt(point)), nowhere, clamp !== undefined)];
    };
    const copies =
      padding && hasLanes(shape.width)
        ? [when(padding.isWhole, copy(), location, copy(padding.clamp))]
        : copy(padding?.clamp);
    return [
      ...ends.map((it, side): Statement => ({ kind: 'load', variable: loaded[side], ...it })),
      when(apply('slt', start, end), copies, location),
      ...ends.map((it, side): Statement => ({ kind: 'store', value: resize([first, past][side], i32), ...it })),
    ];
  }

  /** Allocates the arrays, empty, for the loops in `body`. */
  around(body: Body): Body {
    if (this.operands.length === 0) return body;
    const { location } = this;
    const { width, depth, slots } = this.shape;
    const [start, end] = [integer(0), integer(2 * slots)];
    const at = counter('slot', start, end);
    const clear: Body = [{ kind: 'store', value: resize(start, i32), ...this.access(this.held, at) }];
    const lengths = Array.from(
      this.buffers,
      ([type, buffer]) =>
        [buffer, slots * depth * width * this.operands.filter(({ value }) => value.type === type).length] as const,
    );
    return [...lengths, [this.held, 2 * slots] as const].reduce<Body>(
      (inner, [buffer, length]) => [
        { kind: 'allocate', storage: 'frame', buffer, length: integer(length), body: inner, location },
      ],
      [{ kind: 'for', variable: at, start, end, schedule: { lanes: false }, body: clear, location: nowhere }, ...body],
    );
  }
}
