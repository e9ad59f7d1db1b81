// Seeded loops that carry state from one iteration to the next, compared with plain JavaScript on every engine.

import { expect, test } from 'vitest';
import { wasmEngine } from '../../src/driver/engine.ts';
import { kernelOn } from '../../src/driver/kernel.ts';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { compare, engines } from '../fuzz/compare.js';
import { Random } from '../fuzz/random.js';
import { expectSameAsJs, sample } from '../same-as-js.js';

/** For a longer search, set SEEDS. */
const seeds = Number(process.env.SEEDS ?? 10);
const types = [Uint8Array, Int16Array, Int32Array, Float32Array, Float64Array];

function expectAllAgree(generate) {
  for (let seed = 1; seed <= seeds; seed++) {
    const random = new Random(seed);
    const { source, inputs } = generate(random);
    const calls = [37, 0, 1, 16].map((n) => ({ args: inputs(n), inHeap: random.chance(0.5) }));
    const { failure, compiled } = compare({ source, calls }, engines);
    expect(failure, source).toBeUndefined();
    expect(compiled, source).toBeGreaterThan(0);
  }
}

function remarksOn(fn, args) {
  const options = { threads: 2, polyhedral: false };
  expectSameAsJs(fn, args, options);
  const { remarks } = kernel(fn, options).explain(...args);
  return remarks.map(({ message }) => message).join('\n');
}

/** `#` stands for the channel. Now and then one channel differs from the rest, or reads another's values. */
function channels(random) {
  const count = random.pick([2, 3, 4, 4, 8]);
  const leaf = () =>
    random.pick([
      's#',
      't#',
      's#',
      'a[p + #]',
      'b[p + #]',
      'a[p + @]',
      'b[p + @]',
      's@',
      'k',
      '(# + 2)',
      '0.3',
      'a[p]',
    ]);
  const term = (depth) =>
    depth === 0
      ? leaf()
      : random
          .pick([
            '(X + X)',
            '(X ± X)',
            '(X * X)',
            '(X ^ X)',
            '(X >> 3)',
            '(X >> #)',
            'Math.min(X, X)',
            '(X < X ? X : X)',
          ])
          .replace(/X/g, () => term(depth - 1 - Number(depth > 1 && random.chance(0.3))));
  const wrap = random.pick(['(X) | 0', '(X) & 255', '(X) * 0.25', '(X) * 0.25', 'Math.fround(X)']);
  const steps = [`s# = ${wrap.replace('X', term(2))};`, 't# = s#;', `${random.pick(['a', 'b'])}[p + #] = ${term(1)};`];
  if (random.chance(0.3)) steps.push('if (s# > 9) b[p] = t#;');
  if (random.chance(0.5)) steps.reverse();
  const ofChannel = (text, at) =>
    text
      .replaceAll('#', at)
      .replaceAll('@', random.chance(0.9) ? count - 1 - at : 0)
      .replaceAll('±', at % 2 ? '+' : '-');
  const each = (text) => Array.from({ length: count }, (_, at) => ofChannel(text, at)).join('\n');
  const source = `function (a, b, n, k) {
    ${each('let s# = #, t# = 1;')}
    for (let p = 0; p < n * ${count}; p += ${count}) {
      ${random.chance(0.5) ? steps.map(each).join('\n') : each(steps.join(' '))}
    }
    return s0 - t${count - 1};
  }`;
  const [first, second] = [random.pick(types), random.pick(types)];
  return { source, inputs: (n) => [sample(first, n * count), sample(second, n * count, 50), n, 0.75] };
}

function scratchRows(random) {
  const fills = ['0; x < w', '0; x < w', '0; x < w', '1; x < w', '0; x < w - 1', '0; x < y', '0; x < w && a[y] > 0'];
  const fill = `for (let x = ${random.pick(fills)}; x++) line[x] = a[y * w + x] ${random.pick(['', '', '', '+ line[x]'])};`;
  const fixed = random.pick(['v[0] = a[y];', 'if (a[y] > 0) v[0] = 1;', 'if (a[y] > 0) v[0] = 1; else v[0] = y;']);
  const read = random.pick(['line[w - 1 - x]', 'line[x] + v[0]', 'line[a[x] & 7]', 'line[x + 1]', 'v[0] * v[1]']);
  const use = `for (let x = 0; x < w; x++) b[y * w + x] = ${read};`;
  const extra = ['', '', 'line[0] = y;', 'line[w] = y;', 'if (a[y] > 99) continue;', 'line[y & 15]++;', 'last = a[y];'];
  const parts = [random.pick(extra), fill, random.chance(0.5) ? fixed : '', random.pick(extra), use];
  if (random.chance(0.15)) parts.reverse();
  if (random.chance(0.25)) parts.splice(0, 5, random.pick(extra), fixed, 'b[y] = v[0] + v[1];', random.pick(extra));
  const source = `function (a, b, line, v, w, h) {
    let last = 5;
    for (let y = 0; y < h; y++) { ${parts.join('\n')} }
    return last;
  }`;
  const [type, spare] = [random.pick(types), random.pick([0, 1, 9])];
  const rows = (h) => [sample(type, 13 * h + 13), sample(type, 13 * h + 13, 9)];
  return { source, inputs: (h) => [...rows(h), sample(type, 13 + spare, 7), sample(type, 2), 13, h] };
}

function runningSums(random) {
  const wraps = ['X', '(X) | 0', '(X) >>> 0', '(X) & 255', '(X) % 255', '(X) % 65521', '(X) & 0xffff', '(X) % 15'];
  const first = random.pick(wraps);
  const second = random.chance(0.6) ? first : random.pick(wraps);
  const steps = [
    `s = ${first.replace('X', random.pick(['s + a[i]', 's + a[i] * 3 + 1', 's - a[i]', 's + (a[i] ^ i)']))};`,
    `t = ${second.replace('X', random.pick(['t + s', 't + s', 't + 2 * s + a[i]', 't - s', 't + 7', 't ^ s ^ a[i] ^ i']))};`,
  ];
  const source = `function (a, n, s, t) {
    for (let from = 0; from < n; ) {
      const end = ${random.pick(['n', 'Math.min(n, from + 9)', 'from + Math.min(n - from, 20)'])};
      for (let i = from; i < end; i++) { ${(random.chance(0.7) ? steps : steps.toReversed()).join(' ')} }
      from = end;
    }
    return [s, t];
  }`;
  const [type, start] = [random.pick([Uint8Array, Uint8Array, Int16Array, Uint32Array]), random.pick([1, 70_000, -9])];
  return { source, inputs: (n) => [sample(type, n, 3e9), n, start, 300] };
}

test.for([channels, scratchRows, runningSums].map((it) => [it.name, it]))('%s', { timeout: 600_000 }, ([, generate]) =>
  expectAllAgree(generate),
);

test('the channels of a recursive filter run on lanes', () => {
  const each = (text) => [0, 1, 2, 3].map((at) => text.replaceAll('#', at)).join('');
  const smooth = evaluate(`function (pixels, out, k) {
    ${each('let s# = 0;')}
    for (let p = 0; p < pixels.length; p += 4) { ${each('s# += (pixels[p + #] - s#) * k; out[p + #] = s#;')} }
  }`);
  expect(remarksOn(smooth, [sample(Uint8Array, 4000), new Float32Array(4000), 0.1])).toMatch('like statements on 4');
});

test('each thread gets a line buffer, and the caller sees the last line', () => {
  function mirror(image, line, width, height) {
    for (let y = 0; y < height; y++) {
      let sum = 0;
      for (let x = 0; x < width; x++) line[x] = sum = sum * 0.5 + image[y * width + x];
      for (let x = 0; x < width; x++) image[y * width + x] = sum = sum * 0.5 + line[width - 1 - x];
    }
  }
  const args = [sample(Float32Array, 120_000), sample(Float32Array, 500), 400, 300];
  expect(remarksOn(mirror, args)).toMatch('own copy of `line`');
});

test('a scratch vector does not keep a loop off lanes', () => {
  function rotate(points, v) {
    for (let i = 0; i < points.length; i += 2) {
      v[0] = points[i] * 0.6 - points[i + 1] * 0.8;
      v[1] = points[i] * 0.8 + points[i + 1] * 0.6;
      points[i] = v[0];
      points[i + 1] = v[1];
    }
  }
  expect(remarksOn(rotate, [sample(Float32Array, 4000), new Float32Array(2)])).toMatch(/this loop runs on \d+ lanes/);
});

test('sums that are kept small by the length of a block are integers, and run on lanes', () => {
  function checksum(bytes) {
    let [a, b] = [1, 0];
    for (let i = 0; i < bytes.length;) {
      for (const end = Math.min(i + 3800, bytes.length); i < end; i++) b += a += bytes[i];
      a %= 65521;
      b %= 65521;
    }
    return b * 65536 + a;
  }
  const bytes = new Uint8Array(5 << 20).fill(255);
  expect(kernel(checksum, { fallback: 'throw' })(bytes)).toBe(checksum(bytes));
  expect(String(kernel(checksum).explain(bytes))).toMatch(/this loop runs on \d+ lanes/);
});

test.for([256, 200, 0])('a hash of many table entries, where one table has %i', (length) => {
  const lookUps = Array.from({ length: 8 }, (_, at) => `t${at % 5}[bytes[i + ${at}] ^ (${at < 2 ? 'hash & 255' : 0})]`);
  const hashOf = evaluate(`function (bytes, t0, t1, t2, t3, t4) {
    let hash = 0;
    for (let i = 0; i + 8 <= bytes.length; i += 8) hash = ${lookUps.join(' ^ ')};
    return hash;
  }`);
  const tables = [256, 256, length, 300, 256].map((size, at) => sample(Int32Array, size, 1e9 + at));
  expectSameAsJs(hashOf, [sample(Uint8Array, 100_000), ...tables]);
});

test('what is left after each block is an integer, and counts the loop inside', () => {
  function blocks(bytes, left) {
    let [sum, at] = [0, 0];
    while (left !== 0) {
      let count = left > 2000 ? 2000 : left;
      left -= count;
      do sum = (sum + bytes[at++]) | 0;
      while (--count);
    }
    return sum;
  }
  const args = [sample(Uint8Array, 9000), 9000];
  expectSameAsJs(blocks, args);
  expect(kernel(blocks).explain(...args).loopNest).toMatch(/^while.*\n +for/);
});

test.for([
  ['a quotient of the counter', 'for (let i = 0; i < a.length; i += 4) b[i / 4] = a[i] + a[i + 1];'],
  ['a third of the counter', 'for (let i = 2; i < 900; i += 3) b[(i / 3) | 0] = a[i] + a[i + 1];'],
  ['a seed that is undefined', 'let c; for (let i = 0; i < n; i++) c ^= a[i]; return c;'],
  ['a flag for the first', 'let first = true; for (let i = 0; i < n; i++) { b[i] = first ? 7 : a[i]; first = false; }'],
])('a loop with %s runs on lanes', ([, body]) => {
  const fn = evaluate(`function (a, b, n) { ${body} }`);
  const inputs = (n) => [sample(Int16Array, 1000), new Int16Array(1000), n];
  expect(remarksOn(fn, inputs(1000))).toMatch(/runs on \d+ lanes/);
  for (const n of [0, 1]) expectSameAsJs(fn, inputs(n));
});

test.for([
  ['a[i] -= a[0] * b[i]; a[i + 1] -= a[0] * b[i + 1];', true],
  ['a[i] = a[i - 1] + b[i]; a[i + 1] = a[i] + b[i + 1];', false],
  ['a[i] = b[i] * 2; a[i + 1] = b[i + 1] * 3;', false],
  ['a[i] = b[i] * 2; a[i + 1] = b[i + 2] * 2;', false],
  ['a[i] = b[i] + i; a[i + 1] = b[i + 1] + i;', false],
  ['a[i] = b[99 - i]; a[i + 1] = b[98 - i];', true],
])('a loop is rolled up only if its halves are alike: %s', ([body, isRolled]) => {
  const fn = evaluate(`function (a, b, n) { for (let i = 1; i < n; i += 2) { ${body} } }`);
  const args = [sample(Float64Array, 100), sample(Float64Array, 100, 3), 96];
  expectSameAsJs(fn, args);
  let stores;
  const inspect = (stage, code) => {
    const loop = stage === 'reroll' && code.body.find(({ kind }) => kind === 'for');
    if (loop) stores = loop.body.filter(({ kind }) => kind === 'store').length;
  };
  kernelOn({ ...wasmEngine, inspect }, fn, { fallback: 'throw' })(...args);
  expect(stores).toBe(isRolled ? 1 : 2);
});
