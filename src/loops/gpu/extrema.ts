/**
 * A least or greatest integer that starts from an infinity is an f64 in JavaScript. It becomes an integer here, with 2^53
 * in the infinity's place.
 */

import { isSafeInteger, range } from '../../core/ranges.ts';
import { f64, index } from '../../core/types.ts';
import { apply, applyTo, constant, convert, expressionMapper, integer, operationOf, variable } from '../expressions.ts';
import type { Body, Expr, Local, Variable } from '../ir.ts';
import { resize } from '../reductions.ts';
import { mapExpressions, mapStatements, statementsIn } from '../traversal.ts';

const beyond = 2 ** 53;
const bounded = (value: number) => Math.max(-beyond, Math.min(beyond, value));
const extremes = { fmin: 'smin', lesser: 'smin', fmax: 'smax', greater: 'smax' } as const;
const orders = { flt: 'slt', fle: 'sle', feq: 'eq' } as const;

function floatOf(held: Expr): Expr {
  const orInfinite = (otherwise: Expr, sign: number) =>
    apply('select', applyTo('eq', held, sign * beyond), constant(f64, sign * Infinity), otherwise);
  return [1, -1].reduce(orInfinite, convert('fromInteger', f64, held));
}

function retyped(body: Body, chosen: readonly Local[]): Body {
  const all = statementsIn(body);
  const locals = new Map(
    chosen.map((it): [Local, Local] => [
      it,
      { ...it, type: index, range: range(bounded(it.range.min), bounded(it.range.max)) },
    ]),
  );
  const reads = new Map<Expr, Variable>();
  for (const s of all) {
    const local = s.kind === 'read' && locals.get(s.local);
    if (local) reads.set(s.variable, variable(local.name, index, local.range));
  }
  const known = new Map<Expr, Expr | undefined>(reads);
  const integerOf = (e: Expr): Expr | undefined => (known.has(e) ? known : known.set(e, compute(e))).get(e);

  function compute(e: Expr): Expr | undefined {
    const operation = operationOf(e) ?? '';
    const [a, b, c] = e.operands;
    const { min, nan, negativeZero } = e.range;
    if (e.kind === 'constant')
      return !nan && !negativeZero && (isSafeInteger(e.range) || !Number.isFinite(min))
        ? integer(bounded(min))
        : undefined;
    if (operation === 'fromInteger') return isSafeInteger(e.range) ? resize(map(a), index) : undefined;
    if (operation !== 'select' && !(operation in extremes)) return undefined;
    const [x, y] = (c ? [b, c] : [a, b]).map(integerOf);
    return x && y && (c ? apply('select', map(a), x, y) : apply(extremes[operation as keyof typeof extremes], x, y));
  }

  const map = expressionMapper((e, descend) => {
    const operation = operationOf(e) ?? '';
    const [a] = e.operands;
    const converted = operation === 'within' ? a : e;
    const held = operationOf(converted) === 'toInteger' && e.type === index && reads.get(converted.operands[0]);
    if (held) return held;
    if (operation in orders && e.operands.some((it) => reads.has(it))) {
      const [x, y] = e.operands.map(integerOf);
      if (x && y) return apply(orders[operation as keyof typeof orders], x, y);
    }
    return reads.has(e) ? floatOf(reads.get(e) as Variable) : descend();
  });

  const misfits = new Set(
    all.flatMap((s) => (s.kind === 'assign' && locals.has(s.local) && !integerOf(s.value) ? s.local : [])),
  );
  if (misfits.size > 0)
    return retyped(
      body,
      chosen.filter((it) => !misfits.has(it)),
    );
  return mapStatements(body, (s) => {
    const local = 'local' in s && locals.get(s.local);
    if (!local) return mapExpressions(s, map);
    if (s.kind === 'assign') return { ...s, local, value: integerOf(s.value) as Expr };
    return s.kind === 'read' ? { ...s, local, variable: reads.get(s.variable) as Variable } : { ...s, local };
  });
}

export function withWholeExtrema(body: Body): Body {
  const mayBe = ({ type, range: { min, max } }: Local) => type === f64 && (min === -Infinity || max === Infinity);
  const candidates = statementsIn(body).flatMap((s) => (s.kind === 'declare' && mayBe(s.local) ? s.local : []));
  return candidates.length > 0 ? retyped(body, candidates) : body;
}
