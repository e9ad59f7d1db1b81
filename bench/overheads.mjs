// `npm run bench:overheads`: what Polyloom costs apart from the loops, in start-up, per call and in memory.
// Each probe runs in a fresh process, which is this script with the probe's name as its argument.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { median } from './contender.js';

function scale(src, dst, gain) {
  for (let i = 0; i < src.length; i++) dst[i] = src[i] * gain;
}

function product(a, c, n) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      for (let k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * a[k * n + j];
    }
  }
}

const firstCalls = {
  'a small loop': { fn: scale, length: 1000, last: 3, expected: 6 },
  'a 100 × 100 matrix product': { fn: product, length: 10_000, last: 100, expected: 400 },
};

/** Null where there is no C compiler. */
async function firstResult(name, target) {
  const { fn, length, last, expected } = firstCalls[name];
  const start = performance.now();
  const { kernel } = await import('polyloom');
  const dst = new Float32Array(length);
  try {
    kernel(fn, { fallback: 'throw', target })(new Float32Array(length).fill(2), dst, last);
  } catch (error) {
    if (target === 'native' && error.name === 'FallbackError') return null;
    throw error;
  }
  const milliseconds = performance.now() - start;
  if (dst.some((it) => it !== expected)) throw new Error('The first result is wrong.');
  return milliseconds;
}

async function smallCall(fallback, arrays) {
  const { alloc, kernel } = await import('polyloom');
  const compiled = kernel(scale, { fallback });
  const [src, dst] = [0, 1].map(() => (arrays === 'alloc' ? alloc(Float32Array, 16) : new Float32Array(16)));
  const calls = 200_000;
  // Two loops, so that each call site sees one function, as it would in a program.
  const callPlain = () => {
    for (let i = 0; i < calls; i++) scale(src, dst, 1.5);
  };
  const callKernel = () => {
    for (let i = 0; i < calls; i++) compiled(src, dst, 1.5);
  };
  const nanosecondsPerCall = (loop) => {
    const start = performance.now();
    loop();
    return ((performance.now() - start) * 1e6) / calls;
  };
  const extras = Array.from({ length: 20 }, () => nanosecondsPerCall(callKernel) - nanosecondsPerCall(callPlain));
  return median(extras.slice(5));
}

async function residentMemory() {
  const { alloc, kernel } = await import('polyloom');
  const compiled = kernel(scale, { fallback: 'throw' });
  const peaks = Array.from({ length: 10 }, () => 0);
  for (let round = 0; round < 10_000; round++) {
    const samples = alloc(Float32Array, 2 ** 21);
    compiled(samples.subarray(0, 2 ** 20), samples.subarray(2 ** 20), 1.5);
    await new Promise((resolve) => setImmediate(resolve));
    const thousand = Math.floor(round / 1000);
    peaks[thousand] = Math.max(peaks[thousand], Math.round(process.memoryUsage.rss() / 2 ** 20));
  }
  return peaks;
}

function inFreshProcess(probe, ...args) {
  const command = [fileURLToPath(import.meta.url), probe.name, ...args];
  return JSON.parse(execFileSync(process.execPath, command, { encoding: 'utf8' }));
}

/** It leaves the disk cache off. */
function reportStarts() {
  const folder = mkdtempSync(join(tmpdir(), 'polyloom-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const count = 11;
  console.log(`From before import to the first result, under fallback 'throw', in ${count} processes:`);
  for (const [state, cache] of Object.entries({ 'warm cache': folder, 'no cache': 'off' })) {
    process.env.POLYLOOM_CACHE = cache;
    for (const target of ['wasm', 'native']) {
      for (const name of Object.keys(firstCalls)) {
        // The first process fills the cache.
        const starts = Array.from({ length: count + 1 }, () => inFreshProcess(firstResult, name, target)).slice(1);
        const times = starts.includes(null)
          ? 'not measured: it cannot be compiled here'
          : `median ${median(starts).toFixed(1)} ms, slowest ${Math.max(...starts).toFixed(1)} ms`;
        console.log(`  ${`${state}, ${target}, ${name}`.padEnd(48)}${times}`);
      }
    }
  }
}

function report() {
  reportStarts();

  console.log('Extra cost of a call on 16 elements:');
  for (const fallback of ['warn', 'throw']) {
    for (const arrays of ['alloc', 'ordinary']) {
      const label = `${fallback === 'warn' ? 'default options' : "fallback 'throw'"}, ${arrays} arrays`;
      console.log(`  ${label.padEnd(36)}${inFreshProcess(smallCall, fallback, arrays).toFixed(0).padStart(6)} ns`);
    }
  }

  console.log('Peak resident memory in each thousand of 10,000 rounds of an 8 MB alloc and a call:');
  console.log(`  ${inFreshProcess(residentMemory).join(', ')} MB`);
}

const [probeName, ...probeArguments] = process.argv.slice(2);
if (probeName === undefined) report();
else console.log(JSON.stringify(await { firstResult, smallCall, residentMemory }[probeName](...probeArguments)));
