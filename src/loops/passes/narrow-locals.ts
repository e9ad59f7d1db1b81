/** Under fast math, gives the type f32 to the f64 locals that only ever hold one, so that a sum needs no conversions. */

import { isSingle } from '../../core/ranges.ts';
import { f32, f64 } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import { toWidth, variable } from '../expressions.ts';
import type { Body, Local, Statement } from '../ir.ts';
import { mapStatements, statementsIn } from '../traversal.ts';
import { simplify } from './simplify.ts';

export function narrowLocals(given: Body, { fastMath }: PassContext): Body {
  if (!fastMath) return given;
  // The local of an `if` that is about to become a maximum would hide that.
  const body = simplify(given);
  const narrowed = new Map<Local, Local>();
  for (const s of statementsIn(body)) {
    if (s.kind !== 'assign' || s.local.type !== f64 || !isSingle(s.local.range)) continue;
    if (s.value.operands[0]?.type === f32) narrowed.set(s.local, { ...s.local, type: f32 });
  }
  if (narrowed.size === 0) return body;
  const retyped = mapStatements(body, (s): Statement | Body => {
    const local = 'local' in s && narrowed.get(s.local);
    if (!local) return s;
    if (s.kind === 'assign') return { ...s, local, value: toWidth(s.value, 32) };
    if (s.kind !== 'read') return { ...s, local };
    const held = variable(s.variable.name, f32, s.variable.range);
    return [
      { ...s, local, variable: held },
      { kind: 'let', variable: s.variable, value: toWidth(held, 64), location: s.location },
    ];
  });
  return simplify(retyped);
}
