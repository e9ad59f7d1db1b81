/** Front ends take vectors apart to store or extend them. These two passes handle the lanes together again. */
import { pointerTo, scalarOf, typeAt, withLanes, type Type } from '../../core/types.ts';
import { Aliases, constantIndex, includesRegion } from '../../ssa/aliases.ts';
import { Builder } from '../../ssa/builder.ts';
import { rewriteInstructions } from '../../ssa/debug-records.ts';
import { pruneEdges } from '../../ssa/edges.ts';
import { retainInstructions, type Instruction, type SsaFunction, type Value } from '../../ssa/ir.ts';
import { Uses } from '../../ssa/uses.ts';

/** What a write changes of a vector: one lane, or without `lane` all of it. */
interface Target {
  /** The vector's access chain, from its base on. */
  readonly chain: readonly Value[];
  readonly type: Type;
  readonly lane?: number;
}

function targetOf({ operands: [pointer, value] }: Instruction): Target | undefined {
  if (pointer.kind === 'access' && pointer.licences !== 0) return undefined;
  const chain = pointer.kind === 'access' ? pointer.operands : [pointer];
  if (value.type.lanes > 1) return { chain, type: value.type };
  const { pointee } = chain[0].type;
  const path = chain.slice(1, -1).map((index) => constantIndex(index) ?? 0);
  const [type, lane] = [pointee && typeAt(pointee, path), constantIndex(chain[chain.length - 1])];
  const isLane = type && type.lanes > 1 && lane !== undefined && typeAt(type, [lane]) === value.type;
  return isLane ? { chain: chain.slice(0, -1), type, lane } : undefined;
}

/** Writes to one vector, with no other access to their region between them. */
interface Run {
  readonly chain: readonly Value[];
  writes: Instruction[];
  whole?: Value;
  lanes: Value[];
}

const isSameChain = (a: readonly Value[], b: readonly Value[]) =>
  a.length === b.length && a.every((it, at) => it === b[at]);

/** Makes one write of those in a block that together set every lane of a vector. Tells whether there were any. */
export function joinLaneWrites(fn: SsaFunction): boolean {
  const writesLane = (it: Instruction) => it.kind === 'write' && targetOf(it)?.lane !== undefined;
  const blocks = fn.blocks.filter((block) => block.instructions.some(writesLane));
  if (blocks.length === 0) return false;
  const aliases = new Aliases(fn, pruneEdges(fn));
  const builder = new Builder(fn, fn.blocks[0]);
  const joined = new Set<Instruction>();
  const runs = new Map<number, Run>();
  const extend = (write: Instruction, { chain, type, lane }: Target): void => {
    const [region, value] = [aliases.regionOf(write), write.operands[1]];
    let run = runs.get(region);
    if (!run || lane === undefined || !isSameChain(run.chain, chain))
      runs.set(region, (run = { chain, writes: [], lanes: [], whole: lane === undefined ? value : undefined }));
    run.writes.push(write);
    if (lane === undefined) return;
    run.lanes[lane] = value;
    if (!run.whole && Object.keys(run.lanes).length < type.lanes) return;
    builder.location = write.location;
    run.whole = run.whole ? builder.insert(run.whole, value, [lane]) : builder.construct(type, run.lanes.slice());
    const pointerType = pointerTo(type, chain[0].type.storageClass);
    const pointer = chain.length > 1 ? builder.append({ kind: 'access' }, pointerType, [...chain]) : chain[0];
    for (const it of run.writes) joined.add(it);
    run.writes = [builder.append({ kind: 'write' }, write.type, [pointer, run.whole])];
  };
  for (const block of blocks) {
    builder.block = block;
    runs.clear();
    rewriteInstructions(block, (it, list) => {
      block.instructions = list;
      list.push(it);
      const target = it.kind === 'write' ? targetOf(it) : undefined;
      const touched = runs.size > 0 ? aliases.reads(it) | aliases.writes(it) : 0n;
      const own = target && aliases.regionOf(it);
      if (touched !== 0n)
        for (const region of runs.keys()) if (region !== own && includesRegion(touched, region)) runs.delete(region);
      if (target) extend(it, target);
    });
    retainInstructions(block, (it) => !joined.has(it));
  }
  return joined.size > 0;
}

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
