// Reading and writing a module changes no word of it.

import { expect, test } from 'vitest';
import { assemble } from '../../../src/spirv/format/assemble.ts';
import { op } from '../../../src/spirv/format/grammar.ts';
import { forEachIdOperand, instructionsOf, operandContext } from '../../../src/spirv/format/operands.ts';
import { readModule } from '../../../src/spirv/format/read.ts';
import { writeModule } from '../../../src/spirv/format/write.ts';
import { lacksCorpus, lacksTools, loadCorpus, spirvDis } from '../tools.js';
import { busyWords, shader } from './samples.js';

const rewritten = (file) => writeModule(readModule(file));

test.skipIf(lacksCorpus)('each module of the corpus keeps every word', () => {
  for (const { file, words } of loadCorpus()) expect(rewritten(words).join() === words.join(), file).toBe(true);
});

test.each([0, 1, 2, 3, 4, 5, 6])('SPIR-V 1.%i', (minor) => {
  const words = busyWords.with(1, 0x10000 + minor * 0x100);
  expect(rewritten(words)).toEqual(words);
});

test.each([0, 1, 2, 3, 4])('bytes of either order at offset %i of a larger buffer', (offset) => {
  for (const isLittleEndian of [true, false]) {
    const buffer = new ArrayBuffer(busyWords.byteLength + 9);
    busyWords.forEach((word, at) => new DataView(buffer).setUint32(offset + 4 * at, word, isLittleEndian));
    const before = new Uint8Array(buffer).slice();
    expect(rewritten(new Uint8Array(buffer, offset, busyWords.byteLength))).toEqual(busyWords);
    expect(new Uint8Array(buffer)).toEqual(before);
  }
});

test('lines outside blocks stay where they are', () => {
  const line = (number) => `OpLine %file ${number} 0`;
  const other = `${line(3)}\n%f = OpFunction %void None %action\n${line(4)}\n%l = OpLabel\nOpReturn\nOpFunctionEnd\n${line(5)}`;
  const words = assemble(shader(`OpBranch %next\n${line(2)}\nOpNoLine\n%next = OpLabel`, line(1), other));
  const { functions, trailer } = readModule(words);
  const numbers = (lines) => lines.map(({ operands }) => operands[1]);
  expect([functions[0].before, functions[1].before, functions[1].header, trailer].map(numbers)).toEqual([
    [1],
    [3],
    [4],
    [5],
  ]);
  expect(functions[0].blocks[1].instructions.map(({ opcode }) => opcode)).toEqual([op.Line, op.NoLine, op.Return]);
  expect(rewritten(words)).toEqual(words);
});

test('an instruction that has grown past 65535 words is refused', () => {
  const module = readModule(busyWords);
  module.entryPoints[0].operands.push(...Array(0xffff).fill(1));
  expect(() => writeModule(module)).toThrow('OpEntryPoint would have 65540 words');
});

test.skipIf(lacksTools || lacksCorpus)('the operands that are ids are those that spirv-dis prints as ids', () => {
  for (const { file, words } of [{ words: busyWords }, ...loadCorpus().filter((_, at) => at % 4 === 0)]) {
    const module = readModule(words);
    const context = operandContext(module);
    const ours = [];
    for (const instruction of instructionsOf(module)) {
      ours.push(...[instruction.result, instruction.type].filter(Boolean));
      forEachIdOperand(instruction, (at) => ours.push(instruction.operands[at]), context);
    }
    const text = spirvDis(words, ['--raw-id']).replace(/"(\\.|[^"\\])*"|%\d+ = OpLabel/gs, '');
    expect(`%${ours.join(' %')}` === text.match(/%\d+/g).join(' '), file).toBe(true);
  }
});
