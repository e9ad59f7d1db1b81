/**
 * What a version of a pipeline assumes about the numbers of a call. With a range on each, the wraps of i32 arithmetic
 * fold away, and small buffers are seen to fit in the frame.
 */

import { range, signedRange, unsignedRange, type Range } from '../../core/ranges.ts';
import { i64, index, normalize, type Scalar, type Type } from '../../core/types.ts';
import { apply, applyTo, convert, integer, variable } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import type { Binding, BoundImage } from '../../pipeline/binding.ts';
import type { ParameterDefinition, Pipeline, Source } from '../../pipeline/definitions.ts';
import type { Layout } from './region.ts';

/** A call of one pipeline, in the order of its lists, with a layout for each value of a tuple. */
export interface Call<Images extends Layout = Layout> {
  /** Values of 64-bit integer types are bigints. */
  readonly parameters: readonly Scalar[];
  readonly inputs: readonly (readonly Images[])[];
  readonly outputs: readonly (readonly Images[])[];
}

/** One of the numbers of a call. */
export interface Quantity {
  /** Nothing is assumed of a plain one. */
  readonly role: 'min' | 'extent' | 'stride' | 'offset' | 'parameter' | 'plain';
  readonly limits: Range;
  readonly owner: Source | ParameterDefinition;
}

/** Chooses the range of the number at a position. */
export type Policy = (quantity: Quantity, position: number) => Range;

export interface Assumptions {
  readonly binding: Binding;
  /** These two are in the order of `numbersOf`. */
  readonly ranges: readonly Range[];
  readonly terms: readonly Expr[];
}

/** Extents and strides up to this are channels, for which code is specialised. */
const constantLimit = 4;
const generalBound = 2 ** 16;

export const rankOf = (source: Source): number => (source.kind === 'func' ? source.variables : source.mins).length;

export function numbersOf({ parameters, inputs, outputs }: Call): number[] {
  const numbers: number[] = [];
  for (const value of parameters) {
    if (typeof value === 'number') numbers.push(value);
    else numbers.push(Number(BigInt.asUintN(32, value >> 32n)), Number(BigInt.asUintN(32, value)));
  }
  for (const group of [inputs, outputs]) {
    for (const images of group) {
      numbers.push(...images[0].mins, ...images[0].extents);
      for (const { offset, strides } of images) numbers.push(offset, ...strides);
    }
  }
  return numbers;
}

export function assume(pipeline: Pipeline, policy: Policy): Assumptions {
  const ranges: Range[] = [];
  const terms: Expr[] = [];
  const next = (name: string, quantity: Quantity, type: Type = index): Expr => {
    const assumed = type === index ? policy(quantity, ranges.length) : quantity.limits;
    ranges.push(assumed);
    terms.push(assumed.min === assumed.max ? integer(assumed.min) : variable(name, type, assumed));
    return terms[terms.length - 1];
  };
  const bindParameter = (owner: ParameterDefinition): Expr => {
    const { name, type } = owner;
    if (type.value !== i64)
      return next(name, { role: type.bits > 8 ? 'parameter' : 'plain', limits: type.range, owner }, type.value);
    const half = (which: string) =>
      convert('trunc', i64, next(`${name}.${which}`, { role: 'plain', limits: unsignedRange(32), owner }));
    return apply('or', applyTo('shl', half('high'), 32), half('low'));
  };
  const bindImages = (owner: Source): BoundImage[] => {
    const { name, types } = owner;
    const each = (prefix: string, role: Quantity['role'], limits: Range) =>
      Array.from({ length: rankOf(owner) }, (_, at) => next(`${prefix}.${role}${at}`, { role, limits, owner }));
    const [mins, extents] = [each(name, 'min', signedRange(32)), each(name, 'extent', unsignedRange(31))];
    return types.map(({ element }, component) => {
      const buffer = { name: types.length > 1 ? `${name}.${component}` : name, element };
      const offset = next(`${buffer.name}.offset`, { role: 'offset', limits: unsignedRange(48), owner });
      return { buffer, offset, mins, extents, strides: each(buffer.name, 'stride', signedRange(48)) };
    });
  };

  const values = new Map<Expr, Expr>(pipeline.parameters.map((it) => [it.variable, bindParameter(it)]));
  const inputs = new Map(pipeline.inputs.map((it) => [it, bindImages(it)]));
  for (const [input, [{ mins, extents }]] of inputs) {
    input.mins.forEach((min, at) => values.set(min, mins[at]).set(input.extents[at], extents[at]));
  }
  const outputs = pipeline.outputs.map(bindImages);
  return { binding: { values, inputs, outputs }, ranges, terms };
}

/** NaN lies in the range of a float. */
export const admits = ({ ranges }: Assumptions, numbers: readonly number[]): boolean =>
  ranges.every(({ min, max }, at) => !(numbers[at] < min || numbers[at] > max));

export const samplesOf = ({ terms }: Assumptions, numbers: readonly number[]): Map<Variable, Scalar> =>
  new Map(terms.flatMap((it, at) => (it.kind === 'variable' ? [[it, normalize(it.type, numbers[at])] as const] : [])));

/** The magnitudes of the bucket that holds a value: up to 64, 4096, 2^16, and then each power of 4. */
function bucketOf(value: number): [least: number, most: number] {
  let [below, most] = [constantLimit, 64];
  while (most < Math.abs(value)) [below, most] = [most, most * (most === 64 ? 64 : most === 4096 ? 16 : 4)];
  return [below + 1, most];
}

const within = (limits: Range, min: number, max: number): Range =>
  range(Math.max(limits.min, min), Math.min(limits.max, max));

export const exactly =
  (numbers: readonly number[]): Policy =>
  (_, position) =>
    range(numbers[position], numbers[position]);

export const inBuckets =
  (numbers: readonly number[]): Policy =>
  ({ role, limits }, position) => {
    const value = numbers[position];
    const [least, most] = bucketOf(value);
    switch (role) {
      case 'plain':
        return limits;
      case 'parameter':
        return within(limits, value < 0 ? -most : 0, most);
      case 'min':
      case 'offset':
        return value === 0 ? range(0, 0) : within(limits, -most, most);
      case 'extent':
      case 'stride':
        if (Math.abs(value) <= constantLimit) return range(value, value);
        return value < 0 ? within(limits, -most, -least) : within(limits, least, most);
    }
  };

/** A number that has always stayed in one bucket keeps it. Of any other, only a bound on its magnitude is assumed. */
export const generally =
  (numbers: readonly number[], earlier: readonly Assumptions[]): Policy =>
  (quantity, position) => {
    const own = inBuckets(numbers)(quantity, position);
    const all = [own, ...earlier.map(({ ranges }) => ranges[position])];
    if (all.every(({ min, max }) => min === own.min && max === own.max)) return own;
    const most = Math.max(generalBound, ...all.flatMap(({ min, max }) => [-min, max]));
    const least = quantity.role === 'extent' ? Math.min(1, ...all.map(({ min }) => min)) : -most;
    return within(quantity.limits, least, most);
  };
