#version 460
// Ray queries, and cascades picked by a loop.
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) uniform Sun { mat4 cascades[4]; vec4 splits; vec3 direction; } sun;
layout(binding = 2) uniform sampler2DArrayShadow shadowMaps;
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 colour;
const mat4 bias = mat4(0.5, 0, 0, 0, 0, 0.5, 0, 0, 0, 0, 1, 0, 0.5, 0.5, 0, 1);

bool isBlocked(vec3 from) {
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, gl_RayFlagsTerminateOnFirstHitEXT, 0xff, from, 0.01, sun.direction, 100.0);
  while (rayQueryProceedEXT(query)) {}
  return rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
}

void main() {
  uint cascade = 0;
  for (uint i = 0; i < 4 - 1; ++i) if (position.w < sun.splits[i]) cascade = i + 1;
  vec4 at = bias * sun.cascades[cascade] * vec4(position.xyz, 1.0);
  float light = texture(shadowMaps, vec4(at.xy / at.w, cascade, at.z / at.w));
  if (light > 0.0 && light < 1.0) light = isBlocked(position.xyz) ? 0.0 : 1.0;
  colour = vec4(vec3(light), 1.0);
}
