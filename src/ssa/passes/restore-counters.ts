/**
 * In a loop that runs once, the counter's next value is known and has been folded to a constant, after which scalar
 * evolution sees no counter. This makes it a sum again, so it comes after the last simplification.
 */

import { evaluate } from '../../core/operations.ts';
import { index } from '../../core/types.ts';
import { controlFlowOf, headerEdges, type Loop } from '../control-flow.ts';
import { makeInstruction, type Constant, type Phi, type SsaFunction } from '../ir.ts';

/** Whether the header's test leaves the loop when the phi has this value. */
function endsAt({ header, blocks }: Loop, phi: Phi, value: Constant): boolean {
  const test = header.operands.at(0);
  if (header.successors.length !== 2 || test?.kind !== 'operation') return false;
  const operands = test.operands.map((it) => (it === phi ? value : it));
  if (!operands.every((it) => it.kind === 'constant')) return false;
  const values = operands.map((it) => it.value);
  const holds = evaluate(test.operation, values, operands[0].type, test.type);
  return holds !== undefined && !blocks.has(header.successors[holds ? 0 : 1]);
}

export function restoreCounters(fn: SsaFunction): void {
  for (const loop of controlFlowOf(fn).loops) {
    const edges = headerEdges(loop);
    if (!edges) continue;
    const [latch] = loop.latches;
    for (const phi of loop.header.phis) {
      const [first, next] = [phi.operands[edges.entry], phi.operands[edges.back]];
      if (phi.type !== index || first.kind !== 'constant' || next.kind !== 'constant') continue;
      if (!endsAt(loop, phi, next)) continue;
      const step = fn.constant(phi.type, BigInt(next.value) - BigInt(first.value));
      const action = { kind: 'operation', operation: 'add' } as const;
      const sum = makeInstruction(fn, latch, latch.location, action, phi.type, [phi, step], phi.range);
      latch.instructions.push(sum);
      phi.operands[edges.back] = sum;
    }
  }
}
