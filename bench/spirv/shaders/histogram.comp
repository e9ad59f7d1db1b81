#version 450
// Shared memory, barriers, atomics, a switch in a loop, and a private variable that lives across calls.
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Data { uint count; uint values[]; } data;
layout(binding = 1, r32ui) uniform uimage2DArray counters;
shared uint partial[gl_WorkGroupSize.x];
uint seed = 17u;

uint random() { return seed = seed * 1664525u + 1013904223u; }
uint classify(uint value) {
  uint weights[4] = uint[](1u, 3u, 5u, 7u);
  uint total = 0u;
  while (value != 0u) {
    uint digit = value % 4u;
    value /= 4u;
    switch (digit) {
      case 0u: continue;
      case 1u: total += 2u;
      case 2u: total += weights[value & 3u]; break;
      default: if (total > 40u) return total;
    }
    total ^= digit;
  }
  return -(total / 4u);
}

void main() {
  uint lane = gl_LocalInvocationID.x;
  partial[lane] = classify(data.values[gl_GlobalInvocationID.x] + random());
  for (uint step = gl_WorkGroupSize.x / 2u; step > 0u; step >>= 1) {
    barrier();
    if (lane < step) partial[lane] += partial[lane + step];
  }
  if (lane != 0u) return;
  atomicAdd(data.count, partial[0]);
  imageAtomicAdd(counters, ivec3(random() % 64u, partial[0], 1), 1u);
}
