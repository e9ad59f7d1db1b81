// Whatever users call their things, the C means the same.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { compile, func, i32, image, input, param, vars } from '../../src/entries/pipeline.ts';
import { expectSameCall } from '../polyhedral/schedules.js';
import { lacksCompiler } from './compilers.js';

const native = { target: 'native', fallback: 'throw' };

test.skipIf(lacksCompiler)("a kernel's names may be C's keywords, macros and helpers", () => {
  function awkward(int, frame, __asm__, INT32_MAX, $é) {
    let f32 = 0;
    for (let goto = 0; goto < int.length; goto++) {
      let t0 = frame[goto];
      while (t0 > __asm__) t0 -= INT32_MAX;
      f32 += int[goto] = t0 * $é;
    }
    return f32;
  }
  const fast = kernel(awkward, native);
  expectSameCall(awkward, fast, [new Float64Array(50), Float64Array.from({ length: 50 }, (_, i) => i * 3), 9, 7, 0.5]);
  expect(fast.explain().target).toBe('native');
});

test.skipIf(lacksCompiler)("a pipeline's names may hold any text", () => {
  const names = ['*/ "\n#error', 'a[0]; }', '\\', '??/', '\u0000$(id)'];
  const [x] = vars(names[0]);
  const [source, gain] = [input(names[1], i32, 1), param(names[2], i32)];
  const scaled = func(names[3], [x], source.at(x).mul(gain)).computeRoot();
  const run = compile(func(names[4], [x], scaled.at(x).add(x)), native);
  const { data } = run({ [names[1]]: image(Int32Array.of(1, 2, 3), [3]), [names[2]]: 10 }, [3]);
  expect([...data]).toEqual([10, 21, 32]);
  expect(run.explain().target).toBe('native');
});
