// Recurrences and exit counts, as text and against running the loop in plain JavaScript.

import { expect, test } from 'vitest';
import { ScalarEvolution } from '../../src/scev/scalar-evolution.ts';
import { ControlFlow } from '../../src/ssa/control-flow.ts';
import { parseFunction } from '../../src/ssa/parse.ts';

function analyzed({ start = '0', stays = 'slt %i, %n', next = 'add %i, 1', other = 'add %p, 4' }) {
  const fn = parseFunction(`
    parameter %n: index in [0, 1000]
    parameter %k: index in [1, 1000]
    b0:
      jump b1
    b1:
      %i: index = phi b0 ${start}, b2 %1
      %p: index = phi b0 %k, b2 %2
      %0 = ${stays}
      branch %0, b2, b3
    b2:
      %1 = ${next}
      %2 = ${other}
      jump b1
    b3:
      return`);
  const flow = new ControlFlow(fn);
  const [evolution, [loop]] = [new ScalarEvolution(fn, flow), flow.loops];
  return {
    recurrence: evolution.recurrenceOf(loop.header.phis[1]),
    count: evolution.exitCountOf(loop)?.backedgeTakenCount,
  };
}

const show = ({ terms }) =>
  terms.map((it) => [it.coefficient, ...it.factors.map(({ name }) => name)].join('*').replace(/^1\*/, '')).join(' + ');

function valueOf({ terms }, parameters) {
  const ofAtom = ({ name, operation, operands }) => {
    if (name) return parameters[name];
    const [a, b] = operands.map((it) => valueOf(it, parameters));
    return operation === 'smax' ? Math.max(a, b) : Math.floor(a / b);
  };
  return terms.reduce(
    (sum, it) => sum + it.factors.reduce((all, atom) => all * ofAtom(atom), Number(it.coefficient)),
    0,
  );
}

test.each([
  ['add %p, 4', '{k,+,4}'],
  ['sub %p, %n', '{k,+,-1*n}'],
  ['add %p, %i', undefined],
  ['mul %p, 2', undefined],
])('%s evolves as %s', (other, expected) => {
  const { recurrence } = analyzed({ other });
  expect(recurrence && `{${show(recurrence.start)},+,${show(recurrence.step)}}`).toBe(expected);
});

test.each([
  [{}, () => 0, (i, n) => i < n, (i) => i + 1],
  [{ start: '5', stays: 'sle %i, %n', next: 'add %i, 3' }, () => 5, (i, n) => i <= n, (i) => i + 3],
  [{ next: 'add %i, %k' }, () => 0, (i, n) => i < n, (i, k) => i + k],
  [{ start: '%n', stays: 'slt 2, %i', next: 'sub %i, 2' }, (n) => n, (i) => i > 2, (i) => i - 2],
  [{ start: '%n', stays: 'ne %i, 0', next: 'sub %i, 1' }, (n) => n, (i) => i !== 0, (i) => i - 1],
])('the count of %j is how often it runs', (loop, start, stays, next) => {
  const { count } = analyzed(loop);
  for (let n = 0; n < 20; n++) {
    for (const k of [1, 2, 7]) {
      let trips = 0;
      for (let i = start(n); stays(i, n); i = next(i, k)) trips++;
      expect(Math.max(0, valueOf(count, { n, k }))).toBe(trips);
    }
  }
});

test.each([
  { next: 'add %i, %n', stays: 'slt %i, %k' },
  { next: 'add %i, 2', stays: 'ne %i, %n' },
  { start: '%k', stays: 'ne %i, %n' },
])('%j may never end, and has no count', (loop) => expect(analyzed(loop).count).toBeUndefined());
