/**
 * Recognises a scratch array: one that each iteration of a loop fills before it reads from it, such as a line buffer. Threads
 * may then each have their own, and the last iteration's contents are what the loop leaves behind.
 */

import type { Buffer } from '../core/types.ts';
import { sampler, type PassContext } from './context.ts';
import { accessesIn, type Access } from './dependence.ts';
import { allOf, apply, integer, variableFinder } from './expressions.ts';
import { factsOf } from './facts.ts';
import { filledBy, hullOf, type Interval } from './footprints.ts';
import type { Body, Expr, For } from './ir.ts';
import { bodiesOf, boundIn, exitsOf } from './traversal.ts';

export interface Scratch {
  /** The same in every iteration. Nothing else is touched. */
  readonly filled: Interval;
  /** All that holds only if this does, which is known before the loop. */
  readonly condition: Expr;
}

/** Bounds the time to compile. */
const accessLimit = 400;

export function scratchOf(
  loop: For,
  outer: readonly For[],
  buffer: Buffer,
  length: Expr,
  context: PassContext,
): Scratch | undefined {
  const accesses = accessesIn(loop.body).filter((access) => access.buffer === buffer);
  if (accesses.length > accessLimit) return undefined;
  const inside = boundIn([loop]);
  const changes = variableFinder((it) => inside.has(it));
  const isFixed = ({ start, end }: Interval) => !changes(start) && !changes(end);
  const known = factsOf(loop.body);
  const sample = sampler(context, outer);
  const conditions = new Set<Expr>();

  function requireWithin(access: Access, filled: Interval | undefined): boolean {
    if (!filled) return false;
    const hull = hullOf([access], known, length);
    const { start, end } = isFixed(hull) ? hull : { start: integer(0), end: length };
    const isWithin = allOf([apply('sle', filled.start, start), apply('sle', end, filled.end)]);
    const condition = apply('or', apply('sle', end, start), isWithin);
    conditions.add(condition);
    return sample(condition) !== 0;
  }

  function join(a: Interval | undefined, b: Interval): Interval | undefined {
    if (!isFixed(b) || sample(b.start) >= sample(b.end)) return a;
    if (!a) return b;
    const touch = allOf([apply('sle', a.start, b.end), apply('sle', b.start, a.end)]);
    if (!sample(touch)) return sample(a.end) - sample(a.start) < sample(b.end) - sample(b.start) ? b : a;
    conditions.add(touch);
    return { start: apply('smin', a.start, b.start), end: apply('smax', a.end, b.end) };
  }

  let isCovered = true;
  /** Checks the loads, and returns what is filled however the body ends. */
  function walk(body: Body, before: Interval | undefined): Interval | undefined {
    let [filled, certain] = [before, before];
    let mayHaveLeft = false;
    for (const s of body) {
      if (s.kind === 'load' && s.buffer === buffer) isCovered &&= requireWithin(s, filled);
      for (const inner of isCovered ? bodiesOf(s) : []) walk(inner, filled);
      mayHaveLeft ||= exitsOf([s]).size > 0;
      if (isCovered) filled = filledBy([s], buffer, length, context).reduce(join, filled);
      if (!mayHaveLeft) certain = filled;
    }
    return certain;
  }

  const filled = walk(loop.body, undefined);
  if (!filled || !isCovered) return undefined;
  const staysWithin = accesses.every((access) => access.kind === 'load' || requireWithin(access, filled));
  return staysWithin ? { filled, condition: allOf([...conditions]) } : undefined;
}
