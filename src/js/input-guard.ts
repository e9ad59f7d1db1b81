/** Checks, on every call, that the inputs are what a version of a region assumes. */

import { anyFloat, contains, type Range } from '../core/ranges.ts';
import { holdsOnlyNumbers, isDataView, peek, typedArrayLength, typedArrayTag } from './arrays.ts';
import { variableNamesOf } from './closures.ts';
import { isPlainArray, isRecord } from './properties.ts';
import { describe, isBuiltIn, readInput, type Input, type InputType } from './specialization.ts';
import { seemsStagedAs } from './staged-arrays.ts';
import { textOf } from './syntax.ts';

/** An input with the same fields whatever its type, which lets V8 read them without first asking which it is. */
interface Check {
  readonly input: Input;
  readonly root: number;
  readonly isNumber: boolean;
  /** Of a typed array whose contents do not matter. */
  readonly tag: string | undefined;
  /** Of the number, or of the length. */
  readonly range: Range;
}

const isPrimitive = (value: unknown) =>
  value === null || ['number', 'boolean', 'string', 'undefined'].includes(typeof value);

function isTypedArray(value: unknown, tag: string, lengths: Range): boolean {
  if (typedArrayTag(value) !== tag) return false;
  const length = typedArrayLength(value);
  return length >= lengths.min && length <= lengths.max && (value as Int8Array).length === length;
}

function isArray(value: unknown, { tag, length, staging }: InputType & { kind: 'array' }): boolean {
  if (!staging && tag !== undefined) return isTypedArray(value, tag, length);
  if (!staging) return isPlainArray(value) && contains(length, value.length) && holdsOnlyNumbers(value);
  if (staging.shape === 'local') return true;
  if (!seemsStagedAs(value, staging, tag)) return false;
  if (staging.shape !== 'flat' && staging.shape !== 'text') return true;
  return contains(length, (value as unknown[]).length);
}

function hasType(value: unknown, type: InputType, values: readonly unknown[], captures: unknown): boolean {
  switch (type.kind) {
    case 'number':
    case 'boolean':
      return typeof value === type.kind && contains(type.range, Number(value));
    case 'array': {
      const { contents } = type;
      if (!isArray(value, type)) return false;
      const elements = value as ArrayLike<number>;
      for (let at = 0; contents && at < elements.length; at++) {
        const element = peek(elements, at);
        if (typeof element !== 'number' || !contains(contents, element)) return false;
      }
      return true;
    }
    case 'exact':
      return value === type.value;
    case 'helper':
      return textOf(value, captures) === type.text && variableNamesOf(value) === type.variables;
    case 'alias':
      return value === values[type.position];
    case 'object':
      return !type.of ? isRecord(value) : type.of === 'list' ? isPlainArray(value) : isDataView(value);
    case 'store':
      return true;
    case 'other':
      return !isPrimitive(value) && describe(value) === type.description && !isBuiltIn(value) && !textOf(value);
  }
}

/** Whether a version depends on which other inputs are the same array or object. */
export const hasIdentity = (type: InputType): boolean =>
  type.kind === 'array'
    ? type.staging?.shape !== 'text' && type.staging?.shape !== 'local'
    : type.kind === 'object' && !!type.distinct;

export class InputGuard {
  private readonly checks: readonly Check[];
  private readonly arrays: readonly number[];

  constructor(inputs: readonly Input[]) {
    this.checks = inputs.map((input) => {
      const { type, root } = input;
      const tag = type.kind === 'array' && !type.contents && !type.staging ? type.tag : undefined;
      const range = type.kind === 'number' ? type.range : type.kind === 'array' ? type.length : anyFloat;
      return { input, root, isNumber: type.kind === 'number', tag, range };
    });
    this.arrays = inputs.flatMap(({ type }, at) => (hasIdentity(type) ? at : []));
  }

  /** Reads the inputs into `values`, and stops at the first that does not fit. */
  admits(roots: readonly unknown[], values: unknown[]): boolean {
    const { checks, arrays } = this;
    for (let at = 0; at < checks.length; at++) {
      const { input, root, isNumber, tag, range } = checks[at];
      const value = (values[at] = root >= 0 ? roots[root] : readInput(input, roots, values));
      if (isNumber) {
        if (typeof value !== 'number' || !contains(range, value)) return false;
      } else if (
        tag === undefined ? !hasType(value, input.type, values, roots.at(-1)) : !isTypedArray(value, tag, range)
      )
        return false;
    }
    // The same array or object twice needs a version that knows it.
    for (let a = 1; a < arrays.length; a++) {
      for (let b = 0; b < a; b++) if (values[arrays[a]] === values[arrays[b]]) return false;
    }
    return true;
  }
}
