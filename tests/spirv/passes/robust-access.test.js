import { describe, expect, test } from 'vitest';
import { disassemble } from '../../../src/spirv/format/disassemble.ts';
import { optimize } from '../../../src/spirv/optimize.ts';
import { lacksVulkan, runShaders } from '../fuzz/vulkan.js';
import { glslang, lacksTools, spirvVal } from '../tools.js';
import { optimized, shader } from './harness.js';

const flag = '--graphics-robust-access';

function robust(source, stage = 'comp') {
  const words = optimize(glslang(source, stage, ['--target-env', 'vulkan1.1']), [flag]);
  expect(spirvVal(words, 'vulkan1.1')).toBe('');
  return words;
}

test.skipIf(lacksTools || lacksVulkan)('on lavapipe, each index reads the nearest element', { timeout: 60_000 }, () => {
  const indexes = [-(2 ** 31), -1, 0, 1, 2, 3, 4, 5, 6, 1000, 2 ** 31 - 1];
  const reads = [
    ['vector[i]', 4],
    ['(vector + 0)[uint(i)]', 4],
    ['int(matrix[i][0])', 3],
    ['array[int16_t(clamp(i, -9, 9))]', 6],
    ['array[int64_t(i)]', 6],
    ['sized[i]', 5],
    ['sized[int64_t(i)]', 5],
    ['tail[i]', 3],
    ['tail[int16_t(clamp(i, -9, 9))]', 3],
  ];
  const module = robust(`#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_shader_64bit_indexing : require
    layout(constant_id = 0) const int size = 5;
    layout(binding = 0) buffer Results { int results[]; };
    layout(binding = 1) buffer Indexes { int indexes[]; };
    layout(binding = 2) buffer Data { ivec4 vector; int array[6]; int tail[]; };
    shared int sized[size];
    void main() {
      for (int k = 0; k < size; k++) sized[k] = k;
      mat3x2 matrix = mat3x2(0, 0, 1, 1, 2, 2);
      int i = indexes[gl_WorkGroupID.x];
      uint at = gl_WorkGroupID.x * ${reads.length};
      ${reads.map(([read]) => `results[at++] = ${read};`).join('\n')}
    }`);
  const data = [
    new Int32Array(indexes.length * reads.length),
    Int32Array.from(indexes),
    Int32Array.of(0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 0, 1, 2),
  ];
  const [result] = runShaders([{ module, groups: [indexes.length, 1, 1], buffers: data.map((it) => ({ data: it })) }]);
  expect([...result.buffers[0]]).toEqual(
    indexes.flatMap((index) => reads.map(([, count]) => Math.min(Math.max(index, 0), count - 1))),
  );
});

describe.skipIf(lacksTools)('a texel pointer', () => {
  test.each([
    ['uimage1D', 'i', /OpImageQuerySize %int/],
    ['uimageBuffer', 'i', /OpImageQuerySize %int/],
    ['uimage2DArray', 'ivec3(i)', /OpImageQuerySize %v3int/],
    ['uimageCube', 'ivec3(i)', /(%\d+) = OpImageQuerySize %v2int.*\n.*OpCompositeConstruct %v3int \1 %int_6/],
    ['uimageCubeArray', 'ivec3(i)', /%int_1 %int_1 %int_6[^]*OpImageQuerySize %v3int.*\n.*OpIMul/],
    ['uimage2DMS', 'ivec2(i), i', /OpImageQuerySamples[^]*(%\d+) = .*SClamp.*\n.*OpImageTexelPointer.* \1\n/],
  ])('into %s is clamped to its size', (type, coordinate, query) => {
    const text = disassemble(
      robust(`#version 450
        layout(binding = 0, r32ui) uniform ${type} image;
        layout(push_constant) uniform Constants { int i; };
        void main() { imageAtomicAdd(image, ${coordinate}, 1u); }`),
    );
    expect(text).toMatch(query);
    expect(text).toMatch(/(%\d+) = .*SClamp[^]*OpImageTexelPointer \S+ %image \1 /);
  });
});

const indexing = (main, head = '') =>
  shader({
    head,
    annotations: `OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %tail ArrayStride 4`,
    globals: `%minusOne = OpConstant %int -1
      %nine = OpConstant %uint 9
      %three = OpConstant %uint 3
      %index = OpSpecConstant %int 0
      %pair = OpTypeVector %int 2
      %ones = OpConstantComposite %pair %one %one
      %tail = OpTypeRuntimeArray %int
      %block = OpTypeStruct %tail
      %blocks = OpTypeArray %block %three
      %toBlocks = OpTypePointer StorageBuffer %blocks
      %toTail = OpTypePointer StorageBuffer %tail
      %toInt = OpTypePointer StorageBuffer %int
      %buffers = OpVariable %toBlocks StorageBuffer`,
    main,
  });

test('a constant index is replaced by a constant', () => {
  const text = optimized(
    indexing(
      '%low = OpAccessChain %toTail %buffers %minusOne %zero\n%high = OpAccessChain %toTail %buffers %nine %zero',
    ),
    flag,
  );
  expect(text).toContain('%buffers %zero %zero\n%high = OpAccessChain %toTail %buffers %uint_2 %zero\n');
});

test('a dynamic insertion is clamped', () =>
  expect(optimized(indexing('%changed = OpVectorInsertDynamic %pair %ones %zero %index'), flag)).toMatch(
    /(%\d+) = .* SClamp %index %zero %one\n%changed = OpVectorInsertDynamic %pair %ones %zero \1\n/,
  ));

test('the length of a runtime array comes from the clamped block, across chains and copies', () => {
  const module = indexing(`%array = OpAccessChain %toTail %buffers %index %zero
    %copy = OpCopyObject %toTail %array
    %element = OpAccessChain %toInt %copy %index`);
  expect(optimized(module, flag)).toMatch(
    /(%\d+) = .* SClamp %index %zero %int_2\n[^]*(%\d+) = OpAccessChain \S+ %buffers \1\n.*OpArrayLength %uint \2 0/,
  );
});

test.each(['VariablePointers', 'VariablePointersStorageBuffer'])('%s is refused', (name) =>
  expect(() => optimized(indexing('', `OpCapability ${name}`), flag)).toThrow(`the ${name} capability`),
);
