import { describe, expect, test } from 'vitest';
import { optimize } from '../../../src/spirv/optimize.ts';
import { lacksTools, spirvOpt } from '../tools.js';
import { countOf, debugGlobal, debugHead, optimized, procedure, shader, survivors } from './harness.js';

test('--unify-const merges through composites, and leaves what can differ', () => {
  const module = shader({
    annotations: 'OpDecorate %marked RelaxedPrecision',
    globals: `%again = OpConstant %int 1
      %marked = OpConstant %int 1
      %unsigned = OpConstant %uint 1
      %special = OpSpecConstant %int 1
      %otherSpecial = OpSpecConstant %int 1
      %pair = OpTypeVector %int 2
      %first = OpConstantComposite %pair %one %one
      %second = OpConstantComposite %pair %again %one`,
    main: '%sum = OpIAdd %pair %first %second',
  });
  const text = optimized(module, '--unify-const');
  expect(survivors(text, 'again marked unsigned special otherSpecial second')).toBe(
    'marked unsigned special otherSpecial',
  );
  expect(text).toContain('OpIAdd %pair %first %first');
});

test('--remove-duplicates merges types whose decorations agree', () => {
  const module = shader({
    env: 'spv1.4',
    head: 'OpCapability Shader\n%set = OpExtInstImport "GLSL.std.450"\n%sameSet = OpExtInstImport "GLSL.std.450"',
    annotations: 'OpMemberDecorate %marked 0 RelaxedPrecision\nOpDecorate %size RelaxedPrecision\n'.repeat(2),
    globals: `%plain = OpTypeStruct %int
      %same = OpTypeStruct %int
      %marked = OpTypeStruct %int
      %takesPlain = OpTypeFunction %void %plain
      %takesSame = OpTypeFunction %void %same
      %constant = OpConstantComposite %same %one`,
    main: '%copy = OpCopyLogical %plain %constant\n%size = OpExtInst %int %sameSet SAbs %one',
  });
  const text = optimized(module, '--remove-duplicates');
  expect(survivors(text, 'set sameSet plain same marked takesPlain takesSame')).toBe('set plain marked takesPlain');
  expect([countOf(text, 'OpCapability'), countOf(text, 'RelaxedPrecision')]).toEqual([1, 2]);
  expect(text).toContain('OpCopyObject %plain %constant');
});

describe('stripping', () => {
  const module = shader({
    head: `OpExtension "SPV_GOOGLE_hlsl_functionality1"
      ${debugHead}
      %printf = OpExtInstImport "NonSemantic.DebugPrintf"`,
    strings: '%text = OpString "a"\n%format = OpString "b"\nOpSource GLSL 450 %text',
    annotations: 'OpDecorateString %described UserSemantic "COLOR"',
    globals: `%pointer = OpTypePointer Private %int\n%described = OpVariable %pointer Private\n${debugGlobal}`,
    main: 'OpLine %text 1 1\n%print = OpExtInst %void %printf 1 %format',
  });

  test('--strip-debug keeps what printf needs, and reflection', () => {
    const text = optimized(module, '--strip-debug');
    expect(text).not.toMatch(/OpName|OpLine|OpSource|DebugInfo|"a"/);
    expect(text).toMatch(/non_semantic_info.*DebugPrintf.*OpString "b".*UserSemantic/s);
  });

  test.each(['--strip-nonsemantic', '--strip-reflect'])('%s keeps names and lines', (flag) => {
    const text = optimized(module, flag);
    expect(text).not.toMatch(/OpExt|UserSemantic/);
    expect(text).toMatch(/OpSource.*OpName.*OpLine/s);
  });

  test.skipIf(lacksTools)('--compact-ids numbers as spirv-opt does', () => {
    const sparse = optimize(module.words, ['--strip-nonsemantic']);
    expect(optimize(sparse, ['--compact-ids'])).toEqual(spirvOpt(sparse, ['--compact-ids']));
  });
});

describe('--trim-capabilities', () => {
  const declaring = (names) =>
    names
      .split(' ')
      .map((name) => `OpCapability ${name}\n`)
      .join('');
  const left = (parts) => optimized(shader(parts), '--trim-capabilities').match(/(?<=OpCapability |OpExtension ).*/g);

  test('keeps those that types and instructions need', () =>
    expect(
      left({
        head: declaring('Int64 Int16 Float64 Int64Atomics GroupNonUniformVote GroupNonUniformBallot'),
        globals: '%long = OpTypeInt 64 1\n%subgroup = OpConstant %uint 3\n%true = OpConstantTrue %bool',
        main: '%vote = OpGroupNonUniformAll %bool %subgroup %true',
      }),
    ).toEqual(['Shader', 'Int64', 'GroupNonUniformVote']));

  test('declares one that only a removed one implied', () =>
    expect(left({ head: declaring('Int64Atomics'), globals: '%long = OpTypeInt 64 1' })).toEqual(['Shader', 'Int64']));

  test('removes an extension with its last capability', () =>
    expect(left({ head: `${declaring('ShaderClockKHR')}OpExtension "SPV_KHR_shader_clock"` })).toEqual(['Shader']));

  test('keeps 16-bit storage where such numbers are stored', () =>
    expect(
      left({
        head: declaring('Float16 StorageInputOutput16 StoragePushConstant16'),
        globals: '%half = OpTypeFloat 16\n%pair = OpTypeVector %half 2\n%input = OpTypePointer Input %pair',
      }),
    ).toEqual(['Shader', 'Float16', 'StorageInputOutput16']));

  test('leaves a module that is to be linked', () =>
    expect(left({ head: declaring('Linkage Int64') })).toEqual(['Shader', 'Linkage', 'Int64']));
});

test('--wrap-opkill wraps only what a continue construct reaches', () => {
  const killing = (name) => procedure(name, '').replace('OpReturn', `%${name}Sum = OpIAdd %int %one %one\nOpKill`);
  const module = shader({
    entry: 'OpEntryPoint Fragment %main "main"\nOpExecutionMode %main OriginUpperLeft',
    globals: '%maybe = OpSpecConstantTrue %bool',
    main: `OpBranch %header
      %header = OpLabel
      OpLoopMerge %exit %next None
      OpBranchConditional %maybe %next %exit
      %next = OpLabel
      %first = OpFunctionCall %void %middle
      OpBranch %header
      %exit = OpLabel
      %second = OpFunctionCall %void %outside`,
    functions: procedure('middle', '%third = OpFunctionCall %void %inside') + killing('inside') + killing('outside'),
  });
  const text = optimized(module, '--wrap-opkill', '--wrap-opkill');
  expect(text).toMatch(/%insideSum = .*\n.*OpFunctionCall %void (%\d+)\nOpReturn\n[^]*\n\1 = .*\n.*OpLabel\nOpKill/);
  expect(text).toMatch(/%outsideSum = .*\nOpKill/);
  expect(countOf(text, 'OpFunctionEnd')).toBe(5);
});
