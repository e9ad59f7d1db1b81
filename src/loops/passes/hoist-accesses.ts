/**
 * Moves accesses at an invariant index out of counted loops: a load of what the loop does not write goes before it, and
 * an element that the loop keeps updating, like `c[i * n + j] += …`, lives in a local meanwhile.
 */

import { rangeOfType } from '../../core/ranges.ts';
import { accessesIn, type Access } from '../dependence.ts';
import { apply, isTrue, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, For, Local, Statement } from '../ir.ts';
import { difference, expressionOf } from '../polynomials.ts';
import { boundIn, declare, exitsOf, leavesEarly, mapStatements, readInto, statementsIn, when } from '../traversal.ts';
import { readsHead } from './hoist-cold-tests.ts';

export function hoistAccesses(body: Body): Body {
  return mapStatements(body, (s) => (s.kind === 'for' && !s.thread ? hoistFrom(s) : s));
}

/** Whether two indexes, each a scalar or a run of neighbouring elements, lie too far apart to meet. */
function areApart(a: Expr, b: Expr): boolean {
  const firstOf = (e: Expr) =>
    e.type.lanes === 1 ? e : e.kind === 'ramp' && isTrue(e.operands[1]) ? e.operands[0] : undefined;
  const [first, second] = [firstOf(a), firstOf(b)];
  const gap = first && second && expressionOf(difference(second, first)).range;
  return gap !== undefined && (gap.min >= a.type.lanes || -gap.max >= b.type.lanes);
}

function hoistFrom(loop: For): Statement | Body {
  const { location } = loop;
  const inside = boundIn([loop]);
  const changes = (access: Access) => variableFinder((it) => inside.has(it))(access.index) || !isTrue(access.mask);
  const accesses = accessesIn(loop.body);
  // A local is not written back on an early exit, and other threads cannot see it.
  const staysInMemory = leavesEarly(loop.body) || statementsIn(loop.body).some((s) => s.kind === 'for' && s.thread);
  const [before, after]: Statement[][] = [[], []];
  const replaced = new Map<Statement, Body>();
  let isTested = false;
  for (const s of loop.body) {
    if (leavesEarly([s])) break;
    isTested ||= exitsOf([s]).size > 0;
    if (s.kind !== 'load' || replaced.has(s) || changes(s) || (isTested && !readsHead(s))) continue;
    const same = accesses.filter((access) => access.buffer === s.buffer);
    const store = same.find((access) => access.kind === 'store');
    if (!store) {
      before.push(s);
      replaced.set(s, []);
      inside.delete(s.variable);
      continue;
    }
    const twins = same.filter((access) => access.index === s.index && isTrue(access.mask));
    const isElsewhere = (access: Access) =>
      (loop.schedule?.accumulates && !changes(access) && access.index.type === s.index.type) ||
      areApart(access.index, s.index);
    if (staysInMemory || same.some((access) => !twins.includes(access) && !isElsewhere(access))) continue;
    if (!twins.some((access) => access.kind === 'store' && loop.body.includes(access))) continue;
    const { type } = s.variable;
    const local: Local = { name: s.buffer.name, type, range: rangeOfType(type) };
    const first = variable(s.variable.name, type);
    before.push({ ...s, variable: first }, ...declare(local, first, location));
    after.push({
      kind: 'store',
      buffer: s.buffer,
      index: s.index,
      mask: s.mask,
      site: s.site,
      value: readInto(after, local, location),
      location,
    });
    for (const access of twins) {
      replaced.set(access, [
        access.kind === 'load'
          ? { kind: 'read', variable: access.variable, local, location }
          : { kind: 'assign', local, value: access.value, location },
      ]);
    }
  }
  if (replaced.size === 0) return loop;
  const hoisted = [...before, { ...loop, body: mapStatements(loop.body, (s) => replaced.get(s) ?? s) }, ...after];
  const runs = apply('slt', loop.start, loop.end);
  return isTrue(runs) ? hoisted : when(runs, hoisted, location);
}
