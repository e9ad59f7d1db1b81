/** The built-in functions that compile: all of `Math`, and number tests and casts. They are known by identity. */

import { isOperation, operations, type Operation } from '../core/operations.ts';
import { range } from '../core/ranges.ts';
import { f64, i32, index } from '../core/types.ts';
import type { Value } from '../ssa/ir.ts';
import type { Numbers, Primitive } from './values.ts';

/** `argument(k)` is undefined past the last one, as in JavaScript. */
type Intrinsic = (numbers: Numbers, argument: (at: number) => Primitive, all: readonly Primitive[]) => Primitive;

const direct =
  (operation: Operation): Intrinsic =>
  (numbers, argument) =>
    numbers.apply(operation, ...Array.from({ length: operations[operation].arity }, (_, at) => argument(at)));

const folded =
  (operation: Operation, identity: number): Intrinsic =>
  (numbers, _, [first = numbers.constant(identity), ...others]) =>
    others.reduce((all, next) => numbers.apply(operation, all, next), numbers.number(first.number, first.single));

const test =
  (holds: (numbers: Numbers, x: Value) => Value, coerces: boolean): Intrinsic =>
  (numbers, argument) => {
    const result = holds(numbers, argument(0).number);
    return numbers.boolean(
      coerces ? result : numbers.builder.apply('and', numbers.hasTag(argument(0), 'number'), result),
    );
  };

const isNotANumber = ({ builder }: Numbers, x: Value) => builder.apply('not', builder.apply('feq', x, x));
const isFiniteNumber = (numbers: Numbers, x: Value) =>
  numbers.builder.apply('flt', numbers.builder.apply('fabs', x), numbers.float(Infinity));
const isWhole = (numbers: Numbers, x: Value) =>
  numbers.builder.apply(
    'and',
    isFiniteNumber(numbers, x),
    numbers.builder.apply('feq', numbers.builder.apply('ftrunc', x), x),
  );

const ofMath: Readonly<Record<string, Intrinsic | undefined>> = {
  abs: direct('fabs'),
  trunc: direct('ftrunc'),
  round: direct('roundHalfUp'),
  min: folded('fmin', Infinity),
  max: folded('fmax', -Infinity),
  hypot: (numbers, _, all) => (all.length > 0 ? numbers.apply('hypot', ...all) : numbers.constant(0)),
  fround: (numbers, argument) => numbers.number(numbers.roundToSingle(argument(0).number)),
  random: (numbers) => numbers.number(numbers.builder.append({ kind: 'random' }, f64, [], range(0, 1 - 2 ** -53, 0))),
  imul: (numbers, argument) =>
    numbers.wrap(numbers.builder.apply('mul', numbers.toWord(argument(0)), numbers.toWord(argument(1)))),
  clz32: (numbers, argument) => {
    const { builder } = numbers;
    const zeros = builder.apply('clz', builder.convert('toInt32', i32, argument(0).number));
    return numbers.fromInteger(builder.convert('zext', index, zeros));
  },
  sign: (numbers, argument) => {
    const { builder } = numbers;
    const x = argument(0).number;
    if (x.range.step >= 1) {
      return numbers.number(builder.apply('lesser', builder.apply('greater', x, numbers.float(-1)), numbers.float(1)));
    }
    const unlessPositive = builder.apply('select', builder.apply('flt', x, numbers.float(0)), numbers.float(-1), x);
    return numbers.number(
      builder.apply('select', builder.apply('flt', numbers.float(0), x), numbers.float(1), unlessPositive),
    );
  },
};

const intrinsics = new Map<unknown, Intrinsic>();
/** What each function was called when Polyloom was loaded, which settles what it is compiled to. */
export const intrinsicNames = new Map<unknown, string>();

function define(name: string, callee: unknown, intrinsic: Intrinsic): void {
  intrinsics.set(callee, intrinsic);
  intrinsicNames.set(callee, name);
}

define('Number', Number, (numbers, argument, all) =>
  all.length > 0 ? numbers.number(argument(0).number) : numbers.constant(0),
);
define('Boolean', Boolean, (numbers, argument) => numbers.boolean(numbers.truthiness(argument(0))));
define('isNaN', isNaN, test(isNotANumber, true));
define('isFinite', isFinite, test(isFiniteNumber, true));
define('Number.isNaN', Number.isNaN, test(isNotANumber, false));
define('Number.isFinite', Number.isFinite, test(isFiniteNumber, false));
define('Number.isInteger', Number.isInteger, test(isWhole, false));

for (const name of Object.getOwnPropertyNames(Math)) {
  const intrinsic = ofMath[name] ?? (isOperation(name) ? direct(name) : undefined);
  if (intrinsic) define(`Math.${name}`, Reflect.get(Math, name), intrinsic);
}

/** The built-ins that take or give something other than numbers. */
export const otherBuiltIns = new Map<unknown, string>();

const stringMethods = ['charCodeAt', 'charAt', 'codePointAt', 'indexOf', 'substring', 'substr', 'slice'];

export const isStringMethodName = (key: string): boolean => stringMethods.includes(key);

for (const [owner, name] of [
  ...stringMethods.map((key) => [String.prototype, key] as const),
  [Function.prototype, 'call'],
  [globalThis, 'parseInt'],
  [String, 'fromCharCode'],
  [Array, 'isArray'],
] as const) {
  otherBuiltIns.set(Reflect.get(owner, name), name);
  intrinsicNames.set(Reflect.get(owner, name), name);
}

for (const [name, owner] of [
  ['Array.from', Array],
  ['TypedArray.from', Object.getPrototypeOf(Int8Array) as Int8ArrayConstructor],
] as const) {
  otherBuiltIns.set(Reflect.get(owner, 'from'), name);
  intrinsicNames.set(Reflect.get(owner, 'from'), name);
}

export const isIntrinsic = (callee: unknown): boolean => intrinsics.has(callee);

/** How many arguments it looks at. As the callback of `map` it is given more. */
export const arityOf = (callee: unknown): number =>
  /^Math\.(min|max|hypot)$/.test(intrinsicNames.get(callee) ?? '') ? Infinity : (callee as () => unknown).length;

export function callIntrinsic(numbers: Numbers, callee: unknown, all: readonly Primitive[]): Primitive | undefined {
  return intrinsics.get(callee)?.(numbers, (at) => all[at] ?? numbers.constant(undefined), all);
}
