// What GPU schedules compute, and the kernels that they become.

import { describe, expect, test } from 'vitest';
import * as library from '../../../src/entries/pipeline.ts';
import { lacksWebGpu } from '../../runtime/gpu/adapter.js';
import { checkSeedOnGpu } from '../fuzz/on-gpu.js';
import {
  blur,
  chain,
  k,
  ki,
  noise,
  product,
  scatter,
  tabulated,
  tiledBlur,
  x,
  xi,
  xo,
  y,
  yi,
  yo,
} from './pipelines.js';

const { argmax, compile, emit, exp, f32, func, i32, image, input, max, param, rdom, sum, u16, u32, u64, u8 } = library;
const onGpu = { target: 'webgpu', math: 'fast', fallback: 'throw' };
const count = (text, pattern) => text.match(pattern)?.length ?? 0;

async function expectRight({ output, args, size, expected }) {
  const run = compile(output, onGpu);
  expect((await run.async(args, size)).toArray()).toEqual(expected);
  return run.explain();
}

describe('the kernels', () => {
  test('of a stage and its producer fuse, with the size of the tile and one barrier', () => {
    const [code, ...others] = emit(tiledBlur().output, 'wgsl');
    expect([others, count(code, /workgroupBarrier/g)]).toEqual([[], 1]);
    expect(code).toContain('@workgroup_size(16, 8, 1)');
    expect(code).toMatch(/var<workgroup> across_: array<u32, 160>/);
  });

  test('keep a stage that each thread computes in registers', () => {
    const { output } = blur((across, down) => across.computeAt(down.gpuTile(x, y, xi, yi, 8, 8), xi));
    expect(emit(output, 'wgsl')[0]).not.toMatch(/var[^:]*across\w*: array|Barrier/);
  });

  test('give four arrays in turn the space of two', () => {
    const [code] = emit(chain().output, 'wgsl');
    expect(
      [...code.matchAll(/var<workgroup>.*, (\d+)>/g)].map(([, length]) => Number(length)).toSorted((a, b) => a - b),
    ).toEqual([11 ** 2, 12 ** 2]);
  });

  test('keep the sums of a tile in registers while the block stages their terms', () => {
    const [code] = emit(product().output, 'wgsl');
    expect([count(code, /var<workgroup>/g), count(code, /workgroupBarrier/g), / dot\w*: array/.test(code)]).toEqual([
      2,
      2,
      false,
    ]);
  });
});

test.each([tiledBlur, chain, product, scatter])('a GPU schedule gives the same on a CPU: %o', (make) => {
  const { output, args, size, expected } = make();
  expect(compile(output)(args, size).toArray()).toEqual(expected);
});

test.each([
  [(f) => f.gpuTile(x, y, xi, 8, 8), 'the arguments of gpuTile fit none of its forms'],
  [(f) => f.gpuBlocks(), 'gpuBlocks was given 0 loops'],
  [(f) => f.gpuThreads(k), 'there is no loop over k'],
  [(f) => f.gpuBlocks(x).gpuThreads(y), 'the loop over blocks, x, lies inside the loop over threads, y'],
  [(f) => f.gpuBlocks(x, y).tile(x, y, xi, yi, 2, 2), 'are all in gpuBlocks, and the limit is three loops'],
])('a bad schedule is refused: %#', (schedule, message) => {
  expect(() => compile(blur((_, down) => schedule(down)).output, onGpu)).toThrow(message);
});

test('a reduction needs atomic() to run on threads', () => {
  const r = rdom([[0, 9]]);
  const total = func('total', [], i32(0));
  total.update([], total.at().add(r.x)).gpuThreads(r.x);
  expect(() => compile(total, onGpu)).toThrow(/cannot be in gpuThreads.*\n.*\n.*atomic\(\)/);
});

describe.skipIf(lacksWebGpu)('on WebGPU', () => {
  test.each([tiledBlur, chain, product])('%o is right', async (make) => {
    expect((await expectRight(make())).target).toBe('webgpu');
  });

  test('a producer with kernels of its own runs in a loop of its consumer', () =>
    expectRight(
      blur((across, down) => {
        down.split(y, k, y, 8).gpuTile(x, y, xo, yo, xi, yi, 8, 4);
        across.computeAt(down, k).gpuTile(x, xi, 16);
      }),
    ));

  test('a producer without threads is right, and says that it is slow', async () => {
    const { remarks } = await expectRight(
      blur((across, down) => across.computeAt(down.gpuTile(x, y, xi, yi, 8, 8), x)),
    );
    expect(remarks).toMatchObject([
      { message: 'across: it runs on one thread of each block', help: 'give it gpuThreads' },
    ]);
  });

  test.each([
    ['counts that wrap in bytes', u8, (old) => old.add(1), (old) => old + 1],
    ['unsigned maxima', u32, (old, it) => max(old, it.mul(2 ** 25)), (old, it) => Math.max(old, it * 2 ** 25)],
    ['float differences', f32, (old, it) => old.sub(it), (old, it) => old - it],
  ])('%s are atomic', async (_, ...update) => {
    expect((await expectRight(scatter(...update))).loopNest).toContain('atomic bins');
  });

  test('an update of 64 bits runs serially, and says so', async () => {
    const { remarks } = await expectRight(
      scatter(
        u64,
        (old, it) => old.add(it),
        (old, it) => old + BigInt(it),
      ),
    );
    expect(remarks[0].message).toContain('not one operation on values of up to 32 bits');
  });

  test('a long reduction is cut up, and keeps the first of equal values', async () => {
    const src = input('src', u16, 2);
    const r = rdom([0, 1].map((at) => [0, src.dim(at).extent]));
    const output = func('found', [], [sum(i32(src.at(r.x, r.y))), ...argmax(src.at(r.x, r.y)).slice(0, 2)]);
    const photo = noise(u16, 700, 300);
    const run = compile(output, onGpu);
    const first = photo.data.indexOf(250);
    const expected = [photo.data.reduce((all, it) => all + it, 0), first % 700, Math.floor(first / 700)];
    expect((await run.async({ src: photo })).map((it) => it.get())).toEqual(expected);
    expect(count(run.explain().schedule, /rfactor/g)).toBe(2);
  });

  test('a long scan on one thread runs to its end', async () => {
    const r = rdom([[1, 99_999]]);
    const output = func('scan', [x], i32(1));
    output.update([r.x], output.at(r.x.sub(1)).add(2));
    expect((await compile(output, onGpu).async({}, [100_000])).get(99_999)).toBe(199_999);
  });

  test('a block has room for what this call needs, though not for all like it', async () => {
    const radius = param('radius', i32);
    const r = rdom([0, 1].map(() => [0, radius]));
    const ramp = func('ramp', [x, y], x.add(y));
    const output = func('box', [x, y], sum(ramp.at(x.add(r.x), y.add(r.y)))).gpuTile(x, y, xi, yi, 16, 16);
    ramp.computeAt(output, x).gpuThreads(x, y);
    const expected = tabulated(20, 20, (x, y) => 36 * (x + y + 5));
    expect((await expectRight({ output, args: { radius: 6 }, size: [20, 20], expected })).loopNest).toContain(
      '21 × 21',
    );
  });

  test('functions of f32 and conversions of u64 need no f64', async () => {
    const wide = input('wide', u64, 1);
    const output = func('mixed', [x], exp(f32(x)).mul(f32(wide.at(x))));
    const data = BigUint64Array.of(5n, 2n ** 63n + 2n ** 50n, 2n ** 40n);
    const result = await compile(output, onGpu).async({ wide: image(data, [3]) }, [3]);
    for (const [at, it] of result.toArray().entries()) expect(it / (Math.exp(at) * Number(data[at]))).toBeCloseTo(1, 5);
  });

  test('a large stencil gets strips, and its printed schedule can be pasted', async () => {
    const { schedule } = await expectRight(blur(() => {}, [515, 259]));
    expect(schedule).toContain('.unroll(yii)');
    const { output, args, size, expected } = blur(() => {});
    // oxlint-disable-next-line typescript/no-implied-eval -- The schedule is text for users to paste.
    new Function('down', 'vars', 'funcsOf', schedule)(output, library.vars, library.funcsOf);
    expect((await expectRight({ output, args, size, expected })).schedule).toBe('');
  });

  test('more blocks than one dispatch takes', async () => {
    const output = func('ramp', [x], x.mul(3)).split(x, k, ki, 2).gpuBlocks(k).gpuThreads(ki);
    const { data } = await compile(output, onGpu).async({}, [140_001]);
    expect(data.findIndex((it, at) => it !== 3 * at)).toBe(-1);
  });

  test('random schedules give what plain JavaScript gives', { timeout: 240_000 }, async () => {
    const results = [];
    for (const seed of [1, 2, 3, 4, 5, 6, 7, 8]) results.push(await checkSeedOnGpu(seed));
    expect(results.flatMap(({ fault }) => fault ?? [])).toEqual([]);
    expect(results.filter(({ loopNest }) => loopNest?.includes('gpuThreads')).length).toBeGreaterThan(5);
  });
});
