import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { compile, func, i8, image, input, rdom, vars } from '../../src/entries/pipeline.ts';
import { evaluate } from '../evaluate.js';
import { firstDifference, outcome } from '../outcome.js';

const counted = ({ counters }) =>
  Object.entries(counters)
    .map((it) => ` ${it.join('=')}`)
    .join('');
const lineOf = (it) =>
  it.kind === 'statement'
    ? `${it.statement}${counted(it)}`
    : `${it.kind} ${it.array ?? it.func}[${it.coordinates ?? it.index}] ${it.value}`;

function traced(make, args, options) {
  const events = [];
  const result = make({ trace: (event) => events.push(event), ...options })(...args);
  return { result, events, lines: events.map(lineOf) };
}
const ofKernel = (text, args, options) => traced((it) => kernel(evaluate(text), it), args, options);

test('a kernel reports each statement, load and store, with the value as it is stored', () => {
  const text = `function (a, b) {
    for (let i = 0; i < 2; i++)
      for (const k of [100]) a[i] += b[i] * k;
    return a[2];
  }`;
  const { lines, events } = ofKernel(text, [Uint8Array.of(1, 2), [2, 3]]);
  expect(lines).toEqual(
    [
      ['a[i] += b[i] * k; i=0 k=100', 'load a[0] 1', 'load b[0] 2', 'store a[0] 201'],
      ['a[i] += b[i] * k; i=1 k=100', 'load a[1] 2', 'load b[1] 3', 'store a[1] 46'],
      ['return a[2];', 'load a[2] undefined'],
    ].flat(),
  );
  expect(events[3]).toMatchObject({ statement: 'a[i] += b[i] * k;', line: 3, column: 30, counters: { i: 0, k: 100 } });
});

test('a counter that a block hides is left out there', () => {
  const text = '(a) => { for (let i = 0; i < 1; i++) { a[i] = 1; { a.pop(); let i = 5; } } let n = 1; while (n) n--; }';
  const { lines } = ofKernel(text, [[]]);
  expect(lines).toEqual(['a[i] = 1; i=0', 'store a[0] 1', 'a.pop();', 'let i = 5;', 'let n = 1;', 'n--; n=1']);
});

test('a helper is traced too', () => {
  const fill = evaluate('function fill(a) { for (let i = 0; i < 1; i++) a[i] = 7; }');
  const { lines } = ofKernel('(a) => { fill(a); }', [[0]], { captures: { fill } });
  expect(lines).toEqual(['fill(a);', 'a[i] = 7; i=0', 'store a[0] 7']);
});

test.for([
  '[a[0], a[1]] = [a[1], a[0]]; ({ x: a[2] = 4 } = {});',
  'for (a[0] of [5, 6]) a[1]++; for (a[2] in [1]);',
  'delete a[0]; return [a?.[9]?.[1], a[9]?.[1][2], a["slice"](1), a["length"], "xy"[1]];',
  '"use strict"; Object.freeze(a); try { a[0] = 9; } catch (error) { return error.name; }',
  'try { return a[9][0]; } catch (error) { return error.name; }',
  'out: for (var i = 0; i < 3; i++) switch (a[i]) { case 1: continue out; default: if (i) break out; else a[i]--; } return i;',
  'return a.map((x, i) => a[i] + x), new [Array][0](a[a[0]]), a[0] ||= 1',
])('tracing changes nothing of %s', (body) => {
  const fn = evaluate(`function (a) { ${body} }`);
  let events = 0;
  const run = kernel(fn, { trace: () => events++ });
  expect(firstDifference(outcome(run, [[1, 2, 3]]), outcome(fn, [[1, 2, 3]]))).toBeUndefined();
  expect(events).toBeGreaterThan(0);
});

test('a pipeline reports in the order of its schedule, with recomputation', () => {
  const [x] = vars('x');
  const twice = func('twice', [x], input('a', i8, 1).at(x).mul(2));
  const sums = func('sums', [x], twice.at(x).add(twice.at(x.add(1))));
  twice.computeAt(sums, x);
  const a = image(Int8Array.of(1, -2, 100), [3]);
  const { result, lines } = traced((it) => compile(sums, it), [{ a }, [2]]);
  expect([...result.data]).toEqual([-2, -60]);
  expect(lines).toEqual(
    [
      ['twice x=0', 'load a[0] 1', 'store twice[0] 2', 'twice x=1', 'load a[1] -2', 'store twice[1] -4'],
      ['sums x=0', 'load twice[0] 2', 'load twice[1] -4', 'store sums[0] -2'],
      ['twice x=1', 'load a[1] -2', 'store twice[1] -4', 'twice x=2', 'load a[2] 100', 'store twice[2] -56'],
      ['sums x=1', 'load twice[1] -4', 'load twice[2] -56', 'store sums[1] -60'],
    ].flat(),
  );
});

test('updates and tuples are reported, also where a schedule has lanes and threads', () => {
  const [x] = vars('x');
  const r = rdom([[1, 2]]);
  const f = func('f', [x], [x, x.neg()]).vectorize(x, 2).parallel(x);
  f.update([r.x], [f.at(r.x.sub(1))[1].add(10), r.x]);
  const { result, events } = traced((it) => compile(f, it), [{}, [4]]);
  const replayed = [[], []];
  for (const { kind, component, coordinates, value } of events) {
    if (kind === 'store') replayed[component][coordinates[0]] = value;
    if (kind === 'load') expect(value).toBe(replayed[component][coordinates[0]]);
  }
  expect(replayed).toEqual([
    [0, 10, 11, 3],
    [0, 1, 2, -3],
  ]);
  expect(result.map(({ data }) => [...data])).toEqual(replayed);
});

test('what the callback throws reaches the caller', () => {
  const [x] = vars('x');
  const trace = () => {
    throw new RangeError('enough');
  };
  expect(() => compile(func('f', [x], x), { trace })({}, [1])).toThrow('enough');
  expect(() => kernel(evaluate('(a) => a[0]'), { trace })([1])).toThrow('enough');
});
