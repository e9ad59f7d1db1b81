// What the plugin leaves alone, what it reports, and the dialects that it reads.

import { transformSync } from 'esbuild';
import { rollup, vite } from 'polyloom/plugin';
import { expect, test } from 'vitest';

async function transformed(code, file = '/app/main.ts', options = {}) {
  const warnings = [];
  const context = { warn: (it) => warnings.push(it), addWatchFile() {}, resolve: async () => null };
  const hook = rollup(options).at(-1).transform;
  const result = await (hook.handler ?? hook).call(context, code, file);
  return { code: result?.code, warnings };
}

const head = "import { kernel } from 'polyloom';\n";
const loop = 'for (let i = 0; i < a.length; i++) a[i] *= 2;';

test.for([
  ['has no kernel, and would not parse', 'const = polyloom ;'],
  ['has another kernel', "import { alloc } from 'polyloom'; import { kernel } from 'other'; kernel(() => alloc);"],
  ['hides the import', `${head}export const f = (kernel) => kernel((a: Int8Array) => { ${loop} });`],
  ['does not parse', `${head}kernel((a) => {`],
])('a file that %s is left as it is', async ([, code]) => {
  expect(await transformed(code)).toEqual({ code: undefined, warnings: [] });
});

test.for([
  [
    'main.tsx',
    `const view = <T,>(it: T) => <p>{String(it)}</p>; export default kernel((a: Int8Array) => { ${loop} });`,
  ],
  ['main.jsx', `export const view = <p>{kernel((a) => { ${loop} }, { signatures: [['Int8Array']] }).name}</p>;`],
  [
    'main.mts',
    `namespace N { export const k = kernel(function (this: void, a: Int8Array,): void { type T = 1; ${loop} },); }`,
  ],
  [
    'main.ts',
    `abstract class A<T> { constructor(private n: T) {} abstract f(): void; k = kernel(<U extends Int8Array>(a: U) => { let n!: number; n = (<number>a[0] satisfies number) as 1 | 2; ${loop} return n; }); }`,
  ],
])('the kernel in %s is built', async ([file, source]) => {
  const { code, warnings } = await transformed(head + source, `/app/${file}`);
  expect(warnings).toEqual([]);
  const plain = transformSync(code, { loader: /[jt]sx?$/.exec(file)[0] }).code;
  expect(plain).toContain('AGFzbQ');
  expect(plain).not.toContain('"polyloom"');
});

test.for([
  [`(a: Int8Array, b) => { for (let i = 0; i < a.length; i++) a[i] = b.c[i]; }`, /the type of `b`/],
  [`(a: Int8Array, b: { d: number }) => { for (let i = 0; i < a.length; i++) a[i] = b.c; }`, /the type of `b.c`/],
  [`(a: Int8Array) => { ${loop} return kernel(a.fn); }`, /it makes a kernel or a pipeline itself/],
  [`(a: Int8Array) => { enum E { A } ${loop} }`, /not JavaScript once its types are taken out/],
  [`(a: Int8Array) => { ${loop} }, { captures }`, /the captures may be changed from elsewhere/],
  [`(a: Int8Array) => { const n = fetchSize(); for (let i = 0; i < n; i++) a[i] = 1; }`, /the type of `n`/],
  [`(a: Int8Array) => { for (let i = 0; i < 9; i++) console.log(a[i]); }`, /this loop stays JavaScript/],
  [`(a: Int8Array) => { ${loop} return a.buffer; }`, /it reads `.buffer`/],
  [`(a: Int8Array) => { ${loop} }, { math: mode }`, /only a run can tell the option `math`/],
  [`(a: Int8Array) => { ${loop} }, { profile: true }`, /a profile needs the compiler/],
  [`(a: Int8Array) => { ${loop} }, { trace: console.log }`, /only a run can tell the option `trace`/],
  [`(a: Int8Array) => { ${loop} }, { math: 'quick' }`, /math cannot be 'quick'/],
  [
    `(a: Int8Array, b: 1 | 2 | 3, c: 1 | 2 | 3) => { for (let i = 0; i < b; i++) a[i] = c; }`,
    /more than 8 combinations/,
  ],
])('kernel(%s) is compiled at run time, with a warning', async ([args, message]) => {
  const { code, warnings } = await transformed(`${head}export default kernel(${args});`);
  expect(warnings).toEqual([expect.stringMatching(message)]);
  expect(warnings[0]).toMatch(/main\.ts:2:\d+ .*\n {2}2 \| /);
  expect(code).toContain(head);
});

test("under aheadOfTime: 'only' the compiler is left out all the same, and under false it always stays", async () => {
  const only = await transformed(`${head}export default kernel((a) => { ${loop} });`, '/app/main.js', {
    aheadOfTime: 'only',
  });
  expect(only).toEqual({
    code: expect.not.stringContaining("'polyloom'"),
    warnings: [expect.stringContaining('runs as JavaScript')],
  });
  const never = await transformed(`${head}export default kernel((a: Int8Array) => { ${loop} });`, '/app/main.ts', {
    aheadOfTime: false,
  });
  expect(never).toEqual({ code: expect.not.stringContaining('AGFzbQ'), warnings: [] });
});

test('the runtime is imported before its use, for tools that turn imports into `require`', async () => {
  const { code } = await transformed(`${head}export default kernel((a: Int8Array) => { ${loop} });`);
  expect(code).toMatch(/polyloom\/runtime[^]*export default/);
});

test('lists of objects that hold arrays do not exhaust the memory of the build', async () => {
  const { code } =
    await transformed(`${head}export default kernel((all: { x: number; past: number[]; more: number[][] }[], a: Int32Array) => {
    for (let i = 0; i < all.length; i++) a[a[i]] = all[i].x;
  });`);
  expect(code).toContain('AGFzbQ');
});

test('wrong options are refused with the right ones', () => {
  expect(() => vite({ isolated: true })).toThrow(/no option 'isolated'; the options are .*isolate/);
  expect(() => vite({ unbuilt: 'throw' })).toThrow("unbuilt cannot be 'throw'; it can be 'warn', 'error'");
});
