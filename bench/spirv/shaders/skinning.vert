#version 450
// Skinning and morph targets.
layout(binding = 0) uniform Camera { mat4 projection; mat4 view; } camera;
layout(binding = 1) readonly buffer Joints { mat4 joints[]; };
layout(push_constant) uniform Draw { mat4 model; vec4 morph; int skinned; } draw;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in ivec4 joint;
layout(location = 3) in vec4 weight;
layout(location = 4) in vec3 targets[2];
layout(location = 0) out Varyings { vec3 position; vec3 normal; } varyings;

mat4 skin() {
  if (draw.skinned == 0) return mat4(1.0);
  mat4 sum = mat4(0.0);
  for (int i = 0; i < 4; i++) sum += weight[i] * joints[joint[i]];
  return sum;
}
void morph(inout vec3 p) { p += targets[0] * draw.morph.x + targets[1] * draw.morph.y; }

void main() {
  vec3 p = position;
  morph(p);
  mat4 model = draw.model * skin();
  vec4 world = model * vec4(p, 1.0);
  varyings.position = world.xyz;
  varyings.normal = normalize(transpose(inverse(mat3(model))) * normal);
  gl_Position = camera.projection * camera.view * world;
  gl_Position.y = -gl_Position.y;
}
