// What `explain` reports, and that asking changes nothing.

import { availableParallelism } from 'node:os';
import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { sample } from '../same-as-js.js';

const brighten = evaluate(`function brighten(pixels, width, height) {
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) pixels[y * width + x] *= 1.2;
  }
}`);
const photo = () => [new Uint8ClampedArray(2000 * 2000).fill(100), 2000, 2000];
const kindsOn = ({ remarks }, line) => remarks.filter((remark) => remark.line === line).map(({ kind }) => kind);

test('the result is data, and prints its remarks', () => {
  const explanation = kernel(brighten, { target: 'wasm' }).explain(...photo());
  expect(explanation).toMatchObject({ compiled: true, target: 'wasm', loopNest: expect.stringContaining('for') });
  expect(explanation.remarks.length).toBeGreaterThan(0);
  for (const remark of explanation.remarks) {
    expect(Object.keys(remark).toSorted()).toEqual(['column', 'help', 'kind', 'line', 'message']);
    expect(String(explanation)).toContain(remark.message);
  }
});

test('a remark points at its loop', () => {
  const { remarks } = kernel(brighten).explain(...photo());
  expect(remarks).toContainEqual(expect.objectContaining({ kind: 'vectorized', line: 3, column: 5 }));
});

test.runIf(availableParallelism() > 1)('independent rows are parallel', () => {
  expect(kindsOn(kernel(brighten).explain(...photo()), 2)).toContain('parallel');
});

test('a recurrence is explained, with the array that carries it', () => {
  const prefixSums = evaluate(`function (row) {
    for (let x = 1; x < row.length; x++) row[x] += row[x - 1];
  }`);
  const explanation = kernel(prefixSums).explain(new Float32Array(1_000_000));
  expect(kindsOn(explanation, 2)).toEqual(expect.arrayContaining(['scalar', 'serial']));
  expect(explanation.remarks.find(({ kind }) => kind === 'scalar').message).toContain('row');
});

test('every loop has a remark, compiled or not', () => {
  const mixed = evaluate(`function (a, names) {
    for (let i = 0; i < a.length; i++)
      for (let c = 0; c < 3; c++) a[i] += c;
    for (const name of names) name.trim();
    let n = a[0];
    while (n > 1) n /= 2;
    do n++; while (n < 0);
    for (let i = 0; i < 0; i++) n++;
    return n;
  }`);
  const explanation = kernel(mixed).explain(sample(Float32Array, 5000), ['a']);
  expect([2, 3, 4, 6, 7, 8].filter((line) => kindsOn(explanation, line).length === 0)).toEqual([]);
  expect(kindsOn(explanation, 4)).toContain('declined');
});

test('an index that depends on data is reported as guarded', () => {
  function gather(at, table) {
    for (let i = 0; i < at.length; i++) at[i] = table[at[i]];
  }
  const { remarks } = kernel(gather).explain(sample(Int32Array, 5000), new Int32Array(9));
  expect(remarks.map(({ kind }) => kind)).toContain('guarded');
});

test("a function that cannot be compiled is explained, even under 'throw'", () => {
  function join(a) {
    let text = '';
    for (let i = 0; i < a.length; i++) text += a[i].toFixed(1);
    return text;
  }
  const { compiled, remarks } = kernel(join, { fallback: 'throw' }).explain(new Float32Array(3));
  expect(compiled).toBe(false);
  expect(remarks).toContainEqual(expect.objectContaining({ kind: 'declined', help: expect.stringMatching(/\w/) }));
});

test('arguments, this and captures are left as they were', () => {
  const counts = new Int32Array(8);
  function touchAll(a, state) {
    state.calls++;
    for (let i = 0; i < a.length; i++) a[i] = this.cells[i] = counts[i] = 1;
  }
  const [a, state] = [new Float32Array(8), { calls: 0 }];
  const owner = { cells: new Uint8Array(8) };
  kernel(touchAll, { captures: { counts } }).explain.call(owner, a, state);
  expect([state.calls, ...a, ...owner.cells, ...counts]).toEqual(Array(25).fill(0));
});

test('overlap between the arguments is kept', () => {
  function copy(src, dst) {
    for (let i = 0; i < dst.length; i++) dst[i] = src[i] + 1;
  }
  const whole = new Float32Array(5000);
  const explain = (dst) => kernel(copy, { fallback: 'silent' }).explain(whole, dst).remarks;
  expect(explain(whole.subarray(1))).not.toEqual(explain(whole.slice(1)));
});

test('without arguments it reports the calls so far', () => {
  const compiled = kernel(brighten, { fallback: 'throw' });
  expect(compiled.explain().compiled).toBe(false);
  compiled(...photo());
  expect(compiled.explain().compiled).toBe(true);
  expect(kindsOn(compiled.explain(), 3)).toContain('vectorized');
});
