/** Decides which instructions of a function are written, and as what. Those that others cover are left out. */
import {
  hasEffect,
  isInstruction,
  isLiteral,
  type Block,
  type Instruction,
  type SsaFunction,
  type Value,
} from '../../ssa/ir.ts';
import { IdMap } from '../../ssa/tables.ts';
import { Uses } from '../../ssa/uses.ts';
import { enums, op } from '../format/grammar.ts';
import type { Context } from './context.ts';
import { originOf } from './origin.ts';
import { Selector, type Choice } from './selection.ts';

export interface Plan {
  /** Of each instruction that is written. */
  readonly choices: IdMap<Value, Choice>;
  /** What a block branches on, with its successors exchanged, in place of its condition. */
  readonly negations: ReadonlyMap<Block, Value>;
  /**
   * The images and samplers that each block makes for itself, since only the block that makes one may use it. With each, whether
   * its own block is among those.
   */
  readonly repeated: ReadonlyMap<Value, boolean>;
}

/** It gives an image or a sampler, and would give the same one anywhere. */
function isRepeatable(context: Context, it: Instruction, { code, operands: [first] }: Choice): boolean {
  if (code === op.SampledImage) return true;
  if (!context.types.isImage(it.type) || context.sharesImages || typeof first !== 'object') return false;
  if (code === op.Load) return first.type.storageClass === 'UniformConstant' && !hasEffect(it);
  return code === op.Image || code === op.CopyObject;
}

/** By variable, the write that can be its initializer: the first use in the entry block, or the only write of all. */
function findInitializers(context: Context, fn: SsaFunction, shrinks: boolean): Map<Value, Instruction> {
  const found = new Map<Value, Instruction>();
  const [entry] = fn.blocks;
  if (!entry.instructions.some((it) => it.kind === 'variable')) return found;
  const isGlobal = (value: Value) =>
    isLiteral(value) ? value.kind !== 'undef' : value.kind === 'parameter' && value.id < context.symbols.size;
  const touched = new Set<Value>();
  const visit = (it: Instruction, isFirstRun: boolean) => {
    const [target, value] = it.operands;
    const initializes = it.kind === 'write' && target.kind === 'variable' && !touched.has(target) && isGlobal(value);
    if (initializes && isFirstRun && (shrinks || originOf(it)?.code === op.Variable)) found.set(target, it);
    for (const operand of it.operands) if (operand.kind === 'variable') touched.add(operand);
  };
  for (const it of entry.instructions) visit(it, true);
  if (shrinks) for (const write of onlyWrites(fn)) if (isGlobal(write.operands[1])) found.set(write.operands[0], write);
  return found;
}

/** The writes of whole variables that nothing else changes. Before such a write the variable is undefined. */
function onlyWrites(fn: SsaFunction): Instruction[] {
  const changes = new Map<Value, Instruction | undefined>();
  const roots = new Map<Value, Value>();
  const rootOf = (value: Value) => (value.kind === 'variable' ? value : value.kind === 'access' && roots.get(value));
  const escape = (value: Value) => {
    const root = rootOf(value);
    if (root) changes.set(root, undefined);
  };
  for (const block of fn.blocks) {
    for (const it of block.instructions) {
      const [first] = it.operands;
      const root = it.kind === 'access' && rootOf(first);
      if (root) roots.set(it, root);
      else if (it.kind === 'write' && first.kind === 'variable' && !changes.has(first)) {
        changes.set(first, it);
        escape(it.operands[1]);
      } else if (it.kind !== 'read') it.operands.forEach(escape);
    }
  }
  for (const block of fn.blocks) for (const { operands } of [...block.phis, block]) operands.forEach(escape);
  return [...changes.values()].filter((write) => write !== undefined);
}

const enum Need {
  here = 1,
  elsewhere = 2,
  byPhi = 4,
}

/** Users are chosen for before what they use, so that it is known by then whether anything still needs it. */
export function planFunction(context: Context, fn: SsaFunction, order: readonly Block[], shrinks: boolean): Plan {
  const uses = new Uses(fn);
  const selector = new Selector(context, fn, uses, shrinks);
  const initializers = findInitializers(context, fn, shrinks);
  const choices = new IdMap<Value, Choice>(fn.valueCount);
  const negations = new Map<Block, Value>();
  const repeated = new Map<Value, boolean>();
  const needs = new Uint8Array(fn.valueCount);
  /** Without a block, the user is written in other blocks than its own. */
  const need = (operands: Choice['operands'], block?: Block) => {
    for (const it of operands)
      if (typeof it !== 'number' && isInstruction(it)) needs[it.id] |= it.block === block ? Need.here : Need.elsewhere;
  };
  for (const block of fn.blocks)
    for (const phi of block.phis) {
      choices.set(phi, selector.choose(phi));
      for (const it of phi.operands) if (isInstruction(it)) needs[it.id] |= Need.byPhi;
    }
  for (const block of order.toReversed()) {
    if (block.predecessors.length === 0 && block !== fn.blocks[0]) continue;
    const { instructions, operands } = block;
    const negated = block.successors.length === 2 && !block.cases ? selector.negated(operands[0]) : undefined;
    if (negated) negations.set(block, negated);
    need(negated ? [negated] : operands, block);
    for (let at = instructions.length - 1; at >= 0; at--) {
      const it = instructions[at];
      const initializer = initializers.get(it.kind === 'write' ? it.operands[0] : it);
      if (it.kind === 'variable' && initializer)
        choices.set(it, { code: op.Variable, operands: [enums.StorageClass.Function, initializer.operands[1]] });
      else if (it !== initializer && (needs[it.id] || uses.countOf(it) === 0 || !isCoverable(it))) {
        const choice = selector.choose(it, instructions[at - 1]);
        choices.set(it, choice);
        const isInPlace = needs[it.id] !== Need.elsewhere;
        const repeats = !(needs[it.id] & Need.byPhi) && isRepeatable(context, it, choice);
        if (repeats) repeated.set(it, isInPlace);
        need(choice.operands, isInPlace || !repeats ? block : undefined);
      }
    }
  }
  return { choices, negations, repeated };
}

const isCoverable = ({ kind }: Instruction) => kind === 'operation' || kind === 'aggregate' || kind === 'read';
