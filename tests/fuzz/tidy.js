// Random loop nests of the shapes that get vectorized and split over threads.
//
// Each is the body of `function (a, b, out, w, h, k)`. A shape returns that body and the lengths its three arrays need
// for given `w` and `h`; `types` narrows the choice of element type for an array.

import { formula, predicate } from './tidy-expressions.js';
import { byteTypes, elementTypes, filledArray, floatTypes, integerTypes, scalar, size } from './values.js';

const lines = (...parts) => parts.flat().filter(Boolean).join('\n');
const all = (length) => (w, h) => [0, 1, 2].map(() => length(w, h));
const leaves =
  (random, ...operands) =>
  () =>
    random.chance(0.1) ? 'k' : random.pick(operands);

function loop(random, i, count, ...body) {
  const header = random.weighted([
    [8, () => `let ${i} = 0; ${i} < ${count}; ${i}++`],
    [1, () => `var ${i} = 0; ${i} <= ${count} - 1; ++${i}`],
    [2, () => `let ${i} = ${count} - 1; ${i} >= 0; ${i}--`],
  ]);
  return lines(`for (${header}) {`, ...body, '}');
}

const grid = (random, ...body) => loop(random, 'y', 'h', loop(random, 'x', 'w', ...body));

function store(random, target, leaf) {
  const value = () => formula(random, leaf);
  return random.weighted([
    [8, () => `${target} = ${value()};`],
    [2, () => `${target} ${random.pick(['+=', '-=', '*=', '^=', '|='])} ${value()};`],
    [2, () => `if (${predicate(random, leaf)}) ${target} = ${value()};`],
    [1, () => `if (${predicate(random, leaf)}) ${target} = ${value()};\nelse ${target} = ${value()};`],
    [1, () => `if (${predicate(random, leaf)}) continue;\n${target} = ${value()};`],
  ]);
}

function map(random) {
  const body = store(random, 'out[i]', leaves(random, 'a[i]', 'a[i]', 'b[i]', 'b[i]', 'out[i]', 'i'));
  return { body: loop(random, 'i', random.pick(['w', 'w', 'a.length']), body), lengths: all((w) => w) };
}

function map2d(random) {
  const leaf = leaves(random, 'a[y * w + x]', 'a[y * w + x]', 'a[x * h + y]', 'b[x]', 'b[y]', 'x', 'y');
  const target = random.pick(['y * w + x', 'y * w + x', 'x * h + y', 'y * w + (w - 1 - x)', 'x', 'y', 'x + y']);
  return { body: grid(random, store(random, `out[${target}]`, leaf)), lengths: all((w, h) => w * h + 1) };
}

const borders = {
  clamped: (at, extent) => `Math.min(${extent} - 1, Math.max(0, ${at}))`,
  selected: (at, extent) => `(${at} < 0 ? 0 : ${at} >= ${extent} ? ${extent} - 1 : ${at})`,
  wrapped: (at, extent) => `((${at} + ${extent}) % ${extent})`,
  ignored: (at) => `(${at})`,
};

function stencil(random) {
  const border = random.pick([borders.clamped, ...Object.values(borders)]);
  const tap = (dx, dy) => `a[${border(`y + ${dy}`, 'h')} * w + ${border(`x + ${dx}`, 'w')}]`;
  const randomTap = () => tap(random.integer(-2, 2), random.integer(-1, 1));
  const radius = random.pick(['1', '1', '2', '(k & 1)']);
  const window = (...body) =>
    lines(
      'let sum = 0, count = 0;',
      `for (let dy = -${radius}; dy <= ${radius}; dy++) {`,
      `for (let dx = -${radius}; dx <= ${radius}; dx++) {`,
      ...body,
      '}',
      '}',
      `out[y * w + x] = ${random.pick(['sum / count', '(sum / 9) | 0', formula(random, leaves(random, 'sum'), 1)])};`,
    );
  const add = (value) => `sum += ${value}${random.pick(['', ' * b[(dy + 2) * 5 + dx + 2]'])};\ncount++;`;
  const outside = 'if (x + dx < 0 || x + dx >= w || y + dy < 0 || y + dy >= h) continue;';
  const inner = leaves(random, 'a[i]', 'a[i - 1]', 'a[i + 1]', 'a[i - w]', 'a[i + w]', 'a[i + w + 1]');
  const interior = () => lines('const i = y * w + x;', store(random, 'out[i]', inner));
  const body = random.oneOf(
    () => grid(random, store(random, 'out[y * w + x]', randomTap)),
    () => grid(random, window(add(tap('dx', 'dy')))),
    () => grid(random, window(outside, add('a[(y + dy) * w + x + dx]'))),
    () => grid(random, 'if (x === 0 || y === 0 || x === w - 1 || y === h - 1) continue;', interior()),
    () => lines('for (let y = 1; y < h - 1; y++) {', 'for (let x = 1; x < w - 1; x++) {', interior(), '}', '}'),
  );
  return { body, lengths: (w, h) => [w * h, 25, w * h] };
}

function strided(random) {
  const stride = random.integer(2, 4);
  const outStride = random.chance(0.6) ? stride : random.integer(1, 4);
  const target = outStride === stride && random.chance(0.3) ? 'a' : 'out';
  const leaf = () => `${random.pick(['a', 'a', 'b'])}[p + ${random.integer(0, stride - 1)}]`;
  const gaps = random.chance(0.4);
  const channels = [0, 1, 2, 3].slice(0, outStride).filter((c) => !gaps || c === 0 || random.chance(0.5));
  const stores = random.chance(0.25)
    ? loop(
        random,
        'c',
        channels.length,
        store(random, `${target}[q + c]`, leaves(random, `a[p + c % ${stride}]`, leaf())),
      )
    : channels.map((c) => store(random, `${target}[q + ${c}]`, leaf));
  const body = random.oneOf(
    () => loop(random, 'i', 'w', `const p = i * ${stride}, q = i * ${outStride};`, stores),
    () => lines(`for (let p = 0, q = 0; p < a.length; p += ${stride}, q += ${outStride}) {`, stores, '}'),
  );
  return { body, lengths: (w) => [w * stride, w * stride, w * outStride] };
}

function inPlace(random) {
  const distance = () => random.pick(['0', '0', '1', '-1', '2', '-3', '-4', '7', '-8', '15', '-16', '(k & 15)']);
  const at = () => `out[i + 16 + ${distance()}]`;
  const leaf = leaves(random, at(), at(), 'a[i]', random.pick(['a[i]', 'out[20]', 'out[w - 1 - i]']));
  const rowAbove = leaves(random, 'out[y * w + x]', `out[y * w + x + ${random.pick(['1', 'w', 'w + 1', 'w + 2'])}]`);
  const body = random.weighted([
    [
      3,
      () =>
        loop(
          random,
          'i',
          'w',
          random.list(1, 2, () => store(random, at(), leaf)),
        ),
    ],
    [1, () => grid(random, store(random, 'out[(y + 1) * w + x + 1]', rowAbove))],
  ]);
  return { body, lengths: all((w, h) => w * (h + 1) + 34) };
}

function accumulator(random, name, leaf) {
  const value = formula(random, leaf, random.integer(0, 2));
  const [initial, update] = random.pick([
    ['0', `${name} += ${value};`],
    ['-0', `${name} ${random.pick(['+', '-'])}= ${value};`],
    ['0', `${name} = (${name} + ${value}) ${random.pick(['| 0', '>>> 0', '& 0xffff'])};`],
    [random.pick(['0', '-1', 'k']), `${name} ${random.pick(['^', '|', '&'])}= ${value};`],
    ['1', `${name} = Math.imul(${name}, ${value} | 1);`],
    ['0', `if (${predicate(random, leaf)}) ${random.pick([`${name}++`, `${name} += ${value}`])};`],
    [random.pick(['Infinity', '0', 'k']), `${name} = Math.min(${name}, ${value});`],
    [random.pick(['-Infinity', '-0', 'k']), `${name} = Math.max(${value}, ${name});`],
    [random.pick(['Infinity', 'a[0]']), `if (${value} ${random.pick(['<', '<='])} ${name}) ${name} = ${value};`],
    [
      random.pick(['-Infinity', 'a[0]']),
      `${name} = ${name} ${random.pick(['>', '>='])} ${value} ? ${name} : ${value};`,
    ],
    ['false', `if (${predicate(random, leaf)}) ${name} = ${random.pick(['true', 'x', value])};`],
  ]);
  return { name, declaration: `let ${name} = ${initial};`, update };
}

function reduction(random) {
  const form = random.pick(['flat', 'flat', 'grid', 'rows']);
  const index = form === 'flat' ? 'x' : 'y * w + x';
  const leaf = leaves(random, `a[${index}]`, `a[${index}]`, `b[${index}]`);
  const totals = random.list(1, form === 'rows' ? 1 : 3, (i) => accumulator(random, `s${i}`, leaf));
  const declarations = totals.map((total) => total.declaration);
  const updates = totals.map((total) => total.update);
  if (random.chance(0.15)) updates.push(`out[${index}] = ${random.pick(['s0', leaf()])};`);
  const row = loop(random, 'x', 'w', updates);
  const result = `return [${totals.map((total) => total.name).join(', ')}];`;
  const body = {
    flat: () => lines(declarations, row, result),
    grid: () => lines(declarations, loop(random, 'y', 'h', row), result),
    rows: () => loop(random, 'y', 'h', declarations, row, 'out[y] = s0;'),
  }[form]();
  return { body, lengths: all((w, h) => Math.max(w * h, w, h)) };
}

function histogram(random) {
  const bin = random.pick(['a[i]', 'a[i]', 'a[i] & 15', 'a[i] >> 4', '(a[i] + b[i]) >> 1', 'Math.floor(a[i] / 10)']);
  const update = random.pick(['++', '++', '--', ' += b[i]', ' ^= b[i]', ' = i', ` = Math.max(out[${bin}], b[i])`]);
  const guard = random.chance(0.2) ? `if (${predicate(random, leaves(random, 'b[i]'))}) ` : '';
  const bins = random.pick([256, 256, 16]);
  return {
    body: loop(random, 'i', 'a.length', `${guard}out[${bin}]${update};`),
    lengths: (w, h) => [w * h, w * h, bins],
    types: { a: [...byteTypes, ...elementTypes] },
  };
}

function lookUp(random) {
  const index = random.pick(['a[i]', 'a[i]', 'a[i] & 255', 'a[i] >> 1', 'Math.round(a[i])', 'i >> 1', '(i * k) | 0']);
  const entries = random.pick([256, 256, 16]);
  return {
    body: loop(random, 'i', 'w', store(random, 'out[i]', leaves(random, `b[${index}]`, `b[${index}]`, 'a[i]'))),
    lengths: (w) => [w, entries, w],
    types: { a: [...byteTypes, ...elementTypes] },
  };
}

function innerWhile(random) {
  const leaf = leaves(random, 'z', 'z', 'b[i]', 'n');
  const limit = random.pick(['h', '12', '(b[i] & 7)']);
  const step = random.pick([
    `z = ${formula(random, leaf)};`,
    'z = z * z * 0.25 + b[i];',
    'z = z & 1 ? 3 * z + 1 : z >> 1;',
  ]);
  const exit = `if (${predicate(random, leaf)}) ${random.pick(['break', 'break', 'continue', 'continue outer'])};`;
  const inner = random.pick([
    lines(`while (n < ${limit} && (${predicate(random, leaf)})) {`, step, 'n++;', '}'),
    lines(`for (; n < ${limit}; n++) {`, exit, step, '}'),
    lines('do {', step, exit, `} while (++n < ${limit});`),
  ]);
  const body = loop(random, 'i', 'w', 'let z = a[i], n = 0;', inner, `out[i] = ${random.pick(['n', 'z', 'n + z'])};`);
  return { body: `outer: ${body}`, lengths: all((w) => w) };
}

function dotProducts(random) {
  const terms = random.pick(['3', '8', '(k & 15)', '(k & 15)']);
  const start = `let sum = ${random.pick(['0', '0', 'k', 'b[0]'])};`;
  const dot = (product) => lines(start, loop(random, 'j', terms, `sum += ${product};`));
  const finish = (target) => store(random, target, leaves(random, 'sum'));
  const right = random.pick(['b[j * w + x]', `b[x * ${terms} + j]`]);
  const body = random.oneOf(
    () => loop(random, 'x', 'w', dot('a[x + j] * b[j]'), finish('out[x]')),
    () => loop(random, 'y', 'h', start, loop(random, 'x', 'w', 'sum += a[y * w + x] * b[x];'), finish('out[y]')),
    () => grid(random, dot(`a[y * ${terms} + j] * ${right}`), finish('out[y * w + x]')),
    () =>
      loop(
        random,
        'y',
        'h',
        loop(random, 'j', terms, loop(random, 'x', 'w', `out[y * w + x] += a[y + j] * ${right};`)),
      ),
  );
  return { body, lengths: all((w, h) => (w + 16) * (h + 16)) };
}

function triangular(random) {
  const range = random.pick(['x = 0; x < y', 'x = 0; x <= y', 'x = y; x < w', 'x = y + 1; x < w']);
  const leaf = leaves(random, 'a[y * w + x]', 'a[x * w + y]', 'b[x]', 'b[y]', 'out[x * w + y]');
  const target = random.pick(['out[y * w + x]', 'out[y * w + x]', 'out[y]', 'out[x]']);
  const body = loop(random, 'y', 'w', `for (let ${range}; x++) {`, store(random, target, leaf), '}');
  return { body, lengths: all((w) => w * w) };
}

function runningPointers(random) {
  const leaf = leaves(random, 'first', 'first', 'b[x]', 'previous');
  const emit = () =>
    `${random.chance(0.15) ? `if (${predicate(random, leaf)}) ` : ''}out[q++] = ${formula(random, leaf)};`;
  const read = random.pick(['const first = a[p++];', 'const first = a[p];\np += 2;', 'const first = a[++p];']);
  const row = loop(random, 'x', 'w', read, random.list(1, 3, emit), random.chance(0.3) && 'previous = first;');
  const rows = loop(random, 'y', 'h', row, random.chance(0.3) && 'q += 3;');
  return {
    body: lines('let p = 0, q = 0, previous = 0;', random.pick([row, rows]), 'return [p, q, previous];'),
    lengths: all((w, h) => 3 * (w + 1) * (h + 1)),
  };
}

/** Counters in every spelling, and sums of them that are used inside and after their loops. */
function recurrences(random) {
  const repeat = (i, bounds, ...body) => {
    const [count, other, step] = [random.pick(bounds), random.pick(bounds), random.pick([1, 1, 2, 3])];
    const inside = lines(...body, random.chance(0.15) && `if (${random.pick(['q > 40', `a[${i}] > 3`])}) break;`);
    return random.pick([
      `for (${i} = 0; ${i} < ${count}; ${i} += ${step}) {\n${inside}\n}`,
      `for (${i} = 0; ${i} < ${count} && ${i} + 1 <= ${other}; ${i} += ${step}) {\n${inside}\n}`,
      `for (${i} = 0; ${i} < ${count} || ${i} < ${other}; ${i}++) {\n${inside}\n}`,
      `for (${i} = ${other}; ${i} !== ${count}; ${i} += ${step}) {\nif (${i} > 80) break;\n${inside}\n}`,
      `${i} = ${count};\nwhile (${i}-- > 0) {\n${inside}\n}`,
      `${i} = 0;\ndo {\n${inside}\n} while ((${i} += ${step}) < ${count});`,
    ]);
  };
  const advance = (...steps) =>
    random.list(0, 2, () =>
      random.pick([
        `p += ${random.pick(steps)};`,
        `q += ${random.pick(steps)};`,
        'q += p;',
        `last = ${random.pick(steps)};`,
      ]),
    );
  const use = `out[${random.pick(['q++', 'p', 'x', 'y * w + x'])}] = ${random.pick(['p', 'q', 'last', 'a[x] + p'])};`;
  const row = repeat('x', ['w', 'w', 'y', 'y + 1', 'w - y', 'h', '5'], advance('1', '-2', 'y', 'x', 'w'), use);
  const rows = repeat('y', ['h', 'h', 'w', '3'], advance('1', 'y', 'w'), row, advance('1', 'x', 'y'));
  return {
    body: lines('let p = 0, q = 0, last = -1, x = 0, y = 0;', rows, 'return [p, q, last, x, y];'),
    lengths: all((w, h) => 2 * (w + 2) * (h + 2)),
  };
}

function search(random) {
  const exit = random.pick(['return i;', 'break;']);
  const leaf = leaves(random, 'a[i]', 'b[i]');
  const test = `if (${predicate(random, leaf)}) ${exit}`;
  const body = loop(random, 'i', 'w', test, random.chance(0.5) && store(random, 'out[i]', leaf));
  return { body: lines(body, 'return -1;'), lengths: all((w) => w) };
}

const common = [map, stencil, strided, reduction, recurrences];
const rest = [map2d, inPlace, histogram, lookUp, innerWhile, dotProducts, triangular, runningPointers, search];
const shapes = [...common, ...common, ...rest];

/** Returns the source of a function, and a function that makes one more list of arguments for it. */
export function tidyProgram(random) {
  const shape = random.pick(shapes);
  const { body, lengths, types: wanted = {} } = shape(random);
  const family = random.pick([byteTypes, integerTypes, floatTypes, elementTypes]);
  const types = ['a', 'b', 'out'].map((name) => random.pick(wanted[name] ?? family));
  if (random.chance(0.3)) types[2] = random.pick([types[0], Uint8ClampedArray]);

  const inputs = () => {
    const [w, h] = random.chance(0.75) ? [size(random), size(random, 9)] : [size(random, 20), size(random)];
    const slack = random.pick([0, 0, 0, 0, 0, 0, 5, 5, 20, -1]);
    const arrays = lengths(w, h).map((length, i) => filledArray(random, types[i], length + slack));
    if (types[0] === types[1] && random.chance(0.15)) arrays[1] = arrays[0];
    if (types[0] === types[2] && random.chance(0.15)) arrays[2] = random.pick([arrays[0], arrays[0].subarray(1)]);
    return [...arrays, w, h, random.chance(0.6) ? random.integer(0, 9) : scalar(random)];
  };
  return { source: lines(`function ${shape.name}(a, b, out, w, h, k) {`, body, '}'), inputs };
}
