// A program whose kernels have free variables of every kind. Under `fallback: 'throw'`, each runs compiled or not at all.

export const linkedProgram = {
  'colour.js': `
    export let gain = 3;
    export const setGain = (value) => { gain = value; };
    const limit = 255, table = new Uint8Array(256);
    for (let i = 0; i < 256; i++) table[i] = limit - i;
    const weights = [1, 2, 1];
    function clamp(x) { return x < 0 ? 0 : x > limit ? limit : x; }
    export const invert = (x) => table[clamp(x * gain) | 0] * weights[x % 3];
    export default function half(x) { return x >> 1; }`,
  'shared/index.js': `export * from '../colour.js'; export { default as halve } from '../colour.js';`,
  'sum.js': `const bias = 7; export function sumOf(a) { let sum = bias; for (let i = 0; i < a.length; i++) sum += a[i]; return sum; }`,
  'main.js': `
    import { kernel as compile } from 'polyloom';
    import * as polyloom from 'polyloom';
    import { invert as flip, setGain, halve } from './shared/index.js';
    import * as colour from './colour.js';
    import { sumOf } from './sum.js';

    const options = { fallback: 'throw' };
    const data = () => Int32Array.from({ length: 100 }, (_, i) => (i * 37) % 101);
    const results = {};
    const use = (name, fn, ...rest) => { const a = data(); (results[name] ??= []).push(fn(a, ...rest), a.join()); };

    const gain = 11, limit = 5;
    const imported = compile((a) => { for (let i = 0; i < a.length; i++) a[i] = flip(a[i]) + halve(a[i]) * gain + limit + colour.gain; }, options);
    use('imported', imported);
    setGain(1.5);
    use('imported', imported);
    use('elsewhere', polyloom.kernel(sumOf, options));

    let count = 0, calls = 0;
    function note(x) { if (x > 50) count++; }
    const counting = compile(function (a) { for (let i = 0; i < a.length; i++) { note(a[i]); calls += 2; } }, options);
    use('assigned', counting);
    use('assigned', counting);
    results.assigned.push(count, calls);

    const scaled = (x) => x * gain;
    function scaler(gain) {
      const shifted = (x) => x + gain;
      return [shifted, compile((a, f) => { for (let i = 0; i < a.length; i++) { const { gain: g } = { gain }; a[i] = scaled(shifted(a[i])) + g + (f ? f(i) : 0); } }, { fallback: gain === 2 ? 'throw' : 'silent' })];
    }
    const [[byTwo, first], [, second]] = [scaler(2), scaler(1000)];
    use('closures', first);
    use('closures', second);
    // A function that the plugin has not seen in this kernel has a variable of the same name.
    const long = new Int32Array(3e6);
    for (let round = 0; round < 4; round++) second(long.fill(1), byTwo);
    results.closures.push(long[5]);

    class Filter {
      level = 4;
      apply = compile((a) => { for (let i = 0; i < a.length; i++) a[i] *= this.level; }, options);
    }
    use('this', new Filter().apply);

    const early = compile((a) => { for (let i = 0; i < a.length; i++) a[i] = i < 0 ? late + missing : typeof absent === 'undefined' ? 1 : 2; }, { fallback: 'silent' });
    use('absent', early);
    const late = 1;
    console.log(JSON.stringify(results));`,
};
