// What the cost model makes of textbook nests, by what `explain` shows and by the results.

import { describe, expect, test } from 'vitest';
import { cases, matmulCases, otherCases, resized } from '../../bench/polybench/cases.js';
import { statementsIn } from '../../src/loops/traversal.ts';
import { sample } from '../same-as-js.js';
import { blankInputs, compiledFor, doubles, expectSameUnderManySchedules, section } from './schedules.js';

const blank = (n) => [n, ...[0, 1, 2].map(() => new Float64Array(n * n))];
const squares = (n) => [n, ...doubles(n * n, n * n, n * n)];

/** Schedules a body for matrices with `size` rows, and checks it on smaller ones. */
function scheduled(body, size = 1000, options) {
  const result = compiledFor(`function (n, A, B, C) {\n${body}\n}`, blank(size), options);
  for (const n of [1, 7, 67]) result.check(squares(n), `size ${n}`);
  return result;
}

function benchmark(name) {
  const { fn, inputs, sizes } = [...cases, ...matmulCases, ...otherCases].find((it) => it.name === name);
  const result = compiledFor(fn, blankInputs(inputs));
  result.check(inputs(resized({ sizes }, () => 37)));
  return result;
}

const loops = (...counters) => counters.map((it) => `for (let ${it} = 0; ${it} < n; ${it}++)`).join('\n');

test('interchange walks along rows', () => {
  const { schedule } = scheduled(`${loops('j', 'i')} A[i * n + j] += B[i * n + j];`);
  expect(schedule).toMatch(/for i.*\n\s+for j, on lanes\n\s+S0/);
});

test('fusion passes over large arrays once', () => {
  expect(benchmark('elementwise-chain').loopNest.match(/parallel for/g)).toHaveLength(1);
});

test('fission frees a statement from the recurrence beside it', () => {
  const { schedule } = scheduled(`for (let i = 1; i < n; i++) for (let j = 1; j < n; j++) {
    A[i * n + j] += A[i * n + j - 1];
    B[j * n + i] += B[j * n + i - 1] * 0.5;
  }`);
  expect(schedule.match(/^ {4}\S/gm)).toHaveLength(2);
});

test('a stencil in place is skewed, and runs in wavefronts', () => {
  expect(benchmark('seidel-2d').schedule).toMatch(/wavefronts of .*t \+ i/);
});

test('two sweeps are shifted and tiled through time', () => {
  expect(benchmark('jacobi-2d').schedule).toMatch(/\{ S0: 2t \+ i; S1: 2t \+ i \+ 1 \} by \d+.*\n\s+for t\n/);
});

test('rows are unrolled and jammed', () => {
  expect(benchmark('bicg').schedule).toMatch(/register tile of i by \d+/);
});

test('the line that a statement reads is split from the rest', () => {
  const { report, schedule } = benchmark('floyd-warshall');
  expect(section(report, 'statements').match(/S0_\d/g)).toHaveLength(9);
  expect(schedule).toContain('in parallel');
});

test('a triangle is shared out in guided chunks', () => {
  const { schedule } = scheduled(`${loops('j')} for (let i = j; i < n; i++) A[i * n + j] += B[i * n + j];`);
  expect(schedule).toContain('in parallel with guided chunks');
});

describe('operands are packed for a register tile', () => {
  const isPacked = ({ schedule, code }) => {
    expect(schedule).toMatch(/register tile of .* unrolled, .* on lanes, .* packed/);
    const names = statementsIn(code).flatMap((s) => (s.kind === 'allocate' ? s.buffer.name : []));
    expect(names.filter((name) => name.endsWith('Packed'))).not.toEqual([]);
  };

  test.for([
    ...matmulCases.map(({ name }) => name),
    ...'mm-a-transposed mm-b-transposed mm-submatrix mm-hoisted min-plus syrk trmm lu'.split(' '),
  ])('in %s', (name) => isPacked(benchmark(name)));

  test('in a batch of products', () => {
    const batched = `function (count, n, A, B, C) {
      for (let b = 0; b < count; b++) ${loops('i', 'j', 'k')}
        C[(b * n + i) * n + j] += A[(b * n + i) * n + k] * B[(b * n + k) * n + j];
    }`;
    const argsAt = (count, n) => [count, n, ...doubles(count * n * n, count * n * n, count * n * n)];
    const result = compiledFor(batched, argsAt(9, 300));
    isPacked(result);
    result.check(argsAt(3, 37));
  });

  test('whatever the statement computes', () => {
    const step = 'C[i * n + j] = C[i * n + j] * 0.5 + Math.abs(A[i * n + k] - 2 * B[k * n + j]);';
    isPacked(scheduled(`${loops('i', 'j', 'k')} ${step}`));
  });

  test('over several strips, on each thread', () => {
    scheduled(`${loops('i', 'j', 'k')} C[i * n + j] += A[i * n + k] * B[k * n + j];`).check(squares(401));
  });
});

describe('a scalar', () => {
  const dot = (finish) => `${loops('i', 'j')} { let s = 0; ${loops('k')} s += A[i * n + k] * B[k * n + j]; ${finish} }`;

  test('moves into the element that it ends in', () => {
    const { report } = scheduled(dot('C[i * n + j] = s;'));
    expect(section(report, 'dependences')).not.toMatch(/^ +s:/m);
    expect(report).toContain('assumptions: none');
  });

  test('is expanded into an array where that element is in use', () => {
    expect(scheduled(dot('C[i * n + j] = s - C[i * n + j];')).report).toContain('the new array sExpanded');
  });

  test('stays private to an iteration that holds all its uses', () => {
    const body = `let s = 0; ${loops('j')} s += A[i * n + j]; ${loops('j')} B[i * n + j] += s;`;
    const reports = expectSameUnderManySchedules(`function (n, A, B, C) { ${loops('i')} { ${body} } }`, squares, {
      sizes: [9, 10, 11, 12, 13, 14, 15, 16],
    });
    expect(reports.filter((it) => /^ +s:/m.test(it) && !it.includes('sExpanded'))).not.toEqual([]);
  });
});

test('a scratch array is expanded', () => {
  expect(benchmark('doitgen').report).toContain('the new array sumExpanded');
});

describe('a sum over columns', () => {
  /** Whether some schedule runs it by rows. The values are whole numbers, whose sum is the same in any order. */
  function isReordered(step, Type, math) {
    const source = `function (n, A) { let s = 0; ${loops('j', 'i')} ${step}; return s; }`;
    const argsAt = (n) => [n, Type.from(sample(Int32Array, n * n, 2e9))];
    const reports = expectSameUnderManySchedules(source, argsAt, { math, sizes: [9, 10, 11, 12, 13, 14] });
    return reports.some((report) => /^ +(for i|register tile of)/m.test(section(report, 'schedule').split('\n')[0]));
  }

  test('of integers is a reduction', () => {
    expect(isReordered('s = (s + A[i * n + j]) | 0', Int32Array, 'exact')).toBe(true);
  });

  test('of floats is one only under fast math', () => {
    expect(isReordered('s += A[i * n + j]', Float64Array, 'exact')).toBe(false);
    expect(isReordered('s += A[i * n + j]', Float64Array, 'fast')).toBe(true);
  });
});

describe('loops with strides', () => {
  const strided = `for (let j = n - 1; j >= 0; j -= 3) for (let i = 1; i < n; i += 2) A[i * n + j] += B[i * n + j];`;

  test('are interchanged', () => {
    expect(scheduled(strided, 4000).schedule).toMatch(/for i.*\n\s+for j/);
  });

  test('keep their order where they meet', () => {
    const body = `for (let t = 0; t < n; t++) {
      for (let i = 0; i < n; i++) A[2 * i] += A[i] * 0.5;
      for (let i = 0; i < n; i++) A[3 * i + 1] -= A[2 * i] * 0.25;
    }`;
    expectSameUnderManySchedules(`function (n, A) { ${body} }`, (n) => [n, ...doubles(3 * n + 1)]);
  });
});

test('a run of nests with too many statements is scheduled in halves', () => {
  const small = Array.from({ length: 48 }, (_, at) => `${loops('i')} A[i] += ${at};`).join('\n');
  expect(scheduled(`${small} ${loops('j', 'i')} B[i * n + j] += C[i * n + j];`).schedule).not.toBe('');
});
