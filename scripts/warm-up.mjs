/** Compiles a few typical kernels with dist/compiler.cjs, and saves the bytecode that this took as its code cache. */
import { writeFileSync } from 'node:fs';

const bundle = new URL('../dist/compiler.cjs', import.meta.url);
const { loadScript, imports, runtime } = await import(new URL('../dist/compiler-imports.js', import.meta.url).href);
const script = loadScript(bundle, imports);
const { kernel } = script.exports;

function blur(src, dst, { width, height, radius = 1 }) {
  if (src.length !== dst.length) throw new RangeError('The images differ in size.');
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      let sum = 0;
      for (let k = -radius; k <= radius; k++) sum += src[y * width + Math.min(width - 1, x + k < 0 ? 0 : x + k)];
      dst[y * width + x] = Math.round(sum / 3);
    }
  }
}

function tint(pixels, gain) {
  for (let i = 0; i < pixels.length; i += 4) {
    for (let c = 0; c < 3; c++) pixels[i + c] = gain * Math.pow(pixels[i + c], 0.9) + pixels[i] * 0.1;
  }
}

function summarize(samples, bins) {
  let [peak, total] = [0, 0];
  for (const sample of samples) {
    if (sample > peak) peak = sample;
    total = (total + (sample | 0)) | 0;
  }
  for (let i = 0; i < samples.length; i++) bins[(samples[i] * 9) >> 1]++;
  for (let i = 1; i < bins.length; i++) bins[i] += bins[i - 1] % 7;
  return peak + total;
}

function orbit(points, steps) {
  for (var i = 0; i < points.length; i++) {
    var x = points[i];
    var n = 0;
    while (x * x < 4 && n < steps) {
      x = x * x - Math.sqrt(points[i]);
      n++;
    }
    if (n === 0) continue;
    points[i] = n;
  }
  return points;
}

function factorize(a, n) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      let sum = a[i * n + j];
      for (let k = 0; k < j; k++) sum -= a[i * n + k] * a[j * n + k];
      a[i * n + j] = sum / a[j * n + j];
    }
  }
}

function project(a, x, y, n) {
  for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) a[i * n + j] *= 0.5;
  for (let i = 0; i < n; i++) {
    let sum = 0;
    for (let j = 0; j < n; j++) sum += a[j * n + i] * x[j];
    y[i] += sum;
  }
}

function diffuse(a, b, n, steps) {
  for (let t = 0; t < steps; t++) {
    for (let i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i] + a[i + 1]) / 3;
    for (let i = 1; i < n - 1; i++) a[i] = b[i];
  }
}

// The second kernel finds the first one's code in the disk cache.
const run = (fn, ...args) => [0, 1].forEach(() => kernel(fn, { fallback: 'throw' })(...args));
run(blur, new Uint8Array(10_000), new Uint8Array(10_000), { width: 100, height: 100 });
run(tint, new Uint8ClampedArray(40_000), 1.1);
run(summarize, new Float32Array(10_000), new Int32Array(99));
run(orbit, new Float64Array(1000), 20);
run(factorize, new Float64Array(40_000).fill(1), 200);
run(project, new Float64Array(640_000), new Float64Array(800), new Float64Array(800), 800);
run(diffuse, new Float64Array(20_000), new Float64Array(20_000), 20_000, 100);
for (const [file, bytes] of [...script.createCaches(), ...runtime.createCaches()]) writeFileSync(file, bytes);
