// What `explain` says of a nest that is scheduled and of one that is not, and the option that turns scheduling off.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { statementsIn } from '../../src/loops/traversal.ts';
import { parseRelation } from '../../src/presburger/parser.ts';
import { compiledFor, doubles, section } from './schedules.js';

const blank = (n) => [n, ...[0, 1, 2].map(() => new Float64Array(n * n))];
const squares = (n) => [n, ...doubles(n * n, n * n, n * n)];
const product = `function (n, A, B, C) {
  for (let i = 0; i < n; i++)
    for (let j = 0; j < n; j++) {
      C[i * n + j] = 0;
      for (let k = 0; k < n; k++)
        C[i * n + j] += A[i * n + k] * B[k * n + j];
    }
}`;
const messagesOf = (remarks, wanted) => remarks.flatMap(({ kind, message }) => (kind === wanted ? message : []));

describe('a scheduled nest', () => {
  const { report, remarks, code } = compiledFor(product, blank(700));
  const linesOf = (title) => section(report, title).trim().split(/\n +/);
  const expectSame = (line, text) =>
    expect(parseRelation(line.replace(/^.*?: /, '')).equals(parseRelation(text)), line).toBe(true);

  test('shows its statements with their lines and domains', () => {
    const [first, second] = linesOf('statements');
    expect([first, second]).toEqual([expect.stringMatching(/^line 4: /), expect.stringMatching(/^line 6: /)]);
    expectSame(first, '[n] -> { S0[i, j] : 0 <= i < n and 0 <= j < n }');
    expectSame(second, '[n] -> { S1[i, j, k] : 0 <= i < n and 0 <= j < n and 0 <= k < n }');
  });

  test('shows which write each read gets its value from', () => {
    const [first, second, ...others] = linesOf('dependences');
    expectSame(first, '[n] -> { S0[i, j] -> S1[i, j, 0] }');
    expectSame(second, '[n] -> { S1[i, j, k] -> S1[i, j, k + 1] }');
    expect(others).toEqual([]);
  });

  test('shows its schedule and its assumptions', () => {
    expect(report).toMatch(/expected to be \d+\.\d times as fast/);
    expect(section(report, 'schedule')).toMatch(/A and B packed: for k\n +S1/);
    expect(report).toContain('assumptions: none');
  });

  test.for([2, 3, 5])('says once whether the loop on line %i has lanes', (line) => {
    const kinds = remarks.flatMap((it) => (it.line === line ? it.kind : []));
    expect(kinds).toContain('scheduled');
    expect(kinds.filter((kind) => kind === 'vectorized' || kind === 'scalar')).toHaveLength(1);
    expect(kinds).not.toContain('serial');
  });

  test('keeps the lines of its statements', () => {
    const lines = statementsIn(code).flatMap((s) => (s.kind === 'store' && s.site >= 0 ? s.location.line : []));
    expect(new Set(lines)).toEqual(new Set([4, 6]));
  });

  test('says why it has one thread', () => {
    expect(messagesOf(compiledFor(product, blank(700), { threads: 1 }).remarks, 'serial')).toEqual(
      Array(3).fill('this loop runs on one thread: the option `threads` is 1'),
    );
  });
});

describe('a nest keeps its order', () => {
  const reasonsOf = ({ remarks }) => messagesOf(remarks, 'unscheduled').map((it) => it.replace(/^.*?: /, ''));

  test('when it has too little work', () => {
    expect(reasonsOf(compiledFor(product, blank(10)))).toEqual(['it has too little work']);
  });

  test('when no order is faster', () => {
    const source = `function (n, A) {
      for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) A[0] = A[0] * 0.5 + A[j * n + i];
    }`;
    expect(reasonsOf(compiledFor(source, blank(700)))).toEqual(['no other order promises to be faster']);
  });

  test('when its bounds are not affine', () => {
    const source = `function (n, A) {
      for (let i = 0; i < n; i++)
        for (let j = 0; j < (i * i) % n; j++) A[j * n + i] += 1;
    }`;
    expect(reasonsOf(compiledFor(source, blank(700)))).toEqual([expect.stringMatching(/loop on line 3 .* not affine/)]);
  });

  test('when scheduling it takes too many steps', () => {
    const sweep = (_, at) => {
      const [to, a, b] = [0, 1, 2].map((offset) => 'ABC'[(at + offset) % 3]);
      return `for (let i = 2; i < n - 2; i++) for (let j = 2; j < n - 2; j++)
        ${to}[i * n + j] = 0.4 * (${a}[(i + ${(at % 5) - 2}) * n + j] + ${b}[i * n + j + ${((at * 3) % 5) - 2}]);`;
    };
    const source = `function (n, A, B, C) { for (let t = 0; t < n; t++) { ${Array.from({ length: 20 }, sweep).join('\n')} } }`;
    const result = compiledFor(source, blank(200));
    expect(reasonsOf(result)).toEqual(['scheduling it takes too many steps']);
    expect(statementsIn(result.code).filter((s) => s.schedule)).toEqual([]);
    result.check(squares(23));
  });
});

describe('the option polyhedral', () => {
  test('turns the optimizer off', () => {
    const { remarks, check } = compiledFor(product, blank(700), { polyhedral: false });
    expect(remarks.filter(({ kind }) => kind.endsWith('scheduled'))).toEqual([]);
    check(squares(37));
  });

  test.for(['no', 0, null])('cannot be %o', (polyhedral) => {
    expect(() => kernel(() => {}, { polyhedral })).toThrow(/polyhedral must be true or false/);
  });
});
