// Structs in and out, row-major matrices, and a quaternion for each instance.
struct Input { float3 position : POSITION; float3 normal : NORMAL; float4 tangent : TANGENT; float2 uv : TEXCOORD0; };
struct Output { float4 position : SV_Position; float3 world : POSITION1; float3 normal : NORMAL; float3 bitangent : BINORMAL; float2 uv : TEXCOORD0; float fog : FOG; };
struct Instance { float4 rotation; float3 offset; float scale; };
cbuffer Camera : register(b0) { row_major float4x4 viewProjection; float3 eye; float fogDensity; float4 uvTransform; };
StructuredBuffer<Instance> instances : register(t1);

float3 rotate(float4 q, float3 v) { return v + 2 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }

Output main(Input input, uint id : SV_InstanceID) {
  Instance instance = instances[id];
  Output output = (Output)0;
  output.world = rotate(instance.rotation, input.position * instance.scale) + instance.offset;
  output.position = mul(float4(output.world, 1), viewProjection);
  output.normal = rotate(instance.rotation, input.normal);
  output.bitangent = cross(output.normal, rotate(instance.rotation, input.tangent.xyz)) * input.tangent.w;
  output.uv = input.uv * uvTransform.xy + uvTransform.zw;
  output.fog = saturate(exp2(-fogDensity * length(output.world - eye)));
  return output;
}
