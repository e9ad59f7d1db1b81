// Tiled lights of three kinds over a G-buffer, with static globals and out parameters.
struct Light { float3 position; uint kind; float3 colour; float range; float3 direction; float cone; };
struct Surface { float3 position; float3 normal; float3 albedo; float gloss; };
Texture2D<float4> albedoMap : register(t0);
Texture2D<float4> normalMap : register(t1);
Texture2D<float> depthMap : register(t2);
StructuredBuffer<Light> lights : register(t3);
ByteAddressBuffer tiles : register(t4);
cbuffer Frame : register(b5) { float4x4 clipToWorld; float3 eye; uint tilesAcross; float2 inverseSize; };
static float3 diffuse = 0;
static float3 specular = 0;

void unpack(int2 pixel, out Surface s) {
  float4 albedo = albedoMap.Load(int3(pixel, 0));
  float4 p = mul(clipToWorld, float4(pixel * inverseSize * 2 - 1, depthMap.Load(int3(pixel, 0)), 1));
  s.position = p.xyz / p.w;
  s.normal = normalize(normalMap.Load(int3(pixel, 0)).xyz * 2 - 1);
  s.albedo = albedo.rgb;
  s.gloss = exp2(10 * albedo.a + 1);
}
void accumulate(Surface s, float3 l, float3 radiance) {
  float3 h = normalize(l + normalize(eye - s.position));
  diffuse += radiance * saturate(dot(s.normal, l));
  specular += radiance * pow(saturate(dot(s.normal, h)), s.gloss);
}

float4 main(float4 position : SV_Position) : SV_Target {
  Surface s;
  unpack(int2(position.xy), s);
  uint2 tile = uint2(position.xy) / 16;
  uint mask = tiles.Load(4 * (tile.y * tilesAcross + tile.x));
  [loop] while (mask != 0) {
    uint index = firstbitlow(mask);
    mask ^= 1u << index;
    Light light = lights[index];
    float3 l = light.position - s.position;
    float falloff = saturate(1 - dot(l, l) / (light.range * light.range));
    [branch] if (light.kind == 0) { accumulate(s, -light.direction, light.colour); continue; }
    if (light.kind == 2) falloff *= smoothstep(light.cone, 1, dot(normalize(l), -light.direction));
    accumulate(s, normalize(l), light.colour * falloff);
  }
  return float4(s.albedo * diffuse + 0.04 * specular, 1);
}
