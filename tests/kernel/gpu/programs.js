// Kernels for the GPU, with their arguments. This module also runs in Chromium, and so imports nothing.

const hash = (at) => (Math.imul(at + 1, 0x9e3779b1) ^ (Math.imul(at, 0x85ebca6b) >>> 13)) >>> 0;
export const bits = (Type, length, shift = 0) => Type.from({ length }, (_, at) => hash(at) >> shift);
export const bytes = (length) => bits(Uint8Array, length, 9);
export const floats = (length, seed = 0) => Float32Array.from({ length }, (_, at) => hash(at + seed) / 2 ** 32);

/** These give what JavaScript gives, without fast math. `nest` is a part of the loop nest that `explain` shows. */
export const exact = [
  {
    fn: function boxBlur(out, image, width, height) {
      for (let y = 0; y < height; y++) {
        for (let x = 0; x < width; x++) {
          let sum = 0;
          let count = 0;
          for (let v = Math.max(0, y - 2); v < Math.min(height, y + 3); v++) {
            for (let u = Math.max(0, x - 2); u < Math.min(width, x + 3); u++) {
              sum += image[v * width + u];
              count++;
            }
          }
          out[y * width + x] = sum / count;
        }
      }
    },
    make: () => [new Uint8ClampedArray(71 * 45), bytes(71 * 45), 71, 45],
    nest: /^gpu for y .*along y\)\n {2}gpu for x .*along x\)/,
  },
  {
    fn: function histogram(counts, pixels) {
      for (let i = 0; i < pixels.length; i++) counts[pixels[i]]++;
    },
    make: () => [bits(Uint16Array, 256, 20), bytes(70_001)],
    nest: /^gpu for i/,
  },
  {
    fn: function totals(values) {
      let sum = 0;
      let parity = 0;
      let most = -Infinity;
      for (let i = 0; i < values.length; i++) {
        sum += values[i];
        parity ^= values[i];
        most = Math.max(most, values[i]);
      }
      return sum / 3 + parity + most;
    },
    make: () => [bits(Int32Array, 70_001)],
    nest: /^gpu for i/,
  },
  {
    fn: function wholeProduct(c, a, b, n) {
      for (let i = 0; i < n; i++)
        for (let k = 0; k < n; k++) for (let j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    },
    make: () => [bits(Int32Array, 37 * 37), bits(Int32Array, 37 * 37, 12), bits(Int32Array, 37 * 37, 14), 37],
    nest: /^gpu for i .*\n {2}gpu for j .*along x\)\n {4}for k/,
  },
  {
    fn: function editDistance(table, a, b) {
      const width = b.length + 1;
      for (let i = 0; i <= a.length; i++) table[i * width] = i;
      for (let j = 0; j <= b.length; j++) table[j] = j;
      for (let i = 1; i <= a.length; i++) {
        for (let j = 1; j <= b.length; j++) {
          const change = table[(i - 1) * width + j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1);
          table[i * width + j] = Math.min(change, table[(i - 1) * width + j] + 1, table[i * width + j - 1] + 1);
        }
      }
      return table[a.length * width + b.length];
    },
    make: () => [new Uint16Array(41 * 54), bits(Uint8Array, 40, 30), bits(Uint8Array, 53, 29)],
    nest: /\nfor \w+ .*\n {2}gpu for/,
  },
  {
    fn: function equalize(pixels, counts, levels) {
      for (let i = 0; i < pixels.length; i++) counts[pixels[i]]++;
      let seen = 0;
      for (let level = 0; level < 256; level++) {
        seen += counts[level];
        levels[level] = Math.round((255 * seen) / pixels.length);
      }
      for (let i = 0; i < pixels.length; i++) pixels[i] = levels[pixels[i]];
      return seen;
    },
    make: () => [bytes(5003).map((it) => (it * it) >> 9), new Uint32Array(256), new Uint8Array(256)],
    nest: /^gpu for i.*\nfor level.*\ngpu for i/,
  },
  {
    fn: function median(out, image, window, width, height) {
      for (let y = 2; y < height - 2; y++) {
        for (let x = 2; x < width - 2; x++) {
          for (let k = 0; k < 25; k++) window[k] = image[(y + Math.floor(k / 5) - 2) * width + x + (k % 5) - 2];
          for (let k = 0; k < 13; k++) {
            for (let m = k + 1; m < 25; m++) {
              const least = Math.min(window[k], window[m]);
              window[m] = Math.max(window[k], window[m]);
              window[k] = least;
            }
          }
          out[y * width + x] = window[12];
        }
      }
    },
    make: () => [bytes(23 * 19), bytes(23 * 19), new Uint8Array(25), 23, 19],
    nest: /^gpu for y .*\n {2}gpu for x/,
  },
];

/** These need fast math. */
export const fast = [
  {
    fn: function saxpy(y, x, a) {
      for (let i = 0; i < y.length; i++) y[i] += a * x[i];
    },
    make: () => [floats(1001), floats(1001, 7), 1.7],
    nest: /^gpu for i/,
  },
  {
    fn: function product(c, a, b, n) {
      for (let i = 0; i < n; i++) {
        for (let j = 0; j < n; j++) {
          let sum = 0;
          for (let k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
          c[i * n + j] = sum;
        }
      }
    },
    make: () => [new Float32Array(50 * 50), floats(50 * 50), floats(50 * 50, 3), 50],
    nest: /^gpu for i .*along y\)\n {2}gpu for j .*along x\)\n {4}for k/,
  },
  {
    fn: function heat(a, b, n, limit) {
      let steps = 0;
      for (let change = Infinity; change > limit; steps++) {
        change = 0;
        for (let y = 1; y < n - 1; y++)
          for (let x = 1; x < n - 1; x++)
            b[y * n + x] =
              0.2 * (a[y * n + x] + a[y * n + x - 1] + a[y * n + x + 1] + a[y * n + x - n] + a[y * n + x + n]);
        for (let y = 1; y < n - 1; y++) {
          for (let x = 1; x < n - 1; x++) {
            change = Math.max(change, Math.abs(a[y * n + x] - b[y * n + x]));
            a[y * n + x] = b[y * n + x];
          }
        }
      }
      return steps;
    },
    make: () => [floats(33 * 33), new Float32Array(33 * 33), 33, 0.02],
    nest: /^(while|for).*\n {2}gpu for y.*\n {4}gpu for x.*\n {2}gpu for y.*\n {4}gpu for x/,
  },
  {
    fn: function gravity(ax, ay, x, y) {
      for (let i = 0; i < x.length; i++) {
        let fx = 0;
        let fy = 0;
        for (let j = 0; j < x.length; j++) {
          const dx = x[j] - x[i];
          const dy = y[j] - y[i];
          const pull = (dx * dx + dy * dy + 0.01) ** -1.5;
          fx += dx * pull;
          fy += dy * pull;
        }
        ax[i] = fx;
        ay[i] = fy;
      }
    },
    make: () => [new Float32Array(200), new Float32Array(200), floats(200), floats(200, 999)],
    nest: /^gpu for i.*\n {2}for j/,
  },
  {
    fn: function softmax(values, rows, columns) {
      for (let row = 0; row < rows; row++) {
        let sum = 0;
        for (let k = 0; k < columns; k++) sum += Math.exp(values[row * columns + k]);
        for (let k = 0; k < columns; k++) values[row * columns + k] = Math.exp(values[row * columns + k]) / sum;
      }
    },
    make: () => [floats(30 * 700), 30, 700],
    nest: /^gpu for row/,
  },
  {
    fn: function weighted(samples, weights) {
      let energy = 0;
      for (let i = 0; i + weights.length <= samples.length; i++) {
        let sum = 0;
        for (let k = 0; k < weights.length; k++) sum += weights[k] * samples[i + k];
        energy += sum * sum;
      }
      return Math.sqrt(energy);
    },
    make: () => [floats(40_000), Array.from({ length: 15 }, (_, k) => Math.sin(k))],
    nest: /^gpu for i/,
  },
];

/** For fast math: the most that a number may be off, as a part of the largest in its array. */
export const tolerance = 1e-5;

/** The largest such part, over the arguments and the result of a call and those of the same call in JavaScript. */
export async function errorOf(compiled, fn, make) {
  const [args, copies] = [make(), make()];
  const all = (values, result) => [...values.filter((it) => typeof it === 'object'), [result ?? 0]];
  const found = all(args, await compiled.async(...args));
  return all(copies, fn(...copies)).reduce((worst, expected, which) => {
    const largest = expected.reduce((most, it) => Math.max(most, Math.abs(it)), Number.MIN_VALUE);
    return expected.reduce((most, it, at) => Math.max(most, Math.abs(found[which][at] - it) / largest), worst);
  }, 0);
}
