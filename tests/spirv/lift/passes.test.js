// What the passes on functions may and may not do to a module.

import { describe, expect, test } from 'vitest';
import { compiled, countOf, optimized, procedure, shader } from '../passes/harness.js';
import { lacksVulkan, runShaders } from '../fuzz/vulkan.js';
import { optimize } from '../../../src/spirv/optimize.ts';
import { glslang, lacksTools } from '../tools.js';

/** `body` turns `%in`, which is unknown, into `%result`. */
function computing(type, body, { globals = '', ...rest } = {}) {
  return shader({
    entry: 'OpEntryPoint Vertex %main "main" %cell',
    ...rest,
    globals: `${globals}
      %pointer = OpTypePointer Output %${type}
      %cell = OpVariable %pointer Output`,
    main: `%in = OpLoad %${type} %cell\n${body}\nOpStore %cell %result`,
  });
}

describe('floats', () => {
  const globals = '%f0 = OpConstant %float 0\n%f2 = OpConstant %float 2\n%f3 = OpConstant %float 3';
  const chain = '%half = OpFMul %float %in %f2\n%result = OpFMul %float %half %f3';

  test('constants merge in a shader', () => {
    const text = optimized(computing('float', chain, { globals }), '-O');
    expect(text).toContain('%result = OpFMul %float %in %float_6');
  });

  test.each([
    ['NoContraction on the inner product', { annotations: 'OpDecorate %half NoContraction' }],
    ['NoContraction on the outer product', { annotations: 'OpDecorate %result NoContraction' }],
    ['float controls', { head: 'OpCapability DenormPreserve', env: 'spv1.4' }],
  ])('they do not with %s', (_, parts) => {
    const text = optimized(computing('float', chain, { globals, ...parts }), '-O');
    expect(countOf(text, 'OpFMul')).toBe(2);
    expect(text).toContain(parts.annotations ?? 'DenormPreserve');
  });

  test('a test for NaN stays, and a select does not become a minimum', () => {
    const body = `%isNan = OpFUnordNotEqual %bool %in %in
      %number = OpSelect %float %isNan %f0 %in
      %isLess = OpFOrdLessThan %bool %number %f2
      %result = OpSelect %float %isLess %number %f2`;
    expect(countOf(optimized(computing('float', body, { globals }), '-O'), 'OpSelect')).toBe(2);
  });

  test('a NaN keeps its payload', () => {
    const body = '%result = OpCopyObject %float %nan';
    const text = optimized(computing('float', body, { globals: '%nan = OpConstant %float 0x1.800246p+128' }), '-O');
    expect(text).toContain('%nan = OpConstant %float 0x1.800246p+128');
    expect(text).toContain('OpStore %cell %nan');
  });

  test('a relaxed result does not stand for a precise one', () => {
    const body = '%low = OpFMul %float %in %in\n%high = OpFMul %float %in %in\n%result = OpFAdd %float %low %high';
    const annotations = 'OpDecorate %low RelaxedPrecision\nOpDecorate %result RelaxedPrecision';
    const text = optimized(computing('float', body, { annotations }), '-O');
    expect(countOf(text, 'OpFMul')).toBe(1);
    expect(text.match(/%\w+ RelaxedPrecision/g)).toEqual(['%result RelaxedPrecision']);
  });
});

describe('constants', () => {
  const head = '%glsl = OpExtInstImport "GLSL.std.450"';
  test.each([
    ['int', 'OpSMod', -7, 3, 2],
    ['int', 'OpSMod', 7, -3, -2],
    ['int', 'OpSRem', -7, 3, -1],
    ['int', 'OpShiftRightLogical', -1, 28, 15],
    ['int', 'OpShiftRightArithmetic', -16, 2, -4],
    ['int', 'UMin', -1, 5, 5],
    ['float', 'OpFMod', -7, 4, 1],
    ['float', 'OpFRem', -7, 4, -3],
    ['float', 'Pow', 2, 10, 1024],
    ['float', 'Step', 2, 1, 0],
    ['float', 'Step', 2, 2, 1],
  ])('%s %s of %d and %d is %d', (type, name, a, b, expected) => {
    const start = name.startsWith('Op') ? `${name} %${type}` : `OpExtInst %${type} %glsl ${name}`;
    const globals = `%a = OpConstant %${type} ${a}\n%b = OpConstant %${type} ${b}`;
    const text = optimized(computing(type, `%result = ${start} %a %b`, { head, globals }), '-O');
    expect(text).toContain(`${text.match(/OpStore %cell (%\w+)/)[1]} = OpConstant %${type} ${expected}\n`);
  });

  test('a specialization constant stays symbolic', () => {
    const globals = '%size = OpSpecConstant %int 0';
    const module = computing('int', '%result = OpIMul %int %in %size', {
      globals,
      annotations: 'OpDecorate %size SpecId 0',
    });
    expect(optimized(module, '-O')).toContain('OpIMul %int %in %size');
    expect(optimized(module, '--freeze-spec-const', '-O')).not.toContain('OpIMul');
  });

  test('--strength-reduction shifts by the powers of two alone', () => {
    const globals = '%eight = OpConstant %int 8\n%six = OpConstant %int 6';
    const body = '%x = OpIMul %int %eight %in\n%result = OpIMul %int %x %six';
    const text = optimized(computing('int', body, { globals }), '--strength-reduction');
    expect(text).toMatch(/(%\w+) = OpShiftLeftLogical %int %in %int_3\n%result = OpIMul %int \1 %six/);
  });
});

test('a function that asks not to be inlined is not', () => {
  const helper = procedure('helper', 'OpControlBarrier %two %two %zero').replace('None', 'DontInline');
  const module = shader({
    globals: '%two = OpConstant %int 2',
    main: '%call = OpFunctionCall %void %helper',
    functions: helper,
  });
  expect(optimized(module, '-O')).toContain('OpFunctionCall %void %helper');
});

test.each(['--scalar-replacement=x', '--loop-unroll-partial', '--loop-unroll-partial=0', '--reduce-load-size=-1'])(
  '%s is refused',
  (flag) => expect(() => optimize(shader({}).words, [flag])).toThrow(`${flag.split('=')[0]} needs`),
);

describe.skipIf(lacksTools)('memory and effects', () => {
  const twice = (qualifier, between = '') =>
    compiled(
      `layout(binding = 0) ${qualifier} buffer In { int x; };
       layout(binding = 1) buffer Out { int y; };
       void main() { int a = x; ${between} y = a * x; }`,
      'comp',
    );

  test.each([
    ['', '', 1],
    ['coherent', '', 2],
    ['volatile', '', 2],
    ['', 'memoryBarrier();', 2],
    ['', 'atomicAdd(y, 1);', 2],
    ['', 'y = 3; a += y;', 2],
    ['readonly', 'atomicAdd(y, 1);', 1],
  ])('a buffer that is "%s", with "%s" between two loads, has %d', (qualifier, between, loads) =>
    expect(countOf(twice(qualifier, between), 'OpLoad')).toBe(loads),
  );

  test('a store before a vertex is emitted stays', () => {
    const source = `layout(points) in; layout(points, max_vertices = 2) out;
      void main() { gl_Position = vec4(1); EmitVertex(); gl_Position = vec4(2); EmitVertex(); }`;
    expect(countOf(compiled(source, 'geom'), 'OpStore')).toBe(2);
  });

  test('a payload is written before a ray is traced, and read again after', () => {
    const source = `#extension GL_EXT_ray_tracing : require
      layout(binding = 0) uniform accelerationStructureEXT scene;
      layout(binding = 1) buffer Out { float y; };
      layout(location = 0) rayPayloadEXT float payload;
      void main() {
        payload = 1;
        traceRayEXT(scene, 0, 0xff, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);
        y = payload;
      }`;
    expect(compiled(source, 'rgen')).toMatch(/OpStore %payload[^]*OpTraceRayKHR[^]*OpLoad %float %payload/);
  });

  test('derivatives, sampling and subgroup operations stay in their branches', () => {
    const source = `#extension GL_KHR_shader_subgroup_arithmetic : require
      layout(binding = 0) uniform sampler2D image;
      layout(location = 0) in vec2 at;
      layout(location = 0) out float y;
      void main() {
        float v = subgroupAdd(at.x);
        if (at.x > 1) v += dFdx(at.y);
        if (at.x > 2) v += texture(image, at).x;
        if (at.x > 3) v += subgroupAdd(at.x);
        y = v;
      }`;
    const text = compiled(source, 'frag');
    expect([countOf(text, 'OpBranchConditional'), countOf(text, 'OpGroupNonUniformFAdd')]).toEqual([3, 2]);
  });

  test('each inlined copy keeps NonUniform and NoContraction, and each block makes its own sampled image', () => {
    const source = `#extension GL_EXT_nonuniform_qualifier : require
      layout(binding = 0) uniform texture2D images[];
      layout(binding = 1) uniform sampler point;
      layout(location = 0) flat in ivec2 which;
      layout(location = 0) out vec4 y;
      vec4 fetch(int at, float u) {
        precise float v = u * u;
        return textureLod(nonuniformEXT(sampler2D(images[nonuniformEXT(at)], point)), vec2(v), 0);
      }
      void main() { vec4 v = fetch(which.x, which.y); if (v.x > 0) v = fetch(which.x, v.y); y = v; }`;
    const text = compiled(source, 'frag');
    const idsOf = (pattern) => [...text.matchAll(pattern)].map(([, id]) => id);
    const sampled = idsOf(/OpImageSampleExplicitLod %\w+ (%\w+)/g);
    expect(sampled).toHaveLength(2);
    expect(idsOf(/(%\w+) NonUniform/g)).toEqual(expect.arrayContaining(sampled));
    expect(idsOf(/(%\w+) NoContraction/g)).toEqual(idsOf(/(%\w+) = OpFMul/g));
  });

  test('stores to every lane become one, but not across an emitted vertex', () => {
    const head = 'layout(points) in; layout(points, max_vertices = 2) out; layout(location = 0) in vec3 p[];';
    const stores = (between) =>
      countOf(
        compiled(`${head} void main() { gl_Position.xyz = p[0]; ${between} gl_Position.w = 1; EmitVertex(); }`, 'geom'),
        'OpStore',
      );
    expect([stores(''), stores('EmitVertex();')]).toEqual([1, 2]);
  });
});

describe.skipIf(lacksTools || lacksVulkan)('on lavapipe', () => {
  const source = `#version 450
    layout(binding = 0) buffer Data { uint v[16]; };
    uint calls = 0u;
    uint count() { calls += 1u; return calls; }
    uint fresh(uint by) { uint sum = 5u; sum += by; return sum; }
    void main() {
      v[4] = -(v[0] / 4u);
      v[5] = (-v[1]) / 2u;
      v[6] = uint((int(v[2]) / 64) * 64);
      for (uint i = 0u; i < v[0]; i++) v[7] += v[7] + 1u;
      for (uint i = 0u; i < v[1]; i++) v[8 + i] = fresh(i);
      count();
      v[10] = count();
      v[11] = uint(int(v[3]) % 3) + uint(float(v[3]) > 0.0);
    }`;
  const expected = [4, 2, 65, 7, 0xffffffff, 0x7fffffff, 64, 15, 5, 6, 2, 2, 0, 0, 0, 0];
  const lists = [
    ['-O'],
    ['-Os'],
    ['--private-to-local', '--ssa-rewrite', '--simplify-instructions'],
    ['--ssa-rewrite', '--loop-invariant-code-motion', '--inline-entry-points-exhaustive', '--ssa-rewrite', '--ccp'],
  ];

  test('the cases that have broken spirv-opt give what the source says', () => {
    const data = Uint32Array.from(expected, (word, at) => (at < 4 ? word : 0));
    const module = glslang(source);
    const results = runShaders(lists.map((flags) => ({ module: optimize(module, flags), buffers: [{ data }] })));
    expect(results.map(({ buffers, error }) => error ?? [...buffers[0]])).toEqual(lists.map(() => expected));
  });
});

test("an inlined function's initialized local starts afresh in each iteration", () => {
  const text = optimized(
    shader({
      globals: `%local = OpTypePointer Function %int
        %shared = OpTypePointer Workgroup %int
        %cell = OpVariable %shared Workgroup`,
      main: `OpBranch %head
        %head = OpLabel
        %call = OpFunctionCall %void %helper
        %seen = OpLoad %int %cell
        %again = OpIEqual %bool %seen %zero
        OpLoopMerge %end %head None
        OpBranchConditional %again %head %end
        %end = OpLabel`,
      functions: procedure(
        'helper',
        `%v = OpVariable %local Function %one
         %old = OpLoad %int %v
         OpStore %cell %old
         OpStore %v %zero`,
      ),
    }),
    '-O',
  );
  expect(text).toContain('OpStore %cell %one');
});
