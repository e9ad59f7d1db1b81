/** Turns exits into structure: one that only skips the rest of its block becomes an `else`, and unused blocks dissolve. */

import { apply } from '../expressions.ts';
import type { Body, Label, Statement } from '../ir.ts';
import { alwaysExits, exitsOf, mapBodies } from '../traversal.ts';

export function tidyExits(body: Body): Body {
  return tidy(body, new Set());
}

/** `falling` has the labels whose exit does the same as reaching the end of the body. */
function tidy(body: Body, falling: ReadonlySet<Label>): Body {
  const result: Statement[] = [];
  for (const [at, s] of body.entries()) {
    const next = body[at + 1];
    const isLast = !next || (next.kind === 'exit' && falling.has(next.label));
    const here = isLast ? falling : new Set(next.kind === 'exit' ? [next.label] : []);
    if (s.kind === 'exit') return falling.has(s.label) ? result : [...result, s];
    if (s.kind === 'block') {
      const inner = tidy(s.body, new Set([...here, s.label]));
      result.push(...(exitsOf(inner).has(s.label) ? [{ ...s, body: inner }] : inner));
    } else if (s.kind === 'if') {
      const skips = (arm: Body) => {
        const last = arm.at(-1);
        return last?.kind === 'exit' && falling.has(last.label);
      };
      if (!isLast && (skips(s.then) || skips(s.otherwise)) && !(alwaysExits(s.then) && alwaysExits(s.otherwise))) {
        const joined = mapBodies(s, (arm) => (skips(arm) ? arm : [...arm, ...body.slice(at + 1)]));
        return [...result, ...tidy([joined], falling)];
      }
      const { condition, then, otherwise } = mapBodies(s, (arm) => tidy(arm, here));
      // What does not exit follows the `if`, so that the main line of a loop stays flat.
      if (alwaysExits(otherwise))
        result.push({ ...s, condition: apply('not', condition), then: otherwise, otherwise: [] }, ...then);
      else if (alwaysExits(then)) result.push({ ...s, then, otherwise: [] }, ...otherwise);
      else if (then.length === 0)
        result.push({ ...s, condition: apply('not', condition), then: otherwise, otherwise: [] });
      else result.push({ ...s, then, otherwise });
    } else result.push(mapBodies(s, (inner) => tidy(inner, new Set())));
    if (alwaysExits(result)) return result;
  }
  return result;
}
