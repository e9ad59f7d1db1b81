// What `emit` gives for pipelines in SPIR-V and HLSL is valid, and computes on lavapipe what plain JavaScript computes.

import { describe, expect, test } from 'vitest';
import * as built from 'polyloom/pipeline';
import * as sources from '../../../src/entries/pipeline.ts';
import { blank, examples } from '../../pipeline/examples/calls.js';
import { checkSeedOnGpu } from '../../pipeline/fuzz/on-gpu.js';
import { cases } from '../../pipeline/gpu/examples.js';
import { lacksWebGpu } from '../../runtime/gpu/adapter.js';
import { lacksLavapipe } from './devices.js';
import { compileEmitted, emittedCall } from './emitted.js';

const largest = (values) => values.reduce((most, it) => Math.max(most, Math.abs(it)), 0);

const languages = ['spirv', 'hlsl'];

describe.skipIf(lacksLavapipe)('on lavapipe', () => {
  test.for(Object.keys(cases))('the example %s', { timeout: 180_000 }, (name) => {
    const [example, tolerance] = cases[name];
    const [[inputs, extents]] = examples[name](example);
    const { Array: Type } = example.default.type;
    const [found, expected] = [blank(Type, extents), blank(Type, extents)];
    example.reference(inputs, expected);
    const runIn = emittedCall(built, example.default, inputs, found);
    for (const language of languages) {
      runIn(language);
      const error = largest(Array.from(found.data, (it, at) => it - expected.data[at]));
      expect(error, language).toBeLessThanOrEqual(tolerance * largest(expected.data));
    }
  });

  test.for(languages.flatMap((language) => [1, 3, 4].map((seed) => [seed, language])))(
    'the random pipeline %i in %s',
    async ([seed, language]) => {
      const { fault, loopNest } = await checkSeedOnGpu(seed, undefined, compileEmitted(sources, language));
      expect(fault).toBeUndefined();
      expect(loopNest).toContain('gpu');
    },
  );
});

/** Three stages with keywords for names. The first has registers in both arms of the second's `specialize`. */
function specialized(schedule) {
  const { func, i32, input, param, vars } = sources;
  const [x, outer, inner] = vars('in', 'loop', 'thread');
  const [source, gain] = [input('register', i32, 1), param('uniform', i32)];
  const first = func('groupshared', [x], source.at(x).mul(gain));
  // An index that depends on data keeps the registers an array.
  const second = func('var', [x], first.at(x).add(first.at(x.add(source.at(x).mod(2)))));
  const third = func('main', [x], second.at(x).sub(second.at(x.add(2))));
  third.gpuTile(x, outer, inner, 16, 'guardWithIf');
  second.computeAt(third, outer);
  schedule(first, second, x, outer, inner);
  second.specialize(gain.eq(1));
  return third;
}

describe.for([
  {
    place: 'registers',
    arrays: ['var_', 'groupshared_', 'groupshared_1_'],
    schedule: (first, second, x) => first.computeAt(second.gpuThreads(x), x),
  },
  {
    // The two occurrences never live at once, and so are one array.
    place: 'the workgroup',
    arrays: ['var_', 'groupshared_'],
    schedule: (first, second, x, outer, inner) =>
      first.computeAt(second.split(x, outer, inner, 6, 'guardWithIf').gpuThreads(inner), outer).gpuThreads(x),
  },
])('a stage in $place, under a guarded split and specialize', ({ arrays, schedule }) => {
  test('has no array declared twice', () => {
    const declared = (language, pattern) =>
      Array.from(sources.emit(specialized(schedule), language)[0].matchAll(pattern), ([, name]) => name);
    expect(declared('wgsl', /^ *var(?:<workgroup>)? (\w+): array/gm)).toEqual(arrays);
    expect(declared('hlsl', /^ *(?:groupshared )?uint (\w+)\[/gm)).toEqual(arrays);
  });

  test.for([['wgsl', lacksWebGpu], ...languages.map((it) => [it, lacksLavapipe])])(
    'runs in %s',
    async ([language, lacks], { skip }) => {
      skip(lacks);
      const compile = language === 'wgsl' ? sources.compile : compileEmitted(sources, language);
      const run = compile(specialized(schedule), { target: 'webgpu', fallback: 'throw' });
      const values = Int32Array.from({ length: 40 }, (_, at) => at ** 3);
      const pair = (at) => values[at] + values[at + (values[at] % 2)];
      for (const gain of [1, -3]) {
        const found = sources.image(new Int32Array(37), [37]);
        await run.async({ register: sources.image(values, [40]), uniform: gain }, found);
        expect(found.data).toEqual(found.data.map((_, at) => gain * (pair(at) - pair(at + 2))));
      }
    },
  );
});
