#version 450
// Summed waves from a local table of structs, instancing and clip distances.
struct Wave { vec2 direction; float steepness; float wavelength; };
layout(binding = 0) uniform Frame { mat4 viewProjection; vec4 clipPlane; float time; } frame;
layout(location = 0) in vec2 grid;
layout(location = 1) in vec4 tile;
layout(location = 2) in vec4 unusedColour;
layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 uv;
out gl_PerVertex { invariant vec4 gl_Position; float gl_ClipDistance[1]; };

vec3 gerstner(Wave w, vec2 p, inout vec3 tangent, inout vec3 binormal) {
  float k = 2.0 * 3.14159265 / w.wavelength;
  vec2 d = normalize(w.direction);
  float f = k * (dot(d, p) - sqrt(9.8 / k) * frame.time);
  tangent += vec3(-d.x * d.x * sin(f), d.x * cos(f), -d.x * d.y * sin(f)) * w.steepness;
  binormal += vec3(-d.x * d.y * sin(f), d.y * cos(f), -d.y * d.y * sin(f)) * w.steepness;
  return vec3(d.x * cos(f), sin(f), d.y * cos(f)) * (w.steepness / k);
}

void main() {
  Wave waves[2];
  waves[0] = Wave(vec2(1.0, 0.2), 0.25, 60.0);
  waves[1] = Wave(vec2(0.4, 1.0), 0.15, 31.0);
  vec2 p = grid * tile.zw + tile.xy;
  vec3 tangent = vec3(1.0, 0.0, 0.0), binormal = vec3(0.0, 0.0, 1.0);
  precise vec3 world = vec3(p.x, 0.0, p.y);
  world += gerstner(waves[0], p, tangent, binormal);
  world += gerstner(waves[1], p, tangent, binormal);
  normal = normalize(cross(binormal, tangent));
  uv = p / 16.0 + float(gl_InstanceIndex & 1);
  gl_ClipDistance[0] = dot(vec4(world, 1.0), frame.clipPlane);
  gl_Position = frame.viewProjection * vec4(world, 1.0);
}
