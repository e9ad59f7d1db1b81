// Bad input is refused quickly, with its place and its cause, and never with another kind of error.

import { describe, expect, test } from 'vitest';
import { isImplemented, passFlags } from '../../../src/spirv/flags.ts';
import { assemble } from '../../../src/spirv/format/assemble.ts';
import { disassemble } from '../../../src/spirv/format/disassemble.ts';
import { op } from '../../../src/spirv/format/grammar.ts';
import { readModule } from '../../../src/spirv/format/read.ts';
import { writeModule } from '../../../src/spirv/format/write.ts';
import { SpirvError } from '../../../src/spirv/module.ts';
import { optimize } from '../../../src/spirv/optimize.ts';
import { seeded } from '../../ssa/random-function.js';
import { loadCorpus } from '../tools.js';
import { mutateInstructions, mutateText, mutateWords } from './mutate.js';
import { busyText, busyWords, offsetOf, shader, verify } from './samples.js';

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');

describe('a binary', () => {
  const [add, store, string, constant] = [op.IAdd, op.Store, op.String, op.Constant].map((it) =>
    offsetOf(busyWords, it),
  );
  const header = (opcode, count) => count * 0x10000 + opcode;

  test.each(
    [
      [new Uint8Array(0), 'word 0: the file is empty'],
      [new Uint8Array([3, 2]), 'word 0: the file is truncated'],
      [new TextEncoder().encode('#version 450\n'), 'word 0: not SPIR-V: the magic number is 0x72657623'],
      [busyWords.slice(0, 3), 'word 3: the file is truncated within its header'],
      [new Uint8Array(busyWords.buffer, 0, 42), 'word 10: the file is truncated: its 42 bytes'],
      [busyWords.slice(0, add + 2), `word ${add}: OpIAdd: the word count is 5, but the file ends after 2`],
      [busyWords.slice(0, add), `word ${add}: the file is truncated: a function has no OpFunctionEnd`],
      [busyWords.with(1, 0x10700), 'word 1: the version 0x00010700 is not'],
      [busyWords.with(add, header(op.IAdd, 0)), `word ${add}: OpIAdd: the word count is 0`],
      [busyWords.with(add, header(op.IAdd, 2)), `word ${add}: OpIAdd: the word count of 2 leaves no room`],
      [busyWords.with(add, header(op.IAdd, 4)), `word ${add}: OpIAdd: an operand is missing`],
      [busyWords.with(add, header(op.IAdd, 7)), `word ${add}: OpIAdd: the word count is 2 more than`],
      [busyWords.with(add, header(3000, 5)), `word ${add}: opcode 3000: the opcode is unknown`],
      [busyWords.with(add + 2, 0), `word ${add}: OpIAdd: 0 is not an id`],
      [busyWords.with(add + 3, 999), new RegExp(`^word ${add}: %\\d+ = OpIAdd: the id %999 is undefined`)],
      [busyWords.with(add + 2, busyWords[constant + 2]), new RegExp(`^word ${add}: .* is defined twice`)],
      [busyWords.with(add + 2, 999), `word ${add}: %999 = OpIAdd: %999 is not under the bound of ${busyWords[3]}`],
      [busyWords.with(store, header(op.TypeFloat, 3)), `word ${store}: OpTypeFloat: it cannot be inside a block`],
      [busyWords.with(string + 3, 0x61616161), `word ${string}: OpString: a string has no terminating zero`],
      [busyWords.with(6, 99999), 'word 5: OpCapability: 99999 is not a known Capability'],
      [
        assemble('OpMemoryModel Logical GLSL450 OpCapability Shader'),
        'word 8: OpCapability: it must come before OpMemoryModel',
      ],
      [assemble(shader('%next = OpLabel')), /^word \d+: OpLabel: the block %\d+ has no terminator/],
      [[1, 2, 3], 'must be a Uint32Array or a Uint8Array'],
    ].map((row) => row.reverse()),
  )('%s', (message, file) => expect(() => verify(file)).toThrow(message));

  test('that is cut off anywhere is refused', () => {
    for (let length = 0; length < busyWords.byteLength; length++)
      expect(() => verify(new Uint8Array(busyWords.buffer, 0, length))).toThrow(/^word \d+: /);
  });

  test('with a huge bound and huge ids takes no more memory', () => {
    const words = assemble(busyText.replaceAll('%next', '%4294967293').replaceAll('%head', '%4000000000'));
    const before = process.memoryUsage().rss;
    verify(words);
    expect(writeModule(readModule(words))).toEqual(words);
    expect(disassemble(words)).toContain('; Bound: 4294967294');
    expect(process.memoryUsage().rss - before).toBeLessThan(50e6);
  });
});

describe('text', () => {
  test.each([
    ['', 'line 1, column 1: the text is empty'],
    ['; only this\n', 'line 2, column 1: the text is empty'],
    ['#version 450', 'line 1, column 1: expected an instruction, found #version'],
    ['OpNop\r\n  OpNope', 'line 2, column 3: OpNope is not a known opcode'],
    ['\ufeffOpCapability Shadow', 'line 1, column 14: Shadow is not a known Capability'],
    ['OpCapability constructor', 'constructor is not a known Capability'],
    ['OpCapability Shader Matrix', 'line 1, column 21: expected an instruction, found Matrix'],
    ['%t = OpTypeInt 32', 'line 1, column 18: an operand (LiteralInteger) is missing before the end of the text'],
    ['%t = OpTypeVector\n%u = OpTypeVoid', 'line 2, column 1: an operand (IdRef) is missing before %u'],
    ['!1 = OpNop', 'line 1, column 4: expected an unsigned 32-bit integer, found ='],
    ['OpTypeVoid', 'OpTypeVoid needs a result'],
    ['%a = OpNop', 'line 1, column 6: OpNop has no result'],
    ['%t = OpTypeVoid\n%v = OpTypeVector %flaot 2', 'line 2, column 19: the id %flaot is undefined'],
    ['%t = OpTypeVoid\n%t = OpTypeBool', 'line 2, column 1: the id %t is defined twice'],
    ['%t = OpTypeVoid\n%c = OpConstant %t 1', 'line 2, column 20: %t is undefined so far, or not a scalar'],
    ['%s = OpString "open\nOpNop', 'line 1, column 15: the string has no closing quote'],
    [
      '%g = OpExtInstImport "GLSL.std.450"\n%a = OpExtInst %g %g Sine',
      'line 2, column 22: GLSL.std.450 has no instruction Sine',
    ],
    ['; Version: 1.7\nOpNop', 'line 1, column 1: the version is not one of'],
    [undefined, 'must be a string'],
  ])('%j', (text, message) => expect(() => assemble(text)).toThrow(message));
});

describe('the limit', () => {
  test('on the size of a binary', () => {
    expect(() => readModule(new Uint32Array(2 ** 24 + 1))).toThrow('over the limit of 16777216 words');
  });

  test('on the number of instructions', () => {
    const words = new Uint32Array(2 ** 22 + 6).fill(0x10000);
    words.set(busyWords.slice(0, 5));
    expect(() => readModule(words)).toThrow('over the limit of 4194304 instructions');
  });

  test('on the size of text', () => {
    expect(() => assemble(' '.repeat(2 ** 28 + 1))).toThrow('over the limit of 268435456 characters');
  });

  test('on the size of an instruction', () => {
    expect(() => assemble(`%s = OpString "${'a'.repeat(300_000)}"`)).toThrow(/^line 1, column \d+: .*65535/);
  });

  test('on nested types', () => {
    const nested = (depth) =>
      assemble(shader('', `%t0 = OpTypeSampler\n${times(depth, (at) => `%t${at + 1} = OpTypeArray %t${at} %one`)}`));
    verify(nested(1023));
    expect(() => verify(nested(1024))).toThrow('types are nested over the limit of 1023 deep');
    expect(disassemble(nested(5000)).length).toBeLessThan(5000 * 3 * 1024);
  });

  test('on nested control flow', () => {
    const open = (at) => `OpSelectionMerge %m${at} None\nOpBranchConditional %yes %b${at} %m${at}\n%b${at} = OpLabel`;
    const nested = (depth) =>
      assemble(
        shader(
          `${times(depth, open)}\n${times(depth, (at) => `OpBranch %m${depth - 1 - at}\n%m${depth - 1 - at} = OpLabel`)}`,
        ),
      );
    verify(nested(1023));
    for (const depth of [1024, 3000]) expect(() => verify(nested(depth))).toThrow('nested over the limit of 1023 deep');
  });
});

describe('seeded mutations', () => {
  const seeds = Number(process.env.SPIRV_MUTATIONS ?? 1000);
  const modules = loadCorpus().filter(({ words }) => words.length < 1000);
  const pickWords = (random) => (random(2) && modules[random(modules.length)]?.words) || busyWords;

  /** Gives how many of the runs went through. */
  function fuzz(place, run, count = seeds) {
    let passed = 0;
    for (let seed = 0; seed < count; seed++) {
      try {
        run(seeded(seed));
        passed++;
      } catch (cause) {
        if (!(cause instanceof SpirvError) || !place.test(cause.message)) throw new Error(`seed ${seed}`, { cause });
      }
    }
    return passed;
  }

  test.each([mutateWords, mutateInstructions].map((it) => [it.name, it]))(
    'of binaries by %s',
    { timeout: 40 * seeds },
    (_, mutate) => {
      const passed = fuzz(/^word \d+: \S/, (random) => {
        const words = mutate(random, pickWords(random));
        disassemble(words);
        verify(words);
        expect(writeModule(readModule(words)).length).toBe(words.length);
      });
      expect(passed).toBeGreaterThan(seeds / 50);
    },
  );

  test('of text', { timeout: 40 * seeds }, () => {
    const passed = fuzz(/^(line \d+, column|word) \d+: \S/, (random) => {
      verify(assemble(mutateText(random, (random(2) && modules[random(modules.length)]?.text) || busyText)));
    });
    expect(passed).toBeGreaterThan(seeds / 100);
  });

  test('of what is then optimized', { timeout: 40 * seeds }, () => {
    const needsArgument = /set-spec-const|unroll-partial/;
    const flags = passFlags.filter((flag) => isImplemented(flag) && !needsArgument.test(flag));
    const run = (random) => {
      const words = mutateInstructions(random, pickWords(random));
      for (const flag of ['-O', flags[random(flags.length)]]) optimize(words, [flag]);
    };
    expect(fuzz(/^(word \d+|-[\w-]+): \S/, run, seeds / 4)).toBeGreaterThan(seeds / 40);
  });
});
