/** What happens at the heap's limit. It has a file of its own, since it needs a fresh heap. */
import { expect, test, vi } from 'vitest';
import { alloc, isHeapArray } from '../../src/runtime/alloc.ts';
import { setHeapLimit } from '../../src/runtime/heap.ts';
import { call, callAsync } from './calls.ts';
import { copyProgram } from './programs.ts';

test('a full heap gives ordinary arrays, one warning and refusals, and leaves earlier arrays whole', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  setHeapLimit(16 << 20);
  const size = 2 << 20;
  const arrays = Array.from({ length: 12 }, (_, index) => alloc(Uint8Array, size).fill(index));
  const [first, target, source] = [arrays[0], arrays[10], arrays[11]];
  expect([first, target, source].map(isHeapArray)).toEqual([true, false, false]);
  expect(warn).toHaveBeenCalledOnce();

  const copy = copyProgram('u8');
  expect(call(copy, [target, source, 0, size, 1])).toEqual({ reason: 'heapFull' });
  expect(await callAsync(copy, [target, source, 0, size, 1])).toEqual({ reason: 'heapFull' });
  expect(arrays.every((array, index) => array.every((value) => value === index))).toBe(true);

  call(copy, [target, source, size - 1, size, 1]);
  expect([...target.subarray(-2)]).toEqual([10, 11]);
});
