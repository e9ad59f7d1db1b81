/** Applies an operation to the constants that a phi chooses from, where it is that phi's only use. Joins phis that are alike. */

import { evaluate, operations } from '../../core/operations.ts';
import { applyReplacements, resolve, type Instruction, type Phi, type SsaFunction, type Value } from '../ir.ts';
import { Uses } from '../uses.ts';

export function foldIntoPhis(fn: SsaFunction): void {
  if (fn.blocks.every(({ phis }) => phis.length === 0)) return;
  const uses = new Uses(fn);
  let hasChanged = false;
  for (const block of fn.blocks) {
    const known = new Map<string, Phi>();
    for (const phi of block.phis.length > 1 ? block.phis : []) {
      const key = phi.operands.map((operand) => (operand === phi ? 'itself' : resolve(operand).id)).join();
      const twin = known.get(key);
      if (!twin) known.set(key, phi);
      else twin.licences &= phi.licences;
      hasChanged = (phi.replacement = twin) !== undefined || hasChanged;
    }
    for (const it of block.instructions)
      hasChanged = (it.replacement = foldedPhi(fn, it, uses)) !== undefined || hasChanged;
  }
  if (hasChanged) applyReplacements(fn);
}

function foldedPhi(fn: SsaFunction, it: Instruction, uses: Uses): Value | undefined {
  if (it.kind !== 'operation' || operations[it.operation].host) return undefined;
  const phi = it.operands.find((operand) => operand.kind !== 'constant');
  if (phi?.kind !== 'phi' || uses.countOf(phi) !== 1) return undefined;
  const results: Value[] = [];
  for (const incoming of phi.operands) {
    const operands = it.operands.map((operand) => (operand === phi ? incoming : operand));
    const scalars = operands.flatMap((operand) => (operand.kind === 'constant' ? [operand.value] : []));
    const from = operands[operands.length - 1].type;
    const result = scalars.length === operands.length ? evaluate(it.operation, scalars, from, it.type) : undefined;
    // A constant cannot hold the payload of a NaN.
    if (result === undefined || Number.isNaN(result)) return undefined;
    results.push(fn.constant(it.type, result));
  }
  return fn.addPhi(phi.block, phi.name, it.type, results);
}
