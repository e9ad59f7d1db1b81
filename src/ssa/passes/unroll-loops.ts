/**
 * Unrolls innermost loops: fully where running the loop on its constants shows that it soon ends, and otherwise, if asked
 * to, by a factor, with every exit test kept.
 */

import { evaluate, operations } from '../../core/operations.ts';
import type { Scalar } from '../../core/types.ts';
import { Budget, canPeel, Copy, duplicateLoops, innermostLoops, peel, type SimpleLoop } from '../cloning.ts';
import { isDefinedIn, type ControlFlow } from '../control-flow.ts';
import { makeJump, nestingOf, normalizeLoops, redirect, successorOn } from '../edges.ts';
import { isLiteral, isPure, type Block, type SsaFunction, type Value } from '../ir.ts';
import { isAskedToGo, isAskedToStay } from '../structure.ts';

export interface UnrollOptions {
  /** The most times that the header of a fully unrolled loop runs. */
  readonly tripLimit?: number;
  /** The most instructions that one loop grows to. */
  readonly sizeLimit?: number;
  /** For the loops that cannot be unrolled fully. */
  readonly factor?: number;
  /** Unrolls fully only the loops that are marked for it, or those and the ones that fold to less code. */
  readonly only?: 'asked' | 'smaller';
}

/** For a loop that is marked to be unrolled. */
const askedLimits = { trips: 1024, size: 50_000 };

/** Tells whether it unrolled any loop. */
export function unrollLoops(
  fn: SsaFunction,
  { tripLimit = 32, sizeLimit = 400, factor = 1, only }: UnrollOptions = {},
): boolean {
  const flow = normalizeLoops(fn);
  const nesting = nestingOf(fn, flow);
  const loops = innermostLoops(fn, flow).filter((it) => !isAskedToStay(it.header) && canPeel(nesting, it));
  const budget = new Budget(fn, loops.some((it) => isAskedToGo(it.header)) ? askedLimits.size : undefined);
  const changes = new Map<SimpleLoop, () => void>();
  for (const it of loops) {
    const isAsked = isAskedToGo(it.header);
    const [trips, size] = isAsked ? [askedLimits.trips, askedLimits.size] : [tripLimit, sizeLimit];
    const end =
      isAsked || only !== 'asked' ? findEnd(it, flow, Math.min(trips, Math.floor(size / it.size))) : undefined;
    const isWanted = end && (isAsked || only !== 'smaller' || shrinks(it, end));
    if (isWanted && budget.spend((end.trips - 1) * it.size, it.location, 'this loop is not unrolled fully')) {
      changes.set(it, () => unrollFully(fn, it, end));
    } else if (
      factor > 1 &&
      (!nesting || nesting.runsIntoContinuation(it.header)) &&
      budget.spend(
        (factor - 1) * it.size,
        it.location,
        `this loop is not unrolled by ${factor}`,
        Math.max(0, sizeLimit - it.size),
      )
    ) {
      changes.set(it, () => repeatBody(fn, it, factor));
    }
  }
  duplicateLoops(fn, flow, changes);
  return changes.size > 0;
}

interface End {
  readonly trips: number;
  readonly exiting: Block;
  readonly exit: Block;
}

function unrollFully(fn: SsaFunction, it: SimpleLoop, { trips, exiting, exit }: End): void {
  // A structured loop cannot lose its back edge while its continuation is reached, so there the last trip is a copy too.
  const isCopied = fn.isStructured && exiting === it.latch;
  const copies = peel(fn, it, isCopied ? trips : trips - 1);
  const last = isCopied ? copies[trips - 1] : undefined;
  if (last) makeJump(last.block(exiting), last.block(exit));
  else makeJump(exiting, exiting.successors.includes(exit) ? exit : (it.header.construct?.merge ?? exit));
}

/** What a block costs besides its instructions: a label and a terminator. */
const blockCost = 2;

/** An estimate of whether the copies are less code than the loop, once what depends only on the trip has folded. */
function shrinks({ body, header, entry, back }: SimpleLoop, { trips, exiting }: End): boolean {
  const folded = new Set<Value>();
  const folds = (value: Value) => isLiteral(value) || folded.has(value);
  /** A member of a local that constants name becomes a value. */
  const isPromoted = (value: Value) => value.kind === 'access' && folded.has(value);
  for (const phi of header.phis) {
    const step = phi.operands[back];
    const isCounter = step.kind === 'operation' && step.operands.every((it) => it === phi || isLiteral(it));
    if (isCounter && isLiteral(phi.operands[entry])) folded.add(phi);
  }
  let [rolled, each, last] = [header.phis.length + 2 * blockCost, 0, 0];
  for (const block of body) {
    rolled += block.instructions.length + blockCost;
    for (const it of block.instructions) {
      const [base, ...rest] = it.operands;
      if (
        it.kind === 'access'
          ? (base.kind === 'variable' || folds(base)) && rest.every(folds)
          : isPure(it) && it.operands.every(folds)
      )
        folded.add(it);
      else if ((it.kind === 'read' || it.kind === 'write') && isPromoted(base)) rolled += 1 / 2;
      else each++;
    }
    if (block === exiting) last = each;
    if (block === header) continue;
    rolled += block.phis.length + (block.construct ? 1 : 0);
    if (block.successors.length > 1 && !folds(block.operands[0])) each += 1 + blockCost * block.successors.length;
    each += block.phis.length;
  }
  return (trips - 1) * each + last <= rolled;
}

/** An iteration that does not reach the latch, because a block on every way there leaves the loop. */
function findEnd({ loop, header, latch, entry, back }: SimpleLoop, flow: ControlFlow, limit: number): End | undefined {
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

function repeatBody(fn: SsaFunction, { body, header, latch, back }: SimpleLoop, factor: number): void {
  const copies = Array.from({ length: factor - 1 }, () => new Copy(fn, body));
  for (const copy of copies) copy.block(header).construct = undefined;
  if (header.construct?.continuation)
    header.construct.continuation = copies[factor - 2].block(header.construct.continuation);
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
