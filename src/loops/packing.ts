/**
 * Makes one vector expression of several like scalar ones, from the roots down (Larsen and Amarasinghe, "Exploiting Superword
 * Level Parallelism"). Where the likeness ends, the scalars are put into lanes one by one.
 */

import { operations, type Operation } from '../core/operations.ts';
import { union } from '../core/ranges.ts';
import { isBool, withLanes } from '../core/types.ts';
import { carriedBy, type Carried } from './carried.ts';
import {
  always,
  apply,
  broadcast,
  constant,
  convert,
  fromLanes,
  integer,
  isTrue,
  operationOf,
  ramp,
  variable,
  variableFinder,
} from './expressions.ts';
import type { Expr, For, Load, Local, Variable } from './ir.ts';
import { difference } from './polynomials.ts';
import { boundIn } from './traversal.ts';

/** Carried locals that become the lanes of one. */
export interface Bundle {
  readonly members: readonly Carried[];
  readonly local: Local;
  readonly read: Variable;
}

/** Vectors have no instruction for these, and no shift with a count for each lane. */
const scalarOnly = new Set<Operation>(['frem', 'clz', 'sdiv', 'srem', 'floorDiv']);
const shifts = new Set<Operation>(['shl', 'ashr', 'lshr']);

const allSame = <T>(list: readonly T[]) => list.every((it) => it === list[0]);
export const distance = (from: Expr, to: Expr): number => Number(difference(to, from).value ?? NaN);

export class Packer {
  readonly carried: ReadonlyMap<Expr, Carried>;
  readonly bundles: Bundle[] = [];
  /** Each vector load, with the scalar ones that it stands for. */
  readonly loads = new Map<Load, readonly Load[]>();
  /** Where the value of a scalar expression can be had. */
  readonly lanes = new Map<Expr, { vector: Expr; lane: number }>();
  private readonly scalarLoads = new Map<Expr, Load>();
  private readonly changes: (e: Expr) => boolean;
  private readonly packed = new Map<string, Expr | undefined>();
  private readonly shapes = [new Map<Expr, number>(), new Map<Expr, number>()];
  private readonly shapeNumbers = new Map<string, number>();

  constructor(loop: For) {
    const inside = boundIn([loop]);
    this.changes = variableFinder((it) => inside.has(it));
    this.carried = carriedBy(loop);
    for (const s of loop.body) if (s.kind === 'load' && isTrue(s.mask)) this.scalarLoads.set(s.variable, s);
  }

  /** The scalars have one type, which is not bool. */
  pack(scalars: readonly Expr[]): Expr {
    return this.packAlike(scalars) ?? fromLanes(scalars);
  }

  /** Goes on from what is packed to its users among the nodes, as long as they are alike. */
  extend(nodes: Iterable<Expr>): void {
    const users = new Map<string, Expr[]>();
    const heights = new Map<Expr, number>();
    const heightOf = (e: Expr) => heights.get(e) ?? 0;
    for (const e of [...nodes].toSorted((a, b) => a.id - b.id))
      heights.set(e, 1 + Math.max(0, ...e.operands.map(heightOf)));
    for (const e of [...heights.keys()].toSorted((a, b) => heightOf(a) - heightOf(b))) {
      const source = e.operands.map((operand) => this.lanes.get(operand)).find((it) => it !== undefined);
      if (!source || this.lanes.has(e) || isBool(e.type)) continue;
      const key = `${source.vector.id} ${this.shapeOf(e, true)}`;
      const group = users.get(key) ?? [];
      users.set(key, group);
      group[source.lane] = e;
      if (group.filter(Boolean).length === source.vector.type.lanes) this.packAlike(group);
    }
  }

  /** The same number for expressions that differ only in what they read, and unless `strictly` in their invariants. */
  shapeOf(e: Expr, strictly: boolean): number {
    const known = this.shapes[Number(strictly)];
    let shape = known.get(e);
    if (shape !== undefined) return shape;
    let key = this.scalarLoads.get(e)?.buffer.name ?? e.type.name;
    if (!this.changes(e)) key = strictly ? `#${e.id}` : '#';
    else if (e.kind === 'operation') {
      const parts = e.operands.map((operand) => this.shapeOf(operand, strictly));
      const operation = e.operation === 'fsub' ? 'fadd' : e.operation;
      key = `${operation} ${(operations[operation].commutative ? parts.toSorted((a, b) => a - b) : parts).join()}`;
    }
    this.shapeNumbers.set(key, (shape = this.shapeNumbers.get(key) ?? this.shapeNumbers.size));
    known.set(e, shape);
    return shape;
  }

  private packAlike(scalars: readonly Expr[]): Expr | undefined {
    if (allSame(scalars)) return broadcast(scalars[0], scalars.length);
    const key = scalars.map(({ id }) => id).join();
    if (this.packed.has(key)) return this.packed.get(key);
    const vector = !scalars.some(this.changes)
      ? undefined
      : (this.packReads(scalars) ?? this.packLoads(scalars) ?? this.packOperations(scalars));
    this.packed.set(key, vector);
    if (!vector || isBool(vector.type)) return vector;
    scalars.forEach((e, lane) => this.lanes.has(e) || this.scalarLoads.has(e) || this.lanes.set(e, { vector, lane }));
    return vector;
  }

  private packReads(scalars: readonly Expr[]): Expr | undefined {
    const members = scalars.flatMap((e) => (this.lanes.has(e) ? [] : (this.carried.get(e) ?? [])));
    if (members.length < scalars.length) return undefined;
    const [{ name, type }] = members.map(({ local }) => local);
    const range = members.map(({ local }) => local.range).reduce(union);
    const local = { name, type: withLanes(type, members.length), range };
    const read = variable(name, local.type, range);
    this.bundles.push({ members, local, read });
    return read;
  }

  private packLoads(scalars: readonly Expr[]): Expr | undefined {
    const loads = scalars.flatMap((e) => this.scalarLoads.get(e) ?? []);
    if (loads.length < scalars.length || !allSame(loads.map(({ buffer }) => buffer))) return undefined;
    const [first] = loads;
    const stride = distance(first.index, loads[1].index);
    if (Math.abs(stride) !== 1 || loads.some(({ index }, lane) => distance(first.index, index) !== lane * stride))
      return undefined;
    const { length } = loads;
    const range = scalars.map((e) => e.range).reduce(union);
    const loaded = variable(first.variable.name, withLanes(first.variable.type, length), range);
    const index = ramp(first.index, integer(stride), length);
    this.loads.set({ ...first, variable: loaded, index, mask: broadcast(always, length) }, loads);
    return loaded;
  }

  private packOperations(scalars: readonly Expr[]): Expr | undefined {
    const names = scalars.map(operationOf);
    const isMixed = !allSame(names) && names.every((name) => name === 'fadd' || name === 'fsub');
    const [operation] = names;
    if (!operation || !(isMixed || allSame(names)) || scalarOnly.has(operation) || operations[operation].host)
      return undefined;
    const model = scalars[Math.max(0, names.indexOf('fsub'))].operands;
    const rows = scalars.map((e) => this.arranged(e, model));
    const columns = model.map((_, at) => rows.map((row) => row[at]));
    if (!columns.every((column) => allSame(column.map(({ type }) => type)))) return undefined;
    if (shifts.has(operation) && !allSame(columns[1])) return undefined;
    if (operation === 'within' && !(allSame(columns[1]) && allSame(columns[2]))) return undefined;
    const masks = columns.map((column) => isBool(column[0].type) && this.packAlike(column));
    if (masks.includes(undefined)) return undefined;
    const [a, b, ...rest] = columns.map((column, at) => masks[at] || this.pack(column));
    const type = withLanes(scalars[0].type, scalars.length);
    if (!isMixed) return convert(operation, type, ...(b ? [a, b, ...rest] : [a]));
    // Multiplying by -1 is exact, and adding the result is subtracting.
    const signs = fromLanes(names.map((name) => constant(scalars[0].type, name === 'fsub' ? -1 : 1)));
    return apply('fadd', a, apply('fmul', b, signs));
  }

  /** The operands, in the order that is most like the model's. */
  private arranged(e: Expr, model: readonly Expr[]): readonly Expr[] {
    if (e.kind !== 'operation' || !operations[e.operation].commutative) return e.operands;
    const likeness = (a: Expr, b: Expr) =>
      Number(a === b) +
      Number(a.kind === b.kind && operationOf(a) === operationOf(b)) +
      Number(this.shapeOf(a, true) === this.shapeOf(b, true)) +
      Number(this.shapeOf(a, false) === this.shapeOf(b, false));
    const [a, b] = e.operands;
    return likeness(b, model[0]) + likeness(a, model[1]) > likeness(a, model[0]) + likeness(b, model[1])
      ? [b, a]
      : [a, b];
  }
}
