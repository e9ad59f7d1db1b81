// The nests that a polyhedral optimizer treats specially: contractions, factorizations in place, and stencils in time.

import { element, plus } from './affine-arrays.js';
import { lines } from './affine-scope.js';

function shuffled(random, list) {
  const keyed = list.map((item) => [random.fraction(), item]);
  return keyed.toSorted(([a], [b]) => a - b).map(([, item]) => item);
}

/** The step of a contraction, as a function of the texts of its accumulator and its two operands. */
function contractionStep(scope, Type) {
  const { random } = scope;
  const weight = scope.weight(Type);
  return random.pick([
    (c, a, b) => `${c} += ${a} * ${b};`,
    (c, a, b) => `${c} += ${a} * ${b};`,
    (c, a, b) => `${c} += alpha * ${a} * ${b};`,
    (c, a, b) => `${c} -= ${b} * ${a};`,
    (c, a, b) => `${c} = ${a} * ${b} + ${c};`,
    (c, a, b) => `${c} = ${weight} * ${c} + ${a} * ${b};`,
    (c, a, b) => `${c} += (${a} - ${b}) * (${a} - ${b});`,
    (c, a, b) => `${c} += Math.abs(${a} - ${b}) * ${weight};`,
    (c, a, b) => `${c} = Math.${random.pick(['min', 'max'])}(${c}, ${a} + ${b});`,
    (c, a, b) => `if (${a} + ${b} < ${c}) ${c} = ${a} + ${b};`,
    (c, a, b) => `if (${a} > 0) ${c} += ${a} * ${b};`,
  ]);
}

/** The indexes of the result and of the two operands. Those that the result lacks are summed over. */
const contractions = [
  ...Array.from({ length: 8 }, () => ['ij', 'ik', 'kj']),
  ['bij', 'bik', 'bkj'],
  ['bij', 'bik', 'kj'],
  ['ij', 'ikl', 'lkj'],
  ['i', 'ik', 'k'],
  ['i', 'ik', 'k'],
];

/** `given` is an array that the first operand should be, if it fits. Returns the code and the result's array. */
function product(scope, given) {
  const { random, arrays } = scope;
  const [result, ...factors] = random.pick(contractions).map((indexes) => indexes.split(''));
  const summed = factors[0].filter((index) => !result.includes(index));
  const square = random.chance(0.35) && scope.anyExtent();
  const extents = Object.fromEntries([...result, ...summed].map((index) => [index, square || scope.anyExtent()]));
  const chained = given?.extents.length === factors[0].length;
  if (chained) factors[0].forEach((index, at) => (extents[index] = given.extents[at]));

  const operand = (indexes, reuse, except) => {
    const order = random.chance(0.3) ? shuffled(random, indexes) : indexes;
    return {
      order,
      array: arrays.shaped(
        order.map((index) => extents[index]),
        reuse,
        except,
      ),
    };
  };
  const C = operand(result, 0.3, [given]);
  const apart = random.chance(0.9) ? [C.array] : [];
  const A = chained ? { order: factors[0], array: given } : operand(factors[0], 0.6, apart);
  const B = operand(factors[1], 0.5, apart);
  const second = random.chance(0.15) && factors.map((indexes) => operand(indexes, 0.6, apart));
  const at = ({ array, order }, names) => element(array, ...order.map((index) => names[index]));
  const isReady = ({ order }, names) => order.every((index) => index in names);

  const usesScalar = random.chance(0.35);
  const order =
    usesScalar || random.chance(0.3)
      ? [...shuffled(random, result), ...summed]
      : shuffled(random, [...result, ...summed]);
  const triangular = random.chance(square ? 0.6 : 0.1) && random.pick(order.slice(1));
  const step = contractionStep(scope, C.array.Type);
  const [sum, hoisted] = [scope.newName('sum'), random.chance(0.3) && scope.newName('a')];

  function innermost(inner, names, a) {
    const c = usesScalar ? sum : at(C, names);
    const b = second ? `(${at(B, names)} + ${at(second[0], names)} * ${at(second[1], names)})` : at(B, names);
    return [random.chance(0.05) && `if (${inner.condition()})`, step(c, a ?? at(A, names), b)];
  }

  function level(outer, names, a) {
    const depth = Object.keys(names).length;
    if (depth === order.length) return innermost(outer, names, a);
    if (hoisted && !a && isReady(A, names))
      return [`const ${hoisted} = ${at(A, names)};`, level(outer, names, hoisted)];
    const index = order[depth];
    const range = index === triangular ? outer.triangle(extents[index]) : { extent: extents[index] };
    const loop = outer.loop(range, (inner, name) => level(inner, { ...names, [index]: name }, a));
    if (depth !== result.length || !isReady(C, names)) return loop;
    const c = at(C, names);
    if (!usesScalar) {
      return [
        random.pick(['', `${c} = 0;`, `${c} *= alpha;`]),
        loop,
        random.chance(0.15) && `${c} *= ${outer.weight()};`,
      ];
    }
    const finish = random.pick([sum, sum, `alpha * ${sum} + ${outer.weight()} * ${c}`, `Math.max(${sum}, 0)`]);
    return [`let ${sum} = ${random.pick(['0', '0', c])};`, loop, `${c} = ${finish};`];
  }

  return { code: lines(level(scope, {})), result: C.array };
}

export function contraction(scope) {
  const first = product(scope);
  return lines(first.code, scope.random.chance(0.25) && product(scope, first.result).code);
}

/** Nests that read what they have written to the same matrix. */
export function inPlace(scope) {
  const { random, arrays } = scope;
  const extent = scope.anyExtent();
  const floats = { Type: arrays.Type === Int32Array ? Float64Array : arrays.Type };
  const over = (range) => (outer, body) => outer.loop({ extent, ...range }, body, 0.05);
  const [all, before, from] = [over({}), (to) => over({ to }), (start) => over({ from: start })];
  const matrix = (array) => (i, j) => element(array, i, j);
  const factored = () => matrix(arrays.create([extent, extent], { ...floats, dominant: true }));

  /** Takes a sum of products from `target`, directly or in a scalar, and then applies `finish`. */
  const eliminate = (outer, loop, target, term, finish) => {
    if (random.chance(0.6))
      return [loop(outer, (_, k) => `${target} -= ${term(k)};`), finish && `${target} = ${finish(target)};`];
    const w = outer.newName('rest');
    return [`let ${w} = ${target};`, loop(outer, (_, k) => `${w} -= ${term(k)};`), `${target} = ${finish?.(w) ?? w};`];
  };

  function rowLu() {
    const A = factored();
    const entry = (inner, i, j, end, finish) =>
      eliminate(inner, before(end), A(i, j), (k) => `${A(i, k)} * ${A(k, j)}`, finish);
    return all(scope, (row, i) => [
      before(i)(row, (inner, j) => entry(inner, i, j, j, (x) => `${x} / ${A(j, j)}`)),
      from(i)(row, (inner, j) => entry(inner, i, j, i)),
    ]);
  }
  function rightLookingLu() {
    const A = factored();
    return all(scope, (pivot, k) => {
      const rest = from(`${k} + 1`);
      const scale = (i) => `${A(i, k)} /= ${A(k, k)};`;
      const update = (row, i) => rest(row, (_, j) => `${A(i, j)} -= ${A(i, k)} * ${A(k, j)};`);
      if (random.chance(0.5)) return rest(pivot, (row, i) => [scale(i), update(row, i)]);
      return [rest(pivot, (_, i) => scale(i)), rest(pivot, update)];
    });
  }
  function cholesky() {
    const A = factored();
    const entry = (inner, i, j, finish) =>
      eliminate(inner, before(j), A(i, j), (k) => `${A(i, k)} * ${A(j, k)}`, finish);
    const diagonal = (inner, i) => entry(inner, i, i, (x) => `Math.sqrt(Math.abs(${x}))`);
    const below = (inner, i, j) => entry(inner, i, j, (x) => `${x} / ${A(j, j)}`);
    if (random.chance(0.5))
      return all(scope, (row, i) => [before(i)(row, (inner, j) => below(inner, i, j)), diagonal(row, i)]);
    return all(scope, (column, j) => [diagonal(column, j), from(`${j} + 1`)(column, (inner, i) => below(inner, i, j))]);
  }
  function triangularProduct() {
    const columns = scope.anyExtent();
    const [A, B] = [matrix(arrays.shaped([extent, extent], 0.3)), matrix(arrays.shaped([extent, columns], 0.2))];
    return all(scope, (row, i) =>
      row.loop({ extent: columns }, (inner, j) => {
        const [loop, isTransposed] = [random.pick([from(`${i} + 1`), before(i)]), random.chance(0.5)];
        const term = (k) => `${isTransposed ? A(k, i) : A(i, k)} * ${B(k, j)}`;
        return eliminate(inner, loop, B(i, j), term, (x) => `alpha * ${x}`);
      }),
    );
  }
  function substitution() {
    const [L, x] = [factored(), arrays.shaped([extent], 0.6)];
    const solve = (row, i) => {
      const term = (j) => `${L(i, j)} * ${element(x, j)}`;
      return eliminate(
        row,
        random.pick([before(i), from(`${i} + 1`)]),
        element(x, i),
        term,
        (y) => `${y} / ${L(i, i)}`,
      );
    };
    return scope.loop({ extent }, solve, 0.5);
  }
  function shortestPaths() {
    const D = matrix(arrays.shaped([extent, extent], 0.3));
    const relax = (i, j, k) => `${D(i, j)} = Math.min(${D(i, j)}, Math.abs(${D(i, k)} + ${D(k, j)}));`;
    return all(scope, (outer, k) => all(outer, (row, i) => all(row, (_, j) => relax(i, j, k))));
  }
  return random.oneOf(rowLu, rightLookingLu, cholesky, triangularProduct, substitution, shortestPaths);
}

export function stencil(scope) {
  const { random, arrays } = scope;
  const extents = Array.from({ length: random.pick([1, 1, 2, 2, 2, 3]) }, () => scope.anyExtent());
  const first = arrays.shaped(extents, 0.5);
  const second = () => arrays.shaped(extents, 0.5, [first]);

  /** One pass over the interior, which writes `target` from neighbours in `source`. */
  const sweep = (outer, target, source, radius = random.pick([1, 1, 1, 2])) => {
    const ranges = extents.map((extent) => {
      const [low, high] = random.pick([
        [radius, radius],
        [radius, radius],
        [radius, radius],
        [radius, 0],
        [0, radius],
      ]);
      return { extent, low, high };
    });
    const point = (inner, names) => {
      const neighbour = () =>
        element(source, ...ranges.map(({ low, high }, at) => plus(names[at], random.integer(-low, high))));
      const taps = radius === 0 ? [neighbour()] : random.list(2, 5, neighbour);
      const weight = target.Type === Int32Array ? inner.weight(Int32Array) : (0.98 / taps.length).toFixed(3);
      const forcing = random.chance(0.15) ? ` + 0.1 * ${inner.operand()}` : '';
      const assign = radius > 0 && random.chance(0.15) ? '-=' : '=';
      return `${element(target, ...names)} ${assign} ${weight} * (${taps.join(' + ')})${forcing};`;
    };
    const level = (inner, names) =>
      names.length === ranges.length
        ? point(inner, names)
        : inner.loop(ranges[names.length], (next, name) => level(next, [...names, name]));
    return level(outer, []);
  };

  const step = (outer) => {
    const boundary = () => outer.loop({ extent: extents.at(-1) }, (inner) => inner.update(inner.access()));
    const sweeps = random.oneOf(
      () => [sweep(outer, first, first)],
      () => random.list(1, 2, () => sweep(outer, first, first)),
      (other = second()) => [sweep(outer, other, first), sweep(outer, first, other)],
      (other = second()) => [sweep(outer, other, first), sweep(outer, first, other)],
      (other = second()) => [sweep(outer, other, first), sweep(outer, first, other, 0)],
      (other = second(), third = second()) => [
        sweep(outer, other, first),
        sweep(outer, third, first),
        sweep(outer, first, other),
      ],
    );
    return [random.chance(0.15) && boundary(), sweeps];
  };
  return scope.loop({ extent: random.chance(0.85) ? 'steps' : String(random.integer(2, 5)) }, step, 0.05);
}
