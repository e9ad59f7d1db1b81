/** Changes to the edges of a function. They come in batches, since a block may have very many predecessors. */

import { normalize, type Scalar } from '../core/types.ts';
import { controlFlowOf, type ControlFlow } from './control-flow.ts';
import { addEdge, type Block, type SsaFunction } from './ir.ts';
import { mendConstructs } from './mend-constructs.ts';
import { isSelection, type Nesting } from './structure.ts';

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

/** Gives `to` the terminator of `from`, and its selection. A loop stays with its header. */
export function moveTerminator(from: Block, to: Block): void {
  ({ operands: to.operands, successors: to.successors, location: to.location } = from);
  if (from.cases || to.cases) to.cases = from.cases;
  if (from.ending) [to.ending, from.ending] = [from.ending, undefined];
  if (isSelection(from)) [to.construct, from.construct] = [from.construct, undefined];
  for (const next of from.successors) replacePredecessor(next, from, to);
  from.successors = [];
  from.operands = [];
  from.cases &&= undefined;
}

function keepEdges(block: Block, kept: readonly boolean[]): void {
  const compact = (items: unknown[]) => {
    let count = 0;
    for (let at = 0; at < items.length; at++) if (kept[at]) items[count++] = items[at];
    items.length = count;
  };
  compact(block.predecessors);
  for (const phi of block.phis) compact(phi.operands);
}

/** Drops unreachable blocks, and the predecessors and phi operands of edges that no longer exist. Mends constructs. */
export function pruneEdges(fn: SsaFunction): ControlFlow {
  const flow = controlFlowOf(fn);
  const { order } = flow;
  const { starts, targets: sources } = flow.sources;
  fn.blocks = order.slice();
  const counts = new Int32Array(order.length);
  const isReal = (from: Block) => flow.isReachable(from) && counts[flow.position(from)]-- > 0;
  for (let at = 0; at < order.length; at++) {
    if (order[at].predecessors.length === starts[at + 1] - starts[at]) continue;
    for (const from of order[at].predecessors) if (flow.isReachable(from)) counts[flow.position(from)] = 0;
    for (let edge = starts[at]; edge < starts[at + 1]; edge++) counts[sources[edge]]++;
    keepEdges(order[at], order[at].predecessors.map(isReal));
  }
  nestingOf(fn, flow);
  return flow;
}

/** Undefined unless the function is structured. `flow` comes from `pruneEdges`. */
export const nestingOf = (fn: SsaFunction, flow: ControlFlow): Nesting | undefined =>
  fn.isStructured ? mendConstructs(fn, flow) : undefined;

/** Finds edges among the predecessors of blocks, in constant time however many there are. */
export class EdgePlaces {
  private readonly places = new Map<Block, Map<Block, number>>();

  /** That of the last edge, or -1. */
  of(from: Block, to: Block): number {
    if (to.predecessors.length <= 16) return to.predecessors.lastIndexOf(from);
    let places = this.places.get(to);
    if (!places) this.places.set(to, (places = new Map(to.predecessors.map((it, at) => [it, at]))));
    return places.get(from) ?? -1;
  }

  set(from: Block, to: Block, at: number): void {
    to.predecessors[at] = from;
    this.places.get(to)?.set(from, at);
  }
}

/** Leads the chosen edges into `block` through one new block. */
export function gatherEdges(fn: SsaFunction, block: Block, isChosen: (from: Block) => boolean): Block {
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
  return gate;
}

/** Makes `to` the merge or continuation of the header in place of `from`. */
export function passRole(header: Block | undefined, from: Block, to: Block): void {
  const construct = header?.construct;
  if (construct?.merge === from) construct.merge = to;
  else if (construct?.continuation === from) construct.continuation = to;
}

/** Gives each loop one latch, and a preheader: the only way in, which leads nowhere else and heads no construct. */
export function normalizeLoops(fn: SsaFunction): ControlFlow {
  const flow = pruneEdges(fn);
  const nesting = nestingOf(fn, flow);
  for (const { header, latches, blocks } of flow.loops) {
    const enters = (from: Block) => !blocks.has(from);
    const [first, owner] = [header.predecessors.find(enters), nesting?.ownerOf(header)];
    const hasPreheader =
      header.predecessors.length - latches.length <= 1 && first?.operands.length === 0 && !first.construct && !owner;
    if (!hasPreheader) passRole(owner, header, gatherEdges(fn, header, enters));
    if (latches.length > 1) gatherEdges(fn, header, (from) => blocks.has(from));
  }
  return fn.blocks.length === flow.order.length ? flow : fn.isStructured ? pruneEdges(fn) : controlFlowOf(fn);
}
