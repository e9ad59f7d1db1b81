/** Rolls up a loop that was unrolled by hand. On lanes, its copies would each take every second or fourth element. */

import { sameRange } from '../../core/ranges.ts';
import { applyTo, counter, nodesOf, substituter } from '../expressions.ts';
import type { Body, Expr, For, Statement, Variable } from '../ir.ts';
import { difference, expressionOf, sumOf } from '../polynomials.ts';
import { mapStatements } from '../traversal.ts';

const mostCopies = 16;

export function reroll(root: Body): Body {
  return mapStatements(root, (s) => (s.kind === 'for' && !s.schedule && rerolled(s)) || s);
}

function rerolled(loop: For): Statement | undefined {
  const { body, variable: old } = loop;
  if (!body.every((s) => s.kind === 'load' || s.kind === 'store')) return undefined;
  const length = body.findIndex((s) => s.kind === 'store') + 1;
  const copies = body.length / length;
  if (!Number.isInteger(copies) || copies < 2 || copies > mostCopies) return undefined;

  const [start, end] = [loop.start, loop.end].map((bound) => applyTo('mul', bound, copies));
  const position = counter(old.name, start, end);
  const isTied = (e: Expr) => [...nodesOf([e])].some((it) => it === old);
  const template = body.slice(0, length).map((s) => {
    const { coefficient, rest } = sumOf(s.index).split(old);
    const { quotient } = coefficient.divide({ coefficient: BigInt(copies), factors: [] });
    return { ...s, index: expressionOf(rest.plus(quotient.times(sumOf(position)))) };
  });
  if (template.some((s) => [s.index, s.mask, ...(s.kind === 'store' ? [s.value] : [])].some(isTied))) return undefined;

  const isCopy = (copy: number) => {
    const names = new Map<Variable, Expr>([[position, applyTo('add', applyTo('mul', old, copies), copy)]]);
    const rename = substituter(names);
    return template.every((model, at) => {
      const s = body[copy * length + at];
      if (s.kind !== model.kind || s.buffer !== model.buffer || s.mask !== rename(model.mask)) return false;
      if (difference(s.index, rename(model.index)).value !== 0n) return false;
      if (s.kind === 'store') return model.kind === 'store' && s.value === rename(model.value);
      if (model.kind === 'load') names.set(model.variable, s.variable);
      return model.kind === 'load' && sameRange(model.variable.range, s.variable.range);
    });
  };
  if (!Array.from({ length: copies }, (_, copy) => copy).every(isCopy)) return undefined;
  return { ...loop, variable: position, start, end, body: template };
}
