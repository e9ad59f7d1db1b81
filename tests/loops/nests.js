// Random small loop nests, as text and as the list of the points that they visit, worked out in plain JavaScript.

/** A term is its text in the loop IR and its value at a point. */
const literal = (value) => ({ text: String(value), at: () => value });
export const named = (name) => ({ text: name, at: (point) => point[name] });

const meanings = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  smin: Math.min,
  smax: Math.max,
  abs: Math.abs,
  floorDiv: (a, b) => (b === 0 ? 0 : Math.floor(a / b)),
  sdiv: (a, b) => (b === 0 ? 0 : Math.trunc(a / b)),
  srem: (a, b) => (b === 0 ? 0 : a % b),
  ashr: (a, b) => a >> b,
  and: (a, b) => a & b,
  select: (condition, a, b) => (condition ? a : b),
  slt: (a, b) => a < b,
  sle: (a, b) => a <= b,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
};

export function term(operation, ...given) {
  const operands = given.map((it) => (typeof it === 'number' ? literal(it) : it));
  return {
    text: `${operation}(${operands.map((it) => it.text).join(', ')})`,
    at: (point) => meanings[operation](...operands.map((it) => it.at(point))),
  };
}

export function affine(random, names) {
  const scaled = () => term('mul', named(random.pick(names)), random.pick([1, 1, 1, -1, 2, 3, -2, 4]));
  return random.list(1, 2, scaled).reduce((sum, it) => term('add', sum, it), literal(random.integer(-3, 3)));
}

const condition = (random, names) =>
  term(
    random.pick(['slt', 'sle', 'eq', 'ne', 'ne']),
    named(random.pick(names)),
    random.chance(0.3) ? 0 : affine(random, names),
  );

/** Goes through floats, as `Math.floor(a * 0.7)` does. */
function scaled(a, factor) {
  const text = `toInteger:index(floor(fmul(fromInteger:f64(${a.text}), ${factor}:f64)))`;
  return { text, at: (point) => Math.floor(a.at(point) * factor) };
}

export function anyTerm(random, names, depth) {
  if (depth === 0) return random.chance(0.5) ? named(random.pick(names)) : affine(random, names);
  const inner = () => anyTerm(random, names, random.integer(0, depth - 1));
  return random.oneOf(
    () => term(random.pick(['add', 'sub', 'mul', 'smin', 'smax']), inner(), inner()),
    () => term(random.pick(['add', 'sub', 'mul']), inner(), inner()),
    () =>
      term(
        random.pick(['floorDiv', 'srem', 'sdiv', 'and']),
        inner(),
        random.oneOf(inner, () => random.integer(1, 7)),
      ),
    () =>
      random.oneOf(
        () => term('ashr', inner(), random.integer(1, 2)),
        () => term('abs', inner()),
      ),
    () => term('select', condition(random, names), inner(), inner()),
    () => scaled(inner(), random.pick([0.7, -1.5, 2.25])),
  );
}

export const parameterValues = [-2, 0, 1, 3, 6].flatMap((m) => [0, 1, 2, 5].map((n) => ({ n, m })));
export const names = ['n', 'm', 'i', 'j'];

/** Loops over i and j, perhaps with a test inside. */
export function randomNest(random) {
  const loops = ['i', 'j'].map((name, depth) => {
    const outer = names.slice(0, 2 + depth);
    const start = random.chance(0.6) ? literal(random.integer(0, 1)) : affine(random, outer);
    const end = random.oneOf(
      () => named(random.pick(outer)),
      () => literal(random.integer(2, 5)),
      () => anyTerm(random, outer, random.integer(0, 1)),
    );
    return { name, start, end: random.chance(0.8) ? end : term('smin', end, 6) };
  });
  const guard = random.chance(0.4) ? condition(random, names) : { text: 'true', at: () => true };
  const expand = (points, { name, start, end }) =>
    points.flatMap((point) =>
      Array.from({ length: end.at(point) - start.at(point) }, (_, step) => ({
        ...point,
        [name]: start.at(point) + step,
      })),
    );
  return {
    pointsOf: (parameters) => loops.reduce(expand, [parameters]).filter(guard.at),
    around: (lines) =>
      [
        'parameter n: index in [0, 1000]',
        'parameter m: index in [-1000, 1000]',
        'buffer a: i8',
        ...loops.map(({ name, start, end }) => `for ${name} in ${start.text} .. ${end.text} {`),
        `if ${guard.text} {`,
        ...lines,
        '}',
        '}',
        '}',
      ].join('\n'),
  };
}
