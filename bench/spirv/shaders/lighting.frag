#version 450
// Physically based shading with shadow filtering, an alpha test and specialization constants.
layout(constant_id = 0) const int lightCount = 4;
layout(constant_id = 1) const bool alphaTest = true;
struct Light { vec4 position; vec3 colour; float radius; };
struct Surface { vec3 albedo; vec3 normal; float roughness; float metallic; };
layout(binding = 0) uniform Scene { Light lights[8]; mat4 shadowMatrix; vec3 eye; float exposure; } scene;
layout(binding = 1) uniform sampler2D albedoMap;
layout(binding = 2) uniform sampler2DShadow shadowMap;
layout(binding = 3) uniform sampler2D unusedMap;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 colour;
const float pi = 3.14159265;
vec3 view;

float distribution(float nh, float roughness) {
  float a = roughness * roughness;
  float d = nh * nh * (a * a - 1.0) + 1.0;
  return a * a / (pi * d * d);
}
vec3 fresnel(float cosine, vec3 f0) { return f0 + (1.0 - f0) * pow(1.0 - cosine, 5.0); }
float shadow(vec4 at) {
  vec3 p = at.xyz / at.w;
  if (p.z > 1.0) return 1.0;
  float sum = 0.0;
  for (int y = -1; y <= 1; y++)
    for (int x = -1; x <= 1; x++) sum += texture(shadowMap, vec3(p.xy + vec2(x, y) / 1024.0, p.z));
  return sum / 9.0;
}
vec3 shade(Surface s, Light light) {
  vec3 l = light.position.xyz - position;
  if (length(l) > light.radius) return vec3(0.0);
  l = normalize(l);
  vec3 h = normalize(l + view);
  vec3 f = fresnel(max(dot(h, view), 0.0), mix(vec3(0.04), s.albedo, s.metallic));
  vec3 specular = f * distribution(max(dot(s.normal, h), 0.0), s.roughness);
  return ((1.0 - f) * s.albedo / pi + specular) * light.colour * max(dot(s.normal, l), 0.0);
}
void clip(float alpha) { if (alphaTest && alpha < 0.5) discard; }

void main() {
  vec4 texel = texture(albedoMap, uv);
  clip(texel.a);
  view = normalize(scene.eye - position);
  Surface s;
  s.albedo = texel.rgb;
  s.normal = normalize(normal);
  s.roughness = 0.4;
  s.metallic = 0.0;
  vec3 sum = vec3(0.0);
  for (int i = 0; i < lightCount * 2; i++) sum += shade(s, scene.lights[i]);
  colour.rgb = 1.0 - exp(-sum * shadow(scene.shadowMatrix * vec4(position, 1.0)) * scene.exposure);
  colour.a = texel.a;
}
