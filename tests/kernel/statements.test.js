// Every statement form that a region may hold.

import { expect, test } from 'vitest';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const programs = {
  'for, upwards'(a, out, n) {
    for (let i = 0; i < n; i++) out[i] = a[i] + i;
  },
  'for, inclusive and with a step'(a, out, n) {
    for (let i = 1; i <= n; i += 3) out[i] = a[i - 1];
  },
  'for, downwards'(a, out, n) {
    for (let i = n - 1; i >= 0; i--) out[i] = out[i + 1] + a[i];
  },
  'for, with two counters'(a, out, n) {
    for (let i = 0, j = n - 1; i < j; i++, j--) {
      const first = a[i];
      a[i] = a[j];
      a[j] = first;
    }
  },
  'for, with a doubling counter'(a, out, n) {
    for (let step = 1; step < n; step *= 2) for (let i = 0; i + step < n; i += 2 * step) a[i] += a[i + step];
  },
  'for, with a fractional step'(a, out, n) {
    let i = 0;
    for (let t = 0; t < n / 10; t += 0.1) out[i++] = t;
    return i;
  },
  'for, with a counter that the body changes'(a, out, n) {
    for (let i = 0; i < n; i++) {
      out[i] = 1;
      if (a[i] > 100) i += 2;
    }
  },
  'for, with a bound that the body changes'(a, out, n) {
    for (let i = 0; i < n; i++) if (a[i] > 0) n--;
    return n;
  },
  'for, with an empty header'(a, out, n) {
    let i = 0;
    for (;;) {
      if (i >= n) break;
      out[i] = a[i++];
    }
    return i;
  },
  'for…of'(a) {
    let sum = 0;
    for (const value of a) sum += value;
    return sum;
  },
  'for…of, which sees stores ahead of it'(a) {
    let i = 0;
    for (const value of a) if (++i < a.length) a[i] += value;
  },
  while(a, out, n) {
    while (n-- > 0) out[n] = a[n] * 2;
    return n;
  },
  'do, which runs at least once'(a, out, n) {
    let i = 0;
    do out[i] = a[i] + 1;
    while (++i < n);
    return i;
  },
  'continue in do, which goes to the test'(a, out, n) {
    let i = 0;
    do {
      if (a[i] < 0) continue;
      out[i] = 1;
    } while (++i < n);
  },
  'break, with the counter read afterwards'(a, out, n) {
    for (var i = 0; i < n; i++) if (a[i] < -290) break;
    return i;
  },
  'labelled break and continue'(a, out, n) {
    rows: for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) {
        if (a[j] > a[i] + 400) continue rows;
        if (i * j > 900) break rows;
        out[i]++;
      }
    }
  },
  'a labelled block'(a, out, n) {
    for (let i = 0; i < n; i++) {
      found: {
        for (let j = 0; j < i; j++) if (a[j] >> 4 === a[i] >> 4) break found;
        out[i] = 1;
      }
    }
  },
  'return from an inner loop'(a, out, n) {
    for (let i = 0; i < n; i++) for (let j = 0; j < i; j++) if (a[i] - a[j] > 550) return i * 100 + j;
    return -1;
  },
  'return of a boolean or of nothing'(a, out, n) {
    for (let i = 0; i < n; i++) {
      if (i > 40) return;
      if (i > 15 && n < 20) return a[i] > 0;
    }
    return n;
  },
  'if and else'(a, out, n) {
    for (let i = 0; i < n; i++) {
      if (a[i] < -100) out[i] = -1;
      else if (a[i] > 100) out[i] = 1;
      else a[i] = 0;
    }
  },
  'switch, with fallthrough and default in the middle'(a, out, n) {
    for (let i = 0; i < n; i++) {
      switch (a[i] % 5) {
        case 0:
          out[i] += 1;
        case 1:
        case -1:
          out[i] += 2;
          break;
        default:
          out[i] += 4;
        case 2:
          out[i] += 8;
          continue;
        case n:
          break;
      }
      out[i] *= 3;
    }
  },
  'var, which keeps its value between iterations and starts undefined'(a, out, n) {
    for (var i = 0; i < n; i++) {
      var last;
      out[i] = last;
      if (a[i] < 0) last = a[i];
    }
    return last;
  },
  'let, which is fresh in each iteration and may shadow'(a, out, n) {
    const value = 7;
    for (let i = 0; i < n; i++) {
      let value;
      if (a[i] > 0) value = a[i];
      out[i] = value;
    }
    return value;
  },
  'variables that rotate'(a, out, n) {
    let x = 0;
    let y = 1;
    for (let i = 0; i < n; i++) {
      const next = x + y;
      x = y;
      y = next;
    }
    return [x, y];
  },
  'operands, which are evaluated from left to right'(a, out, n) {
    let i = 0;
    while (i < n) {
      out[i++] = a[i++] + i;
      a[i] += a[i]++ + (a[i] = 3);
    }
  },
};

const counts = [0, 1, 2, 15, 16, 17, 63, -1, -5];
const callWith = (n) => [sample(Int32Array, 70), new Float64Array(70), n];

test.for(Object.entries(programs))('%s', ([, fn]) => {
  expectSameAsJsOnEach(fn, counts.map(callWith));
});

test('Math.random gives a fresh number in [0, 1) each time', () => {
  function countGood(n) {
    let good = 0;
    let previous = -1;
    for (let i = 0; i < n; i++) {
      const value = Math.random();
      if (value >= 0 && value < 1 && value !== previous) good++;
      previous = value;
    }
    return good;
  }
  expect(expectSameAsJs(countGood, [100])(100)).toBe(100);
});
