// Kernels where the runtime is under strain or away from home: with a full heap, and inside the user's own worker.

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { unshared } from '../../src/host/node.ts';
import { alloc, kernel } from '../../src/entries/index.ts';
import { setHeapLimit } from '../../src/runtime/heap.ts';
import { captureWarnings } from '../same-as-js.js';

function addOne(a) {
  for (let i = 0; i < a.length; i++) a[i] += 1;
}

test('with a full heap a call is still right, and earlier arrays stay whole', () => {
  const warnings = captureWarnings();
  setHeapLimit(16 << 20);
  const earlier = alloc(Int32Array, 1 << 20).fill(7);
  const large = new Int32Array(1 << 23).fill(4);
  kernel(addOne, { target: 'wasm' })(large);
  setHeapLimit();
  expect([large.every((value) => value === 5), earlier.every((value) => value === 7)]).toEqual([true, true]);
  expect(warnings).toEqual([expect.stringContaining('no room')]);
});

test("a kernel runs compiled inside the user's own worker", async () => {
  const entry = new URL('../../dist/node.js', import.meta.url).href;
  const script = `import(${JSON.stringify(entry)}).then(({ alloc, kernel }) => {
    const a = alloc(Int32Array, 1 << 22).fill(4);
    kernel(${String(addOne)}, { fallback: 'throw' })(a);
    require('node:worker_threads').parentPort.postMessage(a.every((value) => value === 5));
  });`;
  expect(await once(new Worker(script, { eval: true }), 'message')).toEqual([true]);
});

test('a function that a tool has tied to its module is called as it is, and not copied', () => {
  const helper = (it) => it + 1;
  expect(unshared((it) => helper(it))(2)).toBe(3);
});
