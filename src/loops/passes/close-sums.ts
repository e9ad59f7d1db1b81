/**
 * Turns the running sums of checksums into plain reductions. A sum that takes a remainder at every step takes it once at the
 * end, and a sum of a running sum, as in Adler's and Fletcher's, counts each term as often as there are iterations left.
 */

import { magnitude, range, union } from '../../core/ranges.ts';
import { index } from '../../core/types.ts';
import { carriedBy, type Carried } from '../carried.ts';
import { apply, applyTo, convert, integer, operationOf, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, For, Local, Statement } from '../ir.ts';
import { difference, expressionOf, sumOf, type Sum } from '../polynomials.ts';
import { declare, exitsOf, expressionsOf, mapStatements, readInto, statementsIn, when } from '../traversal.ts';
import { simplify } from './simplify.ts';

/** Totals stay exact below this. */
const totalLimit = 2 ** 61;

/** `inner`, reduced by `wrap` modulo a number, or not at all where that is 0. */
interface Wrapped {
  readonly inner: Expr;
  readonly modulus: number;
  readonly isRemainder: boolean;
  readonly wrap: (e: Expr) => Expr;
}

function unwrap(e: Expr): Wrapped {
  const operation = operationOf(e);
  const [a, b] = e.operands;
  if ((operation === 'sext' || operation === 'zext') && operationOf(a) === 'trunc' && a.operands[0].type === index) {
    const wrap = (it: Expr) => convert(operation, index, convert('trunc', a.type, it));
    return { inner: a.operands[0], modulus: 2 ** a.type.bits, isRemainder: false, wrap };
  }
  const by = b?.kind === 'constant' && b.range.min < 2 ** 32 ? b.range.min : 0;
  const isMask = operation === 'and' && by > 0 && Number.isInteger(Math.log2(by + 1));
  if (!isMask && !(operation === 'srem' && by > 0))
    return { inner: e, modulus: 0, isRemainder: false, wrap: (it) => it };
  return { inner: a, modulus: by + Number(isMask), isRemainder: !isMask, wrap: (it) => apply(operation, it, b) };
}

/** Each iteration adds `step`, and `times` the value that `source` had when the iteration began. */
interface RunningSum extends Wrapped {
  readonly carried: Carried;
  readonly step: Sum;
  readonly source?: RunningSum;
  readonly times: bigint;
}

function runningSum(carried: Carried, isCarried: (e: Expr) => boolean, source?: RunningSum): RunningSum | undefined {
  const wrapped = unwrap(carried.value);
  let sum = sumOf(wrapped.inner).minus(sumOf(carried.read));
  let times = 0n;
  if (source) {
    const { read, value } = source.carried;
    if (source.modulus % wrapped.modulus !== 0 && source.modulus !== 0) return undefined;
    const { coefficient, rest } = sum
      .substitute((atom) => (atom === value ? source.step.plus(sumOf(read)) : undefined))
      .split(read);
    if (!coefficient.value) return undefined;
    [sum, times] = [rest, coefficient.value];
  }
  if (sum.atoms.some(isCarried)) return undefined;
  const found = { ...wrapped, carried, step: sum, source, times };
  // The sign of a remainder follows the dividend, so no total may be negative.
  const isNatural = (it: RunningSum) => it.carried.local.range.min >= 0 && expressionOf(it.step).range.min >= 0;
  return !wrapped.isRemainder || (isNatural(found) && times >= 0n && (!source || isNatural(source)))
    ? found
    : undefined;
}

function close(loop: For): Statement | Body {
  const { location } = loop;
  const all = [...carriedBy(loop).values()].filter(({ local }) => local.type === index);
  if (all.length === 0 || loop.schedule || exitsOf(loop.body).size > 0) return loop;
  const isCarried = variableFinder((it) => all.some(({ read }) => read === it));
  const first = all.flatMap((it) => runningSum(it, isCarried) ?? []);
  const second = all.flatMap((it) => first.flatMap((source) => runningSum(it, isCarried, source) ?? []).slice(0, 1));
  const sums = [...first, ...second];
  if (sums.length < all.length || !sums.some((it) => it.source || it.isRemainder)) return loop;
  const isOwn = (s: Statement) => 'local' in s && all.some(({ local }) => local === s.local);
  if (statementsIn(loop.body).some((s) => !isOwn(s) && expressionsOf(s).some(isCarried))) return loop;

  const count = expressionOf(difference(loop.end, loop.start));
  const most = Math.max(0, count.range.max);
  const later = apply('within', expressionOf(difference(loop.end, loop.variable).minus(1n)), integer(0), integer(most));
  const body = loop.body.filter((s) => !isOwn(s));
  const [before, after]: Statement[][] = [[], []];
  const starts = new Map(sums.map((it) => [it, readInto(before, it.carried.local, location)]));
  for (const [{ carried, step, source, times, wrap }, start] of starts) {
    const own = expressionOf(step);
    // The source's step is still to be counted in every later iteration.
    const weight = applyTo('mul', later, times);
    const added = source ? apply('add', own, apply('mul', expressionOf(source.step), weight)) : own;
    const { min, max } = union(added.range, range(0, 0));
    const total: Local = { name: carried.local.name, type: index, range: range(min * most, max * most) };
    const base = source ? apply('mul', applyTo('mul', starts.get(source) as Expr, times), count) : integer(0);
    const exact = (it: Expr) => apply('add', apply('add', start, base), it);
    if (!(magnitude(exact(variable('total', index, total.range)).range) < totalLimit)) return loop;
    before.push(...declare(total, integer(0), location));
    body.push({ kind: 'assign', local: total, value: apply('add', readInto(body, total, location), added), location });
    after.push({
      kind: 'assign',
      local: carried.local,
      value: wrap(exact(readInto(after, total, location))),
      location,
    });
  }
  return when(apply('slt', loop.start, loop.end), [...before, { ...loop, body }, ...after], location);
}

export function closeSums(root: Body): Body {
  let changed = false;
  const result = mapStatements(root, (s) => {
    const closed = s.kind === 'for' ? close(s) : s;
    changed ||= closed !== s;
    return closed;
  });
  return changed ? simplify(result) : root;
}
