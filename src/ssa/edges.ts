/** Changes to the edges of a function. They come in batches, since a block may have very many predecessors. */

import { normalize, type Scalar } from '../core/types.ts';
import { ControlFlow, reversePostorder } from './control-flow.ts';
import { addEdge, type Block, type SsaFunction } from './ir.ts';

/** Where a branch or switch goes when its operand has this value. */
export function successorOn({ cases, successors, operands }: Block, value: Scalar): Block {
  if (!cases) return successors[value ? 0 : 1];
  return successors[cases.findIndex((label) => normalize(operands[0].type, label) === value) + 1];
}

/** The edges that this drops stay among the predecessors until `pruneEdges`. */
export function makeJump(block: Block, target: Block): void {
  block.successors = [target];
  block.operands = [];
  block.cases &&= undefined;
}

/** Changes only the successors. The caller gives `to` its predecessor and phi operands. */
export function redirect(block: Block, from: Block, to: Block): void {
  block.successors = block.successors.map((next) => (next === from ? to : next));
}

export function replacePredecessor(block: Block, from: Block, to: Block): void {
  block.predecessors[block.predecessors.lastIndexOf(from)] = to;
}

/** Gives `to` the terminator of `from`. */
export function moveTerminator(from: Block, to: Block): void {
  ({ operands: to.operands, successors: to.successors, location: to.location } = from);
  if (from.cases || to.cases) to.cases = from.cases;
  for (const next of from.successors) replacePredecessor(next, from, to);
  from.successors = [];
  from.operands = [];
  from.cases &&= undefined;
}

function keepEdges(block: Block, kept: readonly boolean[]): void {
  block.predecessors = block.predecessors.filter((_, at) => kept[at]);
  for (const phi of block.phis) phi.operands = phi.operands.filter((_, at) => kept[at]);
}

/** Drops unreachable blocks, and the predecessors and phi operands of edges that no longer exist. */
export function pruneEdges(fn: SsaFunction): void {
  fn.blocks = reversePostorder(fn.blocks[0]);
  const sources = new Map(fn.blocks.map((block): [Block, Block[]] => [block, []]));
  for (const block of fn.blocks) for (const next of block.successors) sources.get(next)?.push(block);
  for (const [block, real] of sources) {
    if (real.length === block.predecessors.length) continue;
    const counts = new Map<Block, number>();
    for (const from of real) counts.set(from, (counts.get(from) ?? 0) + 1);
    const kept = block.predecessors.map((from) => {
      const left = counts.get(from) ?? 0;
      counts.set(from, left - 1);
      return left > 0;
    });
    keepEdges(block, kept);
  }
}

/** Leads the chosen edges into `block` through one new block. */
function gatherEdges(fn: SsaFunction, block: Block, isChosen: (from: Block) => boolean): void {
  const chosen = block.predecessors.map(isChosen);
  const gate = fn.addBlock(block.location);
  gate.predecessors = block.predecessors.filter(isChosen);
  for (const from of new Set(gate.predecessors)) redirect(from, block, gate);
  const merged = block.phis.map(({ name, type, range, operands }) => {
    const values = operands.filter((_, at) => chosen[at]);
    return values.every((value) => value === values[0]) ? values[0] : fn.addPhi(gate, name, type, values, range);
  });
  keepEdges(
    block,
    chosen.map((it) => !it),
  );
  addEdge(gate, block);
  block.phis.forEach((phi, at) => phi.operands.push(merged[at]));
}

/** Gives each loop one latch, and a preheader: the only way in, which leads nowhere else. */
export function normalizeLoops(fn: SsaFunction): ControlFlow {
  pruneEdges(fn);
  const flow = new ControlFlow(fn);
  for (const { header, latches } of flow.loops) {
    const back = new Set(latches);
    const entries = header.predecessors.filter((from) => !back.has(from));
    if (entries.length > 1 || entries[0].operands.length > 0) gatherEdges(fn, header, (from) => !back.has(from));
    if (latches.length > 1) gatherEdges(fn, header, (from) => back.has(from));
  }
  return fn.blocks.length === flow.order.length ? flow : new ControlFlow(fn);
}
