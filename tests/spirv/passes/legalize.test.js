import { expect, test } from 'vitest';
import { glslang, lacksTools, spirvVal } from '../tools.js';
import { optimized, shader } from './harness.js';

test('--legalize-hlsl lets a function take a workgroup variable as a local one', () => {
  const module = shader({
    globals: `%pair = OpTypeVector %int 2
      %shared = OpTypePointer Workgroup %pair
      %local = OpTypePointer Function %pair
      %part = OpTypePointer Function %int
      %signature = OpTypeFunction %void %local
      %variable = OpVariable %shared Workgroup`,
    main: '%call = OpFunctionCall %void %count %variable',
    functions: `%count = OpFunction %void None %signature
      %parameter = OpFunctionParameter %local
      %start = OpLabel
      %lane = OpAccessChain %part %parameter %one
      %old = OpAtomicIIncrement %int %lane %one %zero
      OpReturn
      OpFunctionEnd`,
  });
  expect(optimized(module, '--before-hlsl-legalization', '--legalize-hlsl')).toContain(
    'OpAccessChain %_ptr_Workgroup_int %variable %one',
  );
});

const resources = 'Texture2D maps[2]; SamplerState linearSampler;';

test.skipIf(lacksTools).each([
  [
    'resources in structs and static variables',
    `${resources}
    struct Map { Texture2D image; SamplerState filter; };
    static Map current;
    Map make(Texture2D image) { Map map; map.image = image; map.filter = linearSampler; return map; }
    float4 fetch(float2 uv) { return current.image.Sample(current.filter, uv); }
    float4 main(float2 uv : UV) : SV_Target {
      current = make(maps[0]);
      float4 first = fetch(uv);
      current = make(maps[1]);
      return first + fetch(uv);
    }`,
  ],
  [
    'offsets that must become constants',
    `${resources}
    float4 main(float2 uv : UV) : SV_Target {
      float4 sum = 0;
      [unroll] for (int i = 0; i < 2; i++) sum += maps[i].Sample(linearSampler, uv, int2(i, 0));
      return sum;
    }`,
  ],
  [
    'an interpolant that is passed by value',
    `struct Input { float4 colour : COLOUR; };
    float4 main(Input input) : SV_Target { return EvaluateAttributeAtCentroid(input.colour); }`,
  ],
])('--legalize-hlsl makes %s legal', (_, source) => {
  const words = glslang(source, 'frag', ['-D', '-e', 'main', '-Od', '--auto-map-bindings']);
  expect(spirvVal(words, 'vulkan1.0')).not.toBe('');
  expect(optimized({ words, env: 'vulkan1.0' }, '--legalize-hlsl')).not.toMatch(/OpVariable \S+ (Function|Private)/);
});
