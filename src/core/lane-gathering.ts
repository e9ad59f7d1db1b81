/** Rebuilds a vector from where its lanes come from, which collapses any web of extracts, inserts, constructs and shuffles. */

import { stepBack, walkLimit } from './aggregate-rewriting.ts';
import type { Aggregate, AggregateAdapter, Place } from './aggregate-rewriting.ts';
import { undefinedLane } from './aggregates.ts';
import { scalarOf } from './types.ts';

/** A lane is at hand as a scalar, as the lane of another vector, or as both. */
interface Source<Node> {
  scalar?: Node;
  vector?: Place<Node>;
}

function trace<Node>(ir: AggregateAdapter<Node>, start: Place<Node>): Source<Node> | undefined {
  const source: Source<Node> = {};
  let place: Place<Node> | undefined = start;
  for (let steps = 0; place; steps++) {
    if (steps === walkLimit) return undefined;
    const { node, path }: Place<Node> = place;
    const made = ir.aggregate(node);
    if (path.length > 0) {
      source.vector = place;
      place = made?.operation === 'extract' ? undefined : stepBack(ir, place);
    } else {
      source.scalar = node;
      source.vector = undefined;
      const isLane = made?.operation === 'extract' && ir.type(made.operands[0]).lanes > 1;
      place = isLane ? { node: made.operands[0], path: made.indexes } : undefined;
    }
  }
  return source;
}

function startingPlaces<Node>(ir: AggregateAdapter<Node>, it: Aggregate<Node>): Place<Node>[] {
  const places: Place<Node>[] = [];
  for (const node of it.operands) {
    const { lanes } = ir.type(node);
    for (let at = 0; at < lanes; at++) places.push({ node, path: lanes > 1 ? [at] : [] });
  }
  if (it.operation === 'insert') return places.slice(0, -1).with(it.indexes[0], places[places.length - 1]);
  if (it.operation === 'construct') return places;
  return it.indexes.map((lane) => places[lane] ?? { node: ir.makeUndef(scalarOf(it.type)), path: [] });
}

/** The lanes as a shuffle of at most two vectors, one of which may be made of the constants among them. */
function asShuffle<Node>(ir: AggregateAdapter<Node>, it: Aggregate<Node>, sources: readonly Source<Node>[]) {
  const scalars = sources.map(({ scalar, vector }) =>
    vector || scalar === undefined || ir.isUndef(scalar) ? undefined : scalar,
  );
  if (scalars.some((scalar) => scalar !== undefined && !ir.isLiteral(scalar))) return undefined;
  const filler = scalars.find((scalar) => scalar !== undefined);
  const constants =
    filler === undefined
      ? undefined
      : ir.makeComposite(
          it.type,
          scalars.map((scalar) => scalar ?? filler),
        );
  const places = sources.map(({ vector }, at) =>
    constants === undefined || scalars[at] === undefined ? vector : { node: constants, path: [at] },
  );
  const vectors: Node[] = [];
  for (const place of places) if (place && !vectors.includes(place.node)) vectors.push(place.node);
  if (vectors.length > 2) return undefined;
  const [first, second = first] = vectors;
  const lanes = places.map((place) =>
    place ? place.path[0] + (place.node === first ? 0 : ir.type(first).lanes) : undefinedLane,
  );
  return { operands: [first, second], lanes };
}

const areSame = <T>(a: readonly T[], b: readonly T[]) => a.length === b.length && a.every((it, at) => it === b[at]);

/** For an insert, construct or shuffle that gives a vector: the simplest single instruction, if it is another. */
export function gatherLanes<Node>(ir: AggregateAdapter<Node>, it: Aggregate<Node>): Node | undefined {
  const { operation, type } = it;
  if (type.lanes === 1) return undefined;
  const sources = startingPlaces(ir, it).map((place) => trace(ir, place));
  if (!sources.every((source) => source !== undefined)) return undefined;
  const scalars = sources.map(({ scalar }) => scalar).filter((scalar) => scalar !== undefined);
  const allScalars = scalars.length === type.lanes;
  if (allScalars && scalars.every((scalar) => ir.isLiteral(scalar))) return ir.makeComposite(type, scalars);
  const shuffle = asShuffle(ir, it, sources);
  if (shuffle) {
    const { operands, lanes } = shuffle;
    if (ir.type(operands[0]) === type && lanes.every((lane, at) => lane === at || lane === undefinedLane))
      return operands[0];
    const isUnchanged = operation === 'shuffle' && areSame(operands, it.operands) && areSame(lanes, it.indexes);
    return isUnchanged ? undefined : ir.makeAggregate('shuffle', type, operands, lanes);
  }
  if (!allScalars || (operation === 'construct' && areSame(scalars, it.operands))) return undefined;
  return ir.makeAggregate('construct', type, scalars);
}
