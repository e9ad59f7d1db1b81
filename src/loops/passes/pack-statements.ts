/**
 * In a loop whose iterations have to run one by one, runs like statements on lanes: the four channels of a recursive filter,
 * or a real and an imaginary part. It starts from neighbouring stores and from locals that are updated alike.
 */

import { remark } from '../../core/diagnostics.ts';
import type { Carried } from '../carried.ts';
import { noteLanes, type PassContext } from '../context.ts';
import { laneBits, scalarCost } from '../costs.ts';
import { accessesIn, type Access } from '../dependence.ts';
import {
  always,
  broadcast,
  expressionMapper,
  extract,
  fromLanes,
  integer,
  isTrue,
  nodesOf,
  ramp,
  replacedLane,
  variableFinder,
} from '../expressions.ts';
import type { Body, Expr, For, Statement, Store } from '../ir.ts';
import { distance, Packer } from '../packing.ts';
import {
  boundIn,
  declare,
  exitsOf,
  hasLoop,
  mapBodies,
  mapExpressions,
  mapStatements,
  nodesIn,
  readInto,
  statementsIn,
} from '../traversal.ts';
import { removeDeadCode } from './remove-dead-code.ts';

const statementLimit = 300;
/** The packed body may cost at most this part of the scalar one. */
const mostCost = 0.8;

export function packStatements(root: Body, context: PassContext): Body {
  const visit = (body: Body): Body =>
    body.flatMap((s) => {
      if (s.kind !== 'for' || s.thread) return mapBodies(s, visit);
      if (s.plan) return s;
      return hasLoop(s.body) ? mapBodies(s, visit) : packLoop(s, context);
    });
  return visit(root);
}

function packLoop(loop: For, context: PassContext): Statement | Body {
  const { body, location } = loop;
  if (loop.schedule || exitsOf(body).size > 0 || statementsIn(body).length > statementLimit) return loop;
  const options = [4, 2].flatMap((lanes) => {
    const packed = packedBy(loop, lanes);
    const inner = packed?.find((s) => s.kind === 'for');
    return packed && inner ? { packed, lanes, cost: costOf(inner, context) } : [];
  });
  const best = options.toSorted((a, b) => (context.eager ? 0 : a.cost - b.cost)).at(0);
  if (!best || (!context.eager && best.cost > mostCost * costOf(loop, context))) return loop;
  noteLanes(context, remark('vectorized', location, `this loop runs like statements on ${best.lanes} lanes`));
  return best.packed;
}

function costOf(loop: For, { machine }: PassContext): number {
  const inside = boundIn([loop]);
  const changes = variableFinder((it) => inside.has(it));
  const ofNode = (e: Expr): number => {
    if (e.kind !== 'operation') return e.kind === 'extract' ? 1.5 : 0;
    if (e.type.lanes === 1) return scalarCost(e);
    if (replacedLane(e) !== undefined) return 2;
    const bits = Math.max(32, laneBits(e), ...e.operands.map(laneBits));
    const registers = Math.max(1, (bits * e.type.lanes) / (8 * machine.registerBytes));
    return registers * (e.operation === 'select' ? 3 : scalarCost(e));
  };
  const addresses = new Set(accessesIn(loop.body).map(({ index }) => index));
  const nodes = [...nodesIn(loop.body)].filter((e) => changes(e) && !addresses.has(e));
  return nodes.reduce((sum, e) => sum + ofNode(e), 3 + 1.5 * accessesIn(loop.body).length);
}

/** Runs of stores to neighbouring elements, each in the order of its elements. */
function storeRuns(body: Body, lanes: number): Store[][] {
  const left = new Set(
    body.filter((s) => s.kind === 'store').filter((s) => isTrue(s.mask) && s.index.type.lanes === 1),
  );
  const next = (s: Store, by: number) =>
    [...left].find((it) => it.buffer === s.buffer && distance(s.index, it.index) === by);
  const runs: Store[][] = [];
  for (let first of left) {
    for (let before = next(first, -1); before; before = next(first, -1)) first = before;
    const run = Array.from({ length: lanes }, (_, lane) => next(first, lane)).filter((s) => s !== undefined);
    if (run.length < lanes) continue;
    for (const s of run) left.delete(s);
    runs.push(run);
  }
  return runs;
}

/** The values of all bundles, once those that the stores have not reached are made of the locals that are updated alike. */
function packCarried(packer: Packer, lanes: number, nodes: Iterable<Expr>): Expr[] {
  const values: Expr[] = [];
  const close = () => {
    while (values.length < packer.bundles.length)
      values.push(packer.pack(packer.bundles[values.length].members.map(({ value }) => value)));
  };
  close();
  const keyOf = ({ local, value }: Carried) => `${local.type.name} ${packer.shapeOf(value, false)}`;
  const all = [...packer.carried.values()].filter(({ value }) => value.kind === 'operation');
  for (const first of all) {
    const alike = all.filter((it) => !packer.lanes.has(it.read) && keyOf(it) === keyOf(first)).slice(0, lanes);
    if (alike.length < Math.max(2, lanes - 1)) continue;
    // Three channels take four lanes.
    packer.pack(Array.from({ length: lanes }, (_, lane) => alike[Math.min(lane, alike.length - 1)].read));
    close();
  }
  packer.extend(nodes);
  close();
  return values;
}

/** Whether no two accesses that may meet change their order, when each goes from the first position to the second. */
function keepsOrder(moves: readonly (readonly [Access, number, number])[]): boolean {
  return moves.every(([a, fromA, toA]) =>
    moves.every(([b, fromB, toB]) => {
      if (fromA >= fromB || toA < toB || a.buffer !== b.buffer) return true;
      if (a.kind === 'load' && b.kind === 'load') return true;
      return a.index.type.lanes === 1 && b.index.type.lanes === 1 && Math.abs(distance(a.index, b.index)) > 0;
    }),
  );
}

/** The loop with its vectors, between the statements that fill and empty its bundles. */
function packedBy(loop: For, lanes: number): Body | undefined {
  const { body, location } = loop;
  const packer = new Packer(loop);
  const runs = storeRuns(body, lanes);
  const stored = runs.map((run) => packer.pack(run.map(({ value }) => value)));
  const values = packCarried(packer, lanes, nodesIn(body));
  const { bundles, loads } = packer;
  if (runs.length === 0 && bundles.length === 0) return undefined;

  // A vector load stands before the first of its parts, and a vector store in the place of the last.
  const positions = (list: readonly Statement[]) => list.map((s) => body.indexOf(s));
  const loadAt = new Map(Array.from(loads, ([load, parts]) => [load, Math.min(...positions(parts)) - 0.5]));
  const storeAt = new Map<Statement, number>(runs.flatMap((run) => run.map((s) => [s, Math.max(...positions(run))])));
  const moves = [
    ...body.flatMap((s, at) => accessesIn([s]).map((access) => [access, at, storeAt.get(access) ?? at] as const)),
    ...[...loadAt].flatMap(
      ([load, at]) => loads.get(load)?.map((part) => [part, body.indexOf(part), at] as const) ?? [],
    ),
  ];
  if (!keepsOrder(moves)) return undefined;

  const boundAt = new Map<Expr, number>(body.flatMap((s, at) => ('variable' in s ? [[s.variable, at] as const] : [])));
  // What a branch binds is not in scope outside it.
  for (const it of boundIn(body)) if (!boundAt.has(it)) boundAt.set(it, Infinity);
  for (const [load, at] of loadAt) boundAt.set(load.variable, at);
  for (const { members } of bundles) for (const { read } of members) boundAt.delete(read);
  const bundled = new Set(bundles.flatMap(({ members }) => members.map(({ local }) => local)));
  const readyAt = new Map<Expr, number>();
  for (const { vector } of packer.lanes.values())
    if (!readyAt.has(vector))
      readyAt.set(vector, Math.max(...Array.from(nodesOf([vector]), (e) => boundAt.get(e) ?? -1)));
  /** Takes from the vectors whatever they hold by then. `open` are those that are being made of the very scalars. */
  const mapperAt = (position: number) => {
    const open = new Set<Expr>();
    const map: (e: Expr) => Expr = expressionMapper((e, descend) => {
      const { vector, lane = 0 } = packer.lanes.get(e) ?? {};
      if (vector && !open.has(vector) && (readyAt.get(vector) ?? 0) <= position) return extract(map(vector), lane);
      open.add(e);
      const result = descend();
      open.delete(e);
      return result;
    });
    return map;
  };

  const packed: Statement[] = bundles.map(({ local, read }) => ({ kind: 'read', variable: read, local, location }));
  for (const [at, s] of body.entries()) {
    const map = mapperAt(at - 0.5);
    for (const [load, position] of loadAt) if (position === at - 0.5) packed.push(mapExpressions(load, map));
    const run = runs.findIndex((it) => it.includes(s as Store));
    if (run >= 0 && storeAt.get(s) === at) {
      const [first] = runs[run];
      const index = ramp(first.index, integer(1), lanes);
      packed.push(mapExpressions({ ...first, index, value: stored[run], mask: broadcast(always, lanes) }, map));
    } else if (run < 0 && !('local' in s && bundled.has(s.local)))
      packed.push(...mapStatements([s], (it) => mapExpressions(it, map)));
  }
  const atEnd = mapperAt(body.length);
  const [before, after]: Statement[][] = [[], []];
  for (const [at, { members, local }] of bundles.entries()) {
    packed.push({ kind: 'assign', local, value: atEnd(values[at]), location });
    const first = fromLanes(members.map((member) => readInto(before, member.local, location)));
    before.push(...declare(local, first, location));
    const last = readInto(after, local, location);
    members.forEach((it, lane) =>
      after.push({ kind: 'assign', local: it.local, value: extract(last, lane), location }),
    );
  }
  return [...before, { ...loop, body: removeDeadCode(packed) }, ...after];
}
