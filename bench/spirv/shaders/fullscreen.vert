#version 450
// One triangle over the screen.
layout(location = 0) out vec2 uv;
vec2 corners[3] = vec2[](vec2(-1.0, -1.0), vec2(3.0, -1.0), vec2(-1.0, 3.0));

void main() {
  uv = vec2((gl_VertexIndex << 1) & 2, gl_VertexIndex & 2);
  gl_Position = vec4(corners[gl_VertexIndex], 0.0, 1.0);
}
