#version 460
// Vertices fetched through buffer addresses, and a shadow ray.
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
struct Vertex { vec4 position; vec4 normal; vec4 colour; };
struct Hit { vec3 colour; vec3 normal; float distance; };
struct Mesh { uint64_t vertices; uint64_t indexes; };
layout(buffer_reference, std430) readonly buffer Vertices { Vertex at[]; };
layout(buffer_reference, std430) readonly buffer Indexes { uint at[]; };
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 3) readonly buffer Meshes { Mesh meshes[]; };
layout(push_constant) uniform Light { vec3 position; int kind; } light;
layout(location = 0) rayPayloadInEXT Hit hit;
layout(location = 1) rayPayloadEXT bool isShadowed;
hitAttributeEXT vec2 attributes;

Vertex corner(uint k) {
  Mesh mesh = meshes[gl_InstanceCustomIndexEXT];
  return Vertices(mesh.vertices).at[Indexes(mesh.indexes).at[3 * gl_PrimitiveID + k]];
}
vec3 blend(vec3 a, vec3 b, vec3 c) {
  vec3 w = vec3(1.0 - attributes.x - attributes.y, attributes.x, attributes.y);
  return a * w.x + b * w.y + c * w.z;
}

void main() {
  Vertex a = corner(0), b = corner(1), c = corner(2);
  vec3 p = gl_ObjectToWorldEXT * vec4(blend(a.position.xyz, b.position.xyz, c.position.xyz), 1.0);
  hit.normal = normalize(vec3(blend(a.normal.xyz, b.normal.xyz, c.normal.xyz) * gl_WorldToObjectEXT));
  hit.colour = blend(a.colour.rgb, b.colour.rgb, c.colour.rgb);
  hit.distance = gl_HitTEXT;
  vec3 l;
  float range = 10000.0;
  if (light.kind == 0) { l = light.position - p; range = length(l); l = normalize(l); } else l = normalize(light.position);
  if (dot(hit.normal, l) <= 0.0) return;
  isShadowed = true;
  uint flags = gl_RayFlagsTerminateOnFirstHitEXT | gl_RayFlagsSkipClosestHitShaderEXT;
  traceRayEXT(scene, flags, 0xff, 0, 0, 1, p, 0.001, l, range, 1);
  if (isShadowed) hit.colour *= 0.3;
}
