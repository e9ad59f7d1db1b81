// The table of what compiles inside a region, in docs/kernels.md, has an example here for each of its entries.

import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { firstDifference, outcome } from '../outcome.js';

/** The body of a loop over `i`. */
const compiles = {
  for: 'for (let k = 0; k < i; k++) a[i]++;',
  'for…of': 'for (const x of a) a[i] ^= x;',
  while: 'while (a[i] < i) a[i]++;',
  do: 'do a[i]++; while (a[i] < i);',
  labels: 'skip: { if (i) break skip; a[i]++; }',
  break: 'if (a[i]++) break;',
  continue: 'if (i & 1) continue; a[i]++;',
  return: 'if (a[i]) return i;',
  if: 'if (i) a[i]++; else a[i]--;',
  switch: 'switch (i) { case 1: a[i]++; default: a[i]++; }',
  var: 'var x = i; a[i] = x;',
  let: 'let x; a[i] = x;',
  const: 'const x = i; a[i] = x;',
  throw: 'if (a[i] < 0) throw new Error(`at ${i}`);',
  arithmetic: 'a[i] = (i ** 2 % 3) - i / 2;',
  bitwise: 'a[i] = (~i >>> 3) & (i << 1);',
  logical: 'a[i] = (i && !a[i]) || (a[i] ?? 1);',
  comparison: 'a[i] = i <= 2 !== (i == 1);',
  assignment: 'a[i] ||= a[0] *= 2;',
  '?:': 'a[i] = i ? 1 : 2;',
  'the comma': 'a[i] = (a[0]++, i);',
  void: 'a[i] = void i;',
  typeof: "a[i] = typeof o.size === 'number';",
  '?.': 'a[i] = o.missing?.size;',
  destructuring: 'const { size } = o; [a[i], a[0]] = [a[0], size];',
  'all of Math': 'a[i] = Math.hypot(i, Math.PI);',
  ...Object.fromEntries(
    ['Number', 'Boolean', 'isNaN', 'isFinite', 'Number.isNaN', 'Number.isFinite', 'Number.isInteger'].map((name) => [
      name,
      `a[i] = ${name}(i / 2);`,
    ]),
  ),
  'captured functions': 'a[i] = twice(i);',
  callbacks: 'const { callback } = o; a[i] = callback(i);',
  methods: 'a[i] = o.plus(i);',
  getters: 'a[i] = o.area;',
  'local functions': 'const next = () => i + 1; a[i] = next();',
  'numeric typed arrays': 'a[i] = i;',
  Buffer: 'o.bytes[i] = i;',
  length: 'a[i] = a.length + o.list.length + o.rows.length + o.text.length;',
  byteLength: 'a[i] = a.byteLength;',
  'plain arrays of numbers': 'o.list[i] += i;',
  'arrays of rows': 'o.rows[i & 1][0] += i;',
  fill: 'a.fill(i, i);',
  set: 'a.set(o.bytes);',
  copyWithin: 'a.copyWithin(i, 1);',
  subarray: 'a.subarray(i)[0] = i;',
  forEach: 'o.list.forEach((x) => (a[i] += x));',
  reduce: 'a[i] = o.list.reduce((x, y) => x + y);',
  'reading properties': 'a[i] = o.size;',
  'assigning numbers to properties': 'o.size += i;',
  'literals that are read by fixed keys': 'a[i] = [i, { i }][1].i;',
  numbers: 'a[i] = 1.5;',
  booleans: 'a[i] = true;',
  undefined: 'a[i] = undefined;',
  null: 'a[i] = null;',
  'comparing strings': "a[i] = o.text === 'text';",
  charCodeAt: 'a[i] = o.text.charCodeAt(i);',
};

const stays = {
  'for…in': 'for (const key in o) a[i]++;',
  try: 'try { a[i]++; } finally {}',
  await: 'a[i] = await i;',
  'function declarations': 'function f() {} a[i]++;',
  in: 'a[i] = i in a;',
  instanceof: 'a[i] = o instanceof Object;',
  delete: 'a[i] = delete o.size;',
  arguments: 'a[i] = arguments.length;',
  new: 'a[i] = new Int8Array(1)[0];',
  'other built-ins': 'a[i] = parseInt(i);',
  'bound functions': 'a[i] = o.bound(i);',
  proxies: 'a[i] = o.proxy(i);',
  recursion: 'a[i] = depth(i);',
  setters: 'o.area = i;',
  'BigInt arrays': 'o.big[i] = o.big[0];',
  DataView: 'a[i] = o.view.getInt8(i);',
  'ragged rows': 'a[i] = o.ragged[0][0];',
  'assigning a row': 'o.rows[0] = o.rows[1];',
  'a variable that switches between arrays': '(i & 1 ? a : o.bytes)[i]++;',
  map: 'if (a.map(twice)[0]) a[i]++;',
  push: 'o.list.push(i);',
  'methods of a row': 'o.rows[0].fill(i);',
  'adding a property': 'o.added = i;',
  'writing to a literal': 'const p = [i]; a[i] = p[0]++;',
  'arrays of objects': 'a[i] = o.points[0].x;',
  'building strings': 'a[i] = o.text + i;',
  BigInt: 'a[i] = 1n > i;',
};

const twice = (x) => 2 * x;
const depth = (n) => (n > 0 ? depth(n - 1) + 1 : 0);

class Things {
  size = 3;
  text = 'text';
  bytes = Buffer.from('abcd');
  list = [1, 2, 3, 4];
  rows = [[1], [2]];
  callback = twice;
  plus(x) {
    return x + this.size;
  }
  get area() {
    return this.size ** 2;
  }
  set area(area) {
    this.size = Math.sqrt(area);
  }
}

const oddThings = {
  bound: twice.bind(null),
  proxy: new Proxy(twice, {}),
  big: new BigInt64Array(4),
  view: new DataView(new ArrayBuffer(4)),
  ragged: [[1], []],
  points: [{ x: 1 }],
};

function functionWith(body) {
  const head = `${body.includes('await') ? 'async ' : ''}function (a, o)`;
  return evaluate(`((twice) => ${head} { for (let i = 0; i < 4; i++) { ${body} } })(${String(twice)})`);
}

test('every entry of the table has an example', () => {
  const text = readFileSync(new URL('../../docs/kernels.md', import.meta.url), 'utf8');
  const [, , ...rows] = /^\| Inside a region[^]*?\n\n/m.exec(text)[0].trim().split('\n');
  const column = (at) => rows.flatMap((row) => row.split('|')[at].replaceAll('`', '').trim().split(', '));
  expect([column(2), column(3)]).toEqual([Object.keys(compiles), Object.keys(stays)]);
});

test.for(Object.entries(compiles))('%s compiles', ([, body]) => {
  const [fn, args] = [functionWith(body), [Int32Array.of(0, 3, 1, 2), new Things()]];
  const compiled = kernel(fn, { captures: { twice }, fallback: 'throw' });
  const actual = outcome(compiled, args);
  expect(actual.error ?? firstDifference(outcome(fn, args), actual)).toBeUndefined();
  expect(String(compiled.explain())).not.toMatch(/declined|fallback/);
});

test.for(Object.entries(stays))('%s stays JavaScript', ([, body]) => {
  const compiled = kernel(functionWith(body), { captures: { twice, depth }, fallback: 'throw' });
  expect(() => compiled(new Int32Array(4), Object.assign(new Things(), oddThings))).toThrow('declined');
});
