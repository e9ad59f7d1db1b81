/** The heap and the pool in Chromium, with small modules in place of the compiler. */
import { describe, expect, test } from 'vitest';
import { prelude } from '../runtime/calls.ts';
import { copyProgram, meetingProgram, programSource, visitProgram } from '../runtime/programs.ts';
import { describeInChromium, runInChromium, settings } from './chromium.ts';

describeInChromium('the runtime', () => {
  describe.each(settings)('isolated: $isolated, in a worker: $inWorker', (setting) => {
    async function run(body: string): Promise<unknown> {
      const { value, warnings } = await runInChromium(prelude('/polyloom/runtime.js') + body, setting);
      expect(warnings).toEqual([]);
      return value;
    }

    test('arrays lie in the heap, survive its growth, and are reclaimed', async () => {
      const body = `const part = alloc(Int32Array, [1, 2, 3]).subarray(1), offsets = new Set();
        for (let round = 0; round < 40; round++) {
          offsets.add(alloc(Uint8Array, 1 << 23).byteOffset >> 23);
          gc();
          await new Promise((resolve) => setTimeout(resolve, 5));
          alloc(Int32Array, 3);
        }
        return [[...part], part.byteOffset > 4, offsets.size < 20];`;
      expect(await run(body)).toEqual([[2, 3], true, true]);
    });

    test('calls copy in and out, and loops run every chunk', async () => {
      const body = `const copy = ${programSource(copyProgram('f32'))}, visit = ${programSource(visitProgram())};
        const length = 1 << 20, middle = alloc(Float32Array, length), target = new Float32Array(length);
        call(copy, [middle, new Float32Array(length).fill(1.5), 0, length, 1]);
        await callAsync(copy, [target, middle, 1, length, 2]);
        const visits = alloc(Int32Array, 4);
        call(visit, [visits, 100], 2);
        await callAsync(visit, [visits, 100], 2);
        return [[...target.subarray(-2)], [...visits], availableThreads(true), availableThreads(false),
          Math.min(64, navigator.hardwareConcurrency)];`;
      const [target, visits, synchronous, asynchronous, cores] = (await run(body)) as unknown[];
      expect([target, visits]).toEqual([
        [0, 1.5],
        [200, 200, 200, 200],
      ]);
      expect(synchronous).toBe(setting.isolated && setting.inWorker ? cores : 1);
      expect(asynchronous).toBe(setting.isolated ? cores : 1);
    });

    if (!setting.isolated) return;

    test('threads run at once, and a trap on one is an error', async () => {
      // The asynchronous call comes first, since a browser starts a worker only after its parent has yielded.
      const body = `const meeting = ${programSource(meetingProgram('useScratch'))}, results = [];
        for (const run of ${setting.inWorker ? '[callAsync, call]' : '[callAsync]'}) {
          try {
            await run(${programSource(meetingProgram('helperTraps'))}, [new Int32Array(4)], 3);
          } catch (error) {
            const seen = new Int32Array(4);
            await run(meeting, [seen], 3);
            results.push(error.message + ' ' + seen.join());
          }
        }
        return results;`;
      const expected = 'a Polyloom worker failed: RuntimeError: unreachable 3,1,1,1';
      expect(await run(body)).toEqual(setting.inWorker ? [expected, expected] : [expected]);
    });
  });
});
