// Which write gave a read its value: Feautrier, "Dataflow analysis of array and scalar references" (1991). Writes are
// tried from the nearest in time outward, each on the reads that are still open, as in Maslov, "Lazy array data-flow
// dependence analysis" (1994).

import { subtractAll, whereLexicographicallyPositive } from './disjunctions.ts';
import { minimize, project, type Optimum } from './elimination.ts';
import { graphOf, leastOf, placed } from './optima.ts';
import type { Piece } from './piece.ts';
import { Relation } from './relation.ts';
import { lastColumn, moved, negated, plusConstant, plusMultiple, sequence, unitRow, type Row } from './rows.ts';
import { haveSameParameters, isSameTuple, sizeOf, variableCount } from './space.ts';

export interface Access {
  /** From the instances of the statement that run to the elements that each accesses. */
  readonly elements: Relation;
  /** When an instance runs, in lexicographic order. The rows are over the parameters and the instance. */
  readonly time: readonly Row[];
}

export interface Write extends Access {
  /** A write that only may happen hides no earlier one. */
  readonly isCertain: boolean;
}

export interface Dataflow {
  /**
   * For each write, a map from the reading instances to the writing ones whose value they may see: the last certain
   * write of each element, and the uncertain ones since.
   */
  readonly sources: Relation[];
  /** The reading instances that may see a value from before all the writes. */
  readonly unwritten: Relation;
}

/** A write as seen from the read. Its variables are the parameters, the reader, the element and the writer. */
class Candidate {
  readonly isCertain: boolean;
  /** The pairs of reader and writer that have been found. */
  readonly found: Piece[] = [];
  readonly visible: number;
  /** The time of the write, then what breaks ties, all negated so that the last write is the least. */
  private readonly objectives: readonly Row[];
  private readonly delays: readonly Row[];
  private readonly conflicts: readonly Piece[];
  private readonly readVariables: number;

  constructor(read: Access, write: Write, position: number) {
    const { space } = read.elements;
    const parameters = sequence(0, space.parameters.length);
    this.readVariables = variableCount(space);
    const element = sequence(this.readVariables - sizeOf(space.output), sizeOf(space.output));
    const writer = sequence(this.readVariables, sizeOf(write.elements.space.input));
    this.isCertain = write.isCertain;
    this.visible = this.readVariables + writer.length;
    const length = this.visible + 1;
    const time = write.time.map((row) => negated(moved(row, length, [...parameters, ...writer])));
    this.delays = time.map((row, level) => plusMultiple(row, 1, read.time[level]));
    this.objectives = [...time, [-1 - position], ...writer.map((variable) => unitRow(length, variable + 1, -1))];
    const pieces = isSameTuple(space.output, write.elements.space.output) ? write.elements.pieces : [];
    this.conflicts = pieces.map((piece) => piece.embedded(this.visible, [...parameters, ...writer, ...element]));
  }

  /** The writes of the element whose time first differs from that of the read at `level`, and is earlier there. */
  writesAt(level: number, reads: Piece): Piece[] {
    const ties = this.delays.slice(0, level);
    const gap = plusConstant(this.delays[level], -1);
    if ((gap[0] < 0 && lastColumn(gap) === 0) || ties.some((row) => row[0] !== 0 && lastColumn(row) === 0)) return [];
    return this.conflicts
      .map((conflict) => conflict.with([gap], ties).intersect(reads))
      .filter(({ polyhedron }) => !polyhedron.isSurelyEmpty());
  }

  lastOf(writes: Piece): Optimum[] {
    return minimize(writes.polyhedron, this.readVariables, this.objectives);
  }

  recordLast(last: Optimum): void {
    this.found.push(graphOf({ ...last, values: last.values.slice(this.delays.length + 1) }, true));
  }

  /** Records the writes that none of the certain ones in `lasts` follows. */
  recordSurvivors(writes: readonly Piece[], lasts: readonly Optimum[]): void {
    if (writes.length === 0) return;
    const hidden = lasts.flatMap((last) => {
      const { piece, values } = placed({ ...last, values: last.values.slice(0, this.delays.length + 1) }, this.visible);
      return whereLexicographicallyPositive(
        piece,
        values.map((row, level) => plusMultiple(this.objectives[level], -1, row)),
      );
    });
    for (const piece of subtractAll(writes, hidden)) this.found.push(piece);
  }
}

function check(access: Access, read: Access): void {
  const { space } = access.elements;
  if (!space.input) throw new RangeError('an access is a map from instances to elements, not a set');
  if (!haveSameParameters(space, read.elements.space)) throw new RangeError('the accesses have different parameters');
  if (access.time.length !== read.time.length) throw new RangeError('the time vectors have different lengths');
  const length = 1 + space.parameters.length + space.input.size;
  if (access.time.some((row) => row.length !== length)) {
    throw new RangeError(`a row of time for ${space.input.name || 'this statement'} needs ${length} entries`);
  }
}

/**
 * All accesses have the same parameters and equally long times. A write at the very time of the read comes after it,
 * and of two writes at one time the later in the list comes last. It throws `Unbounded` if there is no last write.
 */
export function dataflow(read: Access, writes: readonly Write[]): Dataflow {
  for (const access of [read, ...writes]) check(access, read);
  const candidates = writes.map((write, position) => new Candidate(read, write, position));
  let open = read.elements.pieces;
  for (let level = read.time.length - 1; level >= 0; level--) {
    open = open.flatMap((reads) => resolve(reads, level, candidates));
  }

  const { parameters, input: reader, output: element } = read.elements.space;
  const kept = parameters.length + sizeOf(reader);
  const sources = candidates.map(({ found, visible }, position) => {
    const writer = writes[position].elements.space.input;
    const count = kept + sizeOf(writer);
    const places = [...sequence(0, kept), ...sequence(count, sizeOf(element)), ...sequence(kept, sizeOf(writer))];
    const pieces = found.flatMap((piece) => project(piece.embedded(visible, places).polyhedron, count));
    return new Relation({ parameters, input: reader, output: writer }, pieces);
  });
  const unwritten = open.flatMap(({ polyhedron }) => project(polyhedron, kept));
  return { sources, unwritten: new Relation({ parameters, output: reader }, unwritten) };
}

/** Records the sources at one level of time, and returns the reads that have no certain one there. */
function resolve(reads: Piece, level: number, candidates: readonly Candidate[]): readonly Piece[] {
  const certain = candidates
    .filter(({ isCertain }) => isCertain)
    .flatMap((candidate) => candidate.writesAt(level, reads).map((writes) => ({ candidate, writes })));
  const groups = certain.map(({ candidate, writes }) => candidate.lastOf(writes));
  const winners = leastOf(groups);
  for (const [index, group] of winners.entries()) for (const last of group) certain[index].candidate.recordLast(last);
  for (const candidate of candidates) {
    if (!candidate.isCertain) candidate.recordSurvivors(candidate.writesAt(level, reads), winners.flat());
  }
  return subtractAll(
    [reads],
    groups.flat().map(({ domain }) => domain),
  );
}
