/** Turns element indexes into byte addresses, arranged so that the invariant part of each is a subexpression of its own. */

import type { Buffer } from '../../core/types.ts';
import { i32 } from '../../core/types.ts';
import { apply, applyTo, broadcast, constant, ramp } from '../../loops/expressions.ts';
import { Ranks } from '../../loops/facts.ts';
import type { Body, Expr, Variable } from '../../loops/ir.ts';
import { expressionOf, sumOf } from '../../loops/polynomials.ts';
import { boundIn, mapStatements } from '../../loops/traversal.ts';

/**
 * A buffer's base variable holds its address less this, so that `a[i - 1]` and `a[i + 1]` share one register and differ
 * in the instruction's offset, which cannot be negative.
 */
export const baseBias = 4096;
/** The largest offset that is folded into an instruction. The heap's margin keeps the rest of the address from wrapping. */
const offsetLimit = 1 << 16;

export function lowerAddresses(original: Body, baseOf: (buffer: Buffer) => Variable): Body {
  // An allocation binds its buffer's base, so that nothing computed from that is hoisted past it.
  const body = mapStatements(original, (s) => (s.kind === 'allocate' ? { ...s, variable: baseOf(s.buffer) } : s));
  const ranks = new Ranks();
  for (const variable of boundIn(body)) ranks.bind(variable);
  return mapStatements(body, (s) => {
    if (s.kind !== 'load' && s.kind !== 'store') return s;
    const { index, mask, buffer } = s;
    const { lanes } = index.type;
    const size = buffer.element.bits / 8;
    const addressOf = (element: Expr) =>
      expressionOf(
        sumOf(element)
          .times(BigInt(size))
          .plus(sumOf(baseOf(buffer)))
          .plus(BigInt(baseBias)),
        i32,
        (atom) => ranks.of(atom),
      );
    // What is not to be read is read from address 0, which is always there. V8 makes poor code of a branch.
    const unmasked = (at: Expr) =>
      s.kind === 'store'
        ? { ...s, index: at }
        : { ...s, index: apply('select', mask, at, constant(at.type, 0)), mask: constant(mask.type, 1) };
    if (lanes === 1) return unmasked(addressOf(index));
    if (index.kind === 'ramp')
      return { ...s, index: ramp(addressOf(index.operands[0]), applyTo('mul', index.operands[1], size), lanes) };
    // The constant stays outside, so that the channels of one pixel can share a load.
    const sum = sumOf(index).times(BigInt(size));
    const varying = expressionOf(sum.minus(sum.constantTerm), index.type, (atom) => ranks.of(atom));
    const addresses = applyTo(
      'add',
      apply('add', varying, broadcast(baseOf(buffer), lanes)),
      sum.constantTerm + BigInt(baseBias),
    );
    return unmasked(addresses);
  });
}

/** An address as a register and an instruction's offset. */
export function splitAddress(address: Expr): { dynamic: Expr; offset: number } {
  const [dynamic, added] = address.operands;
  const offset =
    address.kind === 'operation' && address.operation === 'add' && added.kind === 'constant' ? added.range.min : -1;
  return offset >= 0 && offset < offsetLimit ? { dynamic, offset } : { dynamic: address, offset: 0 };
}
