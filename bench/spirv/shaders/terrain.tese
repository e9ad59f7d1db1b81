#version 450
// A displaced quad patch.
layout(quads, equal_spacing, cw) in;
layout(binding = 0) uniform Camera { mat4 projection; mat4 view; float height; } camera;
layout(binding = 1) uniform sampler2D heightMap;
layout(location = 0) in vec2 corners[];
layout(location = 0) out vec2 uv;

void main() {
  uv = mix(mix(corners[0], corners[1], gl_TessCoord.x), mix(corners[3], corners[2], gl_TessCoord.x), gl_TessCoord.y);
  vec4 near = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x);
  vec4 far = mix(gl_in[3].gl_Position, gl_in[2].gl_Position, gl_TessCoord.x);
  vec4 p = mix(near, far, gl_TessCoord.y);
  p.y -= textureLod(heightMap, uv, 0.0).r * camera.height;
  gl_Position = camera.projection * camera.view * p;
}
