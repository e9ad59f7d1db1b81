// What the passes make of structured functions.

import { expect, test } from 'vitest';
import { sizeOf } from '../../src/ssa/cloning.ts';
import { optimizeStructured } from '../../src/ssa/optimize.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { bypassEmptyBlocks } from '../../src/ssa/passes/bypass-empty-blocks.ts';
import { constructSsa } from '../../src/ssa/passes/construct-ssa.ts';
import { convertIfs } from '../../src/ssa/passes/convert-ifs.ts';
import { hoistInvariants } from '../../src/ssa/passes/hoist-invariants.ts';
import { inlineCalls } from '../../src/ssa/passes/inline-calls.ts';
import { mergeReturns } from '../../src/ssa/passes/merge-returns.ts';
import { simplifyControlFlow } from '../../src/ssa/passes/simplify-control-flow.ts';
import { unrollLoops } from '../../src/ssa/passes/unroll-loops.ts';
import { unswitchLoops } from '../../src/ssa/passes/unswitch-loops.ts';
import { structuredOrder } from '../../src/ssa/structure.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { verify } from '../../src/ssa/verify.ts';
import { largeShapes } from './large-structured.js';
import { after } from './run-pass.js';

/** Semicolons stand for line ends. */
const source = (text, ...parameters) =>
  ['structured', ...['%c: bool', '%d: bool', '%x: i32', '%y: i32', ...parameters].map((it) => `parameter ${it}`), text]
    .join('\n')
    .replaceAll(/(?<=b\d+:) |; /g, '\n');
const flat = (text) =>
  text
    .replace('structured\n', '')
    .replaceAll(/(?<=:)\n +/g, ' ')
    .replaceAll(/\n */g, '; ');
const run = (pass, text, ...parameters) => flat(after(pass, source(text, ...parameters)));
const forSpeed = (fn) => optimizeStructured(fn, 'speed');
const count = (text, word) => text.split(word).length - 1;
const emit = (name, value) => `%${name} = foreign:i32 writes emit, ${value}`;

test.each([
  ['branches with no merge', 'b0: branch %c, b1, b2; b1: return; b2: return'],
  [
    'leaves by no structured exit',
    'b0: selection b4; branch %c, b1, b4; b1: selection b3; branch %d, b2, b3; b2: jump b4; b3: jump b4; b4: return',
  ],
  ['has a back edge from no continue construct', 'b0: jump b1; b1: jump b1'],
  [
    'ends in a continue construct',
    'b0: jump b1; b1: loop b5, b2; branch %c, b2, b5; b2: selection b4; branch %d, b3, b4; b3: end OpKill 252; b4: jump b1; b5: return',
  ],
])('the verifier refuses a block that %s', (problem, text) =>
  expect(() => verify(parseFunction(source(text)), 'parsing')).toThrow(problem),
);

test('blocks are ordered body, continuation, merge, with those that are not reached', () => {
  const fn = parseFunction(source('b0: jump b1; b1: loop b2, none; jump b3; b2: return; b3: jump b2'));
  const [entry, header, merge, body] = fn.blocks;
  expect(structuredOrder(fn)).toEqual([entry, header, body, header.construct.continuation, merge]);
});

test('a decided switch stays while two selections break out of it', () => {
  const text = `b0: selection b6; switch 1:i32, b6, 1 b1; b1: selection b3; branch %c, b2, b3; b2: ${emit('a', '%x')}; jump b6
    b3: selection b5; branch %d, b4, b5; b4: ${emit('b', '%y')}; jump b6; b5: ${emit('e', '%x')}; jump b6; b6: return`;
  expect(run(simplifyControlFlow, text)).toMatch(/^b0: selection b\d; switch 0:i32, b1;/);
});

test('a loop that never repeats, with one break, is an if', () => {
  const text = `b0: jump b1; b1: loop b6, b5; jump b2; b2: selection b4; branch %c, b3, b4; b3: ${emit('a', '%x')}; jump b6
    b4: ${emit('b', '%y')}; jump b5; b5: branch false, b1, b6; b6: return`;
  expect(run(simplifyControlFlow, text)).toBe(
    `b0: selection b3; branch %c, b1, b2; b1: ${emit(0, '%x')}; jump b3; b2: ${emit(1, '%y')}; jump b3; b3: return`,
  );
});

test('a conditional break needs no selection', () => {
  const text = `b0: jump b1; b1: loop b6, b5; jump b2; b2: selection b4; branch %c, b3, b4; b3: jump b6
    b4: ${emit('a', '%x')}; jump b5; b5: jump b1; b6: return`;
  expect(run(bypassEmptyBlocks, text)).not.toContain('selection');
});

const counted = (control, trips, body) => `b0: jump b1; b1: %i: i32 = phi b0 0:i32, b2 %j; %t = slt %i, ${trips}
  loop b3, b2 [${control}]; branch %t, b2, b3; b2: ${body}; %j = add %i, 1:i32; jump b1; b3: return`;

test('a loop is unrolled if it is marked for it or shrinks, and never if it is marked against', () => {
  const copies = (control, trips) => count(run(forSpeed, counted(control, `${trips}:i32`, emit('a', '%i'))), 'emit');
  expect([copies(0, 3), copies(0, 30), copies(1, 100), copies(2, 3)]).toEqual([3, 1, 100, 1]);
  expect(run((fn) => unrollLoops(fn, { only: 'asked' }), counted(0, '3:i32', emit('a', '%i')))).toContain('loop');
});

test('a loop that does nothing goes', () =>
  expect(run(forSpeed, counted(0, '%x', '%a = mul %i, %i'))).toBe('b0: return'));

test('a division that might be by zero is neither hoisted nor speculated', () => {
  expect(run(hoistInvariants, counted(0, '%x', `%q = udiv %x, %y; ${emit('a', '%q')}`))).toMatch(/b2: %\d = udiv/);
  const text =
    'b0: selection b2; branch %c, b1, b2; b1: %q = udiv %x, %y; jump b2; b2: %r: i32 = phi b0 %x, b1 %q; return %r';
  expect(run(convertIfs, text)).toContain('branch');
  expect(run(convertIfs, text.replace('%x, %y', '%x, 3:i32'))).not.toContain('branch');
  expect(run(convertIfs, text.replace('udiv', 'add').replace('selection b2', 'selection b2 [2]'))).toContain('branch');
});

test('a loop with a barrier is not unswitched', () => {
  const text = (
    work,
  ) => `b0: jump b1; b1: %e = read:i32 %p; %t = slt %e, %y; loop b5, b4; branch %t, b2, b5; b2: branch %c, b3, b4; b3: ${work}; jump b4
    b4: jump b1; b5: return`;
  const loops = (work) => count(run(unswitchLoops, text(work), '%p: ptr<Private, i32>'), 'loop');
  expect([loops('write %p, %x'), loops('%a = foreign:i32 writes barrier')]).toEqual([2, 1]);
});

test('no phi or select of pointers is made', () => {
  const pointer = 'ptr<Private, i32>';
  const text = (
    read,
  ) => `b0: %v = variable:ptr<Function, ${pointer}> ${pointer}; write %v, %p; selection b2; branch %c, b1, b2
    b1: write %v, %q; jump b2; b2: ${read}; %r = read:${pointer} %v; write %r, %x; return`;
  const promoted = (read) => run(constructSsa, text(read), `%p: ${pointer}`, `%q: ${pointer}`);
  expect(promoted(emit('a', '%x'))).toContain('variable');
  expect(promoted('write %v, %p')).not.toMatch(/variable|phi/);
});

test('a return from a loop leaves through a flag', () => {
  const text = `b0: jump b1; b1: loop b5, b4; branch %c, b2, b5; b2: selection b4x; branch %d, b3, b4x; b3: return %x
    b4x:\njump b4; b4: jump b1; b5: return %y`;
  const merged = run(mergeReturns, text);
  expect([count(merged, 'return %'), count(merged, '%returns: bool = phi')]).toEqual([1, 1]);
});

test('a callee that may end the invocation is inlined anywhere but in a continue construct', () => {
  const callee = parseFunction(source('b0: selection b2; branch %c, b1, b2; b1: end OpKill 252; b2: return %x'));
  const call = (name) => `%${name} = call:i32 function, %c, %d, %x, %y`;
  const text = `b0: jump b1; b1: ${call('a')}; loop b3, b2; branch %c, b2, b3; b2: ${call('b')}; jump b1; b3: return`;
  const fn = parseFunction(source(text), [callee]);
  inlineCalls(fn);
  verify(fn, 'inlining');
  expect(['call:', 'OpKill'].map((word) => count(printFunction(fn), word))).toEqual([1, 1]);
});

test('a copy of uniform memory gives way to that memory, and a copy of a buffer does not', () => {
  const text = `b0: %v = variable:ptr<Function, [4 x i32]> [4 x i32]; %a = read:[4 x i32] %p; write %v, %a; ${emit('b', '%x')}
    %e = access:ptr<Function, i32> %v, %x; %r = read:i32 %e; return %r`;
  expect(run(forSpeed, text, '%p: ptr<Uniform, [4 x i32]> readOnly')).toBe(
    `b0: ${emit(0, '%x')}; %1 = access:ptr<Uniform, i32> %p, %x; %2 = read:i32 %1; return %2`,
  );
  expect(run(forSpeed, text, '%p: ptr<Uniform, [4 x i32]>')).toContain('variable');
});

test('writes of all lanes become one, unless another invocation may write too', () => {
  const lane = (at, value) => `%l${at} = access:ptr<Output, i32> %p, ${at}:i32; write %l${at}, ${value}`;
  const writes = (memory) =>
    count(run(forSpeed, `b0: ${lane(0, '%x')}; ${lane(1, '%y')}; return`, `%p: ptr<Output, i32x2> ${memory}`), 'write');
  expect([writes('own'), writes('separate')]).toEqual([1, 2]);
});

test('a write to an output leaves what was read from a buffer known, and a write to another buffer does not', () => {
  const text = 'b0: %a = read:i32 %p; write %q, %x; %b = read:i32 %p; %r = xor %a, %b; return %r';
  const reads = (other) => count(run(forSpeed, text, '%p: ptr<StorageBuffer, i32>', `%q: ptr<${other}, i32>`), 'read');
  expect([reads('Output'), reads('Uniform')]).toEqual([0, 2]);
});

test('work on each lane becomes work on the vector', () => {
  const lane = (at) =>
    `%a${at} = extract:i32 %u [${at}]; %b${at} = extract:i32 %v [${at}]; %s${at} = sub %a${at}, %b${at}`;
  const text = `b0: ${lane(0)}; ${lane(1)}; %r = construct:i32x2 %s0, %s1; return %r`;
  expect(run(forSpeed, text, '%u: i32x2', '%v: i32x2')).toBe('b0: %0 = sub %u, %v; return %0');
});

test('an insert into a lane that nothing reads goes', () => {
  const text = 'b0: %a = insert:i32x2 %u, %x [1]; %b = mul %a, %a; %r = extract:i32 %b [0]; return %r';
  expect(run(forSpeed, text, '%u: i32x2')).toBe('b0: %0 = mul %u, %u; %1 = extract:i32 %0 [0]; return %1');
});

test('a write that ends both arms is made once', () => {
  const text = 'b0: selection b3; branch %c, b1, b2; b1: write %p, %x; jump b3; b2: write %p, %y; jump b3; b3: return';
  expect(run(forSpeed, text, '%p: ptr<Output, i32> separate')).toBe('b0: %0 = select %c, %x, %y; write %p, %0; return');
});

test.each(Object.keys(largeShapes))(
  'a large function of %s makes values in proportion to its size',
  (shape) => {
    const [small, large] = [40, 400].map((parts) => {
      const fn = largeShapes[shape](parts);
      forSpeed(fn);
      verify(fn, shape);
      return fn.valueCount + sizeOf(fn.blocks);
    });
    expect(large / small).toBeLessThan(12);
  },
  30_000,
);
