// The stages of kernels and pipelines: what each holds, which lines it links to, and why one may be missing.

import wabtModule from 'wabt';
import { describe, expect, test } from 'vitest';
import { listModule } from '../../src/backends/wasm/text.ts';
import { textOf } from '../../src/core/rows.ts';
import { wasmEngine } from '../../src/driver/engine.ts';
import { kernelOn } from '../../src/driver/kernel.ts';
import { kernelStages, pipelineStages } from '../../src/driver/stages/index.ts';
import { kernelPassNames, pipelinePassNames } from '../../src/driver/stages/passes.ts';
import { f64, func, input, u16, vars } from '../../src/entries/pipeline.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { rowsOf, sectionOf, spansOf } from '../docs/pages.js';

// oxlint-disable-next-line no-implied-eval -- the test runner would change the lines of a function that stands here
const functionOf = (...lines) => new Function(`return ${lines.join('\n')}`)();
const byName = (stages) => Object.fromEntries(stages.map((it) => [it.name, it]));
const linesWith = ({ lines }, pattern) => [
  ...new Set(lines.filter(({ text }) => pattern.test(text)).map(({ line }) => line)),
];

describe('a kernel', () => {
  const twoLoops = functionOf(
    'function twoLoops(a, b, c, n) {',
    '  for (let i = 0, p = 0; i < n; i++, p += 2)',
    '    b[i] = a[p] ^ 77;',
    '  for (let j = 0; j < n; j++)',
    '    c[j] = Math.imul(a[j], 1234567);',
    '}',
  );
  const n = 100_000;
  const args = [new Int32Array(2 * n).fill(1), new Int32Array(n), new Int32Array(n), n];
  const all = kernelStages(twoLoops, args, { polyhedral: false });
  const { ssa, recurrences, schedule, loops, wasm, c, wgsl } = byName(all);

  test('has the seven stages as plain data, and its arguments stay as they were', () => {
    expect(all.map(({ name }) => name)).toEqual(['ssa', 'recurrences', 'schedule', 'loops', 'wasm', 'c', 'wgsl']);
    expect(structuredClone(all)).toEqual(all);
    expect(args[1].some((it) => it !== 0)).toBe(false);
  });

  test('has SSA that reads back, and a closed form for its pointer', () => {
    expect(parseFunction(textOf(ssa.lines)).parameters[0].name).toBe('n');
    expect(linesWith(recurrences, /load a\[\{0,\+,2\}/)).toEqual([3]);
    expect(linesWith(recurrences, /goes round %n times/)).toEqual([2, 4]);
  });

  test('links each statement to its line in every language', () => {
    for (const stage of [ssa, loops, c, wgsl]) expect(linesWith(stage, /\b1234567/), stage.name).toContain(5);
    expect(linesWith(wasm, /xor/)).toEqual([3]);
    expect(linesWith(wasm, /i32x4\.mul/)).toEqual([5]);
    expect(linesWith(wgsl, /\^ 77u/)).toEqual([3]);
    expect(textOf([...c.lines, ...wgsl.lines])).not.toContain('\0');
  });

  test('has WebAssembly text that assembles to the same instructions', async () => {
    let real;
    const load = (region) => wasmEngine.load(region, (program) => (real = program.bytes));
    kernelOn({ ...wasmEngine, storage: undefined, load }, twoLoops, { polyhedral: false }).explain(...args);
    const wabt = await wabtModule();
    const features = { threads: true };
    const instructions = (bytes) =>
      wabt
        .readWasm(bytes, features)
        .toText({})
        .match(/^ {4,}[a-z].*/gm);
    const assembled = wabt.parseWat('stage.wat', textOf(listModule(real)), features).toBinary({}).buffer;
    expect(WebAssembly.validate(assembled)).toBe(true);
    expect(instructions(assembled)).toEqual(instructions(real));
  });

  test('has a schedule only where the polyhedral optimizer made one', () => {
    expect(schedule).toMatchObject({ lines: [], unavailable: 'The option `polyhedral` is false.' });
    const byColumns = functionOf(
      'function (a, n) {',
      '  for (let j = 1; j < n; j++)',
      '    for (let i = 1; i < n; i++)',
      '      a[i * n + j] += a[(i - 1) * n + j] + a[i * n + j - 1];',
      '}',
    );
    const stages = byName(kernelStages(byColumns, [new Float64Array(1024 * 1024), 1024]));
    expect(textOf(stages.schedule.lines)).toMatch(/statements:[^]*dependences:[^]*schedule:\n +\w/);
    expect(linesWith(stages.schedule, /\bS0\b/)).toEqual([4]);
    expect(stages.wgsl.unavailable).toMatch(/^This kernel cannot run on a GPU: .+\.$/);
  });

  test('that is traced is shown as it would be compiled, and reports nothing', () => {
    const events = [];
    const traced = kernelStages(twoLoops, args, { trace: (event) => events.push(event), profile: true });
    expect(linesWith(byName(traced).wasm, /xor/)).toEqual([3]);
    expect(textOf(byName(traced).wasm.lines)).not.toContain('"now"');
    expect(events).toEqual([]);
  });

  test('that is not compiled says why in each stage', () => {
    const count = functionOf('(map) => { let n = 0; for (const key in map) n++; return n; }');
    for (const stage of kernelStages(count, [{ a: 1 }]))
      expect(stage).toMatchObject({ lines: [], unavailable: expect.stringContaining('for…in') });
  });

  test("links none of a helper's rows to its own lines", () => {
    const outer = functionOf('function (a) {', '  console.assert(a.length > 0);', '  fill(a);', '}');
    const fill = functionOf('function fill(a) {', '  for (let i = 0; i < a.length; i++) a[i] = i;', '}');
    const { lines } = byName(kernelStages(outer, [new Int32Array(999)], { captures: { fill } })).ssa;
    expect(lines[0].text).toContain('in function fill(a)');
    expect(lines.filter(({ line }) => line)).toEqual([]);
  });
});

describe('a pipeline', () => {
  const [x, y] = vars('x', 'y');
  const src = input('src', u16, 2);

  test('has its schedule and code, linked to its funcs', () => {
    const across = func('across', [x, y], src.at(x, y).xor(77)).computeRoot().vectorize(x, 8);
    const down = func('down', [x, y], across.at(x, y).add(across.at(x, y.add(1)))).vectorize(x, 8);
    const { ssa, schedule, loops, wasm, c, wgsl } = byName(pipelineStages(down, { src: [256, 257] }, [256, 256]));
    const [first] = linesWith(schedule, /across\(…\) = /);
    expect(ssa.unavailable).toMatch(/no SSA/);
    expect(linesWith(schedule, /down\(…\) = /)).toEqual([first + 1]);
    for (const stage of [loops, wasm]) expect(linesWith(stage, /xor/), stage.name).toEqual([first]);
    expect(linesWith(c, /down_\w*\[|down_ \+/)).toContain(first + 1);
    expect(textOf(wgsl.lines)).toContain('@compute');
  });

  test('of f64 has no shader, and needs no call', () => {
    const { wasm, wgsl } = byName(pipelineStages(func('third', [x], f64(x).div(3)), undefined, undefined));
    expect(textOf(wasm.lines)).toContain('f64x2.div');
    expect(wgsl).toMatchObject({ lines: [], unavailable: expect.stringContaining('f64') });
  });
});

test("the manual's table of passes has those that run, and those of a kernel in their order", () => {
  const documented = rowsOf(sectionOf('docs/architecture.md', 'The passes'))
    .flatMap(([, passes]) => spansOf(passes))
    .filter((span) => !span.includes('/'));
  const forCpu = kernelPassNames(false);
  expect(documented.slice(0, forCpu.length)).toEqual(forCpu);
  expect(new Set(documented)).toEqual(new Set([...forCpu, ...kernelPassNames(true), ...pipelinePassNames()]));
});
