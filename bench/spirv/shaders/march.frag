#version 450
// Sphere tracing, with globals that several functions share and one distance function called from many places.
layout(push_constant) uniform Frame { vec2 size; float time; } frame;
layout(location = 0) out vec4 colour;
int material;
int steps = 0;
mat2 spin;

float box(vec3 p, vec3 b) { vec3 q = abs(p) - b; return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0); }
float scene(vec3 p) {
  steps++;
  float ground = p.y + 1.0;
  p.xz *= spin;
  float solid = box(p, vec3(0.5)) - 0.1;
  material = solid < ground ? 1 : 0;
  return min(ground, solid);
}
vec3 normalAt(vec3 p) {
  const vec2 e = vec2(0.001, 0.0);
  return normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
}
bool march(vec3 from, vec3 direction, out float t) {
  t = 0.01;
  for (int i = 0; i < 96; i++) {
    float d = scene(from + direction * t);
    if (d < 0.001) return true;
    t += d;
    if (t > 30.0) break;
  }
  return false;
}

void main() {
  spin = mat2(cos(frame.time), -sin(frame.time), sin(frame.time), cos(frame.time));
  vec3 direction = normalize(vec3((2.0 * gl_FragCoord.xy - frame.size) / frame.size.y, 1.5));
  vec3 eye = vec3(0.0, 0.3, -3.0), sun = normalize(vec3(0.6, 0.8, -0.2));
  float t, blocker;
  if (!march(eye, direction, t)) { colour = vec4(0.5, 0.7, 1.0, 1.0); return; }
  vec3 albedo = material == 1 ? vec3(0.9, 0.3, 0.2) : vec3(0.4);
  vec3 p = eye + direction * t;
  float light = max(dot(normalAt(p), sun), 0.0);
  if (light > 0.0 && march(p, sun, blocker)) light *= 0.2;
  colour = vec4(pow(albedo * (light + 0.1), vec3(1.0 / 2.2)), 1.0);
}
