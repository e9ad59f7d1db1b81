/**
 * Unrolls innermost loops: fully where running the loop on its constants shows that it soon ends, and otherwise, if asked
 * to, by a factor, with every exit test kept.
 */

import { evaluate, operations } from '../../core/operations.ts';
import type { Scalar } from '../../core/types.ts';
import { Budget, Copy, duplicateLoops, innermostLoops, peel, type SimpleLoop } from '../cloning.ts';
import { isDefinedIn, type ControlFlow, type Loop } from '../control-flow.ts';
import { makeJump, normalizeLoops, redirect, successorOn } from '../edges.ts';
import type { Block, SsaFunction, Value } from '../ir.ts';

export interface UnrollOptions {
  /** The most times that the header of a fully unrolled loop runs. */
  readonly tripLimit?: number;
  /** The most instructions that one loop grows to. */
  readonly sizeLimit?: number;
  /** For the loops that cannot be unrolled fully. */
  readonly factor?: number;
}

export function unrollLoops(
  fn: SsaFunction,
  { tripLimit = 32, sizeLimit = 400, factor = 1 }: UnrollOptions = {},
): void {
  const flow = normalizeLoops(fn);
  const budget = new Budget(fn);
  const changes = new Map<Loop, () => void>();
  for (const it of innermostLoops(flow)) {
    const end = findEnd(it, flow, Math.min(tripLimit, Math.floor(sizeLimit / it.size)));
    if (end && budget.spend((end.trips - 1) * it.size, it.location, 'this loop is not unrolled fully')) {
      changes.set(it.loop, () => {
        peel(fn, it, end.trips - 1);
        makeJump(end.exiting, end.exit);
      });
    } else if (
      factor > 1 &&
      budget.spend(
        (factor - 1) * it.size,
        it.location,
        `this loop is not unrolled by ${factor}`,
        Math.max(0, sizeLimit - it.size),
      )
    ) {
      changes.set(it.loop, () => repeatBody(fn, it, factor));
    }
  }
  duplicateLoops(fn, flow, changes);
}

/** An iteration that does not reach the latch, because a block on every way there leaves the loop. */
function findEnd(
  { loop, header, latch, entry, back }: SimpleLoop,
  flow: ControlFlow,
  limit: number,
): { trips: number; exiting: Block; exit: Block } | undefined {
  const spine = [...loop.blocks].filter((block) => flow.dominates(block, latch));
  const leaves = (block: Block) => block.successors.some((next) => !loop.blocks.has(next));
  const needed = new Set(spine.filter(leaves).map((block) => block.operands[0]));
  for (const value of needed) {
    if (!isDefinedIn(value, loop)) continue;
    if (value.kind === 'operation') for (const operand of value.operands) needed.add(operand);
    else if (value.kind === 'phi' && value.block === header) needed.add(value.operands[back]);
  }
  const phis = header.phis.filter((phi) => needed.has(phi));
  const known = new Map<Value, Scalar | undefined>();
  const valueOf = (value: Value) => (value.kind === 'constant' ? value.value : known.get(value));
  const steps = spine.map((block) => block.instructions.filter((it) => needed.has(it)));
  let hasDecided = true;
  for (let trips = 1; trips <= limit; trips++) {
    const incoming = phis.map((phi) => valueOf(phi.operands[trips === 1 ? entry : back]));
    // With no test decided, and no more known than before, none will be.
    if (!hasDecided && phis.every((phi, at) => incoming[at] === undefined || known.get(phi) !== undefined)) break;
    phis.forEach((phi, at) => known.set(phi, incoming[at]));
    hasDecided = false;
    for (const [at, block] of spine.entries()) {
      for (const it of steps[at]) {
        if (it.kind !== 'operation' || operations[it.operation].host) continue;
        const scalars = it.operands.map(valueOf);
        const from = it.operands[it.operands.length - 1].type;
        const areKnown = scalars.every((scalar) => scalar !== undefined);
        known.set(it, areKnown ? evaluate(it.operation, scalars, from, it.type) : undefined);
      }
      const condition = leaves(block) ? valueOf(block.operands[0]) : undefined;
      if (condition === undefined) continue;
      hasDecided = true;
      const exit = successorOn(block, condition);
      if (!loop.blocks.has(exit)) return { trips, exiting: block, exit };
    }
  }
  return undefined;
}

function repeatBody(fn: SsaFunction, { loop, header, latch, back }: SimpleLoop, factor: number): void {
  const copies = Array.from({ length: factor - 1 }, () => new Copy(fn, loop.blocks));
  const carried = header.phis.map((phi) => phi.operands[back]);
  let last = { header, latch, values: carried };
  for (const copy of [...copies, undefined]) {
    const next = copy?.block(header) ?? header;
    redirect(last.latch, last.header, next);
    next.predecessors[back] = last.latch;
    next.phis.forEach((phi, at) => (phi.operands[back] = last.values[at]));
    if (copy) last = { header: next, latch: copy.block(latch), values: carried.map((value) => copy.value(value)) };
  }
}
