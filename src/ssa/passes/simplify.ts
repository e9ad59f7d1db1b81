/**
 * Applies the rewrite rules, drops phis that have one value, and numbers values: an operation or load that a dominating
 * one already computed, or a load of what was just stored, is replaced by it.
 */

import { operations } from '../../core/operations.ts';
import { onlyValue } from '../../core/ranges.ts';
import type { Buffer } from '../../core/types.ts';
import { Builder, rangeOfOperands } from '../builder.ts';
import { ControlFlow } from '../control-flow.ts';
import {
  applyReplacements,
  resolve,
  type Block,
  type Instruction,
  type Phi,
  type SsaFunction,
  type Value,
} from '../ir.ts';

/** For each buffer, a number that changes whenever its contents may have. */
type Memory = Map<Buffer, number>;

export function simplify(fn: SsaFunction): void {
  const flow = new ControlFlow(fn);
  removeRedundantPhis(fn, flow);
  const builder = new Builder(fn, fn.blocks[0]);
  const available = new Map<string, { block: Block; value: Value }[]>();
  const memoryAfter = new Map<Block, Memory>();

  const numbered = (key: string, value: Value, block: Block): Value => {
    const candidates = available.get(key) ?? [];
    const earlier = candidates.findLast((candidate) => flow.dominates(candidate.block, block));
    if (earlier) return earlier.value;
    candidates.push({ block, value });
    available.set(key, candidates);
    return value;
  };

  const visit = (instruction: Instruction, memory: Memory): Value => {
    const { block, type } = instruction;
    const operands = (instruction.operands = instruction.operands.map(resolve));
    const ids = operands.map((operand) => operand.id);
    switch (instruction.kind) {
      case 'operation': {
        builder.location = instruction.location;
        instruction.range = rangeOfOperands(instruction.operation, type, operands);
        const simpler = builder.simplified(instruction.operation, type, operands, instruction.range);
        if (simpler) return simpler;
        if (operations[instruction.operation].commutative) ids.sort((a, b) => a - b);
        return numbered(`${instruction.operation} ${type.name} ${ids.join()}`, instruction, block);
      }
      case 'load': {
        const mask = operands[1].kind === 'constant' ? '' : ids[1];
        if (operands[1].kind === 'constant' && !operands[1].value) return fn.constant(type, 0);
        return numbered(`load ${version(memory, instruction.buffer)} ${ids[0]} ${mask}`, instruction, block);
      }
      case 'store':
        memory.set(instruction.buffer, fn.freshId());
        numbered(`load ${version(memory, instruction.buffer)} ${ids[0]} `, operands[1], block);
        return instruction;
      case 'assert':
        if (operands[0].kind === 'constant') return operands[0].value ? operands[0] : instruction;
        return instruction;
      case 'phi':
      case 'random':
        return instruction;
    }
  };

  const initial: Memory = new Map();
  const version = (memory: Memory, buffer: Buffer): number => {
    if (!initial.has(buffer)) initial.set(buffer, fn.freshId());
    return memory.get(buffer) ?? initial.get(buffer) ?? 0;
  };

  for (const block of flow.order) {
    const memory = memoryBefore(fn, flow, block, memoryAfter);
    const pending = block.instructions;
    block.instructions = [];
    builder.block = block;
    for (const instruction of pending) {
      const value = visit(instruction, memory);
      if (value === instruction) block.instructions.push(instruction);
      else instruction.replacement = value;
    }
    memoryAfter.set(block, memory);
  }
  removeRedundantPhis(fn, flow);
  applyReplacements(fn);
}

function memoryBefore(fn: SsaFunction, flow: ControlFlow, block: Block, after: ReadonlyMap<Block, Memory>): Memory {
  const [first, ...others] = block.predecessors.flatMap((predecessor) => after.get(predecessor) ?? []);
  const memory: Memory = new Map(first);
  for (const other of others) {
    for (const buffer of [...memory.keys(), ...other.keys()]) {
      if (memory.get(buffer) !== other.get(buffer)) memory.set(buffer, fn.freshId());
    }
  }
  for (const inside of flow.loopHeadedBy(block)?.blocks ?? []) {
    for (const instruction of inside.instructions) {
      if (instruction.kind === 'store') memory.set(instruction.buffer, fn.freshId());
    }
  }
  return memory;
}

/** A web of phis into which only one value flows is that value (Braun et al., "Simple and Efficient Construction of SSA"). */
function removeRedundantPhis(fn: SsaFunction, flow: ControlFlow): void {
  const phis = flow.order.flatMap((block) => block.phis).filter((phi) => !phi.replacement);
  const guesses = new Map<Value, Value | undefined>(phis.map((phi) => [phi, undefined]));
  const guess = (value: Value) => (guesses.has(value) ? guesses.get(value) : value);
  const sourceOf = (phi: Phi): Value | undefined => {
    const only = onlyValue(phi.range);
    if (only !== undefined) return fn.constant(phi.type, only);
    const sources = new Set(phi.operands.map((operand) => guess(resolve(operand))));
    sources.delete(undefined);
    sources.delete(phi);
    return sources.size > 1 ? phi : [...sources][0];
  };
  for (let changed = true; changed;) {
    changed = false;
    for (const phi of phis) {
      const before = guesses.get(phi);
      const source = before === phi ? phi : sourceOf(phi);
      if (source === before) continue;
      guesses.set(phi, source);
      changed = true;
    }
  }
  for (const phi of phis) if (guesses.get(phi) !== phi) phi.replacement = guesses.get(phi);
}
