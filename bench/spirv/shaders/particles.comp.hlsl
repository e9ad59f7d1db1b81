// Structs that are copied out of a buffer, changed in part and copied back.
struct Particle { float3 position; float age; float3 velocity; float mass; };
RWStructuredBuffer<Particle> particles : register(u0);
cbuffer Step : register(b1) { float4 attractors[4]; float delta; uint count; };

void integrate(inout Particle p, float3 force) {
  p.velocity += force / p.mass * delta;
  p.position += p.velocity * delta;
  if (p.position.y < 0) { p.position.y = 0; p.velocity.y *= -0.5; }
}

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  if (id.x >= count) return;
  Particle p = particles[id.x];
  float3 force = float3(0, -9.8, 0);
  for (uint i = 0; i < 4; i++) {
    float3 d = attractors[i].xyz - p.position;
    if (dot(d, d) < 0.01) continue;
    force += d * attractors[i].w * rsqrt(dot(d, d));
  }
  integrate(p, force);
  p.age += delta;
  particles[id.x] = p;
}
