// Rules of the specification that drivers rely on and spirv-val does not check.

import { describe, expect, test } from 'vitest';
import { compiled, countOf, optimized, procedure, shader } from '../passes/harness.js';
import { lacksTools } from '../tools.js';

const blocksOf = (text) => text.split(/%\w+ = OpLabel/).slice(1);
const isRelaxed = (text, id) => text.includes(`OpDecorate ${id} RelaxedPrecision`);

describe.skipIf(lacksTools)('images', () => {
  const head = `#extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) uniform sampler2D both;
    layout(binding = 1) uniform texture2D images[];
    layout(binding = 2) uniform sampler filtering;
    layout(location = 0) flat in int n;
    layout(location = 0) out vec4 color;`;

  test.each(['-O', '--redundancy-elimination', '--loop-invariant-code-motion'])(
    'after %s a block uses only those that it makes',
    (flag) => {
      const text = compiled(
        `${head}
        vec4 read(sampler2D from) {
          return texture(from, color.xy) + texelFetch(from, ivec2(n), 0);
        }
        void main() {
          color = read(both) + texture(nonuniformEXT(sampler2D(images[n], filtering)), vec2(0));
          for (int at = 0; at < n; at++)
            color = read(both) + texture(both, color.zw) + texture(nonuniformEXT(sampler2D(images[n], filtering)), color.xy);
        }`,
        'frag',
        [flag],
      );
      const types = [...text.matchAll(/(%\w+) = OpType(Image|Sampler|SampledImage)\b/g)].map(([, id]) => id);
      const images = [...text.matchAll(new RegExp(`(%\\w+) = Op\\w+ (${types.join('|')}) `, 'g'))].map(([, id]) => id);
      expect(images.length).toBeGreaterThan(8);
      for (const id of images)
        expect(blocksOf(text).filter((block) => block.split(/\s+/).includes(id))).toHaveLength(1);
    },
  );

  test('a block loads one once', () => {
    const source = `${head}\nvoid main() { color = texture(both, texture(both, vec2(0)).xy); }`;
    expect(countOf(compiled(source, 'frag'), 'OpLoad')).toBe(1);
  });
});

test.skipIf(lacksTools)('a descriptor that a loop makes uniform is read inside that loop', () => {
  const text = compiled(
    `#extension GL_KHR_shader_subgroup_ballot : require
    layout(binding = 0) readonly buffer Item { vec4 value; } items[8];
    layout(location = 0) flat in int n;
    layout(location = 0) out vec4 color;
    void main() {
      for (;;) {
        int first = subgroupBroadcastFirst(n);
        if (first == n) { color = items[first].value; break; }
      }
    }`,
    'frag',
  );
  const [, merge] = text.match(/OpLoopMerge (%\w+)/);
  expect(text.slice(0, text.indexOf(`${merge} = OpLabel`))).toContain('OpLoad %v4float');
});

test.skipIf(lacksTools)('a descriptor that is uniform in each arm is accessed in each arm', () => {
  const text = compiled(
    `layout(binding = 0) buffer Item { vec4 value; } items[2];
    layout(location = 0) flat in int n;
    void main() {
      if (n == 0) items[n].value = sin(items[n].value);
      else items[n].value = cos(items[n].value);
    }`,
    'frag',
  );
  expect(blocksOf(text).filter((block) => /OpLoad %v4float.*OpStore/s.test(block))).toHaveLength(2);
});

describe.skipIf(lacksTools)('low precision', () => {
  /** The text, and the value of the output `high`. */
  function outputOf(body) {
    const text = compiled(
      `#extension GL_EXT_control_flow_attributes : require
      layout(location = 0) in mediump float small;
      layout(location = 1) in highp vec2 large;
      layout(location = 0) out mediump vec2 low;
      layout(location = 1) out highp vec2 high;
      void main() { ${body} }`,
      'frag',
    );
    return [text, text.match(/OpStore %high (%\w+)/)[1]];
  }
  const choose = (yes, no) => `[[dont_flatten]] if (small > 0) { ${yes} } else { ${no} }`;

  test.each([
    [
      'a phi of two variables',
      `mediump vec2 a; highp vec2 b; ${choose('a = b = large;', 'a = b = vec2(0.1);')} low = a; high = b;`,
    ],
    [
      'a phi of constants that is folded',
      `mediump vec2 a; ${choose('a = vec2(1);', 'a = vec2(2);')} highp vec2 b = a; high = b * 1e9;`,
    ],
    ['a construct with a constant', 'low = vec2(small, 0.1); highp float a = small; high = vec2(a, 0.1);'],
  ])('does not spread to %s', (_, body) => {
    expect(isRelaxed(...outputOf(body))).toBe(false);
  });

  test('stays on the phi of a variable that has it', () => {
    const body = `mediump vec2 a; ${choose('a = large;', 'a = vec2(2);')} high = a;`;
    expect(isRelaxed(...outputOf(body))).toBe(true);
  });

  test('does not spread to a table that two variables share', () => {
    const [text] = outputOf(`mediump float a[3] = {0.1, 0.2, 1e9}; highp float b[3] = {0.1, 0.2, 1e9};
      low = vec2(a[int(large.x)]); high = vec2(b[int(large.y)]);`);
    const tables = [...text.matchAll(/(%\w+) = OpVariable %\w+ Function/g)].map(([, id]) => isRelaxed(text, id));
    expect(tables).toEqual([false]);
  });
});

test('a constant table whose initializer becomes a store is no longer NonWritable', () => {
  const module = shader({
    env: 'spv1.4',
    annotations: 'OpDecorate %table NonWritable',
    globals: '%pointer = OpTypePointer Function %int',
    main: `OpSelectionMerge %end None
      OpSwitch %one %end 0 %arm
      %arm = OpLabel
      %call = OpFunctionCall %void %callee
      OpBranch %end
      %end = OpLabel`,
    functions: procedure('callee', '%table = OpVariable %pointer Function %one\n%read = OpLoad %int %table'),
  });
  expect(optimized(module, '--ccp')).toContain('NonWritable');
  const text = optimized(module, '--inline-entry-points-exhaustive', '--eliminate-dead-functions');
  expect(text).toContain('OpStore');
  expect(text).not.toContain('NonWritable');
});

test('a conversion with a rounding mode is used only by its store', () => {
  const module = shader({
    head: 'OpCapability Float16\nOpCapability StorageInputOutput16',
    entry: 'OpEntryPoint Vertex %main "main" %in %out',
    annotations: 'OpDecorate %rounded FPRoundingMode RTZ',
    globals: `%half = OpTypeFloat 16
      %input = OpTypePointer Input %float
      %output = OpTypePointer Output %half
      %in = OpVariable %input Input
      %out = OpVariable %output Output`,
    main: `%wide = OpLoad %float %in
      %rounded = OpFConvert %half %wide
      OpStore %out %rounded
      %again = OpLoad %half %out
      %square = OpFMul %half %again %again
      OpStore %out %square`,
  });
  expect(optimized(module, '-O')).toContain('OpFMul %half %again %again');
});
