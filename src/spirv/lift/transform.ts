/** Runs a pass on the SSA form of a module's functions: lifts each, with the callees to inline, and lowers it again. */
import type { RuleSet } from '../../core/rewriting.ts';
import type { SsaFunction } from '../../ssa/ir.ts';
import { op } from '../format/grammar.ts';
import type { BasicBlock, Id, Module, PassOptions, SpirvFunction } from '../module.ts';
import { analyseCalls, type FunctionFacts } from './call-graph.ts';
import { Context } from './context.ts';
import { DebugInfo } from './debug-info.ts';
import { liftFunction, type Lifted } from './lift.ts';
import { lowerFunction } from './lower.ts';
import type { CallSite, Place } from './origin.ts';

export interface Transform {
  readonly run: (fn: SsaFunction, context: Context) => void;
  /**
   * Which callees `run` may inline. Calls of others are foreign. With it, only the functions are rewritten that entry
   * points and exports still need afterwards.
   */
  readonly inlines?: (callee: FunctionFacts, context: Context) => boolean;
  /** In place of the usual rewrite rules. */
  readonly rules?: RuleSet;
  /** Lowering may write one instruction for several. */
  readonly shrinks?: boolean;
}

const calleesOf = ({ instructions }: BasicBlock): Id[] =>
  instructions.flatMap(({ opcode, operands }) => (opcode === op.FunctionCall ? operands[0] : []));

/** A callee is lifted once, unless its scopes have to tell one call of it from another. */
function liftWithCallees(
  debug: DebugInfo,
  root: SpirvFunction,
  all: ReadonlyMap<Id, FunctionFacts>,
  shared: Map<Id, SsaFunction>,
  rules?: RuleSet,
): Lifted {
  const pending: [SpirvFunction, SsaFunction, CallSite | undefined][] = [];
  const calleeOf = (id: Id, place: Place): SsaFunction | undefined => {
    const facts = all.get(id);
    if (!facts?.isInlined) return undefined;
    const site = place.scope || place.site ? { place, chains: new Map<Id, Id>() } : undefined;
    let fn = site ? undefined : shared.get(id);
    if (fn) return fn;
    fn = debug.context.newFunction();
    if (!site) shared.set(id, fn);
    pending.push([facts.source, fn, site]);
    return fn;
  };
  const lifted = liftFunction(debug, root, debug.context.newFunction(rules), { calleeOf });
  for (const [source, fn, site] of pending) liftFunction(debug, source, fn, { calleeOf, site, isCallee: true });
  return lifted;
}

export function transformFunctions(
  module: Module,
  options: PassOptions,
  { run, inlines, rules, shrinks = false }: Transform,
): void {
  const context = new Context(module, options);
  const debug = new DebugInfo(context);
  const { annotations } = context;
  const all = analyseCalls(debug, (callee) => inlines?.(callee, context) ?? false);
  const entries = new Set(module.entryPoints.map(({ operands }) => operands[1]));
  const isRoot = (id: Id) => !inlines || entries.has(id) || annotations.isExported(id);
  const needed = new Set([...all.values()].filter(({ source }) => isRoot(source.definition.result)));
  const shared = new Map<Id, SsaFunction>();
  const bodies = new Map<SpirvFunction, BasicBlock[]>();
  for (const { source, isLiftable } of needed) {
    if (isLiftable) {
      const lifted = liftWithCallees(debug, source, all, shared, rules);
      run(lifted.fn, context);
      bodies.set(source, lowerFunction(debug, lifted, shrinks));
    }
    for (const id of needed.size < all.size ? (bodies.get(source) ?? source.blocks).flatMap(calleesOf) : []) {
      const callee = all.get(id);
      if (callee) needed.add(callee);
    }
  }
  for (const [source, blocks] of bodies) {
    for (const { label, instructions } of source.blocks) {
      annotations.retire(label);
      for (const { result } of instructions) if (result) annotations.retire(result);
    }
    source.blocks = blocks;
  }
  annotations.finish();
}
