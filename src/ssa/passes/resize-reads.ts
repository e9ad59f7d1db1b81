/** Trades reads of parts for a read of the whole and extracts, and the other way round. */

import { i32, memberCount, pointerTo, typeAt, type Type } from '../../core/types.ts';
import { Aliases, constantIndex } from '../aliases.ts';
import { Builder } from '../builder.ts';
import { rewriteInstructions } from '../debug-records.ts';
import { pruneEdges } from '../edges.ts';
import { applyReplacements, type Instruction, type SsaFunction, type Value } from '../ir.ts';
import { Uses } from '../uses.ts';

/** Puts in place of each read what `expand` builds, unless that gives false. */
function replaceReads(fn: SsaFunction, expand: (builder: Builder, read: Instruction) => boolean): void {
  const builder = new Builder(fn, fn.blocks[0]);
  let hasChanged = false;
  for (const block of fn.blocks) {
    builder.block = block;
    rewriteInstructions(block, (it, list) => {
      block.instructions = list;
      builder.location = it.location;
      if (it.kind === 'read' && it.licences === 0 && expand(builder, it)) hasChanged = true;
      else list.push(it);
    });
  }
  if (hasChanged) applyReplacements(fn);
}

function readPart(builder: Builder, base: Value, indexes: readonly Value[], type: Type): Value {
  const pointer =
    indexes.length > 0
      ? builder.append({ kind: 'access' }, pointerTo(type, base.type.storageClass), [base, ...indexes])
      : base;
  return builder.append({ kind: 'read' }, type, [pointer]);
}

/** Reads the whole vector for a lane of memory that never changes. Value numbering then leaves one read for all lanes. */
export function widenReads(fn: SsaFunction): void {
  const aliases = new Aliases(fn, pruneEdges(fn));
  replaceReads(fn, (builder, read) => {
    const [pointer] = read.operands;
    if (pointer.kind !== 'access' || pointer.licences !== 0 || !aliases.isReadOnly(pointer)) return false;
    const [base, ...indexes] = pointer.operands;
    const last = indexes.pop();
    const lane = last && constantIndex(last);
    const path = indexes.map((index) => constantIndex(index) ?? 0);
    const vector = base.type.pointee && typeAt(base.type.pointee, path);
    if (lane === undefined || !vector || vector.lanes === 1 || typeAt(vector, [lane]) !== read.type) return false;
    read.replacement = builder.extract(readPart(builder, base, indexes, vector), [lane]);
    return true;
  });
}

/**
 * Reads only the members that are extracted: of an array or struct of which less than `share` is used, or with `share` 0
 * wherever one extract is the only use of a read through an access chain, since that saves an instruction.
 */
export function narrowReads(fn: SsaFunction, { share = 0.9 } = {}): void {
  const uses = new Uses(fn, (value) => value.kind === 'read');
  replaceReads(fn, (builder, read) => {
    const [pointer] = read.operands;
    const users = uses.usersOf(read);
    const pathOf = (it: Instruction) => (it.kind === 'aggregate' && it.operation === 'extract' ? it.indexes : []);
    if (users.length === 0 || !uses.areAll(read, (it) => pathOf(it).length > 0)) return false;
    const isChain = pointer.kind === 'access' && pointer.licences === 0;
    const isWorthIt =
      share === 0
        ? users.length === 1 && isChain && uses.countOf(pointer) === 1
        : (read.type.kind === 'array' || read.type.kind === 'struct') &&
          new Set(users.map((it) => pathOf(it)[0])).size < share * memberCount(read.type);
    if (!isWorthIt) return false;
    const [base, ...indexes] = isChain ? pointer.operands : [pointer];
    for (const it of users)
      it.replacement = readPart(builder, base, [...indexes, ...pathOf(it).map((at) => fn.constant(i32, at))], it.type);
    // Debug records may still name it. It goes with the dead code.
    builder.block.instructions.push(read);
    return true;
  });
}
