// Allocations that are not cleared, and early frees, in the text form, the passes, the interpreter and WebAssembly.

import { expect, test } from 'vitest';
import { compileModule } from '../../src/backends/wasm/module.ts';
import { f64 } from '../../src/core/types.ts';
import { junk } from '../../src/loops/interpreter.ts';
import { parseProcedure } from '../../src/loops/parse.ts';
import { narrow } from '../../src/loops/passes/narrow.ts';
import { removeDeadCode } from '../../src/loops/passes/remove-dead-code.ts';
import { printProcedure } from '../../src/loops/text.ts';
import { verify } from '../../src/loops/verify.ts';
import { after, memoryAfter } from './run-pass.js';

const chain = `allocate first: i32[4] on heap uncleared {
  first[0] = 1:i32
  free first
  allocate second: i32[4] on heap {
    second[0] = 2:i32
  }
}`;

function interpreted(text) {
  const procedure = parseProcedure(`buffer a: i32\n${text}`);
  return memoryAfter(procedure, procedure.buffers, 1)[0][0];
}
const reading = (place, before = '') => `allocate t: i32[4] on ${place} {\n${before}let v = t[0]\na[0] = v\n}`;

test('the text form keeps both', () => expect(printProcedure(parseProcedure(chain))).toBe(chain));

test('the interpreter clears only what is promised to be clear', () => {
  const first = ['heap', 'heap uncleared', 'frame'].map((place) => Number(interpreted(reading(place))));
  expect(first).toEqual([0, junk, junk]);
});

test('the interpreter finds a use after a free', () => {
  expect(() => interpreted(reading('heap', 'free t\n'))).toThrow('use of t after it was freed');
});

test('a parallel loop may not free what was allocated outside it', () => {
  const text = 'allocate t: i32[4] on heap {\nparallel for i in 0 .. 2 on thread: index in [0, 63] {\nfree t\n}\n}';
  expect(() => verify(parseProcedure(text), 'parsing')).toThrow("t is not this thread's to free");
});

test('a free is dead only with its allocation', () => {
  expect(after(removeDeadCode, 'allocate t: i32[4] on heap {\nfree t\n}')).toBe('');
  expect(after(removeDeadCode, chain)).toBe(chain);
});

test('WebAssembly gives each block back once, although the next may lie at the same address', () => {
  const { bytes } = compileModule({
    plan: { parameters: [], body: [] },
    run: narrow(parseProcedure(chain)),
    frame: { name: 'frame', element: f64 },
    slotCount: 1,
    planSlot: 0,
    addressSlots: new Map(),
    frameParts: new Map(),
    sharedMemory: false,
  });
  const events = [];
  const noting = (name) => (value) => {
    if (value !== 0) events.push(name);
    return 8192;
  };
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 65536 });
  const env = { memory, allocate: noting('cleared'), allocateUncleared: noting('uncleared'), free: noting('free') };
  new WebAssembly.Instance(new WebAssembly.Module(bytes), { env, Math }).exports.run(0);
  expect(events).toEqual(['uncleared', 'free', 'cleared', 'free']);
});
