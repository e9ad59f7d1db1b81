/** Answers questions on which function calls which, and from where. */
import { op } from '../format/grammar.ts';
import { mergeInstruction, operandContext, type OperandContext, successors } from '../format/operands.ts';
import type { BasicBlock, Id, Module, SpirvFunction } from '../module.ts';

const calleesOf = ({ instructions }: BasicBlock): Id[] =>
  instructions.filter(({ opcode }) => opcode === op.FunctionCall).map(({ operands }) => operands[0]);

const functionsById = ({ functions }: Module) => new Map(functions.map((it) => [it.definition.result, it]));

/**
 * The blocks that may be on a cycle. Every cycle has a branch backwards in the file across each of its blocks, so a
 * block that no such branch spans is on none.
 */
function blocksSpannedByBackEdges({ blocks }: SpirvFunction, context: OperandContext): Set<BasicBlock> {
  const positions = new Map(blocks.map(({ label }, at) => [label, at]));
  const spanned = new Set<BasicBlock>();
  let earliest = Infinity;
  for (let at = blocks.length - 1; at >= 0; at--) {
    for (const label of successors(blocks[at], context)) earliest = Math.min(earliest, positions.get(label) ?? 0);
    if (earliest <= at) spanned.add(blocks[at]);
  }
  return spanned;
}

export interface CallCounts {
  /** The entry points that no function calls. No invocation runs two of them. */
  readonly outermost: ReadonlySet<Id>;
  /** The functions that run at most once in an invocation. */
  readonly runOnce: ReadonlySet<Id>;
}

export function countCalls(module: Module, isExported: (function_: Id) => boolean): CallCounts {
  const context = operandContext(module);
  const calls = new Map<Id, number>();
  const calleesByCaller = new Map<Id, Id[]>();
  for (const function_ of module.functions) {
    const callees: Id[] = [];
    let repeated: Set<BasicBlock> | undefined;
    for (const block of function_.blocks)
      for (const callee of calleesOf(block)) {
        repeated ??= blocksSpannedByBackEdges(function_, context);
        calls.set(callee, (calls.get(callee) ?? 0) + (repeated.has(block) ? Infinity : 1));
        callees.push(callee);
      }
    calleesByCaller.set(function_.definition.result, callees);
  }
  const entries = module.entryPoints.map(({ operands }) => operands[1]);
  const outermost = new Set(entries.filter((id) => !calls.has(id) && !isExported(id)));
  const runOnce = new Set(outermost);
  for (const caller of runOnce)
    for (const callee of calleesByCaller.get(caller) ?? [])
      if (calls.get(callee) === 1 && !isExported(callee)) runOnce.add(callee);
  return { outermost, runOnce };
}

function blocksInContinueConstructs({ blocks }: SpirvFunction, context: OperandContext): Set<BasicBlock> {
  const byLabel = new Map(blocks.map((block) => [block.label, block]));
  const found = new Set<BasicBlock>();
  for (const header of blocks) {
    const merge = mergeInstruction(header);
    if (merge?.opcode !== op.LoopMerge) continue;
    const [exit, continueTarget] = merge.operands;
    const pending = [continueTarget];
    for (let label; (label = pending.pop());) {
      const block = byLabel.get(label);
      if (!block || found.has(block)) continue;
      found.add(block);
      for (const next of successors(block, context)) if (next !== exit && next !== header.label) pending.push(next);
    }
  }
  return found;
}

/** Directly or through other functions. */
export function functionsCalledFromContinueConstructs(module: Module): SpirvFunction[] {
  const [context, functions] = [operandContext(module), functionsById(module)];
  const called = new Set(
    module.functions.flatMap((it) => [...blocksInContinueConstructs(it, context)]).flatMap(calleesOf),
  );
  for (const id of called) for (const callee of functions.get(id)?.blocks.flatMap(calleesOf) ?? []) called.add(callee);
  return module.functions.filter(({ definition }) => called.has(definition.result));
}
