// Random arithmetic of the kind found in image and signal code, which range analysis can narrow and lanes can hold.
// `leaf` is a function that returns an operand: a load, a counter or a parameter.

export function predicate(random, leaf) {
  const comparison = () => {
    const bound = random.chance(0.5) ? leaf() : random.pick([0, 1, 5, 100, 127.5, 128, 255, 256, -1]);
    return `${leaf()} ${random.pick(['<', '<=', '>', '>=', '===', '!=='])} ${bound}`;
  };
  return random.weighted([
    [6, comparison],
    [2, () => `${comparison()} ${random.pick(['&&', '||'])} ${comparison()}`],
    [1, () => `!(${comparison()})`],
    [1, () => `${leaf()} & 1`],
    [0.5, leaf],
  ]);
}

function division(random, operand, leaf) {
  const divisor = random.chance(0.85) ? random.pick([2, 3, 4, 5, 7, 9, 10, 16, 25, 255, 256, 1000, -3]) : leaf();
  const quotient = `${operand} / ${divisor}`;
  const rounding = random.pick(['floor', 'floor', 'round', 'trunc', 'ceil']);
  return random.pick([
    `((${quotient}) | 0)`,
    `(~~(${quotient}))`,
    `((${quotient}) >>> 0)`,
    `Math.${rounding}(${quotient})`,
    `(${operand} % ${divisor})`,
    `(${quotient})`,
  ]);
}

function clamp(random, operand) {
  const [low, high] = random.pick([
    [0, 255],
    [0, 255],
    [-128, 127],
    [-32768, 32767],
    [0, 65535],
    [-1, 1],
  ]);
  return random.pick([
    `Math.min(${high}, Math.max(${low}, ${operand}))`,
    `Math.max(Math.min(${operand}, ${high}), ${low})`,
    `(${operand} < ${low} ? ${low} : ${operand} > ${high} ? ${high} : ${operand})`,
  ]);
}

/** The result can stand as an operand of any operator. */
export function formula(random, leaf, depth = random.integer(1, 3)) {
  if (depth <= 0) return leaf();
  const operand = () => formula(random, leaf, depth - random.integer(1, 2));
  const integer = () => random.pick([1, 2, 3, 4, 29, 77, 128, 150, 255, 257, 32768, 65599, -1, -2]);
  const float = () => random.pick([0.5, 0.25, 0.299, 1.5, 0.1, -0.75, 1e6]);
  return random.weighted([
    [7, () => `(${operand()} ${random.pick(['+', '+', '-', '*'])} ${operand()})`],
    [4, () => `(${operand()} ${random.pick(['+', '-', '*', '*'])} ${integer()})`],
    [2, () => `(${operand()} ${random.pick(['+', '*', '*'])} ${float()})`],
    [
      2,
      () => `(${operand()} ${random.pick(['>>', '>>', '>>>', '<<'])} ${random.pick([0, 1, 2, 4, 8, 15, 16, 24, 31])})`,
    ],
    [2, () => `(${operand()} ${random.pick(['&', '|', '^'])} ${random.chance(0.5) ? operand() : integer()})`],
    [1, () => `((${operand()} + ${operand()} + 1) >> 1)`],
    [3, () => division(random, operand(), leaf)],
    [1.5, () => clamp(random, operand())],
    [2, () => `Math.${random.pick(['min', 'max', 'min', 'max', 'imul'])}(${operand()}, ${operand()})`],
    [2, () => `Math.${random.pick(['abs', 'abs', 'sqrt', 'round', 'floor', 'fround', 'sign'])}(${operand()})`],
    [2, () => `(${predicate(random, leaf)} ? ${operand()} : ${random.chance(0.5) ? operand() : integer()})`],
    [0.5, () => random.pick([`(-${operand()})`, `(${operand()} ** 2)`, `(${operand()} >> ${leaf()})`])],
    [0.3, () => `Math.${random.pick(['exp', 'sin', 'log', 'clz32'])}(${operand()})`],
  ]);
}
