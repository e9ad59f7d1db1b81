#version 450
// Frustum culling and level of detail, compacted with subgroup operations.
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint levels = 4;
struct Draw { uint indexCount; uint instanceCount; uint firstIndex; int vertexOffset; uint firstInstance; };
layout(binding = 0) readonly buffer Bounds { vec4 spheres[]; };
layout(binding = 1) writeonly buffer Draws { Draw draws[]; };
layout(binding = 2) buffer Counter { uint drawCount; };
layout(binding = 3) uniform View { vec4 planes[6]; vec4 eye; uvec4 meshes[levels + 1]; } view;

bool isVisible(vec4 sphere) {
  for (int i = 0; i < 6; i++) if (dot(vec4(sphere.xyz, 1.0), view.planes[i]) + sphere.w < 0.0) return false;
  return true;
}

void main() {
  uint index = gl_GlobalInvocationID.x + gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  bool visible = index < spheres.length() && isVisible(spheres[index]);
  uvec4 ballot = subgroupBallot(visible);
  uint first;
  if (subgroupElect()) first = atomicAdd(drawCount, subgroupBallotBitCount(ballot));
  first = subgroupBroadcastFirst(first);
  if (!visible) return;
  uint level = min(uint(log2(distance(spheres[index].xyz, view.eye.xyz))), levels);
  Draw draw;
  draw.indexCount = view.meshes[level].x;
  draw.instanceCount = 1;
  draw.firstIndex = view.meshes[level].y;
  draw.vertexOffset = 0;
  draw.firstInstance = index;
  draws[first + subgroupBallotExclusiveBitCount(ballot)] = draw;
}
