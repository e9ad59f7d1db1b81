/** Rebuilds expressions from changed operands. */

import type { Loop } from '../ssa/control-flow.ts';
import { add, addRec, advanced, mul } from './arithmetic.ts';
import { asInteger, resize } from './casts.ts';
import { isInvariant } from './dispositions.ts';
import { udiv } from './division.ts';
import type { Scev } from './expression.ts';
import { extremum, sequentialMin } from './extrema.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

export function rebuild(se: ScalarEvolution, e: Scev, operands: readonly Scev[], flags = e.flags): Scev {
  if (operands.every((operand, at) => operand === e.operands[at])) return e;
  switch (e.kind) {
    case 'constant':
    case 'unknown':
      return e;
    case 'trunc':
    case 'zext':
    case 'sext':
      return resize(se, operands[0], e.type, e.kind === 'sext');
    case 'ptrtoint':
      return asInteger(se, operands[0]);
    case 'add':
      return add(se, operands, flags);
    case 'mul':
      return mul(se, operands, flags);
    case 'udiv':
      return udiv(se, operands[0], operands[1]);
    case 'addRec':
      return addRec(se, operands, e.loop, flags);
    case 'umin_seq':
      return sequentialMin(se, operands);
    case 'umax':
    case 'smax':
    case 'umin':
    case 'smin':
      return extremum(se, e.kind, operands);
  }
}

/** Replaces the parts for which `replacement` gives something. Flags are dropped, since they spoke of the old operands. */
export function replaceParts(
  se: ScalarEvolution,
  root: Scev,
  replacement: (e: Scev, map: (e: Scev) => Scev) => Scev | undefined,
): Scev {
  const done = new Map<Scev, Scev>();
  const map = (e: Scev): Scev => {
    const result = done.get(e) ?? replacement(e, map) ?? rebuild(se, e, e.operands.map(map), 0);
    done.set(e, result);
    return result;
  };
  return map(root);
}

/** An expression as it is in a loop's first iteration, or in the one after any. Undefined if it has other things that vary. */
export function inIteration(se: ScalarEvolution, root: Scev, loop: Loop, which: 'first' | 'next'): Scev | undefined {
  let isOpaque = false;
  const result = replaceParts(se, root, (e) => {
    if (e.kind === 'addRec' && e.loop === loop) return which === 'first' ? e.operands[0] : advanced(se, e);
    if (e.kind !== 'unknown' && e.kind !== 'addRec') return undefined;
    isOpaque ||= !isInvariant(se, e, loop);
    return e;
  });
  return isOpaque ? undefined : result;
}
