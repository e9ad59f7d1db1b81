/**
 * A count that nothing bounds, such as the bits left in a bit reader, could in theory outgrow 2^53, and would have to stay a
 * float. A cold path for when it passes a far lower limit makes it an integer.
 */

import { isSafeInteger } from '../core/ranges.ts';
import { f64 } from '../core/types.ts';
import { Builder } from '../ssa/builder.ts';
import { headerEdges, type ControlFlow } from '../ssa/control-flow.ts';
import { addEdge, operandsOf, operationOf, type Block, type Phi, type SsaFunction, type Value } from '../ssa/ir.ts';
import type { RangeAnalysis } from '../ssa/range-analysis.ts';

/** Ends the block with a cold path. */
export type GiveUp = (block: Block) => void;

/** One step further still fits in 32 bits. */
const limit = 2 ** 30;

/** Whether only exact integers are ever added to it. */
function isCount(phi: Phi, ranges: RangeAnalysis): boolean {
  const sources = new Set<Value>([phi]);
  for (const value of sources) {
    if (isSafeInteger(ranges.of(value))) continue;
    const operation = operationOf(value);
    if (value.kind === 'phi') for (const operand of value.operands) sources.add(operand);
    else if (operation !== 'fadd' && operation !== 'fsub' && operation !== 'select') return false;
    else for (const operand of operandsOf(value).slice(-2)) sources.add(operand);
  }
  return true;
}

/** Bounds those that start out as exact integers, which may make others so. Tells whether there were any. */
export function boundCounters(fn: SsaFunction, flow: ControlFlow, ranges: RangeAnalysis, giveUp: GiveUp): boolean {
  const tests = flow.loops.flatMap((loop) => {
    const edges = headerEdges(loop);
    const { header } = loop;
    const runaways = header.phis.filter(
      (phi) =>
        edges &&
        phi.type === f64 &&
        !isSafeInteger(ranges.of(phi)) &&
        isSafeInteger(ranges.at(phi.operands[edges.entry], header.predecessors[edges.entry])) &&
        isCount(phi, ranges),
    );
    return edges && runaways.length > 0 ? [{ header, back: edges.back, runaways }] : [];
  });
  for (const { header, back, runaways } of tests) {
    const latch = header.predecessors[back];
    const [test, within, beyond] = [0, 1, 2].map(() => fn.addBlock(latch.location));
    latch.successors[latch.successors.indexOf(header)] = test;
    test.predecessors.push(latch);
    header.predecessors[back] = within;
    within.successors.push(header);
    addEdge(test, within);
    addEdge(test, beyond);
    const builder = new Builder(fn, test);
    const conditions = runaways.flatMap(({ operands }) => [
      builder.apply('fle', fn.constant(f64, -limit), operands[back]),
      builder.apply('fle', operands[back], fn.constant(f64, limit)),
    ]);
    test.operands = [conditions.reduce((all, next) => builder.apply('and', all, next))];
    giveUp(beyond);
  }
  return tests.length > 0;
}
