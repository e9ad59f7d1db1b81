// Random expressions over every operator and all of Math, on numbers, booleans and `undefined`.
// A scope is `{ arrays, readable, writable, counters }`, each a list of names, and may have `helpers` to call.

import { edgeValues, literal } from './values.js';

const words = (text) => text.split(' ');
const arithmetic = words('+ + + - - * * / % ** & | ^ << >> >>>');
const comparisons = words('< <= > >= == != === !==');
const logical = words('&& || ??');
const assignments = ['', '', '', '', '', '+', '+', ...arithmetic, ...logical].map((operator) => `${operator}=`);
const exactFunctions = words('abs ceil floor round trunc sign sqrt fround clz32');
const hostFunctions = words(
  'acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh',
);
const constants = words('E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2');

function constant(random) {
  return random.weighted([
    [12, () => String(random.integer(0, 9))],
    [3, () => random.pick(['255', '0.5', '0.25', '1.1', '31', '32', '1000', '(-1)', '(-3)'])],
    [4, () => `(${literal(random.pick(edgeValues))})`],
    [1, () => random.pick(['true', 'false', 'undefined'])],
    [1, () => `Math.${random.pick(constants)}`],
  ]);
}

function element(random, scope, depth) {
  const array = random.pick(scope.arrays);
  const counter = () => (scope.counters.length > 0 ? random.pick(scope.counters) : String(random.integer(0, 3)));
  const index = random.weighted([
    [12, counter],
    [2, () => `${counter()} ${random.pick(['+', '-', '*', '>>', '/'])} ${random.integer(1, 3)}`],
    [1, () => `${counter()} + ${counter()}`],
    [1, () => `${array}.length - 1 - ${counter()}`],
    [depth > 0 ? 3 : 0, () => `${expression(random, scope, depth - 1)} & ${random.pick([7, 15, 63, 255])}`],
    // The unary plus keeps `true` and `undefined` from becoming the names of ordinary properties.
    [depth > 0 ? 2 : 0, () => `+${expression(random, scope, depth - 1)}`],
  ]);
  return `${array}[${index}]`;
}

function leaf(random, scope) {
  return random.weighted([
    [4, () => constant(random)],
    [7, () => random.pick([...scope.readable, ...scope.counters])],
    [5, () => element(random, scope, 0)],
    [0.5, () => `${random.pick(scope.arrays)}.length`],
  ]);
}

/** An assignment, increment or decrement, without parentheses around it. */
export function effect(random, scope, depth) {
  const target = random.chance(0.5) ? random.pick(scope.writable) : element(random, scope, Math.min(depth, 2));
  if (random.chance(0.85)) return `${target} ${random.pick(assignments)} ${expression(random, scope, depth)}`;
  return random.pick([`${target}++`, `${target}--`, `++${target}`, `--${target}`]);
}

export function condition(random, scope, depth = 2) {
  if (random.chance(0.25)) return expression(random, scope, depth);
  return `(${expression(random, scope, depth - 1)} ${random.pick(comparisons)} ${expression(random, scope, depth - 1)})`;
}

/** A helper takes an array and two values, which a call may leave out. */
function helperCall(random, scope, operand) {
  return `${random.pick(scope.helpers)}(${[random.pick(scope.arrays), ...random.list(0, 3, operand)].join(', ')})`;
}

/** The result can stand as an operand of any operator. */
export function expression(random, scope, depth) {
  if (depth <= 0) return leaf(random, scope);
  const operand = () => expression(random, scope, depth - random.integer(1, 2));
  const call = (names, low, high) => `Math.${random.pick(names)}(${random.list(low, high, operand).join(', ')})`;
  return random.weighted([
    [3, () => leaf(random, scope)],
    [3, () => element(random, scope, depth)],
    [14, () => `(${operand()} ${random.pick(arithmetic)} ${operand()})`],
    [2, () => `(${operand()} ${random.pick(comparisons)} ${operand()})`],
    [2, () => `(${operand()} ${random.pick(logical)} ${operand()})`],
    [3, () => `(${random.pick(['-', '-', '+', '~', '~~', '!'])}${operand()})`],
    [2, () => `(${condition(random, scope, depth - 1)} ? ${operand()} : ${operand()})`],
    [3, () => call(exactFunctions, 1, 1)],
    [1, () => call(hostFunctions, 1, 1)],
    [2, () => call(['min', 'max', 'min', 'max', 'imul', 'pow', 'atan2'], 2, 2)],
    [0.6, () => call(['min', 'max', 'hypot'], 0, 4)],
    [1, () => `(${effect(random, scope, depth - 1)})`],
    [0.4, () => `(${effect(random, scope, depth - 1)}, ${operand()})`],
    [0.1, () => `(void ${operand()})`],
    ...(scope.helpers?.length ? [[3, () => helperCall(random, scope, operand)]] : []),
  ]);
}
