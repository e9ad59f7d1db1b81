/**
 * Regroups the sums, extrema and bitwise totals of integers in a loop that runs on one lane, so that what waits for the iteration
 * before comes last. In a table-driven checksum, most of the work can then overlap that wait.
 */

import type { Operation } from '../../core/operations.ts';
import { index } from '../../core/types.ts';
import { apply, expressionMapper, operationOf, variableFinder } from '../expressions.ts';
import { asExtremum, asSum } from '../extrema.ts';
import type { Body, Expr, Statement } from '../ir.ts';
import { expressionsOf, hasLoop, isLoop, mapExpressions, mapStatements, nodesIn, statementsIn } from '../traversal.ts';

const associative = new Set<Operation | undefined>(['add', 'xor', 'or', 'and', 'smin', 'smax']);
/** In cycles, where an operation takes one. */
const loadLatency = 5;

export function shortenRecurrences(root: Body): Body {
  return mapStatements(root, (s) =>
    isLoop(s) && !hasLoop(s.body) ? { ...s, body: shortened(withExtrema(s.body)) } : s,
  );
}

function withExtrema(body: Body): Body {
  if (!statementsIn(body).some((s) => s.kind === 'read' && s.local.type === index)) return body;
  return [asExtremum, asSum].reduce((result, rule) => {
    const map = expressionMapper((_, descend) => rule(descend()));
    return mapStatements(result, (s) => mapExpressions(s, map));
  }, body);
}

function shortened(body: Body): Body {
  const statements = statementsIn(body);
  if (!statements.some((s) => s.kind === 'read' && s.local.type === index)) return body;
  const uses = new Map<Expr, number>();
  for (const e of [...statements.flatMap(expressionsOf), ...[...nodesIn(body)].flatMap(({ operands }) => operands)])
    uses.set(e, (uses.get(e) ?? 0) + 1);

  /** When each value is ready, counted from the locals. It is -Infinity for those that wait for none. */
  const times = new Map<Expr, number>();
  const timeOf = (e: Expr): number => {
    const isFree = ['sext', 'zext', 'trunc', 'within'].includes(operationOf(e) ?? '');
    if (!times.has(e)) times.set(e, Number(!isFree) + Math.max(...e.operands.map(timeOf)));
    return times.get(e) as number;
  };
  const termsOf = (e: Expr): Expr[] =>
    e.operands.flatMap((it) => (operationOf(it) === operationOf(e) && uses.get(it) === 1 ? termsOf(it) : it));

  const map: (e: Expr) => Expr = expressionMapper((e, descend) => {
    if (e.kind !== 'operation' || e.type !== index || !associative.has(e.operation)) return descend();
    const terms = termsOf(e);
    if (terms.length < 3 || timeOf(e) < 0) return descend();
    const isExtremum = e.operation === 'smin' || e.operation === 'smax';
    const left = [...(isExtremum ? new Set(terms) : terms)].map(map);
    const isShorter = left.length < terms.length;
    while (left.length > 1) {
      left.sort((a, b) => timeOf(a) - timeOf(b) || 0);
      left.unshift(apply(e.operation, ...left.splice(0, 2)));
    }
    return isShorter || timeOf(left[0]) < timeOf(descend()) ? left[0] : descend();
  });
  // A local that only hands on what was loaded is ready an iteration early.
  const reads = new Set(statements.flatMap((s) => (s.kind === 'read' ? s.variable : [])));
  const waiting = variableFinder((it) => reads.has(it));
  for (const s of statements) if (s.kind === 'load' && waiting(s.index)) reads.add(s.variable);
  const recurring = new Set(statements.flatMap((s) => (s.kind === 'assign' && waiting(s.value) ? s.local : [])));
  for (const s of statements) {
    if (s.kind === 'read') times.set(s.variable, recurring.has(s.local) ? 0 : -Infinity);
    if (s.kind === 'load') times.set(s.variable, timeOf(s.index) + loadLatency);
  }
  return mapStatements(body, (s): Statement => mapExpressions(s, map));
}
