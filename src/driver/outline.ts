/** The loops of compiled code, indented as they nest, for `explain`. */

import type { Body, Statement } from '../loops/ir.ts';
import { bodiesOf, expressionsOf, isLoop } from '../loops/traversal.ts';

function lanesIn(body: Body): number {
  const lanesOf = (s: Statement) =>
    isLoop(s) ? [] : [...expressionsOf(s).map((e) => e.type.lanes), ...bodiesOf(s).map(lanesIn)];
  return body.flatMap(lanesOf).reduce((a, b) => Math.max(a, b), 1);
}

function linesOf(body: Body, indent: string): string[] {
  return body.flatMap((s) => {
    if (!isLoop(s)) return bodiesOf(s).flatMap((inner) => linesOf(inner, indent));
    const head = s.kind === 'while' ? 'while' : `${s.thread ? 'parallel ' : ''}for ${s.variable.name}`;
    const lanes = lanesIn(s.body);
    if (s.location.line === 0) return `${indent}${head} (added by the compiler)`;
    return [
      `${indent}${head} (line ${s.location.line}${lanes > 1 ? `, ${lanes} lanes` : ''})`,
      ...linesOf(s.body, `${indent}  `),
    ];
  });
}

export const outlineOf = (body: Body): string => linesOf(body, '').join('\n');
