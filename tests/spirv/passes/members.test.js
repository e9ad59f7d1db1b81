import { expect, test } from 'vitest';
import { optimized, shader } from './harness.js';

const block = (storageClass, main) =>
  shader({
    annotations: `OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpMemberDecorate %block 1 Offset 4
      OpMemberDecorate %block 2 Offset 8`,
    globals: `%two = OpConstant %int 2
      %block = OpTypeStruct %int %uint %float
      %whole = OpTypePointer ${storageClass} %block
      %part = OpTypePointer ${storageClass} %float
      %variable = OpVariable %whole ${storageClass}`,
    main,
  });
const readLast = '%last = OpAccessChain %part %variable %two\n%value = OpLoad %float %last';

test('the member that is read keeps its offset under its new number', () => {
  const text = optimized(block('Uniform', readLast), '--eliminate-dead-members');
  expect(text).toContain('%block = OpTypeStruct %float\n');
  expect(text.match(/OpMemberDecorate.*/g)).toEqual(['OpMemberDecorate %block 0 Offset 8']);
  expect(text).toContain('OpAccessChain %part %variable %zero');
});

test('a storage buffer keeps every member', () =>
  expect(optimized(block('StorageBuffer', readLast), '--eliminate-dead-members')).toContain(
    'OpTypeStruct %int %uint %float',
  ));

test('values are built, changed and read without the dead member', () => {
  const module = shader({
    globals: '%triple = OpTypeStruct %int %int %int\n%constant = OpConstantComposite %triple %zero %one %one',
    main: `%built = OpCompositeConstruct %triple %one %zero %one
      %lost = OpCompositeInsert %triple %one %built 0
      %kept = OpCompositeInsert %triple %zero %lost 2
      %second = OpCompositeExtract %int %kept 1
      %third = OpCompositeExtract %int %constant 2`,
  });
  const text = optimized(module, '--eliminate-dead-members');
  for (const line of [
    'OpConstantComposite %triple %one %one',
    'OpCompositeConstruct %triple %zero %one',
    '%lost = OpCopyObject %triple %built',
    'OpCompositeInsert %triple %zero %lost 1',
    'OpCompositeExtract %int %kept 0',
    'OpCompositeExtract %int %constant 1',
  ])
    expect(text).toContain(`${line}\n`);
});

test('a struct that is copied to another type keeps every member', () => {
  const module = shader({
    env: 'spv1.4',
    globals: `%from = OpTypeStruct %int %int
      %to = OpTypeStruct %int %int
      %constant = OpConstantComposite %from %zero %one`,
    main: '%copy = OpCopyLogical %to %constant\n%value = OpCompositeExtract %int %copy 1',
  });
  expect(optimized(module, '--eliminate-dead-members')).toBe(optimized(module));
});

const inputArray = (stage, index) =>
  shader({
    entry: `OpEntryPoint ${stage} %main "main" %input
      ${stage === 'Fragment' ? 'OpExecutionMode %main OriginUpperLeft' : ''}`,
    globals: `%eight = OpConstant %uint 8
      %unknown = OpSpecConstant %int 0
      %array = OpTypeArray %float %eight
      %whole = OpTypePointer Input %array
      %part = OpTypePointer Input %float
      %input = OpVariable %whole Input`,
    main: `%element = OpAccessChain %part %input ${index}\n%value = OpLoad %float %element`,
  });

test("a vertex shader's input array ends at the last element read", () =>
  expect(optimized(inputArray('Vertex', '%one'), '--eliminate-dead-input-components')).toContain(
    '%input = OpVariable %_ptr_Input__arr_float_uint_2 Input',
  ));

test.each([
  ['Vertex', '%unknown', []],
  ['Fragment', '%one', []],
  ['Vertex', '%one', ['--preserve-interface']],
])('an input of a %s shader at %s stays whole %s', (stage, index, flags) =>
  expect(optimized(inputArray(stage, index), '--eliminate-dead-input-components', ...flags)).toContain(
    '%input = OpVariable %whole Input',
  ),
);
