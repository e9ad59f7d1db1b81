// The code of a few real kernels after each pass, as input for the tests of both text forms.

import { wasmEngine } from '../src/driver/engine.ts';
import { kernelOn } from '../src/driver/kernel.ts';
import { evaluate } from './evaluate.js';

const sources = [
  `(a, b, n) => {
    for (let i = 0; i < n; i++) for (let c = 0; c < 3; c++) a[i * 4 + c] = Math.min(255, Math.sin(b[i]) * 300);
  }`,
  `(a, b, n) => {
    for (let i = 0; i < n; i++) b[a[i]]++;
    for (let i = 0; i < n; i++) while (a[i] > 3 && Math.random() < 2) a[i] >>= 1;
    for (let i = 0; i < n; i++) if (a[i] === 2) return i;
  }`,
];

/** `inspect` gets the name of a pass, and the SSA function or the procedure that it left. */
export function forEachStage(inspect) {
  for (const source of sources) {
    const compiled = kernelOn({ ...wasmEngine, eager: true, inspect }, evaluate(source), {
      fallback: 'throw',
      math: 'fast',
    });
    compiled(new Uint8Array(400), new Float32Array(256), 100);
  }
}
