// Malformed IR is refused with its position, by the function and by the command.

import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { printScalarEvolution } from '../../src/entries/llvm.ts';
import { projectRoot, scratchFolder } from '../scratch.js';
import { around, countedLoop } from './modules.js';

test.each([
  [around('%x = ad i32 %a, 1'), "2:6 error: expected an instruction, but found 'ad'"],
  [around('%x = add i32 %a 1'), "2:17 error: expected ','"],
  [around('%x = add i32 %y, 1'), '2:14 error: %y is never defined in @f'],
  [around('%x = add i64 %a, 1'), '2:14 error: %a has type i32, but is used as i64'],
  [around('%x = add i32 %x, 1'), '2:14 error: %x is not defined on every path'],
  [around('%a = add i32 1, 1'), '2:1 error: %a is defined twice'],
  [around('%x = add i32 1.5, 1'), '2:14 error: 1.5 is not a constant of type i32'],
  [around('%x = add ptr %p, %p'), '2:14 error: add cannot take an operand of type ptr'],
  [around('%x = zext i64 %w to i32'), '2:15 error: zext cannot turn i64 into i32'],
  [around('%x = icmp less i32 %a, 1'), '2:11 error: expected a predicate'],
  [around('%x = load i32, ptr @g'), '2:20 error: @g is never defined'],
  [around('%x = load i32, ptr %p, align 3'), '2:30 error: an alignment must be a power of two'],
  [around('%x = load i32, ptr %p, !range !4'), '2:31 error: !4 is never defined'],
  [around('%x = getelementptr { i8 }, ptr %p, i32 0, i32 1'), '2:47 error: this index selects nothing'],
  [around('%x = getelementptr %t, ptr %p, i32 1'), '2:20 error: the type %t is never defined'],
  [around('%x = alloca %t', '%t = type { %t }'), '%t contains itself'],
  [around('br label %nowhere'), '2:10 error: there is no block %nowhere'],
  [around('br label %0'), '2:10 error: nothing may branch to the entry block'],
  [around('%x = add i32 1, 1\nnext:'), '3:1 error: block %0 ends without a terminator'],
  [countedLoop.replace('[ 0, %entry ], ', ''), '5:3 error: %i has no value for the edge from %entry'],
  [around('%"x = add i32 1, 1'), '2:1 error: this quote is never closed'],
  [around('%x = add i99999 1, 1'), '2:10 error: an integer type must have from 1 to 65536 bits'],
  [`%t = type ${'{'.repeat(10_000)}`, 'nested more than 200 levels'],
  ['target datalayout = "p:x"', "1:21 error: the data layout has a malformed part, 'p:x'"],
  ['int main() {}', '1:1 error: expected a top-level entity'],
  ['BC\xC0\xDE', 'llvm-dis'],
])('case %# is refused', (text, message) => expect(() => printScalarEvolution(text)).toThrow(message));

test('loops that are nested too deep are refused', () => {
  const levels = Array.from({ length: 257 }, (_, at) => at);
  const entries = levels.map((at) => `br label %in${at}\nin${at}:`);
  const exits = levels.toReversed().map((at) => `br i1 %c, label %in${at}, label %out${at}\nout${at}:`);
  expect(() => printScalarEvolution(around([...entries, ...exits].join('\n')))).toThrow('nested more than 256 deep');
});

test('a module that is cut short or lacks a word is read, or gets a position', () => {
  const words = countedLoop.split(/(?<=\s)/);
  const cut = Array.from(countedLoop, (_, at) => countedLoop.slice(0, at));
  for (const text of [...cut, ...words.map((_, at) => words.toSpliced(at, 1).join(''))]) {
    try {
      printScalarEvolution(text);
    } catch (error) {
      expect(error).toBeInstanceOf(SyntaxError);
      expect(error.message).toContain(`<input>:${error.line}:${error.column} error: `);
    }
  }
});

describe('polyloom scev', () => {
  function scev(name, contents) {
    const cwd = scratchFolder();
    if (name !== '-') writeFileSync(join(cwd, name), contents);
    const options = { cwd, encoding: 'utf8', input: name === '-' ? contents : undefined };
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [join(projectRoot, 'dist/cli.js'), 'scev', name],
      options,
    );
    return { status, stdout, stderr };
  }

  test.each(['loop.ll', '-'])('reads %s', (name) => {
    expect(scev(name, countedLoop)).toEqual({ status: 0, stdout: printScalarEvolution(countedLoop), stderr: '' });
  });

  test('shows file, line, column and a code frame', () => {
    const stderr =
      "polyloom: bad.ll:2:6 error: expected an instruction, but found 'ad'\n  2 | %x = ad i32 %a, 1\n    |      ^^\n";
    expect(scev('bad.ll', around('%x = ad i32 %a, 1'))).toEqual({ status: 1, stdout: '', stderr });
  });

  test.each([[[0x42, 0x43, 0xc0, 0xde, 0x35]], [[0xde, 0xc0, 0x17, 0x0b, 0]]])(
    'names the command for bitcode: %j',
    (bytes) => {
      expect(scev('a.bc', Uint8Array.from(bytes))).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('llvm-dis a.bc'),
      });
    },
  );
});
