// An unrolled blur and tone mapping.
Texture2D source : register(t0);
SamplerState linearSampler : register(s1);
cbuffer Settings : register(b2) { float2 texel; float strength; int mode; };
struct Input { float4 position : SV_Position; float2 uv : TEXCOORD0; };
static const float weights[3] = { 0.4, 0.24, 0.06 };

float3 toneMap(float3 c) {
  switch (mode) {
    case 0: return c / (1 + c);
    case 1: return saturate(c * (2.51 * c + 0.03) / (c * (2.43 * c + 0.59) + 0.14));
    default: return c;
  }
}

float4 main(Input input) : SV_Target {
  float3 sum = 0;
  [unroll] for (int i = -2; i <= 2; i++) sum += source.Sample(linearSampler, input.uv + texel * i).rgb * weights[abs(i)];
  float4 base = source.Sample(linearSampler, input.uv);
  clip(base.a - 0.01);
  return float4(toneMap(lerp(base.rgb, sum, strength)), base.a);
}
