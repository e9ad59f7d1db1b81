// Compiles random shaders, optimizes each with several lists of flags, and compares what spirv-val and lavapipe make of them.

import { optimize } from '../../../src/spirv/optimize.ts';
import { seeded } from '../../ssa/random-function.js';
import { glslang, spirvOpt, spirvVal } from '../tools.js';
import { inputLength, invocations, randomShader, slots, uniformLength } from './random-shader.js';
import { runShaders } from './vulkan.js';

export const singleFlags = `ccp simplify-instructions scalar-replacement private-to-local ssa-rewrite
  eliminate-local-single-block eliminate-local-single-store eliminate-local-multi-store eliminate-dead-branches
  eliminate-dead-code-aggressive eliminate-dead-functions eliminate-dead-inserts eliminate-dead-members vector-dce
  convert-local-access-chains combine-access-chains copy-propagate-arrays reduce-load-size redundancy-elimination
  local-redundancy-elimination strength-reduction cfg-cleanup merge-blocks merge-return if-conversion
  inline-entry-points-exhaustive loop-invariant-code-motion loop-unroll loop-unroll-partial=2 loop-unswitch loop-peeling
  graphics-robust-access legalize-hlsl`
  .split(/\s+/)
  .map((name) => `--${name}`);

/** Successive seeds take the single flags in turn. Most passes have more to do once variables are values. */
function flagListsOf(seed) {
  const draw = seeded(seed);
  const some = (length) => Array.from({ length }, () => singleFlags[draw(singleFlags.length)]);
  const promote = ['--scalar-replacement', '--ssa-rewrite'];
  const inline = draw(2) ? ['--inline-entry-points-exhaustive'] : [];
  return [
    [seed % 2 ? '-Os' : '-O'],
    [singleFlags[seed % singleFlags.length]],
    [...some(2), ...inline, ...promote, ...some(10)],
  ];
}

function buffersOf(seed) {
  const draw = seeded(seed + 1);
  const words = (length) => Int32Array.from({ length }, () => (draw(4) ? draw(12) - 3 : draw(2 ** 28) * 17));
  return [
    { data: words(inputLength) },
    { data: words(invocations * slots) },
    { data: words(uniformLength), isUniform: true },
  ];
}

const environments = ['vulkan1.0', 'vulkan1.2', 'vulkan1.3'];

export function caseOf(seed) {
  const env = environments[seed % environments.length];
  const source = randomShader(seed);
  const compiled = glslang(source, 'comp', ['--target-env', env, ...(seed % 7 === 0 ? ['-gVS'] : [])]);
  // Other front ends hand over code that spirv-opt has already worked on.
  const module = seed % 5 === 1 ? spirvOpt(compiled, ['-O']) : compiled;
  return { env, source, module, buffers: buffersOf(seed) };
}

/** Gives a line for each fault, and the number of optimized modules whose results were compared. */
export function fuzz(seeds, listsOf = flagListsOf) {
  const faults = [];
  const jobs = [];
  for (const seed of seeds) {
    const { env, module, buffers } = caseOf(seed);
    jobs.push({ module, buffers });
    for (const flags of listsOf(seed)) {
      const name = `seed ${seed} ${flags.join(' ')}`;
      try {
        const optimized = optimize(module, flags);
        const complaint = spirvVal(optimized, env);
        if (complaint) faults.push(`${name}: ${complaint.trim()}`);
        else jobs.push({ module: optimized, buffers, name });
      } catch (error) {
        faults.push(`${name}: ${error.stack}`);
      }
    }
  }
  let [expected, compared] = [undefined, 0];
  runShaders(jobs).forEach(({ buffers, error }, at) => {
    const { name } = jobs[at];
    // Where the driver fails on the original there is nothing to compare with.
    if (!name) expected = buffers?.[1].join();
    else if (expected !== undefined) {
      compared++;
      if (buffers?.[1].join() !== expected) faults.push(`${name}: ${error ?? 'the results differ'}`);
    }
  });
  return { faults, compared };
}
