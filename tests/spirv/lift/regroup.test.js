// Code as Slang and rust-gpu write it: matrices unpacked lane by lane, scalar sums, logical copies and physical pointers.

import { describe, expect, test } from 'vitest';
import { optimize } from '../../../src/spirv/optimize.ts';
import { lacksVulkan, runShaders } from '../fuzz/vulkan.js';
import { compiled, countOf } from '../passes/harness.js';
import { glslang, lacksTools, spirvDis, spirvVal } from '../tools.js';

const range = (count) => Array.from({ length: count }, (_, at) => at);
/** The matrix whose rows are the array's vectors. */
function unpacked(rows, columnCount, rowCount) {
  const lanes = range(columnCount).flatMap((column) => range(rowCount).map((row) => `${rows}[${row}][${column}]`));
  return `mat${columnCount}x${rowCount}(${lanes.join()})`;
}

/** A statement, and how often the optimized code has some instructions. */
const cases = [
  [`result = v * ${unpacked('a', 4, 4)};`, { OpMatrixTimesVector: 1, OpCompositeExtract: 0, OpTranspose: 0 }],
  [`result.xyz = ${unpacked('a', 3, 3)} * v.xyz;`, { OpVectorTimesMatrix: 1, OpTranspose: 0 }],
  [`result.xyz = ${unpacked('a', 4, 3)} * v;`, { OpVectorTimesMatrix: 1, OpTranspose: 0 }],
  [`result = ${unpacked('a', 4, 4)} * ${unpacked('b', 4, 4)} * v;`, { OpMatrixTimesMatrix: 1, OpTranspose: 0 }],
  [`matrix = ${unpacked('a', 4, 4)};`, { OpTranspose: 1 }],
  [`matrix = ${unpacked('a', 4, 4).replace('a[1][2]', 'a[1][3]')};`, { OpTranspose: 0 }],
  ['result = vec4(v.x * a[0].x + a[0].y * v.y + v.z * a[0].z + v.w * a[0].w);', { OpDot: 1, OpFMul: 0 }],
  ['result = vec4(v.x * a[0].x + v.y * a[0].y + v.z * a[0].w + v.w * a[0].z);', { OpDot: 0 }],
  ['result = vec4(v.x * a[0].x + v.y * a[0].y + v.z * a[0].z);', { OpDot: 0 }],
  ['result = v * a[0] - a[1] * v;', { OpFMul: 1 }],
  ['result = a[0] * v.x + a[1] * v.x;', { OpVectorTimesScalar: 1 }],
  ['result = a[0] * v.x - a[0] * v.y;', { OpVectorTimesScalar: 1 }],
  ['vec4 part = v * a[0]; result = part + v * a[1]; matrix[0] = part;', { OpFMul: 2 }],
  ['result = (v + 1) + (a[0] + 2);', { OpFAdd: 2 }],
  ['result = vec4(n.x * n.y - n.z * n.x);', { OpIMul: 1 }],
  ['result = vec4((n.x ^ 5) ^ (n.y ^ 6));', { OpBitwiseXor: 2 }],
  [
    'vec3 up = vec3(0, 3, 0); result = vec4(cross(normalize(up), up.yxz), length(up + 4 * vec3(1, 0, 0)));',
    { OpExtInst: 0 },
  ],
  ['vec4 copy[4] = a; result = copy[n.x & 3];', { OpCopyLogical: 0, 'OpVariable %\\w+ Function': 0 }],
];

describe.skipIf(lacksTools)('regrouping', () => {
  const build = (statement) =>
    glslang(
      `#version 460
      layout(binding = 0, std140) uniform Given { vec4 a[4], b[4], v; ivec4 n; };
      layout(binding = 1) buffer Results { vec4 result; mat4 matrix; };
      void main() { ${statement} }`,
      'comp',
      ['-Od', '--target-env', 'vulkan1.2'],
    );
  const modules = lacksTools ? [] : cases.map(([statement]) => build(statement));

  test.each(cases.map((row, at) => [...row, at]))('%s', (_, counts, at) => {
    const output = optimize(modules[at], ['-O']);
    expect(spirvVal(output, 'vulkan1.2')).toBe('');
    const text = spirvDis(output);
    for (const [name, count] of Object.entries(counts))
      expect([name, countOf(text, `${name}\\s`)]).toEqual([name, count]);
  });

  test.skipIf(lacksVulkan)('each computes on lavapipe what it did before', () => {
    // Small whole numbers, so that no order of operations rounds.
    const given = Float32Array.from(range(40), (at) => ((at * at * 7) % 23) - 11);
    new Int32Array(given.buffer).set([6, -5, 9, 2], 36);
    const buffers = [{ data: given, isUniform: true }, { data: new Float32Array(20) }];
    const run = (list) =>
      runShaders(list.map((module) => ({ module, buffers }))).map((it) => Array.from(it.buffers[1], (x) => x + 0));
    expect(run(modules.map((module) => optimize(module, ['-O'])))).toEqual(run(modules));
  });

  test('an invariant output keeps the order of its float operations', () => {
    const source = (qualifier) => `layout(location = 0) in vec4 a; layout(location = 1) in vec4 b;
      layout(location = 0) ${qualifier} out vec4 result;
      void main() { result = a * a + a * b; }`;
    expect(['', 'invariant'].map((it) => countOf(compiled(source(it), 'vert'), 'OpFMul'))).toEqual([1, 2]);
  });

  test.each([
    ['color.a = 1;', /OpAccessChain \S+ %color %uint_3\s+OpStore \S+ %float_1\s/],
    ['color.r = given.b;', /OpAccessChain \S+ %color %uint_0\s+OpStore/],
  ])('%s reads no output', (statement, written) => {
    const source = `layout(location = 0) in vec4 given; layout(location = 0) out vec4 color; void main() { ${statement} }`;
    const text = compiled(source, 'frag');
    expect(text).toMatch(written);
    expect(text).not.toMatch(/OpLoad \S+ %color/);
  });

  test('a physical pointer lives in a phi, and a choice between two members stays two accesses', () => {
    const text = compiled(
      `#extension GL_EXT_buffer_reference : require
      layout(buffer_reference) buffer Node;
      layout(buffer_reference) buffer Node { Node left; Node right; float key; };
      layout(push_constant) uniform Tree { Node root; };
      layout(location = 0) out float found;
      void main() {
        Node node = root;
        while (node.key != 0) { if (node.key < 0) node = node.left; else node = node.right; }
        found = node.left.key;
      }`,
      'frag',
    );
    expect(text).toMatch(/OpPhi %_ptr_PhysicalStorageBuffer/);
    expect(text).not.toMatch(/OpVariable .* Function/);
  });
});
