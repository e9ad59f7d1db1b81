// What a part takes from the code around it, and what happens where its assumptions fail.

import { describe, expect, test } from 'vitest';
import { interpretedKernel } from '../../src/driver/testing.ts';
import { statementsIn } from '../../src/loops/traversal.ts';
import { evaluate } from '../evaluate.js';
import { compiledFor, doubles, expectSameCall, expectSameUnderManySchedules, reportsOf } from './schedules.js';

const squares = (n) => [n, ...doubles(n * n, n * n)];
const byColumns = (rows, value) =>
  `for (let j = 0; j < n; j++) for (let i = ${rows}; i++) A[i * n + j] += B[i * n + j] * ${value};`;

describe.for([
  ['serial', 1],
  ['parallel', 2],
])('a %s part', ([, threads]) => {
  function expectScheduled(body) {
    const source = `function (n, A, B) { ${body} }`;
    const { schedule, loopNest, check } = compiledFor(source, squares(1000), { threads });
    expect(schedule).toMatch(/for i.*\n\s+for j, on lanes/);
    expect(loopNest.includes('parallel for')).toBe(threads > 1);
    for (const n of [1, 31, 701]) check(squares(n), `size ${n}`);
    expectSameUnderManySchedules(source, squares, { threads });
  }

  test('uses the counter of a loop around it', () => {
    expectScheduled(`for (let t = 0; t < n; t += 100) { ${byColumns('t; i < n', 't')} if (A[0] > 1e9) break; }`);
  });

  test('uses a counter that has no closed form', () => {
    expectScheduled(`for (let w = 1; w < n; w *= 2) { ${byColumns('w; i < n', 'w')} }`);
  });

  test('uses the last value of a counted loop', () => {
    expectScheduled(`let m; for (m = 0; 3 * m < n; m++) B[m] = m; ${byColumns('m; i < n', 'm')}`);
  });

  test('uses the value at which a search stopped', () => {
    expectScheduled(`let m; for (m = 0; m < n; m++) if (B[m] > 0.99) break; ${byColumns('m; i < n', 'm')}`);
  });
});

describe('an invariant load', () => {
  const source = `function (n, m, A, at, weights) {
    for (let j = 0; j < n; j++) for (let i = j + 20; i < m; i++) A[i * n + j] += weights[at[m - 21] & 31];
  }`;
  const argsAt = (n, m) => [
    n,
    m,
    ...doubles(n * m),
    Int32Array.from({ length: Math.max(1, m - 20) }, (_, i) => i),
    ...doubles(100),
  ];

  test('is made once before the part, with the loads that its index needs', () => {
    const { code, check } = compiledFor(source, argsAt(900, 1000));
    const loaded = (body) => body.flatMap((s) => (s.kind === 'load' && s.buffer.name !== 'A' ? s.buffer.name : []));
    expect(loaded(code)).toEqual(['at', 'weights']);
    const scheduled = statementsIn(code).find((s) => s.schedule?.lanes);
    expect(loaded(statementsIn([scheduled]))).toEqual([]);
    check(argsAt(31, 67));
  });

  // The interpreter fails on any access that is out of range, as `at[m - 21]` is when m is small.
  test('is not made where the source would not make it', () => {
    const fn = evaluate(source);
    const compiled = interpretedKernel(fn);
    expectSameCall(fn, compiled, argsAt(11, 100));
    const reports = reportsOf(compiled);
    expect(reports).toHaveLength(1);
    expectSameCall(fn, compiled, argsAt(11, 9));
    expect(reportsOf(compiled)).toEqual(reports);
  });
});

test('rows that overlap in a later call run in the order of the source', () => {
  const source = `function (n, pitch, A) {
    for (let j = 0; j < n; j++) for (let i = 0; i < n; i++) A[i * pitch + j] = A[i * pitch + j] * 0.5 + i;
  }`;
  const { compiled, report, check } = compiledFor(source, [1000, 1000, new Float64Array(1e6)]);
  expect(report).toMatch(/the rows of A do not overlap: .*pitch/);
  for (const pitch of [300, 299, 7, 1]) check([300, pitch, ...doubles(300 * 300)], `pitch ${pitch}`);
  expect(reportsOf(compiled)).toEqual([report]);
});

test('a part with packed operands and a new array runs on every thread of a parallel loop around it', () => {
  const source = `function (count, n, sizes, A, B, C) {
    for (let b = 0; b < count; b++) {
      const m = Math.min(n, sizes[b]);
      for (let i = 0; i < m; i++) for (let j = 0; j < n; j++) {
        let s = 0;
        for (let k = 0; k < n; k++) s += A[i * n + k] * B[k * n + j];
        C[(b * n + i) * n + j] -= s;
      }
    }
  }`;
  const argsAt = (count, n) => {
    const sizes = Int32Array.from({ length: 2000 }, (_, b) => n - (b % 7));
    return [count, n, sizes, ...doubles(n * n, n * n, count * n * n)];
  };
  const { report, loopNest, check } = compiledFor(source, argsAt(9, 700));
  expect(report).toMatch(/packed[^]*sExpanded/);
  expect(loopNest).toMatch(/^parallel for chunk.*\n +for b/);
  check(argsAt(200, 41));
});
