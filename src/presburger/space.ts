// What the variables of a set or map are: named parameters, then an input and an output tuple.

export interface Tuple {
  /** Empty for an anonymous tuple. */
  readonly name: string;
  readonly size: number;
}

/** A map has both tuples, a set only an output, and a condition on the parameters neither. */
export interface Space {
  readonly parameters: readonly string[];
  readonly input?: Tuple;
  readonly output?: Tuple;
}

export function sizeOf(tuple: Tuple | undefined): number {
  return tuple?.size ?? 0;
}

export function variableCount({ parameters, input, output }: Space): number {
  return parameters.length + sizeOf(input) + sizeOf(output);
}

export function isSameTuple(first: Tuple | undefined, second: Tuple | undefined): boolean {
  return first?.name === second?.name && first?.size === second?.size;
}

export function haveSameTuples(first: Space, second: Space): boolean {
  return isSameTuple(first.input, second.input) && isSameTuple(first.output, second.output);
}

export function haveSameParameters({ parameters: first }: Space, { parameters: second }: Space): boolean {
  return first.length === second.length && first.every((name, index) => name === second[index]);
}

/** The parameters of all the spaces, in order of first appearance. */
export function allParameters(spaces: readonly Space[]): string[] {
  return [...new Set(spaces.flatMap(({ parameters }) => parameters))];
}

/** The tuples of a space, for a message. */
export function describeTuples({ input, output }: Space): string {
  const tuples = [input, output].flatMap((tuple) =>
    tuple ? `${tuple.name}[${Array(tuple.size).fill('_').join(', ')}]` : [],
  );
  return `{ ${tuples.join(' -> ') || ':'} }`;
}
