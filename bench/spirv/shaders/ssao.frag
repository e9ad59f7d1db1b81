#version 450
// Ambient occlusion from a depth buffer, with a constant kernel and a matrix built from vectors.
layout(constant_id = 0) const int sampleCount = 8;
layout(binding = 0) uniform sampler2D depthMap;
layout(binding = 1) uniform sampler2D normalMap;
layout(binding = 2) uniform Camera { mat4 projection; mat4 inverseProjection; vec2 size; float radius; float unused; } camera;
layout(location = 0) in vec2 uv;
layout(location = 0) out float occlusion;
const vec3 kernel[4] = vec3[](vec3(0.2, 0.1, 0.4), vec3(-0.5, 0.3, 0.2), vec3(0.1, -0.7, 0.5), vec3(-0.3, -0.2, 0.9));

float hash(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453); }
vec3 viewPosition(vec2 at) {
  vec4 p = camera.inverseProjection * vec4(at * 2.0 - 1.0, textureLod(depthMap, at, 0.0).r, 1.0);
  return p.xyz / p.w;
}

void main() {
  vec3 origin = viewPosition(uv);
  vec3 n = normalize(texture(normalMap, uv).rgb * 2.0 - 1.0);
  vec3 noise = vec3(hash(uv * camera.size), hash(uv.yx * camera.size), 0.0);
  vec3 t = normalize(noise - n * dot(noise, n));
  mat3 basis = mat3(t, cross(n, t), n);
  float sum = 0.0;
  for (int i = 0; i < sampleCount; i++) {
    vec3 p = origin + basis * kernel[i % 4] * camera.radius;
    vec4 offset = camera.projection * vec4(p, 1.0);
    offset.xy /= offset.w;
    offset.xy = offset.xy * 0.5 + 0.5;
    float depth = viewPosition(offset.xy).z;
    sum += (depth >= p.z + 0.025 ? 1.0 : 0.0) * smoothstep(0.0, 1.0, camera.radius / abs(origin.z - depth));
  }
  occlusion = 1.0 - sum / float(sampleCount);
}
