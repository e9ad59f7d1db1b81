// Pipelines from one process to the next, and their keys.

import { beforeEach, describe, expect, test } from 'vitest';
import { describePipeline } from '../../src/driver/cache/pipeline-key.ts';
import { wasmEngine } from '../../src/driver/engine.ts';
import { Graph } from '../../src/driver/pipeline/graph.ts';
import { settingsOf } from '../../src/driver/pipeline/options.ts';
import * as library from '../../src/entries/pipeline.ts';
import { scratchFolder } from '../scratch.js';
import { inChild } from './child.js';
import { targets } from './targets.js';

describe('the key', () => {
  const algorithm = `
    const [x, y, xo, xi, yi, u] = vars('x', 'y', 'xo', 'xi', 'yi', 'u');
    const [src, other, gain] = [input('src', f32, 2), input('other', f32, 2), param('gain', i32)];
    const f = func('f', [x, y], max(src.at(x, y).mul(0.5).add(other.at(x, y.add(1))), 0));
    const g = func('g', [x, y], f32(gain).sub(src.at(x, y)));
    const r = rdom([[0, 4]]);
    const total = func('total', [x, y], i32(0));
    total.update([x, y], total.at(x, y).add(i32(f.at(x.add(r.x), y))));
    const out = func('out', [x, y], f32(total.at(x, y)).add(g.at(x, y)));
    f.computeRoot(); g.computeRoot(); total.computeRoot();`;

  /** Without the places in the source, which would tell any two texts apart. */
  function keyOf(text) {
    // oxlint-disable-next-line typescript/no-implied-eval -- Each variant is a change to one text.
    const out = new Function(...Object.keys(library), `${text}; return out;`)(...Object.values(library));
    const { runners } = new Graph(wasmEngine, settingsOf({ schedule: 'manual' }), [out], false);
    return runners.map(({ pipeline }) => describePipeline(pipeline)[1]).join();
  }

  // `boundExtent` and `alignBounds` are left out, as hints that change nothing.
  const schedules = `
    out.split(x, xo, xi, 8)
    out.split(x, xo, xi, 16)
    out.split(x, xo, xi, gain)
    out.split(y, xo, xi, 8)
    out.split(x, xo, xi, 8).reorder(xo, xi)
    out.fuse(x, y, u)
    out.tile(x, y, xi, yi, 8, 4)
    out.tile(x, y, xi, yi, 4, 8)
    out.reorder(y, x)
    out.rename(x, u)
    out.parallel(y)
    out.parallel(x)
    out.parallel(y, 4)
    out.vectorize(x, 4)
    out.vectorize(x, 8)
    out.unroll(x, 4)
    out.specialize(gain.eq(1))
    out.specialize(gain.eq(2))
    out.specialize(gain.eq(2)).vectorize(x, 4)
    out.specialize(gain.eq(2)); out.specializeFail('no')
    out.bound(x, 0, 64)
    out.bound(x, 1, 64)
    out.bound(y, 0, 64)
    out.addRequirement(gain.gt(0), 'positive')
    out.addRequirement(gain.gt(1), 'positive')
    g.computeInline()
    g.computeAt(out, x)
    g.computeAt(out, y)
    g.computeAt(out, x).storeAt(out, y)
    g.computeAt(out, x).storeRoot()
    g.computeAt(out, x).hoistStorage(out, y)
    g.computeAt(out, x).hoistStorageRoot()
    g.computeAt(out, y).storeRoot().foldStorage(y, 2)
    g.computeAt(out, y).storeRoot().foldStorage(y, 4)
    g.reorderStorage(y, x)
    g.alignStorage(x, 8)
    g.alignStorage(x, 16)
    g.memoize()
    g.computeWith(f, y)
    g.computeWith(f, x)
    g.in().computeRoot()
    g.cloneIn(out)
    total.update(0).unroll(r.x)
    total.update(0).reorder(x, r.x)
    total.update(0).atomic().parallel(r.x)
    total.update(0).rfactor(r.x, u)`;
  const edits = [
    ['0.5', '0.50001'],
    ['), 0));', '), -0));'],
    ['max(', 'min('],
    ['y.add(1)', 'y.add(2)'],
    ['other.at(x, y.add(1))', 'other.at(y.add(1), x)'],
    ['sub(src', 'sub(other'],
    ['[[0, 4]]', '[[0, 5]]'],
    ['[[0, 4]]', '[[1, 4]]'],
    ['[[0, 4]])', '[[0, 4]]); r.where(r.x.ne(2))'],
    ['i32(0)', 'i32(1)'],
    ["'gain', i32", "'gain', i16"],
    ["'gain', i32", "'gain', u16"],
    ["func('g'", "func('h'"],
  ];

  test('is the same for a pipeline that is made again', () => expect(keyOf(algorithm)).toBe(keyOf(algorithm)));

  test('changes with every schedule call, constant, type and name', () => {
    const variants = [
      algorithm,
      ...schedules
        .trim()
        .split('\n')
        .map((call) => algorithm + call),
      ...edits.map(([from, to]) => algorithm.replace(from, to)),
    ];
    const keys = variants.map(keyOf);
    expect(variants.filter((_, at) => keys.indexOf(keys[at]) < at)).toEqual([]);
  });
});

describe.for(targets)('on $target', ({ target, skip }) => {
  let cache;
  beforeEach((context) => {
    context.skip(skip, 'there is no C compiler');
    cache = scratchFolder();
  });
  const run = (body) => inChild(cache, body, { entry: 'pipeline-node.js' });
  const hit = { writes: 0, programs: 0, warnings: [] };

  const sum = ({ step = 1, lanes = 8, width = 40, given = width + step, options = '' } = {}) => `
    const { compile, func, i32, image, input, vars } = library;
    const [[x], src] = [vars('x'), input('src', i32, 1)];
    const out = func('out', [x], src.at(x).add(src.at(x.add(${step}))));
    const compiled = compile(out.vectorize(x, ${lanes}), { target: '${target}', ${options} });
    const data = Int32Array.from({ length: ${given} }, (_, i) => i * i);
    try {
      const result = compiled({ src: image(data, [${given}]) }, [${width}]);
      const isRight = result.data.every((it, i) => it === data[i] + data[i + ${step}]);
      return { isRight, text: String(compiled.explain()) };
    } catch (error) {
      return error.message;
    }`;

  test('a second process compiles nothing, and explains the same', async () => {
    const cold = await run(sum());
    expect([cold.writes > 0, cold.result.isRight]).toEqual([true, true]);
    expect(await run(sum())).toMatchObject({ ...hit, result: cold.result });
    expect(await run(sum({ width: 50 }))).toMatchObject({ ...hit, result: { isRight: true } });
  });

  test('stored bounds refuse an input that is too small', async () => {
    await run(sum());
    const { result, writes } = await run(sum({ given: 40 }));
    expect([result, writes]).toEqual([expect.stringMatching(/src: this input is too small.*\[0, 40\]/), 0]);
  });

  test.for([{ step: 2 }, { lanes: 4 }, { width: 4000 }, { options: "math: 'fast'" }, { options: 'threads: 1' }])(
    'with %o it is compiled anew',
    async (change) => {
      await run(sum({ width: 100 }));
      const { writes, result } = await run(sum({ width: 100, ...change }));
      expect([writes > 0, result.isRight]).toEqual([true, true]);
    },
  );
});
