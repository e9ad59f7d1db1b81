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
  instanceof: 'a[i] = (o instanceof o.constructor) + (a instanceof Array) + (i instanceof Number);',
  '?.': 'a[i] = o.missing?.size;',
  destructuring: 'const { size } = o; [a[i], a[0]] = [a[0], size];',
  'spreading a short array': 'a[i] = Math.max(...[i, 2], ...o.list);',
  'rest parameters': 'const second = (...all) => all[1]; a[i] = second(1, i);',
  'all of Math': 'a[i] = Math.hypot(i, Math.PI);',
  ...Object.fromEntries(
    ['Number', 'Boolean', 'isNaN', 'isFinite', 'Number.isNaN', 'Number.isFinite', 'Number.isInteger'].map((name) => [
      name,
      `a[i] = ${name}(i / 2);`,
    ]),
  ),
  'parseInt of a number': 'a[i] = parseInt(i / 2);',
  'Array.isArray': 'a[i] = Array.isArray(o.list);',
  'captured functions': 'a[i] = twice(i);',
  callbacks: 'const { callback } = o; a[i] = callback(i);',
  methods: 'a[i] = o.plus(i);',
  getters: 'a[i] = o.area;',
  setters: 'o.area = i;',
  'local functions': 'const next = () => i + 1; a[i] = next();',
  'tables of functions': 'a[i] = o.table[i & 1](i);',
  call: 'a[i] = o.plus.call(o, i);',
  'properties of functions': 'a[i] = twice.length;',
  recursion: 'const depth = (n) => (n > 0 ? depth(n - 1) + 1 : 0); a[i] = depth(i);',
  'numeric typed arrays': 'a[i] = i;',
  Buffer: 'o.bytes[i] = i;',
  length: 'a[i] = a.length + o.list.length + o.rows.length + o.text.length;',
  byteLength: 'a[i] = a.byteLength;',
  'plain arrays': 'o.list[i] += i;',
  holes: 'o.holey[i] ??= true;',
  'growing and shortening': 'o.list[4 + i] = i; o.holey.length = 0;',
  'rows of any lengths': 'o.rows[i & 1][0] += o.ragged[i & 1].length;',
  'swapping rows': '[o.rows[0], o.rows[1]] = [o.rows[1], o.rows[0]];',
  'a variable that switches between arrays': '(i & 1 ? a : o.bytes)[i]++;',
  'views of different types on one buffer': 'o.words[0] += i; a[i] = o.halves[0];',
  'new arrays': 'o.list.push(new Int8Array(i));',
  fill: 'o.rows[0].fill(i);',
  set: 'a.set(o.bytes);',
  copyWithin: 'a.copyWithin(i, 1);',
  subarray: 'a.subarray(i)[0] = i;',
  slice: 'a[i] = a.slice(i).length;',
  reverse: 'a.reverse()[0]++;',
  'a short numeric sort': 'a.sort()[0] += 2; o.list.sort((x, y) => y - x);',
  push: 'o.list.push(i);',
  pop: 'a[i] = o.list.pop();',
  indexOf: 'a[i] = a.indexOf(i);',
  includes: 'a[i] = a.includes(i);',
  forEach: 'o.list.forEach((x) => (a[i] += x));',
  map: 'a[i] = a.map(twice)[1];',
  'the filter of a plain array': 'a[i] = o.list.filter((x) => x > i).length;',
  at: 'a[i] = a.at(i - 2);',
  'entries in a for…of': 'for (const [k, x] of o.list.entries()) a[k] += x;',
  reduce: 'a[i] = o.list.reduce((x, y) => x + y);',
  some: 'a[i] = a.some((x) => x > i);',
  every: 'a[i] = a.every((x) => x < i);',
  findIndex: 'a[i] = a.findIndex((x) => x > i);',
  from: 'a[i] = Int8Array.from(a, (x) => x + i)[1];',
  'the get and set of a DataView': 'o.view.setInt16(i, o.view.getUint8(0) - 1);',
  'the read and write of a Buffer for 1 to 8 bytes': 'o.bytes.writeUInt8(o.bytes.readInt16BE(1) & 7, i);',
  'reading properties': 'a[i] = o.size;',
  'assigning properties': 'o.size += i; o.list = a;',
  'adding properties': 'if (i > 1) o.late = i; if (i > 9) o.never = 1; o.early = o.late;',
  literals: 'const p = [i, { i }]; p[1].i++; a[i] = p[1].i;',
  'arrays of objects': 'o.points[i & 1].x += i;',
  'linked objects': 'for (let it = o.chain; it; it = it.next) it.x++;',
  numbers: 'a[i] = 1.5;',
  booleans: 'a[i] = true;',
  undefined: 'a[i] = undefined;',
  null: 'a[i] = null;',
  'comparing strings': "a[i] = o.text === 'text';",
  charCodeAt: 'a[i] = o.text.charCodeAt(i);',
  codePointAt: 'a[i] = o.text.codePointAt(i);',
  'indexOf a character': "a[i] = 'etc'.indexOf(o.text[i]);",
  substring: 'a[i] = o.text.substring(i, 1).length;',
  substr: 'a[i] = o.text.substr(i, 2).charCodeAt(1);',
  'the slice of a string': 'a[i] = o.text.slice(-i).length;',
  'single characters': "a[i] = o.text[i] === String.fromCharCode(116) || o.text.charAt(i) < 'f';",
  'joining strings': "o.text += o.text[i] + '!';",
};

const stays = {
  'for…in': 'for (const key in o) a[i]++;',
  try: 'try { a[i]++; } finally {}',
  await: 'a[i] = await i;',
  'function declarations': 'function f() {} a[i]++;',
  in: 'a[i] = i in a;',
  delete: 'a[i] = delete o.size;',
  arguments: 'a[i] = arguments.length;',
  'new for anything but an array': 'a[i] = new Date(i).getTime();',
  'other built-ins': 'a[i] = parseFloat(i);',
  'bound functions': 'a[i] = o.bound(i);',
  proxies: 'a[i] = o.proxy(i);',
  'BigInt arrays': 'o.big[i] = o.big[0];',
  'growing a row of an argument': 'o.rows[0].push(i);',
  'other sorts': 'o.list.sort();',
  shift: 'a[i] = o.list.shift();',
  'other methods': 'o.list.splice(i, 1);',
  'BigInt methods': 'o.view.setBigInt64(0, o.big[0]);',
  'assigning a link': 'for (let it = o.chain; it; it = it.next) it.next &&= it.next;',
  'keys that are strings and vary': 'a[i] = o[o.text[i]];',
  'turning numbers into strings': 'a[i] = o.text + i;',
  BigInt: 'a[i] = 1n > i;',
};

const twice = (x) => 2 * x;

class Things {
  size = 3;
  text = 'text';
  bytes = Buffer.from('abcd');
  list = [1, 2, 3, 4];
  rows = [[1], [2]];
  holey = Object.assign([], { 2: 1 });
  ragged = [[1], []];
  points = [{ x: 1 }, { x: 2 }];
  chain = { x: 1, next: { x: 2, next: null } };
  view = new DataView(new ArrayBuffer(8));
  words = Int32Array.of(-2);
  halves = new Uint16Array(this.words.buffer);
  callback = twice;
  table = [twice, Math.abs];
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
  const compiled = kernel(functionWith(body), { captures: { twice }, fallback: 'throw' });
  expect(() => compiled(new Int32Array(4), Object.assign(new Things(), oddThings))).toThrow('declined');
});
