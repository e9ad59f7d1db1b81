// A branch that cannot be compiled and is reached now and then runs as JavaScript, and compiled code goes on after it.

import { afterEach, expect, test, vi } from 'vitest';
import { Resumer } from '../../src/driver/resumer.ts';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';

afterEach(() => vi.restoreAllMocks());

const data = sample(Int16Array, 40);

/** JavaScript has to have taken over at an arm, and compiled code to have come back to one. */
function expectResumed(fn, args = [data, []], options = {}) {
  const resume = vi.spyOn(Resumer.prototype, 'resume');
  expectSameAsJsOnEach(fn, [args], options);
  expect(resume.mock.results.filter(({ value }) => value === undefined).length).toBeGreaterThanOrEqual(4);
}

const loops = {
  'variables of the iteration and of the function': `var last;
    for (let i = 0; i < a.length; i++) {
      const twice = 2 * a[i]; let odd = i & 1; var half = i / 2;
      a[i]++;
      if (i % 9 === 4) { log.push(\`\${i} \${twice} \${a[i]} \${sum}\`); odd += 5; sum = -sum; }
      sum += last = a[i] + odd + half;
    }
    return [sum, last];`,
  'continue, and break in a later iteration': `let i = 0;
    all: while (i < 40) {
      if (++i % 8 === 0) { log.push(JSON.stringify(i)); if (i > 30) break all; if (i > 10) continue all; }
      sum += a[i];
    }
    return [i, sum];`,
  'a return from the arm': `for (let i = 0; ; i++) {
      if (i % 7 === 6) { log.push(i.toFixed(1)); if (log.length > 3) return log.join() + sum; }
      sum += a[i]--;
    }`,
  'a throw from the arm': `for (let i = 0; i < 40; i++) {
      a[i] = i;
      if (i % 7 === 6) log.push(JSON.parse(i > 30 ? '{' : '1'));
    }`,
  'the test of a do loop, which runs once': `let i = 0;
    do { sum += a[i]; if (i % 13 === 0) log.push(sum.toString(16)); } while (++i < 40);
    return i;`,
  'a case, which falls through': `for (let i = 0; i < 40; i++) {
      switch (i % 11) { case 2: sum++; case 3: if (i % 11 === 3) log.push(String(sum)); case 4: sum *= 2; break; default: sum--; }
      a[i] = sum;
    }`,
  'minified code':
    'for (var i = 0; i < 40; i++) sum += a[i], i % 9 || (log.push(`${sum}`), sum++), a[i] = sum; return i;',
  'an arm with loops, which replaces an array': `let out = new Int16Array(4), n = 0;
    for (let i = 0; i < 40; i++) {
      if (n === out.length) { for (const x of out.toSorted()) sum = sum / 2 + x; out = new Int16Array(n + 2); n = 0; }
      out[n++] = a[i];
    }
    return [sum, out];`,
  'fields, and an array that the iteration made': `const state = { count: 0 };
    for (let i = 0; i < 40; i++) {
      const pair = [i, a[i]];
      state.count++;
      if (i % 10 === 1) log.push(pair.join() + state.count++);
      sum += pair[1];
    }
    return [state, sum];`,
};

test.for(Object.entries(loops))('%s', ([, body]) => {
  expectResumed(evaluate(`(function (a, log) { let sum = 0; ${body} })`));
});

test('a cold path in a helper that the arm calls, with `this` and captures', () => {
  const report = (log, i) => (i > 5 ? log.push(`at ${i}`) : 0);
  function run(a, log) {
    for (let i = 0; i < a.length; i++) if ((this.total += a[i]) !== 0.5 && i % 8 === 0) this.total += report(log, i);
  }
  expectResumed(run, [data, []], { self: { total: 0 }, captures: { report } });
});

test('variables that a closure or a `catch` sees are never stale', () => {
  function shared(a, log) {
    let sum = 0;
    const show = () => log.push(`${sum}`);
    for (let i = 0; i < a.length; i++) if ((sum += a[i]) !== 0.5 && i % 8 === 0) (sum++, show());
  }
  function caught(a) {
    let sum = 0;
    try {
      for (let i = 0; i < a.length; i++) if (i % 8 === 7) (sum++, JSON.parse(i > 30 ? '{' : '1'));
    } catch {
      return sum;
    }
  }
  for (const fn of [shared, caught]) expectSameAsJsOnEach(fn, [[data, []]]);
});

test('an arm that is reached all the time ends the resuming', () => {
  const resume = vi.spyOn(Resumer.prototype, 'resume');
  function run(a, log) {
    for (let i = 0; i < a.length; i++) if (a[i]++ >= 0) log.set(i, a[i]);
    return log.size;
  }
  expect(kernel(run, { fallback: 'throw' })(new Float64Array(200_000), new Map())).toBe(200_000);
  expect(resume.mock.calls.length).toBeLessThan(20_000);
});

test('under .async', async () => {
  function run(a, log) {
    for (let i = 0; i < a.length; i++) if (a[i]++ % 7 === 0) log.push(`${i}`);
    return log;
  }
  expect(await kernel(run, { fallback: 'throw' }).async(data.slice(), [])).toEqual(run(data.slice(), []));
});
