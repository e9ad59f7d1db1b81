/** Replaces calls by copies of their callees, and then the calls in those, within a budget. Recursive calls stay. */

import { Budget, Copy, sizeOf } from '../cloning.ts';
import { moveTerminator, nestingOf, passRole, pruneEdges } from '../edges.ts';
import { addEdge, applyReplacements, retainInstructions } from '../ir.ts';
import type { Block, Instruction, SsaFunction, Value } from '../ir.ts';
import { mergeReturns, returns } from './merge-returns.ts';

export interface InlineOptions {
  /** The size of the largest callee to inline. */
  readonly sizeLimit?: number;
  /** The instructions that even a small caller may gain. */
  readonly growth?: number;
  /** The most functions that a call may have come through. */
  readonly depthLimit?: number;
}

type Call = Instruction & { kind: 'call' };

/** The functions through which a block was inlined, innermost first. */
interface Origin {
  readonly fn: SsaFunction;
  readonly caller?: Origin;
  /** The block is in a continue construct. */
  readonly isContinuing: boolean;
}

const hasCall = (block: Block) => block.instructions.some((it) => it.kind === 'call');

/** The number of functions that the call has come through, or undefined if its callee is one of them. */
function depthOf(callee: SsaFunction, origin: Origin): number | undefined {
  let depth = 0;
  for (let at: Origin | undefined = origin; at; at = at.caller, depth++) if (at.fn === callee) return undefined;
  return depth;
}

interface Callee {
  readonly size: number;
  readonly alwaysReturns: boolean;
  /** Its blocks that are in continue constructs. */
  readonly continuing: ReadonlySet<Block>;
}

/** A structured callee is left with one return, since a jump could not leave its constructs. */
function prepare(fn: SsaFunction, callees: Map<SsaFunction, Callee>): Callee {
  if (fn.isStructured) mergeReturns(fn);
  const nesting = fn.isStructured ? nestingOf(fn, pruneEdges(fn)) : undefined;
  const callee = {
    size: sizeOf(fn.blocks),
    alwaysReturns: fn.blocks.every(({ ending, construct }) => !ending && construct?.merge.predecessors.length !== 0),
    continuing: new Set(fn.blocks.filter((block) => nesting?.scopeOf(block).isContinuing)),
  };
  callees.set(fn, callee);
  return callee;
}

export function inlineCalls(
  fn: SsaFunction,
  { sizeLimit = 200, growth, depthLimit = sizeLimit === Infinity ? 4096 : 64 }: InlineOptions = {},
): void {
  const nesting = nestingOf(fn, pruneEdges(fn));
  const budget = new Budget(fn, growth);
  const callees = new Map<SsaFunction, Callee>();
  const prepared = (callee: SsaFunction) => callees.get(callee) ?? prepare(callee, callees);
  const isWorthIt = ({ callee, location }: Call, origin: Origin) => {
    const depth = depthOf(callee, origin);
    if (depth === undefined || callee.blocks.length === 0 || !callee.isInlinable) return false;
    const refusal = `this call of ${callee.name} is not inlined`;
    if (depth > depthLimit) return budget.refuse(location, `${refusal}: it lies more than ${depthLimit} calls deep`);
    const { size, alwaysReturns } = prepared(callee);
    if (origin.isContinuing && !alwaysReturns)
      return budget.refuse(location, `${refusal}: a continue construct has to reach its back edge`);
    return budget.spend(size, location, refusal, sizeLimit);
  };
  const variables: Instruction[] = [];
  const pending = fn.blocks
    .filter(hasCall)
    .map((block): [Block, Origin] => [block, { fn, isContinuing: nesting?.scopeOf(block).isContinuing ?? false }]);
  if (pending.length === 0) return;
  takeVariables(fn.blocks[0], variables);
  for (const [block, origin] of pending) {
    const calls = new Set(block.instructions.filter((it) => it.kind === 'call' && isWorthIt(it, origin)));
    if (calls.size === 0) continue;
    const tail = fn.addBlock(block.location);
    moveTerminator(block, tail);
    if (block.construct?.continuation === block) passRole(block, block, tail);
    let current = block;
    for (const instruction of block.instructions.splice(0)) {
      instruction.block = current;
      current.instructions.push(instruction);
      if (instruction.kind !== 'call' || !calls.delete(instruction)) continue;
      const next = calls.size === 0 ? tail : fn.addBlock(instruction.location);
      const { callee } = instruction;
      const copy = expand(fn, instruction, next, variables);
      for (const original of callee.blocks.filter(hasCall)) {
        const isContinuing = origin.isContinuing || prepared(callee).continuing.has(original);
        pending.push([copy.block(original), { fn: callee, caller: origin, isContinuing }]);
      }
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

function takeVariables(entry: Block, variables: Instruction[]): void {
  retainInstructions(entry, (it) => it.kind !== 'variable' || !variables.push(it));
}

/** Leads from the call, which is last in its block, through a copy of the callee to `next`. */
function expand(fn: SsaFunction, call: Call, next: Block, variables: Instruction[]): Copy {
  const { callee, type } = call;
  const bound = new Map<Value, Value>(callee.parameters.map((parameter, at) => [parameter, call.operands[at]]));
  const copy = new Copy(fn, callee.blocks, bound);
  const blocks = callee.blocks.map((block) => copy.block(block));
  addEdge(call.block, blocks[0]);
  takeVariables(blocks[0], variables);
  const exits = blocks.filter(returns);
  const results = exits.map((block) => block.operands[0] ?? fn.undef(type));
  for (const block of exits) {
    block.operands = [];
    addEdge(block, next);
  }
  call.replacement = results.length > 1 ? fn.addPhi(next, callee.name, type, results) : (results[0] ?? fn.undef(type));
  return copy;
}
