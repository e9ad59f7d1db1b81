// What the rules make of small functions, as text. The expected values are worked out by hand.

import { expect, test } from 'vitest';
import { Builder } from '../../src/ssa/builder.ts';
import { ControlFlow } from '../../src/ssa/control-flow.ts';
import { foldPhi } from '../../src/ssa/fold-phi.ts';
import { applyReplacements, resolve } from '../../src/ssa/ir.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { removeDeadCode } from '../../src/ssa/passes/remove-dead-code.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { verify } from '../../src/ssa/verify.ts';

const parameters = { n: 'i32', x: 'f32', y: 'f32', h: 'f16', c: 'bool', u: 'f32x2', v: 'f32x2', s: '{i32, [2 x f32]}' };
const declarations = Object.entries(parameters).map(([name, type]) => `parameter %${name}: ${type}`);

/** Instructions are separated by semicolons and numbered from %0, and the last is the result. */
function textOf(instructions) {
  const lines = instructions.split('; ').map((line, at) => `  %${at} = ${line}`);
  return [...declarations, 'b0:', ...lines, `  return %${lines.length - 1}`].join('\n');
}

function folded(instructions) {
  const fn = parseFunction(textOf(instructions));
  verify(fn, 'parsing');
  const [block] = fn.blocks;
  const builder = new Builder(fn, block);
  for (const it of block.instructions.splice(0)) {
    it.operands = it.operands.map(resolve);
    it.replacement = builder.fold(it);
    block.instructions.push(it);
  }
  applyReplacements(fn);
  removeDeadCode(fn);
  verify(fn, 'folding');
  const lines = printFunction(fn).split('b0:\n')[1].split('\n');
  return (lines.length > 1 ? lines.slice(0, -1) : lines)
    .map((line) => line.replace(/^ *(?:%.* =|return) /, ''))
    .join('; ');
}

const zeros = 'noNaN noSignedZero';
const vector = (type, ...lanes) =>
  `composite:${type}x${lanes.length}(${lanes.map((it) => `${it}:${type}`).join(', ')})`;
const square = `composite:matrix<2 x f32x2>(${vector('f32', 1, 2)}, ${vector('f32', 3, 4)})`;

const folds = [
  [`add ${vector('i8', 100, 1)}, 100:i8x2`, vector('i8', -56, 101)],
  [`flt ${vector('f32', 1, 3)}, 2:f32x2`, 'composite:boolx2(true, false)'],
  ['fadd 2048:f16, 3:f16', '2052:f16'],
  ['fconvert:f16 0.1:f64', '0.0999755859375:f16'],
  ['bitcast:i16 -2:f16; zext:i32 %0', '49152:i32'],
  ['repack:i16x2 -65535:i32', vector('i16', 1, -1)],
  [`repack:f32 ${vector('i16', 0, 16256)}`, '1:f32'],
  [`dot:f32 ${vector('f32', 1, 2)}, ${vector('f32', 3, 4)}`, '11:f32'],
  [`matrixTimesVector:f32x2 ${square}, ${vector('f32', 1, 10)}`, vector('f32', 31, 42)],
  [`vectorTimesMatrix:f32x2 ${vector('f32', 1, 10)}, ${square}`, vector('f32', 21, 43)],
  [`matrixTimesMatrix:matrix<2 x f32x2> ${square}, ${square}; extract:f32x2 %0 [1]`, vector('f32', 15, 22)],
  ['add %n, 2:i32; sub 0:i32, %0; mul %1, 1:i32; sub 5:i32, %2', 'add %n, 7:i32'],
  ['add noSignedWrap %n, 1:i32; add noSignedWrap %0, 2:i32', 'add noSignedWrap %n, 3:i32'],
  ['add noSignedWrap %n, 2147483647:i32; add noSignedWrap %0, 2:i32', 'add %n, -2147483647:i32'],
  ['add %n, 1:i32; add noSignedWrap %0, 2:i32', 'add %n, 3:i32'],
  ['sdiv exact %n, 64:i32; mul %0, 64:i32', '%n'],
  ['fmul reassociate noNaN %x, 3:f32; fmul reassociate %0, 5:f32', 'fmul reassociate %x, 15:f32'],
  [
    `fmul reassociate %u, ${vector('f32', 2, 3)}; vectorTimesScalar:f32x2 reassociate %0, 2:f32`,
    `fmul reassociate %u, ${vector('f32', 4, 6)}`,
  ],
  ['fdiv %x, 4:f32', 'fmul %x, 0.25:f32'],
  ['fdiv reciprocal %h, 5:f16', 'fmul reciprocal %h, 0.199951171875:f16'],
  ['fmax %x, 0:f32; fmin %0, 1:f32; flt %1, -1:f32', 'false'],
  ['fmax %x, 0:f32; fmin %0, 1:f32; fle noNaN %1, 1:f32', 'true'],
  ['umax %n, 2:i32; umin %0, 9:i32; ult %1, 10:i32', 'true'],
  [`dot:f32 ${zeros} ${vector('f32', 0, 1)}, %u`, 'extract:f32 %u [1]'],
  [`dot:f32 ${zeros} %u, 0:f32x2`, '0:f32'],
  ['vectorTimesScalar:f32x2 %u, 1:f32', '%u'],
  ['insert:{i32, [2 x f32]} %s, %x [1, 0]; extract:[2 x f32] %0 [1]; extract:f32 %1 [1]', 'extract:f32 %s [1, 1]'],
  ['extract:f32 %u [1]; extract:f32 %v [0]; construct:f32x2 %0, %1', 'shuffle:f32x2 %u, %v [1, 2]'],
  ['shuffle:f32x2 %u, %v [3, 2]; shuffle:f32x2 %0, %u [1, 0]', '%v'],
  ['insert:f32x2 %u, %x [0]; insert:f32x2 %0, %y [1]', 'construct:f32x2 %x, %y'],
  ['extract:f32 null:[1000000 x f32] [999999]', '0:f32'],
  ['select composite:boolx2(true, false), %u, %v', 'shuffle:f32x2 %u, %v [0, 3]'],
  ['select %c, undef:f32, %x', '%x'],
];

const stays = [
  'udiv %n, 4:i32; sub 0:i32, %0',
  'sub 0:i32, %n; udiv %0, 2:i32',
  'sub 0:i32, %n; sdiv %0, 2:i32',
  'sdiv %n, 64:i32; mul %0, 64:i32',
  'fmul %x, 3:f32; fmul reassociate %0, 5:f32',
  'fmul reassociate %h, 300:f16; fmul reassociate %0, 300:f16',
  'fmul noNaN %x, 0:f32',
  'fdiv %x, 5:f32',
  `fdiv %u, ${vector('f32', 4, 5)}`,
  'fmax %x, 0:f32; fmin %0, 1:f32; fle %1, 1:f32',
  `dot:f32 %u, ${vector('f32', 0, 1)}`,
  'bitcast:f32 -1:i32',
  'fconvert:f16 %x; fconvert:f32 %0',
  'repack:i32#u %n',
];

test.each(folds)('%s is %s', (before, after) => expect(folded(before)).toBe(after));
test.each(stays)('%s stays', (before) => expect(folded(before)).toBe(before));

test('the text of all these reads back as it is', () => {
  for (const text of [...folds.map(([before]) => before), ...stays].map(textOf))
    expect(printFunction(parseFunction(text))).toBe(text);
});

test('a composite with the wrong members is refused', () => {
  expect(() => parseFunction(textOf('fneg composite:f32x2(1:f32, 2:i32)'))).toThrow(/expected the members of f32x2/);
});

test('a phi of a value and undef is that value only where the value dominates it', () => {
  const fn = parseFunction(`
    parameter %c: bool
    parameter %x: f32
    b0:
      %early = fneg %x
      branch %c, b1, b2
    b1:
      %late = fabs %x
      jump b2
    b2:
      %p: f32 = phi b0 undef:f32, b1 %early
      %q: f32 = phi b0 undef:f32, b1 %late
      %r: f32 = phi b0 undef:f32, b1 undef:f32
      return %p`);
  const flow = new ControlFlow(fn);
  const results = fn.blocks[2].phis.map((phi) => foldPhi(fn, phi, (a, b) => flow.dominates(a, b)));
  expect(results.map((it) => it?.operation ?? it?.kind)).toEqual(['fneg', undefined, 'undef']);
});
