// Programs that a build step could get wrong. Each exports its results, and those of plain JavaScript are the right ones.
// `stays` lists the modes in which a kernel may be left to JavaScript. In the others, all of them have to run compiled.

const both = ['linked', 'built'];
const head = `import { kernel } from 'polyloom'; import { forced, outcome, ramp } from '../tools.js';`;
const each = (statement) => `for (let i = 0; i < a.length; i++) ${statement};`;
const filling = (value) => `kernel((a: Float64Array) => { ${each(`a[i] = ${value}`)} }, { fallback: forced })`;
const typed = (text, files, stays) => ({ files: { 'main.ts': `${head}\n${text}`, ...files }, stays });

/** `read` uses what another file keeps to itself, and `change` runs in that file first. */
const privately = (declarations, read, change = '', stays = both) =>
  typed(
    `import { at, change } from './other.js'; change(); export default outcome(${filling('at(i)')}, ramp());`,
    { 'other.js': `${declarations}\nexport const at = (i) => ${read}; export function change() { ${change} }` },
    stays,
  );

export const tools = `export const forced = 'throw';
  export const ramp = (Type = Float64Array, length = 8) => Type.from({ length }, (_, i) => i + 1);
  const spell = (_, it) => ArrayBuffer.isView(it) ? Array.from(it) : typeof it === 'number' && (!isFinite(it) || !it) ? String([it, 1 / it]) : it;
  export function outcome(fn, ...args) {
    try { return JSON.stringify([fn(...args), args], spell); }
    catch (error) { if (error.name === 'FallbackError') throw error; return JSON.stringify([error.name, args], spell); }
  }`;

export const hazards = {
  'a helper has the name under which its variable is imported': typed(
    `import { factor as scale, scale as apply } from './other.js';
    export default outcome(${filling('scale + apply(i)')}, ramp());`,
    { 'other.js': 'export const factor = 3; export function scale(x) { return x * factor; }' },
  ),
  'an import hides a global that the function names': typed(
    `import { Map, count } from './other.ts'; export default [Map, outcome(kernel(count, { fallback: forced }), ramp())];`,
    {
      'other.ts': `const own = 5; export { own as Map };
        export function count(a: Float64Array) { const seen = new Map([[1, 2]]); ${each('a[i] *= 2')} return seen.size; }`,
    },
  ),
  "another file's variable has the name of a global": privately(
    'let isNaN = (x) => x > 2;',
    '+isNaN(i)',
    'isNaN = (x) => x > 4;',
  ),
  'a helper is exported by its name as the default': typed(
    `import shift from './other.js'; export default outcome(${filling('shift(i)')}, ramp());`,
    { 'other.js': 'const by = 3; const shift = (x) => x + by; export default shift;' },
  ),
  'a `var` holds the closure of a later iteration': typed(
    `const kernels = [];
    for (let k = 1; k < 4; k++) { var scale = (x: number) => x * k; kernels.push(${filling('scale(i)')}); }
    export default outcome(kernels[0], ramp());`,
    {},
    both,
  ),
  'a closure is made in the head of a loop': typed(
    `const kernels = [];
    for (let k = 1, scale = (x: number) => x * k; k < 4; k++) kernels.push(${filling('scale(i)')});
    export default outcome(kernels[2], ramp());`,
    {},
    both,
  ),
  'a kernel makes a kernel': typed(
    `const outer = kernel((b: Float64Array, gain: number) => {
      for (let j = 0; j < b.length; j++) b[j] += 1;
      return outcome(${filling('a[i] * gain')}, b);
    }, { fallback: 'silent' });
    export default outcome(outer, ramp(), 3);`,
    {},
    ['built'],
  ),
  'the function comes from `arguments`': typed(
    `function wrap() { return kernel(arguments[0], { fallback: forced }); }
    export default outcome(wrap((a) => { ${each('a[i] *= 2')} }), ramp());`,
    {},
    ['built'],
  ),
  'files import each other': typed(
    `import { early, shift } from './other.js'; export let base = 4;
    export function run() { return outcome(${filling('shift(i)')}, ramp()); }
    export default [early, run()];`,
    {
      'other.js': `import { base, run } from './main.ts'; export const early = typeof run;
        export function shift(x) { return x + base; }`,
    },
  ),
  'a variable is read before it exists': typed(
    `const fill = kernel((a: Float64Array) => { ${each('a[i] = late')} }, { fallback: 'silent' });
    const before = outcome(fill, ramp()); let late = 3; export default [before, outcome(fill, ramp())];`,
  ),
  'a method, a constructor and recursion': typed(
    `const box = { gain: 2, scale: kernel(function (this: { gain: number }, a: Float64Array) { ${each('a[i] *= this.gain')} }, { fallback: forced }) };
    const Sum = kernel(function (a: Float64Array) { let sum = 0; ${each('sum += a[i]')} this.sum = sum; }, { fallback: 'silent' });
    function total(a: Float64Array, depth: number): number { ${each('a[i] += depth')} return depth > 0 ? total(a, depth - 1) : a[0]; }
    const fib = (n: number): number => (n < 2 ? n : fib(n - 1) + fib(n - 2));
    export default [outcome((a) => box.scale(a), ramp()), new Sum(ramp()), new Sum(ramp()) instanceof Sum,
      outcome(kernel(total, { fallback: 'silent' }), ramp(), 3), kernel(fib, { fallback: 'silent' })(12)];`,
    {},
    ['built'],
  ),
  'what cannot be compiled is constructed': typed(
    `const Made = kernel(function (n: number) { this.isNew = !!new.target; }, { fallback: 'silent' });
    const Class = kernel(class { n = 1; }, { fallback: 'silent' });
    export default [new Made(1), new Class()];`,
    {},
    ['built'],
  ),
  'defaults, rest parameters, `arguments` and `async`': typed(
    `const step = 2;
    const k = kernel(function (a: Float64Array, gain: number = step, ...rest: number[]) { ${each('a[i] *= gain')} return [arguments.length, rest]; }, { fallback: forced });
    const later = kernel(async (a: Float64Array) => { await 0; ${each('a[i] *= step')} return a[3]; }, { fallback: forced });
    export default [outcome(k, ramp()), outcome(k, ramp(), 3, 4), await k.async(ramp()), await later(ramp()), await later.async(ramp())];`,
  ),
  'type parameters share a name': typed(
    `const first = kernel(<T extends Int16Array>(a: T) => { ${each('a[i] *= 2')} }, { fallback: forced });
    const second = kernel(<T extends Float32Array>(a: T): {
      last: number;
    } => { ${each('a[i] *= 3')} return { last: a[7] }; }, { fallback: forced });
    export default [outcome(first, ramp(Int16Array)), outcome(second, ramp(Float32Array))];`,
  ),
  'types are passed on, generic, or made by a constructor': typed(
    `import { Box, type Gain, type Pair } from './other.ts';
    const k = kernel(({ first: a }: Pair<Float64Array>, { gain }: Gain, box: Box) => { ${each('a[i] *= gain + box.size + box.step')} }, { fallback: forced });
    export default outcome(k, { first: ramp() }, { gain: 2 }, new Box(3));`,
    {
      'other.ts': `export type { Options as Gain } from './types.ts'; export * from './types.ts';
        export class Box { constructor(readonly size: number, public step = 1) {} }`,
      'types.ts': 'export interface Options<T = number> { gain: T } export type Pair<T> = { first: T; second?: T };',
    },
  ),
  "TypeScript's syntax": typed(
    `import type * as Types from './other.ts'; import twice, { type Row, Level } from './other.ts';
    export type * from './other.ts'; declare global { var unused: number } declare const absent: number;
    abstract class Base<in out T> { abstract size(): number; abstract readonly n: number; private static x?: T; [key: string]: unknown;
      constructor(protected gain: number = 2) {} over(a: 1): void; over(a: number) {} }
    namespace Outer.Inner { export const bias = 1; }
    namespace Space { const shift = 5; export const fill = ${filling('i + shift')}; }
    function pick(a: Row): void; function pick(a: Row, n?: number): void;
    function pick(a: Row, n?: number) { type Local = number; let sum!: Local; sum = <number>0;
      for (const x of a as Row) sum += twice<number>(x!) satisfies number; (a[0] as number) = sum + Level.High; }
    export default [outcome(kernel<typeof pick>(pick, { fallback: forced }), ramp()), outcome(Space.fill, ramp())];`,
    {
      'other.ts': `export type Row = Float64Array; export enum Level { Low, High }
        export default function twice<T>(x: number): number; export default function twice(x: number) { return 2 * x; }`,
    },
  ),
  'CommonJS as tsc writes it, with a shebang and CRLF': {
    files: {
      'main.cjs': `#!/usr/bin/env node\n"use strict";\nconst polyloom_1 = require("polyloom");\nlet total = 0;
        (0, polyloom_1.kernel)(function (a) {\n${each('total += a[i] + 1')}\n}, { fallback: 'throw', signatures: ['Int8Array'] })(new Int8Array(9))
        module.exports = total // no line break follows`.replaceAll('\n', '\r\n'),
    },
  },
  'sloppy code replaces a helper': {
    files: {
      'main.cjs': `const { kernel } = require('polyloom');
        function step() { return 1; }
        { function step() { return 2; } }
        module.exports = kernel((n) => { let sum = 0; for (let i = 0; i < n; i++) sum += step(); return sum; }, { fallback: 'throw', signatures: ['number'] })(9);`,
    },
    stays: ['built'],
  },
  '`eval` replaces a helper': {
    files: {
      'main.cjs': `const { kernel } = require('polyloom');
        let step = () => 1;
        eval('step = () => 2');
        module.exports = kernel((n) => { let sum = 0; for (let i = 0; i < n; i++) sum += step(); return sum; }, { fallback: 'throw', signatures: ['number'] })(9);`,
    },
    stays: ['built'],
  },
  'a table that is filled': privately(
    `const t = new Int32Array(8); for (let i = 0; i < 8; i++) t[i] = i * i;`,
    't[i]',
    '',
    [],
  ),
  'a table of rows': privately(
    'const rows = new Array(8); for (let i = 0; i < 8; i++) rows[i] = new Float64Array(2);',
    'rows[i][0]',
    'const row = rows[1]; row[0] = 7;',
  ),
  'a table is read before it is filled': privately(
    'const t = new Int32Array(8), first = t[0]; for (let i = 0; i < 8; i++) t[i] = 5;',
    'first',
  ),
  'a table is filled from itself': privately(
    'const last = (i) => (i ? t[i - 1] : 1); const t = new Int32Array(8); for (let i = 0; i < 8; i++) t[i] = 2 * last(i);',
    't[i]',
  ),
  'a `var` is never reached': privately('if (Math.PI > 4) { var k = 2; }', 'i * k'),
  'a `var` is read too early': privately('var k = late + 1; var late = 2;', 'i * k'),
  'unusual numbers and arrays': typed(
    `const k = kernel((a: Float64Array, b: Float64Array, x: number) => { ${each('a[i] = b[i] * x + 1 / x')} }, { fallback: forced });
    const loose = kernel((a: Float64Array, b: Float64Array) => { ${each('a[i] = b[i] + 1')} }, { fallback: 'silent' });
    class Short extends Float64Array { get length() { return 200; } }
    const long = () => ramp(Float64Array, 300), same = long(), shared = long(), gone = long();
    structuredClone(gone.buffer, { transfer: [gone.buffer] });
    const buffer = new ArrayBuffer(4000, { maxByteLength: 8000 }), tracking = new Float64Array(buffer), fixed = new Float64Array(buffer, 0, 500);
    export default [
      [0, -0, NaN, Infinity, 2 ** 53, 0.1].map((x) => outcome(k, ramp(), ramp(), x)), outcome(k, ramp(Float64Array, 0), ramp(), 1),
      outcome(loose, same, same), outcome(loose, shared.subarray(1), shared), outcome(loose, new Short(300), long()),
      outcome((a) => loose(a, gone), long()), outcome(loose, long(), new Proxy([...long()], {})), outcome(loose, tracking, long()),
      (buffer.resize(2400), outcome(loose, tracking, long())), outcome((a) => loose(a, fixed), long()),
    ];`,
  ),
  'unusual objects and lists': typed(
    `const k = kernel((o: { gain: number; sum: number }, a: number[]) => { ${each('o.sum += a[i] *= o.gain')} }, { fallback: 'silent' });
    const read = kernel((o: { gain: number }, a: number[]) => { let sum = 0; ${each('sum += a[i] * o.gain')} return sum; }, { fallback: 'silent' });
    const mapped = kernel((a: Float64Array) => a.map((x) => x * 2), { fallback: 'silent' });
    let reads = 0;
    const list = () => [...ramp(Float64Array, 900)], plain = () => ({ gain: 2, sum: 0 });
    const objects = () => [plain(), Object.freeze(plain()), { get gain() { return ++reads; }, sum: 0 }, Object.create(plain()), { gain: '2', sum: '' }, new Proxy(plain(), {}), null];
    const lists = () => [Object.freeze(list()), Object.assign(list(), { 5: '1' }), Object.assign(list(), { length: 902 }), new Proxy(list(), {}), []];
    class Own extends Float64Array { map() { return 'own'; } }
    export default [[k, read].map((fn) => [objects().map((o) => outcome(fn, o, list())), lists().map((a) => outcome(fn, plain(), a))]),
      outcome(mapped, ramp(Float64Array, 900)), outcome(mapped, new Own(900))];`,
  ),
  'calls overlap in time': typed(
    `const k = kernel((a: number[], out: Float64Array, gain: number) => {
      let sum = 0;
      for (let i = 0; i < a.length; i++) { if (a[i] * gain < 0) throw new RangeError('negative'); sum += out[i] += a[i] *= gain; }
      return sum;
    }, { fallback: forced });
    const calls = [1.5, -1, 2.5, 3.5].map((gain) => [[...ramp(Float64Array, 50000)], new Float64Array(50000), gain]);
    const waiting = calls.slice(0, 3).map((args) => k.async(...args).catch((error) => error.name));
    await 0; await 0;
    const now = k(...calls[3]);
    export default [now, await Promise.all(waiting), calls.map(([a, out]) => [a[77], out[77]])];`,
  ),
};
