/** Checks the structured rules that `structure.ts` describes. */

import type { ControlFlow } from './control-flow.ts';
import type { Block, SsaFunction } from './ir.ts';
import { isSelection, Nesting } from './structure.ts';

/** What is wrong with the first block that breaks a rule. */
export function structureProblem(fn: SsaFunction, flow: ControlFlow): string | undefined {
  const nesting = new Nesting(fn, flow);
  for (const block of flow.order) {
    const problem =
      headerProblem(block, flow, nesting) ??
      terminatorProblem(block, nesting) ??
      block.successors.map((next) => edgeProblem(block, next, flow, nesting)).find(Boolean);
    if (problem) return `block ${block.id} ${problem}`;
  }
  return undefined;
}

function headerProblem(block: Block, flow: ControlFlow, nesting: Nesting): string | undefined {
  if (!block.construct) return undefined;
  const { merge, continuation } = block.construct;
  for (const named of continuation && continuation !== block ? [merge, continuation] : [merge]) {
    if (nesting.ownerOf(named) !== block || merge === continuation) return 'shares a merge or continuation';
    if (!flow.isReachable(named) ? named.predecessors.length > 0 : named === block || !flow.dominates(block, named))
      return 'does not dominate its merge or continuation';
  }
  if (!flow.isReachable(merge) && nesting.scopeOf(block).isContinuing) return 'never ends, in a continue construct';
  if (!continuation) return block.operands.length > 0 && block.successors.length > 0 ? undefined : 'selects nothing';
  if (block.cases || block.successors.length === 0) return 'heads a loop, and neither jumps nor branches';
  const latches = new Set(flow.loopHeadedBy(block)?.latches);
  return latches.size === (flow.isReachable(continuation) ? 1 : 0) ? undefined : 'needs exactly one back edge';
}

function terminatorProblem(block: Block, nesting: Nesting): string | undefined {
  const { successors, cases } = block;
  const { header, isContinuing } = nesting.scopeOf(block);
  if (successors.length === 0) return isContinuing ? 'ends in a continue construct' : undefined;
  if (isSelection(block)) return undefined;
  if (cases) return 'switches with no merge';
  const leaves = (next: Block) => nesting.ownerOf(next) ?? (next.construct?.continuation && nesting.repeats(next));
  const isPlain = successors.length === 1 || successors[0] === successors[1] || successors.some(leaves);
  return isPlain || successors.some((next) => header?.successors.includes(next)) ? undefined : 'branches with no merge';
}

function edgeProblem(from: Block, to: Block, flow: ControlFlow, nesting: Nesting): string | undefined {
  const scope = nesting.scopeOf(from);
  const isLoop = from.construct?.continuation !== undefined;
  const header = from.construct ? from : scope.header;
  const loop = isLoop ? from : scope.loop;
  const continuation = loop?.construct?.continuation;
  const isContinuing = continuation && flow.isReachable(continuation) && flow.dominates(continuation, from);
  if (flow.position(to) <= flow.position(from))
    return to === loop && header === loop && isContinuing ? undefined : 'has a back edge from no continue construct';
  const owner = nesting.ownerOf(to);
  if (!owner) return nesting.scopeOf(to).header === header ? undefined : 'enters a construct by the side';
  if (owner === loop && isContinuing && !from.successors.includes(loop)) return 'breaks out of a continue construct';
  if (from.cases) return owner === from ? undefined : 'has a case outside its switch';
  return owner === header || owner === loop || (!isLoop && owner === scope.breakable)
    ? undefined
    : 'leaves by no structured exit';
}
