/** Who calls whom in a module, and how large each function is once its calls are inlined. */
import { enums, op } from '../format/grammar.ts';
import { mergeInstruction, successors } from '../format/operands.ts';
import type { Id, SpirvFunction } from '../module.ts';
import type { DebugInfo } from './debug-info.ts';

export interface FunctionFacts {
  readonly source: SpirvFunction;
  /** One for each call. */
  readonly callees: FunctionFacts[];
  /** It has a body that can be lifted. */
  readonly isLiftable: boolean;
  /** How many calls of it the module has. */
  calls: number;
  /** Its instructions, debug ones aside, with those of the callees that are inlined. */
  size: number;
  isInlined: boolean;
  state: 'new' | 'open' | 'done';
}

/** Calls that double at each level would otherwise take all memory. */
const repeatedSizeLimit = 50_000;

/** A continue construct is entered, and an endless loop keeps it from its back edge, which would be lost with the dead blocks. */
function hasEndlessContinuation({ blocks }: SpirvFunction): boolean {
  const headers = blocks.filter((block) => mergeInstruction(block)?.opcode === op.LoopMerge);
  if (headers.length < 2) return false;
  const positions = new Map(blocks.map(({ label }, at) => [label, at]));
  const reached = new Set([blocks[0].label]);
  const repeated = new Set<Id>();
  for (const label of reached) {
    const at = positions.get(label) ?? 0;
    for (const next of successors(blocks[at])) {
      reached.add(next);
      if ((positions.get(next) ?? 0) <= at) repeated.add(next);
    }
  }
  return headers.some((it) => reached.has(mergeInstruction(it)?.operands[1] ?? 0) && !repeated.has(it.label));
}

export function analyseCalls(debug: DebugInfo, inlines: (callee: FunctionFacts) => boolean): Map<Id, FunctionFacts> {
  const all = new Map<Id, FunctionFacts>();
  const calls: [FunctionFacts, Id][] = [];
  for (const source of debug.context.module.functions) {
    const isLiftable =
      source.blocks.length > 0 &&
      !hasEndlessContinuation(source) &&
      !source.blocks.some((block) => block.instructions.some((it) => debug.isDeclaration(it)));
    const facts: FunctionFacts = { source, callees: [], isLiftable, calls: 0, size: 0, isInlined: false, state: 'new' };
    all.set(source.definition.result, facts);
    for (const { instructions } of source.blocks)
      for (const it of instructions) {
        if (!debug.isDebug(it)) facts.size++;
        if (it.opcode === op.FunctionCall) calls.push([facts, it.operands[0]]);
      }
  }
  for (const [caller, id] of calls) {
    const callee = all.get(id);
    if (callee && caller.callees.push(callee)) callee.calls++;
  }
  const recursive = new Set<FunctionFacts>();
  const stack = [...all.values()];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    if (top.state === 'new') {
      top.state = 'open';
      for (const callee of top.callees) if (callee.state === 'open') recursive.add(callee);
      for (const callee of top.callees) if (callee.state === 'new') stack.push(callee);
      continue;
    }
    stack.pop();
    if (top.state === 'done') continue;
    top.state = 'done';
    for (const callee of top.callees) if (callee.isInlined) top.size += callee.size;
    const isAllowed = top.isLiftable && !(top.source.definition.operands[0] & enums.FunctionControl.DontInline);
    const fits = top.calls <= 1 || top.size <= repeatedSizeLimit;
    top.isInlined = isAllowed && fits && !recursive.has(top) && inlines(top);
  }
  return all;
}
