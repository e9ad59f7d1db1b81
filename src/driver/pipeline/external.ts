/** `external`: a stage that is written in JavaScript. To the funcs that call it, it is an input. */

import type { InputDefinition, ParameterDefinition, Source } from '../../pipeline/definitions.ts';
import { PipelineError } from '../../pipeline/errors.ts';
import { Func, type AnyFunc } from '../../pipeline/funcs/func.ts';
import { argumentOf, input, Input, Param } from '../../pipeline/language/arguments.ts';
import type { ElementType } from '../../pipeline/language/types.ts';
import type { TypeName } from '../../pipeline/scalar-types.ts';
import { show } from '../options.ts';
import type { ArrayOf, Image } from './image.ts';
import { isRecord } from './options.ts';
import type { Region } from './region.ts';

export type ParamValue = number | bigint | boolean;

export interface ExternalOptions<T extends TypeName = TypeName> {
  /** What it reads: funcs, inputs and other such stages. */
  readonly inputs?: readonly (AnyFunc | Input)[];
  /** Their values follow the other arguments of `bounds` and `run`. */
  readonly params?: readonly Param[];
  /** The region of each input that a region of the output needs. By default, the same region. */
  bounds?(region: Region, ...params: ParamValue[]): readonly Region[] | Region;
  /**
   * Fills `output`, which starts as zeros, from an image for each input, or each value of a tuple, and the params. It
   * must not write to those images, and its result must depend on nothing else. Under `.async` it may return a promise.
   */
  run(output: Image<ArrayOf[T]>, ...inputsAndParams: (Image | ParamValue)[]): unknown;
}

export interface ExternalDefinition {
  readonly inputs: readonly Source[];
  readonly parameters: readonly ParameterDefinition[];
  readonly options: ExternalOptions;
}

const definitions = new WeakMap<InputDefinition, ExternalDefinition>();
const names = ['inputs', 'params', 'bounds', 'run'];

export const externalOf = (standIn: InputDefinition): ExternalDefinition | undefined => definitions.get(standIn);

/** A stage that JavaScript computes, once in each call, over all of the region that is needed of it. */
export function external<T extends TypeName, Rank extends number>(
  name: string,
  type: ElementType<T>,
  rank: Rank,
  options: ExternalOptions<T>,
): Input<T, Rank> {
  const standIn = input(name, type, rank);
  const given: unknown = options;
  if (!isRecord(given) || typeof given.run !== 'function')
    throw new PipelineError(name, 'it has no `run`', 'pass { inputs, run(output, ...images) { … } }');
  const unknown = Object.keys(given).find((key) => !names.includes(key));
  if (unknown) throw new PipelineError(name, `there is no option ${show(unknown)}`, `they are ${names.join(', ')}`);
  if (given.bounds !== undefined && typeof given.bounds !== 'function')
    throw new PipelineError(name, `bounds must be a function, not ${show(given.bounds)}`);

  const { inputs = [], params = [] } = options;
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
  definitions.set(standIn.definition, {
    inputs: inputs.map((it) => it.definition),
    parameters,
    options: { ...options },
  });
  return standIn;
}

const isListOf = (list: unknown, test: (item: unknown) => boolean) => Array.isArray(list) && list.every(test);
