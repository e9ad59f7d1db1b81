/** Workgroup memory: arrays whose lifetimes do not overlap share space, and barriers part the phases that meet in it. */

import { i32, type Buffer, type Type } from '../../core/types.ts';
import { convert, integer, variable } from '../../loops/expressions.ts';
import type { Body, Expr, Statement } from '../../loops/ir.ts';
import { bodiesOf, mapStatements, statementsIn } from '../../loops/traversal.ts';
import { isOver } from './threads.ts';

/** From the first phase that needs an array to the last. */
interface Lifetime {
  readonly buffer: Buffer;
  readonly length: number;
  first: number;
  last: number;
  /** It has to keep its type: it is wider than a word, or is updated atomically. */
  isTyped: boolean;
}

const accessesIn = (body: Body) =>
  statementsIn(body).filter((s) => s.kind === 'load' || s.kind === 'store' || s.kind === 'atomic');

function lifetimesIn(root: Body): Lifetime[] {
  const lifetimes = new Map<Buffer, Lifetime>();
  let now = 0;
  const visit = (s: Statement): void => {
    if (isOver('thread', s)) {
      now++;
      for (const { buffer, kind } of accessesIn(s.body)) {
        const it = lifetimes.get(buffer);
        if (it) [it.first, it.last, it.isTyped] = [Math.min(it.first, now), now, it.isTyped || kind === 'atomic'];
      }
      return;
    }
    if (s.kind === 'allocate') {
      const { buffer, length } = s;
      const isTyped = buffer.element.bits > 32;
      lifetimes.set(buffer, { buffer, length: length.range.max, first: Infinity, last: -1, isTyped });
    }
    const [outer, start] = [[...lifetimes.values()], now + 1];
    for (const inner of bodiesOf(s).flat()) visit(inner);
    // What was allocated outside a loop may be carried from one iteration to the next.
    for (const it of s.kind === 'for' ? outer : [])
      if (it.last >= start) [it.first, it.last] = [Math.min(it.first, start), now];
  };
  root.forEach(visit);
  return [...lifetimes.values()];
}

const canShare = (a: Lifetime, b: Lifetime) =>
  (a.last < b.first || b.last < a.first) && (a.buffer.element === b.buffer.element || !(a.isTyped || b.isTyped));

/** An element of up to 32 bits takes a whole word in a workgroup, so any such type can be kept as one. */
function recast(e: Expr, type: Type): Expr {
  if (e.type === type) return e;
  return convert(e.type.bits === type.bits ? 'bitcast' : e.type.bits < type.bits ? 'zext' : 'trunc', type, e);
}

function relocated(s: Statement, spaces: ReadonlyMap<Buffer, Buffer>): Statement | Body {
  const buffer = 'buffer' in s && spaces.get(s.buffer);
  if (!buffer) return s;
  if (s.kind === 'allocate') return s.body;
  if (s.kind === 'store') return { ...s, buffer, value: recast(s.value, buffer.element) };
  if (s.kind !== 'load' || s.variable.type === buffer.element) return { ...s, buffer };
  const word = variable(s.variable.name, buffer.element);
  return [
    { ...s, buffer, variable: word },
    { kind: 'let', variable: s.variable, value: recast(word, s.variable.type), location: s.location },
  ];
}

/** For each array, whether it may have been written since the last barrier, or else only read. */
type Touched = ReadonlyMap<Buffer, boolean>;

const joined = (a: Touched, b: Iterable<readonly [Buffer, boolean]>): Touched =>
  [...b].reduce((all, [buffer, isWritten]) => all.set(buffer, isWritten || all.get(buffer) === true), new Map(a));

/**
 * Barriers stand between phases, where control depends only on the block and the arguments. An element in storage needs
 * none: the kernel's own stage either gives it to the same thread in every phase, or updates it atomically.
 */
function withBarriers(root: Body, shared: ReadonlySet<Buffer>): Body {
  const touchedBy = (body: Body) =>
    accessesIn(body).flatMap(({ buffer, kind }) => (shared.has(buffer) ? [[buffer, kind !== 'load'] as const] : []));
  let touched: Touched = new Map();
  const visit = (body: Body): Body =>
    body.flatMap((s): Statement | Body => {
      const before = touched;
      if (isOver('thread', s)) {
        const own = touchedBy(s.body);
        const meets = own.some(([buffer, isWritten]) => before.has(buffer) && (isWritten || before.get(buffer)));
        touched = joined(meets ? new Map() : before, own);
        return meets ? [{ kind: 'barrier', location: s.location }, ...s.body] : s.body;
      }
      if (s.kind === 'if') {
        const [then, afterThen] = [visit(s.then), touched];
        touched = before;
        const otherwise = visit(s.otherwise);
        touched = joined(touched, afterThen);
        return { ...s, then, otherwise };
      }
      if (s.kind !== 'for') return s;
      touched = joined(before, touchedBy(s.body));
      const inner = visit(s.body);
      touched = joined(before, touched);
      return { ...s, body: inner };
    });
  return visit(root);
}

/** Takes the marks off the phases, and leaves one allocation around the whole body for each space. */
export function arrangeWorkgroup(body: Body): Body {
  const groups: Lifetime[][] = [];
  for (const it of lifetimesIn(body).toSorted((a, b) => b.length - a.length))
    if (!groups.find((group) => group.every((other) => canShare(it, other)))?.push(it)) groups.push([it]);
  const spaces = new Map<Buffer, Buffer>();
  const allocations = groups.map((group) => {
    const [{ buffer: first, length }] = group;
    const name = [...new Set(group.map((it) => it.buffer.name))].join('_');
    const buffer = { name, element: group.every((it) => it.buffer.element === first.element) ? first.element : i32 };
    for (const it of group) spaces.set(it.buffer, buffer);
    return {
      kind: 'allocate',
      storage: 'workgroup',
      buffer,
      length: integer(length),
      location: body[0].location,
    } as const;
  });
  const phased = withBarriers(
    mapStatements(body, (s) => relocated(s, spaces)),
    new Set(spaces.values()),
  );
  return allocations.reduce<Body>((inner, allocation) => [{ ...allocation, body: inner }], phased);
}
