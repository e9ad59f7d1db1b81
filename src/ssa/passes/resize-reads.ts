/** Trades accesses of parts for an access of the whole, with extracts and inserts, and the other way round. */

import { bool, i32, memberCount, pointerTo, typeAt, type Type } from '../../core/types.ts';
import { Aliases, chainOf, constantIndex } from '../aliases.ts';
import { Builder } from '../builder.ts';
import { rewriteInstructions } from '../debug-records.ts';
import { pruneEdges } from '../edges.ts';
import { applyReplacements, hasEffect, type Instruction, type SsaFunction, type Value } from '../ir.ts';
import { Uses } from '../uses.ts';

/** Puts in place of each read and write what `expand` builds, unless that gives false. */
function replaceAccesses(fn: SsaFunction, expand: (builder: Builder, access: Instruction) => boolean): void {
  const builder = new Builder(fn, fn.blocks[0]);
  let hasChanged = false;
  for (const block of fn.blocks) {
    builder.block = block;
    rewriteInstructions(block, (it, list) => {
      block.instructions = list;
      builder.location = it.location;
      if ((it.kind === 'read' || it.kind === 'write') && expand(builder, it)) hasChanged = true;
      else list.push(it);
    });
  }
  if (hasChanged) applyReplacements(fn);
}

function pointInto(builder: Builder, base: Value, indexes: readonly Value[], type: Type): Value {
  if (indexes.length === 0) return base;
  return builder.append({ kind: 'access' }, pointerTo(type, base.type.storageClass), [base, ...indexes]);
}

/** The chain that leads to a member of what the pointer points at. */
function pointAtMember(builder: Builder, pointer: Value, path: readonly number[], type: Type): Value {
  const [base, ...indexes] = pointer.kind === 'access' ? pointer.operands : [pointer];
  return pointInto(builder, base, [...indexes, ...path.map((at) => builder.fn.constant(i32, at))], type);
}

/**
 * Accesses the whole vector for a lane of memory that no other invocation changes. Value numbering then leaves one read
 * for all lanes, and `removeDeadStores` one write.
 */
export function widenAccesses(fn: SsaFunction): void {
  const aliases = new Aliases(fn, pruneEdges(fn));
  const isOwn = (root: Value) => root.kind === 'variable' || (root.kind === 'parameter' && root.memory === 'own');
  replaceAccesses(fn, (builder, it) => {
    const [pointer, stored] = it.operands;
    if (pointer.kind !== 'access' || !(aliases.isReadOnly(pointer) || isOwn(chainOf(pointer).base))) return false;
    const [base, ...indexes] = pointer.operands;
    const last = indexes.pop();
    const lane = last && constantIndex(last);
    const path = indexes.map((index) => constantIndex(index) ?? 0);
    const vector = base.type.pointee && typeAt(base.type.pointee, path);
    if (lane === undefined || !vector || vector.lanes === 1) return false;
    if (typeAt(vector, [lane]) !== (stored ?? it).type) return false;
    const address = pointInto(builder, base, indexes, vector);
    const whole = builder.append({ kind: 'read' }, vector, [address], undefined, it.licences);
    if (it.kind === 'read') it.replacement = builder.extract(whole, [lane]);
    else builder.append({ kind: 'write' }, bool, [address, builder.insert(whole, stored, [lane])]);
    return true;
  });
}

/** Writes only the member that changes, where the whole was read just for that, and nothing was written in between. */
export function narrowWrites(fn: SsaFunction): void {
  const uses = new Uses(fn);
  replaceAccesses(fn, (builder, { kind, operands: [pointer, value] }) => {
    if (kind !== 'write' || value.kind !== 'aggregate' || uses.countOf(value) !== 1) return false;
    const whole = value.operands.find((it) => it.kind === 'read' && it.operands[0] === pointer);
    if (!whole) return false;
    const latest = builder.block.instructions.slice(-searchLimit).findLast((it) => it === whole || hasEffect(it));
    const change = latest === whole && uses.countOf(whole) === 1 && changeOf(builder, value, whole);
    if (!change) return false;
    const { path, part } = change;
    builder.append({ kind: 'write' }, bool, [pointAtMember(builder, pointer, path, part.type), part]);
    return true;
  });
}

/** The one member in which an insert or a shuffle differs from its operand `whole`, and what it has there. */
function changeOf(
  builder: Builder,
  { operation, type, operands, indexes }: Instruction & { kind: 'aggregate' },
  whole: Value,
): { path: readonly number[]; part: Value } | undefined {
  const [first, second] = operands;
  if (operation === 'insert') return first === whole ? { path: indexes, part: second } : undefined;
  if (operation !== 'shuffle' || whole.type !== type) return undefined;
  const [other, own, start] = first === whole ? [second, 0, type.lanes] : [first, first.type.lanes, 0];
  const path = indexes.flatMap((lane, at) => (lane === own + at ? [] : at));
  const lane = indexes[path[0]] - start;
  if (path.length !== 1 || lane < 0 || lane >= other.type.lanes) return undefined;
  return { path, part: builder.extract(other, [lane]) };
}

/** How far back the read may be. */
const searchLimit = 32;

const pathOf = (it: Instruction) => (it.kind === 'aggregate' && it.operation === 'extract' ? it.indexes : []);

/**
 * Reads only the members that are extracted: of an array or struct of which less than `share` is used, or with `share` 0
 * wherever one extract is the only use of a read through an access chain, since that saves an instruction.
 */
export function narrowReads(fn: SsaFunction, { share = 0.9 } = {}): void {
  const uses = new Uses(fn, (value) => value.kind === 'read');
  replaceAccesses(fn, (builder, read) => {
    const [pointer] = read.operands;
    const users = uses.usersOf(read);
    if (users.length === 0 || !uses.areAll(read, (it) => pathOf(it).length > 0)) return false;
    const isWorthIt =
      share === 0
        ? users.length === 1 && pointer.kind === 'access' && uses.countOf(pointer) === 1
        : (read.type.kind === 'array' || read.type.kind === 'struct') &&
          new Set(users.map((it) => pathOf(it)[0])).size < share * memberCount(read.type);
    if (!isWorthIt) return false;
    for (const it of users) {
      const address = pointAtMember(builder, pointer, pathOf(it), it.type);
      it.replacement = builder.append({ kind: 'read' }, it.type, [address], undefined, it.licences);
    }
    // Debug records may still name it. It goes with the dead code.
    builder.block.instructions.push(read);
    return true;
  });
}
