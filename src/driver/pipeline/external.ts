/** `external`: a stage that is written in JavaScript. To the funcs that call it, it is an input. */

import { isRecord } from '../../js/properties.ts';
import type { InputDefinition, ParameterDefinition, Source } from '../../pipeline/definitions.ts';
import { PipelineError } from '../../pipeline/errors.ts';
import { Func, type AnyFunc } from '../../pipeline/funcs/func.ts';
import { argumentOf, input, Input, Param } from '../../pipeline/language/arguments.ts';
import type { ElementType } from '../../pipeline/language/types.ts';
import type { Value } from '../../pipeline/language/value.ts';
import type { TypeName } from '../../pipeline/scalar-types.ts';
import { show } from '../show.ts';
import type { ArrayOf, Image } from './image.ts';
import type { Region } from './region.ts';

export type ParamValue = number | bigint | boolean;

type ImagesOfValues<Values> = Values extends readonly unknown[]
  ? { [At in keyof Values]: Values[At] extends Value<infer T> ? Image<ArrayOf[T]> : never }
  : [Values extends Value<infer T> ? Image<ArrayOf[T]> : never];

/** An image for each input, or for each value of a tuple. */
type ImagesOf<Inputs> = Inputs extends readonly [infer First extends AnyFunc | Input, ...infer Rest]
  ? [...ImagesOfValues<ReturnType<First['at']>>, ...ImagesOf<Rest>]
  : Inputs extends readonly []
    ? []
    : Image[];

type ValueOf<T> = T extends 'bool' ? boolean : T extends 'i64' | 'u64' ? bigint : number;
type ValuesOf<Params extends readonly Param[]> = {
  [At in keyof Params]: Params[At] extends Param<infer T> ? ValueOf<T> : never;
};

export interface ExternalOptions<
  T extends TypeName = TypeName,
  Inputs extends readonly (AnyFunc | Input)[] = readonly (AnyFunc | Input)[],
  Params extends readonly Param[] = readonly Param[],
> {
  /** What it reads: funcs, inputs and other such stages. */
  readonly inputs?: Inputs;
  /** Their values follow the other arguments of `bounds` and `run`. */
  readonly params?: Params;
  /** The region of each input that a region of the output needs. By default, the same region. */
  bounds?(region: Region, ...params: ValuesOf<Params>): readonly Region[] | Region;
  /**
   * Fills `output`, which starts as zeros, from an image for each input, or each value of a tuple, and the params. It
   * must not write to those images, and its result must depend on nothing else. Under `.async` it may return a promise.
   */
  run(output: Image<ArrayOf[T]>, ...inputsAndParams: [...ImagesOf<Inputs>, ...ValuesOf<Params>]): unknown;
}

export interface ExternalDefinition {
  readonly inputs: readonly Source[];
  readonly parameters: readonly ParameterDefinition[];
  readonly bounds: ((region: Region, ...params: ParamValue[]) => unknown) | undefined;
  readonly run: (output: Image, ...inputsAndParams: (Image | ParamValue)[]) => unknown;
}

const definitions = new WeakMap<InputDefinition, ExternalDefinition>();
const names = ['inputs', 'params', 'bounds', 'run'];

export const externalOf = (standIn: InputDefinition): ExternalDefinition | undefined => definitions.get(standIn);

/** A stage that JavaScript computes, once in each call, over all of the region that is needed of it. */
export function external<
  T extends TypeName,
  Rank extends number,
  const Inputs extends readonly (AnyFunc | Input)[] = [],
  const Params extends readonly Param[] = [],
>(name: string, type: ElementType<T>, rank: Rank, options: ExternalOptions<T, Inputs, Params>): Input<T, Rank> {
  const standIn = input(name, type, rank);
  const given: unknown = options;
  if (!isRecord(given) || typeof given.run !== 'function')
    throw new PipelineError(name, 'it has no `run`', 'pass { inputs, run(output, ...images) { … } }');
  const unknown = Object.keys(given).find((key) => !names.includes(key));
  if (unknown) throw new PipelineError(name, `there is no option ${show(unknown)}`, `they are ${names.join(', ')}`);
  if (given.bounds !== undefined && typeof given.bounds !== 'function')
    throw new PipelineError(name, `bounds must be a function, not ${show(given.bounds)}`);

  const { inputs = [], params = [] } = given as Pick<ExternalOptions, 'inputs' | 'params'>;
  if (!isListOf(inputs, (it) => it instanceof Func || it instanceof Input))
    throw new PipelineError(name, 'its inputs must be a list of funcs and inputs', 'list params under `params`');
  if (!isListOf(params, (it) => it instanceof Param))
    throw new PipelineError(name, 'its params must be a list of params', 'make them with param(name, type)');
  const odd = inputs.find((it) => it.rank !== rank);
  if (odd && !given.bounds) {
    const problem = `it has ${rank} dimensions and its input ${odd.name} has ${odd.rank}, so they cannot share a region`;
    throw new PipelineError(name, problem, 'say what it reads with bounds(region)');
  }
  const parameters = params.map(({ node }) => argumentOf(node) as ParameterDefinition);
  const { bounds, run } = given as Pick<ExternalDefinition, 'bounds' | 'run'>;
  const callbacks = { bounds: bounds?.bind(options), run: run.bind(options) };
  definitions.set(standIn.definition, { inputs: inputs.map((it) => it.definition), parameters, ...callbacks });
  return standIn;
}

const isListOf = (list: unknown, test: (item: unknown) => boolean) => Array.isArray(list) && list.every(test);
