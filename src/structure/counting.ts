/** Decides which loops become `for` loops, and by which of their exits. */

import { isValue, type Scev } from '../scev/expression.ts';
import { countLoop, type Assumption } from '../scev/loop-counts.ts';
import { plainSource, ScalarEvolution } from '../scev/scalar-evolution.ts';
import { headerEdges, type ControlFlow, type Loop } from '../ssa/control-flow.ts';
import type { Block } from '../ssa/ir.ts';

export interface CountedExit {
  readonly exiting: Block;
  readonly exit: Block;
  readonly onward: Block;
  /** How often it is passed before it is taken. */
  readonly count: Scev;
  readonly assumptions: readonly Assumption[];
}

export interface Counting {
  /** In the order in which they are tested. Exits that are not among them may come sooner. */
  readonly exits: readonly CountedExit[];
  /** The exits come before any effect of an iteration. Otherwise there is one, and it comes after all of them. */
  readonly testsFirst: boolean;
}

/** Whether a run that gets to the block is undone. */
export type IsCold = (block: Block) => boolean;

const isPure = (block: Block) => block.instructions.every((instruction) => instruction.kind === 'operation');

function countingOf(se: ScalarEvolution, loop: Loop, mayAssume: boolean, isCold: IsCold): Counting | undefined {
  if (!headerEdges(loop)) return undefined;
  const { exits: limits } = mayAssume ? countLoop(se, loop, true) : se.countsOf(loop);
  const counted = (exiting: Block): CountedExit | undefined => {
    const limit = se.flow.loopOf(exiting) === loop ? limits.find((it) => it.exiting === exiting)?.limit : undefined;
    const [exit, onward] = [false, true].map((inside) =>
      exiting.successors.find((next) => loop.blocks.has(next) === inside),
    );
    return (
      limit?.exact &&
      exit &&
      onward && { exiting, exit, onward, count: limit.exact, assumptions: limit.assumptions ?? [] }
    );
  };
  const exits: CountedExit[] = [];
  for (let next = isPure(loop.header) ? counted(loop.header) : undefined; next;) {
    // A cold exit is better tested once before the loop than made a part of its count.
    if (isCold(next.exit) && exits.some(({ exit }) => !isCold(exit))) break;
    exits.push(next);
    next = next.onward.predecessors.length === 1 && isPure(next.onward) ? counted(next.onward) : undefined;
  }
  if (exits.length > 0) return { exits, testsFirst: true };
  const [latch] = loop.latches;
  const endsInTest =
    latch !== loop.header && latch.predecessors.length === 1 && latch.successors.length === 1 && isPure(latch);
  const last = endsInTest ? counted(latch.predecessors[0]) : undefined;
  return last && { exits: [last], testsFirst: false };
}

/**
 * A loop that is not counted has no iteration number to expand its recurrences in. Its phis are therefore made unknowns,
 * and the others are counted again in terms of those.
 */
export function countLoops(flow: ControlFlow, mayAssume: (loop: Loop) => boolean, isCold: IsCold) {
  const uncounted = new Set<Loop>();
  for (;;) {
    const se = new ScalarEvolution(flow, { ...plainSource, isOpaque: (loop) => uncounted.has(loop) });
    const countings = new Map<Loop, Counting>();
    const missed: Loop[] = [];
    for (const loop of flow.loops.filter((it) => !uncounted.has(it))) {
      const counting =
        countingOf(se, loop, false, isCold) ?? (mayAssume(loop) ? countingOf(se, loop, true, isCold) : undefined);
      if (counting) countings.set(loop, counting);
      else missed.push(loop);
    }
    for (const loop of missed) uncounted.add(loop);
    if (missed.length === 0 || countings.size === 0) return { se, countings };
  }
}

/** A count is `max(0, distance) / step`. As the end of a `for`, it may as well be negative, and is simpler so. */
export function distanceAndStep(count: Scev): [distance: Scev, step: Scev | undefined] {
  const [dividend, step] = count.kind === 'udiv' ? count.operands : [count, undefined];
  const isClamped = dividend.kind === 'smax' && dividend.operands.length === 2 && isValue(dividend.operands[0], 0n);
  return [isClamped ? dividend.operands[1] : dividend, step];
}
