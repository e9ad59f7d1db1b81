/** The flags that work within functions. Each is a few shared passes, run between lifting and lowering. */
import { c0, computed, patterns, rule, ruleSet, x, type Match, type RuleSet } from '../core/rewriting.ts';
import type { SsaFunction } from '../ssa/ir.ts';
import { optimizeStructured, type Goal } from '../ssa/optimize.ts';
import { bypassEmptyBlocks } from '../ssa/passes/bypass-empty-blocks.ts';
import { combineAccesses } from '../ssa/passes/combine-accesses.ts';
import { constructSsa } from '../ssa/passes/construct-ssa.ts';
import { convertAccessChains } from '../ssa/passes/convert-access-chains.ts';
import { convertIfs } from '../ssa/passes/convert-ifs.ts';
import { hoistInvariants } from '../ssa/passes/hoist-invariants.ts';
import { inlineCalls } from '../ssa/passes/inline-calls.ts';
import { mergeReturns } from '../ssa/passes/merge-returns.ts';
import { peelLoops } from '../ssa/passes/peel-loops.ts';
import { propagateConstants } from '../ssa/passes/propagate-constants.ts';
import { propagateCopies } from '../ssa/passes/propagate-copies.ts';
import { removeDeadBranches } from '../ssa/passes/remove-dead-branches.ts';
import { removeDeadCode } from '../ssa/passes/remove-dead-code.ts';
import { removeDeadLanes } from '../ssa/passes/remove-dead-lanes.ts';
import { narrowReads } from '../ssa/passes/resize-reads.ts';
import { simplifyControlFlow } from '../ssa/passes/simplify-control-flow.ts';
import { simplify } from '../ssa/passes/simplify.ts';
import { splitAggregates } from '../ssa/passes/split-aggregates.ts';
import { unrollLoops } from '../ssa/passes/unroll-loops.ts';
import { unswitchLoops } from '../ssa/passes/unswitch-loops.ts';
import { canJoin } from '../ssa/structure.ts';
import { variablesOf } from '../ssa/uses.ts';
import { op } from './format/grammar.ts';
import type { FunctionFacts } from './lift/call-graph.ts';
import type { Context } from './lift/context.ts';
import { simplifyForeign } from './lift/fold.ts';
import { joinConstructs } from './lift/join-constructs.ts';
import { regroup } from './lift/regroup.ts';
import { transformFunctions, type Transform } from './lift/transform.ts';
import { voidType } from './lift/types.ts';
import { SpirvError, type ModulePass } from './module.ts';

type Pass = (fn: SsaFunction, context: Context) => unknown;
type SharedPass = (fn: SsaFunction) => unknown;

const transforming =
  (transform: Transform): ModulePass =>
  (module, options) =>
    transformFunctions(module, options, transform);

const inTurn =
  (...passes: SharedPass[]): Pass =>
  (fn) =>
    passes.forEach((pass) => pass(fn));

const running = (...passes: SharedPass[]) => transforming({ run: inTurn(...passes) });
const rewritingBy = (rules: RuleSet) => transforming({ run: inTurn(simplify), rules });
const inlining = (inlines: Transform['inlines']) =>
  transforming({ inlines, run: (fn) => inlineCalls(fn, { sizeLimit: Infinity, growth: Infinity }) });

/** It takes or gives an image, a sampler or the like, or what holds or points at one. */
function passesOpaque({ source: { definition, header } }: FunctionFacts, context: Context): boolean {
  const fn = context.newFunction();
  return [definition, ...header.filter((it) => it.opcode === op.FunctionParameter)]
    .map((it) => context.types.of(it.type))
    .some((type) => type !== voidType && !canJoin(fn, type.pointee ?? type));
}

const exponentOf = (m: Match) => Math.log2(m.value(c0));
const shiftRules = ruleSet([
  rule(
    patterns.mul(x, c0),
    patterns.shl(x, computed(exponentOf)),
    (m) => m.value(c0) > 1 && 2 ** Math.round(exponentOf(m)) === m.value(c0),
  ),
]);

function numberIn(flag: string, text: string, what: string, isValid: (value: number) => boolean): number {
  if (/^\d*\.?\d+$/.test(text) && isValid(Number(text))) return Number(text);
  throw new SpirvError(`${flag} needs ${what} after an equals sign`);
}

const simplifyAll: Pass = (fn, context) => {
  simplify(fn);
  for (let round = 0; round < foreignRounds && simplifyForeign(fn, context); round++) simplify(fn);
};

const propagateAll: Pass = (fn, context) => {
  propagateConstants(fn);
  for (let round = 0; round < foreignRounds && simplifyForeign(fn, context); round++) propagateConstants(fn);
};

const propagateAllCopies: Pass = (fn, context) =>
  propagateCopies(fn, (it) => context.templateOf(it).code === op.CopyLogical);

/** How often the shared passes run again because a foreign instruction folded. */
const foreignRounds = 4;

/** Each run takes the innermost loops, and so one level of a nest. */
function unrollMarkedLoops(fn: SsaFunction): void {
  for (let level = 0; level < 4 && unrollLoops(fn, { only: 'asked' }); level++) simplifyControlFlow(fn);
}

const plainFlags: [string[], ModulePass][] = [
  [['ccp'], transforming({ run: propagateAll })],
  [['simplify-instructions', 'eliminate-insert-extract'], transforming({ run: simplifyAll })],
  [
    ['ssa-rewrite', 'eliminate-local-multi-store', 'eliminate-local-single-store', 'eliminate-local-single-block'],
    running(constructSsa),
  ],
  [['eliminate-dead-branches', 'merge-blocks'], running(simplifyControlFlow)],
  [['cfg-cleanup'], running(simplifyControlFlow, bypassEmptyBlocks)],
  [
    ['eliminate-dead-code-aggressive'],
    running((fn) => removeDeadBranches(fn, { loopsEnd: true }), simplifyControlFlow),
  ],
  [['vector-dce', 'eliminate-dead-inserts'], running(removeDeadLanes, removeDeadCode)],
  [['convert-local-access-chains'], running(convertAccessChains, removeDeadCode)],
  [['combine-access-chains'], running(combineAccesses, removeDeadCode)],
  [['copy-propagate-arrays'], transforming({ run: propagateAllCopies })],
  [['redundancy-elimination', 'local-redundancy-elimination'], rewritingBy(ruleSet([]))],
  [['strength-reduction'], rewritingBy(shiftRules)],
  [['merge-return'], running(mergeReturns)],
  [['if-conversion'], running(convertIfs)],
  [['inline-entry-points-exhaustive'], inlining(() => true)],
  [['inline-entry-points-opaque'], inlining(passesOpaque)],
  [['loop-invariant-code-motion'], running(hoistInvariants)],
  [['loop-unroll'], running(unrollMarkedLoops)],
  [['loop-unswitch'], running(unswitchLoops)],
  [['loop-peeling'], running(peelLoops)],
];

function scalarReplacement(argument = '100'): ModulePass {
  const limit = numberIn('--scalar-replacement', argument, 'a whole number of members, or 0 for any', Number.isInteger);
  return running((fn) => splitAggregates(fn, { memberLimit: limit || 0x10000 }));
}

function reduceLoadSize(argument = '0.9'): ModulePass {
  const share = numberIn(
    '--reduce-load-size',
    argument,
    'the share of members below which to split a load',
    () => true,
  );
  return running((fn) => narrowReads(fn, { share }), removeDeadCode);
}

function unrollPartially(argument = ''): ModulePass {
  const factor = numberIn(
    '--loop-unroll-partial',
    argument,
    'a factor from 1 up',
    (it) => Number.isInteger(it) && it > 0,
  );
  return running((fn) => unrollLoops(fn, { factor, tripLimit: 0 }));
}

/** By flag, with its dashes. A wrong argument throws a `SpirvError`. */
export const functionFlags = new Map<string, (argument: string | undefined) => ModulePass>([
  ...plainFlags.flatMap(([names, pass]) => names.map((name) => [`--${name}`, () => pass] as const)),
  ['--scalar-replacement', scalarReplacement],
  ['--reduce-load-size', reduceLoadSize],
  ['--loop-unroll-partial', unrollPartially],
]);

/** Lifts each entry point and export once, with all that it calls, optimizes it and lowers it. */
export function optimizeFunctions(goal: Goal): ModulePass {
  const finds = (fn: SsaFunction, context: Context) => {
    const [hasFolded, locals] = [simplifyForeign(fn, context), variablesOf(fn.blocks).length];
    propagateAllCopies(fn, context);
    return hasFolded || variablesOf(fn.blocks).length < locals;
  };
  const run: Pass = (fn, context) => {
    optimizeStructured(fn, goal);
    for (let round = 0; round < foreignRounds && finds(fn, context); round++) optimizeStructured(fn, goal);
    if (goal === 'legalize') return;
    for (let round = 0; round < foreignRounds && regroup(fn, context.reordersFloats); round++) {
      simplify(fn);
      removeDeadCode(fn);
    }
    joinConstructs(fn);
    removeDeadCode(fn);
  };
  return transforming({ run, inlines: () => true, shrinks: true });
}
