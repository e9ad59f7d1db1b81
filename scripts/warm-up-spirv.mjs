/** Optimizes a typical shader with dist/spirv.cjs, and saves the bytecode that this took as its code cache. */
import { readFileSync, writeFileSync } from 'node:fs';

const { loadScript } = await import(new URL('../dist/compiler-imports.js', import.meta.url).href);
const script = loadScript(new URL('../dist/spirv.cjs', import.meta.url), {});
const { assemble, optimize } = script.exports;

const shader = assemble(readFileSync(new URL('warm-up.spvasm', import.meta.url), 'utf8'));
for (const flag of ['-O', '-Os', '--legalize-hlsl']) optimize(shader, [flag]);
for (const [file, cache] of script.createCaches()) writeFileSync(file, cache);
