// What the reader makes of valid IR. The expected texts are those of opt-22.

import { describe, expect, test } from 'vitest';
import { licences } from '../../src/core/licences.ts';
import { printScalarEvolution } from '../../src/entries/llvm.ts';
import { LlvmSource } from '../../src/llvm/source.ts';
import { around, countedLoop, lower, reportOnX } from './modules.js';

const lastInstruction = (text) => lower(text).fn.blocks[0].instructions.at(-1);

test('a counted loop', () => {
  const report = printScalarEvolution(countedLoop);
  expect(report).toContain(
    '  -->  {0,+,1}<nuw><nsw><%loop> U: [0,100) S: [0,100)\t\tExits: 99\t\tLoopDispositions: { %loop: Computable }\n',
  );
  expect(report).toContain('Loop %loop: backedge-taken count is i64 99\n');
  expect(report).toMatch(/Loop %loop: Trip multiple is 100\n$/);
});

test.each(['', '; only a comment', 'declare void @f()'])('%j has nothing to report', (text) => {
  expect(printScalarEvolution(text)).toBe('');
});

test.each(
  Object.entries({
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    'a byte-order mark': (text) => `\uFEFF${text}`,
    comments: (text) => text.replaceAll('\n', ' ; "{ %x\n/* ; */'),
    'one line': (text) => text.replaceAll('\n', ' '),
    'needless quotes': (text) => text.replaceAll('%loop', '%"l\\6Fop"').replace('loop:', '"loop":'),
    'typed pointers': (text) => text.replaceAll('ptr %', 'i32* %'),
    'debug records': (text) =>
      `${text.replace('  store', '    #dbg_value(i64 %i, !0, !DIExpression(DW_OP_deref), !0)\n  store')}!0 = !{}`,
    'debug calls': (text) =>
      text.replace(
        '  store',
        '  call void @llvm.dbg.value(metadata i64 %i, metadata !{}, metadata !DIExpression())\n  store',
      ),
    'attributes of the future': (text) => text.replace('ptr %p)', 'ptr shiny(a: 1) %p) brandnew "x"="y"'),
  }),
)('%s changes nothing', (_, change) => {
  expect(printScalarEvolution(change(countedLoop))).toBe(printScalarEvolution(countedLoop));
});

describe('expressions', () => {
  const field = '%x = getelementptr { i8, i64, [3 x i16] }, ptr %p, i32 0, i32 2, i32 1';
  test.each([
    [field, '', '(14 + %p)'],
    [field, 'target datalayout = "e-i64:64"', '(18 + %p)'],
    [field, 'target triple = "x86_64-linux-gnu"', '(18 + %p)'],
    ['%x = getelementptr %s, ptr %p, i32 1, i32 1', '%s = type <{ i8, i32 }>', '(6 + %p)'],
    ['%x = getelementptr i32, ptr %p, i32 %a', '', '((4 * (sext i32 %a to i64)) + %p)'],
    ['%x = getelementptr i8, ptr %p, i64 %w', 'target datalayout = "p:32:32"', '((trunc i64 %w to i32) + %p)'],
    ['%x = getelementptr <vscale x 4 x i32>, ptr %p, i64 %w', '', '((16 * vscale * %w) + %p)'],
    ['%x = getelementptr i8, ptr getelementptr (i8, ptr @g, i64 4), i64 %w', '@g = global i64 0', '(4 + %w + @g)'],
    ['%x = add i64 ptrtoint (ptr @g to i64), 4', '@g = global i64 0', '(4 + (ptrtoint ptr @g to i64))'],
    ['%x = bitcast i8* %p to i32*', '', '%p'],
    ['%x = call i32 @id(i32 %a)', 'declare i32 @id(i32 returned)', '%a'],
    ['%x = call i32 @llvm.umax.i32(i32 %b, i32 %a)', '', '(%a umax %b)'],
    ['%x = call i32 @llvm.usub.sat.i32(i32 %a, i32 %b)', '', '((-1 * (%a umin %b)) + %a)'],
    [
      '%s = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)\n%x = extractvalue { i32, i1 } %s, 0',
      '',
      '(%a + %b)',
    ],
    ['%l = load i32, ptr %p\n%x = add i32 %l, %b', '', '(%b + %l)'],
    ['%"é 1" = freeze i32 %a\n%x = add i32 %"\\C3\\A9 1", 0', '', '%"\\C3\\A9 1"'],
  ])('%s; %s', (body, rest, expected) => expect(reportOnX(around(body, rest)).expression).toBe(expected));
});

test.each([
  ['%x = load i32, ptr %p, !range !{i32 1, i32 3, i32 7, i32 9}', '[1,9)'],
  ['%x = call range(i32 0, 5) i32 %p()', '[0,5)'],
  ['%x = call i32 @llvm.ctpop.i32(i32 %a)', '[0,64)'],
  ['%x = alloca i64', '[8,-15)'],
])('the range of %s', (body, expected) => expect(reportOnX(around(body)).range).toBe(expected));

test.each([
  ['%x = add nsw nuw i8 255,1', 'add nuw nsw i8 -1, 1'],
  ['%7 = add i32 %a, 1\n%x = add i32 %7, 1', 'add i32 %1, 1'],
  ['%x = load i16, i16* bitcast (i64* @g to i16*), !foo !9', 'load i16, ptr @g, align 2, !foo !0'],
  [
    '%x = call i32 (i8*, ...) %p(i8* nonnull noundef %p, double 1.5) nounwind',
    'call i32 (ptr, ...) %p(ptr noundef nonnull %p, double 1.500000e+00) #0',
  ],
  ['%x = atomicrmw add ptr %p, i32 1 seq_cst', 'atomicrmw add ptr %p, i32 1 seq_cst, align 4'],
])('%s is printed as LLVM prints it', (body, expected) => {
  expect(reportOnX(around(body, '@g = global i64 0\n!9 = !{}')).instruction).toBe(expected);
});

describe('the SSA function', () => {
  test('keeps licences, and is not simplified', () => {
    expect(lastInstruction(around('%x = add nsw i32 1, 2'))).toMatchObject({
      operation: 'add',
      licences: licences.noSignedWrap,
    });
  });

  test('has a predecessor and a phi operand for each edge of a switch', () => {
    const body = 'switch i32 %a, label %end [ i32 -1, label %end ]\nend:\n%x = phi i32 [ 1, %0 ], [ 1, %0 ]';
    const [entry, end] = lower(around(body)).fn.blocks;
    expect([entry.cases, end.predecessors.length, end.phis[0].operands.length]).toEqual([[2n ** 32n - 1n], 2, 2]);
  });

  test.each([
    ['call void @g()', 'declare void @g()', 'writes', true],
    [
      'call void @g() willreturn',
      'declare void @g() #0\nattributes #0 = { nounwind memory(argmem: read) }',
      'reads',
      false,
    ],
    ['store volatile i32 0, ptr %p', '', 'writes', true],
    ['%x = call double @llvm.sqrt.f64(double 2.0)', '', 'none', false],
  ])('knows the effects of %s', (body, rest, effects, mayNotReturn) => {
    expect(lastInstruction(around(body, rest))).toMatchObject({ kind: 'foreign', effects, mayNotReturn });
  });

  test.each([
    ['store i32 0, ptr %p', ', !llvm.loop !0', true],
    ['store i32 0, ptr %p', '', false],
    ['store volatile i32 0, ptr %p', ', !llvm.loop !0', false],
  ])('knows whether a loop with %s%s must end', (inside, attachment, expected) => {
    const body = `br label %loop\nloop:\n${inside}\nbr i1 %c, label %loop, label %end${attachment}\nend:`;
    const lowered = lower(around(body, '!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.mustprogress"}'));
    expect(new LlvmSource(lowered).mustEnd(lowered.flow.loops[0])).toBe(expected);
  });

  test.each([
    ['', licences.noUnsignedWrap],
    ['store i32 %x, ptr %p', 0],
  ])('licenses checked arithmetic only if no use follows a failed check: %j', (onFailure, expected) => {
    const body = `%s = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 %b)
      %failed = extractvalue { i32, i1 } %s, 1
      %x = extractvalue { i32, i1 } %s, 0
      br i1 %failed, label %bad, label %good
      bad: ${onFailure} unreachable
      good: store i32 %x, ptr %p`;
    expect(lastInstruction(around(body)).licences).toBe(expected);
  });
});

test.each([
  ['%x = load i32, ptr %p', true],
  ['%x = load i32, ptr %p, !noundef !{}', false],
  ['%x = load i32, ptr %p\n%y = udiv i32 1, %x', false],
  ['%x = load i32, ptr %p\ncall void %p()\n%y = udiv i32 1, %x', true],
  ['%y = freeze i32 %a\n%x = xor i32 %y, 5', false],
  ['%y = freeze i32 %a\n%x = add nsw i32 %y, 5', true],
])('whether %j may give poison', (body, expected) => {
  const lowered = lower(around(body));
  const [x] = [...lowered.statements].find(([, { name }]) => name === '%x');
  expect(new LlvmSource(lowered).mayBePoison(x)).toBe(expected);
});

test('irreducible control flow is no loop', () => {
  const body = `br i1 %c, label %one, label %two
    one: %x = phi i32 [ 0, %0 ], [ %y, %two ] br label %two
    two: %y = phi i32 [ 1, %0 ], [ %x, %one ] br i1 %c, label %one, label %end
    end:`;
  expect(printScalarEvolution(around(body))).not.toContain('Loop');
});

test('unreachable code may use itself', () => {
  expect(reportOnX(around('ret void\ndead:\n%x = add i32 %x, 1')).expression).toBe('poison');
});

test('a long chain of blocks, values and metadata does not exhaust the stack', () => {
  const steps = Array.from({ length: 20_000 }, (_, at) => at);
  const body = steps.map((at) => `br label %b${at}\nb${at}:\n%v${at + 1} = add i32 %v${at}, 1`).join('\n');
  const nodes = steps.map((at) => `!${at} = !{!${(at + 1) % steps.length}}`).join('\n');
  const text = around(`%v0 = load i32, ptr %p, !foo !0\n${body}\n%x = add i32 %v20000, 0`, nodes);
  expect(reportOnX(text).expression).toBe('(20000 + %v0)');
});
