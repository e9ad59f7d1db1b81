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

/** An endless loop in a continue construct leads to the back edge only through its merge block, which SSA would drop. */
function hasEndlessContinuation({ blocks }: SpirvFunction): boolean {
  const loops = blocks.flatMap((block) => {
    const merge = mergeInstruction(block);
    return merge?.opcode === op.LoopMerge
      ? { header: block.label, exit: merge.operands[0], next: merge.operands[1] }
      : [];
  });
  if (loops.length < 2) return false;
  const targets = new Map(blocks.map((block) => [block.label, successors(block)]));
  const flood = (found: Set<Id>, start: Id, stops: readonly Id[]) => {
    const pending = [start];
    for (const label of pending) {
      if (found.has(label) || stops.includes(label)) continue;
      found.add(label);
      for (const next of targets.get(label) ?? []) pending.push(next);
    }
    return found;
  };
  const reached = flood(new Set(), blocks[0].label, []);
  const continuing = new Set<Id>();
  for (const { header, exit, next } of loops) if (reached.has(next)) flood(continuing, next, [header, exit]);
  return loops.some(({ header, exit }) => continuing.has(header) && !reached.has(exit));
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
