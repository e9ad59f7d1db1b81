/**
 * Aggressive dead-code elimination (Cytron et al., "Efficiently Computing Static Single Assignment Form and the Control
 * Dependence Graph"). Branches, and writes to private variables, are dead too until something live depends on them.
 * In a structured function a block depends on the constructs around it, and a construct on every way out of it.
 */

import { Aliases } from '../aliases.ts';
import type { ControlFlow } from '../control-flow.ts';
import { removeUnmarked } from '../debug-records.ts';
import { DominatorTree, Frontiers } from '../dominators.ts';
import { makeJump, nestingOf, pruneEdges } from '../edges.ts';
import { hasEffect, isInstruction, type Block, type Instruction, type SsaFunction, type Value } from '../ir.ts';
import type { Nesting } from '../structure.ts';
import { addTo, IdMap } from '../tables.ts';

/** What decides whether each block runs. Blocks are named by position. */
interface Control {
  readonly controllers: Frontiers | Nesting;
  /** The blocks whose terminators are live in any case. */
  readonly ends: readonly number[];
  /** Where a block whose terminator is dead should jump, unless it can stay as it is. */
  readonly bypassOf: (position: number) => Block | undefined;
}

function byConstructs(flow: ControlFlow, nesting: Nesting): Control {
  const { order } = flow;
  const isEnd = (block: Block) =>
    block.successors.length === 0 ||
    nesting.isRigid(nesting.scopeOf(block).header) ||
    (block.construct && !flow.isReachable(block.construct.merge));
  const ends = order.filter(isEnd).map((block) => flow.position(block));
  return { controllers: nesting, ends, bypassOf: (at) => order[at].construct?.merge };
}

/** Node 0 is the exit, and a block's node is its position plus 1. A block that reaches no return leads to the exit itself. */
function byPostDominators(flow: ControlFlow): Control {
  const { order, graph } = flow;
  const { starts, targets } = flow.sources;
  const returns = (at: number) => graph.starts[at] === graph.starts[at + 1];
  const returning = new Uint8Array(order.length);
  const pending: number[] = [];
  for (let at = 0; at < order.length; at++) if (returns(at)) pending.push(at);
  for (let at = pending.pop(); at !== undefined; at = pending.pop()) {
    if (returning[at]) continue;
    returning[at] = 1;
    for (let edge = starts[at]; edge < starts[at + 1]; edge++) pending.push(targets[edge]);
  }
  const ends: number[] = [];
  for (let at = 0; at < order.length; at++) if (returns(at) || !returning[at]) ends.push(at);
  const whole = { starts: new Int32Array(starts.length + 1), targets: new Int32Array(ends.length + targets.length) };
  for (let at = 0; at < starts.length; at++) whole.starts[at + 1] = ends.length + starts[at];
  whole.targets.set(ends);
  whole.targets.set(targets, ends.length);
  for (let edge = 0; edge < whole.targets.length; edge++) whole.targets[edge]++;
  const tree = new DominatorTree(whole);
  const bypassOf = (at: number) => (order[at].operands.length > 0 ? order[tree.parents[at + 1] - 1] : undefined);
  return { controllers: new Frontiers(tree), ends, bypassOf };
}

class Liveness {
  /** By id. */
  readonly values: Uint8Array;
  /** By position. */
  readonly terminators: Uint8Array;
  /** The writes that are live once their variable is. */
  readonly privateWrites: IdMap<Instruction, Instruction[]>;
  private readonly flow: ControlFlow;
  private readonly controllers: Frontiers | Nesting;
  /** By position: 1 if something in the block is live, and 2 if a phi is. */
  private readonly needs: Uint8Array;
  private readonly pendingValues: Instruction[] = [];
  /** The nodes of the post-dominator tree whose terminators are to be marked. */
  private readonly pendingNodes: number[] = [];

  constructor(fn: SsaFunction, flow: ControlFlow, controllers: Frontiers | Nesting) {
    this.flow = flow;
    this.controllers = controllers;
    this.values = new Uint8Array(fn.valueCount);
    this.privateWrites = new IdMap(0);
    this.terminators = new Uint8Array(flow.order.length);
    this.needs = new Uint8Array(flow.order.length);
  }

  markValue(value: Value): void {
    if (!isInstruction(value) || this.values[value.id]) return;
    this.values[value.id] = 1;
    this.pendingValues.push(value);
  }

  markTerminator(position: number): void {
    if (!this.terminators[position]) this.pendingNodes.push(position + 1);
  }

  /** Marks all that the marked depends on. */
  propagate(): void {
    for (;;) {
      for (let it = this.pendingValues.pop(); it; it = this.pendingValues.pop()) {
        for (const operand of it.operands) this.markValue(operand);
        this.need(it.block, it.kind === 'phi' ? 2 : 1);
        if (it.kind === 'variable') for (const write of this.privateWrites.get(it) ?? []) this.markValue(write);
      }
      const node = this.pendingNodes.pop();
      if (node === undefined) return;
      if (this.terminators[node - 1]) continue;
      this.terminators[node - 1] = 1;
      const block = this.flow.order[node - 1];
      for (const operand of block.operands) this.markValue(operand);
      this.need(block, 1);
      if (block.construct) this.markEntries(block.construct.merge, false);
      if (block.construct?.continuation) this.markEntries(block.construct.continuation, false);
      if (block.construct?.continuation) this.markEntries(block, true);
    }
  }

  private markEntries(block: Block, withBackEdge: boolean): void {
    const { flow } = this;
    for (const from of block.predecessors)
      if (withBackEdge || flow.position(from) < flow.position(block)) this.markTerminator(flow.position(from));
  }

  private markControllers(block: Block, position: number): void {
    if (this.controllers instanceof Frontiers) return this.controllers.take(position + 1, this.pendingNodes);
    const header = block.construct?.continuation ? block : undefined;
    for (const it of [header, this.controllers.scopeOf(block).header])
      if (it) this.markTerminator(this.flow.position(it));
  }

  private need(block: Block, level: number): void {
    const position = this.flow.position(block);
    if (this.needs[position] >= level) return;
    if (this.needs[position] === 0) this.markControllers(block, position);
    if (level === 2) this.markEntries(block, true);
    this.needs[position] = level;
  }
}

/** A loop that does nothing stays, since it may never end, unless the source promises that `loopsEnd`. */
export function removeDeadBranches(fn: SsaFunction, { loopsEnd = false } = {}): void {
  const flow = pruneEdges(fn);
  const { order } = flow;
  const { starts, targets } = flow.graph;
  const nesting = nestingOf(fn, flow);
  const { controllers, ends, bypassOf } = nesting ? byConstructs(flow, nesting) : byPostDominators(flow);
  const live = new Liveness(fn, flow, controllers);
  let aliases: Aliases | undefined;
  for (const end of ends) live.markTerminator(end);
  for (let at = 0; at < order.length; at++) {
    for (let edge = starts[at]; edge < starts[at + 1]; edge++)
      if (!loopsEnd && targets[edge] <= at) live.markTerminator(at);
    for (const it of order[at].instructions) {
      const variable = it.kind === 'write' && (aliases ??= new Aliases(fn, flow)).privateVariable(it.operands[0]);
      if (!variable) {
        if (hasEffect(it)) live.markValue(it);
      } else if (live.values[variable.id]) live.markValue(it);
      else addTo(live.privateWrites, variable, it);
    }
    // At once, while the block is in the cache.
    live.propagate();
  }
  removeUnmarked(fn, live.values);
  let hasChanged = false;
  for (let at = 0; at < order.length; at++) {
    const target = live.terminators[at] ? undefined : bypassOf(at);
    if (!target) continue;
    // The target has no live phi, or this branch would decide its value and be live.
    makeJump(order[at], target);
    order[at].construct = undefined;
    target.predecessors.push(order[at]);

    hasChanged = true;
  }
  if (hasChanged) pruneEdges(fn);
}
