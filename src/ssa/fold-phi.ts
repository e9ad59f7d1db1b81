/** Finds the one value that a phi stands for, when its other operands are itself or undef. */

import { isInstruction, resolve, type Block, type Phi, type SsaFunction, type Value } from './ir.ts';

/** On the edges that bring undef the value need not have been computed, so it has to dominate the phi. */
export function foldPhi(fn: SsaFunction, phi: Phi, dominates: (a: Block, b: Block) => boolean): Value | undefined {
  const sources = new Set(phi.operands.map(resolve));
  sources.delete(phi);
  const defined = [...sources].filter((value) => value.kind !== 'undef');
  if (defined.length > 1) return undefined;
  const [only = fn.undef(phi.type)] = defined;
  if (sources.size === 1 || !isInstruction(only)) return only;
  return only.block !== phi.block && dominates(only.block, phi.block) ? only : undefined;
}
