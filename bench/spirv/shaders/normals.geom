#version 450
// A line along each vertex's normal.
layout(triangles) in;
layout(line_strip, max_vertices = 6) out;
layout(binding = 0) uniform Camera { mat4 projection; mat4 model; } camera;
layout(location = 0) in vec3 normals[];
layout(location = 0) out vec3 colour;

void emit(vec3 p, vec3 tint) {
  gl_Position = camera.projection * (camera.model * vec4(p, 1.0));
  colour = tint;
  EmitVertex();
}

void main() {
  for (int i = 0; i < gl_in.length(); i++) {
    emit(gl_in[i].gl_Position.xyz, vec3(1.0, 0.0, 0.0));
    emit(gl_in[i].gl_Position.xyz + normals[i] * 0.02, vec3(0.0, 0.0, 1.0));
    EndPrimitive();
  }
}
