// How much of the runtime an application with one prebuilt kernel ships.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

export const oneKernel = `import { alloc, kernel } from 'polyloom';

const brighten = kernel((pixels: Uint8ClampedArray, gain: number) => {
  for (let i = 0; i < pixels.length; i++) pixels[i] *= gain;
});

const pixels = alloc(Uint8ClampedArray, 256 * 256 * 4).fill(100);
brighten(pixels, 1.5);
globalThis.result = { pixel: pixels[9], time: performance.now() };
`;

export const scriptsIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((it) => it.endsWith('.js'))
    .map((it) => readFileSync(join(folder, it), 'utf8'));

const ownCode = /regions:\[\[.*?\]\],parameters/s;

/** The gzipped bytes of all scripts, the workers' too, without the kernel's own WebAssembly and checks. */
export const runtimeBytesIn = (folder) =>
  scriptsIn(folder).reduce((sum, text) => sum + gzipSync(text.replace(ownCode, ''), { level: 9 }).length, 0);
