/**
 * A variable that two nested loops carry comes out of SSA form as two locals, with a copy into the inner one and a copy
 * back. The copies would tie each iteration of the outer loop to the next, so the two are made one again.
 */

import { sameRange, union } from '../core/ranges.ts';
import type { Body, Expr, Local, Statement } from '../loops/ir.ts';
import { exitsOf, mapBodies, mapStatements, statementsIn } from '../loops/traversal.ts';

export const mentions = (body: Body, local: Local): boolean =>
  statementsIn(body).some((s) => 'local' in s && s.local === local);

/** Where the value of an assignment was read from a local, and from which. */
function originOf(body: Body, s: Statement): { at: number; local: Local } | undefined {
  const at = body.findIndex((it) => s.kind === 'assign' && it.kind === 'read' && it.variable === s.value);
  const read = body[at];
  return read?.kind === 'read' ? { at, local: read.local } : undefined;
}

/** The body with the outer local in the place of `inner`, if nothing can tell the difference. */
function merged(body: Body, inner: Local): Body | undefined {
  const [declaration, copyIn] = body.filter((s) => mentions([s], inner));
  const from = copyIn && originOf(body, copyIn);
  if (!from || !sameRange(union(inner.range, from.local.range), from.local.range)) return undefined;
  const outer = from.local;
  const end = body.findIndex((s, at) => at > from.at && mentions([s], outer));
  const copyBack = body[end];
  const back = copyBack && originOf(body, copyBack);
  if (back?.local !== inner || mentions(body.slice(back.at + 1), inner)) return undefined;
  if (exitsOf(body.slice(from.at, end)).size > 0) return undefined;
  const rest = body.filter((s) => s !== declaration && s !== copyIn && s !== copyBack);
  return mapStatements(rest, (s) => ('local' in s && s.local === inner ? { ...s, local: outer } : s));
}

/** Gives a local the range of one that it is copied to and back from, so that the two can be made one. */
export function withSharedRanges(body: Body): Body {
  const all = statementsIn(body);
  const origins = new Map<Expr, Local>(all.flatMap((s) => (s.kind === 'read' ? [[s.variable, s.local]] : [])));
  const copies = all.flatMap((s) =>
    s.kind === 'assign' && origins.has(s.value) ? { to: s.local, from: origins.get(s.value) as Local } : [],
  );
  const wider = new Map<Local, Local>();
  const localOf = (local: Local) => wider.get(local) ?? local;
  // Copies back come innermost first.
  copies.forEach(({ to, from }, at) => {
    if (copies.slice(0, at).some((it) => it.to === from && it.from === to))
      wider.set(to, { ...to, range: union(localOf(to).range, localOf(from).range) });
  });
  return mapStatements(body, (s) => ('local' in s ? { ...s, local: localOf(s.local) } : s));
}

export function withoutCopies(body: Body): Body {
  const locals = body.flatMap((s) => (s.kind === 'declare' ? s.local : []));
  return locals
    .reduce((result, local) => merged(result, local) ?? result, body)
    .map((s) => mapBodies(s, withoutCopies));
}
