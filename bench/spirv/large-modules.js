/** Compute shaders of any size, in two shapes that strain different passes. */
import { compiled } from './inputs.js';

const prelude = `#version 450
layout(binding = 0) buffer Data { uint count; vec4 values[]; } data;
struct State { vec4 position; vec4 velocity; uint seed; };
`;

/** About 125 instructions, with a loop, branches and parts of a struct. */
const step = (k) => `
  s.seed = s.seed * ${2 * k + 1}u + 1013904223u;
  vec4 force = data.values[(s.seed >> 8) % data.count] * ${k}.5;
  for (uint i = 0u; i < data.count; i++) {
    vec3 d = data.values[i].xyz - s.position.xyz;
    if (dot(d, d) < 0.0${k + 1}) continue;
    force.xyz += normalize(d) * data.values[i].w;
    if (force.x > ${k}.0) break;
  }
  if ((s.seed & ${k + 1}u) == 0u) s.velocity += force; else s.velocity -= force * 0.5;
  s.position += s.velocity;
`;

const main = (body) => `void main() {
  State s = State(data.values[gl_GlobalInvocationID.x], vec4(0.0), gl_GlobalInvocationID.x);
  ${body}
  data.values[gl_GlobalInvocationID.x] = s.position;
}`;

export const shapes = {
  'many functions': (steps) =>
    steps.map((k) => `void step${k}(inout State s) {${step(k)}}\n`).join('') +
    main(steps.map((k) => `step${k}(s);`).join('\n')),
  'one function': (steps) => main(steps.map((k) => `{${step(k)}}`).join('\n')),
};

/** A module of about that many instructions. */
export function largeModule(shape, instructions) {
  const steps = Array.from({ length: Math.round(instructions / 125) }, (_, k) => k);
  return compiled(prelude + shapes[shape](steps), 'comp', ['--target-env', 'vulkan1.1']);
}
