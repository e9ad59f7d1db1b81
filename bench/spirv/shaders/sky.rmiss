#version 460
// A gradient with a sun.
#extension GL_EXT_ray_tracing : require
struct Hit { vec3 colour; vec3 normal; float distance; };
layout(location = 0) rayPayloadInEXT Hit hit;

void main() {
  const vec3 sun = normalize(vec3(0.3, 0.8, 0.5));
  vec3 direction = normalize(gl_WorldRayDirectionEXT);
  float t = 0.5 * (direction.y + 1.0);
  hit.colour = (1.0 - t) * vec3(1.0) + t * vec3(0.5, 0.7, 1.0);
  hit.colour += pow(max(dot(direction, sun), 0.0), 64.0);
  hit.normal = vec3(0.0);
  hit.distance = -1.0;
}
