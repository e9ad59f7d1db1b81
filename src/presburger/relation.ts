// Sets and maps of integer tuples in one space, with parameters. The operations are those of Verdoolaege, "isl: an
// integer set library for the polyhedral model" (2010), and all but the hulls are exact.

import { coalesceAll } from './coalescing.ts';
import { areCovered, gistOf, intersectAll, simplifyAll, subtractAll } from './disjunctions.ts';
import { minimize, project } from './elimination.ts';
import { affineHullOf, convexHullOf, simpleHullOf } from './hulls.ts';
import { negate, type Int } from './integers.ts';
import { graphOf, leastOf } from './optima.ts';
import { Piece } from './piece.ts';
import type { Polyhedron } from './polyhedron.ts';
import { plusConstant, sequence, unitRow } from './rows.ts';
import {
  allParameters,
  describeTuples,
  haveSameParameters,
  haveSameTuples,
  isSameTuple,
  sizeOf,
  variableCount,
  type Space,
} from './space.ts';

/** Immutable. A set is a relation without an input tuple. Operands have their parameters matched by name. */
export class Relation {
  readonly space: Space;
  /** None is empty, and they may overlap. Their visible variables are the parameters, the inputs and the outputs. */
  readonly pieces: readonly Piece[];

  constructor(space: Space, pieces: readonly Piece[]) {
    this.space = space;
    this.pieces = pieces;
  }

  /** The union of polyhedra whose variables are the parameters, the inputs, the outputs and any existentials. */
  static of(space: Space, ...polyhedra: readonly Polyhedron[]): Relation {
    const count = variableCount(space);
    if (space.input && !space.output) throw new RangeError('a space with an input tuple needs an output tuple');
    if (allParameters([space]).length < space.parameters.length) throw new RangeError('two parameters have one name');
    const short = polyhedra.find(({ dimensions }) => dimensions < count);
    if (short) throw new RangeError(`the space has ${count} variables, and the polyhedron only ${short.dimensions}`);
    return new Relation(
      space,
      polyhedra.flatMap((polyhedron) => project(polyhedron, count)),
    );
  }

  static universe(space: Space): Relation {
    return Relation.of(space, Piece.universe(variableCount(space)).polyhedron);
  }

  /** The pieces in the layout that `of` takes. At each point, every existential has just one value. */
  get polyhedra(): Polyhedron[] {
    return this.pieces.map(({ polyhedron }) => polyhedron);
  }

  /** The same relation over a list of parameters that includes its own. */
  withParameters(parameters: readonly string[]): Relation {
    const space = { ...this.space, parameters };
    if (haveSameParameters(space, this.space)) return this;
    const missing = this.space.parameters.find((name) => !parameters.includes(name));
    if (missing !== undefined) throw new RangeError(`the parameter ${missing} is missing from the new list`);
    const count = variableCount(space);
    const places = this.space.parameters.map((name) => parameters.indexOf(name));
    const variables = [...places, ...sequence(parameters.length, count - parameters.length)];
    return new Relation(
      space,
      this.pieces.map((piece) => piece.embedded(count, variables)),
    );
  }

  isEmpty(): boolean {
    return this.pieces.length === 0;
  }

  /** The parameters, inputs and outputs of some point. */
  sample(): Int[] | undefined {
    return this.pieces[0]?.polyhedron.sample()?.slice(0, variableCount(this.space));
  }

  /** Whether it holds for these parameters, inputs and outputs. */
  contains(point: readonly Int[]): boolean {
    const count = variableCount(this.space);
    if (point.length !== count) throw new RangeError(`a point here has ${count} coordinates, not ${point.length}`);
    const equalities = point.map((value, index) => plusConstant(unitRow(count + 1, index + 1), negate(value)));
    return this.pieces.some((piece) => !piece.with([], equalities).polyhedron.isEmpty());
  }

  isSubsetOf(other: Relation): boolean {
    const [first, second] = inOneSpace(this, other);
    return areCovered(first.pieces, second.pieces);
  }

  equals(other: Relation): boolean {
    return this.isSubsetOf(other) && other.isSubsetOf(this);
  }

  union(other: Relation): Relation {
    const [first, second] = inOneSpace(this, other);
    return new Relation(first.space, [...first.pieces, ...second.pieces]);
  }

  /** `other` is in the same space, or is a condition on the parameters. */
  intersect(other: Relation): Relation {
    const [first, second] = other.space.output ? inOneSpace(this, other) : aligned(this, other);
    return new Relation(first.space, intersectAll(first.pieces, second.pieces));
  }

  subtract(other: Relation): Relation {
    const [first, second] = inOneSpace(this, other);
    return new Relation(first.space, subtractAll(first.pieces, second.pieces));
  }

  intersectDomain(set: Relation): Relation {
    expectFit(!set.space.input && isSameTuple(this.map().input, set.space.output), this, set);
    const [first, second] = aligned(this, set);
    return new Relation(first.space, intersectAll(first.pieces, second.pieces));
  }

  intersectRange(set: Relation): Relation {
    expectFit(!set.space.input && isSameTuple(this.map().output, set.space.output), this, set);
    const [first, second] = aligned(this, set);
    const { parameters, outputs } = variablesOf(first.space);
    return new Relation(first.space, intersectAll(first.pieces, second.pieces, [...parameters, ...outputs]));
  }

  /** The image of a set under `map`, or the map that applies this one first and `map` second. */
  apply(map: Relation): Relation {
    expectFit(isSameTuple(this.space.output, map.map().input), this, map);
    const [first, second] = aligned(this, map);
    const space = { ...first.space, output: second.space.output };
    const { parameters, inputs, outputs } = variablesOf(space);
    const count = variableCount(space);
    const middle = sequence(count, sizeOf(first.space.output));
    const pieces = first.pieces.flatMap((piece) => {
      const start = piece.embedded(count + middle.length, [...parameters, ...inputs, ...middle]);
      const joined = second.pieces.map((next) => start.intersect(next, [...parameters, ...middle, ...outputs]));
      return joined.flatMap(({ polyhedron }) => project(polyhedron, count));
    });
    return new Relation(space, pieces);
  }

  reverse(): Relation {
    const { input, output } = this.map();
    const { parameters, inputs, outputs } = variablesOf(this.space);
    return this.keeping({ ...this.space, input: output, output: input }, [...parameters, ...outputs, ...inputs]);
  }

  domain(): Relation {
    const { parameters, inputs } = variablesOf(this.space);
    return this.keeping({ parameters: this.space.parameters, output: this.map().input }, [...parameters, ...inputs]);
  }

  range(): Relation {
    const { parameters, outputs } = variablesOf(this.space);
    return this.keeping({ parameters: this.space.parameters, output: this.map().output }, [...parameters, ...outputs]);
  }

  /** The values of the parameters for which it is not empty. */
  parameterValues(): Relation {
    return this.keeping({ parameters: this.space.parameters }, variablesOf(this.space).parameters);
  }

  /** Quantifies over `count` variables of one part from `first` on. A tuple keeps its name. */
  projectOut(part: 'parameters' | 'input' | 'output', first: number, count: number): Relation {
    const { parameters, inputs, outputs } = variablesOf(this.space);
    const variables = { parameters, input: inputs, output: outputs }[part];
    const old = this.space[part];
    if (!old || first < 0 || count < 0 || first + count > variables.length) {
      throw new RangeError(
        `cannot project ${count} variables from ${first} on out of the ${variables.length} of the ${part}`,
      );
    }
    variables.splice(first, count);
    const rest = 'size' in old ? { name: old.name, size: variables.length } : old.toSpliced(first, count);
    return this.keeping({ ...this.space, [part]: rest }, [...parameters, ...inputs, ...outputs]);
  }

  /** The set of differences, output minus input, of a map from a tuple to itself. */
  deltas(): Relation {
    const { input, output } = this.map();
    if (!isSameTuple(input, output)) throw new RangeError(`${describeTuples(this.space)} has two different tuples`);
    const { parameters, inputs: differences, outputs: sources } = variablesOf(this.space);
    const targets = sequence(variableCount(this.space), sources.length);
    const count = variableCount(this.space) + targets.length;
    const equalities = differences.map((variable, index) =>
      unitRow(count + 1, variable + 1)
        .with(sources[index] + 1, 1)
        .with(targets[index] + 1, -1),
    );
    const space = { parameters: this.space.parameters, output };
    const pieces = this.pieces.map((piece) => piece.embedded(count, [...parameters, ...sources, ...targets]));
    return Relation.of(space, ...pieces.map((piece) => piece.with([], equalities).polyhedron));
  }

  /** A simpler relation that is the same within `context`, which may also be a condition on the parameters. */
  gist(context: Relation): Relation {
    const [first, second] = context.space.output ? inOneSpace(this, context) : aligned(this, context);
    return new Relation(
      first.space,
      first.pieces.flatMap((piece) => gistOf(piece, second.pieces)),
    );
  }

  /** The same points in as many pieces or fewer. */
  coalesce(): Relation {
    return new Relation(this.space, coalesceAll(this.pieces));
  }

  affineHull(): Relation {
    return Relation.of(this.space, affineHullOf(variableCount(this.space), this.pieces));
  }

  simpleHull(): Relation {
    return Relation.of(this.space, simpleHullOf(variableCount(this.space), this.pieces));
  }

  convexHull(): Relation {
    return Relation.of(this.space, convexHullOf(variableCount(this.space), this.pieces));
  }

  /** The least output for each input and value of the parameters, in disjoint pieces. It throws `Unbounded`. */
  lexicographicMinimum(): Relation {
    return this.optimum(1);
  }

  lexicographicMaximum(): Relation {
    return this.optimum(-1);
  }

  private optimum(direction: 1 | -1): Relation {
    const count = variableCount(this.space);
    const objectives = variablesOf(this.space).outputs.map((variable) => unitRow(count + 1, variable + 1, direction));
    const groups = this.pieces.map(({ polyhedron }) => minimize(polyhedron, count - objectives.length, objectives));
    const graphs = leastOf(groups).flatMap((group) => group.map((optimum) => graphOf(optimum, direction < 0)));
    return new Relation(this.space, simplifyAll(graphs));
  }

  /** Its space, which has to be that of a map. */
  private map(): Space {
    if (!this.space.input) throw new RangeError(`${describeTuples(this.space)} is not a map`);
    return this.space;
  }

  /** The relation on the variables `kept`, in that order, with the others quantified. */
  private keeping(space: Space, kept: readonly number[]): Relation {
    const all = sequence(0, variableCount(this.space));
    const order = [...kept, ...all.filter((variable) => !kept.includes(variable))];
    const places = all.map((variable) => order.indexOf(variable));
    const pieces = this.pieces.map((piece) => piece.embedded(all.length, places));
    if (kept.length === all.length) return new Relation(space, pieces);
    return new Relation(
      space,
      pieces.flatMap(({ polyhedron }) => project(polyhedron, kept.length)),
    );
  }
}

function variablesOf({ parameters, input, output }: Space): Record<'parameters' | 'inputs' | 'outputs', number[]> {
  return {
    parameters: sequence(0, parameters.length),
    inputs: sequence(parameters.length, sizeOf(input)),
    outputs: sequence(parameters.length + sizeOf(input), sizeOf(output)),
  };
}

function expectFit(fits: boolean, first: Relation, second: Relation): void {
  if (!fits)
    throw new RangeError(`${describeTuples(first.space)} and ${describeTuples(second.space)} do not fit together`);
}

function aligned(first: Relation, second: Relation): [Relation, Relation] {
  const parameters = allParameters([first.space, second.space]);
  return [first.withParameters(parameters), second.withParameters(parameters)];
}

function inOneSpace(first: Relation, second: Relation): [Relation, Relation] {
  expectFit(haveSameTuples(first.space, second.space), first, second);
  return aligned(first, second);
}
