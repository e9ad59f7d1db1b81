/** Exact, value-based dependences: for each read, the write whose value it gets. */

import { dataflow, type Access, type Dataflow } from '../presburger/dataflow.ts';
import { Polyhedron } from '../presburger/polyhedron.ts';
import { Relation } from '../presburger/relation.ts';
import type { Space } from '../presburger/space.ts';
import { Namer } from '../core/namer.ts';
import { commonDepth, firstIterator, type Computation, type Model, type Reference, type Storage } from './model.ts';
import { padded, unit, zeros, type Vector } from './vectors.ts';

export interface Use {
  readonly computation: Computation;
  readonly reference: Reference;
}

export const usesOf = ({ computations }: Model, storage: Storage): Use[] =>
  computations.flatMap((computation) =>
    computation.references.flatMap((reference) => (reference.storage === storage ? { computation, reference } : [])),
  );

export class Flow {
  readonly parameters: readonly string[];
  private readonly model: Model;
  private readonly depth: number;

  constructor(model: Model) {
    const namer = new Namer([]);
    this.model = model;
    this.parameters = model.parameters.map(({ value }) =>
      namer.nameOf({ name: value.kind === 'variable' ? value.name : 'p' }),
    );
    this.depth = Math.max(...model.computations.map(({ loops }) => loops.length));
  }

  /** The pieces of one statement are numbered. */
  nameOf(s: Computation): string {
    const pieces = this.model.computations.filter(({ order }) => order === s.order);
    return pieces.length > 1 ? `S${s.order}_${pieces.indexOf(s)}` : `S${s.order}`;
  }

  domainOf(s: Computation): Relation {
    return Relation.of(
      { parameters: this.parameters, output: { name: this.nameOf(s), size: s.loops.length } },
      s.domain,
    );
  }

  /** Places in the text and iterators, in turn. */
  private timeOf(s: Computation): Vector[] {
    const length = s.domain.dimensions + 1;
    const placeAt = (depth: number) =>
      depth < s.loops.length
        ? Math.min(...this.model.computations.flatMap((it) => (commonDepth(it, s) > depth ? it.order : [])))
        : s.order;
    return Array.from({ length: this.depth + 1 }, (_, depth) => [
      unit(length, 0, placeAt(depth)),
      depth < s.loops.length ? unit(length, firstIterator(this.model) + depth) : zeros(length),
    ]).flat();
  }

  private accessOf({ computation: s, reference }: Use, rank: number): Access {
    const length = s.domain.dimensions + 1;
    const space: Space = {
      parameters: this.parameters,
      input: { name: this.nameOf(s), size: s.loops.length },
      output: { name: 'element', size: rank },
    };
    const equalities = (reference.subscripts ?? []).map((row, at) => padded(row, length + rank).with(length + at, -1));
    const graph = Polyhedron.of(
      length + rank - 1,
      s.constraints.map((row) => padded(row, length + rank)),
      equalities,
    );
    return { elements: Relation.of(space, graph), time: this.timeOf(s) };
  }

  private run(read: (rank: number) => Access, writes: readonly Use[], rank: number): Dataflow {
    const isCertain = ({ reference }: Use) => reference.isCertain && reference.subscripts !== undefined;
    return dataflow(
      read(rank),
      writes.map((write) => ({ ...this.accessOf(write, rank), isCertain: isCertain(write) })),
    );
  }

  sourcesOf(read: Use, writes: readonly Use[]): Dataflow {
    return this.run((rank) => this.accessOf(read, rank), writes, rankOf([read, ...writes]));
  }

  /** For each write, the instances whose values are left at the end of the part. */
  lastOf(writes: readonly Use[]): Relation[] {
    const atEnd = (rank: number): Access => {
      const first = firstIterator(this.model);
      const space = {
        parameters: this.parameters,
        input: { name: 'end', size: rank },
        output: { name: 'element', size: rank },
      };
      const identity = zeros(rank).map((_, at) => unit(first + 2 * rank, first + at).with(first + rank + at, -1));
      const time = zeros(2 * this.depth + 2).map(() =>
        unit(first + rank, 0, Math.max(...this.model.computations.map(({ order }) => order)) + 1),
      );
      return { elements: Relation.of(space, Polyhedron.of(first + 2 * rank - 1, [], identity)), time };
    };
    return this.run(atEnd, writes, rankOf(writes)).sources.map((source) => source.range());
  }
}

const rankOf = (uses: readonly Use[]) => Math.max(...uses.map(({ reference }) => reference.subscripts?.length ?? 0));
