// The assembler and the disassembler agree with spirv-as and spirv-dis.

import { describe, expect, test } from 'vitest';
import { assemble } from '../../../src/spirv/format/assemble.ts';
import { disassemble } from '../../../src/spirv/format/disassemble.ts';
import { enums, grammarOfEnumerant } from '../../../src/spirv/format/grammar.ts';
import { seeded } from '../../ssa/random-function.js';
import { lacksCorpus, lacksTools, loadCorpus, runTool, spirvAs, spirvDis } from '../tools.js';
import { busyText, busyWords, withoutGenerator } from './samples.js';

const expectSameWords = (ours, theirs, message) =>
  expect(withoutGenerator(ours).join(), message).toBe(withoutGenerator(theirs).join());

function expectAgreement(text) {
  const words = spirvAs(text, undefined, ['--preserve-numeric-ids']);
  expect(disassemble(assemble(text), { rawIds: true }).split('\n').slice(3)).toEqual(
    spirvDis(words, ['--raw-id']).split('\n').slice(3),
  );
  expectSameWords(assemble(text), words);
  expectSameWords(assemble(text, { preserveNumericIds: false }), spirvAs(text));
  expect(disassemble(words)).toBe(spirvDis(words));
}

const constants = (type, literals) =>
  [`%t = OpType${type}`, ...literals.map((literal, at) => `%c${at} = OpConstant %t ${literal}`)].join('\n');

describe.skipIf(lacksTools)('beside spirv-as and spirv-dis', () => {
  test.skipIf(lacksCorpus)('the corpus, in both directions', () => {
    for (const { file, words, text, env } of loadCorpus()) {
      const theirs = spirvDis(words);
      expect(disassemble(words) === theirs, file).toBe(true);
      const assembled = spirvAs(text ?? theirs, env, ['--preserve-numeric-ids']);
      expectSameWords(assemble(text ?? theirs, { targetEnv: env }), assembled, file);
    }
  });

  test.each([
    ['Int 8 1', '-128 -1 127 0x80 0xff -0x80 017 +5'],
    ['Int 8 0', '0 255 0xff'],
    ['Int 16 1', '-32768 32767 0x8000 0XfFfF -0'],
    ['Int 16 0', '65535 0x8000'],
    ['Int 32 1', '-2147483648 2147483647 0xffffffff 999999999 1000000000'],
    ['Int 32 0', '4294967295 0x80000000'],
    ['Int 64 1', '-9223372036854775808 9223372036854775807 -1 0xffffffffffffffff 9007199254740993'],
    ['Int 64 0', '18446744073709551615 4294967296'],
    ['Int 48 1', '-1 0x800000000000'],
    ['Float 16', '0 -0 1 0.1 0.7 -65504 65519 6e-8 1e-9 6.1e-5 0x1p+16 -0x1.8p+16 0x1.ffcp+15 0x1p-24 0x1.ffffp+0'],
    ['Float 16 BFloat16KHR', '1 -0.3 3e38 1e-40 0x1p+128 0x1.8p+128'],
    ['Float 8 Float8E4M3EXT', '1 -0.3 240 448 0.002 0x1.cp+8 0x1.ep+8 0x1p+8 0x1p-9'],
    ['Float 8 Float8E5M2EXT', '1 -0.3 57344 0x1p+16 0x1.8p+16 0x1p-16'],
    ['Float 32', '0 -0.0 .5 5. 1e3 1E-3 0.1 3.40282347e38 1e-45 1e-50 123456789 1e9 0.0001 6.103515625e-05'],
    ['Float 32', '0x1p+128 -0x1p+128 0x1.8p+128 0x1.000002p+128 0x1p+200 0x1p-149 0x1p-150 0x0.8p+1 0x10.1p-4 -0x0p+0'],
    ['Float 32', '1.00000005960464477539062500000000001 1.000000059604644775390625 1.00000017881393432617187499999'],
    ['Float 64', '0.1 -1e308 5e-324 1e17 1e16 0x1p+1024 0x1.0000000000001p+1024 0x1p-1074 0x1.fffffffffffffp-1023'],
  ])('literals of %s: %s', (type, literals) => expectAgreement(constants(type, literals.split(' '))));

  test.each([
    ['Float 8 Float8E4M3EXT', 8],
    ['Float 8 Float8E5M2EXT', 8],
    ['Float 16', 16],
    ['Float 32', 32],
    ['Float 64', 64],
  ])('random bits of %s are printed alike, and read back', (type, width) => {
    const random = seeded(width);
    const half = () => random(0x10000) & (random(2) ? 0xffff : 0xff00 << random(9));
    const word = () => `!${((half() << 16) | (random(2) && half())) >>> Math.max(32 - width, 0)}`;
    const literals = Array.from({ length: 2000 }, () => (width === 64 ? `${word()} ${word()}` : word()));
    const words = assemble(constants(type, literals));
    expect(disassemble(words).split('\n')).toEqual(spirvDis(words).split('\n'));
    expectSameWords(assemble(disassemble(words)), words);
  });

  test.each([
    ['Int 8 1', '128 -129 0x100 1.5 08 0x 1e2'],
    ['Int 32 0', '-1 4294967296 x'],
    ['Int 64 1', '9223372036854775808 0x10000000000000000'],
    ['Float 16', '65536 1e10'],
    ['Float 8 Float8E4M3EXT', '512'],
    ['Float 32', '3.5e38 nan inf 1.5f 0x1 0x1p . 1e'],
    ['Float 64', '1e309'],
  ])('both refuse for %s: %s', (type, literals) => {
    for (const literal of literals.split(' ')) {
      const text = constants(type, [literal]);
      expect(runTool('spirv-as', ['-o', '-', '-'], text).status, literal).not.toBe(0);
      expect(() => assemble(text), literal).toThrow(/^line 2, column 21: /);
    }
  });

  test.each(
    Object.entries({
      'a whole shader': busyText,
      'numeric ids among names':
        '%b = OpTypeVoid\n%2 = OpTypeBool\n%a = OpTypeSampler\n%7 = OpTypeStruct %2 %a\n%c = OpTypeQueue',
      'strings and comments': String.raw`%a = OpString "a \"b\" \\ \n; c" ; "d
        %b = OpString ""%c = OpString "é€😀"`.replace('""%c', '"";\n%c'),
      'a string of several lines': '%f = OpString "abcd"\nOpSource GLSL 450 %f "one\r\n  two\n"',
      'masks with parameters': `%a = OpTypeVoid
        OpCopyMemory %a %a Volatile|Aligned 16 MakePointerVisible|NonPrivatePointer %a
        OpLoopMerge %a %a DependencyLength|Unroll|PartialCount 4 8
        %b = OpImageSampleExplicitLod %a %a %a Grad|ConstOffset %a %a %a
        %c = OpFunction %a Inline|Pure|None %a`,
      aliases: '%a = OpTypeAccelerationStructureNV\nOpDecorateStringGOOGLE %a HlslSemanticGOOGLE "x"',
      'decorations with parameters': `%a = OpDecorationGroup
        OpDecorate %a LinkageAttributes "f" Export
        OpDecorateId %a AlignmentId %a
        OpGroupMemberDecorate %a %a 1 %a 2`,
      'extended instructions': `%cl = OpExtInstImport "OpenCL.std"
        %debug = OpExtInstImport "OpenCL.DebugInfo.100"
        %shader = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %print = OpExtInstImport "NonSemantic.DebugPrintf"
        %other = OpExtInstImport "NonSemantic.Unheard"
        %amd = OpExtInstImport "SPV_AMD_shader_trinary_minmax"
        %t = OpTypeVoid
        %a = OpExtInst %t %cl vloadn %t %t 4
        %b = OpExtInst %t %debug DebugTypePointer %t Function FlagIsPublic|FlagPrototyped
        %c = OpExtInst %t %debug DebugOperation BitPiece 8 16
        %d = OpExtInst %t %shader DebugLine %t %t %t %t %t
        %e = OpExtInst %t %print 1 %t %t
        %f = OpExtInst %t %other 77 %t
        %g = OpExtInst %t %amd FMid3AMD %t %t %t
        %h = OpExtInstWithForwardRefsKHR %t %shader DebugExpression %h`,
      'operations on specialization constants': `%t = OpTypeInt 32 0
        %a = OpSpecConstantOp %t VectorShuffle %t %t 0 4294967295
        %b = OpSpecConstantOp %t CompositeInsert %a %a 1 2`,
      'switches on narrow and wide integers': `%char = OpTypeInt 8 1
        %ulong = OpTypeInt 64 0
        %a = OpUndef %char
        %b = OpUndef %ulong
        OpSwitch %a %l -1 %l 0x80 %l 3 %l
        OpSwitch %b %l 0x100000001 %l 0x200000003 %l
        OpSwitch %b %l
        %l = OpLabel`,
      immediates:
        '!0x00020011 !1\n%t = OpTypeInt !32 1\n%a = OpConstant !1 -3\n%f = OpTypeFloat 32\n%b = OpConstant !3 1.5\nOpName !2 "x"',
      'names that clash or need changing': `OpName %a "x"\nOpName %b "x"\nOpName %c "x_0"\nOpName %d "x"\nOpName %e "6"
        OpName %g ""\nOpName %h "f(vf4;é"\nOpName %a "again"
        ${'abcdegh'
          .split('')
          .map((id) => `%${id} = OpTypeSampler`)
          .join('\n')}
        %i = OpTypeOpaque "a b"\n%j = OpTypePipe ReadOnly\n%k = OpTypeEvent\n%l = OpTypeUntypedPointerKHR Uniform
        %m = OpTypeInt 24 0\n%n = OpTypeRuntimeArray %m\n%o = OpTypeSampledImage %a`,
      'the names of built-ins': [...new Set(Object.values(enums.BuiltIn))]
        .map(
          (value) => `OpDecorate %v${value} BuiltIn ${grammarOfEnumerant('BuiltIn', value).name}\n%v${value} = OpLabel`,
        )
        .join('\n'),
    }),
  )('%s', (_, text) => expectAgreement(text));

  test.each(['spv1.0', 'spv1.6', 'vulkan1.1', 'vulkan1.1spv1.4', 'vulkan1.2', 'vulkan1.4', 'opencl2.2', 'opengl4.5'])(
    'the version for %s',
    (targetEnv) => expect(assemble(busyText, { targetEnv })[1]).toBe(spirvAs('OpNop', targetEnv)[1]),
  );
});

test('narrow literals are sign-extended if signed, and zero-extended if not', () => {
  const last = (type, literal) => assemble(constants(type, [literal])).at(-1);
  expect([last('Int 8 1', -2), last('Int 16 1', '0x8000')]).toEqual([0xfffffffe, 0xffff8000]);
  expect([last('Int 8 0', 254), last('Int 16 0', '0x8000'), last('Float 16', -2)]).toEqual([0xfe, 0x8000, 0xc000]);
});

test('the version is that of the comment, or 1.6', () => {
  expect(assemble('; SPIR-V\n; Version: 1.2\nOpNop')[1]).toBe(0x10200);
  expect(assemble('OpNop\n; Version: 1.2')[1]).toBe(0x10600);
});

test('a lone CR ends the lines of a text that has no LF', () => {
  expect(assemble(`; a comment\n${busyText}`.replaceAll('\n', '\r'))).toEqual(busyWords);
  expect(() => assemble('; a comment\rOpNop\r  OpNope')).toThrow('line 3, column 3');
});

test('CRLF, a byte order mark and tabs change nothing', () => {
  expect(assemble(`\ufeff${busyText.replaceAll('\n', '\r\n').replaceAll(' %', '\t%')}`)).toEqual(busyWords);
});

test('with raw ids, text gives the same words back', () => {
  expect(assemble(disassemble(busyWords, { rawIds: true }))).toEqual(busyWords);
});

test('a float among the parameters of a decoration, which spirv-dis leaves out', () => {
  const words = assemble('%1 = OpDecorationGroup\nOpDecorate %1 FPMaxErrorDecorationINTEL 2.5');
  expect(words.at(-1)).toBe(0x40200000);
  expect(disassemble(words)).toContain('OpDecorate %1 FPMaxErrorDecorationINTEL 2.5\n');
});
