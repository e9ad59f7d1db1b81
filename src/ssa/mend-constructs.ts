/**
 * Makes the constructs of a structured function fit its edges again, after a pass has dropped some. It changes no edge.
 * A construct that no longer chooses or repeats goes, unless it is still broken out of: then it is a switch with only a
 * default, or a loop whose continuation is not reached.
 */

import { i32 } from '../core/types.ts';
import type { ControlFlow } from './control-flow.ts';
import type { Block, Construct, SsaFunction } from './ir.ts';
import { isSelection, Nesting, unreachedBlock } from './structure.ts';

const nestings = new WeakMap<ControlFlow, Nesting>();

/** Of a function whose predecessors are pruned. Gives how its constructs nest afterwards. */
export function mendConstructs(fn: SsaFunction, flow: ControlFlow): Nesting {
  let nesting = nestings.get(flow);
  if (nesting) return nesting;
  nesting = new Nesting(fn, flow);
  const mender = new Mender(fn, flow, nesting);
  for (let at = flow.order.length - 1; at >= 0; at--) {
    const { construct } = flow.order[at];
    if (construct) mender.mend(flow.order[at], construct);
  }
  if (mender.hasChanged) nesting = new Nesting(fn, flow);
  nestings.set(flow, nesting);
  return nesting;
}

class Mender {
  hasChanged = false;
  private readonly fn: SsaFunction;
  private readonly flow: ControlFlow;
  private readonly nesting: Nesting;
  /** For a header whose construct has gone, a block that stands where its blocks now do. */
  private readonly dissolved = new Map<Block, Block>();
  /** The headers that have become switches. */
  private readonly switches: Block[] = [];

  constructor(fn: SsaFunction, flow: ControlFlow, nesting: Nesting) {
    this.fn = fn;
    this.flow = flow;
    this.nesting = nesting;
  }

  /** Inner constructs come first. */
  mend(header: Block, construct: Construct): void {
    const { fn, flow, nesting } = this;
    const isReached = flow.isReachable(construct.merge);
    if (!isReached) construct.merge = unreachedBlock(fn, header);
    if (construct.continuation) {
      if (nesting.repeats(header)) return;
      this.hasChanged ||= flow.isReachable(construct.continuation);
      construct.continuation = unreachedBlock(fn, header);
      if (!nesting.isRigid(header)) this.mendSingleTrip(header, construct);
    } else if (header.successors.length === 1) this.mendSingleTrip(header, construct);
    else if (nesting.isRigid(header)) return;
    else if (!header.cases && header.successors.some((next) => next !== construct.merge && nesting.ownerOf(next)))
      this.dissolve(header, construct);
    else if (!isReached) this.chooseMerge(header, construct);
  }

  /** No arm comes back, so the last one can stand after the construct. */
  private chooseMerge(header: Block, construct: Construct): void {
    const { flow, nesting } = this;
    const last = header.successors.reduce((a, b) => (flow.position(a) > flow.position(b) ? a : b));
    if (nesting.ownerOf(last)) return;
    construct.merge = last;
    this.hasChanged = true;
  }

  private mendSingleTrip(header: Block, construct: Construct): void {
    const breaks = this.entriesOf(construct.merge).filter(
      (from) => from !== header && !this.isDirectlyIn(from, header),
    );
    const isJump = header.successors.length === 1;
    if (breaks.length === 0 && (isJump || !header.successors.includes(construct.merge))) {
      this.dissolve(header, construct);
    } else if (breaks.length === 0) this.makeSelection(header, construct.merge);
    else if (isJump && !this.widen(header, construct, breaks)) {
      if (header.cases || (construct.continuation && breaks.some((from) => this.isInSwitch(from, header)))) return;
      this.makeSelection(header, construct.merge);
      header.operands = [this.fn.constant(i32, 0)];
      header.cases = [];
      this.switches.push(header);
    }
  }

  /** The edges into a merge from inside its construct, since it may head a loop as well. */
  private entriesOf(merge: Block): Block[] {
    const { flow } = this;
    return merge.predecessors.filter((from) => flow.position(from) < flow.position(merge));
  }

  private isInSwitch(block: Block, loop: Block): boolean {
    const { breakable } = this.nesting.scopeOf(block);
    return breakable !== loop || block.cases !== undefined || this.hasNewSwitchIn(loop);
  }

  private hasNewSwitchIn(loop: Block): boolean {
    const last = this.switches.at(-1);
    return last !== undefined && this.nesting.scopeOf(last).loop === loop;
  }

  private makeSelection(header: Block, merge: Block): void {
    header.construct = { merge, control: [0] };
    this.hasChanged = true;
  }

  /** The first branch to the merge, if there is one, heads what is left. */
  private dissolve(header: Block, { merge }: Construct): void {
    let heir: Block | undefined;
    for (const from of this.entriesOf(merge)) {
      const isBranch = from !== header && from.successors.some((next) => next !== merge);
      if (isBranch && (!heir || this.flow.position(from) < this.flow.position(heir))) heir = from;
    }
    this.drop(header);
    if (heir) this.makeSelection(heir, merge);
    else this.dissolved.set(header, header);
  }

  private drop(header: Block): void {
    header.construct = undefined;
    if (header.successors.length === 1) [header.operands, header.cases] = [[], undefined];
    this.hasChanged = true;
  }

  /** Where one `if` holds all the breaks, what follows it becomes part of its other arm, and it takes over the merge. */
  private widen(header: Block, { merge }: Construct, breaks: readonly Block[]): boolean {
    const { flow } = this;
    const inner = this.headerAround(breaks[0]);
    if (!inner?.construct || !isSelection(inner) || inner.cases || this.headerAround(inner) !== header) return false;
    if (this.nesting.isRigid(inner) || this.nesting.isRigid(header)) return false;
    const [last, ...others] = this.entriesOf(inner.construct.merge);
    if (!last || others.length > 0 || (last !== inner && last.successors.length > 1)) return false;
    if (!breaks.every((from) => this.isDirectlyIn(from, inner))) return false;
    if (this.entriesOf(merge).some((from) => flow.position(from) < flow.position(inner))) return false;
    inner.construct.merge = merge;
    this.drop(header);
    return true;
  }

  private isDirectlyIn(block: Block, header: Block): boolean {
    return !block.construct && this.headerAround(block) === header;
  }

  private headerAround(block: Block): Block | undefined {
    const passed: Block[] = [];
    let current = block;
    let { header } = this.nesting.scopeOf(current);
    for (let next; header && (next = this.dissolved.get(header)); header = this.nesting.scopeOf(current).header) {
      passed.push(header);
      current = next;
    }
    for (const it of passed) this.dissolved.set(it, current);
    return header;
  }
}
