/**
 * Finds which lanes of each vector, and which members of each small aggregate, anything uses. An insert or shuffle that
 * changes none of those goes, and an operand that supplies none becomes undefined.
 */

import { undefinedLane } from '../../core/aggregates.ts';
import { memberCount, type Type } from '../../core/types.ts';
import { isDivision } from '../aliases.ts';
import { forgetRecordsOf } from '../debug-records.ts';
import { applyReplacements, hasEffect, isInstruction, type Instruction, type SsaFunction, type Value } from '../ir.ts';
import { removeDeadCode } from './remove-dead-code.ts';

/** A set of members is a bit for each. A type with more, or with none, is used whole or not at all. */
const memberLimit = 30;
const all = -1;

const isTracked = (type: Type) => memberCount(type) > 0 && memberCount(type) <= memberLimit;

/** What an instruction needs of one operand, to give the members `used` of its own value, which are some. */
function neededOf(it: Instruction, at: number, used: number): number {
  const { type } = it.operands[at];
  if (it.kind === 'phi') return used;
  if (it.kind === 'operation') return it.type.lanes > 1 && !isDivision(it) ? used : all;
  if (it.kind !== 'aggregate') return all;
  const { operation, operands, indexes } = it;
  if (operation === 'extract') return isTracked(type) ? 1 << indexes[0] : all;
  if (!isTracked(it.type)) return all;
  if (operation === 'vectorTimesScalar') return at === 0 ? used : all;
  if (operation === 'insert') {
    const member = 1 << indexes[0];
    if (at === 1) return used & member ? all : 0;
    return indexes.length === 1 ? used & ~member : used;
  }
  if (operation === 'construct' && it.type.lanes === 1) return used & (1 << at) ? all : 0;
  if (operation !== 'construct' && operation !== 'shuffle') return all;
  let first = 0;
  for (let before = 0; before < at; before++) first += operands[before].type.lanes;
  let needed = 0;
  for (let lane = 0; lane < it.type.lanes; lane++) {
    const from = (operation === 'shuffle' ? indexes[lane] : lane) - first;
    if (used & (1 << lane) && from >= 0 && from < type.lanes) needed |= 1 << from;
  }
  return needed;
}

/** By id. */
function findUsedMembers(fn: SsaFunction): Int32Array {
  const used = new Int32Array(fn.valueCount);
  const pending: Instruction[] = [];
  const use = (value: Value, members: number) => {
    if (members === 0 || !isInstruction(value)) return;
    const after = used[value.id] | (isTracked(value.type) ? members & (2 ** memberCount(value.type) - 1) : all);
    if (after === used[value.id]) return;
    used[value.id] = after;
    pending.push(value);
  };
  for (const block of fn.blocks) {
    for (const operand of block.operands) use(operand, all);
    for (const it of block.instructions) if (hasEffect(it)) use(it, all);
  }
  for (let it = pending.pop(); it; it = pending.pop())
    for (let at = 0; at < it.operands.length; at++) use(it.operands[at], neededOf(it, at, used[it.id]));
  return used;
}

/** An operand that has all the used members of the instruction's value, in their places. */
function passedOn(it: Instruction & { kind: 'aggregate' }, used: number): Value | undefined {
  const { operation, type, operands, indexes } = it;
  if (operation === 'insert') return used & (1 << indexes[0]) ? undefined : operands[0];
  const isUsed = (lane: number) => (used & (1 << lane)) !== 0;
  if (operation === 'shuffle') {
    const copies = (first: number) =>
      indexes.every((from, lane) => !isUsed(lane) || from === undefinedLane || from === first + lane);
    return operands.find((operand, at) => operand.type === type && copies(at * operands[0].type.lanes));
  }
  if (operation !== 'construct' || operands.length !== memberCount(type)) return undefined;
  const wholes = operands.flatMap((part, at) => {
    const isInPlace = part.kind === 'aggregate' && part.operation === 'extract' && part.indexes.join() === `${at}`;
    return isUsed(at) ? [isInPlace ? part.operands[0] : undefined] : [];
  });
  return wholes.every((whole) => whole === wholes[0] && whole?.type === type) ? wholes[0] : undefined;
}

export function removeDeadLanes(fn: SsaFunction): void {
  const used = findUsedMembers(fn);
  const partial = new Set<Value>();
  let hasChanged = false;
  for (const block of fn.blocks) {
    for (const it of [...block.phis, ...block.instructions]) {
      const members = used[it.id];
      if (members === 0 || !isTracked(it.type)) continue;
      if (members !== 2 ** memberCount(it.type) - 1) partial.add(it);
      if (it.kind !== 'aggregate') continue;
      it.replacement = passedOn(it, members);
      hasChanged ||= it.replacement !== undefined;
      it.operands.forEach((operand, at) => {
        if (!isInstruction(operand) || used[operand.id] !== 0) return;
        it.operands[at] = fn.undef(operand.type);
        hasChanged = true;
      });
    }
  }
  if (!hasChanged) return;
  // Their other members may now be anything.
  forgetRecordsOf(fn, partial);
  applyReplacements(fn);
  removeDeadCode(fn);
}
