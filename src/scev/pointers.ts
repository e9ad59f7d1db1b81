/** Differences of pointers, which exist only within one object. */

import { add, addRec, minus } from './arithmetic.ts';
import type { Scev } from './expression.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

/** The pointer that an address is an offset from. */
function baseOf(e: Scev): Scev {
  const inner =
    e.kind === 'add' || e.kind === 'addRec' ? e.operands.find((it) => it.type.kind === 'pointer') : undefined;
  return inner ? baseOf(inner) : e;
}

function withoutBase(se: ScalarEvolution, e: Scev): Scev {
  if (e.type.kind !== 'pointer') return e;
  const operands = e.operands.map((operand) => withoutBase(se, operand));
  return e.kind === 'addRec'
    ? addRec(se, operands, e.loop)
    : e.kind === 'add'
      ? add(se, operands)
      : se.constant(e.type, 0n);
}

/** Undefined for pointers into different objects. */
export function tryMinus(se: ScalarEvolution, a: Scev, b: Scev, flags = 0): Scev | undefined {
  if (b.type.kind !== 'pointer') return minus(se, a, b, flags);
  return baseOf(a) === baseOf(b) ? minus(se, withoutBase(se, a), withoutBase(se, b), flags) : undefined;
}
