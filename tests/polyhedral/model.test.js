// Nests that are easy to model wrongly. Each runs under several schedules, with tiny tiles.

import { describe, expect, test } from 'vitest';
import { sample } from '../same-as-js.js';
import { doubles, expectSameUnderManySchedules, section } from './schedules.js';

const squares = (n) => [n, ...doubles(n * n, n * n, n * n)];
const check = (body, argsAt = squares, options) =>
  expectSameUnderManySchedules(`function (n, A, B, C) { ${body} }`, argsAt, options);
const overRows = (body) => `for (let i = 0; i < n; i++) { ${body} }`;
const overColumns = (body) => `for (let j = 0; j < n; j++) { ${body} }`;

describe('a value that is loaded before an inner loop', () => {
  test.for([
    ['by the loop that uses it', overColumns('B[i * n + j] += x; A[j] = C[i * n + j];')],
    ['before the loop that uses it', overColumns('A[j] += 1;') + overColumns('B[i * n + j] += x;')],
    ['by a loop beside its last use', overColumns('B[i * n + j] += x; for (let k = 0; k < j; k++) A[k] += C[j];')],
  ])('keeps its value when the element is overwritten %s', ([, rest]) => {
    check(overRows(`const x = A[i]; ${rest}`));
  });

  test('keeps its value when the element that gave its index is overwritten', () => {
    const args = (n) => [n, Int32Array.from({ length: n }, (_, i) => (i * 5) % n), ...doubles(n * n, n)];
    check(overRows(`const x = C[A[i] & 0]; A[i] = 0; ${overColumns('B[i * n + j] += x + A[j]; C[j] *= 0.5;')}`), args);
  });

  test('may cancel out of the condition around a loop', () => {
    const args = (n) => [n, sample(Int32Array, n, 50), ...doubles(n * n, n)];
    check(overRows(`const x = A[i]; if (x + i < x + 5) ${overColumns('B[i * n + j] += x; A[j] += 1;')}`), args);
  });

  test('may be one of several that have the same first statement', () => {
    const loads = 'const x = A[i * n], y = B[i * n], z = C[i * n]; C[i * n] = y + z;';
    const inner = 'for (let j = 1; j < n; j++) { A[i * n + j] += x * y; B[i * n + j] += z; C[i * n + j] -= x; }';
    check(overRows(loads + inner));
  });
});

describe('a scalar', () => {
  const dot = 'let s = 0; for (let k = 0; k < n; k++) s += A[i * n + k] * B[k * n + j];';

  test.for([
    ['is read at the end', `${dot} C[i * n + j] = s + C[i * n + j];`],
    ['is read meanwhile', `let s = 0; for (let k = 0; k < n; k++) s += C[i * n + k]; C[i * n + j] = s / n;`],
    ['is written only sometimes', `${dot} if (j < i) C[i * n + j] = s;`],
    ['is written where the data says so', `${dot} if (s > 0) C[i * n + j] = s;`],
    ['is written before the last use', `${dot} C[i * n + j] = 1; A[j] += s * 0.01;`],
    ['is the same for all', `${dot} C[0] = s;`],
  ])('does not move into an element that %s', ([, body]) => {
    check(overRows(overColumns(body)));
  });

  test('does not move into an element that is narrower', () => {
    check(overRows(overColumns(`${dot} C[i * n + j] = s;`)), (n) => [
      ...squares(n).slice(0, 3),
      new Float32Array(n * n),
    ]);
  });

  test.for([
    ['goes on', 't += A[i * n + j];', 's = t;'],
    ['is added to its first value', 't += A[i * n + j];', 's += t * 0.1;'],
    ['runs beside its first value', 't += s * 0.1 + A[i * n + j];', 's = t;'],
    ['is taken over only sometimes', 't += A[i * n + j];', 'if (t > 0) s = t;'],
    ['is stored after each row', 't += A[j * n + i];', 'B[i] = s; s = t; C[i] = t;'],
  ])('whose copy in an inner loop %s has the right value', ([, step, after]) => {
    check(`let s = 1; ${overRows(`let t = s; ${overColumns(step)} ${after}`)} return s;`);
  });

  test('that is a flag or an index can be expanded', () => {
    const search = 'if (A[k * n + j] > B[i * n + k]) { at = k; seen = !seen; }';
    const body = `let at = -1, seen = false; for (let k = 0; k < n; k++) ${search} C[i * n + j] += seen ? at : 0.5;`;
    check(overRows(overColumns(body)));
  });

  test('that is set before the part and used after it has the last value', () => {
    check(`let last = -1; ${overRows(overColumns('A[j * n + i] += 1; if (j < i) last = B[j * n + i];'))} return last;`);
  });
});

describe('a reduction', () => {
  const integers = (n) => [n, ...[1e9, 7e8, 3].map((scale) => sample(Int32Array, n * n, scale))];

  test.for([
    ['into a scalar', 's = (s + A[j * n + i]) | 0;'],
    ['beside a store', 's ^= A[j * n + i]; B[j * n + i] += C[i];'],
    ['by two operations', 's = (s + A[j * n + i]) | 0; s ^= B[j * n + i];'],
    ['whose partial results are read', 's = (s + A[j * n + i]) | 0; B[j * n + i] = s;'],
    ['into one element', 'C[0] += A[j * n + i];'],
    ['into diagonals', 'C[i + j] += A[j * n + i];'],
    ['into elements that it also reads', 'C[i] += C[j] ^ A[j * n + i];'],
    ['that is reset', 'if (A[j * n + i] > 9e8) s = 0; else s = Math.max(s, B[j * n + i]);'],
  ])('of integers %s is exact', ([, body]) => {
    check(`let s = 1; ${overRows(overColumns(body))} return s;`, integers);
  });

  test('keeps the first of two zeros', () => {
    const zeros = (n) => [
      n,
      Float64Array.from({ length: n * n }, (_, at) => [1, 0, -0][at === n ? 1 : at === 1 ? 2 : 0]),
    ];
    check(`let s = 5; ${overRows(overColumns('if (A[j * n + i] < s) s = A[j * n + i];'))} return s;`, zeros);
  });
});

describe('subscripts', () => {
  const long = (n) => [n, ...doubles(4 * n * n + 4, 4 * n * n + 4, n)];

  test.for([
    ['run into the next row', 'A[i * n + j + 2] += A[i * n + j];'],
    ['run backwards', 'A[(n - 1 - i) * n + n - 1 - j] += A[i * n + j];'],
    ['use two lengths of row', 'A[i * n + j] += A[i * (n + 1) + j];'],
    ['have strides', 'A[2 * i * n + 2 * j] += A[i * n + j] + A[2 * j * n + 2 * i + 1];'],
    ['are not affine', 'A[i * j] += A[j * n + i]; B[j * n + i] += A[(i + j) >> 1];'],
  ])('that %s keep their order', ([, body]) => {
    check(overRows(overColumns(body)), long);
  });
});

describe('a scratch array', () => {
  const drain = overColumns('B[j * n + i] += C[j];');

  test.for([
    ['is filled whole', overColumns('C[j] = A[j * n + i];') + drain, true],
    ['is filled less each time', `for (let j = i; j < n; j++) C[j] = A[j * n + i]; ${drain}`, false],
    ['is filled where the data says so', overColumns('if (A[j * n + i] > 0) C[j] = i;') + drain, false],
    ['is changed where the data says so', overColumns('C[j] = i;') + overColumns('if (A[j] > 0) C[j] = 2;') + drain],
    [
      'is used less each time',
      'for (let j = i; j < n; j++) C[j] = A[j * n + i]; for (let j = i; j < n; j++) B[j * n + i] += C[j];',
      true,
    ],
  ])('that %s ends with the values that the source leaves', ([, body, isExpanded = false]) => {
    const reports = check(overRows(body));
    expect(reports.some((report) => section(report, 'assumptions').includes('CExpanded'))).toBe(isExpanded);
  });
});

describe('a bound that is loaded', () => {
  test.for([Int32Array, Float64Array])('from a small %o holds where the loop around it never runs', (Type) => {
    const body = `for (let i = 9; i < n; i++) for (let j = 0; j < C[1]; j++) A[j * n + i] += 1;
      ${overRows(overColumns('A[j * n + i] += B[i];'))}`;
    check(body, (n) => [n, ...doubles(n * n, n), Type.of(3, 4, 5)]);
  });
});
