/**
 * Copy propagation of arrays and structs. A local that is written once, with a copy of memory that never changes, gives way
 * to that memory. Locals that are written once with the same constant become one, which is written at the entry.
 */

import { bool, memberCount, pointerTo, i32, isAggregate, typeAt, type Type } from '../../core/types.ts';
import { Aliases, constantIndex, type Variable } from '../aliases.ts';
import { Builder } from '../builder.ts';
import type { ControlFlow } from '../control-flow.ts';
import { rewriteInstructions } from '../debug-records.ts';
import { pruneEdges } from '../edges.ts';
import {
  applyReplacements,
  duplicate,
  isLiteral,
  makeInstruction,
  type Instruction,
  type SsaFunction,
  type Value,
} from '../ir.ts';
import { Uses, variablesOf } from '../uses.ts';
import { removeDeadCode } from './remove-dead-code.ts';

/** The member at `path` of what `read` gave. */
interface Source {
  readonly read: Instruction;
  readonly path: readonly number[];
}

/** Whether a foreign instruction gives its operand in another layout. */
type IsCopy = (it: Instruction & { kind: 'foreign' }) => boolean;

/** Types nest no deeper than this in a copy that is made member by member. */
const depthLimit = 8;

/** A copy into a type with another layout takes the value apart and puts it together again. */
function sourceOf(value: Value, isCopy: IsCopy, depth = 0): Source | undefined {
  if (value.kind === 'foreign' && depth <= depthLimit && isCopy(value))
    return sourceOf(value.operands[0], isCopy, depth + 1);
  if (value.kind === 'read') return { read: value, path: [] };
  if (value.kind !== 'aggregate' || depth > depthLimit) return undefined;
  const first = value.operands.length > 0 ? sourceOf(value.operands[0], isCopy, depth + 1) : undefined;
  if (!first) return undefined;
  if (value.operation === 'extract') return { read: first.read, path: [...first.path, ...value.indexes] };
  const path = first.path.slice(0, -1);
  const whole = typeAt(first.read.type, path);
  if (value.operation !== 'construct' || !whole || memberCount(whole) !== value.operands.length) return undefined;
  const isInPlace = (operand: Value, at: number) => {
    const source = at === 0 ? first : sourceOf(operand, isCopy, depth + 1);
    return source?.read === first.read && source.path.join() === [...path, at].join();
  };
  return whole.kind === value.type.kind && value.operands.every(isInPlace) ? { read: first.read, path } : undefined;
}

/** The only write of a variable, which writes it whole, and its access chains and reads, each after its pointer. */
interface Accesses {
  readonly write: Instruction;
  readonly others: readonly Instruction[];
}

function accessesOf(variable: Variable, uses: Uses): Accesses | undefined {
  const all = uses.usersOf(variable).slice();
  for (const it of all) if (it.kind === 'access') for (const user of uses.usersOf(it)) all.push(user);
  const [write, ...more] = all.filter((it) => it.kind === 'write');
  if (!write || more.length > 0 || write.operands[0] !== variable) return undefined;
  return { write, others: all.filter((it) => it !== write) };
}

export function propagateCopies(fn: SsaFunction, isCopy: IsCopy = () => false): void {
  const candidates = variablesOf(fn.blocks).filter((it) => isAggregate(it.held));
  if (candidates.length === 0) return;
  const flow = pruneEdges(fn);
  const aliases = new Aliases(fn, flow);
  const uses = new Uses(fn, (value) => value.kind === 'variable' || value.kind === 'access');
  const follows = orderIn(fn, flow);
  const expansions = new Map<Instruction, Instruction[]>();
  const tables = new Map<Value, Variable>();
  for (const variable of candidates) {
    const accesses = aliases.privateVariable(variable) && accessesOf(variable, uses);
    if (!accesses) continue;
    const { write, others } = accesses;
    const [, value] = write.operands;
    if (isLiteral(value)) {
      // A read that came before the write was undefined, so it may as well see the constant.
      const table = tables.get(value);
      variable.replacement = table;
      if (table) table.licences &= variable.licences;
      else tables.set(value, variable);
      expansions.set(write, []);
      continue;
    }
    const source = sourceOf(value, isCopy);
    const [pointer] = source?.read.operands ?? [];
    if (!source || !aliases.isReadOnly(pointer)) continue;
    if (others.every((it) => follows(it, write))) redirectAccesses(fn, variable, accesses, source, expansions);
  }
  if (expansions.size === 0) return;
  for (const block of fn.blocks)
    rewriteInstructions(block, (it, list) => (expansions.get(it) ?? [it]).forEach((part) => list.push(part)));
  const [entry] = fn.blocks;
  const builder = new Builder(fn, entry);
  const rest = entry.instructions.filter((it) => it.kind !== 'variable');
  entry.instructions = variablesOf(fn.blocks);
  for (const [value, variable] of tables) {
    builder.location = variable.location;
    builder.append({ kind: 'write' }, bool, [variable, value]);
  }
  entry.instructions = entry.instructions.concat(rest);
  applyReplacements(fn);
  removeDeadCode(fn);
}

/** Whether every path to one instruction passes another. */
function orderIn(fn: SsaFunction, flow: ControlFlow): (later: Instruction, earlier: Instruction) => boolean {
  const places = new Int32Array(fn.valueCount);
  for (const block of fn.blocks) block.instructions.forEach((it, at) => (places[it.id] = at));
  return (later, earlier) =>
    later.block === earlier.block ? places[later.id] > places[earlier.id] : flow.dominates(earlier.block, later.block);
}

/** Does nothing if some read would then give another type. */
function redirectAccesses(
  fn: SsaFunction,
  variable: Variable,
  { write, others }: Accesses,
  { read, path }: Source,
  expansions: Map<Instruction, Instruction[]>,
): void {
  const pointees = new Map<Value, Type | undefined>([[variable, typeAt(read.type, path)]]);
  for (const it of others) {
    const [base, ...indexes] = it.operands;
    const outer = pointees.get(base);
    const pointee =
      outer &&
      typeAt(
        outer,
        indexes.map((index) => constantIndex(index) ?? 0),
      );
    if (!pointee || (it.kind === 'read' && pointee !== it.type)) return;
    pointees.set(it, pointee);
  }
  const [source] = read.operands;
  const typeOf = (it: Value) => pointerTo(pointees.get(it) ?? variable.held, source.type.storageClass);
  const operands = [source, ...path.map((at) => fn.constant(i32, at))];
  const root = makeInstruction(fn, write.block, write.location, { kind: 'access' }, typeOf(variable), operands);
  expansions.set(write, path.length > 0 ? [root] : []);
  const pointers = new Map<Value, Value>([[variable, path.length > 0 ? root : source]]);
  for (const it of others) {
    it.operands[0] = pointers.get(it.operands[0]) ?? source;
    if (it.kind !== 'access') continue;
    const retyped = duplicate(fn, it.block, it, it.operands, typeOf(it));
    pointers.set(it, (it.replacement = retyped));
    expansions.set(it, [retyped]);
  }
}
