#version 460
// Bindless textures, flags for optional maps, parallax steps and relaxed precision.
#extension GL_EXT_nonuniform_qualifier : require
struct Material { vec4 tint; vec3 emission; float cutoff; int albedo; int normal; int height; uint flags; };
layout(set = 0, binding = 0) readonly buffer Materials { Material materials[]; };
layout(set = 1, binding = 0) uniform texture2D textures[];
layout(set = 1, binding = 1) uniform sampler linearSampler;
layout(location = 0) in vec2 inUv;
layout(location = 1) in mat3 tangentFrame;
layout(location = 4) in vec3 toEye;
layout(location = 5) flat in uint materialIndex;
layout(location = 0) out mediump vec4 outAlbedo;
layout(location = 1) out mediump vec2 outNormal;

vec4 fetch(int index, vec2 uv, vec4 fallback) {
  if (index < 0) return fallback;
  return texture(sampler2D(textures[nonuniformEXT(index)], linearSampler), uv);
}
vec2 parallax(Material m, vec2 uv) {
  vec3 v = normalize(transpose(tangentFrame) * toEye);
  float depth = 0.0;
  do { uv -= v.xy / v.z * 0.002; depth += 1.0 / 16.0; } while (depth < fetch(m.height, uv, vec4(0.0)).r);
  return uv;
}
vec2 octahedral(vec3 n) {
  n /= abs(n.x) + abs(n.y) + abs(n.z);
  if (n.z < 0.0) n.xy = (1.0 - abs(n.yx)) * vec2(n.x >= 0.0 ? 1.0 : -1.0, n.y >= 0.0 ? 1.0 : -1.0);
  return n.xy * 0.5 + 0.5;
}

void main() {
  Material m = materials[materialIndex];
  vec2 uv = (m.flags & 1u) != 0u ? parallax(m, inUv) : inUv;
  mediump vec4 albedo = fetch(m.albedo, uv, vec4(1.0)) * m.tint;
  if ((m.flags & 2u) != 0u && albedo.a < m.cutoff) discard;
  vec3 n = tangentFrame * (fetch(m.normal, uv, vec4(0.5, 0.5, 1.0, 0.0)).xyz * 2.0 - 1.0);
  outAlbedo = vec4(albedo.rgb + m.emission, albedo.a);
  outNormal = octahedral(gl_FrontFacing ? n : -n);
}
