// Calls inside loops are inlined, and give what JavaScript gives when they cannot be.

import { compileFunction } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const data = sample(Float32Array, 48);
const sloppy = (source) => compileFunction(`return ${source};`)();

function apply(a, f) {
  for (let i = 0; i < a.length; i++) a[i] = f(a[i], i);
}

/** The loop is not compiled, says why, and still does what JavaScript does. */
function expectDeclined(fn, args, reason, options) {
  expectSameAsJs(fn, args, { ...options, fallback: 'silent' });
  expect(String(kernel(fn, options).explain(...args))).toMatch(reason);
}

describe('a captured helper', () => {
  const limit = 200;
  function clamp(x, low = 0, high = limit) {
    if (x < low) return low;
    if (x > high) return high;
    return x;
  }

  test('with early returns, defaults and a free variable, runs on lanes', () => {
    function brighten(a, by) {
      for (let i = 0; i < a.length; i++) a[i] = clamp(a[i] + by) + clamp(a[i], undefined, 9);
    }
    const compiled = expectSameAsJs(brighten, [sample(Float32Array, 999), 7], { captures: { clamp, limit } });
    expect(compiled.explain().remarks.map(({ kind }) => kind)).toContain('vectorized');
  });

  test('with a loop, other helpers, and arrays and objects as arguments', () => {
    const at = ({ pixels, width }, x, y) => pixels[y * width + clamp(x, 0, width - 1)];
    function windowSum(image, x, y, { radius = 1 }) {
      for (var sum = 0, dx = -radius; dx <= radius; dx++) sum += at(image, x + dx, y);
      return sum;
    }
    const store = (out, i, value) => void (out[i] = value);
    function blur(image, out, options) {
      for (let y = 0; y < 6; y++) for (let x = 0; x < 8; x++) store(out, y * 8 + x, windowSum(image, x, y, options));
    }
    const calls = [{}, { radius: 3 }].map((options) => [{ pixels: data, width: 8 }, new Int16Array(48), options]);
    expectSameAsJsOnEach(blur, calls, { captures: { at, clamp, store, windowSum } });
  });

  test('starts each call with fresh variables, and may give nothing', () => {
    function last(x) {
      var seen;
      if (x > 0) seen = x;
      if (x > -200) return seen;
    }
    function run(a) {
      for (let i = 1; i < a.length; i++) a[i] = last(last(a[i])) ?? last(a[i - 1]);
    }
    expectSameAsJs(run, [data], { captures: { last } });
  });

  test('is checked where it is out of range, and only there', () => {
    const get = (a, i) => a[i];
    function run(a, out) {
      for (let i = 0; i < a.length; i++) out[i] = get(a, i) + get(a, i + 2);
    }
    const { remarks } = expectSameAsJs(run, [data, new Float64Array(48)], { captures: { get } }).explain();
    expect(remarks.filter(({ kind }) => kind === 'guarded')).toHaveLength(1);
  });

  test('can be swapped between calls', () => {
    let shape = (x) => x + 1;
    const run = (a) => {
      for (let i = 0; i < a.length; i++) a[i] = shape(a[i]);
      return a[0];
    };
    const captures = { shape };
    const compiled = kernel(run, { captures, fallback: 'throw' });
    for (shape of [shape, (x) => x * 5, Math.abs, shape]) {
      captures.shape = shape;
      expect(compiled(Int32Array.of(-3))).toBe(run(Int32Array.of(-3)));
    }
  });

  test('sees what the loop assigns to a capture', () => {
    let total = 0;
    const twice = () => 2 * total;
    const run = (a) => {
      for (let i = 0; i < a.length; i++) a[i] = (total += a[i]) + twice();
      return [...a];
    };
    const compiled = kernel(run, { captures: { total, twice }, fallback: 'throw' });
    expect(compiled(Int32Array.of(1, 2, 3))).toEqual(run(Int32Array.of(1, 2, 3)));
  });
});

test('methods, with `this`', () => {
  class Grid {
    width = 8;
    cells = data;
    index(x, y) {
      return y * this.width + x;
    }
    get(x, y) {
      const read = (at) => this.cells[at];
      return read(this.index(x, y));
    }
    addTo(other) {
      for (let y = 0; y < 6; y++) for (let x = 0; x < 4; x++) other.cells[other.index(x, y)] += this.get(x, y);
    }
  }
  const narrow = Object.assign(new Grid(), { width: 4, cells: new Int32Array(24) });
  const mirrored = Object.assign(new Grid(), { cells: new Int32Array(48), index: (x, y) => 47 - y * 8 - x });
  expectSameAsJsOnEach(Grid.prototype.addTo, [[narrow], [mirrored]], { self: new Grid() });
});

test('a function that is made anew for each call is compiled once', () => {
  const compiled = kernel(apply, { fallback: 'throw' });
  const a = new Int32Array(4);
  for (let call = 0; call < 50; call++) compiled(a, (x, i) => x + i);
  expect([...a]).toEqual([0, 50, 100, 150]);
});

test('a helper whose inner functions esbuild has named', () => {
  const f = evaluate(`((__name) => (x) => {
    const one = __name(() => 1, 'one');
    function twice(y) { return 2 * y; }
    __name(twice, 'twice');
    return twice(x) + one();
  })((it) => it)`);
  expectSameAsJs(apply, [data, f]);
});

describe('a function of the kernel itself', () => {
  test('reads and assigns the variables around it', () => {
    function pack(a, out) {
      let [bits, count, position] = [0, 0, 0];
      const put = (value, width) => {
        bits |= (value & ((1 << width) - 1)) << count;
        for (count += width; count >= 8; count -= 8) flush();
      };
      for (let i = 0; i < a.length; i++) put(a[i], 5);
      flush();
      return [position, count];
      function flush() {
        out[position++] = bits;
        bits >>>= 8;
      }
    }
    expectSameAsJs(pack, [data, new Uint8Array(40)]);
  });

  test('is made inside the loop, and passed on', () => {
    const times = (n, body) => {
      for (let k = 0; k < n; k++) body(k);
    };
    function run(a) {
      var square = function (x) {
        return x * x;
      };
      for (let i = 0; i < a.length; i++) {
        let sum = 0;
        times(i & 7, (k) => (sum += square(a[k]) + i));
        a[i] = sum % 100;
      }
    }
    expectSameAsJs(run, [data], { captures: { times } });
  });

  test.for([
    'let k = 1; const f = () => k; for (let k = 0; k < 9; k++) a[k] = f();',
    'function f() { return late; } for (let i = 0; i < n; i++) a[i] = f(); const late = 1;',
    'let f = () => 1; for (let i = 0; i < 9; i++) { a[i] = f(); f = () => 2; }',
    'if (n) var f = () => 1; for (let i = 0; i < 9; i++) a[i] = f();',
    'const gain = 2, f = n ? (x) => x : (x) => x * gain; for (let i = 0; i < 9; i++) a[i] = f(i);',
    'const make = (k) => () => k; for (let i = 0; i < 9; i++) { const f = make(1), g = make(2); a[i] = f() - g(); }',
    'for (let n = 0; n < 1; n++) for (let i = 0, f = () => i; i < 9; i++) a[i] = f();',
    'for (let i = 0, f; i < 9; i++, a[i] = f()) f = () => i;',
    'let f; for (let i = 0; i < 9; i++) f = () => i; return f();',
    'const c = 1; function f() { c = 2; } for (let i = 0; i < 9; i++) a[i] = f();',
    'const c = 1; for (let i = 0; i < 9; i++) if (a[i] > 1e9) c = String(i); return c;',
    'for (let i = 0; i < 9; i++) if (a[i] > 1e9) throw late; const late = 1;',
    'for (let i = 0; i < 9; i++) if (a[i] > 0) { function f() { return 1; } a[i] = f(); }',
  ])('%s', (body) => {
    const fn = evaluate(`function (a, n) { ${body} }`);
    const [expected, actual] = [fn, kernel(fn, { captures: { gain: 3 }, fallback: 'silent' })].map((run) => {
      const a = Float32Array.from({ length: 9 }, (_, i) => i);
      try {
        return [run(a, 0), a];
      } catch (error) {
        return [error.name, a];
      }
    });
    expect(actual).toEqual(expected);
    try {
      const a = Float32Array.from({ length: 9 }, (_, i) => i);
      expect([kernel(fn, { captures: { gain: 3 }, fallback: 'throw' })(a, 0), a]).toEqual(expected);
    } catch (error) {
      expect(['FallbackError', expected[0]], error.message).toContain(error.name);
    }
  });
});

describe('what is not inlined', () => {
  const hidden = 4;
  let count = 0;

  test.for([
    ['a bound function', ((k, x) => k * x).bind(null, 3), /bound/],
    ['a proxy', new Proxy((x) => x, { apply: () => 7 }), /proxy/],
    ['a built-in', parseFloat, /built in/],
    ['a free variable that is not captured', (x) => x * hidden, /`hidden` is not in `captures`/],
    ['an async function', async (x) => x, /async/],
    ['a generator', evaluate('function* (x) { return x; }'), /generator/],
    ['`this` in sloppy mode', sloppy('function () { return this === undefined; }'), /strictness/],
    ['`arguments`', sloppy('function (x) { x = 1; return arguments[0]; }'), /arguments/],
    ['an assignment to a free variable', (x) => (count = x), /assignment to `count`/],
    ['too much code', evaluate(`(x) => { ${'x += 1;'.repeat(3000)} return x; }`), /syntax nodes/],
  ])('%s', ([, f, reason]) => expectDeclined(apply, [data, f], reason, { captures: { count } }));

  test('a class still throws', () => {
    expect(() => kernel(apply, { fallback: 'silent' })(data.slice(), Map)).toThrow(TypeError);
    expect(kernel(apply).explain(new Int8Array(0), evaluate('class {}')).compiled).toBe(false);
  });

  test('the loops inside take over', () => {
    function rows(a, report) {
      for (let y = 0; y < 6; y++) {
        for (let x = 0; x < 8; x++) a[y * 8 + x] *= y;
        report.push(y);
      }
    }
    expect(expectSameAsJs(rows, [data, []]).explain().compiled).toBe(true);
  });
});
