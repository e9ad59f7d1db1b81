/** SPIR-V builds a vector from shorter vectors too, which saves extracting their lanes. */
import { scalarOf, withLanes } from '../../core/types.ts';
import { Builder } from '../../ssa/builder.ts';
import { rewriteInstructions } from '../../ssa/debug-records.ts';
import type { Instruction, SsaFunction, Value } from '../../ssa/ir.ts';
import { Uses } from '../../ssa/uses.ts';

type Lane = Instruction & { kind: 'aggregate' };

const isLane = (value: Value | undefined): value is Lane =>
  value?.kind === 'aggregate' && value.operation === 'extract' && value.operands[0].type.lanes > 1;

/** The extracts from `start` on that take lanes from one vector. */
function lanesFrom(operands: readonly Value[], start: number): Lane[] {
  const lanes: Lane[] = [];
  for (const next of operands.slice(start)) {
    if (!isLane(next) || next.operands[0] !== (lanes.at(0) ?? next).operands[0]) break;
    lanes.push(next);
  }
  return lanes;
}

/** Gives a construct a vector in place of its lanes. The rules undo that, so it comes last, and leaves dead extracts. */
export function joinConstructs(fn: SsaFunction): void {
  const isCandidate = (it: Instruction) =>
    it.kind === 'aggregate' && it.operation === 'construct' && it.type.lanes > 2 && it.operands.some(isLane);
  const blocks = fn.blocks.filter((block) => block.instructions.some(isCandidate));
  if (blocks.length === 0) return;
  const uses = new Uses(fn);
  const builder = new Builder(fn, fn.blocks[0]);
  const vectorOf = (lanes: readonly Lane[], construct: Instruction): Value | undefined => {
    if (lanes.length < 2 || lanes.length > 4 || lanes.length === construct.type.lanes) return undefined;
    const [[source], indexes] = [lanes[0].operands, lanes.map((lane) => lane.indexes[0])];
    if (indexes.length === source.type.lanes && indexes.every((lane, at) => lane === at)) return source;
    if (lanes.filter((lane) => uses.countOf(lane) === 1).length < 2) return undefined;
    const type = withLanes(scalarOf(source.type), lanes.length);
    const action = { kind: 'aggregate', operation: 'shuffle', indexes } as const;
    return builder.append(action, type, [source, source], undefined, construct.licences);
  };
  for (const block of blocks) {
    builder.block = block;
    rewriteInstructions(block, (it, list) => {
      block.instructions = list;
      builder.location = it.location;
      for (let at = isCandidate(it) ? 0 : Infinity; at < it.operands.length; at++) {
        const lanes = lanesFrom(it.operands, at);
        const vector = vectorOf(lanes, it);
        if (vector) it.operands = it.operands.toSpliced(at, lanes.length, vector);
      }
      list.push(it);
    });
  }
}
