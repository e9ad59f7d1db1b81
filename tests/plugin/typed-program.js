// Kernels in TypeScript that can all be built, and calls of them.

export const typedProgram = {
  'types.ts': `export interface Frame { readonly data: Uint8ClampedArray; width: number; height: number }
    export type Samples = Float32Array | Int16Array;`,
  'crc.ts': `function makeTable() {
      const table = new Int32Array(256);
      for (let n = 0; n < 256; n++) { let c = n; for (let k = 0; k < 8; k++) c = c & 1 ? 0xedb88320 ^ (c >>> 1) : c >>> 1; table[n] = c; }
      return table;
    }
    const table = makeTable();
    export const step = (crc: number, byte: number): number => table[(crc ^ byte) & 255] ^ (crc >>> 8);`,
  'kernels.ts': `import { alloc, kernel, type KernelOptions } from 'polyloom';
    import { step } from './crc.js';
    import type { Frame, Samples } from './types.js';
    export { alloc };
    export type Channels = 3 | 4;
    const enum Shift { None, Some = 3, More }
    const options: KernelOptions = { fallback: 'throw' };
    const taps = [1, 2, 1] as const, { abs } = Math;

    export const brighten = kernel((pixels: Uint8ClampedArray, gain: number): void => {
      for (let i = 0; i < pixels.length; i++) pixels[i]! *= gain as number;
    }, options);
    export const blur = kernel(function ({ data, width, height }: Frame, channels: Channels = 4) {
      if (width < 3) throw new RangeError('too narrow');
      const out = new Uint8ClampedArray(data.length);
      for (let y = 0; y < height; y++)
        for (let x = 1; x < width - 1; x++)
          for (let c = 0; c < channels; c++) {
            let sum = 0;
            for (let k = 0; k < taps.length; k++) sum += taps[k] * data[(y * width + x + k - 1) * channels + c];
            out[(y * width + x) * channels + c] = sum / 4;
          }
      return out;
    }, options);
    function loudest<T extends Samples>(samples: T, from?: number): number {
      let most = 0;
      for (let i = from!; i < samples.length; i++) most = Math.max(most, abs(samples[i]) * Shift.More);
      return most;
    }
    export const peak = kernel(loudest, options);
    export const crc = kernel((bytes: Uint8Array) => {
      let value = -1;
      for (const byte of bytes) value = step(value, byte);
      return ~value >>> 0;
    }, options);
    export const indexOf = kernel((a, wanted) => {
      for (let i = 0; i < a.length; i++) if (a[i] === wanted) return i;
      return null;
    }, { fallback: 'throw', signatures: [['Int32Array', 'number'], ['number[]', 'number']] });
    export let total = 0;
    export const tally = kernel((image: Frame) => {
      for (let i = 0; i < image.width * image.height; i++) total += image.data[i * 4 + 3];
    }, options);
    export const roots = kernel((values: number[], out: Float64Array) => {
      for (let i = 0; i < values.length; i++) {
        if (values[i] < 0) throw new RangeError('negative at ' + i);
        out[i] += values[i] = Math.sqrt(values[i]);
      }
    }, options);
    export const transpose = kernel((rows: number[][], out: Float64Array[]) => {
      for (let i = 0; i < rows.length; i++) for (let j = 0; j < rows[i].length; j++) out[j][i] = rows[i][j];
    }, options);
    export const scaler = (gain: number) => kernel((a: Float32Array) => { for (let i = 0; i < a.length; i++) a[i] *= gain; }, options);
    export default kernel((a: Float64Array, n: number) => { for (let i = 0; i < n; i++) a[i] += i; }, { fallback: 'silent' });`,
  'calls.js': `const k = await import(process.argv[2]);
    const results = [];
    const filled = (Type, length) => k.alloc(Type, Array.from({ length }, (_, i) => ((i * i) % 251) - (Type.name[0] === 'U' ? 0 : 99)));
    async function call(fn, ...args) {
      let result;
      try { result = await fn(...args); } catch (error) { result = String(error); }
      results.push(JSON.stringify([result, args], (_, it) => (ArrayBuffer.isView(it) ? it.join() : Object.is(it, -0) ? '-0' : it === undefined ? 'undefined' : it)));
    }
    for (const gain of [2, 1.3, -0.5, NaN, 1e30]) await call(k.brighten, filled(Uint8ClampedArray, 99).slice(), gain);
    await call(k.brighten.async, filled(Uint8ClampedArray, 300000), 0.7);
    for (const [width, channels] of [[9, 3], [9, undefined], [2, 4], [20000, 3]])
      for (const fn of [k.blur, k.blur.async]) await call(fn, { data: filled(Uint8ClampedArray, width * 2 * (channels ?? 4)), width, height: 2 }, channels);
    for (const Type of [Float32Array, Int16Array]) await call(k.peak, filled(Type, 77), 5);
    await call(k.crc, filled(Uint8Array, 1000));
    for (const wanted of [-98, 0.5, 1e9]) for (const list of [filled(Int32Array, 50), [3, 0.5, -98]]) await call(k.indexOf, list, wanted);
    for (const round of [1, 2]) await call(k.tally, { data: filled(Uint8ClampedArray, 400), width: 10, height: 5 * round });
    results.push(k.total);
    for (const last of [2.5, -1]) await call(k.roots, [4, 9, 0.25, last], filled(Float64Array, 4));
    await call(k.transpose, [[1, 2, 3.5], [4, 5, 6]], [0, 1, 2].map(() => new Float64Array(2)));
    for (const gain of [2, 0.1]) await call(k.scaler(gain), filled(Float32Array, 40));
    const same = filled(Float64Array, 900);
    for (const args of [[same, 900], [same, 901], [same, 2.5], [same, -0], [same, '800'], [[1, 2], 2], [filled(Int8Array, 900), 900], [null, 1], []]) await call(k.default, ...args);
    console.log(results.map((it) => String(it).length > 999 ? [...it].reduce((hash, c) => (hash * 31 + c.charCodeAt(0)) | 0, 0) : it).join('\\n'));`,
};
