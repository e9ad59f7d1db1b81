/** Where each iteration loads what the one before stored, as in `a[i] += a[i - 1]`, the value stays in a register. */

import { rangeOfType } from '../../core/ranges.ts';
import { accessesIn } from '../dependence.ts';
import { apply, applyTo, isTrue, substituter, variable, variableFinder } from '../expressions.ts';
import type { Body, For, Load, Local, Statement } from '../ir.ts';
import { difference } from '../polynomials.ts';
import { boundIn, declare, exitsOf, mapStatements, when } from '../traversal.ts';

export function carryStores(body: Body): Body {
  return mapStatements(body, (s) => (s.kind === 'for' && !s.thread && exitsOf(s.body).size === 0 ? carry(s) : s));
}

function carry(loop: For): Statement {
  const { location } = loop;
  const inside = boundIn(loop.body);
  const isData = variableFinder((it) => inside.has(it));
  const atFirst = substituter(new Map([[loop.variable, loop.start]]));
  const atNext = substituter(new Map([[loop.variable, applyTo('add', loop.variable, 1)]]));
  const stores = accessesIn(loop.body).filter((access) => access.kind === 'store');
  const before: Statement[] = [];
  const replaced = new Map<Statement, Body>();
  for (const [at, store] of loop.body.entries()) {
    if (store.kind !== 'store' || store.index.type.lanes > 1 || !isTrue(store.mask) || isData(store.index)) continue;
    if (stores.some((other) => other !== store && other.buffer === store.buffer)) continue;
    const follows = (s: Statement): s is Load =>
      s.kind === 'load' &&
      s.buffer === store.buffer &&
      isTrue(s.mask) &&
      s.index.type === store.index.type &&
      !isData(s.index) &&
      difference(atNext(s.index), store.index).value === 0n;
    const load = loop.body.slice(0, at).find(follows);
    if (!load) continue;
    const { type } = load.variable;
    const local: Local = { name: store.buffer.name, type, range: rangeOfType(type) };
    const first = variable(local.name, type);
    before.push({ ...load, variable: first, index: atFirst(load.index) }, ...declare(local, first, location));
    replaced.set(load, [{ kind: 'read', variable: load.variable, local, location }]);
    replaced.set(store, [store, { kind: 'assign', local, value: store.value, location }]);
  }
  if (replaced.size === 0) return loop;
  return when(
    apply('slt', loop.start, loop.end),
    [...before, { ...loop, body: loop.body.flatMap((s) => replaced.get(s) ?? s) }],
    location,
  );
}
