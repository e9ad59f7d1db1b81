// Temporal antialiasing: a neighbourhood in a local array, filled by unrolled loops.
Texture2D current : register(t0);
Texture2D history : register(t1);
Texture2D<float2> motion : register(t2);
SamplerState linearSampler : register(s3);
cbuffer Settings : register(b4) { float2 texel; float feedback; };
static const float3x3 toYCoCg = { 0.25, 0.5, 0.25, 0.5, 0, -0.5, -0.25, 0.5, -0.25 };

float3 toRgb(float3 c) { return float3(c.x + c.y - c.z, c.x + c.z, c.x - c.y - c.z); }

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD0) : SV_Target {
  float3 near[9];
  [unroll] for (int y = 0; y < 3; y++)
    [unroll] for (int x = 0; x < 3; x++)
      near[3 * y + x] = mul(toYCoCg, current.SampleLevel(linearSampler, uv + float2(x - 1, y - 1) * texel, 0).rgb);
  float3 low = near[0], high = near[0];
  [unroll] for (int i = 1; i < 9; i++) { low = min(low, near[i]); high = max(high, near[i]); }
  float2 before = uv - motion.SampleLevel(linearSampler, uv, 0);
  float3 old = clamp(mul(toYCoCg, history.SampleLevel(linearSampler, before, 0).rgb), low, high);
  float weight = any(before != saturate(before)) ? 0 : feedback;
  return float4(toRgb(lerp(near[4], old, weight)), 1);
}
