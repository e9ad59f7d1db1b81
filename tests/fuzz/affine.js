// Random sequences of affine loop nests, which the polyhedral optimizer reorders, and arguments on which any illegal
// reordering changes bits.

import { evaluate } from '../evaluate.js';
import { outcome } from '../outcome.js';
import { Arrays, lengthOf, plus } from './affine-arrays.js';
import { afterLoop, freeNest, irregularLoop, scratchNest } from './affine-nests.js';
import { contraction, inPlace, stencil } from './affine-patterns.js';
import { lines, Scope } from './affine-scope.js';

const sizeNames = ['n', 'm', 'p', 'steps'];
const largestSize = 21;
/** The compiler takes smaller sizes as constants, unless a version for a range of them exists already. */
const smallestParameter = 9;
/** The interpreter has to run every iteration. */
const mostIterations = 30_000;
/** Past this, a value swallows what is added to it, and the order of those additions no longer shows. */
const largestValue = 1e12;
const attempts = 12;

function affineNest(scope) {
  return scope.random.weighted([
    [9, () => freeNest(scope)],
    [5, () => contraction(scope)],
    [2, () => inPlace(scope)],
    [1.5, () => scratchNest(scope)],
    [4, () => stencil(scope)],
  ]);
}

function part(scope) {
  const usingCounter = (inner) => (scope.random.chance(0.7) ? freeNest(inner) : affineNest(inner));
  return scope.random.weighted([
    [16, () => affineNest(scope)],
    [2, () => irregularLoop(scope, usingCounter)],
    [2, () => afterLoop(scope, freeNest)],
  ]);
}

function size(random, limit, isLarge) {
  if (isLarge && limit >= smallestParameter) return random.integer(smallestParameter, limit);
  const chosen = random.weighted([
    [1, () => random.integer(0, 1)],
    [4, () => random.pick([2, 3, 5, 7, 11, 13, 17, 19])],
    [5, () => random.integer(2, largestSize)],
    [4, () => random.integer(smallestParameter, largestSize)],
  ]);
  return chosen <= limit ? chosen : random.integer(Math.ceil(limit / 2), limit);
}

/** `numbers` holds the function's numeric arguments by name. */
const valueOf = (text, numbers) => evaluate(`({ ${Object.keys(numbers).join()} }) => ${text}`)(numbers);

function chooseNumbers({ random, arrays, work }, largest, isLarge) {
  const numbers = {};
  let limit = largest;
  do {
    for (const name of sizeNames) numbers[name] = size(random, name === 'steps' ? Math.min(limit, 11) : limit, isLarge);
    limit = Math.floor(limit * 0.85);
  } while (limit > 1 && valueOf(work.join(' + '), numbers) > mostIterations);
  numbers.alpha = 0.25 + random.fraction() / 2;
  for (const { pitch, offset, extents, padding } of arrays.all) {
    if (pitch) numbers[pitch] = valueOf(plus(extents.at(-1), padding), numbers) + random.integer(0, 3);
    if (offset) numbers[offset] = random.integer(0, 9);
  }
  return numbers;
}

function filled(random, array, numbers, scale) {
  const { Type, indexes, dominant, extents, padding, pitch, offset } = array;
  const bound = indexes && valueOf(indexes, numbers);
  const next = () => {
    if (indexes) return Math.floor(random.fraction() * bound);
    return Type === Int32Array ? random.integer(-9, 9) : (2 * random.fraction() - 1) * scale;
  };
  const values = Type.from({ length: valueOf(lengthOf(array), numbers) }, next);
  if (dominant) {
    const rows = valueOf(extents[0], numbers);
    const stride = (numbers[pitch] ?? rows + padding) + 1;
    for (let i = 0; i < rows; i++) values[(numbers[offset] ?? 0) + i * stride] += 1 + rows / 2;
  }
  return values;
}

/** Puts one array in the place of another of its type that is no longer. */
function passTwice(random, arrays, values) {
  const data = arrays.flatMap((array, at) => (array.indexes ? [] : [at]));
  const pairs = data.flatMap((a) => data.map((b) => [a, b]));
  const fitting = pairs.filter(
    ([a, b]) => a !== b && arrays[a].Type === arrays[b].Type && values[a].length >= values[b].length,
  );
  if (fitting.length === 0) return;
  const [kept, replaced] = random.pick(fitting);
  values[replaced] = values[kept];
}

function staysTame(fn, args) {
  const { returned = [], args: results, error } = outcome(fn, args);
  if (error) throw error;
  const floats = results.filter((arg) => ArrayBuffer.isView(arg) && !(arg instanceof Int32Array));
  return [[returned].flat(), ...floats].every((values) => values.every((value) => Math.abs(value) < largestValue));
}

/** Returns the source of a function, and a function that makes one more list of arguments for it. */
export function affineProgram(random) {
  const Type = random.weighted([
    [16, () => Float64Array],
    [3, () => Float32Array],
    [1.5, () => Int32Array],
  ]);
  // Few extents make arrays that fit many nests, and so many dependences.
  const extents = sizeNames
    .slice(0, random.pick([1, 1, 2, 2, 3]))
    .map((name) => (random.chance(0.12) ? String(random.pick([2, 3, 5, 7, 8, 9, 10, 11])) : name));
  const program = { random, arrays: new Arrays(random, Type), extents, work: [], names: 0 };
  const scalars = ['u', 'v'].slice(0, random.pick([0, 0, 0, 1, 1, 2]));
  const scope = new Scope(program).with({ scalars });
  const body = lines(
    scalars.map((name) => `let ${name} = ${random.pick(['0', '0.25', 'alpha'])};`),
    Array.from({ length: random.pick([1, 1, 1, 2, 2, 3]) }, () => part(scope)),
    scalars.length > 0 && (scalars.length === 1 ? 'return u;' : 'return [u, v];'),
  );

  const arrays = program.arrays.all;
  const layout = arrays.flatMap(({ pitch, offset }) => [pitch, offset]).filter(Boolean);
  const numberNames = [...sizeNames, 'alpha', ...layout].filter((name) => new RegExp(`\\b${name}\\b`).test(body));
  const source = lines(
    `function affine(${[...numberNames, ...arrays.map(({ name }) => name)].join(', ')}) {`,
    body,
    '}',
  );
  const plain = evaluate(source);

  let calls = 0;

  /** Feedback can make any program overflow. Then smaller values are tried, and after those smaller sizes. */
  function inputs() {
    const isLarge = calls++ === 0 && random.chance(0.7);
    for (let attempt = 0; ; attempt++) {
      const numbers = chooseNumbers(program, Math.min(largestSize, 3 * (attempts - attempt) - 2), isLarge);
      const values = arrays.map((array) => filled(random, array, numbers, 0.5 ** Math.min(attempt, 5)));
      if (random.chance(0.08)) passTwice(random, arrays, values);
      const args = [...numberNames.map((name) => numbers[name]), ...values];
      if (attempt === attempts - 1 || staysTame(plain, args)) return args;
    }
  }
  return { source, inputs, callCount: 3 };
}
