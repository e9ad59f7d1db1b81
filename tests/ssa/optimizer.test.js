// That each pass of the full optimizer does its job, and stops where it must. `properties.test.js` holds their meaning.

import { expect, test } from 'vitest';
import { controlFlowOf } from '../../src/ssa/control-flow.ts';
import { optimize, optimizingPasses } from '../../src/ssa/optimize.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { bypassEmptyBlocks } from '../../src/ssa/passes/bypass-empty-blocks.ts';
import { constructSsa } from '../../src/ssa/passes/construct-ssa.ts';
import { hoistFromHeaders, hoistInvariants } from '../../src/ssa/passes/hoist-invariants.ts';
import { inlineCalls } from '../../src/ssa/passes/inline-calls.ts';
import { peelLoops } from '../../src/ssa/passes/peel-loops.ts';
import { propagateConstants } from '../../src/ssa/passes/propagate-constants.ts';
import { removeDeadBranches } from '../../src/ssa/passes/remove-dead-branches.ts';
import { removeDeadStores } from '../../src/ssa/passes/remove-dead-stores.ts';
import { simplifyControlFlow } from '../../src/ssa/passes/simplify-control-flow.ts';
import { simplify } from '../../src/ssa/passes/simplify.ts';
import { splitAggregates } from '../../src/ssa/passes/split-aggregates.ts';
import { unrollLoops } from '../../src/ssa/passes/unroll-loops.ts';
import { unswitchLoops } from '../../src/ssa/passes/unswitch-loops.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { after } from './run-pass.js';

const declarations = 'parameter %c: bool; parameter %n: i32; parameter %m: i32; buffer a: i32; buffer b: i32; ';
const expanded = (text) => (declarations + text).replaceAll(/; |(?<=b\d:) /g, '\n');

/** Both texts are on one line, with semicolons. */
function run(passes, text) {
  const all = (fn) => [passes].flat().forEach((pass) => pass(fn));
  return after(all, expanded(text)).replaceAll(/:\n +/g, ': ').replaceAll(/\n */g, '; ');
}

const loop = (body, bound = '%n', before = '') =>
  `b0: ${before}jump b1; b1: %i: i32 = phi b0 0:i32, b2 %next; %more = slt %i, ${bound}; branch %more, b2, b3; ` +
  `b2: ${body}%next = add %i, 1:i32; jump b1; b3: return %i`;

test('a variable becomes a phi, and its debug record follows', () => {
  const text =
    'b0: %v = variable:ptr i32; debug v at %v; write %v, %n; branch %c, b1, b2; b1: write %v, %m; jump b2; ' +
    'b2: %0 = read:i32 %v; return %0';
  expect(run(constructSsa, text)).toBe(
    'b0: debug v = %n; branch %c, b1, b2; b1: debug v = %m; jump b2; b2: %v: i32 = phi b0 %n, b1 %m; debug v = %v; return %v',
  );
});

test('a variable whose address escapes stays in memory', () => {
  const text = 'b0: %v = variable:ptr i32; write %v, %n; %0 = foreign:i32 writes f, %v; %1 = read:i32 %v; return %1';
  expect(run(optimizingPasses, text)).toBe(text);
});

test('a phi of a value and undef is that value', () => {
  const text = 'b0: branch %c, b1, b2; b1: jump b2; b2: %x: i32 = phi b0 undef:i32, b1 %n; return %x';
  expect(run(simplify, text)).toContain('return %n');
});

test('a constant is propagated round a loop, past a case that never runs', () => {
  const text =
    'b0: jump b1; b1: %x: i32 = phi b0 -1:i32, b3 %y; switch %x, b2, -1 b3; b2: jump b3; ' +
    'b3: %y: i32 = phi b1 %x, b2 %n; branch %c, b1, b4; b4: return %y';
  expect(run(propagateConstants, text)).toBe('b0: jump b1; b1: jump b2; b2: branch %c, b1, b3; b3: return -1:i32');
});

test('value numbering keeps only the licences that both instructions had', () => {
  const text = 'b0: %0 = mul noSignedWrap noUnsignedWrap %n, %m; %1 = mul noSignedWrap %m, %n; return %0, %1';
  expect(run(simplify, text)).toBe('b0: %0 = mul noSignedWrap %n, %m; return %0, %0');
});

test.each([
  ['reads', 'return %n'],
  ['writes', 'return %1'],
])('a load after a foreign instruction that %s', (effects, end) => {
  expect(run(simplify, `b0: store a[0], %n; %0 = foreign:i32 ${effects} f; %1 = load a[0]; return %1`)).toContain(end);
});

test('invariants leave the body, but not a load that might not have run', () => {
  const text = loop(
    '%0 = mul %n, %m; %1 = read:i32 %v; %2 = load b[0]; store a[0], %0; ',
    '%n',
    '%v = variable:ptr i32; ',
  );
  expect(run(hoistInvariants, text)).toMatch(/mul %n, %m; %1 = read:i32 %v; jump b1; .* b2: %3 = load b\[0\]/);
  expect(run(hoistFromHeaders, text)).toContain('b2: %1 = mul');
});

test('a branch on which nothing depends goes, and a loop only if loops are known to end', () => {
  const branch = 'b0: %v = variable:ptr i32; branch %c, b1, b2; b1: write %v, %n; jump b2; b2: return';
  expect(run(removeDeadBranches, branch)).toBe('b0: jump b1; b1: return');
  const idle = loop('').replace('return %i', 'return');
  expect(run(removeDeadBranches, idle)).toContain('branch');
  expect(run([(fn) => removeDeadBranches(fn, { loopsEnd: true }), simplifyControlFlow], idle)).toBe('b0: return');
});

test('an endless loop stays', () => {
  const text = 'b0: branch %c, b1, b2; b1: jump b1; b2: return';
  expect(run(optimizingPasses, text)).toMatch(/branch %c.*(b\d): jump \1/);
});

test('a store is dead if both arms overwrite it', () => {
  const text = (arm) => `b0: store a[0], %n; branch %c, b1, b2; b1: store a[0], %m; return; b2: ${arm}return`;
  expect(run(removeDeadStores, text('store a[0], 1:i32; '))).not.toContain('%n');
  expect(run(removeDeadStores, text(''))).toContain('%n');
});

test('one of two empty arms stays, for the sake of a phi', () => {
  const text = 'b0: branch %c, b1, b2; b1: jump b3; b2: jump b3; b3: %x: i32 = phi b1 %n, b2 %m; return %x';
  expect(run(bypassEmptyBlocks, text)).toBe(
    'b0: branch %c, b2, b1; b1: jump b2; b2: %x: i32 = phi b0 %n, b1 %m; return %x',
  );
});

test('a call is inlined, but not one that is too large, nor a recursive one twice', () => {
  const callee = parseFunction('parameter %x: i32\nb0:\n%0 = mul %x, %x\nreturn %0');
  const inlined = (options) => {
    const fn = parseFunction(expanded('b0: %0 = call:i32 function, %n; return %0'), [callee]);
    inlineCalls(fn, options);
    return printFunction(fn);
  };
  expect(inlined()).toContain('mul %n, %n');
  expect(inlined({ sizeLimit: 1 })).toContain('call');
  Object.assign(callee.blocks[0].instructions[0], { kind: 'call', callee, operands: callee.parameters });
  expect(inlined().match(/call/g)).toHaveLength(1);
});

test('a short loop is unrolled fully, and a long one only by a factor', () => {
  const body = 'store a[0], %i; ';
  expect(run([unrollLoops, propagateConstants, simplifyControlFlow], loop(body, '2:i32'))).toBe(
    'b0: store a[0], 0:i32; store a[0], 1:i32; return 2:i32',
  );
  expect(run(unrollLoops, loop(body, '1000:i32')).match(/store/g)).toHaveLength(1);
  expect(run((fn) => unrollLoops(fn, { factor: 4 }), loop(body)).match(/store/g)).toHaveLength(4);
});

test('peeling removes a flag for the first iteration', () => {
  const text =
    'b0: jump b1; b1: %first: i32 = phi b0 1:i32, b1 0:i32; store a[0], %first; branch %c, b1, b2; b2: return';
  expect(run([peelLoops, simplify], text)).toMatch(/store a\[0\], 1:i32.*store a\[0\], 0:i32/);
});

test('unswitching tests an invariant condition once', () => {
  const text = loop('branch %c, b4, b5; b4: store a[0], %i; jump b5; b5: ').replace('b2 %next', 'b5 %next');
  const result = run(unswitchLoops, text);
  expect(result).toMatch(/^b0: branch %c/);
  expect([result.match(/%c/g).length, result.match(/slt/g).length, result.match(/store/g).length]).toEqual([1, 2, 1]);
});

const indexed = (at) =>
  `b0: %v = variable:ptr {i32, [2 x i32]}; debug v at %v; %0 = access:ptr %v, 1:i32, ${at}; write %0, %n; %1 = read:i32 %0; return %1`;

test('an aggregate is split to its scalars, and its debug record follows the pieces', () => {
  expect(run([splitAggregates, constructSsa], indexed('1:i64'))).toBe('b0: debug v[1][1] = %n; return %n');
});

test.each(['%m', '-1:i32', '255:i8', '2:i32', '4294967296:i64'])(
  'an array that is indexed by %s is not split',
  (at) => {
    expect(run(splitAggregates, indexed(at))).toContain('[2 x i32]');
  },
);

test('an aggregate past the limit is not split', () => {
  expect(run((fn) => splitAggregates(fn, { memberLimit: 1 }), indexed('1:i32'))).toContain('{i32, [2 x i32]}');
});

test.each([
  ['b0: switch %n, b1, 1 b1, 1 b1; b1: return', 'one distinct case'],
  ['b0: switch 1:f32, b1; b1: return', 'no integer to switch on'],
  ['b0: branch %c, b1, b1; b1: %x: i32 = phi b0 %n, b0 %m; return', 'two values for one predecessor'],
  ['b0: jump b1; b1: %v = variable:ptr i32; return', 'not in the entry block'],
  ['b0: %0 = read:i32 %n; return', 'disagree'],
  ['b0: branch %c, b1, b2; b1: %0 = not %c; jump b2; b2: debug x = %0; return', 'does not dominate'],
])('the verifier refuses %j', (text, message) => expect(() => run([], text)).toThrow(message));

test('a callee that is too large leaves a remark', () => {
  const callee = parseFunction(`parameter %x: i32\nbuffer a: i32\nb0:\n${'store a[0], %x\n'.repeat(250)}return %x`);
  const fn = parseFunction(expanded('b0: %0 = call:i32 function, %n; return %0'), [callee]);
  expect(optimize(fn).map(({ message }) => message)).toEqual([
    'this call of function is not inlined: that would copy 251 instructions, and the limit is 200',
  ]);
  expect(optimize(parseFunction(expanded(loop('store a[0], %i; ', '2:i32'))))).toEqual([]);
});

test('a loop that the budget leaves rolled has a remark', () => {
  const fn = parseFunction(expanded(loop('store a[0], %i; ', '1000:i32')));
  unrollLoops(fn, { tripLimit: 2000, sizeLimit: 100_000 });
  expect(fn.remarks.map(({ message }) => message)).toEqual([
    'this loop is not unrolled fully: the function has grown as much as one pass may make it',
  ]);
});

test('the control flow is kept until an edge changes', () => {
  const fn = parseFunction(expanded(loop('store a[0], %i; ')));
  const flow = controlFlowOf(fn);
  simplify(fn);
  expect(controlFlowOf(fn)).toBe(flow);
  const [{ header, latches }] = flow.loops;
  latches[0].successors[0] = header.successors[1];
  expect(controlFlowOf(fn).loops).toEqual([]);
});
