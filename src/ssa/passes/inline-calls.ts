/** Replaces calls by copies of their callees, and then the calls in those, within a budget. Recursive calls stay. */

import { Budget, Copy, sizeOf } from '../cloning.ts';
import { moveTerminator, pruneEdges } from '../edges.ts';
import { addEdge, applyReplacements, retainInstructions } from '../ir.ts';
import type { Block, Instruction, SsaFunction, Value } from '../ir.ts';

export interface InlineOptions {
  /** The size of the largest callee to inline. */
  readonly sizeLimit?: number;
  /** The instructions that even a small caller may gain. */
  readonly growth?: number;
}

type Call = Instruction & { kind: 'call' };

/** The functions through which a block was inlined, innermost first. */
interface Origin {
  readonly fn: SsaFunction;
  readonly caller?: Origin;
}

const depthLimit = 64;

const hasCall = (block: Block) => block.instructions.some((it) => it.kind === 'call');

/** The number of functions that the call has come through, or undefined if its callee is one of them. */
function depthOf(callee: SsaFunction, origin: Origin): number | undefined {
  let depth = 0;
  for (let at: Origin | undefined = origin; at; at = at.caller, depth++) if (at.fn === callee) return undefined;
  return depth;
}

export function inlineCalls(fn: SsaFunction, { sizeLimit = 200, growth }: InlineOptions = {}): void {
  pruneEdges(fn);
  const budget = new Budget(fn, growth);
  const sizes = new Map<SsaFunction, number>();
  const isWorthIt = ({ callee, location }: Call, origin: Origin) => {
    const depth = depthOf(callee, origin);
    if (depth === undefined || callee.blocks.length === 0) return false;
    const refusal = `this call of ${callee.name} is not inlined`;
    if (depth > depthLimit) return budget.refuse(location, `${refusal}: it lies more than ${depthLimit} calls deep`);
    const size = sizes.get(callee) ?? sizeOf(callee.blocks);
    sizes.set(callee, size);
    return budget.spend(size, location, refusal, sizeLimit);
  };
  const variables: Instruction[] = [];
  const pending = fn.blocks.filter(hasCall).map((block): [Block, Origin] => [block, { fn }]);
  if (pending.length === 0) return;
  for (const [block, origin] of pending) {
    const calls = new Set(block.instructions.filter((it) => it.kind === 'call' && isWorthIt(it, origin)));
    if (calls.size === 0) continue;
    const tail = fn.addBlock(block.location);
    moveTerminator(block, tail);
    let current = block;
    for (const instruction of block.instructions.splice(0)) {
      instruction.block = current;
      current.instructions.push(instruction);
      if (instruction.kind !== 'call' || !calls.delete(instruction)) continue;
      const next = calls.size === 0 ? tail : fn.addBlock(instruction.location);
      const inner = { fn: instruction.callee, caller: origin };
      for (const copy of expand(fn, instruction, next, variables)) if (hasCall(copy)) pending.push([copy, inner]);
      current = next;
    }
    tail.records = block.records?.splice(0);
  }
  const [entry] = fn.blocks;
  for (const variable of variables) variable.block = entry;
  entry.instructions = variables.concat(entry.instructions);
  pruneEdges(fn);
  applyReplacements(fn);
}

/** Leads from the call, which is last in its block, through a copy of the callee to `next`. */
function expand(fn: SsaFunction, call: Call, next: Block, variables: Instruction[]): Block[] {
  const { callee, type } = call;
  const bound = new Map<Value, Value>(callee.parameters.map((parameter, at) => [parameter, call.operands[at]]));
  const copy = new Copy(fn, callee.blocks, bound);
  const blocks = callee.blocks.map((block) => copy.block(block));
  addEdge(call.block, blocks[0]);
  retainInstructions(blocks[0], (it) => it.kind !== 'variable' || !variables.push(it));
  const returns = blocks.filter((block) => block.successors.length === 0);
  const results = returns.map((block) => block.operands[0] ?? fn.undef(type));
  for (const block of returns) {
    block.operands = [];
    addEdge(block, next);
  }
  call.replacement = results.length > 1 ? fn.addPhi(next, callee.name, type, results) : (results[0] ?? fn.undef(type));
  return blocks;
}
