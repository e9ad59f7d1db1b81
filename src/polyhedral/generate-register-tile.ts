/**
 * Generates a register tile. For each block, the inner loop falls into three parts: where the block is full, it runs an
 * unrolled body with no tests, and with what it accumulates in locals. One general copy runs the parts before and after.
 */

import { InternalError, type Location } from '../core/diagnostics.ts';
import { rangeOfType, union } from '../core/ranges.ts';
import { index as indexType } from '../core/types.ts';
import {
  allOf,
  always,
  apply,
  applyTo,
  counter,
  integer,
  isTrue,
  never,
  substituter,
  variable,
  variableFinder,
} from '../loops/expressions.ts';
import { accessesIn } from '../loops/dependence.ts';
import type { Body, Expr, Load, Statement, Variable } from '../loops/ir.ts';
import { removeDeadCode } from '../loops/passes/remove-dead-code.ts';
import { normalized } from '../loops/polynomials.ts';
import { declare, duplicate, mapStatements, readInto, when } from '../loops/traversal.ts';
import { FullBlocks, type Side, type Use } from './full-blocks.ts';
import type { Emitter, Generator } from './generate.ts';
import { inLockstep, Panel } from './packing.ts';
import { Padding } from './padding.ts';
import { inLocal } from './scalars.ts';
import { boundAt, conditionAt, type Instances, type Interval, type Scope } from './scanning.ts';
import type { Element } from './storage.ts';
import type { RegisterTileNode } from './tree.ts';
import { inequalitiesOf, type Vector } from './vectors.ts';

/** Runs `body` with an element in a local. */
function promoted(body: Body, { buffer, index }: Element, location: Location): Body {
  const local = { name: buffer.name, type: buffer.element, range: rangeOfType(buffer.element) };
  const access = { buffer, index, mask: always, site: -1, location };
  const first = variable(local.name, local.type);
  const result: Statement[] = [
    { kind: 'load', variable: first, ...access },
    ...declare(local, first, location),
    ...inLocal(body, buffer, index, local),
  ];
  result.push({ kind: 'store', value: readInto(result, local, location), ...access });
  return result;
}

/**
 * Runs the union of some intervals in order, and skips the gaps between them. `kernels` run all of `full`, which lies
 * within one of them.
 */
function inParts(
  intervals: readonly Interval[],
  full: Interval,
  kernels: Body,
  general: (start: Expr, end: Expr) => Body,
  location: Location,
): Body {
  const least = intervals.map(({ start }) => start).reduce((a, b) => apply('smin', a, b));
  const past = intervals.map(({ end }) => end).reduce((a, b) => apply('smax', a, b));
  const known = [full, ...intervals].flatMap(({ start, end }) => [start.range, end.range]).reduce(union);
  const cursor = { name: 'next', type: indexType, range: known };
  const body: Statement[] = [];
  const next = readInto(body, cursor, location);
  const start = intervals.reduce((first, { exists, start: from, end }) => {
    const resumed = apply('smax', next, from);
    return apply('select', allOf([exists, apply('slt', resumed, end)]), apply('smin', first, resumed), first);
  }, past);
  const reach = intervals.reduce(
    (last, { exists, start: from, end }) =>
      apply('select', allOf([exists, apply('sle', from, start)]), apply('smax', last, end), last),
    start,
  );
  const end = apply(
    'select',
    allOf([full.exists, apply('slt', start, full.start)]),
    apply('smin', reach, full.start),
    reach,
  );
  const label = { name: 'done' };
  const moveTo = (value: Expr): Statement => ({ kind: 'assign', local: cursor, value, location });
  body.push(
    when(apply('sle', past, start), [{ kind: 'exit', label, location }], location),
    when(allOf([full.exists, apply('eq', start, full.start)]), [...kernels, moveTo(full.end)], location, [
      ...general(start, end),
      moveTo(end),
    ]),
  );
  // Each part ends an interval, or ends at either end of the full one.
  const [first, count] = [integer(0), integer(intervals.length + 2)];
  const parts: Statement = {
    kind: 'for',
    variable: counter('part', first, count),
    start: first,
    end: count,
    schedule: { lanes: false },
    body,
    location,
  };
  return [...declare(cursor, least, location), { kind: 'block', label, body: [parts], location }];
}

class Block {
  private readonly node: RegisterTileNode;
  private readonly generator: Generator;
  private readonly scope: Scope;
  private readonly jam: Side | undefined;
  private readonly lanes: Side | undefined;
  /** Those that last for all blocks of a strip, and those that last for one column of blocks. */
  readonly panels: readonly [Panel[], Panel[]] = [[], []];

  constructor(node: RegisterTileNode, generator: Generator, scope: Scope) {
    this.node = node;
    this.generator = generator;
    this.scope = scope;
    const inner = scope.values.length;
    this.jam = node.jam && { block: inner - 1, column: inner + 1, size: node.jam.size };
    this.lanes = node.lanes && {
      block: inner - (node.jam ? 2 : 1),
      column: inner + (node.jam ? 2 : 1),
      size: node.lanes.size,
    };
  }

  emit(all: readonly Instances[]): Body {
    const { node, generator, scope } = this;
    const { scanner } = generator;
    const inner = scope.values.length;
    const planes = [node.inner, ...[node.jam, node.lanes].flatMap((it) => it?.plane ?? [])];
    const placed = planes.reduce(
      (left, plane, at) => scanner.atPoint(left, (s) => plane.get(s) as Vector, inner + at, false),
      all,
    );
    const others = placed.filter(({ computation }) => !node.groups.some((group) => group.includes(computation)));
    const sides = [this.jam, this.lanes].filter((it) => it !== undefined);
    const head = generator.headOf(all, node.inner, '');

    const kernels: Statement[] = [];
    let [isTaken, from, to]: Expr[] = [never, integer(0), integer(0)];
    for (const members of node.groups) {
      const group = members.flatMap((s) => placed.filter(({ computation }) => computation === s));
      const find = (isPadded: boolean) =>
        group.length === members.length && FullBlocks.find(scanner, group, others, sides, scope, isPadded);
      const padded = node.isPadded && find(true);
      const paddings = padded && this.mayRepeat(padded) ? sides.map((side) => new Padding(padded, side, scope)) : [];
      const full = paddings.length > 0 ? padded : find(false);
      if (!full || (this.lanes && !full.isParallel(this.lanes.column))) continue;
      const rows = inequalitiesOf(full.range);
      const [start, end] = ([1, -1] as const).map((side) => boundAt(rows, inner, side, scope.values) as Expr);
      const runs = allOf([
        conditionAt(
          rows.filter((row) => row[inner] === 0),
          scope.values,
        ),
        apply('slt', start, end),
        apply('not', isTaken),
        ...paddings.map(({ exists }) => exists),
      ]);
      kernels.push(when(runs, this.kernel(full, start, end, paddings), head.location));
      [isTaken, from, to] = [
        apply('or', isTaken, runs),
        apply('select', runs, start, from),
        apply('select', runs, end, to),
      ];
    }

    if (sides.length === 0 && kernels.length === all.length) return kernels;

    const points = planes
      .slice(1)
      .reduceRight((body, plane) => generator.points(plane, body), generator.emitter(node.child));
    const full = { exists: isTaken, start: from, end: to };
    return generator.points(node.inner, points, head.schedule, (intervals, general) =>
      inParts(intervals, full, kernels, general, head.location),
    )(all, scope);
  }

  /** The values of all columns at a point of the block. */
  private valuesAt(step: Expr, row: Expr, lane: Expr): Expr[] {
    const { values } = this.scope;
    const along = (side: Side | undefined, offset: Expr) =>
      side ? [apply('add', applyTo('mul', values[side.block], side.size), offset)] : [];
    return [...values, step, ...along(this.jam, row), ...along(this.lanes, lane)];
  }

  /** The bodies of the group with their operands packed, what copies them, and the panels' variables at a point. */
  private pack(full: FullBlocks, start: Expr, end: Expr, location: Location, paddings: readonly Padding[]) {
    const { node, jam, lanes, generator } = this;
    let bodies = full.group.map(({ computation }) => generator.storage.bodyOf(computation));
    if (!jam || !lanes || node.strips.length === 0) return { bodies, copies: [], variablesAt: () => [] };
    const { values } = this.scope;
    const [rowStrip, innerStrip] = node.strips.map(({ size }, at) => ({ size, value: values[lanes.block - 2 + at] }));
    const origin = applyTo('mul', innerStrip.value, innerStrip.size);
    const slots = rowStrip.size / jam.size;
    if (!Number.isInteger(slots)) throw new InternalError('a strip cuts its blocks');
    const slot = apply('sub', values[jam.block], applyTo('mul', rowStrip.value, slots));
    const shapes = [
      { width: jam.size, slots, slot },
      { width: lanes.size, slots: 1, slot: integer(0) },
    ];
    const panels = shapes.map((shape) => new Panel({ ...shape, depth: innerStrip.size }, location));
    for (const [side, panel] of panels.entries()) {
      const fixed = [lanes, jam][side].column;
      const isOperand = (use: Use) =>
        node.packed.has(use.reference) &&
        full.subscriptsOf(use)?.every((row) => row[fixed] === 0) &&
        !full.uses.some((other) => other.reference.isWrite && full.meet(other, use));
      bodies = bodies.map((body, member) => {
        const instances = full.group[member];
        const operands = full.uses.filter((use) => use.instances === instances && isOperand(use));
        const isPacked = (s: Statement): s is Load =>
          s.kind === 'load' &&
          isTrue(s.mask) &&
          operands.some(({ reference }) => reference.storage === s.buffer && reference.index === s.index);
        const varying = [...instances.computation.loops.map((it) => it.variable), ...panels[0].variables];
        return removeDeadCode(panel.extract(body, body.filter(isPacked), varying, member));
      });
      this.panels[side].push(panel);
    }
    const copies = panels.flatMap((panel, side) =>
      panel.fill(
        apply('sub', start, origin),
        apply('sub', end, origin),
        (member, step, point) => {
          const [row, lane] = side === 0 ? [point, integer(0)] : [integer(0), point];
          return generator.scanner.countersOf(full.group[member], this.valuesAt(apply('add', step, origin), row, lane));
        },
        paddings.at(side),
      ),
    );
    return {
      bodies: bodies.map((body, member) => [...panels[1].loadsFor(member), ...panels[0].loadsFor(member), ...body]),
      copies,
      variablesAt: (step: Expr, ...points: Expr[]) =>
        panels.flatMap((panel, side): [Variable, Expr][] => [
          [panel.step, apply('sub', step, origin)],
          [panel.point, points[side]],
        ]),
    };
  }

  /** Whether nothing else touches what a write does, and no two rows of the block do unless all do. */
  private canPromote(full: FullBlocks, write: Use): boolean {
    const { storage } = this.generator;
    const element = storage.elementOf(write.reference);
    const subscripts = full.subscriptsOf(write);
    if (!element || !subscripts || !write.reference.isWrite) return false;
    const isSame = (use: Use) =>
      use.reference.storage === write.reference.storage && storage.elementOf(use.reference)?.index === element.index;
    const row = this.jam?.column;
    const isMasked = ({ computation }: Instances) =>
      accessesIn(computation.body).some((it) => it.buffer === element.buffer && !isTrue(it.mask));
    return (
      full.uses.some((use) => isSame(use) && use.reference.isCertain) &&
      !full.group.some(isMasked) &&
      full.uses.every((use) => isSame(use) || !full.meet(write, use)) &&
      (row === undefined || subscripts.every((it) => it[row] === 0) || !full.meet(write, write, row))
    );
  }

  /** Whether a point may be run twice: all that it writes is its own, and stays in a register until the block ends. */
  private mayRepeat(full: FullBlocks): boolean {
    const { jam, lanes, scope } = this;
    const isHeld = (write: Use) =>
      this.canPromote(full, write) && full.subscriptsOf(write)?.every((row) => row[scope.values.length] === 0);
    const isOwn = (write: Use) => [jam, lanes].every((side) => side && !full.meet(write, write, side.column));
    return full.uses.every((use) => !use.reference.isWrite || (isHeld(use) && isOwn(use)));
  }

  /** `paddings` are the jammed side's and the lanes', or none. */
  private kernel(full: FullBlocks, start: Expr, end: Expr, paddings: readonly Padding[]): Body {
    const { location } = this.generator.headOf(full.group, this.node.inner, '');
    const packed = this.pack(full, start, end, location, paddings);
    const whole = this.innerLoop(full, start, end, packed, []);
    const isWhole = allOf(paddings.map((it) => it.isWhole));
    if (isTrue(isWhole)) return [...packed.copies, ...whole];
    return [...packed.copies, when(isWhole, whole, location, this.innerLoop(full, start, end, packed, paddings))];
  }

  private innerLoop(
    full: FullBlocks,
    start: Expr,
    end: Expr,
    { bodies, variablesAt }: ReturnType<Block['pack']>,
    paddings: readonly Padding[],
  ): Body {
    const { node, generator, lanes } = this;
    const { name, location } = generator.headOf(full.group, node.inner, '');
    const step = counter(name, start, end);
    const across = node.lanes && generator.headOf(full.group, node.lanes.plane, '');
    const lane = counter(across?.name ?? '', integer(0), integer(lanes?.size ?? 1));
    const inside = (point: Expr, side: number) => paddings.at(side)?.clamp(point) ?? point;
    const writes = full.uses.filter((use) => this.canPromote(full, use));

    const elements: Element[] = [];
    const rows = Array.from({ length: this.jam?.size ?? 1 }, (_, row) => integer(row));
    const unrolled = rows.flatMap((row) =>
      full.group.flatMap((instances, member) => {
        const counters = () =>
          generator.scanner.countersOf(instances, this.valuesAt(step, inside(row, 0), inside(lane, 1)));
        for (const { reference } of writes.filter((use) => use.instances === instances)) {
          const { buffer, index } = generator.storage.elementOf(reference) as Element;
          elements.push({ buffer, index: normalized(substituter(counters())(index)) });
        }
        return duplicate(bodies[member], { variables: new Map([...counters(), ...variablesAt(step, row, lane)]) });
      }),
    );
    let body = mapStatements(unrolled, (s) =>
      s.kind === 'load' || s.kind === 'store' ? { ...s, index: normalized(s.index) } : s,
    );
    const countOf = ({ buffer, index }: Element) => elements.filter((it) => it.buffer === buffer && it.index === index);
    const distinct = elements.filter((element) => countOf(element)[0] === element);
    const moves = variableFinder((it) => it === step);
    for (const element of distinct)
      if (moves(element.index) && countOf(element).length > 1) body = promoted(body, element, location);
    const streams = node.streams && full.isParallel(this.scope.values.length);
    body = [{ kind: 'for', variable: step, start, end, schedule: { lanes: streams }, body, location }];
    for (const element of distinct) if (!moves(element.index)) body = promoted(body, element, location);
    return lanes && across ? [inLockstep(lane, lanes.size, body, across.location, paddings.length > 0)] : body;
  }
}

export function generateRegisterTile(node: RegisterTileNode, generator: Generator): Emitter {
  let panels: Block['panels'] = [[], []];
  const holding =
    (side: 0 | 1, emit: Emitter): Emitter =>
    (all, scope) => {
      const body = emit(all, scope);
      return panels[side].reduce((inner, panel) => panel.around(inner), body);
    };
  let emit: Emitter = (all, scope) => {
    const block = new Block(node, generator, scope);
    panels = block.panels;
    return block.emit(all);
  };
  if (node.jam) emit = holding(1, generator.tiles(node.jam, 'Block', emit));
  if (node.lanes) emit = holding(0, generator.tiles(node.lanes, 'Block', emit));
  return node.strips.reduceRight((inner, strip) => generator.tiles(strip, 'Strip', inner), emit);
}
