/** The arguments of a pipeline: scalar parameters and input images. */

import { range } from '../../core/ranges.ts';
import { variable } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { call } from '../calls.ts';
import type { InputDefinition, ParameterDefinition } from '../definitions.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { scalarTypes, type TypeName } from '../scalar-types.ts';
import { describe } from './literals.ts';
import { scalarTypeOf } from './types.ts';
import { coordinateOf, elementType, requireName, Value, type ElementType, type Operand } from './value.ts';

const { i32 } = scalarTypes;
const mostDimensions = 16;
const owners = new WeakMap<Expr, ParameterDefinition | InputDefinition>();

/** The parameter that a variable stands for, or the input whose min or extent it is. */
export const argumentOf = (node: Expr): ParameterDefinition | InputDefinition | undefined => owners.get(node);

type CoordinateName = 'u8' | 'u16' | 'u32' | 'i8' | 'i16' | 'i32';

/** An expression whose type TypeScript does not know may be a coordinate too, which is found out when it is used. */
type Coordinate<Given> = Given extends Value<infer T> ? ([T & CoordinateName] extends [never] ? never : Given) : number;

/** Refuses operands that cannot be coordinates. */
export type AsCoordinates<Given> = { [K in keyof Given]: Coordinate<Given[K]> };

/** Refuses an expression that is known not to be a bool. */
export type AsCondition<Given> = Given extends Value<infer T> ? ('bool' extends T ? Given : never) : boolean;

/** One operand for each dimension. */
export type Coordinates<Rank extends number, Found extends Operand[] = []> = number extends Rank
  ? Operand[]
  : Found['length'] extends Rank | typeof mostDimensions
    ? Found
    : Coordinates<Rank, [...Found, Operand]>;

export interface Dimension {
  readonly min: Value<'i32'>;
  readonly extent: Value<'i32'>;
  readonly max: Value<'i32'>;
}

export class Param<out T extends TypeName = TypeName> extends Value<T> {
  readonly name: string;

  /** @internal */
  constructor(definition: ParameterDefinition) {
    super(definition.variable, definition.type);
    this.name = definition.name;
    owners.set(definition.variable, definition);
  }
}

export class Input<out T extends TypeName = TypeName, out Rank extends number = number> {
  readonly name: string;
  readonly type: ElementType<T>;
  readonly rank: Rank;
  /** @internal */
  readonly definition: InputDefinition;

  /** @internal */
  constructor(definition: InputDefinition) {
    this.name = definition.name;
    this.type = elementType(definition.types[0]) as ElementType<T>;
    this.rank = definition.mins.length as Rank;
    this.definition = definition;
    for (const own of [...definition.mins, ...definition.extents]) owners.set(own, definition);
  }

  at<R extends number, Given extends Operand[]>(
    this: { readonly rank: R },
    ...indexes: Given & AsCoordinates<Given> & Coordinates<R>
  ): Value<T>;
  at(...indexes: Operand[]): Value<T> {
    const { name, rank, definition } = this;
    if (indexes.length !== rank) {
      const problem = `has ${rank} dimension${rank === 1 ? '' : 's'}, but is used with ${indexes.length}`;
      throw new PipelineError(name, problem, 'give one coordinate for each dimension');
    }
    const coordinates = indexes.map((operand) => coordinateOf(operand, name));
    return new Value(call(definition, coordinates), definition.types[0]);
  }

  /** The coordinates that the image covers in one dimension. */
  dim(dimension: number): Dimension {
    const { name, rank, definition } = this;
    if (!Number.isInteger(dimension) || dimension < 0 || dimension >= rank) {
      const help = rank === 0 ? 'it has none' : `its dimensions are 0 to ${rank - 1}`;
      throw new PipelineError(name, `has no dimension ${describe(dimension)}`, help);
    }
    const min = new Value<'i32'>(definition.mins[dimension], i32);
    const extent = new Value<'i32'>(definition.extents[dimension], i32);
    return { min, extent, max: min.add(extent).sub(1) };
  }

  width(): Value<'i32'> {
    return this.dim(0).extent;
  }

  height(): Value<'i32'> {
    return this.dim(1).extent;
  }

  channels(): Value<'i32'> {
    return this.dim(2).extent;
  }
}

/** A scalar that is passed to the compiled pipeline by name. */
export function param<T extends TypeName>(name: string, type: ElementType<T>): Param<T> {
  const scalarType = scalarTypeOf(type, requireName(name, 'param'));
  const own = variable(name, scalarType.value, scalarType.range);
  return new Param({ kind: 'parameter', name, type: scalarType, variable: own, site: new CallSite() });
}

/** An image that is passed to the compiled pipeline by name. */
export function input<T extends TypeName, Rank extends number>(
  name: string,
  type: ElementType<T>,
  rank: Rank,
): Input<T, Rank> {
  const types = [scalarTypeOf(type, requireName(name, 'input'))];
  if (!Number.isInteger(rank) || rank < 0 || rank > mostDimensions) {
    throw new PipelineError(name, `the rank must be a whole number up to ${mostDimensions}, but got ${describe(rank)}`);
  }
  const perDimension = (field: string, least: number) =>
    Array.from({ length: rank }, (_, at) => variable(`${name}.${field}.${at}`, i32.value, range(least, i32.range.max)));
  const [mins, extents] = [perDimension('min', i32.range.min), perDimension('extent', 0)];
  return new Input({ kind: 'input', name, types, mins, extents, site: new CallSite() });
}
