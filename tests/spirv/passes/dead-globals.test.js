import { describe, expect, test } from 'vitest';
import { debugGlobal, debugHead, optimized, procedure, shader, survivors } from './harness.js';

const aggressive = '--eliminate-dead-code-aggressive';

describe('a fragment shader with one unused thing of each kind', () => {
  const fragment = (env, others) =>
    shader({
      env,
      entry: `OpEntryPoint Fragment %main "main" %read %unread %written %unwritten %perSample ${others}
        OpExecutionMode %main OriginUpperLeft`,
      head: 'OpCapability SampleRateShading',
      annotations: `OpDecorate %bound DescriptorSet 0
        OpDecorate %bound Binding 0
        OpDecorate %special SpecId 3
        OpDecorate %perSample Sample`,
      globals: `%input = OpTypePointer Input %float
        %output = OpTypePointer Output %float
        %sampler = OpTypeSampler
        %resource = OpTypePointer UniformConstant %sampler
        %read = OpVariable %input Input
        %unread = OpVariable %input Input
        %perSample = OpVariable %input Input
        %written = OpVariable %output Output
        %unwritten = OpVariable %output Output
        %bound = OpVariable %resource UniformConstant
        %special = OpSpecConstant %int 7
        %pair = OpTypeVector %int 2
        %ones = OpConstantComposite %pair %one %one`,
      main: '%value = OpLoad %float %read\nOpStore %written %value',
      functions: procedure('uncalled', '%call = OpFunctionCall %void %helper') + procedure('helper', ''),
    });
  const all = 'read unread perSample written unwritten bound special sampler one ones uncalled helper';
  const without = (names) =>
    all
      .split(' ')
      .filter((name) => !names.split(' ').includes(name))
      .join(' ');

  test.each([
    [['--eliminate-dead-functions'], without('uncalled helper')],
    [['--eliminate-dead-const'], without('special one ones')],
    [['--eliminate-dead-const', '--preserve-spec-constants'], without('one ones')],
    [['--eliminate-dead-variables'], without('bound')],
    [['--eliminate-dead-variables', '--preserve-bindings'], all],
    [[aggressive], 'read perSample written unwritten'],
    [['-O'], 'read perSample written unwritten'],
    [[aggressive, '--preserve-interface'], 'read unread perSample written unwritten'],
    [['--preserve-bindings', '-Os'], 'read perSample written unwritten bound sampler'],
    [['-O', '--preserve-spec-constants'], 'read perSample written unwritten special'],
  ])('%s leaves %s', (flags, left) => expect(survivors(optimized(fragment('spv1.3', ''), ...flags), all)).toBe(left));

  test('from 1.4 on, a resource leaves the interface when it leaves the module', () => {
    const module = fragment('spv1.4', '%bound');
    expect(optimized(module, aggressive)).toContain('"main" %read %written %unwritten %perSample\n');
    expect(optimized(module, aggressive, '--preserve-bindings')).toContain('%perSample %bound\n');
  });

  test('--remove-unused-interface-variables edits only the list', () => {
    const text = optimized(fragment('spv1.4', '%bound'), '--remove-unused-interface-variables');
    expect(text).toContain('"main" %read %written %perSample\n');
    expect(survivors(text, all)).toBe(all);
  });
});

test('an exported function and the workgroup size need no user', () => {
  const module = shader({
    head: 'OpCapability Linkage',
    annotations: 'OpDecorate %exported LinkageAttributes "f" Export\nOpDecorate %size BuiltIn WorkgroupSize',
    globals: '%triple = OpTypeVector %int 3\n%size = OpConstantComposite %triple %one %one %one',
    functions: procedure('exported', '') + procedure('hidden', ''),
  });
  expect(survivors(optimized(module, aggressive), 'exported hidden size')).toBe('exported size');
});

test('a group loses its dead targets, and goes with the last', () => {
  const text = optimized(
    shader({
      annotations: `OpDecorate %shared RelaxedPrecision
        OpDecorate %lonely Restrict
        %shared = OpDecorationGroup
        %lonely = OpDecorationGroup
        OpGroupDecorate %shared %dead %live
        OpGroupDecorate %lonely %dead`,
      globals: `%pointer = OpTypePointer Workgroup %int
        %live = OpVariable %pointer Workgroup
        %dead = OpVariable %pointer Workgroup`,
      main: '%value = OpLoad %int %live',
    }),
    '--eliminate-dead-variables',
  );
  expect(text).toContain('OpGroupDecorate %shared %live\n');
  expect(text).not.toMatch(/lonely|Restrict/);
});

test('a decoration keeps the constant that it names, but not a counter', () => {
  const module = shader({
    env: 'spv1.4',
    entry: 'OpEntryPoint GLCompute %main "main" %buffer\nOpExecutionModeId %main LocalSizeId %one %one %one',
    annotations: 'OpDecorateId %value UniformId %subgroup\nOpDecorateId %buffer CounterBuffer %counter',
    globals: `%subgroup = OpConstant %uint 3
      %pointer = OpTypePointer Workgroup %int
      %buffer = OpVariable %pointer Workgroup
      %counter = OpVariable %pointer Workgroup`,
    main: '%value = OpLoad %int %buffer',
  });
  const text = optimized(module, '--eliminate-dead-const', '--eliminate-dead-variables');
  expect(survivors(text, 'zero one subgroup buffer counter')).toBe('one subgroup buffer');
});

test('a dead cycle of types goes with its forward pointer', () => {
  const module = shader({
    env: 'spv1.5',
    head: 'OpCapability PhysicalStorageBufferAddresses',
    annotations: 'OpMemberDecorate %node 0 Offset 0',
    globals: `OpTypeForwardPointer %link PhysicalStorageBuffer
      %node = OpTypeStruct %link
      %link = OpTypePointer PhysicalStorageBuffer %node`,
  });
  expect(optimized(module, aggressive)).not.toMatch(/Forward|node|link/);
});

test('debug information does not keep a variable, and says that it is gone', () => {
  const module = shader({
    head: debugHead,
    strings: '%text = OpString "a"',
    globals: `%pointer = OpTypePointer Private %int\n%described = OpVariable %pointer Private\n${debugGlobal}`,
  });
  const text = optimized(module, aggressive);
  const [, none] = /(%\w+) = OpExtInst %void %debug DebugInfoNone/.exec(text);
  expect(text).toContain(`DebugGlobalVariable %text %basic %source %u0 %u0 %unit %text ${none} %u4`);
  expect(text).not.toContain('described');
});

test('stores go when nothing reads the variable', () => {
  const module = shader({
    globals: `%pair = OpTypeVector %int 2
      %whole = OpTypePointer Workgroup %pair
      %part = OpTypePointer Workgroup %int
      %unread = OpVariable %whole Workgroup
      %counted = OpVariable %part Workgroup`,
    main: `%lane = OpAccessChain %part %unread %one
      OpStore %lane %one
      OpStore %counted %one
      %old = OpAtomicIIncrement %int %counted %one %zero`,
  });
  const text = optimized(module, aggressive);
  expect(text.match(/OpStore.*/g)).toEqual(['OpStore %counted %one']);
  expect(survivors(text, 'unread counted')).toBe('counted');
});
