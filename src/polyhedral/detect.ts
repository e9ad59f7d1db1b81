/** Finds the runs of loops that may be static control parts, and sorts out at a glance those that cannot gain. */

import { accessesIn, type Access } from '../loops/dependence.ts';
import { nodesOf, variableFinder } from '../loops/expressions.ts';
import type { Body, Expr, For, Local, Statement } from '../loops/ir.ts';
import { difference, sumOf } from '../loops/polynomials.ts';
import { bodiesOf, boundIn, exitsOf, hasLoop, isLoop, nodesIn, statementsIn } from '../loops/traversal.ts';
import { whereHolds, whereRuns } from './conditions.ts';
import { isPolynomial } from './subscripts.ts';

/** Whether a statement can be in a part, if only whole: control comes back from it, and its effects are on memory. */
const mayMove = (s: Statement) =>
  exitsOf([s]).size === 0 && statementsIn([s]).every(({ kind }) => kind !== 'random' && kind !== 'allocate');

/** The longest run of statements from `first` on that starts and ends with a counted loop and binds nothing for later. */
export function partAt(body: Body, first: number): Body {
  let end = first;
  for (let at = first; at < body.length && mayMove(body[at]) && (at > first || body[at].kind === 'for'); at++) {
    if (body[at].kind !== 'for') continue;
    const later = body.slice(at);
    const [used, inLater] = [nodesIn(later), statementsIn(later)];
    const isNeeded = (s: Statement) =>
      s.kind === 'declare'
        ? inLater.some((it) => 'local' in it && it.local === s.local)
        : 'variable' in s && used.has(s.variable);
    if (body.slice(end, at).some(isNeeded)) break;
    end = at + 1;
  }
  return body.slice(first, end);
}

/** An inner loop that steps over more elements than this may walk across rows. */
const shortStride = 16n;

/** Loops that each stream once through arrays of their own are in the best order already. */
export function mayGain(part: Body): boolean {
  const loops = part.filter((s) => s.kind === 'for');
  const buffers = loops.flatMap((loop) => [...new Set(accessesIn(loop.body).map(({ buffer }) => buffer))]);
  if (new Set(buffers).size < buffers.length) return true;
  const stores = accessesIn(part).filter(({ kind }) => kind === 'store');
  const data = new Set<Expr>(
    statementsIn(part).flatMap((s) => (s.kind === 'load' || s.kind === 'read' ? s.variable : [])),
  );

  function invitesChange({ buffer, index }: Access, body: Body, outer: readonly For[]): boolean {
    const nodes = nodesOf([index]);
    if ([...nodes].some((node) => data.has(node))) return false;
    const stride = sumOf(index).split(outer[outer.length - 1].variable).coefficient.value;
    const isStrided = stride === undefined || stride > shortStride || stride < -shortStride;
    const isReused = outer.some(({ variable }) => !nodes.has(variable));
    const meetsStore = stores.some((it) => it.buffer === buffer && difference(it.index, index).value === undefined);
    const isOwn = (local: Local) => body.some((s) => s.kind === 'declare' && s.local === local);
    return isStrided || isReused || meetsStore || body.some((s) => s.kind === 'assign' && !isOwn(s.local));
  }

  const visit = (body: Body, outer: readonly For[]): boolean =>
    body.some((s) =>
      s.kind === 'load' || s.kind === 'store'
        ? outer.length > 1 && invitesChange(s, body, outer)
        : bodiesOf(s).some((inner) => visit(inner, s.kind === 'for' ? [...outer, s] : outer)),
    );
  return visit(part, []);
}

/** Whether a statement has nests whose bounds or indexes depend on it in a way that is not affine. */
export function isIrregular(s: Statement): boolean {
  const inside = statementsIn(bodiesOf(s).flat());
  if (!inside.some((it) => isLoop(it) && hasLoop(it.body))) return false;
  const bound = boundIn([s]);
  const counters = new Set<Expr>([s, ...inside].flatMap((it) => (it.kind === 'for' ? it.variable : [])));
  const varies = variableFinder((it) => bound.has(it));
  const scope = { isCounter: (e: Expr) => counters.has(e), isInvariant: (e: Expr) => !varies(e) };
  return [s, ...inside].some((it) => {
    if (it.kind === 'for') return !whereRuns(it, scope);
    if (it.kind === 'load' || it.kind === 'store') return !isPolynomial(sumOf(it.index), scope);
    if (it.kind === 'if') return hasLoop([it]) && !whereHolds(it.condition, true, scope);
    return it.kind === 'while';
  });
}
