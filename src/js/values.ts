/** JavaScript's values as lowering sees them, and its operators on numbers as SSA operations. */

import type { AnyNode, BinaryOperator, Function as FunctionNode } from 'acorn';
import type { Operation } from '../core/operations.ts';
import type { Range } from '../core/ranges.ts';
import { bool, f32, f64, i32, index, type Buffer } from '../core/types.ts';
import type { Builder } from '../ssa/builder.ts';
import type { Value } from '../ssa/ir.ts';
import type { ArrayKind } from './arrays.ts';
import type { Activation } from './environment.ts';
import type { Slot } from './flow-state.ts';
import type { Staging } from './staged-arrays.ts';
import type { Shape } from './variants.ts';

/**
 * `untouched` marks an output that the region has not assigned, or a hole. A `foreign` element is one that compiled code
 * cannot read. With `reference`, the number says which member of another input is meant. In the results, the position of
 * that input is added to the tag, and -1 means the input itself.
 */
export const tags = { number: 0, boolean: 1, undefined: 2, null: 3, untouched: 4, foreign: 5, reference: 6 } as const;

/** The results are f64: 0 or one more than the exit taken, then a number and a tag for the return value and each output. */
export const resultSlots = { exit: 0, returned: 1, outputs: 3 } as const;

/** A number, boolean, undefined or null: what it converts to as a number, and a tag that is nearly always a constant. */
export interface Primitive {
  readonly kind: 'primitive';
  readonly number: Value;
  readonly tag: Value;
  /** Its truthiness, where that is how it came about. */
  readonly truth?: Value;
  /** It derives from f32 data, so fast math may round it to f32. */
  readonly single?: boolean;
}

export interface ArrayValue {
  readonly kind: 'array';
  readonly position: number;
  readonly array: ArrayKind;
  readonly buffer: Buffer;
  /** It means nothing for an array that grows, whose length is in a table. */
  readonly length: Value;
  readonly contents: Range | undefined;
  readonly staging: Staging | undefined;
  /** Where a view, such as a row, starts in the buffer. */
  readonly offset?: Value;
  /** Its `buffer` is not used, since views of other types share its memory. */
  readonly isShared?: boolean;
  /** Which one it is among the rows or objects of its input, or among the arrays that one place has made. */
  readonly id?: Value;
}

/** An array of rows of one kind, or of objects, which lie end to end in `all`. */
export interface RowsValue {
  readonly kind: 'rows';
  readonly position: number;
  readonly all: ArrayValue;
  /** Its own length, and that of the arrays on each level between it and the rows. */
  readonly counts: readonly Value[];
  /** Which one it is on its level, if that is not the top. */
  readonly id?: Value;
}

/** An array or object literal that is no more than its members. */
export interface Literal {
  readonly kind: 'literal';
  readonly isArray: boolean;
  readonly members: ReadonlyMap<string, JsValue>;
  /** The members that are assigned, which are variables. */
  readonly cells: ReadonlyMap<string, Slot>;
  /** Where it may have been made. */
  readonly sites: readonly number[];
}

/** One of several values: that of the shape at `selector`, with these parts. */
export interface Choice {
  readonly kind: 'choice';
  readonly selector: Value;
  readonly shapes: readonly Shape[];
  readonly parts: readonly Primitive[];
}

export type JsValue =
  | Primitive
  | ArrayValue
  | RowsValue
  | Literal
  | Choice
  /** An object whose properties are the elements of `row`. */
  | { readonly kind: 'record'; readonly row: ArrayValue }
  /** A string of one character. The code is -1 for the empty string, and NaN for undefined. */
  | { readonly kind: 'character'; readonly code: Value }
  /** Strings that the region has put together: a few characters, or a run of a buffer. */
  | { readonly kind: 'characters'; readonly codes: readonly Value[] }
  | { readonly kind: 'built'; readonly row: ArrayValue }
  /** A string whose characters are read. */
  | { readonly kind: 'text'; readonly position: number; readonly codes: ArrayValue }
  /** An object among the inputs, whose properties become inputs when they are read. */
  | { readonly kind: 'object'; readonly position: number }
  /** A function among the inputs. */
  | { readonly kind: 'helper'; readonly position: number; readonly text: string }
  /** A function that `home` makes, and whose variables it shares. */
  | { readonly kind: 'closure'; readonly node: FunctionNode & AnyNode; readonly home: Activation }
  /** A string, or a built-in such as `Math` or one of its functions. */
  | { readonly kind: 'exact'; readonly value: unknown; readonly position?: number }
  /**
   * Something that may be held but not used. `position` is its place among the inputs, if it has one. `typeOf` is the tag
   * of a primitive whose `typeof` it is, which may still be compared. `varies` names the variable whose values were not
   * told apart, as they can be if they are needed.
   */
  | {
      readonly kind: 'opaque';
      readonly description: string;
      readonly position?: number;
      readonly typeOf?: Value;
      readonly varies?: string;
    };

/** The `typeof` of each tag of a primitive, and then the others. */
export const typeNames = ['number', 'boolean', 'undefined', 'object', 'string', 'function'];

const arithmetic: Readonly<Partial<Record<BinaryOperator, Operation>>> = {
  '+': 'fadd',
  '-': 'fsub',
  '*': 'fmul',
  '/': 'fdiv',
  '%': 'frem',
  '**': 'pow',
};

export class Numbers {
  readonly builder: Builder;
  /** Whether arithmetic on f32 data is rounded to f32. */
  singlePrecision = false;

  constructor(builder: Builder) {
    this.builder = builder;
  }

  float(value: number): Value {
    return this.builder.fn.constant(f64, value);
  }

  integer(value: number): Value {
    return this.builder.fn.constant(index, value);
  }

  number(number: Value, single = false): Primitive {
    return { kind: 'primitive', number, tag: this.integer(tags.number), single };
  }

  boolean(truth: Value): Primitive {
    const number = this.builder.apply('select', truth, this.float(1), this.float(0));
    return { kind: 'primitive', number, tag: this.integer(tags.boolean), truth };
  }

  constant(value: number | boolean | undefined | null): Primitive {
    if (typeof value === 'boolean') return this.boolean(this.builder.fn.constant(bool, Number(value)));
    const tag = value === undefined ? tags.undefined : value === null ? tags.null : tags.number;
    return { kind: 'primitive', number: this.float(Number(value)), tag: this.integer(tag) };
  }

  fromInteger(value: Value): Primitive {
    return this.number(this.builder.convert('fromInteger', f64, value));
  }

  truthiness(value: Primitive): Value {
    return value.truth ?? this.builder.apply('flt', this.float(0), this.builder.apply('fabs', value.number));
  }

  isNullish(value: Primitive): Value {
    return this.builder.apply('sle', this.integer(tags.undefined), value.tag);
  }

  hasTag(value: Primitive, tag: keyof typeof tags): Value {
    return this.builder.apply('eq', value.tag, this.integer(tags[tag]));
  }

  /** ToInt32 or ToUint32, as an `index`. */
  toWord(value: Primitive, extend: 'sext' | 'zext' = 'sext'): Value {
    return this.builder.convert(extend, index, this.builder.convert('toInt32', i32, value.number));
  }

  wrap(value: Value): Primitive {
    return this.fromInteger(this.builder.convert('sext', index, this.builder.convert('trunc', i32, value)));
  }

  roundToSingle(value: Value): Value {
    return this.builder.convert('fconvert', f64, this.builder.convert('fconvert', f32, value));
  }

  apply(operation: Operation, ...operands: Primitive[]): Primitive {
    const numbers = operands.map((operand) => operand.number);
    if (!this.singlePrecision || !operands.some((operand) => operand.single)) {
      return this.number(this.builder.apply(operation, ...numbers));
    }
    const { builder } = this;
    const singles = numbers.map((number) => builder.convert('fconvert', f32, number));
    // Arithmetic gets the type f32 outright, so that lanes and register tiles are planned for its width.
    const result = /^f(add|sub|mul|div)$/.test(operation)
      ? builder.convert('fconvert', f64, builder.apply(operation, ...singles))
      : builder.apply(operation, ...singles.map((single) => builder.convert('fconvert', f64, single)));
    // What is rounded to an integer is likely to go into an index, for which f32 is too coarse.
    return this.number(this.roundToSingle(result), result.range.step < 1);
  }

  equals(a: Primitive, b: Primitive, strict: boolean): Value {
    const apply = this.builder.apply.bind(this.builder);
    const same = apply('feq', a.number, b.number);
    if (strict) return apply('and', apply('eq', a.tag, b.tag), apply('or', same, this.hasTag(a, 'undefined')));
    const [first, second] = [this.isNullish(a), this.isNullish(b)];
    return apply('select', apply('or', first, second), apply('and', first, second), same);
  }

  binary(operator: BinaryOperator, a: Primitive, b: Primitive): Primitive {
    const apply = this.builder.apply.bind(this.builder);
    const count = () => apply('and', this.toWord(b), this.integer(31));
    switch (operator) {
      case '<':
      case '<=':
        return this.boolean(apply(operator === '<' ? 'flt' : 'fle', a.number, b.number));
      case '>':
      case '>=':
        return this.boolean(apply(operator === '>' ? 'flt' : 'fle', b.number, a.number));
      case '==':
      case '===':
        return this.boolean(this.equals(a, b, operator === '==='));
      case '!=':
      case '!==':
        return this.boolean(apply('not', this.equals(a, b, operator === '!==')));
      case '&':
      case '|':
      case '^':
        return this.fromInteger(
          apply(operator === '&' ? 'and' : operator === '|' ? 'or' : 'xor', this.toWord(a), this.toWord(b)),
        );
      case '<<':
        return this.wrap(apply('shl', this.toWord(a), count()));
      case '>>':
      case '>>>':
        return this.fromInteger(apply('ashr', this.toWord(a, operator === '>>' ? 'sext' : 'zext'), count()));
      default:
        return this.apply(arithmetic[operator] ?? 'fadd', a, b);
    }
  }

  /** The number that an element of an array stands for. */
  fromElement(element: Value, { name }: ArrayKind): Value {
    if (name === 'f64') return element;
    if (name === 'f32') return this.builder.convert('fconvert', f64, element);
    return this.fromInteger(this.builder.convert(name[0] === 'u' ? 'zext' : 'sext', index, element)).number;
  }

  /** What storing a number into an array leaves there. */
  toElement(number: Value, { name, element }: ArrayKind): Value {
    const { builder } = this;
    if (name === 'f64') return number;
    if (name === 'f32') return builder.convert('fconvert', f32, number);
    if (name === 'u8clamped') {
      const positive = builder.apply('greater', this.float(0), builder.apply('roundEven', number));
      return builder.convert(
        'trunc',
        element,
        builder.convert('toInteger', index, builder.apply('lesser', positive, this.float(255))),
      );
    }
    const word = builder.convert('toInt32', i32, number);
    return element === i32 ? word : builder.convert('trunc', element, word);
  }
}

/** What a value is, for a message. */
export function describe(value: JsValue): string {
  switch (value.kind) {
    case 'primitive':
      return value.tag.kind === 'constant'
        ? ['a number', 'a boolean', 'undefined', 'null'][Number(value.tag.value)]
        : 'a number';
    case 'array':
      return value.array.plain ? 'a plain array' : 'an array';
    case 'object':
    case 'record':
      return 'an object';
    case 'choice':
      return 'a variable that holds different arrays or types at different times';
    case 'literal':
      return value.isArray ? 'an array literal' : 'an object literal';
    case 'rows':
      return value.all.staging?.keys ? 'an array of objects' : 'an array of rows';
    case 'character':
    case 'characters':
    case 'built':
    case 'text':
      return 'a string';
    case 'helper':
    case 'closure':
      return 'a function';
    case 'exact':
      return typeof value.value === 'object' ? 'an object' : `a ${typeof value.value}`;
    case 'opaque':
      return value.description;
  }
}
